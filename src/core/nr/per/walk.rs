//! Steps over a value of a type that a plan describes.

use arrayvec::ArrayVec;

use super::plan::{Action, Step};
use super::{BitReader, Flaw};

/// Well over the depth to which the fields of our schemas nest.
const MAX_DEPTH: usize = 24;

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
}

impl<'a> Walker<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { reader: BitReader::new(bytes), notes: Notes::default(), path: ArrayVec::new() }
    }

    /// Runs `read`, and puts `name` on the path if it fails.
    pub fn within<T>(
        &mut self,
        name: &'static str,
        read: impl FnOnce(&mut Self) -> Result<T, Flaw>,
    ) -> Result<T, Flaw> {
        read(self).inspect_err(|_| _ = self.path.try_push(name))
    }

    /// Steps over the fields of a sequence. The lowest bits of `present` say which of its
    /// `optionals` are there.
    pub fn fields(&mut self, steps: &[Step], present: u64, optionals: u32) -> Result<(), Flaw> {
        let (mut at, mut left) = (0, optionals);
        while let Some(step) = steps.get(at) {
            left -= u32::from(step.optional);
            if !step.optional || present >> left & 1 == 1 {
                self.within(step.name, |walker| walker.value(&steps[at..]))?;
            }
            at += usize::from(step.span);
        }
        Ok(())
    }

    /// Takes the first of `steps`, with its parts.
    fn value(&mut self, steps: &[Step]) -> Result<(), Flaw> {
        let step = &steps[0];
        match step.action {
            Action::Number { low, count, note } => {
                let value = (self.reader.one_of(count)? as i32 + low) as u16;
                match note {
                    Some(Note::Band) => _ = self.notes.band.get_or_insert(value),
                    Some(Note::SubcarrierSpacing) => self.notes.subcarrier_spacing = Some(value),
                    None => {}
                }
            }
            Action::OpenEnum(count) => {
                if self.reader.bit()? {
                    self.reader.small_number()?;
                } else {
                    self.reader.one_of(count)?;
                }
            }
            Action::Skip(count) => self.reader.skip(count as usize)?,
            Action::List { low, sizes } => {
                for _ in 0..low + self.reader.one_of(sizes)? {
                    self.value(&steps[1..])?;
                }
            }
            Action::Sequence { extensible, optionals } => {
                let extended = extensible && self.reader.bit()?;
                let present = self.reader.bits(optionals)?;
                self.fields(&steps[1..step.span.into()], present, optionals)?;
                if extended {
                    self.within("extensions", |walker| walker.reader.skip_additions(false))?;
                }
            }
            Action::Choice(count) => {
                let mut at = 1;
                for _ in 0..self.reader.one_of(count)? {
                    at += usize::from(steps[at].span);
                }
                self.within(steps[at].name, |walker| walker.value(&steps[at..]))?;
            }
            Action::Stop => self.notes.open_ended = true,
        }
        Ok(())
    }
}
