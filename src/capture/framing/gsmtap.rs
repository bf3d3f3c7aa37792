//! GSMTAP version 3, as SCAT writes it.

use fgauth_core::nr::{Radio, Sender};

use super::phone::Uu;
use super::{Form, Hit, Miss, Unreadable};
use crate::capture::{be16, be32};

pub(crate) const PORT: u16 = 4729;
pub(crate) const BCH: u8 = 1;
pub(crate) const DL_SCH: u8 = 2;

const NR_RRC: u16 = 0x0503;
const NAS_5GS: u16 = 0x0504;
const LTE: std::ops::Range<u16> = 0x0400..0x0500;
const BARE_SIB1: u16 = 0x0207;
const ARFCN: u16 = 0x0002;
const PCI: u16 = 0x0005;
const END: u16 = 0xfffe;
const DAMAGED: Unreadable = Unreadable::Damaged("GSMTAP");

/// Whether a datagram on another port is NR RRC in GSMTAP all the same.
pub(super) fn is_shaped_like(data: &[u8]) -> bool {
    matches!(data, [3, 0, 0, 2..=255, ..]) && be16(data, 4) == Some(NR_RRC)
}

pub(super) fn parse(data: &[u8]) -> Result<Hit, Miss> {
    let form = match (data, be16(data, 4).ok_or(DAMAGED)?, be16(data, 6).ok_or(DAMAGED)?) {
        ([3, 0, ..], NR_RRC, subtype) if subtype == u16::from(BCH) => Form::Bch,
        ([3, 0, ..], NR_RRC, subtype) if subtype == u16::from(DL_SCH) => Form::DlSch,
        ([3, 0, ..], NR_RRC, BARE_SIB1) => Form::BareSib1,
        ([3, 0, ..], NR_RRC, _) => return Err(Miss::Other("other NR RRC")),
        ([3, 0, ..], NAS_5GS, _) => return Err(Miss::Other("5G NAS")),
        ([3, 0, ..], kind, _) if LTE.contains(&kind) => return Err(Miss::Other("LTE")),
        // Up to SCAT 1.2, an unrelated header also called itself version 3.
        ([..=3, ..], ..) => return Err(Miss::Other("GSMTAP of 2G, 3G or LTE")),
        _ => return Err(Unreadable::Unsupported("a later version of GSMTAP").into()),
    };
    let (start, sender) = metadata(data)?;
    Ok(Hit { sender, ..Hit::new(form, start..data.len()) })
}

/// The phone's own message in a datagram that [is shaped like](is_shaped_like) NR RRC.
pub(super) fn dedicated(data: &[u8]) -> Result<Uu<'_>, Miss> {
    Uu::on(be16(data, 6).ok_or(DAMAGED)?, || Ok(&data[metadata(data)?.0..]))
}

/// Where the message starts, and the cell that the header names.
fn metadata(data: &[u8]) -> Result<(usize, Option<Sender>), Unreadable> {
    // The stated length is rounded up and no padding is written, so the end marker decides.
    let stated = 4 * usize::from(be16(data, 2).ok_or(DAMAGED)?);
    let (mut at, mut pci, mut arfcn) = (8, None, None);
    while at < stated {
        let tag = be16(data, at).ok_or(DAMAGED)?;
        if tag == END {
            at += 2;
            break;
        }
        let length = usize::from(be16(data, at + 2).ok_or(DAMAGED)?);
        match (tag, length) {
            (ARFCN, 4) => arfcn = be32(data, at + 4),
            (PCI, 2) => pci = be16(data, at + 4),
            _ => {}
        }
        at += 4 + length;
    }
    if at > data.len() {
        return Err(DAMAGED);
    }
    let sender = pci.zip(arfcn).and_then(|(pci, arfcn)| Radio::new(pci, arfcn)).map(Sender::Radio);
    Ok((at, sender))
}

/// The datagram that carries `message` on the channel [`BCH`] or [`DL_SCH`].
pub(crate) fn frame(channel: u8, radio: Option<Radio>, message: &[u8]) -> Vec<u8> {
    let mut fields = vec![0x0300, 2, NR_RRC, channel.into()];
    if let Some(radio) = radio {
        let arfcn = radio.ssb_arfcn();
        fields.extend([ARFCN, 4, (arfcn >> 16) as u16, arfcn as u16, PCI, 2, radio.pci(), END]);
        fields[1] = 6;
    }
    fields.into_iter().flat_map(u16::to_be_bytes).chain(message.iter().copied()).collect()
}
