//! Limbs as integers, for the 52-bit multiply-add of AVX-512 IFMA.
//!
//! Limbs may exceed 43 bits, so that sums need no carry. The model asserts every bound.

use std::ops::{Add, Mul, Sub};

use super::{Ifma, MASK, cut, join};
use crate::fourq::vartime::field::{Field, Fp, Fp2};

/// The limbs of a product, or of a loaded value, are below this.
pub(super) const TIGHT: u64 = (1 << 43) + (1 << 18);
/// Those of any value are below this. A subtraction adds less than 3·2^43, and the most that fits
/// in a weight of 4 is two of them and two tight terms.
pub(super) const LOOSE: u64 = 9 << 43;

/// 4p = 2^129 - 4. Subtracting from a multiple of it keeps each limb from going negative.
const FOUR_P: [u64; 3] = [MASK - 3, MASK, MASK];

#[derive(Clone, Copy)]
pub(super) struct Integers<R>(pub [R; 3]);

/// The sums of the low 52 bits of some products of limbs, and of the bits above them.
#[derive(Clone, Copy)]
struct Column<R>(R, R);

impl<R: Ifma> Column<R> {
    #[inline(always)]
    fn empty() -> Self {
        Self(R::splat(0), R::splat(0))
    }

    #[inline(always)]
    fn plus(self, a: R, b: R) -> Self {
        Self(self.0.add_low(a, b), self.1.add_high(a, b))
    }
}

impl<R: Ifma> Integers<R> {
    #[inline(always)]
    fn below(self, bound: u64) -> Self {
        let ([a, b, c], holds) = (self.0, |limb| limb < bound);
        Self([a.check(holds), b.check(holds), c.check(holds)])
    }

    /// `times`·4p, whose limbs are just below `times`·2^43.
    #[inline(always)]
    fn zero(times: u64) -> Self {
        let [a, b, c] = FOUR_P;
        Self([R::splat(times * a), R::splat(times * b), R::splat(times * c)])
    }

    #[inline(always)]
    fn plus(self, Self(b): Self) -> Self {
        let a = self.0;
        Self([a[0].add(b[0]), a[1].add(b[1]), a[2].add(b[2])])
    }

    /// No limb may go negative.
    #[inline(always)]
    fn minus(self, Self(b): Self) -> Self {
        let a = self.0;
        Self([a[0].sub(b[0]), a[1].sub(b[1]), a[2].sub(b[2])])
    }

    /// Adds a product of limbs below 2^48 to three columns. What comes round counts 4 times, as
    /// 2^129 = 4.
    #[inline(always)]
    fn add_product(self, other: Self, [first, second, third]: [Column<R>; 3]) -> [Column<R>; 3] {
        let ([a0, a1, a2], [b0, b1, b2]) = (self.below(1 << 48).0, other.below(1 << 48).0);
        let (round1, round2) = (b1.shl(2), b2.shl(2));
        [
            first.plus(a0, b0).plus(a1, round2).plus(a2, round1),
            second.plus(a0, b1).plus(a1, b0).plus(a2, round2),
            third.plus(a0, b2).plus(a1, b1).plus(a2, b0),
        ]
    }

    /// The value of the columns of one or two products.
    ///
    /// A low sum is below 6·2^52. The high sums are below 18, 12 and 6 times 2^44, and weigh 2^9 in
    /// the next column, or 2^11 where they come round. So a limb is below 2^59 before the carry.
    #[inline(always)]
    fn reduce([first, second, third]: [Column<R>; 3]) -> Self {
        Self([
            first.0.add(third.1.shl(11)),
            second.0.add(first.1.shl(9)),
            third.0.add(second.1.shl(9)),
        ])
        .carry()
    }
}

impl<R: Ifma> Field for Integers<R> {
    const LANES: usize = R::LANES;
    /// An unoptimised build would give each step of each product its own place on the stack.
    const INLINES: bool = !cfg!(debug_assertions);

    #[inline(always)]
    fn compiled<T>(work: impl FnOnce() -> T) -> T {
        R::compiled(work)
    }

    #[inline(always)]
    fn load<'a>(element: impl Fn(usize) -> &'a Fp2, negate: u8) -> Fp2<Self> {
        let [re, im] = cut(element, negate);
        Fp2 { re: Self(re), im: Self(im) }
    }

    #[inline(always)]
    fn store(self) -> impl Fn(usize) -> Fp {
        join(self.below(LOOSE).0)
    }

    /// It takes limbs below 2^59, so each carry is below 2^16.
    #[inline(always)]
    fn carry(self) -> Self {
        let ([a, b, c], mask) = (self.below(1 << 59).0, R::splat(MASK));
        Self([
            a.and(mask).add(c.shr(43).shl(2)),
            b.and(mask).add(a.shr(43)),
            c.and(mask).add(b.shr(43)),
        ])
        .below(TIGHT)
    }

    #[inline(always)]
    fn square(self) -> Self {
        let ([a0, a1, a2], empty) = (self.below(LOOSE).0, Column::empty());
        let (twice0, round2) = (a0.add(a0), a2.shl(2));
        Self::reduce([
            empty.plus(a0, a0).plus(a1.add(a1), round2),
            empty.plus(twice0, a1).plus(a2, round2),
            empty.plus(twice0, a2).plus(a1, a1),
        ])
    }

    /// Gauss's three products, so that both parts go on from the columns of the first.
    #[inline(always)]
    fn complex_product(x: &Fp2<Self>, y: &Fp2<Self>) -> Fp2<Self> {
        let (a, b) = (x.re.below(LOOSE), x.im.below(LOOSE));
        let (c, d) = (y.re.below(LOOSE), y.im.below(LOOSE));
        let shared = a.plus(b).add_product(c, [Column::empty(); 3]);
        // The limbs of this zero exceed 2·LOOSE, and with LOOSE more are below 2^48.
        let minus_c = Self::zero(19).minus(c);
        Fp2 {
            re: Self::reduce(b.add_product(minus_c.minus(d), shared)),
            im: Self::reduce(a.add_product(minus_c.plus(d), shared)),
        }
    }

    #[inline(always)]
    fn complex_square(x: &Fp2<Self>) -> Fp2<Self> {
        let (a, b, empty) = (x.re.below(LOOSE), x.im.below(LOOSE), [Column::empty(); 3]);
        let difference = a.plus(Self::zero(10)).minus(b);
        Fp2 {
            re: Self::reduce(a.plus(b).add_product(difference, empty)),
            im: Self::reduce(a.plus(a).add_product(b, empty)),
        }
    }
}

impl<R: Ifma> Add for Integers<R> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.plus(other).below(LOOSE)
    }
}

impl<R: Ifma> Sub for Integers<R> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        const SUBTRAHEND: u64 = 2 * TIGHT;
        self.plus(Self::zero(3)).minus(other.below(SUBTRAHEND)).below(LOOSE)
    }
}

impl<R: Ifma> Mul for Integers<R> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::reduce(self.add_product(other, [Column::empty(); 3]))
    }
}
