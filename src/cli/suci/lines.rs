//! Answers identifiers from the arguments and from stdin: on all cores, in order, a line for a line.

use std::num::NonZeroU16;
use std::path::Path;

use clap::Args;
use fgauth_core::error::{Error, Result};
use serde::Serialize;

use super::failure::{Failure, Reason};
use super::log;
use super::remarks::{Remark, Remarks};
use crate::cli::output::{Output, Status};
use crate::cli::{input, interrupt};
use crate::host::parallel::{Batch, all_cores, in_batches};
use crate::host::paste::{self, Shape};
use crate::host::source::{Next, Source};
use crate::host::text::{counted, has_columns};
use crate::suci::Suci;

/// A batch is full at this many lines or bytes, which is a few milliseconds of work.
const BATCH_LINES: usize = 128;
const BATCH_BYTES: usize = 1 << 18;
/// What a spreadsheet's column may be headed.
const HEADINGS: [&str; 4] = ["imsi", "supi", "suci", "nai"];

/// What the identifiers are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sought {
    Supi,
    /// These may also stand in a line of a log, or in a dump.
    Suci,
}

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

/// The one SUCI within a line that has more to say.
fn embedded(text: &str) -> Result<Option<&str>> {
    // What follows a SUCI that stands first may be the rest of it, so all of that is parsed.
    if log::starts_with_suci(text) {
        return Ok(None);
    }
    let found = log::sucis(text);
    if found.iter().any(|other| *other != found[0]) {
        return Err(
            Error::input("it holds several SUCIs").hint("`fgauth suci scan` lists them all")
        );
    }
    Ok(found.first().copied())
}

/// The identifier in a line of stdin, or `None` if it is to have none.
fn identifier(sought: Sought, line: &str) -> Result<Option<&str>> {
    paste::check_length(line.as_bytes())?;
    let text = content(line);
    if text.is_empty() || HEADINGS.iter().any(|heading| heading.eq_ignore_ascii_case(text)) {
        return Ok(None);
    }
    if sought == Sought::Suci && !log::starts_with_suci(text) {
        if let Some(suci) = embedded(text)? {
            return Ok(Some(suci));
        }
        let timed = paste::starts_with_time(text.as_bytes());
        match paste::message(text.as_bytes(), &mut Vec::new()).map(|pasted| pasted.shape) {
            Ok(Shape::Bare) => {}
            // A log has other values in hex, and most of its lines have none.
            Ok(Shape::AfterLabel) | Err(_) if timed && text.parse::<Suci>().is_err() => {
                if log::has_words(text) {
                    return Ok(None);
                }
            }
            Ok(_) => return Ok(Some(text)),
            Err(_) => {}
        }
    }
    if text.contains(['\u{fffd}', '\0']) {
        return Err(Error::input("it is not text in UTF-8").hint("save the list as UTF-8"));
    }
    if has_columns(text.as_bytes()) {
        return Err(Error::input("it has more than one column")
            .hint("keep the identifiers alone, as with `cut -d, -f1`"));
    }
    Ok(Some(text))
}

fn answer(work: Work<'_>, found: Result<Option<&str>>, line: Option<u64>) -> Option<Outcome> {
    match found {
        Ok(text) => text.map(|text| work(text, line)),
        Err(error) => Some(Err(Failure::new(Reason::Unreadable, error))),
    }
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

    fn stream(
        &mut self,
        mut source: Source,
        threads: usize,
        sought: Sought,
        work: Work<'_>,
    ) -> Result<()> {
        let answer_all = |(): &mut (), Lines { lines, .. }| -> Vec<_> {
            let answer_one = |(number, raw): &(u64, Vec<u8>)| {
                let line = String::from_utf8_lossy(raw);
                (*number, answer(work, identifier(sought, &line), Some(*number)))
            };
            lines.iter().map(answer_one).collect()
        };
        interrupt::defer();
        in_batches(threads, answer_all, |pool| {
            loop {
                let next = paste::next(&mut source);
                if let Ok(Next::Item(line)) = &next {
                    pool.batch.lines.push((line.number, line.raw.to_vec()));
                    // A dump is answered on its first line, and the others stay empty.
                    for further in 1..paste::lines(line.raw).count() as u64 {
                        pool.batch.lines.push((line.number + further, Vec::new()));
                    }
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
    /// Answers each argument, and for `-` each line of stdin, which is `stdin` if that is open already.
    pub fn answer(
        &self,
        out: &mut Output,
        arguments: &[String],
        sought: Sought,
        mut stdin: Option<Source>,
        work: Work<'_>,
    ) -> Result<()> {
        let threads = self.threads.map_or_else(all_cores, |threads| threads.get().into());
        let mut printer = Printer { out, remarks: Remarks::default(), identifiers: 0 };
        for (position, argument) in arguments.iter().enumerate() {
            if argument == "-" {
                let source = stdin.take().map_or_else(|| input::open(Path::new("-")), Ok)?;
                printer.stream(source, threads, sought, work)?;
                continue;
            }
            let text = content(argument);
            let is_log = sought == Sought::Suci && !Path::new(argument).is_file();
            let mut outcome = match if is_log { embedded(text) } else { Ok(None) } {
                Ok(suci) => work(suci.unwrap_or(text), None),
                Err(error) => Err(Failure::new(Reason::Unreadable, error)),
            };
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
        let noun = if sought == Sought::Supi { "SUPI" } else { "SUCI" };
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
