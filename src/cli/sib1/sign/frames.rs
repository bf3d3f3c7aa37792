//! Turns the frames of a capture, in order, into requests to the signer.

use std::sync::Arc;
use std::time::Duration;

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{Arrival, CellId};
use fgauth_core::sib1::decoder::{Decoder, networks};
use fgauth_core::sib1::pairing::MibLog;
use fgauth_core::sib1::signer::{Period, Planned, Planner, Request, Sources};
use fgauth_core::sib1::tbs::Tbs;
use fgauth_core::sib1::{Networks, SignError, SignOptions};
use fgauth_core::text::joined;

use super::keys::Keys;
use super::mib_source::MibSource;
use super::tally::{MAX_OTHER_PLMNS, Tally, Unsigned};
use super::warnings::{Lookout, Warnings};
use super::write::{Signing, Task};
use crate::Timestamp;
use crate::capture::Channel;
use crate::capture::{Census, Record};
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
    pub warn_before: Duration,
}

/// One SIB1 to sign.
pub(super) struct Asked<'a> {
    pub message: &'a [u8],
    pub arrival: Arrival,
    /// Its time before any `--retime`.
    pub captured_at: Timestamp,
    /// What is said of it alone, which outranks the command line.
    pub stated: SignOptions,
    pub sfn: Option<u16>,
}

pub(super) struct Signed {
    pub planned: Planned<Arc<Signing>>,
    pub tbs: Option<Tbs>,
    pub warnings: Warnings,
}

pub(super) struct Frames {
    pub keys: Keys,
    pub tally: Tally,
    pub mibs: MibLog,
    settings: Settings,
    first_time: Option<Timestamp>,
    lookout: Lookout,
    decoder: Decoder,
    planner: Planner<Arc<Signing>>,
}

impl Frames {
    pub fn new(keys: Keys, settings: Settings) -> Self {
        // A PKG issues the next key when it is needed.
        let notice = matches!(keys, Keys::Files(_)).then_some(settings.warn_before);
        Self {
            lookout: Lookout::new(notice, settings.live),
            keys,
            tally: Tally::default(),
            settings,
            first_time: None,
            mibs: MibLog::default(),
            decoder: Decoder::default(),
            planner: Planner::new(MAX_REPEATING_CELLS),
        }
    }

    /// The time at which a frame is signed.
    pub fn time_of(&self, own: Option<Timestamp>) -> Timestamp {
        own.or(self.settings.retime).unwrap_or_else(now)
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
        let time = self.time_of(moved.or(packet.time));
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
                    let asked = Asked {
                        message: pdu.bytes,
                        arrival: pdu.arrival(time),
                        captured_at: packet.time.unwrap_or(time),
                        stated: SignOptions::default(),
                        sfn: None,
                    };
                    if let Some(signing) = self.sign_frame(packet.number, &asked, out)? {
                        task =
                            Some(Task { packet: packet.data.into(), site: site.clone(), signing });
                    }
                }
                _ => {}
            }
            Ok::<_, Error>(())
        })?;
        Ok((moved, task))
    }

    fn sign_frame(
        &mut self,
        frame: u64,
        asked: &Asked<'_>,
        out: &mut Output,
    ) -> Result<Option<Arc<Signing>>> {
        match self.sign(asked, out) {
            Ok(signed) => return Ok(Some(signed.planned.sealed)),
            Err((_, Unsigned::Failed(error))) => return Err(error),
            Err((_, Unsigned::Unsignable(why @ SignError::ShortWindow { .. }))) => {
                return Err(Error::input(why).hint("shorten --period, or lengthen --window"));
            }
            Err((_, Unsigned::Unsignable(SignError::OtherNetwork))) => {}
            Err((cell, why)) => self.refuse(frame, cell, &why, out),
        }
        Ok(None)
    }

    /// Plans a signature, or says why not, with the first cell that the message names.
    #[allow(clippy::result_large_err, reason = "both callers take it apart at once")]
    pub fn sign(
        &mut self,
        asked: &Asked<'_>,
        out: &mut Output,
    ) -> std::result::Result<Signed, (Option<CellId>, Unsigned)> {
        let &Asked { message, arrival, captured_at, stated, sfn } = asked;
        let decoded = self.decoder.decode(message);
        let networks = networks(&decoded);
        let mibs = self.mibs.sib1(arrival, &networks.entries);
        let (mib, obstacle) = (mibs.certain(), mibs.obstacle());
        let source = self.settings.mib_source.as_ref();
        let elsewhere = source.and_then(|source| source.at(networks, captured_at));
        let is_missed = source.is_some() && elsewhere.is_none();
        let sources = Sources {
            given: stated.or(self.settings.given),
            elsewhere: elsewhere.unwrap_or_default(),
            captured: SignOptions::new(mib, arrival.sender.radio(), None),
        };
        let is_ours = |plmn| self.keys.plmns().contains(&plmn);
        let planned = match &decoded {
            Ok(sib1) => {
                let period = sfn.map_or(self.settings.period, Period::OfFrame);
                self.request(&Request { message, sib1, at: arrival.time, sources, period }, out)
            }
            Err(error) if networks.names.is_empty() || networks.plmns().any(is_ours) => {
                Err(SignError::from(error.as_ref().clone()).into())
            }
            Err(_) => Err(SignError::OtherNetwork.into()),
        };
        if let Err(Unsigned::Unsignable(SignError::OtherNetwork)) = planned {
            self.pass_on(networks, out);
        }
        let planned = planned.map_err(|why| (networks.names.first().map(|name| name.1), why))?;

        let header = &planned.header;
        self.tally.signed(&planned);
        if is_missed {
            self.tally.unknown_to_mib_source.get_or_insert(header.key.cell);
        }
        let tbs = Tbs::once_signed(header.length.into());
        if let Some(tbs) = tbs.filter(|_| tbs > self.tally.tbs) {
            self.tally.tbs = Some(tbs);
            // The summary of a pipe comes too late to size a grant by.
            if self.settings.live {
                let cell = header.key.cell;
                out.note(format_args!(
                    "the signed SIB1 of cell {cell} needs a transport block of {tbs}"
                ));
            }
        }
        let warnings = self.lookout.signed(header, arrival.time, obstacle, out);
        Ok(Signed { planned, tbs, warnings })
    }

    /// Counts a refusal. Whoever runs a co-process has to hear of each outage when it starts.
    pub fn refuse(&mut self, frame: u64, cell: Option<CellId>, why: &Unsigned, out: &mut Output) {
        if self.tally.refused(frame, cell, why) && self.settings.live {
            out.error(None, &why.in_words().about(format_args!("did not sign frame {frame}")));
        }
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
