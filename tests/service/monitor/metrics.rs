//! The metrics and the sample rules, judged by promtool.

use super::{CELL, FILES};
use crate::common::{Run, Sandbox, shared};
use crate::{PATIENCE, eventually};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn promtool_accepts_the_metrics_and_the_rules_that_read_them() {
    let Some(_) = shared::tool("promtool", &["--version"]) else { return };
    let sandbox = Sandbox::with_probe();
    let promtool = |arguments: &[&str], input: &[u8]| {
        Run::of(sandbox.program("promtool").args(arguments), input).exits(0)
    };
    sandbox.ok(&format!("pkg revoke --pkg pkg --cell {CELL}"));
    sandbox.publish();
    let _monitor = sandbox.monitor(&format!("{FILES} --metrics monitor.prom"));
    promtool(&["check", "metrics"], &sandbox.read("monitor.prom"));
    sandbox.send(&sandbox.broadcast("1.key", 0, 3));
    let lines = [
        "sib1_total{verdict=\"revoked\"} 3\n",
        "alerts{alert=\"revoked\"} 1\n",
        "alerts_raised_total{alert=\"tac-changed\"} 0\n",
        "cell_alert{alert=\"revoked\",plmn=\"001-01\",cell=\"0x0000019b0\"} 1\n",
    ];
    eventually(|| lines.iter().all(|line| sandbox.text("monitor.prom").contains(line)));
    let metrics = sandbox.text("monitor.prom");
    promtool(&["check", "metrics"], metrics.as_bytes());

    let rules = format!("{ROOT}/configs/prometheus/monitor.rules.yml");
    promtool(&["check", "rules", &rules], b"");
    promtool(&["test", "rules", &format!("{ROOT}/tests/service/monitor/rules.test.yml")], b"");
    let rules = std::fs::read_to_string(rules).unwrap();
    let words = rules.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    for name in words.filter(|word| word.starts_with("fgauth_")) {
        assert!(metrics.contains(&format!("# TYPE {name} ")), "{name} is not written");
    }
}

#[test]
fn the_metrics_replace_no_file_that_it_reads() {
    let sandbox = Sandbox::with_probe();
    sandbox.write("cells.csv", format!("cell\n{CELL}\n"));
    sandbox.write("probe.pcap", sandbox.broadcast("1.key", 0, 1));
    for file in ["anchor.toml", "list.toml", "cells.csv", "probe.pcap", "state/monitor.toml"] {
        let before = sandbox.path(file).exists().then(|| sandbox.read(file));
        let options = format!("probe.pcap {FILES} --inventory cells.csv --metrics {file}");
        let mut monitor = sandbox.service(&format!("sib1 monitor {options}"));
        let first = monitor.log.recv_timeout(PATIENCE).unwrap();
        assert_eq!(first["type"], "error", "{file}: {first}");
        assert_eq!(monitor.child.wait().unwrap().code(), Some(2));
        assert!(before.is_none_or(|before| before == sandbox.read(file)));
    }
}
