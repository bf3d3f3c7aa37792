//! Tokens that are spent or altered, and servers that are not the token's.

use std::os::unix::fs::PermissionsExt;

use crate::common::Sandbox;
use crate::{NORTH, SOUTH};

const ENROL: &str = "key enrol --token-file north.token --state north";
const RENEW: &str = "key renew --state north --out-dir keys";

#[test]
fn a_token_serves_one_key_and_a_second_is_reported() {
    let sandbox = Sandbox::with_pkg();
    let (server, address) = sandbox.serve("");
    sandbox.enrol("north", &NORTH, &address);
    assert_eq!(server.next("enrolled")["repeat"], false);
    sandbox.ok(ENROL).prints("for 2 cells");
    assert_eq!(server.next("enrolled")["repeat"], true);

    sandbox.run("key enrol --token-file north.token --state thief").exits(1).says("token-spent");
    assert_eq!(server.next("refused")["code"], "token-spent");
    sandbox.run("key renew --state thief --out-dir keys").exits(2).says("holds no enrolment");
    sandbox.ok(RENEW);
    assert_eq!(sandbox.names("north"), ["anchor.toml", "lock", "station.toml"]);
    let mode = sandbox.path("north/station.toml").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn an_altered_token_enrols_nobody_and_the_true_one_still_works() {
    let sandbox = Sandbox::with_pkg();
    let (_server, address) = sandbox.serve("");
    sandbox.add("north", &NORTH, &address);
    for (field, cause) in [
        ("pin", "nothing was sent"),
        ("pkg", "anchor has fingerprint"),
        ("secret", "token-unknown"),
    ] {
        let value = sandbox.field("north.token", field);
        let altered = format!("{}{}", u8::from(value.starts_with('0')), &value[1..]);
        sandbox.write("altered.token", sandbox.text("north.token").replace(&value, &altered));
        sandbox.run("key enrol --token-file altered.token --state north").exits(1).says(cause);
        sandbox.run(RENEW).exits(2).says("holds no enrolment");
    }
    sandbox.write("altered.token", &sandbox.read("north.token")[..200]);
    sandbox.run("key enrol --token-file altered.token --state north").exits(2);
    sandbox.ok(ENROL);
    sandbox.ok(RENEW);
}

#[test]
fn a_server_with_another_key_is_told_nothing() {
    let (sandbox, other) = (Sandbox::with_pkg(), Sandbox::with_pkg());
    let ((_server, address), (impostor, elsewhere)) = (sandbox.serve(""), other.serve(""));
    sandbox.add("north", &NORTH, &address);
    sandbox.run(&format!("{ENROL} --server {elsewhere}")).exits(1).says("does not hold the key");
    sandbox.ok(ENROL);
    sandbox.run(&format!("{RENEW} --server {elsewhere}")).exits(1).says("does not hold the key");

    // Either request would have been logged as refused, before this enrolment.
    other.enrol("south", &[SOUTH], &elsewhere);
    assert_eq!(impostor.log.recv_timeout(crate::PATIENCE).unwrap()["type"], "enrolled");
}

#[test]
fn a_failed_enrolment_leaves_the_working_one() {
    let sandbox = Sandbox::with_pkg();
    let (_server, address) = sandbox.serve("");
    sandbox.enrol("north", &NORTH, &address);
    sandbox.add("south", &[SOUTH], &address);
    sandbox
        .run("key enrol --token-file south.token --state north")
        .exits(2)
        .says("another --state");
    sandbox.add("north", &NORTH, &address);
    sandbox.write("stale.token", sandbox.read("north.token"));
    sandbox.add("north", &NORTH, &address);
    sandbox.run("key enrol --token-file stale.token --state north").exits(1);
    sandbox.ok(RENEW);
}

#[test]
fn all_of_it_runs_from_a_config_and_nothing_listens_unasked() {
    let sandbox = Sandbox::with_pkg();
    sandbox.run("pkg serve --pkg pkg").exits(2).says("--listen");
    sandbox.run("pkg serve --pkg pkg --listen 127.0.0.1:0 --lifetime 1h").exits(1).says("policy");
    let config = "pkg = 'pkg'\n[pkg.serve]\nlisten = '127.0.0.1:0'\npublish = 'public'\n\
        [key.enrol]\ntoken-file = 'north.token'\nstate = 'north'\n\
        [key.renew]\nstate = 'north'\nout-dir = 'keys'\nfollow = true\n";
    sandbox.write("c.toml", config);
    let server = sandbox.service("pkg serve --config c.toml");
    sandbox.add("north", &NORTH, &server.address());
    sandbox.run("pkg serve --config c.toml").exits(2).says("another server is running");
    sandbox.ok("key enrol --config c.toml");
    let station = sandbox.service("key renew --config c.toml");
    assert_eq!(station.next("key")["seq"], 1);
    station.terminate();
    server.terminate();
    for sample in ["service", "station"] {
        let configs = concat!(env!("CARGO_MANIFEST_DIR"), "/configs");
        sandbox.write("sample.toml", std::fs::read(format!("{configs}/{sample}.toml")).unwrap());
        sandbox.ok("config show --config sample.toml").prints("/var/lib/fgauth");
    }
}

#[test]
fn the_state_of_format_1_still_renews() {
    let sandbox = Sandbox::new();
    for name in ["pkg/ledger.sqlite", "north/station.toml", "north/anchor.toml"] {
        let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/service/samples/v1");
        sandbox.write(name, std::fs::read(format!("{samples}/{name}")).unwrap());
    }
    let (_server, address) = sandbox.serve("");
    sandbox.ok(&format!("{RENEW} --server {address}"));
    assert_eq!(NORTH.map(|cell| sandbox.seq(cell)), [1, 1]);
}
