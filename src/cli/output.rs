//! Everything that is printed, and the exit status. Results go to stdout and remarks to stderr.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use fgauth_core::error::{Error, Kind, Result};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::{Global, interrupt};
use crate::host::text::{printable, write_json};

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Done = 0,
    /// A check said no.
    No = 1,
    Error = 2,
    NothingToCheck = 3,
    ClosedPipe = 141,
}

impl Status {
    /// When several apply, the highest rank is the one to exit with.
    fn rank(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::NothingToCheck => 1,
            Self::No => 2,
            Self::Error => 3,
            Self::ClosedPipe => 4,
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        (status as u8).into()
    }
}

pub(super) const GOOD: Style = AnsiColor::Green.on_default();
pub(super) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();

#[derive(Serialize)]
#[serde(tag = "type", rename = "error")]
pub(super) struct ErrorRecord<'a, Reason> {
    pub file: Option<Cow<'a, str>>,
    pub line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    pub message: &'a str,
    pub hint: Option<&'a str>,
}

impl<'a, Reason> ErrorRecord<'a, Reason> {
    pub fn new(file: Option<&'a Path>, Error { message, hint, line, .. }: &'a Error) -> Self {
        let file = file.map(Path::to_string_lossy);
        Self { file, line: *line, reason: None, message, hint: hint.as_deref() }
    }
}

pub(super) struct Output {
    /// Whether results are JSON Lines.
    pub json: bool,
    quiet: bool,
    strict: bool,
    status: Status,
    results: BufWriter<Results>,
    results_coloured: bool,
    bar: Option<ProgressBar>,
}

/// Where results go. A signal often ends their reader too, which must not cost the command its files.
struct Results(Box<dyn Write>);

impl Write for Results {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .write(bytes)
            .or_else(|cause| interrupt::requested().then_some(bytes.len()).ok_or(cause))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(|cause| interrupt::requested().then_some(()).ok_or(cause))
    }
}

