//! SIB1s as logs and other tools print them, and slips in the arguments beside them.

use super::common::pasted::{bits, dump};
use super::*;

const SIGN: &str = "sib1 sign - -o - --pkg pkg --window 60s";
const VERIFY: &str = "sib1 verify - --trust anchor.toml";

fn sib1() -> String {
    packets::SIB1_HEX.trim().into()
}

#[test]
fn a_dump_or_a_line_of_a_log_is_signed_and_verified() {
    let (sandbox, sib1) = (Sandbox::with_pkg(), sib1());
    let log =
        format!("{0}{0}12:00:01 {sib1}\nNR RRC OTA Packet: Body: {sib1} # kept\n", dump(&sib1));
    let signed = sandbox
        .pipe(SIGN, log.as_bytes())
        .exits(0)
        .prints("\n12:00:01 ")
        .prints("Body: ")
        .prints(" # kept");
    let run = sandbox.pipe(&format!("{VERIFY} --json"), &signed.bytes).exits(0);
    assert_eq!(run.verdicts(), ["valid"; 4]);

    let good = signed.stdout.lines().next().unwrap();
    let bad = format!("{}ffff{}", &good[..200], &good[204..]);
    let log = format!("{}{}1767225600 {bad}", dump(good), dump(&bad));
    let run = sandbox.pipe(&format!("{VERIFY} --json"), log.as_bytes()).exits(1);
    assert_eq!(run.verdicts(), ["valid", "bad-signature", "bad-signature"]);
    assert_eq!(run.column("sib1", "frame")[1], (dump(good).lines().count() + 1).to_string());
    for hidden in [format!("first: {bad} second: {good}"), dump(good).replace("0020:", "0030:")] {
        sandbox.pipe(VERIFY, format!("{good}\n{hidden}").as_bytes()).exits(2);
    }
}

#[test]
fn the_dumps_of_od_and_tshark_are_read() {
    let sandbox = Sandbox::new();
    sandbox.write("sib1.bin", hex::decode(sib1()).unwrap());
    let expected = sandbox.pipe("sib1 show -", sib1().as_bytes()).exits(0).stdout;
    let mut dumps = vec!["od -Ax -tx1 -v sib1.bin"];
    if common::shared::tool("tshark", &["--version"]).is_some() {
        dumps.push("od -Ax -tx1 -v sib1.bin | text2pcap -q -l 147 - - | tshark -r - -x");
    }
    for tool in dumps {
        let printed = Run::of(sandbox.program("sh").args(["-c", tool]), b"").exits(0);
        assert_eq!(sandbox.pipe("sib1 show -", &printed.bytes).exits(0).stdout, expected);
    }
}

#[test]
fn what_is_no_nr_sib1_in_hex_is_named_and_never_passes() {
    let sandbox = Sandbox::with_pkg();
    let good = sandbox.pipe(SIGN, sib1().as_bytes()).exits(0).stdout;
    for (line, cause) in [
        (bits(&sib1()), "string of bits"),
        (bits(&sib1())[1..].into(), "string of bits"),
        (bits("0a0606"), "string of bits"),
        (hex::encode(sib1()), "encoded twice"),
        (hex::encode(sib1().to_uppercase()), "encoded twice"),
        // Encoded by pycrate: the least, and one with two PLMNs, TDD and extensions.
        ("4040040300070019b01814609081884aa3".into(), "LTE"),
        ("78cc428214982000e003360302ea304840c42527a360".into(), "LTE"),
        ("0".repeat(3 << 20), "line 1: it is longer than 1 MiB"),
    ] {
        let run = sandbox.pipe("sib1 inspect -", line.as_bytes()).says(cause);
        assert!(run.status != Some(0) && !run.stderr.contains("other system"), "{cause}");
        let run = sandbox.pipe(&format!("{VERIFY} --json"), format!("{line}\n{good}").as_bytes());
        assert!(run.status != Some(0) && run.verdicts() == ["valid"], "{cause}");
    }
}

#[test]
fn a_seed_may_be_a_dump() {
    let (sandbox, seed) = (Sandbox::new(), "0110".repeat(16));
    let setup = |name: &str, text: &str| {
        sandbox.write("seed", text);
        sandbox.run(&format!("pkg setup --pkg {name} --plmn 001-01 {SMALL} --seed-file seed"))
    };
    setup("bare", &seed).exits(0);
    setup("dump", &dump(&seed)).exits(0);
    setup("twice", &hex::encode(&seed)).exits(2).says("encoded twice");
}

#[test]
fn a_second_list_after_one_flag_is_refused_before_any_verdict() {
    let sandbox = Sandbox::with_pkg();
    sandbox.ok("sib1 sign sib1.hex -o signed.hex --pkg pkg --window 60s");
    sandbox.ok("pkg revocations --pkg pkg -o list.toml");
    for command in [
        "verify signed.hex --trust anchor.toml --revocations list.toml list.toml",
        "verify signed.hex --trust anchor.toml --partner anchor.toml anchor.toml",
        "verify --coprocess --trust anchor.toml --revocations list.toml list.toml",
        "monitor --state state --trust anchor.toml --revocations list.toml list.toml",
    ] {
        let run = sandbox.run(&format!("sib1 {command}")).exits(2).says("repeat the flag");
        assert_eq!(run.stdout, "");
    }
}

#[test]
fn only_the_partner_with_the_fingerprint_is_endorsed() {
    let sandbox = Sandbox::with_pkg();
    sandbox.add_pkg("other", "999-70", "other.toml");
    let endorse = |anchor: &str| {
        let pin = sandbox
            .ok(&format!("key show {anchor} --json"))
            .column("anchor", "fingerprint")
            .concat();
        let options = "--pkg pkg --plmn 999-70 --until 1d -o e";
        sandbox
            .run(&format!("pkg endorse other.toml {options} --fingerprint {}", pin.to_uppercase()))
    };
    endorse("anchor.toml").exits(1).says("nothing was changed");
    assert!(!sandbox.path("e").exists());
    assert!(sandbox.ok("pkg log --pkg pkg --json").records("endorse").is_empty());
    endorse("other.toml").exits(0);
}
