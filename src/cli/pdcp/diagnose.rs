//! Why a MAC-I failed: the setting, if there is one, whose change makes it verify.
//!
//! This only ever yields a hint. The PDU stays refused.

use super::bearer::{Bearer, Sdap, SnBits};
use super::keys::Keys;
use super::values::{OrNone, direction_name};
use crate::pdcp::{Algorithm, Check, Direction};

/// How many wraps of the sequence number are tried on either side.
const WRAPS: u32 = 64;

/// A hint for a PDU that failed at `count`.
pub(super) fn bad_mac(bearer: &Bearer, keys: &Keys, count: u32, pdu: &[u8]) -> Option<String> {
    let (channel, security) = (bearer.channel().ok()?, bearer.security(keys).ok()?);
    if pdu.ends_with(&[0; 4]) {
        return Some(
            "its MAC-I is zeros, as before security starts; see --integrity-from and --cipher-from"
                .into(),
        );
    }
    let verifies = |other: &Bearer| {
        let (channel, security) = (other.channel().ok()?, other.security(keys).ok()?);
        let count = count - channel.sn_of(count) + channel.read_sn(pdu)?;
        Some(security.open(channel, count, &mut pdu.to_vec()) == Check::Passed)
    };
    if let Some((flag, _)) =
        neighbours(bearer).into_iter().find(|(_, other)| verifies(other) == Some(true))
    {
        return Some(format!("it verifies with {flag}"));
    }
    let steps = (1..=WRAPS).map(|wraps| wraps << channel.sn_bits());
    let found = steps
        .flat_map(|step| [count.checked_add(step), count.checked_sub(step)])
        .flatten()
        .find(|&other| security.open(channel, other, &mut pdu.to_vec()) == Check::Passed)?;
    Some(if found > count {
        format!("it verifies at COUNT {found}; start from this line with --count {found}")
    } else {
        format!("it verifies at COUNT {found}, so it is an old PDU that has come again or too late")
    })
}

/// The bearers that differ in one setting or in their layout, each with the flags that make the difference.
fn neighbours(bearer: &Bearer) -> Vec<(String, Bearer)> {
    let has_sdap = bearer.channel().is_ok_and(|channel| channel.sdap_header);
    let mut all = Vec::new();
    let mut with = |flag: String, change: &dyn Fn(&mut Bearer)| {
        let mut other = bearer.clone();
        change(&mut other);
        all.push((flag, other));
    };
    for direction in [Direction::Uplink, Direction::Downlink] {
        with(format!("--direction {}", direction_name(direction)), &|b| b.direction = direction);
    }
    let unciphered = "--cipher nea0, so it is not ciphered; if later PDUs are, see --cipher-from";
    with(unciphered.into(), &|b| b.cipher = Algorithm::Null);
    with("--cipher-from 0".into(), &|b| b.cipher_from = 0);
    for algorithm in [Algorithm::Snow3g, Algorithm::Aes, Algorithm::Zuc] {
        let (id, some) = (algorithm.id(), OrNone(Some(algorithm)));
        with(format!("--cipher nea{id}"), &|b| b.cipher = algorithm);
        with(format!("--integrity nia{id}"), &|b| b.integrity = some);
        let both = format!("--cipher nea{id} --integrity nia{id}");
        with(both, &|b| (b.cipher, b.integrity) = (algorithm, some));
    }
    if bearer.srb.is_some() {
        (1..=5).for_each(|id| with(format!("--srb {id}"), &|b| b.srb = Some(id)));
        return all;
    }
    (1..=32).for_each(|id| with(format!("--drb {id}"), &|b| b.drb = Some(id)));
    // At COUNT 0, 18 bits with no SDAP header also verify as 12 bits with a header of zeros. That
    // header would name QFI 0, which no flow has, so the layouts with no header come first.
    let lengths = [("12", SnBits::Twelve), ("18", SnBits::Eighteen)];
    for (sdap, name) in [(None, "none"), (Some(Sdap::Both), direction_name(bearer.direction))] {
        with(format!("--sdap {name}"), &|b| b.sdap = sdap);
        for (bits, length) in lengths {
            let also = if has_sdap == sdap.is_some() { "" } else { &format!(" --sdap {name}") };
            with(format!("--sn-bits {bits}{also}"), &|b| {
                (b.sn_bits, b.sdap) = (Some(length), sdap)
            });
        }
    }
    all
}
