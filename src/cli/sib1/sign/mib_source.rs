//! `--mib-from`: the MIB and radio of each cell, from another capture.

use std::collections::HashMap;
use std::path::Path;

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{Arrival, CellId, Mib, Plmn};
use fgauth_core::sib1::decoder::{Decoder, networks};
use fgauth_core::sib1::pairing::MibLog;
use fgauth_core::sib1::{Networks, SignOptions};

use crate::Timestamp;
use crate::capture::Channel;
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
        stream.read_pdus(out, true, |_, pdu| {
            let arrival = pdu.arrival(pdu.time.unwrap_or_else(now));
            if let Channel::Mib(mib) = pdu.channel {
                mibs.mib(arrival, mib);
            } else if let Channel::Sib1(_) = pdu.channel {
                let decoded = decoder.decode(pdu.bytes);
                if let Some(mib) = mibs.sib1(arrival, &networks(&decoded).entries).certain() {
                    source.note(networks(&decoded), mib, arrival);
                }
            }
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

    fn note(&mut self, networks: &Networks, mib: Mib, arrival: Arrival) {
        let found = SignOptions::new(Some(mib), arrival.sender.radio(), None);
        for name in &networks.names {
            let history = self.0.entry(*name).or_default();
            if history.last().is_none_or(|(_, last)| *last != found) {
                history.push((arrival.time, found));
            }
        }
    }

    /// The values in force at `time`, or else the earliest.
    pub fn at(&self, networks: &Networks, time: Timestamp) -> Option<SignOptions> {
        let history = networks.names.iter().find_map(|name| self.0.get(name))?;
        history
            .iter()
            .rfind(|(since, _)| *since <= time)
            .or(history.first())
            .map(|(_, options)| *options)
    }
}
