//! `sib1 sign`: keys, times and refusals.

use std::collections::BTreeSet;

use crate::common::{Sandbox, shared};
use crate::packets::*;

#[test]
fn an_hour_rolls_through_its_keys() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("in", broadcasts((0..3_600_000).step_by(160)));
    sandbox
        .ok("sib1 sign in -o out --pkg pkg")
        .prints("signed 22500 of 22500")
        .prints("issued 7 keys");
    let run = sandbox.ok("sib1 verify out --trust anchor.toml --json");
    assert_eq!(run.summary()["verdicts"]["valid"], 22_500);
    assert_eq!(run.column("sib1", "seq").into_iter().collect::<BTreeSet<_>>().len(), 7);
    assert_eq!(
        sandbox.ok("pkg log --pkg pkg --json").column("key", "seq"),
        ["1", "2", "3", "4", "5", "6", "7"]
    );
}

#[test]
fn times_that_go_back_or_jump_by_years_are_each_signed_at_their_own() {
    let sandbox = Sandbox::with_pkg();
    let year = 365 * 86_400_000;
    sandbox.write(
        "in",
        broadcasts([0, -5000, 700_000, 100_000, -20 * year, 200_000, year, 300_000, 900_000]),
    );
    sandbox.ok("sib1 sign in -o out --pkg pkg");
    assert_eq!(sandbox.ok("sib1 verify out --trust anchor.toml --json").verdicts().len(), 9);

    sandbox.write("in", broadcasts([0, 60 * year]));
    sandbox
        .run("sib1 sign in -o late --pkg pkg")
        .exits(1)
        .says("frame 2: no PKG key is in force")
        .prints("signed 1 of 2");
}

#[test]
fn a_period_keeps_one_signature_for_its_repeats() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("in", broadcasts((0..64_000).step_by(20)));
    sandbox.ok("sib1 sign in -o out --pkg pkg --period 160ms");
    let signed = sandbox.read("out");
    let packets: Vec<_> = records(&signed).iter().map(|record| &record[16..]).collect();
    assert!(packets.chunks(8).all(|period| period.iter().all(|packet| *packet == period[0])));
    assert_eq!(packets.iter().collect::<BTreeSet<_>>().len(), 400);
    sandbox.ok("sib1 verify out --trust anchor.toml --skew 0");

    // A repeat is only looked up, and is still judged by its own time.
    let mut replayed = records(&signed)[0].to_vec();
    replayed[..4].copy_from_slice(&(START + 1).to_le_bytes());
    sandbox.write("replayed", [&signed[..24], records(&signed)[0], &replayed].concat());
    assert_eq!(
        sandbox.run("sib1 verify replayed --trust anchor.toml --json").verdicts(),
        ["valid", "stale"]
    );
    sandbox
        .run("sib1 sign in -o long --pkg pkg --period 1s")
        .exits(2)
        .says("longer than the window");
}

#[test]
fn key_files_sign_with_the_newest_key_and_only_in_its_life() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("keys/notes.txt", "not a key");
    sandbox.ok("key extract --pkg pkg --cell 0x19b0 -o keys/b.key");
    sandbox
        .ok("key extract --pkg pkg --cell 0x19b0 -o keys/a.key --window 1s --pci 5 --ssb-arfcn 6");
    sandbox.ok("key extract --pkg pkg --cell 0x19b1 -o keys/other.key");
    sandbox.write("in", broadcasts([0, 160]));
    sandbox.run("sib1 sign in -o out --key keys").exits(1).says("--retime now");
    sandbox
        .run("sib1 sign in -o out --key keys/other.key --retime now")
        .exits(1)
        .says("no key for cell 0x0000019b0");
    sandbox.ok("sib1 sign --key keys in -o out --retime now");
    let block = &sandbox.ok("sib1 inspect out --json").records("sib1")[1]["block"];
    assert_eq!([&block["seq"], &block["pci"]], [2, 5]);
    assert_eq!(block["window"], "1s");
    assert_eq!(
        sandbox.ok("sib1 verify out --trust anchor.toml --json").column("sib1", "radio"),
        ["not-captured"; 2]
    );
}

