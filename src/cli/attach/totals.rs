//! What a whole audit comes to, and its exit status.

use fgauth_core::error::Result;
use fgauth_core::text::joined;
use serde::Serialize;

use super::inputs::Inputs;
use super::record::{self, Counts, Unchecked};
use super::words::{self, Check};
use crate::attach::Place;
use crate::attach::row::{Macs, Row};
use crate::cli::input;
use crate::cli::output::{BAD, DOUBTFUL, GOOD, Output, Status};
use crate::cli::sib1::stream::Stream;
use crate::host::report::Tone;
use crate::host::text::counted;

#[derive(Default)]
pub(super) struct Totals {
    has_sims: bool,
    pub ues: u64,
    nas: Macs,
    pdcp: Macs,
    /// Each kind of finding, with how many UEs have it.
    pub findings: Vec<(Check, u64)>,
    /// Messages of known UEs that are lost or damaged.
    unread: u64,
    /// For each input with damaged messages of no known UE: the first, and how many.
    strays: Vec<(Place, u64)>,
    /// Whether some input may hold more than was read.
    has_gaps: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "summary")]
struct Summary {
    file: String,
    frames: u64,
    ngap: u64,
    radio: u64,
    unreadable: u64,
    truncated: bool,
    incomplete: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "audit")]
struct AuditRecord {
    result: &'static str,
    ues: u64,
    nas_macs: Counts,
    pdcp_macs: Counts,
    unchecked: Vec<Unchecked>,
    findings: serde_json::Map<String, serde_json::Value>,
}

pub(super) fn holdings(stream: &Stream<'_>) -> String {
    let (frames, census) = (counted(stream.reader.frames(), "frame"), &stream.census);
    format!(
        "{frames}, {}, {}",
        counted(census.ngap, "NGAP message"),
        counted(census.dedicated, "radio PDU")
    )
}

impl Totals {
    pub fn new(has_sims: bool) -> Self {
        Self { has_sims, ..Self::default() }
    }

    pub fn add(&mut self, row: &Row) {
        self.ues += 1;
        self.nas.add(&row.nas_macs);
        self.pdcp.add(&row.pdcp_macs);
        self.unread += row.lost + row.damaged;
        for check in words::checks(row) {
            match self.findings.iter_mut().find(|(known, _)| known.name == check.name) {
                Some((_, ues)) => *ues += 1,
                None => self.findings.push((check, 1)),
            }
        }
    }

    pub fn add_stray(&mut self, at: Place) {
        match self.strays.iter_mut().find(|(first, _)| first.input == at.input) {
            Some((_, count)) => *count += 1,
            None => self.strays.push((at, 1)),
        }
    }

    fn strays(&self, input: usize) -> Option<(Place, u64)> {
        self.strays.iter().copied().find(|(first, _)| first.input == input)
    }

    /// A remark on each part of an input that could not be read.
    pub fn gaps(&self, input: usize, stream: &Stream<'_>) -> Vec<String> {
        let strays = self.strays(input).map(|(first, count)| {
            format!(
                "could not read {} (the first is in frame {})",
                counted(count, "NGAP message"),
                first.frame
            )
        });
        stream.gaps().into_iter().chain(strays).collect()
    }

    pub fn macs(&self) -> Macs {
        let mut macs = self.nas.clone();
        macs.add(&self.pdcp);
        macs
    }

    /// Its name for scripts, its tone, and its sentence.
    pub fn conclusion(&self) -> (&'static str, Tone, String) {
        let macs = self.macs();
        let (valid, unchecked) = (macs.valid, macs.unchecked());
        let ues = counted(self.ues, "UE");
        let all = counted(valid + macs.bad + unchecked, "MAC");
        if macs.bad > 0 {
            let text = format!(
                "FAILED: {ues}, {all}: {} bad, {valid} valid, {unchecked} unchecked",
                macs.bad
            );
            ("failed", Tone::Bad, text)
        } else if valid == 0 {
            ("not-checked", Tone::Doubt, format!("NOT CHECKED: {ues}, {all}, and none was checked"))
        } else if unchecked > 0 {
            let text = format!("INCOMPLETE: {ues}, {all}: {valid} valid, {unchecked} unchecked");
            ("incomplete", Tone::Doubt, text)
        } else if self.has_gaps || self.unread > 0 {
            let text =
                format!("INCOMPLETE: {ues}, {all}, all valid, but some messages were not read");
            ("incomplete", Tone::Doubt, text)
        } else {
            ("verified", Tone::Good, format!("VERIFIED: {ues}, {all}, all valid"))
        }
    }

