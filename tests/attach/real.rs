//! Public captures, against answers that other tools gave.

use super::*;

#[test]
fn every_row_of_the_vectors() {
    let Some(rows) = shared::table("vectors/attach.tsv") else { return };
    for row in &rows {
        let cell = |name: &str| row.get(name).map(String::as_str).filter(|text| !text.is_empty());
        let files: Vec<_> = row["files"].split(',').collect();
        let sims = format!("supi,k,opc\nimsi-{},{},{}\n", row["supi"], row["k"], row["opc"]);
        let Some(sandbox) = with_captures(&sims, &files) else { return };
        let keys = if cell("k").is_some() { "--sims sims.csv" } else { "" };
        let run = audit(
            &sandbox,
            &format!("{} {keys} --show-keys", files.join(" ").replace("attach/", "")),
        );

        let ues = run.records("ue");
        assert_eq!(
            ues.len(),
            rows.iter().filter(|other| other["files"] == row["files"]).count(),
            "{}",
            run.stdout
        );
        let ue = ues.iter().find(|ue| ue["supi"] == format!("imsi-{}", row["supi"])).unwrap();
        let bad_frames =
            run.records("bad-mac").iter().map(|bad| bad["frame"].to_string()).collect::<Vec<_>>();
        assert_eq!(bad_frames.join(","), cell("bad_frames").unwrap_or(""), "{}", row["files"]);
        for (column, expected) in row.iter().filter(|(_, expected)| !expected.is_empty()) {
            let found = match column.as_str() {
                "files" | "supi" | "k" | "opc" | "bad_frames" => continue,
                "suci_scheme_id" => &ue["scheme_id"],
                "nas_macs" | "pdcp_macs" => &ue[column]["valid"],
                _ => &ue[column],
            };
            let found = match found {
                Value::Bool(on) => if *on { "on" } else { "off" }.into(),
                other => other.to_string().replace('"', ""),
            };
            assert_eq!(&found, expected, "`{column}` in {ue}");
        }
        if cell("k").is_some() {
            assert_eq!(
                [&ue["nas_macs"]["unchecked"], &ue["pdcp_macs"]["unchecked"]],
                [0, 0],
                "{ue}"
            );
        }
        run.exits(i32::from(!bad_frames.is_empty()));
    }
}

#[test]
fn a_count_that_is_used_twice_is_found_with_keys_and_without() {
    let sims = "k,opc\n0c0a34601d4f07677303652c0462535b,63bfa50ee6523365ff14c1f45f88737d\n";
    let Some(sandbox) = with_captures(sims, &["attach/oai5gc-slicing-mixed.pcap"]) else { return };
    for keys in ["", "--sims sims.csv"] {
        let run = audit(&sandbox, &format!("oai5gc-slicing-mixed.pcap {keys}")).exits(0);
        let findings = run.records("finding");
        let reuses = findings.iter().filter(|finding| finding["check"] == "count-reused");
        assert_eq!(Vec::from_iter(reuses.map(|finding| &finding["frame"])), [232, 326]);
        let missing = json!(["challenge", "nas-security-mode", "radio", "lost"]);
        has(
            &run.records("ue")[2],
            json!({"nas_macs": macs(0, 0, 4), "nas_cipher": null, "exposed": true}),
        );
        assert_eq!(
            run.records("ue")[2]["missing"].as_array().unwrap()[..3],
            missing.as_array().unwrap()[..3]
        );
    }
}

#[test]
fn with_no_keys_it_reports_and_does_not_look_passed() {
    let Some(sandbox) = with_captures("", &["attach/srs4g-mac-nr-userplane.pcap"]) else { return };
    let run = audit(&sandbox, "srs4g-mac-nr-userplane.pcap")
        .exits(0)
        .says("20 MACs could not be checked");
    let findings = ["null-scheme", "null-ciphering", "up-integrity-off"];
    has(
        &only_ue(&run),
        json!({"findings": findings, "nas_macs": macs(0, 0, 8), "pdcp_macs": macs(0, 0, 12), "drb_pdus": 44}),
    );
    has(&run.records("audit")[0], json!({"result": "not-checked"}));
    assert!(run.records("finding").iter().all(|finding| finding["benign"].is_string()));
    sandbox.run("attach audit srs4g-mac-nr-userplane.pcap --strict").exits(1).prints("NOT CHECKED");
}

