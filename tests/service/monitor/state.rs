//! What one run leaves to the next.

use std::fs;

use super::{CELL, FILES, alerts};
use crate::common::Sandbox;

impl Sandbox {
    /// Has a monitor enforce list 2, which revokes `1.key`, kills it, and puts list 1 back.
    fn rolled_back() -> Self {
        let sandbox = Self::with_probe();
        let (monitor, old) = (sandbox.monitor(FILES), sandbox.read("list.toml"));
        sandbox.ok(&format!("pkg revoke --pkg pkg --cell {CELL}"));
        sandbox.publish();
        monitor.reports("trust");
        drop(monitor);
        sandbox.write("list.toml", old);
        sandbox
    }

    fn stored_list(&self) -> String {
        format!("state/{}", self.names("state")[0])
    }
}

#[test]
fn a_restart_enforces_the_stored_list_whatever_it_is_given() {
    let sandbox = Sandbox::rolled_back();
    let (capture, revoked) = (sandbox.broadcast("1.key", 0, 3), format!("raised revoked {CELL}"));
    for files in [FILES, FILES, "--trust anchor.toml --state state"] {
        let run = sandbox.monitor_pipe(files, &capture).exits(1);
        assert_eq!(alerts(&run), ["raised list-rollback", &revoked]);
    }
    sandbox.write("list.toml", "half of");
    let run = sandbox.monitor_pipe(FILES, &capture).exits(1);
    assert_eq!((run.records("error").len(), alerts(&run)), (1, vec![revoked]));
    // With no stored list there is nothing to fall back on.
    sandbox.monitor_pipe(&format!("{FILES}-2"), &capture).exits(2).says("list.toml");
}

#[test]
fn a_damaged_state_is_refused() {
    let sandbox = Sandbox::rolled_back();
    let (index, list) = ("state/monitor.toml", &sandbox.stored_list()[..]);
    let text = sandbox.text(index);
    for (file, damaged) in [
        (index, None),
        (index, Some(String::new())),
        (index, Some(text[..text.find("[[list]]").unwrap()].into())),
        (index, Some(text.replace("number = 2", "number = 1"))),
        (list, None),
        (list, Some(sandbox.text(list).replace("through-seq = 1", "through-seq = 0"))),
        (list, Some(sandbox.text("list.toml"))),
    ] {
        let whole = sandbox.read(file);
        match damaged {
            Some(damaged) => sandbox.write(file, damaged),
            None => fs::remove_file(sandbox.path(file)).unwrap(),
        }
        sandbox.monitor_pipe(FILES, b"").exits(2).says("is damaged").says("remove it");
        sandbox.write(file, whole);
    }
    sandbox.write(index, text.replace('\n', "\r\n"));
    assert_eq!(alerts(&sandbox.monitor_pipe(FILES, b"").exits(3)), ["raised list-rollback"]);
}

#[test]
fn a_crash_between_its_writes_loses_nothing() {
    let sandbox = Sandbox::with_probe();
    sandbox.monitor_pipe(FILES, b"").exits(3);
    let (first, old) = (sandbox.stored_list(), sandbox.read("list.toml"));
    let index = sandbox.read("state/monitor.toml");
    sandbox.publish();
    sandbox.monitor_pipe(FILES, b"").exits(3);
    let names = sandbox.names("state");
    // The new list is written, and the file that would name it is a draft.
    sandbox.write(&first, &old);
    sandbox.write("state/monitor.toml", index);
    sandbox.write("state/.fgauth-abcdef.tmp", "format =");
    sandbox.write("list.toml", old);
    assert_eq!(alerts(&sandbox.monitor_pipe(FILES, b"")), ["raised list-rollback"]);
    assert_eq!(sandbox.names("state"), names);
}

#[test]
fn a_second_monitor_is_refused_and_a_state_that_cannot_be_saved_stops_nothing() {
    let sandbox = Sandbox::with_probe();
    let monitor = sandbox.monitor(FILES);
    sandbox.monitor_pipe(FILES, b"").exits(2).says("in use by another monitor");

    fs::rename(sandbox.path("state"), sandbox.path("away")).unwrap();
    sandbox.ok(&format!("pkg revoke --pkg pkg --cell {CELL}"));
    sandbox.publish();
    monitor.reports("trust");
    assert_eq!(monitor.reports("failing")["task"], "state");
    assert_eq!(monitor.next("heartbeat")["failing"][0], "state");
    sandbox.send(&sandbox.broadcast("1.key", 0, 1));
    monitor.reports(&format!("raised revoked {CELL}"));
    fs::rename(sandbox.path("away"), sandbox.path("state")).unwrap();
    monitor.reports("recovered");
    assert_eq!(sandbox.read(&sandbox.stored_list()), sandbox.read("list.toml"));
}

#[test]
fn the_newest_keys_and_the_retirements_outlast_a_restart() {
    let sandbox = Sandbox::with_probe();
    sandbox.ok(&format!("key extract --pkg pkg --cell {CELL} -o 2.key"));
    sandbox.monitor_pipe(FILES, &sandbox.broadcast("2.key", 0, 1)).exits(0);
    let older = sandbox.broadcast("1.key", 100, 1);
    sandbox.monitor_pipe(&format!("{FILES}-2"), &older).exits(0);
    assert_eq!(alerts(&sandbox.monitor_pipe(FILES, &older)), [format!("raised superseded {CELL}")]);

    sandbox.ok("pkg rotate --pkg pkg --activate now");
    sandbox.ok("pkg retire --pkg pkg --key-id 1");
    sandbox.ok("pkg export --pkg pkg -o retiring.toml");
    sandbox.monitor_pipe("--trust retiring.toml --state other", b"").exits(3);
    let run = sandbox.monitor_pipe("--trust anchor.toml --state other", &older);
    assert_eq!(alerts(&run), [format!("raised revoked {CELL}")]);
}

#[test]
fn the_state_of_version_1_opens_whole() {
    let sandbox = Sandbox::new();
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/service/samples/monitor-v1/.");
    assert!(sandbox.program("cp").args(["-r", samples, "."]).status().unwrap().success());
    let options = format!("{FILES} --inventory cells.csv --expect heard");
    let mut raised = alerts(&sandbox.monitor_pipe(&options, &sandbox.read("air.pcap")));
    raised.retain(|alert| alert != "raised list-overdue");
    assert_eq!(
        raised,
        [
            "raised list-rollback",
            "raised superseded 0x000000001",
            "raised revoked 0x000000002",
            "raised revoked 0x000000003",
            "raised silent 0x000000004",
        ]
    );
}
