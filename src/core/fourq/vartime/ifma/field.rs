//! Eight elements of GF(p²), each part in three limbs of weight 1, 2^43 and 2^86.
//!
//! Limbs may exceed 43 bits, so that sums need no carry. An element is *tight* if its limbs are
//! below [`TIGHT`] and *loose* if they are below [`LOOSE`]. Each function states which it takes and
//! gives, and the model asserts every bound.

use super::Lanes;
use crate::fourq::vartime::field::{Fp, Fp2};
use crate::fourq::vartime::lockstep::{self, Field};

const MASK: u64 = (1 << 43) - 1;
const TIGHT: u64 = (1 << 43) + (1 << 15);
const LOOSE: u64 = 1 << 45;

/// 4p = 2^129 - 4. Subtracting from a multiple of it keeps each limb from going negative.
const FOUR_P: [u64; 3] = [MASK - 3, MASK, MASK];

#[derive(Clone, Copy)]
struct Fpx8<L>([L; 3]);

impl<L: Lanes> Fpx8<L> {
    /// From the two words of a value below 2^127, negated in the lanes of `negate`. Tight.
    #[inline(always)]
    fn from_words(low: L, high: L, negate: u8) -> Self {
        let low = low.xor(L::splat_where(negate, u64::MAX));
        let high = high.xor(L::splat_where(negate, u64::MAX >> 1));
        let middle = low.shr::<43>().add(high.and(L::splat((1 << 22) - 1)).shl::<21>());
        Self([low.and(L::splat(MASK)), middle, high.shr::<22>()])
    }

    /// From loose limbs.
    #[inline(always)]
    fn store(self) -> [Fp; 8] {
        let [a, b, c] = self.below(LOOSE).0;
        lockstep::join([a.words(), b.words(), c.words()])
    }

    #[inline(always)]
    fn below(self, bound: u64) -> Self {
        let [a, b, c] = self.0;
        Self([a.below(bound), b.below(bound), c.below(bound)])
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        Self([a[0].add(b[0]), a[1].add(b[1]), a[2].add(b[2])])
    }

    /// `times`·4p - self, whose limbs are below `times`·2^43. Those of self must be 4·`times` less.
    #[inline(always)]
    fn negated(self, times: u64) -> Self {
        let [a, b, c] = self.0;
        Self([
            L::splat(times * FOUR_P[0]).sub(a),
            L::splat(times * FOUR_P[1]).sub(b),
            L::splat(times * FOUR_P[2]).sub(c),
        ])
    }

    /// From limbs below 2^56 to tight ones.
    ///
    /// Each carry is below 2^13, and the top one comes round times 4, as 2^129 = 4.
    #[inline(always)]
    fn carry(self) -> Self {
        let ([a, b, c], mask) = (self.below(1 << 56).0, L::splat(MASK));
        Self([
            a.and(mask).add(c.shr::<43>().shl::<2>()),
            b.and(mask).add(a.shr::<43>()),
            c.and(mask).add(b.shr::<43>()),
        ])
        .below(TIGHT)
    }

    /// a·b + c·d, for a and c with limbs below 2^46, and b and d loose. Tight.
    ///
    /// A limb of b or d that comes round is multiplied by 4, which leaves it below 2^47. So a product
    /// of limbs is below 2^93: 52 low bits and 41 high ones. A column has six products, so its low
    /// sum is below 6·2^52 and its high sum below 6·2^41. The high sum weighs 2^9 in the next column,
    /// or 2^11 where it comes round. So a limb is below 12·2^52 < 2^56 before the carry.
    #[inline(always)]
    fn dot(a: Self, b: Self, c: Self, d: Self) -> Self {
        let zero = (L::splat(0), L::splat(0));
        let [(low0, high0), (low1, high1), (low2, high2)] =
            c.add_product(d, a.add_product(b, [zero; 3]));
        Self([low0.add(high2.shl::<11>()), low1.add(high0.shl::<9>()), low2.add(high1.shl::<9>())])
            .carry()
    }

    /// Adds a product to the low and high sums of three columns.
    #[inline(always)]
    fn add_product(self, other: Self, columns: [(L, L); 3]) -> [(L, L); 3] {
        let (a, [b0, b1, b2]) = (self.below(1 << 46), other.below(LOOSE).0);
        let (round1, round2) = (b1.shl::<2>(), b2.shl::<2>());
        [
            a.add_column([b0, round2, round1], columns[0]),
            a.add_column([b1, b0, round2], columns[1]),
            a.add_column([b2, b1, b0], columns[2]),
        ]
    }

