//! The fake cells that `sib1 inspect` finds, and the honest networks that it leaves alone.

use fgauth_core::sib1::{Entry, sample};
use serde_json::json;

use crate::common::{Run, Sandbox, shared};
use crate::packets;

const N3: u32 = 368_410;
const N78: u32 = 641_280;
const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;

type Fields = &'static [(&'static str, Option<i64>)];
const LOWEST: Fields = &[("q-RxLevMin", Some(-70))];
const BARE: Fields = &[("si-SchedulingInfo", None)];
const LOWEST_AND_BARE: Fields = &[("q-RxLevMin", Some(-70)), ("si-SchedulingInfo", None)];

/// A cell of 001-01 in band n3, with a threshold of -64 unless `fields` gives another.
#[derive(Clone, Copy)]
struct Cell {
    id: u64,
    tac: u32,
    pci: u16,
    arfcn: u32,
    fields: Fields,
}

fn cell(number: u16) -> Cell {
    Cell { id: number.into(), tac: 1, pci: number, arfcn: N3, fields: &[] }
}

impl Cell {
    fn entry(&self) -> Entry {
        let id = format!("{:#x}", self.id).parse().unwrap();
        Entry::new(vec!["001-01".parse().unwrap()], Some(self.tac), id)
    }

    fn sib1(&self) -> Vec<u8> {
        let mut fields = self.fields.to_vec();
        if !fields.iter().any(|(name, _)| *name == "q-RxLevMin") {
            fields.push(("q-RxLevMin", Some(-64)));
        }
        sample::varied(&[self.entry()], 3, &fields)
    }

    /// As SCAT logs it: GSMTAPv3 with the ARFCN and the PCI.
    fn packet(&self) -> Vec<u8> {
        let (arfcn, pci) = (self.arfcn.to_be_bytes(), self.pci.to_be_bytes());
        let header = [&[3, 0, 0, 6, 5, 3, 0, 2, 0, 2, 0, 4][..], &arfcn, &[0, 5, 0, 2], &pci];
        let frame = [&header.concat()[..], &[0xff, 0xfe], &self.sib1()].concat();
        packets::ipv4(&packets::udp(4729, &frame))
    }
}

fn capture(heard: &[(i64, Cell)]) -> Vec<u8> {
    packets::pcap_at(101, &Vec::from_iter(heard.iter().map(|(at, cell)| (*at, cell.packet()))))
}

fn inspect_at(heard: &[(i64, Cell)]) -> Run {
    Sandbox::new().pipe("sib1 inspect - --json", &capture(heard)).exits(0)
}

/// With the cells heard a second apart.
fn inspect(heard: &[Cell]) -> Run {
    inspect_at(&Vec::from_iter((0..).step_by(SECOND as usize).zip(heard.iter().copied())))
}

fn inspect_hex(messages: &[Vec<u8>]) -> Run {
    let lines: String = messages.iter().map(|message| hex::encode(message) + "\n").collect();
    Sandbox::new().pipe("sib1 inspect - --json", lines.as_bytes()).exits(0)
}

fn checks(run: &Run) -> Vec<String> {
    run.column("finding", "check")
}

