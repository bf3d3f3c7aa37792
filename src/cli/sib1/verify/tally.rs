//! What is kept of one input's verdicts. Its size has a bound, however long the input is.

use std::collections::BTreeSet;

use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::Verdict;
use fgauth_core::sib1::verifier::Outcome;
use foldhash::HashMap;

use super::Offset;
use crate::Timestamp;
use crate::host::report::Timeline;

/// Cells with a good signature, and cells with none, that get a table of their own. The second
/// kind costs an attacker nothing, so it has its own limit and cannot crowd out the first.
const MAX_PROVEN_CELLS: usize = 20_000;
const MAX_UNPROVEN_CELLS: usize = 2000;
const MAX_FRAMES_NAMED: usize = 8;
/// In a table of this many rows, a new reason joins the first row of its verdict.
const MAX_ROWS_BY_REASON: usize = 10;

/// Whose SIB1s a table counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Subject {
    Cell(Plmn, CellId),
    /// Those that are too damaged to name a cell.
    Nameless,
    /// Those of the cells past the limit.
    Others,
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Cell(plmn, cell) => write!(f, "cell {cell} of {plmn}"),
            Self::Nameless => f.write_str("SIB1s that name no cell"),
            Self::Others => f.write_str("further cells, too many to list"),
        }
    }
}

/// The SIB1s of one cell that have one verdict, and that all passed or all failed.
pub(super) struct Row {
    pub verdict: Verdict,
    pub passed: bool,
    pub count: u64,
    /// The first few frames, and the reason of the very first.
    frames: Vec<u64>,
    pub reason: String,
    pub timeline: Timeline,
}

impl Row {
    pub fn frames(&self) -> String {
        fgauth_core::text::joined(&self.frames, ", ")
            + if self.count > self.frames.len() as u64 { ", ..." } else { "" }
    }
}

#[derive(Default)]
pub(super) struct Tally {
    pub verdicts: [u64; Verdict::ALL.len()],
    pub failed: u64,
    /// The SIB1s that `--plmn` or `--cell` left out.
    pub skipped: u64,
    /// Whether a signal left the rest of a file unread.
    pub stopped: bool,
    /// Why the input may hold a SIB1 that was not judged.
    pub incomplete: Option<String>,
    /// Those of `--cell` that a SIB1 has named.
    pub wanted_cells: BTreeSet<CellId>,
    pub first_time: Option<Timestamp>,
    pub last_time: Option<Timestamp>,
    cells: HashMap<Subject, Vec<Row>>,
    /// How many of those were opened by a good signature.
    proven: usize,
    /// The least and the most, in ms, by which a good signature arrived after its signing time.
    lateness: Option<(i64, i64)>,
    any_in_time: bool,
}

impl Tally {
    pub fn judged(&self) -> u64 {
        self.verdicts.iter().sum()
    }

    pub fn has_passed(&self) -> bool {
        self.judged() > 0 && self.failed == 0 && !self.stopped && self.incomplete.is_none()
    }

    pub fn add(&mut self, frame: u64, time: Timestamp, outcome: &Outcome, keep_timeline: bool) {
        let (judgement, passed) = (&outcome.judgement, outcome.passed);
        let verdict = judgement.verdict();
        self.verdicts[verdict.rank()] += 1;
        self.failed += u64::from(!passed);
        self.first_time = Some(self.first_time.map_or(time, |first| first.min(time)));
        self.last_time = self.last_time.max(Some(time));
        if let Some(header) = judgement.signed() {
            let late = time.unix_millis() - header.signed_at().unix_millis();
            self.lateness = Some(
                self.lateness
                    .map_or((late, late), |(least, most)| (least.min(late), most.max(late))),
            );
            self.any_in_time |=
                verdict > Verdict::Stale || (0..header.window_ms.into()).contains(&late);
        }

        let mut subject = judgement
            .plmn()
            .zip(judgement.cell())
            .map_or(Subject::Nameless, |(plmn, cell)| Subject::Cell(plmn, cell));
        let rows = match self.cells.get_mut(&subject) {
            Some(rows) => rows,
            None => {
                match judgement.signed() {
                    Some(_) if self.proven < MAX_PROVEN_CELLS => self.proven += 1,
                    None if self.cells.len() - self.proven < MAX_UNPROVEN_CELLS => {}
                    _ => subject = Subject::Others,
                }
                self.cells.entry(subject).or_insert_with(|| Vec::with_capacity(1))
            }
        };
        // Up to here the reasons are of a few kinds, and later ones differ from frame to frame.
        let by_reason = verdict <= Verdict::CellMismatch && rows.len() < MAX_ROWS_BY_REASON;
        let fits = |row: &Row| {
            (row.verdict, row.passed) == (verdict, passed)
                && (!by_reason || judgement.reason() == Some(&row.reason))
        };
        let at = rows.iter().position(fits).unwrap_or_else(|| {
            rows.push(Row {
                verdict,
                passed,
                count: 0,
                frames: Vec::new(),
                reason: outcome.reason().unwrap_or_default().into(),
                timeline: Timeline::default(),
            });
            rows.len() - 1
        });
        let row = &mut rows[at];
        row.count += 1;
        row.frames.extend((row.frames.len() < MAX_FRAMES_NAMED).then_some(frame));
        if keep_timeline {
            row.timeline.add(time);
        }
    }

    /// Each cell with its rows, `valid` first. Cells with a failure come first, and among those
    /// the ones that also sign, since there someone may be posing as the cell.
    pub fn cells(&self) -> Vec<(Subject, Vec<&Row>)> {
        let mut cells: Vec<_> = self
            .cells
            .iter()
            .map(|(subject, rows)| (*subject, rows.iter().collect::<Vec<_>>()))
            .collect();
        for (_, rows) in &mut cells {
            rows.sort_by_key(|row| (row.verdict != Verdict::Valid, row.verdict, !row.passed));
        }
        cells.sort_by_key(|(subject, rows)| {
            (
                rows.iter().all(|row| row.passed),
                rows.iter().all(|row| row.verdict <= Verdict::BadSignature),
                *subject,
            )
        });
        cells
    }

    /// What to add to the frames' times, if every good signature is early or late by about as much.
    pub fn clock_error(&self) -> Option<Offset> {
        let (least, most) = self.lateness.filter(|_| !self.any_in_time)?;
        let untimely = [Verdict::Stale, Verdict::Future, Verdict::KeyExpired, Verdict::PkgExpired]
            .iter()
            .any(|verdict| self.verdicts[verdict.rank()] > 0);
        (untimely && most - least <= 1000).then_some(Offset(-i128::from(least) * 1_000_000))
    }
}
