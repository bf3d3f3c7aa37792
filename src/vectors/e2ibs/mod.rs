//! Vectors for E2IBS.

pub(super) mod request;
pub(super) mod sign;
pub(super) mod verify;

use fgauth_core::e2ibs::{Commitment, Engine, Identity, MasterKey, Shape};
use fgauth_core::error::{Error, Result};
use fgauth_core::fourq::{Point, Scalar};
use fgauth_core::secret::{MacKey, digest};
use serde_json::{Value, json};

use super::build::Builder;
use super::field::{Field, Role, Type, U32};
use super::primitives::cut;
use super::values::Values;

pub(super) const MASTER_SECRET: Field =
    Field("masterSecret", Role::Shared, Type::Bytes(32), "The PKG's msk.");
pub(super) const T: Field = Field("t", Role::Shared, U32, "The number of public points.");
pub(super) const K: Field = Field("k", Role::Shared, U32, "The number of points in a key.");
pub(super) const AUX: Field =
    Field("aux", Role::Input, Type::Bytes(32), "The randomness in the nonce.");

/// The t and k whose anchors are shortest.
pub(super) const SMALL: (u32, u32) = (256, 28);
/// The field's prime.
const P: u128 = (1 << 127) - 1;

/// The group of a fresh PKG with this t and k.
pub(super) fn setup(set: &Builder, label: &str, (t, k): (u32, u32)) -> Value {
    json!({"masterSecret": set.hex(label, 32), "t": t, "k": k})
}

/// A PKG, with the secrets that [`MasterKey`] keeps to itself.
pub(super) struct Pkg {
    pub master: MasterKey,
    secret: [u8; 32],
}

fn prf(key: &[u8], parts: &[&[u8]]) -> Scalar {
    Scalar::from_wide(&MacKey::sha512(key).tag(parts))
}

impl Pkg {
    pub fn open(group: Values<'_>) -> Result<Self> {
        let shape = Shape::new(group.number("t")?, group.number("k")?).map_err(Error::input)?;
        let secret = group.array("masterSecret")?;
        Ok(Self { master: MasterKey::from_secret(&secret, shape), secret })
    }

    fn digest(&self) -> &[u8; 32] {
        self.master.params().digest()
    }

    /// The mask b. `request` is empty in Algorithm 1.
    fn mask(&self, identity: &Identity, request: &[u8]) -> Scalar {
        prf(&self.secret, &[b"fgauth/1/commit", self.digest(), identity, request])
    }

    fn indices(&self, identity: &Identity, commitment: &Commitment) -> Vec<u32> {
        let parts: [&[u8]; 4] = [b"fgauth/1/index", self.digest(), identity, commitment];
        let shape = self.master.params().shape();
        cut(&digest::<64>(&ring::digest::SHA512, &parts), shape.t().ilog2(), shape.k())
    }

    /// The z for any mask and any bytes as the commitment.
    fn certify(&self, mask: &Scalar, identity: &Identity, commitment: &Commitment) -> Scalar {
        self.indices(identity, commitment).iter().fold(mask.clone(), |sum, index| {
            &sum + &prf(&self.secret, &[b"fgauth/1/master", &index.to_be_bytes()])
        })
    }
}

/// The engines that this processor has.
pub(super) fn engines() -> impl Iterator<Item = Engine> {
    Engine::available().map(|(engine, _)| engine)
}

/// The 32 bytes with these two halves.
fn halves(low: u128, high: u128) -> [u8; 32] {
    let halves = [low.to_le_bytes(), high.to_le_bytes()];
    std::array::from_fn(|at| halves[at / 16][at % 16])
}

/// A y for which no x satisfies the curve's equation.
fn off_curve() -> [u8; 32] {
    halves(2, 0)
}

/// The encoding of `point` with the unused bit 127 set.
fn with_spare_bit(point: &Point) -> [u8; 32] {
    let mut bytes = point.encode();
    bytes[15] |= 0x80;
    bytes
}

/// The encodings of the neutral element that a lax decoder takes.
fn neutral_in_disguise() -> [(&'static str, [u8; 32]); 3] {
    [
        ("the neutral element with the sign bit set", halves(1, 1 << 127)),
        ("the neutral element with p + 1 as the real half of y", halves(P + 1, 0)),
        ("the neutral element with p as the imaginary half of y", halves(1, P)),
    ]
}
