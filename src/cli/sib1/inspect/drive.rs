//! Reads one input, or under `--together` all of them, into one survey.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use fgauth_core::error::Result;
use fgauth_core::sib1::decoder::Decoder;
use fgauth_core::text::joined;
use serde_json::Value;

use super::files::Files;
use super::records::{FrameRecord, Totals, flaw_text};
use super::{Format, cells, news};
use crate::Timestamp;
use crate::capture::{Channel, Pdu, Record};
use crate::cli::output::Output;
use crate::cli::sib1::stream::Stream;
use crate::cli::{input, now};
use crate::host::text::counted;
use crate::survey::{Finding, Inventory, MAX_CELLS, MAX_CHANGES, Row, Survey};

/// A frame from a pipe whose time is this near the clock's is arriving as it happens.
const LIVE_WITHIN: Duration = Duration::from_secs(60);
/// How often the cells of such an input are compared, since its end may be far off.
const LIVE_REVIEWS: Duration = Duration::from_secs(5);

pub(super) struct Drive<'a> {
    format: Format,
    survey: Survey<'a>,
    decoder: Decoder,
    files: &'a mut Files,
    /// The inputs that it is to have.
    paths: &'a [PathBuf],
    /// Those that were read to their end, and the stream of the last.
    inputs: Vec<Input>,
    stream: Option<Stream<'a>>,
    /// How many findings each input's frames have shown.
    findings: HashMap<Arc<str>, u64>,
    /// The time of the last frame that had one.
    latest: Option<Timestamp>,
    next_review: Timestamp,
}

/// What there is to say of an input, once all have been read.
#[derive(Default)]
struct Input {
    file: String,
    name: String,
    heading: String,
    summary: Value,
    sib1: u64,
    /// Why it may hold a SIB1 that was not looked into.
    unchecked: Vec<String>,
    malformed: u64,
    first_flaw: Option<String>,
    first_time: Option<Timestamp>,
    /// How often a cell of it was not followed.
    overflow: u64,
}

impl<'a> Drive<'a> {
    pub fn new(
        format: Format,
        inventory: Option<&'a Inventory>,
        paths: &'a [PathBuf],
        files: &'a mut Files,
    ) -> Self {
        Self {
            format,
            survey: Survey::new(inventory),
            decoder: Decoder::default(),
            files,
            paths,
            inputs: Vec::new(),
            stream: None,
            findings: HashMap::new(),
            latest: None,
            next_review: now() + LIVE_REVIEWS,
        }
    }

    /// Reads the next input. One that cannot be read is reported, and the drive goes on.
    pub fn read(&mut self, out: &mut Output, path: &'a Path) -> Result<()> {
        let read = self.try_read(out, path);
        if let Err(error) = &read {
            self.files.unread(path, error);
        }
        out.carry_on(path, read)
    }

    fn try_read(&mut self, out: &mut Output, path: &'a Path) -> Result<()> {
        let mut stream = Stream::open(path)?;
        self.files.open(&stream)?;
        let (file, name) = (path.to_string_lossy().into(), input::name(path));
        let mut input = Input { file, name, ..Input::default() };
        let (overflow, ended, live) = (self.survey.overflow, self.latest, stream.is_live());
        self.survey.open(&input.file);
        stream.read(out, false, |out, census, record| {
            let Some(record) = record else { return Ok(()) };
            self.files.record(record)?;
            let Record { packet: Some(packet), .. } = record else { return Ok(()) };
            census.try_pdus(packet, |pdu| {
                self.pdu(out, &mut input, &pdu)?;
                if live { self.review_if_current(out, pdu.time) } else { Ok(()) }
            })
        })?;
        if input.first_time.zip(ended).is_some_and(|(start, ended)| start < ended) {
            out.note(format_args!(
                "{} starts before the input before it ends; a drive is read in the order given",
                input.name
            ));
        }
        let (cells, malformed) = (self.survey.cells_in_input(), input.malformed);
        let overflow = self.survey.overflow - overflow;
        let unchecked = unchecked(&stream, malformed, overflow);
        self.files.ended(&stream, &unchecked);
        self.inputs.push(Input {
            heading: stream.heading(),
            summary: stream.summary(Totals { cells, findings: 0, malformed }),
            sib1: stream.census.sib1,
            unchecked,
            overflow,
            ..input
        });
        if let Some(previous) = self.stream.replace(stream) {
            warn_of_gaps(out, &previous);
        }
        Ok(())
    }

    fn pdu(&mut self, out: &mut Output, input: &mut Input, pdu: &Pdu<'_>) -> Result<()> {
        let (frame, time) = (pdu.frame, pdu.time.unwrap_or_else(now));
        (input.first_time, self.latest) = (input.first_time.or(pdu.time), pdu.time.or(self.latest));
        if let Channel::Mib(mib) = pdu.channel {
            let found = self.survey.mib(pdu.arrival(time), frame, mib);
            return found.map_or(Ok(()), |finding| self.finding(out, &finding, false));
        }
        let decoded = self.decoder.decode(pdu.bytes);
        if self.format == Format::Json {
            out.record(&FrameRecord::new(&input.file, pdu, time, &decoded))?;
        }
        match &decoded {
            Ok(sib1) => {
                let news = self.survey.sib1(pdu.arrival(time), frame, sib1, pdu.bytes);
                self.files.sib1(time, sib1);
                if let Some(change) = &news.change {
                    self.files.change(change);
                    news::print_change(out, self.format, change)?;
                }
                let mut fields_told = news.change.is_some();
                for finding in &news.findings {
                    self.finding(out, finding, fields_told)?;
                    fields_told |= !finding.fields.is_empty();
                }
            }
            Err(error) => {
                input.malformed += 1;
                let flaw = || flaw_text(error, pdu.bytes);
                input.first_flaw.get_or_insert_with(|| format!("frame {frame}: {}", flaw()));
                self.files.flaw(frame, flaw);
            }
        }
        Ok(())
    }

