//! `suci scan`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;
use fgauth_core::error::{Error, Result};
use serde::Serialize;

use super::failure::{Failure, Reason};
use super::log;
use super::opener::{Opener, PrivateKeys};
use super::record::SuciRecord;
use super::remarks::{Remark, Remarks};
use crate::Timestamp;
use crate::attach::carried::{self, Hidden};
use crate::capture::{Bearer, Census, Channel, Dedicated, Direction, Pdu, Reader, Sought};
use crate::cli::output::{DOUBTFUL, Output, Status};
use crate::cli::sib1::stream::{Stream, gap_text};
use crate::cli::{Context, input, interrupt};
use crate::host::files;
use crate::host::source::{Next, Source};
use crate::host::text::counted;
use crate::suci::nas::{self, Found};
use crate::suci::{Scheme, Suci};

const FRAME: &str = "frame";
const LINE: &str = "line";

#[derive(Args)]
pub(in crate::cli) struct Scan {
    /// NGAP, F1AP, MAC-NR, pdcp-nr or RLS in pcap or pcapng, NGAP messages in hex, or a core's log; `-` is stdin
    #[arg(required = true, value_name = "CAPTURE")]
    captures: Vec<PathBuf>,
    #[command(flatten)]
    keys: PrivateKeys,
}

#[derive(Default, Serialize)]
#[serde(tag = "type", rename = "summary")]
struct Summary {
    file: String,
    frames: u64,
    ngap: u64,
    /// Different SUCIs. The next four add up to it.
    sucis: u64,
    null: u64,
    deconcealed: u64,
    no_key: u64,
    failed: u64,
    repeats: u64,
    /// Messages from the UE that are ciphered.
    ciphered: u64,
    /// Messages from the UE that are cut short or damaged.
    unreadable: u64,
    loose_pieces: u64,
    truncated: bool,
    /// Why the capture may hold a SUCI that was not read.
    incomplete: Option<String>,
    /// PDUs of UEs' own traffic on the radio.
    radio: u64,
}

#[derive(Serialize)]
struct Place<'a> {
    file: &'a str,
    frame: u64,
    time: Option<Timestamp>,
}

#[derive(Serialize)]
struct Outcome {
    exposed: bool,
    reason: Option<Reason>,
}

/// The scan of one capture.
struct Scanner<'a> {
    out: &'a mut Output,
    opener: &'a Opener,
    remarks: &'a mut Remarks,
    path: &'a Path,
    seen: HashSet<Suci>,
    exposed: u64,
    /// What the input is made of: frames, or the lines of a log.
    unit: &'static str,
    summary: Summary,
}

impl Scan {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let opener =
            self.keys.load(context, self.captures.iter().any(|path| files::is_stdio(path)))?;
        let (out, mut remarks) = (&mut context.out, Remarks::default());
        interrupt::defer();
        for path in self.captures.iter().take_while(|_| !interrupt::requested()) {
            let summary = Summary { file: path.to_string_lossy().into(), ..Summary::default() };
            let scanner = Scanner {
                out,
                opener: &opener,
                remarks: &mut remarks,
                path,
                seen: HashSet::new(),
                exposed: 0,
                unit: FRAME,
                summary,
            };
            let result = scanner.run();
            out.carry_on(path, result)?;
        }
        Ok(())
    }
}

/// Whether only some segments came of a UE's signalling message.
fn is_lost(pdu: &Pdu<'_>) -> bool {
    pdu.direction == Some(Direction::Uplink)
        && matches!(pdu.channel, Channel::Dedicated(Dedicated::Lost(Bearer::Srb(_))))
}

