//! The verdicts on the SIB1s of a capture.

use std::io::Cursor;
use std::path::{Component, Path};

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{Arrival, Mib, Radio};
use fgauth_core::sib1::verifier::{Memory, Policy};
use fgauth_core::sib1::{Trust, Verdict, Verifier, VerifyOptions};
use serde_json::{Value, json};

use super::sign::{ARFCN, PCI};
use crate::Timestamp;
use crate::capture::Channel;
use crate::capture::{Census, Reader};
use crate::host::files;
use crate::host::source::{Next, Source};
use crate::vectors::e2ibs::engines;
use crate::vectors::field::Role::*;
use crate::vectors::field::Type::*;
use crate::vectors::field::{Field, U32};
use crate::vectors::values::{Values, unusable};
use crate::vectors::{Kind, invalid, unanimous, with};

const MAX_FRAMES: usize = 10_000;

/// The names of the verdicts, of which `valid` is the last.
const VERDICTS: [&str; Verdict::ALL.len()] = {
    let mut names = [""; Verdict::ALL.len()];
    let mut at = 0;
    while at < names.len() {
        names[at] = Verdict::ALL[at].name();
        at += 1;
    }
    names
};

const FRAME: &[Field] = &[
    Field("time", Input, Time, "When it was captured."),
    Field("type", Input, OneOf(&["mib", "sib1"]), "What it is."),
    Field("pdu", Input, Hex, "The UPER message. A MIB has its frame number cleared."),
    PCI,
    ARFCN,
];

pub(in crate::vectors) const KIND: Kind = Kind {
    name: "sib1-verify",
    about: "The verdicts on the SIB1s of a capture. Result and reason are those of the last.",
    fields: &[
        Field("capture", Input, Text, "A pcap file. Paths start at this file's directory."),
        Field("trust", Input, List(&Text), "Files of anchors and endorsements."),
        Field("revocations", Optional, List(&Text), "Files of revocation lists."),
        Field("plmn", Optional, Text, "The network whose subscriber judges."),
        Field("skewMs", Optional, U32, "How far the clocks may differ, if not 50 ms."),
        Field("maxWindowMs", Optional, U32, "The longest window that the verifier allows."),
        Field("frames", Step, List(&Object(FRAME)), "What the capture holds."),
        Field("verdicts", Answer, List(&OneOf(&VERDICTS)), "One for each SIB1, in order."),
    ],
    reasons: Some(VERDICTS.split_at(VERDICTS.len() - 1).0),
    open: |_, dir| {
        let dir = dir.to_owned();
        Ok(Box::new(move |case| run(&dir, case)))
    },
    make: super::scenes::make,
};

enum Heard {
    Mib(Mib),
    Sib1(Vec<u8>),
}

/// An item of `frames`.
pub(super) fn frame(time: Timestamp, is_mib: bool, pdu: String, radio: Option<Radio>) -> Value {
    let frame = json!({"time": time, "type": if is_mib { "mib" } else { "sib1" }, "pdu": pdu});
    with(&frame, json!({"pci": radio.map(Radio::pci), "ssbArfcn": radio.map(Radio::ssb_arfcn)}))
}

/// Hands `read` a file that a case names. A stranger's case reaches nothing outside `dir`.
fn attached<T>(dir: &Path, name: &str, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let outside = || {
        Error::input(format!("{name} is not a file in or under the vector file's directory"))
            .hint("put it there, and name it by a relative path")
    };
    let plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !Path::new(name).components().all(plain) {
        return Err(outside());
    }
    let real = |path: &Path| path.canonicalize().map_err(|cause| Error::io("read", path, &cause));
    let path = real(&dir.join(name))?;
    if !path.starts_with(real(dir)?) || !path.is_file() {
        return Err(outside());
    }
    read(&files::read(&path, files::SMALL)?).map_err(|error| error.about(name))
}

fn broadcasts(capture: &[u8]) -> Result<Vec<(Arrival, Heard)>> {
    let mut reader = Reader::new(Source::stored(Cursor::new(capture.to_vec())))?;
    let (mut census, mut found) = (Census::default(), Vec::new());
    while let Next::Item(record) = reader.next()? {
        let Some(packet) = &record.packet else { continue };
        let time = packet.time.ok_or(Error::input("its frames have no times"))?;
        census.pdus(packet, |pdu| match pdu.channel {
            Channel::Mib(mib) => found.push((pdu.arrival(time), Heard::Mib(mib))),
            Channel::Sib1(_) => found.push((pdu.arrival(time), Heard::Sib1(pdu.bytes.into()))),
            _ => {}
        });
        if found.len() > MAX_FRAMES {
            return Err(Error::input(format!("it has more than {MAX_FRAMES} broadcasts"))
                .hint("`fgauth sib1 verify` takes captures of any length"));
        }
    }
    let gap =
        census.gaps().next().map(|gap| format!("its frame {} cannot be read", gap.first_frame));
    match reader.broken().or(reader.doubt()).or(gap.as_deref()) {
        Some(why) => Err(Error::input(why).hint(fgauth_core::document::RECOPY)),
        None => Ok(found),
    }
}

fn run(dir: &Path, case: Values<'_>) -> Result<Value> {
    let mut builder = Trust::builder();
    for name in case.texts("trust") {
        attached(dir, name, |file| builder.trust(file).map(drop))?;
    }
    for name in case.texts("revocations") {
        attached(dir, name, |file| builder.revocations(file).map(drop))?;
    }
    let mut trust = builder.build()?;
    let policy = Policy { plmn: case.optional("plmn", Values::parse)?, ..Policy::default() };
    if let Some(plmn) = policy.plmn {
        trust.subscribe_to(plmn);
    }
    let mut options = VerifyOptions::default();
    options.skew = case.optional("skewMs", Values::millis)?.unwrap_or(options.skew);
    options.max_window = case.optional("maxWindowMs", Values::millis)?;
    let heard = attached(dir, case.text("capture")?, broadcasts)?;
    let frames = heard.iter().map(|(Arrival { time, sender, .. }, heard)| match heard {
        Heard::Mib(mib) => frame(*time, true, mib.to_string(), sender.radio()),
        Heard::Sib1(message) => frame(*time, false, hex::encode(message), sender.radio()),
    });
    let frames: Vec<_> = frames.collect();

    unanimous(engines(), |&engine| {
        let mut verifier =
            Verifier::with_engine(trust.clone(), &options, engine).map_err(Error::input)?;
        let (mut memory, mut verdicts) = (Memory::default(), Vec::new());
        for (arrival, heard) in &heard {
            match heard {
                Heard::Mib(mib) => verifier.hear_mib(*mib, *arrival),
                Heard::Sib1(message) => {
                    let batch = verifier.checker().check(&mut memory, &[message]);
                    let judgement = verifier.judge(batch.get(0), *arrival);
                    let outcome = policy.apply(batch.get(0).networks(), judgement);
                    verdicts.extend(outcome.map(|outcome| outcome.judgement.verdict()));
                }
            }
        }
        let last = verdicts.last().ok_or(unusable("capture")("it holds no SIB1 to judge"))?;
        Ok(with(&outcome(*last), json!({"frames": frames, "verdicts": verdicts})))
    })
}

/// The `result` and `reason` of a case whose last SIB1 gets this verdict.
pub(super) fn outcome(last: Verdict) -> Value {
    if last == Verdict::Valid { json!({"result": "valid"}) } else { invalid(last.name()) }
}
