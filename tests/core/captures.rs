//! Captures that real base stations, phones and an independent implementation wrote.

mod diag;
mod reassembly;

use crate::common::{Sandbox, shared};
use crate::packets::records;

const PLMNS: &str = "001-01 208-93 231-06";

#[test]
fn the_verdicts_capture_gives_exactly_its_table_on_every_engine_and_thread_count() {
    let sandbox = Sandbox::new();
    let Some((table, ())) =
        shared::table("captures/verdicts.tsv").zip(sandbox.fetch("verdicts.pcap"))
    else {
        return;
    };
    sandbox.write("seed", hex::encode((0..32).collect::<Vec<u8>>()));
    sandbox.ok("pkg setup --pkg pkg --plmn 001-01 --no-passphrase --seed-file seed");
    sandbox.ok("pkg export --pkg pkg -o anchor.bin --format usim");
    for options in ["--engine fourqlib --threads 1", "--engine portable --threads 3", ""] {
        let run =
            sandbox.run(&format!("sib1 verify in --trust anchor.bin --json {options}")).exits(1);
        for field in ["frame", "verdict"] {
            assert_eq!(
                run.column("sib1", field),
                table.iter().map(|row| &*row[field]).collect::<Vec<_>>()
            );
        }
        assert_eq!(run.column("sib1", "mib")[..2], ["not-captured", "matched"]);
        assert_eq!(
            (
                run.summary()["verdicts"].as_object().unwrap().len(),
                &run.summary()["verdicts"]["revoked"]
            ),
            (16, &0.into())
        );
    }
    sandbox
        .run("sib1 verify --trust anchor.bin in")
        .exits(1)
        .prints("the message ends at bit 318, in servingCellConfigCommon.")
        .prints("FAILED: 19 of 28");
}

#[test]
fn every_capture_has_its_counts_and_verifies_once_signed() {
    let Some(sources) = shared::table("captures/SOURCES.tsv") else { return };
    let sandbox = Sandbox::new();
    sandbox.add_pkg("pkg", PLMNS, "anchor.toml");
    for source in sources.iter().filter(|source| source["file"] != "verdicts.pcap") {
        let (name, sib1) = (&source["file"], source["SIB1"].parse::<usize>().unwrap());
        sandbox.fetch(name);
        let inspected =
            sandbox.run("sib1 inspect in --json --strict").exits(if sib1 == 0 { 3 } else { 0 });
        assert_eq!(
            ["frames", "mib", "sib1"].map(|field| inspected.summary()[field].to_string()),
            ["frames", "MIB", "SIB1"].map(|column| &*source[column]),
            "{name}"
        );
        if sib1 == 0 {
            sandbox
                .run("sib1 verify in --trust anchor.toml")
                .exits(3)
                .says("has no NR SIB1; it holds");
            sandbox.run("sib1 sign in -o none --pkg pkg").exits(3);
            continue;
        }
        assert_eq!(
            sandbox.run("sib1 verify in --trust anchor.toml --json").exits(1).verdicts(),
            vec!["unsigned"; sib1],
            "{name}"
        );
        if name.contains("f1ap") {
            sandbox.run("sib1 sign in -o none --pkg pkg").exits(2).says("--mib-from");
            continue;
        }
        sandbox.ok("sib1 sign in -o out --pkg pkg --force");
        let verified = sandbox.ok("sib1 verify out --trust anchor.toml --json");
        assert_eq!(verified.verdicts(), vec!["valid"; sib1], "{name}");
        assert_eq!(
            verified.column("sib1", "mib"),
            vec![if source["MIB"] == "0" { "not-covered" } else { "matched" }; sib1],
            "{name}"
        );
        assert_eq!(
            verified.column("sib1", "radio"),
            vec![
                if name.contains("scat") || name.contains("qcsuper") {
                    "matched"
                } else {
                    "not-covered"
                };
                sib1
            ],
            "{name}"
        );

        let (before, after) = (sandbox.read("in"), sandbox.read("out"));
        if before.starts_with(b"\xd4\xc3") {
            let growth = records(&before)
                .into_iter()
                .zip(records(&after))
                .filter(|(old, new)| old != new)
                .map(|(old, new)| new.len() - old.len());
            assert_eq!(
                (growth.collect::<Vec<_>>(), &before[..24]),
                (vec![111; sib1], &after[..24]),
                "{name}"
            );
        }
    }
    assert!(!sandbox.path("none").exists());
}