impl Scanner<'_> {
    fn run(mut self) -> Result<()> {
        let name = input::name(self.path);
        let mut source = input::open(self.path)?;
        let failed = |cause| Error::input(format!("cannot read it: {cause}")).about(&name);
        if log::is_log(&mut source).map_err(failed)? {
            self.unit = LINE;
            self.read_log(source)?;
        } else {
            let reader = Reader::new(source).map_err(|error| error.about(&name))?;
            self.read_capture(Stream::of(self.path, reader), &name)?;
        }
        self.finish(&name)
    }

    fn read_log(&mut self, mut source: Source) -> Result<()> {
        loop {
            let line = match source.line() {
                Ok(Next::Item(line)) => line,
                Ok(Next::Pause) => {
                    self.out.flush()?;
                    continue;
                }
                Ok(Next::End) => break,
                Err(cause) => {
                    self.out.error(Some(self.path), &Error::io("read", self.path, &cause));
                    self.summary.truncated = true;
                    break;
                }
            };
            self.summary.frames = line.number;
            for text in log::sucis(&String::from_utf8_lossy(line.raw)) {
                match text.parse() {
                    Ok(suci) => self.suci(line.number, None, suci)?,
                    Err(why) => {
                        self.summary.unreadable += 1;
                        let error = Failure::suci(why).error.about(self.place(line.number));
                        self.out.error(Some(self.path), &error);
                    }
                }
            }
        }
        let summary = &mut self.summary;
        summary.truncated |= interrupt::requested() && input::stored_size(self.path).is_some();
        if summary.truncated {
            summary.incomplete = Some(format!("what follows line {} was not read", summary.frames));
        } else if summary.unreadable > 0 {
            let sucis = counted(summary.unreadable, "SUCI");
            summary.incomplete = Some(format!("{sucis} could not be read"));
        }
        Ok(())
    }

    fn read_capture(&mut self, mut stream: Stream<'_>, name: &str) -> Result<()> {
        stream.census = Census::of(Sought::Attach);
        loop {
            let record = match stream.reader.next().map_err(|error| error.about(name))? {
                Next::Item(record) => record,
                Next::Pause => {
                    self.out.flush()?;
                    continue;
                }
                Next::End => break,
            };
            if let Some((line, why)) = record.fault {
                return Err(Error::input(why)
                    .at(name, line)
                    .hint("give a capture, NGAP messages in hex, or a log"));
            }
            if let Some(packet) = &record.packet {
                stream.census.try_pdus(packet, |pdu| self.message(&pdu, packet.snapped))?;
            }
        }
        stream.census.finish(|pdu| self.summary.loose_pieces += u64::from(is_lost(&pdu)));
        let broken = stream.broken();
        for reason in broken.as_deref().into_iter().chain(stream.reader.doubt()) {
            self.out.warn(format_args!("{name}: {reason}"));
        }
        let summary = &mut self.summary;
        for gap in stream.census.gaps() {
            if gap.is_in_pieces() {
                summary.loose_pieces += gap.count;
            } else {
                self.out.warn(format_args!("{name}: {}", gap_text(gap)));
            }
        }
        summary.frames = stream.reader.frames();
        summary.ngap = stream.census.ngap;
        summary.radio = stream.census.dedicated;
        summary.truncated = broken.is_some();
        summary.incomplete = stream.incomplete().or((summary.unreadable > 0)
            .then(|| format!("{} could not be read", counted(summary.unreadable, "message"))));
        Ok(())
    }

    fn message(&mut self, pdu: &Pdu<'_>, snapped: bool) -> Result<()> {
        if pdu.direction != Some(Direction::Uplink) {
            return Ok(());
        }
        self.summary.loose_pieces += u64::from(is_lost(pdu));
        let why = match carried::nas(pdu).map(|message| message.as_deref().map(nas::find)) {
            Ok(Some(Ok(Found::Suci(suci)))) => return self.suci(pdu.frame, pdu.time, suci),
            Ok(Some(Ok(Found::Ciphered))) | Err(Hidden::Ciphered) => {
                self.summary.ciphered += 1;
                return Ok(());
            }
            Ok(None | Some(Ok(_))) => return Ok(()),
            Ok(Some(Err(why))) => format!("cannot read the identity: {why}"),
            Err(Hidden::Damaged) => "a message from the UE is cut short or damaged".into(),
        };
        self.summary.unreadable += 1;
        let place = self.place(pdu.frame);
        if snapped {
            self.out.warn(format_args!("{place}: {why}; capture with a larger snap length"));
        } else {
            let ue = pdu.ue.filter(|_| matches!(pdu.channel, Channel::Ngap));
            let ue = ue.map(|ue| format!(", under RAN-UE-NGAP-ID {ue}")).unwrap_or_default();
            let hint = format!("look at that frame in Wireshark{ue}");
            self.out.error(Some(self.path), &Error::input(why).about(place).hint(hint));
        }
        Ok(())
    }

    fn place(&self, frame: u64) -> String {
        format!("{}, {} {frame}", input::name(self.path), self.unit)
    }

    fn suci(&mut self, frame: u64, time: Option<Timestamp>, suci: Suci) -> Result<()> {
        if !self.seen.insert(suci.clone()) {
            self.summary.repeats += 1;
            return Ok(());
        }
        let opened = self.opener.open(&suci);
        let (supi, reason) =
            (opened.as_ref().ok(), opened.as_ref().err().map(|failure| failure.reason));
        let null = suci.scheme() == Some(Scheme::Null);
        let exposed = null && supi.is_some_and(|supi| !supi.is_anonymous());
        self.remarks.make(self.out, Remark::on(&suci, supi));
        let sample = opened.as_ref().err().and_then(|failure| failure.sample);
        self.remarks.make(self.out, sample.map(Remark::Sample));
        self.exposed += u64::from(exposed);
        self.summary.sucis += 1;
        let (count, state) = match reason {
            None if exposed => (&mut self.summary.null, "exposed"),
            None if null => (&mut self.summary.null, "anonymous"),
            None => (&mut self.summary.deconcealed, "deconcealed"),
            Some(Reason::NoKey | Reason::UnknownScheme) => (&mut self.summary.no_key, "no key"),
            Some(_) => (&mut self.summary.failed, "failed"),
        };
        *count += 1;

        let text = super::usual_text(&suci);
        if self.out.json {
            let place = Place { file: &self.summary.file, frame, time };
            self.out.record(&SuciRecord::new(
                place,
                &suci,
                &text,
                supi,
                Outcome { exposed, reason },
            ))?;
        } else {
            let supi = supi.map_or("-".into(), ToString::to_string);
            let scheme = super::scheme_title(suci.scheme_id);
            self.out.styled(
                Default::default(),
                format_args!("{:5} {frame:<6} {supi:20}  ", self.unit),
            )?;
            self.out.styled(
                if exposed { DOUBTFUL } else { Default::default() },
                format_args!("{state:11}"),
            )?;
            self.out.line(format_args!("  {scheme:11}  {text}"))?;
        }
        if let Some(failure) = opened
            .err()
            .filter(|failure| !matches!(failure.reason, Reason::NoKey | Reason::UnknownScheme))
        {
            Failure { error: failure.error.about(self.place(frame)), ..failure }.report(self.out);
        }
        Ok(())
    }

    fn finish(self, name: &str) -> Result<()> {
        let (out, summary) = (self.out, &self.summary);
        let Summary { null, deconcealed, no_key, failed, .. } = summary;
        let radio = match summary.radio {
            0 => String::new(),
            pdus => format!(", {}", counted(pdus, "radio PDU")),
        };
        let read = match self.unit {
            LINE => counted(summary.frames, LINE),
            _ => format!(
                "{}, {}{radio}",
                counted(summary.frames, FRAME),
                counted(summary.ngap, "NGAP message")
            ),
        };
        out.result(
            summary,
            format_args!(
                "{name}: {read}, {}: {null} null, {deconcealed} deconcealed, {no_key} with \
                 no key, {failed} failed",
                counted(summary.sucis, "SUCI"),
            ),
        )?;
        if let Some(why) = summary.incomplete.as_ref().filter(|_| !out.json) {
            out.line(format_args!("incomplete: {why}, so a SUCI may be missed"))?;
        }
        if summary.loose_pieces > 0 {
            let pieces = counted(summary.loose_pieces, "fragment");
            out.warn(format_args!(
                "{name}: {pieces} could not be put together, so a SUCI may be missed"
            ));
        }
        if self.exposed > 0 {
            let subscribers = counted(self.exposed, "subscriber");
            out.warn(format_args!(
                "{name}: {subscribers} used the null scheme, which sends the SUPI in the clear"
            ));
        }
        if summary.sucis == 0 {
            out.raise(Status::NothingToCheck);
            out.note(match summary.ngap + summary.radio {
                0 if self.unit == FRAME => format!(
                    "{name} holds no NGAP, and no UE's F1AP, MAC-NR, pdcp-nr or RLS; start the \
                     capture before the UE"
                ),
                _ => format!("{name} holds no SUCI; a UE that has a 5G-GUTI sends none"),
            });
        }
        Ok(())
    }
}
