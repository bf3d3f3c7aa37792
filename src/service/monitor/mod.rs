//! A verifier that stays up, and reports changes instead of frames. `docs/monitor.md` describes it.

mod alerts;
mod event;
mod feed;
mod frames;
mod keeper;
mod lookout;
mod on_air;
mod pace;
mod roll;
mod state;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::CellId;
use fgauth_core::sib1::verifier::{Memory, Policy};
use fgauth_core::sib1::{Verdict, Verifier, VerifyOptions};

pub(crate) use self::alerts::MAX_STRANGERS;
use self::alerts::{Alerts, Subject};
pub(crate) use self::event::{Alert, Cause, Event, ListInForce, Status, Task, Trouble};
use self::event::{LIST_OVERDUE, LIST_ROLLBACK, SILENT};
use self::feed::{Feed, News};
use self::keeper::Keeper;
use self::lookout::Lookout;
use self::on_air::{OnAir, Revoked};
use self::pace::Pace;
use self::roll::Roll;
use self::state::State;
use super::trust::{Notice, TrustFiles, TrustPaths};
use super::{Clock, TICK};
use crate::Timestamp;
use crate::survey::Inventory;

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
    on_air: OnAir,
    pace: Pace,
    alerts: Alerts,
    keeper: Keeper,
    status: Status,
    /// Those that have yet to be handed out. Later ones wait in `alerts`.
    events: Vec<Event>,
    told_reasons: BTreeSet<String>,
    told_overflow: bool,
    /// When the alerts were last swept, by the time elapsed.
    swept: Duration,
    ticked: Instant,
    last_sib1: Instant,
    last_heartbeat: Option<Instant>,
}

impl<'a> Monitor<'a> {
    /// Locks the state, and writes every file once, so that a bad path is found at the start.
    pub fn open(mut settings: Settings<'a>, clock: Clock) -> Result<Self> {
        let is_judged = |name| roll::counts(&settings.policy, name);
        if settings.inventory.is_some_and(|inventory| !inventory.cells().any(is_judged)) {
            return Err(Error::input("--plmn or --cell leaves out every cell of the inventory")
                .hint("check the networks in both; 001-01 and 001-001 differ"));
        }
        let (state, kept) = State::open(&settings.state)?;
        if let Some(metrics) = settings.metrics.as_ref().filter(|path| state.is_own(path)) {
            return Err(Error::input(format!("{} is a part of the state", metrics.display()))
                .hint("give --metrics another name, such as monitor.prom"));
        }
        let files = TrustFiles::resume(&settings.trust, kept.enforced)?;
        settings.options.memory.get_or_insert(VERIFIER_BYTES);
        let mut verifier = Verifier::new(files.trust().clone(), &settings.options);
        verifier.recall_keys(&kept.keys);
        let now = Instant::now();
        let mut monitor = Self {
            memory: Memory::default(),
            lookout: Lookout::new(&settings),
            roll: Roll::new(&settings, kept.heard, kept.signed),
            on_air: OnAir::new(settings.clear_after),
            pace: Pace::new(settings.silence, settings.clear_after),
            alerts: Alerts::new(settings.clear_after),
            keeper: Keeper::new(state, clock()),
            status: Status::default(),
            events: Vec::new(),
            told_reasons: BTreeSet::new(),
            told_overflow: false,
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
                    self.lookout.start_capture(self.status.captures);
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
        let (now, time) = (Instant::now(), (self.clock)());
        self.pace.wait(now - std::mem::replace(&mut self.ticked, now));
        self.take_up_files();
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
        Status {
            alerts: self.alerts.standing().count(),
            lists: self.lists(),
            refused_files: self.files.refused(),
            failing: self.keeper.failing.clone(),
            ..self.status
        }
    }

    /// The cells that ought to be heard, and have not been in this run.
    pub fn missing(&self) -> Vec<CellId> {
        self.roll.missing().map(|(_, cell)| cell).collect()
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
            Trouble::Cut | Trouble::NotHex(..) | Trouble::Crowded => {}
        }
        self.tell(Event::Input(trouble));
    }

    fn take_up_files(&mut self) {
        let mut has_changed = false;
        for notice in self.files.refresh(&mut self.verifier) {
            has_changed |= matches!(notice, Notice::Taken { .. });
            if !matches!(notice, Notice::Rollback(_)) {
                self.tell(Event::Trust(notice));
            }
        }
        self.keeper.add_lists(self.files.take_new_lists());
        if has_changed && !self.settings.policy.allow.contains(&Verdict::Revoked) {
            let revoked = self.on_air.take_revoked(&mut self.verifier, self.pace.elapsed);
            for Revoked { plmn, cell, time, reason } in revoked {
                let (who, when) = (self.who(plmn, cell), (time, self.pace.listened));
                self.alerts.see(Verdict::Revoked.name(), who, when, || Cause::Verdict(reason));
            }
        }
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
        for pkg in self.files.enforced().lists.iter().map(|list| list.authority) {
            let (subject, list) = (Subject::Pkg(pkg), in_force.iter().find(|list| list.pkg == pkg));
            let listed = || Cause::Listed(list.map(|list| list.number));
            match self.files.rollbacks().iter().find(|rollback| rollback.pkg == pkg) {
                Some(&back) => {
                    self.alerts.raise(LIST_ROLLBACK, subject, time, Cause::Rollback(back))
                }
                None => self.alerts.clear(LIST_ROLLBACK, subject, time, listed()),
            }
            match list.filter(|list| list.next_update < time) {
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
        if self.lookout.is_due(self.pace.elapsed) {
            self.review(time);
        }
        self.alerts.sweep((time, self.pace.listened));
        for name in self.roll.silent(self.pace.elapsed, silence) {
            self.alerts.raise(SILENT, Subject::Cell(name), time, Cause::Silence(silence));
        }
    }
}
