//! Finds the messages in a packet, whichever tool framed them. Each producer has a file.

mod aligned;
mod context;
mod dedicated;
mod f1ap;
mod f1ap_rrc;
pub(crate) mod gsmtap;
mod lte;
mod mac_nr;
pub(crate) mod ngap;
pub(super) mod pdu;
pub(super) mod phone;
mod qcsuper;
mod rls;
mod ssb;
mod unlabelled;

use std::hash::BuildHasher;
use std::ops::Range;
use std::time::Duration;

use fgauth_core::nr::{Mib, Sender};
use fgauth_core::sib1::message::{announces_sib1, wrap};

use self::pdu::{Channel, Direction, LengthField, Pdu, Site};
use super::layer2::Layer2;
use super::miss::{Miss, Unreadable};
use super::repeats::Repeats;
use super::transport::sctp::{self, Protocol, Reassembler};
use super::transport::{self, Carrier, Defragmenter, Ends, Fragment, Udp};
use super::{Link, Packet};

/// The names of Wireshark's dissectors for the two broadcast channels.
pub(crate) const BCH_DISSECTOR: &str = "nr-rrc.bcch.bch";
pub(crate) const DL_SCH_DISSECTOR: &str = "nr-rrc.bcch.dl.sch";
const GTP_U_PORT: u16 = 2152;
/// The elements that take a message of NGAP past 16 KiB. Nothing here reads them.
const NGAP_RADIO_CAPABILITIES: [u64; 3] = [117, 118, 265];

/// The PDUs that a consumer selects. A frame is unreadable only if it may hold one of them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Sought {
    /// MIB and SIB1.
    #[default]
    Broadcasts,
    /// Those, for a consumer that changes each SIB1 in its record.
    Signable,
    /// Those, and the other system information.
    SystemInformation,
    Ngap,
    /// NGAP and each UE's dedicated traffic, with whichever MIB and SIB1 can be read.
    Attach,
}

impl Sought {
    fn includes(self, protocol: Protocol) -> bool {
        match protocol {
            Protocol::Ngap => matches!(self, Self::Ngap | Self::Attach),
            Protocol::F1ap => self != Self::Ngap,
            Protocol::S1ap => false,
        }
    }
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

/// What a search keeps from one packet to the next. All of it is bounded.
#[derive(Default)]
pub(super) struct State {
    pub fragments: Defragmenter,
    pub pieces: Reassembler,
    chunks: Repeats,
    pub layer2: Layer2,
}

/// The search of one packet.
pub(super) struct Search<'a> {
    pub packet: &'a Packet<'a>,
    /// Whether the packet was put together from fragments, and so is in no record.
    pub rebuilt: bool,
    pub sought: Sought,
    pub state: &'a mut State,
    pub visit: &'a mut dyn FnMut(Pdu<'_>),
}

