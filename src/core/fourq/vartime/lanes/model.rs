//! The instructions in software. Where they would drop bits in silence, this panics.

use super::fma::{self, Doubles};
use super::ifma::{self, Integers};
use super::{Ifma, Register, sha256};
use crate::fourq::vartime::field::{Field, Fp2};
use crate::fourq::vartime::unit::{Kernels, Unit};

/// The code of the `ifma` engine, and that of `avx512` and `portable`, on the model.
pub const UNITS: [Unit; 2] = [
    Unit(&Kernels::of::<Integers<Model>>("model of IFMA", sha256::hash_all::<Model>)),
    Unit(&Kernels::of::<Doubles<Model>>("model of FMA", sha256::hash_all::<Model>)),
];

#[derive(Clone, Copy)]
struct Model([u64; 8]);

/// The lanes that `$word` gives. Written out, since loops are slow in an unoptimised build.
macro_rules! lanes {
    ($i:ident => $word:expr) => {
        lanes!($i => $word, 0 1 2 3 4 5 6 7)
    };
    ($i:ident => $word:expr, $($lane:literal)*) => {
        Model([$({ let $i: usize = $lane; $word }),*])
    };
}

fn fit(value: u128) -> u64 {
    assert!(value >> 64 == 0, "a lane overflows");
    value as u64
}

fn product(a: u64, b: u64) -> u128 {
    assert!((a | b) >> 52 == 0, "a factor exceeds 52 bits");
    a as u128 * b as u128
}

impl Model {
    #[inline(always)]
    fn double(&self, lane: usize) -> f64 {
        f64::from_bits(self.0[lane])
    }

    fn halves(self, other: Self, each: impl Fn(u32, u32) -> u32) -> Self {
        let half = |i: usize, at| each((self.0[i] >> at) as u32, (other.0[i] >> at) as u32) as u64;
        lanes!(i => half(i, 0) | half(i, 32) << 32)
    }
}

impl Register for Model {
    const LANES: usize = 8;

    fn compiled<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    fn splat(word: u64) -> Self {
        Self([word; 8])
    }

    fn ones_where(mask: u8) -> Self {
        lanes!(i => if mask >> i & 1 == 1 { u64::MAX } else { 0 })
    }

    fn transpose<'a>(row: impl Fn(usize) -> &'a [u8; 32]) -> [Self; 4] {
        let rows: [&[[u8; 8]]; 8] = std::array::from_fn(|lane| row(lane).as_chunks().0);
        [0, 1, 2, 3].map(|word| lanes!(i => u64::from_le_bytes(rows[i][word])))
    }

    fn word(&self, lane: usize) -> u64 {
        self.0[lane]
    }

    fn add(self, other: Self) -> Self {
        lanes!(i => fit(self.0[i] as u128 + other.0[i] as u128))
    }

    fn sub(self, other: Self) -> Self {
        lanes!(i => self.0[i].checked_sub(other.0[i]).expect("a lane goes negative"))
    }

    fn and(self, other: Self) -> Self {
        lanes!(i => self.0[i] & other.0[i])
    }

    fn or(self, other: Self) -> Self {
        lanes!(i => self.0[i] | other.0[i])
    }

    fn xor(self, other: Self) -> Self {
        lanes!(i => self.0[i] ^ other.0[i])
    }

    fn shl(self, bits: u32) -> Self {
        lanes!(i => fit((self.0[i] as u128) << bits))
    }

    fn shr(self, bits: u32) -> Self {
        lanes!(i => self.0[i] >> bits)
    }

    fn add_f64(self, other: Self) -> Self {
        lanes!(i => (self.double(i) + other.double(i)).to_bits())
    }

    fn sub_f64(self, other: Self) -> Self {
        lanes!(i => (self.double(i) - other.double(i)).to_bits())
    }

    fn mul_f64(self, other: Self) -> Self {
        lanes!(i => (self.double(i) * other.double(i)).to_bits())
    }

    fn mul_add_f64(self, factor: Self, addend: Self) -> Self {
        lanes!(i => self.double(i).mul_add(factor.double(i), addend.double(i)).to_bits())
    }

    fn add_u32(self, other: Self) -> Self {
        self.halves(other, u32::wrapping_add)
    }

    fn shr_u32(self, bits: u32) -> Self {
        self.halves(self, |half, _| half >> bits)
    }

    fn rotate_u32(self, bits: u32) -> Self {
        self.halves(self, |half, _| half.rotate_right(bits))
    }

    fn check(self, holds: impl Fn(u64) -> bool) -> Self {
        lanes!(i => {
            assert!(holds(self.0[i]), "a limb is out of bounds");
            self.0[i]
        })
    }
}

