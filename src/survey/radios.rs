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
/// A cell comes into range when it is new to its radio, or that was silent for this long.
const OUT_OF_RANGE: Duration = Duration::from_secs(30);
/// A scanner comes round to each cell at a steady pace, which may be as slow as this.
const SLOWEST_SWEEP: Duration = Duration::from_secs(5 * 60);
/// After a longer gap than this, the receiver may be anywhere. A phone that stays on its cell need
/// not read SIB1 again for three hours (TS 38.331 §5.2.2.2.1).
const SAME_PLACE: Gap = Gap { arrivals: 8, silence: Duration::from_secs(3 * 3600) };
/// One of the turns has to be as close as this.
const CLOSE_TURN: Gap = Gap { arrivals: 3, silence: Duration::from_secs(5 * 60) };
/// No journey goes back and forth between two sites in this many close turns.
const RALLY: u32 = 5;

type Name = (Plmn, CellId);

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

/// What one interface has lately heard.
#[derive(Default)]
struct Receiver {
    last_radio: Option<Radio>,
    /// How often a cell has come into its range.
    arrivals: u64,
    /// The radios on which that last happened, each with the count then. Each is there once, so
    /// that a sender of ever new identities does not pass for a journey.
    latest: ArrayVec<(Radio, u64), { SAME_PLACE.arrivals + 1 }>,
}

impl Receiver {
    fn add_arrival(&mut self, radio: Radio) {
        self.arrivals += 1;
        self.latest.retain(|(known, _)| *known != radio);
        if self.latest.is_full() {
            self.latest.remove(0);
        }
        self.latest.push((radio, self.arrivals));
    }

    fn arrivals_since(&self, count: u64) -> usize {
        self.latest.iter().filter(|(_, then)| *then > count).count()
    }
}

/// An identity on a radio.
#[derive(Clone)]
pub(super) struct User {
    pub name: Name,
    /// The first frame of its latest turn.
    pub since: Place,
    /// Users that seem to be within range of each other have one number.
    site: u64,
    /// Whether it has been heard since the receiver last surely moved.
    present: bool,
}

/// One identity has come back to a radio that another had taken.
pub(super) struct Turns {
    /// The one that was there first.
    pub resident: Name,
    pub intruder: User,
}

/// What one interface has heard on one radio.
struct Use {
    /// In the order in which they first came.
    users: Vec<User>,
    /// Which of them was heard last, when, and the interface's count of arrivals then.
    current: usize,
    heard: Timestamp,
    arrivals: u64,
    /// For how long the radio can be silent, and still be in range.
    patience: Duration,
    /// Whether one user of the present site has followed another closely.
    close: bool,
    /// The user before the current one, and how many close turns in a row the two have had.
    rally: Option<(Name, u32)>,
}

impl Use {
    fn new(name: Name, at: &Place, arrivals: u64) -> Self {
        Self {
            users: vec![User { name, since: at.clone(), site: arrivals, present: true }],
            current: 0,
            heard: at.time,
            arrivals,
            patience: OUT_OF_RANGE,
            close: false,
            rally: None,
        }
    }

    /// Makes room for a new user, and gives its index. The first of the present site is kept.
    fn admit(&mut self, user: User) -> usize {
        if self.users.len() == MAX_USERS {
            let resident = self.users.iter().position(|known| known.site == user.site);
            self.users.remove(usize::from(resident == Some(0)));
        }
        self.users.push(user);
        self.users.len() - 1
    }

    /// Hands the radio to a known user, who is `direct` if no other radio was heard in between.
    fn hand_back(&mut self, next: usize, gap: Gap, direct: bool) -> Option<Turns> {
        let (last, is_close) = (self.users[self.current].clone(), gap.is_within(CLOSE_TURN));
        let rally = match self.rally {
            Some((name, turns)) if is_close && name == self.users[next].name => turns + 1,
            _ => u32::from(is_close),
        };
        (self.current, self.rally) = (next, Some((last.name, rally.min(RALLY))));
        let back = &mut self.users[next];
        if is_close && direct || rally >= RALLY {
            back.site = last.site;
        }
        self.close = back.site == last.site && (self.close || is_close);
        if !(self.close && back.present) {
            return None;
        }
        let first = self.users.iter().position(|user| user.present && user.site == last.site)?;
        let intruder = if first == next { last } else { self.users[next].clone() };
        Some(Turns { resident: self.users[first].name, intruder })
    }
}

pub(super) struct Radios {
    uses: Recent<(u32, Radio), Use>,
    /// By interface.
    receivers: Recent<u32, Receiver>,
}

impl Default for Radios {
    fn default() -> Self {
        Self { uses: Recent::new(MAX_RADIOS), receivers: Recent::new(MAX_INTERFACES) }
    }
}

impl Radios {
    /// Notes a SIB1 with these names, of which there is at least one. The networks that share a
    /// cell are one user.
    pub fn hear(
        &mut self,
        interface: u32,
        radio: Radio,
        names: &[Name],
        at: &Place,
    ) -> Option<Turns> {
        let receiver = self.receivers.entry(interface, Receiver::default);
        let direct = receiver.last_radio.replace(radio) == Some(radio);
        let used = self.uses.entry((interface, radio), || {
            receiver.add_arrival(radio);
            Use::new(names[0], at, receiver.arrivals)
        });
        // Clocks and files can be out of order.
        let silence = at.time.since(used.heard).max(used.heard.since(at.time));
        let gap = Gap { arrivals: receiver.arrivals_since(used.arrivals), silence };
        if !gap.is_within(SAME_PLACE) {
            used.users.iter_mut().for_each(|user| user.present = false);
            used.close = false;
        }

        let User { name: last, site, present, .. } = used.users[used.current];
        let known = used.users.iter().position(|user| names.contains(&user.name));
        let is_local = known.is_some_and(|index| used.users[index].site == site);
        if silence > used.patience || !is_local {
            receiver.add_arrival(radio);
        }
        let is_swept = is_local && silence <= SLOWEST_SWEEP;
        used.patience = if is_swept { OUT_OF_RANGE.max(silence * 3 / 2) } else { OUT_OF_RANGE };
        (used.heard, used.arrivals) = (at.time, receiver.arrivals);

        let turns = match known {
            _ if present && names.contains(&last) => return None,
            Some(index) if index == used.current => None,
            Some(index) => used.hand_back(index, gap, direct),
            None => {
                let is_near = present && gap.arrivals <= CLOSE_TURN.arrivals;
                let site = if is_near { site } else { receiver.arrivals };
                used.current =
                    used.admit(User { name: names[0], since: at.clone(), site, present });
                used.close = is_near && (used.close || gap.is_within(CLOSE_TURN));
                used.rally = None;
                None
            }
        };
        let user = &mut used.users[used.current];
        (user.since, user.present) = (at.clone(), true);
        turns
    }
}
