//! Files that version 1 of each format wrote still open, and newer ones are refused by name.

use crate::common::Sandbox;
use crate::verdict;

const AT: &str = "--at 2026-01-01T00:00:30Z";

fn samples() -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hors/samples")).unwrap()
    {
        let entry = entry.unwrap();
        sandbox.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    sandbox.write("m", "open the gate\n");
    sandbox
}

#[test]
fn the_samples_verify_and_go_on_signing() {
    let sandbox = samples();
    for name in ["table", "filter"] {
        let check = format!("m --key {name}.pub --signature {name}.sig {AT}");
        assert_eq!(verdict(&sandbox, &check), "valid");
        assert_eq!(verdict(&sandbox, &format!("{check} --seen seen.toml")), "replayed");
        let public = sandbox.ok(&format!("hors export --key {name}.key -o -")).bytes;
        assert_eq!(public, sandbox.read(&format!("{name}.pub")));
        let later = "--at 2026-01-01T00:01:00Z";
        sandbox.ok(&format!("hors sign m --key {name}.key -o {name}.new {later}")).prints("key 1");
        let check = format!("m --key {name}.pub --signature {name}.new {later} --seen seen.toml");
        assert_eq!(verdict(&sandbox, &check), "valid");
    }
    sandbox.ok("hors show table.sig").prints("one-time key 0");
}

#[test]
fn a_newer_version_is_refused_by_name() {
    let check = "hors verify m --key table.pub --signature table.sig --seen seen.toml";
    for name in ["table.pub", "table.sig", "seen.toml", "table.key"] {
        let sandbox = samples();
        let mut bytes = sandbox.read(name);
        match bytes.windows(11).position(|text| text == b"version = 1") {
            Some(at) => bytes[at + 10] = b'2',
            None => bytes[4] = 2,
        }
        sandbox.write(name, bytes);
        let command =
            if name == "table.key" { "hors sign m --key table.key -o sig" } else { check };
        sandbox.run(command).exits(2).says(name).says("format version 2").says("newer fgauth");
    }
}

#[test]
fn a_file_that_was_cut_short_never_passes() {
    let check = "hors verify m --key table.pub --signature table.sig";
    for (name, length, status, cause) in [
        ("table.pub", 0, 2, "not a HORS public key"),
        ("table.pub", 30, 2, "ends inside its header"),
        ("table.pub", 100, 2, "has 100 bytes"),
        ("table.sig", 30, 2, "ends after 30 bytes"),
        ("table.sig", 100, 1, "malformed"),
    ] {
        let sandbox = samples();
        sandbox.write(name, &sandbox.read(name)[..length]);
        sandbox.run(&format!("{check} --json")).exits(status).prints(cause);
    }
}
