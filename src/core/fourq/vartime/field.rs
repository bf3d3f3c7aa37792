//! The fields GF(p) and GF(p²) = GF(p)(i), where p = 2^127 - 1 and i² = -1.

use std::ops::{Add, Mul, Neg, Sub};

pub(super) const P: u128 = u128::MAX >> 1;

pub(super) const MOST_LANES: usize = 8;

/// Elements of GF(p), one in each lane.
///
/// In lanes, a sum or a difference is not reduced, so it takes up room that we count as *weight*:
///
/// - a product, a square or a carried value weighs 1, and a loaded one 2;
/// - a sum or a difference weighs as much as both of its terms, and a difference at least 3;
/// - what is subtracted weighs at most 2, and nothing more than 4.
///
/// The tests check this for every formula, and that each implementation has room for it.
pub trait Field: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    /// At most [`MOST_LANES`].
    const LANES: usize;
    /// Whether a formula's products are best inlined. Long ones spill most of the registers.
    const INLINES: bool;

    /// Runs `work` in a function that is compiled for the instructions of these lanes. Elsewhere
    /// each of them is a call, so mark the closure and all that it uses `#[inline(always)]`.
    fn compiled<T>(work: impl FnOnce() -> T) -> T;
    /// The element for each lane, negated in the lanes whose bit is set in `negate`.
    fn load<'a>(element: impl Fn(usize) -> &'a Fp2, negate: u8) -> Fp2<Self>;
    /// The value in each lane.
    fn store(self) -> impl Fn(usize) -> Fp;
    fn carry(self) -> Self;
    fn square(self) -> Self;
    fn complex_product(a: &Fp2<Self>, b: &Fp2<Self>) -> Fp2<Self>;
    fn complex_square(a: &Fp2<Self>) -> Fp2<Self>;
}

/// An integer from 0 to p inclusive, so zero has two forms.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Fp(pub(super) u128);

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
    pub fn inverse(self) -> Self {
        let mut power = [self];
        raise_to_ones(&mut power);
        power[0].square().square() * self
    }
}

impl Field for Fp {
    const LANES: usize = 1;
    const INLINES: bool = true;

    #[inline(always)]
    fn compiled<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(always)]
    fn load<'a>(element: impl Fn(usize) -> &'a Fp2, negate: u8) -> Fp2 {
        element(0).negated_if(negate & 1 == 1)
    }

    #[inline(always)]
    fn store(self) -> impl Fn(usize) -> Fp {
        move |_| self
    }

    #[inline(always)]
    fn carry(self) -> Self {
        self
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

    #[inline(always)]
    fn complex_product(a: &Fp2, b: &Fp2) -> Fp2 {
        #[cfg(target_arch = "x86_64")]
        if let Some(product) = super::x86::mul(*a, b) {
            return product;
        }
        a.mul_plain(b)
    }

    #[inline(always)]
    fn complex_square(a: &Fp2) -> Fp2 {
        #[cfg(target_arch = "x86_64")]
        if let Some(square) = super::x86::square(*a) {
            return square;
        }
        a.square_plain()
    }
}

/// Raises each value to the power 2^125 - 1, whose bits are 125 ones.
///
/// Each squaring waits for the last, so several values side by side keep the multiplier busy.
#[inline(always)]
pub(super) fn raise_to_ones<F: Field, const N: usize>(values: &mut [F; N]) {
    // Each round makes five times as many ones.
    for ones in [1, 5, 25] {
        let factors = *values;
        for _ in 0..4 {
            for _ in 0..ones {
                for value in &mut *values {
                    *value = value.square();
                }
            }
            for (value, factor) in values.iter_mut().zip(&factors) {
                *value = *value * *factor;
            }
        }
    }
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

/// re + im·i.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Fp2<F = Fp> {
    pub re: F,
    pub im: F,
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
    pub fn half(self) -> Self {
        Self { re: self.re.half(), im: self.im.half() }
    }

    /// Its parts, each below p.
    #[inline]
    pub fn parts(self) -> [u128; 2] {
        [self.re.canonical(), self.im.canonical()]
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
}

impl<F: Field> Fp2<F> {
    /// The same element in every lane.
    #[inline(always)]
    pub fn splat(element: &Fp2) -> Self {
        F::load(|_| element, 0)
    }

    /// The element in each lane.
    #[inline(always)]
    pub fn store(self) -> impl Fn(usize) -> Fp2 {
        let (re, im) = (self.re.store(), self.im.store());
        move |lane| Fp2 { re: re(lane), im: im(lane) }
    }

    #[inline(always)]
    pub fn carry(self) -> Self {
        Self { re: self.re.carry(), im: self.im.carry() }
    }

    #[inline(always)]
    pub fn square(&self) -> Self {
        apart::<F, _>(
            #[inline(always)]
            || F::complex_square(self),
        )
    }

    /// Spares the copy that assigning a product takes.
    #[inline(always)]
    pub fn set_product(&mut self, a: &Self, b: &Self) {
        apart::<F, _>(
            #[inline(always)]
            || *self = F::complex_product(a, b),
        );
    }
}

impl<F: Field> Add for Fp2<F> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<F: Field> Sub for Fp2<F> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

/// The factors are references because the multiplier reads them from memory.
impl<F: Field> Mul for &Fp2<F> {
    type Output = Fp2<F>;

    #[inline(always)]
    fn mul(self, other: Self) -> Fp2<F> {
        apart::<F, _>(
            #[inline(always)]
            || F::complex_product(self, other),
        )
    }
}

/// Runs a product in a function of its own, unless it is best inlined.
#[inline(always)]
fn apart<F: Field, T>(product: impl FnOnce() -> T) -> T {
    if F::INLINES { product() } else { F::compiled(product) }
}
