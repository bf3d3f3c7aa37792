//! Wireshark's mac-nr context, which srsRAN and OpenAirInterface write.

use super::{Direction, Form, Hit, Miss, Unreadable};
use crate::capture::be16;

/// Comes first when the context travels in UDP.
pub(super) const SIGNATURE: &[u8] = b"mac-nr";
pub(super) const LTE: &str = "LTE MAC";

pub(super) const OTHER: &str = "other NR MAC";

const NO_RNTI: u8 = 0;
const C_RNTI: u8 = 3;
const SI_RNTI: u8 = 4;
const CS_RNTI: u8 = 5;

pub(super) struct Context {
    pub direction: Direction,
    rnti_type: u8,
    rnti: Option<u16>,
    ue_id: Option<u16>,
    /// Where the PDU starts.
    pub start: usize,
}

impl Context {
    #[inline]
    pub fn read(data: &[u8]) -> Result<Self, Unreadable> {
        let damaged = Unreadable::Damaged("mac-nr framing");
        let start = if data.starts_with(SIGNATURE) { SIGNATURE.len() } else { 0 };
        let [1 | 2, direction, rnti_type, ..] = data[start..] else { return Err(damaged) };
        let direction = Direction::numbered(direction.into()).ok_or(damaged)?;
        let (mut at, mut rnti, mut ue_id) = (start + 3, None, None);
        // Tags have no length field, so an unknown one cannot be skipped.
        loop {
            let tag = *data.get(at).ok_or(damaged)?;
            match tag {
                0x01 => return Ok(Self { direction, rnti_type, rnti, ue_id, start: at + 1 }),
                0x02 => rnti = be16(data, at + 1),
                0x03 => ue_id = be16(data, at + 1),
                _ => {}
            }
            at += match tag {
                0x05 | 0x06 => 2,
                0x02..=0x04 => 3,
                0x07 => 5,
                _ => return Err(Unreadable::MacTag(tag)),
            };
        }
    }

    /// srsUE files SIB1 under the C-RNTI type, so the RNTI's value counts as much as its type.
    fn is_system_information(&self) -> bool {
        self.rnti_type == SI_RNTI || self.rnti == Some(0xffff)
    }

    /// The number of the UE, if the PDU is one UE's.
    pub fn ue(&self) -> Option<u16> {
        let is_dedicated =
            matches!(self.rnti_type, C_RNTI | CS_RNTI) && !self.is_system_information();
        is_dedicated.then(|| self.rnti.or(self.ue_id).unwrap_or_default())
    }
}

#[inline]
pub(super) fn parse(data: &[u8]) -> Result<Hit, Miss> {
    let context = Context::read(data)?;
    let form = match context.direction {
        Direction::Downlink if context.rnti_type == NO_RNTI => Form::Bch,
        Direction::Downlink if context.is_system_information() => Form::DlSch,
        _ => return Err(Miss::Other(OTHER)),
    };
    Ok(Hit::new(form, context.start..data.len()))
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
