//! Which SIB1s count, and which of those pass.

use std::borrow::Cow;
use std::fmt;

use super::{Coverage, Judgement};
use crate::nr::{CellId, Plmn};
use crate::sib1::{Networks, Verdict};
use crate::text::joined;

/// What a signature can cover beside SIB1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Mib,
    Radio,
}

#[derive(Default)]
pub struct Policy {
    /// The verdicts that pass beside `valid`. Every one that applies to a SIB1 has to be here.
    pub allow: Vec<Verdict>,
    /// What has to be both signed and captured, and to match, in a SIB1 with a good signature.
    pub require: Vec<Part>,
    /// The one network, and the cells, whose SIB1s count.
    pub plmn: Option<Plmn>,
    pub cells: Vec<CellId>,
}

/// A judgement, and what a policy makes of it.
pub struct Outcome {
    /// Its verdict is the first that is not allowed, if there is one.
    pub judgement: Judgement,
    pub passed: bool,
    /// What was required and not matched.
    unmet: Vec<Part>,
}

impl Policy {
    /// Gives `None` for a SIB1 that does not count. One that is too damaged to tell does.
    #[inline]
    pub fn apply(&self, networks: &Networks, mut judgement: Judgement) -> Option<Outcome> {
        let names = &networks.names;
        let mut cells = names.iter().map(|(_, cell)| *cell).chain(judgement.cell());
        let of_network = self.plmn.is_none_or(|plmn| names.iter().any(|name| name.0 == plmn));
        let of_cell = self.cells.is_empty() || cells.any(|cell| self.cells.contains(&cell));
        if !(names.is_empty() || of_network && of_cell) {
            return None;
        }
        let mut unmet = Vec::new();
        for &part in &self.require {
            if judgement.signed.is_some() && part.coverage(&judgement) != Coverage::Matched {
                unmet.push(part);
            }
        }
        // A window always ends before its key does.
        let has_expired =
            || judgement.failures.iter().any(|failure| failure.0 == Verdict::KeyExpired);
        let is_allowed = |verdict| {
            self.allow.contains(&if verdict == Verdict::Stale && has_expired() {
                Verdict::KeyExpired
            } else {
                verdict
            })
        };
        let forbidden = judgement.failures.iter().position(|(verdict, _)| !is_allowed(*verdict));
        if let Some(at @ 1..) = forbidden {
            judgement.failures[..=at].rotate_right(1);
        }
        let passed = unmet.is_empty() && forbidden.is_none();
        Some(Outcome { judgement, passed, unmet })
    }
}

impl Part {
    fn coverage(self, judgement: &Judgement) -> Coverage {
        if self == Self::Mib { judgement.mib } else { judgement.radio }
    }
}

impl Outcome {
    pub fn reason(&self) -> Option<Cow<'_, str>> {
        let unmet = |part: &Part| {
            let name = if *part == Part::Mib { "MIB" } else { "radio" };
            format!("the {name} is required, and is {}", part.coverage(&self.judgement).name())
        };
        match self.judgement.reason() {
            None if !self.unmet.is_empty() => {
                Some(joined(self.unmet.iter().map(unmet), "; ").into())
            }
            reason => reason.map(Cow::from),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.judgement.verdict())?;
        self.reason().map_or(Ok(()), |reason| write!(f, ": {reason}"))
    }
}