#[test]
fn no_real_capture_is_taken_for_incomplete() {
    let sandbox = Sandbox::new();
    for folder in ["", "attach", "diag", "fakes", "live", "made"] {
        let Some(folder) = shared::path(&format!("captures/{folder}")) else { return };
        let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        let files: Vec<_> = files.filter(|path| path.to_string_lossy().contains(".pcap")).collect();
        for command in ["sib1 inspect --json", "suci scan --json"] {
            let run = crate::Run::of(sandbox.command(command).args(&files), b"");
            assert_eq!(
                run.column("summary", "incomplete"),
                vec!["null"; files.len()],
                "{}",
                run.stderr
            );
        }
    }
}

#[test]
fn a_capture_without_sib1_says_what_it_holds() {
    let sandbox = Sandbox::with_pkg();
    for (name, holds) in [
        ("ngap-152-amarisoft-ue.pcap", "14 NGAP"),
        ("scat-gsmtapv3-draft.pcap", "LTE"),
        ("srs4g-header-only.pcap", "no frames"),
        ("made/qcsuper-2.1.4-logv8-mibonly.pcap", "8 MIB"),
    ] {
        let Some(()) = sandbox.fetch(name) else { return };
        sandbox.run("sib1 verify in --trust anchor.toml").exits(3).says(holds).says("F1AP capture");
    }
    // With several inputs it carries on, and the worst status wins.
    sandbox.run("sib1 verify in sib1.hex --trust anchor.toml").exits(1);
    sandbox
        .run("sib1 verify missing in sib1.hex --trust anchor.toml")
        .exits(2)
        .prints("1 unsigned");
    sandbox.run("sib1 verify in sib1.hex --trust anchor.toml --allow unsigned").exits(3);
}

#[test]
fn f1ap_gives_the_mib_the_pci_and_the_ssbs_frequency() {
    let sandbox = Sandbox::with_pkg();
    let Some(()) = sandbox.fetch("oai-du-f1ap-sll.pcap") else { return };
    let cell = sandbox.ok("sib1 inspect in --json").records("cell").remove(0);
    assert_eq!(
        (&cell["radios"], &cell["barred"], &cell["band"]),
        (&serde_json::json!([{"pci": 0, "ssb_arfcn": 641_280}]), &false.into(), &78.into())
    );

    sandbox.fetch("srsproj-2024-03-gnb_f1ap.pcap");
    std::fs::rename(sandbox.path("in"), sandbox.path("f1ap")).unwrap();
    sandbox.fetch("srsproj-2024-03-gnb_mac.pcap");
    sandbox.ok("sib1 sign in -o out --pkg pkg --mib-from f1ap");
    let block = &sandbox.ok("sib1 inspect out --json").records("sib1")[0]["block"];
    assert_eq!(
        (&block["mib"], &block["pci"], &block["ssb_arfcn"]),
        (&"006606".into(), &1.into(), &368_410.into())
    );
    sandbox
        .run("sib1 verify out --trust anchor.toml --require mib")
        .exits(1)
        .prints("not-captured");
    sandbox.run("sib1 sign in -o other --pkg pkg --mib-from in").exits(2).says("has no MIB");
}

#[test]
fn tshark_reads_signed_captures_with_right_checksums() {
    let sandbox = Sandbox::new();
    sandbox.add_pkg("pkg", PLMNS, "anchor.toml");
    let fields = "-o ip.check_checksum:TRUE -o udp.check_checksum:TRUE -T fields -e \
                  ip.checksum.status -e udp.checksum.status -e udp.checksum";
    for (name, filter, count, expected) in [
        ("ueransim-rls-3.2.0.pcapng", "udp.length==233", 29, "1\t1\t"),
        ("ueransim-rls-sll.pcap", "udp.length==233", 9, "1\t1\t"),
        // Its producer writes constants, and they stay.
        ("made/scat-2.1.2-gsmtapv3.pcapng", "udp.length>200", 2, "0\t0\t0xffff"),
    ] {
        let Some(()) = sandbox.fetch(name) else { return };
        sandbox.ok("sib1 sign in -o out --pkg pkg --force");
        let Some(printed) = sandbox.tshark(&format!("-r out -Y {filter} {fields}")) else { return };
        assert_eq!(
            printed.lines().filter(|line| line.starts_with(expected)).count(),
            count,
            "{name}: {printed}"
        );
    }
}
