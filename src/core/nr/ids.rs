//! The names of networks and cells, as people write them.

use std::fmt;
use std::str::FromStr;

use crate::error::ParseError;
use crate::text::serde_as_text;

/// A network's identity: a country code (MCC) and a network code (MNC) of two or three digits.
///
/// ```
/// # use fgauth_core::nr::Plmn;
/// assert_eq!("00101".parse::<Plmn>()?.to_string(), "001-01");
/// assert_ne!("001-01".parse::<Plmn>()?, "001-001".parse()?);
/// # Ok::<(), fgauth_core::error::ParseError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Plmn {
    #[doc(hidden)]
    pub mcc: u16,
    #[doc(hidden)]
    pub mnc: u16,
    #[doc(hidden)]
    pub long_mnc: bool,
}

impl FromStr for Plmn {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let text = text.trim();
        let number = |digits: &str| {
            digits.parse().ok().filter(|_| digits.bytes().all(|b| b.is_ascii_digit()))
        };
        let parts =
            text.split_once(['-', '/', ' ', '\u{2011}', '\u{2013}']).or(text.split_at_checked(3));
        parts
            .filter(|(mcc, mnc)| mcc.len() == 3 && matches!(mnc.len(), 2 | 3))
            .and_then(|(mcc, mnc)| {
                Some(Self { mcc: number(mcc)?, mnc: number(mnc)?, long_mnc: mnc.len() == 3 })
            })
            .ok_or_else(|| {
                ParseError::new(format!(
                    "`{text}` is not a PLMN; write a 3-digit MCC and a 2- or 3-digit MNC with \
                     their leading zeros, such as 001-01"
                ))
            })
    }
}

impl fmt::Display for Plmn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = if self.long_mnc { 3 } else { 2 };
        write!(f, "{:03}-{:0width$}", self.mcc, self.mnc)
    }
}

impl fmt::Debug for Plmn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

serde_as_text!(Plmn);

/// An NR cell identity, 36 bits. It prints as `0x0000019b0`.
///
/// It parses as hex with `0x` or a letter, else as decimal. Bare digits that start with 0 or
/// number nine could be either, and are refused.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CellId(u64);

impl CellId {
    /// The identity with this value, if it fits 36 bits.
    pub const fn new(value: u64) -> Option<Self> {
        if value >> 36 == 0 { Some(Self(value)) } else { None }
    }

    /// Its value.
    pub const fn value(self) -> u64 {
        self.0
    }

    /// The low 36 bits of `value`.
    #[doc(hidden)]
    pub const fn from_low_bits(value: u64) -> Self {
        Self(value & ((1 << 36) - 1))
    }

    /// Reads `text` in a radix that is known from elsewhere. Hex may have its `0x`.
    #[doc(hidden)]
    pub fn from_radix(text: &str, radix: u32) -> Result<Self, ParseError> {
        let digits = hex_body(text).filter(|_| radix == 16).unwrap_or(text);
        if digits.is_empty() || !digits.chars().all(|c| c.is_digit(radix)) {
            return Err(ParseError::new(format!(
                "`{text}` is not a cell identity; write hex such as 0x0000019b0, or decimal"
            )));
        }
        let cell = u64::from_str_radix(digits, radix).ok().and_then(Self::new);
        cell.ok_or_else(|| {
            ParseError::new(format!(
                "cell identity `{text}` does not fit 36 bits; the last is 0xfffffffff"
            ))
        })
    }
}

fn hex_body(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or(text.strip_prefix("0X"))
}

impl FromStr for CellId {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let text = text.trim();
        if !text.bytes().all(|b| b.is_ascii_digit()) {
            return Self::from_radix(text, 16);
        }
        let decimal = Self::from_radix(text, 10)?;
        match Self::from_radix(text, 16) {
            Ok(hex) if text.len() == 9 || (text.starts_with('0') && text != "0") => {
                Err(ParseError::new(format!(
                    "cell identity `{text}` is ambiguous: write {hex} if it is hex, or {decimal} \
                     if it is decimal {}",
                    decimal.0
                )))
            }
            _ => Ok(decimal),
        }
    }
}

impl fmt::Display for CellId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#011x}", self.0)
    }
}

impl fmt::Debug for CellId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

serde_as_text!(CellId);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plmns() {
        for (text, printed) in [
            ("001-01", "001-01"),
            ("00101", "001-01"),
            ("001/01", "001-01"),
            ("310260", "310-260"),
            ("001001", "001-001"),
        ] {
            assert_eq!(text.parse::<Plmn>().unwrap().to_string(), printed);
        }
        for text in ["", "101", "1-01", "001-1", "001-0001", "+01-01", "00é1", "abc-de"] {
            assert!(text.parse::<Plmn>().is_err(), "{text}");
        }
    }

    #[test]
    fn cells() {
        for text in ["0x0000019b0", "0X19B0", "19b0", "6576", "0000019b0"] {
            assert_eq!(text.parse(), Ok(CellId(0x19b0)));
        }
        for text in ["", "0x", "0x1000000000", "68719476736", "-1", "+1", "1.2E+10"] {
            assert!(text.parse::<CellId>().is_err(), "{text}");
        }
        for (text, readings) in [
            ("000000010", ["0x000000010", "0x00000000a"]),
            ("123456789", ["0x123456789", "0x0075bcd15"]),
        ] {
            let message = text.parse::<CellId>().unwrap_err().to_string();
            assert!(readings.iter().all(|reading| message.contains(reading)), "{message}");
        }
    }
}
