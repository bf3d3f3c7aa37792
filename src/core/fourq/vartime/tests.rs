//! Our arithmetic against slower arithmetic that shares no code with it.

mod weighed;

use super::field::{Field, Fp2, P};
use super::*;
use crate::fourq::scalar::ORDER;
use crate::fourq::{Point, Scalar};

/// Every unit of this processor.
pub fn units() -> Vec<Unit> {
    let mut units = vec![Unit::WORDS];
    if crate::processor::has!("avx2", "fma") {
        units.push(Unit::portable());
    }
    if crate::processor::has!("avx512f") {
        units.push(Unit::avx512().unwrap());
    }
    if crate::processor::has!("avx512f", "avx512ifma") {
        units.push(Unit::ifma().unwrap());
    }
    units
}

/// Those, and the models, which run on any processor.
pub fn units_and_models() -> Vec<Unit> {
    [&units()[..], &lanes::model::UNITS, &[weighed::UNIT]].concat()
}

/// Runs `check` for each unit and model, side by side.
pub fn on_every_unit(check: impl Fn(Unit) + Sync) {
    std::thread::scope(|scope| {
        for unit in units_and_models() {
            let (thread, check) = (std::thread::Builder::new().name(format!("{unit:?}")), &check);
            thread.spawn_scoped(scope, move || check(unit)).unwrap();
        }
    });
}

fn projective(point: &Point) -> Projective {
    let part = |low: u64, high: u64| u128::from(low) | u128::from(high) << 64;
    let [x, y] = [point.0.x, point.0.y].map(|[a, b, c, d]| Fp2::new(part(a, b), part(c, d)));
    Projective::affine(x, y)
}

fn addend(point: &Point) -> Addend {
    let Projective { x, y, .. } = projective(point);
    Addend::new(x, y)
}

fn fields(addend: Addend) -> [[u128; 2]; 3] {
    [addend.sides[0], addend.sides[1], addend.dxy].map(parts)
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
        assert_eq!([parts(&x * &y), parts(x.mul_plain(&y))], [product; 2], "{x:?} {y:?}");
        assert_eq!(parts(x + y), [(a + c) % P, (b + d) % P]);
        assert_eq!(parts(x - y), [(a + P - c) % P, (b + P - d) % P]);
        assert_eq!([parts(x.square()), parts(x.square_plain())], [parts(&x * &x); 2]);
        assert_eq!(x.re.square().canonical(), slow_product(a, a));
        assert_eq!(parts(x.half() + x.half()), parts(x));
        assert_eq!(parts(x.negated_if(true) + x.negated_if(false)), [0, 0]);
    }
}

