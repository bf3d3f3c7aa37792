//! Reads a value of a type that a table describes, in the unaligned variant.

use super::notation::{Field, Type, optionals};
use super::{BitReader, Extension, Flaw, UNKNOWN, Value};
use crate::text::joined;

type Fields = Vec<(&'static str, Value)>;

/// Where some bits stop being a value of their type.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{flaw} at bit {bit}{}", self.place())]
pub struct Damage {
    flaw: Flaw,
    bit: usize,
    /// The fields around it, the innermost first.
    path: Vec<&'static str>,
    /// What was read before it.
    pub partial: Option<Value>,
}

impl Damage {
    /// That of a message which is not of the kind that was asked for.
    pub(crate) fn in_header() -> Self {
        Self { flaw: Flaw::OutOfRange, bit: 0, path: vec!["the message header"], partial: None }
    }

    fn place(&self) -> String {
        if self.path.is_empty() {
            return String::new();
        }
        format!(", in {}", joined(self.path.iter().rev(), "."))
    }
}

/// The value that starts where `reader` stands. An addition has a length of its own, so damage in
/// one is no error: it stays in the value, as an [`Extension`].
pub fn decode(of: &Type, reader: BitReader<'_>) -> Result<Value, Damage> {
    let (mut decoder, mut value) = (Decoder::new(reader), None);
    match decoder.value(of, &mut value) {
        Ok(()) => Ok(value.unwrap_or(Value::Null)),
        Err(flaw) => Err(decoder.damage(flaw, value)),
    }
}

struct Decoder<'a> {
    reader: BitReader<'a>,
    /// Whether it has met [`Type::Rest`]. A field that is present after that reads as empty.
    lost: bool,
    path: Vec<&'static str>,
    /// The bit of a flaw within an octet string, which `reader` has already passed.
    flaw_at: Option<usize>,
}

impl<'a> Decoder<'a> {
    fn new(reader: BitReader<'a>) -> Self {
        Self { reader, lost: false, path: Vec::new(), flaw_at: None }
    }

    fn damage(self, flaw: Flaw, partial: Option<Value>) -> Damage {
        let bit = self.flaw_at.unwrap_or(self.reader.position());
        Damage { flaw, bit, path: self.path, partial }
    }

    /// Puts the value in `out`, or after a flaw as much of it as was read.
    fn value(&mut self, of: &Type, out: &mut Option<Value>) -> Result<(), Flaw> {
        let mut outcome = Ok(());
        *out = match *of {
            _ if self.lost => Some(Value::Sequence(Vec::new())),
            Type::Null => Some(Value::Null),
            Type::Position => Some(Value::Integer(self.reader.position() as i64)),
            Type::Boolean => Some(Value::Boolean(self.reader.bit()?)),
            Type::Integer { low, count } => {
                Some(Value::Integer(i64::from(low) + i64::from(self.reader.one_of(count)?)))
            }
            Type::Enumerated { names, count, extensible } => {
                Some(self.enumerated(names, count, extensible)?)
            }
            Type::Bits(size) => Some(Value::Bits { value: self.reader.bits(size)?, size }),
            Type::Octets => Some(Value::Octets(self.octets()?)),
            Type::Containing(of) => Some(self.contained(of)?),
            Type::List { low, high, of } => {
                let (count, mut items) = (low + self.reader.one_of(high - low + 1)?, Vec::new());
                outcome = (0..count).try_for_each(|_| {
                    let mut item = None;
                    let outcome = self.value(of, &mut item);
                    items.extend(item);
                    outcome
                });
                Some(Value::List(items))
            }
            Type::Sequence { fields, additions } => {
                let mut read = Fields::new();
                outcome = self.sequence(fields, additions, &mut read);
                (outcome.is_ok() || !read.is_empty()).then_some(Value::Sequence(read))
            }
            Type::Choice { extensible: true, .. } if self.reader.bit()? => {
                let number = self.reader.small_number()?.saturating_add(1);
                Some(unknown(Some(number), self.octets()?))
            }
            Type::Choice { fields, .. } => {
                let chosen = &fields[self.reader.one_of(fields.len() as u32)? as usize];
                let mut value = None;
                outcome = self.field(chosen, &mut value);
                value.map(|value| Value::Choice(chosen.name, Box::new(value)))
            }
            Type::Rest => {
                self.lost = true;
                // Zeros alone are padding, or say that no later field is present.
                let rest = self.reader.rest();
                Some(if is_blank(&rest) {
                    Value::Sequence(Vec::new())
                } else {
                    unknown(None, rest)
                })
            }
        };
        outcome
    }

