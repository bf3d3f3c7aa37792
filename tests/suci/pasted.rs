//! Keys and identifiers as other tools print them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::common::pasted::{bits, dump};
use super::configs::private;
use super::*;

const NAS: &str = "0100f110f0ff00001032547698";

#[test]
fn a_key_is_read_from_a_dump_or_after_a_label() {
    let sandbox = with_keys(&[("hn", "a")]);
    let (key, suci) = (private(&sandbox, "hn"), conceal(&sandbox, "--key hn.pub"));
    for pasted in [dump(&key), format!("  PrivateKey: '{key}'\n"), format!("12:00:01 {key}")] {
        sandbox.write("key", pasted);
        sandbox.ok(&format!("suci deconceal {suci} --key key")).prints(IMSI);
    }
}

#[test]
fn a_key_in_disguise_is_named_and_is_no_key_of_another_scheme() {
    let sandbox = with_keys(&[("hn", "a"), ("b", "b")]);
    let (key, half) = (private(&sandbox, "hn"), public(&sandbox, "hn.pem"));
    let der = hex::decode(format!("302e020100300506032b656e04220420{key}")).unwrap();
    let mut cases = vec![
        (hex::encode(&key), "encoded twice"),
        (STANDARD.encode(&key), "encoded twice"),
        (STANDARD.encode(format!("{key}\n")), "encoded twice"),
        (hex::encode(hex::encode(&der)), "encoded twice"),
        (STANDARD.encode(STANDARD.encode(&der)), "encoded twice"),
        (bits(&key), "string of bits"),
        (format!("{key}\n{half}"), "and then its public key"),
        (dump(&key).replace("0010:", "0020:"), "hex dump has offset"),
    ];
    for command in ["pkey -in hn.pem", "ec -in b.pem", "pkey -pubin -in hn.pub"] {
        let printed = openssl(&sandbox, &format!("{command} -text -noout"));
        cases.extend(printed.map(|text| (String::from_utf8(text).unwrap(), "openssl")));
    }
    for (pasted, cause) in cases {
        sandbox.write("key", pasted);
        let run = sandbox.run("suci inspect key").exits(2).says(cause);
        assert!(run.stdout.is_empty() && !run.stderr.contains(&key[..16]));
    }
    for (digits, kind) in [
        ("01".repeat(32), "a-private"),
        ("0110".repeat(32), "mlkem768-private"),
        ("33".repeat(64), "mlkem768-private"),
    ] {
        sandbox.write("key", digits);
        sandbox.ok("suci inspect key").prints(kind);
    }
}

#[test]
fn nas_is_read_from_a_dump_and_keeps_the_lines_in_step() {
    let request = format!("7e004179000d{NAS}2e02f0f0");
    let list = format!(
        "{}12:00:01\t{NAS}\nNAS-PDU: {request}\n010011000000000010000001\n",
        dump(&request)
    );
    let run = Sandbox::new().pipe("suci deconceal -", list.as_bytes());
    assert_eq!(run.exits(0).stdout, format!("{IMSI}\n\n{IMSI}\n{IMSI}\nimsi-00100101000010\n"));
    for (pasted, cause) in [
        (bits(NAS), "string of bits"),
        (bits(&request), "string of bits"),
        (hex::encode(NAS), "encoded twice"),
        (hex::encode("suci-0-001-01-0-0-0-0123456789"), "encoded twice"),
        (STANDARD.encode(hex::decode(NAS).unwrap()), "base64"),
    ] {
        Sandbox::new().run(&format!("suci deconceal {pasted}")).exits(2).says(cause);
    }
}

#[test]
fn a_line_that_is_too_long_costs_only_itself() {
    let list = format!("{NAS}\n{}\n{NAS}\n", "0".repeat(3 << 20));
    let run = Sandbox::new().pipe("suci deconceal -", list.as_bytes());
    let run = run.exits(2).says("line 2: it is longer than 1 MiB");
    assert_eq!(run.stdout, format!("{IMSI}\n\n{IMSI}\n"));
}

#[test]
fn an_mnc_length_that_the_input_contradicts_draws_a_warning() {
    let sandbox = Sandbox::new();
    let nai = "type0.rid0.schid0.userid0123456789@5gc.mnc001.mcc001.3gppnetwork.org";
    for command in [
        "conceal --null 001-01-0123456789".into(),
        format!("deconceal {NAS}"),
        format!("inspect {nai}"),
    ] {
        sandbox.ok(&format!("suci {command} --mnc-len 3")).says("warning: --mnc-len is ignored");
        sandbox.ok(&format!("suci {command} --mnc-len 2 --strict"));
    }
}

#[test]
fn a_nid_stays_in_the_nai() {
    let sandbox = with_keys(&[("hn", "a")]);
    for protection in ["--null", "--key hn.pub"] {
        let nai = conceal(&sandbox, &format!("{protection} --format nai"))
            .replace("5gc.", "5gc.nid000007ed9d5.");
        let run = sandbox.ok(&format!("suci inspect {} --json", nai.to_uppercase()));
        let record = run.says("only the NAI form").records("suci").remove(0);
        assert_eq!((text(&record, "nai"), text(&record, "nid")), (&*nai, "000007ed9d5"));
    }
}

#[test]
fn a_reserved_supi_format_is_read_as_an_imsi() {
    for format in 4..8 {
        let value = format!("{format}{}", &NAS[1..]);
        Sandbox::new().ok(&format!("suci deconceal {value}")).prints(IMSI);
        Sandbox::new().ok(&format!("suci inspect 7e004179000d{value}")).prints(IMSI);
    }
}

#[test]
fn a_concealed_gci_or_gli_draws_a_warning() {
    let sandbox = with_keys(&[("hn", "a")]);
    for supi in ["gci-00-00-5E-00-53-00@operator.com", "gli-QUJD@operator.com"] {
        let suci = sandbox
            .ok(&format!("suci conceal {supi} --key hn.pub"))
            .says("null scheme alone")
            .stdout;
        sandbox.ok(&format!("suci deconceal {suci} --key hn.pem")).says("null scheme alone");
        sandbox.ok(&format!("suci conceal {supi} --null --strict"));
    }
}
