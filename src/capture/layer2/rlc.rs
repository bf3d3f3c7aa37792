//! The header of an RLC PDU (TS 38.322 §6.2.2).

use crate::capture::assembly::Part;
use crate::capture::be16;
use crate::capture::miss::Unreadable;

/// PDCP takes 9000 bytes at most (TS 38.323 §4.3.1), and adds a few.
const MAX_SDU: usize = 9216;

/// Acknowledged or unacknowledged mode, with the bits of its sequence number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rlc {
    Am12,
    Am18,
    Um6,
    Um12,
}

pub(super) enum Content<'a> {
    Status,
    /// A whole SDU in unacknowledged mode, which has no sequence number.
    Unnumbered(&'a [u8]),
    Numbered(u32, Part<'a>),
}

impl Rlc {
    pub(super) fn is_acknowledged(self) -> bool {
        matches!(self, Self::Am12 | Self::Am18)
    }

    pub(super) fn sn_bits(self) -> u32 {
        match self {
            Self::Um6 => 6,
            Self::Am12 | Self::Um12 => 12,
            Self::Am18 => 18,
        }
    }

    pub(super) fn read(self, mut pdu: &[u8]) -> Result<Content<'_>, Unreadable> {
        const DATA: u8 = 0x80;
        let damaged = Unreadable::Damaged("RLC");
        let (&first, rest) = pdu.split_first().ok_or(damaged)?;
        if self.is_acknowledged() && first & DATA == 0 {
            return Ok(Content::Status);
        }
        let segmentation = first >> if self.is_acknowledged() { 4 } else { 6 };
        let (continues, last) = (segmentation & 0b10 != 0, segmentation & 0b01 == 0);
        if !self.is_acknowledged() && !continues && last {
            return if rest.is_empty() { Err(damaged) } else { Ok(Content::Unnumbered(rest)) };
        }
        let header = pdu.split_off(..self.sn_bits().div_ceil(8) as usize).ok_or(damaged)?;
        let header = header.iter().fold(0, |header, &byte| header << 8 | u32::from(byte));
        let mut offset = 0;
        if continues {
            offset = pdu.split_off(..2).and_then(|field| be16(field, 0)).ok_or(damaged)?.into();
        }
        let part = Part { offset, bytes: pdu, last };
        if pdu.is_empty() || part.end() > MAX_SDU || continues && offset == 0 {
            return Err(damaged);
        }
        Ok(Content::Numbered(header % (1 << self.sn_bits()), part))
    }
}
