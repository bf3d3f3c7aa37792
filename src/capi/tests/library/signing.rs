//! What a gNB gets.

use std::ptr::{null, null_mut};

use fgauth_capi::fgauth_status::*;
use fgauth_capi::*;

use crate::network::*;

#[test]
fn the_bytes_change_only_where_a_period_starts_even_across_a_new_key() {
    let (gnb, ue, message) = (Gnb::ready(8), Ue::new(0), sib1(CELL));
    let (mut changes, mut last) = (Vec::new(), Vec::new());
    for step in (0..40).step_by(2) {
        let (frame, now) = ((1010 + step) % 1024, NOW + 10 * i64::from(step));
        if frame == 4 {
            gnb.load(CELL, 2);
        }
        let sent = gnb.sign(&message, at(now), frame);
        assert_eq!(ue.verdict(sent.bytes(), now), fgauth_verdict::Valid);
        assert_eq!(sent.result.repeated, sent.bytes() == last);
        changes.extend((!sent.result.repeated).then_some((frame, sent.result.seq)));
        last = sent.bytes().into();
    }
    assert_eq!(changes, [(1010, 1), (0, 1), (16, 2)]);
}

#[test]
fn a_period_ends_early_only_for_new_content_or_a_spent_window() {
    let gnb = Gnb::ready(8);
    let repeats = |message: &[u8], air, frame| gnb.sign(message, air, frame).result.repeated;
    let (message, barred) = (sib1(CELL), fgauth_air { has_mib: true, ..at(NOW + 200) });
    assert!(!repeats(&message, at(NOW), 0) && repeats(&message, at(NOW + 199), 2));
    assert!(!repeats(&message, at(NOW + 200), 4) && !repeats(&message, barred, 6));
    assert!(repeats(&message, fgauth_air { mib: [0x7e, 0, 0], ..barred }, 8));
    assert!(!repeats(&fgauth_core::sib1::sample::tampered(message.clone()), barred, 10));
    assert!(
        !repeats(&message, barred, FGAUTH_NO_FRAME) && !repeats(&message, barred, FGAUTH_NO_FRAME)
    );
}

#[test]
fn thirty_two_cells_in_turns_each_keep_their_bytes() {
    let gnb = Gnb::new(0, 0);
    (0..32).for_each(|cell| gnb.load(cell, 1));
    for frame in [0, 2, 14, 16, 18] {
        for cell in 0..32 {
            let sent = gnb.sign(&sib1(cell), at(NOW + 10 * i64::from(frame)), frame);
            assert_eq!((sent.status, sent.result.repeated), (Ok, frame % 16 != 0));
        }
    }
}

#[test]
fn with_no_nonce_left_it_still_signs_and_says_so() {
    let (gnb, ue, message) = (Gnb::ready(2), Ue::new(0), sib1(CELL));
    let mut seen = std::collections::HashSet::new();
    for (call, slow) in [false, false, true, true, false].into_iter().enumerate() {
        if call == 4 {
            gnb.refill();
        }
        let sent = gnb.sign(&message, at(NOW), FGAUTH_NO_FRAME);
        assert_eq!((sent.result.slow, sent.result.key_expiry_ms), (slow, EXPIRY));
        assert_eq!(ue.verdict(sent.bytes(), NOW), fgauth_verdict::Valid);
        assert!(seen.insert(sent.out), "one message gets one signature only from one nonce");
    }
}

#[test]
fn keys_and_nonces_arrive_from_another_thread_while_it_signs() {
    let (gnb, message) = (Gnb::ready(4), sib1(CELL));
    let (mut seen, mut seq) = (std::collections::HashSet::new(), 1);
    std::thread::scope(|scope| {
        let supplying = scope.spawn(|| {
            for seq in 2..=100 {
                gnb.load(CELL, seq);
                gnb.refill();
            }
        });
        for _ in (0..100_000).take_while(|_| !supplying.is_finished()) {
            let sent = gnb.sign(&message, at(NOW), FGAUTH_NO_FRAME);
            assert!(sent.status == Ok && sent.result.seq >= seq && seen.insert(sent.out));
            seq = sent.result.seq;
        }
    });
    assert_eq!(gnb.sign(&message, at(NOW), FGAUTH_NO_FRAME).result.seq, 100);
}

