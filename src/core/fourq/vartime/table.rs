//! Tables of multiples, with which a multiplication takes no doubling.

use super::Unit;
use super::digits::Digits;
use super::field::Field;
use super::normalize::{Fraction, normalize};
use super::pages::Pages;
use super::point::{Addend, Pick, Projective};

/// How many entries share an inversion while a table is built.
const RUN: usize = 256;

/// How a table cuts its scalars into signed digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    width: usize,
    digits: usize,
}

impl Layout {
    /// For the scalar s, which is below N and so below 2^246, in digits of `width` bits.
    pub const fn for_s(width: usize) -> Self {
        Self::new(246, width)
    }

    /// For the challenge h, in digits of `width` bits.
    pub const fn for_h(width: usize) -> Self {
        Self::new(128, width)
    }

    const fn new(bits: usize, width: usize) -> Self {
        assert!(2 <= width && width <= 16);
        // One bit more, for the carry out of the last full digit.
        Self { width, digits: (bits + 1).div_ceil(width) }
    }

    /// The memory that such a table takes.
    pub const fn bytes(self) -> usize {
        Pages::layout(self.entries()).size()
    }

    const fn entries(self) -> usize {
        1 + self.digits * self.row()
    }

    /// The largest digit, and so the number of entries for each.
    const fn row(self) -> usize {
        1 << (self.width - 1)
    }
}

/// The identity, and then rows. Row i holds j·2^(i·width)·P, for j from 1 to 2^(width - 1).
pub struct Table {
    layout: Layout,
    entries: Pages,
}

impl Table {
    pub fn of_generator(unit: Unit, layout: Layout) -> Self {
        Self::new(unit, &Projective::GENERATOR, layout)
    }

    pub fn new(unit: Unit, point: &Projective, layout: Layout) -> Self {
        let (mut multiple, mut firsts) = (*point, vec![Fraction::halved(point)]);
        for _ in 1..layout.digits {
            for _ in 0..layout.width {
                multiple.double();
            }
            firsts.push(Fraction::halved(&multiple));
        }
        normalize(&mut firsts);
        let mut steps = Vec::with_capacity(layout.digits);
        for first in &firsts {
            first.addends(&mut |_, addend| steps.push(addend));
        }
        let mut entries = Pages::new(layout.entries());
        (unit.0.fill_rows)(&steps, &mut entries[1..]);
        Self { layout, entries }
    }

    #[cfg(test)]
    pub(super) fn entries(&self) -> impl Iterator<Item = Addend> {
        self.entries.iter().copied()
    }

    /// How many entries make up a multiple.
    pub(super) fn digits(&self) -> usize {
        self.layout.digits
    }

    /// Puts the entries whose sum is k·P in `places`. The layout must be for k.
    #[inline]
    pub(super) fn pick<'a: 'b, 'b>(
        &'a self,
        k: &Digits,
        places: impl Iterator<Item = &'b mut Pick<'a>>,
    ) {
        let (entries, row) = (&*self.entries, self.layout.row());
        for (i, place) in (0..self.layout.digits).zip(places) {
            let (size, negate) = k.get(i, self.layout.width);
            let index = std::hint::select_unpredictable(size == 0, 0, i * row + size);
            *place = Pick { addend: &entries[index], negate };
        }
    }
}

/// Fills each row with the multiples of its step. Each lane takes a row.
pub(super) fn fill_rows<F: Field>(steps: &[Addend], entries: &mut [Addend]) {
    let row = entries.len() / steps.len();
    let mut run = Vec::with_capacity(RUN / F::LANES);
    // For each point of the run, the entry of its first lane.
    let mut places = Vec::with_capacity(run.capacity());
    let mut finish = |run: &mut Vec<Fraction<F>>, places: &mut Vec<usize>| {
        normalize(run);
        for (point, place) in run.drain(..).zip(places.drain(..)) {
            point.addends(&mut |lane, addend| {
                if let Some(entry) = entries.get_mut(place + lane * row) {
                    *entry = addend;
                }
            });
        }
    };
    for (group, steps) in steps.chunks(F::LANES).enumerate() {
        let mut picks: Vec<_> = steps.iter().map(Pick::plus).collect();
        picks.resize(F::LANES, Pick::NOTHING);
        let mut multiple = Projective::<F>::of_picks(&picks);
        for j in 0..row {
            if j > 0 {
                multiple.add(&picks, &[]);
            }
            if run.len() == RUN / F::LANES {
                finish(&mut run, &mut places);
            }
            run.push(Fraction::halved(&multiple));
            places.push(group * F::LANES * row + j);
        }
    }
    finish(&mut run, &mut places);
}