#[test]
fn decoding_accepts_and_refuses_what_fourqlib_does() {
    let mut random = fastrand::Rng::with_seed(4);
    let edges = [0, 1, 2, 3, 1 << 126, P - 1, P];
    let mut pairs: Vec<_> = edges.iter().flat_map(|&low| edges.map(|high| [low, high])).collect();
    pairs.extend((0..100).map(|_| [(); 2].map(|()| random.u128(..P))));
    // Equal low words, which FourQlib's assembly squares wrongly.
    pairs.extend((1..20).map(|high| [7, high << 64 | 7]));
    // Points whose x has a part that is zero. The curve's equation is the same in i·x as in y.
    let points: Vec<_> = pairs[..49].iter().filter_map(|&y| Point::decode(&encoding(y))).collect();
    pairs.extend(points.iter().map(|point| parts(&projective(point).x * &Fp2::new(0, 1))));
    let with_top_bits = |[low, high]: [u128; 2]| {
        [[low, high], [low, high | 1 << 127], [low | 1 << 127, high]].map(encoding)
    };
    let mut encodings: Vec<_> = pairs.into_iter().flat_map(with_top_bits).collect();
    random.shuffle(&mut encodings);
    let by_fourqlib = |encoding| Point::decode(encoding).as_ref().map(addend).map(fields);
    let expected: Vec<_> = encodings.iter().map(by_fourqlib).collect();
    assert!(expected.iter().flatten().count() > 150);
    on_every_unit(|unit| {
        // Lengths that take words, one chain of lanes, and several.
        let pieces = [&encodings[..1], &encodings[1..5], &encodings[5..24], &encodings[24..]];
        let ours = pieces.into_iter().flat_map(|piece| unit.decode(piece));
        for ((ours, expected), encoding) in ours.zip(&expected).zip(&encodings) {
            assert_eq!(ours.map(fields), *expected, "{}", hex::encode(encoding));
        }
        assert_eq!(unit.decode(&encodings[..100]).len(), 100);
    });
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

/// Checks s·G + h·X against `expected`, for each of `bases` in one batch.
fn check(
    unit: Unit,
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
    assert_eq!(unit.evaluate(generator, &combinations), expected);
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

    let (x, words) = (projective(&point), Unit::WORDS);
    let tables = [4, 7, 10].map(|width| Table::new(words, &x, Layout::for_h(width)));
    let generators = [7, 10, 13].map(|width| Table::of_generator(words, Layout::for_s(width)));
    let [small, middle, large] = tables.each_ref().map(Base::Table);
    on_every_unit(|unit| {
        let check = |generator, bases: &[_]| check(unit, generator, bases, &pairs, &expected);
        // The 19 pairs leave groups of lanes that mix each kind of base with the next.
        check(Some(&generators[0]), &[small, Base::Point(&x), large]);
        check(Some(&generators[1]), &[large, middle]);
        check(Some(&generators[2]), &[middle]);
        check(None, &[small, Base::Point(&x)]);
    });
}

#[test]
fn every_unit_builds_the_same_tables() {
    let x = projective(&Point::mul_base(&7.into()));
    // Rows that fill no whole number of lanes, and entries that fill no whole number of runs.
    for layout in [Layout::for_h(2), Layout::for_h(6)] {
        let entries = |unit| Vec::from_iter(Table::new(unit, &x, layout).entries().map(fields));
        let expected = entries(Unit::WORDS);
        on_every_unit(|unit| assert!(entries(unit) == expected));
    }
}

#[test]
fn sums_of_any_length_are_those_of_fourqlib() {
    // Small orders, repeats, and a point with its negative.
    let mut points = vec![Point::IDENTITY];
    points
        .extend([[P - 1, 0], [0, 0], [0, 1 << 127]].map(|y| Point::decode(&encoding(y)).unwrap()));
    let minus_one = &Scalar::from(0) - &Scalar::from(1);
    points.extend([1.into(), minus_one, 2.into(), 2.into(), 9.into()].iter().map(Point::mul_base));
    let addends: Vec<_> = points.iter().map(addend).collect();
    let ranges: Vec<_> = (0..9).flat_map(|start| [start..start, start..9, 0..start]).collect();
    let lists: Vec<_> =
        ranges.iter().map(|range| Vec::from_iter(&addends[range.clone()])).collect();
    on_every_unit(|unit| {
        let sums = unit.sum(&lists);
        assert_eq!(sums.len(), lists.len());
        for (sum, range) in sums.iter().zip(&ranges) {
            let expected = projective(&Point::IDENTITY.plus(&points[range.clone()]));
            let scaled = [expected.x, expected.y, &expected.x * &expected.y].map(|v| &v * &sum.z);
            assert_ne!(parts(sum.z), [0, 0]);
            assert_eq!([sum.x, sum.y, &sum.t[0] * &sum.t[1]].map(parts), scaled.map(parts));
        }
    });
}

#[test]
fn messages_of_every_length_hash_as_they_do_alone() {
    let mut random = fastrand::Rng::with_seed(6);
    let bytes: Vec<_> = (0..1200).map(|_| random.u8(..)).collect();
    let mut lengths: Vec<_> = (0..130).chain(495..515).chain([238, 1000]).collect();
    random.shuffle(&mut lengths);
    let in_parts = |&length: &usize| {
        let (front, back) = bytes[length % 97..][..length].split_at(length / 2);
        [&front[..length / 8], &front[length / 8..], &[][..], back]
    };
    let messages: Vec<_> = lengths.iter().map(in_parts).collect();
    let expected: Vec<_> = messages.iter().map(|parts| crate::secret::sha256(parts)).collect();
    on_every_unit(|unit| {
        for count in [0, 1, 11, messages.len()] {
            assert_eq!(unit.hash(&messages[..count]), expected[..count]);
        }
    });
}

/// FourQlib multiplies these wrongly, so the judge is double-and-add on its addition.
#[test]
fn points_outside_the_subgroup_are_multiplied_exactly() {
    let with_y = |y| Point::decode(&encoding([y, 0]));
    let generator = Table::of_generator(Unit::WORDS, Layout::for_s(7));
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
        let x = projective(&point);
        on_every_unit(|unit| {
            let table = Table::new(unit, &x, Layout::for_h(4));
            let bases = [Base::Point(&x), Base::Table(&table)];
            check(unit, Some(&generator), &bases, pairs, &expected);
        });
    }
}

#[test]
fn every_unit_passes_its_self_test_and_is_offered_where_the_processor_has_it() {
    on_every_unit(|unit| assert!((unit.0.self_test)()));
    let names = format!("{:?}", units());
    assert_eq!(names.contains("avx2"), crate::processor::has!("avx2", "fma"));
    let missing = |name, reason| (!names.contains(name)).then_some(reason);
    assert_eq!(Unit::avx512().err(), missing("avx512", "this processor has no AVX-512"));
    assert_eq!(Unit::ifma().err(), missing("ifma", "this processor has no AVX-512 IFMA"));
}
