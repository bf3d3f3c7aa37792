//! What a release has stored opens in every later one. The files in `tests/samples` never change.

use std::os::unix::process::CommandExt;

use crate::common::{Run, Sandbox};

pub fn samples(folder: &str) -> Sandbox {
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

/// SQLite keeps the user's version in bytes 60 to 63.
fn version(sandbox: &Sandbox, file: &str) -> u8 {
    sandbox.read(file)[63]
}

#[test]
fn version_1_is_read_as_it_is_and_upgraded_by_its_first_change() {
    let sandbox = samples("v1");
    let pkg = |command: &str| sandbox.ok(&format!("{command} --passphrase-file passphrase.txt"));
    let log = sandbox.ok("pkg log --pkg pkg --json").stdout;
    pkg("pkg backup --pkg pkg -o again.backup");
    for backup in ["pkg.backup", "again.backup"] {
        pkg(&format!("pkg check --backup {backup} --archive keys.archive"));
        assert_eq!(version(&sandbox, backup), 1);
    }
    sandbox.write("cells.csv", "cell\n0x19b0");
    pkg("key extract --pkg pkg --cells cells.csv --dry-run").prints("would issue 1 key");
    assert_eq!(version(&sandbox, "pkg/ledger.sqlite"), 1);

    pkg("pkg restore again.backup --pkg restored --no-revocations");
    for dir in ["pkg", "restored"] {
        pkg(&format!(
            "pkg station add a --pkg {dir} --cell 0x19b0 --server a.test:1 -o {dir}.token"
        ));
        assert_eq!(version(&sandbox, &format!("{dir}/ledger.sqlite")), 2);
        assert!(sandbox.ok(&format!("pkg log --pkg {dir} --json")).stdout.starts_with(&log));
        pkg(&format!("pkg check --pkg {dir} --archive keys.archive"));
        let cells = sandbox.ok(&format!("pkg cells --pkg {dir} --json")).records("cell");
        let cell = cells.iter().find(|cell| cell["station"] == "a").unwrap();
        assert!(cell["seq"] == 3 && cell["expiry"].is_string(), "{cell}");
    }
}

#[test]
fn a_version_1_pkg_is_shown_with_no_right_to_write() {
    const NOBODY: u32 = 65534;
    let sandbox = samples("v1");
    let shell = |script| Run::of(sandbox.program("sh").args(["-c", script]), b"").exits(0).stdout;
    // The user that root becomes may not reach the build directory.
    shell("cp \"$(command -v fgauth)\" . && chmod -R a=rX .");
    for (arguments, expected) in [
        ("pkg show", "001-01"),
        ("pkg cells", "0x0000019b0"),
        ("pkg station list", "station"),
        ("pkg check --passphrase-file passphrase.txt", "intact"),
    ] {
        let mut command = sandbox.program("./fgauth");
        command.args(arguments.split(' ')).args(["--pkg", "pkg", "--no-config"]);
        if shell("id -u").trim() == "0" {
            command.uid(NOBODY);
        }
        Run::of(&mut command, b"").exits(0).prints(expected);
    }
    shell("chmod -R u+w .");
}

#[test]
fn version_2_pkg_backup_archive_and_token_open() {
    let sandbox = samples("v2");
    sandbox.ok("pkg check --pkg pkg --archive keys.archive");
    sandbox.ok("key show park.token").prints("station park");
    let status = |dir: &str| {
        sandbox.ok(&format!("pkg station list --pkg {dir} --json")).column("station", "status")
    };
    assert_eq!(status("pkg"), ["removed", "enrolled", "waiting"]);
    sandbox.ok("pkg check --backup pkg.backup");
    sandbox.ok("pkg station list --pkg pkg").prints("0x00000f001");
    sandbox
        .ok("pkg restore pkg.backup --pkg restored --revocations revocations.toml")
        .says("a new token: dock");
    assert_eq!(status("restored"), ["suspended", "enrolled"]);
    sandbox.ok("pkg check --pkg restored");
}

#[test]
fn a_newer_version_is_refused_by_name() {
    let sandbox = samples("v1");
    sandbox.write("anchor.toml", sandbox.text("anchor.toml").replace("version = 1", "version = 2"));
    sandbox.run("key show anchor.toml").exits(2).says("format version 2");
    let mut ledger = sandbox.read("pkg/ledger.sqlite");
    ledger[63] = 3;
    sandbox.write("pkg/ledger.sqlite", ledger);
    sandbox.run("pkg show --pkg pkg").exits(2).says("format version 3");
}
