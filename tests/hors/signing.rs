//! Making keys, signing and verifying.

use std::os::unix::fs::PermissionsExt;

use crate::common::Sandbox;
use crate::{QUICK, remaining, verdict, with_key};

const CHECK: &str = "m --key pub --signature sig";

#[test]
fn every_set_of_table_i_signs_and_each_alteration_fails() {
    let mut sets = Sandbox::new().ok("hors params --paper --json").records("hors-params");
    sets.sort_by_key(|set| set["partitions"].to_string() + &set["k"].to_string());
    sets.dedup_by_key(|set| (set["partitions"].clone(), set["k"].clone()));
    assert_eq!(sets.len(), 11);
    for set in sets {
        let [t, k, l, p, bits] = ["t", "k", "l", "p", "filter_bits"].map(|field| &set[field]);
        let sandbox = with_key(&format!(
            "--t {t} --k {k} --l {l} --p {p} --filter-bits {bits} --hash paper --insecure \
             --keys 2 --from 1000 --slot 10s"
        ));
        sandbox.ok("hors sign m --key key -o sig --at 1015");
        assert_eq!(verdict(&sandbox, &format!("{CHECK} --at 1019")), "valid");
        assert_eq!(verdict(&sandbox, &format!("{CHECK} --at 1020")), "expired");
        assert_eq!(verdict(&sandbox, "key --key pub --signature sig --at 1019"), "bad-signature");
        for (byte, expected) in [(16, "bad-signature"), (40, "bad-pad"), (70, "bad-signature")] {
            let mut altered = sandbox.read("sig");
            altered[byte] ^= 1;
            sandbox.write("altered", altered);
            assert_eq!(verdict(&sandbox, "m --key pub --signature altered --at 1019"), expected);
        }
    }
}

