//! s·G + h·X for many signatures at once.

use super::point::{Pick, Projective};
use super::table::Table;
use super::{Adder, ladder};
use crate::fourq::Scalar;

/// How many combinations have their entries listed at a time. The list stays in the first cache.
const GROUP: usize = 32;

/// The point X, or a table of it.
#[derive(Clone, Copy)]
pub enum Base<'a> {
    Point(&'a Projective),
    Table(&'a Table),
}

/// s·G + h·X, yet to be computed.
#[derive(Clone, Copy)]
pub struct Combination<'a> {
    s: [u128; 2],
    h: u128,
    x: Base<'a>,
}

impl<'a> Combination<'a> {
    /// From the little-endian scalars of a signature, unless s is N or more.
    pub fn new(s: &[u8; 32], h: &[u8; 16], x: Base<'a>) -> Option<Self> {
        Scalar::from_canonical_vartime(s)?;
        let s = [0, 1].map(|half| u128::from_le_bytes(s.as_chunks().0[half]));
        Some(Self { s, h: u128::from_le_bytes(*h), x })
    }

    /// Appends the entries for the part that tables cover, and computes the rest if there is any.
    fn split(&self, generator: Option<&'a Table>, picks: &mut Vec<Pick<'a>>) -> Option<Projective> {
        if let Some(generator) = generator {
            generator.pick(self.s, picks);
        }
        if let Base::Table(table) = self.x {
            table.pick([self.h, 0], picks);
        }
        match (generator, self.x) {
            (Some(_), Base::Table(_)) => None,
            (Some(_), Base::Point(x)) => Some(ladder::multiply(self.h, x)),
            (None, Base::Table(_)) => Some(ladder::combine(self.s, 0, &Projective::IDENTITY)),
            (None, Base::Point(x)) => Some(ladder::combine(self.s, self.h, x)),
        }
    }
}

impl Adder {
    /// The encoding of each combination. `generator` is a table of G, if there is one.
    pub fn evaluate<'a>(
        self,
        generator: Option<&'a Table>,
        combinations: &[Combination<'a>],
    ) -> Vec<[u8; 32]> {
        let mut sums = Vec::with_capacity(combinations.len());
        let (mut picks, mut ranges, mut rests) = (Vec::new(), Vec::new(), Vec::new());
        for group in combinations.chunks(GROUP) {
            picks.clear();
            for (i, combination) in (sums.len()..).zip(group) {
                let start = picks.len();
                if let Some(rest) = combination.split(generator, &mut picks) {
                    rests.push((i, rest));
                }
                ranges.push(start..picks.len());
            }
            let lists: Vec<_> = ranges.drain(..).map(|range| &picks[range]).collect();
            self.sum(&lists, &mut sums);
            for (i, rest) in rests.drain(..) {
                sums[i].add_scaled(&rest.addend(), false);
            }
        }
        Projective::encode_all(&sums)
    }
}
