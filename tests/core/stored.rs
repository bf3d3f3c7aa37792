//! What a release has stored opens in every later one. The files in `tests/samples` never change.

use crate::common::{Run, Sandbox};

fn samples() -> Sandbox {
    let sandbox = Sandbox::new();
    Run::of(
        sandbox.program("cp").args([
            "-R",
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/v1/."),
            ".",
        ]),
        b"",
    )
    .exits(0);
    sandbox
}

#[test]
fn version_1_public_files_and_keys_open() {
    let sandbox = samples();
    let verify = |options: &str| {
        sandbox.run(&format!("sib1 verify signed.pcap --json {options}")).verdicts()
    };
    assert_eq!(verify("--trust anchor.toml"), ["valid", "valid"]);
    assert_eq!(verify("--trust anchor.bin --revocations revocations.toml"), ["valid", "revoked"]);
    assert_eq!(verify("--trust home.toml endorsement.toml"), ["valid", "valid"]);
    sandbox
        .ok("key complete cell.response --secret cell.secret --trust anchor.toml -o completed.key");
    sandbox.ok("key show cell.key completed.key cell.request --trust anchor.toml");
}

#[test]
fn version_1_pkg_backup_and_archive_open() {
    let sandbox = samples();
    let pkg = |command: &str| sandbox.ok(&format!("{command} --passphrase-file passphrase.txt"));
    pkg("pkg check --pkg pkg --archive keys.archive");
    pkg("pkg restore pkg.backup --pkg restored --revocations revocations.toml");
    pkg("pkg export --pkg restored -o exported.toml");
    assert_eq!(sandbox.text("exported.toml"), sandbox.text("anchor.toml"));
    assert_eq!(
        pkg("key extract --pkg pkg --cell 0x19b0 --request cell.request -o next --json")
            .column("key", "seq"),
        ["4"]
    );
}

#[test]
fn a_newer_version_is_refused_by_name() {
    let sandbox = samples();
    sandbox.write("anchor.toml", sandbox.text("anchor.toml").replace("version = 1", "version = 2"));
    sandbox.run("key show anchor.toml").exits(2).says("format version 2");
    let mut ledger = sandbox.read("pkg/ledger.sqlite");
    // SQLite keeps the user's version in bytes 60 to 63.
    ledger[63] = 2;
    sandbox.write("pkg/ledger.sqlite", ledger);
    sandbox.run("pkg show --pkg pkg").exits(2).says("format version 2");
}
