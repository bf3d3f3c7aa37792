//! `pdcp protect` and `pdcp unprotect`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::json;

use crate::common::{Run, Sandbox};
use crate::{DRB, protect, sandbox};

fn unprotect(sandbox: &Sandbox, options: &str, pdus: &[impl AsRef<str>]) -> Run {
    let text: String = pdus.iter().flat_map(|pdu| [pdu.as_ref(), "\n"]).collect();
    sandbox.pipe(&format!("pdcp unprotect {options}"), text.as_bytes())
}

/// SDUs that each hold their own number.
fn numbered(count: u32) -> String {
    (0..count).map(|number| format!("{number:08x}\n")).collect()
}

#[test]
fn what_is_protected_comes_back() {
    let sandbox = sandbox();
    let sdus = format!("01\n81{}\n{}", "5a".repeat(8999), numbered(3));
    for bearer in ["--srb 2", "--drb 32 --sn-bits 12", "--drb 5 --sn-bits 18 --sdap both"] {
        for (nea, nia) in [
            ("0", "none"),
            ("0", "0"),
            ("1", "1"),
            ("2", "2"),
            ("3", "3"),
            ("1", "3"),
            ("3", "none"),
        ] {
            let options = format!(
                "{bearer} --direction ul --cipher {nea} --integrity {nia} --key-file kgnb.txt --count 262142"
            );
            let pdus = protect(&sandbox, &options, &sdus);
            assert_eq!(pdus[1].contains("5a5a5a5a"), nea == "0");
            let verdict = if matches!(nia, "none" | "0") { "5 unchecked" } else { "5 valid" };
            assert!(unprotect(&sandbox, &options, &pdus).exits(0).says(verdict).stdout == sdus);
        }
    }
}

#[test]
fn the_sdap_header_is_clear_only_in_its_direction() {
    let sandbox = sandbox();
    let first_byte =
        |sdap| protect(&sandbox, &format!("{DRB} --sdap {sdap}"), "c1aa")[0][4..6].to_owned();
    assert_eq!(
        ["none", "ul", "dl", "both"].map(|sdap| first_byte(sdap) == "c1"),
        [false, false, true, true]
    );
}

#[test]
fn count_is_followed_across_wraps_and_losses() {
    let sandbox = sandbox();
    let pdus = protect(&sandbox, DRB, &numbered(9000));
    // A stream that starts in the upper half of the sequence numbers, then loses most of its PDUs.
    let kept = [3000, 4095, 4097, 4096, 6000, 8000, 8999];
    let run =
        unprotect(&sandbox, &format!("{DRB} --json"), &kept.map(|count| &pdus[count])).exits(0);
    let expected = (1..).zip(kept).map(|(line, count)| {
        json!({"type": "pdu", "line": line, "count": count, "sn": count % 4096, "verdict": "valid",
               "reason": null, "hint": null, "late": count == 4096, "sdu": format!("{count:08x}")})
    });
    assert_eq!(run.records("pdu"), expected.collect::<Vec<_>>());
    let summary = &run.records("summary")[0];
    assert_eq!((&summary["late"], &summary["missing"]), (&json!(1), &json!(6000 - 7)));

    unprotect(&sandbox, DRB, &[&pdus[8999]])
        .exits(1)
        .says("start from this line with --count 8999");
    unprotect(&sandbox, &format!("{DRB} --count 8999"), &[&pdus[8999]]).exits(0);
    unprotect(&sandbox, DRB, &[0, 2000, 4000, 0].map(|count| &pdus[count]))
        .exits(1)
        .says("an old PDU");
}

#[test]
fn every_line_gets_its_verdict() {
    let sandbox = sandbox();
    let pdus = protect(&sandbox, DRB, &numbered(3));
    let forged = format!("8001{}", &pdus[2][4..]);
    let lines = [
        "# a trace",
        &pdus[0],
        &forged,
        &pdus[1],
        &pdus[0],
        "0000000001",
        "8002",
        "8fff0000000000",
        "",
        &pdus[2],
    ];

    let run = unprotect(&sandbox, DRB, &lines).exits(1);
    assert_eq!(run.stdout, numbered(3));
    run.says("stdin, line 3: bad-mac: its MAC-I does not verify at COUNT 1")
        .says("stdin, line 5: replay: it repeats COUNT 0")
        .says("stdin, line 6: control")
        .says("stdin, line 7: malformed")
        .says("stdin, line 8: out-of-range");

    let run = unprotect(&sandbox, &format!("{DRB} --json"), &lines).exits(1);
    for record in run.records("pdu") {
        assert_eq!(record["sdu"].is_string(), record["verdict"] == "valid", "{record}");
    }
    let verdicts = json!({"valid": 3, "unchecked": 0, "control": 1, "bad-mac": 1, "replay": 1,
                          "out-of-range": 1, "malformed": 1});
    let summary = json!({"type": "summary", "file": "-", "pdus": 8, "verdicts": verdicts,
                         "late": 0, "missing": 0, "errors": 0});
    assert_eq!(run.records("summary"), [summary]);
}

#[test]
fn a_wrong_setting_is_named() {
    let sandbox = sandbox();
    for (ours, theirs) in [
        ("--direction dl", "--direction ul"),
        ("--drb 1", "--drb 2"),
        ("--sn-bits 12", "--sn-bits 18"),
        ("--cipher nea2", "--cipher nea0"),
        ("--integrity nia2", "--integrity nia1"),
        ("--cipher nea2 --integrity nia2", "--cipher nea3 --integrity nia3"),
        ("--sdap none", "--sdap dl"),
    ] {
        let options = format!("{DRB} --sdap none");
        let pdus = protect(&sandbox, &options.replace(ours, theirs), "81abcdef");
        let run = unprotect(&sandbox, &options, &pdus).exits(1);
        assert_eq!(run.says(&format!("hint: it verifies with {theirs}")).stdout, "");
    }
    let pdus = protect(&sandbox, DRB, "ab");
    sandbox.write("kgnb.txt", "00".repeat(32));
    unprotect(&sandbox, DRB, &pdus).exits(1).says("hint: check the keys");
}

