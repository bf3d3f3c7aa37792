//! The report and the annotated copy of `sib1 inspect`.

use crate::common::Sandbox;
use crate::packets::{self, SIB1_HEX, exported, sib1};
use crate::reports::{in_order, words};

/// Our cell signs in `signed`, and then does not in `sib1.hex`.
fn cell_that_stops_signing() -> Sandbox {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("in", packets::broadcasts([0, 160]));
    sandbox.ok("sib1 sign in -o signed --pkg pkg");
    sandbox.write("sib1.hex", format!("# Line 2 is this file's first packet.\n{SIB1_HEX}"));
    sandbox
}

#[test]
fn the_report_opens_with_its_findings_and_tells_them_from_cells_that_never_sign() {
    let sandbox = Sandbox::new();
    sandbox.synth("drive", include_str!("../../configs/scenario-attacks.toml"));
    sandbox.write("<b>.csv", include_str!("../../configs/cells.csv"));
    let run = sandbox.ok("sib1 inspect drive.pcap --inventory <b>.csv --report page --json");
    let page = sandbox.text("page");
    assert!(!["<b>", "<script", "src=", "href="].iter().any(|it| page.contains(it)));
    let (text, findings) = (words(&page), run.records("finding"));
    let conclusion = format!("Cells and findings ✕ {} findings among 3 cells", findings.len());
    assert!(text.starts_with(&conclusion), "{text}");
    in_order(
        &text,
        &[
            "✕ signing-stopped, of high severity, in 1 cell: 0x0000019b1",
            "▲ several-radios, of medium",
            "○ 1 cell that never signed",
            "Inputs drive.pcap 4677 frames",
            "--inventory &lt;b&gt;.csv",
            "no signature was checked",
            "2026-01-01 00:00:00",
            "cell 0x0000019b1 of 001-01",
            "○ signed, not verified",
            "▲ unsigned 50",
            "✕ signing-stopped",
            "cell 0x0000019b2 of 001-01",
            "○ unsigned 750",
            "Innocent explanations radio-shared two cells",
        ],
    );
    for finding in findings {
        in_order(&text, &[&format!("drive.pcap, frame {}: ", finding["frame"])]);
    }
    sandbox.run("sib1 inspect drive.pcap --report page").exits(2).says("--force");
    sandbox.run("sib1 inspect drive.pcap --report - --annotate -").exits(2).says("both name");
}

#[test]
fn one_lure_among_a_thousand_cells_is_all_that_is_unfolded() {
    let sandbox = Sandbox::new();
    let drive = "duration = '1000s'\nperiod = '1s'\nmib = false\n[drive]\ncells = 1000\n";
    sandbox.synth("many", &format!("{drive}[[attack]]\nkind = 'lure'\nat = '500s'"));
    sandbox.ok("sib1 inspect many.pcap --report page");
    let page = sandbox.text("page");
    let (unfolded, folded) = page.split_once("<details class=\"group\">").unwrap();
    assert_eq!([unfolded, folded].map(|part| part.matches("<h3>").count()), [1, 1000]);
    assert!(unfolded.contains("cell 0x0fa4e0001") && page.len() < 1 << 20);
}

#[test]
fn what_was_not_looked_into_never_reads_as_no_findings() {
    let sandbox = cell_that_stops_signing();
    let cut = [sib1(), sib1()[..40].into()].map(|it| exported("nr-rrc.bcch.dl.sch", &it));
    sandbox.write("cut", packets::pcap(252, &cut));
    sandbox.write("empty", "");
    for (inputs, status, opening) in [
        ("in", 0, "○ no findings among 1 cell"),
        ("cut", 0, "▲ INCOMPLETE: 1 of 1 input"),
        ("in missing", 2, "▲ INCOMPLETE: 1 of 2 inputs"),
        ("empty", 3, "▲ nothing to check"),
        ("signed in", 0, "○ no findings among 2 cells"),
        ("signed in --together", 0, "✕ 1 finding among 1 cell"),
    ] {
        sandbox.run(&format!("sib1 inspect {inputs} --report page --force")).exits(status);
        let text = words(&sandbox.text("page"));
        assert!(text.starts_with(&format!("Cells and findings {opening}")), "{inputs}: {text}");
    }
    sandbox
        .ok("sib1 inspect cut")
        .prints("incomplete: 1 SIB1 did not decode; 0 findings in the rest");
    sandbox.write("cut.hex", hex::encode(&sib1()[..40]));
    sandbox.ok("sib1 inspect cut.hex").prints("incomplete: 1 SIB1 did not decode");
    sandbox.run("sib1 inspect in missing --annotate copy").exits(2).says("no annotated copy");
    assert!(!sandbox.path("copy").exists());
}

#[test]
fn tshark_shows_a_finding_on_its_own_frame_of_its_own_input() {
    let sandbox = cell_that_stops_signing();
    let piped = sandbox.read("signed");
    sandbox.pipe("sib1 inspect - sib1.hex in --together --annotate copy", &piped).exits(0);
    let fields = "-T fields -e frame.comment";
    let Some(printed) = sandbox.tshark(&format!("-r copy {fields}")) else { return };
    let found =
        Vec::from_iter(printed.lines().map(|it| it.contains("fgauth: signing-stopped (high)")));
    assert_eq!(found, [false, false, true, false, false]);

    // A later run drops the comments of an earlier one. Each section is a receiver of its own.
    sandbox.ok("sib1 inspect copy --annotate again");
    assert_eq!(sandbox.tshark(&format!("-r again {fields}")).unwrap(), "\n".repeat(5));
}

#[test]
fn a_finding_that_is_made_at_the_end_reaches_its_earlier_frame() {
    let sandbox = Sandbox::new();
    let Some(()) = sandbox.fetch("fakes/lure.pcap") else { return };
    let findings = sandbox.ok("sib1 inspect in --annotate copy --json").records("finding");
    let lure = findings.iter().find(|finding| finding["check"] == "lure").unwrap();
    let filter = "-Y frame.comment~\"^fgauth:.lure\" -T fields -e frame.number";
    let Some(frames) = sandbox.tshark(&format!("-r copy {filter}")) else { return };
    assert_eq!(frames.trim(), lure["frame"].to_string());
}
