//! Turns the frames of a capture, in order, into requests to the signer.

use std::sync::Arc;

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::Arrival;
use fgauth_core::sib1::decoder::{Decoder, networks};
use fgauth_core::sib1::pairing::MibLog;
use fgauth_core::sib1::signer::{Period, Planned, Planner, Request, Sources};
use fgauth_core::sib1::{Networks, SignError, SignOptions};
use fgauth_core::text::joined;

use super::keys::Keys;
use super::mib_source::MibSource;
use super::tally::{MAX_OTHER_PLMNS, Tally, Unsigned};
use super::write::{Signing, Task};
use crate::Timestamp;
use crate::capture::Channel;
use crate::capture::{Census, Packet, Record};
use crate::cli::now;
use crate::cli::output::Output;

const MAX_REPEATING_CELLS: usize = 4096;

/// What the command line says of every frame.
pub(super) struct Settings {
    pub given: SignOptions,
    pub mib_source: Option<MibSource>,
    pub period: Period,
    pub retime: Option<Timestamp>,
    pub live: bool,
}

pub(super) struct Frames {
    pub keys: Keys,
    pub tally: Tally,
    settings: Settings,
    first_time: Option<Timestamp>,
    mibs: MibLog,
    decoder: Decoder,
    planner: Planner<Arc<Signing>>,
}

impl Frames {
    pub fn new(keys: Keys, settings: Settings) -> Self {
        Self {
            keys,
            tally: Tally::default(),
            settings,
            first_time: None,
            mibs: MibLog::default(),
            decoder: Decoder::default(),
            planner: Planner::new(MAX_REPEATING_CELLS),
        }
    }

    /// The record's new time if it gets one, and how to sign it if it is to be signed.
    pub fn plan(
        &mut self,
        record: &Record<'_>,
        census: &mut Census,
        out: &mut Output,
    ) -> Result<(Option<Timestamp>, Option<Task>)> {
        let Some(packet) = &record.packet else { return Ok((None, None)) };
        let mut moved = None;
        if let Some((time, start)) = packet.time.zip(self.settings.retime) {
            let shift = start.nanos() - self.first_time.get_or_insert(time).nanos();
            // The format may hold less of a time than we have, and the stored time is what is judged.
            moved = Some(record.shape.stored_time(Timestamp::from_nanos(time.nanos() + shift)));
        }
        let time = moved.or(packet.time).or(self.settings.retime).unwrap_or_else(now);
        let mut task = None;
        census.try_pdus(packet, |pdu| {
            match &pdu.channel {
                Channel::Mib(mib) => self.mibs.mib(pdu.arrival(time), *mib),
                Channel::Sib1(None) => {
                    let decoded = self.decoder.decode(pdu.bytes);
                    self.mibs.sib1(pdu.arrival(time), &networks(&decoded).entries);
                    self.tally.counts.in_f1ap += 1;
                }
                Channel::Sib1(Some(site)) => {
                    if let Some(signing) = self.sib1(packet, pdu.arrival(time), pdu.bytes, out)? {
                        task =
                            Some(Task { packet: packet.data.into(), site: site.clone(), signing });
                    }
                }
                Channel::Ngap => {}
            }
            Ok::<_, Error>(())
        })?;
        Ok((moved, task))
    }

    fn sib1(
        &mut self,
        packet: &Packet<'_>,
        arrival: Arrival,
        message: &[u8],
        out: &mut Output,
    ) -> Result<Option<Arc<Signing>>> {
        let decoded = self.decoder.decode(message);
        let networks = networks(&decoded);
        let mib = self.mibs.sib1(arrival, &networks.entries).certain();
        let captured_at = packet.time.unwrap_or(arrival.time);
        let source = self.settings.mib_source.as_ref();
        let elsewhere = source.and_then(|source| source.at(networks, captured_at));
        let is_missed = source.is_some() && elsewhere.is_none();
        let sources = Sources {
            given: self.settings.given,
            elsewhere: elsewhere.unwrap_or_default(),
            captured: SignOptions::new(mib, arrival.sender.radio(), None),
        };
        let is_ours = |plmn| self.keys.plmns().contains(&plmn);
        let planned = match &decoded {
            Ok(sib1) => {
                let (at, period) = (arrival.time, self.settings.period);
                self.request(&Request { message, sib1, at, sources, period }, out)
            }
            Err(error) if networks.names.is_empty() || networks.plmns().any(is_ours) => {
                Err(SignError::from(error.as_ref().clone()).into())
            }
            Err(_) => Err(SignError::OtherNetwork.into()),
        };
        match planned {
            Ok(planned) => {
                self.tally.signed(&planned);
                if is_missed {
                    self.tally.unknown_to_mib_source.get_or_insert(planned.header.key.cell);
                }
                return Ok(Some(planned.sealed));
            }
            Err(Unsigned::Failed(error)) => return Err(error),
            Err(Unsigned::Unsignable(why @ SignError::ShortWindow { .. })) => {
                return Err(Error::input(why).hint("shorten --period, or lengthen --window"));
            }
            Err(Unsigned::Unsignable(SignError::OtherNetwork)) => self.pass_on(networks, out),
            Err(why) => {
                let (frame, cell) = (packet.number, networks.names.first().map(|name| name.1));
                // Whoever runs a co-process has to hear of each outage when it starts.
                if self.tally.refused(frame, cell, &why) && self.settings.live {
                    out.error(
                        None,
                        &why.in_words().about(format_args!("did not sign frame {frame}")),
                    );
                }
            }
        }
        Ok(None)
    }

    fn request(
        &mut self,
        request: &Request<'_>,
        out: &mut Output,
    ) -> std::result::Result<Planned<Arc<Signing>>, Unsigned> {
        Ok(self.planner.plan(self.keys.ring_for(request, out)?, request, Signing::new)?)
    }

    /// Counts a SIB1 of other networks.
    fn pass_on(&mut self, networks: &Networks, out: &mut Output) {
        self.tally.counts.other_networks += 1;
        let seen = &mut self.tally.other_plmns;
        for plmn in networks.plmns() {
            if seen.len() < MAX_OTHER_PLMNS && seen.insert(plmn) && self.settings.live {
                let ours = joined(self.keys.plmns(), ", ");
                out.note(format_args!(
                    "SIB1s of {plmn} pass unsigned: the signer speaks for {ours}"
                ));
            }
        }
    }
}
