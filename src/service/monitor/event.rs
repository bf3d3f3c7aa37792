//! What a monitor hands out.

use std::time::Duration;

use fgauth_core::error::{Error, ParseError};
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::Verdict;
use fgauth_core::sib1::trust::Authority;
use serde::Serialize;

use crate::Timestamp;
use crate::capture::Gap;
use crate::service::trust::{Notice, Rollback};

/// The alerts that are named after no verdict and no finding.
pub(crate) const SILENT: &str = "silent";
pub(crate) const LIST_OVERDUE: &str = "list-overdue";
pub(crate) const LIST_ROLLBACK: &str = "list-rollback";
/// A SIB1 that fails for no verdict, but for what the policy requires.
pub(crate) const UNMET: &str = "unmet";

pub(crate) enum Event {
    /// No alert of an earlier run stands, unless it is raised again.
    Started {
        lists: Vec<ListInForce>,
    },
    Alert(Alert),
    Trust(Notice),
    Input(Trouble),
    Heartbeat(Status),
    Failing {
        task: Task,
        error: Error,
    },
    Recovered {
        task: Task,
    },
}

#[derive(Debug)]
pub(crate) struct Alert {
    /// That of the frame which decided it, or else the clock's.
    pub time: Timestamp,
    pub raised: bool,
    pub name: &'static str,
    pub plmn: Option<Plmn>,
    pub cell: Option<CellId>,
    pub pkg: Option<Authority>,
    pub cause: Cause,
}

/// Why an alert is raised, or cleared.
#[derive(Debug)]
pub(crate) enum Cause {
    /// The reason for a verdict.
    Verdict(String),
    /// The detail of a finding, and its innocent explanations.
    Finding(String, &'static str),
    /// The cell has signed with a key of this expiry, and now does not.
    Signed(Timestamp),
    /// It stands for unknown cells, of which there are too many to name.
    Crowd,
    Silence(Duration),
    Overdue(ListInForce),
    Rollback(Rollback),
    /// It has not been seen for a while.
    Gone {
        sightings: u64,
        last: Timestamp,
    },
    HeardAgain,
    /// The list in force, if the PKG is still believed.
    Listed(Option<u64>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ListInForce {
    pub pkg: Authority,
    pub number: u64,
    pub next_update: Timestamp,
}

/// A part of the input that was not judged.
pub(crate) enum Trouble {
    /// A writer stopped inside a record.
    Cut,
    Damage,
    /// The first such line of a capture.
    NotHex(u64, ParseError),
    /// Frames that may hold a SIB1. Each reason comes once.
    Unreadable(Gap),
    /// The rest of a capture.
    Abandoned(Error),
    /// Cells for whose history there was no room. It comes once.
    Crowded,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Task {
    State,
    Metrics,
}

/// The counts are since the start.
#[derive(Clone, Default)]
pub(crate) struct Status {
    pub captures: u64,
    pub frames: u64,
    /// Frames, lines and stretches of damage that may have held a SIB1.
    pub unreadable: u64,
    /// The SIB1s that count, by the rank of their verdict, and how many of them did not pass.
    pub verdicts: [u64; Verdict::ALL.len()],
    pub failed: u64,
    /// How many alerts stand now.
    pub alerts: usize,
    pub lists: Vec<ListInForce>,
    /// How many anchors and lists cannot be used now, and what cannot be written.
    pub refused_files: usize,
    pub failing: Vec<Task>,
}

impl Status {
    pub fn sib1(&self) -> u64 {
        self.verdicts.iter().sum()
    }
}
