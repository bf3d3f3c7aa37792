//! Which captured MIB belongs to which SIB1.

use std::time::Duration;

use super::Entry;
use crate::Timestamp;
use crate::bounded::Recent;
use crate::nr::{Arrival, CellId, Mib, Plmn, Sender};

/// Older MIBs do not count.
const MEMORY: Duration = Duration::from_secs(30);
const MAX_SENDERS: usize = 4096;
const MAX_MIBS: usize = 16;

#[derive(Default)]
struct Heard {
    /// Each different MIB with the time it was last heard, the latest last.
    mibs: Vec<(Mib, Timestamp)>,
    /// The cell of the last SIB1.
    cell: Option<((Plmn, CellId), Timestamp)>,
    /// When the flow last showed that it carries more cells than that one.
    crowded: Option<Timestamp>,
    /// Whether a MIB has come since the last SIB1.
    fresh: bool,
    /// Whether the last run of MIBs between two SIB1s had different ones.
    mixed: bool,
}

/// The MIBs that may belong to one SIB1.
pub struct Candidates<'a> {
    mibs: &'a [(Mib, Timestamp)],
    now: Timestamp,
    /// Whether they may be another cell's.
    crowded: bool,
    /// Whether the sender's last SIB1 was of this cell too, and the MIBs since then agree.
    familiar: bool,
}

fn recent(then: Timestamp, now: Timestamp) -> bool {
    now.since(then).max(then.since(now)) <= MEMORY
}

impl Candidates<'_> {
    fn iter(&self) -> impl Iterator<Item = Mib> {
        self.mibs.iter().rev().filter(|(_, then)| recent(*then, self.now)).map(|(mib, _)| *mib)
    }

    /// The cell's MIB, if it takes no guess to name it.
    pub fn certain(&self) -> Option<Mib> {
        self.iter().next().filter(|_| !self.crowded && (self.familiar || self.iter().count() == 1))
    }

    /// The MIB to hold against `signed`: a match if there is one, and nothing that may be
    /// another cell's, since a guess must not raise an alarm.
    pub fn against(&self, signed: Mib) -> Option<Mib> {
        self.iter().find(|mib| *mib == signed).or(self.iter().next().filter(|_| !self.crowded))
    }
}

/// The MIBs heard lately, by interface and sender.
pub struct MibLog(Recent<(u32, Sender), Heard>);

impl Default for MibLog {
    fn default() -> Self {
        Self(Recent::new(MAX_SENDERS))
    }
}

impl MibLog {
    pub fn mib(&mut self, Arrival { interface, sender, time: now }: Arrival, mib: Mib) {
        let heard = self.0.entry((interface, sender), Heard::default);
        let differs = heard.mibs.last().is_some_and(|(last, _)| *last != mib);
        heard.mixed = heard.fresh && (heard.mixed || differs);
        heard.fresh = true;
        // One cell has one MIB at a time.
        heard.mibs.retain(|(other, _)| *other != mib && !sender.is_one_cell());
        if heard.mibs.len() == MAX_MIBS {
            heard.crowded = heard.crowded.max(Some(heard.mibs.remove(0).1));
        }
        heard.mibs.push((mib, now));
    }

    /// Notes a SIB1 with these entries, and gives the MIBs that may be its cell's.
    pub fn sib1(&mut self, arrival: Arrival, entries: &[Entry]) -> Candidates<'_> {
        let Arrival { interface, sender, time: now } = arrival;
        let heard = self.0.entry((interface, sender), Heard::default);
        heard.fresh = false;
        let mut familiar = false;
        if let Some(cell) = entries.first().map(|entry| (entry.plmns[0], entry.cell)) {
            match heard.cell.replace((cell, now)) {
                Some((last, _)) if last == cell => familiar = !heard.mixed,
                Some((_, then)) => heard.crowded = Some(then),
                None => {}
            }
        }
        let crowded = !sender.is_one_cell() && heard.crowded.is_some_and(|then| recent(then, now));
        Candidates { mibs: &heard.mibs, now, crowded, familiar }
    }

    /// The cell that last sent a SIB1 as `sender`, if that names one cell and was lately.
    pub fn cell_of(
        &self,
        Arrival { interface, sender, time: now }: Arrival,
    ) -> Option<(Plmn, CellId)> {
        let (cell, then) = self.0.get(&(interface, sender))?.cell?;
        (sender.is_one_cell() && recent(then, now)).then_some(cell)
    }
}
