//! The calculator.

use serde_json::{Value, json};

use crate::common::{Sandbox, shared};

fn calculate(options: &str) -> Vec<Value> {
    Sandbox::new().ok(&format!("hors params --json {options}")).records("hors-params")
}

#[test]
fn reproduces_all_reference_rows_from_their_inputs() {
    let Some(rows) = shared::table("vectors/hors-params.tsv") else { return };
    assert_eq!(rows.len(), 21);
    for row in rows {
        let [t, k, l, p, claim, bits] =
            ["t", "k", "l", "p", "kappa", "target_bits"].map(|c| &row[c]);
        let set = format!("--t {t} --k {k} --l {l} --p {p} --hash paper");
        let found = &calculate(&format!("{set} --filter-bits {bits} --claim {claim}"))[0];
        for (column, field) in [
            ("filter_bits", "/filter_bits"),
            ("filter_bytes", "/public_key_bytes"),
            ("fp_bits_eq1", "/false_positive_bits"),
            ("fp_bits_exact", "/false_positive_bits_direct"),
            ("term1_H_half", "/paper_terms/message-hash"),
            ("term2_klogt_half", "/paper_terms/position-bits"),
            ("term3_subset", "/paper_terms/subset"),
            ("term4_h_half", "/paper_terms/one-way-hash"),
            ("term5_fp", "/paper_terms/false-positive"),
            ("paper_model_min", "/paper_bits"),
            ("subset_distinct_bits", "/subset_bits"),
            ("one_element_bits", "/element_bits"),
            ("forge_known_msg_bits", "/known_message_bits"),
            ("forge_chosen_msg_bits", "/chosen_message_bits"),
            ("forge_grover_bits", "/grover_bits"),
            ("expected_tries", "/expected_tries"),
            ("min_filter_bytes_for_kappa", "/least_filter_bytes"),
            ("sig_bytes", "/secrets_bytes"),
        ] {
            assert_eq!(
                found.pointer(field).unwrap().as_f64(),
                row[column].parse().ok(),
                "{column} of {set}"
            );
        }
        assert_eq!(found["partitions"].to_string(), format!("[{}]", row["partitions"]));
        assert_eq!(found["meets_claim_paper"], row["meets_claim_paper_model"] == "yes");
        let sizes = found["partitions"].as_array().unwrap().iter();
        let product: f64 = sizes.map(|size| size.as_f64().unwrap().log2()).sum();
        assert_eq!(format!("{product:.2}"), row["log2_prod_partitions"]);
    }
}

#[test]
fn gives_the_papers_example_and_says_what_it_misses() {
    let set = "--t 64 --k 16 --l 32 --p 8 --filter-bits 7960 --hash paper";
    let found = &calculate(set)[0];
    assert_eq!(found["partitions"], json!([971, 977, 983, 991, 997, 1009, 1013, 1019]));
    assert_eq!(found["paper_binding"], json!(["subset", "one-way-hash"]));
    assert_eq!((&found["reuse_bits"], &found["insecure"]), (&json!(19.63), &json!(true)));
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("hors params --strict {set}")).prints("27.4  MISSES the claim of 32");
    sandbox.ok("hors params --t 64 --k 16 --l 32 --p 6").prints("filter-bits=15318");
    let short = "hors params --t 512 --k 16 --l 72 --p 30 --filter-bits 51448";
    sandbox.ok(short).says("misses its claim of 72 bits");
    sandbox.run(&format!("{short} --strict")).exits(1);
    sandbox.ok("hors params --strict").prints("HORS t=512 k=32 l=128 hash-bits=128 sha256\n");
}

#[test]
fn recomputes_table_i() {
    let rows = calculate("--paper");
    let misses = rows.iter().filter(|row| row["meets_claim_paper"] == false);
    let misses: Vec<_> =
        misses.map(|row| (row["table"].as_str().unwrap(), row["p"].as_u64().unwrap())).collect();
    assert_eq!((rows.len(), misses), (18, vec![("Ia", 38), ("Ib", 30), ("Ib", 32)]));
    for row in rows {
        let kib = row["public_key_bytes"].as_f64().unwrap() / 1024.0;
        assert!((kib / row["quoted_public_key_kib"].as_f64().unwrap() - 1.0).abs() < 0.01);
    }
}

#[test]
fn a_search_keeps_to_its_limits_and_keygen_takes_its_pick() {
    let goal = "--security 104 --max-signature-bytes 300 --max-public-key-bytes 70000";
    let sets = calculate(goal);
    for set in &sets {
        let bytes = set["signature_bytes"].as_u64().unwrap();
        assert!(bytes <= 300 && set["public_key_bytes"].as_u64() <= Some(70000));
        assert_eq!(set["meets_claim"], true);
        assert_eq!(set["fits_sib1"] == "yes", bytes + 2 + 131 <= 372);
    }
    assert!(
        ["table", "filter"].iter().all(|layout| sets.iter().any(|set| set["layout"] == *layout))
    );
    let pick = sets.iter().find(|set| set["picked"] == true).unwrap();
    let made = Sandbox::new().ok(&format!("hors keygen {goal} --keys 1 -o k --public p --json"));
    for field in ["t", "k", "l", "hash_bits", "p"] {
        assert_eq!(made.records("hors-key")[0][field], pick[field]);
    }
    let run = Sandbox::new().run("hors params --security 128 --max-signature-bytes 100");
    run.exits(1).says("the shortest signature has 225 bytes");
}

