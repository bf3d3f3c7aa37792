//! A base station's troubles in words.

use std::path::Path;

use fgauth_core::error::Error;

use crate::service::client::Fault;
use crate::service::station::Trouble;

const NEW_TOKEN: &str = "have the operator make a new token with `fgauth pkg station add`";
const SEE_LOG: &str = "the server's log says why";

/// A name for programs to match on.
pub(super) fn code(trouble: &Trouble) -> &str {
    match trouble {
        Trouble::Server(Fault::Link(_) | Fault::TimedOut) => "unreachable",
        Trouble::Server(Fault::WrongServer) | Trouble::OtherPkg { .. } => "wrong-server",
        Trouble::Server(Fault::Unavailable) => "unavailable",
        Trouble::Server(Fault::Refused(code)) => code,
        Trouble::NotRising { .. } => "not-rising",
        Trouble::NotEnrolled | Trouble::OtherStation(_) => "not-enrolled",
        Trouble::Server(Fault::Garbled) | Trouble::Unusable(_) => "unusable",
    }
}

pub(super) fn in_words(trouble: Trouble, server: &str, state: &Path) -> Error {
    let unreachable = |cause: &str| {
        Error::input(format!("cannot reach the server at {server}: {cause}"))
            .hint("check the link, and that `fgauth pkg serve` is running")
    };
    match trouble {
        Trouble::Server(Fault::Link(cause)) => {
            unreachable(cause.split(" (os error").next().unwrap_or(&cause))
        }
        Trouble::Server(Fault::TimedOut) => unreachable("it did not answer in time"),
        Trouble::Server(Fault::WrongServer) => Error::refused(format!(
            "the server at {server} does not hold the key that the token pins, so nothing was sent"
        ))
        .hint("check the address; it may be another PKG's, or an impostor's"),
        Trouble::Server(Fault::Unavailable) => {
            Error::input(format!("the server at {server} is overloaded, or cannot use its ledger"))
                .hint("try again shortly")
        }
        Trouble::Server(Fault::Garbled) => {
            Error::input(format!("the reply of the server at {server} cannot be read"))
                .hint("check that both ends run the same fgauth")
        }
        Trouble::Server(Fault::Refused(code)) => {
            let (cause, hint) = refusal(&code);
            Error::refused(format!("the server refused with {code}: {cause}")).hint(hint)
        }
        Trouble::OtherPkg { expected, found } => {
            Error::refused(format!("the server's anchor has fingerprint {found}, not {expected}"))
                .hint("the token was altered; copy it again")
        }
        Trouble::NotRising { held, offered } => {
            Error::refused(format!("the server sent key {offered}, and key {held} is installed"))
                .hint("its ledger has gone back; a copy may serve only after `fgauth pkg restore`")
        }
        Trouble::NotEnrolled => Error::input(format!("{} holds no enrolment", state.display()))
            .hint("check --state, or run `fgauth key enrol`"),
        Trouble::OtherStation(name) => Error::input(format!(
            "{} holds the enrolment of {name}, and the token is for another station or PKG",
            state.display()
        ))
        .hint("choose another --state"),
        Trouble::Unusable(error) => error,
    }
}

/// What a server's code means, and the next step.
fn refusal(code: &str) -> (&'static str, &'static str) {
    match code {
        "token-unknown" => ("the token was altered, replaced or withdrawn", NEW_TOKEN),
        "token-expired" => ("the token has expired", NEW_TOKEN),
        "token-spent" => (
            "the token was used with another key",
            "if that was not you, it has leaked: have the operator remove the station and add it again",
        ),
        "key-in-use" => ("this TLS key has been enrolled before", NEW_TOKEN),
        "unknown-station" => ("this station was removed, or suspended by a restore", NEW_TOKEN),
        "not-your-cell" => ("the cell is not this station's", "see `fgauth pkg cells` at the PKG"),
        "barred" => ("the cell is revoked", "`fgauth pkg reinstate` at the PKG lets it have keys"),
        "too-many-keys" => (
            "the cell has had too many keys of late",
            "this passes; look for a restart loop, or a second machine with this state",
        ),
        "no-pkg-key" => ("no PKG key is in force", "run `fgauth pkg rotate` at the PKG"),
        _ => ("it issues no such key", SEE_LOG),
    }
}
