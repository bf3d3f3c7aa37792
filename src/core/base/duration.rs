//! Durations as people type them.

use std::fmt;
use std::time::Duration;

use crate::error::ParseError;
use crate::text::serde_as_text;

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
pub fn decimal_times(number: &str, unit: u128) -> Option<u128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    Some(digits.checked_mul(unit)? / 10u128.checked_pow(fraction.len().try_into().ok()?)?)
}

/// Reads `200ms`, `1.5s`, `1h30m` or `1y`. A year is 365 days.
pub fn parse_duration(text: &str) -> Result<Duration, ParseError> {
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
pub struct Span(pub Duration);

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
}
