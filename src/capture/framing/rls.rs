//! UERANSIM's radio link simulation, from version 3.2 on.

use std::ops::Range;

use fgauth_core::nr::Sender;

use super::{Direction, Form, Hit, LengthField, Miss, Unreadable};
use crate::capture::{Dedicated, be32};

pub(super) const PORT: u16 = 4997;

const PDU: u8 = 6;
const RRC: u8 = 1;
const LENGTH: usize = 22;
const MESSAGE: usize = 26;
const DAMAGED: Unreadable = Unreadable::Damaged("UERANSIM framing");
const OTHER: Miss = Miss::Other("other UERANSIM traffic");

/// Whether a datagram on another port is one of these all the same.
pub(super) fn is_shaped_like(data: &[u8], cut: bool) -> bool {
    matches!(data, [3, 3, 2..=255, _, PDU, ..])
        && (cut || be32(data, LENGTH).is_some_and(|length| MESSAGE + length as usize == data.len()))
}

/// The number of the channel, if the datagram holds an RRC message.
fn channel(data: &[u8]) -> Result<u32, Miss> {
    match *data {
        [3, major, minor, ..] if (major, minor) < (3, 2) => Err(Miss::Other("UERANSIM before 3.2")),
        [3, _, _, _, PDU, ..] if *data.get(13).ok_or(DAMAGED)? == RRC => {
            Ok(be32(data, 18).ok_or(DAMAGED)?)
        }
        [3, ..] | [] => Err(OTHER),
        _ => Err(DAMAGED.into()),
    }
}

fn message(data: &[u8]) -> Result<Range<usize>, Unreadable> {
    let end = MESSAGE + be32(data, LENGTH).ok_or(DAMAGED)? as usize;
    if end > data.len() { Err(DAMAGED) } else { Ok(MESSAGE..end) }
}

/// An RRC message to or from one UE.
pub(super) fn dedicated(data: &[u8]) -> Result<(Direction, Dedicated, &[u8]), Miss> {
    let (direction, kind) = match channel(data)? {
        2 => (Direction::Downlink, Dedicated::Ccch),
        3 => (Direction::Downlink, Dedicated::Dcch),
        5 => (Direction::Uplink, Dedicated::Ccch),
        6 => (Direction::Uplink, Dedicated::Ccch1),
        7 => (Direction::Uplink, Dedicated::Dcch),
        _ => return Err(OTHER),
    };
    Ok((direction, kind, &data[message(data)?]))
}

pub(super) fn parse(data: &[u8]) -> Result<Hit, Miss> {
    let form = match channel(data)? {
        0 => Form::Bch,
        1 => Form::DlSch,
        _ => return Err(OTHER),
    };
    let message = message(data)?;
    let field = |at| be32(data, at).ok_or(DAMAGED);
    let token = u64::from(field(5)?) << 32 | u64::from(field(9)?);
    Ok(Hit {
        form,
        message,
        sender: Some(Sender::Token(token)),
        length: Some(LengthField::Big32(LENGTH)),
    })
}
