//! Captures of NGAP, real and made here, with tshark as the judge.

use std::path::Path;

use super::*;

/// Frame, MCC, MNC, routing indicator and scheme output of each SUCI, where it is first seen.
type Identity = (u64, u16, u16, String, String);

fn by_tshark(capture: &Path) -> Option<Vec<Identity>> {
    let mut tshark = shared::tool("tshark", &["--version"])?;
    tshark
        .arg("-r")
        .arg(capture)
        .args(["-o", r#"uat:user_dlts:"User 5 (DLT=152)","ngap","0","","0","""#]);
    let options = "-o nas-5gs.null_decipher:TRUE -o sctp.reassembly:TRUE -Y \
                   ngap&&nas_5gs.mm.suci.scheme_id -T json -x --no-duplicate-keys";
    let frames: Vec<Value> =
        serde_json::from_slice(&Run::of(tshark.args(options.split(' ')), b"").exits(0).bytes)
            .unwrap();
    fn collect(tree: &Value, frame: u64, found: &mut Vec<Identity>) {
        let field = |name: &str| tree[format!("nas_5gs.mm.suci.{name}")].as_str();
        if let Some(routing) = field("routing_indicator") {
            let output =
                field("msin").or(tree["nas_5gs.mm.suci.scheme_output_raw"][0].as_str()).unwrap();
            let [mcc, mnc] = ["e212.mcc", "e212.mnc"].map(|name| text(tree, name).parse().unwrap());
            if !found
                .iter()
                .any(|seen| (seen.1, seen.2, &*seen.3, &*seen.4) == (mcc, mnc, routing, output))
            {
                found.push((frame, mcc, mnc, routing.into(), output.into()));
            }
        }
        let fields = tree.as_object().into_iter().flat_map(|fields| fields.values());
        fields
            .chain(tree.as_array().into_iter().flatten())
            .for_each(|inner| collect(inner, frame, found));
    }
    let mut found = Vec::new();
    for layers in frames.iter().map(|frame| &frame["_source"]["layers"]) {
        collect(layers, text(&layers["frame"], "frame.number").parse().unwrap(), &mut found);
    }
    Some(found)
}

fn identities(run: &Run) -> Vec<Identity> {
    let identity = |record: &Value| {
        let fields: Vec<_> = text(record, "suci").split('-').collect();
        (
            record["frame"].as_u64().unwrap(),
            fields[2].parse().unwrap(),
            fields[3].parse().unwrap(),
            fields[4].into(),
            fields[7].into(),
        )
    };
    run.records("suci").iter().map(identity).collect()
}

#[test]
fn real_captures_give_the_same_identities_as_tshark() {
    for (name, count, repeats) in [
        ("ngap-152-amarisoft-ue.pcap", 1, 1),
        ("ngap-3ue-eth.pcap", 3, 3),
        ("ngap-free5gc-sll.pcapng", 1, 1),
        ("srsproj-2023-11-gnb_ngap.pcap", 1, 0),
        ("ueransim-rls-sll.pcap", 1, 3),
    ] {
        let Some(path) = shared::path(&format!("captures/{name}")) else { return };
        let run = Sandbox::new()
            .pipe("suci scan - --json", &std::fs::read(&path).unwrap())
            .exits(0)
            .says("null scheme");
        let summary = &run.records("summary")[0];
        assert_eq!(
            [&summary["sucis"], &summary["null"], &summary["repeats"]],
            [count, count, repeats],
            "{name}"
        );
        let Some(expected) = by_tshark(&path) else { return };
        let mut found = identities(&run);
        // tshark knows no RLS, in which a SUCI is seen before NGAP carries it.
        if name.contains("rls") {
            assert!(found[0].0 < expected[0].0);
            found[0].0 = expected[0].0;
        }
        assert_eq!(found, expected, "{name}");
    }
}

fn with_per_length(value: &[u8]) -> Vec<u8> {
    let long = (0x8000 | value.len() as u16).to_be_bytes();
    [&long[usize::from(value.len() < 128)..], value].concat()
}

/// An Initial UE Message with a Registration Request for this identity.
fn registration(identity: &str) -> Vec<u8> {
    let nas = hex::decode(format!("7e004179{:04x}{identity}", identity.len() / 2)).unwrap();
    let elements =
        [b"\0\0\x02\0\x55\0\x02\0\x01\0\x26\0", &with_per_length(&with_per_length(&nas))[..]]
            .concat();
    [b"\0\x0f\x40", &with_per_length(&elements)[..]].concat()
}

/// A capture of raw IP. Each packet is a list of DATA chunks: flags, TSN and data.
fn capture(packets: &[&[(u8, u32, &[u8])]]) -> Vec<u8> {
    let mut file = hex::decode("d4c3b2a1020004000000000000000000ffff000065000000").unwrap();
    for chunks in packets {
        let mut sctp = hex::decode("9c40960c0000000100000000").unwrap();
        for (flags, tsn, data) in *chunks {
            let header = format!("00{flags:02x}{:04x}{tsn:08x}000100000000003c", 16 + data.len());
            sctp.extend(hex::decode(header).unwrap().iter().chain(*data));
            sctp.resize(sctp.len().next_multiple_of(4), 0);
        }
        let length = 20 + sctp.len() as u32;
        file.extend([0, 0, length, length].map(u32::to_le_bytes).as_flattened());
        file.extend(
            hex::decode(format!("4500{length:04x}0000000040840000c0000201c0000202")).unwrap(),
        );
        file.extend(sctp);
    }
    file
}

#[test]
fn bundled_and_split_messages_are_read_and_opened() {
    let sandbox = with_keys(&[("a", "a"), ("b", "b"), ("pq", "mlkem1024")]);
    let [null, a, b, pq] = ["--null", "--key 1=a.pub", "--key 2=b.pub", "--key 3=pq.pub"]
        .map(|key| registration(&conceal(&sandbox, &format!("{key} --format nas --routing 012"))));
    let (head, tail) = pq.split_at(1400);
    let bundle = [(3, 1, &null[..]), (3, 2, &a), (3, 3, &b)];
    sandbox.write(
        "n2.pcap",
        capture(&[&bundle, &[(2, 4, head)], &[(1, 5, tail), (3, 6, &a)], &[(2, 4, head)]]),
    );

    let scan = "suci scan n2.pcap --key 1=a.pem --key 3=pq.pem";
    let run = sandbox.ok(&format!("{scan} --json")).says("1 subscriber used the null scheme");
    let records = run.records("suci");
    let found: Vec<_> =
        records.iter().map(|record| (record["supi"].as_str(), record["exposed"] == true)).collect();
    assert_eq!(
        found,
        [(Some(IMSI), true), (Some(IMSI), false), (None, false), (Some(IMSI), false)]
    );
    assert_eq!(records[2]["reason"], "no-key");
    assert_eq!(run.records("summary")[0]["loose_pieces"], 0);
    sandbox
        .run(&format!("{scan} --strict"))
        .exits(1)
        .prints("1 null, 2 deconcealed, 1 with no key, 0 failed");

    sandbox.ok("suci keygen --scheme b -o wrong.pem");
    sandbox
        .run(&format!("{scan} --key 2=wrong.pem"))
        .exits(1)
        .says("frame 1: the SUCI does not open");
    sandbox
        .pipe("suci scan - --key pq.pem", &capture(&[&[(1, 0, tail)], &[(2, u32::MAX, head)]]))
        .exits(0)
        .prints(IMSI);
    sandbox.pipe("suci scan -", &capture(&[&[(2, 4, head)]])).exits(3).says("1 fragment could not");

    let Some(expected) = by_tshark(&sandbox.path("n2.pcap")) else { return };
    assert_eq!(identities(&run), expected);
}

#[test]
fn a_capture_with_nothing_or_with_damage_says_so() {
    let sandbox = Sandbox::new();
    let [guti, good] = ["f200f110010040c0000001", "0100f110f0ff00001032547698"].map(registration);
    let scan = |capture: &[u8]| sandbox.pipe("suci scan -", capture);
    scan(&capture(&[])).exits(3).says("holds no NGAP");
    scan(&capture(&[&[(3, 1, &guti)]])).exits(3).says("holds no SUCI");
    scan(&capture(&[&[(3, 1, &good[..20])], &[(3, 2, &good)]]))
        .exits(2)
        .says("frame 1: ")
        .prints(IMSI);
    let whole = capture(&[&[(3, 1, &good)], &[(3, 2, &guti)]]);
    scan(&whole[..whole.len() - 9]).exits(0).says("breaks off").prints(IMSI);
}
