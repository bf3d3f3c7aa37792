//! Trials of `sib1 inspect` on the logs of a Qualcomm modem.

use std::io::Write;
use std::process::{Output, Stdio};
use std::time::Instant;

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::CellId;
use fgauth_core::sib1::{Entry, sample};
use xxhash_rust::xxh3::xxh3_64;

use super::process::{Scratch, Series, peak_bytes};
use crate::capture::diag::{Item, hdlc};

/// A debug build only shows that the trials work.
const FILE_BYTES: usize = if cfg!(debug_assertions) { 2_000_000 } else { 200_000_000 };
const ROUNDS: usize = 7;
const CELLS: u64 = 50;
/// One record in so many is a SIB1, and the one before it a MIB.
const SIB1_EVERY: u64 = 100;
const LTE_RRC: u16 = 0xb0c0;
/// A time in 2025, and 20 ms, as the modem counts.
const START: u64 = 0x010c_f8f6_d000_0000;
const STEP: u64 = 16 << 16;

/// The most that the other records' bodies hold. Real logs of signalling have frames of 60 to 100
/// bytes on average, and those with measurements of several hundred.
const SIGNALLING: usize = 100;
const MEASUREMENTS: usize = 800;

/// A stretch of a log in which each cell is heard once.
struct Stretch {
    bytes: Vec<u8>,
}

impl Stretch {
    fn new(longest_body: usize, write: fn(&[u8], &mut Vec<u8>)) -> Result<Self> {
        let (plmn, mut bytes) = ("001-01".parse()?, Vec::new());
        for index in 0..CELLS * SIB1_EVERY {
            let cell = index / SIB1_EVERY;
            let (code, body) = match index % SIB1_EVERY {
                0 => (Item::NR_RRC, nr_rrc(1, cell, &[0x0a, 0x06, 0x06, 0])),
                1 => {
                    let entry = Entry::new(vec![plmn], Some(1), CellId::from_low_bits(cell));
                    (Item::NR_RRC, nr_rrc(2, cell, &sample::sample(&[entry], 3)))
                }
                // One random byte in 128 has to be escaped.
                _ => {
                    let random = |at: u64| xxh3_64(&(index << 32 | at).to_le_bytes());
                    let length = random(0) % longest_body as u64;
                    (LTE_RRC, (1..=length).map(|at| random(at) as u8).collect())
                }
            };
            let length = (Item::HEADER_BYTES + body.len()) as u16;
            let time = (START + index * STEP).to_le_bytes();
            let item = [&length.to_le_bytes()[..], &code.to_le_bytes(), &time, &body].concat();
            write(&item, &mut bytes);
        }
        Ok(Self { bytes })
    }

    /// Checks that a run has read every frame of so many copies.
    fn confirm(copies: usize, output: std::io::Result<Output>) -> Result<()> {
        let (output, sib1) = (output.map_err(Error::input)?, copies as u64 * CELLS);
        let printed = String::from_utf8_lossy(&output.stdout);
        let expected = format!("{} frames with {sib1} SIB1", sib1 * SIB1_EVERY);
        if output.status.success() && printed.contains(&expected) && !printed.contains("unreadable")
        {
            return Ok(());
        }
        Err(Error::input(format!("`fgauth sib1 inspect` did not find {expected}")))
    }
}

/// The body of version 9 of the modem's record.
fn nr_rrc(channel: u8, cell: u64, message: &[u8]) -> Vec<u8> {
    let (pci, arfcn) = ((cell as u16).to_le_bytes(), 368_410u32.to_le_bytes());
    let length = (message.len() as u16).to_le_bytes();
    let rest = [0, 0, 0, 0, channel, 0, 0, 0, 0];
    [&[9, 0, 0, 0, 15, 0, 0][..], &pci, &arfcn, &rest, &length, message].concat()
}

pub(super) fn speed(scratch: &Scratch) -> Result<Vec<Series>> {
    let logs = [
        (".qmdl of signalling", Stretch::new(SIGNALLING, hdlc::write)?),
        (".qmdl with measurements", Stretch::new(MEASUREMENTS, hdlc::write)?),
        (".dlf of signalling", Stretch::new(SIGNALLING, |item, out| out.extend(item))?),
    ];
    let mut all = Vec::new();
    for (name, Stretch { bytes }) in logs {
        let copies = FILE_BYTES.div_ceil(bytes.len());
        scratch.write("log", bytes.repeat(copies))?;
        let (mut command, mut samples) = (scratch.command("sib1 inspect log")?, Vec::new());
        for _ in 0..ROUNDS {
            let start = Instant::now();
            let output = command.stdout(Stdio::piped()).output();
            samples.push((copies * bytes.len()) as f64 / start.elapsed().as_secs_f64() / 1e6);
            Stretch::confirm(copies, output)?;
        }
        all.push(Series { name: name.into(), unit: "MB/s", samples });
    }
    Ok(all)
}

/// The peak memory of one process, as the log in its pipe grows tenfold.
pub(super) fn memory(scratch: &Scratch) -> Result<Vec<Series>> {
    let Stretch { bytes } = Stretch::new(SIGNALLING, hdlc::write)?;
    let mut command = scratch.command("sib1 inspect -")?;
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().map_err(Error::input)?;
    let mut stdin = child.stdin.take().expect("it was piped");
    let (mut copies, mut series) = (0, Vec::new());
    for (name, total) in [("a log", FILE_BYTES), ("ten times as much", 10 * FILE_BYTES)] {
        while copies * bytes.len() < total {
            stdin.write_all(&bytes).map_err(Error::input)?;
            copies += 1;
        }
        let peak =
            peak_bytes(child.id()).ok_or(Error::input("there is no /proc to read memory from"))?;
        series.push(Series { name: name.into(), unit: "MB", samples: vec![peak / 1e6] });
    }
    drop(stdin);
    Stretch::confirm(copies, child.wait_with_output())?;
    Ok(series)
}
