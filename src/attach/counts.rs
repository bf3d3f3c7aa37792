//! Which COUNT a sequence number stands for, and which COUNTs have been used.

use fgauth_core::bounded::Recent;

/// How many wraps of the sequence number a gap in a capture may hide.
const HIDDEN_WRAPS: u32 = 8;
/// How many COUNTs of a bearer are remembered, at least.
const REMEMBERED: usize = 1 << 13;

/// The COUNT that ends in `sn` and is nearest to `next`. Unlike a receiver, an onlooker has no
/// use for a window: a COUNT that is used again has to be read as that.
pub(super) fn nearest(next: u32, sn: u32, sn_bits: u32) -> u32 {
    let span = 1i64 << sn_bits;
    let start = (i64::from(next) - span / 2).clamp(0, (1 << 32) - span);
    (start + (i64::from(sn) - start).rem_euclid(span)) as u32
}

/// `count`, and then what its sequence number stands for if frames were lost or the guess is late.
pub(super) fn with_wraps(count: u32, sn_bits: u32) -> impl Iterator<Item = u32> {
    let later = (0..=HIDDEN_WRAPS).filter_map(move |wraps| count.checked_add(wraps << sn_bits));
    later.chain(count.checked_sub(1 << sn_bits))
}

/// The COUNTs of one direction of one bearer, under one key.
pub(super) struct Used {
    /// Each with the witness that saw it first.
    counts: Recent<u32, u64>,
    distinct: u64,
    span: Option<(u32, u32)>,
    /// Whether the capture shows where the COUNTs began.
    pub is_from_zero: bool,
}

impl Default for Used {
    fn default() -> Self {
        Self { counts: Recent::new(REMEMBERED), distinct: 0, span: None, is_from_zero: false }
    }
}

impl Used {
    /// One more than the highest.
    pub fn next(&self) -> u32 {
        self.span.map_or(0, |(_, highest)| highest.saturating_add(1))
    }

    /// Who has seen this COUNT, if anyone.
    pub fn witness(&self, count: u32) -> Option<u64> {
        self.counts.get(&count).copied()
    }

    pub fn add(&mut self, count: u32, witness: u64) {
        self.distinct += u64::from(self.witness(count).is_none());
        self.counts.entry(count, || witness);
        let (lowest, highest) = self.span.unwrap_or((count, count));
        self.span = Some((lowest.min(count), highest.max(count)));
    }

    /// How many between the lowest and the highest were not seen.
    pub fn lost(&self) -> u64 {
        let Some((lowest, highest)) = self.span else { return 0 };
        let lowest = if self.is_from_zero { 0 } else { lowest };
        (u64::from(highest - lowest) + 1).saturating_sub(self.distinct)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sequence_number_is_read_across_a_wrap_and_at_both_ends() {
        assert_eq!(nearest(255, 1, 8), 257);
        assert_eq!(nearest(258, 254, 8), 254);
        assert_eq!(nearest(2, 0, 8), 0);
        assert_eq!(nearest(0, 200, 8), 200);
        assert_eq!(nearest(u32::MAX, 1, 12), 0xffff_f001);
        assert_eq!(Vec::from_iter(with_wraps(0xffff_f001, 12)), [0xffff_f001, 0xffff_e001]);
    }
}
