//! The frequency of a cell's SSB, from the UPER MeasurementTimingConfiguration (TS 38.331 §11.2.2)
//! that F1AP carries. The `nRARFCN` beside it in the message is the carrier's.

use fgauth_core::nr::per::{BitReader, Flaw};

const MAX_TIMINGS: u32 = 32;

/// The ARFCN of the SSB that phones find the cell `pci` by, if it takes no guess to name it.
///
/// A cell may list further SSBs: those of its other bandwidth parts, and of other cells.
pub(super) fn arfcn(configuration: &[u8], pci: u16) -> Option<u32> {
    let mut listed = candidates(&mut BitReader::new(configuration), pci).ok()?;
    listed.sort_unstable();
    listed.dedup();
    if listed.len() > 1 {
        listed.retain(|&arfcn| is_on_sync_raster(arfcn));
    }
    if let [only] = listed[..] { Some(only) } else { None }
}

fn candidates(reader: &mut BitReader<'_>, pci: u16) -> Result<Vec<u32>, Flaw> {
    // The first alternative of two choices, and then the presence of the list.
    if reader.bits(4)? != 0b0001 {
        return Ok(Vec::new());
    }
    let (has_flags, count) = (reader.bit()?, 1 + reader.one_of(MAX_TIMINGS)?);
    let mut listed = Vec::new();
    for _ in 0..count {
        let (extended, has_frequency) = (reader.bit()?, reader.bit()?);
        let mut arfcn = None;
        if has_frequency {
            let has_rssi = reader.bit()?;
            arfcn = Some(reader.bits(22)? as u32);
            if count == 1 {
                return Ok(Vec::from_iter(arfcn));
            }
            skip_timing(reader, has_rssi)?;
        }
        let named = if extended { named_pci(reader)? } else { None };
        listed.push(arfcn.filter(|_| named.is_none_or(|named| named == pci)));
    }
    // The flags' own extension bit comes before campOnFirstSSB.
    if has_flags && reader.bits(2)? & 1 == 1 && listed[0].is_some() {
        listed.truncate(1);
    }
    Ok(listed.into_iter().flatten().collect())
}

/// The subcarrier spacing, the period with its offset, the duration, and ss-RSSI-Measurement.
fn skip_timing(reader: &mut BitReader<'_>, has_rssi: bool) -> Result<(), Flaw> {
    reader.one_of(8)?;
    let subframes = 5 << reader.one_of(6)?;
    reader.one_of(subframes)?;
    reader.one_of(5)?;
    if has_rssi {
        let slots = 1 + reader.one_of(80)?;
        reader.skip(slots as usize)?;
        reader.one_of(4)?;
    }
    Ok(())
}

/// Reads a timing's additions, the first of which holds ssb-ToMeasure and physCellId.
fn named_pci(reader: &mut BitReader<'_>) -> Result<Option<u16>, Flaw> {
    let mut first = reader.clone();
    reader.skip_additions(false)?;
    let later = first.bits(7)?;
    if !first.bit()? {
        return Ok(None);
    }
    first.skip(later as usize)?;
    first.length()?;
    let (has_bitmap, has_pci) = (first.bit()?, first.bit()?);
    if has_bitmap {
        let width = [4, 8, 64][first.one_of(3)? as usize];
        first.skip(width)?;
    }
    Ok(if has_pci { Some(first.bits(10)? as u16) } else { None })
}

/// Whether phones search this frequency for cells (TS 38.104 §5.4.3.1).
fn is_on_sync_raster(arfcn: u32) -> bool {
    const FROM_3_GHZ: u32 = 600_000;
    const FROM_24_GHZ: u32 = 2_016_667;
    match arfcn {
        // 50, 150 and 250 kHz past each 1200 kHz; then each 1.44 MHz; then each 17.28 MHz.
        ..FROM_3_GHZ => [10, 30, 50].contains(&(arfcn % 240)),
        FROM_3_GHZ..FROM_24_GHZ => (arfcn - FROM_3_GHZ).is_multiple_of(96),
        _ => (arfcn - FROM_24_GHZ).is_multiple_of(288),
    }
}
