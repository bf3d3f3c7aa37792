//! UERANSIM's radio link simulation, from version 3.2 on.

use fgauth_core::nr::Sender;

use super::{Form, Hit, LengthField, Miss, Unreadable};
use crate::capture::be32;

pub(super) const PORT: u16 = 4997;

const PDU: u8 = 6;
const RRC: u8 = 1;
const LENGTH: usize = 22;
const MESSAGE: usize = 26;

/// Whether a datagram on another port is one of these all the same.
pub(super) fn is_shaped_like(data: &[u8], cut: bool) -> bool {
    matches!(data, [3, 3, 2..=255, _, PDU, ..])
        && (cut || be32(data, LENGTH).is_some_and(|length| MESSAGE + length as usize == data.len()))
}

pub(super) fn parse(data: &[u8]) -> Result<Hit, Miss> {
    let damaged = Unreadable::Damaged("UERANSIM framing");
    let other = Miss::Other("other UERANSIM traffic");
    match *data {
        [3, major, minor, ..] if (major, minor) < (3, 2) => {
            return Err(Miss::Other("UERANSIM before 3.2"));
        }
        [3, _, _, _, PDU, ..] if *data.get(13).ok_or(damaged)? == RRC => {}
        [3, ..] | [] => return Err(other),
        _ => return Err(damaged.into()),
    }
    let field = |at| be32(data, at).ok_or(damaged);
    let form = match field(18)? {
        0 => Form::Bch,
        1 => Form::DlSch,
        _ => return Err(other),
    };
    let message = MESSAGE..MESSAGE + field(LENGTH)? as usize;
    if message.end > data.len() {
        return Err(damaged.into());
    }
    let token = u64::from(field(5)?) << 32 | u64::from(field(9)?);
    Ok(Hit {
        form,
        message,
        sender: Some(Sender::Token(token)),
        length: Some(LengthField::Big32(LENGTH)),
    })
}
