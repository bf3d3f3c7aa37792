//! Steps over a value of a type that a table describes.

use arrayvec::ArrayVec;

use super::{BitReader, Flaw};

/// Well over the depth to which the fields of our schemas nest.
const MAX_DEPTH: usize = 24;

/// An ASN.1 type, with just what decides its encoding.
pub enum Type {
    /// An INTEGER, or an ENUMERATED that cannot be extended.
    Number {
        low: i32,
        count: u32,
    },
    /// An ENUMERATED with `...`, and the number of values before it.
    OpenEnum(u32),
    /// A BIT STRING of one size. NULL has size zero.
    Bits(u32),
    List {
        low: u32,
        high: u32,
        of: &'static Type,
    },
    Sequence {
        extensible: bool,
        fields: &'static [Field],
        /// How many of them are optional.
        optionals: u32,
    },
    Choice(&'static [Field]),
    /// A type of whose first number the walk takes note.
    Noted(Note, &'static Type),
    /// The empty sequence that stands for a later release's fields. What follows it is unknown.
    Future,
}

impl Type {
    pub const fn sequence(extensible: bool, fields: &'static [Field]) -> Self {
        let (mut optionals, mut at) = (0, 0);
        while at < fields.len() {
            optionals += fields[at].optional as u32;
            at += 1;
        }
        Self::Sequence { extensible, fields, optionals }
    }
}

pub struct Field {
    pub name: &'static str,
    pub optional: bool,
    pub of: Type,
}

#[derive(Clone, Copy)]
pub enum Note {
    Band,
    SubcarrierSpacing,
}

/// What a walk has seen on its way.
#[derive(Clone, Copy, Debug, Default)]
pub struct Notes {
    /// The first downlink band.
    pub band: Option<u16>,
    /// That of the initial downlink bandwidth part: 0 for 15 kHz, 1 for 30 kHz, and so on.
    pub subcarrier_spacing: Option<u16>,
    /// Whether the walk met an extension that it cannot find the end of.
    pub open_ended: bool,
}

pub struct Walker<'a> {
    pub reader: BitReader<'a>,
    pub notes: Notes,
    /// After a flaw, the fields around it, the innermost first.
    pub path: ArrayVec<&'static str, MAX_DEPTH>,
    wanted: Option<Note>,
}

impl<'a> Walker<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            reader: BitReader::new(bytes),
            notes: Notes::default(),
            path: ArrayVec::new(),
            wanted: None,
        }
    }

    /// Runs `read`, and puts `name` on the path if it fails.
    pub fn within<T>(
        &mut self,
        name: &'static str,
        read: impl FnOnce(&mut Self) -> Result<T, Flaw>,
    ) -> Result<T, Flaw> {
        read(self).inspect_err(|_| _ = self.path.try_push(name))
    }

    pub fn field(&mut self, field: &Field) -> Result<(), Flaw> {
        self.within(field.name, |walker| walker.value(&field.of))
    }

    fn value(&mut self, of: &Type) -> Result<(), Flaw> {
        match *of {
            Type::Number { low, count } => {
                let value = (self.reader.one_of(count)? as i32 + low) as u16;
                match self.wanted.take() {
                    Some(Note::Band) => _ = self.notes.band.get_or_insert(value),
                    Some(Note::SubcarrierSpacing) => self.notes.subcarrier_spacing = Some(value),
                    None => {}
                }
            }
            Type::OpenEnum(count) => {
                if !self.reader.bit()? {
                    self.reader.one_of(count)?;
                } else {
                    // A "normally small" number (X.691 §11.6).
                    let width = if self.reader.bit()? { 8 * self.reader.length()? } else { 6 };
                    self.reader.skip(width)?;
                }
            }
            Type::Bits(count) => self.reader.skip(count as usize)?,
            Type::List { low, high, of } => {
                for _ in 0..low + self.reader.one_of(high - low + 1)? {
                    self.value(of)?;
                }
            }
            Type::Sequence { extensible, fields, optionals } => {
                let extended = extensible && self.reader.bit()?;
                let mut left = optionals;
                let present = self.reader.bits(left)?;
                for field in fields {
                    left -= u32::from(field.optional);
                    if !field.optional || present >> left & 1 == 1 {
                        self.field(field)?;
                    }
                }
                if extended {
                    self.within("extensions", |walker| walker.reader.skip_additions(false))?;
                }
            }
            Type::Choice(fields) => {
                let chosen = self.reader.one_of(fields.len() as u32)?;
                self.field(&fields[chosen as usize])?;
            }
            Type::Noted(note, of) => {
                self.wanted = Some(note);
                self.value(of)?;
            }
            Type::Future => self.notes.open_ended = true,
        }
        Ok(())
    }
}
