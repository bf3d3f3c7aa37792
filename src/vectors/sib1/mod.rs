//! Vectors for the SIB1 block and the verdicts.

mod recipe;
mod scenes;
pub(super) mod sign;
pub(super) mod verify;

use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::{Entry, Sib1, sample};

use super::primitives::bits;
use crate::Timestamp;

const HOME: Plmn = Plmn { mcc: 1, mnc: 1, long_mnc: false };
const PARTNER: Plmn = Plmn { mcc: 999, mnc: 70, long_mnc: false };
const CELL: CellId = CellId::from_low_bits(0x19b0);
const OTHER_CELL: CellId = CellId::from_low_bits(0x19b1);
const MIB: [u8; 3] = [0x00, 0x06, 0x06];
/// A PCI and an SSB ARFCN.
const RADIO: (u16, u32) = (500, 368_410);
/// When the cell keys expire, unless a case says otherwise.
const KEY_LIFE_MS: i64 = 600_000;

/// So many milliseconds into 2026.
const fn at(millis: i64) -> Timestamp {
    Timestamp::from_unix_millis(1_767_225_600_000 + millis)
}

fn entry(plmns: &[Plmn], cell: CellId) -> Entry {
    Entry::new(plmns.to_vec(), Some(7), cell)
}

/// The unsigned SIB1 of a cell in band 3.
fn message(entries: &[Entry]) -> Vec<u8> {
    sample::sample(entries, 3)
}

fn field_bit(unsigned: &[u8]) -> usize {
    Sib1::decode(unsigned).expect("a sample decodes").field_bit
}

/// `unsigned` with any bytes as its `lateNonCriticalExtension`. They start with their length.
fn with_field(unsigned: &[u8], field: &[u8]) -> Vec<u8> {
    let mut all: Vec<_> = bits(unsigned).collect();
    let place = field_bit(unsigned);
    all.splice(place..place, bits(field));
    // The field's presence bit.
    all[11] = 1;
    all.chunks(8).map(|byte| byte.iter().fold(0, |high, bit| high << 1 | bit)).collect()
}
