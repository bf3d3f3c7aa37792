//! Our arithmetic against slower arithmetic that shares no code with it.

use super::field::{Fp, Fp2, P};
use super::*;
use crate::fourq::scalar::ORDER;
use crate::fourq::{Point, Scalar};

/// Every adder that runs on this processor.
pub fn adders() -> Vec<Adder> {
    crate::processor::has!("avx2", "fma");
    crate::processor::has!("avx512ifma");
    let adders = [
        Some(Adder::Words),
        Some(Adder::IfmaModel),
        #[cfg(target_arch = "x86_64")]
        fma::Avx2::detect().map(Adder::Fma),
        #[cfg(target_arch = "x86_64")]
        ifma::Avx512::detect().map(Adder::Ifma),
    ];
    adders.into_iter().flatten().collect()
}

/// a·b mod p, one bit at a time.
fn slow_product(a: u128, b: u128) -> u128 {
    (0..127).rev().fold(0, |sum, bit| (2 * sum % P + (b >> bit & 1) * a) % P)
}

fn parts(z: Fp2) -> [u128; 2] {
    assert!(z.re.0 <= P && z.im.0 <= P, "{z:?} is not reduced");
    [z.re.canonical(), z.im.canonical()]
}

#[test]
fn the_field_is_right_with_words_at_their_bounds() {
    crate::processor::has!("bmi2");
    let mut random = fastrand::Rng::with_seed(1);
    let mut word = || match random.usize(..9) {
        8 => random.u64(..),
        i => [0, 1, 2, 1 << 62, (1 << 63) - 1, 1 << 63, u64::MAX - 1, u64::MAX][i],
    };
    for _ in 0..20_000 {
        let [a, b, c, d] = [(); 4].map(|()| (u128::from(word()) << 64 | u128::from(word())) & P);
        let (x, y) = (Fp2::new(a, b), Fp2::new(c, d));
        let product = [
            (slow_product(a, c) + P - slow_product(b, d)) % P,
            (slow_product(a, d) + slow_product(b, c)) % P,
        ];
        assert_eq!([parts(x * &y), parts(x.mul_plain(&y))], [product; 2], "{x:?} {y:?}");
        assert_eq!(parts(x + y), [(a + c) % P, (b + d) % P]);
        assert_eq!(parts(x - y), [(a + P - c) % P, (b + P - d) % P]);
        assert_eq!([parts(x.square()), parts(x.square_plain())], [parts(x * &x); 2]);
        assert_eq!(field::square_repeatedly([x.re], 1)[0].canonical(), slow_product(a, a));
        assert_eq!(parts(x.half() + x.half()), parts(x));
        assert_eq!(parts(x.negated_if(true) + x.negated_if(false)), [0, 0]);
    }
}

#[test]
fn a_shared_inversion_inverts_each_value() {
    let values = [(1, 0), (P, 1), (P - 1, P - 1), (1 << 126, 7)].map(|(a, b)| Fp2::new(a, b));
    let mut inverses = values;
    Fp2::invert_all(&mut inverses);
    for (value, inverse) in values.into_iter().zip(inverses) {
        assert_eq!(parts(value * &inverse), [1, 0]);
    }
}

#[test]
fn decoding_accepts_and_refuses_what_fourqlib_does() {
    let mut random = fastrand::Rng::with_seed(4);
    let edges = [0, 1, 2, 3, 1 << 126, P - 1, P];
    let mut pairs: Vec<_> = edges.iter().flat_map(|&low| edges.map(|high| [low, high])).collect();
    pairs.extend((0..300).map(|_| [(); 2].map(|()| random.u128(..P))));
    // Equal low words, which FourQlib's assembly squares wrongly.
    pairs.extend((1..20).map(|high| [7, high << 64 | 7]));
    // Points whose x has a part that is zero. The curve's equation is the same in i·x as in y.
    let points: Vec<_> = pairs[..49].iter().filter_map(|&y| Point::decode(&encoding(y))).collect();
    pairs.extend(points.iter().map(|point| parts(Projective::new(point).x * &Fp2::new(0, 1))));
    let with_top_bits = |[low, high]: [u128; 2]| {
        [[low, high], [low, high | 1 << 127], [low | 1 << 127, high]].map(encoding)
    };
    let mut encodings: Vec<_> = pairs.into_iter().flat_map(with_top_bits).collect();
    random.shuffle(&mut encodings);
    let expected: Vec<_> = encodings.iter().map(Point::decode).collect();
    assert!(expected.iter().flatten().count() > 300);
    for length in [1, 19] {
        let ours: Vec<_> = encodings.chunks(length).flat_map(decode_all).collect();
        let shown = |i: usize| format!("{}: {}", hex::encode(encodings[i]), ours[i].is_some());
        let differing = (0..encodings.len()).filter(|&i| ours[i] != expected[i]);
        assert_eq!(Vec::from_iter(differing.map(shown)), [""; 0]);
    }
}

fn encoding(halves: [u128; 2]) -> [u8; 32] {
    halves.map(u128::to_le_bytes).as_flattened().try_into().unwrap()
}

