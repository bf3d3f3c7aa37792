//! Words that carry the weight which they would have in lanes, and refuse one that breaks the rules
//! of [`Field`]. Weights do not depend on values, so one run checks a formula for all inputs.

use std::ops::{Add, Mul, Sub};

use crate::fourq::vartime::field::{Field, Fp, Fp2};
use crate::fourq::vartime::unit::{Kernels, Unit, self_test};

/// With two lanes, which is the fewest for which every step runs in lanes.
pub const UNIT: Unit = Unit(&Kernels::of::<Weighed<2>>("weighed words", Unit::WORDS.0.hash));

/// It squares wrongly in lane `FAULTY`, if it has such a lane.
#[derive(Clone, Copy)]
struct Weighed<const FAULTY: usize>([Fp; 2], u8);

impl<const FAULTY: usize> Weighed<FAULTY> {
    fn combine(self, other: Self, weight: u8, each: fn(Fp, Fp) -> Fp) -> Self {
        assert!(weight <= 4, "too heavy");
        Self([each(self.0[0], other.0[0]), each(self.0[1], other.0[1])], weight)
    }
}

impl<const FAULTY: usize> Add for Weighed<FAULTY> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, self.1 + other.1, Fp::add)
    }
}

impl<const FAULTY: usize> Sub for Weighed<FAULTY> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        assert!(other.1 <= 2, "too heavy");
        self.combine(other, (self.1 + other.1).max(3), Fp::sub)
    }
}

impl<const FAULTY: usize> Mul for Weighed<FAULTY> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.combine(other, 1, Fp::mul)
    }
}

impl<const FAULTY: usize> Field for Weighed<FAULTY> {
    const LANES: usize = 2;
    const INLINES: bool = false;

    fn compiled<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    fn load<'a>(element: impl Fn(usize) -> &'a Fp2, negate: u8) -> Fp2<Self> {
        let [a, b] = [0, 1].map(|lane| element(lane).negated_if(negate >> lane & 1 == 1));
        Fp2 { re: Self([a.re, b.re], 2), im: Self([a.im, b.im], 2) }
    }

    fn store(self) -> impl Fn(usize) -> Fp {
        move |lane| self.0[lane]
    }

    fn carry(self) -> Self {
        Self(self.0, 1)
    }

    fn square(self) -> Self {
        self * self
    }

    fn complex_product(a: &Fp2<Self>, b: &Fp2<Self>) -> Fp2<Self> {
        Fp2 { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re }.carry()
    }

    fn complex_square(a: &Fp2<Self>) -> Fp2<Self> {
        let mut square = Self::complex_product(a, a);
        if let Some(value) = square.im.0.get_mut(FAULTY) {
            *value = *value + Fp(1 << 86);
        }
        square
    }
}

#[test]
fn the_self_test_catches_a_fault_in_any_lane() {
    let passed = [self_test::<Weighed<0>>(), self_test::<Weighed<1>>(), self_test::<Weighed<2>>()];
    assert_eq!(passed, [false, false, true]);
}

#[test]
#[should_panic = "too heavy"]
fn a_sum_of_three_loaded_values_is_refused() {
    let one = Fp2::<Weighed<2>>::splat(&Fp2::ONE);
    let _ = one + one + one;
}