#[test]
fn two_identities_that_take_turns_share_a_radio() {
    let (own, fake, third) = (cell(1), Cell { id: 99, ..cell(1) }, Cell { id: 98, ..cell(1) });
    let run = inspect(&[own, own, fake, fake, own, fake, own]);
    let [finding] = &run.records("finding")[..] else { panic!("{}", run.stdout) };
    assert_eq!(
        json!(["check", "severity", "cell", "earlier_frame", "frame"].map(|key| &finding[key])),
        json!(["radio-shared", "high", "0x000000063", 3, 5])
    );
    assert_eq!(checks(&inspect(&[own, fake, third, own])), ["radio-shared"]);

    // A scanner hears many cells in between, and a phone hears its own only now and then.
    let round = Vec::from_iter((1..=20).map(cell));
    let scanned = [&round[..], &round[..10], &[fake], &round[10..], &round].concat();
    assert_eq!(checks(&inspect(&scanned)), ["radio-shared"]);
    let slowly = [&round[..], &round, &scanned].concat();
    let slowly = Vec::from_iter((0..).step_by(10 * SECOND as usize).zip(slowly));
    assert_eq!(checks(&inspect_at(&slowly)), ["radio-shared"]);
    // The fake is there from the scanner's first sweep, in which all cells are new.
    let sweep = [&round[..10], &[fake], &round[10..]].concat();
    assert_eq!(checks(&inspect(&sweep.repeat(4))), ["radio-shared"]);
    let lost = [&round[..7], &[fake, own]].concat();
    assert_eq!(checks(&inspect(&lost)), ["radio-shared"]);
    let camped = [(0, own), (90 * MINUTE, fake), (92 * MINUTE, own)];
    assert_eq!(checks(&inspect_at(&camped)), ["radio-shared"]);
    let searched = [&[own, fake][..], &round[1..7], &[own]].concat();
    assert_eq!(checks(&inspect(&searched)), ["radio-shared"]);

    // A second sender's ever new identities are no journey.
    let noise = Vec::from_iter((200..220).map(|id| Cell { id, ..cell(2) }));
    let masked = [&[own][..], &noise[..10], &[fake], &noise[10..], &[own]].concat();
    assert_eq!(checks(&inspect(&masked)), ["radio-shared"]);

    // A log that leaves the frequency blank does not say which cells share a radio.
    assert!(checks(&inspect(&[own, fake, own].map(|it| Cell { arfcn: 0, ..it }))).is_empty());
    // A new identity for good, another frequency, other places, and a way there and back.
    assert!(checks(&inspect(&[own, own, fake, fake])).is_empty());
    assert!(checks(&inspect(&[own, Cell { arfcn: N3 + 500, ..fake }, own])).is_empty());
    assert!(checks(&inspect_at(&[(0, own), (20 * MINUTE, fake), (40 * MINUTE, own)])).is_empty());
    let back = Vec::from_iter(round[..12].iter().rev().copied());
    assert!(checks(&inspect(&[&round[..12], &[fake], &back].concat())).is_empty());
}

#[test]
fn a_sib1_has_to_be_heard_in_its_band() {
    let run = inspect(&[Cell { arfcn: N78, ..cell(1) }; 3]);
    assert_eq!(
        run.column("finding", "detail"),
        ["it names band n3 (1805 to 1880 MHz), and was heard on ARFCN 641280 (3619.2 MHz)"]
    );
    // The uplink is no place for a broadcast.
    assert_eq!(checks(&inspect(&[Cell { arfcn: 350_000, ..cell(1) }])), ["band-mismatch"]);
    assert!(checks(&inspect(&[Cell { arfcn: 376_000, ..cell(1) }])).is_empty());
}

#[test]
fn a_lure_takes_several_signs() {
    for (tac, fields, is_lure) in [
        (9, &[][..], false),
        (1, LOWEST, false),
        (1, BARE, false),
        (9, &[("q-RxLevMin", Some(-66))], false),
        (9, LOWEST, true),
        (9, BARE, true),
        (9, &[("q-QualMin", Some(-43))], true),
        (1, LOWEST_AND_BARE, true),
        (9, LOWEST_AND_BARE, true),
    ] {
        let odd = Cell { tac, fields, ..cell(9) };
        let run = inspect(&[cell(1), cell(2), odd, odd, cell(3), cell(1)]);
        let lures = run.records("finding").into_iter();
        let lures = Vec::from_iter(lures.map(|it| json!([it["check"], it["cell"], it["frame"]])));
        assert_eq!(lures, Vec::from_iter(is_lure.then(|| json!(["lure", "0x000000009", 3]))));
    }
}

