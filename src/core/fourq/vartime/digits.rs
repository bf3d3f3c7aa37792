//! Scalars as signed digits, each of which can be read without the others.

/// A zero byte, a little-endian scalar, and zeros enough to read a word at any digit.
#[derive(Clone, Copy)]
pub(super) struct Digits([u8; 36]);

impl Digits {
    pub const ZERO: Self = Self([0; 36]);

    #[inline]
    pub fn new<const BYTES: usize>(scalar: &[u8; BYTES]) -> Self {
        let mut digits = Self::ZERO;
        digits.0[1..=BYTES].copy_from_slice(scalar);
        digits
    }

    /// Its lower and upper 128 bits.
    pub fn halves(&self) -> [u128; 2] {
        [0, 1].map(|half| u128::from_le_bytes(self.0[1..].as_chunks().0[half]))
    }

    /// The size of a digit of `width` bits, at most 2^(`width` - 1), and whether it is negative.
    ///
    /// This is Booth's recoding: a digit whose top bit is set borrows from the next.
    #[inline(always)]
    pub fn get(&self, place: usize, width: usize) -> (usize, bool) {
        // From the top bit of the digit below.
        let bit = 7 + place * width;
        let word = u32::from_le_bytes(*self.0[bit / 8..].first_chunk().expect("it is padded"));
        let window = (word >> (bit % 8)) as usize & ((2 << width) - 1);
        let digit = (window + 1) >> 1;
        (digit.min((1 << width) - digit), window >> width == 1)
    }
}
