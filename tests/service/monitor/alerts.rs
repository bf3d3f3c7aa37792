//! What is raised and cleared, by the times in a capture that is read at full speed.

use super::{CELL, PCAP_HEADER, alerts};
use crate::common::Sandbox;

const TRUST: &str = "--trust air.anchor.toml --state state";

fn cell(start: u64, seconds: u64) -> String {
    let start = 1_767_225_600 + start;
    format!("seed = 1\nstart = {start}\nduration = \"{seconds}s\"\n[[cell]]\ncell = \"{CELL}\"\n")
}

fn attack(kind: &str, at: u64, count: u64) -> String {
    format!("[[attack]]\nkind = \"{kind}\"\nat = \"{at}s\"\ncount = {count}\n")
}

#[test]
fn a_forger_between_the_real_frames_is_raised_once_and_again_when_it_returns() {
    let sandbox = Sandbox::new();
    let attacks = attack("forged", 5, 40) + &attack("forged", 100, 1);
    let run = sandbox.monitor_pipe(TRUST, &sandbox.scenario(&(cell(0, 130) + &attacks))).exits(1);
    let once = ["raised", "cleared"].map(|state| format!("{state} bad-signature {CELL}"));
    assert_eq!(alerts(&run), [once.clone(), once].concat());
    let [raised, cleared, ..] = &run.records("alert")[..] else { unreachable!() };
    assert!(raised["time"].as_str().unwrap().starts_with("2026-01-01T00:00:05"), "{raised}");
    assert!(cleared["detail"].as_str().unwrap().contains("40 times"), "{cleared}");
}

#[test]
fn findings_come_and_go_and_the_policy_decides_what_fails() {
    let sandbox = Sandbox::new();
    let attacks = attack("unsigned", 5, 3) + &attack("unsigned", 50, 3);
    let capture = sandbox.scenario(&(cell(0, 80) + &attacks));
    let with = |flags| sandbox.monitor_pipe(&format!("{TRUST} {flags}"), &capture);
    let once = ["raised", "cleared"].map(|state| format!("{state} signing-stopped {CELL}"));
    assert_eq!(alerts(&with("--allow unsigned").exits(0)), [once.clone(), once].concat());
    with("--allow unsigned --strict").exits(1);
    assert_eq!(alerts(&with("--require mib").exits(1))[0], format!("raised unmet {CELL}"));
    assert_eq!(alerts(&with("--clock-offset 1s").exits(1))[0], format!("raised stale {CELL}"));
    assert!(alerts(&with("--plmn 999-99").exits(3)).is_empty());
}

#[test]
fn a_cell_of_the_inventory_falls_silent_and_returns() {
    let sandbox = Sandbox::new();
    sandbox.write("cells.csv", format!("cell\n{CELL}\n0x0000019b1\n0x0000019b2\n"));
    let mut capture = sandbox.scenario(&(cell(0, 10) + "count = 2"));
    capture.extend(&sandbox.scenario(&cell(10, 60))[PCAP_HEADER..]);
    capture.extend(&sandbox.scenario(&(cell(70, 10) + "count = 2"))[PCAP_HEADER..]);
    let with =
        |flag| sandbox.monitor_pipe(&format!("{TRUST} --inventory cells.csv {flag}"), &capture);
    let changes =
        ["raised silent 0x0000019b2", "raised silent 0x0000019b1", "cleared silent 0x0000019b1"];
    assert_eq!(alerts(&with("").exits(0)), changes);
    assert_eq!(alerts(&with("--expect heard")), changes[1..]);
    with("").says("no SIB1 of cell 0x0000019b2");
    with("--cell 0x77").exits(2).says("every cell of the inventory");
}

#[test]
fn a_flood_of_made_up_cells_drowns_no_known_one() {
    let sandbox = Sandbox::new();
    let flood = "[[cell]]\ncell = \"0x100000\"\ncount = 3000\nsigned = false\n";
    let capture = sandbox.scenario(&(cell(0, 3) + flood + &attack("forged", 2, 1)));
    // So that no busy machine lets the first clear before the last is read.
    let patient = format!("{TRUST} --clear-after 1h --silence 1h");
    let raised = alerts(&sandbox.monitor_pipe(&patient, &capture).exits(1));
    assert_eq!(raised[100..], ["raised unsigned".into(), format!("raised bad-signature {CELL}")]);
}

#[test]
fn each_kind_of_fake_cell_is_raised_and_cleared_as_inspect_finds_it() {
    let sandbox = Sandbox::with_probe();
    let fakes = include_str!("../../../configs/scenario-fakes.toml");
    sandbox.write("fakes.toml", fakes.replace("\"80s\"", "\"120s\""));
    sandbox.ok("sib1 synth fakes.toml -o fakes.pcap");
    let options = "--trust anchor.toml --state state --allow unsigned";
    let mut changes = alerts(&sandbox.monitor_pipe(options, &sandbox.read("fakes.pcap")).exits(0));

    let mut expected = Vec::new();
    for finding in sandbox.ok("sib1 inspect fakes.pcap --json").records("finding") {
        let [check, cell] = ["check", "cell"].map(|field| finding[field].as_str().unwrap());
        expected.extend(["raised", "cleared"].map(|state| format!("{state} {check} {cell}")));
    }
    for check in ["radio-shared", "band-mismatch", "lure", "barring-flips", "tac-changed"] {
        assert!(expected.iter().any(|it| it.contains(check)), "{check}: {expected:?}");
    }
    changes.sort();
    expected.sort();
    assert_eq!(changes, expected);
}

#[test]
fn a_fake_cell_that_stays_is_raised_once_and_again_when_it_returns() {
    let sandbox = Sandbox::with_probe();
    let honest =
        cell(0, 200) + "count = 4\nband = 3\npci = 1\nssb-arfcn = 368410\nsigned = false\n";
    for kind in ["radio-shared", "band-mismatch", "lure"] {
        let capture = sandbox.scenario(&(honest.clone() + &attack(kind, 20, 60)));
        let options = "--trust anchor.toml --state state --allow unsigned";
        let changes = alerts(&sandbox.monitor_pipe(options, &capture.repeat(2)));
        let states: Vec<_> = changes.iter().map(|it| it.rsplit_once(' ').unwrap().0).collect();
        let once = ["raised", "cleared"].map(|state| format!("{state} {kind}"));
        assert_eq!(states, [once.clone(), once].concat());
    }
}

#[test]
fn a_fake_in_a_signing_cells_place_stands_though_unsigned_is_allowed_and_after_a_restart() {
    let sandbox = Sandbox::new();
    let signed = sandbox.scenario(&cell(0, 5));
    let unsigned = |start| sandbox.scenario(&(cell(start, 60) + "signed = false"));
    let with = |it: &[u8]| alerts(&sandbox.monitor_pipe(&format!("{TRUST} --allow unsigned"), it));
    let stands = [format!("raised signing-stopped {CELL}")];
    assert_eq!(with(&[signed, unsigned(5)].concat()), stands);
    assert_eq!(with(&unsigned(3600)), stands);
    assert!(with(&unsigned(2 * 86_400)).is_empty());
}
