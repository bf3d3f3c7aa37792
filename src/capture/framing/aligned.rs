//! Aligned PER (X.691), and the outline of a message that NGAP and F1AP share.

use std::borrow::Cow;

use fgauth_core::nr::per::{BitReader, Flaw};

/// The first byte of a message that starts a procedure. The procedure's code follows.
pub(super) const INITIATING: u8 = 0x00;
/// A value of this many bytes or more is sent in fragments.
const FRAGMENT_UNIT: usize = 1 << 14;

/// Whether `data` is exactly one message of NGAP, F1AP or another of their relatives.
pub(super) fn is_message(data: &[u8]) -> bool {
    // Its kind, its procedure and its criticality come first.
    let [0x00 | 0x20 | 0x40, _, 0x00 | 0x40 | 0x80, value @ ..] = data else { return false };
    let mut reader = Aligned::new(value);
    reader.long_type().is_ok() && reader.0.position() == 8 * value.len()
}

/// The information elements of a message, each with its identifier.
pub(super) fn elements(
    message: &[u8],
) -> Result<impl Iterator<Item = Result<(u64, &[u8]), Flaw>>, Flaw> {
    let mut reader = Aligned::new(Aligned::new(message.get(3..).ok_or(Flaw::Ended)?).open_type()?);
    let _extended = reader.0.bit()?;
    Ok((0..reader.word()?).map(move |_| reader.element()))
}

/// Hands `visit` each of them, in a message of any size.
pub(super) fn each_element(
    message: &[u8],
    mut visit: impl FnMut(u64, &[u8]) -> Result<(), Flaw>,
) -> Result<(), Flaw> {
    let body = Aligned::new(message.get(3..).ok_or(Flaw::Ended)?).long_type()?;
    let mut reader = Aligned::new(&body);
    let _extended = reader.0.bit()?;
    for _ in 0..reader.word()? {
        let (id, value) = reader.long_element()?;
        visit(id, &value)?;
    }
    Ok(())
}

/// A message of 16 KiB or more without the elements `unwanted`, if that makes it shorter than that.
pub(super) fn shortened(message: &[u8], unwanted: &[u64]) -> Option<Vec<u8>> {
    let (head, [0xc1..=0xc4, ..]) = message.split_at_checked(3)? else { return None };
    let (mut count, mut elements) = (0u16, Vec::new());
    let keep = |id, value: &[u8]| {
        if !unwanted.contains(&id) {
            count += 1;
            // Its criticality, which nothing here reads, becomes "reject".
            elements.extend([&(id as u16).to_be_bytes()[..], &[0], &counted(value)?].concat());
        }
        Ok(())
    };
    each_element(message, keep).ok()?;
    let body = [&[0][..], &count.to_be_bytes(), &elements].concat();
    Some([head, &counted(&body).ok()?].concat())
}

/// An open type, with its length in two bytes.
fn counted(value: &[u8]) -> Result<Vec<u8>, Flaw> {
    if value.len() >= FRAGMENT_UNIT {
        return Err(Flaw::TooLong);
    }
    Ok([&(0x8000 | value.len() as u16).to_be_bytes(), value].concat())
}

/// The value of the element that has this identifier.
pub(super) fn element(message: &[u8], wanted: u64) -> Result<&[u8], Flaw> {
    for element in elements(message)? {
        let (id, value) = element?;
        if id == wanted {
            return Ok(value);
        }
    }
    Err(Flaw::Ended)
}

pub(super) struct Aligned<'a>(pub BitReader<'a>);

impl<'a> Aligned<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(BitReader::new(bytes))
    }

    pub fn word(&mut self) -> Result<u64, Flaw> {
        self.0.align();
        self.0.bits(16)
    }

    /// An open type, or an OCTET STRING with no bounds, of less than 16 KiB.
    pub fn open_type(&mut self) -> Result<&'a [u8], Flaw> {
        self.0.align();
        let length = self.0.length()?;
        self.0.octets(length)
    }

    /// The same of any size. From 16 KiB on it comes in fragments (X.691 §11.9.3.8).
    pub fn long_type(&mut self) -> Result<Cow<'a, [u8]>, Flaw> {
        let mut joined = Vec::new();
        self.0.align();
        while let mark @ 0xc1..=0xc4 = self.0.clone().bits(8)? {
            self.0.skip(8)?;
            joined.extend(self.0.octets(FRAGMENT_UNIT * (mark & 7) as usize)?);
        }
        let last = self.open_type()?;
        if joined.is_empty() {
            return Ok(last.into());
        }
        joined.extend(last);
        Ok(joined.into())
    }

    pub fn long_element(&mut self) -> Result<(u64, Cow<'a, [u8]>), Flaw> {
        let id = self.word()?;
        self.0.skip(2)?;
        Ok((id, self.long_type()?))
    }

    /// An information element: its identifier and, past its criticality, its value.
    pub fn element(&mut self) -> Result<(u64, &'a [u8]), Flaw> {
        let id = self.word()?;
        self.0.skip(2)?;
        Ok((id, self.open_type()?))
    }

    /// A SEQUENCE that ends with `iE-Extensions OPTIONAL, ...`, as nearly all do. `fields` reads
    /// what comes before, and is told which of the `N` other optional fields are there.
    pub fn sequence<const N: usize, T>(
        &mut self,
        fields: impl FnOnce(&mut Self, [bool; N]) -> Result<T, Flaw>,
    ) -> Result<T, Flaw> {
        let extended = self.0.bit()?;
        let present = self.0.bits(N as u32 + 1)?;
        let value = fields(self, std::array::from_fn(|i| present >> (N - i) & 1 == 1))?;
        if present & 1 == 1 {
            for _ in 0..=self.word()? {
                self.long_element()?;
            }
        }
        if extended {
            self.0.skip_additions(true)?;
        }
        Ok(value)
    }
}