#[test]
fn other_networks_pass_through_and_are_named() {
    let sandbox = Sandbox::with_pkg();
    sandbox.synth(
        "theirs",
        "plmn = \"999-70\"\nduration = \"1ms\"\nmib = false\n[[cell]]\ncell = \"0x5\"\nsigned = \
         false",
    );
    sandbox
        .run("sib1 sign theirs.pcap -o out --pkg pkg")
        .exits(3)
        .says("name 999-70, and the signer speaks for 001-01");
    assert!(!sandbox.path("out").exists());

    let theirs = sandbox.read("theirs.pcap");
    sandbox.write("in", [&broadcasts([0]), &theirs[24..]].concat());
    sandbox.ok("sib1 sign in -o out --pkg pkg").prints("1 of other networks");
    assert!(sandbox.read("out").ends_with(&theirs[24..]));
    sandbox.run("sib1 verify out --trust anchor.toml").exits(1);
    assert_eq!(
        sandbox.ok("sib1 verify out --trust anchor.toml --plmn 00101 --json").summary()["skipped"],
        1
    );
    assert_eq!(
        sandbox.ok("sib1 verify out --trust anchor.toml --cell 6576 --json").verdicts(),
        ["valid"]
    );
    sandbox
        .run("sib1 verify out --trust anchor.toml --cell 0x7")
        .exits(3)
        .says("none of the 2 SIB1");
}

#[test]
fn a_shared_cell_is_valid_only_for_the_signers_network() {
    let Some(rows) = shared::table("vectors/sib1-real.tsv") else { return };
    let sandbox = Sandbox::with_pkg();
    sandbox.write(
        "in",
        &rows.iter().find(|row| row["entries"].starts_with("001-01,999-02")).unwrap()["as_found"],
    );
    sandbox.ok("sib1 sign in -o out --pkg pkg --window 60s");
    let verify = |options: &str| {
        sandbox.run(&format!("sib1 verify out --trust anchor.toml --json {options}"))
    };
    assert_eq!(verify("").exits(1).column("sib1", "unvouched"), [r#"["999-02"]"#]);
    assert_eq!(verify("--plmn 001-01").exits(0).verdicts(), ["valid"]);
    assert_eq!(verify("--plmn 999-02").exits(1).verdicts(), ["unknown-pkg"]);
}

#[test]
fn what_cannot_be_signed_is_refused_and_left_as_it_was() {
    let Some(rows) = shared::table("vectors/sib1-generated.tsv") else { return };
    let long = rows.iter().find(|row| row["length"] == "335").unwrap();
    let sandbox = Sandbox::new();
    sandbox.add_pkg("pkg", "001-01 009-099", "anchor.toml");
    let input = format!("{}\n{}\n{SIB1_HEX}", long["hex"], &SIB1_HEX[..60]);
    sandbox.write("in", &input);
    sandbox
        .run("sib1 sign in -o out --pkg pkg")
        .exits(1)
        .says("frame 1: its 335 bytes")
        .says("frame 2: it does not decode: the message ends at bit");
    assert!(sandbox.text("out").starts_with(input.strip_suffix(SIB1_HEX).unwrap()));
    assert_eq!(sandbox.ok("pkg log --pkg pkg --json").records("key").len(), 1);
}

#[test]
fn an_existing_file_is_replaced_only_when_asked() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("in", broadcasts([0]));
    sandbox.run("sib1 sign in -o in --pkg pkg").exits(2).says("--force");
    assert_eq!(sandbox.read("in"), broadcasts([0]));
    sandbox.ok("sib1 sign in -o in --pkg pkg --force");
    let piped = sandbox
        .pipe("sib1 sign - -o - --pkg pkg", &sandbox.read("in"))
        .exits(0)
        .says("signed 1 of 1");
    assert_eq!(piped.bytes.len(), sandbox.read("in").len());
    assert_eq!(
        sandbox
            .pipe("sib1 verify - --trust anchor.toml --json", &piped.bytes)
            .exits(0)
            .column("sib1", "seq"),
        ["2"]
    );
}
