//! The open connections: how long each may take, and which gives way to a new one.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv6Addr};
use std::time::{Duration, Instant};

use tokio::task::AbortHandle;

use crate::service::wire::PATIENCE;

const MAX_OPEN: usize = 256;
/// Connections that have shown no station's key.
const MAX_STRANGERS: usize = 32;
/// A connection is not pushed out before this, or a crowd of honest stations would cut off each
/// other's handshakes. The newcomer waits instead.
const GRACE: Duration = Duration::from_secs(1);

struct Open {
    origin: IpAddr,
    is_station: bool,
    /// Since when we have waited for the client. `None` while it waits for us.
    waiting: Option<Instant>,
    task: AbortHandle,
}

#[derive(Default)]
pub(super) struct Connections {
    /// By order of arrival.
    open: BTreeMap<u64, Open>,
    pub accepted: u64,
    pub evicted: u64,
    pub timed_out: u64,
    /// Whether a stranger was pushed out, and no station has come through since. Strangers then
    /// get no grace, so that a flood cannot make the stations behind it wait.
    is_flooded: bool,
    /// The address of the last stranger that was pushed out. It gets no grace until a station comes
    /// from there, however many come from elsewhere.
    suspect: Option<IpAddr>,
}

/// One host has a whole /64 of IPv6 addresses.
fn origin(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

impl Connections {
    pub fn count(&self) -> usize {
        self.open.len()
    }

    pub fn any_working(&self) -> bool {
        self.open.values().any(|open| open.waiting.is_none())
    }

    /// Says whether there is room for one more, after dropping another if need be.
    pub fn make_room(&mut self, now: Instant) -> bool {
        let mut strangers = BTreeMap::<IpAddr, usize>::new();
        for open in self.open.values().filter(|open| !open.is_station) {
            *strangers.entry(open.origin).or_default() += 1;
        }
        let too_many_strangers = strangers.values().sum::<usize>() >= MAX_STRANGERS;
        if !too_many_strangers && self.open.len() < MAX_OPEN {
            return true;
        }
        let mut waiting =
            self.open.iter().filter_map(|(id, open)| Some((*id, open, open.waiting?)));
        let victim = if too_many_strangers {
            let most = strangers.values().max();
            waiting.find(|(_, open, _)| !open.is_station && strangers.get(&open.origin) == most)
        } else {
            waiting.min_by_key(|(_, _, since)| *since)
        };
        let Some((id, &Open { origin, .. }, since)) = victim else { return false };
        let has_grace = !too_many_strangers || !(self.is_flooded || self.suspect == Some(origin));
        if has_grace && now < since + GRACE {
            return false;
        }
        if too_many_strangers {
            (self.is_flooded, self.suspect) = (true, Some(origin));
        }
        self.evicted += 1;
        self.close(id);
        true
    }

    /// `start` is given the new connection's number, and starts its task.
    pub fn add(&mut self, peer: IpAddr, now: Instant, start: impl FnOnce(u64) -> AbortHandle) {
        self.accepted += 1;
        let (origin, task) = (origin(peer), start(self.accepted));
        self.open
            .insert(self.accepted, Open { origin, is_station: false, waiting: Some(now), task });
    }

    pub fn recognise(&mut self, id: u64) {
        if let Some(open) = self.open.get_mut(&id) {
            (open.is_station, self.is_flooded) = (true, false);
            self.suspect.take_if(|suspect| *suspect == open.origin);
        }
    }

    pub fn set_waiting(&mut self, id: u64, since: Option<Instant>) {
        if let Some(open) = self.open.get_mut(&id) {
            open.waiting = since;
        }
    }

    pub fn close(&mut self, id: u64) {
        if let Some(open) = self.open.remove(&id) {
            open.task.abort();
        }
    }

    /// Drops those whose handshake or request is overdue, or that do not read their answer.
    pub fn drop_late(&mut self, now: Instant) {
        self.open.retain(|_, open| {
            let is_late = open.waiting.is_some_and(|since| now >= since + PATIENCE);
            if is_late {
                open.task.abort();
                self.timed_out += 1;
            }
            !is_late
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(connections: &mut Connections, peer: &str, now: Instant) {
        let task = |_| tokio::spawn(std::future::pending::<()>()).abort_handle();
        connections.add(peer.parse().unwrap(), now, task);
    }

    #[test]
    fn the_oldest_stranger_of_the_busiest_address_gives_way() {
        let runtime = crate::service::runtime().unwrap();
        let _inside = runtime.enter();
        let (mut connections, start) = (Connections::default(), Instant::now());
        add(&mut connections, "192.0.2.1", start);
        for host in 1..MAX_STRANGERS {
            add(&mut connections, &format!("2001:db8::{host}"), start);
        }
        assert!(!connections.make_room(start));
        // After the first has had its grace, the flood gets none.
        for _ in 0..100 {
            assert!(connections.make_room(start + GRACE));
            add(&mut connections, "2001:db8::1", start + GRACE);
        }
        assert_eq!(Vec::from_iter(connections.open.keys().take(2)), [&1, &102]);
        // Nor once a station has come through.
        connections.recognise(1);
        add(&mut connections, "2001:db8::1", start + GRACE);
        assert!(connections.make_room(start + GRACE));
    }

    #[test]
    fn the_longest_idle_station_gives_way_and_none_that_is_being_served() {
        let runtime = crate::service::runtime().unwrap();
        let _inside = runtime.enter();
        let (mut connections, start) = (Connections::default(), Instant::now());
        for id in 1..=MAX_OPEN as u64 {
            assert!(connections.make_room(start));
            add(&mut connections, "192.0.2.1", start);
            connections.recognise(id);
        }
        connections.set_waiting(1, None);
        connections.set_waiting(2, Some(start + GRACE));
        assert!(connections.make_room(start + GRACE));
        assert_eq!(Vec::from_iter(connections.open.keys().take(3)), [&1, &2, &4]);
        connections.drop_late(start + PATIENCE);
        assert_eq!(Vec::from_iter(connections.open.keys()), [&1, &2]);
    }
}
