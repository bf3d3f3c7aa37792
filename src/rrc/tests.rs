//! Random messages that pycrate encoded, and those of a real attach.

use serde_json::{Value, json};

use super::*;
use crate::shared;

#[test]
fn random_messages_give_what_pycrate_put_in_them() {
    let Some(mut python) = shared::tool("python3", &["-c", "import pycrate_asn1dir"]) else {
        return;
    };
    let judge = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/judges/pycrate_rrc.py");
    let output = python.args([judge, "40"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let cases = String::from_utf8(output.stdout).unwrap();
    assert!(cases.lines().count() > 700);
    for line in cases.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let is_named = |channel: &Channel| case["channel"] == format!("{channel:?}");
        let channel = Channel::ALL.into_iter().find(is_named).unwrap();
        let bytes = hex::decode(case["hex"].as_str().unwrap()).unwrap();
        let found = match decode(channel, &bytes) {
            Err(Error::Newer(_)) => None,
            read => Some(read.unwrap_or_else(|error| panic!("{error}: {}", case["hex"]))),
        };
        assert_eq!(json!(found), case["message"], "{}", case["hex"]);
    }
}

#[test]
fn a_real_attach_is_read_and_no_cut_changes_a_message() {
    let Some(rows) = shared::table("vectors/pdcp-real.tsv") else { return };
    let mut messages = Vec::new();
    for row in rows {
        let pdu = hex::decode(&row["pdu_hex_with_mac_i"]).unwrap();
        let channel = if row["direction"] == "0" { Channel::UlDcch } else { Channel::DlDcch };
        let bytes = &pdu[2..pdu.len() - 4];
        let whole = decode(channel, bytes).unwrap();
        for length in 0..bytes.len() {
            assert!(decode(channel, &bytes[..length]).ok().is_none_or(|cut| cut == whole));
        }
        messages.push(whole);
    }
    let [Message::SecurityModeCommand(algorithms), Message::SecurityModeComplete, ..] =
        messages[..]
    else {
        panic!("{messages:?}")
    };
    assert_eq!(algorithms, Algorithms { cipher: 0, integrity: Some(2) });
    let Message::Reconfiguration(configuration) = &messages[8] else { panic!("{messages:?}") };
    let [Drb { id: 1, sdap: Some(sdap), pdcp: Some(pdcp), .. }] = configuration.drbs[..] else {
        panic!("{configuration:?}")
    };
    assert_eq!((sdap.pdu_session, pdcp.sn_bits_ul, pdcp.integrity), (5, Some(12), false));
    let served = configuration.rlc_bearers.iter().map(|bearer| (bearer.lcid, bearer.serves));
    assert_eq!(Vec::from_iter(served), [(2, Some(Bearer::Srb(2))), (4, Some(Bearer::Drb(1)))]);
    assert_eq!(configuration.nas[0].bytes[..2], [0x7e, 0x02]);
}

#[test]
fn a_damaged_addition_to_pdcp_is_an_error_and_not_a_ciphered_bearer() {
    let reconfiguration = |group: &[u8]| {
        let mut out = per::BitWriter::default();
        // The header, then radioBearerConfig alone, and in it drb-ToAddModList alone.
        let start = [(0, 8), (0b10000, 5), (0b000100, 6), (0, 5)];
        // DRB 1 with a pdcp-Config that has its first group of additions, and nothing else.
        let bearer = [(0b00001, 5), (0, 5), (0b1000, 4), (1, 8), (group.len() as u64, 8)];
        start.into_iter().chain(bearer).for_each(|(value, size)| out.bits(value, size));
        group.iter().for_each(|&byte| out.bits(byte.into(), 8));
        decode(Channel::DlDcch, &out.finish())
    };
    let Ok(Message::Reconfiguration(whole)) = reconfiguration(&[0x80]) else { panic!("refused") };
    assert!(whole.drbs[0].pdcp.unwrap().ciphering_disabled);
    assert!(matches!(reconfiguration(&[]), Err(Error::DamagedExtension(_))));
}
