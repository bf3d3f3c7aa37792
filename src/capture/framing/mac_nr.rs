//! Wireshark's mac-nr context, which srsRAN and OpenAirInterface write.

use super::{Form, Hit, Miss, Unreadable};
use crate::capture::be16;

/// Comes first when the context travels in UDP.
pub(super) const SIGNATURE: &[u8] = b"mac-nr";
pub(super) const LTE: &str = "LTE MAC";

const DOWNLINK: u8 = 1;
const NO_RNTI: u8 = 0;
const SI_RNTI: u8 = 4;

#[inline]
pub(super) fn parse(data: &[u8]) -> Result<Hit, Miss> {
    let damaged = Unreadable::Damaged("mac-nr framing");
    let other = Miss::Other("other NR MAC");
    let start = if data.starts_with(SIGNATURE) { SIGNATURE.len() } else { 0 };
    let [1 | 2, direction @ (0 | 1), rnti_type, ..] = data[start..] else {
        return Err(damaged.into());
    };
    // srsUE files SIB1 under the C-RNTI type, so the RNTI's value counts as much as its type.
    let mut system_information = rnti_type == SI_RNTI;
    let mut at = start + 3;
    // Tags have no length field, so an unknown one cannot be skipped.
    loop {
        let tag = *data.get(at).ok_or(damaged)?;
        system_information |= tag == 0x02 && be16(data, at + 1) == Some(0xffff);
        at += match tag {
            0x01 => break,
            0x05 | 0x06 => 2,
            0x02..=0x04 => 3,
            0x07 => 5,
            _ => return Err(Unreadable::MacTag(tag).into()),
        };
    }
    match (direction, system_information, rnti_type) {
        (DOWNLINK, _, NO_RNTI) => Ok(Hit::new(Form::Bch, at + 1..data.len())),
        (DOWNLINK, true, _) => Ok(Hit::new(Form::DlSch, at + 1..data.len())),
        _ => Err(other),
    }
}

/// Whether `data` reads as the mac-lte context, which opens the same way and has other tags.
pub(super) fn reads_as_lte(data: &[u8]) -> bool {
    let [1 | 2, 0 | 1, _, tags @ ..] = data else { return false };
    let mut at = 0;
    loop {
        at += match tags.get(at) {
            Some(0x01) => return true,
            Some(0x02..=0x04) => 3,
            Some(0x05..=0x07 | 0x0a | 0x0f) => 2,
            Some(0x08) => 1,
            _ => return false,
        };
    }
}
