//! NGAP (TS 38.413), which carries NAS messages between a UE and the core.

mod message;

use fgauth_core::nr::per::Flaw;

pub(crate) use self::message::{Message, Need, Procedure, Protection};
use super::Direction;
use super::aligned::{self, Aligned, INITIATING};

const DOWNLINK_NAS_TRANSPORT: u8 = 4;
const INITIAL_UE_MESSAGE: u8 = 15;
const UPLINK_NAS_TRANSPORT: u8 = 46;
const NAS_PDU: u64 = 38;
const RAN_UE_NGAP_ID: u64 = 85;

/// Which way the NAS message goes, in the procedures that exist to carry one.
pub(super) fn direction(message: &[u8]) -> Option<Direction> {
    match message {
        [INITIATING, INITIAL_UE_MESSAGE | UPLINK_NAS_TRANSPORT, _, ..] => Some(Direction::Uplink),
        [INITIATING, DOWNLINK_NAS_TRANSPORT, _, ..] => Some(Direction::Downlink),
        _ => None,
    }
}

pub(super) fn ue(message: &[u8]) -> Option<u32> {
    // A length comes before the number.
    let number = aligned::element(message, RAN_UE_NGAP_ID).ok()?.get(1..)?;
    Some(number.iter().fold(0, |ue, &byte| ue << 8 | u32::from(byte)))
}

/// The NAS-PDU of a message that has a direction.
pub(crate) fn nas(message: &[u8]) -> Result<&[u8], Flaw> {
    Aligned::new(aligned::element(message, NAS_PDU)?).open_type()
}
