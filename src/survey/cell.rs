//! What is kept of each cell.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use arrayvec::ArrayVec;
use fgauth_core::nr::{Plmn, Radio};
use fgauth_core::sib1::NpnId;
use fgauth_core::sib1::block::GROWTH;
use fgauth_core::sib1::message::MAX_BYTES;
use fgauth_core::sib1::tbs::Tbs;
use fgauth_core::text::joined;

use super::barring::Barring;
use super::findings::{Check, Place};
use super::lure::Pose;
use super::version::{Content, Version};
use crate::Timestamp;

/// How many of a cell's radios are kept, and how many of its earlier versions of SIB1.
const KEPT_RADIOS: usize = 4;
const KEPT_VERSIONS: usize = 8;
/// A version that was heard this often is as well established as any.
const ESTABLISHED: u8 = 16;
/// TS 38.331 §6.4, maxTAC.
const MAX_TACS: usize = 12;

/// A satellite's cell can be in several tracking areas, and one that only aids another is in none.
/// They are in ascending order.
pub(super) type Tacs = ArrayVec<u32, MAX_TACS>;

pub(crate) fn tacs_text(tacs: &[u32]) -> String {
    if tacs.is_empty() {
        return "none".into();
    }
    joined(tacs.iter().map(|tac| format!("{tac:#08x}")), " ")
}

/// A public network, or a non-public one within a PLMN.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Network {
    pub plmn: Plmn,
    pub npn: Option<NpnId>,
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.npn {
            None => write!(f, "{}", self.plmn),
            Some(NpnId::Nid(nid)) => write!(f, "{}/nid:{nid:011x}", self.plmn),
            Some(NpnId::Cag(cag)) => write!(f, "{}/cag:{cag:08x}", self.plmn),
        }
    }
}

/// What one SIB1 says of one cell.
#[derive(Clone)]
pub(crate) struct Sighting {
    pub tacs: Tacs,
    /// The first band that it names.
    pub band: Option<u16>,
    pub radio: Option<Radio>,
    /// From the MIB, where that is certainly this cell's.
    pub barred: Option<bool>,
    /// Whether it is reserved for the operator's use.
    pub reserved: bool,
    pub has_block: bool,
    /// The length of the message without block or padding.
    pub(super) length: usize,
    /// The network's place in SIB1's lists, from 1, by which access control names it.
    pub(super) index: u16,
    pub(super) version: Arc<Version>,
}

impl Sighting {
    /// The bytes that are left in SIB1 with the block in it. Below zero, the block does not fit.
    pub fn room(&self) -> i64 {
        MAX_BYTES as i64 - (GROWTH + self.length) as i64
    }

    /// The transport block that it needs once it is signed, if any is large enough.
    pub fn signed_block_size(&self) -> Option<Tbs> {
        Tbs::once_signed(self.length)
    }

    /// What SIB1 bars in this network, beside `reserved`.
    pub fn barring(&self) -> Barring {
        let fields = if self.version.may_bar { self.version.fields() } else { None };
        fields.map(|sib1| Barring::of(&sib1, self.index)).unwrap_or_default()
    }

    /// Takes on `seen`. What the MIB said holds until another is heard.
    fn update(&mut self, seen: &Self) {
        *self = Self { barred: seen.barred.or(self.barred), ..seen.clone() };
    }
}

/// What one interface has seen of a cell. Each is a receiver of its own, with its own place and
/// clock, so a sighting is never held against another's.
pub(super) struct View {
    pub interface: u32,
    pub latest: Sighting,
    /// The first frame of the latest version's present run.
    pub since: Place,
    pub last_radio: Option<Radio>,
    /// Whether this is the latest version's first run.
    pub is_new: bool,
    /// How often the latest version was heard, up to [`ESTABLISHED`].
    heard: u8,
    /// The versions before the latest, the newest last, each with that count.
    earlier: ArrayVec<(Content, u8), KEPT_VERSIONS>,
    pub pose: Pose,
}

impl View {
    pub fn new(interface: u32, seen: &Sighting, at: &Place, number: u64) -> Self {
        Self {
            interface,
            latest: seen.clone(),
            since: at.clone(),
            last_radio: None,
            is_new: true,
            heard: 0,
            earlier: ArrayVec::new(),
            pose: Pose::new(seen, at, number),
        }
    }

