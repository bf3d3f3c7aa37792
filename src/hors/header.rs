//! What both halves of a key know, and its bytes at the start of a public key.

use std::ops::Range;
use std::time::Duration;

use fgauth_core::document::RECOPY;
use fgauth_core::secret::sha256;

use super::{Error, OneWay, Owner, Params, Schedule};
use crate::Timestamp;

pub(super) const MAGIC: [u8; 5] = *b"FGHP\x01";
const MAX_KEYS: u32 = 1 << 20;
const MAX_PUBLIC_BYTES: u64 = 4 << 30;
/// The length of the commitment that opens each entry.
pub(super) const COMMITMENT: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Header {
    pub id: [u8; 16],
    pub params: Params,
    /// How many one-time keys there are.
    pub keys: u32,
    pub schedule: Option<Schedule>,
}

impl Header {
    pub const LENGTH: usize = 59;

    pub(super) fn checked(self) -> Result<Self, Error> {
        self.params.check_signs()?;
        if !(1..=MAX_KEYS).contains(&self.keys) {
            return Err(Error::Params(format!(
                "{} one-time keys is out of range: a key holds 1 to {MAX_KEYS}",
                self.keys
            )));
        }
        if self.public_bytes() > MAX_PUBLIC_BYTES {
            return Err(Error::Params(format!(
                "{} one-time keys of {} bytes would make a public key of over {} GiB",
                self.keys,
                self.entry_bytes(),
                MAX_PUBLIC_BYTES >> 30
            )));
        }
        self.schedule.map_or(Ok(()), |schedule| schedule.check(self.keys))?;
        Ok(self)
    }

    pub(super) fn owner(&self, index: u32) -> Owner {
        Owner { id: self.id, index }
    }

    /// When one-time key `index` is valid, if the key is time-valid.
    pub fn window(&self, index: u32) -> Option<Range<Timestamp>> {
        self.schedule.map(|schedule| schedule.window(index))
    }

    /// The length of what the public key holds for each one-time key.
    pub fn entry_bytes(&self) -> usize {
        COMMITMENT + self.params.public_key_bytes()
    }

    /// Where the entry of one-time key `index` starts in the public key.
    pub fn offset(&self, index: u32) -> u64 {
        Self::LENGTH as u64 + u64::from(index) * self.entry_bytes() as u64
    }

    pub fn public_bytes(&self) -> u64 {
        self.offset(self.keys)
    }

    /// Everything but the id, which is derived from this.
    pub(super) fn description(&self) -> Vec<u8> {
        let Params { t, k, l, hash, .. } = self.params;
        let (p, bits) = self.params.p_and_bits();
        let (from, slot) = self.schedule.map_or((0, 0), |s| (s.from.nanos(), s.slot.as_nanos()));
        [
            &MAGIC[..],
            &[hash as u8, t.ilog2() as u8, k as u8, (l / 8) as u8],
            &(p as u16).to_be_bytes(),
            &bits.to_be_bytes(),
            &self.keys.to_be_bytes(),
            &(from as i64).to_be_bytes(),
            &(slot as u64).to_be_bytes(),
        ]
        .concat()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.description();
        bytes.extend(self.id);
        bytes.extend(sha256::<8>(&[&bytes]));
        bytes
    }

    /// Reads the header from the `start` of a public key that is `length` bytes long in all.
    pub fn parse(start: &[u8], length: u64) -> fgauth_core::error::Result<Self> {
        let damaged =
            |why: &dyn std::fmt::Display| fgauth_core::error::Error::input(why).hint(RECOPY);
        super::open(start, MAGIC, ("public key", "export"))?;
        let bytes: &[u8; Self::LENGTH] =
            start.first_chunk().ok_or_else(|| damaged(&"it ends inside its header"))?;
        if sha256::<8>(&[&bytes[..51]]) != bytes[51..] {
            return Err(damaged(&"its header does not match its checksum"));
        }
        let field = |at: Range<usize>| bytes[at].iter().fold(0, |n, &b| n << 8 | u64::from(b));
        let small = |at| field(at) as u32;
        let hash =
            OneWay::ALL.into_iter().find(|&hash| hash as u8 == bytes[5]).ok_or_else(|| {
                damaged(&format_args!("it names hash number {}", bytes[5]))
                    .hint("use a newer fgauth")
            })?;
        let tkl = [1u32.checked_shl(small(6..7)).unwrap_or(0), small(7..8), 8 * small(8..9)];
        let from = Timestamp::from_nanos((field(19..27) as i64).into());
        let slot = Duration::from_nanos(field(27..35));
        let header = Params::stored(hash, tkl, small(9..11), small(11..15)).and_then(|params| {
            let schedule = (!slot.is_zero()).then_some(Schedule { from, slot });
            let id = std::array::from_fn(|n| bytes[35 + n]);
            Self { id, params, keys: small(15..19), schedule }.checked()
        });
        let header = header.map_err(|error| damaged(&error))?;
        if length != header.public_bytes() {
            let expected = header.public_bytes();
            return Err(damaged(&format_args!(
                "it has {length} bytes, and should have {expected}"
            )));
        }
        Ok(header)
    }
}
