//! An error that names the thing, the cause and the next step.

use std::borrow::Cow;
use std::fmt::Display;
use std::io;
use std::path::Path;

pub type Result<T> = std::result::Result<T, Error>;

/// What kind of failure it is. The command line turns this into an exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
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
    #[doc(hidden)]
    pub kind: Kind,
    #[doc(hidden)]
    pub message: String,
    #[doc(hidden)]
    pub hint: Option<String>,
    #[doc(hidden)]
    pub line: Option<u64>,
}

impl Error {
    #[doc(hidden)]
    pub fn input(message: impl Display) -> Self {
        Self { kind: Kind::Input, message: message.to_string(), hint: None, line: None }
    }

    #[doc(hidden)]
    pub fn refused(message: impl Display) -> Self {
        Self { kind: Kind::Refused, ..Self::input(message) }
    }

    /// A failure to `verb` the file at `path`.
    #[doc(hidden)]
    pub fn io(verb: &str, path: &Path, cause: &io::Error) -> Self {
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
    #[doc(hidden)]
    pub fn hint(self, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }

    /// Names the thing that the message is about.
    #[doc(hidden)]
    pub fn about(self, thing: impl Display) -> Self {
        Self { message: format!("{thing}: {}", self.message), ..self }
    }

    /// Names the line that the message is about.
    #[doc(hidden)]
    pub fn on_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self.about(format_args!("line {line}")) }
    }

    /// The same error, for text from which this many earlier lines had been left out.
    pub(crate) fn lines_later(self, skipped: u64) -> Self {
        match (self.line, self.message.split_once(": ")) {
            (Some(line), Some((_, cause))) => {
                Self { message: cause.into(), ..self }.on_line(line + skipped)
            }
            _ => self,
        }
    }

    /// Names the file and its line.
    #[doc(hidden)]
    pub fn at(self, file: impl Display, line: u64) -> Self {
        Self { line: Some(line), ..self.about(format_args!("{file}, line {line}")) }
    }
}

/// Text that is not a value of the type asked for. The message says what was expected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(Cow<'static, str>);

impl ParseError {
    #[doc(hidden)]
    pub fn new(message: impl Into<Cow<'static, str>>) -> Self {
        Self(message.into())
    }
}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        Self::input(error)
    }
}
