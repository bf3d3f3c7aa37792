//! Which identities use each PCI and frequency, and whether they take turns.
//!
//! A network uses each PCI many times over, far apart. So a drive hears one identity after another
//! on a radio, and on its way back the first again. What marks two senders in one place is that
//! the receiver has not moved in between: next to no cells have come into range on other radios.

use std::time::Duration;

use arrayvec::ArrayVec;
use fgauth_core::bounded::Recent;
use fgauth_core::nr::{CellId, Plmn, Radio};

use super::Place;
use crate::Timestamp;

const MAX_RADIOS: usize = 8192;
const MAX_INTERFACES: usize = 1024;
const MAX_USERS: usize = 4;
/// A cell comes into range when its identity is new on its radio, or that was silent for this long.
const OUT_OF_RANGE: Duration = Duration::from_secs(30);
/// A scanner comes round to each cell at a steady pace, which may be as slow as this.
const SLOWEST_SWEEP: Duration = Duration::from_secs(5 * 60);
/// After a longer gap than this, the receiver may be anywhere. A phone that stays on its cell need
/// not read SIB1 again for three hours (TS 38.331 §5.2.2.2.1).
const SAME_PLACE: Gap = Gap { arrivals: 8, silence: Duration::from_secs(3 * 3600) };
/// One of the turns has to be as close as this.
const CLOSE_TURN: Gap = Gap { arrivals: 3, silence: Duration::from_secs(5 * 60) };

/// What lies between two SIB1s on one radio.
#[derive(Clone, Copy)]
struct Gap {
    /// On how many other radios a cell came into range.
    arrivals: usize,
    silence: Duration,
}

impl Gap {
    fn is_within(self, limit: Self) -> bool {
        self.arrivals <= limit.arrivals && self.silence <= limit.silence
    }
}

/// The radios on which a cell last came into one interface's range. Each counts once, so that a
/// sender of ever new identities does not pass for a journey.
#[derive(Default)]
struct Arrivals {
    count: u64,
    /// With the count at each one's last arrival, the latest last.
    latest: ArrayVec<(Radio, u64), { SAME_PLACE.arrivals + 1 }>,
}

impl Arrivals {
    fn add(&mut self, radio: Radio) {
        self.count += 1;
        self.latest.retain(|(known, _)| *known != radio);
        if self.latest.is_full() {
            self.latest.remove(0);
        }
        self.latest.push((radio, self.count));
    }

    fn since(&self, count: u64) -> usize {
        self.latest.iter().filter(|(_, then)| *then > count).count()
    }
}

/// An identity on a radio.
#[derive(Clone)]
pub(super) struct User {
    pub name: (Plmn, CellId),
    /// The first frame of its latest turn.
    pub since: Place,
}

/// One identity has come back to a radio that another had taken.
pub(super) struct Turns {
    /// The one that was there first.
    pub resident: (Plmn, CellId),
    pub intruder: User,
}

struct Use {
    /// Those heard since the receiver last moved, in the order in which they first came.
    users: Vec<User>,
    /// Which of them was heard last, when, and the interface's count of arrivals then.
    current: usize,
    heard: Timestamp,
    arrivals: u64,
    /// For how long the radio can be silent, and still be in range.
    patience: Duration,
    /// Whether one of them has followed another closely.
    close: bool,
}

pub(super) struct Radios {
    uses: Recent<(u32, Radio), Use>,
    /// By interface.
    arrivals: Recent<u32, Arrivals>,
}

impl Default for Radios {
    fn default() -> Self {
        Self { uses: Recent::new(MAX_RADIOS), arrivals: Recent::new(MAX_INTERFACES) }
    }
}

impl Radios {
    /// Notes a SIB1 with these names, of which there is at least one. The networks that share a
    /// cell are one user.
    pub fn hear(
        &mut self,
        interface: u32,
        radio: Radio,
        names: &[(Plmn, CellId)],
        at: &Place,
    ) -> Option<Turns> {
        let user = || User { name: names[0], since: at.clone() };
        let arrivals = self.arrivals.entry(interface, Arrivals::default);
        let used = self.uses.entry((interface, radio), || {
            arrivals.add(radio);
            Use::new(user(), at.time, arrivals.count)
        });
        // Clocks and files can be out of order.
        let silence = at.time.since(used.heard).max(used.heard.since(at.time));
        let gap = Gap { arrivals: arrivals.since(used.arrivals), silence };
        let is_known = used.users.iter().any(|known| names.contains(&known.name));
        if silence > used.patience || !is_known {
            arrivals.add(radio);
        }
        let is_swept = is_known && silence <= SLOWEST_SWEEP;
        used.patience = if is_swept { OUT_OF_RANGE.max(silence * 3 / 2) } else { OUT_OF_RANGE };
        (used.heard, used.arrivals) = (at.time, arrivals.count);

        if !gap.is_within(SAME_PLACE) {
            *used = Use { patience: used.patience, ..Use::new(user(), at.time, arrivals.count) };
        }
        if names.contains(&used.users[used.current].name) {
            return None;
        }
        used.close |= gap.is_within(CLOSE_TURN);
        let Some(back) = used.users.iter().position(|known| names.contains(&known.name)) else {
            if used.users.len() == MAX_USERS {
                used.users.remove(1);
            }
            used.current = used.users.len();
            used.users.push(user());
            return None;
        };
        let intruder = used.users[if back == 0 { used.current } else { back }].clone();
        (used.current, used.users[back].since) = (back, at.clone());
        used.close.then(|| Turns { resident: used.users[0].name, intruder })
    }
}

impl Use {
    fn new(user: User, heard: Timestamp, arrivals: u64) -> Self {
        Self {
            users: vec![user],
            current: 0,
            heard,
            arrivals,
            patience: OUT_OF_RANGE,
            close: false,
        }
    }
}