#[test]
fn security_starts_midway_on_srb1() {
    let sandbox = sandbox();
    let srb = "--srb 1 --direction dl --cipher nea2 --integrity nia2 --key-file kgnb.txt";
    let starting = format!("{srb} --integrity-from 1 --cipher-from 2");
    let pdus = protect(&sandbox, &starting, "aaaa\nbbbb\ncccc");
    assert_eq!(pdus[0], "0000aaaa00000000");
    assert!(pdus[1].starts_with("0001bbbb") && !pdus[2].starts_with("0002cccc"));
    unprotect(&sandbox, &starting, &pdus).exits(0).says("2 valid, 1 unchecked");
    unprotect(&sandbox, srb, &pdus).exits(1).says("its MAC-I is zeros").says("it is not ciphered");
}

#[test]
fn count_never_wraps() {
    let sandbox = sandbox();
    let command = format!("pdcp protect {DRB} --count 0xfffffffe --json");
    let run = sandbox
        .pipe(&command, numbered(4).as_bytes())
        .exits(1)
        .says("stdin, line 3: the last COUNT");
    let counts: Vec<_> = run.records("pdu").iter().map(|pdu| pdu["count"].clone()).collect();
    assert_eq!(counts, [u32::MAX - 1, u32::MAX]);
    let summary =
        json!({"type": "summary", "file": "-", "pdus": 2, "errors": 0, "next_count": null});
    assert_eq!(run.records("summary"), [summary]);
}

#[test]
fn a_bad_line_costs_only_itself() {
    let sandbox = sandbox();
    let sdus = format!("aa\nxyz\n{}\nbb\n", "00".repeat(9001));
    let run = sandbox.pipe(&format!("pdcp protect {DRB}"), sdus.as_bytes()).exits(2);
    let run =
        run.says("line 2: character 1").says("line 3: the SDU is over").says("the next COUNT is 2");
    let errors =
        sandbox.pipe(&format!("pdcp protect {DRB} --json"), sdus.as_bytes()).records("error");
    assert_eq!(errors.iter().map(|error| &error["line"]).collect::<Vec<_>>(), [2, 3]);
    let pdus = protect(&sandbox, DRB, "aa\nbb");
    assert_eq!(run.stdout.lines().collect::<Vec<_>>(), pdus);
    assert_eq!(
        unprotect(&sandbox, DRB, &[&pdus[0], "abc", &pdus[1]]).exits(2).says("line 2").stdout,
        "aa\nbb\n"
    );
}

#[test]
fn mistakes() {
    let sandbox = sandbox();
    sandbox.pipe(&format!("pdcp protect {DRB} --pcap a.pcap"), b"ab").exits(0);
    for (options, complaint) in [
        (DRB.replace("--sn-bits 12", ""), "pass --sn-bits 12 or 18"),
        (DRB.replace("--drb 1 --sn-bits 12", "--srb 1 --sn-bits 18"), "have 12 bits"),
        (DRB.replace("--drb 1", "--drb 0"), "1..=32"),
        (DRB.replace("--integrity nia2", ""), "--integrity"),
        (format!("{DRB} missing.txt"), "cannot read missing.txt"),
        (format!("{DRB} a.pcap"), "a.pcap: it is a capture, not lines of hex"),
    ] {
        for verb in ["protect", "unprotect"] {
            sandbox.run(&format!("pdcp {verb} {options}")).exits(2).says(complaint);
        }
    }
    let again = sandbox.pipe(&format!("pdcp protect {DRB} --pcap a.pcap"), b"ab").exits(2);
    assert_eq!(again.says("--force").stdout, "");
    sandbox.run(&format!("pdcp protect {DRB} --pcap b.pcap")).exits(3).says("holds no SDU");
    assert!(!sandbox.path("b.pcap").exists());
    unprotect(&sandbox, DRB, &["# nothing", "0000000001"]).exits(3).says("holds no data PDU");
}

#[test]
fn a_live_stream_is_answered_line_by_line() {
    let sandbox = sandbox();
    let script = format!("fgauth pdcp protect {DRB} -q | fgauth pdcp unprotect {DRB} -q");
    let mut shell = sandbox.program("sh");
    let mut child =
        shell.args(["-c", &script]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (sender, answers) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(stdout).lines().try_for_each(|line| sender.send(line.unwrap()))
    });
    for sdu in ["aa", "bbcc"] {
        writeln!(stdin, "{sdu}").unwrap();
        assert_eq!(answers.recv_timeout(Duration::from_secs(60)).unwrap(), sdu);
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn columns_and_offsets_are_never_taken_for_data() {
    for (line, cause) in [
        ("10\t45000014\n", "more than one column"),
        ("800000aabb,800001ccdd\n", "more than one column"),
        ("000010 68 65 6c 6c\n", "hex dump has offset"),
        ("a,45000014,x\nb,45000014,y\nc,45000014,z\n", "several columns"),
    ] {
        let run = sandbox().pipe(&format!("pdcp protect {DRB}"), line.as_bytes());
        assert_eq!(run.exits(2).says(cause).stdout, "");
    }
}
