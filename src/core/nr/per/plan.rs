//! Boils a table down, as the crate compiles, to the steps that a walk takes.
//!
//! A walk skips additions by their lengths and names no values. A program that only walks, such as
//! the C library, therefore holds neither.

use super::Note;
use super::notation::{Field, Type, optionals};

/// One field or item. The steps of its parts follow it.
#[derive(Clone, Copy)]
pub struct Step {
    pub(super) name: &'static str,
    pub(super) optional: bool,
    /// How many steps it takes, with those of its parts.
    pub(super) span: u16,
    pub(super) action: Action,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Number { low: i32, count: u32, note: Option<Note> },
    OpenEnum(u32),
    Skip(u32),
    List { low: u32, sizes: u32 },
    Sequence { extensible: bool, optionals: u32 },
    Choice(u32),
    Stop,
}

/// A number to take note of: the first field with the second name, from the first name on.
pub type Wanted = (Note, [&'static str; 2]);

/// How many steps `fields` take.
pub const fn length(fields: &[Field]) -> usize {
    put_fields(&mut [], 0, fields)
}

/// The steps over `fields`, of which there are [`length`].
pub const fn steps<const N: usize>(fields: &[Field], mut wanted: &[Wanted]) -> [Step; N] {
    let mut steps = [Step { name: "", optional: false, span: 1, action: Action::Stop }; N];
    assert!(put_fields(&mut steps, 0, fields) == N);
    while let [(noted, [outer, inner]), others @ ..] = wanted {
        let at = position(&steps, position(&steps, 0, outer), inner);
        let Action::Number { note, .. } = &mut steps[at].action else { panic!("not a number") };
        *note = Some(*noted);
        wanted = others;
    }
    steps
}

/// Writes from `at` on, as far as there is room, and says where that ends.
const fn put_fields(steps: &mut [Step], mut at: usize, mut fields: &[Field]) -> usize {
    while let [field, others @ ..] = fields {
        at = put(steps, at, field);
        fields = others;
    }
    at
}

const fn put(steps: &mut [Step], at: usize, &Field { name, optional, of }: &Field) -> usize {
    let mut end = at + 1;
    let action = match of {
        Type::Null | Type::Position => Action::Skip(0),
        Type::Boolean => Action::Skip(1),
        Type::Bits(size) => Action::Skip(size),
        Type::Integer { low, count } => Action::Number { low, count, note: None },
        Type::Enumerated { count, extensible: true, .. } => Action::OpenEnum(count),
        Type::Enumerated { count, .. } => Action::Number { low: 0, count, note: None },
        Type::List { low, high, of } => {
            end = put(steps, end, &Field { name: "", optional: false, of: *of });
            Action::List { low, sizes: high - low + 1 }
        }
        Type::Sequence { fields, additions } => {
            end = put_fields(steps, end, fields);
            Action::Sequence { extensible: additions.is_some(), optionals: optionals(fields) }
        }
        Type::Choice { fields, extensible: false } => {
            end = put_fields(steps, end, fields);
            Action::Choice(fields.len() as u32)
        }
        Type::Rest => Action::Stop,
        Type::Choice { .. } | Type::Octets | Type::Containing(_) => panic!("no walk needs these"),
    };
    if at < steps.len() {
        steps[at] = Step { name, optional, span: (end - at) as u16, action };
    }
    end
}

const fn position(steps: &[Step], mut from: usize, name: &str) -> usize {
    while !steps[from].name.as_bytes().eq_ignore_ascii_case(name.as_bytes()) {
        from += 1;
    }
    from
}
