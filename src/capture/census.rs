//! The one path from packets to PDUs, with a count that accounts for every frame.

use fgauth_core::nr::Sender;

use super::framing::{Search, State, phone};
use super::miss::{Miss, Unreadable};
use super::{Channel, LogicalChannel, Packet, Pdu, Sought};

/// Some reasons carry a number from the packet, so their kinds need a limit.
const MAX_REASONS: usize = 16;

/// Frames that may hold what is sought, and cannot be read for one reason.
#[derive(Clone, Copy)]
pub(crate) struct Gap {
    pub why: Unreadable,
    pub count: u64,
    pub first_frame: u64,
}

impl Gap {
    /// Whether they are IP fragments or pieces of SCTP messages.
    pub fn is_in_pieces(&self) -> bool {
        matches!(self.why, Unreadable::Fragment | Unreadable::Piece)
    }
}

/// Which kinds of network a modem's log has records of.
pub(crate) struct Generations {
    pub nr: bool,
    pub lte: bool,
    pub older: bool,
}

#[derive(Default)]
pub(crate) struct Census {
    sought: Sought,
    state: State,
    pub mib: u64,
    pub sib1: u64,
    pub ngap: u64,
    pub dedicated: u64,
    /// Frames that hold something else, by name.
    pub other: Vec<(&'static str, u64)>,
    unreadable: u64,
    gaps: Vec<Gap>,
}

/// Equal names are nearly always one constant, which spares each frame a comparison of text.
fn is_same(a: &str, b: &str) -> bool {
    std::ptr::eq(a, b) || a == b
}

impl Census {
    pub fn of(sought: Sought) -> Self {
        Self { sought, ..Self::default() }
    }

    /// Hands `visit` each PDU that is sought and ends in `packet`, and counts.
    #[inline]
    pub fn pdus(&mut self, packet: &Packet<'_>, mut visit: impl FnMut(Pdu<'_>)) {
        let visit = &mut |pdu: Pdu<'_>| {
            match pdu.channel {
                Channel::Mib(_) => self.mib += 1,
                Channel::Sib1(_) => self.sib1 += 1,
                Channel::OtherSi => {}
                Channel::Ngap => self.ngap += 1,
                Channel::Dedicated(_) => self.dedicated += 1,
            }
            visit(pdu);
        };
        match (Search {
            packet,
            rebuilt: false,
            sought: self.sought,
            state: &mut self.state,
            visit,
        })
        .run()
        {
            Ok(()) => {}
            Err(Miss::Other(name)) => {
                match self.other.iter_mut().find(|other| is_same(other.0, name)) {
                    Some((_, count)) => *count += 1,
                    None => self.other.push((name, 1)),
                }
            }
            Err(Miss::Unreadable(why)) => {
                self.unreadable += 1;
                if let Some(gap) = self.gaps.iter_mut().find(|gap| gap.why == why) {
                    gap.count += 1;
                } else if self.gaps.len() < MAX_REASONS {
                    self.gaps.push(Gap { why, count: 1, first_frame: packet.number });
                }
            }
        }
    }

    /// The same, for a `visit` whose first error is its last call.
    pub fn try_pdus<E>(
        &mut self,
        packet: &Packet<'_>,
        mut visit: impl FnMut(Pdu<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut result = Ok(());
        self.pdus(packet, |pdu| {
            if result.is_ok() {
                result = visit(pdu);
            }
        });
        result
    }

    /// Tells what RRC has made of a UE's logical channel, so that the RLC on it can be read.
    /// `None` releases the channel.
    pub fn configure(
        &mut self,
        sender: Sender,
        ue: u32,
        lcid: u8,
        channel: Option<LogicalChannel>,
    ) {
        self.state.layer2.configure((sender, ue), lcid, channel);
    }

    /// Tells that RLC's sequence numbers start again on a UE's logical channel.
    pub fn reestablish(&mut self, sender: Sender, ue: u32, lcid: u8) {
        self.state.layer2.reestablish((sender, ue), lcid);
    }

    /// At the end of the capture, hands `visit` a loss for each PDCP PDU that is still in segments.
    pub fn finish(&mut self, mut visit: impl FnMut(Pdu<'_>)) {
        self.state.layer2.finish(&mut visit);
    }

    /// How many frames may hold what is sought, and could not be read.
    pub fn unreadable(&self) -> u64 {
        self.unreadable + self.loose().map(|gap| gap.count).sum::<u64>()
    }

    pub fn gaps(&self) -> impl Iterator<Item = Gap> {
        self.gaps.iter().copied().chain(self.loose())
    }

    fn loose(&self) -> impl Iterator<Item = Gap> {
        let State { fragments, pieces, .. } = &self.state;
        let kinds =
            [(Unreadable::Fragment, fragments.loose()), (Unreadable::Piece, pieces.loose())];
        kinds.into_iter().filter_map(|(why, loose)| {
            loose.get().map(|(count, first_frame)| Gap { why, count, first_frame })
        })
    }

    pub fn generations(&self) -> Generations {
        let has = |name| self.other.iter().any(|other| other.0 == name);
        let is_nr = |name: &str| ![phone::LTE, phone::OLDER, phone::OTHER].contains(&name);
        Generations {
            nr: self.mib + self.sib1 + self.dedicated > 0
                || self.other.iter().any(|other| is_nr(other.0))
                || self.gaps.iter().any(|gap| gap.why != Unreadable::Crc),
            lte: has(phone::LTE),
            older: has(phone::OLDER),
        }
    }

    /// What was found other than SIB1, the most common first.
    pub fn contents(&self) -> Vec<(&'static str, u64)> {
        let mut contents =
            [&self.other[..], &[("MIB", self.mib), ("unreadable", self.unreadable())]].concat();
        contents.retain(|(_, count)| *count > 0);
        contents.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        contents
    }
}
