//! Finds the messages in a packet, whichever tool framed them. Each producer has a file.

mod aligned;
mod f1ap;
pub(crate) mod gsmtap;
mod mac_nr;
pub(crate) mod ngap;
pub(super) mod pdu;
mod qcsuper;
mod rls;
mod ssb;
mod unlabelled;

use std::hash::BuildHasher;
use std::ops::Range;

use fgauth_core::nr::{Mib, Sender};
use fgauth_core::sib1::message::{announces_sib1, wrap};

use self::pdu::{Channel, Direction, LengthField, Pdu, Site};
use super::miss::{Miss, Unreadable};
use super::transport::sctp::{self, Protocol, Reassembler};
use super::transport::{self, Carrier, Udp};
use super::{Link, Packet};

/// The names of Wireshark's dissectors for the two broadcast channels.
pub(crate) const BCH_DISSECTOR: &str = "nr-rrc.bcch.bch";
pub(crate) const DL_SCH_DISSECTOR: &str = "nr-rrc.bcch.dl.sch";
const GTP_U_PORT: u16 = 2152;

/// The PDUs that a consumer selects. A frame is unreadable only if it may hold one of them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Sought {
    /// MIB and SIB1.
    #[default]
    Broadcasts,
    Ngap,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Bch,
    DlSch,
    BareSib1,
}

/// A broadcast that a producer's parser has found. Offsets are into what that parser was given.
struct Hit {
    form: Form,
    message: Range<usize>,
    sender: Option<Sender>,
    length: Option<LengthField>,
}

impl Hit {
    fn new(form: Form, message: Range<usize>) -> Self {
        Self { form, message, sender: None, length: None }
    }
}

/// The search of one packet.
pub(super) struct Search<'a> {
    pub packet: &'a Packet<'a>,
    pub sought: Sought,
    pub pieces: &'a mut Reassembler,
    pub visit: &'a mut dyn FnMut(Pdu<'_>),
}

impl Search<'_> {
    /// Hands each PDU that ends in the packet to `visit`, or says why there is none.
    #[inline]
    pub fn run(&mut self) -> Result<(), Miss> {
        let &Packet { data, link, snapped, .. } = self.packet;
        match (transport::dissect(self.packet)?, self.sought) {
            (Carrier::Sctp(packet), _) => self.sctp(packet),
            (Carrier::Named(b"ngap", start), _) => self.signalling(Protocol::Ngap, &data[start..]),
            (Carrier::Named(b"f1ap", start), _) => self.signalling(Protocol::F1ap, &data[start..]),
            (Carrier::Bare, Sought::Ngap) if unlabelled::is_ngap(link, data) => {
                self.signalling(Protocol::Ngap, data)
            }
            (Carrier::Bare, Sought::Ngap)
                if matches!(link, Link::Hex { .. }) && !aligned::is_message(data) =>
            {
                Err(Unreadable::Unsupported("hex that is no message of NGAP").into())
            }
            (_, Sought::Ngap) => Err(transport::OTHER_TRAFFIC),
            (Carrier::Udp(udp), _) => {
                // Most datagrams of a large capture end here.
                let hit = in_udp(&udp, &data[udp.payload.clone()])
                    .map_err(|miss| blame(miss, udp.cut))?;
                self.found(Ok(hit), udp.payload.start, Some(udp))
            }
            (Carrier::Named(name, start), _) => {
                self.found(named(name, &data[start..]), start, None)
            }
            (Carrier::Bare, _) => match link {
                Link::Hex { ragged } => self.found(unlabelled::hex_line(data, ragged), 0, None),
                Link::Type(unlabelled::F1AP) if data.first() == Some(&aligned::INITIATING) => {
                    self.signalling(Protocol::F1ap, data)
                }
                Link::Type(link) if aligned::is_message(data) => {
                    self.signalling(Protocol::F1ap, data).or(Err(Miss::Other(
                        unlabelled::usual_content(link).unwrap_or("other signalling"),
                    )))
                }
                Link::Type(link) => self.found(unlabelled::user_link(link, data, snapped), 0, None),
            },
        }
    }

    fn sctp(&mut self, packet: &[u8]) -> Result<(), Miss> {
        let sought = if self.sought == Sought::Ngap { Protocol::Ngap } else { Protocol::F1ap };
        let (mut outcome, mut spoken) = (Err(Miss::Other("other SCTP")), None);
        for chunk in sctp::chunks(packet) {
            spoken = chunk.protocol.or(spoken);
            let this = match chunk.protocol {
                Some(protocol) if protocol != sought => Err(passed_over(protocol)),
                Some(Protocol::F1ap) if chunk.cut => Err(Unreadable::Damaged("SCTP").into()),
                Some(protocol) => match self.pieces.add(&chunk, self.packet.number) {
                    Some(message) => self.signalling(protocol, &message),
                    None => Ok(()),
                },
                // Neither port nor identifier names it, but it may read as F1AP all the same.
                None if self.signalling(Protocol::F1ap, chunk.data).is_ok() => Ok(()),
                None => continue,
            };
            if matches!(outcome, Err(Miss::Other(_))) || matches!(this, Err(Miss::Unreadable(_))) {
                outcome = this;
            }
        }
        // The part that was cut off may have held further chunks.
        let spoken = || spoken.or(sctp::protocol(0, packet));
        if self.packet.snapped && spoken().is_none_or(|protocol| protocol == sought) {
            return Err(Unreadable::Cut.into());
        }
        outcome
    }

    fn signalling(&mut self, protocol: Protocol, message: &[u8]) -> Result<(), Miss> {
        match (protocol, self.sought) {
            (Protocol::Ngap, Sought::Ngap) => {
                let (direction, ue) = (ngap::direction(message), ngap::ue(message));
                self.emit(self.flow(None), (direction, ue), Channel::Ngap, message)
            }
            (Protocol::F1ap, Sought::Broadcasts) => {
                for cell in f1ap::cells(message).map_err(|miss| blame(miss, self.packet.snapped))? {
                    let sender = cell.sender;
                    let (mib, sib1) = cell.broadcasts();
                    if let Some(mib) = mib {
                        self.broadcast(sender, Channel::Mib(mib), cell.mib);
                    }
                    self.broadcast(sender, Channel::Sib1(None), &sib1);
                }
            }
            _ => return Err(passed_over(protocol)),
        }
        Ok(())
    }

    /// Yields what a parser found in the framing that starts at `base`.
    #[inline]
    fn found(&mut self, hit: Result<Hit, Miss>, base: usize, udp: Option<Udp>) -> Result<(), Miss> {
        let cut = udp.as_ref().map_or(self.packet.snapped, |udp| udp.cut);
        let Hit { form, message, sender, length } = hit.map_err(|miss| blame(miss, cut))?;
        let bytes = &self.packet.data[base..][message.clone()];
        let sender = sender.unwrap_or_else(|| self.flow(udp.as_ref()));
        let site = Some(Site { base, message, length, bare: form == Form::BareSib1, udp });
        match form {
            Form::Bch => {
                let damaged = blame(Unreadable::Damaged("MIB framing").into(), cut);
                let mib = Mib::new(*bytes.first_chunk().ok_or(damaged)?);
                self.broadcast(
                    sender,
                    Channel::Mib(mib.ok_or(Miss::Other("other NR RRC"))?),
                    bytes,
                );
            }
            Form::DlSch if !bytes.is_empty() && !announces_sib1(bytes) => {
                return Err(Miss::Other("other system information"));
            }
            _ if cut => return Err(Unreadable::Cut.into()),
            Form::DlSch => self.broadcast(sender, Channel::Sib1(site), bytes),
            Form::BareSib1 => self.broadcast(sender, Channel::Sib1(site), &wrap(bytes)),
        }
        Ok(())
    }

    /// The sender of a framing that names none.
    fn flow(&self, udp: Option<&Udp>) -> Sender {
        let ends = udp.map(|udp| (udp.addresses(self.packet.data), udp.ports));
        let hasher = foldhash::quality::FixedState::default();
        Sender::Flow(hasher.hash_one((self.packet.interface, ends)))
    }

    fn broadcast(&mut self, sender: Sender, channel: Channel, bytes: &[u8]) {
        self.emit(sender, (Some(Direction::Downlink), None), channel, bytes);
    }

    fn emit(
        &mut self,
        sender: Sender,
        (direction, ue): (Option<Direction>, Option<u32>),
        channel: Channel,
        bytes: &[u8],
    ) {
        let &Packet { number: frame, time, interface, .. } = self.packet;
        (self.visit)(Pdu { frame, time, interface, sender, direction, ue, channel, bytes });
    }
}

