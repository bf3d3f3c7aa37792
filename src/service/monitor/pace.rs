//! How much time has passed, for a monitor whose input may be live, buffered, or an old capture
//! that is read at full speed, and whose clocks may be set.

use std::time::Duration;

use crate::Timestamp;

/// Its two times start at zero, and never go back.
pub(super) struct Pace {
    /// It keeps up with the real time and with the frames' times, whichever runs faster.
    pub elapsed: Duration,
    /// The part of that during which SIB1s came. No alert clears because the probe went deaf.
    pub listened: Duration,
    /// The latest time of the present capture, and what `elapsed` would be by the frames alone.
    latest: Option<(Timestamp, Duration)>,
    elapsed_at_sib1: Duration,
    /// The most that one step of the frames' times adds to `elapsed`, and one gap to `listened`.
    longest_step: Duration,
    longest_gap: Duration,
}

impl Pace {
    /// No single step or gap is enough to find a cell silent, or to clear an alert.
    pub fn new(silence: Duration, clear_after: Duration) -> Self {
        Self {
            elapsed: Duration::ZERO,
            listened: Duration::ZERO,
            latest: None,
            elapsed_at_sib1: Duration::ZERO,
            longest_step: silence / 2,
            longest_gap: clear_after / 2,
        }
    }

    pub fn wait(&mut self, real: Duration) {
        self.elapsed += real;
    }

    /// Another capture's times have nothing to do with the last one's.
    pub fn start_capture(&mut self) {
        self.latest = None;
    }

    pub fn sib1(&mut self, time: Timestamp) {
        let (latest, by_frames) = self.latest.get_or_insert((time, self.elapsed));
        *by_frames += time.since(*latest).min(self.longest_step);
        *latest = time.max(*latest);
        self.elapsed = self.elapsed.max(*by_frames);
        self.listened += (self.elapsed - self.elapsed_at_sib1).min(self.longest_gap);
        self.elapsed_at_sib1 = self.elapsed;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn secs(count: u64) -> Duration {
        Duration::from_secs(count)
    }

    #[test]
    fn a_writer_that_buffers_does_not_make_time_count_twice() {
        let mut pace = Pace::new(secs(30), secs(16));
        pace.sib1(Timestamp::from_secs(0));
        for burst in 0..10 {
            pace.wait(secs(4));
            (1..=4).for_each(|second| pace.sib1(Timestamp::from_secs(4 * burst + second)));
        }
        assert_eq!((pace.elapsed, pace.listened), (secs(40), secs(40)));
    }

    #[test]
    fn an_outage_and_a_clock_that_is_set_count_for_little() {
        let mut pace = Pace::new(secs(30), secs(16));
        for time in [0, 1, 3601, 2] {
            pace.sib1(Timestamp::from_secs(time));
        }
        assert_eq!((pace.elapsed, pace.listened), (secs(16), secs(9)));
        pace.wait(secs(1000));
        pace.sib1(Timestamp::from_secs(1002));
        assert_eq!((pace.elapsed, pace.listened), (secs(1016), secs(17)));
    }
}
