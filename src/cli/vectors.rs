//! `fgauth vectors`: test vectors for other implementations, and theirs run against this one.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use fgauth_core::error::{Error, ParseError, Result};
use fgauth_core::hex::parse_hex;
use serde::Serialize;
use serde_json::Value;

use super::output::{BAD, Output, Status};
use super::{Context, input};
use crate::cli::args::OutputPath;
use crate::host::files::{self, Access, NewFile};
use crate::host::text::counted;
use crate::vectors::{self, Outcome, SCHEMA_SUFFIX, VectorFile};

const MAX_FILE_BYTES: u64 = 64 << 20;
/// How many characters of a long value are shown.
const EXCERPT: usize = 64;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Write test vectors for every scheme, with their schemas, captures and anchors
    ///
    /// The same seed gives the same bytes. The keys in them are public, and must protect nothing.
    #[command(after_help = "Examples:
  fgauth vectors generate -o vectors
  fgauth vectors generate -o fresh --seed c0ffee")]
    Generate {
        /// The directory to write them to
        #[arg(short, long, value_name = "DIR")]
        out: OutputPath,
        /// What every key and message is drawn from: 1 to 32 bytes
        #[arg(long, value_name = "HEX", default_value = "00", value_parser = parse_seed)]
        seed: Box<[u8]>,
        /// Replace existing files
        #[arg(long)]
        force: bool,
    },
    /// Run vector files, and name the cases that fail
    ///
    /// Each case is run in every engine that this processor has.
    #[command(after_help = "Examples:
  fgauth vectors check testvectors
  fgauth vectors check theirs.json --json")]
    Check {
        /// Vector files, directories to search for *.json, or - for stdin
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "vectors")]
struct Generated<'a> {
    dir: &'a str,
    seed: String,
    files: usize,
    cases: usize,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "vector-failure")]
struct Failure<'a, Difference> {
    file: &'a str,
    tc_id: u64,
    comment: Option<&'a str>,
    differences: Vec<Difference>,
    message: String,
}

#[derive(Default, Serialize)]
#[serde(tag = "type", rename = "vector-summary")]
struct Summary<'a> {
    file: &'a str,
    algorithm: &'a str,
    cases: u64,
    passed: u64,
    failed: u64,
    unusable: u64,
}

fn parse_seed(text: &str) -> std::result::Result<Box<[u8]>, ParseError> {
    match parse_hex(text)? {
        seed if (1..=32).contains(&seed.len()) => Ok(seed.into()),
        seed => Err(ParseError::new(format!("it has {} bytes, not 1 to 32", seed.len()))),
    }
}

impl Command {
    pub fn run(self, Context { out, .. }: &mut Context) -> Result<()> {
        match self {
            Self::Generate { out: dir, seed, force } => generate(&dir, &seed, force, out),
            Self::Check { paths } => paths.iter().try_for_each(|path| {
                let result = check_path(path, out);
                out.carry_on(path, result)
            }),
        }
    }
}

fn generate(dir: &Path, seed: &[u8], force: bool, out: &mut Output) -> Result<()> {
    if files::is_stdio(dir) || dir.is_file() {
        return Err(Error::input(format!("{} is not a directory", dir.display()))
            .hint("the set has many files; give --out a directory, which need not exist"));
    }
    let set = vectors::generate(seed)?;
    // No file takes its name until all are written, so a refusal leaves no mixture of two sets.
    let mut drafts = Vec::new();
    for (name, content) in &set.files {
        let path = dir.join(name);
        if let Some(parent) = path.parent().filter(|parent| !parent.is_dir()) {
            files::create_dir(parent, Access::Public)?;
        }
        let mut file = NewFile::create(&path, Access::Public, force)?;
        file.write(content)?;
        file.flush()?;
        drafts.push(file);
    }
    super::interrupt::defer();
    drafts.into_iter().try_for_each(NewFile::commit)?;
    let (cases, files, dir) = (set.cases, set.files.len(), &dir.to_string_lossy());
    let record = Generated { dir, seed: hex::encode(seed), files, cases };
    out.result(&record, format_args!("wrote {cases} cases in {files} files to {dir}"))
}

fn check_path(path: &Path, out: &mut Output) -> Result<()> {
    if files::is_stdio(path) || !path.is_dir() {
        return check_file(path, out);
    }
    let found = search(path)?;
    if found.is_empty() {
        out.nothing_to_check(format_args!("{} holds no vector file (*.json)", path.display()));
    }
    found.iter().try_for_each(|file| {
        let result = check_file(file, out);
        out.carry_on(file, result)
    })
}

