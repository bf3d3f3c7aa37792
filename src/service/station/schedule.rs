//! When to renew, and when to try again.

use std::time::{Duration, Instant};

use fgauth_core::secret::random;

use crate::Timestamp;
use crate::pkg::LONGEST_RENEWAL;

const LONGEST_BACK_OFF: Duration = Duration::from_secs(30);
/// So that a key which is cut very short does not make us spin.
const SHORTEST_WAIT: Duration = Duration::from_millis(100);

/// How long to keep a key that has `left` to live.
pub(super) fn refresh(left: Duration) -> Duration {
    (left / 2).clamp(SHORTEST_WAIT, LONGEST_RENEWAL)
}

/// How long to wait after that many failures in a row: 1 to 2 s, then 2 to 4 s, and so on.
pub(super) fn back_off(failures: u32, lifetime: Duration) -> Duration {
    let doubled = Duration::from_secs(2u64.saturating_pow(failures));
    let most = doubled.min(LONGEST_BACK_OFF).min(lifetime / 4).max(SHORTEST_WAIT);
    let jitter = f64::from(u16::from_be_bytes(*random())) / f64::from(u16::MAX);
    most.mul_f64(0.5 + jitter / 2.0)
}

/// Rings when either clock says so. The wall clock may be set back, and the steady one stands
/// still while the machine is suspended.
#[derive(Clone, Copy)]
pub(super) struct Alarm {
    steady: Instant,
    wall: Timestamp,
}

impl Alarm {
    pub fn after(wait: Duration, now: Timestamp) -> Self {
        Self { steady: Instant::now() + wait, wall: now + wait }
    }

    pub fn or_earlier(self, other: Option<Self>) -> Self {
        other.filter(|other| other.steady < self.steady).unwrap_or(self)
    }

    pub fn rings(self, now: Timestamp) -> bool {
        Instant::now() >= self.steady || now >= self.wall
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn renewal_is_at_half_the_life_and_at_least_every_five_minutes() {
        for (left, wait) in [(10, 5), (600, 300), (3600, 300)] {
            assert_eq!(refresh(Duration::from_secs(left)), Duration::from_secs(wait));
        }
    }

    #[test]
    fn back_off_doubles_with_jitter_up_to_its_limits() {
        for (failures, life, least, most) in [
            (1, 600, 1, 2),
            (3, 600, 4, 8),
            (5, 600, 15, 30),
            (u32::MAX, 600, 15, 30),
            (9, 8, 1, 2),
        ] {
            let waits: BTreeSet<_> =
                (0..50).map(|_| back_off(failures, Duration::from_secs(life))).collect();
            let allowed = Duration::from_secs(least)..=Duration::from_secs(most);
            assert!(
                waits.len() > 1 && waits.iter().all(|wait| allowed.contains(wait)),
                "{waits:?}"
            );
        }
    }
}
