//! `fgauth demo`: a capture is signed, attacked and verified.

use std::path::Path;
use std::time::Duration;

use fgauth_core::error::{Error, Result};
use fgauth_core::sib1::{Sib1, sample};

use super::{say, step};
use crate::capture::{Census, Channel};
use crate::cli::input;
use crate::cli::output::{Output, Status};
use crate::host::files::{self, Access, NewFile};
use crate::host::source::Next;
use crate::synth::Capture;

const SCENARIO: &str = "# One cell that does not sign, like every cell today.
plmn = \"001-01\"
duration = \"1600ms\"

[[cell]]
cell = \"0x0000019b0\"
signed = false
";

/// `files` says where the files are left.
pub(super) fn run(out: &mut Output, files: &str) -> Result<()> {
    say(out, "An operator sets up its private key generator, and publishes the anchor.")?;
    step(out, "pkg setup --pkg pkg --plmn 001-01 --no-passphrase", Status::Done)?;
    step(out, "pkg export --pkg pkg -o anchor.toml", Status::Done)?;
    say(out, "A cell broadcasts. Your own capture would do in place of this made-up one.")?;
    write("scenario.toml", SCENARIO.as_bytes())?;
    step(out, "sib1 synth scenario.toml -o cell.pcap", Status::Done)?;
    say(out, "Its SIB1s are signed with a ten-minute key, and verify.")?;
    step(out, "sib1 sign cell.pcap -o signed.pcap --pkg pkg", Status::Done)?;
    step(out, "sib1 verify signed.pcap --trust anchor.toml", Status::Done)?;
    say(
        out,
        "A fake base station adds a tampered, a replayed and an unsigned SIB1, in attacked.pcap.",
    )?;
    write("attacked.pcap", &attacked(Path::new("signed.pcap"))?)?;
    step(out, "sib1 verify attacked.pcap --trust anchor.toml", Status::No)?;
    say(out, &format!("That command exits with 1, as it should. {files}."))
}

fn write(name: &str, bytes: &[u8]) -> Result<()> {
    NewFile::create(Path::new(name), Access::Public, false)?.finish(bytes)
}

/// The signed capture, with three copies of its last SIB1 as an attacker would send them.
fn attacked(signed: &Path) -> Result<Vec<u8>> {
    let (mut reader, mut last) = (input::open_capture(signed)?, None);
    while let Next::Item(record) = reader.next()? {
        let Some(packet) = record.packet else { continue };
        Census::default().pdus(&packet, |pdu| {
            if let Channel::Sib1(_) = pdu.channel {
                last = pdu.time.map(|time| (time, pdu.bytes.to_vec()));
            }
        });
    }
    let (time, message) = last.ok_or(Error::input("the signed capture has no SIB1"))?;
    let stripped = Sib1::decode(&message).map_err(Error::input)?.without_block(&message);
    let mut capture = Capture::new(false);
    // The signed capture has the file header already.
    capture.take();
    for (delay, copy) in
        [(20, sample::tampered(message.clone())), (1000, message), (1020, stripped)]
    {
        capture.add(time + Duration::from_millis(delay), false, None, &copy)?;
    }
    Ok([&files::read(signed, files::SMALL)?[..], &capture.take()].concat())
}