    /// Every finding passes through here.
    fn finding(&mut self, out: &mut Output, finding: &Finding, fields_told: bool) -> Result<()> {
        *self.findings.entry(Arc::clone(&finding.at.file)).or_default() += 1;
        self.files.finding(finding);
        news::print_finding(out, self.format, finding, fields_told)
    }

    fn review(&mut self, out: &mut Output) -> Result<()> {
        self.survey.review().iter().try_for_each(|finding| self.finding(out, finding, false))
    }

    /// A stored capture is reviewed only at its end, from a pipe too, where that is surest.
    fn review_if_current(&mut self, out: &mut Output, time: Option<Timestamp>) -> Result<()> {
        let clock = now();
        let is_current = |time: Timestamp| time.since(clock).max(clock.since(time)) < LIVE_WITHIN;
        if clock < self.next_review || !time.is_some_and(is_current) {
            return Ok(());
        }
        self.next_review = clock + LIVE_REVIEWS;
        self.review(out)
    }

    pub fn conclude(mut self, out: &mut Output) -> Result<()> {
        self.review(out)?;
        let rows = self.survey.cells();
        self.files.drive(self.paths, &rows);
        let Some(stream) = self.stream.take() else { return Ok(()) };
        match self.format {
            Format::Json => {
                cells::print_records(out, &rows)?;
                for input in &mut self.inputs {
                    input.summary["findings"] =
                        self.findings.remove(&*input.file).unwrap_or(0).into();
                    out.record(&input.summary)?;
                }
            }
            Format::Csv => cells::print_csv(out, &rows)?,
            Format::Text => {
                self.inputs.iter().try_for_each(|input| out.line(&input.heading))?;
                if !rows.is_empty() {
                    cells::print_table(out, &rows)?;
                }
                if self.inputs.iter().any(|input| input.sib1 > 0) {
                    out.line(self.conclusion())?;
                }
            }
        }
        self.remark(out, &rows);
        // A part of a drive that has no SIB1 is no matter, if another has.
        if stream.census.sib1 == 0 && self.inputs.iter().any(|input| input.sib1 > 0) {
            warn_of_gaps(out, &stream);
        } else {
            stream.conclude(out);
        }
        Ok(())
    }

    /// Why the drive may hold a SIB1 that was not looked into, if it may.
    fn incomplete(&self) -> Option<String> {
        let mut reasons = Vec::new();
        for Input { name, unchecked, .. } in &self.inputs {
            for why in unchecked {
                reasons.push(if self.paths.len() == 1 {
                    why.clone()
                } else {
                    format!("in {name}, {why}")
                });
            }
        }
        let unread = self.paths.len() - self.inputs.len();
        if unread > 0 {
            reasons.push(format!("{} could not be read", counted(unread, "input")));
        }
        (!reasons.is_empty()).then(|| joined(reasons, "; "))
    }

    fn conclusion(&self) -> String {
        let findings: u64 = self.findings.values().sum();
        let found = counted(findings, "finding");
        match self.incomplete() {
            Some(why) => format!("incomplete: {why}; {found} in the rest"),
            None if findings == 0 => "no findings".into(),
            None => found,
        }
    }

    fn remark(&self, out: &mut Output, rows: &[Row<'_>]) {
        for Input { file, malformed, first_flaw, overflow, .. } in &self.inputs {
            if let Some(flaw) = first_flaw {
                out.warn(format_args!(
                    "{file}: {malformed} SIB1 did not decode; the first is {flaw}"
                ));
            }
            if *overflow > 0 {
                out.warn(format_args!(
                    "{file}: it names over {MAX_CELLS} cells, and {} of the others went unchecked",
                    counted(*overflow, "sighting")
                ));
            }
        }
        let untold: u64 =
            rows.iter().map(|(.., log)| log.changes.saturating_sub(MAX_CHANGES)).sum();
        if untold > 0 {
            out.note(format_args!(
                "only the first {MAX_CHANGES} changes of a cell's SIB1 are shown, which leaves out \
                 {untold}; `fgauth sib1 show` prints every version"
            ));
        }
    }
}

/// Each reason why an input may hold a SIB1 that was not looked into.
fn unchecked(stream: &Stream<'_>, malformed: u64, overflow: u64) -> Vec<String> {
    let mut reasons = Vec::from_iter(stream.incomplete());
    if malformed > 0 {
        reasons.push(format!("{malformed} SIB1 did not decode"));
    }
    if overflow > 0 {
        let sightings = counted(overflow, "sighting");
        reasons.push(format!("{sightings} of cells past the first {MAX_CELLS} went unchecked"));
    }
    reasons
}

fn warn_of_gaps(out: &mut Output, stream: &Stream<'_>) {
    let name = input::name(stream.path);
    stream.gaps().iter().for_each(|gap| out.warn(format_args!("{name}: {gap}")));
}
