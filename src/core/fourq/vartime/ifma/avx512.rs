//! The lanes as a 512-bit register.

#![allow(unsafe_code, reason = "these instructions exist only on some processors")]

use std::arch::x86_64::*;

use super::Lanes;
use crate::fourq::vartime::field::Fp2;
use crate::fourq::vartime::point::{Pick, Projective};

/// Proof that this processor has AVX-512 IFMA.
#[derive(Clone, Copy, Debug)]
pub struct Avx512(());

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512ifma");
        found.then_some(Self(()))
    }

    /// Appends the sum of each list.
    pub(in crate::fourq::vartime) fn sum(self, lists: &[&[Pick<'_>]], sums: &mut Vec<Projective>) {
        // SAFETY: `self` comes from `detect`.
        unsafe { sum(lists, sums) }
    }
}

#[target_feature(enable = "avx512f,avx512ifma")]
fn sum(lists: &[&[Pick<'_>]], sums: &mut Vec<Projective>) {
    super::sum::<Register>(lists, sums);
}

/// Private, and named only by `sum`, so its methods run only where the instructions exist.
#[derive(Clone, Copy)]
struct Register(__m512i);

/// Methods that are one instruction each.
macro_rules! instructions {
    ($(fn $name:ident$(<const $bits:ident>)?($($arguments:tt)*) = $instruction:expr;)*) => {$(
        #[inline(always)]
        fn $name$(<const $bits: u32>)?($($arguments)*) -> Self {
            // SAFETY: see `Register`. The instruction touches no memory.
            Self(unsafe { $instruction })
        }
    )*};
}

impl Lanes for Register {
    instructions! {
        fn splat(word: u64) = _mm512_set1_epi64(word as i64);
        fn splat_where(mask: u8, word: u64) = _mm512_maskz_set1_epi64(mask, word as i64);
        fn add(self, other: Self) = _mm512_add_epi64(self.0, other.0);
        fn sub(self, other: Self) = _mm512_sub_epi64(self.0, other.0);
        fn and(self, other: Self) = _mm512_and_si512(self.0, other.0);
        fn xor(self, other: Self) = _mm512_xor_si512(self.0, other.0);
        fn shl<const BITS>(self) = _mm512_slli_epi64::<BITS>(self.0);
        fn shr<const BITS>(self) = _mm512_srli_epi64::<BITS>(self.0);
        fn add_low(self, a: Self, b: Self) = _mm512_madd52lo_epu64(self.0, a.0, b.0);
        fn add_high(self, a: Self, b: Self) = _mm512_madd52hi_epu64(self.0, a.0, b.0);
    }

    /// Eight loads and eight shuffles, in place of four gathers.
    #[inline(always)]
    fn transpose(e: [&Fp2; 8]) -> [Self; 4] {
        let (e02, e13) = (pair(e[0], e[2]), pair(e[1], e[3]));
        let (e46, e57) = (pair(e[4], e[6]), pair(e[5], e[7]));
        // SAFETY: see `Register`. The instructions touch no memory.
        unsafe {
            // By quarters of the register: re of elements 0 and 1, their im, then the same of 2 and 3.
            let (low03, high03) =
                (_mm512_unpacklo_epi64(e02, e13), _mm512_unpackhi_epi64(e02, e13));
            let (low47, high47) =
                (_mm512_unpacklo_epi64(e46, e57), _mm512_unpackhi_epi64(e46, e57));
            const EVEN_QUARTERS: i32 = 0b10_00_10_00;
            const ODD_QUARTERS: i32 = 0b11_01_11_01;
            [
                Self(_mm512_shuffle_i64x2::<EVEN_QUARTERS>(low03, low47)),
                Self(_mm512_shuffle_i64x2::<EVEN_QUARTERS>(high03, high47)),
                Self(_mm512_shuffle_i64x2::<ODD_QUARTERS>(low03, low47)),
                Self(_mm512_shuffle_i64x2::<ODD_QUARTERS>(high03, high47)),
            ]
        }
    }

    #[inline(always)]
    fn words(self) -> [u64; 8] {
        // SAFETY: both types are 64 bytes in which every bit pattern is valid.
        unsafe { std::mem::transmute::<__m512i, [u64; 8]>(self.0) }
    }
}

/// Two elements side by side.
#[inline(always)]
fn pair(low: &Fp2, high: &Fp2) -> __m512i {
    // SAFETY: see `Register`. An element is 32 bytes without padding, and the loads are unaligned.
    unsafe {
        let low = _mm256_loadu_si256(std::ptr::from_ref(low).cast());
        let high = _mm256_loadu_si256(std::ptr::from_ref(high).cast());
        _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)
    }
}
