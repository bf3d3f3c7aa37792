//! UERANSIM's radio link simulation. It has carried broadcasts since version 3.2.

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
    const PDU_IN_3_1: u8 = 3;
    let (channel, message) = match data {
        [3, 3, 1, _, PDU_IN_3_1, ..] if data.get(13) == Some(&RRC) => in_version_3_1(data)?,
        _ => (channel(data)?, message(data)?),
    };
    let (direction, kind) = match channel {
        2 => (Direction::Downlink, Dedicated::Ccch),
        3 => (Direction::Downlink, Dedicated::Dcch),
        5 => (Direction::Uplink, Dedicated::Ccch),
        6 => (Direction::Uplink, Dedicated::Ccch1),
        7 => (Direction::Uplink, Dedicated::Dcch),
        _ => return Err(OTHER),
    };
    Ok((direction, kind, &data[message]))
}

/// The message comes first there, and the number of its channel after it. Each has a length.
fn in_version_3_1(data: &[u8]) -> Result<(u32, Range<usize>), Unreadable> {
    const START: usize = 18;
    let end = START + be32(data, START - 4).ok_or(DAMAGED)? as usize;
    Ok((be32(data, end + 4).ok_or(DAMAGED)?, START..end))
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
