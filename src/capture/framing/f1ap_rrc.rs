//! The RRC messages that F1AP carries between a UE and the central unit (TS 38.473 §8.3, §8.4).

use fgauth_core::nr::per::Flaw;

use super::aligned::{self, Aligned, INITIATING};
use crate::capture::{Bearer, Dedicated, Direction, PdcpHints, Tap};

const SUCCESSFUL: u8 = 0x20;
const CONTEXT_SETUP: u8 = 5;
const CONTEXT_RELEASE: u8 = 6;
const CONTEXT_MODIFICATION: u8 = 7;
const INITIAL_UL_TRANSFER: u8 = 11;
const DL_TRANSFER: u8 = 12;
const UL_TRANSFER: u8 = 13;
const DU_UE_ID: u64 = 41;
const RRC_CONTAINER: u64 = 50;
const SRB_ID: u64 = 64;
/// An RRCSetupComplete, which a shared DU passes on with the request.
const SETUP_COMPLETE: u64 = 241;
const CCCH1_BYTES: usize = 8;

pub(super) struct Transfer {
    /// The gNB-DU UE F1AP ID.
    pub ue: u32,
    pub direction: Option<Direction>,
    /// There is at least one.
    pub messages: Vec<(Dedicated, Vec<u8>)>,
}

/// What `message` holds of a UE's own traffic, if anything.
pub(super) fn transfer(message: &[u8]) -> Result<Option<Transfer>, Flaw> {
    let (direction, procedure) = match *message {
        [INITIATING, code @ (INITIAL_UL_TRANSFER | UL_TRANSFER), ..] => {
            (Some(Direction::Uplink), code)
        }
        [
            INITIATING,
            code @ (DL_TRANSFER | CONTEXT_SETUP | CONTEXT_RELEASE | CONTEXT_MODIFICATION),
            ..,
        ] => (Some(Direction::Downlink), code),
        [SUCCESSFUL, CONTEXT_RELEASE, ..] => (None, CONTEXT_RELEASE),
        [] | [_] => return Err(Flaw::Ended),
        _ => return Ok(None),
    };
    let (mut ue, mut srb, mut container, mut complete) = (None, None, None, None);
    aligned::each_element(message, |id, value| {
        let octets = || Aligned::new(value).long_type().map(Vec::from);
        match (id, value) {
            // A length comes before the number.
            (DU_UE_ID, [_, number @ ..]) => {
                ue = Some(number.iter().fold(0, |ue, &byte| ue << 8 | u32::from(byte)));
            }
            // Those after SRB3 are extensions, with a length of their own.
            (SRB_ID, &[first @ ..0x80]) => srb = Some(first >> 5),
            (SRB_ID, &[0x80, 1, identity]) => srb = Some(identity),
            (DU_UE_ID | SRB_ID, _) => return Err(Flaw::OutOfRange),
            (RRC_CONTAINER, _) => container = Some(octets()?),
            (SETUP_COMPLETE, _) => complete = Some(octets()?),
            _ => {}
        }
        Ok(())
    })?;
    let mut messages = Vec::new();
    match (container.filter(|bytes| !bytes.is_empty()), procedure) {
        _ if direction.is_none() => messages.push((Dedicated::Released, Vec::new())),
        (None, INITIAL_UL_TRANSFER | UL_TRANSFER | DL_TRANSFER) => return Err(Flaw::Ended),
        (None, _) => return Ok(None),
        (Some(bytes), INITIAL_UL_TRANSFER) => {
            let kind = if bytes.len() == CCCH1_BYTES { Dedicated::Ccch1 } else { Dedicated::Ccch };
            messages.push((kind, bytes));
            messages.extend(complete.map(|bytes| (Dedicated::Dcch, bytes)));
        }
        (Some(_), UL_TRANSFER | DL_TRANSFER) if srb.is_none() => return Err(Flaw::Ended),
        (Some(bytes), _) if srb == Some(0) => messages.push((Dedicated::Ccch, bytes)),
        (Some(bytes), _) => {
            let bearer = Bearer::srb(srb.unwrap_or(1)).ok_or(Flaw::OutOfRange)?;
            messages.push((
                Dedicated::Pdcp(bearer, PdcpHints { tap: Tap::F1ap, ..PdcpHints::default() }),
                bytes,
            ));
        }
    }
    Ok(Some(Transfer { ue: ue.ok_or(Flaw::Ended)?, direction, messages }))
}
