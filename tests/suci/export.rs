//! What each peer is given. A YAML parser that is not ours reads the snippets.

use serde_json::json;

use super::*;

fn yaml(snippet: &[u8]) -> Option<Value> {
    let mut python = shared::tool("python3", &["-c", "import yaml"])?;
    python.args(["-c", "import json, sys, yaml; print(json.dumps(yaml.safe_load(sys.stdin)))"]);
    Some(serde_json::from_slice(&Run::of(&mut python, snippet).exits(0).bytes).unwrap())
}

/// The keys of Annex C.4 in `a.hex` and `b.hex`: each one's private and uncompressed public half.
fn annex_keys(sandbox: &Sandbox) -> [(String, String); 2] {
    let b_y = "5a7ded52fcbb097a4ed250e036c7b9c8c7004c4eedc4f068cd7bf8d3f900e3b4";
    [("a.hex", "C.4.3.1"), ("b.hex", "C.4.4.1")].map(|(file, clause)| {
        let case = annex_c(clause);
        let (private, public) = (text(&case, "homePrivateKey"), text(&case, "homePublicKey"));
        sandbox.write(file, private);
        (
            private.into(),
            if file == "a.hex" { public.into() } else { format!("04{}{b_y}", &public[2..]) },
        )
    })
}

#[test]
fn snippets_have_each_peers_fields() {
    let sandbox = Sandbox::new();
    let [a, b] = annex_keys(&sandbox);
    let both = "--key 2=b.hex --key a.hex";
    let oai = |scheme: u8, key: &(String, String)| json!({"protection_scheme": scheme, "home_network_private_key": key.0, "home_network_public_key": key.1, "home_network_public_key_id": scheme});
    let free5gc = |scheme: u8, key: &(String, String)| json!({"ProtectionScheme": scheme, "PrivateKey": key.0, "PublicKey": key.1});
    for (options, expected) in [
        (
            format!("free5gc {both}"),
            json!({"configuration": {"SuciProfile": [free5gc(1, &a), free5gc(2, &b)]}}),
        ),
        (format!("oai {both}"), json!({"udm": {"subscriber_profiles": [oai(2, &b), oai(1, &a)]}})),
        (
            "ueransim --key 9=a.hex --routing 012".into(),
            json!({"protectionScheme": 1, "homeNetworkPublicKey": a.1, "homeNetworkPublicKeyId": 9, "routingIndicator": "012"}),
        ),
        (
            "ueransim --key 9=b.hex".into(),
            json!({"protectionScheme": 2, "homeNetworkPublicKey": b.1, "homeNetworkPublicKeyId": 9, "routingIndicator": "0000"}),
        ),
        (
            "packetrusher --key 9=b.hex".into(),
            json!({"ue": {"protectionScheme": 2, "homeNetworkPublicKey": b.1, "homeNetworkPublicKeyID": 9, "routingindicator": "0000"}}),
        ),
        (
            "pysim --key 9=a.hex".into(),
            json!({
                "prot_scheme_id_list": [{"priority": 0, "identifier": 1, "key_index": 1}, {"priority": 1, "identifier": 0, "key_index": 0}],
                "hnet_pubkey_list": [{"hnet_pubkey_identifier": 9, "hnet_pubkey": a.1}],
            }),
        ),
    ] {
        let Some(read) = yaml(&sandbox.ok(&format!("suci export --for {options}")).bytes) else {
            return;
        };
        assert_eq!(read, expected);
    }
}

#[test]
fn a_profile_b_point_is_the_same_key_in_each_of_its_spellings() {
    let sandbox = Sandbox::new();
    let [_, (_, point)] = annex_keys(&sandbox);
    for spelling in [&point, &point[2..], &format!("02{}", &point[2..66])] {
        sandbox.write("b.pub", spelling);
        sandbox.ok("suci export --for packetrusher --key b.pub").prints(&format!("'{point}'"));
    }
}

#[test]
fn open5gs_gets_the_exact_bytes_that_it_compares() {
    let sandbox = Sandbox::new();
    let [a, b] = annex_keys(&sandbox);
    let run = sandbox.ok("suci export --for open5gs --key a.hex --key b.hex --out-dir hnet");
    let Some(list) = yaml(&run.bytes) else { return };
    for (index, label, der) in [
        (0, "PRIVATE KEY", format!("302e020100300506032b656e04220420{}", a.0)),
        (
            1,
            "EC PRIVATE KEY",
            format!("30770201010420{}a00a06082a8648ce3d030107a144034200{}", b.0, b.1),
        ),
    ] {
        let entry = &list["udm"]["hnet"][index];
        assert_eq!((&entry["id"], &entry["scheme"]), (&json!(index + 1), &json!(index + 1)));
        let pem = sandbox.text(text(entry, "key"));
        assert!(pem.starts_with(&format!("-----BEGIN {label}-----\n")));
        let body: String = pem.lines().filter(|line| !line.starts_with('-')).collect();
        assert_eq!(
            hex::encode(
                base64::Engine::decode(&base64::engine::general_purpose::STANDARD, body).unwrap()
            ),
            der
        );
    }
    let alone = sandbox.ok("suci export --for open5gs --key 2=b.hex").says("id: 2");
    assert_eq!(alone.bytes, sandbox.read("hnet/secp256r1-2.key"));
}

#[test]
fn what_a_peer_would_not_load_is_refused() {
    let sandbox = with_keys(&[("a", "a"), ("b", "b"), ("pq", "mlkem768")]);
    for (options, why) in [
        ("open5gs --key pq.pem", "non-standard"),
        ("ueransim --key pq.pub", "only Profile A and Profile B"),
        ("free5gc --key a.pub", "needs the private one"),
        ("packetrusher --key a.pub --key b.pub", "holds one key"),
        ("usim --key 1=a.pub --key 1=b.pub", "both have key id 1"),
        ("open5gs --key a.pem --key b.pem", "--out-dir"),
    ] {
        assert_eq!(
            sandbox.run(&format!("suci export --for {options}")).exits(2).says(why).stdout,
            ""
        );
    }
    sandbox
        .run("suci export --for free5gc --key 3=a.pem --strict")
        .exits(1)
        .says("only as entry 3");
    sandbox.ok("suci export --for usim --key 255=a.pub").says("outside 1 to 254");
    let card = sandbox.ok("suci export --for usim --key 5=pq.pub --no-null").stdout;
    assert!(card.starts_with("a0020d01a18204a7800105818204a0"));
}
