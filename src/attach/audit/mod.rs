//! The audit of a run: each PDU goes to its leg, and each NAS message to its UE.

mod core_side;
mod radio_side;

use fgauth_core::nr::{Plmn, Sender};
use fgauth_core::sib1::{Sib1, message};

use super::mobility::{Arrival, Mobility};
use super::radio::RlcChange;
use super::roster::Roster;
use super::row::{Reason, add_once};
use super::ue::{Leg, Visit};
use super::{Event, Given, Place, carried};
use crate::capture::{Census, Channel, Direction, Packet, Pdu};
use crate::nas::{self, Message, Protected};

/// How many of the networks that SIB1s name are tried as the serving one.
const MAX_BROADCAST: usize = 16;

pub(crate) struct Audit<'a> {
    given: &'a Given<'a>,
    roster: Roster<'a>,
    broadcast: Vec<Plmn>,
    /// The inputs that have been read to their end.
    ended: Vec<usize>,
    /// For the input whose packet is in hand, with each UE's sender and number.
    rlc_changes: Vec<(Sender, u32, u8, RlcChange)>,
    events: Vec<Event>,
    /// Those that follow the deciphered copy of the PDU in hand.
    afterwards: Vec<Event>,
}

impl<'a> Audit<'a> {
    pub fn new(given: &'a Given<'a>) -> Self {
        let (roster, broadcast, ended, rlc_changes, events, afterwards) = Default::default();
        Self { given, roster, broadcast, ended, rlc_changes, events, afterwards }
    }

    /// Takes the next packet of the run. `census` is its input's, and seeks attaches.
    pub fn packet(&mut self, input: usize, census: &mut Census, packet: &Packet<'_>) {
        if packet.number == 1 {
            self.carry_channels_on(census);
        }
        census.pdus(packet, |pdu| self.pdu(input, &pdu));
        for (sender, ue, lcid, change) in self.rlc_changes.drain(..) {
            match change {
                RlcChange::Set(channel) => census.configure(sender, ue, lcid, channel),
                RlcChange::Reestablish => census.reestablish(sender, ue, lcid),
            }
        }
        self.roster.make_room(&mut self.events);
    }

    /// An input has no more packets. A later one may carry its connections on.
    pub fn end(&mut self, input: usize, census: &mut Census) {
        census.finish(|pdu| self.pdu(input, &pdu));
        self.ended.push(input);
    }

    /// Once every input has ended: makes the next row, and says whether there was a UE left.
    pub fn retire(&mut self) -> bool {
        self.roster.retire_oldest(&mut self.events)
    }

    /// What has happened since the last call.
    pub fn events(&mut self) -> impl Iterator<Item = Event> {
        self.events.drain(..)
    }

    fn pdu(&mut self, input: usize, pdu: &Pdu<'_>) {
        let at = Place { input, frame: pdu.frame, time: pdu.time };
        match pdu.channel {
            Channel::Ngap => self.ngap(at, pdu),
            Channel::Dedicated(kind) => self.dedicated(at, pdu, kind),
            Channel::Sib1(_) if self.broadcast.len() < MAX_BROADCAST => {
                let Ok(sib1) = Sib1::decode(pdu.bytes) else { return };
                for network in message::plmns(sib1.entries()) {
                    add_once(&mut self.broadcast, network);
                }
            }
            _ => {}
        }
        self.events.append(&mut self.afterwards);
    }

    fn visit(
        &mut self,
        leg: &Leg,
        at: Place,
        direction: Direction,
    ) -> (Visit<'_, 'a>, &mut Mobility<'a>) {
        let (row, mobility, connection) = self.roster.ue(leg.ue).parts(leg.connection);
        let (given, broadcast, events) = (self.given, &self.broadcast[..], &mut self.events);
        (Visit { at, direction, given, broadcast, row, connection, events }, mobility)
    }

