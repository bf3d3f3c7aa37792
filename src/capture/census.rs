//! The one path from packets to PDUs, with a count that accounts for every frame.

use super::framing::Search;
use super::miss::{Miss, Unreadable};
use super::transport::sctp::Reassembler;
use super::{Channel, Packet, Pdu, Sought};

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

#[derive(Default)]
pub(crate) struct Census {
    sought: Sought,
    pieces: Reassembler,
    pub mib: u64,
    pub sib1: u64,
    pub ngap: u64,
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
                Channel::Ngap => self.ngap += 1,
            }
            visit(pdu);
        };
        match (Search { packet, sought: self.sought, pieces: &mut self.pieces, visit }).run() {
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

    /// How many frames may hold what is sought, and could not be read.
    pub fn unreadable(&self) -> u64 {
        self.unreadable + self.pieces.loose().map_or(0, |(count, _)| count)
    }

    pub fn gaps(&self) -> impl Iterator<Item = Gap> {
        let why = Unreadable::Piece;
        let loose = self.pieces.loose().map(|(count, first_frame)| Gap { why, count, first_frame });
        self.gaps.iter().copied().chain(loose)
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
