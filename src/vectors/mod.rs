//! Test vectors: JSON files in the manner of Wycheproof, how they are made and how they are run.
//!
//! Each [`Kind`] of file has a table of its fields, from which come its schema and the checks on
//! its form. Whether a case is valid follows from how it was made, never from running a verifier.

mod build;
mod check;
mod e2ibs;
mod field;
mod hors;
mod pdcp;
mod primitives;
mod schema;
mod sib1;
mod suci;
mod values;

use std::path::Path;

use fgauth_core::error::{Error, Result};
use serde_json::{Value, json};

pub(crate) use self::build::generate;
pub(crate) use self::check::{Outcome, VectorFile};
use self::field::Field;
use self::values::Values;

const FORMAT: &str = "fgauth-vectors";
const VERSION: u64 = 1;
/// How the name of a schema ends.
pub(crate) const SCHEMA_SUFFIX: &str = ".schema.json";

/// Gives, for the inputs of a case, an object with all that fgauth makes of them.
///
/// It fails with [`Error::refused`] if fgauth contradicts itself.
type Runner = Box<dyn Fn(Values<'_>) -> Result<Value>>;

/// One operation, which has a file and a schema of its own.
struct Kind {
    /// The file's `algorithm`.
    name: &'static str,
    about: &'static str,
    fields: &'static [Field],
    /// The values of `reason`, or `None` if the operation refuses nothing.
    reasons: Option<&'static [&'static str]>,
    /// Gets ready for the cases of a group, in a file that lies in this directory.
    open: fn(Values<'_>, &Path) -> Result<Runner>,
    make: fn(&mut build::Builder) -> Result<()>,
}

const KINDS: [&Kind; 13] = [
    &e2ibs::sign::KIND,
    &e2ibs::verify::KIND,
    &e2ibs::request::KIND,
    &sib1::sign::KIND,
    &sib1::verify::KIND,
    &suci::conceal::KIND,
    &suci::deconceal::KIND,
    &hors::sign::KIND,
    &hors::verify::KIND,
    &pdcp::algorithms::KIND,
    &pdcp::derive::KIND,
    &pdcp::protect::KIND,
    &pdcp::unprotect::KIND,
];

/// The answer for a case that is refused.
fn invalid(reason: &str) -> Value {
    json!({"result": "invalid", "reason": reason})
}

/// `base` with the fields of `more` added or put in place of its own. A null removes a field.
fn with(base: &Value, more: Value) -> Value {
    let mut fields = base.as_object().cloned().unwrap_or_default();
    if let Value::Object(more) = more {
        fields.extend(more);
    }
    fields.retain(|_, value| !value.is_null());
    fields.into()
}

/// Fails the case unless fgauth is consistent in the way that `claim` states.
fn ensure(holds: bool, claim: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::refused(format!("it is not so that {claim}"))) }
}

/// The answer that every engine gives.
fn unanimous<E: std::fmt::Debug>(
    engines: impl IntoIterator<Item = E>,
    answer: impl Fn(&E) -> Result<Value>,
) -> Result<Value> {
    let mut first = None;
    for engine in engines {
        let own = answer(&engine)?;
        match &first {
            None => first = Some((engine, own)),
            Some((other, theirs)) => {
                ensure(own == *theirs, &format!("the engines {other:?} and {engine:?} agree"))?
            }
        }
    }
    Ok(first.map(|(_, answer)| answer).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_engine_that_differs_fails_the_case() {
        assert_eq!(unanimous([1, 3], |n| Ok(json!(n % 2))).unwrap(), 1);
        let error = unanimous([1, 3, 4], |n| Ok(json!(n % 2))).unwrap_err();
        assert_eq!(error.kind, fgauth_core::error::Kind::Refused);
        assert!(error.message.contains("1 and 4"));
    }
}