/// The JSON files in and under `dir` that are not schemas. Links to directories are not followed.
fn search(dir: &Path) -> Result<Vec<PathBuf>> {
    let ends =
        |path: &Path, end: &str| path.as_os_str().as_encoded_bytes().ends_with(end.as_bytes());
    let mut found = files::list(dir)?;
    found.retain(|path| ends(path, ".json") && !ends(path, SCHEMA_SUFFIX));
    let failed = |cause| Error::io("read", dir, &cause);
    let mut inner = Vec::new();
    for entry in std::fs::read_dir(dir).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !hidden && entry.file_type().map_err(failed)?.is_dir() {
            inner.push(entry.path());
        }
    }
    inner.sort();
    for dir in inner {
        found.extend(search(&dir)?);
    }
    Ok(found)
}

fn check_file(path: &Path, out: &mut Output) -> Result<()> {
    let name = input::name(path);
    let text = files::read_text(path, MAX_FILE_BYTES)?;
    let vectors = VectorFile::parse(&text).map_err(|error| error.about(&name))?;
    let file = &path.to_string_lossy();
    let mut summary = Summary { file, algorithm: vectors.algorithm(), ..Summary::default() };
    vectors.run(files::parent(path), |tc_id, comment, outcome| {
        summary.cases += 1;
        let (lines, differences) = match outcome {
            Outcome::Passed => {
                summary.passed += 1;
                return Ok(());
            }
            Outcome::Unusable(error) => {
                summary.unusable += 1;
                out.error(Some(path), &error.about(format_args!("{name}: tcId {tc_id}")));
                return Ok(());
            }
            Outcome::Inconsistent(message) => (vec![message], Vec::new()),
            Outcome::Differs(all) => {
                (all.iter().map(|it| describe(it.field, &it.expected, &it.got)).collect(), all)
            }
        };
        summary.failed += 1;
        out.raise(Status::No);
        if out.json {
            let message = lines.join("\n");
            return out.record(&Failure { file, tc_id, comment, differences, message });
        }
        let comment =
            comment.map_or(String::new(), |text| format!(" ({})", text.replace('\n', " ")));
        out.styled(BAD, "FAILED")?;
        out.line(format_args!(" {name}: tcId {tc_id}{comment}"))?;
        lines.iter().try_for_each(|line| out.line(format_args!("  {line}")))
    })?;

    let Summary { cases, passed, failed, unusable, .. } = summary;
    if cases == 0 {
        out.nothing_to_check(format_args!("{name} holds no case"));
    }
    let mut line = format!("{name}: {passed} of {} passed", counted(cases, "case"));
    for (count, what) in [(failed, "failed"), (unusable, "could not be run")] {
        line.extend((count > 0).then(|| format!(", {count} {what}")));
    }
    out.result(&summary, line)
}

/// Both values of a field. Long ones are shown from just before the place where they part.
fn describe(field: &str, expected: &Value, got: &Value) -> String {
    let [expected, got] = [expected, got].map(|value| -> Vec<char> {
        match value {
            Value::Null => "none".chars().collect(),
            Value::String(text) => text.chars().collect(),
            other => other.to_string().chars().collect(),
        }
    });
    let pairs = || expected.iter().zip(&got);
    let parting = pairs().position(|(a, b)| !a.eq_ignore_ascii_case(b));
    let parting = parting.or((expected.len() != got.len()).then(|| pairs().count()));
    let common = parting.or_else(|| pairs().position(|(a, b)| a != b)).unwrap_or(0);
    let long = expected.len().max(got.len()) > EXCERPT;
    let start = if long { common.saturating_sub(8) & !1 } else { 0 };
    let excerpt = |all: &[char]| {
        let dots = |cut| if cut { "..." } else { "" };
        let shown: String = all.iter().skip(start).take(EXCERPT).collect();
        format!("{}{shown}{}", dots(start > 0), dots(all.len() > start + EXCERPT))
    };
    let place = if start > 0 { format!(", from character {}", start + 1) } else { String::new() };
    format!(
        "{field}{place}: the file has {}, and fgauth gives {}",
        excerpt(&expected),
        excerpt(&got)
    )
}
