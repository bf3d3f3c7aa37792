//! The walk of SIB1: which cell it names, and where the block belongs.

use super::schema;
use crate::nr::per::{Flaw, Notes, Walker};
use crate::nr::{CellId, Plmn};

/// TS 38.331 §5.2.1: the physical layer caps SIB1 at 2976 bits, and the block has to fit in too.
pub const MAX_BYTES: usize = 2976 / 8;
/// The presence bit of `lateNonCriticalExtension`, in byte 1 of a wrapped message.
pub(super) const FIELD_PRESENT: u8 = 0x10;

/// One entry of SIB1's list of networks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The networks that share this entry. There is at least one.
    pub plmns: Vec<Plmn>,
    /// The tracking area code. A cell that only serves as a secondary cell has none.
    pub tac: Option<u32>,
    /// The cell's identity in those networks.
    pub cell: CellId,
    /// Whether the cell is reserved for the operator's own use.
    pub reserved: bool,
}

impl Entry {
    #[doc(hidden)]
    pub fn new(plmns: Vec<Plmn>, tac: Option<u32>, cell: CellId) -> Self {
        Self { plmns, tac, cell, reserved: false }
    }
}

/// What a SIB1 says of its cell.
#[derive(Clone, Debug)]
pub struct Sib1 {
    entries: Vec<Entry>,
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
    field: String,
    /// The list of networks, if the walk got past it.
    #[doc(hidden)]
    pub entries: Vec<Entry>,
}

impl Sib1 {
    /// Walks a UPER BCCH-DL-SCH-Message that holds a SIB1. Padding may follow it.
    pub fn decode(message: &[u8]) -> Result<Self, DecodeError> {
        let mut walker = Walker::new(message);
        let mut sib1 = Self {
            entries: Vec::new(),
            notes: Notes::default(),
            field_bit: 0,
            field: None,
            length: 0,
        };
        match sib1.walk(&mut walker) {
            Ok(()) => {
                let length = if walker.notes.open_ended {
                    message.len()
                } else {
                    walker.reader.position().div_ceil(8)
                };
                Ok(Self { notes: walker.notes, length, ..sib1 })
            }
            Err(flaw) => {
                let field = crate::text::joined(walker.path.iter().rev(), ".");
                Err(DecodeError {
                    flaw,
                    bit: walker.reader.position(),
                    field,
                    entries: sib1.entries,
                })
            }
        }
    }

    /// The list of networks, in order. It is never empty.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn walk(&mut self, walker: &mut Walker<'_>) -> Result<(), Flaw> {
        let present = walker.within("the message header", |walker| {
            match walker.reader.clone().bits(2)? {
                0b01 => walker.reader.bits(13),
                _ => Err(Flaw::OutOfRange),
            }
        })?;
        let has = |index: usize| present >> (10 - index) & 1 == 1;
        if has(0) {
            walker.field(&schema::FIRST)?;
        }
        self.entries = walker.within("cellAccessRelatedInfo", access_info)?;
        for (index, field) in (1..).zip(&schema::MIDDLE) {
            if has(index) {
                walker.field(field)?;
            }
        }
        self.field_bit = walker.reader.position();
        if has(9) {
            self.field = Some(walker.within("lateNonCriticalExtension", late_field)?);
        }
        if has(10) {
            walker.field(&schema::LAST)?;
        }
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

fn access_info(walker: &mut Walker<'_>) -> Result<Vec<Entry>, Flaw> {
    let extended = walker.reader.bit()?;
    // The presence of cellReservedForOtherUse, whose value takes no bits.
    walker.reader.skip(1)?;
    let mut mcc = None;
    let entries = walker.within("plmn-IdentityInfoList", |walker| {
        (0..=walker.reader.one_of(12)?).map(|_| entry(walker, &mut mcc)).collect()
    })?;
    if extended {
        walker.reader.skip_additions(false)?;
    }
    Ok(entries)
}

fn entry(walker: &mut Walker<'_>, mcc: &mut Option<u16>) -> Result<Entry, Flaw> {
    let (extended, has_tac, has_ranac) =
        (walker.reader.bit()?, walker.reader.bit()?, walker.reader.bit()?);
    let plmns = walker.within("plmn-IdentityList", |walker| {
        (0..=walker.reader.one_of(12)?).map(|_| plmn(walker, mcc)).collect()
    })?;
    let tac = walker
        .within("trackingAreaCode", |walker| has_tac.then(|| walker.reader.bits(24)).transpose())?;
    walker.within("ranac", |walker| walker.reader.skip(if has_ranac { 8 } else { 0 }))?;
    let cell =
        CellId::from_low_bits(walker.within("cellIdentity", |walker| walker.reader.bits(36))?);
    let reserved = !walker.within("cellReservedForOperatorUse", |walker| walker.reader.bit())?;
    if extended {
        walker.reader.skip_additions(false)?;
    }
    Ok(Entry { plmns, tac: tac.map(|tac| tac as u32), cell, reserved })
}

/// A PLMN with no MCC takes that of the one before it.
fn plmn(walker: &mut Walker<'_>, last_mcc: &mut Option<u16>) -> Result<Plmn, Flaw> {
    let digits = |walker: &mut Walker<'_>, count| {
        (0..count).try_fold(0, |number, _| Ok(number * 10 + walker.reader.one_of(10)? as u16))
    };
    let mcc = walker.within("mcc", |walker| {
        if walker.reader.bit()? { digits(walker, 3) } else { last_mcc.ok_or(Flaw::OutOfRange) }
    })?;
    *last_mcc = Some(mcc);
    walker.within("mnc", |walker| {
        let long_mnc = walker.reader.bit()?;
        Ok(Plmn { mcc, mnc: digits(walker, 2 + u8::from(long_mnc))?, long_mnc })
    })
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

/// Whether bytes that came with no word on their form are a bare SIB1.
///
/// A reading counts if it decodes, and counts for more if only zeros follow it.
pub fn is_bare(bytes: &[u8]) -> bool {
    let fit = |message: &[u8]| {
        let sib1 = Sib1::decode(message).ok()?;
        Some(!sib1.notes.open_ended && message[sib1.length..].iter().all(|&byte| byte == 0))
    };
    // A wrapped message always starts with a zero bit.
    let wrapped = fit(bytes);
    bytes.first() >= Some(&0x80) || (wrapped != Some(true) && fit(&wrap(bytes)) > wrapped)
}