#[test]
fn a_failure_names_the_side_whose_key_disagrees() {
    let Some(sandbox) = with_captures(OPEN5GS_SIMS, &["attach/open5gs-ueransim-wrong-key.pcap"])
    else {
        return;
    };
    sandbox.write("other.csv", SRS_SIMS);
    for (keys, failure) in
        [("", "keys-differ"), ("--sims sims.csv", "ue-key"), ("--sims other.csv", "network-key")]
    {
        let run = audit(&sandbox, &format!("open5gs-ueransim-wrong-key.pcap {keys}")).exits(0);
        has(&only_ue(&run), json!({"authentication": "failed", "failure": failure}));
        assert_eq!(run.records("finding").len(), 2);
    }
}

#[test]
fn files_are_tied_in_any_order_and_whatever_their_clocks_say() {
    let names = ["srsproj-2023-11-gnb_mac.pcap", "srsproj-2023-11-gnb_ngap.pcap"];
    let Some(sandbox) = with_captures("", &names) else { return };
    for shift in [0, 1, -1, 7200, -7200] {
        let mut file = sandbox.read(names[1]);
        for place in frames(&file) {
            let seconds = file[place.start..].first_chunk_mut().unwrap();
            *seconds = (i32::from_le_bytes(*seconds) + shift).to_le_bytes();
        }
        sandbox.write("n2.pcap", file);
        for files in [format!("n2.pcap {}", names[0]), format!("{0} n2.pcap {0}", names[0])] {
            let ue = only_ue(&audit(&sandbox, &files).exits(0));
            has(
                &ue,
                json!({"pdcp_macs": macs(14, 0, 0), "nas_macs": macs(0, 0, 14), "drb_pdus": 408}),
            );
            has(&ue, json!({"connections": 2, "missing": []}));
        }
    }
}

#[test]
fn runs_with_one_supi_and_one_rnti_stay_apart() {
    let names = ["attach/made-nea3-upint.pcap", "srsproj-2024-03-gnb_mac.pcap"];
    let Some(sandbox) = with_captures(SRS_SIMS, &names) else { return };
    let files = "made-nea3-upint.pcap srsproj-2024-03-gnb_mac.pcap --sims sims.csv";
    let ues = audit(&sandbox, files).exits(0).records("ue");
    assert_eq!(
        Vec::from_iter(ues.iter().map(|ue| &ue["pdcp_macs"])),
        [&macs(56, 0, 0), &macs(11, 0, 0)]
    );
}

#[test]
fn suci_scan_finds_a_suci_outside_ngap() {
    for (name, supi, frame) in [
        ("srsproj-2024-03-gnb_mac.pcap", "001010123456780", 5),
        ("srsproj-2024-03-gnb_f1ap.pcap", "001010123456780", 5),
        ("srsproj-2023-11-gnb_mac.pcap", "901700000028080", 6),
        ("oai-du-f1ap-sll.pcap", "2089900007487", 19),
        ("ueransim-rls-sll.pcap", "208930000000113", 11),
    ] {
        let Some(sandbox) = with_captures("", &[name]) else { return };
        let found = sandbox.ok(&format!("suci scan {name} --json")).records("suci");
        assert_eq!(found.len(), 1, "{name}");
        has(&found[0], json!({"supi": format!("imsi-{supi}"), "frame": frame, "exposed": true}));
    }
    let Some(sandbox) = made::case("clean") else { return };
    sandbox.ok("suci scan pdcp --key a-private:hn.key").prints("imsi-274012001002086");
}

#[test]
fn both_layouts_of_rls_are_read() {
    for name in ["ueransim-rls-3.1.7.pcapng", "ueransim-rls-3.2.0.pcapng"] {
        let Some(sandbox) = with_captures("", &[name]) else { return };
        let rows = audit(&sandbox, name).exits(0).records("ue");
        assert_eq!(rows.len(), 2);
        has(&rows[0], json!({"authentication": "ok", "exposed": true, "damaged": 0}));
    }
}
