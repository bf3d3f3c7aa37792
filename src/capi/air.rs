//! When and where a SIB1 is on air.

use fgauth_core::Timestamp;
use fgauth_core::nr::{Mib, Radio};

use crate::edge::{self, Result, call, given};
use crate::fgauth_status;

/// When a SIB1 is sent or was received, and with what. Start from zeros, and fill in what is known.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct fgauth_air {
    /// Milliseconds since 1970-01-01T00:00:00Z.
    pub unix_ms: i64,
    /// Whether `mib` is filled in.
    pub has_mib: bool,
    /// The cell's BCCH-BCH-Message, in UPER. Its frame number is ignored.
    pub mib: [u8; 3],
    /// Whether `pci` and `ssb_arfcn` are filled in.
    pub has_radio: bool,
    /// The physical cell identity, up to 1007.
    pub pci: u16,
    /// The ARFCN of the cell's SSB, which is not that of its carrier.
    pub ssb_arfcn: u32,
}

impl fgauth_air {
    pub(crate) fn read(&self) -> Result<(Timestamp, Option<Mib>, Option<Radio>)> {
        let (mut mib, mut radio) = (None, None);
        if self.has_mib {
            mib = Some(Mib::new(self.mib).ok_or(fgauth_status::BadArgument)?);
        }
        if self.has_radio {
            radio = Some(Radio::new(self.pci, self.ssb_arfcn).ok_or(fgauth_status::BadArgument)?);
        }
        Ok((Timestamp::from_unix_millis(self.unix_ms), mib, radio))
    }
}

/// The fields of a MIB (TS 38.331), for a stack that never has its bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct fgauth_mib_fields {
    /// subCarrierSpacingCommon in kHz: 15, 30, 60 or 120.
    pub subcarrier_spacing_khz: u8,
    /// ssb-SubcarrierOffset, up to 15: the low four bits of k_SSB.
    pub ssb_subcarrier_offset: u8,
    /// dmrs-TypeA-Position: 2 or 3.
    pub dmrs_type_a_position: u8,
    /// controlResourceSetZero, up to 15.
    pub coreset_zero: u8,
    /// searchSpaceZero, up to 15.
    pub search_space_zero: u8,
    /// Whether cellBarred is `barred`.
    pub barred: bool,
    /// Whether intraFreqReselection is `allowed`.
    pub intra_freq_reselection: bool,
}

/// Encodes a MIB into `air`, and sets its `has_mib`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_air_set_mib(
    air: *mut fgauth_air,
    fields: *const fgauth_mib_fields,
) -> fgauth_status {
    call(|| {
        // SAFETY: the caller's contract.
        let (air, fields) = unsafe { (edge::result(air, *given(air)?)?, given(fields)?) };
        let is_wide = match fields.subcarrier_spacing_khz {
            15 | 60 => 0,
            30 | 120 => 1,
            _ => return Err(fgauth_status::BadArgument),
        };
        // The values that follow the frame number, with their widths. The last is the spare bit.
        let values = [
            (is_wide, 1),
            (fields.ssb_subcarrier_offset, 4),
            (fields.dmrs_type_a_position.wrapping_sub(2), 1),
            (fields.coreset_zero, 4),
            (fields.search_space_zero, 4),
            (u8::from(!fields.barred), 1),
            (u8::from(!fields.intra_freq_reselection), 1),
            (0, 1),
        ];
        let mut bits = 0u32;
        for (value, width) in values {
            if value >> width != 0 {
                return Err(fgauth_status::BadArgument);
            }
            bits = bits << width | u32::from(value);
        }
        let [_, mib @ ..] = bits.to_be_bytes();
        (air.has_mib, air.mib) = (true, mib);
        Ok(())
    })
}
