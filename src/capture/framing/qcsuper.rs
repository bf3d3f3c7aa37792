//! Qualcomm's log 0xB821, which QCSuper sends on unchanged. Its fields are little-endian.

use fgauth_core::nr::{Radio, Sender};

use super::{Form, Hit, LengthField, Miss, Unreadable};

pub(super) const PORT: u16 = 47928;

pub(super) fn parse(log: &[u8]) -> Result<Hit, Miss> {
    let damaged = Unreadable::Damaged("QCSuper framing");
    let le16 = |at: usize| {
        log.get(at..)
            .and_then(<[u8]>::first_chunk)
            .map(|bytes| u16::from_le_bytes(*bytes))
            .ok_or(damaged)
    };
    let le32 =
        |at: usize| Ok::<_, Unreadable>(u32::from(le16(at)?) | u32::from(le16(at + 2)?) << 16);
    // Where the ARFCN, the PDU type, the length and the message are.
    let (arfcn, kind, length, start) = match le32(0)? {
        8 | 9 => (9, 17, 22, 24),
        12 | 14 => (9, 16, 21, 23),
        17 => (17, 24, 29, 31),
        19 | 20 | 25 => (17, 24, 29, 32),
        23 | 24 | 26 | 28 => (17, 24, 29, 35),
        version => return Err(Unreadable::LogVersion(version).into()),
    };
    let form = match log.get(kind).ok_or(damaged)? {
        1 => Form::Bch,
        2 => Form::DlSch,
        _ => return Err(Miss::Other("other NR RRC")),
    };
    let message = start..start + usize::from(le16(length)?);
    if message.end > log.len() {
        return Err(damaged.into());
    }
    // The longest header ends with a segment number.
    if start == 35 && log[34] != 0 {
        return Err(Unreadable::Segment.into());
    }
    // Some modems leave the MIB out of its record. On air, zeros would be a barred cell's MIB.
    if form == Form::Bch && log[message.clone()].starts_with(&[0; 3]) {
        return Err(Miss::Other("MIB records of zeros"));
    }
    let sender = Radio::new(le16(7)?, le32(arfcn)?).map(Sender::Radio);
    Ok(Hit { form, message, sender, length: Some(LengthField::Little16(length)) })
}
