//! The transport block size (TBS) that a signed SIB1 needs, and the sign of a grant that is smaller.

use std::fmt;

use super::Sib1;
use super::block::{BYTES, FORMAT, GROWTH, LENGTH_AT};
use super::message::{FIELD_PRESENT, MAX_BYTES};
use crate::nr::per::BitReader;

/// TS 38.214 table 5.1.3.2-1, in bits, up to SIB1's limit.
const SIZES: [u16; 86] = [
    24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144, 152, 160, 168, 176, 184,
    192, 208, 224, 240, 256, 272, 288, 304, 320, 336, 352, 368, 384, 408, 432, 456, 480, 504, 528,
    552, 576, 608, 640, 672, 704, 736, 768, 808, 848, 888, 928, 984, 1032, 1064, 1128, 1160, 1192,
    1224, 1256, 1288, 1320, 1352, 1416, 1480, 1544, 1608, 1672, 1736, 1800, 1864, 1928, 2024, 2088,
    2152, 2216, 2280, 2408, 2472, 2536, 2600, 2664, 2728, 2792, 2856, 2976,
];

/// One of the sizes that a transport block with a SIB1 in it can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Tbs(u16);

impl Tbs {
    /// The smallest that holds a SIB1 of `unsigned_length` bytes and its block, if any does.
    pub fn once_signed(unsigned_length: usize) -> Option<Self> {
        let bits = 8 * (unsigned_length + GROWTH);
        SIZES.get(SIZES.partition_point(|&size| usize::from(size) < bits)).copied().map(Self)
    }

    pub fn bits(self) -> u16 {
        self.0
    }

    pub fn bytes(self) -> usize {
        usize::from(self.0 / 8)
    }
}

impl fmt::Display for Tbs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bits ({} bytes)", self.bits(), self.bytes())
    }
}

/// A signed SIB1 that ends inside its block or in the fields after it, as it does in a grant that
/// was sized for the unsigned one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CutOff {
    /// How many bytes came.
    received: u16,
    /// The least that can be told from them.
    needed: Tbs,
}

impl CutOff {
    /// Looks at a wrapped `message` that does not decode.
    pub fn find(message: &[u8]) -> Option<Self> {
        if message.get(1)? & FIELD_PRESENT == 0 {
            return None;
        }
        // Zeros are a value of every type, so with them the walk gets past the end.
        let mut padded = [0; 2 * MAX_BYTES];
        padded[..MAX_BYTES].get_mut(..message.len())?.copy_from_slice(message);
        let field_bit = Sib1::decode(&padded).ok()?.field_bit;
        let mut field = BitReader::new(message);
        field.skip(field_bit).ok()?;

        // As much as came of the field's length and its first byte has to be a block's.
        let opening = u64::from(u16::from_be_bytes([BYTES as u8, FORMAT]));
        let came = (8 * message.len() - field_bit).min(16) as u32;
        if field.clone().bits(came).ok()? != opening >> (16 - came) {
            return None;
        }
        let stated = field.skip(8 * (1 + LENGTH_AT)).and_then(|()| field.bits(16)).unwrap_or(0);
        let unsigned_length = field_bit.div_ceil(8).max(stated as usize);
        let needed = Tbs::once_signed(unsigned_length)?;
        (needed.bytes() > message.len()).then_some(Self { received: message.len() as u16, needed })
    }
}

impl fmt::Display for CutOff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the grant is probably too small: {} bytes came, and the signed SIB1 needs a transport \
             block of {} or more",
            self.received, self.needed
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_size_is_the_next_in_the_table() {
        let bits = |length| Tbs::once_signed(length).map(Tbs::bits);
        assert_eq!([74, 75, 82, 83].map(bits), [1480, 1544, 1544, 1608].map(Some));
        assert_eq!([261, 262].map(bits), [Some(2976), None]);
        assert!(SIZES.is_sorted() && SIZES.iter().all(|size| size % 8 == 0));
    }
}
