//! What a station does as the PKG changes under it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use crate::common::Sandbox;
use crate::{NORTH, SOUTH, eventually};

const RENEW: &str = "key renew --state north --out-dir keys";
const KEY: &str = "keys/0x0000019b0.key";

#[test]
fn every_key_has_a_new_secret_and_its_file_keeps_owner_and_mode() {
    let sandbox = Sandbox::with_pkg();
    let (_server, address) = sandbox.serve("--publish public");
    sandbox.enrol("north", &NORTH[..1], &address);
    sandbox.ok(RENEW);
    let access = || sandbox.path(KEY).metadata().map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
    assert_eq!(access().2 & 0o777, 0o600);
    fs::set_permissions(sandbox.path(KEY), Permissions::from_mode(0o640)).unwrap();
    // Only root can give a file away.
    let _ = std::os::unix::fs::chown(sandbox.path(KEY), Some(1234), Some(4321));
    let before = access();
    sandbox.ok(RENEW).prints("key 2 of cell 0x0000019b0");
    assert_eq!(access(), before);
    sandbox.ok(&format!("key show {KEY} --trust public/anchor.toml --strict"));
    let keys = sandbox.ok("pkg log --pkg pkg --json").records("key");
    assert_ne!(keys[0]["request"], keys[1]["request"]);
    assert_eq!(keys[1]["station"], "north");
}

#[test]
fn it_follows_a_rotation_and_a_change_of_cells() {
    let sandbox = Sandbox::with_pkg();
    let (_server, address) = sandbox.serve("--lifetime 2s");
    sandbox.enrol("north", &NORTH[..1], &address);
    let station = sandbox.service(&format!("{RENEW} --follow"));
    assert_eq!(station.next("key")["key_id"], 1);
    sandbox.ok("pkg rotate --pkg pkg");
    assert_eq!(station.next("new-anchor")["key_id"], 2);
    assert_eq!(station.next("key")["key_id"], 2);

    // More than one request holds.
    let many: Vec<_> = (1..=70).map(|cell| format!("{cell:#011x}")).collect();
    sandbox.add("north", &Vec::from_iter(many.iter().map(String::as_str)), &address);
    assert_eq!(station.next("new-cells")["cells"].as_array().unwrap().len(), 70);
    eventually(|| many.iter().all(|cell| sandbox.path(&format!("keys/{cell}.key")).exists()));
}

#[test]
fn a_barred_cell_fails_alone_and_recovers() {
    let sandbox = Sandbox::with_pkg();
    let (_server, address) = sandbox.serve("");
    sandbox.enrol("north", &NORTH, &address);
    sandbox.ok(RENEW);
    sandbox.ok("pkg revoke --pkg pkg --cell 0x0000019b0");
    sandbox.run(RENEW).exits(1).says("cell 0x0000019b0: the server refused with barred");
    let station = sandbox.service(&format!("{RENEW} --follow"));
    let failing = station.next("failing");
    assert!(failing["cell"] == NORTH[0] && failing["code"] == "barred", "{failing}");
    assert!(failing["left"].as_str().unwrap().contains('m'), "{failing}");
    sandbox.ok("pkg reinstate --pkg pkg --cell 0x0000019b0");
    station.next("recovered");
    // The tries for the one cell did not renew the other.
    assert_eq!(NORTH.map(|cell| sandbox.seq(cell)), [2, 3]);
}

#[test]
fn a_removed_station_comes_back_with_a_new_token_and_no_restart() {
    let sandbox = Sandbox::with_pkg();
    let (_server, address) = sandbox.serve("--lifetime 2s");
    sandbox.enrol("north", &NORTH, &address);
    let station = sandbox.service(&format!("{RENEW} --follow"));
    station.next("key");
    sandbox.ok("pkg station remove north --pkg pkg");
    assert_eq!(station.next("failing")["code"], "unknown-station");
    sandbox.enrol("north", &NORTH, &address);
    station.next("recovered");
}

#[test]
fn a_number_that_does_not_rise_is_refused() {
    let sandbox = Sandbox::with_pkg();
    let (server, address) = sandbox.serve("");
    sandbox.enrol("north", &[SOUTH], &address);
    server.terminate();
    let copy = || sandbox.program("cp").args(["-a", "pkg", "copy"]).status().unwrap();
    assert!(copy().success());
    sandbox.ok(&format!("key extract --pkg copy --cell {SOUTH} --seq 9 -o nine.key"));
    sandbox.write(&format!("keys/{SOUTH}.key"), sandbox.read("nine.key"));

    let (_server, address) = sandbox.serve("");
    sandbox.run(&format!("{RENEW} --server {address}")).exits(1).says("key 9 is installed");
    assert_eq!(sandbox.seq(SOUTH), 9);
}

#[test]
fn a_secret_that_outlived_its_key_is_not_used_for_another() {
    let sandbox = Sandbox::with_pkg();
    let (_server, address) = sandbox.serve("");
    sandbox.enrol("north", &[SOUTH], &address);
    let secret = format!("north/{SOUTH}.secret");
    sandbox.ok(&format!("key request --cell {SOUTH} --secret {secret} -o request"));
    let saved = sandbox.read(&secret);
    let renew_with_it = || {
        sandbox.write(&secret, &saved);
        sandbox.ok(RENEW);
        assert!(!sandbox.path(&secret).exists());
        sandbox.seq(SOUTH)
    };
    assert_eq!(renew_with_it(), 1);
    // As if the station had died before it installed the key, and then before it deleted the secret.
    fs::remove_file(sandbox.path(&format!("keys/{SOUTH}.key"))).unwrap();
    assert_eq!(renew_with_it(), 1);
    assert_eq!(renew_with_it(), 2);
    let keys = sandbox.ok("pkg log --pkg pkg --json").records("key");
    assert!(keys.len() == 2 && keys[0]["request"] != keys[1]["request"]);
}
