//! SCTP (RFC 9260), which bundles several messages into a packet and splits one over several.

use std::borrow::Cow;
use std::collections::HashMap;

use super::Loose;
use crate::capture::{be16, be32};

/// SCTP over UDP (RFC 6951).
pub(super) const UDP_PORT: u16 = 9899;
const COMMON_HEADER_BYTES: usize = 12;
const DATA: u8 = 0;
/// RFC 8260's form of it.
const I_DATA: u8 = 64;
/// How many pieces of messages are held.
const MAX_PIECES: usize = 1024;

/// The signalling protocols that we tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    Ngap,
    F1ap,
    /// LTE's S1AP.
    S1ap,
}

impl Protocol {
    /// Its name in Wireshark.
    pub(super) fn dissector(self) -> &'static [u8] {
        match self {
            Self::Ngap => b"ngap",
            Self::F1ap => b"f1ap",
            Self::S1ap => b"s1ap",
        }
    }
}

/// A DATA chunk: a message, or a piece of one.
pub(crate) struct Chunk<'a> {
    pub protocol: Option<Protocol>,
    /// Whether the packet ends before the chunk does.
    pub cut: bool,
    /// Whether a message begins with it, and whether one ends with it.
    first: bool,
    last: bool,
    /// One direction of an association, by its ports and tag.
    association: [u8; 8],
    /// The transmission sequence number, which rises by one from piece to piece.
    tsn: u32,
    pub data: &'a [u8],
}

impl Chunk<'_> {
    /// What a retransmission has in common with it.
    pub fn identity(&self) -> impl std::hash::Hash {
        (self.association, self.tsn, self.data)
    }
}

pub(crate) fn ports(packet: &[u8]) -> [u16; 2] {
    [0, 2].map(|at| be16(packet, at).unwrap_or_default())
}

pub(crate) fn chunks(packet: &[u8]) -> impl Iterator<Item = Chunk<'_>> {
    let mut rest = packet.get(COMMON_HEADER_BYTES..).unwrap_or_default();
    std::iter::from_fn(move || {
        loop {
            let length = usize::from(be16(rest, 2)?).max(4);
            let chunk = rest.get(..length).unwrap_or(rest);
            rest = rest.get(length.next_multiple_of(4)..).unwrap_or_default();
            let header = match chunk[0] {
                DATA => 16,
                I_DATA => 20,
                _ => continue,
            };
            if chunk.len() >= header {
                return Some(Chunk {
                    protocol: known(be32(chunk, header - 4)?, ports(packet)),
                    cut: chunk.len() < length,
                    first: chunk[1] & 2 != 0,
                    last: chunk[1] & 1 != 0,
                    association: *packet.first_chunk()?,
                    tsn: be32(chunk, 4)?,
                    data: &chunk[header..],
                });
            }
        }
    })
}

/// By payload protocol identifier or else by port, since some stacks send it as zero or swapped.
pub(crate) fn known(identifier: u32, ports: [u16; 2]) -> Option<Protocol> {
    const KNOWN: [(u32, u16, Protocol); 3] =
        [(60, 38412, Protocol::Ngap), (62, 38472, Protocol::F1ap), (18, 36412, Protocol::S1ap)];
    let by_identifier =
        KNOWN.iter().find(|known| [identifier, identifier.swap_bytes()].contains(&known.0));
    let by_port = || KNOWN.iter().find(|known| ports.contains(&known.1));
    by_identifier.or_else(by_port).map(|known| known.2)
}

/// One part of a message that SCTP split.
struct Piece {
    frame: u64,
    first: bool,
    last: bool,
    /// Whether its message was put together. It is kept to recognise a retransmission.
    used: bool,
    data: Vec<u8>,
}

/// Puts split messages together. A SUCI with ML-KEM-1024 outgrows an Ethernet frame, and so does
/// an F1 Setup with a dozen cells.
#[derive(Default)]
pub(crate) struct Reassembler {
    /// By association and TSN.
    pieces: HashMap<([u8; 8], u32), Piece>,
    /// The pieces that were given up.
    lost: Loose,
}

impl Reassembler {
    /// The message that is whole now that `chunk` has come in `frame`, if one is.
    pub fn add<'a>(&mut self, chunk: &Chunk<'a>, frame: u64) -> Option<Cow<'a, [u8]>> {
        let &Chunk { first, last, association, tsn, data, .. } = chunk;
        if first && last {
            return Some(data.into());
        }
        let known = self.pieces.get(&(association, tsn));
        if known.is_some_and(|piece| piece.data.starts_with(data)) {
            return None;
        }
        if known.is_some() || chunk.cut {
            self.lost = self.lost.and(Loose::one(frame));
            return None;
        }
        if self.pieces.len() == MAX_PIECES {
            self.pieces.retain(|_, piece| !piece.used);
            if self.pieces.len() > MAX_PIECES / 2 {
                self.lost = self.loose();
                self.pieces.clear();
            }
        }
        let piece = Piece { frame, first, last, used: false, data: data.into() };
        self.pieces.insert((association, tsn), piece);

        let (mut start, mut end) = (tsn, tsn);
        while !self.pieces.get(&(association, end))?.last {
            end = end.wrapping_add(1);
        }
        while !self.pieces.get(&(association, start))?.first {
            start = start.wrapping_sub(1);
        }
        let mut message = Vec::new();
        for step in 0..=end.wrapping_sub(start) {
            let piece = self.pieces.get_mut(&(association, start.wrapping_add(step)))?;
            piece.used = true;
            message.extend(&piece.data);
        }
        Some(message.into())
    }

    /// The pieces that have not become part of a message.
    pub fn loose(&self) -> Loose {
        let waiting = self.pieces.values().filter(|piece| !piece.used);
        waiting.map(|piece| Loose::one(piece.frame)).fold(self.lost, Loose::and)
    }
}
