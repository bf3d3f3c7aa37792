//! What the commands print, kept as data. Each `.txt` file here runs in a directory of its own.
//!
//! ```text
//! # A comment.
//! $ a command, for bash; $REPO is the checkout
//! > its next line
//! | a line of stdout, where [..] stands for one word that varies, such as a fresh key
//! ! a line of stderr
//! ? the exit status, unless it is 0
//! ```
//!
//! `FGAUTH_RECORD=target/debug/fgauth cargo test --test transcripts` writes what that binary
//! prints into the files. A line that still fits is kept, with its `[..]`.

#[path = "../common/mod.rs"]
mod common;

use std::fs;
use std::path::{Path, PathBuf};

use common::{Run, Sandbox};

const REPO: &str = env!("CARGO_MANIFEST_DIR");
const ANY_WORD: &str = "[..]";

/// A command and what it is expected to print, or else only lines of comment.
#[derive(Default)]
struct Step<'a> {
    line: usize,
    /// The lines that a person wrote: comments, and then the command.
    written: Vec<&'a str>,
    script: String,
    expected: Vec<&'a str>,
}

fn parse(text: &str) -> Vec<Step<'_>> {
    let mut steps = vec![Step::default()];
    // Not `lines`, which would drop a carriage return that a command printed.
    for (line, number) in text.split_terminator('\n').zip(1..) {
        let mark = line.chars().next().unwrap_or('#');
        if matches!(mark, '#' | '$') && !steps.last().unwrap().script.is_empty() {
            steps.push(Step::default());
        }
        let step = steps.last_mut().unwrap();
        match mark {
            '#' => step.written.push(line),
            '$' | '>' => {
                step.line = number;
                step.written.push(line);
                step.script += line.get(2..).unwrap_or_default();
                step.script += "\n";
            }
            '|' | '!' | '?' | '\\' if !step.script.is_empty() => step.expected.push(line),
            _ => panic!("line {number} is no part of a transcript: {line}"),
        }
    }
    steps
}

/// A finished command, as lines of a transcript.
fn transcribe(run: &Run, home: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for (mark, text) in [("|", &run.stdout), ("!", &run.stderr)] {
        for line in text.replace(home, "[HOME]").split_terminator('\n') {
            lines.push(if line.is_empty() { mark.into() } else { format!("{mark} {line}") });
        }
        if !text.is_empty() && !text.ends_with('\n') {
            lines.push("\\ no newline at the end".into());
        }
    }
    match run.status {
        Some(0) => {}
        Some(status) => lines.push(format!("? {status}")),
        None => lines.push("? killed".into()),
    }
    lines
}

/// A word holds no space, comma or quote, so `[..]` cannot hide a column or a field.
fn fits(pattern: &str, line: &str) -> bool {
    let Some((before, after)) = pattern.split_once(ANY_WORD) else { return pattern == line };
    let Some(rest) = line.strip_prefix(before) else { return false };
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b":.-".contains(byte);
    let longest = rest.bytes().take_while(in_word).count();
    (1..=longest).any(|length| fits(after, &rest[length..]))
}

/// Runs a transcript. Returns it as it would be recorded now, and a report on each difference.
fn replay(text: &str, binary: &Path) -> (String, Vec<String>) {
    let sandbox = Sandbox::new();
    let home = sandbox.path("").canonicalize().unwrap();
    fs::create_dir(home.join(".bin")).unwrap();
    std::os::unix::fs::symlink(binary, home.join(".bin/fgauth")).unwrap();

    let (mut recorded, mut differences) = (Vec::new(), Vec::new());
    for step in parse(text) {
        let mut bash = sandbox.program("bash");
        bash.args([
            "-eo",
            "pipefail",
            "-c",
            &format!("PATH=~/.bin:$PATH; umask 077\n{}", step.script),
        ]);
        bash.env("HOME", &home).env_remove("XDG_CONFIG_HOME").env("REPO", REPO).env("LC_ALL", "C");
        let mut printed = transcribe(&Run::of(&mut bash, b""), home.to_str().unwrap());
        for (at, line) in printed.iter_mut().enumerate() {
            let mut patterns = step.expected.get(at).into_iter().chain(&step.expected);
            if let Some(pattern) = patterns.find(|pattern| fits(pattern, line)) {
                *line = pattern.to_string();
            }
        }
        if printed != step.expected {
            let (expected, printed) = (step.expected.join("\n"), printed.join("\n"));
            differences.push(format!(
                "{}: $ {}expected:\n{expected}\nprinted:\n{printed}\n",
                step.line, step.script
            ));
        }
        recorded.extend(step.written.into_iter().map(String::from).chain(printed));
    }
    (recorded.join("\n") + "\n", differences)
}

fn built() -> PathBuf {
    env!("CARGO_BIN_EXE_fgauth").into()
}

fn check(path: &Path) -> Vec<String> {
    let text = fs::read_to_string(path).unwrap();
    if let Some(binary) = std::env::var_os("FGAUTH_RECORD") {
        assert!(std::env::var_os("CI").is_none(), "CI compares transcripts, and records none");
        let binary = fs::canonicalize(binary).expect("FGAUTH_RECORD names the binary to record");
        fs::write(path, replay(&text, &binary).0).unwrap();
        return Vec::new();
    }
    let differences = replay(&text, &built()).1;
    differences.iter().map(|difference| format!("{}:{difference}", path.display())).collect()
}

/// `FGAUTH_TRANSCRIPT=sib1` chooses the files whose names start so.
#[test]
fn commands_print_what_is_recorded() {
    let chosen = std::env::var("FGAUTH_TRANSCRIPT").unwrap_or_default();
    let mut paths = Vec::new();
    for entry in fs::read_dir(Path::new(REPO).join("tests/transcripts")).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        if name.starts_with(&chosen) && name.ends_with(".txt") {
            paths.push(entry.path());
        }
    }
    assert!(!paths.is_empty(), "no transcript's name starts with `{chosen}`");
    paths.sort();

    let differences: Vec<_> = std::thread::scope(|scope| {
        let checks: Vec<_> = paths.iter().map(|path| scope.spawn(|| check(path))).collect();
        checks.into_iter().flat_map(|check| check.join().unwrap()).collect()
    });
    assert!(
        differences.is_empty(),
        "\n{}\nIf the change is meant, record it: \
         FGAUTH_RECORD=target/debug/fgauth cargo test --test transcripts",
        differences.join("\n")
    );
}

#[test]
fn every_kind_of_difference_shows() {
    let command = "$ echo '{\"a\":1,\"b\":2}'; echo two; echo no >&2; exit 3\n";
    let output = "| {\"a\":[..],\"b\":2}\n| two\n! no\n? 3\n";
    let right = format!("{command}{output}");
    assert_eq!(replay(&right, &built()), (right, Vec::new()));
    for (from, to) in [
        ("? 3\n", ""),
        ("? 3", "? 1"),
        ("! no", "| no"),
        ("! no", "! No"),
        ("| two\n", ""),
        ("| two\n", "| two\n| two\n"),
        (",\"b\":2", ""),
        ("\"a\":[..],\"b\":2", "\"b\":2,\"a\":[..]"),
    ] {
        let wrong = format!("{command}{}", output.replace(from, to));
        assert_eq!(replay(&wrong, &built()).1.len(), 1, "{wrong}");
    }
}
