//! Durations and hex as people type them.

use std::fmt;
use std::time::Duration;

/// Text that is not a value of the type asked for. The message says what was expected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(String);

impl ParseError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl From<ParseError> for crate::error::Error {
    fn from(error: ParseError) -> Self {
        Self::input(error)
    }
}

/// Stores a type as the text that its `Display` writes and its `FromStr` reads.
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(
                &self,
                to: S,
            ) -> std::result::Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(
                from: D,
            ) -> std::result::Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(from)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use serde_as_text;

const SECOND: u128 = 1_000_000_000;
const DAY: u128 = 86_400 * SECOND;

/// Each unit's length in nanoseconds, then its names. The first name is the one we print.
const UNITS: [(u128, &[&str]); 8] = [
    (365 * DAY, &["y", "year", "years"]),
    (DAY, &["d", "day", "days"]),
    (3600 * SECOND, &["h", "hr", "hour", "hours"]),
    (60 * SECOND, &["m", "min", "mins", "minute", "minutes"]),
    (SECOND, &["s", "sec", "secs", "second", "seconds"]),
    (1_000_000, &["ms"]),
    (1_000, &["us", "µs"]),
    (1, &["ns"]),
];

/// A decimal number such as `1.5`, times `unit`, with no rounding on the way.
pub(crate) fn decimal_times(number: &str, unit: u128) -> Option<u128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    Some(digits.checked_mul(unit)? / 10u128.checked_pow(fraction.len().try_into().ok()?)?)
}

/// Reads `200ms`, `1.5s`, `1h30m` or `1y`. A year is 365 days.
pub(crate) fn parse_duration(text: &str) -> Result<Duration, ParseError> {
    fn nanos(mut rest: &str) -> Option<u128> {
        let numeric = |c: char| c.is_ascii_digit() || c == '.';
        let mut total = 0u128;
        loop {
            let (number, after) = rest.split_at(rest.find(|c| !numeric(c))?);
            let (unit, after) = after.split_at(after.find(numeric).unwrap_or(after.len()));
            // A lone capital M means months to many people, and minutes to others.
            let unit = Some(unit.trim()).filter(|unit| *unit != "M")?.to_lowercase();
            let (length, _) = UNITS.iter().find(|(_, names)| names.contains(&unit.as_str()))?;
            total = total.checked_add(decimal_times(number, *length)?)?;
            rest = after;
            if rest.is_empty() {
                return Some(total);
            }
        }
    }
    let text = text.trim();
    let total = if text == "0" { Some(0) } else { nanos(text) };
    let total = total.ok_or_else(|| {
        ParseError::new(format!(
            "`{text}` is not a duration; write a number and a unit, such as 200ms, 30s, 10m, 2h, 30d or 1y"
        ))
    })?;
    u64::try_from(total)
        .map(Duration::from_nanos)
        .map_err(|_| ParseError::new(format!("`{text}` is longer than 584 years")))
}

/// A duration that prints as [`parse_duration`] reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span(pub Duration);

impl Span {
    /// Rounded down to the two largest units, for a remark.
    pub fn rough(duration: Duration) -> Self {
        let nanos = duration.as_nanos();
        let largest = UNITS.iter().position(|(length, _)| nanos >= *length).unwrap_or(0);
        let grain = UNITS[(largest + 1).min(5)].0;
        Self(duration - Duration::from_nanos((nanos % grain) as u64))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0.as_nanos();
        if rest == 0 {
            return f.write_str("0s");
        }
        for (length, names) in UNITS {
            if rest >= length {
                write!(f, "{}{}", rest / length, names[0])?;
                rest %= length;
            }
        }
        Ok(())
    }
}

impl std::str::FromStr for Span {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        parse_duration(text).map(Self)
    }
}

serde_as_text!(Span);