    fn field(&mut self, field: &Field, out: &mut Option<Value>) -> Result<(), Flaw> {
        self.value(&field.of, out).inspect_err(|_| self.path.push(field.name))
    }

    fn octets(&mut self) -> Result<Vec<u8>, Flaw> {
        let length = self.reader.length()?;
        Ok(self.reader.bytes(length)?.collect())
    }

    fn contained(&mut self, of: &Type) -> Result<Value, Flaw> {
        let bytes = self.octets()?;
        decode(of, BitReader::new(&bytes)).map_err(|Damage { flaw, bit, path, .. }| {
            self.flaw_at = Some(self.reader.position() - 8 * bytes.len() + bit);
            self.path = path;
            flaw
        })
    }

    fn enumerated(&mut self, names: &'static str, count: u32, open: bool) -> Result<Value, Flaw> {
        let index = if open && self.reader.bit()? {
            count.saturating_add(self.reader.small_number()?)
        } else {
            self.reader.one_of(count)?
        };
        Ok(match names.split(' ').filter(|&name| name != "...").nth(index as usize) {
            Some(name) => Value::Enumerated { name, index },
            None => unknown(Some(index - count + 1), Vec::new()),
        })
    }

    fn sequence(
        &mut self,
        fields: &[Field],
        groups: Option<&[Field]>,
        out: &mut Fields,
    ) -> Result<(), Flaw> {
        let extended = groups.is_some() && self.reader.bit()?;
        let mut left = optionals(fields);
        let present = self.reader.bits(left)?;
        for field in fields {
            left -= u32::from(field.optional);
            if !field.optional || present >> left & 1 == 1 {
                let mut value = None;
                let outcome = self.field(field, &mut value);
                out.extend(value.map(|value| (field.name, value)));
                outcome?;
            }
        }
        if extended && !self.lost {
            let outcome = self.additions(groups.unwrap_or_default(), out);
            outcome.inspect_err(|_| self.path.push("extensions"))?;
        }
        Ok(())
    }

    fn additions(&mut self, groups: &[Field], out: &mut Fields) -> Result<(), Flaw> {
        let mut unread = Vec::new();
        for (at, _) in self.reader.additions()?.enumerate().filter(|(_, present)| *present) {
            let bytes = self.octets()?;
            let damage = match groups.get(at).map(|group| read_group(group, &bytes, out)) {
                Some(Ok(())) => continue,
                Some(Err(damage)) => Some(damage),
                None => None,
            };
            unread.push(Extension { number: Some(at as u32 + 1), bytes, damage });
        }
        if !unread.is_empty() {
            out.push((UNKNOWN, Value::Unknown(unread)));
        }
        Ok(())
    }
}

/// Adds the fields of a group to `out`. The error says why they are not all that `bytes` hold.
fn read_group(group: &Field, bytes: &[u8], out: &mut Fields) -> Result<(), String> {
    let (mut decoder, mut value) = (Decoder::new(BitReader::new(bytes)), None);
    if let Err(flaw) = decoder.value(&group.of, &mut value) {
        return Err(decoder.damage(flaw, None).to_string());
    }
    if let Some(Value::Sequence(fields)) = value {
        out.extend(fields);
    }
    let end = decoder.reader.position();
    if is_blank(&decoder.reader.rest()) {
        return Ok(());
    }
    Err(format!("more follows its last field, from bit {end}"))
}

fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}

/// Stands in the place of a value that the table does not know.
fn unknown(number: Option<u32>, bytes: Vec<u8>) -> Value {
    let extension = Extension { number, bytes, damage: None };
    Value::Choice(UNKNOWN, Box::new(Value::Unknown(vec![extension])))
}