/// A parser that fails on a packet that was cut has no better reason to give.
fn blame(miss: Miss, cut: bool) -> Miss {
    if cut && matches!(miss, Miss::Unreadable(_)) { Unreadable::Cut.into() } else { miss }
}

fn passed_over(protocol: Protocol) -> Miss {
    Miss::Other(match protocol {
        Protocol::Ngap => "NGAP",
        Protocol::F1ap => f1ap::OTHER,
        Protocol::S1ap => "LTE S1AP",
    })
}

#[inline]
fn in_udp(udp: &Udp, payload: &[u8]) -> Result<Hit, Miss> {
    let port = |port| udp.ports.contains(&port);
    if payload.starts_with(mac_nr::SIGNATURE) {
        mac_nr::parse(payload)
    } else if payload.starts_with(b"mac-lte") {
        Err(Miss::Other(mac_nr::LTE))
    } else if udp.cut && payload.len() < mac_nr::SIGNATURE.len() {
        Err(Unreadable::Cut.into())
    } else if port(gsmtap::PORT) || gsmtap::is_shaped_like(payload) {
        gsmtap::parse(payload)
    } else if port(qcsuper::PORT) {
        qcsuper::parse(payload)
    } else if port(rls::PORT) || rls::is_shaped_like(payload, udp.cut) {
        rls::parse(payload)
    } else if udp.ports == Udp::SRSRAN_PORTS
        && !matches!(payload.first_chunk(), Some(b"rlc-" | b"pdcp"))
    {
        Err(Unreadable::Damaged("mac-nr framing").into())
    } else {
        Err(Miss::Other(if port(GTP_U_PORT) { "GTP-U" } else { "other UDP" }))
    }
}

fn named(name: &[u8], pdu: &[u8]) -> Result<Hit, Miss> {
    let whole = |form| Ok(Hit::new(form, 0..pdu.len()));
    match std::str::from_utf8(name).unwrap_or_default() {
        BCH_DISSECTOR => whole(Form::Bch),
        DL_SCH_DISSECTOR => whole(Form::DlSch),
        "nr-rrc.sib1" => whole(Form::BareSib1),
        "mac-nr-framed" | "mac_nr_udp" => mac_nr::parse(pdu),
        "gsmtap" | "gsmtapv3" => gsmtap::parse(pdu),
        name if name.starts_with("nr-rrc.bcch") || name.starts_with("mac-nr") => {
            Err(Unreadable::Unsupported("an exported PDU for another of NR's dissectors").into())
        }
        name if name.starts_with("nr-rrc") => Err(Miss::Other("other NR RRC")),
        name if name.contains("lte") || name == "s1ap" => Err(Miss::Other("LTE")),
        _ => Err(Miss::Other("other exported PDUs")),
    }
}
