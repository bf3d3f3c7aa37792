//! An error that names the thing, the cause and the next step.

use std::fmt::Display;
use std::io;
use std::path::Path;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// What kind of failure it is. The command line turns this into an exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The request was understood and a check said no.
    Refused,
    /// Bad usage, unreadable input or failed I/O.
    Input,
    /// The reader of our output went away.
    ClosedPipe,
}

/// A file or a request that cannot be used. Its message is meant for people.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub(crate) kind: Kind,
    pub(crate) message: String,
    pub(crate) hint: Option<String>,
    pub(crate) line: Option<u64>,
}

impl Error {
    pub(crate) fn input(message: impl Display) -> Self {
        Self { kind: Kind::Input, message: message.to_string(), hint: None, line: None }
    }

    pub(crate) fn refused(message: impl Display) -> Self {
        Self { kind: Kind::Refused, ..Self::input(message) }
    }

    /// A failure to `verb` the file at `path`.
    pub(crate) fn io(verb: &str, path: &Path, cause: &io::Error) -> Self {
        let text = cause.to_string();
        let text = text.split(" (os error").next().unwrap_or(&text);
        let error = Self::input(format!("cannot {verb} {}: {text}", path.display()));
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self { kind: Kind::ClosedPipe, ..error },
            io::ErrorKind::NotFound => error.hint("check the path"),
            io::ErrorKind::PermissionDenied => error.hint("check its owner and mode"),
            io::ErrorKind::StorageFull => error.hint("free some space and run it again"),
            _ => error,
        }
    }

    /// Adds the next step.
    pub(crate) fn hint(self, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }

    /// Names the thing that the message is about.
    pub(crate) fn about(self, thing: impl Display) -> Self {
        Self { message: format!("{thing}: {}", self.message), ..self }
    }

    /// Names the line that the message is about.
    pub(crate) fn on_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self.about(format_args!("line {line}")) }
    }

    /// Names the file and its line.
    pub(crate) fn at(self, file: impl Display, line: u64) -> Self {
        Self { line: Some(line), ..self.about(format_args!("{file}, line {line}")) }
    }
}
