//! Keys that are taken from a core's or a UE's own config, and exports that are read back.

use super::*;

const PEERS: [&str; 7] = ["open5gs", "free5gc", "oai", "ueransim", "packetrusher", "pysim", "usim"];

/// The bare private key in `NAME.pem`, as free5GC keeps it.
pub fn private(sandbox: &Sandbox, name: &str) -> String {
    let list = sandbox.ok(&format!("suci export --for free5gc --key {name}.pem")).stdout;
    list.split('\'').nth(1).unwrap().into()
}

#[test]
fn each_cores_config_gives_its_keys_under_their_ids() {
    let sandbox = with_keys(&[("a", "a"), ("b", "b")]);
    let [a, b] = ["a", "b"].map(|name| private(&sandbox, name));
    sandbox.write("etc/hnet/one.key", sandbox.read("a.pem"));
    let elsewhere = sandbox.path("b.pem").display().to_string();
    let configs = [
        format!(
            "logger:\n  file:\n    path: udm.log\nudm:\n  sbi:\n    server:\n      - port: 7777\n  hnet:\n  \
             - id: 2\n    scheme: 2\n    key: {elsewhere}\n#  - id: 3\n  - {{id: 1, scheme: 1, key: hnet/one.key}}\n"
        ),
        format!(
            "info:\n  version: 1.0.3\nconfiguration:\n  serviceNameList:\n    - nudm-ueau\n  SuciProfile: # keys\n    \
             - ProtectionScheme: 1 # A\n      PrivateKey: {a}\n    - ProtectionScheme: 2\n      PrivateKey: {}\n",
            b.to_uppercase()
        ),
        format!(
            "---\nudm:\n  subscriber_profiles:\n    - protection_scheme: 0\n    - protection_scheme: 2\n      \
             home_network_private_key: \"{b}\"\n      home_network_public_key_id: \"2\"\n    - protection_scheme: 1\n      \
             home_network_private_key: {a}\n      home_network_public_key_id: 1\n"
        ),
    ];
    let [one, two, swapped] =
        ["1=a.pub", "2=b.pub", "2=a.pub"].map(|key| conceal(&sandbox, &format!("--key {key}")));
    for config in configs {
        for ending in ["\n", "\r\n", "\r"] {
            sandbox.write("etc/udm.yaml", format!("\u{feff}{}", config.replace('\n', ending)));
            let run =
                sandbox.ok(&format!("suci deconceal {one} {two} --key etc/udm.yaml --strict"));
            assert_eq!(run.stdout, format!("{IMSI}\n{IMSI}\n"));
        }
        let open = format!("suci deconceal {swapped} --key etc/udm.yaml");
        sandbox.run(&open).exits(1).says("key 1 of etc/udm.yaml opens it");
        sandbox.run(&format!("suci deconceal {one} --key 2=etc/udm.yaml")).exits(1);
        sandbox.run("suci conceal a@b --key etc/udm.yaml").exits(2).says("--key-id");
        assert!(conceal(&sandbox, "--key etc/udm.yaml --key-id 2").contains("-0-2-2-"));
        sandbox.ok("suci export --key etc/udm.yaml --for oai").prints(&a).prints(&b);
    }
}

#[test]
fn a_fault_in_a_config_is_named_and_no_key_is_shown() {
    let sandbox = with_keys(&[("a", "a"), ("other", "a")]);
    let (key, other) = (private(&sandbox, "a"), public(&sandbox, "other.pem"));
    let profile = |fields: &str| format!("SuciProfile:\n- ProtectionScheme: 1\n  {fields}\n");
    for (config, status, cause) in [
        ("amf:\n  name: amf0\n".into(), 2, "lists no key"),
        ("hnet:\n- id: 1\n  scheme: 2\n  key: a.pem\n".into(), 2, "a-private, not b-private"),
        ("hnet:\n- id: 1\n  scheme: 1\n  key: lost.pem\n".into(), 2, "line 2: key 1: cannot read"),
        ("hnet:\n- id: 300\n  scheme: 1\n  key: a.pem\n".into(), 2, "`id` is not a number"),
        (profile(&format!("PrivateKey: '{key}")), 2, "not valid YAML"),
        (profile(&format!("PrivateKey: {}", &key[2..])), 2, "31 bytes"),
        (profile(&format!("PrivateKey:\u{a0}{key}")), 2, "line 3: a no-break space"),
        (profile(&format!("PublicKey: {other}")), 2, "no `PrivateKey`"),
        (profile(&format!("PrivateKey: {key}\n  PublicKey: {other}")), 0, "not its own"),
    ] {
        sandbox.write("udm.yaml", config);
        let run = sandbox.run("suci deconceal suci-1-b-0-0-0-a --key udm.yaml");
        assert!(!run.exits(status).says(cause).stderr.contains(&key[4..20]));
    }
}

