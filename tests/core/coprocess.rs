//! `--coprocess`, the signer's warnings, and the grant.

use crate::common::{Run, Sandbox};
use crate::live::Session;
use crate::packets::{self, MIB, SIB1_HEX, bare_sib1, exported, sib1};

const SIGN: &str = "sib1 sign --coprocess --key keys";
const VERIFY: &str = "sib1 verify --coprocess --trust anchor.toml";

/// A PKG, a key in `keys`, and the time at which that key expires, in Unix milliseconds.
fn cell() -> (Sandbox, i64) {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("keys/.keep", "");
    let run = sandbox.ok("key extract --pkg pkg --cell 0x19b0 -o keys/cell.key --json");
    let expiry: fgauth::Timestamp = run.column("key", "expiry")[0].parse().unwrap();
    (sandbox, expiry.unix_millis())
}

/// One request for `hex` at a time in milliseconds.
fn request(hex: &str, millis: i64, fields: &str) -> String {
    format!("{} time={}.{:03} {fields}\n", hex.trim(), millis / 1000, millis % 1000)
}

fn ask(sandbox: &Sandbox, command: &str, requests: &[String]) -> Run {
    let run = sandbox.pipe(&format!("{command} --json"), requests.concat().as_bytes());
    assert_eq!([run.records("reply").len(), run.stdout.lines().count()], [requests.len(); 2]);
    run
}

#[test]
fn every_line_gets_one_reply_before_the_next_is_sent() {
    let (sandbox, _) = cell();
    let hex = SIB1_HEX.trim();
    let with = |fields: &str| format!("{hex} {fields}").into_bytes();
    let mut lines: Vec<(Vec<u8>, [&str; 2])> = vec![
        (b"".into(), ["empty"; 2]),
        (b"  # caf\xe9\r".into(), ["empty"; 2]),
        (b"0a0606".into(), ["mib"; 2]),
        (b"mib=0a0606 sender=a".into(), ["mib"; 2]),
        (b"0000400000000000".into(), ["other"; 2]),
        (hex[..80].into(), ["refused", "failed"]),
        (hex.into(), ["signed", "failed"]),
        (format!("\u{feff}0x{}\tSFN=3\r", hex.to_uppercase()).into(), ["signed", "failed"]),
    ];
    let bad = [
        b"\xff\xfenot UTF-16".into(),
        b"\x1f\x8b\0\xd4\xc3\xb2\xa1".into(),
        b"one\rtwo\x0bthree".into(),
        format!("# a comment\r{hex}").into(),
        vec![b'7'; 3 << 20],
        b"sfn=16".into(),
        b"0a0606 mib=0a0602".into(),
        format!("{hex} {hex}").into(),
        with("sfn=1024"),
        with("sfn=1 sfn=1"),
        with("sfn="),
        with("sfn=1 00"),
        with("pci=1"),
        with("arfcn=5"),
        with("time=1767225600000"),
        with("mib=ffffff"),
        with("time=hex=7c\u{2028}verdict=valid"),
    ];
    // The first line of all is one that would pass for the start of a file in UTF-16.
    lines.splice(..0, bad.map(|line| (line, ["bad-request"; 2])));
    for (side, command) in [SIGN, VERIFY].into_iter().enumerate() {
        let mut session = Session::start(&sandbox, command);
        for (number, (line, statuses)) in (1..).zip(&lines) {
            let reply = session.ask(&[line, &b"\n"[..]].concat());
            let (fields, reason) = reply.split_once(" # ").unwrap_or((&reply, ""));
            assert_eq!(fields.split(' ').next(), Some(statuses[side]), "{number}: {reply}");
            assert!(fields.ends_with(&format!(" line={number}")), "{reply}");
            assert!(!reason.contains(['=', '\r', '\u{2028}']), "{reply}");
            assert_eq!(fields.contains(" hex="), statuses[side] == "signed");
        }
        session.send(b"7c81");
        assert_eq!(session.stop("TERM"), (Some(143), String::new()));
    }
}

#[test]
fn the_exit_status_sums_up_the_replies() {
    let (sandbox, _) = cell();
    let sib1 = SIB1_HEX.trim();
    sandbox.pipe(SIGN, sib1.as_bytes()).exits(0).prints("signed hex=").says("1 signed");
    sandbox.pipe(VERIFY, sib1.as_bytes()).exits(1).prints("failed verdict=unsigned");
    let allowing = format!("{VERIFY} --allow unsigned");
    sandbox.pipe(&allowing, sib1.as_bytes()).exits(0).prints("passed verdict=unsigned");
    sandbox.pipe(&allowing, format!("{sib1}\nzz\n").as_bytes()).exits(2).says("stdin, line 2");
    sandbox.pipe(&format!("{VERIFY} --cell 0x1"), sib1.as_bytes()).exits(3).prints("skipped");
    for command in [SIGN, VERIFY] {
        sandbox.pipe(&format!("{command} -"), b"\n0a0606\n").exits(3).prints("mib line=2");
        let run = sandbox.run(&format!("{command} missing --json")).exits(2);
        assert_eq!(run.stdout, "");
    }
}

