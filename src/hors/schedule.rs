//! Time-valid keys: each one-time key has a window of its own.

use std::ops::Range;
use std::time::Duration;

use super::Error;
use crate::Timestamp;

/// Windows of equal length that follow each other. One-time key j is valid in window j alone.
///
/// ```
/// use fgauth::hors::Schedule;
/// use std::time::Duration;
///
/// let schedule = Schedule::new("2026-01-01T00:00:00Z".parse()?, Duration::from_secs(60))?;
/// assert_eq!(schedule.window(2).start.to_string(), "2026-01-01T00:02:00Z");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schedule {
    pub(crate) from: Timestamp,
    pub(crate) slot: Duration,
}

impl Schedule {
    /// Windows of length `slot`, of which the first opens at `from`.
    pub fn new(from: Timestamp, slot: Duration) -> Result<Self, Error> {
        if slot.is_zero() {
            return Err(Error::Params("a slot of no length leaves no time to sign in".into()));
        }
        let schedule = Self { from, slot };
        schedule.check(1).map(|()| schedule)
    }

    /// When one-time key `index` is valid.
    pub fn window(&self, index: u32) -> Range<Timestamp> {
        let edge = |n: i128| Timestamp::from_nanos(self.edge(n));
        edge(index.into())..edge(i128::from(index) + 1)
    }

    fn edge(&self, n: i128) -> i128 {
        self.from.nanos() + n * self.slot.as_nanos() as i128
    }

    /// Checks that `keys` windows end while timestamps last.
    pub(super) fn check(&self, keys: u32) -> Result<(), Error> {
        if self.edge(keys.into()) <= i64::MAX.into() {
            return Ok(());
        }
        Err(Error::Params("the last window would close after the year 2262".into()))
    }

    /// How many windows have closed by the time `at`.
    pub(crate) fn closed(&self, at: Timestamp) -> u32 {
        u32::try_from(at.since(self.from).as_nanos() / self.slot.as_nanos()).unwrap_or(u32::MAX)
    }
}
