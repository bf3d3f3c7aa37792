//! A verifier that stays up, and reports changes instead of frames. `docs/monitor.md` describes it.

mod alerts;
mod event;
mod feed;
mod keeper;
mod lookout;
mod pace;
mod roll;
mod state;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{Arrival, CellId, Mib, Plmn};
use fgauth_core::sib1::verifier::{Checked, Memory, Outcome, Policy};
use fgauth_core::sib1::{Verdict, Verifier, VerifyOptions};

pub(crate) use self::alerts::MAX_STRANGERS;
use self::alerts::{Alerts, Subject, Who};
pub(crate) use self::event::{Alert, Cause, Event, ListInForce, Status, Task, Trouble};
use self::event::{LIST_OVERDUE, LIST_ROLLBACK, SILENT, UNMET};
use self::feed::{Batch, Broadcast, Feed, News};
use self::keeper::Keeper;
use self::lookout::Lookout;
use self::pace::Pace;
use self::roll::Roll;
use self::state::State;
use super::trust::{Notice, TrustFiles, TrustPaths};
use super::{Clock, TICK};
use crate::Timestamp;
use crate::survey::{Finding, Inventory};

/// What the verifier may keep of the keys that pass by, month after month.
const VERIFIER_BYTES: usize = 16 << 20;
/// How many reasons for unreadable frames are told.
const MAX_REASONS: usize = 32;

pub(crate) struct Settings<'a> {
    pub trust: TrustPaths,
    pub state: PathBuf,
    pub options: VerifyOptions,
    pub policy: Policy,
    /// Nanoseconds to add to the time of every frame.
    pub clock_offset: i128,
    pub inventory: Option<&'a Inventory>,
    /// Whether a listed cell can be silent before it was ever heard.
    pub expect_all: bool,
    pub metrics: Option<PathBuf>,
    pub silence: Duration,
    pub clear_after: Duration,
    pub heartbeat: Duration,
}

impl Settings<'_> {
    /// With the defaults of the command line.
    pub fn new(trust: TrustPaths, state: PathBuf) -> Self {
        Self {
            trust,
            state,
            options: VerifyOptions::default(),
            policy: Policy::default(),
            clock_offset: 0,
            inventory: None,
            expect_all: true,
            metrics: None,
            silence: Duration::from_secs(30),
            clear_after: Duration::from_secs(15),
            heartbeat: Duration::from_secs(60),
        }
    }
}

pub(crate) struct Monitor<'a> {
    settings: Settings<'a>,
    clock: Clock,
    files: TrustFiles,
    verifier: Verifier,
    memory: Memory,
    lookout: Lookout<'a>,
    roll: Roll,
    pace: Pace,
    alerts: Alerts,
    keeper: Keeper,
    status: Status,
    /// Those that have yet to be handed out. Later ones wait in `alerts`.
    events: Vec<Event>,
    told_reasons: BTreeSet<String>,
    /// When the alerts were last swept, by the time elapsed.
    swept: Duration,
    ticked: Instant,
    last_sib1: Instant,
    last_heartbeat: Option<Instant>,
}

impl<'a> Monitor<'a> {
    /// Locks the state, and writes every file once, so that a bad path is found at the start.
    pub fn open(mut settings: Settings<'a>, clock: Clock) -> Result<Self> {
        let (state, kept) = State::open(&settings.state)?;
        let files = TrustFiles::resume(&settings.trust, kept.enforced)?;
        settings.options.memory.get_or_insert(VERIFIER_BYTES);
        let mut verifier = Verifier::new(files.trust().clone(), &settings.options);
        verifier.recall_keys(&kept.keys);
        let now = Instant::now();
        let mut monitor = Self {
            memory: Memory::default(),
            lookout: Lookout::new(&settings),
            roll: Roll::new(&settings, kept.heard),
            pace: Pace::new(settings.silence, settings.clear_after),
            alerts: Alerts::new(settings.clear_after),
            keeper: Keeper::new(state, clock()),
            status: Status::default(),
            events: Vec::new(),
            told_reasons: BTreeSet::new(),
            swept: Duration::ZERO,
            ticked: now,
            last_sib1: now,
            last_heartbeat: None,
            settings,
            clock,
            files,
            verifier,
        };
        monitor.events.push(Event::Started { lists: monitor.lists() });
        monitor.save_state()?;
        monitor.check_lists();
        monitor.save_metrics()?;
        Ok(monitor)
    }

