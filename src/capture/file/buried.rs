//! Finds records inside what should be one record. A wrong length buries them there, and so does
//! a file that was cut off before another was joined to it.

use super::packet::Order;
use super::{pcap, pcapng};
use crate::capture::be16;

/// No SIB1 fits into a shorter packet.
pub(super) const SHORTEST_PACKET: u32 = 12;
const LONGEST_PACKET: u32 = 1 << 18;

/// Whether an IP or UDP header, where a link type would put it, says that `packet` ends as it does.
#[inline]
pub(super) fn states_its_length(packet: &[u8]) -> bool {
    const IP_OFFSETS: [usize; 6] = [14, 16, 20, 0, 4, 18];
    const IPV6_HEADER_BYTES: usize = 40;
    let says = |at, length: usize| be16(packet, at).map(usize::from) == Some(length);
    says(4, packet.len())
        || IP_OFFSETS.into_iter().any(|at| match packet.get(at).map(|byte| byte >> 4) {
            Some(4) => says(at + 2, packet.len() - at),
            Some(6) => says(at + 4, (packet.len() - at).wrapping_sub(IPV6_HEADER_BYTES)),
            _ => false,
        })
}

/// Whether `bytes` may hold a record's header: they have two equal lengths in either byte order,
/// or `epoch`, the upper part of a recent time.
///
/// Most packets fail this test, so it has no early exit, and becomes vector code.
#[inline]
pub(super) fn may_hold_header(bytes: &[u8], epoch: [u8; 2]) -> bool {
    const LANES: usize = 16;
    const BLOCK: usize = LANES + 7;
    let Some(last) = bytes.len().checked_sub(BLOCK) else { return false };
    // A clock that was never set would match any zeros.
    let unset = u8::from(epoch == [0, 0]);
    // A lane becomes zero where a test holds.
    let mut lanes = [u8::MAX; LANES];
    let mut test = |block: &[u8]| {
        for at in 0..LANES {
            let [a, b, c, d] = [block[at], block[at + 1], block[at + 2], block[at + 3]];
            let unequal = (a ^ block[at + 4])
                | (b ^ block[at + 5])
                | (c ^ block[at + 6])
                | (d ^ block[at + 7]);
            let no_length = a.min(d) | 1u8.saturating_sub(a | b | c | d);
            lanes[at] =
                lanes[at].min(unequal | no_length).min((a ^ epoch[0]) | (b ^ epoch[1]) | unset);
        }
    };
    for start in (0..last).step_by(LANES) {
        test(&bytes[start..start + BLOCK]);
    }
    test(&bytes[last..]);
    lanes.contains(&0)
}

/// Whether a file starts with `head`, which is as long as a block's head at least.
pub(super) fn opens_file(head: &[u8]) -> bool {
    pcap::opens(head) || pcapng::opens(head)
}

/// Whether a file starts after the first byte.
pub(super) fn holds_file(bytes: &[u8]) -> bool {
    bytes[1..].windows(pcapng::HEAD_BYTES).any(opens_file)
}

/// Whether hex lines or gzip start somewhere. It would say so of too many whole packets.
pub(super) fn holds_other_format(bytes: &[u8]) -> bool {
    const GZIP: &[u8] = b"\x1f\x8b\x08";
    let mut runs = bytes.split(|byte| !byte.is_ascii_hexdigit() && !b" :,x".contains(byte));
    runs.any(|run| run.len() >= 4 * SHORTEST_PACKET as usize)
        || bytes.windows(GZIP.len()).any(|head| head == GZIP)
}

/// Each place from `from` on that could hold a packet's captured length and then its original one.
pub(super) fn lengths(bytes: &[u8], from: usize, order: Order) -> impl Iterator<Item = usize> {
    (from..bytes.len().saturating_sub(7)).filter(move |&at| {
        let original = order.u32(bytes, at + 4);
        original <= LONGEST_PACKET && (SHORTEST_PACKET..=original).contains(&order.u32(bytes, at))
    })
}
