//! `sib1 show`: pycrate judges its fields, and the rest is what it counts as distinct.

use fgauth_core::nr::per::{BitWriter, differences};
use fgauth_core::sib1::{Entry, Sib1, fields, sample};
use serde_json::{Value, json};

use crate::common::{Run, Sandbox, shared};
use crate::packets::{self, MIB};

fn entry(cell: &str) -> Entry {
    Entry::new(vec!["001-01".parse().unwrap()], Some(7), cell.parse().unwrap())
}

fn varied(changes: &[sample::Change<'_>]) -> Vec<u8> {
    sample::varied(&[entry("0x19b0")], 3, changes)
}

/// Runs `sib1 show` on one frame for each message, where three bytes are a MIB.
fn show(messages: &[&[u8]], options: &str) -> Run {
    let frame = |message: &&[u8]| {
        let dissector = if message.len() == 3 { "nr-rrc.bcch.bch" } else { "nr-rrc.bcch.dl.sch" };
        packets::exported(dissector, message)
    };
    let capture = packets::pcap(252, &Vec::from_iter(messages.iter().map(frame)));
    Sandbox::new().pipe(&format!("sib1 show - {options}"), &capture)
}

fn frames(run: &Run) -> Vec<String> {
    run.column("message", "frame")
}

/// What pycrate finds in `messages`, and in `random` more of its own making.
fn judged(messages: &[String], random: usize) -> Option<Vec<Value>> {
    let mut python = shared::tool("python3", &["-c", "import pycrate_asn1dir"])?;
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/judges/pycrate_fields.py"));
    let run = Run::of(python.arg(random.to_string()), messages.join("\n").as_bytes()).exits(0);
    Some(run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

#[test]
fn pycrate_finds_the_same_fields_in_real_generated_and_random_messages() {
    let tables =
        ["real", "generated"].map(|name| shared::table(&format!("vectors/sib1-{name}.tsv")));
    let [Some(real), Some(generated)] = tables else { return };
    let given = Vec::from_iter(real.iter().chain(&generated).map(|row| row["hex"].clone()));
    let Some(expected) = judged(&given, 200) else { return };
    let bytes = |case: &Value| hex::decode(case["hex"].as_str().unwrap()).unwrap();
    let messages = Vec::from_iter(expected.iter().map(bytes));
    let all = fgauth_core::text::joined(1..=messages.len(), ",");
    let messages = Vec::from_iter(messages.iter().map(Vec::as_slice));
    let shown =
        show(&messages, &format!("--json --strict --frame {all}")).exits(0).records("message");
    assert_eq!((shown.len(), expected.len()), (537, 537));
    for (ours, theirs) in shown.iter().zip(&expected) {
        assert_eq!([&ours["hex"], &ours["value"]], [&theirs["hex"], &theirs["value"]]);
    }
}

#[test]
fn pycrate_finds_the_same_fields_in_every_capture() {
    let Some(root) = shared::path("captures") else { return };
    let mut command = Sandbox::new().command("sib1 show --json");
    for dir in ["", "made", "live", "fakes", "diag"] {
        let files = root.join(dir).read_dir().unwrap().map(|file| file.unwrap().path());
        command.args(files.filter(|file| file.to_string_lossy().contains(".pcap")));
    }
    let mut shown = Run::of(command.current_dir(&root), b"").records("message");
    shown.retain(|message| message["reason"].is_null());
    let given = Vec::from_iter(shown.iter().map(|message| message["hex"].as_str().unwrap().into()));
    let Some(expected) = judged(&given, 0) else { return };
    assert!(shown.len() > 50 && shown.len() == expected.len(), "{}", shown.len());
    for (ours, theirs) in shown.iter().zip(&expected) {
        assert_eq!(ours["value"], theirs["value"], "{}", ours["file"]);
    }
}

#[test]
fn padding_and_counters_make_no_message_distinct() {
    let (plain, lower) = (varied(&[]), varied(&[("q-RxLevMin", Some(-60))]));
    let padded = [&plain[..], &[0xff; 9]].concat();
    let [early, late] = [1, 2].map(|count| varied(&[("hyperSFN-r17", Some(count))]));
    let (later_mib, barred) = ([MIB[0] + 2, MIB[1], MIB[2]], [MIB[0], MIB[1], MIB[2] & !4]);
    let messages: [&[u8]; 9] =
        [&MIB, &plain, &later_mib, &padded, &lower, &plain, &early, &late, &barred];
    let run = show(&messages, "--json").exits(0);
    assert_eq!(frames(&run), ["1", "2", "5", "7", "9"]);
    assert_eq!([&run.summary()["shown_mib"], &run.summary()["shown_sib1"]], [2, 3]);

    let run = show(&messages, "--json --frame 3 --frame 4").exits(0);
    assert_eq!(run.column("message", "hex"), [hex::encode(later_mib), hex::encode(&plain)]);
    show(&messages, "--frame 10").exits(3).says("no MIB or SIB1 in frame 10; it has 9 frames");
}

#[test]
fn a_new_signature_makes_no_message_distinct_but_a_missing_one_does() {
    let sandbox = Sandbox::with_pkg();
    let signed = || sandbox.ok("sib1 sign sib1.hex -o - --pkg pkg").stdout;
    let (first, second) = (signed(), signed());
    assert_ne!(first, second);
    let input = [&first, &second, packets::SIB1_HEX].concat();
    let run = sandbox.pipe("sib1 show - --json", input.as_bytes()).exits(0);
    assert_eq!(frames(&run), ["1", "3"]);
    assert_eq!(run.column("message", "hex")[0], first.trim());
    sandbox.pipe("sib1 show -", input.as_bytes()).prints("a signature block, not checked");
}

#[test]
fn a_cell_gets_its_own_mib_and_no_guess() {
    let [ours, theirs] = ["0x19b0", "0xabc"].map(|cell| sample::sample(&[entry(cell)], 3));
    let barred = [MIB[0], MIB[1], MIB[2] & !4];
    let alone = show(&[&MIB, &MIB, &ours, &barred, &ours], "--json --cell 0x19b0").exits(0);
    assert_eq!(frames(&alone), ["1", "3", "4"]);
    let in_turns: [&[u8]; 4] = [&barred, &theirs, &MIB, &ours];
    let crowded = show(&in_turns, "--json --cell 0x19b0").exits(0).says("none of its MIBs");
    assert_eq!(frames(&crowded), ["4"]);
    show(&in_turns, "--cell 0x5").exits(3).says("no SIB1 of cell 0x000000005");
    show(&[&MIB], "").exits(0).prints("cellBarred: notBarred");
}

/// The bits of PLMN 001-01, cell 0x19b0 and `notReserved`, each with its size.
const ENTRY: [(u64, u32); 4] = [(0x1001, 13), (0x01, 9), (0x19b0, 36), (1, 1)];

/// A SIB1 of one satellite cell and nothing else, whose entry has one group of additions.
fn with_addition(number: u32, group: &[u8]) -> Vec<u8> {
    let mut out = BitWriter::default();
    let header = [(0b01, 2), (0, 11), (0, 6), (0b100, 3), (0, 4)];
    let additions = [(u64::from(number) - 1, 7), (1, number), (group.len() as u64, 8)];
    header
        .into_iter()
        .chain(ENTRY)
        .chain(additions)
        .for_each(|(value, size)| out.bits(value, size));
    group.iter().for_each(|&byte| out.bits(byte.into(), 8));
    out.finish()
}

fn first_entry(run: &Run) -> Value {
    run.records("message")[0]["value"]["cellAccessRelatedInfo"]["plmn-IdentityInfoList"][0].clone()
}

#[test]
fn a_list_of_tacs_is_read() {
    let message = with_addition(2, &[0x84, 0, 0, 0x1c, 0, 0, 0x20]);
    assert_eq!(Sib1::decode(&message).unwrap().entries()[0].tacs(), [7, 8]);
    let entry = first_entry(&show(&[&message], "--json").exits(0));
    assert_eq!(entry["trackingAreaList-r17"], json!(["000007", "000008"]));
    show(&[&message], "").prints("trackingAreaList-r17: [0x000007, 0x000008] (7, 8)");
}

#[test]
fn what_cannot_be_read_is_shown_as_such() {
    let newer = with_addition(9, &[0xab, 0xcd]);
    let run = show(&[&newer], "--json --strict").exits(0).says("marks 1 extension newer");
    assert_eq!(
        first_entry(&run)["_unknown"],
        json!([{"extension": 9, "hex": "abcd", "error": null}])
    );
    show(&[&newer], "").prints("_unknown: unknown extension 9: abcd");

    // One entry, then one SI message of a SIB whose type is the third addition.
    let mut out = BitWriter::default();
    let header = [(0b01, 2), (0b001_0000_0000, 11), (0, 6), (0, 3), (0, 4)];
    let scheduling = [(0, 4), (0, 5), (0, 4), (0, 5), (0, 2), (0b1000_0010, 8), (0, 4)];
    [&header[..], &ENTRY, &scheduling]
        .concat()
        .into_iter()
        .for_each(|(bits, size)| out.bits(bits, size));
    show(&[&out.finish()], "").prints("type._unknown: unknown extension 3\n");

    let cut = with_addition(2, &[0x84, 0, 0, 0x1c]);
    assert_eq!(Sib1::decode(&cut).unwrap().entries()[0].tacs(), [0; 0]);
    show(&[&cut], "--strict").exits(1).prints(
        "damaged extension 2 (the message ends at bit 30, in trackingAreaList-r17): 8400001c",
    );
    let overlong = show(&[&with_addition(1, &[0x80, 0x55])], "--json").says("more follows");
    assert_eq!(first_entry(&overlong)["iab-Support-r16"], "true");
    assert_eq!(first_entry(&overlong)["_unknown"][0]["hex"], "8055");

    let open_ended = [&varied(&[("nonCriticalExtension", Some(0))])[..], &[0xff]].concat();
    show(&[&open_ended], "").exits(0).prints("_unknown: unknown fields to the end of the message");
}

#[test]
fn a_malformed_message_is_shown_up_to_its_fault() {
    let cut = &varied(&[])[..20];
    let run = show(&[cut, cut], "--json").exits(0).says("frame 1: the SIB1 does not decode");
    let [record] = &run.records("message")[..] else { panic!("{}", run.stdout) };
    assert_eq!(record["value"], Value::Null);
    assert_eq!(record["partial"]["cellSelectionInfo"]["q-RxLevMin"], -70);
    assert_eq!(record["reason"], Sib1::decode(cut).unwrap_err().to_string());
    show(&[cut], "--strict").exits(1).prints("  malformed: the message ends at bit");
}

#[test]
fn differences_name_each_field_once_and_in_order() {
    let changes = [
        ("q-RxLevMin", Some(-60)),
        ("q-RxLevMinOffset", Some(2)),
        ("connEstFailureControl", None),
        ("sib-MappingInfo", Some(1)),
        ("nAndPagingFrameOffset", Some(1)),
    ];
    let [old, new] = [&[][..], &changes].map(|changes| fields::sib1(&varied(changes)).unwrap());
    assert_eq!(
        Vec::from_iter(differences(&old, &new).iter().map(ToString::to_string)),
        [
            "cellSelectionInfo.q-RxLevMin was -70, and is now -60",
            "cellSelectionInfo.q-RxLevMinOffset was absent, and is now 2",
            "connEstFailureControl was {connEstFailCount: n1, connEstFailOffsetValidity: s30, \
             connEstFailOffset: 1}, and is now absent",
            "si-SchedulingInfo.schedulingInfoList[0].sib-MappingInfo[1] was absent, and is now \
             {type: sibType2, valueTag: 0}",
            "servingCellConfigCommon.downlinkConfigCommon.pcch-Config.nAndPagingFrameOffset was \
             oneT, and is now {halfT: 0}",
        ]
    );
}
