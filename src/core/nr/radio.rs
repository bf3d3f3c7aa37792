//! What a cell sends beside SIB1, and a signature can cover: its MIB, PCI and frequency.

use std::fmt;
use std::str::FromStr;

use crate::error::ParseError;
use crate::hex::parse_hex_array;

/// A cell's BCCH-BCH-Message, without the frame number that changes every 160 ms.
///
/// It prints as, and parses from, six hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mib(pub(crate) [u8; 3]);

impl Mib {
    /// The MIB in a UPER BCCH-BCH-Message, unless that holds something else.
    pub fn new(message: [u8; 3]) -> Option<Self> {
        (message[0] < 0x80).then_some(Self([message[0] & 0x81, message[1], message[2]]))
    }

    /// The MIB in three bytes that may lack the message's leading choice bit.
    ///
    /// It is the reading whose subcarrier spacing agrees with SIB1's. If both do, it is the bare
    /// one, unless that would have its spare bit or its bit of padding set.
    #[doc(hidden)]
    pub fn bare_or_wrapped(bytes: [u8; 3], subcarrier_spacing: Option<u16>) -> Option<Self> {
        let agrees = |mib: &Self| {
            subcarrier_spacing.is_none_or(|spacing| spacing % 2 == u16::from(mib.0[0] & 1))
        };
        let bare = Self::new(wrap(bytes));
        let wrapped = Self::new(bytes).filter(agrees);
        bare.filter(|mib| agrees(mib) && bytes[2] & 0b11 == 0).or(wrapped).or(bare)
    }

    /// The BCCH-BCH-Message with its frame number, from the bare or wrapped bytes that gave this.
    #[doc(hidden)]
    pub fn with_frame_number(self, heard: &[u8]) -> [u8; 3] {
        let bytes = *heard.first_chunk().unwrap_or(&self.0);
        if Self::new(bytes) == Some(self) { bytes } else { wrap(bytes) }
    }

    #[doc(hidden)]
    pub fn barred(self) -> bool {
        self.0[2] & 0x04 == 0
    }
}

/// Puts the message's leading choice bit before a bare MIB.
fn wrap(bare: [u8; 3]) -> [u8; 3] {
    let [_, wrapped @ ..] = (u32::from_be_bytes([0, bare[0], bare[1], bare[2]]) >> 1).to_be_bytes();
    wrapped
}

impl FromStr for Mib {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::new(*parse_hex_array(text)?)
            .ok_or(ParseError::new("a wrapped MIB starts with a zero bit; this may be a bare one"))
    }
}

impl fmt::Display for Mib {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// Where a cell is on air: its physical cell identity, and the ARFCN of its SSB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Radio(pub(crate) u32);

impl Radio {
    #[doc(hidden)]
    pub const MAX_PCI: u16 = 1007;
    #[doc(hidden)]
    pub const MAX_ARFCN: u32 = 3_279_165;

    /// Gives `None` for a PCI over 1007 or an ARFCN over 3279165.
    pub fn new(pci: u16, ssb_arfcn: u32) -> Option<Self> {
        (pci <= Self::MAX_PCI && ssb_arfcn <= Self::MAX_ARFCN)
            .then_some(Self(u32::from(pci) << 22 | ssb_arfcn))
    }

    /// The radio of a file's `pci` and `ssb-arfcn`, which are given together or not at all.
    #[doc(hidden)]
    pub fn from_pair(pci: Option<u16>, ssb_arfcn: Option<u32>) -> Result<Option<Self>, ParseError> {
        match (pci, ssb_arfcn) {
            (None, None) => Ok(None),
            (Some(pci), Some(arfcn)) => Self::new(pci, arfcn).map(Some).ok_or_else(|| {
                ParseError::new(format!(
                    "PCI {pci} on ARFCN {arfcn} is out of range; the last are {} and {}",
                    Self::MAX_PCI,
                    Self::MAX_ARFCN
                ))
            }),
            _ => Err(ParseError::new("a PCI and an SSB ARFCN are given together or not at all")),
        }
    }

    /// The physical cell identity.
    pub fn pci(self) -> u16 {
        (self.0 >> 22) as u16
    }

    /// The ARFCN of the SSB, which is not that of the carrier.
    pub fn ssb_arfcn(self) -> u32 {
        self.0 & ((1 << 22) - 1)
    }
}

impl fmt::Display for Radio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PCI {} on ARFCN {}", self.pci(), self.ssb_arfcn())
    }
}
