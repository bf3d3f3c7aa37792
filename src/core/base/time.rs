//! Instants on the UTC time line.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use crate::error::ParseError;

/// An instant, to the nanosecond, between the years 1677 and 2262. Arithmetic stops at those ends.
///
/// It prints as RFC 3339 in UTC, and parses from RFC 3339 or Unix seconds.
///
/// ```
/// # use fgauth_core as fgauth;
/// let time: fgauth::Timestamp = "2026-01-01T01:00:00+01:00".parse()?;
/// assert_eq!(time.unix_millis(), 1_767_225_600_000);
/// assert_eq!(time.to_string(), "2026-01-01T00:00:00Z");
/// # Ok::<(), fgauth::error::ParseError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The instant that many milliseconds after 1970-01-01T00:00:00Z.
    pub const fn from_unix_millis(millis: i64) -> Self {
        Self(millis.saturating_mul(1_000_000))
    }

    /// Whole milliseconds since 1970-01-01T00:00:00Z.
    pub const fn unix_millis(self) -> i64 {
        self.0.div_euclid(1_000_000)
    }

    #[doc(hidden)]
    pub const fn from_secs(seconds: i64) -> Self {
        Self(seconds.saturating_mul(1_000_000_000))
    }

    #[doc(hidden)]
    pub const fn secs(self) -> i64 {
        self.0.div_euclid(1_000_000_000)
    }

    #[doc(hidden)]
    #[inline]
    pub fn from_nanos(nanos: i128) -> Self {
        Self(nanos.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    #[doc(hidden)]
    #[inline]
    pub fn nanos(self) -> i128 {
        self.0.into()
    }

    /// This instant without its fraction of a second.
    #[doc(hidden)]
    pub const fn whole_secs(self) -> Self {
        Self::from_secs(self.secs())
    }

    /// This instant without its fraction of a millisecond.
    #[doc(hidden)]
    pub const fn whole_millis(self) -> Self {
        Self::from_unix_millis(self.unix_millis())
    }

    /// How long after `earlier` this is, or zero if it is not after it.
    #[doc(hidden)]
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(u64::try_from(self.nanos() - earlier.nanos()).unwrap_or(0))
    }
}

impl std::ops::Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self::from_nanos(self.nanos() + span.as_nanos() as i128)
    }
}

impl std::ops::Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        Self::from_nanos(self.nanos() - span.as_nanos() as i128)
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        match time.duration_since(SystemTime::UNIX_EPOCH) {
            Ok(after) => Self(0) + after,
            Err(before) => Self(0) - before.duration(),
        }
    }
}

impl FromStr for Timestamp {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let text = text.trim();
        let nanos = if text.bytes().all(|b| b.is_ascii_digit() || b == b'.') {
            crate::duration::decimal_times(text, 1_000_000_000).and_then(|n| i128::try_from(n).ok())
        } else {
            text.parse::<jiff::Timestamp>().ok().map(|time| time.as_nanosecond())
        };
        let nanos = nanos.ok_or_else(|| {
            ParseError::new(format!(
                "`{text}` is not a time; write RFC 3339 with a zone, such as \
                 2026-01-01T00:00:00Z, or Unix seconds"
            ))
        })?;
        i64::try_from(nanos).map(Self).map_err(|_| {
            ParseError::new(format!(
                "`{text}` is not between the years 1677 and 2262; a bare number is Unix seconds"
            ))
        })
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        jiff::Timestamp::from_nanosecond(self.nanos()).map_err(|_| fmt::Error)?.fmt(f)
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

crate::text::serde_as_text!(Timestamp);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_both_forms() {
        for text in ["1767225600.25", "2026-01-01T00:00:00.25Z", "2026-01-01 02:00:00.250+02:00"] {
            assert_eq!(text.parse(), Ok(Timestamp::from_unix_millis(1_767_225_600_250)));
        }
    }

    #[test]
    fn refuses_a_time_with_no_zone_and_unix_milliseconds() {
        for text in ["2026-01-01T00:00:00", "2026-01-01", "1767225600000", "", "."] {
            assert!(text.parse::<Timestamp>().is_err(), "{text}");
        }
    }

    #[test]
    fn arithmetic_stops_at_the_ends() {
        assert_eq!(Timestamp(5) + Duration::MAX, Timestamp(i64::MAX));
        assert_eq!((Timestamp(5) - Duration::MAX).to_string()[..4], *"1677");
    }
}
