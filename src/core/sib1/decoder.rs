//! Decoding that remembers, since a cell sends the same SIB1 with nothing new but its block.

use std::sync::Arc;

use super::block::GROWTH;
use super::{DecodeError, Entry, Networks, Sib1};
use crate::bounded::Recent;

const REMEMBERED: usize = 512;
/// Longer messages are mostly padding, and not worth their memory.
const MAX_REMEMBERED_BYTES: usize = 1024;
/// TS 38.331 allows a cell this many networks in all.
const MAX_REMEMBERED_NAMES: usize = 12;
/// The most that a remembered walk takes, with the older one that the map keeps beside it.
const BYTES_EACH: usize = 8 << 10;

pub type Decoded = Result<Arc<Sib1>, Arc<DecodeError>>;

/// The networks that a message lists, as far as it decodes.
pub fn networks(decoded: &Decoded) -> &Networks {
    match decoded {
        Ok(sib1) => &sib1.networks,
        Err(error) => &error.networks,
    }
}

pub fn entries(decoded: &Decoded) -> &[Entry] {
    &networks(decoded).entries
}

/// A message, and its walk.
type Walked = Option<(Vec<u8>, Arc<Sib1>)>;

/// The last message under each opening, which reaches past the first cell identity.
pub struct Decoder(Recent<[u8; 20], Walked>);

impl Default for Decoder {
    fn default() -> Self {
        Self::within(usize::MAX)
    }
}

impl Decoder {
    pub(super) fn within(bytes: usize) -> Self {
        Self(Recent::new((bytes / BYTES_EACH).clamp(1, REMEMBERED)))
    }

    /// Gives what [`Sib1::decode`] gives.
    pub fn decode(&mut self, message: &[u8]) -> Decoded {
        let walk = || Sib1::decode(message).map(Arc::new).map_err(Arc::new);
        let Some(opening) = message.first_chunk().filter(|_| message.len() <= MAX_REMEMBERED_BYTES)
        else {
            return walk();
        };
        let slot = self.0.entry(*opening, || None);
        if let Some((_, sib1)) =
            slot.as_ref().filter(|(known, sib1)| same_walk(sib1, known, message))
        {
            return Ok(Arc::clone(sib1));
        }
        let sib1 = walk()?;
        if sib1.networks.names.len().max(sib1.networks.npn.len()) <= MAX_REMEMBERED_NAMES {
            *slot = Some((message.to_vec(), Arc::clone(&sib1)));
        }
        Ok(sib1)
    }
}

/// Whether `message` differs from `known` at most in the bits of a block that the walk skips.
fn same_walk(sib1: &Sib1, known: &[u8], message: &[u8]) -> bool {
    if known.len() != message.len() || sib1.field.is_none_or(|field| field.size != GROWTH) {
        return known == message;
    }
    // The walk reads the field's length and its first byte, which end within three bytes.
    let (start, end) = (sib1.field_bit / 8 + 3, sib1.field_bit / 8 + GROWTH);
    let after_block = |bytes: &[u8]| bytes.get(end).map(|byte| byte & 0xff >> (sib1.field_bit % 8));
    known[..start] == message[..start]
        && after_block(known) == after_block(message)
        && known.get(end + 1..) == message.get(end + 1..)
}
