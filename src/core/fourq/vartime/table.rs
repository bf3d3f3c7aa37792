//! Tables of multiples, with which a multiplication takes no doubling.

use super::pages::Pages;
use super::point::{Addend, Pick, Projective};

/// How many entries share an inversion while a table is built.
const RUN: usize = 128;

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
        Pages::layout(self.digits * self.row()).size()
    }

    /// The largest digit, and so the number of entries for each.
    const fn row(self) -> usize {
        1 << (self.width - 1)
    }
}

/// Row i holds j·2^(i·width)·P, for j from 1 to 2^(width - 1).
pub struct Table {
    layout: Layout,
    entries: Pages,
}

impl Table {
    pub fn of_generator(layout: Layout) -> Self {
        Self::new(&Projective::GENERATOR, layout)
    }

    pub fn new(point: &Projective, layout: Layout) -> Self {
        let count = layout.digits * layout.row();
        let (mut entries, mut run) = (Pages::new(count), Vec::with_capacity(RUN));
        let mut multiple = *point;
        for _ in 0..layout.digits {
            let step = multiple.addend();
            for j in 1..=layout.row() {
                if j > 1 {
                    multiple.add_scaled(&step, false);
                }
                run.push(multiple);
                if run.len() == RUN || entries.len() + run.len() == count {
                    for (x, y) in Projective::normalize_all(&run) {
                        entries.push(Addend::new(x, y));
                    }
                    run.clear();
                }
            }
            multiple.double();
        }
        Self { layout, entries }
    }

    /// Appends the entries whose sum is k·P. The layout must be for k, given as two halves.
    pub(super) fn pick<'a>(&'a self, k: [u128; 2], picks: &mut Vec<Pick<'a>>) {
        let (width, row) = (self.layout.width, self.layout.row());
        let mut bytes = [0; 36];
        bytes[..16].copy_from_slice(&k[0].to_le_bytes());
        bytes[16..32].copy_from_slice(&k[1].to_le_bytes());
        let (entries, mut negate) = (&*self.entries, false);
        picks.extend((0..self.layout.digits).map(move |i| {
            let bit = i * width;
            let window = u32::from_le_bytes(*bytes[bit / 8..].first_chunk().expect("it is padded"));
            // A digit above half of 2^width becomes negative, and borrows from the next.
            let digit = ((window >> (bit % 8)) as usize & (2 * row - 1)) + usize::from(negate);
            negate = digit > row;
            let size = digit.min(2 * row - digit);
            let addend = if size == 0 { &Addend::IDENTITY } else { &entries[i * row + size - 1] };
            Pick { addend, negate }
        }));
    }
}