#[test]
fn inspect_reads_whatever_export_writes() {
    let sandbox = with_keys(&[("a", "a"), ("b", "b"), ("other", "a")]);
    for (name, scheme) in [("a", "Profile A"), ("b", "Profile B")] {
        let secret = private(&sandbox, name);
        for peer in PEERS.into_iter().chain(["open5gs --out-dir hnet --force", "usim --json"]) {
            let export = sandbox.ok(&format!("suci export --key 1={name}.pem --for {peer}"));
            sandbox.write("export", &export.bytes);
            for from in ["export", "-"] {
                let run = sandbox
                    .pipe(&format!("suci inspect {from} {name}.pub --strict"), &export.bytes);
                let run = run.exits(0).prints(&format!("match, as {scheme}\n"));
                assert!(!run.stdout.contains(&secret), "{peer}");
            }
            let mut command = sandbox.command("suci inspect other.pub --");
            let run = Run::of(command.arg(&export.stdout), b"").exits(1).prints("do not match");
            assert!(!(run.stdout + &run.stderr).contains(&secret), "{peer}");
        }
    }
}

#[test]
fn pysims_choices_go_by_their_priority() {
    let sandbox = with_keys(&[("hn", "a")]);
    let card = serde_json::json!({
        "hnet_pubkey_list": [{"hnet_pubkey_identifier": 30, "hnet_pubkey": public(&sandbox, "hn.pem").to_uppercase()}],
        "prot_scheme_id_list": [{"priority": 1, "identifier": 0, "key_index": 0}, {"priority": 0, "identifier": 1, "key_index": 1}],
    });
    let run = sandbox.pipe("suci inspect -", format!("{card:#}").to_uppercase().as_bytes());
    run.exits(0).prints("choice 1       Profile A, key id 30\nchoice 2       null scheme");
    let ue = sandbox.ok("suci export --key hn.pem --for ueransim").stdout;
    sandbox.pipe("suci inspect - hn.pem", format!("# a UE\n---\n{ue}").as_bytes()).exits(0);
    sandbox.write("card.json", "{\"hnet_pubkey_list\": []}");
    sandbox.run("suci inspect card.json").exits(2).says("missing field `prot_scheme_id_list`");
}

#[test]
fn an_unwritten_card_is_called_empty() {
    let sandbox = with_keys(&[("hn", "a")]);
    let json = "{\"prot_scheme_id_list\":[],\"hnet_pubkey_list\":null}".into();
    for card in ["ff".repeat(2), "FF".repeat(64), "ff".repeat(200), "a000a100ffff".into(), json] {
        sandbox.write("card", &card);
        sandbox.ok(&format!("suci inspect {card}")).prints("empty").says("null scheme");
        sandbox.run("suci inspect card hn.pem").exits(1).says("card file is empty");
    }
}

#[test]
fn a_private_key_in_the_place_of_the_public_one_is_named() {
    for scheme in ["a", "b"] {
        // Neither is also a valid public key.
        let (sandbox, secret) = (Sandbox::new(), format!("{}f1", "42".repeat(31)));
        sandbox.write("hn.hex", &secret);
        sandbox.ok(&format!("suci export --for open5gs --key {scheme}-private:hn.hex -o hn.pem"));
        sandbox.write(
            "ue.yaml",
            format!(
                "protectionScheme: 1\nhomeNetworkPublicKeyId: 1\nhomeNetworkPublicKey: '{secret}'"
            ),
        );
        for pair in [format!("hn.pem {secret}"), "hn.hex hn.pem".into(), "hn.hex hn.hex".into()] {
            let run = sandbox.run(&format!("suci inspect {pair} --strict"));
            run.exits(1).says("warning: the bare bytes are the private key");
        }
        sandbox.ok(&format!("suci inspect hn.pem {scheme}-private:hn.hex --strict"));
        for holder in ["ue.yaml".into(), format!("a0020101a1258001018120{secret}")] {
            let run = sandbox.run(&format!("suci inspect hn.pem {holder}"));
            run.exits(1).says("has the private key of hn.pem");
        }
        sandbox.run("suci conceal a@b --key ue.yaml").exits(2).says("not the private key");
    }
}
