//! A decoded value, look-up in it, and its forms as JSON and on one line.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::text::joined;

/// The field under which a value keeps what its table does not describe. No ASN.1 name starts so.
pub const UNKNOWN: &str = "_unknown";

/// A value of an ASN.1 type. It serializes by the JSON encoding rules (ITU-T X.697).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Null,
    Boolean(bool),
    Integer(i64),
    Enumerated {
        name: &'static str,
        index: u32,
    },
    Bits {
        value: u64,
        size: u32,
    },
    Octets(Vec<u8>),
    List(Vec<Value>),
    /// The fields that are present, in order, and those of its groups of additions among them.
    Sequence(Vec<(&'static str, Value)>),
    Choice(&'static str, Box<Value>),
    /// The value of a field named [`UNKNOWN`].
    Unknown(Vec<Extension>),
}

/// An extension that could not be read, because it is newer than the table or damaged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Extension {
    /// Its place after the `...`, from 1. The rest of a message has none.
    #[serde(rename = "extension")]
    pub number: Option<u32>,
    #[serde(rename = "hex", serialize_with = "as_hex")]
    pub bytes: Vec<u8>,
    /// What is wrong with it, if the table does describe it.
    #[serde(rename = "error")]
    pub damage: Option<String>,
}

fn as_hex<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&hex::encode(bytes))
}

impl Value {
    /// The fields of a sequence, or the one that a choice has chosen.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, &Self)> {
        let (fields, chosen) = match self {
            Self::Sequence(fields) => (&fields[..], None),
            Self::Choice(name, value) => (&[][..], Some((*name, &**value))),
            _ => (&[][..], None),
        };
        fields.iter().map(|(name, value)| (*name, value)).chain(chosen)
    }

    /// The field at `path`, which is names joined by dots. The empty path is this value.
    pub fn get(&self, path: &str) -> Option<&Self> {
        let mut value = self;
        for wanted in path.split_terminator('.') {
            (_, value) = value.fields().find(|(name, _)| *name == wanted)?;
        }
        Some(value)
    }

    /// The first field of this name, at any depth.
    pub fn find(&self, wanted: &str) -> Option<&Self> {
        for (name, value) in self.fields() {
            let found = if name == wanted { Some(value) } else { value.find(wanted) };
            if found.is_some() {
                return found;
            }
        }
        self.items("").iter().find_map(|item| item.find(wanted))
    }

    pub fn has(&self, path: &str) -> bool {
        self.get(path).is_some()
    }

    /// An integer, the value of a string of bits or a boolean, or the index of a name.
    pub fn number(&self, path: &str) -> Option<i64> {
        match *self.get(path)? {
            Self::Integer(number) => Some(number),
            Self::Boolean(value) => Some(value.into()),
            Self::Bits { value, .. } => Some(value as i64),
            Self::Enumerated { index, .. } => Some(index.into()),
            _ => None,
        }
    }

    /// The name that an enumerated value has, or that a choice has chosen.
    pub fn name(&self, path: &str) -> Option<&'static str> {
        match *self.get(path)? {
            Self::Enumerated { name, .. } | Self::Choice(name, _) => Some(name),
            _ => None,
        }
    }

    pub fn octets(&self, path: &str) -> Option<&[u8]> {
        match self.get(path)? {
            Self::Octets(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// The items of a list. One that is absent has none.
    pub fn items(&self, path: &str) -> &[Self] {
        match self.get(path) {
            Some(Self::List(items)) => items,
            _ => &[],
        }
    }

    /// Every extension that could not be read, at any depth.
    pub fn unknown(&self) -> Vec<&Extension> {
        if let Self::Unknown(extensions) = self {
            return extensions.iter().collect();
        }
        let parts = self.fields().map(|(_, value)| value).chain(self.items(""));
        parts.flat_map(Self::unknown).collect()
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Boolean(value) => serializer.serialize_bool(*value),
            Self::Integer(number) => serializer.serialize_i64(*number),
            Self::Enumerated { name, .. } => serializer.serialize_str(name),
            Self::Bits { value, size } => {
                // X.697 fills the last byte with zeros.
                let from_the_left = value.unbounded_shl(u64::BITS - size).to_be_bytes();
                as_hex(&from_the_left[..size.div_ceil(8) as usize], serializer)
            }
            Self::Octets(bytes) => as_hex(bytes, serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Sequence(_) | Self::Choice(..) => serializer.collect_map(self.fields()),
            Self::Unknown(extensions) => extensions.serialize(serializer),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Boolean(value) => write!(f, "{value}"),
            Self::Integer(number) => write!(f, "{number}"),
            Self::Enumerated { name, .. } => f.write_str(name),
            Self::Bits { value, size } if size.is_multiple_of(4) => {
                write!(f, "0x{value:0digits$x}", digits = *size as usize / 4)
            }
            Self::Bits { value, size } => write!(f, "0b{value:0digits$b}", digits = *size as usize),
            Self::Octets(bytes) if bytes.is_empty() => f.write_str("no bytes"),
            Self::Octets(bytes) => f.write_str(&hex::encode(bytes)),
            Self::List(items) => write!(f, "[{}]", joined(items, ", ")),
            Self::Choice(name, value) if **value == Self::Null => f.write_str(name),
            Self::Sequence(_) | Self::Choice(..) => {
                let fields = self.fields().map(|(name, value)| format!("{name}: {value}"));
                write!(f, "{{{}}}", joined(fields, ", "))
            }
            Self::Unknown(extensions) => f.write_str(&joined(extensions, "; ")),
        }
    }
}

impl fmt::Display for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.number, &self.damage) {
            (Some(number), Some(damage)) => write!(f, "damaged extension {number} ({damage})")?,
            (Some(number), None) => write!(f, "unknown extension {number}")?,
            (None, _) => f.write_str("unknown fields to the end of the message")?,
        }
        if self.bytes.is_empty() { Ok(()) } else { write!(f, ": {}", hex::encode(&self.bytes)) }
    }
}
