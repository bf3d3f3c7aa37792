//! The NAS messages in a PDU, as far as they can be found with no keys and no memory of others.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::LazyLock;

use crate::capture::framing::ngap;
use crate::capture::{Bearer, Channel, Dedicated, Direction, Pdu};
use crate::nas;
use crate::pdcp::MAC_BYTES;
use crate::rrc;

/// The PDCP header of a signalling bearer.
pub(super) const SRB_HEADER_BYTES: usize = 2;

/// Stands for a value within this run. Its key is random, so no capture can be made to collide.
pub(super) fn fingerprint(value: impl Hash) -> u64 {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEY.hash_one(value)
}

/// Why a PDU that may hold a NAS message gave none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hidden {
    Damaged,
    Ciphered,
}

/// The NAS message of a PDU that exists to carry one.
pub(crate) fn nas<'p>(pdu: &Pdu<'p>) -> Result<Option<Cow<'p, [u8]>>, Hidden> {
    let Some(direction) = pdu.direction else { return Ok(None) };
    let (message, may_be_ciphered) = match pdu.channel {
        Channel::Ngap => return Ok(Some(ngap::nas(pdu.bytes).or(Err(Hidden::Damaged))?.into())),
        Channel::Dedicated(Dedicated::Dcch) => (pdu.bytes, false),
        Channel::Dedicated(Dedicated::Pdcp(Bearer::Srb(_), _)) => {
            let (message, mac) = split_signalling(pdu.bytes).ok_or(Hidden::Damaged)?;
            (message, mac != [0; MAC_BYTES])
        }
        _ => return Ok(None),
    };
    match rrc::decode(dcch(direction), message) {
        Ok(message)
            if may_be_ciphered && !containers(&message).is_empty() && !is_vouched(&message) =>
        {
            Err(Hidden::Ciphered)
        }
        Ok(message) => Ok(containers(&message).first().map(|nas| nas.bytes.clone().into())),
        Err(_) if may_be_ciphered => Err(Hidden::Ciphered),
        Err(_) => Err(Hidden::Damaged),
    }
}

/// The RRC message and the MAC-I field of a PDCP PDU.
pub(super) fn split_signalling(pdu: &[u8]) -> Option<(&[u8], [u8; MAC_BYTES])> {
    let (message, mac) = pdu.get(SRB_HEADER_BYTES..)?.split_last_chunk()?;
    Some((message, *mac))
}

pub(super) fn dcch(direction: Direction) -> rrc::Channel {
    match direction {
        Direction::Uplink => rrc::Channel::UlDcch,
        Direction::Downlink => rrc::Channel::DlDcch,
    }
}

pub(super) fn containers(message: &rrc::Message) -> &[rrc::Nas] {
    match message {
        rrc::Message::SetupComplete { nas, .. } => std::slice::from_ref(nas),
        rrc::Message::InformationTransfer { nas } | rrc::Message::Resume { nas } => nas.as_slice(),
        rrc::Message::Reconfiguration(configuration) => &configuration.nas,
        _ => &[],
    }
}

/// Whether the NAS in a message shows that it was not ciphered. Much ciphertext decodes as RRC.
pub(super) fn is_vouched(message: &rrc::Message) -> bool {
    containers(message)
        .first()
        .is_some_and(|nas| matches!(nas.bytes[..], [nas::MOBILITY, 0..=4, _, ..]))
}

/// The fingerprint of a NAS message that holds a MAC or a random number, and so is no other UE's.
pub(super) fn unique(message: &[u8]) -> Option<u64> {
    let plain = match nas::Protected::of(message).ok()? {
        // No MAC covers the header, so two messages that differ only there are one.
        Some(protected) if protected.mac != [0; MAC_BYTES] => {
            return Some(fingerprint((protected.mac, protected.covered)));
        }
        Some(protected) => protected.body,
        None => message,
    };
    let is_random = matches!(
        nas::Message::read(plain).ok()?,
        nas::Message::AuthenticationRequest(_)
            | nas::Message::AuthenticationResponse(_)
            | nas::Message::AuthenticationFailure { auts: Some(_), .. }
    );
    is_random.then(|| fingerprint(message))
}