    pub fn differs(&self, seen: &Sighting) -> bool {
        seen.version.content != self.latest.version.content
    }

    /// Whether `seen` is a return to a version from before the latest.
    pub fn returns_to(&self, seen: &Sighting) -> bool {
        self.place_of(seen).is_some()
    }

    fn place_of(&self, seen: &Sighting) -> Option<usize> {
        self.earlier.iter().position(|(content, _)| *content == seen.version.content)
    }

    pub fn add(&mut self, seen: &Sighting, at: &Place, number: u64) {
        if self.differs(seen) {
            let known = self.place_of(seen).map(|place| self.earlier.remove(place).1);
            if self.earlier.is_full() {
                // The least heard goes, so that a sender of ever new SIB1s cannot push out the cell's own.
                let least = (0..KEPT_VERSIONS).min_by_key(|&place| self.earlier[place].1);
                self.earlier.remove(least.unwrap_or(0));
            }
            self.earlier.push((self.latest.version.content, self.heard));
            (self.since, self.is_new, self.heard) =
                (at.clone(), known.is_none(), known.unwrap_or(0));
        }
        self.heard = ESTABLISHED.min(self.heard + 1);
        self.last_radio = seen.radio.or(self.last_radio);
        self.pose.add(seen, at, number);
        self.latest.update(seen);
    }
}

/// The findings that have been made for a cell, each with the time at which it last was.
#[derive(Default)]
pub(super) struct Reported(Vec<(&'static str, Timestamp)>);

impl Reported {
    /// Whether the finding may be made now. With no `interval`, each is made once.
    pub fn is_due(&self, check: Check, now: Timestamp, interval: Option<Duration>) -> bool {
        let Some(&(_, then)) = self.0.iter().find(|(name, _)| *name == check.name) else {
            return true;
        };
        interval.is_some_and(|interval| now.since(then).max(then.since(now)) >= interval)
    }

    pub fn has(&self, check: Check) -> bool {
        self.0.iter().any(|(name, _)| *name == check.name)
    }

    pub fn add(&mut self, check: Check, now: Timestamp) {
        self.0.retain(|(name, _)| *name != check.name);
        self.0.push((check.name, now));
    }
}

/// What has been seen of one cell.
pub(crate) struct CellLog {
    pub latest: Sighting,
    pub radios: ArrayVec<Radio, KEPT_RADIOS>,
    /// The input in which it was first heard.
    pub file: Arc<str>,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    pub sib1: u64,
    pub with_block: u64,
    /// How often its SIB1 gave way to a new one.
    pub changes: u64,
    /// The number of its last SIB1, among all that the survey has had.
    pub(super) last_number: u64,
    pub(super) views: Vec<View>,
    pub(super) reported: Reported,
}

impl CellLog {
    pub(super) fn new(seen: &Sighting, at: &Place) -> Self {
        Self {
            latest: seen.clone(),
            radios: ArrayVec::new(),
            file: Arc::clone(&at.file),
            first_seen: at.time,
            last_seen: at.time,
            sib1: 0,
            with_block: 0,
            changes: 0,
            last_number: 0,
            views: Vec::new(),
            reported: Reported::default(),
        }
    }

    pub(super) fn add(&mut self, seen: &Sighting, now: Timestamp, number: u64) {
        self.radios.extend(
            seen.radio.filter(|radio| !self.radios.is_full() && !self.radios.contains(radio)),
        );
        self.latest.update(seen);
        (self.first_seen, self.last_seen) = (self.first_seen.min(now), self.last_seen.max(now));
        self.sib1 += 1;
        self.with_block += u64::from(seen.has_block);
        self.last_number = number;
    }

    /// Whether one row of a table can stand for both.
    pub(super) fn reads_like(&self, other: &Self) -> bool {
        let row = |log: &Self| {
            let Sighting { barred, reserved, .. } = log.latest;
            let counts = (log.last_number, log.sib1, log.with_block, log.changes);
            (log.first_seen, counts, barred, reserved, log.radios.clone(), log.latest.tacs.clone())
        };
        row(self) == row(other) && self.latest.barring().fields() == other.latest.barring().fields()
    }
}
