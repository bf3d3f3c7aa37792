//! Two commands write one file, and the one that started first finishes last.

use std::fs::{self, File};
use std::io::Read;
use std::process::Stdio;
use std::time::Duration;

use crate::common::Sandbox;

impl Sandbox {
    /// Starts `slow`, which writes `out/file`, and holds it back until `meanwhile` has run and its
    /// file `newer`, if any, has taken that place. Gives the warnings of `slow`.
    fn overtake(&self, slow: &str, meanwhile: &[&str]) -> String {
        let _ = fs::remove_dir_all(self.path("out"));
        fs::create_dir(self.path("out")).unwrap();
        let turn = File::open(self.path("out")).unwrap();
        turn.lock().unwrap();
        let mut command = self.command(&format!("{slow} -o out/file --force"));
        let child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        // An anchor's draft stays empty until its turn. Any other holds what was decided.
        let is_waiting = || {
            let mut drafts = self.path("out").read_dir().unwrap().flatten();
            drafts.any(|draft| {
                slow.contains("export") || draft.metadata().is_ok_and(|it| it.len() > 0)
            })
        };
        let has_started = (0..6000).any(|_| {
            std::thread::sleep(Duration::from_millis(5));
            is_waiting()
        });
        for command in meanwhile {
            self.ok(command);
        }
        let _ = fs::rename(self.path("newer"), self.path("out/file"));
        drop(turn);
        let output = child.wait_with_output().unwrap();
        assert!(has_started && output.status.success(), "{output:?}");
        assert_eq!(self.path("out").read_dir().unwrap().count(), 1);
        String::from_utf8(output.stderr).unwrap()
    }

    fn held(&self, kind: &str, field: &str) -> Vec<String> {
        self.ok("key show out/file --json").column(kind, field)
    }
}

#[test]
fn a_newer_list_endorsement_anchor_or_backup_stays() {
    let sandbox = Sandbox::with_pkg();
    sandbox.add_pkg("partner", "999-70", "partner.toml");
    let race = |command: &str| sandbox.overtake(command, &[&format!("{command} -o newer")]);
    assert!(race("pkg revocations --pkg pkg").contains("newer list"));
    assert_eq!(sandbox.held("revocations", "number"), ["2"]);
    race("pkg endorse --pkg pkg partner.toml --plmn 999-70 --until 1d");
    assert_eq!(sandbox.held("endorsement", "serial"), ["2"]);

    // What was written meanwhile, but is older, is replaced.
    sandbox.ok("pkg revocations --pkg pkg -o newer");
    assert_eq!(sandbox.overtake("pkg revocations --pkg pkg", &[]), "");
    assert_eq!(sandbox.held("revocations", "number"), ["4"]);

    sandbox.overtake(
        "pkg export --pkg pkg",
        &["pkg rotate --pkg pkg", "pkg export --pkg pkg -o newer"],
    );
    assert!(sandbox.text("out/file").contains("key-id = 2"));

    let revoke = "pkg revoke --pkg pkg --cell 0x1";
    sandbox.overtake("pkg backup --pkg pkg", &[revoke, "pkg backup --pkg pkg -o newer"]);
    sandbox.ok("pkg restore out/file --pkg restored --no-revocations");
    sandbox.ok("pkg show --pkg restored").prints("1 revoked");
}

#[test]
fn a_replacement_stays_in_a_key_file_and_in_a_bundle() {
    let sandbox = Sandbox::with_pkg();
    sandbox.write("cells.csv", "cell\n0x1\n0x2\n0x3");
    let replace = ["key extract --pkg pkg --cell 0x2 --replace -o newer"];
    let warnings = sandbox.overtake("key extract --pkg pkg --cell 0x2", &replace);
    assert!(warnings.contains("newer key of cell 0x000000002, number 2"), "{warnings}");
    assert_eq!(sandbox.held("key", "seq"), ["2"]);
    sandbox.overtake("key extract --pkg pkg --cells cells.csv", &replace);
    assert_eq!(sandbox.held("key", "seq"), ["1", "4", "1"]);
}

#[test]
fn a_replacement_stays_in_the_directory_of_a_slow_refresh() {
    let sandbox = Sandbox::with_pkg();
    let rows: String = (1..=1200).map(|cell| format!("{cell}\n")).collect();
    sandbox.write("cells.csv", format!("cell_decimal\n{rows}"));
    // All its numbers are taken at once, and then it waits for us to read its records.
    let mut cron = sandbox.command("key extract --pkg pkg --cells cells.csv --out-dir keys --json");
    let mut cron = cron.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    cron.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    sandbox.ok("key extract --pkg pkg --cell 1200 --replace -o keys/0x0000004b0.key");
    assert!(cron.wait_with_output().unwrap().status.success());
    let held = sandbox.ok("key show keys/0x0000004af.key keys/0x0000004b0.key --json");
    assert_eq!(held.column("key", "seq"), ["1", "2"]);
}

#[test]
fn a_late_response_does_not_replace_a_newer_key() {
    let sandbox = Sandbox::with_pkg();
    sandbox.ok("key request --cell 0x1 --secret secret -o request");
    for name in ["early", "late"] {
        sandbox.ok(&format!("key extract --pkg pkg --cell 0x1 --request request -o {name}"));
    }
    let complete = "key complete --secret secret --trust anchor.toml -o key --force";
    sandbox.ok(&format!("{complete} late --strict"));
    sandbox.ok(&format!("{complete} early")).says("newer key").prints("key 2");
    assert_eq!(sandbox.ok("key show key --json").column("key", "seq"), ["2"]);
}
