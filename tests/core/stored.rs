//! What a release has stored opens in every later one. The files in `tests/samples` never change.

use crate::common::{Run, Sandbox};

fn samples(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let from = format!("{}/tests/samples/{folder}/.", env!("CARGO_MANIFEST_DIR"));
    Run::of(sandbox.program("cp").args(["-R", &from, "."]), b"").exits(0);
    sandbox
}

#[test]
fn version_1_public_files_and_keys_open() {
    let sandbox = samples("v1");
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
    let sandbox = samples("v1");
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
fn a_version_1_pkg_learns_its_requests_from_its_records() {
    let sandbox = samples("v1");
    let pkg = |command: &str| {
        sandbox.run(&format!("{command} --pkg pkg --passphrase-file passphrase.txt"))
    };
    pkg("key extract --cell 0x19b0 --replace -o next").exits(0);
    pkg("pkg archive -o next.archive").exits(0);
    pkg("key extract --cell 0x19b0 --request cell.request -o none").exits(1).says("is revoked");
    pkg("pkg check --archive keys.archive next.archive").exits(0);
}

/// A signed response, a secret of version 2, and a ledger that remembers an archived request.
#[test]
fn signed_responses_and_remembered_requests_open() {
    let sandbox = samples("split-v2");
    let complete = "key complete --secret cell.secret --trust anchor.bin -o cell.key --json";
    sandbox.write("unsigned", sandbox.text("cell.response").replace("# signature", "# gone"));
    sandbox.run(&format!("{complete} unsigned")).exits(1).says("not signed");
    assert_eq!(sandbox.ok(&format!("{complete} cell.response")).column("key", "window"), ["300ms"]);

    sandbox.ok("pkg check --pkg pkg --archive keys.archive");
    sandbox.ok("pkg restore pkg --pkg restored --no-revocations");
    for pkg in ["pkg", "restored"] {
        let extract =
            format!("key extract --pkg {pkg} --cell 0x19b0 --request cell.request -o none");
        sandbox.run(&extract).exits(1).says("a key that is revoked");
    }
}

#[test]
fn a_newer_version_is_refused_by_name() {
    let sandbox = samples("v1");
    sandbox.write("anchor.toml", sandbox.text("anchor.toml").replace("version = 1", "version = 2"));
    sandbox.run("key show anchor.toml").exits(2).says("format version 2");
    let mut ledger = sandbox.read("pkg/ledger.sqlite");
    // SQLite keeps the user's version in bytes 60 to 63.
    ledger[63] = 3;
    sandbox.write("pkg/ledger.sqlite", ledger);
    sandbox.run("pkg show --pkg pkg").exits(2).says("format version 3");
}
