//! ARIS with t = 1024 and k = 18: sums from tables stand in for multiplications by a secret.

use std::cell::OnceCell;

use fgauth_core::fourq::{Point, Scalar};
use fgauth_core::secret::{random, sha256};

use super::{Scheme, fields, random_scalar};

const T: usize = 1024;
const K: usize = 18;

pub(in crate::bench) struct Aris {
    /// Each y_i with its Y_i.
    keys: Vec<(Scalar, Point)>,
    /// Each r_i with its R_i.
    nonces: Vec<(Scalar, Point)>,
    nonce_key: [u8; 32],
}

/// The k indices that a hash of `parts` picks, three from each 32 bits.
fn picks(parts: &[&[u8]]) -> [usize; K] {
    let hash: [u8; 32] = sha256(parts);
    let word = |i: usize| u32::from_le_bytes(hash.as_chunks().0[i]) as usize;
    std::array::from_fn(|i| (word(i / 3) >> (10 * (i % 3))) % T)
}

fn sum(table: &[(Scalar, Point)], picks: [usize; K]) -> Scalar {
    picks.iter().fold(Scalar::default(), |sum, &i| &sum + &table[i].0)
}

impl Scheme for Aris {
    const NAME: &str = "ARIS";
    /// The Y_i, each decoded on first use as the points of E2IBS are.
    type Public = Vec<([u8; 32], OnceCell<Option<Point>>)>;

    fn generate() -> Self {
        let pair = |_| {
            let scalar = random_scalar();
            let point = Point::mul_base(&scalar);
            (scalar, point)
        };
        let table = || (0..T).map(pair).collect();
        Self { keys: table(), nonces: table(), nonce_key: *random() }
    }

    fn public_bytes(&self) -> Vec<u8> {
        self.keys.iter().flat_map(|(_, point)| point.encode()).collect()
    }

    fn parse(public: &[u8]) -> Option<Self::Public> {
        Some(fields::<T>(public)?.iter().map(|encoded| (*encoded, OnceCell::new())).collect())
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        let chosen = picks(&[&self.nonce_key, message]);
        let point = self.nonces[chosen[0]].1.plus(chosen[1..].iter().map(|&i| &self.nonces[i].1));
        let h: [u8; 32] = sha256(&[&point.encode()]);
        let s = &sum(&self.nonces, chosen) - &sum(&self.keys, picks(&[message, &h]));
        [h, *s.to_bytes()].concat()
    }

    fn verify(public: &Self::Public, message: &[u8], signature: &[u8]) -> bool {
        let point = |i: usize| public[i].1.get_or_init(|| Point::decode(&public[i].0)).as_ref();
        fields(signature).is_some_and(|[h, s]| {
            let chosen: Option<Vec<_>> = picks(&[message, h]).into_iter().map(point).collect();
            Scalar::from_canonical_vartime(s).zip(chosen).is_some_and(|(s, chosen)| {
                sha256::<32>(&[&Point::mul_base(&s).plus(chosen).encode()]) == *h
            })
        })
    }
}
