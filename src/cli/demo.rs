//! `fgauth demo`: the real commands, run one after another on files of its own.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Parser};
use fgauth_core::error::{Error, Result};
use fgauth_core::sib1::{Sib1, sample};

use super::config::Config;
use super::meta::Record;
use super::output::{GOOD, Output, Status};
use super::{Cli, Context, Global, input, interrupt};
use crate::capture::{Census, Channel};
use crate::host::files::{self, Access, NewFile};
use crate::host::source::Next;
use crate::synth::Capture;

#[derive(Args)]
pub(super) struct Demo {
    /// Work in this new or empty directory, and leave the files there
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

const SCENARIO: &str = "# One cell that does not sign, like every cell today.
plmn = \"001-01\"
duration = \"1600ms\"

[[cell]]
cell = \"0x0000019b0\"
signed = false
";

impl Demo {
    pub fn run(self, Context { out, .. }: &mut Context) -> Result<()> {
        // So that the scratch directory is removed whatever happens.
        interrupt::defer();
        let scratch;
        let dir = match &self.keep {
            Some(dir) if dir.read_dir().is_ok_and(|mut entries| entries.next().is_some()) => {
                return Err(Error::input(format!("{} is not empty", dir.display()))
                    .hint("name a new directory"));
            }
            Some(dir) => files::create_dir(dir, Access::Public).map(|()| dir.as_path())?,
            None => {
                scratch = tempfile::tempdir().map_err(|cause| {
                    Error::io("write in", &std::env::temp_dir(), &cause).hint("pass --keep DIR")
                })?;
                scratch.path()
            }
        };
        // So that the commands that are shown are exactly the ones that are run.
        std::env::set_current_dir(dir).map_err(|cause| Error::io("enter", dir, &cause))?;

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
        let files = self.keep.map_or("`fgauth demo --keep DIR` leaves the files".into(), |dir| {
            format!("The files are in {}", dir.display())
        });
        say(out, &format!("That command exits with 1, as it should. {files}."))
    }
}

fn say(out: &mut Output, text: &str) -> Result<()> {
    if out.json {
        return Ok(());
    }
    out.styled(GOOD, format_args!("# {text}"))?;
    out.line("")
}

fn write(name: &str, bytes: &[u8]) -> Result<()> {
    NewFile::create(Path::new(name), Access::Public, false)?.finish(bytes)
}

/// Shows a command and runs it, with no config.
fn step(out: &mut Output, arguments: &str, expected: Status) -> Result<()> {
    let command = format!("fgauth {arguments}");
    out.result(&Record::Command { command: &command }, format_args!("$ {command}"))?;
    out.flush()?;
    let cli = Cli::try_parse_from(command.split(' ')).map_err(Error::input)?;
    let mut context = Context {
        out: Output::new(&Global { json: out.json, ..Global::default() }),
        config: Config::default(),
    };
    let result = cli.command.run(&mut context);
    let status = context.out.finish(result);
    out.text("")?;
    // If it was the pipe that closed, this is where we find out.
    out.flush()?;
    if interrupt::requested() {
        return Err(Error::input(format!("{} stopped the demo", interrupt::name())));
    }
    if status != expected {
        let (status, expected) = (status as u8, expected as u8);
        return Err(Error::input(format!("`{command}` exited with {status}, not {expected}")));
    }
    Ok(())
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