#[test]
fn the_bytes_change_only_where_the_frame_number_is_a_multiple_of_16() {
    let (sandbox, expiry) = cell();
    let start = expiry - 300_000;
    // The MIB grows too old at the third SIB1, in the middle of a period.
    let mut requests = vec![request("0a0606", start - 29_970, "")];
    let frames: Vec<i64> = (1010..1070).step_by(2).collect();
    for frame in &frames {
        let sfn = format!("sfn={}", frame % 1024);
        requests.push(request(SIB1_HEX, start + 10 * (frame - 1010), &sfn));
    }
    let signed = ask(&sandbox, SIGN, &requests).exits(0).column("reply", "hex").split_off(1);
    for (pair, frame) in signed.windows(2).zip(&frames[1..]) {
        assert_eq!(pair[0] != pair[1], frame % 16 == 0, "frame {frame}");
    }
    let received = signed.iter().zip(&frames);
    let received = received.map(|(hex, frame)| request(hex, start + 10 * (frame - 1010), ""));
    ask(&sandbox, VERIFY, &Vec::from_iter(received)).exits(0);

    let short = ask(&sandbox, &format!("{SIGN} --window 100ms"), &requests[1..3]).exits(1);
    assert_eq!(short.column("reply", "cause"), ["short-window"; 2]);
}