    /// Takes a NAS message, and gives what a deciphered copy has in its place. `tmsi` is what the
    /// layer below says of the UE.
    fn nas(
        &mut self,
        leg: &mut Leg,
        at: Place,
        direction: Direction,
        bytes: &[u8],
        tmsi: Option<u64>,
    ) -> Option<Vec<u8>> {
        self.roster.ue(leg.ue).has_spoken = true;
        let (Ok(protected), [nas::MOBILITY, _, _, ..]) = (Protected::of(bytes), bytes) else {
            self.roster.ue(leg.ue).row.damaged += 1;
            return None;
        };
        let is_first = std::mem::take(&mut leg.silent) && direction == Direction::Uplink;
        let unique = carried::unique(bytes);
        let body = protected.map_or(bytes, |protected| protected.body);
        let is_tied = unique.is_some_and(|unique| self.tie_by_message(leg, unique, body));
        if is_first && !is_tied {
            self.tie_by_tmsi(leg, at, body, tmsi);
            if unique.is_none() {
                self.roster.opens_with(leg.ue, carried::fingerprint(bytes));
            }
        }
        // Under NIA0 every UE sends the same bytes, and sends them again after each challenge.
        let is_counted = protected.is_some() || nas::lacks_protection(bytes);
        let own = || is_counted.then(|| carried::fingerprint((leg.ue, leg.nas.challenge, bytes)));
        let fingerprint = unique.or_else(own);
        let token = fingerprint.and_then(|fingerprint| self.roster.token(fingerprint));
        let earlier = token.filter(|token| token.ue == leg.ue).map(|token| token.verdict);

        let arrival =
            Arrival { bytes, protected, fingerprint: fingerprint.unwrap_or(0), earlier, is_first };
        let (mut visit, mobility) = self.visit(leg, at, direction);
        let taken = mobility.take(&mut visit, &mut leg.nas, &arrival);
        if protected.is_some() && taken.clear.is_none() && earlier.is_none() {
            self.events.push(Event::Opaque);
        }
        if let Some(fingerprint) = fingerprint {
            self.roster.add_token(leg, fingerprint, taken.verdict);
        }
        if let Some(inner) = taken.contained.filter(|_| earlier != Some(taken.verdict)) {
            self.afterwards.push(Event::Clear(at, "nas-5gs", inner));
        }
        if let Some(tmsi) = taken.assigned {
            self.roster.assign(leg.ue, tmsi);
        }
        taken.clear
    }

    /// Ties the leg to the connection that has carried the same message, and says if there is one.
    fn tie_by_message(&mut self, leg: &mut Leg, unique: u64, body: &[u8]) -> bool {
        let Some(token) = self.roster.token(unique) else { return false };
        let is_challenge = matches!(
            Message::read(body),
            Ok(Message::AuthenticationRequest(_) | Message::AuthenticationResponse(_))
        );
        if token.ue != leg.ue && self.roster.are_distinct(leg.ue, token.ue, is_challenge) {
            return false;
        }
        self.roster.tie(leg, token.ue, Some(token.connection));
        true
    }

    /// Ties a new connection to the UE that was given the 5G-S-TMSI with which it opens.
    fn tie_by_tmsi(&mut self, leg: &mut Leg, at: Place, body: &[u8], below: Option<u64>) {
        let (tmsi, key_set) = match Message::read(body) {
            Ok(Message::Request(first) | Message::ServiceRequest(first)) => {
                (nas::tmsi(first.identity), Some(first.key_set))
            }
            _ => (below, None),
        };
        let Some(tmsi) = tmsi else { return };
        let Some(holder) = self.roster.holder_of(tmsi) else {
            // Its later connections are tied to this one.
            return self.roster.assign(leg.ue, tmsi);
        };
        // A core that is started again gives the same numbers to other UEs.
        let is_same_run = self.roster.ue(holder).row.inputs.contains(&at.input);
        self.roster.tie(leg, holder, None);
        if is_same_run {
            self.roster.ue(holder).mobility.resume(&mut leg.nas, key_set);
        } else {
            leg.nas.doubt(Reason::OtherKeys);
        }
    }
}
