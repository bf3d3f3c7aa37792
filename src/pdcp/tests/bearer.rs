//! The layout of PDUs, and how COUNT is kept.

use std::collections::HashSet;

use super::*;

fn security(nea: Algorithm, nia: Option<Algorithm>) -> Security {
    let integrity = nia.map(|nia| Integrity::new(nia, &Key::from_bytes(&[2; 16])));
    Security::new(Cipher::new(nea, &Key::from_bytes(&[1; 16])), integrity)
}

fn aes() -> Security {
    security(Algorithm::Aes, Some(Algorithm::Aes))
}

fn drb(length: SnLength) -> Channel {
    Channel::drb(3, Direction::Uplink, length).unwrap()
}

fn pdu(channel: Channel, security: Security, count: u32, sdu: &[u8]) -> Vec<u8> {
    let mut pdu = Vec::new();
    Sender::new(channel, security, count).protect(sdu, &mut pdu).unwrap();
    pdu
}

#[test]
fn layouts() {
    let srb = Channel::srb(1, Direction::Uplink).unwrap();
    for (channel, nia, expected) in [
        (srb, None, "0678aa00000000"),
        (drb(SnLength::Bits12), None, "8678aa"),
        (drb(SnLength::Bits18), None, "835678aa"),
        (drb(SnLength::Bits18), Some(Algorithm::Null), "835678aa00000000"),
    ] {
        let pdu = pdu(channel, security(Algorithm::Null, nia), 0x1237_5678, &[0xaa]);
        assert_eq!(hex::encode(pdu), expected);
    }
}

#[test]
fn every_pair_of_algorithms_authenticates_the_headers_and_leaves_them_clear() {
    let channel = drb(SnLength::Bits18).with_sdap_header(true);
    let params = Params::new(5, 2, Direction::Uplink).unwrap();
    // The second is an SDAP end marker, which is all header.
    for sdu in [&b"\x81payload"[..], b"\x01"] {
        for (nea, nia) in Algorithm::ALL.into_iter().flat_map(|a| Algorithm::ALL.map(|b| (a, b))) {
            let mut expected = [&[0x80, 0, 5], sdu].concat();
            expected.extend(Integrity::new(nia, &Key::from_bytes(&[2; 16])).mac(params, &expected));
            Cipher::new(nea, &Key::from_bytes(&[1; 16])).apply(params, &mut expected[4..]);
            assert_eq!(pdu(channel, security(nea, Some(nia)), 5, sdu), expected);

            let mut receiver = Receiver::new(channel, security(nea, Some(nia)), 0);
            let delivery = receiver.unprotect(&expected).unwrap();
            assert_eq!((delivery.sdu, delivery.verified), (sdu, nia != Algorithm::Null));
        }
    }
}

#[test]
fn no_changed_or_shortened_pdu_is_taken_or_moves_the_window() {
    let channel = drb(SnLength::Bits12).with_sdap_header(true);
    let good = pdu(channel, aes(), 0, b"\x81data");
    let mut receiver = Receiver::new(channel, aes(), 0);
    for bit in 0..8 * good.len() {
        let mut bad = good.clone();
        bad[bit / 8] ^= 1 << (bit % 8);
        assert!(receiver.unprotect(&bad).is_err(), "bit {bit}");
    }
    for length in 0..good.len() {
        let why = if length < 7 { Discard::TooShort } else { Discard::BadMac { count: 0 } };
        assert_eq!(receiver.unprotect(&good[..length]), Err(why));
    }
    let expected = Delivery { count: 0, sdu: b"\x81data", verified: true, late: false };
    assert_eq!(receiver.unprotect(&good), Ok(expected));
    assert_eq!(receiver.missing(), 0);
}

#[test]
fn reserved_bits_are_ignored_but_authenticated() {
    let mut pdu = vec![0xf0, 0x07, 0xaa];
    let params = Params::new(7, 2, Direction::Uplink).unwrap();
    pdu.extend(Integrity::new(Algorithm::Zuc, &Key::from_bytes(&[2; 16])).mac(params, &pdu));
    let security = security(Algorithm::Null, Some(Algorithm::Zuc));
    let mut receiver = Receiver::new(drb(SnLength::Bits12), security, 0);
    assert_eq!(receiver.unprotect(&pdu).unwrap().count, 7);
}

