//! The x86-64 instructions that the portable arithmetic uses where it finds them.

#![allow(unsafe_code, reason = "the compiler does not keep carries in the flags as this does")]

use std::arch::asm;
use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

use super::field::{Fp, Fp2};

/// The product, if the processor has `mulx`. [`Fp2::mul_plain`] is its twin.
#[inline(always)]
pub(super) fn mul(a: Fp2, b: &Fp2) -> Option<Fp2> {
    if !is_x86_feature_detected!("bmi2") {
        return None;
    }
    // SAFETY: the processor has BMI2, and 0 and 16 are the offsets of the two parts.
    Some(unsafe { Fp2 { re: dot::<0, 16>(a.re, -a.im, b), im: dot::<16, 0>(a.re, a.im, b) } })
}

/// The square, if the processor has `mulx`. [`Fp2::square_plain`] is its twin.
#[inline(always)]
pub(super) fn square(Fp2 { re, im }: Fp2) -> Option<Fp2> {
    if !is_x86_feature_detected!("bmi2") {
        return None;
    }
    // SAFETY: the processor has BMI2.
    Some(unsafe { Fp2 { re: product(re + im, re - im), im: product(re + re, im) } })
}

/// a·b.
///
/// # Safety
/// The processor has BMI2.
#[inline(always)]
unsafe fn product(a: Fp, b: Fp) -> Fp {
    let (low, high): (u64, u64);
    // SAFETY: it writes only the registers that it declares.
    unsafe {
        asm!(
            "mulx {r1}, {r0}, {b0}",
            "mulx {r2}, {t}, {b1}",
            "mov rdx, {r3}",
            "add {r1}, {t}",
            "mulx {b0}, {t}, {b0}",
            "adc {r2}, {b0}",
            "mulx {r3}, {b1}, {b1}",
            "add {r1}, {t}",
            "adc {r2}, {b1}",
            "adc {r3}, 0",
            // r is at most p², so its bits 0 to 126 and 127 to 253 add up to at most 2p.
            "btr {r1}, 63",
            "adc {r2}, {r2}",
            "adc {r3}, {r3}",
            "add {r0}, {r2}",
            "adc {r1}, {r3}",
            "btr {r1}, 63",
            "adc {r0}, 0",
            "adc {r1}, 0",
            inout("rdx") a.0 as u64 => _,
            r3 = inout(reg) (a.0 >> 64) as u64 => _,
            b0 = inout(reg) b.0 as u64 => _,
            b1 = inout(reg) (b.0 >> 64) as u64 => _,
            r0 = out(reg) low,
            r1 = out(reg) high,
            r2 = out(reg) _,
            t = out(reg) _,
            options(pure, nomem, nostack),
        );
    }
    Fp(u128::from(low) | u128::from(high) << 64)
}

/// a·b + c·d, where b and d are at the byte offsets `B` and `D` of `pair`.
///
/// # Safety
/// The processor has BMI2, and each offset is 0 or 16.
#[inline(always)]
unsafe fn dot<const B: usize, const D: usize>(a: Fp, c: Fp, pair: &Fp2) -> Fp {
    let (low, high): (u64, u64);
    // SAFETY: it reads the 32 bytes of `pair`, and writes only the registers that it declares.
    unsafe {
        asm!(
            // r = a·b. High words are below 2^63, so two cross products add up without a carry.
            "mulx {r1}, {r0}, [{pair} + {b}]",
            "mulx {r2}, {t}, [{pair} + {b} + 8]",
            "mov rdx, {r3}",
            "add {r1}, {t}",
            "mulx {u}, {t}, [{pair} + {b}]",
            "adc {r2}, {u}",
            "mulx {r3}, {u}, [{pair} + {b} + 8]",
            "add {r1}, {t}",
            "adc {r2}, {u}",
            "adc {r3}, 0",
            // r += c·d.
            "mov rdx, {c0}",
            "mulx {u}, {t}, [{pair} + {d}]",
            "add {r0}, {t}",
            "adc {r1}, {u}",
            "mulx {u}, {t}, [{pair} + {d} + 8]",
            "mov rdx, {c1}",
            "mulx {c1}, {c0}, [{pair} + {d} + 8]",
            "adc {r2}, {c0}",
            "adc {r3}, {c1}",
            "mulx {c1}, {c0}, [{pair} + {d}]",
            "add {t}, {c0}",
            "adc {u}, {c1}",
            "add {r1}, {t}",
            "adc {r2}, {u}",
            "adc {r3}, 0",
            // r is at most 2p², so its bits 0 to 126, 127 to 253, and 254 add up to at most 2p.
            "btr {r1}, 63",
            "adc {r2}, {r2}",
            "adc {r3}, {r3}",
            "btr {r3}, 63",
            "adc {r0}, {r2}",
            "adc {r1}, {r3}",
            "btr {r1}, 63",
            "adc {r0}, 0",
            "adc {r1}, 0",
            pair = in(reg) pair,
            b = const B,
            d = const D,
            inout("rdx") a.0 as u64 => _,
            r3 = inout(reg) (a.0 >> 64) as u64 => _,
            c0 = inout(reg) c.0 as u64 => _,
            c1 = inout(reg) (c.0 >> 64) as u64 => _,
            r0 = out(reg) low,
            r1 = out(reg) high,
            r2 = out(reg) _,
            t = out(reg) _,
            u = out(reg) _,
            options(pure, readonly, nostack),
        );
    }
    Fp(u128::from(low) | u128::from(high) << 64)
}

/// Asks for the cache line that holds `value`.
#[inline(always)]
pub(super) fn prefetch(value: &Fp2) {
    // SAFETY: every x86-64 processor has SSE, and a prefetch changes nothing that we can observe.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast()) }
}
