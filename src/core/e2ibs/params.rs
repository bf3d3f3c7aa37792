//! The public parameters, and verification as the paper gives it.

use std::fmt;
use std::sync::OnceLock;

use super::public_keys::Addends;
use super::{Commitment, Error, Identity, Signature, challenge, split_signature};
use crate::fourq::{Point, Scalar};
use crate::secret::{digest, sha256};

/// The strength of FourQ itself, which the choice of k points among t has to match.
const STRENGTH_BITS: f64 = 123.0;

/// How many public points there are (t), and how many of them make up a key (k).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    t: u32,
    k: u32,
}

impl Shape {
    /// Checks that t is a power of two from 256 to 65536, that k indices fit 512 bits, and that
    /// t^k / k! is 2^123 or more.
    pub fn new(t: u32, k: u32) -> Result<Self, Error> {
        if !t.is_power_of_two() || !(256..=65536).contains(&t) {
            return Err(Error::Shape(format!("t = {t} is not a power of two from 256 to 65536")));
        }
        let most = 512 / t.ilog2();
        let least =
            (1..most).find(|&k| Self { t, k }.strength_bits() >= STRENGTH_BITS).unwrap_or(most);
        match k {
            _ if k < least => Err(Error::Shape(format!(
                "k = {k} is weaker than the curve's {STRENGTH_BITS} bits; t = {t} needs k from {least} to {most}"
            ))),
            _ if k > most => Err(Error::Shape(format!(
                "k = {k} indices do not fit one SHA-512 digest; t = {t} needs k from {least} to {most}"
            ))),
            _ => Ok(Self { t, k }),
        }
    }

    /// The number of public points.
    pub fn t(self) -> u32 {
        self.t
    }

    /// The number of points in each key.
    pub fn k(self) -> u32 {
        self.k
    }

    /// log2(t^k / k!).
    fn strength_bits(self) -> f64 {
        (1..=self.k).map(|i| (f64::from(self.t) / f64::from(i)).log2()).sum()
    }
}

impl Default for Shape {
    /// t = 1024 and k = 18, as in the paper.
    fn default() -> Self {
        Self { t: 1024, k: 18 }
    }
}

/// The public points Z_i of one master key.
pub struct PublicParams {
    shape: Shape,
    encoded: Vec<[u8; 32]>,
    /// For FourQlib. Each is decoded on first use, since one verification needs only k of them.
    points: OnceLock<Vec<OnceLock<Option<Point>>>>,
    /// For our own arithmetic.
    pub(super) addends: Addends,
    digest: [u8; 32],
    /// Whether every point has order N. Finding out takes as long as hundreds of keys.
    sound: OnceLock<bool>,
}

impl PublicParams {
    /// The parameters with these encoded points, whose number is t.
    ///
    /// A point that turns out not to be on the curve fails the signatures that need it.
    pub fn new(k: u32, points: Vec<[u8; 32]>) -> Result<Self, Error> {
        Ok(Self::of_shape(Shape::new(points.len().try_into().unwrap_or(u32::MAX), k)?, points))
    }

    pub(super) fn of_shape(shape: Shape, encoded: Vec<[u8; 32]>) -> Self {
        let (t, k) = (shape.t.to_be_bytes(), shape.k.to_be_bytes());
        let digest = sha256(&[b"fgauth/1/params", &t, &k, encoded.as_flattened()]);
        let (points, addends, sound) = Default::default();
        Self { shape, encoded, points, addends, digest, sound }
    }

    /// Its t and k.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The encoded points.
    pub fn points(&self) -> &[[u8; 32]] {
        &self.encoded
    }

    /// The digest D, which names these parameters in every hash.
    pub fn digest(&self) -> &[u8; 32] {
        &self.digest
    }

    /// Verifies a signature by the key with this identity and commitment.
    pub fn verify(
        &self,
        identity: &Identity,
        commitment: &Commitment,
        message: &[u8],
        signature: &Signature,
    ) -> Result<(), Error> {
        let (h, s) = split_signature(signature);
        let recomputed = Scalar::from_canonical_vartime(&s).and_then(|s| {
            let x = self.public_key(identity, commitment)?;
            let r = x.mul_double_vartime(&s, &u128::from_le_bytes(h).into())?;
            Some(challenge(&r.encode(), &self.digest, message))
        });
        if recomputed == Some(h) { Ok(()) } else { Err(Error::BadSignature) }
    }

    /// Checks that every point has order N.
    #[doc(hidden)]
    pub fn check_points(&self) -> Result<(), Error> {
        let sound = |index| self.point(index).is_some_and(Point::has_prime_order_vartime);
        let all_sound = *self.sound.get_or_init(|| (0..self.encoded.len()).all(sound));
        if all_sound { Ok(()) } else { Err(Error::Point) }
    }

    /// The public key X = C + Z_(j_1) + ... + Z_(j_k).
    pub(super) fn public_key(&self, identity: &Identity, commitment: &Commitment) -> Option<Point> {
        let c = Point::decode(commitment)?;
        let chosen: Option<Vec<_>> =
            self.indices(identity, commitment).map(|j| self.point(j)).collect();
        Some(c.plus(chosen?))
    }

    fn point(&self, index: usize) -> Option<&Point> {
        let points = self.points.get_or_init(|| vec![OnceLock::new(); self.encoded.len()]);
        points[index].get_or_init(|| Point::decode(&self.encoded[index])).as_ref()
    }

    /// The indices j_1..j_k of a key.
    pub(super) fn indices(
        &self,
        identity: &Identity,
        commitment: &Commitment,
    ) -> impl Iterator<Item = usize> + use<> {
        let hash: [u8; 64] =
            digest(&ring::digest::SHA512, &[b"fgauth/1/index", &self.digest, identity, commitment]);
        let width = self.shape.t.ilog2() as usize;
        // A field of 16 bits or fewer lies within a word that starts at its first byte.
        let mut padded = [0; 68];
        padded[..64].copy_from_slice(&hash);
        (0..self.shape.k as usize).map(move |field| {
            let bit = field * width;
            let word = u32::from_be_bytes(*padded[bit / 8..].first_chunk().expect("it is padded"));
            (word << (bit % 8) >> (32 - width)) as usize
        })
    }
}

impl fmt::Debug for PublicParams {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PublicParams")
            .field("shape", &self.shape)
            .field("digest", &hex::encode(self.digest))
            .finish_non_exhaustive()
    }
}
