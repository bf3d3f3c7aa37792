//! The anchor and the list that the server keeps up to date.

use crate::common::Sandbox;
use crate::{NORTH, SOUTH, eventually};

const LIST: &str = "public/revocations.toml";

#[test]
fn every_commands_revocation_is_published() {
    let sandbox = Sandbox::with_pkg();
    let (_server, address) = sandbox.serve("--publish public");
    assert_eq!(sandbox.names("public"), ["anchor.toml", "revocations.toml"]);
    sandbox.enrol("south", &[SOUTH], &address);
    sandbox.ok("key renew --state south --out-dir keys");
    sandbox.ok("key extract --pkg pkg --cell 0x0000019b1 -o old.key");
    for (command, file, text) in [
        ("pkg revoke --cell 0x0000019b0", LIST, NORTH[0]),
        ("key extract --cell 0x0000019b1 --replace -o new.key", LIST, NORTH[1]),
        ("pkg station remove south", LIST, SOUTH),
        ("pkg rotate", "public/anchor.toml", "key-id = 2"),
        ("pkg retire --key-id 1", LIST, "[[pkg-key]]"),
    ] {
        assert!(!sandbox.text(file).contains(text));
        sandbox.ok(&format!("{command} --pkg pkg"));
        eventually(|| sandbox.text(file).contains(text));
    }
    sandbox.ok(&format!("key show {LIST} --trust public/anchor.toml --strict"));
}

#[test]
fn a_list_is_renewed_with_nothing_revoked_and_put_back_if_it_is_lost() {
    let sandbox = Sandbox::with_pkg();
    let (server, _) = sandbox.serve("--publish public --next-update 2s");
    assert_eq!([1, 2].map(|_| server.next("published")["number"].clone()), [1, 2]);
    drop(server);
    let (_server, _) = sandbox.serve("--publish public");
    let list = sandbox.text(LIST);
    std::fs::remove_dir_all(sandbox.path("public")).unwrap();
    eventually(|| sandbox.path(LIST).exists());
    assert_eq!(sandbox.text(LIST), list);
}

#[test]
fn a_newer_list_or_anchor_is_never_replaced() {
    let sandbox = Sandbox::with_pkg();
    assert!(sandbox.program("cp").args(["-a", "pkg", "later"]).status().unwrap().success());
    sandbox.write("public/.keep", "");
    for _ in 0..3 {
        sandbox.ok(&format!("pkg revocations --pkg later -o {LIST} --force"));
    }
    let serve = "pkg serve --pkg pkg --listen 127.0.0.1:0 --publish public";
    let failure = || sandbox.service(serve).next("error")["message"].to_string();
    assert!(failure().contains("revocations.toml is newer"));
    assert_eq!(sandbox.field(LIST, "number"), "3");

    std::fs::remove_file(sandbox.path(LIST)).unwrap();
    sandbox.ok("pkg rotate --pkg later");
    sandbox.ok("pkg export --pkg later -o public/anchor.toml --force");
    assert!(failure().contains("anchor.toml is newer"));
    assert!(sandbox.text("public/anchor.toml").contains("key-id = 2"));
}
