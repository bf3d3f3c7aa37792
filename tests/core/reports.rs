//! `sib1 synth`, and what `sib1 verify` writes for people and their tools.

use crate::common::Sandbox;
use crate::packets::{self, broadcasts};

fn attacks() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.synth("attacks", include_str!("../../configs/scenario-attacks.toml"));
    sandbox
}

#[test]
fn a_scenario_gets_its_expected_verdicts_on_any_number_of_threads() {
    let sandbox = attacks();
    let verify = |options: &str| {
        sandbox
            .run(&format!("sib1 verify attacks.pcap --trust attacks.anchor.toml --json {options}"))
            .exits(1)
    };
    let run = verify("--threads 1 --engine fourqlib");
    let table = sandbox.text("attacks.verdicts.tsv");
    let expected = |column| {
        table.lines().skip(1).map(|row| row.split('\t').nth(column).unwrap()).collect::<Vec<_>>()
    };
    assert!(run.column("sib1", "frame") == expected(0) && run.verdicts() == expected(1));
    for (verdict, count) in [
        ("valid", 1501),
        ("bad-signature", 25),
        ("stale", 40),
        ("radio-mismatch", 60),
        ("key-expired", 1),
        ("unsigned", 800),
    ] {
        assert_eq!(run.summary()["verdicts"][verdict], count, "{verdict}");
    }
    for options in ["--threads 1", "--threads 2", "--threads 5"] {
        assert!(verify(options).stdout == run.stdout, "{options}");
    }
    assert!(attacks().read("attacks.pcap") == sandbox.read("attacks.pcap"));
}

#[test]
fn a_scenario_that_makes_no_sense_is_refused() {
    let sandbox = Sandbox::new();
    for (top, bottom, why) in [
        ("periods = \"1s\"", "", "line 1: unknown field"),
        ("period = \"0s\"", "", "1ms or more"),
        ("duration = \"100y\"", "", "broadcasts"),
        ("start = \"1970-01-01T00:00:00Z\"", "", "1971"),
        ("key-refresh = \"10m\"", "", "key-lifetime"),
        ("", "count = 4000000000", "cells"),
        ("", "[[attack]]\nkind = \"replayed\"\nat = \"0s\"", "before the start"),
        ("", "[[attack]]\nkind = \"forged\"\nat = \"1s\"\ncell = \"0x2\"", "names no cell"),
    ] {
        sandbox.write("scenario.toml", format!("{top}\n[[cell]]\ncell = \"0x1\"\n{bottom}"));
        sandbox.run("sib1 synth scenario.toml -o out.pcap").exits(2).says(why);
    }
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 1);
}

#[test]
fn a_clock_that_is_off_is_pointed_out_and_a_single_replay_is_not() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("in", broadcasts([0, 160, 320]));
    sandbox.ok("sib1 sign in -o out --pkg pkg");
    let signed = sandbox.read("out");
    for (shifts, offset) in [
        ([5, 5, 5], Some("-5s")),
        ([-3, -3, -3], Some("3s")),
        ([3600; 3], Some("-1h")),
        ([0, 0, 5], None),
        ([5, 50, 500], None),
    ] {
        let shifted = packets::records(&signed).into_iter().zip(shifts).map(|(record, shift)| {
            [&packets::START.wrapping_add_signed(shift).to_le_bytes(), &record[4..]].concat()
        });
        sandbox.write("shifted", [signed[..24].to_vec(), shifted.flatten().collect()].concat());
        let run = sandbox.run("sib1 verify shifted --trust anchor.toml --json").exits(1);
        assert_eq!(run.summary()["suggested_clock_offset"].as_str(), offset);
        if let Some(offset) = offset {
            run.says("clock may be off");
            sandbox.ok(&format!("sib1 verify shifted --trust anchor.toml --clock-offset {offset}"));
        }
    }
}

#[test]
fn text_from_outside_stays_text_in_csv_html_and_the_terminal() {
    let sandbox = Sandbox::with_pkg();
    let name = "=cmd|<script>\x1b[2J,\"x\"";
    sandbox.write(name, broadcasts([0]));
    let verify = |options: &str| {
        sandbox.run(&format!("sib1 verify {name} --trust anchor.toml {options}")).exits(1)
    };
    let csv = verify("--csv --report report.html").stdout;
    let row = csv::Reader::from_reader(csv.as_bytes()).records().next().unwrap().unwrap();
    assert_eq!((&row[0], &row[6]), ("'=cmd|<script>\\u{1b}[2J,\"x\"", "unsigned"));
    assert!(
        !sandbox.text("report.html").contains("<script")
            && sandbox.text("report.html").contains("&lt;script&gt;")
    );
    assert!(!verify("").stdout.contains('\x1b'));
}