    pub fn print(&mut self, inputs: &Inputs<'_>, out: &mut Output) -> Result<()> {
        for (check, ues) in &self.findings {
            out.count_warning();
            let (name, ues) = (check.name, counted(*ues, "UE"));
            out.text(format_args!("{name}, in {ues}. Innocent if {}.", check.benign))?;
        }
        for (index, input) in inputs.all.iter().enumerate() {
            self.has_gaps |= input.failure.is_some();
            if let Some(stream) = &input.stream {
                self.print_input(index, stream, out)?;
            }
        }
        let (result, tone, sentence) = self.conclusion();
        if out.json {
            out.record(&AuditRecord {
                result,
                ues: self.ues,
                nas_macs: (&self.nas).into(),
                pdcp_macs: (&self.pdcp).into(),
                unchecked: record::unchecked(&self.nas, &self.pdcp),
                findings: self
                    .findings
                    .iter()
                    .map(|(check, ues)| (check.name.into(), (*ues).into()))
                    .collect(),
            })?;
        } else if self.ues > 0 {
            let style =
                [(Tone::Bad, BAD), (Tone::Good, GOOD)].into_iter().find(|(of, _)| *of == tone);
            out.styled(style.map_or(DOUBTFUL, |(_, style)| style), sentence)?;
            out.raw(b"\n")?;
        }
        self.set_status(inputs, out);
        Ok(())
    }

    fn print_input(&mut self, index: usize, stream: &Stream<'_>, out: &mut Output) -> Result<()> {
        let (name, gaps) = (input::name(stream.path), self.gaps(index, stream));
        self.has_gaps |= !gaps.is_empty();
        let strays = self.strays(index).map_or(0, |(_, count)| count);
        let damaged =
            (strays > 0).then(|| format!("{} could not be read", counted(strays, "message")));
        let summary = Summary {
            file: stream.path.to_string_lossy().into(),
            frames: stream.reader.frames(),
            ngap: stream.census.ngap,
            radio: stream.census.dedicated,
            unreadable: stream.census.unreadable() + strays,
            truncated: stream.broken().is_some(),
            incomplete: stream.incomplete().or(damaged),
        };
        out.result(&summary, format_args!("{name}: {}", holdings(stream)))?;
        for gap in gaps {
            out.warn(format_args!("{name}: {gap}"));
        }
        Ok(())
    }

    fn set_status(&self, inputs: &Inputs<'_>, out: &mut Output) {
        let macs = self.macs();
        if macs.bad > 0 {
            out.raise(Status::No);
        }
        for stream in inputs
            .all
            .iter()
            .filter(|input| input.failure.is_none())
            .flat_map(|input| &input.stream)
        {
            if stream.census.ngap + stream.census.dedicated == 0 {
                let name = input::name(stream.path);
                out.warn(format_args!(
                    "{name} holds no NGAP, and no UE's F1AP, MAC-NR, pdcp-nr or RLS"
                ));
            }
        }
        if self.unread > 0 {
            out.warn(format_args!(
                "the captures have lost or damaged {}",
                counted(self.unread, "message")
            ));
        }
        let reasons =
            macs.reasons.iter().map(|&(why, count)| format!("{count} {}", words::reason(why).0));
        let reasons = joined(reasons, ", ");
        if self.ues == 0 && inputs.all.iter().any(|input| input.failure.is_none()) {
            out.nothing_to_check("no UE attaches; start the capture before the UE");
        } else if macs.unchecked() > 0 && macs.valid + macs.bad == 0 && self.has_sims {
            out.count_warning();
            out.nothing_to_check(format_args!(
                "no MAC could be checked with the given keys: {reasons}"
            ));
        } else if macs.unchecked() > 0 {
            out.warn(format_args!(
                "{} could not be checked: {reasons}",
                counted(macs.unchecked(), "MAC")
            ));
        }
    }
}