    /// Reads a pipe to its end, or a named pipe or a growing file until `stop` says so.
    /// It fails if the input cannot be read, or as `tell` does.
    pub fn follow(
        &mut self,
        input: &Path,
        stop: &dyn Fn() -> bool,
        tell: &mut dyn FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        let feed = Feed::open(input, self.clock.clone())?;
        let mut end = None;
        while end.is_none() && !stop() {
            match feed.news.recv_timeout(TICK) {
                Ok(News::Capture) => {
                    self.status.captures += 1;
                    self.pace.start_capture();
                }
                Ok(News::Batch(batch)) => self.hear_batch(&batch),
                Ok(News::Trouble(trouble)) => self.note(trouble),
                Ok(News::End(result)) => end = Some(result.map_err(|it| it.about(input.display()))),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    end = Some(Err(Error::input("the thread that reads the input has failed")));
                }
            }
            self.tick().into_iter().try_for_each(&mut *tell)?;
        }
        self.review((self.clock)());
        self.keep(true);
        self.take_events().into_iter().try_for_each(tell)?;
        end.unwrap_or(Ok(()))
    }

    /// Does what is due, and hands out what has happened. Call it several times a second.
    pub fn tick(&mut self) -> Vec<Event> {
        self.take_up_files();
        let (now, time) = (Instant::now(), (self.clock)());
        self.pace.wait(now - std::mem::replace(&mut self.ticked, now));
        let silence = self.settings.silence;
        if now - self.last_sib1 >= silence {
            self.alerts.raise(SILENT, Subject::Nobody, time, Cause::Silence(silence));
        }
        self.sweep(time);
        self.check_lists();
        self.keep(false);
        if self.last_heartbeat.is_none_or(|last| now - last >= self.settings.heartbeat) {
            self.last_heartbeat = Some(now);
            self.tell(Event::Heartbeat(self.status()));
        }
        self.take_events()
    }

    pub fn status(&self) -> Status {
        Status { alerts: self.alerts.standing().count(), lists: self.lists(), ..self.status }
    }

    fn tell(&mut self, event: Event) {
        self.events.extend(self.alerts.changes.drain(..).map(Event::Alert));
        self.events.push(event);
    }

    fn take_events(&mut self) -> Vec<Event> {
        self.events.extend(self.alerts.changes.drain(..).map(Event::Alert));
        std::mem::take(&mut self.events)
    }

    fn note(&mut self, trouble: Trouble) {
        match &trouble {
            Trouble::Damage | Trouble::Abandoned(_) => self.status.unreadable += 1,
            Trouble::Unreadable(gap) => {
                let has_room = self.told_reasons.len() < MAX_REASONS;
                if !(has_room && self.told_reasons.insert(gap.why.to_string())) {
                    return;
                }
            }
            Trouble::Cut | Trouble::NotHex(..) => {}
        }
        self.tell(Event::Input(trouble));
    }

    fn take_up_files(&mut self) {
        for notice in self.files.refresh(&mut self.verifier) {
            if !matches!(notice, Notice::Rollback(_)) {
                self.tell(Event::Trust(notice));
            }
        }
        self.keeper.add_lists(self.files.take_new_lists());
    }

    /// One for each PKG. Of two with one number, it is the one that lasts longer.
    fn lists(&self) -> Vec<ListInForce> {
        let mut lists = BTreeMap::new();
        for list in self.files.trust().lists() {
            let (pkg, number, next_update) = (list.authority, list.number, list.next_update);
            let held = lists.entry(pkg).or_insert(ListInForce { pkg, number, next_update });
            held.next_update = held.next_update.max(next_update);
        }
        lists.into_values().collect()
    }

    fn check_lists(&mut self) {
        let (time, in_force) = ((self.clock)(), self.lists());
        let latest = self.pace.latest().map_or(time, |latest| latest.max(time));
        for pkg in self.files.enforced().lists.iter().map(|list| list.authority) {
            let (subject, list) = (Subject::Pkg(pkg), in_force.iter().find(|list| list.pkg == pkg));
            let listed = || Cause::Listed(list.map(|list| list.number));
            match self.files.rollbacks().iter().find(|rollback| rollback.pkg == pkg) {
                Some(&back) => {
                    self.alerts.raise(LIST_ROLLBACK, subject, time, Cause::Rollback(back))
                }
                None => self.alerts.clear(LIST_ROLLBACK, subject, time, listed()),
            }
            match list.filter(|list| list.next_update < latest) {
                Some(&list) => self.alerts.raise(LIST_OVERDUE, subject, time, Cause::Overdue(list)),
                None => self.alerts.clear(LIST_OVERDUE, subject, time, listed()),
            }
        }
    }

    /// Raises and clears what time alone decides, if enough of it has passed.
    fn sweep(&mut self, time: Timestamp) {
        let Settings { silence, clear_after, .. } = self.settings;
        let every = (silence.min(clear_after) / 4).min(Duration::from_secs(1));
        if self.pace.elapsed - self.swept < every {
            return;
        }
        self.swept = self.pace.elapsed;
        self.review(time);
        self.alerts.sweep((time, self.pace.listened));
        for name in self.roll.silent(self.pace.elapsed, silence) {
            self.alerts.raise(SILENT, Subject::Cell(name), time, Cause::Silence(silence));
        }
    }

    fn review(&mut self, time: Timestamp) {
        for finding in self.lookout.review(&self.roll, &self.pace) {
            if self.counts(finding.plmn, finding.cell) {
                self.see_finding(finding, time);
            }
        }
    }

    fn hear_batch(&mut self, batch: &Batch) {
        self.take_up_files();
        self.status.frames += batch.frames;
        self.status.unreadable += batch.unreadable;
        let mut messages = Vec::new();
        for (.., broadcast) in &batch.broadcasts {
            if let Broadcast::Sib1(message) = broadcast {
                messages.push(&message[..]);
            }
        }
        let checked = self.verifier.checker().check(&mut self.memory, &messages);
        let mut index = 0;
        for (frame, arrival, broadcast) in &batch.broadcasts {
            let time = Timestamp::from_nanos(arrival.time.nanos() + self.settings.clock_offset);
            let arrival = Arrival { time, ..*arrival };
            match broadcast {
                Broadcast::Mib(mib) => self.hear_mib(*frame, arrival, *mib),
                Broadcast::Sib1(message) => {
                    self.hear_sib1(*frame, arrival, message, checked.get(index));
                    index += 1;
                }
            }
        }
    }

    fn hear_mib(&mut self, frame: u64, arrival: Arrival, mib: Mib) {
        self.verifier.hear_mib(mib, arrival);
        if let Some(finding) = self.lookout.mib(frame, arrival, mib)
            && self.counts(finding.plmn, finding.cell)
        {
            self.see_finding(finding, arrival.time);
        }
    }

    fn hear_sib1(&mut self, frame: u64, arrival: Arrival, message: &[u8], checked: Checked<'_>) {
        let time = arrival.time;
        self.pace.sib1(time);
        let judgement = self.verifier.judge(checked, arrival);
        let findings = match checked.decoded() {
            Ok(sib1) => self.lookout.sib1(frame, arrival, sib1, message),
            Err(_) => Vec::new(),
        };
        if let Some(outcome) = self.settings.policy.apply(checked.networks(), judgement) {
            let names = &checked.networks().names;
            self.note_life(names, time);
            self.see_outcome(&outcome, names, time);
            findings.into_iter().for_each(|finding| self.see_finding(finding, time));
        }
        self.sweep(time);
    }

    /// Ends the silence of the input, and of these cells.
    fn note_life(&mut self, names: &[(Plmn, CellId)], time: Timestamp) {
        (self.last_sib1, self.keeper.last_sib1) = (Instant::now(), Some(time));
        self.alerts.clear(SILENT, Subject::Nobody, time, Cause::HeardAgain);
        for &(plmn, cell) in names {
            for name in self.roll.hear(plmn, cell, self.pace.elapsed).into_iter().flatten() {
                self.alerts.clear(SILENT, Subject::Cell(name), time, Cause::HeardAgain);
            }
        }
    }

    fn see_outcome(&mut self, outcome: &Outcome, names: &[(Plmn, CellId)], time: Timestamp) {
        let (judgement, verdict) = (&outcome.judgement, outcome.judgement.verdict());
        let named = judgement.plmn().zip(judgement.cell());
        if let Some((plmn, cell)) = named.filter(|_| judgement.signed().is_some()) {
            self.roll.note_signature(plmn, cell);
        }
        self.status.verdicts[verdict.rank()] += 1;
        if outcome.passed {
            return;
        }
        self.status.failed += 1;
        let is_unmet = verdict == Verdict::Valid || self.settings.policy.allow.contains(&verdict);
        let name = if is_unmet { UNMET } else { verdict.name() };
        // A forger cannot hide behind a made-up cell that it lists first.
        let mut all = named.into_iter().chain(names.iter().copied());
        let known = all.find(|&(plmn, cell)| self.roll.known(plmn, cell).is_some());
        let who = known.or(named).map_or(Who::Nobody, |(plmn, cell)| self.who(plmn, cell));
        let cause = || Cause::Verdict(outcome.reason().unwrap_or_default().into());
        self.alerts.see(name, who, (time, self.pace.listened), cause);
    }

    fn see_finding(&mut self, Finding { check, plmn, cell, detail, .. }: Finding, time: Timestamp) {
        let (who, when) = (self.who(plmn, cell), (time, self.pace.listened));
        self.alerts.see(check.name, who, when, || Cause::Finding(detail, check.benign));
    }

    fn who(&self, plmn: Plmn, cell: CellId) -> Who {
        self.roll.known(plmn, cell).map_or(Who::Stranger(plmn, cell), |name| Who::Known(name, plmn))
    }

    fn counts(&self, plmn: Plmn, cell: CellId) -> bool {
        roll::counts(&self.settings.policy, (Some(plmn), cell))
    }
}
