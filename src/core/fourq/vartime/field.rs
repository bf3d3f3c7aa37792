//! The fields GF(p) and GF(p²) = GF(p)(i), where p = 2^127 - 1 and i² = -1.

use std::ops::{Add, Mul, Neg, Sub};

pub(super) const P: u128 = u128::MAX >> 1;

/// An integer from 0 to p inclusive, so zero has two forms.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub(super) struct Fp(pub u128);

impl Fp {
    /// Reduces a value of at most 2p, since 2^127 = 1.
    #[inline]
    fn fold(value: u128) -> Self {
        Self((value & P) + (value >> 127))
    }

    /// The value below p.
    #[inline]
    pub fn canonical(self) -> u128 {
        if self.0 == P { 0 } else { self.0 }
    }

    /// Halving rotates the 127 bits.
    #[inline]
    pub fn half(self) -> Self {
        Self(self.0 >> 1 | (self.0 & 1) << 126)
    }

    /// The product in 256 bits, as its low and high halves.
    #[inline]
    fn wide(self, other: Self) -> (u128, u128) {
        let (a0, a1) = (self.0 as u64 as u128, self.0 >> 64);
        let (b0, b1) = (other.0 as u64 as u128, other.0 >> 64);
        // a1 and b1 are below 2^63, which leaves room for every carry.
        let low = a0 * b0;
        let middle = a0 * b1 + a1 * b0 + (low >> 64);
        (low as u64 as u128 | middle << 64, a1 * b1 + (middle >> 64))
    }

    /// The square, in three multiplications and with less carrying than a product.
    #[inline]
    fn square(self) -> Self {
        let (low, high) = (self.0 as u64, (self.0 >> 64) as u64);
        let wide = |a: u64, b: u64| u128::from(a) * u128::from(b);
        // 2^128 = 2, and `high` is below 2^63, so it can be doubled.
        let bottom = wide(low, low);
        let middle = wide(low, 2 * high) + (bottom >> 64);
        // As in a product, the part above bit 127 is at most p.
        let top = wide(high, 2 * high) + (middle >> 63);
        Self((bottom as u64 as u128 | middle << 64) & P) + Self(top)
    }

    /// a·b + c·d, with one reduction.
    #[inline]
    fn dot(a: Self, b: Self, c: Self, d: Self) -> Self {
        let (first, second) = (a.wide(b), c.wide(d));
        let (low, carry) = first.0.overflowing_add(second.0);
        // The sum is at most 2p², so the part above bit 127 is below 2p.
        let high = (first.1 + second.1 + u128::from(carry)) << 1 | low >> 127;
        Self(low & P) + Self::fold(high)
    }

    /// The power p - 2, whose bits are 125 ones, a zero and a one.
    fn inverse(self) -> Self {
        square_repeatedly(power_of_ones([self]), 2)[0] * self
    }
}

/// Each value to the power 2^`times`.
#[inline]
pub(super) fn square_repeatedly<const N: usize>(mut values: [Fp; N], times: u32) -> [Fp; N] {
    for _ in 0..times {
        for value in &mut values {
            *value = value.square();
        }
    }
    values
}

/// Each value to the power 2^125 - 1, whose bits are 125 ones.
pub(super) fn power_of_ones<const N: usize>(mut values: [Fp; N]) -> [Fp; N] {
    // Each round makes five times as many ones.
    for ones in [1, 5, 25] {
        let factors = values;
        for _ in 0..4 {
            let shifted = square_repeatedly(values, ones);
            values = std::array::from_fn(|i| shifted[i] * factors[i]);
        }
    }
    values
}

impl Add for Fp {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::fold(self.0 + other.0)
    }
}

impl Sub for Fp {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        // After a borrow, clearing the top bit leaves the difference plus 2^127.
        let difference = self.0.wrapping_sub(other.0);
        Self((difference & P) - (difference >> 127))
    }
}