#[test]
fn the_default_key_signs_until_it_is_used_up() {
    let sandbox = with_key("--keys 9 --strict");
    assert_eq!(sandbox.path("key").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    sandbox.ok("hors sign m --key key -o first --strict").prints("one-time key 0; 8 left");
    sandbox.run("hors sign m --key key -o sig --index 0").exits(1).says("0 is spent");
    sandbox.run("hors sign m --key key -o sig --index 9").exits(2).says("from 0 to 8");
    // This entry lies past the part of the public key that is read at first.
    sandbox.ok("hors sign m --key key -o sig --index 8").prints("one-time key 8; 0 left");
    assert_eq!(verdict(&sandbox, CHECK), "valid");
    sandbox.run("hors sign m --key key -o third").exits(1).says("used up");
    assert!(!sandbox.path("third").exists());
    sandbox.ok("hors keygen --keys 1 -o other --public other.pub");
    assert_eq!(verdict(&sandbox, "m --key other.pub --signature sig"), "wrong-key");
}

#[test]
fn an_insecure_key_needs_the_flag_and_is_labelled_everywhere() {
    for (set, reason) in [
        ("--hash cityhash-256", "not a cryptographic hash"),
        ("--hash xxh3-128", "not a cryptographic hash"),
        ("--t 512 --k 32 --l 96", "less than 100"),
    ] {
        let keygen = format!("hors keygen {set} --keys 2 -o key --public pub");
        let sandbox = Sandbox::new();
        sandbox.run(&keygen).exits(2).says(reason).says("--insecure");
        sandbox.write("m", "");
        sandbox.ok(&format!("{keygen} --insecure")).prints("INSECURE").says(reason);
        for command in [
            "hors sign m --key key -o sig --force",
            "hors verify m --key pub --signature sig",
            "hors show key",
            "hors show pub",
            "hors export --key key -o again --force",
        ] {
            sandbox.ok(command).prints("INSECURE").says(reason);
            sandbox.ok(&format!("{command} --json")).prints("\"insecure\":true");
        }
        assert!(sandbox.text("key").starts_with("# An INSECURE"));
    }
    with_key("--hash blake2b-256 --keys 1 --strict");
}

#[test]
fn a_time_valid_key_follows_the_clock() {
    let sandbox = with_key(&format!("{QUICK} --keys 2 --slot 1h"));
    sandbox.ok("hors sign m --key key -o sig").prints("valid until");
    assert_eq!(verdict(&sandbox, CHECK), "valid");
    sandbox.run("hors sign m --key key -o second").exits(1).says("opens at");
    sandbox.run("hors sign m --key key -o second --index 1").exits(2).says("time-valid");

    let sandbox = with_key(&format!("{QUICK} --keys 2 --from 1000 --slot 10s"));
    sandbox.run("hors sign m --key key -o sig").exits(1).says("closed at 1970-01-01T00:17:00Z");
    sandbox.ok("hors sign m --key key -o sig --at 1000");
    for (time, expected) in [
        ("", "expired"),
        ("--at 999.9", "early"),
        ("--at 999.9 --skew 100ms", "valid"),
        ("--at 1010.5 --skew 1s", "valid"),
        ("--at 1011 --skew 1s", "expired"),
    ] {
        assert_eq!(verdict(&sandbox, &format!("{CHECK} {time}")), expected);
    }
}

#[test]
fn pipes_carry_messages_signatures_and_public_keys() {
    let sandbox = with_key(&format!("{QUICK} --keys 1"));
    let long = vec![b'x'; 200_000];
    sandbox.write("m", &long);
    let signature = sandbox.pipe("hors sign - --key key -o -", &long).exits(0).bytes;
    sandbox.pipe("hors verify m --key pub --signature -", &signature).exits(0);
    sandbox.write("sig", signature);
    sandbox.pipe("hors verify m --key - --signature sig", &sandbox.read("pub")).exits(0);
    sandbox.pipe("hors verify - --key pub --signature sig", &long[1..]).exits(1);
    sandbox.run("hors verify - --key pub --signature -").exits(2).says("both name -");
}

#[test]
fn a_mistake_spends_no_key_and_harms_no_file() {
    let sandbox = with_key(&format!("{QUICK} --keys 1"));
    let before = ["key", "pub", "m"].map(|name| sandbox.read(name));
    for (arguments, cause) in [
        ("sign missing --key key -o sig", "cannot read missing"),
        ("sign . --key key -o sig", "cannot read ."),
        ("sign m --key key -o nowhere/sig", "cannot write nowhere/sig"),
        ("sign m --key key -o pub", "already exists"),
        ("sign m --key key -o ./key --force", "both name key"),
        ("sign m --key key -o m --force", "both name m"),
        ("sign m --key pub -o sig", "public key, not a private key"),
        ("sign m --key - -o sig", "not a file on disk"),
        ("verify m --key key --signature m", "private key, not a public key"),
        ("verify m --key pub --signature pub", "public key, not a signature"),
        ("export --key key -o key --force", "both name key"),
        ("keygen --keys 1 -o key --public new", "already exists"),
        ("keygen --keys 1 -o new --public pub", "already exists"),
        ("keygen --keys 1 -o new --public ./new --force", "both name new"),
        ("show m", "not a HORS key or signature"),
    ] {
        sandbox.run(&format!("hors {arguments}")).exits(2).says(cause);
    }
    assert_eq!(["key", "pub", "m"].map(|name| sandbox.read(name)), before);
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 3);
    assert_eq!(remaining(&sandbox), 1);
}

#[test]
fn a_set_on_the_command_line_replaces_a_search_in_the_config() {
    let sandbox = Sandbox::new();
    sandbox.write("c.toml", "[hors.keygen]\nsecurity = 64\nquantum = true\nkeys = 3\n");
    let keygen = format!("hors keygen --config c.toml {QUICK} -o key --public pub");
    sandbox.ok(&keygen).prints("t=16 k=4").prints("3 one-time keys");
}
