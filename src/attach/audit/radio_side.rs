//! RRC and the user plane, between the UE and the gNB.

use super::Audit;
use crate::attach::radio::{RlcChange, Sdu};
use crate::attach::row::Reason;
use crate::attach::ue::{Address, Label, Leg};
use crate::attach::{Event, Place, carried, clear};
use crate::capture::{Bearer, Census, Dedicated, Direction, Pdu};
use crate::rrc::{self, InitialIdentity, Message, Tmsi};

/// How many bits of a 5G-S-TMSI RRCSetupRequest has room for.
const TMSI_PART_BITS: u32 = 39;

fn dissector(channel: rrc::Channel) -> &'static str {
    match channel {
        rrc::Channel::UlCcch => "nr-rrc.ul.ccch",
        rrc::Channel::UlCcch1 => "nr-rrc.ul.ccch1",
        rrc::Channel::DlCcch => "nr-rrc.dl.ccch",
        rrc::Channel::UlDcch => "nr-rrc.ul.dcch",
        rrc::Channel::DlDcch => "nr-rrc.dl.dcch",
    }
}

impl Audit<'_> {
    pub(super) fn dedicated(&mut self, at: Place, pdu: &Pdu<'_>, kind: Dedicated) {
        let Some(ue) = pdu.ue else { return };
        let address = Address { input: at.input, sender: pdu.sender, label: Label::Radio(ue) };
        let direction = pdu.direction.unwrap_or(Direction::Downlink);
        let channel = match (kind, direction) {
            (Dedicated::Lost(_), _) => return self.roster.count_pieces(&address),
            (Dedicated::Released, _) => {
                if let Some(leg) = self.roster.take_leg(&address) {
                    self.roster.unlist(&leg);
                    self.roster.release(&leg);
                }
                return;
            }
            (Dedicated::Ccch, Direction::Uplink) => rrc::Channel::UlCcch,
            (Dedicated::Ccch, Direction::Downlink) => rrc::Channel::DlCcch,
            (Dedicated::Ccch1, _) => rrc::Channel::UlCcch1,
            _ => carried::dcch(direction),
        };
        let mut leg = self.radio_leg(address, at, kind);
        if let Dedicated::Pdcp(bearer, _) = kind
            && leg.radio.starts_again(bearer, direction, pdu.bytes)
        {
            self.start_again(&mut leg, at);
        }
        let (mut visit, _) = self.visit(&leg, at, direction);
        let sdu = match kind {
            Dedicated::Pdcp(Bearer::Srb(id), hints) => {
                leg.radio.signalling(&mut visit, leg.id, id, hints, pdu.bytes)
            }
            Dedicated::Pdcp(Bearer::Drb(id), hints) => {
                leg.radio.data(&mut visit, leg.id, id, hints, pdu.bytes);
                None
            }
            Dedicated::Unconfigured { .. } => {
                leg.radio.unplaced(&mut visit, None, pdu.bytes);
                None
            }
            _ => Some(Sdu { bytes: pdu.bytes.into(), is_plain: true, is_repeat: false }),
        };
        self.roster.ue(leg.ue).has_spoken |=
            matches!(kind, Dedicated::Pdcp(..) | Dedicated::Unconfigured { .. });
        if let Some(sdu) = sdu {
            self.rrc(&mut leg, at, (direction, channel), sdu, kind);
        }
        self.roster.put_back(leg, at);
    }

    /// Tells a new input the logical channels of those that have ended, whose UEs it may go on with.
    pub(super) fn carry_channels_on(&self, census: &mut Census) {
        for leg in self.roster.legs().filter(|leg| self.ended.contains(&leg.address.input)) {
            if let Address { sender, label: Label::Radio(ue), .. } = leg.address {
                for &(lcid, channel) in &leg.radio.channels {
                    census.configure(sender, ue, lcid, Some(channel));
                }
            }
        }
    }

    fn radio_leg(&mut self, address: Address, at: Place, kind: Dedicated) -> Box<Leg> {
        if let Some(leg) = self.roster.take_leg(&address) {
            return leg;
        }
        // The connection may go on from a file that has ended.
        let earlier =
            self.roster.leg_like(address.label).map(|leg| leg.address).filter(|earlier| {
                self.ended.contains(&earlier.input)
                    && !matches!(kind, Dedicated::Ccch | Dedicated::Ccch1)
            });
        let Some(mut leg) = earlier.and_then(|earlier| self.roster.take_leg(&earlier)) else {
            return self.roster.new_leg(address, at);
        };
        self.roster.place(&mut leg, address);
        leg.nas.doubt(Reason::OtherKeys);
        leg.radio.doubt(Reason::OtherKeys);
        let channels = leg.radio.channels.iter();
        self.change_rlc(
            &leg,
            channels.map(|&(lcid, channel)| (lcid, RlcChange::Set(Some(channel)))),
        );
        leg
    }

    /// Puts the leg of a new connection in the place of `leg`.
    fn start_again(&mut self, leg: &mut Box<Leg>, at: Place) {
        self.roster.unlist(leg);
        self.roster.release(leg);
        *leg = self.roster.new_leg(leg.address, at);
    }

    fn change_rlc(&mut self, leg: &Leg, changes: impl IntoIterator<Item = (u8, RlcChange)>) {
        if let Address { sender, label: Label::Radio(ue), .. } = leg.address {
            self.rlc_changes
                .extend(changes.into_iter().map(|(lcid, change)| (sender, ue, lcid, change)));
        }
    }

    fn rrc(
        &mut self,
        leg: &mut Box<Leg>,
        at: Place,
        (direction, channel): (Direction, rrc::Channel),
        sdu: Sdu,
        kind: Dedicated,
    ) {
        let Sdu { mut bytes, is_plain, is_repeat } = sdu;
        let message = match rrc::decode(channel, &bytes) {
            Ok(message) if is_plain || carried::is_vouched(&message) => message,
            _ if is_repeat => return,
            _ => {
                if direction == Direction::Downlink {
                    leg.radio.doubt_bearers();
                }
                self.roster.ue(leg.ue).row.damaged += u64::from(is_plain);
                return self.events.push(Event::Opaque);
            }
        };
        let is_new_connection = match message {
            Message::SetupRequest(_) => true,
            // The network answers so when it cannot resume or re-establish.
            Message::Setup(_) => leg.radio.is_abandoned(),
            Message::SetupComplete { .. } => kind == Dedicated::Dcch && !leg.silent,
            _ => false,
        };
        if is_new_connection {
            self.start_again(leg, at);
        }

        let mut tmsi = None;
        if let Message::SetupComplete { tmsi: given, .. } = &message {
            self.roster.ue(leg.ue).row.from_start |= leg.silent;
            tmsi = match *given {
                Some(Tmsi::Whole(whole)) => Some(whole),
                Some(Tmsi::Part2(top)) => {
                    leg.radio.tmsi_part.map(|low| u64::from(top) << TMSI_PART_BITS | low)
                }
                None => None,
            };
        }
        for container in carried::containers(&message) {
            if let Some(clear) = self.nas(leg, at, direction, &container.bytes, tmsi) {
                clear::overwrite(&mut bytes, container.bit, &clear);
            }
        }
        self.follow_rrc(leg, at, direction, &message);
        if self.given.decipher && !is_repeat {
            self.events.push(Event::Clear(at, dissector(channel), bytes));
        }
    }

    fn follow_rrc(&mut self, leg: &mut Leg, at: Place, direction: Direction, message: &Message) {
        let (mut visit, _) = self.visit(leg, at, direction);
        match message {
            Message::SetupRequest(InitialIdentity::TmsiPart1(low)) => {
                leg.radio.tmsi_part = Some(*low)
            }
            Message::Setup(new) | Message::Reconfiguration(new) => {
                let changes = leg.radio.configure(&mut visit, new);
                self.change_rlc(leg, changes);
            }
            Message::Reestablishment | Message::Resume { .. } => {
                let is_resume = matches!(message, Message::Resume { .. });
                leg.radio.abandon(
                    &mut visit,
                    if is_resume { Reason::Resume } else { Reason::Reestablishment },
                );
                self.roster.ue(leg.ue).has_spoken = true;
            }
            Message::Release { suspend: false } | Message::Reject => self.roster.release(leg),
            _ => {}
        }
    }
}