#[test]
fn a_lure_is_one_only_beside_cells_that_differ() {
    let lure = Cell { tac: 9, fields: LOWEST_AND_BARE, ..cell(9) };
    assert!(checks(&inspect(&[lure, lure])).is_empty());
    // The only other cell also passes, with a TAC of its own and no other system information.
    let other = Cell { fields: BARE, ..cell(1) };
    assert_eq!(inspect(&[other, other, lure, lure]).column("finding", "cell"), ["0x000000009"]);
    let low = Cell { fields: LOWEST, ..lure };
    assert!(checks(&inspect(&[cell(1), cell(1), low, low])).is_empty());
    // Lab software has these settings by default.
    let lab = |number| Cell { fields: LOWEST_AND_BARE, ..cell(number) };
    assert!(checks(&inspect(&[lab(1), lure, lab(2)])).is_empty());
    // One maker's cells among another's, which come to light only later in the drive.
    let mixed = Vec::from_iter((1..=60).map(|at| if at % 7 == 0 { lab(at) } else { cell(at) }));
    assert!(checks(&inspect(&mixed)).is_empty());
    let lure = Cell { id: 999, pci: 999, ..lure };
    assert_eq!(checks(&inspect(&[&mixed[..30], &[lure], &mixed[30..]].concat())), ["lure"]);
    // A cell that is always there has its own TAC, but not a passing one.
    let indoor = Cell { tac: 9, fields: BARE, ..cell(9) };
    assert!(checks(&inspect(&[cell(1), indoor, cell(2)].repeat(20))).is_empty());

    // One with no TAC only aids another cell, and no phone can be drawn to it.
    let [usual, mut aid] = [cell(1), cell(2)].map(|it| it.entry());
    aid.tac = None;
    let usual = sample::varied(&[usual], 3, &[("q-RxLevMin", Some(-64))]);
    assert!(checks(&inspect_hex(&[usual, sample::varied(&[aid], 3, LOWEST_AND_BARE)])).is_empty());

    // Neither a harmless SIB1 afterwards, nor ever new identities, hide one.
    let harmless = Cell { tac: 1, fields: &[], ..lure };
    assert_eq!(checks(&inspect(&[cell(1), lure, harmless, cell(1)])), ["tac-changed", "lure"]);
    let rotating = [901, 902, 903].map(|id| Cell { id, ..lure });
    assert_eq!(checks(&inspect(&[&mixed[..4], &rotating].concat())), ["lure"; 3]);
}

