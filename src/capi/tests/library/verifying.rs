//! What a UE gets.

use std::ptr::{null, null_mut};

use fgauth_capi::fgauth_verdict::*;
use fgauth_capi::*;
use fgauth_core::Timestamp;
use fgauth_core::nr::CellId;
use fgauth_core::sib1::trust::{RetiredKey, Revoked, RevokedCell};
use fgauth_core::sib1::{SignOptions, Verdict};

use crate::heap;
use crate::network::*;

fn signed(cell: u64, seq: u32, unix_ms: i64) -> Vec<u8> {
    let at = Timestamp::from_unix_millis(unix_ms);
    key(cell, seq).sign(&sib1(cell), at, &SignOptions::default()).unwrap()
}

#[test]
fn every_verdict_has_a_number_and_the_commands_name() {
    for verdict in Verdict::ALL {
        assert_eq!(text(fgauth_verdict_name(fgauth_verdict::from(verdict) as i32)), verdict.name());
    }
}

#[test]
fn a_padded_block_is_judged_with_its_mib_and_radio() {
    let (gnb, ue) = (Gnb::ready(0), Ue::new(0));
    let air = fgauth_air {
        unix_ms: NOW,
        has_mib: true,
        mib: [0, 6, 6],
        has_radio: true,
        pci: 1,
        ssb_arfcn: 2,
    };
    let block = gnb.sign(&sib1(CELL), air, 0).out;
    let (judged, why) = ue.judge(&block, air);
    assert_eq!((judged.verdict, judged.cell, judged.seq, &*why), (Valid, CELL, 1, ""));
    assert!(text(judged.plmn.as_ptr()) == "001-01" && judged.mib_matched && judged.radio_matched);

    let (unaided, _) = ue.judge(&block, at(NOW));
    assert_eq!(
        (unaided.verdict, unaided.mib_matched, unaided.radio_matched),
        (Valid, false, false)
    );
    assert_eq!(ue.judge(&block, fgauth_air { mib: [0, 6, 2], ..air }).0.verdict, MibMismatch);
    let (moved, why) = ue.judge(&block, fgauth_air { pci: 9, ..air });
    assert_eq!(moved.verdict, RadioMismatch);
    assert_eq!(why, "it was signed for PCI 1 on ARFCN 2, and captured as PCI 9 on ARFCN 2");
    assert_eq!(
        [&block[..0], &sib1(CELL)].map(|block| ue.verdict(block, NOW)),
        [Malformed, Unsigned]
    );
}

#[test]
fn new_trust_takes_effect_at_once_and_undoes_nothing() {
    let (ue, since) = (Ue::new(0), Timestamp::from_unix_millis(NOW));
    let (first, later) = (signed(CELL, 1, NOW), NOW + 60_001);
    assert_eq!([&first, &signed(5, 2, NOW)].map(|block| ue.verdict(block, NOW)), [Valid; 2]);

    let cell =
        RevokedCell { cell: CellId::from_low_bits(CELL), through_seq: 1, since, barred: false };
    let second = list(2, Revoked { cells: vec![cell], ..Revoked::default() });
    ok(ue.believe(&[&second]));
    assert_eq!(ue.believe(&[&list(1, Revoked::default())]), fgauth_status::OlderList);
    assert_eq!(ue.believe(&[]), fgauth_status::OlderList);
    assert_eq!(ue.verdict(&first, NOW), fgauth_verdict::Revoked);
    assert_eq!(ue.verdict(&signed(5, 1, later), later), Superseded);

    let keys = vec![RetiredKey { key_id: 1, since }];
    ok(ue.believe(&[&list(3, Revoked { keys, ..Revoked::default() })]));
    ok(ue.believe(&[&list(4, Revoked::default())]));
    assert_eq!(ue.verdict(&signed(6, 1, NOW), NOW), fgauth_verdict::Revoked);

    let (mut count, mut why) = (9, [0; 256]);
    for (now, expected) in [(NOW, 0), (later, 1)] {
        ok(unsafe { fgauth_verifier_warnings(ue.0, now, &mut count, why.as_mut_ptr(), why.len()) });
        assert_eq!((count, text(why.as_ptr()).contains("overdue")), (expected, expected == 1));
    }
}