impl Ifma for Model {
    fn add_low(self, a: Self, b: Self) -> Self {
        lanes!(i => fit(self.0[i] as u128 + (product(a.0[i], b.0[i]) & ((1 << 52) - 1))))
    }

    fn add_high(self, a: Self, b: Self) -> Self {
        lanes!(i => fit(self.0[i] as u128 + (product(a.0[i], b.0[i]) >> 52)))
    }
}

/// Checks each operation against words, on values that `heavy` makes with a given weight.
fn check_operations<F: Field>(mut heavy: impl FnMut(u64) -> F) {
    for _ in 0..150 {
        let [a, b, c, d] = [4, 4, 2, 2].map(|weight| Fp2 { re: heavy(weight), im: heavy(weight) });
        let singles = Fp2 { re: a.re * b.re, im: a.im.square() };
        let ours = [&a * &b, a.square(), singles, a.carry(), c + d, c - d].map(Fp2::store);
        let stored = [a, b, c, d].map(Fp2::store);
        for lane in 0..F::LANES {
            let [a, b, c, d] = stored.each_ref().map(|each| each(lane));
            let singles = Fp2 { re: a.re * b.re, im: a.im * a.im };
            let expected = [&a * &b, &a * &a, singles, a, c + d, c - d].map(Fp2::parts);
            assert_eq!(ours.each_ref().map(|each| each(lane).parts()), expected);
        }
    }
}

#[test]
fn integers_at_their_bounds_give_what_words_give() {
    let mut random = fastrand::Rng::with_seed(1);
    check_operations(|weight| {
        let bound = if weight == 2 { 2 * ifma::TIGHT } else { ifma::LOOSE };
        let mut limb = || [0, bound - 1, bound - 1 - random.u64(..1 << 32)][random.usize(..3)];
        Integers([(); 3].map(|()| lanes!(_i => limb())))
    });
}

#[test]
fn doubles_at_their_bounds_give_what_words_give() {
    let mut random = fastrand::Rng::with_seed(1);
    check_operations(|weight| {
        // At the bound, or just short of it so that every bit of a product counts. In the first
        // lanes all limbs have one sign, so that nothing cancels.
        let (bound, signs) = (fma::LOOSE / 4.0 * weight as f64, random.bool());
        let mut limb = |lane: usize| {
            let size = bound - f64::from(if random.bool() { 0 } else { random.u32(..) });
            if [false, signs, signs, random.bool()][lane.min(3)] { -size } else { size }
        };
        Doubles(fma::UNITS.map(|unit| lanes!(i => (limb(i) * unit).to_bits())))
    });
}

#[test]
fn limbs_that_carry_all_the_way_are_joined_to_a_reduced_value() {
    use crate::fourq::vartime::field::P;
    let edges = |bits: u32| [0, 1, (1 << bits) - 2, (1 << bits) - 1, 1 << bits, 2 << bits];
    for a in edges(43) {
        for b in edges(43) {
            for c in edges(41).into_iter().chain([(2 << 41) - 1, (1 << 48) - 1]) {
                let top = (u128::from(c) << 86 & P) + u128::from(c >> 41);
                let value = (u128::from(a) + (u128::from(b) << 43) + top) % P;
                let joined = super::join([a, b, c].map(Model::splat))(0);
                assert!(joined.0 <= P && joined.canonical() == value, "{a} {b} {c}");
            }
        }
    }
}

#[test]
#[should_panic = "a limb is out of bounds"]
fn the_model_refuses_an_integer_past_its_bound() {
    Integers([Model::splat(ifma::LOOSE); 3]).square();
}

#[test]
#[should_panic = "a limb is out of bounds"]
fn the_model_refuses_a_double_past_its_bound() {
    Doubles(fma::UNITS.map(|unit| Model::splat(((fma::LOOSE + 1.0) * unit).to_bits()))).square();
}