#[test]
fn a_refused_sdu_uses_no_count() {
    let channel = drb(SnLength::Bits12).with_sdap_header(true);
    let (mut sender, mut pdu) = (Sender::new(channel, aes(), 0), Vec::new());
    assert_eq!(sender.protect(&[0; 9001], &mut pdu), Err(Error::SduTooLong));
    assert_eq!(sender.protect(&[], &mut pdu), Err(Error::NoSdapHeader));
    assert_eq!(sender.protect(&[0; 9000], &mut pdu), Ok(0));
    let mut receiver = Receiver::new(channel, aes(), 0);
    assert_eq!(receiver.unprotect(&pdu).unwrap().sdu, [0; 9000]);
    pdu.push(0);
    assert_eq!(receiver.unprotect(&pdu), Err(Discard::TooLong));
}

#[test]
fn the_edges_of_the_window_and_of_count() {
    let channel = drb(SnLength::Bits12);
    let last = u32::MAX;
    let bad_mac = |count| Err(Discard::BadMac { count });
    for (first, arrivals) in [
        (0, vec![(2048, Err(Discard::OutOfRange)), (2047, Ok(())), (0, Ok(()))]),
        (0, vec![(2047, Ok(())), (2048, Ok(())), (1, Ok(())), (0, bad_mac(4096))]),
        (9000, vec![(8999, Err(Discard::OutOfRange)), (9000 + 2047, Ok(()))]),
        (last - 1, vec![(last, Ok(())), (0, Err(Discard::OutOfRange)), (last - 1, Ok(()))]),
        (last, vec![(last, Ok(())), (last, Err(Discard::Replay { count: last }))]),
    ] {
        let mut receiver = Receiver::new(channel, aes(), first);
        for (count, expected) in arrivals {
            let found = receiver.unprotect(&pdu(channel, aes(), count, b"x"));
            assert_eq!(found.map(|delivery| delivery.count), expected.map(|()| count));
        }
    }
}

#[test]
fn count_is_followed_through_losses_reordering_and_replays() {
    let mut random = fastrand::Rng::with_seed(4);
    for length in [SnLength::Bits12, SnLength::Bits18] {
        let (channel, half) = (drb(length), 1 << (length as u32 - 1));
        let mut receiver = Receiver::new(channel, aes(), 0);
        let (mut seen, mut next) = (HashSet::new(), 0u32);
        for _ in 0..3000 {
            let reach = [4, 4, 4, 100, 100, half][random.usize(..6)];
            let count = random.u32(next.saturating_sub(reach)..next + reach);
            let found = receiver.unprotect(&pdu(channel, aes(), count, b"x"));
            let new = seen.insert(count);
            let expected =
                if new { Ok((count, count < next)) } else { Err(Discard::Replay { count }) };
            assert_eq!(found.map(|delivery| (delivery.count, delivery.late)), expected);
            next = next.max(count + 1);
        }
        assert!(next > 20 * half && seen.len() < 2900, "too few wraps or replays to tell");
        assert_eq!(receiver.missing(), u64::from(next) - seen.len() as u64);
    }
}

#[test]
fn protection_starts_where_it_is_told_to() {
    let channel = Channel::srb(1, Direction::Downlink).unwrap();
    let starting = || {
        let mut security = aes();
        (security.integrity_from, security.cipher_from) = (1, 2);
        security
    };
    let stages =
        [security(Algorithm::Null, None), security(Algorithm::Null, Some(Algorithm::Aes)), aes()];
    let mut receiver = Receiver::new(channel, starting(), 0);
    for (count, stage) in (0..).zip(stages) {
        let sent = pdu(channel, starting(), count, b"rrc");
        assert_eq!(sent, pdu(channel, stage, count, b"rrc"));
        let expected = Delivery { count, sdu: b"rrc", verified: count > 0, late: false };
        assert_eq!(receiver.unprotect(&sent), Ok(expected));
    }
}
