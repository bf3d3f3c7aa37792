//! NGAP, between the gNB and the core.

use fgauth_core::nr::Plmn;

use super::Audit;
use crate::attach::row::Reason;
use crate::attach::ue::{Address, Label, Leg, Origin};
use crate::attach::{Event, Place, RootKey, carried, clear};
use crate::capture::framing::ngap::{Message, Procedure};
use crate::capture::{Direction, Pdu};
use crate::nas;

impl Audit<'_> {
    pub(super) fn ngap(&mut self, at: Place, pdu: &Pdu<'_>) {
        let message = Message::read(pdu.bytes);
        let mut copy = self.given.decipher.then(|| pdu.bytes.to_vec());
        match self.ngap_leg(at, pdu, &message) {
            Some(mut leg) => {
                let direction = pdu.direction.unwrap_or(Direction::Downlink);
                self.before_nas(&mut leg, at, &message);
                for &sent in &message.nas {
                    let clear = self.nas(&mut leg, at, direction, sent, message.tmsi);
                    if let Some((copy, clear)) = copy.as_mut().zip(clear) {
                        copy[clear::place(pdu.bytes, sent)].copy_from_slice(&clear);
                    }
                }
                self.after_nas(&leg, at, &message);
                if message.procedure == Procedure::Released {
                    self.roster.ue(leg.ue).row.last = at;
                    self.roster.unlist(&leg);
                    self.roster.release(&leg);
                } else {
                    self.roster.put_back(leg, at);
                }
            }
            None if message.damaged => self.events.push(Event::Stray(at)),
            None => {}
        }
        match copy {
            // A key may lie in the part that was not read.
            Some(_) if message.damaged => self.events.push(Event::Opaque),
            Some(mut copy) => {
                for key in message.k_gnb.map(|key| &key[..]).into_iter().chain(message.next_hop) {
                    copy[clear::place(pdu.bytes, key)].fill(0);
                }
                self.events.push(Event::Clear(at, "ngap", copy));
            }
            None => {}
        }
    }

    /// The leg of a message. One that says nothing of interest starts none.
    fn ngap_leg(&mut self, at: Place, pdu: &Pdu<'_>, message: &Message<'_>) -> Option<Box<Leg>> {
        let (ran, amf) = (message.ran_id, message.amf_id);
        let address = |ran, amf| Address {
            input: at.input,
            sender: pdu.sender,
            label: Label::Ngap { ran, amf },
        };
        if ran.is_none() && amf.is_none() {
            return None;
        }
        if matches!(message.procedure, Procedure::Initial | Procedure::PathSwitch) {
            return Some(self.roster.new_leg(address(ran, None), at));
        }
        let (whole, halves) = (address(ran, amf), [address(ran, None), address(None, amf)]);
        let is_telling = !message.nas.is_empty() || message.k_gnb.is_some();
        let half = halves.into_iter().find(|half| *half != whole && self.roster.has_leg(half));
        // Both numbers may be those of an older connection, whose end was not seen.
        if let Some(half) = half.filter(|_| is_telling || !self.roster.has_leg(&whole)) {
            let mut leg = self.roster.take_leg(&half)?;
            self.roster.place(&mut leg, whole);
            return Some(leg);
        }
        if let Some(leg) = self.roster.take_leg(&whole) {
            return Some(leg);
        }
        // The connection goes on in the next file, or between other addresses of the same nodes.
        let earlier = self.roster.leg_like(whole.label).map(|leg| leg.address).filter(|earlier| {
            earlier.label == whole.label
                && (earlier.input == at.input || self.ended.contains(&earlier.input))
        });
        if let Some(mut leg) = earlier.and_then(|earlier| self.roster.take_leg(&earlier)) {
            self.roster.place(&mut leg, whole);
            leg.nas.doubt(Reason::OtherKeys);
            return Some(leg);
        }
        let starts =
            is_telling || !message.requested.is_empty() || message.procedure == Procedure::Handover;
        starts.then(|| self.roster.new_leg(whole, at))
    }

    fn before_nas(&mut self, leg: &mut Leg, at: Place, message: &Message<'_>) {
        if let Some(network) = message.network.filter(|_| leg.nas.serving.is_empty()) {
            leg.nas.serving = readings(network);
        }
        leg.nas.non_3gpp |= message.non_3gpp;
        match message.procedure {
            Procedure::Initial => self.roster.ue(leg.ue).row.from_start = true,
            Procedure::Handover | Procedure::PathSwitch => self.hand_over(leg, at, message),
            _ => {}
        }
    }

    /// Keeps the UE's row together across a handover. Its new keys are not derived.
    fn hand_over(&mut self, leg: &mut Leg, at: Place, message: &Message<'_>) {
        if let Some(container) = message.handed_over.map(carried::fingerprint) {
            match self.roster.token(container) {
                Some(source) if leg.silent => self.roster.tie(leg, source.ue, None),
                _ => self.roster.add_token(leg, container, None),
            }
        } else if message.procedure == Procedure::PathSwitch {
            let source = self.roster.leg_like(Label::Ngap { ran: None, amf: message.amf_id });
            if let Some((ue, address)) = source.map(|source| (source.ue, source.address)) {
                self.roster.tie(leg, ue, None);
                // The old gNB tells the core nothing more.
                if let Some(source) = self.roster.take_leg(&address) {
                    self.roster.ue(ue).parts(source.connection).2.doubt = Some(Reason::Handover);
                    self.roster.unlist(&source);
                    self.roster.release(&source);
                }
            }
        }
        leg.silent = false;
        leg.nas.doubt(Reason::Handover);
        self.roster.ue(leg.ue).has_spoken = true;
        let (visit, _) = self.visit(leg, at, Direction::Downlink);
        visit.connection.doubt = Some(Reason::Handover);
        visit.row.not_following(Reason::Handover);
    }

    fn after_nas(&mut self, leg: &Leg, at: Place, message: &Message<'_>) {
        self.roster.ue(leg.ue).has_spoken |=
            message.damaged || message.k_gnb.is_some() || !message.requested.is_empty();
        let (mut visit, _) = self.visit(leg, at, Direction::Downlink);
        visit.row.damaged += u64::from(message.damaged);
        if leg.nas.non_3gpp {
            visit.row.not_following(Reason::Non3gpp);
        } else if let Some(key) = message.k_gnb.map(RootKey::new) {
            visit.row.k_gnb.get_or_insert_with(|| key.clone());
            visit.connection.add_key(key, Origin::Ngap);
        }
        for &(id, indication) in &message.requested {
            visit.row.session_mut(id).requested = Some(indication);
        }
        for &(id, performed) in &message.performed {
            visit.row.session_mut(id).performed = Some(performed);
            // Where the radio is seen, its DRBs are judged.
            if !visit.row.on_radio {
                for finding in visit.row.judge_user_plane(None, Some(id), performed) {
                    visit.find(finding);
                }
            }
        }
    }
}

/// NGAP keeps a 3-digit MNC in order (TS 38.413 §9.3.3.5), and some stacks write it as NAS does.
fn readings(bytes @ [a, b, c]: [u8; 3]) -> Vec<Plmn> {
    let in_order = [a, b & 15 | c & 0xf0, b >> 4 | c << 4];
    let long_mnc = b >> 4 != 15;
    long_mnc.then_some(in_order).into_iter().chain([bytes]).filter_map(nas::plmn).collect()
}
