//! Strings of decimal digits, which NAS packs two to a byte with the earlier in the low nibble.

use std::fmt;
use std::str::FromStr;

use super::{Error, Result, malformed};

const FILLER: u8 = 0xf;

/// Whether `text` is one or more decimal digits.
pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A number in plain digits, with no sign.
pub(super) fn decimal(text: &str) -> Option<u8> {
    text.parse().ok().filter(|_| is_digits(text))
}

pub(super) fn pack(digits: &str) -> impl Iterator<Item = u8> {
    let byte = |pair: &[u8]| pair.get(1).map_or(FILLER, |late| late & 15) << 4 | pair[0] & 15;
    digits.as_bytes().chunks(2).map(byte)
}

/// The digits, or `None` if a nibble is neither a digit nor filler after the last one.
pub(super) fn unpack(bytes: &[u8]) -> Option<String> {
    let mut nibbles = bytes.iter().flat_map(|byte| [byte & 15, byte >> 4]);
    let mut digits = String::with_capacity(2 * bytes.len());
    for nibble in nibbles.by_ref().take_while(|&nibble| nibble != FILLER) {
        digits.push(char::from_digit(nibble.into(), 10)?);
    }
    nibbles.all(|nibble| nibble == FILLER).then_some(digits)
}

/// A routing indicator: one to four digits, whose leading zeros count. The default is `0`.
///
/// ```
/// use fgauth::suci::Routing;
///
/// assert_eq!("012".parse::<Routing>()?.to_string(), "012");
/// assert_ne!("0000".parse::<Routing>()?, Routing::default());
/// # Ok::<(), fgauth::suci::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Routing([u8; 2]);

impl Routing {
    pub(super) fn from_bytes(bytes: [u8; 2]) -> Result<Self> {
        unpack(&bytes).map(|_| Self(bytes)).ok_or_else(|| {
            malformed(format!("its routing indicator, {}, is not digits", hex::encode(bytes)))
        })
    }

    /// As NAS and EF.Routing_Indicator hold it.
    pub(crate) fn bytes(self) -> [u8; 2] {
        self.0
    }

    /// Whether it has no digits, as on a blank card. It then prints as `0`.
    pub(crate) fn is_blank(self) -> bool {
        self.0 == [0xff; 2]
    }
}

impl Default for Routing {
    fn default() -> Self {
        Self([0xf0, 0xff])
    }
}

impl FromStr for Routing {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if !is_digits(text) || text.len() > 4 {
            return Err(malformed("a routing indicator is one to four digits"));
        }
        let mut packed = pack(text);
        Ok(Self(std::array::from_fn(|_| packed.next().unwrap_or(0xff))))
    }
}

impl fmt::Display for Routing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(unpack(&self.0).as_deref().filter(|_| !self.is_blank()).unwrap_or("0"))
    }
}

impl fmt::Debug for Routing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
