//! PDUs and keys as logs and other tools print them.

use super::common::pasted::{bits, dump};
use super::*;

const SDU: &str = "4500001c000100004011f97bc0a80001c0a80002";
const MAC: &str = "pdcp mac --alg nia2 --count 1 --bearer 0 --direction dl";

#[test]
fn each_dump_and_each_line_of_a_log_is_one_pdu() {
    let sandbox = sandbox();
    let pdus = protect(&sandbox, DRB, &dump(SDU).repeat(5));
    assert_eq!(pdus, protect(&sandbox, DRB, &format!("{SDU}\n").repeat(5)));
    let (first, second) = (dump(&pdus[0]), dump(&pdus[1]));
    let log = format!(
        "{first}{second}12:00:01 {}\n0.25\t{}\n[PDCP] rx, PDU: {}",
        pdus[2], pdus[3], pdus[4]
    );
    let run = sandbox.pipe(&format!("pdcp unprotect {DRB}"), log.as_bytes()).exits(0);
    assert_eq!(run.stdout, format!("{SDU}\n").repeat(5));
}

#[test]
fn a_message_and_its_key_may_be_dumps() {
    let (sandbox, key) = (Sandbox::new(), "01".repeat(16));
    let mac = sandbox.ok(&format!("{MAC} --key {key} {SDU}")).stdout;
    for file in
        [dump(&key), format!("12:00:01 {key}"), format!("12:00:01.5 [SEC] [I] K_UPint: {key}")]
    {
        sandbox.write("key", file);
        let run = sandbox.pipe(&format!("{MAC} --key-file key -"), dump(SDU).as_bytes());
        assert_eq!(run.exits(0).stdout, mac);
    }
    let mut command = sandbox.command(&format!("{MAC} --key {key} --bits 0xa0"));
    assert_eq!(common::Run::of(command.arg(dump(SDU)), b"").exits(0).stdout, mac);
}

#[test]
fn bits_and_values_that_were_encoded_twice_are_named() {
    let sandbox = sandbox();
    let pdu = protect(&sandbox, DRB, SDU).remove(0);
    for (line, cause) in [(bits(&pdu), "string of bits"), (hex::encode(&pdu), "encoded twice")] {
        let run = sandbox.pipe(&format!("pdcp unprotect {DRB}"), line.as_bytes()).says(cause);
        assert!(run.status != Some(0) && run.stdout.is_empty());
    }
    for (key, cause) in [
        (bits(K_GNB), "string of bits"),
        (hex::encode(K_GNB), "encoded twice"),
        (hex::encode(&K_GNB[..32]), "encoded twice"),
        (format!("priv:\n  {K_GNB}"), "openssl"),
        (format!("K_AUSF: {K_GNB}"), "no key's name"),
    ] {
        sandbox.write("key", key);
        sandbox.run("pdcp derive --key-file key --cipher nea2").exits(2).says(cause);
    }
    let zeros_and_ones = "0110".repeat(12);
    let pdu = protect(&sandbox, DRB, &zeros_and_ones).remove(0);
    sandbox.pipe(&format!("pdcp unprotect {DRB}"), pdu.as_bytes()).exits(0).prints(&zeros_and_ones);
}

#[test]
fn the_first_hint_for_a_wrong_layout_gives_the_right_sdus() {
    let sandbox = sandbox();
    let layout = |options: &str| DRB.replace("--sn-bits 12", options);
    for (sent, assumed, hint) in [
        ("--sn-bits 18", "--sn-bits 18 --sdap both", "--sdap none"),
        ("--sn-bits 12", "--sn-bits 12 --sdap dl", "--sdap none"),
        ("--sn-bits 18", "--sn-bits 12", "--sn-bits 18"),
        ("--sn-bits 12 --sdap dl", "--sn-bits 12", "--sdap dl"),
        ("--sn-bits 12 --sdap dl", "--sn-bits 18 --sdap dl", "--sn-bits 12"),
        ("--sn-bits 18 --sdap dl", "--sn-bits 12", "--sn-bits 18 --sdap dl"),
    ] {
        let pdus = protect(&sandbox, &layout(sent), &format!("{SDU}\n").repeat(3)).join("\n");
        let run = sandbox.pipe(&format!("pdcp unprotect {}", layout(assumed)), pdus.as_bytes());
        let first = run.stderr.lines().find(|line| line.starts_with("hint"));
        assert_eq!(first, Some(&*format!("hint: it verifies with {hint}")), "{sent} as {assumed}");
    }
}

#[test]
fn a_line_that_is_too_long_costs_only_itself() {
    let sdus = format!("{SDU}\n{}\n{SDU}\n", "0".repeat(3 << 20));
    let run = sandbox().pipe(&format!("pdcp protect {DRB}"), sdus.as_bytes());
    assert_eq!(run.exits(2).says("line 2: it is longer than 1 MiB").stdout.lines().count(), 2);
}