#[test]
fn the_length_is_known_beforehand_and_never_over_the_limit() {
    let (gnb, plain) = (Gnb::ready(0), sib1(CELL));
    let signed = gnb.sign(&plain, at(NOW), 0).bytes().to_vec();
    let padded = |length| [&plain[..], &vec![0; length - plain.len()]].concat();
    for (message, expected) in
        [(padded(100), 211), (padded(301), 372), (padded(900), 372), (signed, plain.len() + 111)]
    {
        let mut length = 0;
        ok(unsafe { fgauth_signed_length(message.as_ptr(), message.len(), &mut length) });
        let sent = gnb.sign(&message, at(NOW), FGAUTH_NO_FRAME);
        assert_eq!((length, sent.bytes().len()), (expected, expected));
        assert_eq!(Ue::new(0).verdict(sent.bytes(), NOW), fgauth_verdict::Valid);
    }
}

#[test]
fn it_signs_in_place() {
    let (gnb, mut buffer, mut result) = (Gnb::ready(1), sib1(CELL), fgauth_signed::default());
    let length = buffer.len();
    buffer.resize(length + 111, 0);
    let place = buffer.as_mut_ptr();
    ok(unsafe {
        fgauth_sign(gnb.signer, place, length, &at(NOW), 0, place, buffer.len(), &mut result)
    });
    assert_eq!(Ue::new(0).verdict(&buffer, NOW), fgauth_verdict::Valid);
}

#[test]
fn each_refusal_has_its_status_and_writes_nothing() {
    let (gnb, message) = (Gnb::ready(1), sib1(CELL));
    let short = Gnb::new(0, 159);
    assert_eq!(short.sign(&message, at(NOW), 0).status, NoKey);
    short.load(CELL, 1);
    let mut abroad = message.clone();
    abroad[6] ^= 0x08;
    let refusals = [
        (gnb.sign(&message[..20], at(NOW), 0), "malformed"),
        (gnb.sign(&[], at(NOW), 0), "malformed"),
        (gnb.sign(&abroad, at(NOW), 0), "other-network"),
        (gnb.sign(&sib1(5), at(NOW), 0), "no-key"),
        (gnb.sign(&message, at(EXPIRY - 199), 0), "key-expired"),
        (gnb.sign(&message, at(i64::MAX), 0), "key-expired"),
        (gnb.sign(&message, at(i64::MIN), 0), "key-too-early"),
        (short.sign(&message, at(NOW), 0), "short-window"),
        (gnb.sign(&message, at(NOW), 1024), "bad-argument"),
        (
            gnb.sign(&message, fgauth_air { has_radio: true, pci: 1008, ..at(NOW) }, 0),
            "bad-argument",
        ),
        (
            gnb.sign(&message, fgauth_air { has_mib: true, mib: [0x80; 3], ..at(NOW) }, 0),
            "bad-argument",
        ),
    ];
    for (sent, name) in refusals {
        assert_eq!(text(fgauth_status_name(sent.status as i32)), name);
        assert_eq!(sent.out, [0; FGAUTH_MAX_SIB1_BYTES]);
        assert_eq!(sent.result.key_expiry_ms, if name.starts_with("key-") { EXPIRY } else { 0 });
    }
    assert_eq!([-1, 18].map(|status| text(fgauth_status_name(status))), ["unknown"; 2]);
}

