//! SchnorrQ: Schnorr's signature on FourQ, with a nonce from the key and the message.

use fgauth_core::fourq::{Multiplier, Point, Scalar};

use super::{Scheme, fields, hash_to_scalar, random_scalar};

pub(in crate::bench) struct SchnorrQ {
    x: Multiplier,
    nonce_key: [u8; 32],
    public: [u8; 32],
}

impl Scheme for SchnorrQ {
    const NAME: &str = "SchnorrQ";
    type Public = (Point, [u8; 32]);

    fn generate() -> Self {
        let x = random_scalar();
        let public = Point::mul_base(&x).encode();
        Self { x: Multiplier::new(&x), nonce_key: *fgauth_core::secret::random(), public }
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.public.into()
    }

    fn parse(public: &[u8]) -> Option<Self::Public> {
        let [encoded] = fields(public)?;
        Some((Point::decode(encoded)?, *encoded))
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        let r = hash_to_scalar(&[&self.nonce_key, message]);
        let point = Point::mul_base(&r).encode();
        let s = &r - &self.x.times(&hash_to_scalar(&[&point, &self.public, message]));
        [point, *s.to_bytes()].concat()
    }

    fn verify((x, encoded): &Self::Public, message: &[u8], signature: &[u8]) -> bool {
        fields(signature).is_some_and(|[r, s]| {
            let h = hash_to_scalar(&[r, encoded, message]);
            let sum = Scalar::from_canonical_vartime(s).and_then(|s| x.mul_double_vartime(&s, &h));
            sum.is_some_and(|sum| sum.encode() == *r)
        })
    }
}
