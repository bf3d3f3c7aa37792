//! `sib1 inspect`: each finding, and the innocent cases that must raise none.

use crate::common::Sandbox;
use crate::packets::{self, records};

/// A second of cell 0x19b0, with a MIB and a SIB1, as pcap records.
fn cell(sandbox: &Sandbox, plmn: &str, settings: &str) -> Vec<u8> {
    let radio = if settings.contains("pci") { "" } else { "pci = 1\n" };
    let signed = if settings.contains("signed") { "" } else { "signed = false\n" };
    sandbox.synth(
        "part",
        &format!(
            "plmn = \"{plmn}\"\nstart = 2026-01-01T00:00:00Z\nduration = \"1ms\"\n[[cell]]\ncell \
             = \"0x19b0\"\nssb-arfcn = 368410\n{radio}{signed}{settings}"
        ),
    );
    sandbox.read("part.pcap")[24..].to_vec()
}

fn findings(sandbox: &Sandbox, parts: &[&Vec<u8>], options: &str) -> Vec<String> {
    sandbox.write(
        "in",
        parts.iter().fold(packets::pcap(1, &[]), |file, part| [&file[..], part].concat()),
    );
    let run = sandbox.ok(&format!("sib1 inspect in --json {options}"));
    assert!(run.column("finding", "benign").iter().all(|benign| benign.len() > 20));
    run.column("finding", "check")
}

#[test]
fn each_finding_has_a_case_that_trips_it_alone() {
    let sandbox = Sandbox::new();
    let [plain, tac, band, pci, signed] = ["", "tac = 9", "band = 78", "pci = 2", "signed = true"]
        .map(|settings| cell(&sandbox, "001-01", settings));
    let neighbour = cell(&sandbox, "001-02", "pci = 2\ntac = 9");
    let mut barred_mib = records(&[&[0; 24][..], &plain].concat())[0].to_vec();
    *barred_mib.last_mut().unwrap() ^= 0x04;

    for (parts, expected) in [
        (vec![&plain, &plain], &[][..]),
        (vec![&plain, &band, &band], &[]),
        (vec![&plain, &signed, &signed], &[]),
        (vec![&plain, &neighbour, &plain, &neighbour], &[]),
        (vec![&plain, &tac], &["tac-changed"]),
        (vec![&plain, &pci, &plain, &pci], &["several-radios"]),
        (vec![&plain, &band, &plain, &band], &["sib1-alternates"]),
        (vec![&plain, &barred_mib], &["barring-flips"]),
        (vec![&signed, &plain], &["signing-stopped"]),
    ] {
        assert_eq!(findings(&sandbox, &parts, ""), expected);
        let run = sandbox.run("sib1 inspect in --strict").exits(expected.len() as i32);
        assert_eq!(run.stdout.contains("no findings"), expected.is_empty());
        assert!(!run.stdout.contains("authentic"));
    }
}

#[test]
fn the_inventory_speaks_for_its_own_networks() {
    let sandbox = Sandbox::new();
    let (ours, theirs) = (cell(&sandbox, "001-01", "tac = 7"), cell(&sandbox, "001-02", "pci = 2"));
    for (row, expected) in [
        ("0x19b0,00101,7,1,368410,n3", &[][..]),
        ("0x19b0,001-01,,,,", &[]),
        ("0x19b1,001-01,7,1,368410,3", &["not-in-inventory"]),
        ("0x19b0,001-01,0x8,1,368410,3", &["inventory-mismatch"]),
        ("0x19b0,001-01,7,1,368500,3", &["inventory-mismatch"]),
    ] {
        sandbox.write("cells.csv", format!("cell,plmn,tac,pci,ssb_arfcn,band\n{row}\n"));
        assert_eq!(
            findings(&sandbox, &[&ours, &theirs], "--inventory cells.csv"),
            expected,
            "{row}"
        );
    }
    for (row, why) in
        [("0x19b0,101,7", "leading zeros"), ("0x19b0,001-01,000064", "hex or decimal")]
    {
        sandbox.write("cells.csv", format!("cell,plmn,tac\n{row}\n"));
        sandbox.run("sib1 inspect in --inventory cells.csv").exits(2).says("line 2").says(why);
    }
    let room = 372 - 111 - packets::sib1().len();
    sandbox.ok("sib1 inspect in --csv").prints(&format!(
        "in,001-01,0x0000019b0,0x000007,1,368410,n3,no,1,0,{room},2026-01-01T00:00:00Z,"
    ));
}
