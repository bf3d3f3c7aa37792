//! The walk of SIB1: which cell it names, and where the block belongs.

use std::borrow::Cow;

use super::networks::{Entry, Keep, MAX_NAMES, Networks};
use super::schema::SIB1;
use crate::nr::Plmn;
use crate::nr::per::notation::{Field, Type};
use crate::nr::per::plan::{self, Step, Wanted};
use crate::nr::per::{Flaw, Note, Notes, Walker};

/// TS 38.331 §5.2.1: the physical layer caps SIB1 at 2976 bits, and the block has to fit in too.
pub const MAX_BYTES: usize = 2976 / 8;
/// The presence bit of `lateNonCriticalExtension`, in byte 1 of a wrapped message.
pub(super) const FIELD_PRESENT: u8 = 0x10;

/// SIB1's own fields from `start` on, and before `end`.
const fn fields(start: usize, end: usize) -> &'static [Field] {
    let Type::Sequence { fields, .. } = SIB1 else { panic!("SIB1 is a sequence") };
    fields.split_at(end).0.split_at(start).1
}

/// The steps before `cellAccessRelatedInfo`, which `networks.rs` reads.
static FIRST: [Step; plan::length(fields(0, 1))] = plan::steps(fields(0, 1), &[]);
/// Those from there to `lateNonCriticalExtension`, where the block belongs.
static MIDDLE: [Step; plan::length(fields(2, 10))] = plan::steps(fields(2, 10), &NOTED);
/// Those after it.
static LAST: [Step; plan::length(fields(11, 12))] = plan::steps(fields(11, 12), &[]);
const NOTED: [Wanted; 2] = [
    (Note::Band, ["frequencyInfoDL", "freqBandIndicatorNR"]),
    (Note::SubcarrierSpacing, ["initialDownlinkBWP", "subcarrierSpacing"]),
];

/// What a SIB1 says of its cell.
#[derive(Clone, Debug)]
pub struct Sib1 {
    #[doc(hidden)]
    pub networks: Networks,
    #[doc(hidden)]
    pub notes: Notes,
    /// The bit at which `lateNonCriticalExtension` stands or belongs.
    #[doc(hidden)]
    pub field_bit: usize,
    #[doc(hidden)]
    pub field: Option<LateField>,
    /// The length in bytes, without padding. If the walk is open-ended, all that was given.
    #[doc(hidden)]
    pub length: usize,
}

/// A `lateNonCriticalExtension` that is present.
#[derive(Clone, Copy, Debug)]
pub struct LateField {
    /// Its size in bytes, with its length.
    pub size: usize,
    /// The size of its content.
    pub content: usize,
    pub first_byte: Option<u8>,
}

/// A SIB1 that does not decode. The message names the field and the bit.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{flaw} at bit {bit}, in {field}")]
pub struct DecodeError {
    flaw: Flaw,
    bit: usize,
    field: Cow<'static, str>,
    /// Empty unless the walk got past them.
    pub(super) networks: Networks,
}

impl Sib1 {
    /// Walks a UPER BCCH-DL-SCH-Message that holds a SIB1. Padding may follow it.
    pub fn decode(message: &[u8]) -> Result<Self, DecodeError> {
        let (mut sib1, mut walker) = (Self::blank(0), Walker::new(message));
        match sib1.walk(&mut walker, message.len(), Keep::All) {
            Ok(()) => Ok(sib1),
            Err(flaw) => Err(DecodeError {
                flaw,
                bit: walker.reader.position(),
                field: crate::text::joined(walker.path.iter().rev(), ".").into(),
                networks: sib1.networks,
            }),
        }
    }

    /// A value for [`Self::skim`] to fill.
    pub(super) fn with_room() -> Self {
        Self::blank(MAX_NAMES)
    }

    fn blank(names: usize) -> Self {
        let networks = Networks { names: Vec::with_capacity(names), ..Networks::default() };
        Self { networks, notes: Notes::default(), field_bit: 0, field: None, length: 0 }
    }

    /// Walks `message` with no allocation. It keeps no entries, only their names, and its error
    /// has the innermost field alone.
    pub(super) fn skim(&mut self, message: &[u8]) -> Result<(), DecodeError> {
        let mut walker = Walker::new(message);
        self.networks.clear();
        self.walk(&mut walker, message.len(), Keep::Names).map_err(|flaw| DecodeError {
            flaw,
            bit: walker.reader.position(),
            field: walker.path.first().copied().unwrap_or_default().into(),
            networks: Networks::default(),
        })
    }

    /// The list of networks, in order. It is never empty.
    pub fn entries(&self) -> &[Entry] {
        &self.networks.entries
    }

    fn walk(&mut self, walker: &mut Walker<'_>, given: usize, keep: Keep) -> Result<(), Flaw> {
        let present = walker.within("the message header", |walker| {
            match walker.reader.clone().bits(2)? {
                0b01 => walker.reader.bits(13),
                _ => Err(Flaw::OutOfRange),
            }
        })?;
        // The presence bits are one for FIRST, eight for MIDDLE, the late field's and one for LAST.
        walker.fields(&FIRST, present >> 10, 1)?;
        walker
            .within("cellAccessRelatedInfo", |walker| self.networks.read(walker, keep))
            .inspect_err(|_| self.networks.clear())?;
        walker.fields(&MIDDLE, present >> 2, 8)?;
        self.field_bit = walker.reader.position();
        self.field = None;
        if present & 0b10 != 0 {
            self.field = Some(walker.within("lateNonCriticalExtension", late_field)?);
        }
        walker.fields(&LAST, present, 1)?;
        self.notes = walker.notes;
        self.length =
            if self.notes.open_ended { given } else { walker.reader.position().div_ceil(8) };
        Ok(())
    }
}

fn late_field(Walker { reader, .. }: &mut Walker<'_>) -> Result<LateField, Flaw> {
    let start = reader.position();
    let content = reader.length()?;
    let first_byte = reader.clone().bits(8).ok().filter(|_| content > 0).map(|byte| byte as u8);
    reader.skip(8 * content)?;
    Ok(LateField { size: (reader.position() - start) / 8, content, first_byte })
}

/// Every PLMN of `entries`, in order.
pub fn plmns(entries: &[Entry]) -> impl Iterator<Item = Plmn> + Clone {
    entries.iter().flat_map(|entry| entry.plmns.iter().copied())
}

/// Whether a BCCH-DL-SCH-Message says that it holds a SIB1, not other system information.
pub fn announces_sib1(message: &[u8]) -> bool {
    message.first().is_some_and(|first| first >> 6 == 0b01)
}

/// The BCCH-DL-SCH-Message that holds the bare SIB1 `bare`. It is one byte longer.
pub fn wrap(bare: &[u8]) -> Vec<u8> {
    let before = std::iter::once(&0b01).chain(bare);
    before.zip(bare.iter().chain([&0])).map(|(before, byte)| before << 6 | byte >> 2).collect()
}

/// Undoes [`wrap`].
pub fn unwrap(message: &[u8]) -> Vec<u8> {
    message.windows(2).map(|pair| pair[0] << 2 | pair[1] >> 6).collect()
}
