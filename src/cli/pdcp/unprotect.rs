//! `pdcp unprotect`: PDUs in, SDUs out, and a verdict for every line.

use clap::Args;
use fgauth_core::error::{Error, Result};
use fgauth_core::hex::to_hex;
use fgauth_core::text::joined;
use serde::Serialize;

use super::bearer::Bearer;
use super::keys::Keys;
use super::lines::{Event, Lines, print_hex};
use super::{diagnose, values};
use crate::cli::output::{Output, Status};
use crate::cli::{input, interrupt};
use crate::host::paste::Disguise;
use crate::host::text::counted;
use crate::pdcp::{Channel, Discard, Receiver};

#[derive(Args)]
pub(in crate::cli) struct Unprotect {
    #[command(flatten)]
    bearer: Bearer,
    /// The first COUNT to expect [default: the first PDU's sequence number]
    #[arg(long, value_name = "N", value_parser = values::count)]
    count: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Valid,
    Unchecked,
    Control,
    BadMac,
    Replay,
    OutOfRange,
    Malformed,
}

/// The names of the verdicts, in their order.
const VERDICTS: [&str; 7] =
    ["valid", "unchecked", "control", "bad-mac", "replay", "out-of-range", "malformed"];

/// How many bad MAC-Is are looked into. That takes a few hundred times as long as one check.
const DIAGNOSES: u64 = 8;
/// A status report of this length may well have only the digits 0 and 1.
const SPARSE_BYTES: usize = 12;

#[derive(Serialize)]
#[serde(tag = "type", rename = "pdu")]
struct Record {
    line: u64,
    count: Option<u32>,
    sn: Option<u32>,
    verdict: &'static str,
    reason: Option<String>,
    hint: Option<String>,
    late: bool,
    sdu: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "summary")]
struct Summary<'a> {
    file: &'a str,
    pdus: u64,
    verdicts: serde_json::Map<String, serde_json::Value>,
    late: u64,
    missing: u64,
    errors: u64,
}

struct Stream<'a> {
    bearer: &'a Bearer,
    keys: Keys,
    channel: Channel,
    receiver: Receiver,
    verdicts: [u64; VERDICTS.len()],
    late: u64,
    errors: u64,
    /// The hints that have been given, since each is worth giving once.
    hints: Vec<String>,
    text: Vec<u8>,
}

impl Unprotect {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let bearer = &self.bearer;
        let (channel, keys) = (bearer.channel()?, bearer.keys()?);
        let mut stream = Stream {
            bearer,
            receiver: Receiver::starting(channel, bearer.security(&keys)?, self.count),
            keys,
            channel,
            verdicts: Default::default(),
            late: 0,
            errors: 0,
            hints: Vec::new(),
            text: Vec::new(),
        };
        interrupt::defer();
        let lines = Lines::open(&bearer.input)?;
        let result = lines.read(out, |out, event| match event {
            Event::Line { number, bytes } => stream.take(out, number, bytes),
            Event::Fault(error) => {
                stream.errors += 1;
                out.error(Some(&bearer.input), &error);
                Ok(())
            }
            Event::Pause => Ok(()),
        });
        out.carry_on(&bearer.input, result)?;
        stream.finish(out)
    }
}

