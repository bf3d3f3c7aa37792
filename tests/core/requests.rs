//! Keys in two halves: signed responses, and requests that were stolen or swapped.

use crate::common::{Run, Sandbox};

const COMPLETE: &str = "key complete response --trust anchor.toml -o cell.key --force --secret";

impl Sandbox {
    /// Makes `name` and `name.secret` for cell 0x19b0, and gives the fingerprint.
    fn request(&self, name: &str) -> String {
        self.ok(&format!("key request --cell 0x19b0 --secret {name}.secret -o {name} --json"))
            .column("request", "fingerprint")
            .concat()
    }

    fn answer(&self, request: &str, options: &str) -> Run {
        let extract = "key extract --pkg pkg --cell 0x19b0 -o response --force";
        self.run(&format!("{extract} --request {request} {options}"))
    }
}

#[test]
fn no_edit_of_a_response_completes_and_only_an_old_secret_takes_an_unsigned_one() {
    let sandbox = Sandbox::with_pkg();
    sandbox.request("new");
    sandbox.write("old.secret", sandbox.text("new.secret").replace("version = 2", "version = 1"));
    sandbox.answer("new", "--window 200ms --pci 1 --ssb-arfcn 368410").exits(0);
    let genuine = sandbox.text("response");

    for (from, to) in [
        ("200ms", "65s"),
        ("window = \"200ms\"\n", ""),
        ("pci = 1", "pci = 2"),
        ("ssb-arfcn = 368410", "ssb-arfcn = 368411"),
        ("pci = 1\nssb-arfcn = 368410\n", ""),
    ] {
        sandbox.write("response", genuine.replace(from, to));
        for command in [
            &format!("{COMPLETE} new.secret"),
            &format!("{COMPLETE} old.secret"),
            "key show response --trust anchor.toml",
        ] {
            sandbox.run(command).exits(1).says("signature does not verify");
        }
    }
    sandbox.write("response", genuine.split("# signature").next().unwrap());
    sandbox.run(&format!("{COMPLETE} new.secret")).exits(1).says("not signed");
    sandbox.run("key show response --trust anchor.toml --strict").exits(1).says("not signed");
    assert!(!sandbox.path("cell.key").exists());
    sandbox.ok(&format!("{COMPLETE} old.secret")).says("warning: the response is not signed");

    sandbox.write("response", genuine.replace('\n', "\r\n"));
    for secret in ["new.secret", "old.secret"] {
        let key =
            sandbox.ok(&format!("{COMPLETE} {secret} --strict --json")).records("key").remove(0);
        assert_eq!((&key["window"], &key["pci"]), (&"200ms".into(), &1.into()));
    }
}

#[test]
fn a_request_whose_key_was_revoked_is_never_answered_again() {
    let sandbox = Sandbox::with_pkg();
    for name in ["first", "second", "third"] {
        sandbox.request(name);
    }
    sandbox.answer("first", "").exits(0);
    sandbox.ok("pkg revoke --pkg pkg --cell 0x19b0");
    sandbox.ok("pkg reinstate --pkg pkg --cell 0x19b0");
    sandbox.answer("first", "").exits(1).says("a key that is revoked");
    sandbox.answer("second", "").exits(0).prints("key 2");
    sandbox.answer("second", "").exits(0).prints("key 3");
    sandbox.answer("second", "--replace").exits(1).says("--replace would revoke");
    sandbox.answer("third", "--replace").exits(0).prints("key 4");
    sandbox.answer("third", "").exits(0).prints("key 5");

    sandbox.write("cells.csv", "cell\n0x19b0");
    sandbox.write("requests/second", sandbox.read("second"));
    sandbox
        .run("key extract --pkg pkg --cells cells.csv --requests requests --out-dir out")
        .exits(1)
        .says("a key that is revoked");

    sandbox.ok("pkg backup --pkg pkg -o backup");
    std::fs::remove_dir_all(sandbox.path("pkg")).unwrap();
    sandbox
        .ok("pkg restore backup --pkg pkg --no-revocations")
        .says("warning: a backup cannot know the requests");
    assert_eq!(
        ["first", "second", "third"].map(|name| sandbox.answer(name, "").status),
        [1, 1, 0].map(Some)
    );
}

#[test]
fn a_request_that_changes_is_reported_unless_it_is_pinned() {
    let sandbox = Sandbox::with_pkg();
    let [own, thief] = ["own", "thief"].map(|name| sandbox.request(name));
    sandbox.answer("own", "--strict").exits(0);
    sandbox.answer("own", "--strict").exits(0);
    sandbox.answer("thief", "--strict").exits(1).says(&format!("changed from {own} to {thief}"));
    sandbox.answer("own", &format!("--strict --fingerprint {own}")).exits(0);

    let from_table = |pin: &str| {
        sandbox.write("cells.csv", format!("cell,Fingerprint\n0x19b0,{pin}"));
        sandbox.run(
            "key extract --pkg pkg --cells cells.csv --requests in --out-dir out --strict --json",
        )
    };
    sandbox.write("in/a", sandbox.read("thief"));
    assert!(
        from_table(&own).exits(1).says(&format!("{thief}, not {own}")).records("key").is_empty()
    );
    from_table("12:34").exits(1).says("column `fingerprint`");
    from_table("").exits(1).says(&format!("changed from {own} to {thief}"));
    sandbox.write("in/b", sandbox.read("own"));
    assert_eq!(from_table(&own).exits(0).column("key", "request"), [own]);
}
