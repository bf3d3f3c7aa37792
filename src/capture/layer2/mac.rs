//! The sub-PDUs of a MAC PDU on a shared channel (TS 38.321 §6.1.2 and §6.2.1).

use crate::capture::miss::Unreadable;
use crate::capture::{Direction, be16};

const EXTENDED_CHANNEL: u8 = 33;
const EXTENDED_CONTROL: u8 = 34;
const C_RNTI: u8 = 58;
const PADDING: u8 = 63;
/// The bit of a subheader that gives its length field two bytes.
const LONG: u8 = 0x40;

pub(in crate::capture) enum Element<'a> {
    Ccch(&'a [u8]),
    Ccch1(&'a [u8]),
    /// An RLC PDU, with its logical channel.
    Rlc(u8, &'a [u8]),
    /// The sender's own C-RNTI, when it has had to use a temporary one.
    Rnti(u16),
}

enum Size {
    Fixed(usize),
    Stated,
}

/// Tables 6.2.1-1 and 6.2.1-2, for the identities whose size the subheader alone decides.
fn size(direction: Direction, lcid: u8) -> Option<Size> {
    use Direction::{Downlink, Uplink};
    Some(match (direction, lcid) {
        (Uplink, 55) | (Downlink, 59 | 60) => Size::Fixed(0),
        (Uplink, 49 | 59 | 61) | (Downlink, 56 | 58 | 61) => Size::Fixed(1),
        (Uplink, 44 | 53 | 57 | C_RNTI) | (Downlink, 47 | 48 | 51 | 52) => Size::Fixed(2),
        (Downlink, 49) => Size::Fixed(3),
        (Uplink, 48) | (Downlink, 57) => Size::Fixed(4),
        (Uplink, 35 | 52) | (Downlink, 62) => Size::Fixed(6),
        (Uplink, 0 | 36) => Size::Fixed(8),
        (_, 0..=32) | (Downlink, 50 | 53..=55) => Size::Stated,
        (Uplink, 43 | 45 | 46 | 50 | 51 | 54 | 56 | 60 | 62) => Size::Stated,
        _ => return None,
    })
}

/// Hands `visit` each element that is all there, up to any that cannot be read.
pub(in crate::capture) fn elements<'a>(
    direction: Direction,
    mut pdu: &'a [u8],
    mut visit: impl FnMut(Element<'a>),
) -> Result<(), Unreadable> {
    let damaged = Unreadable::Damaged("MAC");
    let uplink = direction == Direction::Uplink;
    // Some stacks fill a block with zeros and write no subheader for them.
    while pdu.iter().any(|&byte| byte != 0) {
        let lcid = pdu[0] & 0x3f;
        let (header, length) = match (size(direction, lcid), lcid) {
            (Some(Size::Fixed(length)), _) => (1, length),
            (Some(Size::Stated), _) if pdu[0] & LONG == 0 => {
                (2, (*pdu.get(1).ok_or(damaged)?).into())
            }
            (Some(Size::Stated), _) => (3, be16(pdu, 1).ok_or(damaged)?.into()),
            (None, PADDING) => break,
            // On the uplink, control elements come after all data.
            (None, EXTENDED_CONTROL) if uplink => break,
            (None, EXTENDED_CHANNEL | EXTENDED_CONTROL) => {
                return Err(Unreadable::Unsupported("a MAC PDU with an extended LCID"));
            }
            (None, _) => return Err(damaged),
        };
        let body = &pdu.split_off(..header + length).ok_or(damaged)?[header..];
        match (uplink, lcid, body) {
            (_, _, []) => {}
            (true, 35 | 52, _) | (false, 0, _) => visit(Element::Ccch(body)),
            (true, 0 | 36, _) => visit(Element::Ccch1(body)),
            (_, 1..=32, _) => visit(Element::Rlc(lcid, body)),
            (true, C_RNTI, &[high, low]) => visit(Element::Rnti(u16::from_be_bytes([high, low]))),
            _ => {}
        }
    }
    Ok(())
}
