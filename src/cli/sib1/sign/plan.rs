//! The ordered part of signing: which key, which MIB and which time each SIB1 gets.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use fgauth_core::bounded::Recent;
use fgauth_core::duration::Span;
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{CellId, Plmn, Sender};
use fgauth_core::sib1::block::Header;
use fgauth_core::sib1::decoder::{Decoder, entries};
use fgauth_core::sib1::message::plmns;
use fgauth_core::sib1::pairing::MibLog;
use fgauth_core::sib1::{SignError, SignOptions};
use fgauth_core::text::joined;

use super::keyring::{Keys, NoKey};
use super::mib_source::MibSource;
use super::write::{Signing, Task};
use crate::Timestamp;
use crate::capture::framing::{Broadcast, Site};
use crate::capture::{Census, Record};
use crate::cli::now;
use crate::cli::output::Output;

const MAX_REFUSALS: usize = 20;
const MAX_OTHER_PLMNS: usize = 20;
const MAX_REPEATING_CELLS: usize = 4096;

/// SIB1s of one cell that were refused for one kind of reason.
pub(super) struct Refusal {
    kind: (Option<CellId>, Option<String>),
    pub first_frame: u64,
    pub count: u64,
    pub error: Error,
    /// Whether no SIB1 of the cell has been signed since the last of these.
    ongoing: bool,
}

#[derive(Default)]
pub(super) struct Counts {
    pub signed: u64,
    /// Fewer than `signed` under `--period`.
    pub signatures: u64,
    pub mib_covered: u64,
    pub radio_covered: u64,
    pub other_networks: u64,
    pub in_f1ap: u64,
    pub other_plmns: BTreeSet<Plmn>,
    pub refusals: Vec<Refusal>,
    pub unknown_to_mib_source: Option<CellId>,
}

pub(super) struct Planner {
    pub keys: Keys,
    pub counts: Counts,
    /// From the command line, which outranks every other source.
    given: SignOptions,
    mib_source: Option<MibSource>,
    period: Option<Duration>,
    retime: Option<Timestamp>,
    first_time: Option<Timestamp>,
    live: bool,
    mibs: MibLog,
    decoder: Decoder,
    /// Each cell's last signature, for `--period`.
    last: Recent<CellId, Option<Arc<Signing>>>,
}

