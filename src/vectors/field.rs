//! What a field of a vector file may hold, and where it stands.

use fgauth_core::error::{Error, Result};
use fgauth_core::text::joined;
use serde_json::{Map, Value};

use super::Kind;
use crate::Timestamp;
use crate::host::spelling::nearest;
use crate::suci::{Form, Suci};

#[derive(Clone, Copy)]
pub(super) enum Type {
    /// Any number of bytes, in hex.
    Hex,
    /// This many bytes, in hex.
    Bytes(usize),
    /// A whole number from 0 to this.
    Number(u64),
    Boolean,
    Text,
    /// A SUCI as text.
    Identity,
    Time,
    OneOf(&'static [&'static str]),
    List(&'static Type),
    Object(&'static [Field]),
}

pub(super) const U8: Type = Type::Number(u8::MAX as u64);
pub(super) const U32: Type = Type::Number(u32::MAX as u64);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// An input that a group gives to all its cases.
    Shared,
    /// The same, which may be left out.
    SharedOption,
    Input,
    /// An input that may be left out.
    Optional,
    /// An output that every case states, unless it is invalid.
    Answer,
    /// An output that is compared if the case states it.
    Step,
    /// What names or describes the case.
    Remark,
}

/// A name, with its role, its type and its description.
#[derive(Clone, Copy)]
pub(super) struct Field(pub &'static str, pub Role, pub Type, pub &'static str);

const REMARKS: [Field; 4] = [
    Field("tcId", Role::Input, U32, "The case's number, which no other in the file has."),
    Field("comment", Role::Remark, Type::Text, "How the case was made."),
    Field("flags", Role::Remark, Type::List(&Type::Text), "Keys of the file's notes."),
    Field("clause", Role::Remark, Type::Text, "Where the answer is published."),
];

impl Role {
    pub fn is_required(self) -> bool {
        matches!(self, Self::Shared | Self::Input)
    }

    pub fn is_output(self) -> bool {
        matches!(self, Self::Answer | Self::Step)
    }

    fn is_shared(self) -> bool {
        matches!(self, Self::Shared | Self::SharedOption)
    }
}

impl Kind {
    /// The fields of a group, but for its `tests`.
    pub(super) fn group_fields(&self) -> Vec<Field> {
        let comment = Field("comment", Role::Remark, Type::Text, "What the cases share.");
        let shared = self.fields.iter().filter(|field| field.1.is_shared());
        [comment].iter().chain(shared).copied().collect()
    }

    /// The fields of a case, in the order in which they are written.
    pub(super) fn case_fields(&self) -> Vec<Field> {
        let own = self.fields.iter().filter(|field| !field.1.is_shared());
        let mut fields: Vec<_> = REMARKS.iter().chain(own).copied().collect();
        if !fields.iter().any(|field| field.0 == "result") {
            let results: &[_] =
                if self.reasons.is_some() { &["valid", "invalid"] } else { &["valid"] };
            let about = "Whether the operation succeeds.";
            fields.push(Field("result", Role::Answer, Type::OneOf(results), about));
        }
        if let Some(reasons @ [_, ..]) = self.reasons {
            let about = "The check that refuses an invalid case.";
            fields.push(Field("reason", Role::Step, Type::OneOf(reasons), about));
        }
        fields
    }
}

impl Type {
    /// Fails with what the value should have been.
    fn admit(self, value: &Value) -> Result<()> {
        let text = value.as_str();
        let bytes = || text.and_then(|text| hex::decode(text).ok()).map(|bytes| bytes.len());
        let wanted = match (self, value) {
            (Self::List(of), Value::Array(items)) => {
                let admit = |(at, item)| of.admit(item).map_err(|e| e.about(format!("item {at}")));
                return (1..).zip(items).try_for_each(admit);
            }
            (Self::Object(fields), Value::Object(object)) => return admit(fields, object, &[]),
            (Self::List(_), _) => "a list".into(),
            (Self::Object(_), _) => "an object".into(),
            (Self::Hex, _) if bytes().is_none() => "a string of hex digits in pairs".into(),
            (Self::Bytes(count), _) if bytes() != Some(count) => {
                format!("a string of {} hex digits", 2 * count)
            }
            (Self::Number(most), _) if value.as_u64().is_none_or(|number| number > most) => {
                format!("a whole number from 0 to {most}")
            }
            (Self::Boolean, _) if !value.is_boolean() => "true or false".into(),
            (Self::Text | Self::Identity, _) if text.is_none() => "a string".into(),
            (Self::Time, _) if text.is_none_or(|text| text.parse::<Timestamp>().is_err()) => {
                "a time such as 2026-01-01T00:00:00Z".into()
            }
            (Self::OneOf(names), _) if text.is_none_or(|text| !names.contains(&text)) => {
                format!("one of {}", joined(names, ", "))
            }
            _ => return Ok(()),
        };
        Err(Error::input(format!("it is not {wanted}")))
    }

    /// Whether two values of this type mean the same.
    pub fn same(self, one: &Value, other: &Value) -> bool {
        match (self, one, other) {
            (Self::Hex | Self::Bytes(_), Value::String(one), Value::String(other)) => {
                one.eq_ignore_ascii_case(other)
            }
            (Self::Identity, Value::String(one), Value::String(other)) => {
                let read =
                    |text: &str| text.parse::<Suci>().ok().map(|suci| (Form::of(text), suci));
                one == other || read(one).is_some_and(|one| Some(one) == read(other))
            }
            (Self::Time, Value::String(one), Value::String(other)) => {
                one.parse::<Timestamp>() == other.parse()
            }
            (Self::List(of), Value::Array(one), Value::Array(other)) => {
                one.len() == other.len() && one.iter().zip(other).all(|(a, b)| of.same(a, b))
            }
            (Self::Object(fields), ..) => {
                fields.iter().all(|Field(name, _, of, _)| of.same(&one[name], &other[name]))
            }
            _ => one == other,
        }
    }
}

/// Checks that `object` has the required `fields`, and nothing but `fields` and `others`.
///
/// A misspelt answer must not pass for one that was left out.
pub(super) fn admit(fields: &[Field], object: &Map<String, Value>, others: &[&str]) -> Result<()> {
    for (name, value) in object.iter().filter(|(name, _)| !others.contains(&name.as_str())) {
        let Some(Field(_, _, of, _)) = fields.iter().find(|field| field.0 == name) else {
            let known = fields.iter().map(|field| field.0).chain(others.iter().copied());
            let meant = nearest(name, known).unwrap_or_default();
            return Err(Error::input(format!("`{name}` is not a field here"))
                .hint(format_args!("the nearest is `{meant}`")));
        };
        of.admit(value).map_err(|error| error.about(format_args!("`{name}`")))?;
    }
    let missing =
        fields.iter().find(|field| field.1.is_required() && !object.contains_key(field.0));
    missing.map_or(Ok(()), |field| Err(super::values::missing(field.0)))
}
