//! NGAP (TS 38.413), which carries NAS messages between a UE and the core.

use fgauth_core::nr::per::Flaw;

use super::Direction;
use super::aligned::{self, Aligned, INITIATING};

const DOWNLINK_NAS_TRANSPORT: u8 = 4;
const INITIAL_UE_MESSAGE: u8 = 15;
const UPLINK_NAS_TRANSPORT: u8 = 46;
const NAS_PDU: u64 = 38;

/// Which way the NAS message goes, in the procedures that exist to carry one.
pub(super) fn direction(message: &[u8]) -> Option<Direction> {
    match message {
        [INITIATING, INITIAL_UE_MESSAGE | UPLINK_NAS_TRANSPORT, _, ..] => Some(Direction::Uplink),
        [INITIATING, DOWNLINK_NAS_TRANSPORT, _, ..] => Some(Direction::Downlink),
        _ => None,
    }
}

/// The NAS-PDU of a message that has a direction.
pub(crate) fn nas(message: &[u8]) -> Result<&[u8], Flaw> {
    for element in aligned::elements(message)? {
        if let (NAS_PDU, value) = element? {
            return Aligned::new(value).open_type();
        }
    }
    Err(Flaw::Ended)
}
