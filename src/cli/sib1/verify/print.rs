//! Verdicts for people, as JSON and as CSV.

use std::borrow::Cow;

use fgauth_core::error::Result;
use fgauth_core::nr::Plmn;
use fgauth_core::sib1::verifier::{Checked, Outcome, Policy};
use fgauth_core::sib1::{Judgement, Verdict};
use fgauth_core::text::joined;
use serde::Serialize;
use serde_json::{Map, Value};

use super::tally::{Subject, Tally};
use super::{Offset, Verify};
use crate::Timestamp;
use crate::cli::input;
use crate::cli::output::{BAD, DOUBTFUL, GOOD, Output, Status};
use crate::cli::sib1::stream::{NpnRecord, Sib1Record, Stream, or_empty, plmns_of};
use crate::cli::table::{Table, csv_row};
use crate::host::text::counted;

/// The table for people stops here.
const MAX_CELLS_PRINTED: usize = 40;

/// A verdict, with a word on how it counts where that is not the obvious.
pub(super) fn label(verdict: Verdict, passed: bool) -> String {
    match (verdict == Verdict::Valid, passed) {
        (true, false) => format!("{verdict} (fails --require)"),
        (false, true) => format!("{verdict} (allowed)"),
        _ => verdict.to_string(),
    }
}

#[derive(Serialize)]
struct FrameRecord<'a> {
    #[serde(flatten)]
    common: Sib1Record<'a>,
    verdict: &'static str,
    reason: Option<Cow<'a, str>>,
    seq: Option<u32>,
    mib: &'static str,
    radio: &'static str,
    unvouched: &'a [Plmn],
    passed: bool,
    npn: Vec<NpnRecord>,
}

#[derive(Serialize)]
struct Summary {
    /// Without those that were left out, so that these and the verdicts add up.
    sib1: u64,
    verdicts: Map<String, Value>,
    failed: u64,
    skipped: u64,
    suggested_clock_offset: Option<String>,
    passed: bool,
}

pub(super) fn csv_header(out: &mut Output) -> Result<()> {
    csv_row(
        out,
        [
            "file",
            "frame",
            "time",
            "plmns",
            "cell",
            "length",
            "verdict",
            "reason",
            "seq",
            "mib",
            "radio",
            "unvouched",
            "passed",
        ],
    )
}

impl FrameRecord<'_> {
    fn print_csv(&self, out: &mut Output) -> Result<()> {
        let Sib1Record { file, frame, time, plmns, cell, length } = &self.common;
        let frame = [
            file.to_string(),
            frame.to_string(),
            time.to_string(),
            joined(plmns, " "),
            or_empty(*cell),
            or_empty(*length),
        ];
        let verdict = [
            self.verdict.into(),
            or_empty(self.reason.as_ref()),
            or_empty(self.seq),
            self.mib.into(),
            self.radio.into(),
            joined(self.unvouched, " "),
            self.passed.to_string(),
        ];
        csv_row(out, frame.iter().chain(&verdict))
    }
}

/// Reports on one input.
pub(super) struct Printer<'a> {
    options: &'a Verify,
    policy: &'a Policy,
    file: String,
    /// Whether people get a line for each frame.
    each_frame: bool,
    pub tally: Tally,
}

impl<'a> Printer<'a> {
    pub fn new(options: &'a Verify, policy: &'a Policy, stream: &Stream<'_>) -> Self {
        Self {
            options,
            policy,
            file: stream.path.to_string_lossy().into(),
            each_frame: options.verbose || stream.is_live(),
            tally: Tally::default(),
        }
    }

    /// Whether nothing reaches the terminal before the summary.
    pub fn is_silent(&self, out: &Output) -> bool {
        !(self.each_frame || self.options.csv || out.json)
            || !std::io::IsTerminal::is_terminal(&std::io::stdout())
    }

    /// Counts and prints one SIB1, unless it is left out.
    pub fn frame(
        &mut self,
        out: &mut Output,
        frame: u64,
        time: Timestamp,
        checked: Checked<'_>,
        judgement: Judgement,
    ) -> Result<Option<Outcome>> {
        let Some(outcome) = self.policy.apply(checked.networks(), judgement) else {
            self.tally.skipped += 1;
            return Ok(None);
        };
        if !self.policy.cells.is_empty() {
            let named = checked.networks().names.iter().map(|(_, cell)| *cell);
            let wanted = named.filter(|cell| self.policy.cells.contains(cell));
            self.tally.wanted_cells.extend(wanted);
        }
        self.tally.add(frame, time, &outcome, self.options.report.is_some());

        let (judgement, passed) = (&outcome.judgement, outcome.passed);
        let (verdict, cell) = (judgement.verdict(), judgement.cell());
        if out.json || self.options.csv {
            let common = Sib1Record {
                file: &self.file,
                frame,
                time,
                plmns: plmns_of(checked.decoded()),
                cell,
                length: checked.length(),
            };
            let record = FrameRecord {
                common,
                verdict: verdict.name(),
                reason: outcome.reason(),
                seq: judgement.seq(),
                mib: judgement.mib().name(),
                radio: judgement.radio().name(),
                unvouched: judgement.unvouched(),
                passed,
                npn: NpnRecord::list(checked.decoded()),
            };
            if self.options.csv { record.print_csv(out)? } else { out.record(&record)? }
        } else if self.each_frame {
            let subject = judgement
                .plmn()
                .zip(cell)
                .map_or(String::new(), |(plmn, cell)| format!("{}  ", Subject::Cell(plmn, cell)));
            out.raw(format!("frame {frame}  {time:.3}  {subject}").as_bytes())?;
            out.styled(
                if !passed {
                    BAD
                } else if verdict == Verdict::Valid {
                    GOOD
                } else {
                    DOUBTFUL
                },
                label(verdict, passed),
            )?;
            out.line(outcome.reason().map_or(String::new(), |reason| format!(": {reason}")))?;
        }
        Ok(Some(outcome))
    }

