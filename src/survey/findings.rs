//! The named checks. None of them proves an attack, so each states its innocent explanations.

use std::fmt;
use std::sync::Arc;

use fgauth_core::nr::{CellId, Plmn};
use serde::Serialize;

use super::FieldChange;
use crate::Timestamp;

/// How seldom a finding has an innocent cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    /// Honest networks do this as a matter of course.
    Low,
    /// Honest networks do this by mistake, or when they are rebuilt.
    Medium,
    /// Honest networks hardly do this.
    High,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        })
    }
}

#[derive(Clone, Copy, Debug, Eq)]
pub(crate) struct Check {
    pub name: &'static str,
    pub severity: Severity,
    pub benign: &'static str,
}

impl PartialEq for Check {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// One frame of one input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub file: Arc<str>,
    pub frame: u64,
    pub time: Timestamp,
}

impl Place {
    /// How to refer to it in a sentence about `here`.
    pub fn cited_from(&self, here: &Self) -> String {
        if self.file == here.file {
            format!("frame {}", self.frame)
        } else {
            format!("frame {} of {}", self.frame, self.file)
        }
    }
}

#[derive(Clone)]
pub(crate) struct Finding {
    pub check: Check,
    pub plmn: Plmn,
    pub cell: CellId,
    pub detail: String,
    /// The frame that shows it.
    pub at: Place,
    /// The first frame of the SIB1 that this one is held against, if any.
    pub earlier: Option<Place>,
    /// How the cell's SIB1 differs from that one.
    pub fields: Vec<FieldChange>,
}

impl Finding {
    pub(super) fn new(check: Check, plmn: Plmn, cell: CellId, detail: String, at: Place) -> Self {
        Self { check, plmn, cell, detail, at, earlier: None, fields: Vec::new() }
    }
}

/// A cell's SIB1 has given way to another. That is ordinary, and no finding.
#[derive(Clone)]
pub(crate) struct Change {
    pub plmn: Plmn,
    pub cell: CellId,
    pub at: Place,
    /// The first frame of the old SIB1.
    pub earlier: Place,
    pub fields: Vec<FieldChange>,
    /// Whether it is back at an earlier SIB1, after `sib1-alternates` has been raised for another.
    pub returns: bool,
}

pub(crate) const TAC_CHANGED: Check = Check {
    name: "tac-changed",
    severity: Severity::Medium,
    benign: "the operator replanned its tracking areas, or the cell moves, as a satellite's does",
};
pub(crate) const SEVERAL_RADIOS: Check = Check {
    name: "several-radios",
    severity: Severity::Medium,
    benign: "the cell was given a new PCI or frequency, a repeater shifts it, or two lab cells \
             share a default identity",
};
pub(crate) const SIB1_ALTERNATES: Check = Check {
    name: "sib1-alternates",
    severity: Severity::Medium,
    benign: "a change was rolled back, on-demand system information is switched on and off, or \
             two lab cells share a default identity",
};
pub(crate) const BARRING_FLIPS: Check = Check {
    name: "barring-flips",
    severity: Severity::Low,
    benign: "maintenance, a restart, congestion, the loss of the link to the core, energy saving, \
             or a neighbour's MIB in a capture without PCIs",
};
pub(crate) const SIGNING_STOPPED: Check = Check {
    name: "signing-stopped",
    severity: Severity::High,
    benign: "the cell's key expired before the next one arrived, or its signer was switched off",
};
pub(crate) const RADIO_SHARED: Check = Check {
    name: "radio-shared",
    severity: Severity::High,
    benign: "two cells within range of each other were given one PCI by mistake, two lab cells \
             share a default PCI, or the capture is of a link that serves far-apart cells",
};
pub(crate) const BAND_MISMATCH: Check = Check {
    name: "band-mismatch",
    severity: Severity::High,
    benign: "a repeater or a converter shifts the cell's frequency, a lab cell is set up wrongly, \
             or the log gives the frequency of another cell",
};
pub(crate) const LURE: Check = Check {
    name: "lure",
    severity: Severity::High,
    benign: "an indoor, temporary or test cell, or another maker's, is set up unlike its \
             neighbours, or too few of the network's cells were heard to know what is usual",
};
pub(super) const NOT_IN_INVENTORY: Check = Check {
    name: "not-in-inventory",
    severity: Severity::Medium,
    benign: "the cell is new or temporary, or the inventory covers only part of the network",
};
pub(super) const INVENTORY_MISMATCH: Check = Check {
    name: "inventory-mismatch",
    severity: Severity::Medium,
    benign: "the inventory is out of date, or gives the carrier's ARFCN and not the SSB's",
};

pub(crate) const ALL: [Check; 10] = [
    TAC_CHANGED,
    SEVERAL_RADIOS,
    SIB1_ALTERNATES,
    BARRING_FLIPS,
    SIGNING_STOPPED,
    RADIO_SHARED,
    BAND_MISMATCH,
    LURE,
    NOT_IN_INVENTORY,
    INVENTORY_MISMATCH,
];