#[test]
fn the_report_has_a_timeline_for_each_verdict_of_each_cell() {
    let sandbox = attacks();
    sandbox
        .run(
            "sib1 verify attacks.pcap missing.pcap --trust attacks.anchor.toml --report \
             report.html --allow unsigned",
        )
        .exits(2);
    let page = sandbox.text("report.html");
    assert_eq!(
        [
            page.matches("<h3>").count(),
            page.matches("<svg").count(),
            page.matches("Not read").count()
        ],
        [3, 9, 1]
    );
    let marked: u64 = page
        .split("<title>")
        .skip(2)
        .map(|title| title.split(' ').next().unwrap().parse::<u64>().unwrap())
        .sum();
    assert_eq!(marked, 2427);
    assert!(!page.contains("src=") && !page.contains("href="));
}

/// What a reader sees of a page, with no markup and no colour.
pub fn words(page: &str) -> String {
    let body = page.split_once("</style>").unwrap().1;
    let texts = body.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    Vec::from_iter(texts.flat_map(str::split_whitespace)).join(" ")
}

#[track_caller]
pub fn in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in: {rest}")).1;
    }
}

#[test]
fn the_report_opens_with_its_conclusion_and_names_what_it_rests_on() {
    let sandbox = attacks();
    let pkg = sandbox.ok("key show attacks.anchor.toml --json").column("anchor", "fingerprint");
    let verify = "sib1 verify attacks.pcap --trust attacks.anchor.toml --report page --force";
    sandbox.run(&format!("{verify} --skew 40ms")).exits(1);
    let text = words(&sandbox.text("page"));
    assert!(text.starts_with("SIB1 verdicts ✕ FAILED: 926 of 2427 SIB1"), "{text}");
    in_order(
        &text,
        &[
            "✕ 2 cells with a forged or altered SIB1",
            "○ 1 cell that never signed",
            "Inputs attacks.pcap 4677 frames",
            "--trust attacks.anchor.toml",
            &pkg[0],
            "--revocations none",
            "--skew 40ms",
            "2026-01-01 00:00:00",
            "✕ bad-signature",
            "cell 0x0000019b2 of 001-01 ○ unsigned",
        ],
    );

    // An input that passes must not speak for one that could not be read, or had nothing in it.
    sandbox.write("empty.hex", "");
    let passing = format!("{verify} --cell 0x19b2 --allow unsigned");
    sandbox.ok(&passing);
    assert!(words(&sandbox.text("page")).starts_with("SIB1 verdicts ○ passed: all"));
    for (other, status) in [("missing.pcap", 2), ("empty.hex", 3)] {
        sandbox.run(&format!("{passing} {other}")).exits(status);
        assert!(words(&sandbox.text("page")).starts_with("SIB1 verdicts ✕ INCOMPLETE: 1 of 2"));
    }
}

#[test]
fn one_forgery_among_a_thousand_cells_is_all_that_is_unfolded() {
    let sandbox = Sandbox::new();
    let scenario = "duration = '2s'\nmib = false\n[[cell]]\ncell = '0x9000'\n\
        [[cell]]\ncell = '0x1'\ncount = 1000\nsigned = false\n\
        [[attack]]\nkind = 'forged'\nat = '1s'";
    sandbox.synth("many", scenario);
    sandbox.run("sib1 verify many.pcap --trust many.anchor.toml --report page").exits(1);
    let page = sandbox.text("page");
    let (unfolded, folded) = page.split_once("<details class=\"group\">").unwrap();
    assert_eq!([unfolded, folded].map(|part| part.matches("<h3>").count()), [1, 1000]);
    assert!(unfolded.contains("cell 0x000009000") && page.len() < 3 << 20);
}

#[test]
fn tshark_shows_each_verdict_as_a_packet_comment() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("in", broadcasts([0]));
    sandbox.ok("sib1 sign in -o signed --pkg pkg");
    let mut pcapng = packets::Pcapng::new(true);
    pcapng.interface(252, 0, 3);
    pcapng.packet(0, 5, &packets::exported("nr-rrc.bcch.bch", &packets::MIB), "a MIB");
    pcapng.packet(0, 7, &packets::records(&sandbox.read("signed"))[0][16..], "mine");
    sandbox.write("commented", pcapng.bytes);
    sandbox
        .run("sib1 verify signed commented sib1.hex --trust anchor.toml --annotate notes.pcapng")
        .exits(1);
    let Some(printed) =
        sandbox.tshark("-r notes.pcapng -T fields -e frame.comment -e nr-rrc.cellIdentity")
    else {
        return;
    };
    let cell = "0000019b00";
    assert_eq!(
        printed,
        format!(
            "fgauth: valid\t{cell}\na MIB\t\nfgauth: valid,mine\t{cell}\nfgauth: unsigned: it has \
             no signature block\t{cell}\n"
        )
    );
}
