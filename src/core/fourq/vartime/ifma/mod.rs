//! Eight sums of table entries at once, with the 52-bit multiply-add of AVX-512 IFMA.
//!
//! The code is generic over [`Lanes`], so that tests run it on a model on any processor.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod field;
#[cfg(test)]
mod model;

#[cfg(target_arch = "x86_64")]
pub use avx512::Avx512;
use field::Fp2x8;
#[cfg(test)]
pub(super) use model::Model;

use super::field::Fp2;
use super::lockstep;
use super::point::{Pick, Projective};

/// Eight 64-bit words, and the instructions that we use on them.
pub(super) trait Lanes: Copy {
    fn splat(word: u64) -> Self;
    /// `word` in the lanes whose bit is set in `mask`, and zero in the others.
    fn splat_where(mask: u8, word: u64) -> Self;
    /// The four words of eight elements, with element i in lane i.
    fn transpose(elements: [&Fp2; 8]) -> [Self; 4];
    fn words(self) -> [u64; 8];
    /// The sum, which must not overflow.
    fn add(self, other: Self) -> Self;
    /// The difference, which must not be negative.
    fn sub(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// A shift that must lose no bit.
    fn shl<const BITS: u32>(self) -> Self;
    fn shr<const BITS: u32>(self) -> Self;
    /// Adds the low 52 bits of a·b. Both factors must be below 2^52.
    fn add_low(self, a: Self, b: Self) -> Self;
    /// Adds the high 52 bits of a·b. Both factors must be below 2^52.
    fn add_high(self, a: Self, b: Self) -> Self;
    /// Asserts, on the model alone, that every lane is below `bound`.
    #[inline(always)]
    fn below(self, _bound: u64) -> Self {
        self
    }
}

/// Appends the sum of each list.
#[inline(always)]
pub(super) fn sum<L: Lanes>(lists: &[&[Pick<'_>]], sums: &mut Vec<Projective>) {
    lockstep::sum::<8, Fp2x8<L>>(lists, sums);
}
