//! The inputs of Table I in the TVPD-HORS paper, and the figures that it prints for them.

use super::OneWay::{self, Blake2b256, Blake2s128, Blake2s160, City256, Sha256, Xxh3_64, Xxh3_128};
use super::Params;

/// One of the table's distinct sets. Its claimed level is l.
pub(crate) struct Set {
    pub tkl: [u32; 3],
    pub p: u32,
    /// The size asked of the partition calculator.
    filter_bits: u32,
    /// The halves of the table that list it: (a) sets it against SHA-256, and (b) against BLAKE2.
    pub parts: &'static str,
    /// Quoted: the filter's size in KiB.
    pub printed_kib: f64,
    /// Quoted: microseconds to verify on an i9-11900K.
    pub printed_verify: f64,
}

const fn set(
    [t, k, l, p]: [u32; 4],
    filter_bits: u32,
    parts: &'static str,
    printed_kib: f64,
    printed_verify: f64,
) -> Set {
    Set { tkl: [t, k, l], p, filter_bits, parts, printed_kib, printed_verify }
}

#[allow(clippy::approx_constant, reason = "6.28 is a size in KiB")]
pub(crate) const TABLE_I: [Set; 11] = [
    set([64, 16, 32, 8], 7960, "ab", 0.971, 0.66),
    set([64, 32, 32, 8], 7960, "ab", 0.971, 1.28),
    set([128, 16, 48, 17], 15376, "ab", 1.87, 0.709),
    set([256, 16, 64, 28], 32192, "ab", 3.93, 0.647),
    set([128, 32, 64, 28], 15992, "ab", 1.95, 1.3),
    set([512, 16, 72, 36], 65168, "a", 7.9, 1.12),
    set([512, 16, 72, 30], 51448, "b", 6.28, 1.14),
    set([256, 32, 96, 38], 44560, "a", 5.44, 2.19),
    set([256, 32, 96, 32], 51936, "b", 6.34, 2.22),
    set([512, 32, 128, 28], 333680, "ab", 40.73, 2.29),
    set([256, 64, 128, 30], 144072, "ab", 17.58, 4.37),
];

/// The paper's filter hash for secrets of `l` bits.
pub(crate) fn filter_hash(l: u32) -> OneWay {
    match l {
        ..=32 => Xxh3_64,
        33..=64 => Xxh3_128,
        _ => City256,
    }
}

impl Set {
    /// TVPD-HORS with the paper's hash.
    pub fn filter(&self) -> Params {
        self.filter_over(filter_hash(self.tkl[2]))
    }

    pub fn filter_over(&self, hash: OneWay) -> Params {
        Params::filter_of(hash, self.tkl, self.p, self.filter_bits).expect("the set is valid")
    }

    /// The HORS that half `part` of the table sets beside it, with uncut hashes.
    pub fn hors(&self, part: char) -> Params {
        let hash = match (part, self.tkl[2]) {
            ('a', _) => Sha256,
            (_, ..=64) => Blake2s128,
            (_, 65..=72) => Blake2s160,
            _ => Blake2b256,
        };
        Params::table_of(hash, self.tkl, hash.bits()).expect("the set is valid")
    }
}