fn coloured(stream: &impl IsTerminal) -> bool {
    let unset = |name| std::env::var_os(name).is_none_or(|value| value.is_empty());
    stream.is_terminal()
        && unset("NO_COLOR")
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

fn cannot_write(cause: io::Error) -> Error {
    Error::io("write to", Path::new("stdout"), &cause)
}

impl Output {
    pub fn new(global: &Global) -> Self {
        Self {
            json: global.json,
            quiet: global.quiet,
            strict: global.strict,
            status: Status::Done,
            results: BufWriter::with_capacity(1 << 16, Results(Box::new(io::stdout()))),
            results_coloured: coloured(&io::stdout()),
            bar: None,
        }
    }

    /// Says where a command's file goes. If that is stdout, results move to stderr.
    pub fn writes_file(&mut self, path: &Path) {
        if crate::host::files::is_stdout(path) {
            let stream: Box<dyn Write> =
                if self.quiet { Box::new(io::sink()) } else { Box::new(io::stderr()) };
            self.results = BufWriter::new(Results(stream));
            self.results_coloured = coloured(&io::stderr());
        }
    }

    /// Prints result bytes as they are. The caller answers for what they hold.
    pub fn raw(&mut self, bytes: &[u8]) -> Result<()> {
        self.results.write_all(bytes).map_err(cannot_write)
    }

    /// Prints one line for people, with terminal controls and line breaks escaped.
    pub fn line(&mut self, text: impl Display) -> Result<()> {
        self.styled(Style::new(), text)?;
        self.raw(b"\n")
    }

    /// Prints part of a line, in `style` on a terminal.
    pub fn styled(&mut self, style: Style, text: impl Display) -> Result<()> {
        let style = if self.results_coloured { style } else { Style::new() };
        write!(self.results, "{style}{}{style:#}", printable(&text.to_string()))
            .map_err(cannot_write)
    }

    /// Prints one line of JSON. Its first field is `type`.
    pub fn record(&mut self, record: &impl Serialize) -> Result<()> {
        write_json(&mut self.results, record).map_err(cannot_write)?;
        self.raw(b"\n")
    }

    /// Prints `record` under `--json`, else `text`.
    pub fn result(&mut self, record: &impl Serialize, text: impl Display) -> Result<()> {
        if self.json { self.record(record) } else { self.line(text) }
    }

    /// Prints a line that only people get: a heading, or a further line of a result.
    pub fn text(&mut self, text: impl Display) -> Result<()> {
        if self.json { Ok(()) } else { self.line(text) }
    }

    pub fn flush(&mut self) -> Result<()> {
        self.results.flush().map_err(cannot_write)
    }

    fn remark(&mut self, style: Style, label: &str, text: impl Display) {
        // A failure to flush comes up again at the end, and there is nowhere to report stderr's.
        let _ = self.results.flush();
        let style = if coloured(&io::stderr()) { style } else { Style::new() };
        let line = format!("{style}{label}:{style:#} {}\n", printable(&text.to_string()));
        let print = || drop(io::stderr().write_all(line.as_bytes()));
        self.bar.as_ref().map_or_else(print, |bar| bar.suspend(print));
    }

    /// A remark that `--quiet` drops.
    pub fn note(&mut self, text: impl Display) {
        if !self.quiet {
            self.remark(Style::new().bold(), "note", text);
        }
    }

    /// A note, and under it lines to copy. Those must hold nothing that the user gave.
    pub fn note_with(&mut self, text: impl Display, lines: &str) {
        self.note(text);
        if !self.quiet {
            let _ = io::stderr().write_all(lines.as_bytes());
        }
    }

    /// A remark that fails the command under `--strict`.
    pub fn warn(&mut self, text: impl Display) {
        self.remark(DOUBTFUL, "warning", text);
        self.count_warning();
    }

    /// Says that an input held nothing to check, which is never to be taken for a pass.
    pub fn nothing_to_check(&mut self, text: impl Display) {
        self.remark(DOUBTFUL, "nothing to check", text);
        self.raise(Status::NothingToCheck);
    }

    /// Counts a result, such as a finding, as a warning.
    pub fn count_warning(&mut self) {
        if self.strict {
            self.raise(Status::No);
        }
    }

    /// Reports an error, in `file` if it is about one input of several, and sets the status.
    pub fn error(&mut self, file: Option<&Path>, error: &Error) {
        self.raise(match error.kind {
            Kind::Refused => Status::No,
            Kind::Input => Status::Error,
            Kind::ClosedPipe => return self.raise(Status::ClosedPipe),
        });
        if self.json {
            let _ = self.record(&ErrorRecord::<()>::new(file, error));
        }
        self.remark(BAD, "error", &error.message);
        if let Some(hint) = &error.hint {
            self.remark(Style::new().bold(), "hint", hint);
        }
    }

    /// Reports the failure of one input so that the others can go on. A closed pipe stops them all.
    pub fn carry_on(&mut self, file: &Path, result: Result<()>) -> Result<()> {
        match result {
            Err(error) if error.kind != Kind::ClosedPipe => {
                self.error(Some(file), &error);
                Ok(())
            }
            result => result,
        }
    }

    /// Makes the exit status `status`, unless one that outranks it applies.
    pub fn raise(&mut self, status: Status) {
        self.status = std::cmp::max_by_key(self.status, status, |status| status.rank());
    }

    /// A progress bar of `total` steps, drawn only on a terminal and cleared when the command ends.
    pub fn progress(&mut self, total: u64, unit: &'static str) -> ProgressBar {
        let bar = if self.quiet { ProgressBar::hidden() } else { ProgressBar::new(total) };
        if let Ok(style) =
            ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}, {eta} left")
        {
            bar.set_style(style);
        }
        bar.set_message(unit);
        self.bar.insert(bar).clone()
    }

    /// Reports the command's error, if any, and gives the status to exit with.
    pub fn finish(mut self, result: Result<()>) -> Status {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
        if let Err(error) = result.and_then(|()| self.flush()) {
            self.error(None, &error);
        }
        self.status
    }
}
