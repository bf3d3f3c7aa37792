//! Material and tools from outside the project, which some tests need.
//!
//! Where one is missing the test says that it was skipped, and under `CI=true` it fails.

#![allow(dead_code, reason = "each test program uses its own part of this")]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Returns `found`, after reporting a skipped test if it is `None`.
pub fn require<T>(what: &str, found: Option<T>) -> Option<T> {
    if found.is_none() {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "CI needs {what}");
        let thread = std::thread::current();
        // Written to the stream itself, because the test runner hides what `eprintln!` prints.
        let _ = writeln!(
            std::io::stderr(),
            "SKIPPED {}: it needs {what}",
            thread.name().unwrap_or("a test")
        );
    }
    found
}

/// A file of the shared material, which is in `FGAUTH_SHARED` or beside the checkout.
pub fn path(name: &str) -> Option<PathBuf> {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let checkout = package.ancestors().find(|dir| dir.join("Cargo.lock").is_file());
    let beside = || checkout.unwrap_or(package).join("../shared");
    let root = std::env::var_os("FGAUTH_SHARED").map_or_else(beside, PathBuf::from);
    require(&format!("{name} in ../shared or FGAUTH_SHARED"), root.join(name).canonicalize().ok())
}

/// A JSON file of the shared material.
pub fn json(name: &str) -> Option<serde_json::Value> {
    Some(serde_json::from_slice(&std::fs::read(path(name)?).unwrap()).unwrap())
}

/// The rows of a tab-separated file of the shared material, by column name.
pub fn table(name: &str) -> Option<Vec<std::collections::BTreeMap<String, String>>> {
    let text = std::fs::read_to_string(path(name)?).unwrap();
    let mut rows = text.lines().map(|line| line.split('\t').map(String::from));
    let header: Vec<_> = rows.next().unwrap().collect();
    Some(rows.map(|row| header.iter().cloned().zip(row).collect()).collect())
}

/// A command for the outside program `name`, if running it with `probe` succeeds.
pub fn tool(name: &str, probe: &[&str]) -> Option<Command> {
    let works = Command::new(name).args(probe).output().is_ok_and(|output| output.status.success());
    require(&format!("`{name} {}` to work", probe.join(" ")), works.then(|| Command::new(name)))
}
