//! SNOW 3G and UIA2, after documents 1 and 2 of the ETSI/SAGE UEA2 and UIA2 specification.

use std::marker::PhantomData;

use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::bit;
use crate::pdcp::sboxes::{AES_FIELD, SQ, SQ_FIELD, SR, mix_column, mul_x};
use crate::pdcp::{Key, MacI};

const fn mul_x_pow(mut v: u8, mut i: u8) -> u8 {
    while i > 0 {
        (v, i) = (mul_x(v, 0xa9), i - 1);
    }
    v
}

pub(in crate::pdcp) const fn mul_alpha(c: u8) -> u32 {
    u32::from_be_bytes([mul_x_pow(c, 23), mul_x_pow(c, 245), mul_x_pow(c, 48), mul_x_pow(c, 239)])
}

pub(in crate::pdcp) const fn div_alpha(c: u8) -> u32 {
    u32::from_be_bytes([mul_x_pow(c, 16), mul_x_pow(c, 39), mul_x_pow(c, 6), mul_x_pow(c, 64)])
}

/// The four functions that the generator is built from, which can be computed or looked up.
pub(crate) trait Functions {
    fn mul_alpha(c: u8) -> u32;
    fn div_alpha(c: u8) -> u32;
    fn s1(w: u32) -> u32;
    fn s2(w: u32) -> u32;
}

/// Computes each function anew, as the specification's own listing does.
pub(crate) struct Formulas;

impl Functions for Formulas {
    fn mul_alpha(c: u8) -> u32 {
        mul_alpha(c)
    }

    fn div_alpha(c: u8) -> u32 {
        div_alpha(c)
    }

    fn s1(w: u32) -> u32 {
        u32::from_le_bytes(mix_column(w.to_le_bytes().map(|b| SR[usize::from(b)]), AES_FIELD))
    }

    fn s2(w: u32) -> u32 {
        u32::from_le_bytes(mix_column(w.to_le_bytes().map(|b| SQ[usize::from(b)]), SQ_FIELD))
    }
}

/// The LFSR as it is loaded. The first four bytes of the key are k3, and those of the IV are IV3.
#[inline]
pub(in crate::pdcp) fn load(key: &Key, iv: &[u8; 16]) -> [u32; 16] {
    let words = |bytes: &[u8; 16]| -> [u32; 4] {
        std::array::from_fn(|i| u32::from_be_bytes(bytes.as_chunks().0[i]))
    };
    let ([k3, k2, k1, k0], [iv3, iv2, iv1, iv0]) = (words(key.bytes()), words(iv));
    #[rustfmt::skip]
    let cells = [
        !k0,      !k1,       !k2,       !k3,
        k0,       k1,        k2,        k3,
        !k0,      !k1 ^ iv3, !k2 ^ iv2, !k3,
        k0 ^ iv1, k1,        k2,        k3 ^ iv0,
    ];
    cells
}

#[derive(ZeroizeOnDrop)]
pub(crate) struct Snow3g<F> {
    s: [u32; 16],
    r: [u32; 3],
    functions: PhantomData<F>,
}

impl<F: Functions> Snow3g<F> {
    pub fn new(key: &Key, iv: &[u8; 16]) -> Self {
        let mut generator = Self { s: load(key, iv), r: [0; 3], functions: PhantomData };
        for _ in 0..32 {
            let f = generator.clock_fsm();
            generator.clock_lfsr(f);
        }
        generator.word();
        generator
    }

    #[inline]
    fn clock_fsm(&mut self) -> u32 {
        let (s, [r1, r2, r3]) = (&self.s, self.r);
        self.r = [r2.wrapping_add(r3 ^ s[5]), F::s1(r1), F::s2(r2)];
        s[15].wrapping_add(r1) ^ r2
    }

    #[inline]
    fn clock_lfsr(&mut self, f: u32) {
        let s = self.s;
        let v = s[0] << 8
            ^ F::mul_alpha((s[0] >> 24) as u8)
            ^ s[2]
            ^ s[11] >> 8
            ^ F::div_alpha(s[11] as u8);
        self.s = std::array::from_fn(|i| if i < 15 { s[i + 1] } else { v ^ f });
    }

    /// The next word of keystream.
    #[inline]
    pub fn word(&mut self) -> u32 {
        let z = self.clock_fsm() ^ self.s[0];
        self.clock_lfsr(0);
        z
    }
}

fn mul64_x_pow(v: u64, i: u32) -> u64 {
    (0..i).fold(v, |v, _| if v >> 63 == 0 { v << 1 } else { v << 1 ^ 0x1b })
}

fn mul64(v: u64, p: u64) -> u64 {
    (0..64).filter(|i| p >> i & 1 == 1).fold(0, |result, i| result ^ mul64_x_pow(v, i))
}

/// UIA2, which is NIA1 when BEARER stands for FRESH in the IV.
pub(in crate::pdcp) fn uia2(key: &Key, iv: &[u8; 16], message: &[u8], bits: usize) -> MacI {
    let mut generator = Snow3g::<Formulas>::new(key, iv);
    let z = Zeroizing::new([(); 5].map(|()| u64::from(generator.word())));
    let (p, q) = (z[0] << 32 | z[1], z[2] << 32 | z[3]);
    let mut eval = 0;
    for start in (0..bits).step_by(64) {
        let block = (start..start + 64)
            .fold(0, |block, i| block << 1 | u64::from(i < bits && bit(message, i)));
        eval = mul64(eval ^ block, p);
    }
    eval = mul64(eval ^ bits as u64, q);
    ((eval >> 32 ^ z[4]) as u32).to_be_bytes()
}
