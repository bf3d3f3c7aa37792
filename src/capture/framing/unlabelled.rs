//! Bytes that do not say what they are: lines of hex, and the link types for private use.

use fgauth_core::sib1::Sib1;
use fgauth_core::sib1::block::GROWTH;
use fgauth_core::sib1::message::{announces_sib1, wrap};

use super::{Direction, Form, Hit, Miss, Unreadable, lte, mac_nr, ngap};
use crate::capture::Link;
use crate::host::paste::Disguise;

/// The link types in which srsRAN writes these.
const MAC_LTE: u16 = 147;
const NGAP: u16 = 152;
pub(super) const F1AP: u16 = 154;
const MAC_NR: u16 = 157;
/// The first byte of a NAS message for 5G mobility management.
const NAS_5GMM: u8 = 0x7e;
/// How far into a line a further SIB1 is looked for: past two of the longest.
const SEARCHED_BYTES: usize = 1024;

pub(super) fn hex_line(data: &[u8], ragged: bool) -> Result<Hit, Miss> {
    // Qualcomm's logs add a fourth byte to the MIB.
    if let [0..0x80, _, _] | [0..0x80, _, _, _] = data {
        return Ok(Hit::new(Form::Bch, 0..data.len()));
    }
    let reading = best_reading(data).filter(|(_, sib1)| !may_be_other_information(data, sib1));
    let (form, explained) = match &reading {
        Some((form, sib1)) => (*form, zero_padded(sib1, data)),
        // A wrapped message always starts with a zero bit.
        None if data.first() >= Some(&0x80) => (Form::BareSib1, false),
        None => (Form::DlSch, false),
    };
    // Other bytes often decode by chance, but seldom to their very end.
    let is_sure = reading
        .as_ref()
        .is_some_and(|(_, sib1)| has_whole_block(sib1) || explained && !sib1.notes.open_ended);
    if !is_sure && let Some(disguise) = Disguise::of(data) {
        return Err(Unreadable::Disguised(disguise).into());
    }
    if !is_sure && lte::is_sib1(data) {
        return Err(Unreadable::Lte.into());
    }
    let unread = form == Form::DlSch && !announces_sib1(data);
    if unread && ragged || !explained && has_sib1_further_on(data) {
        return Err(Unreadable::Columns.into());
    }
    Ok(Hit::new(form, 0..data.len()))
}

/// Whether bytes that decode as a bare SIB1 are likelier to be other system information.
///
/// That starts with two zero bits, and often decodes by chance. A SIB1 that starts so lacks the
/// cellSelectionInfo that a standalone cell has to send, so it needs more in its favour.
fn may_be_other_information(data: &[u8], sib1: &Sib1) -> bool {
    let fills_it = sib1.length >= data.len();
    data[0] >> 6 == 0b00 && !(fills_it || has_whole_block(sib1) || sib1.notes.band.is_some())
}

/// Whether what is surely a SIB1 starts after the first byte.
fn has_sib1_further_on(data: &[u8]) -> bool {
    (1..data.len().min(SEARCHED_BYTES)).any(|start| {
        let rest = &data[start..data.len().min(start + SEARCHED_BYTES)];
        best_reading(rest).is_some_and(|(form, sib1)| {
            let fills_it = sib1.length >= rest.len() && !sib1.notes.open_ended;
            let is_usual = form == Form::DlSch && sib1.entries()[0].tac.is_some();
            has_whole_block(&sib1) || sib1.notes.band.is_some() && (fills_it || is_usual)
        })
    })
}

fn has_whole_block(sib1: &Sib1) -> bool {
    sib1.has_block() && sib1.length - sib1.unsigned_length() == GROWTH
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
    message.iter().skip(sib1.length).all(|&byte| byte == 0)
}

/// F1AP and others have NGAP's outline, so outside its link type a message has to have NAS in it.
pub(super) fn is_ngap(link: Link, data: &[u8]) -> bool {
    let uplink = ngap::direction(data) == Some(Direction::Uplink);
    link == Link::Type(NGAP) || uplink && matches!(ngap::nas(data), Ok([NAS_5GMM, ..]))
}

/// What srsRAN puts in a user link type. It names a packet that was not recognised, no more.
pub(super) fn usual_content(link: u16) -> Option<&'static str> {
    Some(match link {
        148 => "LTE NAS",
        150 => "LTE S1AP",
        151 => "5G NAS",
        NGAP => "NGAP",
        153 => "E1AP",
        F1AP => super::f1ap::OTHER,
        155 => "E2AP",
        156 => "GTP-U",
        _ => return None,
    })
}

pub(super) fn user_link(link: u16, data: &[u8], cut: bool) -> Result<Hit, Miss> {
    let decodes = |message| {
        Sib1::decode(message)
            .is_ok_and(|sib1| has_whole_block(&sib1) || zero_padded(&sib1, message))
    };
    let nr = mac_nr::parse(data);
    match nr {
        Ok(ref hit) if hit.form == Form::DlSch && (cut || decodes(&data[hit.message.clone()])) => {
            nr
        }
        // With only their common tags the two contexts read alike.
        Ok(_) | Err(Miss::Other(_)) if link != MAC_LTE || !mac_nr::reads_as_lte(data) => nr,
        _ if decodes(data) => Ok(Hit::new(Form::DlSch, 0..data.len())),
        _ if link == MAC_NR || data.starts_with(mac_nr::SIGNATURE) => nr,
        _ => Err(other_content(link, data, cut)),
    }
}

pub(super) fn is_mac_nr(link: u16, data: &[u8]) -> bool {
    link == MAC_NR || link != MAC_LTE && mac_nr::Context::read(data).is_ok()
}

/// Why a packet in a user link type was not recognised.
pub(super) fn other_content(link: u16, data: &[u8], cut: bool) -> Miss {
    if data.starts_with(b"mac-lte") || mac_nr::reads_as_lte(data) {
        return Miss::Other(mac_nr::LTE);
    }
    match usual_content(link) {
        Some(name) if !data.is_empty() || !cut => Miss::Other(name),
        _ => Unreadable::Unsupported("a user link type with other content").into(),
    }
}
