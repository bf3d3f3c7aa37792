//! ZUC and NIA3, after documents 1 and 2 of the ETSI/SAGE 128-EEA3 and 128-EIA3 specification.

use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::bit;
use crate::pdcp::sboxes::{S0, S1};
use crate::pdcp::{Key, MacI};

/// The prime modulus of the LFSR.
pub(in crate::pdcp) const P: u64 = (1 << 31) - 1;

const D: [u32; 16] = [
    0x44d7, 0x26bc, 0x626b, 0x135e, 0x5789, 0x35e2, 0x7135, 0x09af, 0x4d78, 0x2f13, 0x6bc4, 0x1af1,
    0x5e26, 0x3c4d, 0x789a, 0x47ac,
];

/// The LFSR as it is loaded.
#[inline]
pub(in crate::pdcp) fn load(key: &Key, iv: &[u8; 16]) -> [u32; 16] {
    std::array::from_fn(|i| u32::from(key.bytes()[i]) << 23 | D[i] << 8 | u32::from(iv[i]))
}

/// The bit reorganisation: X0 to X3.
#[inline]
pub(in crate::pdcp) fn reorganise(s: &[u32; 16]) -> [u32; 4] {
    let (high, low) = (|i: usize| s[i] >> 15, |i: usize| s[i] & 0xffff);
    [
        high(15) << 16 | low(14),
        low(11) << 16 | high(9),
        low(7) << 16 | high(5),
        low(2) << 16 | high(0),
    ]
}

/// The LFSR's next cell, not yet reduced.
#[inline]
pub(in crate::pdcp) fn feedback(s: &[u32; 16], u: u32) -> u64 {
    let s = |i: usize| u64::from(s[i]);
    (s(15) << 15) + (s(13) << 17) + (s(10) << 21) + (s(4) << 20) + 257 * s(0) + u64::from(u)
}

fn l1(x: u32) -> u32 {
    x ^ x.rotate_left(2) ^ x.rotate_left(10) ^ x.rotate_left(18) ^ x.rotate_left(24)
}

fn l2(x: u32) -> u32 {
    x ^ x.rotate_left(8) ^ x.rotate_left(14) ^ x.rotate_left(22) ^ x.rotate_left(30)
}

fn sbox(x: u32) -> u32 {
    let [a, b, c, d] = x.to_be_bytes().map(usize::from);
    u32::from_be_bytes([S0[a], S1[b], S0[c], S1[d]])
}

#[derive(ZeroizeOnDrop)]
pub(crate) struct Zuc {
    s: [u32; 16],
    r: [u32; 2],
}

impl Zuc {
    pub fn new(key: &Key, iv: &[u8; 16]) -> Self {
        let mut generator = Self { s: load(key, iv), r: [0; 2] };
        for _ in 0..32 {
            let w = generator.f(reorganise(&generator.s));
            generator.clock_lfsr(w >> 1);
        }
        generator.word();
        generator
    }

    #[inline]
    fn f(&mut self, [x0, x1, x2, _]: [u32; 4]) -> u32 {
        let [r1, r2] = self.r;
        let (w1, w2) = (r1.wrapping_add(x1), r2 ^ x2);
        self.r = [sbox(l1(w1 << 16 | w2 >> 16)), sbox(l2(w2 << 16 | w1 >> 16))];
        (x0 ^ r1).wrapping_add(r2)
    }

    #[inline]
    fn clock_lfsr(&mut self, u: u32) {
        let s = self.s;
        let v = match feedback(&s, u) % P {
            0 => P,
            v => v,
        };
        self.s = std::array::from_fn(|i| if i < 15 { s[i + 1] } else { v as u32 });
    }

    /// The next word of keystream.
    #[inline]
    pub fn word(&mut self) -> u32 {
        let x = reorganise(&self.s);
        let z = self.f(x) ^ x[3];
        self.clock_lfsr(0);
        z
    }
}

pub(super) fn nia3(key: &Key, iv: &[u8; 16], message: &[u8], bits: usize) -> MacI {
    let mut generator = Zuc::new(key, iv);
    let length = bits.div_ceil(32) + 2;
    let words = Zeroizing::new((0..length).map(|_| generator.word()).collect::<Vec<_>>());
    // The 32 bits of keystream that start at bit `i`.
    let z = |i: usize| match i % 32 {
        0 => words[i / 32],
        shift => words[i / 32] << shift | words[i / 32 + 1] >> (32 - shift),
    };
    let t = (0..bits).filter(|&i| bit(message, i)).fold(0, |t, i| t ^ z(i));
    (t ^ z(bits) ^ z(32 * (length - 1))).to_be_bytes()
}
