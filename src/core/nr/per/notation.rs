//! ASN.1 types as constants, in words that follow the standard's own line by line.

pub use crate::setup_release;

/// An ASN.1 type.
#[derive(Clone, Copy)]
pub enum Type {
    Null,
    Boolean,
    Integer {
        low: i32,
        count: u32,
    },
    Enumerated {
        /// The names, with spaces between them, and `...` if it is extensible.
        names: &'static str,
        /// How many come before any `...`.
        count: u32,
        extensible: bool,
    },
    /// A BIT STRING of one size, which is 56 at most.
    Bits(u32),
    /// An OCTET STRING of any size.
    Octets,
    /// An OCTET STRING that holds the encoding of another type.
    Containing(&'static Type),
    List {
        low: u32,
        high: u32,
        of: &'static Type,
    },
    Sequence {
        fields: &'static [Field],
        /// The groups that follow `...`, if it has one.
        additions: Option<&'static [Field]>,
    },
    Choice {
        fields: &'static [Field],
        extensible: bool,
    },
    /// See [`REST`].
    Rest,
    /// See [`POSITION`].
    Position,
}

pub struct Field {
    pub name: &'static str,
    pub optional: bool,
    pub of: Type,
}

pub const NULL: Type = Type::Null;
pub const BOOLEAN: Type = Type::Boolean;
pub const OCTETS: Type = Type::Octets;
/// `ENUMERATED {true}`, whose presence says it all.
pub const TRUE: Type = named("true");
/// A type that the table does not describe, such as the empty sequence that stands for a later
/// release's fields. Its length is unknown, so nothing after it can be read.
pub const REST: Type = Type::Rest;
/// No type of ASN.1: it takes no bits, and reads as the number of bits that came before it.
pub const POSITION: Type = Type::Position;
/// The `...` among the fields of a sequence, or at the end of a choice.
pub const ELLIPSIS: Field = field("...", NULL);

pub const fn field(name: &'static str, of: Type) -> Field {
    Field { name, optional: false, of }
}

/// A field that is OPTIONAL, or has a DEFAULT.
pub const fn optional(name: &'static str, of: Type) -> Field {
    Field { name, optional: true, of }
}

/// The fields between `[[` and `]]`.
pub const fn group(fields: &'static [Field]) -> Field {
    field("", sequence(fields))
}

pub const fn int(low: i32, high: i32) -> Type {
    Type::Integer { low, count: (high - low + 1) as u32 }
}

/// An ENUMERATED, from its names with one space between them.
pub const fn named(names: &'static str) -> Type {
    let (text, mut spaces, mut at) = (names.as_bytes(), 0, 0);
    while at < text.len() && text[at] != b'.' {
        spaces += (text[at] == b' ') as u32;
        at += 1;
    }
    let extensible = at < text.len();
    Type::Enumerated { names, count: if extensible { spaces } else { spaces + 1 }, extensible }
}

pub const fn bits(size: u32) -> Type {
    Type::Bits(size)
}

pub const fn containing(of: &'static Type) -> Type {
    Type::Containing(of)
}

pub const fn list(low: u32, high: u32, of: &'static Type) -> Type {
    Type::List { low, high, of }
}

pub const fn sequence(fields: &'static [Field]) -> Type {
    let (fields, additions) = split_at_ellipsis(fields);
    Type::Sequence { fields, additions }
}

pub const fn choice(fields: &'static [Field]) -> Type {
    let (fields, additions) = split_at_ellipsis(fields);
    assert!(matches!(additions, None | Some([])), "the additions to a choice are not read");
    Type::Choice { fields, extensible: additions.is_some() }
}

/// `SetupRelease { T }` of TS 38.331.
#[macro_export]
macro_rules! setup_release {
    ($of:expr) => {
        choice(&[field("release", NULL), field("setup", $of)])
    };
}

const fn split_at_ellipsis(all: &'static [Field]) -> (&'static [Field], Option<&'static [Field]>) {
    let mut at = 0;
    while at < all.len() {
        if matches!(all[at].name.as_bytes(), b"...") {
            return (all.split_at(at).0, Some(all.split_at(at + 1).1));
        }
        at += 1;
    }
    (all, None)
}

/// How many of `fields` have a bit that says whether they are present.
pub(super) const fn optionals(fields: &[Field]) -> u32 {
    let (mut count, mut at) = (0, 0);
    while at < fields.len() {
        count += fields[at].optional as u32;
        at += 1;
    }
    count
}
