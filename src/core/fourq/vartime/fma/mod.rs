//! Four sums of table entries at once, with the floating-point multiply-add of AVX2 processors.
//!
//! Each part of an element is the sum of three doubles, which are signed whole multiples of 1, 2^43
//! and 2^86. The bounds below are in those units. Every operation is exact, except those that split
//! a value by rounding it, and what they round off is kept. Builds with debug assertions check the
//! bounds.

mod avx2;

pub use avx2::Avx2;
use avx2::Doubles;

use super::field::{Fp, Fp2};
use super::lockstep::{self, Field};

const fn two_to(power: i32) -> f64 {
    f64::from_bits(((1023 + power) as u64) << 52)
}

const UNITS: [f64; 3] = [1.0, two_to(43), two_to(86)];
/// A limb that is loaded has 43 bits, and one that is carried has fewer.
const TIGHT: f64 = two_to(43);
const LOOSE: f64 = two_to(44);

/// Multiplying by this changes nothing mod p, and brings a multiple of 2^129 round to one of 4.
const ROUND: f64 = two_to(-127);

/// Adding this to a value below 2^94 units of limb `i` rounds it to a multiple of 2^43 such units.
const fn splitter(i: usize) -> f64 {
    3.0 * two_to(94) * UNITS[i]
}

#[derive(Clone, Copy)]
struct Fpx4([Doubles; 3]);

impl Fpx4 {
    /// From loose limbs.
    #[inline(always)]
    fn store(self) -> [Fp; 4] {
        // The limbs of 16p, which make ours positive, and leave them below 2^46.
        const BIAS: [f64; 3] = [two_to(45) - 16.0, two_to(45) - 4.0, two_to(45) - 4.0];
        let [a, b, c] = self.within(LOOSE).0;
        lockstep::join([
            a.count(UNITS[0], BIAS[0]),
            b.count(UNITS[1], BIAS[1]),
            c.count(UNITS[2], BIAS[2]),
        ])
    }

    #[inline(always)]
    fn within(self, bound: f64) -> Self {
        if cfg!(debug_assertions) {
            for (limb, unit) in self.0.into_iter().zip(UNITS) {
                let fits = |value: f64| value.abs() <= bound * unit && value % unit == 0.0;
                assert!(limb.values().into_iter().all(fits), "a limb is out of bounds");
            }
        }
        self
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        Self([a[0] + b[0], a[1] + b[1], a[2] + b[2]])
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        Self([a[0] - b[0], a[1] - b[1], a[2] - b[2]])
    }

    /// From limbs of at most 2^52 to tight ones: at most 2^42 stays, and at most 2^11 comes in.
    #[inline(always)]
    fn carry(self) -> Self {
        let [a, b, c] = self.within(two_to(52)).0;
        let [over_a, over_b, over_c] = [high_part(a, 0), high_part(b, 1), high_part(c, 2)];
        Self([
            over_c.mul_add(Doubles::splat(ROUND), a - over_a),
            b - over_b + over_a,
            c - over_c + over_b,
        ])
        .within(TIGHT)
    }

    /// The product of limbs of at most 2^45, not yet carried.
    ///
    /// A product of limbs is at most 2^90, or 2^92 if it comes round. So the columns are at most 9, 6
    /// and 3 times 2^90, all below 2^94. Their high parts are at most 9, 6 and, coming round, 12 times
    /// 2^47. With the low parts, a limb is at most 13·2^47.
    #[inline(always)]
    fn product(self, other: Self) -> Self {
        let (a, [b0, b1, b2]) = (self.within(2.0 * LOOSE).0, other.within(2.0 * LOOSE).0);
        let round = Doubles::splat(ROUND);
        let (round1, round2) = (b1 * round, b2 * round);
        let (low0, high0) = column(a, [b0, round2, round1], 0);
        let (low1, high1) = column(a, [b1, b0, round2], 1);
        let (low2, high2) = column(a, [b2, b1, b0], 2);
        Self([high2.mul_add(round, low0), low1 + high0, low2 + high1])
    }
}

/// The multiple of 2^43 units that is nearest to limb `i`.
#[inline(always)]
fn high_part(limb: Doubles, i: usize) -> Doubles {
    let splitter = Doubles::splat(splitter(i));
    limb + splitter - splitter
}

/// The sum of three products in column `i`, as at most 3·2^42 units and a multiple of 2^43 units.
#[inline(always)]
fn column(a: [Doubles; 3], b: [Doubles; 3], i: usize) -> (Doubles, Doubles) {
    // Each step adds a product and rounds. The product less the step's gain is what was rounded off.
    let start = Doubles::splat(splitter(i));
    let first = a[0].mul_add(b[0], start);
    let second = a[1].mul_add(b[1], first);
    let third = a[2].mul_add(b[2], second);
    let low = a[0].mul_add(b[0], start - first)
        + a[1].mul_add(b[1], first - second)
        + a[2].mul_add(b[2], second - third);
    (low, third - start)
}

#[derive(Clone, Copy)]
struct Fp2x4 {
    re: Fpx4,
    im: Fpx4,
}

impl Field<4> for Fp2x4 {
    #[inline(always)]
    fn load(elements: [&Fp2; 4], negate: u8) -> Self {
        let [re, im] = Doubles::limbs(elements, negate);
        Self { re: Fpx4(re).within(TIGHT), im: Fpx4(im).within(TIGHT) }
    }

    #[inline(always)]
    fn store(self) -> [Fp2; 4] {
        let (re, im) = (self.re.store(), self.im.store());
        std::array::from_fn(|lane| Fp2 { re: re[lane], im: im[lane] })
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re.add(other.re), im: self.im.add(other.im) }
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re.sub(other.re), im: self.im.sub(other.im) }
    }

    #[inline(always)]
    fn carry(self) -> Self {
        Self { re: self.re.carry(), im: self.im.carry() }
    }

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        avx2::mul(&self, &other)
    }
}

impl Fp2x4 {
    /// Karatsuba's three products. Those of loose limbs are a quarter of the size of the third, so no
    /// limb passes 20·2^47, which is below 2^52.
    #[inline(always)]
    fn karatsuba(&self, other: &Self) -> Self {
        let (re, im) = (self.re.product(other.re), self.im.product(other.im));
        let both = self.re.add(self.im).product(other.re.add(other.im));
        Self { re: re.sub(im), im: both.sub(re.add(im)) }.carry()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limbs_at_their_bounds_give_what_words_give() {
        if !crate::processor::has!("avx2", "fma") {
            return;
        }
        let mut random = fastrand::Rng::with_seed(1);
        // At the bound, or just short of it so that every bit of a product counts.
        let mut limb = |unit: f64, mixed: bool| {
            let size = LOOSE - f64::from(if random.bool() { 0 } else { random.u32(..) });
            Doubles::splat(unit * if mixed && random.bool() { -size } else { size })
        };
        for round in 0..2000 {
            let [re, im, other_re, other_im] =
                [(); 4].map(|()| Fpx4(UNITS.map(|unit| limb(unit, round % 4 > 0))));
            let (a, b) = (Fp2x4 { re, im }, Fp2x4 { re: other_re, im: other_im });
            let error = a.mul(b).store()[0] - a.store()[0] * &b.store()[0];
            assert_eq!([error.re.canonical(), error.im.canonical()], [0, 0]);
        }
    }
}