    #[inline(always)]
    fn add_column(self, b: [L; 3], (low, high): (L, L)) -> (L, L) {
        let a = self.0;
        (
            low.add_low(a[0], b[0]).add_low(a[1], b[1]).add_low(a[2], b[2]),
            high.add_high(a[0], b[0]).add_high(a[1], b[1]).add_high(a[2], b[2]),
        )
    }
}

#[derive(Clone, Copy)]
pub(super) struct Fp2x8<L> {
    re: Fpx8<L>,
    im: Fpx8<L>,
}

impl<L: Lanes> Field<8> for Fp2x8<L> {
    #[inline(always)]
    fn load(elements: [&Fp2; 8], negate: u8) -> Self {
        let [a, b, c, d] = L::transpose(elements);
        Self { re: Fpx8::from_words(a, b, negate), im: Fpx8::from_words(c, d, negate) }
    }

    #[inline(always)]
    fn store(self) -> [Fp2; 8] {
        let (re, im) = (self.re.store(), self.im.store());
        std::array::from_fn(|lane| Fp2 { re: re[lane], im: im[lane] })
    }

    /// 2·TIGHT < LOOSE.
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let (a, b) = (self.below(TIGHT), other.below(TIGHT));
        Self { re: a.re.add(b.re), im: a.im.add(b.im) }.below(LOOSE)
    }

    /// TIGHT < 2^44 - 8 and TIGHT + 2^44 < LOOSE.
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        let (a, b) = (self.below(TIGHT), other.below(TIGHT));
        Self { re: a.re.add(b.re.negated(2)), im: a.im.add(b.im.negated(2)) }.below(LOOSE)
    }

    #[inline(always)]
    fn carry(self) -> Self {
        Self { re: self.re.carry(), im: self.im.carry() }
    }

    /// LOOSE < 2^46 - 32, so the negated part has limbs below 2^46.
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let (a, b) = (self.below(LOOSE), other);
        Self {
            re: Fpx8::dot(a.re, b.re, a.im.negated(8), b.im),
            im: Fpx8::dot(a.re, b.im, a.im, b.re),
        }
    }
}

impl<L: Lanes> Fp2x8<L> {
    #[inline(always)]
    fn below(self, bound: u64) -> Self {
        Self { re: self.re.below(bound), im: self.im.below(bound) }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Model;
    use super::*;

    /// Every way to set six limbs to zero or to the last value below `bound`, eight at a time.
    fn corners(bound: u64) -> impl Iterator<Item = Fp2x8<Model>> + Clone {
        (0..8).map(move |im: u8| Fp2x8 {
            re: Fpx8([0xaa, 0xcc, 0xf0].map(|lanes| Model::splat_where(lanes, bound - 1))),
            im: Fpx8([1, 2, 4].map(|bit| Model::splat(if im & bit == 0 { 0 } else { bound - 1 }))),
        })
    }

    #[test]
    fn limbs_at_their_bounds_give_what_the_portable_field_gives() {
        type Wide = fn(Fp2x8<Model>, Fp2x8<Model>) -> Fp2x8<Model>;
        let check = |bound, wide: Wide, narrow: fn(Fp2, Fp2) -> Fp2| {
            for (a, b) in corners(bound).flat_map(|a| corners(bound).map(move |b| (a, b))) {
                for (lane, got) in wide(a, b).store().into_iter().enumerate() {
                    let error = got - narrow(a.store()[lane], b.store()[lane]);
                    assert_eq!([error.re.canonical(), error.im.canonical()], [0, 0]);
                }
            }
        };
        check(TIGHT, Fp2x8::add, |a, b| a + b);
        check(TIGHT, Fp2x8::sub, |a, b| a - b);
        check(LOOSE, Fp2x8::mul, |a, b| a * &b);
    }

    #[test]
    #[should_panic = "a limb is out of bounds"]
    fn the_model_refuses_a_limb_past_its_bound() {
        let element = corners(LOOSE + 1).next().unwrap();
        element.mul(element);
    }
}
