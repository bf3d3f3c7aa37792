//! Pipes, named pipes and growing files.

use std::fs;

use super::{FILES, PCAP_HEADER, alerts};
use crate::common::Sandbox;

const NOTHING: [&str; 0] = [];

#[test]
fn writers_of_a_named_pipe_come_and_go_and_may_die_inside_a_record() {
    let sandbox = Sandbox::with_probe();
    let (pcap, monitor) = (sandbox.broadcast("1.key", 0, 3), sandbox.monitor(FILES));
    sandbox.write("signed.pcap", &pcap);
    sandbox.ok("sib1 verify signed.pcap --trust anchor.toml --annotate signed.pcapng");
    let mut judged = 0;
    for capture in [pcap, sandbox.read("signed.pcapng")] {
        let cut = &capture[..capture.len() - 50];
        sandbox.send(cut);
        monitor.reports("skipped");
        sandbox.send(&capture);
        assert_eq!(monitor.until_judged(judged + 5), NOTHING);
        // The next writer can come before the monitor has seen the last one go.
        sandbox.send(&[cut, &capture].concat());
        assert_eq!(monitor.until_judged(judged + 10), ["skipped"]);
        judged += 10;
    }
    sandbox.send(b"PK\x03\x04 is no capture at all");
    monitor.reports("skipped");
    monitor.terminate();
}

#[test]
fn a_file_grows_and_is_rotated_truncated_and_written_anew() {
    let sandbox = Sandbox::with_probe();
    let capture = |start, count| sandbox.broadcast("1.key", start, count);
    fs::remove_file(sandbox.path("in")).unwrap();
    sandbox.write("in", "");
    let (monitor, first) = (sandbox.monitor(FILES), capture(0, 3));
    let (most, rest) = first.split_at(first.len() - 50);
    sandbox.send(most);
    assert_eq!(monitor.until_judged(2), NOTHING);
    sandbox.send(rest);
    fs::rename(sandbox.path("in"), sandbox.path("in.1")).unwrap();
    sandbox.write("in", capture(10, 4));
    assert_eq!(monitor.until_judged(7), NOTHING);
    sandbox.write("in", capture(20, 5));
    assert_eq!(monitor.until_judged(12), NOTHING);
    // As under logrotate's `copytruncate`, where the writer goes on with no header.
    sandbox.write("in", &capture(30, 2)[PCAP_HEADER..]);
    assert_eq!(monitor.until_judged(14), NOTHING);
    monitor.terminate();
}

#[test]
fn the_end_of_a_pipe_passes_only_what_was_checked() {
    let sandbox = Sandbox::with_probe();
    let (good, run) =
        (sandbox.broadcast("1.key", 0, 3), |it: &[u8]| sandbox.monitor_pipe(FILES, it));
    assert_eq!(run(&good).exits(0).records("summary")[0]["verdicts"]["valid"], 3);
    run(&sandbox.read("air.pcap")).exits(1);
    run(&good[..PCAP_HEADER]).exits(3).says("no SIB1");
    run(b"").exits(3);
    run(b"PK\x03\x04 is no capture at all").exits(2);
    let damaged = run(&[&good[..], &[0xee; 100], &good[PCAP_HEADER..]].concat()).exits(1);
    assert_eq!(damaged.records("summary")[0]["verdicts"]["valid"], 6);
    assert_eq!((damaged.records("skipped").len(), alerts(&damaged).len()), (1, 0));
    sandbox.run(&format!("sib1 monitor none {FILES}")).exits(2).says("cannot read none");
}

#[test]
fn a_silent_input_is_raised_once_until_it_speaks() {
    let sandbox = Sandbox::with_probe();
    let capture = sandbox.broadcast("1.key", 0, 1);
    let monitor = sandbox.monitor(&format!("{FILES} --silence 300ms"));
    monitor.reports("raised silent");
    sandbox.send(&capture);
    monitor.reports("cleared silent");
    monitor.reports("raised silent");
}