impl Search<'_> {
    /// Hands each PDU that ends in the packet to `visit`, or says why there is none.
    #[inline]
    pub fn run(&mut self) -> Result<(), Miss> {
        let outcome = self.search();
        if self.sought == Sought::Attach && matches!(outcome, Err(Miss::Other(_))) {
            return self.broadcasts_beside().or(outcome);
        }
        outcome
    }

    /// Looks again at a packet that has no UE's traffic. SCTP has had its one look.
    #[inline(never)]
    fn broadcasts_beside(&mut self) -> Result<(), Miss> {
        match transport::dissect(self.packet)? {
            Carrier::Udp(_) | Carrier::Named(..) | Carrier::Diag(_) | Carrier::Bare => {
                let &mut Self { packet, rebuilt, .. } = self;
                let sought = Sought::Broadcasts;
                Search { packet, rebuilt, sought, state: self.state, visit: self.visit }.search()
            }
            _ => Err(transport::OTHER_TRAFFIC),
        }
    }

    #[inline]
    fn search(&mut self) -> Result<(), Miss> {
        let &Packet { data, link, snapped, .. } = self.packet;
        let exported = |search: &Self| search.association(Ends::exported(data));
        let bare = |search: &Self| search.association(Ends::default());
        match (transport::dissect(self.packet)?, self.sought) {
            (Carrier::Fragment(packet), _) => self.fragment(packet),
            (Carrier::Diag(content), _) => self.in_diag(content),
            (Carrier::Sctp(packet, addresses), _) => self.sctp(packet, addresses),
            (Carrier::Named(b"ngap", start), _) => {
                self.signalling(Protocol::Ngap, exported(self), &data[start..])
            }
            (Carrier::Named(b"f1ap", start), _) => {
                self.signalling(Protocol::F1ap, exported(self), &data[start..])
            }
            (Carrier::Unnamed(_), _) if snapped => Err(Unreadable::Cut.into()),
            (Carrier::Unnamed(message), _) => self.unnamed(exported(self), message),
            (Carrier::Udp(udp), Sought::Attach) => {
                self.phone_in_udp(&udp).unwrap_or_else(|| self.dedicated_in_udp(&udp))
            }
            (Carrier::Named(name, start), Sought::Attach) => {
                self.dedicated_in_named(name, &data[start..])
            }
            (Carrier::Bare, Sought::Attach) => self.dedicated_in_bare(),
            (Carrier::Bare, Sought::Ngap) if unlabelled::is_ngap(link, data) => {
                self.signalling(Protocol::Ngap, bare(self), data)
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
                Link::Diag(content) => self.in_diag(content),
                Link::Type(unlabelled::F1AP) if data.first() == Some(&aligned::INITIATING) => {
                    self.signalling(Protocol::F1ap, bare(self), data)
                }
                Link::Type(link) if aligned::is_message(data) => {
                    self.signalling(Protocol::F1ap, bare(self), data).or(Err(Miss::Other(
                        unlabelled::usual_content(link).unwrap_or("other signalling"),
                    )))
                }
                Link::Type(link) => self.found(unlabelled::user_link(link, data, snapped), 0, None),
            },
        }
    }

    #[cold]
    fn fragment(&mut self, packet: &[u8]) -> Result<(), Miss> {
        let fragment = Fragment::of(packet).filter(|_| !self.rebuilt);
        let fragment = fragment.ok_or(Unreadable::Damaged("headers"))?;
        let Some(data) = self.state.fragments.add(&fragment, self.packet)? else { return Ok(()) };
        let link = Link::Type(transport::IP);
        let packet = &Packet { link, data: &data, snapped: false, ..*self.packet };
        Search { packet, rebuilt: true, sought: self.sought, state: self.state, visit: self.visit }
            .run()
    }

    fn sctp(&mut self, packet: &[u8], addresses: [&[u8]; 2]) -> Result<(), Miss> {
        let ports = sctp::ports(packet);
        let sender = self.association(Ends { addresses, ports });
        let (mut outcome, mut spoken) = (Err(Miss::Other("other SCTP")), None);
        for chunk in sctp::chunks(packet) {
            spoken = chunk.protocol.or(spoken);
            let this = match chunk.protocol {
                Some(protocol) if !self.sought.includes(protocol) => Err(passed_over(protocol)),
                Some(Protocol::F1ap) if chunk.cut => Err(Unreadable::Damaged("SCTP").into()),
                _ if self.sought == Sought::Attach
                    && self.state.chunks.has((sender, chunk.identity()), None, Duration::MAX) =>
                {
                    Err(Miss::Other("SCTP retransmissions"))
                }
                Some(protocol) => match self.state.pieces.add(&chunk, self.packet.number) {
                    Some(message) => self.signalling(protocol, sender, &message),
                    None => Ok(()),
                },
                None if self.unnamed(sender, chunk.data).is_ok() => Ok(()),
                None => continue,
            };
            if matches!(outcome, Err(Miss::Other(_))) || matches!(this, Err(Miss::Unreadable(_))) {
                outcome = this;
            }
        }
        // The part that was cut off may have held further chunks.
        let spoken = || spoken.or(sctp::known(0, ports));
        if self.packet.snapped && spoken().is_none_or(|protocol| self.sought.includes(protocol)) {
            return Err(Unreadable::Cut.into());
        }
        outcome
    }

    /// Neither port nor identifier names the message, but it may read as what is sought.
    fn unnamed(&mut self, sender: Sender, message: &[u8]) -> Result<(), Miss> {
        if self.signalling(Protocol::F1ap, sender, message).is_ok() {
            Ok(())
        } else if self.sought == Sought::Attach
            && aligned::is_message(message)
            && ngap::ue(message).is_some()
        {
            self.signalling(Protocol::Ngap, sender, message)
        } else {
            Err(Miss::Other("other signalling"))
        }
    }

    fn signalling(
        &mut self,
        protocol: Protocol,
        sender: Sender,
        message: &[u8],
    ) -> Result<(), Miss> {
        match (protocol, self.sought) {
            (Protocol::Ngap, Sought::Ngap | Sought::Attach) => {
                let short = aligned::shortened(message, &NGAP_RADIO_CAPABILITIES);
                let message = short.as_deref().unwrap_or(message);
                let (direction, ue) = (ngap::direction(message), ngap::ue(message));
                self.emit(sender, (direction, ue), Channel::Ngap, message)
            }
            (Protocol::F1ap, Sought::Attach) => match self.rrc_in_f1ap(sender, message) {
                Err(other @ Miss::Other(_)) => self.cells_in_f1ap(message).or(Err(other))?,
                outcome => outcome?,
            },
            (Protocol::F1ap, sought) if sought.includes(protocol) => self.cells_in_f1ap(message)?,
            _ => return Err(passed_over(protocol)),
        }
        Ok(())
    }

    fn cells_in_f1ap(&mut self, message: &[u8]) -> Result<(), Miss> {
        for cell in f1ap::cells(message).map_err(|miss| blame(miss, self.packet.snapped))? {
            let sender = cell.sender;
            let (mib, sib1) = cell.broadcasts();
            if let Some(mib) = mib {
                self.broadcast(sender, Channel::Mib(mib), &cell.mib);
            }
            self.broadcast(sender, Channel::Sib1(None), &sib1);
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
        let site = Site { base, message, length, bare: form == Form::BareSib1, udp };
        let site = (!self.rebuilt).then_some(site);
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
                if self.sought == Sought::SystemInformation {
                    self.broadcast(sender, Channel::OtherSi, bytes);
                }
                return Err(Miss::Other("other system information"));
            }
            _ if cut => return Err(Unreadable::Cut.into()),
            _ if self.rebuilt && self.sought == Sought::Signable => {
                return Err(Unreadable::Scattered.into());
            }
            Form::DlSch => self.broadcast(sender, Channel::Sib1(site), bytes),
            Form::BareSib1 => self.broadcast(sender, Channel::Sib1(site), &wrap(bytes)),
        }
        Ok(())
    }

    /// The sender of a framing that names none.
    fn flow(&self, udp: Option<&Udp>) -> Sender {
        let ends = udp.map(|udp| udp.ends(self.packet.data));
        let hasher = foldhash::quality::FixedState::default();
        Sender::Flow(hasher.hash_one((self.packet.interface, ends)))
    }

    /// A name for two ends that is the same whichever of them sends.
    fn association(&self, ends: Ends<'_>) -> Sender {
        let [a, b] = [0, 1].map(|end| (ends.addresses[end], ends.ports[end]));
        // With addresses, the two directions may have been captured on two interfaces.
        let interface = a.0.is_empty().then_some(self.packet.interface);
        let hasher = foldhash::quality::FixedState::default();
        Sender::Flow(hasher.hash_one((interface, a.min(b), a.max(b))))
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
    } else {
        Err(other_udp(udp, payload))
    }
}

