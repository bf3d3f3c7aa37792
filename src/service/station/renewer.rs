//! Keeping every cell's key fresh, and saying how that goes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use fgauth_core::error::Error;
use fgauth_core::nr::CellId;
use fgauth_core::sib1::Anchor;
use fgauth_core::sib1::keyfile::Issued;

use super::Trouble;
use super::round::{Outcome, Round, installed};
use super::schedule::{Alarm, back_off, refresh};
use super::state::{State, Station};
use crate::Timestamp;
use crate::service::client::{Connection, Fault};
use crate::service::metrics::Metrics;
use crate::service::wire::MAX_REQUESTS;
use crate::service::{Clock, TICK};

/// Clocks that differ by more than this, beyond the time that the reply took, are reported.
const MAX_SKEW: Duration = Duration::from_secs(1);
/// A half-written key file of this age is no running command's.
const ABANDONED: Duration = Duration::from_secs(600);

pub(crate) struct Settings {
    pub state: PathBuf,
    pub out_dir: PathBuf,
    /// In place of the one that the station enrolled at.
    pub server: Option<String>,
    pub metrics: Option<PathBuf>,
}

pub(crate) enum Event {
    Renewed {
        key: Box<Issued>,
        file: PathBuf,
    },
    Failing {
        /// `None` if it is about all that were due.
        cell: Option<CellId>,
        trouble: Trouble,
        server: String,
        /// Of the installed key that ends first, if there is one.
        expiry: Option<Timestamp>,
        retry: Duration,
    },
    Recovered {
        after: Duration,
    },
    NewAnchor {
        key_id: u8,
    },
    /// The station's cells are now these.
    Cells(Vec<CellId>),
    ClockOff {
        ours: Timestamp,
        theirs: Timestamp,
    },
    /// Something went wrong that holds back no key.
    Warning(Error),
}

struct Outage {
    since: Instant,
    failures: u32,
    retry: Alarm,
}

pub(crate) struct Renewer {
    settings: Settings,
    clock: Clock,
    station: Station,
    anchor: Option<Anchor>,
    /// The cells that need nothing until `due`. So a refused cell does not use up the others' keys.
    fresh: BTreeSet<CellId>,
    due: Option<Alarm>,
    outage: Option<Outage>,
    keys: u64,
    failures: u64,
}

impl Renewer {
    pub fn new(settings: Settings, clock: Clock) -> Result<Self, Trouble> {
        let (_, station) = State::open(&settings.state)?.ok_or(Trouble::NotEnrolled)?;
        crate::service::sweep(&settings.out_dir, |draft| {
            draft.modified().is_ok_and(|time| clock().since(time.into()) > ABANDONED)
        });
        let (anchor, fresh, due, outage) = Default::default();
        Ok(Self { settings, clock, station, anchor, fresh, due, outage, keys: 0, failures: 0 })
    }

    /// Renews now and whenever it is due, until `stop` says so.
    pub fn follow(&mut self, stop: &dyn Fn() -> bool, tell: &mut dyn FnMut(Event)) {
        while !stop() {
            let now = (self.clock)();
            if self.due.take_if(|due| due.rings(now)).is_some() {
                self.fresh.clear();
                self.renew(tell);
            } else if self.outage.as_ref().map_or(self.due.is_none(), |it| it.retry.rings(now)) {
                self.renew(tell);
            }
            std::thread::sleep(TICK);
        }
    }

    /// Tries once for each cell that is not fresh.
    pub fn renew(&mut self, tell: &mut dyn FnMut(Event)) {
        let mut troubles = Vec::new();
        let visit = crate::service::runtime().map_err(Trouble::from).and_then(|runtime| {
            let visit = runtime.block_on(self.visit(&mut troubles, tell));
            // A name look-up that we gave up on may still be running.
            runtime.shutdown_background();
            visit
        });
        troubles.extend(visit.err().map(|trouble| (None, trouble)));

        let (now, lifetime) = ((self.clock)(), self.station.lifetime.0);
        if troubles.is_empty() {
            // A station with no cells asks again too.
            self.due.get_or_insert(Alarm::after(refresh(lifetime), now));
            if let Some(outage) = self.outage.take() {
                tell(Event::Recovered { after: outage.since.elapsed() });
            }
        } else {
            let (since, failures) = match &self.outage {
                Some(outage) => (outage.since, outage.failures.saturating_add(1)),
                None => (Instant::now(), 1),
            };
            let retry = back_off(failures, lifetime);
            self.outage = Some(Outage { since, failures, retry: Alarm::after(retry, now) });
            self.failures += 1;
            for (cell, trouble) in troubles {
                let stale = self.station.cells.iter().filter(|cell| !self.fresh.contains(cell));
                let concerned = stale.filter(|other| cell.is_none_or(|cell| cell == **other));
                let expiry = concerned.filter_map(|cell| self.expiry(*cell)).min();
                tell(Event::Failing { cell, trouble, server: self.server().into(), expiry, retry });
            }
        }
        if let Err(error) = self.save_metrics(now) {
            tell(Event::Warning(error));
        }
    }