/// Appends the bytes that `text` spells in hex: either case, with `0x`, spaces, colons or commas.
///
/// The error never quotes the text, which may be a key. With room reserved in `out` for half the
/// text's length, no copy of the bytes is left behind.
pub(crate) fn parse_hex_into(text: &[u8], out: &mut Vec<u8>) -> Result<(), ParseError> {
    // Bare digits are the usual case. With no early exit, both loops become vector code.
    let is_digit = |b: u8| (b.wrapping_sub(b'0') < 10) | ((b | 0x20).wrapping_sub(b'a') < 6);
    if let (pairs, []) = text.as_chunks()
        && text.iter().fold(true, |all, &b| all & is_digit(b))
    {
        let value = |digit: u8| (digit & 15) + 9 * (digit >> 6);
        out.extend(pairs.iter().map(|&[high, low]| value(high) << 4 | value(low)));
        return Ok(());
    }
    let separator = |b: &u8| b.is_ascii_whitespace() || matches!(b, b':' | b',');
    let mut column = 0;
    for group in text.split(separator) {
        let digits = group.strip_prefix(b"0x").or(group.strip_prefix(b"0X")).unwrap_or(group);
        let start = out.len();
        out.resize(start + digits.len() / 2, 0);
        if hex::decode_to_slice(digits, &mut out[start..]).is_err() {
            return Err(ParseError::new(
                match digits.iter().position(|b| !b.is_ascii_hexdigit()) {
                    Some(at) => format!(
                        "character {} is not a hex digit",
                        column + group.len() - digits.len() + at + 1
                    ),
                    None => {
                        format!("an odd number of hex digits ({}) stands together", digits.len())
                    }
                },
            ));
        }
        column += group.len() + 1;
    }
    Ok(())
}

/// The bytes that `text` spells in hex, as [`parse_hex_into`] reads it.
pub(crate) fn parse_hex(text: &str) -> Result<Vec<u8>, ParseError> {
    let mut bytes = Vec::with_capacity(text.len() / 2);
    parse_hex_into(text.as_bytes(), &mut bytes)?;
    Ok(bytes)
}

/// Exactly `N` bytes of hex, wiped after use.
pub(crate) fn parse_hex_array<const N: usize>(
    text: &str,
) -> Result<zeroize::Zeroizing<[u8; N]>, ParseError> {
    let mut bytes = zeroize::Zeroizing::new(Vec::with_capacity(text.len() / 2));
    parse_hex_into(text.as_bytes(), &mut bytes)?;
    let array = bytes[..].try_into().map_err(|_| {
        ParseError::new(format!("expected {} hex digits, found {}", 2 * N, 2 * bytes.len()))
    })?;
    Ok(zeroize::Zeroizing::new(array))
}

/// Appends `bytes` in lower-case hex.
pub(crate) fn append_hex(bytes: &[u8], out: &mut Vec<u8>) {
    // Arithmetic in place of a table, so that the compiler can do many bytes at once.
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 };
    let start = out.len();
    out.resize(start + 2 * bytes.len(), 0);
    for (pair, byte) in out[start..].as_chunks_mut().0.iter_mut().zip(bytes) {
        *pair = [digit(byte >> 4), digit(byte & 15)];
    }
}

/// `bytes` in lower-case hex. For long values it is quicker than the `hex` crate.
pub(crate) fn to_hex(bytes: &[u8]) -> String {
    let mut text = Vec::new();
    append_hex(bytes, &mut text);
    String::from_utf8(text).expect("hex digits are ASCII")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations() {
        for (text, millis) in [
            ("200ms", 200),
            ("1.5 s", 1500),
            ("1h30m", 5_400_000),
            ("1Y", 31_536_000_000),
            ("0", 0),
            ("2 days", 172_800_000),
        ] {
            let duration = Duration::from_millis(millis);
            assert_eq!(parse_duration(text), Ok(duration));
            assert_eq!(parse_duration(&Span(duration).to_string()), Ok(duration));
        }
        for text in ["", "10", "m", "-5s", "1.2.3s", "6M", "1h30", "9999999999999y"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
        assert_eq!(Span::rough(Duration::from_millis(3_725_004)).to_string(), "1h2m");
    }

    #[test]
    fn hex() {
        for text in ["0aff", "0x0AFF", "0a ff", " 0a:ff\r\n", "0x0a, 0xff"] {
            assert_eq!(parse_hex(text), Ok(vec![0x0a, 0xff]));
        }
        let every_byte: Vec<u8> = (0..=255).collect();
        assert_eq!(to_hex(&every_byte), ::hex::encode(&every_byte));
        assert!(parse_hex("a:f").is_err());
        assert_eq!(parse_hex("00 0x1g").unwrap_err().to_string(), "character 7 is not a hex digit");
    }
}
