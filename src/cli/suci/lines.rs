//! Answers identifiers from the arguments and from stdin: on all cores, in order, a line for a line.

use std::num::NonZeroU16;
use std::path::Path;

use clap::Args;
use fgauth_core::error::{Error, Result};
use serde::Serialize;

use super::failure::{Failure, Reason};
use super::remarks::{Remark, Remarks};
use crate::cli::output::{Output, Status};
use crate::cli::{input, interrupt};
use crate::host::parallel::{Batch, all_cores, in_batches};
use crate::host::source::Next;
use crate::host::text::{counted, has_columns};

/// A batch is full at this many lines or bytes, which is a few milliseconds of work.
const BATCH_LINES: usize = 128;
const BATCH_BYTES: usize = 1 << 18;
/// What a spreadsheet's column may be headed.
const HEADINGS: [&str; 4] = ["imsi", "supi", "suci", "nai"];

pub(super) struct Answer {
    /// The result, safe to show, and as JSON if that was asked for.
    pub text: String,
    pub remarks: Vec<Remark>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "blank")]
struct Blank {
    line: Option<u64>,
}

pub(super) type Outcome = std::result::Result<Answer, Failure>;
/// Answers an identifier, which has a line number if it came from stdin.
type Work<'a> = &'a (dyn Fn(&str, Option<u64>) -> Outcome + Sync);

#[derive(Args)]
pub(super) struct Threads {
    /// How many threads work on stdin [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU16>,
}

pub(super) fn names_stdin(arguments: &[String]) -> bool {
    arguments.iter().any(|argument| argument == "-")
}

/// The identifier in a line, without what spreadsheets and editors put around it. It is empty for
/// a blank line and for a comment.
fn content(line: &str) -> &str {
    let wrapping = |c: char| c.is_whitespace() || "\",;\x1a\u{200b}\u{feff}".contains(c);
    let text = line.trim_matches(wrapping);
    // `="001..."` and a leading apostrophe are how a spreadsheet is told to keep zeros.
    let text = match text.strip_prefix('\'') {
        Some(rest) => rest.strip_suffix('\'').unwrap_or(rest),
        None => text.strip_prefix("=\"").map_or(text, |rest| rest.trim_start_matches('"')),
    };
    if text.starts_with('#') { "" } else { text }
}

/// `None` for a line that holds no identifier.
fn answer_line(work: Work<'_>, number: u64, raw: &[u8]) -> Option<Outcome> {
    let line = String::from_utf8_lossy(raw);
    let text = content(&line);
    if text.is_empty() || HEADINGS.iter().any(|heading| heading.eq_ignore_ascii_case(text)) {
        return None;
    }
    let error = if text.contains(['\u{fffd}', '\0']) {
        Error::input("it is not text in UTF-8").hint("save the list as UTF-8")
    } else if has_columns(text.as_bytes()) {
        Error::input("it has more than one column")
            .hint("keep the identifiers alone, as with `cut -d, -f1`")
    } else {
        return Some(work(text, Some(number)));
    };
    Some(Err(Failure { reason: Reason::Unreadable, error }))
}

/// Lines of stdin, each with its number.
#[derive(Default)]
struct Lines {
    lines: Vec<(u64, Vec<u8>)>,
    bytes: usize,
}

impl Batch for Lines {
    fn is_full(&self) -> bool {
        self.lines.len() >= BATCH_LINES || self.bytes >= BATCH_BYTES
    }
}

struct Printer<'a> {
    out: &'a mut Output,
    remarks: Remarks,
    identifiers: u64,
}

impl Printer<'_> {
    fn print(&mut self, outcome: Option<Outcome>, line: Option<u64>) -> Result<()> {
        self.identifiers += u64::from(outcome.is_some());
        match outcome {
            Some(Ok(Answer { text, remarks })) => {
                self.remarks.make(self.out, remarks);
                self.out.raw(text.as_bytes())?;
                self.out.raw(b"\n")
            }
            Some(Err(failure)) => {
                failure.report(self.out);
                self.out.result(&failure.record(line), "")
            }
            None => self.out.result(&Blank { line }, ""),
        }
    }

    fn print_batch(&mut self, batch: Vec<(u64, Option<Outcome>)>) -> Result<()> {
        batch.into_iter().try_for_each(|(number, outcome)| {
            let outcome = outcome.map(|outcome| placed(outcome, |error| error.on_line(number)));
            self.print(outcome, Some(number))
        })
    }

    fn stream(&mut self, threads: usize, work: Work<'_>) -> Result<()> {
        let answer = |(): &mut (), Lines { lines, .. }| -> Vec<_> {
            lines.iter().map(|(number, raw)| (*number, answer_line(work, *number, raw))).collect()
        };
        let mut source = input::open(Path::new("-"))?;
        interrupt::defer();
        in_batches(threads, answer, |pool| {
            loop {
                let next = source.line();
                if let Ok(Next::Item(line)) = &next {
                    pool.batch.lines.push((line.number, line.raw.to_vec()));
                    pool.batch.bytes += line.raw.len();
                    pool.advance(false, |done| self.print_batch(done))?;
                    continue;
                }
                pool.advance(true, |done| self.print_batch(done))?;
                self.out.flush()?;
                if next.map_err(|cause| Error::io("read", Path::new("stdin"), &cause))? == Next::End
                {
                    return Ok(());
                }
            }
        })
    }
}

/// Lets `place` say where a failure is.
fn placed(outcome: Outcome, place: impl FnOnce(Error) -> Error) -> Outcome {
    outcome.map_err(|failure| Failure { error: place(failure.error), ..failure })
}

impl Threads {
    /// Answers each argument, and for `-` each line of stdin. `noun` says what they are.
    pub fn answer(
        &self,
        out: &mut Output,
        arguments: &[String],
        noun: &str,
        work: Work<'_>,
    ) -> Result<()> {
        let threads = self.threads.map_or_else(all_cores, |threads| threads.get().into());
        let mut printer = Printer { out, remarks: Remarks::default(), identifiers: 0 };
        for (position, argument) in arguments.iter().enumerate() {
            if argument == "-" {
                printer.stream(threads, work)?;
                continue;
            }
            let mut outcome = work(content(argument), None);
            if let (Err(failure), true) = (&mut outcome, Path::new(argument).is_file()) {
                failure.error.hint =
                    Some(format!("to read a list from that file, write `- < {argument}`"));
            }
            match outcome {
                outcome if arguments.len() > 1 => {
                    let place =
                        |error: Error| error.about(format_args!("argument {}", position + 1));
                    printer.print(Some(placed(outcome, place)), None)?
                }
                // With one identifier there is nothing for an empty line to keep aligned.
                Err(failure) if !printer.out.json => return Err(failure.error),
                outcome => printer.print(Some(outcome), None)?,
            }
        }
        if interrupt::requested() {
            let done = counted(printer.identifiers, noun);
            out.note(format_args!("{} stopped it after {done}", interrupt::name()));
        } else if printer.identifiers == 0 {
            out.note(format_args!("stdin holds no {noun}"));
            out.raise(Status::NothingToCheck);
        }
        Ok(())
    }
}
