//! Multiples of points that have no table, by 128 doublings.
//!
//! One point alone skips the zeros between its digits, and shares the doublings with s·G. Lanes
//! cannot skip, so they add after every fourth doubling.

use std::sync::LazyLock;

use super::digits::Digits;
use super::field::{Field, Fp2, MOST_LANES};
use super::point::{Pick, Projective, ScaledAddend};

/// The digits of a scalar are odd, smaller than 2^(WIDTH - 1), and at least WIDTH bits apart.
const WIDTH: usize = 5;

/// The bits of a digit in lanes, and the largest size that it has.
const LANE_WIDTH: usize = 4;
const LARGEST: usize = 1 << (LANE_WIDTH - 1);

/// 2^128·G, the base of the upper half of s.
const UPPER_GENERATOR: Projective = Projective::affine(
    Fp2::new(0x5770_5574_4cfa_93e5_7096_7161_c37e_f3ea, 0x16c9_ec31_3805_4186_ee48_5cf0_e531_1667),
    Fp2::new(0x5f3d_6057_5044_c1ed_55f7_7a6f_2d13_37a5, 0x25f3_c702_41d3_1ee4_485c_522f_6deb_3768),
);

static GENERATORS: LazyLock<[OddMultiples; 2]> =
    LazyLock::new(|| [Projective::GENERATOR, UPPER_GENERATOR].map(odd_multiples));

/// P, 3P, 5P and so on.
type OddMultiples = [ScaledAddend; 1 << (WIDTH - 2)];

/// s·G + h·X, with s as its lower and upper 128 bits.
pub(super) fn combine(s: [u128; 2], h: u128, x: &Projective) -> Projective {
    let [lower, upper] = &*GENERATORS;
    run(&[(digits(s[0]), lower), (digits(s[1]), upper), (digits(h), &odd_multiples(*x))])
}

/// h·X.
pub(super) fn multiply(h: u128, x: &Projective) -> Projective {
    run(&[(digits(h), &odd_multiples(*x))])
}

/// h·X for each term, in its lane. Lanes beyond the terms hold the identity.
pub(super) fn multiply_in_lanes<F: Field>(terms: &[(&Digits, &Projective)]) -> Projective<F> {
    let term = |lane: usize| *terms.get(lane).unwrap_or(&(&Digits::ZERO, &Projective::IDENTITY));
    // Each lane's 0, X, 2X and so on.
    let mut multiples = vec![[ScaledAddend::IDENTITY; LARGEST + 1]; F::LANES];
    let mut multiple = Projective::<F>::load(|lane| term(lane).1);
    for size in 1..=LARGEST {
        if size > 1 {
            add(&mut multiple, |lane| (&multiples[lane][1], false));
        }
        multiple.addends(&mut |lane, addend| multiples[lane][size] = addend);
    }

    let top = 128 / LANE_WIDTH;
    // The top digit is the carry out of the others, which is 0 or 1.
    let mut sum = Projective::<F>::load(|lane| match term(lane).0.get(top, LANE_WIDTH) {
        (0, _) => &Projective::IDENTITY,
        _ => term(lane).1,
    });
    for place in (0..top).rev() {
        for _ in 0..LANE_WIDTH {
            sum.double();
        }
        add(&mut sum, |lane| {
            let (size, negate) = term(lane).0.get(place, LANE_WIDTH);
            (&multiples[lane][size], negate)
        });
    }
    sum
}

/// Adds to each lane its addend, or the negative of it.
fn add<'a, F: Field>(sum: &mut Projective<F>, term: impl Fn(usize) -> (&'a ScaledAddend, bool)) {
    let (mut picks, mut scales) = ([Pick::NOTHING; MOST_LANES], [&Fp2::ONE; MOST_LANES]);
    for lane in 0..F::LANES {
        let (ScaledAddend(addend, z), negate) = term(lane);
        (picks[lane], scales[lane]) = (Pick { addend, negate }, z);
    }
    sum.add_scaled(&picks, &scales);
}

fn run(terms: &[([i8; 129], &OddMultiples)]) -> Projective {
    let mut sum = Projective::IDENTITY;
    for bit in (0..129).rev() {
        for (digits, multiples) in terms {
            let digit = digits[bit];
            if digit != 0 {
                let multiple = &multiples[usize::from(digit.unsigned_abs() / 2)];
                add(&mut sum, |_| (multiple, digit < 0));
            }
        }
        if bit > 0 {
            sum.double();
        }
    }
    sum
}

fn odd_multiples(mut point: Projective) -> OddMultiples {
    let mut twice = point;
    twice.double();
    let step = twice.addend();
    std::array::from_fn(|i| {
        if i > 0 {
            add(&mut point, |_| (&step, false));
        }
        point.addend()
    })
}

/// The non-adjacent form of `k`, lowest digit first.
fn digits(mut k: u128) -> [i8; 129] {
    let (mut digits, mut bit) = ([0; 129], 0);
    while k != 0 {
        let zeros = k.trailing_zeros();
        k >>= zeros;
        bit += zeros as usize;
        // The low bits as a signed number. A negative one borrows from those above.
        digits[bit] = (k as i8) << (8 - WIDTH) >> (8 - WIDTH);
        k = (k >> WIDTH) + u128::from(digits[bit] < 0);
        bit += WIDTH;
    }
    digits
}