impl Stream<'_> {
    fn take(&mut self, out: &mut Output, line: u64, pdu: &[u8]) -> Result<()> {
        let delivery = match self.receiver.unprotect(pdu) {
            Ok(delivery) => delivery,
            Err(why) => return self.discard(out, line, pdu, why),
        };
        let verdict = if delivery.verified { Verdict::Valid } else { Verdict::Unchecked };
        self.verdicts[verdict as usize] += 1;
        self.late += u64::from(delivery.late);
        if !out.json {
            return print_hex(out, delivery.sdu, &mut self.text);
        }
        out.record(&Record {
            line,
            count: Some(delivery.count),
            sn: self.channel.read_sn(pdu),
            verdict: VERDICTS[verdict as usize],
            reason: None,
            hint: None,
            late: delivery.late,
            sdu: Some(to_hex(delivery.sdu)),
        })
    }

    fn discard(&mut self, out: &mut Output, line: u64, pdu: &[u8], why: Discard) -> Result<()> {
        let (verdict, count) = match why {
            Discard::Control => (Verdict::Control, None),
            Discard::BadMac { count } => (Verdict::BadMac, Some(count)),
            Discard::Replay { count } => (Verdict::Replay, Some(count)),
            Discard::OutOfRange => (Verdict::OutOfRange, None),
            Discard::TooShort | Discard::TooLong => (Verdict::Malformed, None),
        };
        self.verdicts[verdict as usize] += 1;
        let hint = self.hint(pdu, why).filter(|hint| !self.hints.contains(hint));
        self.hints.extend(hint.clone());
        let name = VERDICTS[verdict as usize];
        if verdict != Verdict::Control {
            out.raise(Status::No);
        }
        if out.json {
            let (sn, reason) = (self.channel.read_sn(pdu), Some(why.to_string()));
            let record =
                Record { line, count, sn, verdict: name, reason, hint, late: false, sdu: None };
            return out.record(&record);
        }
        let error = Error::refused(why).about(name).at(input::name(&self.bearer.input), line);
        match verdict {
            Verdict::Control => {
                out.note(error.message);
                hint.into_iter().for_each(|hint| out.note(hint));
            }
            _ => out.error(None, &Error { hint, ..error }),
        }
        Ok(())
    }

    fn hint(&self, pdu: &[u8], why: Discard) -> Option<String> {
        // Once a PDU has verified, the lines are known to be hex.
        if let Some(disguise) = Disguise::of(pdu).filter(|_| pdu.len() > SPARSE_BYTES)
            && self.verdicts[Verdict::Valid as usize] == 0
        {
            return Some(format!("the line looks like {disguise}"));
        }
        match why {
            Discard::BadMac { count } if self.verdicts[Verdict::BadMac as usize] <= DIAGNOSES => {
                let none_valid = self.verdicts[Verdict::Valid as usize] == 0;
                diagnose::bad_mac(self.bearer, &self.keys, count, pdu).or(none_valid.then(|| {
                    "check the keys, and --count if the stream starts after a wrap".into()
                }))
            }
            Discard::OutOfRange => Some("check --count and --sn-bits".into()),
            Discard::TooShort => Some("check --sn-bits, --sdap and --integrity".into()),
            Discard::TooLong => Some("give one PDU a line".into()),
            _ => None,
        }
    }

    fn finish(self, out: &mut Output) -> Result<()> {
        let Self { bearer, late, errors, .. } = self;
        let (pdus, missing) = (self.verdicts.iter().sum::<u64>(), self.receiver.missing());
        let verdicts = VERDICTS.into_iter().zip(self.verdicts);
        if out.json {
            let file = &bearer.input.to_string_lossy();
            let verdicts = verdicts.map(|(name, count)| (name.into(), count.into())).collect();
            out.record(&Summary { file, pdus, verdicts, late, missing, errors })?;
        } else if pdus > 0 {
            let list = |counts: &mut dyn Iterator<Item = (&str, u64)>| {
                let counts = counts.filter(|(_, count)| *count > 0);
                joined(counts.map(|(name, count)| format!("{count} {name}")), ", ")
            };
            let order = list(&mut [("late", late), ("missing", missing)].into_iter());
            let separator = if order.is_empty() { "" } else { "; " };
            let verdicts = list(&mut { verdicts });
            out.note(format_args!("{}: {verdicts}{separator}{order}", counted(pdus, "PDU")));
        }
        if pdus == self.verdicts[Verdict::Control as usize] && errors == 0 {
            out.warn(format_args!("{} holds no data PDU", input::name(&bearer.input)));
            if pdus > 0 {
                out.note("an SRB's PDUs look like a DRB's control PDUs; for those, pass --srb");
            }
            out.raise(Status::NothingToCheck);
        }
        Ok(())
    }
}