impl Planner {
    pub fn new(
        keys: Keys,
        given: SignOptions,
        mib_source: Option<MibSource>,
        period: Option<Duration>,
        retime: Option<Timestamp>,
        live: bool,
    ) -> Self {
        let (mibs, decoder, last) =
            (MibLog::default(), Decoder::default(), Recent::new(MAX_REPEATING_CELLS));
        Self {
            keys,
            counts: Counts::default(),
            given,
            mib_source,
            period,
            retime,
            first_time: None,
            live,
            mibs,
            decoder,
            last,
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
        let moved = packet.time.zip(self.retime).map(|(time, start)| {
            Timestamp::from_nanos(
                start.nanos() + time.nanos() - self.first_time.get_or_insert(time).nanos(),
            )
        });
        // The format may hold less of a time than we have, and it is the stored time that is judged.
        let moved = moved.map(|time| record.shape.stored_time(time));
        let time = moved.or(packet.time).or(self.retime).unwrap_or_else(now);
        let mut planned = Ok(None);
        census.scan(packet, |sender, broadcast| match broadcast {
            Broadcast::Mib(mib) => self.mibs.mib(sender, mib, time),
            Broadcast::Sib1(message, site) if planned.is_ok() => {
                let frame = Frame {
                    number: packet.number,
                    captured: packet.time.unwrap_or(time),
                    time,
                    sender,
                };
                planned = self.sib1(&frame, message, site, out).map(|task| {
                    task.map(|(site, signing)| Task { packet: packet.data.into(), site, signing })
                });
            }
            Broadcast::Sib1(..) => {}
        });
        Ok((moved, planned?))
    }

    fn sib1(
        &mut self,
        frame: &Frame,
        message: &[u8],
        site: Option<Site>,
        out: &mut Output,
    ) -> Result<Option<(Site, Arc<Signing>)>> {
        let decoded = self.decoder.decode(message);
        let entries = entries(&decoded);
        let captured = SignOptions::new(
            self.mibs.sib1(frame.sender, entries, frame.time).certain(),
            frame.sender.radio(),
            None,
        );
        let Some(site) = site else {
            self.counts.in_f1ap += 1;
            return Ok(None);
        };
        let chosen = match &decoded {
            Ok(sib1) => {
                self.keys.key_for(sib1, frame.time, &self.given, out)?.map(|key| (sib1, key))
            }
            Err(error)
                if entries.is_empty()
                    || plmns(entries).any(|plmn| self.keys.plmns().contains(&plmn)) =>
            {
                Err(NoKey::Unsignable(error.as_ref().clone().into()))
            }
            Err(_) => Err(NoKey::Unsignable(SignError::OtherNetwork)),
        };
        let drafted = chosen.and_then(|(sib1, key)| {
            let elsewhere =
                self.mib_source.as_ref().map(|source| source.at(entries, frame.captured));
            if elsewhere == Some(None) {
                self.counts.unknown_to_mib_source.get_or_insert(key.cell());
            }
            // The key file says where the cell should be, and the capture only where it was heard.
            let options = self
                .given
                .or(elsewhere.flatten().unwrap_or_default())
                .or(key.defaults)
                .or(captured);
            Ok(Signing::new(
                key.draft(sib1, message, frame.time, &options).map_err(NoKey::Unsignable)?,
                key,
            ))
        });
        let refusal = match drafted {
            Ok(signing) => return Ok(Some((site, self.count(signing)?))),
            Err(NoKey::Unsignable(SignError::OtherNetwork)) => {
                self.counts.other_networks += 1;
                let room = MAX_OTHER_PLMNS.saturating_sub(self.counts.other_plmns.len());
                for plmn in plmns(entries).take(room) {
                    if self.counts.other_plmns.insert(plmn) && self.live {
                        let ours = joined(self.keys.plmns(), ", ");
                        out.note(format_args!(
                            "SIB1s of {plmn} pass unsigned: the signer speaks for {ours}"
                        ));
                    }
                }
                return Ok(None);
            }
            Err(NoKey::Unsignable(why)) => Error::refused(&why).hint(next_step(&why)),
            Err(NoKey::Refused(error)) => error,
        };
        self.refuse(frame.number, entries.first().map(|entry| entry.cell), refusal, out);
        Ok(None)
    }

    /// Counts a SIB1 as signed, by this signature or by the one that it repeats.
    fn count(&mut self, signing: Signing) -> Result<Arc<Signing>> {
        let header = signing.draft.header;
        self.counts.signed += 1;
        for refusal in &mut self.counts.refusals {
            refusal.ongoing &= refusal.kind.0 != Some(header.key.cell);
        }
        self.counts.mib_covered += u64::from(header.mib.is_some());
        self.counts.radio_covered += u64::from(header.radio.is_some());
        let Some(period) = self.period else {
            self.counts.signatures += 1;
            return Ok(Arc::new(signing));
        };
        if period > header.window() {
            return Err(Error::input(format!(
                "a period of {} is longer than the window of {}, so repeats would be stale",
                Span(period),
                Span(header.window())
            ))
            .hint("shorten --period, or lengthen --window"));
        }
        let last = self.last.entry(header.key.cell, || None);
        last.take_if(|last| {
            let earlier = last.draft.header;
            let same = Header { lead_ms: header.lead_ms, ..earlier } == header
                && last.draft.unsigned == signing.draft.unsigned;
            !same
                || !(earlier.signed_at()..earlier.signed_at() + period)
                    .contains(&header.signed_at())
        });
        self.counts.signatures += u64::from(last.is_none());
        Ok(Arc::clone(last.get_or_insert_with(|| Arc::new(signing))))
    }

    fn refuse(&mut self, frame: u64, cell: Option<CellId>, error: Error, out: &mut Output) {
        let (kind, refusals) = ((cell, error.hint.clone()), &mut self.counts.refusals);
        let full = refusals.len() >= MAX_REFUSALS;
        let known = refusals
            .iter()
            .position(|refusal| refusal.kind == kind)
            .or(full.then_some(MAX_REFUSALS - 1));
        // Whoever runs a co-process has to hear of each outage when it starts.
        if self.live && known.is_none_or(|at| !refusals[at].ongoing) {
            out.error(None, &error.clone().about(format_args!("did not sign frame {frame}")));
        }
        match known {
            Some(at) => (refusals[at].count, refusals[at].ongoing) = (refusals[at].count + 1, true),
            None => {
                refusals.push(Refusal { kind, first_frame: frame, count: 1, error, ongoing: true })
            }
        }
    }
}

struct Frame {
    number: u64,
    /// Its time in the input, and its time in the output.
    captured: Timestamp,
    time: Timestamp,
    sender: Sender,
}

fn next_step(why: &SignError) -> &'static str {
    match why {
        SignError::Malformed(_) => "check that the capture holds the whole message",
        SignError::CellMismatch(_) => "a cell has one identity in all the networks of one PKG",
        SignError::ForeignExtension => "the block needs that field to itself",
        SignError::TooLong(_) => {
            "shorten the cell's SIB1; `fgauth sib1 inspect` shows the room that is left"
        }
        _ => "check --window, and the life of the key",
    }
}
