//! The findings that a scenario should raise, from who sends what. No message is read for this.

use std::collections::{HashMap, HashSet};

use fgauth_core::nr::{CellId, Radio};

use super::attack::Kind;
use super::cell::{Cell, Settings};
use crate::survey::findings::{
    BAND_MISMATCH, BARRING_FLIPS, LURE, RADIO_SHARED, SEVERAL_RADIOS, SIB1_ALTERNATES,
    SIGNING_STOPPED, TAC_CHANGED,
};
use crate::survey::{Check, bands};

pub(crate) struct ExpectedFinding {
    /// The first frame that shows it.
    pub frame: u64,
    pub check: Check,
    pub cell: CellId,
}

/// What has been sent under one identity.
struct History {
    last: Cell,
    radio: Option<Radio>,
    settings: Vec<Settings>,
}

/// Who has sent on one radio, in the receiver's present place.
struct Senders {
    first: CellId,
    last: CellId,
    all: HashSet<CellId>,
}

impl Senders {
    fn new(first: CellId) -> Self {
        Self { first, last: first, all: HashSet::from([first]) }
    }
}

pub(super) struct Story {
    /// Whether honest cells that share a PCI are far apart.
    driving: bool,
    identities: HashMap<CellId, History>,
    radios: HashMap<Radio, Senders>,
    told: HashSet<(&'static str, CellId)>,
}

impl Story {
    pub fn new(driving: bool) -> Self {
        Self { driving, identities: HashMap::new(), radios: HashMap::new(), told: HashSet::new() }
    }

    /// What a SIB1 in `frame` should raise, with the MIB before it. Each is told once for a cell.
    pub fn tell(&mut self, frame: u64, cell: Cell, attack: Option<Kind>) -> Vec<ExpectedFinding> {
        let new = || History { last: cell, radio: None, settings: Vec::new() };
        let history = self.identities.entry(cell.id).or_insert_with(new);
        let (last, settings) = (history.last, cell.settings());
        let known = history.settings.contains(&settings);
        // A MIB names no cell, so it shows this by itself only on the radio of the last SIB1.
        let mib_flips = last.bars_by_mib() != cell.bars_by_mib() && last.radio == cell.radio;
        let moved = history.radio.zip(cell.radio).is_some_and(|(was, now)| was != now);
        let outside = cell.radio.is_some_and(|radio| bands::is_outside(cell.band, radio));
        let mut shown = vec![
            (mib_flips, frame - 1, BARRING_FLIPS, cell.id),
            (last.tac != cell.tac, frame, TAC_CHANGED, cell.id),
            (moved, frame, SEVERAL_RADIOS, cell.id),
            (known && last.settings() != settings, frame, SIB1_ALTERNATES, cell.id),
            (last.barring != cell.barring, frame, BARRING_FLIPS, cell.id),
            (last.signed && !cell.signed, frame, SIGNING_STOPPED, cell.id),
            (outside, frame, BAND_MISMATCH, cell.id),
            (attack == Some(Kind::Lure), frame, LURE, cell.id),
        ];
        history.settings.extend((!known).then_some(settings));
        (history.last, history.radio) = (cell, cell.radio.or(history.radio));
        if let Some(intruder) = self.intruder(cell, attack.is_none()) {
            shown.push((true, frame, RADIO_SHARED, intruder));
        }
        let mut findings = Vec::new();
        for (holds, frame, check, cell) in shown {
            if holds && self.told.insert((check.name, cell)) {
                findings.push(ExpectedFinding { frame, check, cell });
            }
        }
        findings
    }

    /// If `cell` takes its radio back from another, the one of the two that was not there first.
    fn intruder(&mut self, cell: Cell, honest: bool) -> Option<CellId> {
        let senders = self.radios.entry(cell.radio?).or_insert_with(|| Senders::new(cell.id));
        if self.driving && honest && senders.first != cell.id {
            *senders = Senders::new(cell.id);
        }
        let before = std::mem::replace(&mut senders.last, cell.id);
        let returns = !senders.all.insert(cell.id) && before != cell.id;
        returns.then_some(if cell.id == senders.first { before } else { cell.id })
    }
}
