//! The instructions in software. Where they would drop bits in silence, this panics.

use super::Lanes;
use crate::fourq::vartime::field::Fp2;

#[derive(Clone, Copy)]
pub struct Model([u64; 8]);

/// The lanes that `$word` gives. Written out, since loops are slow in an unoptimised build.
macro_rules! lanes {
    ($i:ident => $word:expr) => {
        lanes!($i => $word, 0 1 2 3 4 5 6 7)
    };
    ($i:ident => $word:expr, $($lane:literal)*) => {
        Model([$({ let $i: usize = $lane; $word }),*])
    };
}

fn fit(value: u128) -> u64 {
    assert!(value >> 64 == 0, "a lane overflows");
    value as u64
}

fn product(a: u64, b: u64) -> u128 {
    assert!((a | b) >> 52 == 0, "a factor exceeds 52 bits");
    a as u128 * b as u128
}

impl Lanes for Model {
    fn splat(word: u64) -> Self {
        Self([word; 8])
    }

    fn splat_where(mask: u8, word: u64) -> Self {
        lanes!(i => if mask >> i & 1 == 1 { word } else { 0 })
    }

    fn transpose(elements: [&Fp2; 8]) -> [Self; 4] {
        [
            lanes!(i => elements[i].re.0 as u64),
            lanes!(i => (elements[i].re.0 >> 64) as u64),
            lanes!(i => elements[i].im.0 as u64),
            lanes!(i => (elements[i].im.0 >> 64) as u64),
        ]
    }

    fn words(self) -> [u64; 8] {
        self.0
    }

    fn add(self, other: Self) -> Self {
        lanes!(i => fit(self.0[i] as u128 + other.0[i] as u128))
    }

    fn sub(self, other: Self) -> Self {
        lanes!(i => self.0[i].checked_sub(other.0[i]).expect("a lane goes negative"))
    }

    fn and(self, other: Self) -> Self {
        lanes!(i => self.0[i] & other.0[i])
    }

    fn xor(self, other: Self) -> Self {
        lanes!(i => self.0[i] ^ other.0[i])
    }

    fn shl<const BITS: u32>(self) -> Self {
        lanes!(i => fit((self.0[i] as u128) << BITS))
    }

    fn shr<const BITS: u32>(self) -> Self {
        lanes!(i => self.0[i] >> BITS)
    }

    fn add_low(self, a: Self, b: Self) -> Self {
        lanes!(i => fit(self.0[i] as u128 + (product(a.0[i], b.0[i]) & ((1 << 52) - 1))))
    }

    fn add_high(self, a: Self, b: Self) -> Self {
        lanes!(i => fit(self.0[i] as u128 + (product(a.0[i], b.0[i]) >> 52)))
    }

    fn below(self, bound: u64) -> Self {
        lanes!(i => {
            assert!(self.0[i] < bound, "a limb is out of bounds");
            self.0[i]
        })
    }
}
