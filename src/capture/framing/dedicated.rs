//! The search for a UE's own traffic, whichever layer it was captured at.

use fgauth_core::nr::Sender;

use super::context::{self, Content, Framed};
use super::{Search, aligned, blame, f1ap, f1ap_rrc, mac_nr, other_udp, rls, unlabelled};
use crate::capture::layer2::Seen;
use crate::capture::layer2::mac::{self, Element};
use crate::capture::miss::{Miss, Unreadable};
use crate::capture::transport::sctp::Protocol;
use crate::capture::transport::{Ends, Udp};
use crate::capture::{Channel, Dedicated, Direction, Link, Packet};

/// How the names of the dissectors start whose PDUs may be a UE's.
const LAYERS: [&str; 5] = ["mac-nr", "rlc-nr", "rlc_nr", "pdcp-nr", "pdcp_nr"];

impl Search<'_> {
    pub(super) fn dedicated_in_udp(&mut self, udp: &Udp) -> Result<(), Miss> {
        let (payload, ends) = (&self.packet.data[udp.payload.clone()], udp.ends(self.packet.data));
        if let Some(outcome) = self.by_signature(ends, payload, udp.cut) {
            outcome
        } else if udp.cut && payload.len() < context::PDCP_SIGNATURE.len() {
            Err(Unreadable::Cut.into())
        } else if udp.ports.contains(&rls::PORT) || rls::is_shaped_like(payload, udp.cut) {
            let (direction, kind, message) =
                rls::dedicated(payload).map_err(|it| blame(it, udp.cut))?;
            let ue = udp.ports[usize::from(direction == Direction::Downlink)];
            let seen = self.seen(self.association(ends), ue.into(), direction);
            self.state.layer2.whole(seen, kind, message, self.visit);
            Ok(())
        } else {
            Err(other_udp(udp, payload))
        }
    }

    pub(super) fn dedicated_in_named(&mut self, name: &[u8], pdu: &[u8]) -> Result<(), Miss> {
        let (ends, cut) = (Ends::exported(self.packet.data), self.packet.snapped);
        let (direction, kind) = match name {
            b"nr-rrc.ul.ccch" => (Direction::Uplink, Dedicated::Ccch),
            b"nr-rrc.ul.ccch1" => (Direction::Uplink, Dedicated::Ccch1),
            b"nr-rrc.ul.dcch" => (Direction::Uplink, Dedicated::Dcch),
            b"nr-rrc.dl.ccch" => (Direction::Downlink, Dedicated::Ccch),
            b"nr-rrc.dl.dcch" => (Direction::Downlink, Dedicated::Dcch),
            b"mac-nr-framed" | b"mac_nr_udp" => return self.mac(self.association(ends), pdu, cut),
            _ => {
                return self
                    .by_signature(ends, pdu, cut)
                    .unwrap_or(Err(super::other_named(name, &LAYERS)));
            }
        };
        if cut {
            return Err(Unreadable::Cut.into());
        }
        let seen = self.seen(self.association(ends), 0, direction);
        (self.visit)(seen.pdu(kind, pdu));
        Ok(())
    }

    /// In a line of hex, or in a user link type.
    pub(super) fn dedicated_in_bare(&mut self) -> Result<(), Miss> {
        let &Packet { data, link, snapped, .. } = self.packet;
        let sender = self.association(Ends::default());
        if unlabelled::is_ngap(link, data) {
            return self.signalling(Protocol::Ngap, sender, data);
        }
        if let Some(outcome) = self.by_signature(Ends::default(), data, snapped) {
            return outcome;
        }
        let usual =
            if let Link::Type(link) = link { unlabelled::usual_content(link) } else { None };
        match link {
            Link::Type(link) if unlabelled::is_mac_nr(link, data) => {
                self.mac(sender, data, snapped)
            }
            Link::Type(unlabelled::F1AP) => self.signalling(Protocol::F1ap, sender, data),
            _ if usual.is_none() && aligned::is_message(data) => self.unnamed(sender, data),
            Link::Type(link) => Err(unlabelled::other_content(link, data, snapped)),
            _ => Err(Unreadable::Unsupported("hex that is no message of NGAP").into()),
        }
    }

    pub(super) fn rrc_in_f1ap(&mut self, sender: Sender, message: &[u8]) -> Result<(), Miss> {
        let damaged = blame(Unreadable::Damaged("F1AP").into(), self.packet.snapped);
        let transfer = f1ap_rrc::transfer(message).map_err(|_| damaged)?;
        let f1ap_rrc::Transfer { ue, direction, messages } =
            transfer.ok_or(Miss::Other(f1ap::OTHER))?;
        for (kind, bytes) in messages {
            self.emit(sender, (direction, Some(ue)), Channel::Dedicated(kind), &bytes);
        }
        Ok(())
    }

    /// Reads one of Wireshark's contexts, if `data` opens with its signature.
    fn by_signature(&mut self, ends: Ends<'_>, data: &[u8], cut: bool) -> Option<Result<(), Miss>> {
        // A tracer may send each datagram from another port.
        let sender = |search: &Self| search.association(Ends { ports: [0; 2], ..ends });
        let framed = if data.starts_with(mac_nr::SIGNATURE) {
            return Some(self.mac(sender(self), data, cut));
        } else if data.starts_with(context::RLC_SIGNATURE) {
            context::rlc(data)
        } else if data.starts_with(context::PDCP_SIGNATURE) {
            context::pdcp(data)
        } else {
            return None;
        };
        Some(framed.and_then(|it| self.framed(sender(self), it, cut)).map_err(|it| blame(it, cut)))
    }

    fn framed(&mut self, sender: Sender, framed: Framed<'_>, cut: bool) -> Result<(), Miss> {
        let (seen, layer2) =
            (self.seen(sender, framed.ue, framed.direction), &mut self.state.layer2);
        match framed.content {
            _ if cut => return Err(Unreadable::Cut.into()),
            Content::Whole(kind) => layer2.whole(seen, kind, framed.pdu, self.visit),
            Content::Rlc(bearer, mode) => {
                layer2.on_bearer(seen, (bearer, mode), framed.pdu, self.visit)?
            }
        }
        Ok(())
    }

    fn mac(&mut self, sender: Sender, data: &[u8], cut: bool) -> Result<(), Miss> {
        let context = mac_nr::Context::read(data).map_err(|it| blame(it.into(), cut))?;
        let (direction, pdu) = (context.direction, &data[context.start..]);
        let mut ue = context.ue().ok_or(Miss::Other(mac_nr::OTHER))?;
        let mut holds_data = false;
        let walk = mac::elements(direction, pdu, |element| match element {
            Element::Rnti(rnti) => ue = rnti,
            _ => holds_data = true,
        });
        // A block that does not add up may be noise all through. One that was cut is good so far.
        let mut outcome = if cut { Err(Unreadable::Cut) } else { Ok(walk?) };
        if !holds_data && !cut {
            return Err(Miss::Other(mac_nr::OTHER));
        }
        let seen = self.seen(sender, ue.into(), direction);
        let (layer2, visit) = (&mut self.state.layer2, &mut *self.visit);
        let _ = mac::elements(direction, pdu, |element| match element {
            Element::Ccch(message) => layer2.whole(seen, Dedicated::Ccch, message, visit),
            Element::Ccch1(message) => layer2.whole(seen, Dedicated::Ccch1, message, visit),
            Element::Rlc(lcid, pdu) => {
                outcome = outcome.and(layer2.on_channel(seen, lcid, pdu, visit))
            }
            Element::Rnti(_) => {}
        });
        Ok(outcome?)
    }

    fn seen(&self, sender: Sender, ue: u32, direction: Direction) -> Seen {
        let &Packet { number: frame, time, interface, .. } = self.packet;
        Seen { frame, time, interface, sender, ue, direction }
    }
}
