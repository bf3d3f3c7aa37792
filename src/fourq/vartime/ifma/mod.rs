//! Eight sums of table entries at once, with the 52-bit multiply-add of AVX-512 IFMA.
//!
//! The code is generic over [`Lanes`], so that tests run it on a model on any processor. All of it
//! is inlined, without closures, into the one function that is compiled for AVX-512.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod field;
#[cfg(test)]
mod model;

#[cfg(target_arch = "x86_64")]
pub(crate) use avx512::Avx512;
use field::Fp2x8;
#[cfg(test)]
pub(super) use model::Model;

use super::Adder;
use super::field::{Fp2, P};
use super::point::{Addend, Pick, Projective};

/// How many additions ahead an entry is fetched from memory.
const LOOKAHEAD: usize = 3;

/// What a lane adds once its list has ended.
const NOTHING: Pick<'_> = Pick { addend: &Addend::IDENTITY, negate: false };

/// Eight 64-bit words, and the instructions that we use on them.
pub(super) trait Lanes: Copy {
    fn splat(word: u64) -> Self;
    /// `word` in the lanes whose bit is set in `mask`, and zero in the others.
    fn splat_where(mask: u8, word: u64) -> Self;
    /// The four words of eight elements, with element i in lane i.
    fn transpose(elements: [&Fp2; 8]) -> [Self; 4];
    fn words(self) -> [u64; 8];
    /// The sum, which must not overflow.
    fn add(self, other: Self) -> Self;
    /// The difference, which must not be negative.
    fn sub(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// A shift that must lose no bit.
    fn shl<const BITS: u32>(self) -> Self;
    fn shr<const BITS: u32>(self) -> Self;
    /// Adds the low 52 bits of a·b. Both factors must be below 2^52.
    fn add_low(self, a: Self, b: Self) -> Self;
    /// Adds the high 52 bits of a·b. Both factors must be below 2^52.
    fn add_high(self, a: Self, b: Self) -> Self;
    /// Asserts, on the model alone, that every lane is below `bound`.
    #[inline(always)]
    fn below(self, _bound: u64) -> Self {
        self
    }
}

/// Appends the sum of each list.
#[inline(always)]
pub(super) fn sum<L: Lanes>(lists: &[&[Pick<'_>]], sums: &mut Vec<Projective>) {
    for lists in lists.chunks(8) {
        for step in 0..LOOKAHEAD {
            prefetch(lists, step);
        }
        let ([plus, minus, _], _) = column(lists, 0);
        let (plus, minus) = (Fp2x8::<L>::load(plus, 0), Fp2x8::load(minus, 0));
        let (mut x, mut y) = (plus.sub(minus).carry(), plus.add(minus).carry());
        let (mut z, mut e, mut h) = (Fp2x8::load([&Fp2::ONE; 8], 0), x, y);
        for step in 1..longest(lists) {
            prefetch(lists, step + LOOKAHEAD - 1);
            let ([plus, minus, dxy], negate) = column(lists, step);
            // The formula of `Projective::add`. Products are tight, and x, y and z are products.
            let t = e.mul(h);
            let a = y.sub(x).mul(Fp2x8::load(minus, 0));
            let b = y.add(x).mul(Fp2x8::load(plus, 0));
            let c = t.mul(Fp2x8::load(dxy, negate));
            let (f, g) = (z.sub(c), z.add(c));
            (e, h) = (b.sub(a), b.add(a));
            (x, y, z) = (e.mul(f), h.mul(g), g.mul(f));
        }
        let [x, y, z, e, h] = [x.store(), y.store(), z.store(), e.store(), h.store()];
        for i in 0..lists.len() {
            sums.push(Projective { x: x[i], y: y[i], z: z[i], t: [e[i], h[i]] });
        }
    }
}

fn longest(lists: &[&[Pick<'_>]]) -> usize {
    lists.iter().map(|list| list.len()).max().unwrap_or(0)
}

#[inline]
fn prefetch(lists: &[&[Pick<'_>]], step: usize) {
    lists.iter().filter_map(|list| list.get(step)).for_each(|pick| pick.prefetch());
}

/// The three parts of each lane's addend at this step, and the lanes in which d·x·y changes sign.
#[inline(always)]
fn column<'a>(lists: &[&[Pick<'a>]], step: usize) -> ([[&'a Fp2; 8]; 3], u8) {
    let (mut parts, mut negate) = ([[&Fp2::ZERO; 8]; 3], 0);
    for lane in 0..8 {
        let pick = *lists.get(lane).and_then(|list| list.get(step)).unwrap_or(&NOTHING);
        [parts[0][lane], parts[1][lane]] = pick.sides();
        parts[2][lane] = &pick.addend.dxy;
        negate |= u8::from(pick.negate) << lane;
    }
    (parts, negate)
}

/// Whether `sum` agrees with the portable adder, in every lane and with limbs at their bounds.
pub(super) fn self_test(sum: impl Fn(&[&[Pick<'_>]], &mut Vec<Projective>)) -> bool {
    // The formulas are polynomials, so the addends need not be on the curve.
    let mut element = Projective::GENERATOR.x;
    let mut next = || {
        element = element.square();
        element
    };
    let mut addends = vec![Addend { sides: [Fp2::new(P - 1, P); 2], dxy: Fp2::new(P, P - 1) }];
    addends.resize_with(11, || Addend { sides: [next(), next()], dxy: next() });
    let picks: Vec<_> =
        (0..32).map(|i| Pick { addend: &addends[i % 11], negate: i % 3 == 1 }).collect();
    let lists: Vec<_> = picks.chunks(4).collect();
    let (mut ours, mut portable) = (Vec::new(), Vec::new());
    sum(&lists, &mut ours);
    Adder::Portable.sum(&lists, &mut portable);
    let parts = |point: &Projective| {
        [point.x, point.y, point.z, point.t[0], point.t[1]]
            .map(|part| [part.re.canonical(), part.im.canonical()])
    };
    ours.iter().map(parts).eq(portable.iter().map(parts))
}
