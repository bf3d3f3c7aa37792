//! Wireshark's rlc-nr and pdcp-nr contexts: a signature, tags with no length field, and a PDU.

use crate::capture::miss::{Miss, Unreadable};
use crate::capture::{Bearer, Dedicated, Direction, PdcpHints, Rlc, Tap, be16};

pub(super) const RLC_SIGNATURE: &[u8] = b"rlc-nr";
pub(super) const PDCP_SIGNATURE: &[u8] = b"pdcp-nr";
const PAYLOAD: u8 = 0x01;
/// The length of a message on the uplink's second common channel.
const CCCH1_BYTES: usize = 8;

pub(super) enum Content {
    Whole(Dedicated),
    Rlc(Bearer, Rlc),
}

pub(super) struct Framed<'a> {
    pub direction: Direction,
    pub ue: u32,
    pub content: Content,
    pub pdu: &'a [u8],
}

/// The value of each tag that is there, and the PDU. `sizes` has the size of each from tag 2 on.
fn tags<'a>(mut rest: &'a [u8], sizes: &[usize]) -> Option<([Option<u16>; 18], &'a [u8])> {
    let mut values = [None; 18];
    loop {
        let tag = *rest.split_off_first()?;
        if tag == PAYLOAD {
            return (!rest.is_empty()).then_some((values, rest));
        }
        let value = rest.split_off(..*sizes.get(usize::from(tag).checked_sub(2)?)?)?;
        values[usize::from(tag)] =
            be16(value, 0).or(Some(value.first().map_or(0, |&it| it.into())));
    }
}

fn common_channel(direction: Direction, pdu: &[u8]) -> Content {
    let is_second = direction == Direction::Uplink && pdu.len() == CCCH1_BYTES;
    Content::Whole(if is_second { Dedicated::Ccch1 } else { Dedicated::Ccch })
}

pub(super) fn rlc(data: &[u8]) -> Result<Framed<'_>, Miss> {
    const UM: u8 = 2;
    const AM: u8 = 4;
    const CCCH: u16 = 1;
    const SRB: u16 = 4;
    const DRB: u16 = 5;
    let damaged = Unreadable::Damaged("rlc-nr framing");
    let [mode, sn_bits, rest @ ..] = &data[RLC_SIGNATURE.len()..] else {
        return Err(damaged.into());
    };
    let ([_, _, direction, ue, kind, identity, ..], pdu) =
        tags(rest, &[1, 2, 1, 1]).ok_or(damaged)?;
    let direction = Direction::numbered(direction.unwrap_or_default()).ok_or(damaged)?;
    let mode = match (*mode, sn_bits) {
        (AM, 12) => Ok(Rlc::Am12),
        (AM, 18) => Ok(Rlc::Am18),
        (UM, 6) => Ok(Rlc::Um6),
        (UM, 12) => Ok(Rlc::Um12),
        _ => Err(damaged),
    };
    let content = match (kind.ok_or(damaged)?, identity.unwrap_or_default() as u8) {
        (CCCH, _) | (SRB, 0) => common_channel(direction, pdu),
        (SRB, identity) => Content::Rlc(Bearer::srb(identity).ok_or(damaged)?, mode?),
        (DRB, identity) => Content::Rlc(Bearer::drb(identity).ok_or(damaged)?, mode?),
        _ => return Err(Miss::Other("other NR RRC")),
    };
    Ok(Framed { direction, ue: ue.unwrap_or_default().into(), content, pdu })
}

pub(super) fn pdcp(data: &[u8]) -> Result<Framed<'_>, Miss> {
    const SIGNALLING: u8 = 1;
    const USER: u8 = 2;
    const DCCH: u16 = 1;
    const CCCH: u16 = 4;
    /// Those from the sixth to the thirteenth are about header compression.
    const SIZES: [usize; 16] = [1, 1, 1, 1, 2, 0, 1, 0, 0, 1, 0, 0, 2, 0, 1, 0];
    let damaged = Unreadable::Damaged("pdcp-nr framing");
    let [plane, rest @ ..] = &data[PDCP_SIGNATURE.len()..] else { return Err(damaged.into()) };
    let ([_, _, sn_bits, direction, kind, identity, ue, .., mac, sdap, clear], pdu) =
        tags(rest, &SIZES).ok_or(damaged)?;
    let direction = Direction::numbered(direction.unwrap_or_default()).ok_or(damaged)?;
    let sdap_bit = if direction == Direction::Uplink { 1 } else { 2 };
    // A writer may leave a flag out because it does not know it, so only its presence counts.
    let hints = PdcpHints {
        tap: Tap::PdcpNr,
        sn_bits: sn_bits.map(|bits| bits as u8).filter(|bits| matches!(bits, 12 | 18)),
        has_mac: mac.map(|_| true),
        has_sdap_header: sdap.map(|bits| bits & sdap_bit != 0),
        ciphering_disabled: clear.map(|_| true),
    };
    let on = |bearer: Option<Bearer>| bearer.map(|it| Content::Whole(Dedicated::Pdcp(it, hints)));
    let identity = identity.unwrap_or_default() as u8;
    let content = match (*plane, kind) {
        (USER, _) => on(Bearer::drb(identity)).ok_or(damaged)?,
        (SIGNALLING, Some(DCCH) | None) => on(Bearer::srb(identity)).ok_or(damaged)?,
        (SIGNALLING, Some(CCCH)) => common_channel(direction, pdu),
        (SIGNALLING, _) => return Err(Miss::Other("other NR RRC")),
        _ => return Err(damaged.into()),
    };
    Ok(Framed { direction, ue: ue.unwrap_or_default().into(), content, pdu })
}
