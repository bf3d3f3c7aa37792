//! The parser's help, version and complaints.

use std::error::Error as _;
use std::io::{self, Write};

use clap::builder::StyledStr;
use clap::error::{ContextKind, ContextValue};
use fgauth_core::error::Error;

use super::output::{ErrorRecord, Status};
use crate::host::text::{json_text, printable};

pub(super) fn print(mut usage: clap::Error, json: bool) -> Status {
    let escaped = escaped(&mut usage);
    if json && usage.use_stderr() {
        let text = escaped.clone().unwrap_or_else(|| usage.to_string());
        let message = text.split("\n\n").next().unwrap_or(&text).trim_start_matches("error: ");
        let record = json_text(&ErrorRecord::<()>::new(None, &Error::input(message)));
        let _ = writeln!(io::stdout(), "{record}");
    }
    match escaped.map_or_else(|| usage.print(), |text| io::stderr().write_all(text.as_bytes())) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Status::ClosedPipe,
        Ok(()) if !usage.use_stderr() => Status::Done,
        _ => Status::Error,
    }
}

/// The complaint as plain text, if the argument that it quotes has to be escaped.
fn escaped(usage: &mut clap::Error) -> Option<String> {
    let (kind, value) = usage.context().find_map(|(kind, value)| match value {
        ContextValue::String(text) if printable(text) != *text => Some((kind, printable(text))),
        _ => None,
    })?;
    usage.insert(kind, ContextValue::String(value.into()));
    // A tip, and the message of the argument's own parser, quote it again.
    usage.remove(ContextKind::Suggested);
    let mut text = usage.render().ansi().to_string();
    if let Some(cause) = usage.source().map(ToString::to_string) {
        text = text.replace(&cause, &printable(&cause));
    }
    Some(StyledStr::from(text).to_string())
}
