//! Reading one capture to its end, and accounting for what it held.

use std::path::Path;

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::decoder::{Decoded, entries, networks};
use fgauth_core::sib1::{Npn, NpnId};
use fgauth_core::text::joined;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::capture::{Census, Gap, Generations, Pdu, Reader, Record};
use crate::cli::output::Output;
use crate::cli::{input, interrupt};
use crate::host::source::Next;
use crate::host::text::counted;

/// Further bad lines are counted, and not named.
const MAX_BAD_LINES: u64 = 10;
/// A smaller file is read before a progress bar would be seen.
const BAR_FROM_BYTES: u64 = 32 << 20;

pub(in crate::cli) struct Stream<'a> {
    pub path: &'a Path,
    pub reader: Reader,
    pub census: Census,
    /// `None` for a pipe or a terminal.
    size: Option<u64>,
    bad_lines: u64,
}

impl<'a> Stream<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        Ok(Self::of(path, input::open_capture(path)?))
    }

    pub fn of(path: &'a Path, reader: Reader) -> Self {
        Self {
            path,
            reader,
            census: Census::default(),
            size: input::stored_size(path),
            bad_lines: 0,
        }
    }

    /// Opens an input that is to be written back with its SIB1s signed.
    pub fn open_to_sign(path: &'a Path) -> Result<Self> {
        let stream = Self::open(path)?;
        if stream.reader.is_diag() {
            let hint = "make a pcap of it with SCAT, QCSuper or `fgauth sib1 inspect --annotate`, \
                        and sign that";
            return Err(Error::input(
                "it is a Qualcomm diag log, which can be read but not signed",
            )
            .about(input::name(path))
            .hint(hint));
        }
        Ok(stream)
    }

    /// Whether frames may arrive as they happen.
    pub fn is_live(&self) -> bool {
        self.size.is_none()
    }

    /// Hands `step` each record, and `None` whenever the input pauses, which is its cue to finish
    /// what it holds. `silent` says that `step` prints nothing, so a progress bar may be shown.
    pub fn read(
        &mut self,
        out: &mut Output,
        silent: bool,
        mut step: impl FnMut(&mut Output, &mut Census, Option<&Record<'_>>) -> Result<()>,
    ) -> Result<()> {
        let bar = self
            .size
            .filter(|&size| silent && size >= BAR_FROM_BYTES)
            .map(|size| out.progress(size >> 20, "MiB"));
        let name = input::name(self.path);
        loop {
            match self.reader.next().map_err(|error| error.about(&name))? {
                Next::Item(record) => {
                    if let Some((line, why)) = &record.fault {
                        self.bad_lines += 1;
                        if self.bad_lines <= MAX_BAD_LINES {
                            out.error(
                                Some(self.path),
                                &Error::input(why).at(&name, *line).hint(
                                    "each line holds one message in hex, and # starts a comment",
                                ),
                            );
                        }
                    }
                    step(out, &mut self.census, Some(&record))?;
                }
                Next::Pause => step(out, &mut self.census, None).and_then(|()| out.flush())?,
                Next::End => break,
            }
            if let Some(bar) = bar.as_ref().filter(|_| self.reader.frames().is_multiple_of(4096)) {
                bar.set_position(self.reader.position() >> 20);
            }
        }
        bar.inspect(indicatif::ProgressBar::finish_and_clear);
        if self.bad_lines > MAX_BAD_LINES {
            out.error(
                Some(self.path),
                &Error::input(format!(
                    "{name}: {} more lines are not hex",
                    self.bad_lines - MAX_BAD_LINES
                )),
            );
        }
        step(out, &mut self.census, None)
    }

    /// Hands `visit` each MIB and SIB1, for a command that has no use for the records.
    pub fn read_pdus(
        &mut self,
        out: &mut Output,
        silent: bool,
        mut visit: impl FnMut(&mut Output, Pdu<'_>) -> Result<()>,
    ) -> Result<()> {
        self.read(out, silent, |out, census, record| {
            let Some(Record { packet: Some(packet), .. }) = record else { return Ok(()) };
            census.try_pdus(packet, |pdu| visit(out, pdu))
        })
    }

    pub fn broken(&self) -> Option<String> {
        input::ended_early(self.path, &self.reader)
    }

    fn contents(&self) -> String {
        joined(
            self.census.contents().into_iter().map(|(name, count)| format!("{count} {name}")),
            ", ",
        )
    }

    /// What the input holds, in words.
    pub fn holdings(&self) -> String {
        let rest = Some(self.contents())
            .filter(|rest| !rest.is_empty())
            .map_or(String::new(), |rest| format!(", {rest}"));
        format!("{} with {} SIB1{rest}", counted(self.reader.frames(), "frame"), self.census.sib1)
    }

    pub fn heading(&self) -> String {
        format!("{}: {}", input::name(self.path), self.holdings())
    }

    /// A remark on each part of the input that could not be read.
    pub fn gaps(&self) -> Vec<String> {
        let broken = self.broken();
        let broken =
            broken.map(|reason| format!("{reason}; the whole frames before that were used"));
        let doubt = self.reader.doubt().map(String::from);
        broken.into_iter().chain(doubt).chain(self.census.gaps().map(gap_text)).collect()
    }

    /// Why the input may hold a message that is sought and was not read, if it may.
    pub fn incomplete(&self) -> Option<String> {
        let mut reasons = Vec::from_iter(self.reader.doubt().map(String::from));
        if interrupt::requested() {
            reasons.extend(self.broken());
        }
        if self.census.unreadable() > 0 {
            reasons
                .push(format!("{} could not be read", counted(self.census.unreadable(), "frame")));
        }
        if self.bad_lines > 0 {
            reasons.push(format!("{} could not be read as hex", counted(self.bad_lines, "line")));
        }
        (!reasons.is_empty()).then(|| joined(reasons, ", and "))
    }

    /// The fields that every command's summary has, and then `more`.
    pub fn summary(&self, more: impl Serialize) -> Value {
        let Census { sib1, mib, ref other, .. } = self.census;
        let summary = Summary {
            file: self.path.to_string_lossy().into(),
            frames: self.reader.frames(),
            sib1,
            mib,
            unreadable: self.census.unreadable(),
            other: other.iter().map(|&(name, count)| (name.into(), count.into())).collect(),
            truncated: self.broken().is_some(),
            more,
            incomplete: self.incomplete(),
        };
        serde_json::to_value(summary).expect("its keys are strings")
    }

    /// Warns of what could not be read, and says so if there was no SIB1.
    pub fn conclude(&self, out: &mut Output) {
        let name = input::name(self.path);
        self.gaps().iter().for_each(|gap| out.warn(format_args!("{name}: {gap}")));
        if self.census.sib1 == 0 {
            let holds = Some(self.contents())
                .filter(|holds| !holds.is_empty())
                .unwrap_or("no frames".into());
            let (only, advice) = self.lack();
            out.nothing_to_check(format_args!("{name} has no NR SIB1; it holds {only}{holds}"));
            out.note(advice);
        }
    }

    /// For an input with no SIB1: what it is limited to, and where to look instead.
    fn lack(&self) -> (&'static str, &'static str) {
        if !self.reader.is_diag() {
            let advice = "SIB1 is in a 5G gNB's MAC or F1AP capture (srsRAN since November 2023, \
                          OAI's T tracer), in UERANSIM's UDP port 4997, and in phone logs: \
                          Qualcomm's .qmdl, .mi2log and .dlf, and what SCAT and QCSuper write";
            return ("", advice);
        }
        let only = match self.census.generations() {
            Generations { nr: true, .. } => {
                let advice = "a phone reads SIB1 when it camps on a standalone 5G cell, and not \
                              when 5G is added to LTE (NSA); switch flight mode off while logging";
                return ("", advice);
            }
            Generations { lte: true, older: false, .. } => "only LTE: ",
            Generations { lte: true, older: true, .. } => "only LTE and older networks: ",
            Generations { lte: false, .. } => "nothing of 5G: ",
        };
        (
            only,
            "fgauth reads 5G alone: log a phone on a standalone 5G cell, with log code 0xB821 on",
        )
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "summary")]
struct Summary<M> {
    file: String,
    frames: u64,
    sib1: u64,
    mib: u64,
    unreadable: u64,
    other: Map<String, Value>,
    truncated: bool,
    #[serde(flatten)]
    more: M,
    incomplete: Option<String>,
}

pub(in crate::cli) fn gap_text(Gap { why, count, first_frame }: Gap) -> String {
    format!("could not read {} (the first is {first_frame}): {why}", counted(count, "frame"))
}

/// The fields of a `sib1` record that need no verdict.
#[derive(Serialize)]
#[serde(tag = "type", rename = "sib1")]
pub(super) struct Sib1Record<'a> {
    pub file: &'a str,
    pub frame: u64,
    pub time: crate::Timestamp,
    pub plmns: Vec<Plmn>,
    pub cell: Option<CellId>,
    pub length: Option<usize>,
}

/// An item of a record's `npn`: one non-public network. Its number is in hex, as in TS 29.571.
#[derive(Serialize)]
pub(super) struct NpnRecord {
    plmn: Plmn,
    nid: Option<String>,
    cag: Option<String>,
    tac: u32,
    cell: CellId,
    reserved: bool,
}

impl NpnRecord {
    pub fn new(&Npn { plmn, id, tac, cell, reserved }: &Npn) -> Self {
        let (nid, cag) = match id {
            NpnId::Nid(nid) => (Some(format!("{nid:011x}")), None),
            NpnId::Cag(cag) => (None, Some(format!("{cag:08x}"))),
        };
        Self { plmn, nid, cag, tac, cell, reserved }
    }

    pub fn list(decoded: &Decoded) -> Vec<Self> {
        networks(decoded).npn.iter().map(Self::new).collect()
    }
}

/// Every PLMN of a message's ordinary list.
pub(super) fn plmns_of(decoded: &Decoded) -> Vec<Plmn> {
    fgauth_core::sib1::message::plmns(entries(decoded)).collect()
}

/// A CSV cell for a value that may be missing.
pub(super) fn or_empty(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