impl Neg for Fp {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self(self.0 ^ P)
    }
}

impl Mul for Fp {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        let (low, high) = self.wide(other);
        Self(low & P) + Self(high << 1 | low >> 127)
    }
}

/// re + im·i, laid out as FourQlib's four words.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Fp2 {
    pub re: Fp,
    pub im: Fp,
}

impl Fp2 {
    pub const ZERO: Self = Self::new(0, 0);
    pub const ONE: Self = Self::new(1, 0);

    /// Each part is at most p.
    pub const fn new(re: u128, im: u128) -> Self {
        debug_assert!(re <= P && im <= P);
        Self { re: Fp(re), im: Fp(im) }
    }

    #[inline]
    pub fn from_words([a, b, c, d]: [u64; 4]) -> Self {
        Self::new(u128::from(a) | u128::from(b) << 64, u128::from(c) | u128::from(d) << 64)
    }

    #[inline]
    pub fn half(self) -> Self {
        Self { re: self.re.half(), im: self.im.half() }
    }

    /// The words of its parts, each below p.
    #[inline]
    pub fn words(self) -> [u64; 4] {
        let (re, im) = (self.re.canonical(), self.im.canonical());
        [re as u64, (re >> 64) as u64, im as u64, (im >> 64) as u64]
    }

    /// The top bit of the first part that is not zero.
    #[inline]
    pub fn sign(self) -> u128 {
        let leading = if self.re.canonical() == 0 { self.im } else { self.re };
        leading.canonical() >> 126
    }

    #[inline]
    pub fn norm(self) -> Fp {
        Fp::dot(self.re, self.re, self.im, self.im)
    }

    /// Negates without a branch, which would be mispredicted half of the time.
    #[inline]
    pub fn negated_if(self, negate: bool) -> Self {
        let mask = u128::from(negate).wrapping_neg() >> 1;
        Self { re: Fp(self.re.0 ^ mask), im: Fp(self.im.0 ^ mask) }
    }

    #[inline(always)]
    pub fn square(self) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(square) = super::x86::square(self) {
            return square;
        }
        self.square_plain()
    }

    /// The square on any processor.
    #[cfg_attr(target_arch = "x86_64", cold, inline(never))]
    #[cfg_attr(not(target_arch = "x86_64"), inline)]
    pub fn square_plain(self) -> Self {
        Self { re: (self.re + self.im) * (self.re - self.im), im: (self.re + self.re) * self.im }
    }

    /// The product on any processor.
    #[cfg_attr(target_arch = "x86_64", cold, inline(never))]
    #[cfg_attr(not(target_arch = "x86_64"), inline)]
    pub fn mul_plain(self, other: &Self) -> Self {
        Self {
            re: Fp::dot(self.re, other.re, -self.im, other.im),
            im: Fp::dot(self.re, other.im, self.im, other.re),
        }
    }

    /// Replaces each value, of which none is zero, with its inverse, for the price of one inversion.
    pub fn invert_all(values: &mut [Self]) {
        // 1/z is the conjugate of z over its norm, so the shared part stays in GF(p).
        let mut product = Fp(1);
        let norm_and_product_before = |z: &Self| {
            let (norm, before) = (z.norm(), product);
            product = product * norm;
            (norm, before)
        };
        let steps: Vec<_> = values.iter().map(norm_and_product_before).collect();
        let mut inverse = product.inverse();
        for (z, (norm, before)) in values.iter_mut().zip(steps).rev() {
            let scale = inverse * before;
            inverse = inverse * norm;
            *z = Self { re: z.re * scale, im: -z.im * scale };
        }
    }
}

impl Add for Fp2 {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Sub for Fp2 {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

/// The second factor is a reference because `mulx` reads it from memory.
impl Mul<&Fp2> for Fp2 {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: &Self) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(product) = super::x86::mul(self, other) {
            return product;
        }
        self.mul_plain(other)
    }
}
