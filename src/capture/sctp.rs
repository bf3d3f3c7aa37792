//! The DATA chunks of an SCTP packet (RFC 9260), of which one packet may bundle several.

use super::{be16, be32};

/// The signalling protocols that we tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    Ngap,
    F1ap,
    /// LTE's S1AP.
    S1ap,
    Other,
}

pub(crate) struct Chunk<'a> {
    pub protocol: Protocol,
    /// Whether this is a whole message: not one piece of several, and not cut by the snap length.
    pub whole: bool,
    /// Whether a message begins with it, and whether one ends with it.
    pub first: bool,
    pub last: bool,
    /// The transmission sequence number, which rises by one from piece to piece.
    pub tsn: u32,
    pub data: &'a [u8],
}

pub(crate) fn chunks(packet: &[u8]) -> impl Iterator<Item = Chunk<'_>> {
    let ports = [be16(packet, 0), be16(packet, 2)];
    let mut rest = packet.get(12..).unwrap_or_default();
    std::iter::from_fn(move || {
        loop {
            let length = usize::from(be16(rest, 2)?).max(4);
            let chunk = rest.get(..length).unwrap_or(rest);
            rest = rest.get(length.next_multiple_of(4)..).unwrap_or_default();
            if chunk[0] == 0 && chunk.len() >= 16 {
                let whole = chunk[1] & 3 == 3 && chunk.len() == length;
                return Some(Chunk {
                    protocol: protocol(be32(chunk, 12)?, ports),
                    whole,
                    first: chunk[1] & 2 != 0,
                    last: chunk[1] & 1 != 0,
                    tsn: be32(chunk, 4)?,
                    data: &chunk[16..],
                });
            }
        }
    })
}

/// By payload protocol identifier or else by port, since some stacks send it as zero or swapped.
fn protocol(identifier: u32, ports: [Option<u16>; 2]) -> Protocol {
    const KNOWN: [(u32, u16, Protocol); 3] =
        [(60, 38412, Protocol::Ngap), (62, 38472, Protocol::F1ap), (18, 36412, Protocol::S1ap)];
    let by_identifier =
        KNOWN.iter().find(|known| [identifier, identifier.swap_bytes()].contains(&known.0));
    let by_port = || KNOWN.iter().find(|known| ports.contains(&Some(known.1)));
    by_identifier.or_else(by_port).map_or(Protocol::Other, |known| known.2)
}
