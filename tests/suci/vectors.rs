//! Known answers from peers and from an independent implementation, through the command line.

use super::*;

#[test]
fn cases_from_peers_and_edge_cases_hold_in_both_forms() {
    let Some(file) = shared::json("vectors/suci-cases.json") else { return };
    let sandbox = Sandbox::new();
    for case in
        ["from_peers", "generated_edge_cases"].iter().flat_map(|set| file[set].as_array().unwrap())
    {
        let key = case["hn_private"].as_str().map_or("", |key| {
            sandbox.write("hn.hex", key);
            "--key hn.hex"
        });
        let run = sandbox.run(&format!(
            "suci deconceal {} {} {key} --json",
            text(case, "suci"),
            text(case, "nas")
        ));
        let (status, kind, field, value) = match text(case, "expected") {
            "error:mac" => (1, "error", "reason", "wrong-key"),
            "error:bad-point" => (1, "error", "reason", "bad-point"),
            "error:not-bcd" => (1, "error", "reason", "bad-plaintext"),
            supi => (0, "suci", "supi", supi),
        };
        let records = run.exits(status).records(kind);
        assert_eq!(
            records.iter().map(|record| text(record, field)).collect::<Vec<_>>(),
            [value; 2],
            "{case}"
        );
    }
}

#[test]
fn post_quantum_cases_open_with_their_key_files() {
    let Some(file) = shared::json("vectors/suci-pq.json") else { return };
    let sandbox = Sandbox::new();
    let pem = |der: &str| {
        let body = base64::Engine::encode(
            &base64::engine::general_purpose::STANDARD,
            hex::decode(der).unwrap(),
        );
        format!("-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\n")
    };
    for case in file["cases"].as_array().unwrap() {
        let curve = case["x25519_private"]
            .as_str()
            .map(|key| pem(&format!("302e020100300506032b656e04220420{key}")));
        sandbox.write("hn.pem", pem(text(case, "mlkem_pkcs8_der")) + &curve.unwrap_or_default());
        sandbox
            .ok(&format!("suci deconceal {} --key 9=hn.pem", text(case, "suci")))
            .prints(text(case, "supi"));
    }
}

#[test]
fn the_card_file_of_ts_31_121_is_reproduced() {
    let Some(file) = shared::json("vectors/suci-3gpp.json") else { return };
    let (card, sandbox) = (&file["ts31121_4_9_4"], Sandbox::new());
    sandbox.write("b.hex", text(&card["keys"][0], "public"));
    sandbox.write("a.hex", text(&card["keys"][1], "public"));
    for (flag, field) in
        [("", "ef_suci_calc_info"), ("--compressed", "ef_suci_calc_info_compressed_variant")]
    {
        let run =
            sandbox.ok(&format!("suci export --key 27=b.hex --key 30=a.hex --for usim {flag}"));
        assert_eq!(run.stdout.trim(), text(card, field));
    }
}