#[test]
fn a_null_or_short_argument_gets_a_status() {
    let (gnb, message, air) = (Gnb::ready(1), sib1(CELL), at(NOW));
    let (mut buffer, mut result, mut why) = ([0; 400], fgauth_signed::default(), [1; 10]);
    let (from, length, out) = (message.as_ptr(), message.len(), buffer.as_mut_ptr());
    unsafe {
        let nulls = [
            fgauth_sign(null_mut(), from, length, &air, 0, out, 400, &mut result),
            fgauth_sign(gnb.signer, null(), length, &air, 0, out, 400, &mut result),
            fgauth_sign(gnb.signer, from, length, null(), 0, out, 400, &mut result),
            fgauth_sign(gnb.signer, from, length, &air, 0, null_mut(), 400, &mut result),
            fgauth_sign(gnb.signer, from, length, &air, 0, out, 400, null_mut()),
            fgauth_signer_new(1, 0, null_mut(), null_mut()),
            fgauth_supplier_refill(null_mut()),
            fgauth_supplier_load_keys(gnb.supplier, null(), 0, null_mut(), 9),
            fgauth_signed_length(from, length, null_mut()),
            fgauth_air_set_mib(null_mut(), &fgauth_mib_fields::default()),
        ];
        assert_eq!(nulls, [NullArgument; 10]);
        let status = fgauth_sign(gnb.signer, from, length, &air, 0, out, length + 110, &mut result);
        assert_eq!((status, result.length, buffer), (ShortBuffer, length + 111, [0; 400]));
        assert_eq!(fgauth_signed_length(from, usize::MAX, &mut 0), BadArgument);
        assert_eq!(fgauth_signer_new(usize::MAX, 0, &mut null_mut(), &mut null_mut()), BadArgument);
        let status =
            fgauth_supplier_load_keys(gnb.supplier, from, length, why.as_mut_ptr(), why.len());
        assert_eq!((status, &*text(why.as_ptr())), (BadFile, "it is not"));
        fgauth_signer_free(null_mut());
    }
    assert_eq!(gnb.sign(&message, air, 0).status, Ok);
}

#[test]
fn calls_that_overlap_on_one_signer_are_refused() {
    let (gnb, message) = (Gnb::ready(0), sib1(CELL));
    let refused = std::sync::atomic::AtomicBool::new(false);
    let race = || {
        for _ in (0..200_000).take_while(|_| !refused.load(std::sync::atomic::Ordering::SeqCst)) {
            let status = gnb.sign(&message, at(NOW), FGAUTH_NO_FRAME).status;
            assert!(status == Ok || status == Busy);
            refused.fetch_or(status == Busy, std::sync::atomic::Ordering::SeqCst);
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(race);
        race();
    });
    assert!(refused.into_inner());
}

/// The bytes are pycrate's encodings of these fields.
#[test]
fn a_mib_is_encoded_from_its_fields() {
    let fields = fgauth_mib_fields {
        subcarrier_spacing_khz: 30,
        ssb_subcarrier_offset: 10,
        dmrs_type_a_position: 3,
        coreset_zero: 12,
        search_space_zero: 5,
        barred: true,
        intra_freq_reselection: false,
    };
    let open = fgauth_mib_fields { subcarrier_spacing_khz: 15, barred: false, ..fields };
    let mut air = at(NOW);
    for (fields, expected) in [(fields, "01ae2a"), (open, "00ae2e")] {
        ok(unsafe { fgauth_air_set_mib(&mut air, &fields) });
        assert_eq!((air.has_mib, &*hex::encode(air.mib), air.unix_ms), (true, expected, NOW));
    }
    for wrong in [
        fgauth_mib_fields { coreset_zero: 16, ..fields },
        fgauth_mib_fields { dmrs_type_a_position: 0, ..fields },
        fgauth_mib_fields { subcarrier_spacing_khz: 1, ..fields },
    ] {
        assert_eq!(unsafe { fgauth_air_set_mib(&mut air, &wrong) }, BadArgument);
    }
}
