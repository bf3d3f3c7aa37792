//! Where NR's bands lie, and whether a cell is heard in those that it names.

use std::ops::RangeInclusive;

use fgauth_core::nr::Radio;
use fgauth_core::text::joined;

/// The bands that have only an uplink.
const UPLINK_ONLY: [u16; 11] = [80, 81, 82, 83, 84, 86, 89, 95, 97, 98, 99];

/// A band's downlink in kHz: TS 38.104 V19.4.0 tables 5.2-1 and 5.2-2, and for satellites
/// TS 38.101-5 §5.2.
fn downlink(band: u16) -> Option<RangeInclusive<u32>> {
    Some(match band {
        1 => 2_110_000..=2_170_000,
        2 => 1_930_000..=1_990_000,
        3 => 1_805_000..=1_880_000,
        5 => 869_000..=894_000,
        7 => 2_620_000..=2_690_000,
        8 => 925_000..=960_000,
        12 => 729_000..=746_000,
        13 => 746_000..=756_000,
        14 => 758_000..=768_000,
        18 => 860_000..=875_000,
        20 => 791_000..=821_000,
        24 | 255 => 1_525_000..=1_559_000,
        25 => 1_930_000..=1_995_000,
        26 => 859_000..=894_000,
        28 => 758_000..=803_000,
        29 => 717_000..=728_000,
        30 => 2_350_000..=2_360_000,
        31 => 462_500..=467_500,
        34 => 2_010_000..=2_025_000,
        38 => 2_570_000..=2_620_000,
        39 => 1_880_000..=1_920_000,
        40 => 2_300_000..=2_400_000,
        41 | 90 => 2_496_000..=2_690_000,
        46 => 5_150_000..=5_925_000,
        48 => 3_550_000..=3_700_000,
        50 | 75 | 92 | 94 | 109 => 1_432_000..=1_517_000,
        51 | 76 | 91 | 93 => 1_427_000..=1_432_000,
        53 => 2_483_500..=2_495_000,
        54 => 1_670_000..=1_675_000,
        65 | 66 => 2_110_000..=2_200_000,
        67 => 738_000..=758_000,
        68 => 753_000..=783_000,
        70 => 1_995_000..=2_020_000,
        71 => 617_000..=652_000,
        72 => 461_000..=466_000,
        74 => 1_475_000..=1_518_000,
        77 => 3_300_000..=4_200_000,
        78 => 3_300_000..=3_800_000,
        79 => 4_400_000..=5_000_000,
        85 => 728_000..=746_000,
        87 => 420_000..=425_000,
        88 => 422_000..=427_000,
        96 => 5_925_000..=7_125_000,
        100 => 919_400..=925_000,
        101 => 1_900_000..=1_910_000,
        102 => 5_925_000..=6_425_000,
        104 => 6_425_000..=7_125_000,
        105 => 612_000..=652_000,
        106 => 935_000..=940_000,
        110 => 1_432_000..=1_435_000,
        254 => 2_483_500..=2_500_000,
        256 => 2_170_000..=2_200_000,
        257 => 26_500_000..=29_500_000,
        258 => 24_250_000..=27_500_000,
        259 => 39_500_000..=43_500_000,
        260 => 37_000_000..=40_000_000,
        261 => 27_500_000..=28_350_000,
        262 => 47_200_000..=48_200_000,
        263 => 57_000_000..=71_000_000,
        510..=512 => 17_300_000..=20_200_000,
        _ => return None,
    })
}

/// The frequency of an ARFCN in kHz (TS 38.104 table 5.4.2.1-1).
fn kilohertz(arfcn: u32) -> u32 {
    match arfcn {
        ..600_000 => 5 * arfcn,
        600_000..2_016_667 => 3_000_000 + 15 * (arfcn - 600_000),
        _ => 24_250_080 + 60 * (arfcn - 2_016_667),
    }
}

/// Whether `radio` is surely outside the band. One that is newer than our table may lie anywhere,
/// and an ARFCN of zero is a log's blank.
pub(crate) fn is_outside(band: u16, radio: Radio) -> bool {
    let arfcn = radio.ssb_arfcn();
    let elsewhere = downlink(band).is_some_and(|range| !range.contains(&kilohertz(arfcn)));
    arfcn != 0 && (elsewhere || UPLINK_ONLY.contains(&band))
}

/// What is wrong with a SIB1 that names `bands` and was heard on `radio`, if anything.
pub(super) fn mismatch(bands: &[u16], radio: Radio) -> Option<String> {
    if bands.is_empty() || !bands.iter().all(|&band| is_outside(band, radio)) {
        return None;
    }
    let megahertz = |kilohertz: u32| f64::from(kilohertz) / 1000.0;
    let named = bands.iter().map(|&band| match downlink(band).map(RangeInclusive::into_inner) {
        Some((low, high)) => format!("n{band} ({} to {} MHz)", megahertz(low), megahertz(high)),
        None => format!("n{band} (uplink only)"),
    });
    let arfcn = radio.ssb_arfcn();
    Some(format!(
        "it names band {}, and was heard on ARFCN {arfcn} ({} MHz)",
        joined(named, " and "),
        megahertz(kilohertz(arfcn))
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first and last ARFCNs are those of TS 38.104 tables 5.4.2.3-1 and 5.4.2.3-2.
    #[test]
    fn a_band_ends_where_its_arfcns_do() {
        for (band, first, last) in [
            (1, 422_000, 434_000),
            (28, 151_600, 160_600),
            (71, 123_400, 130_400),
            (78, 620_000, 653_333),
            (79, 693_334, 733_333),
            (257, 2_054_166, 2_104_165),
            (260, 2_229_166, 2_279_165),
        ] {
            let outside = |arfcn| is_outside(band, Radio::new(1, arfcn).unwrap());
            assert_eq!([first - 1, first, last, last + 1].map(outside), [true, false, false, true]);
        }
    }

    #[test]
    fn one_band_that_may_fit_is_enough() {
        let differs = |bands, arfcn| mismatch(bands, Radio::new(1, arfcn).unwrap()).is_some();
        assert!(differs(&[1, 3], 637_440) && differs(&[80], 350_000));
        assert!(!differs(&[1, 78], 637_440) && !differs(&[1, 999], 637_440));
        assert!(!differs(&[], 637_440) && !differs(&[1], 0));
    }
}
