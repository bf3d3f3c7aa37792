//! Four doubles in a 256-bit register.

#![allow(unsafe_code, reason = "these instructions exist only on some processors")]

use std::arch::x86_64::*;
use std::ops::{Add, Mul, Sub};

use super::{Fp2x4, UNITS, two_to};
use crate::fourq::vartime::field::Fp2;
use crate::fourq::vartime::lockstep;
use crate::fourq::vartime::point::{Pick, Projective};

/// Proof that this processor has AVX2 and FMA.
#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()))
    }

    /// Appends the sum of each list.
    pub(in crate::fourq::vartime) fn sum(self, lists: &[&[Pick<'_>]], sums: &mut Vec<Projective>) {
        // SAFETY: `self` comes from `detect`.
        unsafe { sum(lists, sums) }
    }
}

#[target_feature(enable = "avx2,fma")]
fn sum(lists: &[&[Pick<'_>]], sums: &mut Vec<Projective>) {
    lockstep::sum::<4, Fp2x4>(lists, sums);
}

/// The product, out of line. Seven of them inlined make the compiler spill most of its registers.
#[inline(always)]
pub(super) fn mul(a: &Fp2x4, b: &Fp2x4) -> Fp2x4 {
    #[target_feature(enable = "avx2,fma")]
    #[inline(never)]
    fn outlined(a: &Fp2x4, b: &Fp2x4) -> Fp2x4 {
        a.karatsuba(b)
    }
    // SAFETY: see `Doubles`.
    unsafe { outlined(a, b) }
}

/// Private to `fma`, which is entered only through [`Avx2`], so its instructions exist.
#[derive(Clone, Copy)]
pub(super) struct Doubles(__m256d);

impl Doubles {
    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        // SAFETY: see `Doubles`.
        Self(unsafe { _mm256_set1_pd(value) })
    }

    /// self·factor + addend, rounded once.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        // SAFETY: see `Doubles`.
        Self(unsafe { _mm256_fmadd_pd(self.0, factor.0, addend.0) })
    }

    #[inline(always)]
    pub fn values(self) -> [f64; 4] {
        // SAFETY: both types are four doubles.
        unsafe { std::mem::transmute::<__m256d, [f64; 4]>(self.0) }
    }

    /// self/unit + bias in each lane, which must be a whole number from 0 to 2^52 - 1.
    #[inline(always)]
    pub fn count(self, unit: f64, bias: f64) -> [u64; 4] {
        // From 2^52 up, the low bits of a double count in ones.
        let shifted = self.mul_add(Self::splat(1.0 / unit), Self::splat(two_to(52) + bias));
        shifted.values().map(|value| value.to_bits() - two_to(52).to_bits())
    }

    /// The limbs of both parts, with element i in lane i, negated if bit i of `negate` is set.
    #[inline(always)]
    pub fn limbs([a, b, c, d]: [&Fp2; 4], negate: u8) -> [[Self; 3]; 2] {
        // SAFETY: see `Doubles`. Each unaligned load reads one part, which is 16 bytes.
        unsafe {
            let (re_ac, re_bd) = (
                _mm256_loadu2_m128i((&raw const c.re).cast(), (&raw const a.re).cast()),
                _mm256_loadu2_m128i((&raw const d.re).cast(), (&raw const b.re).cast()),
            );
            let (im_ac, im_bd) = (
                _mm256_loadu2_m128i((&raw const c.im).cast(), (&raw const a.im).cast()),
                _mm256_loadu2_m128i((&raw const d.im).cast(), (&raw const b.im).cast()),
            );
            let bits = _mm256_setr_epi64x(1, 2, 4, 8);
            let mask =
                _mm256_cmpeq_epi64(_mm256_and_si256(_mm256_set1_epi64x(negate.into()), bits), bits);
            [cut(re_ac, re_bd, mask), cut(im_ac, im_bd, mask)]
        }
    }
}

/// The limbs of four values below 2^127, given as pairs. Where `mask` is set, those of p less it.
#[inline(always)]
fn cut(first_and_third: __m256i, second_and_fourth: __m256i, mask: __m256i) -> [Doubles; 3] {
    // SAFETY: see `Doubles`.
    unsafe {
        let low = _mm256_unpacklo_epi64(first_and_third, second_and_fourth);
        let high = _mm256_unpackhi_epi64(first_and_third, second_and_fourth);
        let low = _mm256_xor_si256(low, mask);
        let high = _mm256_xor_si256(high, _mm256_srli_epi64::<1>(mask));
        let middle = _mm256_or_si256(_mm256_srli_epi64::<43>(low), _mm256_slli_epi64::<21>(high));
        let limb = _mm256_set1_epi64x((1 << 43) - 1);
        [
            times(_mm256_and_si256(low, limb), UNITS[0]),
            times(_mm256_and_si256(middle, limb), UNITS[1]),
            times(_mm256_srli_epi64::<22>(high), UNITS[2]),
        ]
    }
}

/// `count`·`unit`, for counts below 2^52.
#[inline(always)]
fn times(count: __m256i, unit: f64) -> Doubles {
    let base = Doubles::splat(two_to(52) * unit);
    // SAFETY: see `Doubles`.
    Doubles(unsafe { _mm256_or_pd(_mm256_castsi256_pd(count), base.0) }) - base
}

macro_rules! operators {
    ($($trait:ident $method:ident $instruction:ident;)*) => {$(
        impl $trait for Doubles {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: see `Doubles`.
                Self(unsafe { $instruction(self.0, other.0) })
            }
        }
    )*};
}

operators! {
    Add add _mm256_add_pd;
    Sub sub _mm256_sub_pd;
    Mul mul _mm256_mul_pd;
}
