//! `--mib-from`: the MIB and radio of each cell, from another capture.

use std::collections::HashMap;
use std::path::Path;

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{Arrival, CellId, Mib, Plmn};
use fgauth_core::sib1::decoder::{Decoder, entries};
use fgauth_core::sib1::pairing::MibLog;
use fgauth_core::sib1::{Entry, SignOptions};

use crate::Timestamp;
use crate::capture::framing::Broadcast;
use crate::cli::output::Output;
use crate::cli::sib1::stream::Stream;
use crate::cli::{input, now};

/// Each cell's values from each time at which they changed.
pub(super) struct MibSource(HashMap<(Plmn, CellId), Vec<(Timestamp, SignOptions)>>);

impl MibSource {
    pub fn read(path: &Path, out: &mut Output) -> Result<Self> {
        let mut stream = Stream::open(path)?;
        let (mut mibs, mut decoder) = (MibLog::default(), Decoder::default());
        let mut source = Self(HashMap::new());
        stream.read(out, true, |_, census, record| {
            let Some(packet) = record.and_then(|record| record.packet.as_ref()) else {
                return Ok(());
            };
            let time = packet.time.unwrap_or_else(now);
            census.scan(packet, |sender, broadcast| {
                let arrival = Arrival { interface: packet.interface, sender, time };
                match broadcast {
                    Broadcast::Mib(mib) => mibs.mib(arrival, mib),
                    Broadcast::Sib1(message, _) => {
                        let decoded = decoder.decode(message);
                        if let Some(mib) = mibs.sib1(arrival, entries(&decoded)).certain() {
                            source.note(entries(&decoded), mib, arrival);
                        }
                    }
                }
            });
            Ok(())
        })?;
        stream.gaps().iter().for_each(|gap| out.warn(format_args!("{}: {gap}", input::name(path))));
        if source.0.is_empty() {
            return Err(Error::input(format!(
                "{} has no MIB that belongs to a SIB1; it has {}",
                input::name(path),
                stream.holdings()
            ))
            .hint("give the F1AP capture of the same run, from its F1 Setup on"));
        }
        Ok(source)
    }

    fn note(&mut self, entries: &[Entry], mib: Mib, arrival: Arrival) {
        let found = SignOptions::new(Some(mib), arrival.sender.radio(), None);
        for entry in entries {
            let history = self.0.entry((entry.plmns[0], entry.cell)).or_default();
            if history.last().is_none_or(|(_, last)| *last != found) {
                history.push((arrival.time, found));
            }
        }
    }

    /// The values in force at `time`, or else the earliest.
    pub fn at(&self, entries: &[Entry], time: Timestamp) -> Option<SignOptions> {
        let history = entries.iter().find_map(|entry| self.0.get(&(entry.plmns[0], entry.cell)))?;
        history
            .iter()
            .rfind(|(since, _)| *since <= time)
            .or(history.first())
            .map(|(_, options)| *options)
    }
}