#[test]
fn compares_the_relatives_by_their_definitions() {
    let sandbox = Sandbox::new();
    let command = "hors params --t 64 --k 16 --l 32 --p 8 --filter-bits 7960 --compare";
    sandbox.ok(command).prints("Estimates");
    let rows = sandbox.ok(&format!("{command} --json")).records("hors-estimate");
    let fields =
        ["scheme", "public_key_bytes", "signature_bytes", "keygen_hashes", "verify_hashes"];
    let found: Value =
        rows.iter().map(|row| Value::from_iter(fields.map(|f| row[f].clone()))).collect();
    let expected = json!([
        ["HORS", 2048, 68, 64, 16],
        ["HORS, cut", 256, 68, 64, 16],
        ["HORST", 32, 3140, 127, 112],
        ["HORSE", 2048, 68, 64, 16],
        ["HORS++", 2048, 68, 64, 16],
        ["HORSIC", 2048, 484, 128, 16],
        ["HORSIC+", 2144, 484, 128, 16],
        ["TV-HORS", 260, 76, 65, 17],
        ["Bloom HORS", 995, 68, 512, 128],
        ["TVPD-HORS", 995, 68, 64, 16],
    ]);
    assert_eq!(found, expected);
    assert!(rows.iter().all(|row| row["verify_micros"].as_f64() > Some(0.0)));
}

#[test]
fn refuses_the_impossible_and_the_absurd_with_the_reason() {
    let sandbox = Sandbox::new();
    for (options, reason) in [
        ("--t 64 --k 65 --l 32", "k = 65 is more than t = 64"),
        ("--t 64 --k 4294967295 --l 32", "more than t"),
        ("--t 64 --k 50 --l 32", "2^40.3 tries"),
        ("--t 100 --k 4 --l 32", "not a power of two"),
        ("--t 0 --k 0 --l 0", "not a power of two"),
        ("--t 64 --k 0 --l 32", "k = 0"),
        ("--t 64 --k 4 --l 33", "l = 33"),
        ("--t 65536 --k 33 --l 32", "message hash of 512 bits"),
        ("--t 64 --k 4 --l 32 --hash xxh3-64 --hash-bits 72", "cannot be cut to 72 bits"),
        ("--t 64 --k 4 --l 32 --p 0 --filter-bits 100", "p = 0"),
        ("--t 64 --k 4 --l 32 --p 8 --filter-bits 100", "too small"),
        ("--t 64 --k 4 --l 32 --p 8 --filter-bits 0", "too small"),
        ("--t 64 --k 4 --l 32 --p 8 --filter-bits 4294967295", "too large"),
        ("--t 64 --k 4 --l 128 --p 2", "too few partitions"),
        ("--security 0", "out of range"),
        ("--security 129 --quantum", "1 to 128 bits"),
        ("--security 128 --max-tries 1099511627776", "1 to 16777216"),
    ] {
        sandbox.run(&format!("hors params {options}")).exits(2).says(reason);
        sandbox
            .run(&format!("hors keygen {options} --insecure --keys 1 -o k --public p"))
            .exits(2)
            .says(reason);
    }
    sandbox.ok("hors params --t 128 --k 64 --l 64").says("2^27.8 tries");
    for (options, reason) in [
        ("--t 128 --k 64 --l 64 --keys 1", "2^27.8 tries"),
        ("--keys 0", "1 to 1048576"),
        ("--keys 1000000", "over 4 GiB"),
        ("--keys 1 --slot 0s", "no length"),
        ("--keys 1000 --slot 1y", "2262"),
    ] {
        sandbox.run(&format!("hors keygen {options} -o k --public p")).exits(2).says(reason);
    }
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 0);
}

#[test]
fn a_table_claims_no_more_than_its_hashes_hold() {
    let run = Sandbox::new().ok("hors params --t 256 --k 31 --l 136 --hash-bits 128");
    assert!(!run.stderr.contains("136"), "{}", run.stderr);
}

#[test]
fn the_default_set_misses_no_claim_and_points_to_the_quantum_search() {
    let sandbox = Sandbox::new();
    let run = sandbox.ok("hors params --strict").prints("--security 128 --quantum");
    assert!(!run.stdout.contains("MISSES") && run.stderr.is_empty());
    sandbox.ok("hors params --claim 128").prints("MISSES").says("--security 128 --quantum");
    sandbox.ok("hors params --security 128 --quantum --layout table").prints("* is the lightest");
}
