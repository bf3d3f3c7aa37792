//! `sib1 synth`: its fake cells and drives, and the findings that it says to expect.

use crate::common::Sandbox;

const CELLS: &str = "[[cell]]\ncell = '0x19b0'\ncount = 2\npci = 1\nssb-arfcn = 368410\n";

/// The checks that the scenario expects, once `inspect` has found those and no others.
#[track_caller]
fn expected(scenario: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.synth("made", scenario);
    let run = sandbox.ok("sib1 inspect made.pcap --json");
    let [frames, checks, cells] = ["frame", "check", "cell"].map(|key| run.column("finding", key));
    let row = |at: usize| format!("{}\t{}\t{}", frames[at], checks[at], cells[at]);
    let mut found = Vec::from_iter((0..frames.len()).map(row));
    found.sort_by_key(|row| row.split('\t').next().unwrap().parse::<u64>().unwrap());
    let table = sandbox.text("made.findings.tsv");
    assert_eq!(Vec::from_iter(table.lines().skip(1)), found, "{scenario}");
    assert_eq!(sandbox.text("made.verdicts.tsv").lines().count() - 1, run.records("sib1").len());
    found.iter().map(|row| row.split('\t').nth(1).unwrap().into()).collect()
}

fn attack(kind: &str, at: &str, more: &str) -> String {
    format!("[[attack]]\nkind = '{kind}'\nat = '{at}'\n{more}\n")
}

#[test]
fn each_fake_cell_raises_the_finding_of_its_name() {
    let unsigned = format!("duration = '3s'\n{CELLS}signed = false\n");
    let drive = "duration = '2m'\nperiod = '1s'\n[drive]\ncells = 15\npcis = 12\nback = true\n";
    for (kind, more, findings) in [
        ("radio-shared", "", &["radio-shared"][..]),
        ("band-mismatch", "", &["band-mismatch"]),
        ("lure", "", &["lure"]),
        ("tac-changed", "", &["tac-changed", "sib1-alternates"]),
        ("several-radios", "", &["several-radios"]),
        ("sib1-alternates", "", &["sib1-alternates"]),
        ("barring-flips", "barring = 'mib'", &["barring-flips"]),
        ("barring-flips", "", &["barring-flips", "sib1-alternates"]),
        ("barring-flips", "barring = 'operator-use'", &["barring-flips", "sib1-alternates"]),
        ("barring-flips", "barring = 'other-use'", &["barring-flips", "sib1-alternates"]),
        ("barring-flips", "barring = 'future-use'", &["barring-flips", "sib1-alternates"]),
        ("barring-flips", "barring = 'ntn'", &["barring-flips", "sib1-alternates"]),
    ] {
        let more = format!("count = 3\n{more}");
        assert_eq!(expected(&(unsigned.clone() + &attack(kind, "1s", &more))), findings);
        assert_eq!(expected(&(drive.to_owned() + &attack(kind, "55s", &more))), findings);
    }
}

#[test]
fn what_is_expected_follows_the_order_of_the_frames() {
    let unsigned = format!("duration = '1s'\n{CELLS}signed = false\n");
    let with = |attack: String| expected(&(unsigned.clone() + &attack));
    // After the cell's last SIB1 nothing returns, and before its first the fake seems the cell.
    assert!(with(attack("radio-shared", "1s", "")).is_empty());
    assert_eq!(with(attack("tac-changed", "1s", "")), ["tac-changed"]);
    assert_eq!(with(attack("tac-changed", "0s", "cell = '0x19b1'")), ["tac-changed"]);
    assert_eq!(
        with(attack("lure", "500ms", "pci = 1\nssb-arfcn = 368410")),
        ["lure", "radio-shared"]
    );
    // Honest cells that are set up wrongly count too, and fakes of a cell that signs.
    assert_eq!(with("band = 78\n".into()), ["band-mismatch"; 2]);
    let signed = format!("duration = '1s'\n{CELLS}") + &attack("several-radios", "500ms", "");
    assert_eq!(expected(&signed), ["several-radios", "signing-stopped"]);
    let no_radio = "duration = '1s'\n[[cell]]\ncell = '0x1'\nsigned = false\n".to_owned();
    assert_eq!(expected(&(no_radio + &attack("lure", "500ms", ""))), ["lure"]);
}

#[test]
fn the_shipped_scenarios_raise_what_they_say() {
    assert_eq!(expected(include_str!("../../configs/scenario-fakes.toml")).len(), 9);
    assert!(expected(include_str!("../../configs/scenario-drive.toml")).is_empty());
    let attacks = include_str!("../../configs/scenario-attacks.toml");
    assert_eq!(
        expected(attacks),
        ["sib1-alternates", "several-radios", "radio-shared", "signing-stopped"]
    );
}

#[test]
fn a_drive_reuses_pcis_and_crosses_tracking_areas() {
    let sandbox = Sandbox::new();
    sandbox.synth("drive", "duration = '1m'\n[drive]\ncells = 60\npcis = 20\ncells-per-tac = 6");
    let run = sandbox.ok("sib1 inspect drive.pcap --json --strict");
    let distinct = |field| std::collections::BTreeSet::from_iter(run.column("cell", field)).len();
    assert_eq!(["cell", "radios", "tac"].map(distinct), [60, 20, 10]);
}

#[test]
fn a_scenario_that_cannot_be_made_says_why() {
    let sandbox = Sandbox::new();
    let plain = "[[cell]]\ncell = '0x1'\nsigned = false\n".to_owned();
    for (scenario, why) in [
        (plain.clone() + &attack("radio-shared", "1s", ""), "to have a `pci`"),
        (plain.clone() + &attack("lure", "1s", "cell = '0x2'"), "no cell of the scenario"),
        (plain.clone() + &attack("lure", "1s", "delay = '1s'"), "does not take"),
        (plain.clone() + &attack("lure", "1s", "barring = 'mib'"), "only barring-flips"),
        (plain.clone() + &attack("lure", "1s", "").repeat(2), "among 3 or more"),
        (plain.clone() + "[drive]", "no [[cell]]"),
        (format!("{CELLS}band = 999\n") + &attack("band-mismatch", "1s", ""), "n999"),
        (CELLS.to_owned() + &attack("barring-flips", "1s", "barring = 'mib'"), "does not sign"),
        ("[drive]".into(), "`duration`"),
        ("[drive]\ncells = 0".into(), "`cells`"),
        ("[drive]\ncells-per-tac = 0".into(), "`cells-per-tac`"),
        ("[drive]\npcis = 3".into(), "`pcis`"),
        ("[drive]\ncells = 9\n".to_owned() + &attack("forged", "1s", ""), "that signs"),
    ] {
        sandbox.write("bad.toml", scenario);
        sandbox.run("sib1 synth bad.toml -o out.pcap").exits(2).says(why);
    }
}
