//! Keeps the state and the metrics up to date.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use fgauth_core::error::Result;
use fgauth_core::sib1::Verdict;
use fgauth_core::sib1::trust::Retirements;

use super::event::{LIST_OVERDUE, LIST_ROLLBACK, SILENT, UNMET};
use super::state::{Kept, State};
use super::{Event, Monitor, Task};
use crate::Timestamp;
use crate::service::metrics::Metrics;
use crate::service::trust::NewList;
use crate::survey::findings;

const METRICS_EVERY: Duration = Duration::from_secs(1);
const RETRY_AFTER: Duration = Duration::from_secs(1);
/// A save is followed by this many times its length without one for new keys and cells.
const REST: u32 = 20;

/// What tells whether the state has changed.
#[derive(PartialEq)]
struct Edition {
    retirements: Retirements,
    keys: u64,
    roll: u64,
}

pub(super) struct Keeper {
    state: State,
    saved: Option<Edition>,
    has_new_list: bool,
    next_save: Instant,
    next_metrics: Instant,
    pub failing: Vec<Task>,
    started: Timestamp,
    pub last_sib1: Option<Timestamp>,
}

impl Keeper {
    pub fn new(state: State, started: Timestamp) -> Self {
        Self {
            state,
            saved: None,
            has_new_list: false,
            next_save: Instant::now(),
            next_metrics: Instant::now(),
            failing: Vec::new(),
            started,
            last_sib1: None,
        }
    }

    pub fn add_lists(&mut self, lists: Vec<NewList>) {
        self.has_new_list |= !lists.is_empty();
        self.state.add_lists(lists);
    }
}

impl Monitor<'_> {
    /// Writes what is due, or at the end all that has changed. A failure stops no judging.
    pub(super) fn keep(&mut self, is_last: bool) {
        let (keeper, edition, now) = (&self.keeper, self.edition(), Instant::now());
        let is_urgent = keeper.has_new_list
            || keeper.saved.as_ref().is_none_or(|saved| saved.retirements != edition.retirements);
        let may_hurry = is_urgent && !keeper.failing.contains(&Task::State);
        let has_changed = is_urgent || keeper.saved != Some(edition);
        if has_changed && (is_last || may_hurry || now >= keeper.next_save) {
            let saved = self.save_state();
            let rest = if saved.is_ok() { REST * now.elapsed() } else { RETRY_AFTER };
            self.keeper.next_save = Instant::now() + rest;
            self.watch(Task::State, saved);
        }
        if is_last || now >= self.keeper.next_metrics {
            self.keeper.next_metrics = now + METRICS_EVERY;
            let saved = self.save_metrics();
            self.watch(Task::Metrics, saved);
        }
    }

    /// Tells once that a task fails, and once that it has recovered.
    fn watch(&mut self, task: Task, result: Result<()>) {
        match (result, self.keeper.failing.contains(&task)) {
            (Err(error), false) => {
                self.keeper.failing.push(task);
                self.tell(Event::Failing { task, error });
            }
            (Ok(()), true) => {
                self.keeper.failing.retain(|failing| *failing != task);
                self.tell(Event::Recovered { task });
            }
            _ => {}
        }
    }

    fn edition(&self) -> Edition {
        Edition {
            retirements: self.files.enforced().retirements.clone(),
            keys: self.verifier.keys_edition(),
            roll: self.roll.edition,
        }
    }

    pub(super) fn save_state(&mut self) -> Result<()> {
        self.keeper.add_lists(self.files.take_new_lists());
        self.keeper.state.save(&Kept {
            enforced: self.files.enforced().clone(),
            keys: self.verifier.keys_seen(),
            heard: self.roll.heard().clone(),
            signed: self.roll.signed(),
        })?;
        (self.keeper.saved, self.keeper.has_new_list) = (Some(self.edition()), false);
        Ok(())
    }

    pub(super) fn save_metrics(&self) -> Result<()> {
        let Some(path) = &self.settings.metrics else { return Ok(()) };
        let (status, keeper, mut metrics) = (self.status(), &self.keeper, Metrics::default());
        let (now, started) = ((self.clock)().secs(), keeper.started.secs());
        metrics.one("monitor_updated_timestamp_seconds", "When this file was written.", now);
        metrics.one("monitor_started_timestamp_seconds", "When the monitor started.", started);
        let failing = u8::from(keeper.failing.contains(&Task::State));
        metrics.one("monitor_state_failing", "1 if the state cannot be saved.", failing);

        metrics.one("monitor_captures_total", "Captures begun.", status.captures);
        metrics.one("monitor_frames_total", "Frames read.", status.frames);
        let help = "Parts of the input that may have held a SIB1, and could not be read.";
        metrics.one("monitor_unreadable_total", help, status.unreadable);
        let verdicts = Verdict::ALL.into_iter().zip(status.verdicts);
        metrics.by("verdict", "monitor_sib1_total", "SIB1s judged.", verdicts);
        metrics.one("monitor_failed_total", "SIB1s that did not pass.", status.failed);
        let last = keeper.last_sib1.map_or(0, Timestamp::secs);
        metrics.one("monitor_last_sib1_timestamp_seconds", "When the last SIB1 came, or 0.", last);

        let lists = || status.lists.iter().map(|list| (list.pkg.fingerprint(), list));
        let numbers = lists().map(|(pkg, list)| (pkg, list.number));
        metrics.by("pkg", "monitor_list_number", "The number of the list in force.", numbers);
        let due = lists().map(|(pkg, list)| (pkg, list.next_update.secs()));
        let help = "When the list in force is overdue.";
        metrics.by("pkg", "monitor_list_next_update_timestamp_seconds", help, due);
        let help = "Anchors and lists whose files cannot be used.";
        metrics.one("monitor_refused_files", help, status.refused_files);

        self.add_alerts(&mut metrics);
        metrics.save(path)
    }

    fn add_alerts(&self, metrics: &mut Metrics) {
        let verdicts = Verdict::ALL.into_iter().filter(|verdict| *verdict != Verdict::Valid);
        let names = verdicts.map(Verdict::name).chain([SILENT, LIST_OVERDUE, LIST_ROLLBACK, UNMET]);
        // Prometheus sees no increase in a counter that first appears at 1.
        let names = names.chain(findings::ALL.map(|check| check.name));
        let mut raised: BTreeMap<_, _> = names.map(|name| (name, 0)).collect();
        raised.extend(&self.alerts.raised);
        let mut standing: BTreeMap<_, _> = raised.keys().map(|name| (*name, 0)).collect();
        let mut of_cells = Vec::new();
        for (name, known) in self.alerts.standing() {
            *standing.entry(name).or_default() += 1;
            if let Some((plmn, cell)) = known {
                let plmn = plmn.map(|plmn| plmn.to_string()).unwrap_or_default();
                of_cells.push(([name.to_string(), plmn, cell.to_string()], 1));
            }
        }
        metrics.by("alert", "monitor_alerts", "Alerts that stand.", standing);
        metrics.by("alert", "monitor_alerts_raised_total", "Alerts raised.", raised);
        // Made-up cells must not make series without end.
        let help = "1 for each alert that stands for a known cell.";
        metrics.by_each(["alert", "plmn", "cell"], "monitor_cell_alert", help, of_cells);
        let flooded = u8::from(self.alerts.is_flooded());
        metrics.one("monitor_flooded", "1 while unknown cells are too many to name.", flooded);
    }
}
