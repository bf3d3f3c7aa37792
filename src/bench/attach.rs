//! Trials of `attach audit`, on NGAP with a hundred UEs attaching at any moment.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use fgauth_core::error::{Error, Result};

use super::process::{Scratch, Series, peak_bytes};
use crate::attach::sample::{AT_ONCE, Capture, SIMS};

const ATTACHES: u32 = 10_000;
const ROUNDS: usize = 3;

/// The audit checks and deciphers NAS. tshark cannot, so it dissects less than there is.
pub(super) fn speed(scratch: &Scratch) -> Result<Vec<Series>> {
    let mut file = Vec::new();
    let mut capture = Capture::new(&mut file);
    (0..ATTACHES / AT_ONCE).for_each(|_| capture.add(AT_ONCE, &mut file));
    scratch.write("in.pcap", file)?;
    scratch.write("sims.csv", SIMS)?;

    let audit = scratch.command("attach audit in.pcap --sims sims.csv")?;
    let mut commands = vec![("audit, with SIM keys", audit)];
    if Command::new("tshark").arg("--version").output().is_ok() {
        for (name, flags) in [("tshark -V", "-nVr"), ("tshark, one line a frame", "-nr")] {
            let mut tshark = Command::new("tshark");
            tshark.arg(flags).arg(scratch.path("in.pcap")).stdout(Stdio::null());
            commands.push((name, tshark));
        }
    }
    let series =
        |(name, _): &(&str, _)| Series { name: (*name).into(), unit: "ms", samples: Vec::new() };
    let mut all: Vec<_> = commands.iter().map(series).collect();
    for _ in 0..ROUNDS {
        for ((name, command), series) in commands.iter_mut().zip(&mut all) {
            let start = Instant::now();
            let output = command.output().map_err(Error::input)?;
            series.samples.push(start.elapsed().as_secs_f64() * 1e3);
            // An audit that left a MAC unchecked has warned, and has done less work.
            let said = String::from_utf8_lossy(&output.stderr);
            if !output.status.success() || name.starts_with("audit") && !said.is_empty() {
                return Err(Error::input(format!("{name} ended with {}: {said}", output.status)));
            }
        }
    }
    Ok(all)
}

/// The peak memory of one process, as its stream grows tenfold.
pub(super) fn memory(scratch: &Scratch) -> Result<Vec<Series>> {
    scratch.write("sims.csv", SIMS)?;
    let mut command = scratch.command("attach audit - --sims sims.csv")?;
    let mut child = command.stdin(Stdio::piped()).spawn().map_err(Error::input)?;
    let mut stdin = child.stdin.take().expect("it was piped");
    let (mut bytes, mut sent, mut series) = (Vec::new(), 0, Vec::new());
    let mut capture = Capture::new(&mut bytes);
    for (name, attaches) in [("10,000 attaches", ATTACHES), ("100,000 attaches", 10 * ATTACHES)] {
        while sent < attaches {
            capture.add(AT_ONCE, &mut bytes);
            stdin.write_all(&std::mem::take(&mut bytes)).map_err(Error::input)?;
            sent += AT_ONCE;
        }
        let peak =
            peak_bytes(child.id()).ok_or(Error::input("there is no /proc to read memory from"))?;
        series.push(Series { name: name.into(), unit: "MB", samples: vec![peak / 1e6] });
    }
    drop(stdin);
    match child.wait().map_err(Error::input)? {
        status if status.success() => Ok(series),
        status => Err(Error::input(format!("the audit ended with {status}"))),
    }
}
