//! `sib1 inspect`: each finding, and the innocent cases that must raise none.

use fgauth_core::sib1::{Entry, Npn, NpnId, sample};
use serde_json::json;

use crate::common::Sandbox;
use crate::packets::{self, Pcapng, records};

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
    for severity in run.column("finding", "severity") {
        assert!(["low", "medium", "high"].contains(&severity.as_str()));
    }
    run.column("finding", "check")
}

#[test]
fn each_finding_has_a_case_that_trips_it_alone() {
    let sandbox = Sandbox::new();
    let [plain, tac, band, pci, signed] = ["", "tac = 9", "band = 999", "pci = 2", "signed = true"]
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

#[test]
fn what_one_probe_saw_is_not_held_against_another() {
    let sandbox = Sandbox::new();
    let [plain, other] = ["signed = true", "tac = 9\nband = 999\npci = 2"]
        .map(|settings| [packets::pcap(1, &[]), cell(&sandbox, "001-01", settings)].concat());
    let count = |file: &[u8]| sandbox.pipe("sib1 inspect - --json", file).records("finding").len();
    let section = |heard: &[(u64, &Vec<u8>)]| {
        let mut file = Pcapng::new(false);
        file.interface(1, 0, 6);
        file.interface(1, 0, 6);
        for (interface, capture) in heard {
            records(capture)
                .iter()
                .for_each(|record| file.packet(*interface, 0, &record[16..], ""));
        }
        file.bytes
    };
    assert_eq!(count(&section(&[(0, &plain), (1, &other), (0, &plain), (1, &other)])), 0);
    assert_eq!(count(&[section(&[(0, &plain)]), section(&[(0, &other)])].concat()), 0);
    assert_eq!(count(&[plain.clone(), section(&[(0, &other)]), plain.clone()].concat()), 0);
    // A new TAC, another radio and no more signing.
    assert_eq!(count(&section(&[(1, &plain), (0, &plain), (1, &other)])), 3);

    // Joined pcap files are one probe's if each follows on from the last.
    let at = |millis, capture| {
        let packets = records(capture).into_iter().map(|record| (millis, record[16..].to_vec()));
        packets::pcap_at(1, &Vec::from_iter(packets))
    };
    assert_eq!(count(&[at(100, &plain), at(200, &other)].concat()), 3);
    assert_eq!(count(&[at(100, &plain), at(50, &other)].concat()), 0);
}

#[test]
fn non_public_networks_count_as_the_others_do() {
    let sandbox = Sandbox::with_pkg();
    let line = |nid, tac| {
        let public =
            Entry::new(vec!["001-01".parse().unwrap()], Some(1), "0x19b0".parse().unwrap());
        let (plmn, cell) = ("999-99".parse().unwrap(), "0xabc001".parse().unwrap());
        let snpn = Npn { plmn, id: NpnId::Nid(nid), tac, cell, reserved: false };
        let (plmn, cell) = (public.plmns[0], public.cell);
        let cag = Npn { plmn, id: NpnId::Cag(0x2a), tac: 1, cell, reserved: false };
        hex::encode(sample::with_npn(&[public], &[snpn, cag], 78)) + "\n"
    };
    sandbox.write("in", line(0x7ed9d5, 7));
    sandbox
        .ok("sib1 inspect in")
        .prints("999-99/nid:000007ed9d5")
        .prints("001-01 001-01/cag:0000002a");
    let npn = [
        json!({"plmn": "999-99", "nid": "000007ed9d5", "cag": null, "tac": 7, "cell": "0x000abc001", "reserved": false}),
        json!({"plmn": "001-01", "nid": null, "cag": "0000002a", "tac": 1, "cell": "0x0000019b0", "reserved": false}),
    ];
    for command in ["inspect in", "verify in --trust anchor.toml"] {
        let record = &sandbox.run(&format!("sib1 {command} --json")).records("sib1")[0];
        assert_eq!([&record["plmns"], &record["npn"]], [&json!(["001-01"]), &json!(npn)]);
    }
    let cells = sandbox.ok("sib1 inspect in --json").records("cell");
    assert_eq!(
        Vec::from_iter(cells.iter().map(|cell| json!([cell["plmns"], cell["npn"]]))),
        [json!([["001-01"], [npn[1]]]), json!([[], [npn[0]]])]
    );

    let checks = |options| {
        sandbox.ok(&format!("sib1 inspect in --json {options}")).column("finding", "check")
    };
    for (row, expected) in [
        ("0xabc001,999-99,7", &[][..]),
        ("0xabc001,999-99,8", &["inventory-mismatch"]),
        ("0xabc002,999-99,7", &["not-in-inventory"]),
    ] {
        sandbox.write("cells.csv", format!("cell,plmn,tac\n{row}\n"));
        assert_eq!(checks("--inventory cells.csv"), expected);
    }
    sandbox.write("in", line(1, 7) + &line(1, 8));
    assert_eq!(checks(""), ["tac-changed"]);
    // With another NID it is another network, which numbers its cells as it likes.
    sandbox.write("in", line(1, 7) + &line(2, 8));
    assert!(checks("").is_empty());
}
