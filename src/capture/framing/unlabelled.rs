//! Bytes that do not say what they are: lines of hex, and the link types for private use.

use fgauth_core::sib1::Sib1;
use fgauth_core::sib1::message::{announces_sib1, wrap};

use super::{Direction, Form, Hit, Miss, mac_nr, ngap};
use crate::capture::Link;

/// The link types in which srsRAN writes these.
const MAC_LTE: u16 = 147;
const NGAP: u16 = 152;
pub(super) const F1AP: u16 = 154;
const MAC_NR: u16 = 157;
/// The first byte of a NAS message for 5G mobility management.
const NAS_5GMM: u8 = 0x7e;

pub(super) fn hex_line(data: &[u8]) -> Hit {
    let form = match data {
        // Qualcomm's logs add a fourth byte to the MIB.
        [0..0x80, _, _] | [0..0x80, _, _, _] => Form::Bch,
        // A wrapped message always starts with a zero bit.
        [0x80..=0xff, ..] => Form::BareSib1,
        _ => best_reading(data).map_or(Form::DlSch, |(form, _)| form),
    };
    Hit::new(form, 0..data.len())
}

/// The form in which `bytes` decode as a SIB1. One that leaves only zeros over counts for more.
pub(super) fn best_reading(bytes: &[u8]) -> Option<(Form, Sib1)> {
    let exact = |sib1: &Sib1, message: &[u8]| !sib1.notes.open_ended && zero_padded(sib1, message);
    let wrapped = announces_sib1(bytes).then(|| Sib1::decode(bytes).ok()).flatten();
    if !wrapped.as_ref().is_some_and(|sib1| exact(sib1, bytes)) {
        let message = wrap(bytes);
        if let Ok(bare) = Sib1::decode(&message)
            && (wrapped.is_none() || exact(&bare, &message))
        {
            return Some((Form::BareSib1, bare));
        }
    }
    Some((Form::DlSch, wrapped?))
}

fn zero_padded(sib1: &Sib1, message: &[u8]) -> bool {
    message[sib1.length..].iter().all(|&byte| byte == 0)
}

/// F1AP and others have NGAP's outline, so outside its link type a message has to have NAS in it.
pub(super) fn is_ngap(link: Link, data: &[u8]) -> bool {
    let uplink = ngap::direction(data) == Some(Direction::Uplink);
    link == Link::Type(NGAP) || uplink && matches!(ngap::nas(data), Ok([NAS_5GMM, ..]))
}

/// What srsRAN puts in a user link type. It names a packet that was not recognised, no more.
pub(super) fn usual_content(link: u16) -> &'static str {
    match link {
        148 => "LTE NAS",
        150 => "LTE S1AP",
        151 => "5G NAS",
        NGAP => "NGAP",
        153 => "E1AP",
        F1AP => super::f1ap::OTHER,
        155 => "E2AP",
        156 => "GTP-U",
        _ => "unrecognised data in a user link type",
    }
}

pub(super) fn user_link(link: u16, data: &[u8]) -> Result<Hit, Miss> {
    let decodes = |message| Sib1::decode(message).is_ok_and(|sib1| zero_padded(&sib1, message));
    let nr = mac_nr::parse(data);
    match nr {
        Ok(ref hit) if hit.form == Form::DlSch && decodes(&data[hit.message.clone()]) => nr,
        // With only their common tags the two contexts read alike.
        Ok(_) | Err(Miss::Other(_)) if link != MAC_LTE || !mac_nr::reads_as_lte(data) => nr,
        _ if data.starts_with(b"mac-lte") || mac_nr::reads_as_lte(data) => {
            Err(Miss::Other(mac_nr::LTE))
        }
        _ if decodes(data) => Ok(Hit::new(Form::DlSch, 0..data.len())),
        _ if link == MAC_NR || data.starts_with(mac_nr::SIGNATURE) => nr,
        _ => Err(Miss::Other(usual_content(link))),
    }
}
