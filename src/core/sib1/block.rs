//! The 110-byte block, and splicing it into and out of a message.

use std::ops::Range;
use std::time::Duration;

use arrayvec::ArrayVec;

use super::Sib1;
use super::message::{FIELD_PRESENT, MAX_BYTES};
use crate::Timestamp;
use crate::e2ibs::{Commitment, Identity, Signature};
use crate::nr::{CellId, Mib, Radio};

pub(super) const FORMAT: u8 = 0xe1;
pub(super) const BYTES: usize = 110;
/// The part of the block that comes before the signature, and is signed.
const HEADER_BYTES: usize = 62;
/// Where the block states the length of the unsigned message.
pub(super) const LENGTH_AT: usize = 60;
/// What the block adds to a message, with its length octet.
pub const GROWTH: usize = BYTES + 1;

/// The identity U of a cell key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyName {
    /// Which of the PKG's keys issued it.
    pub key_id: u8,
    pub cell: CellId,
    /// In Unix seconds.
    pub expiry: u32,
    pub seq: u32,
}

impl KeyName {
    pub fn encode(&self) -> Identity {
        let value = u128::from(self.key_id) << 104
            | u128::from(self.cell.value()) << 64
            | u128::from(self.expiry) << 32
            | u128::from(self.seq);
        take(&value.to_be_bytes(), 2)
    }

    fn decode(identity: &Identity) -> Option<Self> {
        let cell = CellId::new(u64::from_be_bytes(take(identity, 0)) << 8 >> 24)?;
        let [expiry, seq] = [6, 10].map(|at| u32::from_be_bytes(take(identity, at)));
        Some(Self { key_id: identity[0], cell, expiry, seq })
    }

    pub fn expires(&self) -> Timestamp {
        Timestamp::from_secs(self.expiry.into())
    }
}

fn take<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    *bytes[at..].first_chunk().expect("the field lies within the bytes")
}

/// The signed fields of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub key: KeyName,
    pub commitment: Commitment,
    pub mib: Option<Mib>,
    pub radio: Option<Radio>,
    /// The signing time, in milliseconds before the key's expiry.
    pub lead_ms: u32,
    pub window_ms: u16,
    /// The length of the unsigned message.
    pub length: u16,
}

impl Header {
    pub fn signed_at(&self) -> Timestamp {
        Timestamp::from_unix_millis(i64::from(self.key.expiry) * 1000 - i64::from(self.lead_ms))
    }

    pub fn window(&self) -> Duration {
        Duration::from_millis(self.window_ms.into())
    }

    /// Appends M for the signed `message` that holds this header, and gives its place.
    pub fn append_signed_bytes(
        &self,
        sib1: &Sib1,
        message: &[u8],
        bytes: &mut Vec<u8>,
    ) -> Range<usize> {
        let place = bytes.len()..bytes.len() + HEADER_BYTES + usize::from(self.length);
        bytes.extend(self.encode());
        sib1.cut_block(message, |part| bytes.extend_from_slice(part));
        bytes.truncate(place.end);
        place
    }

    pub(super) fn encode(&self) -> [u8; HEADER_BYTES] {
        let mut bytes = [FORMAT; HEADER_BYTES];
        let mut put = |at: usize, field: &[u8]| bytes[at..][..field.len()].copy_from_slice(field);
        put(1, &self.key.encode());
        put(15, &self.commitment);
        put(47, &self.mib.map_or([0xff; 3], |mib| mib.0));
        put(50, &self.radio.map_or(u32::MAX, |radio| radio.0).to_be_bytes());
        put(54, &self.lead_ms.to_be_bytes());
        put(58, &self.window_ms.to_be_bytes());
        put(LENGTH_AT, &self.length.to_be_bytes());
        bytes
    }

    fn decode(block: &[u8; BYTES]) -> Result<Self, &'static str> {
        let header = Self {
            key: KeyName::decode(&take(block, 1))
                .ok_or("the block's cell identity has more than 36 bits")?,
            commitment: take(block, 15),
            mib: Some(Mib(take(block, 47))).filter(|mib| mib.0 != [0xff; 3]),
            radio: Some(Radio(u32::from_be_bytes(take(block, 50))))
                .filter(|radio| radio.0 != u32::MAX),
            lead_ms: u32::from_be_bytes(take(block, 54)),
            window_ms: u16::from_be_bytes(take(block, 58)),
            length: u16::from_be_bytes(take(block, LENGTH_AT)),
        };
        match (header.key.seq, header.lead_ms, header.window_ms) {
            (0, _, _) => Err("the block's sequence number is zero"),
            (_, 0, _) => Err("the block's signing time is zero"),
            (_, _, 0) => Err("the block's window is zero"),
            _ => Ok(header),
        }
    }
}

/// A block that is well formed. Nothing says yet that its signature is good.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub header: Header,
    pub signature: Signature,
}

/// What stands in a message's `lateNonCriticalExtension`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Nothing,
    /// Someone else's extension.
    Foreign,
    Block(Block),
    /// It starts as a block does, and is none.
    Malformed(&'static str),
}

impl Sib1 {
    /// Whether the field is there and starts as a block does.
    #[doc(hidden)]
    pub fn has_block(&self) -> bool {
        self.field.is_some_and(|field| field.first_byte == Some(FORMAT))
    }

    /// The length of the message without block or padding.
    #[doc(hidden)]
    pub fn unsigned_length(&self) -> usize {
        self.length - self.field.filter(|_| self.has_block()).map_or(0, |field| field.size)
    }