/// Why a datagram was not recognised.
#[inline]
fn other_udp(udp: &Udp, payload: &[u8]) -> Miss {
    if payload.starts_with(b"mac-lte") {
        Miss::Other(mac_nr::LTE)
    } else if udp.ports == Udp::SRSRAN_PORTS
        && !matches!(payload.first_chunk(), Some(b"rlc-" | b"pdcp"))
    {
        Unreadable::Damaged("mac-nr framing").into()
    } else {
        Miss::Other(if udp.ports.contains(&GTP_U_PORT) { "GTP-U" } else { "other UDP" })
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
        _ => Err(other_named(name, &["nr-rrc.bcch", "mac-nr"])),
    }
}

/// Why an exported PDU was not recognised. A name that starts as one of `sought` may hide a PDU.
fn other_named(name: &[u8], sought: &[&str]) -> Miss {
    let name = std::str::from_utf8(name).unwrap_or_default();
    if sought.iter().any(|start| name.starts_with(start)) {
        Unreadable::Unsupported("an exported PDU for another of NR's dissectors").into()
    } else if name.starts_with("nr-rrc") {
        Miss::Other("other NR RRC")
    } else if name.contains("lte") || name == "s1ap" {
        Miss::Other("LTE")
    } else {
        Miss::Other("other exported PDUs")
    }
}