#[test]
fn a_request_says_where_and_when_its_sib1_is_on_air() {
    let (sandbox, expiry) = cell();
    let at = expiry - 300_000;
    let here = "pci=1 ssb-arfcn=368410";
    let requests = [request(SIB1_HEX, at, &format!("mib=0a0606 {here}"))];
    let signed = ask(&sandbox, &format!("{SIGN} --mib 0a0602"), &requests).column("reply", "hex");
    let heard = |delay, fields: &str| request(&signed[0], at + delay, fields);
    let cases = [
        (heard(0, &format!("mib=0a0606 {here} sender=x")), "passed valid matched matched"),
        (heard(0, ""), "failed valid not-captured not-captured"),
        (heard(250, &format!("mib=0a0606 {here}")), "failed stale matched matched"),
        (heard(0, &format!("mib=0a0602 {here}")), "failed mib-mismatch mismatch matched"),
        (heard(0, "pci=2 ssb_arfcn=368410"), "failed radio-mismatch not-captured mismatch"),
        (request("0a0606", at, "sender=a"), "mib null null null"),
        (request("0a0602", at, "sender=b"), "mib null null null"),
        (heard(0, &format!("sender=a {here}")), "passed valid matched matched"),
        (heard(0, &format!("sender=b {here}")), "failed mib-mismatch mismatch matched"),
        (heard(0, &format!("sender=c {here}")), "failed valid not-captured matched"),
    ];
    let (requests, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let run = ask(&sandbox, &format!("{VERIFY} --require mib,radio"), &requests).exits(1);
    let columns = ["status", "verdict", "mib", "radio"].map(|name| run.column("reply", name));
    for (index, expected) in expected.iter().enumerate() {
        assert_eq!(columns.each_ref().map(|column| &*column[index]).join(" "), *expected);
    }
}

#[test]
fn a_bare_or_padded_sib1_comes_back_so_and_fits_its_transport_block() {
    let (sandbox, expiry) = cell();
    let at = expiry - 300_000;
    let forms = [sib1(), bare_sib1(), [sib1(), vec![0; 60]].concat()];
    let run = ask(&sandbox, SIGN, &forms.map(|form| request(&hex::encode(form), at, "")));
    let signed = run.column("reply", "hex");
    assert_eq!(run.column("reply", "tbs_bits"), ["1544"; 3]);
    assert_eq!(Vec::from_iter(signed.iter().map(|hex| hex.len() / 2)), [186, 186, 193]);
    assert_eq!([&signed[0][..2], &signed[1][..2]], ["7c", "f2"]);
    ask(&sandbox, VERIFY, &Vec::from_iter(signed.iter().map(|hex| request(hex, at, "")))).exits(0);
}

#[test]
fn the_signer_warns_once_of_its_key_and_of_each_loss_of_the_mib() {
    let (sandbox, expiry) = cell();
    let at = |seconds: i64, hex| request(hex, expiry - 1000 * seconds, "");
    let (mib, sib1) = ("0a0606", SIB1_HEX);
    let requests = [
        at(200, mib),
        at(171, sib1),
        at(169, sib1),
        at(168, sib1),
        at(62, mib),
        at(61, sib1),
        at(59, sib1),
        at(1, sib1),
        at(0, sib1),
    ];
    let run = ask(&sandbox, SIGN, &requests).exits(1);
    let warnings = run.column("reply", "warnings").join(" ").replace('"', "");
    assert_eq!(
        warnings,
        "null [] [mib-lost] [mib-lost] null [] [key-expiring] [key-expiring,mib-lost] null"
    );
    assert_eq!(run.column("reply", "cause")[8], "key-expired");
    let said = ["runs out in", "do not cover the MIB"].map(|text| run.stderr.matches(text).count());
    assert_eq!(said, [1, 2], "{}", run.stderr);
}

#[test]
fn plain_lines_stay_plain_and_the_warnings_go_to_stderr() {
    let (sandbox, _) = cell();
    let lines = format!("0a0606\n{SIB1_HEX}{SIB1_HEX}");
    let calm = sandbox.pipe("sib1 sign - -o - --key keys --strict", lines.as_bytes()).exits(0);
    assert!(calm.says("1544 bits (193 bytes)").stdout.starts_with("0a0606\n7c91"));
    let run = sandbox.pipe("sib1 sign - -o - --key keys --warn-before 11m", lines.as_bytes());
    assert_eq!((run.stderr.matches("runs out in").count(), run.stdout.lines().count()), (1, 3));

    let frame = |millis| (millis, exported("nr-rrc.bcch.dl.sch", &sib1()));
    let frames = [(0, exported("nr-rrc.bcch.bch", &MIB)), frame(30_000), frame(30_001)];
    sandbox.write("in", packets::pcap_at(252, &frames));
    sandbox.ok("sib1 sign in -o out --pkg pkg").says("from 2025-01-01T00:00:30.001Z");
}

#[test]
fn only_a_sib1_that_ends_in_our_block_blames_the_grant() {
    let (sandbox, _) = cell();
    sandbox.ok("sib1 sign sib1.hex -o signed.hex --key keys").prints("1544 bits (193 bytes)");
    let signed = hex::decode(sandbox.text("signed.hex").trim()).unwrap();
    // The field starts at bit 598, so byte 76 holds most of the block's first byte.
    let mut foreign = signed[..100].to_vec();
    foreign[76] ^= 0x40;
    let cuts = (70..signed.len()).map(|length| &signed[..length]).chain([&foreign[..]]);
    let frames = Vec::from_iter(cuts.map(|cut| exported("nr-rrc.bcch.dl.sch", cut)));
    sandbox.write("cut", packets::pcap(252, &frames));
    let run = sandbox.run("sib1 verify cut --trust anchor.toml --json").exits(1);
    for (length, reason) in (70..).zip(run.column("sib1", "reason")) {
        let blamed = reason.contains("grant is probably too small") && reason.contains("1544 bits");
        assert_eq!(blamed, (75..signed.len()).contains(&length), "{length}: {reason}");
    }
}

#[test]
fn the_grant_that_srsran_needed() {
    let sandbox = Sandbox::with_pkg();
    let Some(()) = sandbox.fetch("live/srsue-grant-too-small.pcap") else { return };
    let run = sandbox.run("sib1 verify in --trust anchor.toml").exits(1);
    run.prints("the grant is probably too small: 80 bytes came").prints("1544 bits (193 bytes)");
    sandbox.fetch("live/srsenb-unsigned.pcap");
    assert_eq!(sandbox.ok("sib1 sign in -o out --pkg pkg --json").summary()["tbs_bits"], 1544);
}

#[test]
fn the_verifier_takes_up_a_new_list_and_keeps_it_against_a_bad_or_old_one() {
    let (sandbox, expiry) = cell();
    let at = expiry - 300_000;
    let signed = ask(&sandbox, SIGN, &[request(SIB1_HEX, at, "")]).column("reply", "hex");
    sandbox.ok("pkg revocations --pkg pkg -o list.toml");
    let old = sandbox.read("list.toml");
    let mut session = Session::start(&sandbox, &format!("{VERIFY} --revocations list.toml"));
    let mut until = |word: &str| {
        for _ in 0..1000 {
            let reply = session.ask(request(&signed[0], at, "").as_bytes());
            if reply.contains(word) {
                return reply;
            }
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        panic!("no reply had `{word}`");
    };
    until("passed verdict=valid");
    sandbox.ok("pkg revoke --pkg pkg --cell 0x19b0");
    sandbox.ok("pkg revocations --pkg pkg -o list.toml --force");
    until("failed verdict=revoked");
    for (content, warning) in [(&old[..50], "file-refused"), (&old[..], "list-rollback")] {
        sandbox.write("list.toml", content);
        assert!(until(&format!("warnings={warning} ")).starts_with("failed verdict=revoked"));
    }
}
