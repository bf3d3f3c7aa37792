//! Multiples of points that have no table: one run of 128 doublings serves up to three scalars.

use std::sync::LazyLock;

use super::field::Fp2;
use super::point::{Projective, ScaledAddend};

/// The digits of a scalar are odd, smaller than 2^(WIDTH - 1), and at least WIDTH bits apart.
const WIDTH: usize = 5;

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

fn run(terms: &[([i8; 129], &OddMultiples)]) -> Projective {
    let mut sum = Projective::IDENTITY;
    for bit in (0..129).rev() {
        for (digits, multiples) in terms {
            let digit = digits[bit];
            if digit != 0 {
                sum.add_scaled(&multiples[usize::from(digit.unsigned_abs() / 2)], digit < 0);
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
            point.add_scaled(&step, false);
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
