//! Several sums of table entries at once, one in each lane of a vector register.
//!
//! All of it is inlined into the function that is compiled for the vector instructions. So no closure
//! may use them, as a closure is compiled on its own.

use super::Adder;
use super::field::{Fp, Fp2, P};
use super::point::{Addend, Pick, Projective};

/// How many steps ahead the entries are fetched from memory. Those of one step go together, so that
/// their TLB misses overlap.
const LOOKAHEAD: usize = 3;

/// What a lane adds once its list has ended.
const NOTHING: Pick<'_> = Pick { addend: &Addend::IDENTITY, negate: false };

/// `N` elements of GF(p²), in limbs that have room to spare.
///
/// Each implementation sets two bounds on its limbs: *tight*, and the wider *loose*.
pub(super) trait Field<const N: usize>: Copy {
    /// The elements, negated in the lanes whose bit is set in `negate`. Tight.
    fn load(elements: [&Fp2; N], negate: u8) -> Self;
    /// From loose.
    fn store(self) -> [Fp2; N];
    /// From tight to loose.
    fn add(self, other: Self) -> Self;
    /// From tight to loose.
    fn sub(self, other: Self) -> Self;
    /// From loose to tight.
    fn carry(self) -> Self;
    /// From loose to tight.
    fn mul(self, other: Self) -> Self;
}

/// The value of each lane's three limbs, which weigh 1, 2^43 and 2^86 and are below 2^48.
#[inline]
pub(super) fn join<const N: usize>([a, b, c]: [[u64; N]; 3]) -> [Fp; N] {
    std::array::from_fn(|lane| {
        // The bits of c from 41 up weigh 2^127, which is 1.
        let low = u128::from(a[lane] + (c[lane] >> 41)) + (u128::from(b[lane]) << 43);
        Fp(low) + Fp(u128::from(c[lane]) << 86 & P)
    })
}

/// Appends the sum of each list.
#[inline(always)]
pub(super) fn sum<const N: usize, F: Field<N>>(lists: &[&[Pick<'_>]], sums: &mut Vec<Projective>) {
    for lists in lists.chunks(N) {
        for step in 0..LOOKAHEAD {
            prefetch(lists, step);
        }
        let ([plus, minus, _], _) = column(lists, 0);
        let (plus, minus) = (F::load(plus, 0), F::load(minus, 0));
        let (mut x, mut y) = (plus.sub(minus).carry(), plus.add(minus).carry());
        let (mut z, mut e, mut h) = (F::load([&Fp2::ONE; N], 0), x, y);
        for step in 1..longest(lists) {
            prefetch(lists, step + LOOKAHEAD - 1);
            let ([plus, minus, dxy], negate) = column(lists, step);
            // The formula of `Projective::add`. Products are tight, and x, y and z are products.
            let t = e.mul(h);
            let a = y.sub(x).mul(F::load(minus, 0));
            let b = y.add(x).mul(F::load(plus, 0));
            let c = t.mul(F::load(dxy, negate));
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
fn column<'a, const N: usize>(lists: &[&[Pick<'a>]], step: usize) -> ([[&'a Fp2; N]; 3], u8) {
    let ([mut plus, mut minus, mut dxy], mut negate) = ([[&Fp2::ZERO; N]; 3], 0);
    for lane in 0..N {
        let pick = *lists.get(lane).and_then(|list| list.get(step)).unwrap_or(&NOTHING);
        [plus[lane], minus[lane]] = pick.sides();
        dxy[lane] = &pick.addend.dxy;
        negate |= u8::from(pick.negate) << lane;
    }
    ([plus, minus, dxy], negate)
}

/// Whether `sum` agrees with 64-bit words, in every lane and with limbs at their bounds.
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
    Adder::Words.sum(&lists, &mut portable);
    let parts = |point: &Projective| {
        [point.x, point.y, point.z, point.t[0], point.t[1]]
            .map(|part| [part.re.canonical(), part.im.canonical()])
    };
    ours.iter().map(parts).eq(portable.iter().map(parts))
}
