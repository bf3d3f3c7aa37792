//! Exports over earlier ones.

use super::*;

const TO_DIR: &str = "suci export --for open5gs --out-dir hnet";

#[test]
fn a_key_is_added_with_no_force_and_none_is_replaced_unseen() {
    let sandbox = with_keys(&[("live", "a"), ("new", "a"), ("b", "b")]);
    sandbox.ok(&format!("{TO_DIR} --key live.pem"));
    for first in ["live.pem", "hnet/curve25519-1.key"] {
        let run = sandbox.ok(&format!("{TO_DIR} --key 1={first} --key 2=new.pem --strict"));
        run.says("curve25519-1.key is unchanged").prints("id: 1").prints("id: 2");
    }
    let slip = format!("{TO_DIR} --key 3=b.pem --key new.pem");
    sandbox.run(&slip).exits(2).says("holds another key 1").says("an id of its own");
    assert_eq!(sandbox.read("hnet/curve25519-1.key"), sandbox.read("live.pem"));
    assert_eq!(sandbox.path("hnet").read_dir().unwrap().count(), 2);

    sandbox.ok(&format!("{slip} --force")).says("warning: key 1 changes");
    assert_eq!(sandbox.read("hnet/curve25519-1.key"), sandbox.read("new.pem"));
    sandbox.ok(&format!("{TO_DIR} --key 2=b.pem")).says("warning: key 2 changes");
}

#[test]
fn a_file_that_is_replaced_names_each_key_that_changes() {
    let sandbox = with_keys(&[("live", "a"), ("new", "b")]);
    for peer in ["open5gs", "free5gc", "oai", "ueransim", "packetrusher", "pysim", "usim"] {
        let export = format!("suci export --for {peer} -o {peer} --force");
        for _ in 0..2 {
            sandbox.ok(&format!("{export} --key live.pem --strict"));
        }
        sandbox.ok(&format!("{export} --key new.pem")).says("warning: key 1 changes");
    }
}

#[test]
fn a_card_that_allows_the_null_scheme_is_said_to() {
    let sandbox = with_keys(&[("hn", "a")]);
    for peer in ["pysim", "usim"] {
        let export = format!("suci export --key hn.pub --for {peer}");
        sandbox.ok(&export).says("allows the null scheme");
        assert!(!sandbox.ok(&format!("{export} --no-null")).stderr.contains("null"));
    }
}

#[test]
fn a_missing_directory_is_named() {
    for command in ["keygen --scheme a -o", "export --key hn.pub --for usim -o"] {
        let run = with_keys(&[("hn", "a")]).run(&format!("suci {command} no/such/file"));
        run.exits(2).says("there is no directory no/such");
    }
}
