//! `--mib-from`: the MIB and radio of each cell, from another capture.

use std::collections::HashMap;
use std::path::Path;

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{CellId, Plmn};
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
        let (mut stream, mut mibs, mut decoder, mut cells) = (
            Stream::open(path)?,
            MibLog::default(),
            Decoder::default(),
            HashMap::<_, Vec<_>>::new(),
        );
        stream.read(out, true, |_, census, record| {
            let Some(packet) = record.and_then(|record| record.packet.as_ref()) else {
                return Ok(());
            };
            let time = packet.time.unwrap_or_else(now);
            census.scan(packet, |sender, broadcast| match broadcast {
                Broadcast::Mib(mib) => mibs.mib(sender, mib, time),
                Broadcast::Sib1(message, _) => {
                    let decoded = decoder.decode(message);
                    let found = SignOptions::new(
                        mibs.sib1(sender, entries(&decoded), time).certain(),
                        sender.radio(),
                        None,
                    );
                    for entry in entries(&decoded).iter().filter(|_| found.mib.is_some()) {
                        let history = cells.entry((entry.plmns[0], entry.cell)).or_default();
                        history.extend(
                            history
                                .last()
                                .is_none_or(|(_, last)| *last != found)
                                .then_some((time, found)),
                        );
                    }
                }
            });
            Ok(())
        })?;
        stream.gaps().iter().for_each(|gap| out.warn(format_args!("{}: {gap}", input::name(path))));
        if cells.is_empty() {
            return Err(Error::input(format!(
                "{} has no MIB that belongs to a SIB1; it has {}",
                input::name(path),
                stream.holdings()
            ))
            .hint("give the F1AP capture of the same run, from its F1 Setup on"));
        }
        Ok(Self(cells))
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
