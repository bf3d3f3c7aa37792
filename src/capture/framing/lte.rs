//! Tells LTE's SIB1 (TS 36.331 §6.2.2), which starts with the same two bits as NR's.

use fgauth_core::nr::per::{BitReader, Flaw};

/// The choices of a BCCH-DL-SCH-Message that lead to SIB1.
const SIB1: u64 = 0b01;

/// Whether `message` has every field of Release 8 in range, and names its first PLMN whole.
pub(super) fn is_sib1(message: &[u8]) -> bool {
    walk(&mut BitReader::new(message)).unwrap_or(false)
}

fn walk(bits: &mut BitReader<'_>) -> Result<bool, Flaw> {
    if bits.bits(2)? != SIB1 {
        return Ok(false);
    }
    let (has_p_max, has_tdd, has_extension) = (bits.bit()?, bits.bit()?, bits.bit()?);
    let has_csg = bits.bit()?;
    for plmn in 0..=bits.one_of(6)? {
        if bits.bit()? {
            digits(bits, 3)?;
        } else if plmn == 0 {
            return Ok(false);
        }
        let mnc_digits = 2 + bits.one_of(2)?;
        digits(bits, mnc_digits)?;
        bits.skip(1)?; // cellReservedForOperatorUse
    }
    bits.skip(16 + 28 + 3)?; // the TAC, the cell, and three flags
    bits.skip(if has_csg { 27 } else { 0 })?;
    let has_offset = bits.bit()?;
    bits.one_of(49)?; // q-RxLevMin
    bits.skip(if has_offset { 3 } else { 0 })?;
    bits.skip(if has_p_max { 6 } else { 0 })?;
    bits.skip(6)?; // freqBandIndicator
    for _ in 0..=bits.one_of(32)? {
        bits.one_of(7)?; // si-Periodicity
        for _ in 0..bits.one_of(32)? {
            let is_later_type = bits.bit()?;
            bits.skip(if is_later_type { 7 } else { 4 })?;
        }
    }
    if has_tdd {
        bits.one_of(7)?; // subframeAssignment
        bits.one_of(9)?; // specialSubframePatterns
    }
    bits.one_of(7)?; // si-WindowLength
    bits.skip(5)?; // systemInfoValueTag
    Ok(has_extension || bits.rest().iter().all(|&byte| byte == 0))
}

fn digits(bits: &mut BitReader<'_>, count: u32) -> Result<(), Flaw> {
    (0..count).try_for_each(|_| bits.one_of(10).map(drop))
}
