//! `sib1 show`.

mod message;
mod tree;

use std::path::{Path, PathBuf};

use clap::Args;
use fgauth_core::bounded::Recent;
use fgauth_core::error::Result;
use fgauth_core::nr::{CellId, Mib, Sender};
use fgauth_core::sib1::decoder::{Decoded, Decoder, entries, networks};
use fgauth_core::sib1::pairing::MibLog;
use fgauth_core::text::joined;
use serde::Serialize;

use self::message::{Heard, Message};
use super::stream::Stream;
use crate::capture::{Channel, Pdu};
use crate::cli::output::Output;
use crate::cli::{input, interrupt, now};
use crate::host::text::counted;

/// A message may be shown again after this many others.
const REMEMBERED: usize = 1 << 16;
const MAX_SENDERS: usize = 4096;

#[derive(Args)]
pub(in crate::cli) struct Show {
    /// Captures or files of hex lines; - is stdin
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,
    /// Show only this cell's SIB1s, and the MIBs that are known to be its own
    #[arg(long)]
    cell: Vec<CellId>,
    /// Show only this frame, even if it repeats an earlier one
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = clap::value_parser!(u64).range(1..))]
    frame: Vec<u64>,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Totals {
    shown_mib: u64,
    shown_sib1: u64,
    /// Of the SIB1s shown, those that do not decode.
    malformed: u64,
}

impl Show {
    pub fn run(self, out: &mut Output) -> Result<()> {
        interrupt::defer();
        for path in self.inputs.iter().take_while(|_| !interrupt::requested()) {
            let shown = self.show(out, path);
            out.carry_on(path, shown)?;
        }
        Ok(())
    }

    fn show(&self, out: &mut Output, path: &Path) -> Result<()> {
        let (mut stream, mut reading) = (Stream::open(path)?, Reading::new(self, path));
        stream.read_pdus(out, false, |out, pdu| match pdu.channel {
            Channel::Mib(mib) => reading.mib(out, &pdu, mib),
            Channel::Sib1(_) => reading.sib1(out, &pdu),
            _ => Ok(()),
        })?;

        let (name, totals) = (input::name(path), reading.totals);
        let mut text = format!(
            "{}; shown: {} MIB, {} SIB1",
            stream.heading(),
            totals.shown_mib,
            totals.shown_sib1
        );
        if let Some(why) = stream.incomplete() {
            text += &format!("; incomplete: {why}");
        }
        out.result(&stream.summary(totals), text)?;

        if stream.census.sib1 + stream.census.mib == 0 {
            stream.conclude(out);
            return Ok(());
        }
        stream.gaps().iter().for_each(|gap| out.warn(format_args!("{name}: {gap}")));
        let (unmet_frames, unmet_cells) = (&reading.unmet_frames, &reading.unmet_cells);
        if !unmet_cells.is_empty() {
            out.nothing_to_check(format_args!(
                "{name} has no SIB1 of cell {}; `fgauth sib1 inspect` lists its cells",
                joined(unmet_cells, ", ")
            ));
        } else if !unmet_frames.is_empty() {
            out.nothing_to_check(format_args!(
                "{name} has no MIB or SIB1{} in frame {}; it has {}",
                if self.cell.is_empty() { "" } else { " of that cell" },
                joined(unmet_frames, ", "),
                counted(stream.reader.frames(), "frame")
            ));
        } else if self.frame.is_empty() && stream.census.mib > 0 && totals.shown_mib == 0 {
            out.note(format_args!(
                "{name}: none of its MIBs is known to be that cell's; leave out --cell to see them"
            ));
        }
        Ok(())
    }
}

/// The state of one input.
struct Reading<'a> {
    options: &'a Show,
    path: &'a Path,
    decoder: Decoder,
    /// The digests of the bytes that were decoded, and of the fields that were shown.
    seen: Recent<[u8; 32], bool>,
    pairing: MibLog,
    /// Under `--cell`, by interface and sender.
    senders: Recent<(u32, Sender), Latest>,
    unmet_frames: Vec<u64>,
    unmet_cells: Vec<CellId>,
    totals: Totals,
}

#[derive(Default)]
struct Latest {
    /// A MIB that waits for a SIB1 to say whose it is.
    mib: Option<(Heard, [u8; 3])>,
    /// Whether the last SIB1 was of a cell that is asked for.
    wanted: bool,
}