    fn server(&self) -> &str {
        self.settings.server.as_ref().unwrap_or(&self.station.server)
    }

    fn expiry(&self, cell: CellId) -> Option<Timestamp> {
        installed(&self.settings.out_dir, cell, self.station.pkg).map(|key| key.expires())
    }

    /// What goes wrong for single cells is added to `troubles`.
    async fn visit(
        &mut self,
        troubles: &mut Vec<(Option<CellId>, Trouble)>,
        tell: &mut dyn FnMut(Event),
    ) -> Result<(), Trouble> {
        // Read for each visit, since the station may have enrolled again.
        let (state, station) = State::open(&self.settings.state)?.ok_or(Trouble::NotEnrolled)?;
        if station.token != self.station.token {
            self.fresh.clear();
        }
        self.station = station;
        let mut connection = Connection::open(self.server(), &self.station.credentials()).await?;
        self.catch_up(&mut connection, &state, tell).await?;

        let stale = self.station.cells.iter().filter(|cell| !self.fresh.contains(cell));
        let mut wanted: Vec<_> = stale.copied().collect();
        let (pkg, anchor, out_dir) = (self.station.pkg, &mut self.anchor, &self.settings.out_dir);
        let mut round = Round { connection, state: &state, pkg, anchor, out_dir, tell };
        // A cell comes back at most once, since its secret is then a new one.
        while !wanted.is_empty() {
            let cells: Vec<_> = wanted.drain(..wanted.len().min(MAX_REQUESTS)).collect();
            for (cell, outcome) in round.renew(&cells).await? {
                match outcome {
                    Outcome::Renewed(left) => {
                        let alarm = Alarm::after(refresh(left), (self.clock)());
                        self.due = Some(alarm.or_earlier(self.due));
                        self.fresh.insert(cell);
                        self.keys += 1;
                    }
                    Outcome::DrawAgain => wanted.push(cell),
                    Outcome::Failed(trouble) => troubles.push((Some(cell), trouble)),
                }
            }
        }
        Ok(())
    }

    /// Learns the station's cells, the lifetime and the server's time.
    async fn catch_up(
        &mut self,
        connection: &mut Connection,
        state: &State,
        tell: &mut dyn FnMut(Event),
    ) -> Result<(), Trouble> {
        let asked = (self.clock)();
        let reply = connection.keys(Vec::new()).await?;
        let (ours, theirs) = ((self.clock)(), reply.time);
        if !(asked - MAX_SKEW..=ours + MAX_SKEW).contains(&theirs) {
            tell(Event::ClockOff { ours, theirs });
        }
        let (station, cells) = (&mut self.station, reply.cells.ok_or(Fault::Garbled)?);
        if (&cells, reply.lifetime) == (&station.cells, station.lifetime) {
            return Ok(());
        }
        if cells != station.cells {
            let kept = BTreeSet::from_iter(&cells);
            station.cells.retain(|cell| !kept.contains(cell));
            state.forget_secrets(&station.cells)?;
            tell(Event::Cells(cells.clone()));
        }
        (station.cells, station.lifetime) = (cells, reply.lifetime);
        Ok(state.save_station(station)?)
    }

    fn save_metrics(&self, now: Timestamp) -> Result<(), Error> {
        let Some(path) = &self.settings.metrics else { return Ok(()) };
        let mut metrics = Metrics::default();
        metrics.one("station_updated_timestamp_seconds", "When this file was written.", now.secs());
        metrics.one("station_keys_total", "Keys installed.", self.keys);
        metrics.one("station_failures_total", "Tries that failed.", self.failures);
        metrics.one(
            "station_failing",
            "1 if the last try failed.",
            u8::from(self.outage.is_some()),
        );
        let expiry = |cell: &CellId| (*cell, self.expiry(*cell).map_or(0, Timestamp::secs));
        metrics.by(
            "cell",
            "station_key_expiry_timestamp_seconds",
            "When the installed key expires, or 0 if there is none.",
            self.station.cells.iter().map(expiry),
        );
        metrics.save(path)
    }
}
