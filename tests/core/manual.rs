//! The manual's commands work, and the man pages are those of today's parser.

use std::collections::BTreeMap;
use std::path::Path;

use crate::common::Sandbox;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn files(dir: &Path) -> BTreeMap<String, Vec<u8>> {
    let read = |entry: std::fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), std::fs::read(entry.path()).unwrap())
    };
    let entries = dir.read_dir().unwrap().map(Result::unwrap);
    entries.filter(|entry| entry.path().is_file()).map(read).collect()
}

/// With `configs/` at hand, as in a checkout.
fn checkout() -> Sandbox {
    let sandbox = Sandbox::new();
    files(&Path::new(ROOT).join("configs"))
        .iter()
        .for_each(|(name, content)| sandbox.write(&format!("configs/{name}"), content));
    sandbox
}

#[test]
fn the_man_pages_are_not_stale() {
    let sandbox = Sandbox::new();
    sandbox.ok("man -o man");
    let (fresh, committed) = (files(&sandbox.path("man")), files(&Path::new(ROOT).join("man")));
    let stale: Vec<_> = fresh
        .keys()
        .chain(committed.keys())
        .filter(|name| fresh.get(*name) != committed.get(*name))
        .collect();
    assert!(stale.is_empty(), "run `rm -r man && cargo run -- man -o man` for {stale:?}");
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        Sandbox::new().ok(&format!("completions {shell}")).prints("clock-offset");
    }
}

#[test]
fn the_demo_runs_and_its_files_give_the_same_by_hand() {
    let sandbox = Sandbox::new();
    sandbox.ok("demo").prints("$ fgauth sib1 sign").prints("FAILED: 3 of 13");
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 0);
    sandbox.ok("demo --keep kept --json");
    let verdicts = sandbox
        .run("sib1 verify kept/attacked.pcap --trust kept/anchor.toml --json")
        .exits(1)
        .verdicts();
    assert_eq!(verdicts[9..], ["valid", "bad-signature", "stale", "unsigned"]);
    sandbox.run("demo --keep kept").exits(2).says("not empty");
}

#[test]
fn the_operators_guide() {
    checkout().follow("docs/operator.md");
}

#[test]
fn the_page_on_captures() {
    checkout().follow("docs/captures.md");
}

#[test]
fn the_page_on_fake_cells_shows_what_its_commands_print() {
    let (page, sandbox) = (include_str!("../../docs/fake-cells.md"), checkout());
    let printed = sandbox.follow("docs/fake-cells.md").stdout;
    for block in page.split("```text\n").skip(1) {
        for line in block.split("```").next().unwrap().lines().filter(|line| line.trim() != "...") {
            assert!(printed.lines().any(|it| it == line), "not printed: {line}");
        }
    }
    assert!(sandbox.text("phone.html").contains("9 findings among 7 cells"));
}

#[test]
fn the_page_on_signing() {
    checkout().follow("docs/signing.md");
}

#[test]
fn the_config_reference() {
    checkout().follow("docs/config.md");
}

#[test]
fn the_page_on_fields() {
    if crate::common::shared::tool("jq", &["--version"]).is_some() {
        checkout().follow("docs/fields.md").prints(r#"[377,"0x0000019b0",-69]"#);
    }
}
