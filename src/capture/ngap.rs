//! NGAP (TS 38.413): its messages in a capture, and the NAS messages that they carry from the UE.

use std::collections::HashMap;

use super::carrier::{
    Carrier, {self},
};
use super::sctp::{
    Chunk, Protocol, {self},
};
use super::{Link, Packet, be16};

/// The user link type in which srsRAN and OAI write bare NGAP.
const BARE_NGAP: Link = Link::Type(152);
/// RFC 6951.
const SCTP_OVER_UDP: u16 = 9899;
/// How many pieces of messages are held. When there are more, all are dropped.
const MAX_PIECES: usize = 1024;

const INITIAL_UE_MESSAGE: u8 = 15;
const UPLINK_NAS_TRANSPORT: u8 = 46;
const NAS_PDU: u16 = 38;

/// One part of a message that SCTP split.
struct Piece {
    first: bool,
    last: bool,
    /// Whether its message was put together. It is kept to recognise a retransmission.
    used: bool,
    data: Vec<u8>,
}

/// Finds the messages in packets. A SUCI with ML-KEM-1024 outgrows an Ethernet frame, so messages
/// that SCTP split are put together again.
#[derive(Default)]
pub(crate) struct Messages {
    /// By direction of an association, which is its ports and tag, and then by TSN.
    pieces: HashMap<([u8; 8], u32), Piece>,
    dropped: u64,
}

impl Messages {
    /// Calls `found` with each message that ends in this packet.
    pub fn read(&mut self, packet: &Packet<'_>, mut found: impl FnMut(&[u8])) {
        let data = packet.data;
        let sctp = match carrier::dissect(packet) {
            Carrier::Sctp(range) | Carrier::Named(b"sctp", range) => &data[range],
            Carrier::Udp(udp) if udp.ports.contains(&SCTP_OVER_UDP) => &data[udp.payload],
            Carrier::Named(b"ngap", range) => return found(&data[range]),
            Carrier::Bare if packet.link == BARE_NGAP => return found(data),
            // F1AP and others have the same outline, so here a message counts only if it has NAS.
            Carrier::Bare if matches!(uplink_nas(data), Ok(Some([0x7e, ..]))) => {
                return found(data);
            }
            Carrier::Fragment => return self.dropped += 1,
            _ => return,
        };
        let Some(&direction) = sctp.first_chunk() else { return };
        for chunk in sctp::chunks(sctp).filter(|chunk| chunk.protocol == Protocol::Ngap) {
            if chunk.first && chunk.last {
                found(chunk.data);
            } else if packet.snapped {
                self.dropped += 1;
            } else if let Some(message) = self.add(direction, &chunk) {
                found(&message);
            }
        }
    }

    /// Keeps a piece, and gives its message if that is now whole.
    fn add(&mut self, direction: [u8; 8], chunk: &Chunk<'_>) -> Option<Vec<u8>> {
        if self.pieces.contains_key(&(direction, chunk.tsn)) {
            return None;
        }
        if self.pieces.len() == MAX_PIECES {
            self.dropped = self.loose_pieces();
            self.pieces.clear();
        }
        let piece =
            Piece { first: chunk.first, last: chunk.last, used: false, data: chunk.data.into() };
        self.pieces.insert((direction, chunk.tsn), piece);

        let (mut start, mut end) = (chunk.tsn, chunk.tsn);
        while !self.pieces.get(&(direction, end))?.last {
            end = end.wrapping_add(1);
        }
        while !self.pieces.get(&(direction, start))?.first {
            start = start.wrapping_sub(1);
        }
        let mut message = Vec::new();
        for step in 0..=end.wrapping_sub(start) {
            let piece = self.pieces.get_mut(&(direction, start.wrapping_add(step)))?;
            piece.used = true;
            message.extend(std::mem::take(&mut piece.data));
        }
        Some(message)
    }

    /// How many IP fragments and pieces of SCTP messages have not become part of a message.
    pub fn loose_pieces(&self) -> u64 {
        self.dropped + self.pieces.values().filter(|piece| !piece.used).count() as u64
    }
}

/// A message that should carry NAS from the UE is cut short or damaged.
pub(crate) struct Damaged;

/// The NAS-PDU of an Initial UE Message or an Uplink NAS Transport.
pub(crate) fn uplink_nas(message: &[u8]) -> Result<Option<&[u8]>, Damaged> {
    // In aligned PER: the choice of an initiating message, the procedure and its criticality.
    let [0, INITIAL_UE_MESSAGE | UPLINK_NAS_TRANSPORT, _, rest @ ..] = message else {
        return Ok(None);
    };
    let nas = || {
        // An extension bit and the number of elements come first.
        let mut elements = with_length(rest)?.0.get(3..)?;
        loop {
            let (value, rest) = with_length(elements.get(3..)?)?;
            if be16(elements, 0)? == NAS_PDU {
                return Some(with_length(value)?.0);
            }
            elements = rest;
        }
    };
    nas().map(Some).ok_or(Damaged)
}

/// A value after its length determinant (X.691 §11.9), and what follows. From 16 KiB on PER
/// fragments a value, which no message with a SUCI comes near.
fn with_length(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    match *bytes {
        [length @ ..0x80, ref rest @ ..] => rest.split_at_checked(length.into()),
        [high @ ..0xc0, low, ref rest @ ..] => {
            rest.split_at_checked(u16::from_be_bytes([high & 0x3f, low]).into())
        }
        _ => None,
    }
}
