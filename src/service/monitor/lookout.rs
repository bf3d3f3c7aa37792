//! The survey of `sib1 inspect`, for a run that never ends.

use std::time::Duration;

use fgauth_core::nr::{Arrival, Mib};
use fgauth_core::sib1::Sib1;

use super::Settings;
use crate::Timestamp;
use crate::survey::{Finding, Survey};

/// For how long the history of a cell outlasts its last SIB1, while there is room.
const MEMORY: Duration = Duration::from_secs(24 * 3600);
/// So that a lure that stays is found again several times before its alert could clear.
const REVIEWS_TO_CLEAR: u32 = 4;

pub(super) struct Lookout<'a> {
    survey: Survey<'a>,
    /// What takes the place of [`MEMORY`] when cells have found no room.
    crowded_memory: Duration,
    review_every: Duration,
    /// The time elapsed at the last review, and the survey's overflow then.
    reviewed: Duration,
    overflow: u64,
    /// The time of the last SIB1, if one has come since.
    unreviewed: Option<Timestamp>,
}

impl<'a> Lookout<'a> {
    pub fn new(settings: &Settings<'a>) -> Self {
        Self {
            // An alert stands for as long as its finding is made again.
            survey: Survey::new(settings.inventory).repeating(Duration::ZERO),
            crowded_memory: settings.silence,
            review_every: settings.clear_after / REVIEWS_TO_CLEAR,
            reviewed: Duration::ZERO,
            overflow: 0,
            unreviewed: None,
        }
    }

    /// Frames are numbered within their capture, so a finding has to say which it cites.
    pub fn start_capture(&mut self, number: u64) {
        self.survey.open(&format!("capture {number}"));
    }

    pub fn mib(&mut self, frame: u64, arrival: Arrival, mib: Mib) -> Option<Finding> {
        self.survey.mib(arrival, frame, mib)
    }

    pub fn sib1(
        &mut self,
        frame: u64,
        arrival: Arrival,
        sib1: &Sib1,
        message: &[u8],
    ) -> Vec<Finding> {
        self.unreviewed = Some(arrival.time);
        self.survey.sib1(arrival, frame, sib1, message).findings
    }

    /// Whether a cell has ever gone unchecked for want of room.
    pub fn has_overflowed(&self) -> bool {
        self.survey.overflow > 0
    }

    pub fn is_due(&self, elapsed: Duration) -> bool {
        elapsed - self.reviewed >= self.review_every
    }

    /// Compares the cells with each other, and forgets those that are long gone.
    pub fn review(&mut self, elapsed: Duration) -> Vec<Finding> {
        self.reviewed = elapsed;
        let Some(last) = self.unreviewed.take() else { return Vec::new() };
        let findings = self.survey.review();
        let is_crowded = self.survey.overflow > self.overflow;
        self.overflow = self.survey.overflow;
        self.survey.forget(last - if is_crowded { self.crowded_memory } else { MEMORY });
        findings
    }
}

#[cfg(test)]
mod tests {
    use fgauth_core::nr::{CellId, Sender};
    use fgauth_core::sib1::{Entry, sample};

    use super::*;
    use crate::survey::MAX_CELLS;

    /// How many cells one SIB1 can name.
    const NAMES: usize = 12;

    /// The names of the findings of a SIB1 of these cells.
    fn hear(
        lookout: &mut Lookout<'_>,
        second: i64,
        tac: u32,
        cells: &[usize],
    ) -> Vec<&'static str> {
        let entry = |&cell: &usize| {
            let cell = CellId::from_low_bits(cell as u64);
            Entry::new(vec!["001-01".parse().unwrap()], Some(tac), cell)
        };
        let message = sample::sample(&cells.iter().map(entry).collect::<Vec<_>>(), 3);
        let time = Timestamp::from_secs(second);
        let arrival = Arrival { interface: 0, sender: Sender::Token(1), time };
        let findings = lookout.sib1(1, arrival, &Sib1::decode(&message).unwrap(), &message);
        findings.iter().map(|finding| finding.check.name).collect()
    }

    #[test]
    fn a_flood_that_has_gone_makes_way_for_a_cell_that_found_no_room() {
        let settings = Settings::new(Default::default(), Default::default());
        let lookout = &mut Lookout::new(&settings);
        for cells in Vec::from_iter(1..=MAX_CELLS).chunks(NAMES) {
            hear(lookout, 0, 1, cells);
        }
        hear(lookout, 40, 1, &[0]);
        assert!(hear(lookout, 41, 2, &[0]).is_empty() && lookout.has_overflowed());
        lookout.review(Duration::from_secs(41));
        hear(lookout, 42, 1, &[0]);
        assert_eq!(hear(lookout, 43, 2, &[0]), ["tac-changed"]);
    }
}
