//! `fgauth attach audit`, as its users run it.

#[path = "../common/mod.rs"]
mod common;

mod changes;
mod copies;
mod made;
mod real;
mod sims;
mod troubles;

use std::ops::Range;

use common::{Run, Sandbox, shared};
use serde_json::{Value, json};

/// The keys of the srsRAN captures.
const SRS_SIMS: &str = "k,opc\n00112233445566778899aabbccddeeff,63bfa50ee6523365ff14c1f45f88737d\n";
/// The keys of the Open5GS captures.
const OPEN5GS_SIMS: &str =
    "k,opc\n465b5ce8b199b49faa5f0a2ee238a6bc,e8ed289deba952e4283b54e88e6183ca\n";
/// The keys of the captures that pycrate makes.
const MADE_SIMS: &str =
    "k,opc\n000102030405060708090a0b0c0d0e0f,101112131415161718191a1b1c1d1e1f\n";

/// A sandbox with `sims.csv`, and these shared captures under the last part of their names.
fn with_captures(sims: &str, names: &[&str]) -> Option<Sandbox> {
    let sandbox = Sandbox::new();
    sandbox.write("sims.csv", sims);
    for name in names {
        let path = shared::path(&format!("captures/{name}"))?;
        sandbox.write(name.rsplit('/').next().unwrap(), std::fs::read(path).unwrap());
    }
    Some(sandbox)
}

/// A sandbox with the attach that is kept in `inputs/`, as `n2.pcap` and `mac.pcap`.
fn with_lab() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("sims.csv", MADE_SIMS);
    sandbox.write("n2.pcap", include_bytes!("inputs/weaker.ngap.pcap"));
    sandbox.write("mac.pcap", include_bytes!("inputs/weaker.mac.pcap"));
    sandbox
}

fn audit(sandbox: &Sandbox, arguments: &str) -> Run {
    sandbox.run(&format!("attach audit {arguments} --json"))
}

#[track_caller]
fn only_ue(run: &Run) -> Value {
    let mut ues = run.records("ue");
    assert_eq!(ues.len(), 1, "{}{}", run.stdout, run.stderr);
    ues.remove(0)
}

/// Checks that `record` has each field of `expected`.
#[track_caller]
fn has(record: &Value, expected: Value) {
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(record.get(field), Some(value), "`{field}` in {record}");
    }
}

fn macs(valid: u64, bad: u64, unchecked: u64) -> Value {
    json!({"valid": valid, "bad": bad, "unchecked": unchecked})
}

/// Where each record of a little-endian pcap file lies.
fn frames(file: &[u8]) -> Vec<Range<usize>> {
    let (mut frames, mut at) = (Vec::new(), 24);
    while at < file.len() {
        let length = 16 + u32::from_le_bytes(file[at + 8..at + 12].try_into().unwrap()) as usize;
        frames.push(at..at + length);
        at += length;
    }
    frames
}

/// A pcap file with only the frames, counted from 1, that `keep` chooses.
fn keeping(file: &[u8], keep: impl Fn(usize) -> bool) -> Vec<u8> {
    let kept = frames(file).into_iter().zip(1..).filter(|(_, number)| keep(*number));
    file[..24].iter().chain(kept.flat_map(|(place, _)| &file[place])).copied().collect()
}

/// One field of each frame that stock tshark shows under a filter.
fn tshark(sandbox: &Sandbox, file: &str, filter: &str, field: &str) -> Option<Vec<String>> {
    let mut tshark = shared::tool("tshark", &["--version"])?;
    tshark.env("XDG_CONFIG_HOME", sandbox.path(".config")).arg("-r").arg(sandbox.path(file));
    let run = Run::of(tshark.args(["-Y", filter, "-T", "fields", "-e", field]), b"").exits(0);
    Some(run.stdout.lines().map(String::from).collect())
}
