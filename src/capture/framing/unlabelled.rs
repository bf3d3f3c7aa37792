//! Bytes that do not say what they are: lines of hex, and the link types for private use.

use fgauth_core::sib1::Sib1;
use fgauth_core::sib1::message::is_bare;

use super::{Channel, Hit, Miss, mac_nr};

pub(super) fn hex_line(data: &[u8]) -> Hit {
    let channel = match data {
        // Qualcomm's logs add a fourth byte to the MIB.
        [0..0x80, _, _] | [0..0x80, _, _, _] => Channel::Bch,
        _ if is_bare(data) => Channel::BareSib1,
        _ => Channel::DlSch,
    };
    Hit::new(channel, 0..data.len())
}

/// What srsRAN puts in a user link type. It names a packet that was not recognised, no more.
pub(super) fn usual_content(link: u16) -> &'static str {
    match link {
        148 => "LTE NAS",
        150 => "LTE S1AP",
        151 => "5G NAS",
        152 => "NGAP",
        153 => "E1AP",
        154 => super::f1ap::OTHER,
        155 => "E2AP",
        156 => "GTP-U",
        _ => "unrecognised data in a user link type",
    }
}

pub(super) fn user_link(link: u16, data: &[u8]) -> Result<Hit, Miss> {
    let decodes = |message: &[u8]| {
        Sib1::decode(message).is_ok_and(|sib1| message[sib1.length..].iter().all(|&byte| byte == 0))
    };
    let nr = mac_nr::parse(data);
    match nr {
        Ok(ref hit) if hit.channel == Channel::DlSch && decodes(&data[hit.message.clone()]) => nr,
        // With only their common tags the two contexts read alike, and srsRAN has LTE's in 147.
        Ok(_) | Err(Miss::Other(_)) if link != 147 || !mac_nr::reads_as_lte(data) => nr,
        _ if data.starts_with(b"mac-lte") || mac_nr::reads_as_lte(data) => {
            Err(Miss::Other(mac_nr::LTE))
        }
        _ if decodes(data) => Ok(Hit::new(Channel::DlSch, 0..data.len())),
        _ if link == 157 || data.starts_with(mac_nr::SIGNATURE) => nr,
        _ => Err(Miss::Other(usual_content(link))),
    }
}