    /// The same, but where the walk cannot find the end, the block's word is taken for it.
    #[doc(hidden)]
    pub fn stated_length(&self, content: &Content) -> usize {
        match content {
            Content::Block(block) if self.notes.open_ended => block.header.length.into(),
            _ => self.unsigned_length(),
        }
    }

    /// Reads the field of `message`, which is what was decoded.
    #[doc(hidden)]
    pub fn content(&self, message: &[u8]) -> Content {
        match self.field {
            None => return Content::Nothing,
            Some(_) if !self.has_block() => return Content::Foreign,
            Some(field) if (field.size, field.content) != (GROWTH, BYTES) => {
                return Content::Malformed("the block is not 110 bytes behind a one-octet length");
            }
            Some(_) => {}
        }
        let (start, shift) = (self.field_bit / 8 + 1, self.field_bit % 8);
        let mut block: [u8; BYTES] = take(message, start);
        if shift > 0 {
            let following = &message[start + 1..][..BYTES];
            block
                .iter_mut()
                .zip(following)
                .for_each(|(byte, next)| *byte = *byte << shift | next >> (8 - shift));
        }
        match Header::decode(&block) {
            Err(flaw) => Content::Malformed(flaw),
            Ok(header) if usize::from(header.length) > message.len() - GROWTH => {
                Content::Malformed("the block's length is past the end of the message")
            }
            Ok(header) if usize::from(header.length) * 8 < self.field_bit => {
                Content::Malformed("the block's length ends before the block's own place")
            }
            Ok(header) => Content::Block(Block { header, signature: take(&block, HEADER_BYTES) }),
        }
    }

    /// `message` with its block, if it has one, cut out. Padding stays.
    #[doc(hidden)]
    pub fn without_block(&self, message: &[u8]) -> Vec<u8> {
        let mut unsigned = Vec::with_capacity(message.len());
        self.cut_block(message, |part| unsigned.extend_from_slice(part));
        unsigned
    }

    /// Hands `put` the parts that make up `message` without its block.
    fn cut_block(&self, message: &[u8], mut put: impl FnMut(&[u8])) {
        let Some(field) = self.field.filter(|_| self.has_block()) else { return put(message) };
        let (at, before) = (self.field_bit / 8, !(0xff >> (self.field_bit % 8)));
        put(&[message[0], message[1] & !FIELD_PRESENT]);
        put(&message[2..at]);
        if let Some((shared, rest)) = message[at + field.size..].split_first() {
            put(&[message[at] & before | shared & !before]);
            put(rest);
        }
    }
}

/// A message without its block, with as much of its padding as leaves room for one.
#[derive(Clone, PartialEq, Eq)]
pub struct Unsigned {
    bytes: ArrayVec<u8, { MAX_BYTES - GROWTH }>,
    field_bit: usize,
}

impl Unsigned {
    /// `sib1` is the walk of `message`. One that has no room for a block is cut short.
    pub(super) fn of(sib1: &Sib1, message: &[u8]) -> Self {
        let mut bytes = ArrayVec::new();
        sib1.cut_block(message, |part| append(&mut bytes, part));
        Self { bytes, field_bit: sib1.field_bit }
    }

    pub(super) fn len(&self) -> usize {
        self.bytes.len()
    }
}

/// Appends as much of `part` as there is room for.
fn append<const N: usize>(bytes: &mut ArrayVec<u8, N>, part: &[u8]) {
    let fitting = &part[..part.len().min(bytes.remaining_capacity())];
    bytes.try_extend_from_slice(fitting).expect("it was cut to fit");
}

/// A message that lacks only its signature.
#[derive(Clone)]
pub struct Draft {
    pub header: Header,
    pub(super) unsigned: Unsigned,
}

impl Draft {
    /// The bytes M that a signature covers: the header, then the message up to its length.
    pub fn signed_bytes(&self) -> ArrayVec<u8, MAX_BYTES> {
        let mut bytes = ArrayVec::new();
        append(&mut bytes, &self.header.encode());
        append(&mut bytes, &self.unsigned.bytes[..self.header.length.into()]);
        bytes
    }

    /// The message with its block, in which is the signature that `sign` makes of M.
    pub fn seal(&self, sign: impl FnOnce(&[u8]) -> Signature) -> ArrayVec<u8, MAX_BYTES> {
        let signed_bytes = self.signed_bytes();
        // The length octet and the block, between the bits before its place and those after.
        let mut field = [0; GROWTH + 2];
        field[1] = BYTES as u8;
        field[2..][..HEADER_BYTES].copy_from_slice(&signed_bytes[..HEADER_BYTES]);
        field[2 + HEADER_BYTES..=GROWTH].copy_from_slice(&sign(&signed_bytes));
        let (at, shift) = (self.unsigned.field_bit / 8, self.unsigned.field_bit % 8);
        let (before, after) = self.unsigned.bytes.split_at(at);
        let shared = u16::from(after.first().copied().unwrap_or(0));
        (field[0], field[GROWTH + 1]) = ((shared >> (8 - shift)) as u8, (shared << shift) as u8);
        let shifted: [u8; GROWTH + 1] =
            std::array::from_fn(|i| (u16::from_be_bytes([field[i], field[i + 1]]) >> shift) as u8);

        let mut message = ArrayVec::new();
        append(&mut message, before);
        append(&mut message, &shifted[..GROWTH]);
        if let Some(rest) = after.get(1..) {
            append(&mut message, &shifted[GROWTH..]);
            append(&mut message, rest);
        }
        message[1] |= FIELD_PRESENT;
        message
    }
}
