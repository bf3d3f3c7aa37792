//! Anchors and lists that change while it runs.

use super::{CELL, FILES};
use crate::common::Sandbox;

#[test]
fn a_revocation_is_raised_and_outlasts_bad_and_old_lists() {
    let sandbox = Sandbox::with_probe();
    let (monitor, old) =
        (sandbox.monitor(&format!("{FILES} --clear-after 2m")), sandbox.read("list.toml"));
    sandbox.send(&sandbox.broadcast("1.key", 0, 3));
    assert!(monitor.until_judged(3).is_empty());
    sandbox.ok(&format!("pkg revoke --pkg pkg --cell {CELL}"));
    sandbox.publish();
    assert_eq!(monitor.reports("trust")["list"], 2);
    // A cell that is on air needs no further SIB1.
    monitor.reports(&format!("raised revoked {CELL}"));
    sandbox.send(&sandbox.broadcast("1.key", 10, 3));
    assert!(monitor.until_judged(6).is_empty());

    let new = sandbox.text("list.toml");
    sandbox.ok("pkg setup --pkg other --plmn 001-01 --no-passphrase --t 256 --k 32");
    sandbox.ok("pkg revocations --pkg other -o other.toml");
    for (bad, cause) in [
        (new[..new.len() - 9].into(), "list.toml: line"),
        (new[..new.find("[[cell]]").unwrap()].into(), "signature does not verify"),
        (sandbox.text("other.toml"), "not a trusted PKG"),
    ] {
        sandbox.write("list.toml", bad);
        let error = monitor.reports("error");
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
    std::fs::remove_file(sandbox.path("list.toml")).unwrap();
    monitor.reports("error");
    sandbox.write("list.toml", old);
    monitor.reports("raised list-rollback");
    // Were any of those in force, the alert would clear in this time.
    sandbox.send(&sandbox.broadcast("1.key", 20, 150));
    assert!(monitor.until_judged(156).is_empty());

    sandbox.ok(&format!("pkg reinstate --pkg pkg --cell {CELL}"));
    sandbox.ok(&format!("key extract --pkg pkg --cell {CELL} -o 2.key"));
    sandbox.publish();
    monitor.reports("trust");
    monitor.reports("cleared list-rollback");
    sandbox.send(&sandbox.broadcast("2.key", 170, 300));
    assert_eq!(monitor.until_judged(456), [format!("cleared revoked {CELL}")]);
}

#[test]
fn a_new_anchor_is_taken_up_and_a_damaged_one_holds_up_no_list() {
    let sandbox = Sandbox::with_probe();
    let monitor = sandbox.monitor(FILES);
    sandbox.ok("pkg rotate --pkg pkg --activate now");
    sandbox.ok(&format!("key extract --pkg pkg --cell {CELL} -o 2.key"));
    sandbox.send(&sandbox.broadcast("2.key", 0, 1));
    assert_eq!(monitor.until_judged(1), [format!("raised unknown-pkg {CELL}")]);
    sandbox.ok("pkg export --pkg pkg -o anchor.toml --force");
    monitor.reports("trust");
    sandbox.write("anchor.toml", &sandbox.read("anchor.toml")[..500]);
    assert_eq!(monitor.reports("error")["file"], "anchor.toml");
    assert_eq!(monitor.next("heartbeat")["refused_files"], 1);
    sandbox.publish();
    monitor.reports("trust");
    sandbox.send(&sandbox.broadcast("2.key", 1, 20));
    assert_eq!(monitor.until_judged(21), [format!("cleared unknown-pkg {CELL}")]);
}

#[test]
fn a_list_falls_due_while_the_input_is_silent() {
    let sandbox = Sandbox::with_probe();
    sandbox.ok("pkg revocations --pkg pkg -o list.toml --force --next-update 2s");
    let monitor = sandbox.monitor(FILES);
    let alert = monitor.reports("raised list-overdue");
    assert_eq!(alert["pkg"], sandbox.field("anchor.toml", "fingerprint"));
    sandbox.publish();
    monitor.reports("trust");
    monitor.reports("cleared list-overdue");
}

#[test]
fn a_revoked_cell_that_has_left_the_air_raises_nothing() {
    let sandbox = Sandbox::with_probe();
    let monitor = sandbox.monitor(&format!("{FILES} --silence 300ms --clear-after 200ms"));
    let capture = sandbox.broadcast("1.key", 0, 1);
    monitor.reports("raised silent");
    sandbox.send(&capture);
    monitor.reports("cleared silent");
    monitor.reports("raised silent");
    sandbox.ok(&format!("pkg revoke --pkg pkg --cell {CELL}"));
    sandbox.publish();
    monitor.reports("trust");
    assert_eq!(monitor.next("heartbeat")["alerts"], 1);
}