    /// The `--clock-offset` that would put the signatures in time, if the clock seems to be off.
    fn suggested_offset(&self) -> Option<Offset> {
        let error = self.tally.clock_error().filter(|_| self.options.at.is_none())?;
        Some(Offset(error.0 + self.options.clock_offset.map_or(0, |given| given.0)))
    }

    pub fn clock_remark(&self) -> Option<String> {
        self.suggested_offset().map(|offset| {
            format!(
                "every good signature is out of time by about as much, so the capturing clock may \
                 be off; try --clock-offset={offset}. A replay of the whole capture would look \
                 the same"
            )
        })
    }

    pub fn finish(&self, stream: &Stream<'_>, out: &mut Output) -> Result<()> {
        let tally = &self.tally;
        if out.json {
            let names = Verdict::ALL.iter().map(|verdict| verdict.name().to_owned());
            let summary = Summary {
                sib1: tally.judged(),
                verdicts: names.zip(tally.verdicts.map(Value::from)).collect(),
                failed: tally.failed,
                skipped: tally.skipped,
                suggested_clock_offset: self.suggested_offset().map(|offset| offset.to_string()),
                passed: tally.has_passed(),
            };
            out.record(&stream.summary(summary))?;
        } else if !self.options.csv {
            out.line(stream.heading())?;
            self.print_cells(out)?;
        }
        if tally.failed > 0 || (tally.incomplete.is_some() && tally.judged() + tally.skipped > 0) {
            out.raise(Status::No);
        }
        let name = input::name(stream.path);
        if tally.judged() == 0 && tally.skipped > 0 {
            out.nothing_to_check(format_args!(
                "none of the {} SIB1 in {name} is of that --plmn or --cell; `fgauth sib1 inspect` \
                 lists its cells",
                tally.skipped
            ));
        }
        if let Some(remark) = self.clock_remark() {
            out.note(format_args!("{name}: {remark}"));
        }
        stream.conclude(out);
        Ok(())
    }

    fn print_cells(&self, out: &mut Output) -> Result<()> {
        let cells = self.tally.cells();
        for (subject, rows) in cells.iter().take(MAX_CELLS_PRINTED) {
            out.line("")?;
            out.line(subject)?;
            let plain = rows.iter().all(|row| row.reason.is_empty());
            let mut table =
                Table::new(&["  verdict", "SIB1", "frames", "why"][..if plain { 2 } else { 4 }]);
            for row in rows {
                table.row([
                    format!("  {}", label(row.verdict, row.passed)),
                    row.count.to_string(),
                    if row.reason.is_empty() { String::new() } else { row.frames() },
                    row.reason.clone(),
                ]);
            }
            table.print(out)?;
        }
        if cells.len() > MAX_CELLS_PRINTED {
            out.line("")?;
            out.line(format_args!(
                "and {} more; --json and --csv have them",
                counted(cells.len() - MAX_CELLS_PRINTED, "cell")
            ))?;
        }
        if self.tally.judged() > 0 {
            out.line("")?;
            out.styled(if self.tally.has_passed() { GOOD } else { BAD }, self.tally.conclusion())?;
            out.line("")?;
        }
        Ok(())
    }
}

impl Tally {
    /// The result in one line.
    pub fn conclusion(&self) -> String {
        let counts = Verdict::ALL
            .iter()
            .zip(self.verdicts)
            .rev()
            .filter(|(_, count)| *count > 0)
            .map(|(verdict, count)| format!("{count} {verdict}"));
        let skipped =
            if self.skipped > 0 { format!("; {} skipped", self.skipped) } else { String::new() };
        let (judged, counts) = (self.judged(), joined(counts, ", "));
        match (self.failed, &self.incomplete) {
            _ if judged == 0 => "nothing to check: no SIB1 was judged".into(),
            (0, _) if self.stopped => {
                format!("stopped early: no failure in the first {judged} SIB1")
            }
            (0, Some(why)) => format!(
                "INCOMPLETE: {why}; no failure in the {judged} SIB1 that were read ({counts}){skipped}"
            ),
            (0, None) => format!("passed: all {judged} SIB1 ({counts}){skipped}"),
            (failed, _) => format!("FAILED: {failed} of {judged} SIB1 ({counts}){skipped}"),
        }
    }
}
