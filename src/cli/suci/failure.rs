//! Why one identifier got no answer, for people and for scripts.

use fgauth_core::error::Error;

use crate::cli::output::{ErrorRecord, Output};
use crate::suci;

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Reason {
    Unreadable,
    MncLength,
    UnknownScheme,
    NoKey,
    WrongKey,
    BadPoint,
    BadPlaintext,
}

pub(super) struct Failure {
    pub reason: Reason,
    pub error: Error,
    /// Who published the key that opens it, if that is a sample.
    pub sample: Option<&'static str>,
}

impl Failure {
    pub fn new(reason: Reason, error: Error) -> Self {
        Self { reason, error, sample: None }
    }

    /// A SUCI that was read and does not open.
    pub fn unopened(
        reason: Reason,
        why: impl std::fmt::Display,
        hint: impl std::fmt::Display,
    ) -> Self {
        Self::new(reason, Error::refused(format!("the SUCI does not open: {why}")).hint(hint))
    }

    /// The library's refusal of a `thing`, with the next step.
    pub fn of(thing: &str, error: suci::Error) -> Self {
        let unreadable = Error::input(format!("cannot read the {thing}: {error}"));
        match error {
            suci::Error::MncLength(_) => {
                Self::new(Reason::MncLength, unreadable.hint("pass --mnc-len 2 or --mnc-len 3"))
            }
            suci::Error::BadPoint => Self::unopened(
                Reason::BadPoint,
                error,
                "no key can open it; check that it was copied right",
            ),
            suci::Error::BadPlaintext(_) => Self::unopened(
                Reason::BadPlaintext,
                error,
                "the key is right; check the UE's identity and how it packs it",
            ),
            _ => Self::new(Reason::Unreadable, unreadable),
        }
    }

    pub fn suci(error: suci::Error) -> Self {
        Self::of("SUCI", error)
    }

    /// Reports it on stderr alone and sets the status, for a caller that prints its own record.
    pub fn report(&self, out: &mut Output) {
        let json = std::mem::replace(&mut out.json, false);
        out.error(None, &self.error);
        out.json = json;
    }

    pub fn record(&self, line: Option<u64>) -> ErrorRecord<'_, Reason> {
        ErrorRecord { line, reason: Some(self.reason), ..ErrorRecord::new(None, &self.error) }
    }
}
