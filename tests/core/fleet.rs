//! Stations, the view of the fleet, and what a cron job needs.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use crate::common::{Run, Sandbox};

const ADD: &str = "pkg station add --pkg pkg --server pkg.test:7443";

fn network() -> Sandbox {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("cells.csv", "Station;NCI\nhill;0x1\nDock 2;0x3\nhill;0x2\n");
    sandbox
}

fn chmod(sandbox: &Sandbox, name: &str, mode: u32) {
    fs::set_permissions(sandbox.path(name), Permissions::from_mode(mode)).unwrap();
}

fn mode(sandbox: &Sandbox, name: &str) -> u32 {
    sandbox.path(name).metadata().unwrap().mode() & 0o777
}

fn stations(sandbox: &Sandbox, field: &str) -> Vec<String> {
    sandbox.ok("pkg station list --pkg pkg --json").column("station", field)
}

#[test]
fn a_network_is_added_from_one_table_and_one_config() {
    let sandbox = network();
    sandbox.write(
        "config.toml",
        "pkg = 'pkg'\n[pkg.station.add]\ncells = 'cells.csv'\nserver = '[::1]:7443'\nout-dir = 'tokens'",
    );
    let added = sandbox.ok("--config config.toml pkg station add --json");
    assert_eq!(added.column("token", "file"), ["tokens/Dock 2.token", "tokens/hill.token"]);
    assert_eq!(mode(&sandbox, "tokens/hill.token"), 0o600);
    let (hill, dock) = (sandbox.text("tokens/hill.token"), sandbox.text("tokens/Dock 2.token"));
    assert!(hill.contains("server = \"[::1]:7443\""));
    assert_eq!(
        stations(&sandbox, "cells"),
        [r#"["0x000000003"]"#, r#"["0x000000001","0x000000002"]"#]
    );
    assert_eq!(stations(&sandbox, "token"), ["open", "open"]);

    sandbox.ok("--config config.toml pkg station add hill --strict");
    assert_ne!(sandbox.text("tokens/hill.token"), hill);
    assert_eq!(sandbox.text("tokens/Dock 2.token"), dock);
    let shown = sandbox.ok("key show tokens/hill.token").prints("token of station hill");
    assert!(!shown.stdout.contains("secret"));
    sandbox.write("one.toml", "[pkg.station.add]\ncell = ['0x8', '0x9']\nout = 'park.token'");
    sandbox.ok(&format!("--config one.toml {ADD} park")).prints("park has 2 cells");
    sandbox.ok("pkg check --pkg pkg --strict");
}

#[test]
fn bad_input_adds_no_station() {
    let sandbox = network();
    sandbox.ok(&format!("{ADD} park --cell 0x9 -o park.token"));
    sandbox.write("tokens/hill.token", "precious");
    for (table, status, cause) in [
        ("station,cell\na,0x1\n../b,0x2", 2, "cannot name a station"),
        ("station,cell\na,0x1\n,0x2", 2, "line 3: it names no station"),
        ("station,cell\na,0x1\nb,0x1", 2, "on line 2 already"),
        ("station,cell,profile\na,0x1,huge", 2, "no profile"),
        ("cell\n0x1", 2, "needs one column `station`"),
        ("station,cell\na,0x1\nb,0x9", 1, "belongs to station park"),
        ("station,cell\na,0x1\nhill,0x2", 2, "already exists"),
    ] {
        sandbox.write("t.csv", table);
        sandbox.run(&format!("{ADD} --cells t.csv --out-dir tokens")).exits(status).says(cause);
    }
    sandbox.run(&format!("{ADD} --cells cells.csv -o one")).exits(2).says("several stations");
    sandbox.run(&format!("{ADD} lake --cells cells.csv -o one")).exits(2).says("no row of");
    sandbox.run(&format!("{ADD} a --cell 0x1 -o park.token")).exits(2).says("already exists");
    for server in ["pkg.test", "pkg.test:0", ":1", "a\"b:1", "::1:7443"] {
        let add = format!("pkg station add a --pkg pkg --cell 0x1 -o one --server {server}");
        sandbox.run(&add).exits(2).says("not HOST:PORT");
    }
    sandbox.run("pkg station remove lake --pkg pkg").exits(1).says("no station lake");
    assert_eq!(stations(&sandbox, "station"), ["park"]);
    assert_eq!(sandbox.path("tokens").read_dir().unwrap().count(), 1);
}

#[test]
fn the_fleet_and_the_log_say_what_happened_and_who_did_it() {
    let sandbox = network();
    sandbox.ok(&format!("{ADD} --cells cells.csv --out-dir tokens"));
    for cell in [1, 4, 5] {
        sandbox.ok(&format!("key extract --pkg pkg --cell {cell:#x} -o {cell}.key"));
    }
    // The key of a capture from the past has expired.
    sandbox.write("in", crate::packets::broadcasts([0]));
    sandbox.ok("sib1 sign in -o /dev/null --pkg pkg");
    sandbox.ok("pkg station remove hill --pkg pkg --reason sold");
    let mut revoke = sandbox.command("pkg revoke --pkg pkg --cell 0x4 --reason stolen");
    Run::of(revoke.env("SUDO_USER", "operator"), b"").exits(0);
    assert_eq!(stations(&sandbox, "status"), ["waiting", "removed"]);

    let cells = sandbox.ok("pkg cells --pkg pkg --json").says("1 of 6 cells stopped renewing");
    assert_eq!(
        cells.column("cell", "state"),
        ["revoked", "no-key", "no-key", "barred", "valid", "expired"]
    );
    assert_eq!(cells.column("cell", "seq"), ["1", "null", "null", "1", "1", "1"]);
    assert_eq!(cells.column("cell", "station")[..3], ["null", "null", "Dock 2"]);
    let expiry = sandbox.ok("key show 5.key --json").column("key", "expiry");
    assert_eq!(cells.column("cell", "expiry")[4], expiry[0]);

    let id = |flag| Run::of(sandbox.program("id").arg(flag), b"");
    let user = Some(id("-un")).filter(|run| run.status == Some(0)).unwrap_or(id("-u")).stdout;
    let log = sandbox.ok("pkg log --pkg pkg --json");
    for kind in ["setup", "station", "key", "station-remove", "revoke"] {
        assert_eq!(log.column(kind, "user")[0], user.trim());
    }
    assert_eq!(log.column("revoke", "reason"), ["null", "null", "stolen"]);
    assert_eq!(log.column("revoke", "sudo_user")[2], "operator");
    assert_eq!(log.column("station-remove", "reason"), ["sold"]);
    sandbox.ok("pkg log --pkg pkg --cell 0x3").prints("gave station Dock 2");

    sandbox.ok("pkg retire --pkg pkg --key-id 1");
    sandbox.ok("pkg revocations --pkg pkg -o list.toml");
    assert!(!sandbox.text("list.toml").contains("stolen"));
    sandbox.ok("key show list.toml").prints("cell 0x000000004, barred  key 1").prints("PKG key 1");
    let list = sandbox.ok("key show list.toml --json").records("revocations").remove(0);
    let kinds = list["revoked"].as_array().unwrap().iter().map(|entry| &entry["kind"]);
    assert_eq!(Vec::from_iter(kinds), ["cell", "cell", "cell", "pkg-key"]);
}

#[test]
fn the_log_ends_at_a_time_and_reads_several_archives() {
    let sandbox = network();
    sandbox.write("in", crate::packets::broadcasts([0]));
    for name in ["a", "b", "c"] {
        sandbox.ok("sib1 sign in -o /dev/null --pkg pkg");
        sandbox.ok(&format!("pkg archive --pkg pkg -o {name}"));
    }
    let log = "pkg log --pkg pkg --json --archive a b c";
    let times = sandbox.ok(log).column("key", "time");
    assert_eq!(sandbox.ok(&format!("{log} --until {}", times[1])).column("key", "seq"), ["1", "2"]);
    sandbox.run(&format!("{log} --since {} --until {}", times[1], times[0])).exits(2);
}

#[test]
fn a_table_is_tried_and_its_barred_cells_are_skipped() {
    let sandbox = network();
    sandbox.ok("pkg revoke --pkg pkg --cell 0x2");
    let extract = "key extract --pkg pkg --cells cells.csv --json";
    let ledger = sandbox.ok("pkg log --pkg pkg").stdout;
    for place in ["", "--out-dir keys", "-o keys", "--replace"] {
        let tried =
            sandbox.run(&format!("{extract} --dry-run {place}")).exits(1).says("csv, line 4");
        let summary = tried.summary();
        assert_eq!(["issued", "would_issue", "refused"].map(|field| &summary[field]), [0, 2, 1]);
    }
    assert!(!sandbox.path("keys").exists());
    assert_eq!(sandbox.ok("pkg log --pkg pkg").stdout, ledger);

    let run = sandbox.ok(&format!("{extract} --out-dir keys --skip-barred --strict --quiet"));
    assert_eq!(
        ["issued", "skipped", "refused"].map(|field| run.summary()[field].clone()),
        [2, 1, 0]
    );
    assert_eq!(run.stderr, "");
    assert!(!sandbox.path("keys/0x000000002.key").exists());
    sandbox.write("cells.csv", "cell,nci\n0x2,0x7\nbad,0x8\n");
    sandbox.run(&format!("{extract} --out-dir keys --skip-barred")).exits(1).says("`bad` lacks 0x");
}

#[test]
fn a_replaced_key_keeps_its_owner_and_mode() {
    let sandbox = network();
    let extract = "key extract --pkg pkg --cells cells.csv --out-dir keys --force --strict";
    sandbox.ok(extract);
    let (shared, foreign) = ("keys/0x000000001.key", "keys/0x000000002.key");
    chmod(&sandbox, shared, 0o640);
    // Only root can give a file away.
    let _ = std::os::unix::fs::chown(sandbox.path(shared), Some(4242), Some(4243));
    let owner = || sandbox.path(shared).metadata().map(|it| (it.uid(), it.gid())).unwrap();
    let before = owner();
    sandbox.write(foreign, "not a key");
    chmod(&sandbox, foreign, 0o644);
    sandbox.ok(extract);
    assert!(sandbox.text(shared).contains("seq = 2"));
    assert_eq!((mode(&sandbox, shared), owner(), mode(&sandbox, foreign)), (0o640, before, 0o600));
}

#[test]
fn a_backup_is_checked_and_left_as_it_is() {
    let sandbox = network();
    sandbox.ok(&format!("{ADD} --cells cells.csv --out-dir tokens"));
    sandbox.ok("pkg backup --pkg pkg -o backup");
    let mut bytes = sandbox.read("backup");
    sandbox.ok("pkg check --backup backup --strict").prints("intact: 4 records");
    assert!(sandbox.read("backup") == bytes && !sandbox.path("backup.restores").exists());
    let at = bytes.windows(7).position(|word| word == b"waiting").unwrap();
    bytes[at..at + 7].copy_from_slice(b"removed");
    sandbox.write("backup", bytes);
    sandbox.run("pkg check --backup backup").exits(1).prints("state of the stations");
}

#[test]
fn a_passphrase_file_that_others_can_read_gets_a_warning() {
    let sandbox = network();
    sandbox.write("credentials/words", "a passphrase");
    for (bits, is_credential, warns) in [
        (0o600, false, false),
        (0o640, false, true),
        (0o604, false, true),
        (0o440, true, false),
        (0o444, true, true),
    ] {
        chmod(&sandbox, "credentials/words", bits);
        let mut check = sandbox.command("pkg check --pkg pkg --passphrase-file");
        check.arg(sandbox.path("credentials/words")).env_remove("CREDENTIALS_DIRECTORY");
        check.envs(is_credential.then(|| ("CREDENTIALS_DIRECTORY", sandbox.path("credentials"))));
        let run = Run::of(&mut check, b"").exits(0);
        assert_eq!(run.stderr.contains("others can read"), warns, "{bits:o}");
    }
}