#[test]
fn every_way_of_barring_flips() {
    const ACCESS: (&str, Option<i64>) = ("uac-BarringInfo", Some(0));
    const COMMON: (&str, Option<i64>) = ("uac-BarringForCommon", Some(0));
    const OWN: (&str, Option<i64>) = ("uac-BarringPerPLMN-List", Some(0));
    let details = |before: Fields, after: Fields| {
        inspect(&[before, after].map(|fields| Cell { fields, ..cell(1) }))
            .column("finding", "detail")
    };
    let cases: [(Fields, Fields, &str); 9] = [
        (&[], &[("cellReservedForOtherUse", Some(0))], "it is now reserved for other use"),
        (
            &[("cellReservedForFutureUse-r16", Some(0))],
            &[],
            "it is no longer reserved for future use",
        ),
        (
            &[("cellBarredNTN-r17", Some(1))],
            &[("cellBarredNTN-r17", Some(0))],
            "its cellBarredNTN-r17 was notBarred, and is now barred",
        ),
        (
            &[("cellBarredNTN-r17", Some(1))],
            &[],
            "its cellBarredNTN-r17 was notBarred, and is now absent",
        ),
        (&[], &[ACCESS, COMMON, ("accessCategory", Some(7))], "it now bars access category 7"),
        (&[ACCESS, COMMON], &[], "it no longer bars access category 1"),
        (
            &[ACCESS, COMMON, ("uac-BarringFactor", Some(15))],
            &[ACCESS, COMMON],
            "it changed how it bars access category 1",
        ),
        (
            &[],
            &[ACCESS, OWN, ("uac-ACBarringListType", Some(0))],
            "it now bars access categories 1 to 63",
        ),
        // The network's own entry, which bars nothing, stands in for the common list.
        (&[ACCESS, COMMON], &[ACCESS, COMMON, OWN], "it no longer bars access category 1"),
    ];
    for (before, after, detail) in cases {
        assert_eq!(details(before, after), [detail]);
    }
    // A set that nothing uses, one that is not there, and a list for another network bar nobody.
    assert!(details(&[], &[ACCESS]).is_empty());
    assert!(details(&[], &[ACCESS, COMMON, ("uac-barringInfoSetIndex", Some(2))]).is_empty());
    let others: Fields =
        &[ACCESS, OWN, ("plmn-IdentityIndex", Some(2)), ("uac-ACBarringListType", Some(0))];
    assert!(details(&[], others).is_empty());

    let reserved = Cell { fields: &[("cellReservedForOtherUse", Some(0))], ..cell(1) };
    assert_eq!(inspect(&[reserved]).column("cell", "barring"), [r#"["cellReservedForOtherUse"]"#]);
    Sandbox::new().pipe("sib1 inspect - --csv", &capture(&[(0, reserved)])).prints(",n3,reserved,");
}

#[test]
fn a_satellites_cell_has_a_list_of_tacs() {
    let message = |tacs: &[u32]| {
        let mut entry = cell(1).entry();
        (entry.tac, entry.tac_list) = (None, tacs.to_vec());
        sample::sample(&[entry], 256)
    };
    let run = inspect_hex(&[message(&[7, 8]), message(&[8, 7]), message(&[8, 9])]);
    assert_eq!(
        run.column("finding", "detail"),
        ["its TAC was 0x000007 0x000008, and is now 0x000008 0x000009"]
    );
    assert_eq!(run.column("cell", "tacs"), ["[8,9]"]);

    let sandbox = Sandbox::new();
    sandbox.write("in", hex::encode(message(&[7, 8])));
    for (tac, status) in [(7, 0), (8, 0), (9, 1)] {
        sandbox.write("cells.csv", format!("cell,tac\n0x1,{tac}\n"));
        sandbox.run("sib1 inspect in --inventory cells.csv --strict").exits(status);
    }
}

#[test]
fn a_change_names_its_fields_and_both_frames() {
    let (own, other) = (cell(1), Cell { fields: LOWEST, ..cell(1) });
    let heard = [own, own, other, other, own, other, own];
    let run = inspect(&heard);
    let summary = |record: &serde_json::Value| {
        json!([record["earlier_frame"], record["frame"], record["fields"]])
    };
    let level =
        |old, new| json!([{"path": "cellSelectionInfo.q-RxLevMin", "old": old, "new": new}]);
    let [changes, findings] =
        ["change", "finding"].map(|kind| Vec::from_iter(run.records(kind).iter().map(summary)));
    assert_eq!(changes, [json!([1, 3, level(-64, -70)])]);
    assert_eq!(findings, [json!([3, 5, level(-70, -64)])]);

    let sandbox = Sandbox::new();
    sandbox.write("in", capture(&heard.map(|cell| (0, cell))));
    sandbox
        .ok("sib1 inspect in")
        .prints("cellSelectionInfo.q-RxLevMin was -64, and is now -70")
        .prints("in, frame 5: cell 0x000000001 of 001-01: its SIB1 changed, and then changed back")
        .prints("came in frame 3");
    // One change is no finding.
    sandbox.write("in", capture(&[(0, own), (1, other)]));
    sandbox.ok("sib1 inspect in --strict").prints("q-RxLevMin").prints("no findings");
}

#[test]
fn each_intruder_is_cited_with_its_return() {
    let [own, first, second] = [&[][..], LOWEST, BARE].map(|fields| Cell { fields, ..cell(1) });
    let run = inspect(&[own, first, own, second, second, own, second, own]);
    assert_eq!(run.column("finding", "frame"), ["3"]);
    assert_eq!(run.column("change", "frame"), ["2", "4", "6"]);
    assert_eq!(run.column("change", "earlier_frame"), ["1", "3", "4"]);
    assert_eq!(run.column("change", "returns"), ["false", "false", "true"]);
}

#[test]
fn ever_new_sib1s_do_not_hide_the_cells_return() {
    let with = |value| sample::varied(&[cell(1).entry()], 3, &[("offsetToPointA", Some(value))]);
    let heard = [0, 0].into_iter().chain(1..40).chain([0]);
    assert_eq!(checks(&inspect_hex(&Vec::from_iter(heard.map(with)))), ["sib1-alternates"]);
}

#[test]
fn a_clock_is_no_change_and_endless_changes_are_counted() {
    let with = |name, value| sample::varied(&[cell(1).entry()], 3, &[(name, Some(value))]);
    let run = inspect_hex(&[1022, 1023, 0, 1022].map(|count| with("hyperSFN-r17", count)));
    assert!(run.records("change").is_empty() && checks(&run).is_empty());

    let run = inspect_hex(&Vec::from_iter((0..40).map(|at| with("offsetToPointA", at))));
    assert_eq!(run.records("change").len(), 16);
    assert_eq!(run.says("leaves out 23").column("cell", "changes"), ["39"]);
}

#[test]
fn several_files_can_be_one_drive() {
    let sandbox = Sandbox::new();
    let lure = Cell { tac: 9, fields: LOWEST, ..cell(9) };
    sandbox.write("a", capture(&[(0, cell(1)), (SECOND, cell(2))]));
    sandbox.write("b", capture(&[(2 * SECOND, lure)]));
    sandbox.write("c", capture(&[(3 * SECOND, Cell { pci: 5, ..cell(1) })]));
    sandbox.write("empty", capture(&[]));
    assert!(checks(&sandbox.ok("sib1 inspect a b c --json")).is_empty());

    let run = sandbox.ok("sib1 inspect a b c empty --together --json");
    assert_eq!(checks(&run), ["several-radios", "lure"]);
    assert_eq!(run.column("finding", "file"), ["c", "b"]);
    assert_eq!(run.column("cell", "file"), ["a", "a", "b"]);
    assert_eq!(run.column("summary", "findings"), ["0", "1", "1", "0"]);
    assert_eq!(run.column("summary", "cells"), ["2", "1", "1", "0"]);
    assert_eq!(run.stderr, "");

    sandbox.write("d", capture(&[(4 * SECOND, Cell { tac: 2, ..cell(2) })]));
    sandbox.ok("sib1 inspect a d --together").prints("differs from that of frame 2 of a");
    sandbox.ok("sib1 inspect d a --together").says("a starts before");
    sandbox.run("sib1 inspect empty empty --together").exits(3);
    let run = sandbox.run("sib1 inspect a missing --together").exits(2);
    assert!(!run.prints("incomplete: 1 input could not be read").stdout.contains("no findings"));
}

/// Unlike the drive of `sib1 synth`, this has odd cells, and goes round twice.
#[test]
fn a_drive_through_an_untidy_network_raises_nothing() {
    let road = Vec::from_iter((0..300).map(|at: u16| {
        let (tac, fields) = match at % 50 {
            // A tracking area of which only a corner is crossed.
            7 => (1000 + u32::from(at), &[][..]),
            19 => (u32::from(at / 20), LOWEST),
            31 => (u32::from(at / 20), BARE),
            _ => (u32::from(at / 20), &[][..]),
        };
        Cell { id: 0x1000 + u64::from(at), tac, pci: at % 30, arfcn: N3, fields }
    }));
    // At each border the phone goes back to the last cell once.
    let out = Vec::from_iter(road.windows(2).flat_map(|pair| [pair[0], pair[1]].repeat(2)));
    let back = Vec::from_iter(out.iter().rev().copied());
    for step in [40, 5 * SECOND, MINUTE] {
        let times = (0..).step_by(step as usize);
        let run = inspect_at(&Vec::from_iter(times.zip([&out[..], &back].concat())));
        assert_eq!((run.records("cell").len(), checks(&run)), (300, Vec::new()));
    }
    assert!(checks(&inspect(&[&road[..], &road, &road].concat())).is_empty());
}

/// The way back is through cells that are still in range, so only the way out tells the distance.
#[test]
fn errands_between_two_cells_with_one_pci_raise_nothing() {
    for pcis in [7, 12] {
        let road = Vec::from_iter((0..=2 * pcis).map(|at| Cell { pci: at % pcis, ..cell(at) }));
        let back = Vec::from_iter(road.iter().rev().copied());
        let errands = [&road[..], &back, &road, &back].concat();
        assert!(checks(&inspect(&errands)).is_empty(), "{pcis}");
        // A fake on a radio that has had other cells still shows.
        let fake = Cell { id: 99, ..road[0] };
        let run = inspect(&[&errands[..], &[fake, road[1], road[0]]].concat());
        assert_eq!(run.column("finding", "cell"), ["0x000000063"]);
    }
}

#[test]
fn the_example_fakes_raise_what_their_table_says() {
    let Some(rows) = shared::table("captures/fakes/SOURCES.tsv") else { return };
    assert!(rows.len() >= 6);
    for row in rows {
        let sandbox = Sandbox::new();
        for name in row["file"].split(' ') {
            let path = shared::path(&format!("captures/fakes/{name}")).unwrap();
            sandbox.write(name, std::fs::read(path).unwrap());
        }
        let expected = row["should raise"].trim_start_matches("with --together: ");
        let run = sandbox.ok(&format!("sib1 inspect {} --together --json", row["file"]));
        assert_eq!(checks(&run).join(", "), expected, "{}", row["file"]);
    }
}

#[test]
fn no_real_capture_raises_a_finding() {
    let Some(root) = shared::path("captures") else { return };
    let (sandbox, mut sib1) = (Sandbox::new(), 0);
    for dir in ["", "attach", "diag", "live", "made"] {
        for entry in root.join(dir).read_dir().unwrap() {
            let path = entry.unwrap().path();
            let is_table = path.extension().is_none_or(|it| it == "tsv" || it == "toml");
            // That one is made of attacks.
            if is_table || path.ends_with("verdicts.pcap") {
                continue;
            }
            let run = Run::of(sandbox.command("sib1 inspect --json").arg(&path), b"");
            assert_eq!(checks(&run), [""; 0], "{}", path.display());
            sib1 += run.records("sib1").len();
        }
    }
    assert!(sib1 > 800);
}
