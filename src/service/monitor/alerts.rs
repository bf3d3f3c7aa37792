//! The alerts that stand, each raised once and cleared once.
//!
//! Some follow a *condition*, which holds or does not. The others follow what is *seen* in frames.
//! A good frame clears none of those, since a forger's frames come between the real cell's: they
//! clear when their cause has not been seen for a while.
//!
//! A *stranger* is a cell that is not known, and may be made up. Strangers get few alerts and
//! little memory, and known cells share neither limit with them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::trust::Authority;

use super::roll::Name;
use super::{Alert, Cause};
use crate::Timestamp;

/// How many alerts strangers can have at once, and how many can be raised in one burst.
pub(crate) const MAX_STRANGERS: usize = 100;
/// After a burst, they get one more in this time.
const STRANGER_EVERY: Duration = Duration::from_secs(10);

/// What an alert is about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Subject {
    /// The input, a message that names no cell, or a crowd of strangers.
    Nobody,
    Cell(Name),
    Pkg(Authority),
}

/// Who showed a trouble.
#[derive(Clone, Copy)]
pub(super) enum Who {
    Nobody,
    /// With the network that it named.
    Known(Name, Plmn),
    Stranger(Plmn, CellId),
}

type Key = (&'static str, Subject);

#[derive(Clone, Copy)]
struct Seen {
    plmn: Option<Plmn>,
    sightings: u64,
    /// The last sighting, by the time listened and by its frame.
    listened: Duration,
    time: Timestamp,
    is_stranger: bool,
    /// In a flood, a stranger is noted and not raised.
    is_raised: bool,
}

pub(super) struct Alerts {
    clear_after: Duration,
    conditions: BTreeSet<Key>,
    seen: BTreeMap<Key, Seen>,
    strangers: usize,
    /// How many more alerts of strangers may be raised, and when that last grew.
    allowance: (usize, Duration),
    /// While a flood lasts, when its latest new stranger came.
    flood: Option<Duration>,
    /// How often each was raised.
    pub raised: BTreeMap<&'static str, u64>,
    /// What has yet to be handed out.
    pub changes: Vec<Alert>,
}

impl Alerts {
    pub fn new(clear_after: Duration) -> Self {
        Self {
            clear_after,
            conditions: BTreeSet::new(),
            seen: BTreeMap::new(),
            strangers: 0,
            allowance: (MAX_STRANGERS, Duration::ZERO),
            flood: None,
            raised: BTreeMap::new(),
            changes: Vec::new(),
        }
    }

    fn tell(&mut self, key: Key, plmn: Option<Plmn>, raised: bool, time: Timestamp, cause: Cause) {
        let (name, subject) = key;
        let (plmn, cell, pkg) = match subject {
            Subject::Nobody => (None, None, None),
            Subject::Cell((listed, cell)) => (listed.or(plmn), Some(cell), None),
            Subject::Pkg(pkg) => (None, None, Some(pkg)),
        };
        *self.raised.entry(name).or_default() += u64::from(raised);
        self.changes.push(Alert { time, raised, name, plmn, cell, pkg, cause });
    }

    /// Says that a condition holds.
    pub fn raise(&mut self, name: &'static str, subject: Subject, time: Timestamp, cause: Cause) {
        if self.conditions.insert((name, subject)) {
            self.tell((name, subject), None, true, time, cause);
        }
    }

    /// Says that a condition does not hold.
    pub fn clear(&mut self, name: &'static str, subject: Subject, time: Timestamp, cause: Cause) {
        if self.conditions.remove(&(name, subject)) {
            self.tell((name, subject), None, false, time, cause);
        }
    }

    /// Says that a frame showed a trouble.
    pub fn see(
        &mut self,
        name: &'static str,
        who: Who,
        (time, listened): (Timestamp, Duration),
        cause: impl FnOnce() -> Cause,
    ) {
        let (subject, plmn, is_stranger) = match who {
            Who::Nobody => (Subject::Nobody, None, false),
            Who::Known(known, plmn) => (Subject::Cell(known), Some(plmn), false),
            Who::Stranger(plmn, cell) => (Subject::Cell((Some(plmn), cell)), Some(plmn), true),
        };
        let key = (name, subject);
        if is_stranger && !self.seen.contains_key(&key) {
            let is_full = self.strangers == MAX_STRANGERS;
            if is_full || self.allowance.0 == 0 || self.flood.is_some() {
                self.flood = Some(listened);
            }
            if is_full {
                return self.see_crowd(name, (time, listened));
            }
            self.strangers += 1;
        }
        let new = Seen { plmn, sightings: 0, listened, time, is_stranger, is_raised: false };
        let seen = self.seen.entry(key).or_insert(new);
        (seen.sightings, seen.listened, seen.time) = (seen.sightings + 1, listened, time);
        if seen.is_stranger && !is_stranger {
            (seen.is_stranger, self.strangers) = (false, self.strangers - 1);
        }
        if seen.is_raised {
            return;
        }
        if seen.is_stranger && self.flood.is_some() {
            return self.see_crowd(name, (time, listened));
        }
        seen.is_raised = true;
        self.allowance.0 = self.allowance.0.saturating_sub(seen.is_stranger.into());
        self.tell(key, plmn, true, time, cause());
    }

    fn see_crowd(&mut self, name: &'static str, when: (Timestamp, Duration)) {
        self.see(name, Who::Nobody, when, || Cause::Crowd);
    }

    /// Clears what has not been seen for long enough.
    pub fn sweep(&mut self, (time, listened): (Timestamp, Duration)) {
        let clear_after = self.clear_after;
        let is_past = |then: Duration| listened - then >= clear_after;
        let mut gone = Vec::new();
        self.seen.retain(|key, seen| {
            gone.extend(is_past(seen.listened).then_some((*key, *seen)));
            !is_past(seen.listened)
        });
        for (key, seen) in gone {
            self.strangers -= usize::from(seen.is_stranger);
            if seen.is_raised {
                let cause = Cause::Gone { sightings: seen.sightings, last: seen.time };
                self.tell(key, seen.plmn, false, time, cause);
            }
        }
        if self.flood.is_some_and(is_past) {
            (self.flood, self.allowance) = (None, (MAX_STRANGERS, listened));
        } else if listened - self.allowance.1 >= STRANGER_EVERY {
            self.allowance = (MAX_STRANGERS.min(self.allowance.0 + 1), listened);
        }
    }

    pub fn is_flooded(&self) -> bool {
        self.flood.is_some()
    }

    /// Each alert that stands, with its cell if that is known.
    pub fn standing(&self) -> impl Iterator<Item = (&'static str, Option<Name>)> {
        let seen = self.seen.iter().filter(|(_, seen)| seen.is_raised);
        let seen = seen.map(|(key, seen)| (key, seen.is_stranger));
        let all = self.conditions.iter().map(|key| (key, false)).chain(seen);
        all.map(|(&(name, subject), is_stranger)| match subject {
            Subject::Cell(known) if !is_stranger => (name, Some(known)),
            _ => (name, None),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Run(Alerts, u64);

    impl Run {
        fn new() -> Self {
            Self(Alerts::new(Duration::from_secs(15)), 0)
        }

        /// A second in which these are seen unsigned. Cells below 10 are known.
        fn second(&mut self, cells: impl IntoIterator<Item = u64>) {
            self.1 += 1;
            let when = (Timestamp::from_secs(self.1 as i64), Duration::from_secs(self.1));
            for number in cells {
                let (plmn, cell) = ("001-01".parse().unwrap(), CellId::from_low_bits(number));
                let known = Who::Known((Some(plmn), cell), plmn);
                let who = if number < 10 { known } else { Who::Stranger(plmn, cell) };
                self.0.see("unsigned", who, when, || Cause::Verdict(String::new()));
            }
            self.0.sweep(when);
        }

        /// When the cell's alert was raised, and below zero when it was cleared.
        fn changes(&self, cell: Option<u64>) -> Vec<i64> {
            let all = self.0.changes.iter().filter(|alert| alert.cell.map(CellId::value) == cell);
            all.map(|alert| alert.time.secs() * if alert.raised { 1 } else { -1 }).collect()
        }
    }

    #[test]
    fn a_trouble_that_comes_and_goes_is_raised_again_only_after_it_was_cleared() {
        let mut run = Run::new();
        for second in 1..=100 {
            run.second([1, 11, 21, 31, 70].contains(&second).then_some(1));
        }
        assert_eq!(run.changes(Some(1)), [1, -46, 70, -85]);
    }

    #[test]
    fn a_flood_fast_or_slow_is_one_alert_and_hides_no_known_cell() {
        for each_second in [1, 1000] {
            let mut run = Run::new();
            for second in 1..=1000 {
                let made_up = (0..each_second).map(|n| 1000 * second + n);
                run.second(made_up.chain((second >= 500).then_some(1)));
                assert!(run.0.seen.len() <= MAX_STRANGERS + 2);
            }
            assert_eq!(run.changes(Some(1)), [500]);
            assert_eq!(run.changes(None).len(), 1);
            assert!(run.0.changes.len() < 3 * MAX_STRANGERS, "{}", run.0.changes.len());
        }
    }

    #[test]
    fn a_stranger_that_outlasts_a_flood_gets_its_own_alert() {
        let mut run = Run::new();
        run.second(1000..2000);
        (0..60).for_each(|_| run.second([77]));
        assert_eq!(run.changes(Some(77)), [33]);
        assert_eq!(run.changes(None), [1, -47]);
        assert_eq!(run.0.standing().count(), 1);
    }
}
