//! Messages rewritten so that Wireshark reads them with no keys and no settings. None changes length.

use std::ops::Range;

use crate::nas::{HEADER_BYTES, Message, looks_plain};

/// Security header types (TS 24.501 §9.3.1).
const INTEGRITY: u8 = 1;
const INTEGRITY_AND_CIPHER: u8 = 2;
const NEW_CONTEXT: u8 = 3;

/// Where `part`, which is a slice of `whole`, lies in it.
pub(super) fn place(whole: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// The protected `message` with `plain` as its body, and a header that says that it is not ciphered.
pub(super) fn nas(message: &[u8], plain: &[u8]) -> Vec<u8> {
    let mut clear = [&message[..HEADER_BYTES], plain].concat();
    let is_ordinary = matches!(message[1] & 15, INTEGRITY | INTEGRITY_AND_CIPHER);
    clear[1] = if is_ordinary { INTEGRITY } else { NEW_CONTEXT };
    clear
}

/// The message that `plain` holds in a container, which Wireshark does not open under a security
/// header. `decipher` is for one that is ciphered on its own, as in a UE's first message.
pub(super) fn contained(plain: &[u8], decipher: impl FnOnce(&mut [u8])) -> Option<Vec<u8>> {
    let mut inner = match Message::read(plain).ok()? {
        Message::Request(first) | Message::ServiceRequest(first) => first.container?.to_vec(),
        Message::SecurityModeComplete(first) => first?.to_vec(),
        _ => return None,
    };
    if !looks_plain(&inner) {
        decipher(&mut inner);
    }
    looks_plain(&inner).then_some(inner)
}

/// Writes `bytes` over those that start at `bit`.
pub(super) fn overwrite(message: &mut [u8], bit: usize, bytes: &[u8]) {
    let shift = bit % 8;
    for (at, &byte) in (bit / 8..).zip(bytes) {
        message[at] = message[at] & !(0xff >> shift) | byte >> shift;
        if shift > 0 {
            message[at + 1] = message[at + 1] & 0xff >> shift | byte << (8 - shift);
        }
    }
}

/// The dissector for what a data bearer carries.
pub(super) fn user_dissector(packet: &[u8]) -> &'static str {
    match packet.first().map(|first| first >> 4) {
        Some(4) => "ip",
        Some(6) => "ipv6",
        _ => "data",
    }
}