impl<'a> Reading<'a> {
    fn new(options: &'a Show, path: &'a Path) -> Self {
        Self {
            options,
            path,
            decoder: Decoder::default(),
            seen: Recent::new(2 * REMEMBERED),
            pairing: MibLog::default(),
            senders: Recent::new(MAX_SENDERS),
            unmet_frames: options.frame.clone(),
            unmet_cells: options.cell.clone(),
            totals: Totals::default(),
        }
    }

    fn mib(&mut self, out: &mut Output, pdu: &Pdu<'_>, mib: Mib) -> Result<()> {
        let (heard, bytes) = (Heard::new(pdu), mib.with_frame_number(pdu.bytes));
        if !self.options.cell.is_empty() {
            let arrival = pdu.arrival(pdu.time.unwrap_or_else(now));
            self.pairing.mib(arrival, mib);
            let latest = self.senders.entry((pdu.interface, pdu.sender), Latest::default);
            if !latest.wanted || self.pairing.cell_of(arrival).is_none() {
                // Its repeats give way to it, so that the first is the one shown.
                let repeats = latest.mib.is_some_and(|(_, waiting)| Mib::new(waiting) == Some(mib));
                if !repeats || self.options.frame.contains(&heard.frame) {
                    latest.mib = Some((heard, bytes));
                }
                return Ok(());
            }
        }
        self.offer_mib(out, heard, bytes)
    }

    fn offer_mib(&mut self, out: &mut Output, heard: Heard, bytes: [u8; 3]) -> Result<()> {
        if !self.wants(heard.frame, &bytes) {
            return Ok(());
        }
        self.offer(out, &Message::mib(heard, &bytes))
    }

    fn sib1(&mut self, out: &mut Output, pdu: &Pdu<'_>) -> Result<()> {
        let decoded = self.decoder.decode(pdu.bytes);
        if !self.options.cell.is_empty() && !self.follow_cell(out, pdu, &decoded)? {
            return Ok(());
        }
        if !self.wants(pdu.frame, &message::lasting_bytes(pdu.bytes, &decoded)) {
            return Ok(());
        }
        self.offer(out, &Message::sib1(Heard::new(pdu), pdu.bytes, &decoded))
    }

    /// Says whether a SIB1 is of a cell that is asked for, and if so offers the MIB before it.
    fn follow_cell(&mut self, out: &mut Output, pdu: &Pdu<'_>, decoded: &Decoded) -> Result<bool> {
        let is_named =
            |cell: &CellId| networks(decoded).names.iter().any(|(_, named)| named == cell);
        let wanted = self.options.cell.iter().any(is_named);
        self.unmet_cells.retain(|cell| !is_named(cell));

        let arrival = pdu.arrival(pdu.time.unwrap_or_else(now));
        let paired = self.pairing.sib1(arrival, entries(decoded)).certain().is_some();
        let latest = self.senders.entry((pdu.interface, pdu.sender), Latest::default);
        latest.wanted = wanted;
        if let Some((heard, bytes)) = latest.mib.take().filter(|_| wanted && paired) {
            self.offer_mib(out, heard, bytes)?;
        }
        Ok(wanted)
    }

    /// Whether a message is worth decoding: its frame is asked for, or else its bytes are new.
    fn wants(&mut self, frame: u64, bytes: &[u8]) -> bool {
        if self.options.frame.is_empty() {
            return self.is_new(bytes);
        }
        self.unmet_frames.retain(|&asked| asked != frame);
        self.options.frame.contains(&frame)
    }

    fn is_new(&mut self, content: &[u8]) -> bool {
        let digest = ring::digest::digest(&ring::digest::SHA256, content);
        let digest = digest.as_ref().try_into().expect("SHA-256 has 32 bytes");
        !std::mem::replace(self.seen.entry(digest, || false), true)
    }

    fn offer(&mut self, out: &mut Output, message: &Message<'_>) -> Result<()> {
        if self.options.frame.is_empty()
            && message.lasting_fields().is_some_and(|fields| !self.is_new(fields.as_bytes()))
        {
            return Ok(());
        }
        if message.is_mib() {
            self.totals.shown_mib += 1;
        } else {
            self.totals.shown_sib1 += 1;
            self.totals.malformed += u64::from(message.is_malformed());
        }
        message.print(out, self.path)
    }
}
