//! Which captured MIB belongs to which SIB1.

use std::time::Duration;

use super::Entry;
use crate::Timestamp;
use crate::bounded::Recent;
use crate::nr::{Arrival, CellId, Mib, Plmn, Sender};

/// Older MIBs do not count.
pub const MIB_MEMORY: Duration = Duration::from_secs(30);
const MAX_SENDERS: usize = 4096;
const MAX_MIBS: usize = 16;

struct Broadcast {
    mib: Mib,
    last_heard: Timestamp,
    /// When another was next heard.
    replaced: Option<Timestamp>,
}

#[derive(Default)]
struct Heard {
    /// Each different MIB, the latest last.
    mibs: Vec<Broadcast>,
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
    mibs: &'a [Broadcast],
    now: Timestamp,
    /// Whether they may be another cell's.
    crowded: bool,
    /// Whether the sender's last SIB1 was of this cell too, and the MIBs since then agree.
    familiar: bool,
}

/// What keeps a SIB1 from being paired with a MIB of its sender's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    NeverHeard,
    TooOld,
    /// Several cells or MIBs take turns.
    Ambiguous,
}

fn recent(then: Timestamp, now: Timestamp) -> bool {
    now.since(then).max(then.since(now)) <= MIB_MEMORY
}

impl Candidates<'_> {
    fn iter(&self) -> impl Iterator<Item = &Broadcast> {
        self.mibs.iter().rev().filter(|heard| recent(heard.last_heard, self.now))
    }

    fn latest(&self) -> Option<Mib> {
        self.iter().next().filter(|_| !self.crowded).map(|heard| heard.mib)
    }

    /// Why [`Self::certain`] gives none, if it gives none.
    pub fn obstacle(&self) -> Obstacle {
        if self.mibs.is_empty() {
            Obstacle::NeverHeard
        } else if self.iter().next().is_none() {
            Obstacle::TooOld
        } else {
            Obstacle::Ambiguous
        }
    }

    /// The cell's MIB, if it takes no guess to name it.
    pub fn certain(&self) -> Option<Mib> {
        self.latest().filter(|_| self.familiar || self.iter().count() == 1)
    }

    /// The MIB to hold against the one that was signed at `signed_at`.
    ///
    /// An earlier MIB matches only if it was still current then or later. Where cells take turns
    /// none is current for long, so any matches, and none is held against a cell: a guess must not
    /// raise an alarm.
    pub fn against(&self, signed: Mib, signed_at: Timestamp) -> Option<Mib> {
        let counts = |heard: &Broadcast| {
            self.crowded
                || heard.last_heard >= signed_at
                || heard.replaced.is_none_or(|then| then.whole_millis() > signed_at)
        };
        let matches = self.iter().any(|heard| heard.mib == signed && counts(heard));
        if matches { Some(signed) } else { self.latest() }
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
        let mut differs = false;
        if let Some(last) = heard.mibs.last_mut() {
            (differs, last.replaced) = (last.mib != mib, Some(now));
        }
        heard.mixed = heard.fresh && (heard.mixed || differs);
        heard.fresh = true;
        // One cell has one MIB at a time.
        heard.mibs.retain(|other| other.mib != mib && !sender.is_one_cell());
        if heard.mibs.len() == MAX_MIBS {
            heard.crowded = heard.crowded.max(Some(heard.mibs.remove(0).last_heard));
        }
        heard.mibs.push(Broadcast { mib, last_heard: now, replaced: None });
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
