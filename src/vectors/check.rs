//! Runs a vector file, whoever wrote it.

use std::collections::HashSet;
use std::path::Path;

use fgauth_core::error::{self, Error, Result};
use fgauth_core::text::joined;
use serde::Serialize;
use serde_json::{Value, json};

use super::field::{self, Field, Role};
use super::values::{Values, missing};
use super::{FORMAT, KINDS, Kind, Runner, SCHEMA_SUFFIX, VERSION, schema};

/// A file whose frame is sound. Its cases have yet to be looked at.
pub(crate) struct VectorFile {
    kind: &'static Kind,
    groups: Vec<Value>,
}

/// A field in which a case and fgauth differ.
#[derive(Serialize)]
pub(crate) struct Difference {
    pub field: &'static str,
    pub expected: Value,
    /// Null if fgauth gives no such value.
    pub got: Value,
}

pub(crate) enum Outcome {
    Passed,
    /// In the order of the schema, so that the first is where the two part.
    Differs(Vec<Difference>),
    /// fgauth contradicts itself, in the way stated.
    Inconsistent(String),
    /// The case cannot be run.
    Unusable(Error),
}

fn tests(group: &Value) -> &[Value] {
    group["tests"].as_array().map_or(&[], Vec::as_slice)
}

fn admit(fields: &[Field], value: &Value, others: &[&str]) -> Result<()> {
    field::admit(fields, value.as_object().ok_or(Error::input("it is not an object"))?, others)
}

impl VectorFile {
    pub fn parse(text: &str) -> Result<Self> {
        let file: Value = serde_json::from_str(text).map_err(|why| {
            Error::input(format!("it is not JSON: {why}")).hint(fgauth_core::document::RECOPY)
        })?;
        if file["format"] != FORMAT {
            return Err(Error::input("it is not a file of fgauth test vectors").hint(
                format_args!(
                    "such a file has \"format\": \"{FORMAT}\"; `fgauth vectors generate` makes some"
                ),
            ));
        }
        match file["version"].as_u64() {
            Some(VERSION) => {}
            Some(version) if version > VERSION => {
                return Err(Error::input(format!(
                    "it has format version {version}, and this fgauth reads up to {VERSION}"
                ))
                .hint("use a newer fgauth"));
            }
            _ => {
                return Err(Error::input("it states no format version as a whole number")
                    .hint(format_args!("add \"version\": {VERSION}")));
            }
        }
        let kind =
            KINDS.into_iter().find(|kind| file["algorithm"] == kind.name).ok_or_else(|| {
                Error::input(format!("its `algorithm`, {}, is unknown", file["algorithm"])).hint(
                    format_args!("this fgauth has {}", joined(KINDS.map(|kind| kind.name), ", ")),
                )
            })?;
        Self::of_kind(kind, file).map_err(|error| kind.with_hint(error))
    }

    fn of_kind(kind: &'static Kind, mut file: Value) -> Result<Self> {
        admit(schema::HEAD, &file, &["notes", "testGroups", "tests"])?;
        let groups = match (file["testGroups"].take(), file["tests"].take()) {
            (Value::Array(groups), Value::Null) => groups,
            (Value::Null, tests @ Value::Array(_)) => vec![json!({"tests": tests})],
            _ => return Err(Error::input("it needs one list, either `testGroups` or `tests`")),
        };
        let mut ids = HashSet::new();
        for (number, group) in (1..).zip(&groups) {
            let fault = |why: String| Err(Error::input(why).about(format_args!("group {number}")));
            if !group["tests"].is_array() {
                return fault("it has no list of `tests`".into());
            }
            for (place, case) in (1..).zip(tests(group)) {
                match case["tcId"].as_u64() {
                    None => return fault(format!("its case {place} has no number as its `tcId`")),
                    Some(id) if !ids.insert(id) => return fault(format!("tcId {id} comes twice")),
                    Some(_) => {}
                }
            }
        }
        match file["numberOfTests"].as_u64() {
            Some(stated) if stated != ids.len() as u64 => Err(Error::input(format!(
                "its `numberOfTests` is {stated}, and it holds {}",
                ids.len()
            ))
            .hint("put back the cases that were lost, or correct the number")),
            _ => Ok(Self { kind, groups }),
        }
    }

    pub fn algorithm(&self) -> &'static str {
        self.kind.name
    }

    /// Hands `report` each case's number, comment and outcome. The file lies in `dir`.
    pub fn run(
        &self,
        dir: &Path,
        mut report: impl FnMut(u64, Option<&str>, Outcome) -> Result<()>,
    ) -> Result<()> {
        let (shared, fields) = (self.kind.group_fields(), self.kind.case_fields());
        for (number, group) in (1..).zip(&self.groups) {
            let runner = admit(&shared, group, &["tests"])
                .and_then(|()| (self.kind.open)(Values(group), dir))
                .map_err(|error| error.about(format_args!("group {number}")));
            for case in tests(group) {
                let compared = runner.as_ref().map_err(Error::clone);
                let outcome = match compared.and_then(|run| compare(&fields, case, run)) {
                    Ok(differences) if differences.is_empty() => Outcome::Passed,
                    Ok(differences) => Outcome::Differs(differences),
                    Err(error) if error.kind == error::Kind::Refused => {
                        Outcome::Inconsistent(error.message)
                    }
                    Err(error) => Outcome::Unusable(self.kind.with_hint(error)),
                };
                let comment = case["comment"].as_str().or(case["clause"].as_str());
                report(case["tcId"].as_u64().unwrap_or(0), comment, outcome)?;
            }
        }
        Ok(())
    }
}

impl Kind {
    /// Points to the schema, unless the error has a better next step.
    fn with_hint(&self, error: Error) -> Error {
        match error.hint {
            Some(_) => error,
            None => error.hint(format_args!(
                "see schemas/{}{SCHEMA_SUFFIX}, which `fgauth vectors generate` writes",
                self.name
            )),
        }
    }
}

fn compare(fields: &[Field], case: &Value, run: &Runner) -> Result<Vec<Difference>> {
    admit(fields, case, &[])?;
    let unanswered = |field: &&Field| field.1 == Role::Answer && case[field.0].is_null();
    if let Some(field) = fields.iter().find(unanswered).filter(|_| case["result"] != "invalid") {
        return Err(missing(field.0));
    }
    let answer = run(Values(case))?;
    // Where one side refuses and the other does not, the other outputs say nothing more.
    let split = (case["result"] == "invalid") != (answer["result"] == "invalid");
    let differences = fields.iter().filter_map(|&Field(field, role, of, _)| {
        let (expected, got) = (&case[field], &answer[field]);
        let counts = match split {
            true => ["result", "reason"].contains(&field),
            false => role.is_output() && !expected.is_null(),
        };
        (counts && !of.same(expected, got)).then(|| Difference {
            field,
            expected: expected.clone(),
            got: got.clone(),
        })
    });
    Ok(differences.collect())
}
