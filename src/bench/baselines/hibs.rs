//! Schnorr-HIBS with two levels below the root: a key issuer in the core network, then a cell.

use fgauth_core::fourq::{Multiplier, Point, Scalar};

use super::{Scheme, fields, hash_to_scalar, random_scalar};

/// The identities of the two levels.
const IDS: [&[u8]; 2] = [b"issuer", b"fourteen bytes"];

pub(in crate::bench) struct Hibs {
    x: Multiplier,
    nonce_key: [u8; 32],
    /// Q_0, Q_1 and Q_2.
    chain: Vec<[u8; 32]>,
}

impl Hibs {
    /// What a signature carries for the verifier to find its key: Q_1 and Q_2.
    pub const CHAIN_BYTES: usize = 64;
    /// The identity of the level above the cell, which is sent too.
    pub const ISSUER_BYTES: usize = IDS[0].len();
}

/// c_i, for the level that ends `chain`.
fn link(chain: &[[u8; 32]]) -> Scalar {
    hash_to_scalar(&[IDS[chain.len() - 2], chain.as_flattened()])
}

/// H(m, s·G - h·X), where X = c_2·(c_1·Q_0 + Q_1) + Q_2.
fn recomputed(root: &(Point, [u8; 32]), message: &[u8], fields: &[[u8; 32]; 4]) -> Option<Scalar> {
    let [q1, q2, h, s] = fields;
    let chain = [root.1, *q1, *q2];
    let issuer = root.0.mul(&link(&chain[..2]))?.plus([&Point::decode(q1)?]);
    let x = issuer.mul(&link(&chain))?.plus([&Point::decode(q2)?]);
    let minus_h = &Scalar::default() - &Scalar::from_canonical_vartime(h)?;
    let r = x.mul_double_vartime(&Scalar::from_canonical_vartime(s)?, &minus_h)?;
    Some(hash_to_scalar(&[message, &r.encode()]))
}

impl Scheme for Hibs {
    const NAME: &str = "Schnorr-HIBS";
    /// The root's Q_0.
    type Public = (Point, [u8; 32]);

    fn generate() -> Self {
        let mut x = random_scalar();
        let mut chain = vec![Point::mul_base(&x).encode()];
        for _ in IDS {
            let b = random_scalar();
            chain.push(Point::mul_base(&b).encode());
            x = &Multiplier::new(&x).times(&link(&chain)) + &b;
        }
        Self { x: Multiplier::new(&x), nonce_key: *fgauth_core::secret::random(), chain }
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.chain[0].into()
    }

    fn parse(public: &[u8]) -> Option<Self::Public> {
        super::SchnorrQ::parse(public)
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        let r = hash_to_scalar(&[&self.nonce_key, message]);
        let h = hash_to_scalar(&[message, &Point::mul_base(&r).encode()]);
        let s = &r + &self.x.times(&h);
        [self.chain[1], self.chain[2], *h.to_bytes(), *s.to_bytes()].concat()
    }

    fn verify(root: &Self::Public, message: &[u8], signature: &[u8]) -> bool {
        fields(signature).is_some_and(|fields| {
            recomputed(root, message, fields).is_some_and(|h| *h.to_bytes() == fields[2])
        })
    }
}
