//! s·G + h·X for many signatures at once, and the sums of points that make up their X.
//!
//! Each lane takes one sum. The terms of a group of sums are listed as *columns*, one after the
//! other, each with a pick for every lane.

use super::digits::Digits;
use super::field::Field;
use super::normalize::{Fraction, normalize};
use super::point::{Addend, Pick, Projective};
use super::table::Table;
use super::{Unit, ladder};
use crate::fourq::Scalar;

/// How many picks ahead of their use the entries are fetched from memory.
const LOOKAHEAD: usize = 16;

/// The point X, or a table of it.
#[derive(Clone, Copy)]
pub enum Base<'a> {
    Point(&'a Projective),
    Table(&'a Table),
}

/// s·G + h·X, yet to be computed.
#[derive(Clone, Copy)]
pub struct Combination<'a> {
    s: Digits,
    h: Digits,
    x: Base<'a>,
}

impl<'a> Combination<'a> {
    /// From the little-endian scalars of a signature, unless s is N or more.
    #[inline]
    pub fn new(s: &[u8; 32], h: &[u8; 16], x: Base<'a>) -> Option<Self> {
        Scalar::is_canonical_vartime(s).then(|| Self { s: Digits::new(s), h: Digits::new(h), x })
    }

    /// How many entries of a table make up h·X.
    fn entries(&self) -> usize {
        if let Base::Table(table) = self.x { table.digits() } else { 0 }
    }

    /// The part that no table covers, in words.
    fn rest(&self, generator: Option<&Table>) -> Projective {
        let [h, _] = self.h.halves();
        match (generator, self.x) {
            (Some(_), Base::Table(_)) => Projective::IDENTITY,
            (Some(_), Base::Point(x)) => ladder::multiply(h, x),
            (None, Base::Table(_)) => ladder::combine(self.s.halves(), 0, &Projective::IDENTITY),
            (None, Base::Point(x)) => ladder::combine(self.s.halves(), h, x),
        }
    }
}

impl Unit {
    /// The encoding of each combination. `generator` is a table of G, if there is one.
    pub fn evaluate(self, generator: Option<&Table>, all: &[Combination<'_>]) -> Vec<[u8; 32]> {
        if all.is_empty() {
            return Vec::new();
        }
        (self.for_count(all.len()).0.evaluate)(generator, all)
    }

    /// The sum of each list.
    pub fn sum(self, lists: &[Vec<&Addend>]) -> Vec<Projective> {
        (self.for_count(lists.len()).0.sum)(lists)
    }
}

pub(super) fn sum<F: Field>(lists: &[Vec<&Addend>]) -> Vec<Projective> {
    let (mut sums, mut columns) = (Vec::with_capacity(lists.len()), Vec::new());
    for group in lists.chunks(F::LANES) {
        columns.clear();
        columns.resize(group.iter().map(Vec::len).fold(1, usize::max) * F::LANES, Pick::NOTHING);
        for (lane, list) in group.iter().enumerate() {
            for (column, addend) in columns.chunks_exact_mut(F::LANES).zip(list) {
                column[lane] = Pick::plus(addend);
            }
        }
        let mut sum = Projective::<F>::of_picks(&columns);
        add_columns(&mut sum, &columns[F::LANES..], &[]);
        sum.store(&mut |sum| sums.push(sum));
    }
    sums.truncate(lists.len());
    sums
}

pub(super) fn evaluate<F: Field>(
    generator: Option<&Table>,
    all: &[Combination<'_>],
) -> Vec<[u8; 32]> {
    // A group takes as long as its longest lane, so like goes with like.
    let mut order: Vec<_> = (0..all.len()).collect();
    order.sort_by_key(|&i| all[i].entries());
    let combinations: Vec<_> = order.iter().map(|&i| &all[i]).collect();

    let mut sums = Vec::with_capacity(all.len().div_ceil(F::LANES));
    let (mut columns, mut next) = (Vec::new(), Vec::new());
    let mut groups = combinations.chunks(F::LANES);
    let mut ahead = groups.clone();
    list_entries::<F>(generator, ahead.next().unwrap_or_default(), &mut next);
    next.iter().take(LOOKAHEAD).for_each(|pick| pick.prefetch());
    for group in &mut groups {
        std::mem::swap(&mut columns, &mut next);
        list_entries::<F>(generator, ahead.next().unwrap_or_default(), &mut next);
        let (mut sum, terms);
        if generator.is_some() && group.iter().all(|each| each.entries() > 0) {
            (sum, terms) = (Projective::<F>::of_picks(&columns), &columns[F::LANES..]);
            columns.iter().skip(LOOKAHEAD).take(F::LANES).for_each(|pick| pick.prefetch());
        } else {
            (sum, terms) = (rests(generator, group), &columns[..]);
        }
        add_columns(&mut sum, terms, &next);
        sums.push(Fraction::new(&sum));
    }

    normalize(&mut sums);
    let mut encodings = vec![[0; 32]; all.len()];
    for (sum, places) in sums.iter().zip(order.chunks(F::LANES)) {
        sum.encode(places, &mut encodings);
    }
    encodings
}

/// Sets `columns` to the entries for the parts that tables cover.
fn list_entries<'a, F: Field>(
    generator: Option<&'a Table>,
    group: &[&Combination<'a>],
    columns: &mut Vec<Pick<'a>>,
) {
    let of_generator = generator.map_or(0, Table::digits);
    let of_keys = group.iter().map(|each| each.entries()).fold(0, usize::max);
    columns.clear();
    columns.resize((of_generator + of_keys) * F::LANES, Pick::NOTHING);
    let (for_s, for_h) = columns.split_at_mut(of_generator * F::LANES);
    for (lane, Combination { s, h, x }) in group.iter().take(F::LANES).enumerate() {
        if let Some(table) = generator {
            table.pick(s, for_s.chunks_exact_mut(F::LANES).map(|column| &mut column[lane]));
        }
        if let Base::Table(table) = x {
            table.pick(h, for_h.chunks_exact_mut(F::LANES).map(|column| &mut column[lane]));
        }
    }
}

/// The parts that no table covers. The combinations without a table come first.
fn rests<F: Field>(generator: Option<&Table>, group: &[&Combination<'_>]) -> Projective<F> {
    let mut terms = Vec::new();
    for Combination { h, x, .. } in group {
        if let Base::Point(x) = x {
            terms.push((h, *x));
        }
    }
    if generator.is_some() && terms.len() > 1 {
        return ladder::multiply_in_lanes(&terms);
    }
    let rests: Vec<_> = group.iter().map(|each| each.rest(generator)).collect();
    Projective::load(|lane| rests.get(lane).unwrap_or(&Projective::IDENTITY))
}

/// Adds the columns to `sum`. The picks in `next` will be needed next.
fn add_columns<F: Field>(sum: &mut Projective<F>, columns: &[Pick<'_>], next: &[Pick<'_>]) {
    let mut ahead = columns.chunks_exact(F::LANES).chain(next.chunks_exact(F::LANES));
    ahead.nth(LOOKAHEAD / F::LANES - 1);
    for column in columns.chunks_exact(F::LANES) {
        sum.add(column, ahead.next().unwrap_or_default());
    }
}