#[test]
fn the_overlap_can_be_set() {
    let ue = Ue::new(0);
    ok(unsafe { fgauth_verifier_set_overlap(ue.0, 10) });
    let verdicts = [(2, 0), (1, 10), (1, 11)]
        .map(|(seq, late)| ue.verdict(&signed(CELL, seq, NOW), NOW + late));
    assert_eq!(verdicts, [Valid, Valid, Superseded]);
}

#[test]
fn it_keeps_within_its_cap_among_many_cells_and_a_flood() {
    let (gnb, ours) = (Gnb::ready(0), sib1(CELL));
    let mut blocks: Vec<_> = (0..300).map(|cell| signed(cell, 1, NOW)).collect();
    blocks.extend((0..400).map(|_| gnb.sign(&ours, at(NOW), FGAUTH_NO_FRAME).bytes().to_vec()));
    let flood: Vec<_> = (0..1100).map(|cell| [sib1(cell), vec![0; 900]].concat()).collect();
    let kept = |cap| {
        let (ue, before, mut most) = (Ue::new(cap), heap::bytes(), 0);
        for (blocks, verdict) in [(&blocks, Valid), (&flood, Unsigned)] {
            for block in blocks {
                assert_eq!(ue.verdict(block, NOW), verdict);
                most = most.max((heap::bytes() - before) as usize);
            }
        }
        most
    };
    const MIB: usize = 1 << 20;
    let [least, more, free] = [FGAUTH_MIN_MEMORY, MIB, 0].map(kept);
    assert!(least <= FGAUTH_MIN_MEMORY && more <= MIB && free > MIB, "{least} {more} {free}");
}

#[test]
fn a_failed_call_never_leaves_a_verdict() {
    let (ue, block, air) = (Ue::new(0), signed(CELL, 1, NOW), at(NOW));
    let valid = ue.judge(&block, air).0;
    let wrong = fgauth_air { has_radio: true, pci: 5000, ..air };
    let calls = [
        (null_mut(), block.as_ptr(), &raw const air, fgauth_status::NullArgument),
        (ue.0, null(), &raw const air, fgauth_status::NullArgument),
        (ue.0, block.as_ptr(), null(), fgauth_status::NullArgument),
        (ue.0, block.as_ptr(), &raw const wrong, fgauth_status::BadArgument),
    ];
    for (verifier, start, air, expected) in calls {
        let mut judged = valid;
        let status =
            unsafe { fgauth_verify(verifier, start, block.len(), air, &mut judged, null_mut(), 0) };
        assert_eq!((status, judged.verdict), (expected, Unchecked));
    }
}

#[test]
fn trust_that_cannot_be_used_is_refused_with_its_cause() {
    let (mut empty, mut verifier, mut why) = (null_mut(), null_mut(), [0; 256]);
    let forged = list(1, Revoked::default()).replace("number = 1", "number = 2");
    unsafe {
        ok(fgauth_trust_new(&mut empty));
        let status = fgauth_verifier_new(empty, 0, &mut verifier, why.as_mut_ptr(), why.len());
        assert!(status == fgauth_status::BadFile && text(why.as_ptr()).contains("no anchor"));
        let (start, length) = (forged.as_ptr(), forged.len());
        let status =
            fgauth_trust_add_revocations(empty, start, length, why.as_mut_ptr(), why.len());
        assert!(status == fgauth_status::BadFile && text(why.as_ptr()).contains("forged"));
        assert_eq!(
            fgauth_trust_add_partner(empty, start, length, null_mut(), 0),
            fgauth_status::BadFile
        );
        assert_eq!(fgauth_trust_subscribe(empty, c"1".as_ptr()), fgauth_status::BadArgument);
        assert_eq!(fgauth_trust_subscribe(empty, null()), fgauth_status::NullArgument);
        assert_eq!(
            fgauth_verifier_new(empty, 1, &mut verifier, null_mut(), 0),
            fgauth_status::BadArgument
        );
        assert!(verifier.is_null());
        fgauth_trust_free(empty);
    }
}