/// Pairs of s and h: zero, the largest, digits at each width's turning point, and random ones.
fn scalars(random: &mut fastrand::Rng) -> Vec<([u8; 32], u128)> {
    let last = *(&Scalar::from(0) - &Scalar::from(1)).to_bytes();
    let mut pairs = vec![([0; 32], 0), ([0; 32], u128::MAX), (last, 0), (last, u128::MAX)];
    let mut from_bits = |bit: &mut dyn FnMut(usize) -> bool| {
        let mut s = [0; 32];
        (0..ORDER[3].ilog2() as usize + 192).for_each(|i| s[i / 8] |= u8::from(bit(i)) << (i % 8));
        pairs.push((s, u128::from_le_bytes(s.as_chunks().0[0])));
    };
    from_bits(&mut |_| true);
    from_bits(&mut |i| i == 0);
    for width in [4, 5, 7, 10, 13] {
        from_bits(&mut |i| i % width == width - 1);
        from_bits(&mut |i| i % width == width - 1 || i == 0);
    }
    for _ in 0..3 {
        from_bits(&mut |_| random.bool());
    }
    pairs
}

/// Checks each adder's s·G + h·X against `expected`, for each of `bases` in one batch.
fn check(
    generator: Option<&Table>,
    bases: &[Base<'_>],
    pairs: &[([u8; 32], u128)],
    expected: &[[u8; 32]],
) {
    let combine = |(s, h): &([u8; 32], u128)| {
        let (s, h) = (*s, h.to_le_bytes());
        bases.iter().map(move |&x| Combination::new(&s, &h, x).unwrap())
    };
    let combinations: Vec<_> = pairs.iter().flat_map(combine).collect();
    let expected: Vec<_> = expected.iter().flat_map(|&point| vec![point; bases.len()]).collect();
    for adder in adders() {
        assert_eq!(adder.evaluate(generator, &combinations), expected, "{adder:?}");
    }
}

#[test]
fn every_pair_of_table_widths_gives_fourqlibs_points() {
    let mut random = fastrand::Rng::with_seed(2);
    let point = Point::mul_base(&random.u128(..).into());
    let pairs = scalars(&mut random);
    let by_fourqlib = |(s, h): &([u8; 32], u128)| {
        point
            .mul_double_vartime(&Scalar::from_canonical(s).unwrap(), &(*h).into())
            .unwrap()
            .encode()
    };
    let expected: Vec<_> = pairs.iter().map(by_fourqlib).collect();

    let x = Projective::new(&point);
    let tables = [4, 7, 10].map(|width| Table::new(&x, Layout::for_h(width)));
    let bases: Vec<_> = tables.iter().map(Base::Table).chain([Base::Point(&x)]).collect();
    for width in [None, Some(7), Some(10), Some(13)] {
        let generator = width.map(|width| Table::of_generator(Layout::for_s(width)));
        check(generator.as_ref(), &bases, &pairs, &expected);
    }
}

/// FourQlib multiplies these wrongly, so the judge is double-and-add on its addition.
#[test]
fn points_outside_the_subgroup_are_multiplied_exactly() {
    let with_y = |y| Point::decode(&encoding([y, 0]));
    let generator = Table::of_generator(Layout::for_s(7));
    let pairs = &scalars(&mut fastrand::Rng::with_seed(3))[..4];
    // The identity, points of order 2 and 4, and one of large order.
    for point in [with_y(1), with_y(P - 1), with_y(0), (2..).find_map(with_y)].map(Option::unwrap) {
        assert!(!point.has_prime_order_vartime());
        let by_adding = |(s, h): &([u8; 32], u128)| {
            let step =
                |sum: Point, bit: u32| sum.plus([&sum]).plus((h >> bit & 1 == 1).then_some(&point));
            let multiple = (0..128).rev().fold(Point::IDENTITY, step);
            multiple.plus([&Point::mul_base(&Scalar::from_canonical(s).unwrap())]).encode()
        };
        let expected: Vec<_> = pairs.iter().map(by_adding).collect();
        let x = Projective::new(&point);
        let table = Table::new(&x, Layout::for_h(4));
        check(Some(&generator), &[Base::Point(&x), Base::Table(&table)], pairs, &expected);
    }
}

#[test]
fn the_self_test_passes_the_model_and_catches_a_fault_in_any_lane() {
    assert!(lockstep::self_test(ifma::sum::<ifma::Model>));
    for lane in 0..8 {
        assert!(!lockstep::self_test(|lists, sums| {
            ifma::sum::<ifma::Model>(lists, sums);
            sums[lane].y.im = sums[lane].y.im + Fp(1 << 86);
        }));
    }
}

#[test]
fn ifma_is_offered_exactly_where_the_processor_has_it() {
    let found = adders().iter().any(|adder| format!("{adder:?}").starts_with("Ifma("));
    assert_eq!(Adder::ifma().err(), (!found).then_some("this processor has no AVX-512 IFMA"));
}
