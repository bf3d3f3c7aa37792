//! The fields in which two values of one type differ.

use std::fmt;

use serde::Serialize;

use super::Value;

/// A longer value is cut short in a sentence.
const MAX_SHOWN: usize = 400;

/// One field that changed, came or went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference<'a> {
    /// Such as `si-SchedulingInfo.schedulingInfoList[0].si-Periodicity`.
    pub path: String,
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
}

/// Every difference, in the order of the fields. A field that only one side has counts once,
/// whatever it holds, and so does a choice that changed.
pub fn differences<'a>(old: &'a Value, new: &'a Value) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    compare(Difference { path: String::new(), old: Some(old), new: Some(new) }, &mut found);
    found
}

fn compare<'a>(pair: Difference<'a>, found: &mut Vec<Difference<'a>>) {
    let path = &pair.path;
    match (pair.old, pair.new) {
        (old, new) if old == new => {}
        (Some(Value::List(old)), Some(Value::List(new))) => {
            for at in 0..old.len().max(new.len()) {
                let path = format!("{path}[{at}]");
                compare(Difference { path, old: old.get(at), new: new.get(at) }, found);
            }
        }
        (Some(old), Some(new)) if have_the_same_form(old, new) => {
            for name in names(old, new) {
                let path = if path.is_empty() { name.into() } else { format!("{path}.{name}") };
                compare(Difference { path, old: old.get(name), new: new.get(name) }, found);
            }
        }
        _ => found.push(pair),
    }
}

fn have_the_same_form(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Choice(old, _), Value::Choice(new, _)) => old == new,
        _ => matches!((old, new), (Value::Sequence(_), Value::Sequence(_))),
    }
}

/// The names of the fields of either, each after those that it follows in its own.
fn names(old: &Value, new: &Value) -> Vec<&'static str> {
    let mut names: Vec<_> = old.fields().map(|(name, _)| name).collect();
    let mut next = 0;
    for (name, _) in new.fields() {
        match names.iter().position(|known| *known == name) {
            Some(at) => next = at,
            None => names.insert(next, name),
        }
        next += 1;
    }
    names
}

impl fmt::Display for Difference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |value: Option<&Value>| match value.map(Value::to_string) {
            None => "absent".into(),
            Some(text) if text.len() > MAX_SHOWN => format!("{text:.MAX_SHOWN$}..."),
            Some(text) => text,
        };
        write!(f, "{} was {}, and is now {}", self.path, shown(self.old), shown(self.new))
    }
}
