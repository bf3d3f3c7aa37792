//! One item of a modem's log: its length, its code, its time and its body, all little-endian.

use crate::Timestamp;

/// 1980-01-06, from which the modem counts.
const EPOCH: Timestamp = Timestamp::from_secs(315_964_800);
/// The upper 48 bits of a time count ticks, and the lower 16 count parts of a tick.
const TICK_NANOS: u64 = 1_250_000;
const PARTS_OF_A_TICK: u64 = 49_152;
/// A time in the year 2108.
const TOO_LATE: u64 = 3 << 56;
/// The upper four bits of a code name a part of the modem, from 1 on.
const FIRST_CODE: u16 = 0x1000;

/// Bytes that start with an item's whole header.
#[derive(Clone, Copy)]
pub(crate) struct Item<'a> {
    header: &'a [u8; Item::HEADER_BYTES],
    pub body: &'a [u8],
}

impl<'a> Item<'a> {
    pub const HEADER_BYTES: usize = 12;
    /// The code of an NR RRC message that was sent or received.
    pub const NR_RRC: u16 = 0xb821;

    #[inline]
    pub fn at(bytes: &'a [u8]) -> Option<Self> {
        bytes.split_first_chunk().map(|(header, body)| Self { header, body })
    }

    /// The length that it states, which includes the header.
    #[inline]
    pub fn length(self) -> usize {
        u16::from_le_bytes([self.header[0], self.header[1]]).into()
    }

    #[inline]
    pub fn code(self) -> u16 {
        u16::from_le_bytes([self.header[2], self.header[3]])
    }

    #[inline]
    fn clock(self) -> u64 {
        let [_, _, _, _, clock @ ..] = *self.header;
        u64::from_le_bytes(clock)
    }

    #[inline]
    pub fn time(self) -> Timestamp {
        let (ticks, parts) = (self.clock() >> 16, self.clock() & 0xffff);
        let nanos = i128::from(ticks) * i128::from(TICK_NANOS)
            + i128::from(parts * TICK_NANOS / PARTS_OF_A_TICK);
        Timestamp::from_nanos(EPOCH.nanos() + nanos)
    }

    /// Whether a modem could have written its header. One in a hundred random ones pass.
    pub fn is_plausible(self) -> bool {
        self.length() >= Self::HEADER_BYTES && self.code() >= FIRST_CODE && self.clock() < TOO_LATE
    }

    pub fn is_lte(self) -> bool {
        matches!(self.code(), 0xb000..0xb400)
    }

    pub fn is_nr(self) -> bool {
        matches!(self.code(), 0xb800..0xbc00)
    }
}

/// Whether an item of NR RRC starts anywhere in `bytes`.
#[inline]
pub(in crate::capture::file) fn holds_nr_rrc(bytes: &[u8]) -> bool {
    /// Where an item has the upper byte of its code.
    const CODE_END: usize = 3;
    let [_, upper] = Item::NR_RRC.to_le_bytes();
    let mut starts = memchr::memchr_iter(upper, bytes.get(CODE_END..).unwrap_or_default());
    starts.any(|start| {
        Item::at(&bytes[start..]).is_some_and(|item| {
            // The body starts with its version, in numbers of 16 bits that are all small.
            let has_version = matches!(item.body, [_, 0, _, 0, ..]);
            item.code() == Item::NR_RRC && item.is_plausible() && has_version
        })
    })
}
