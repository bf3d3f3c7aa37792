//! The sockets of a relay: one at which UEs reach each gNB, and one toward it for each UE, since a
//! gNB tells its UEs apart by where they send from.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use fgauth_core::error::{Error, Result};
use foldhash::{HashMap, HashSet};
use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token};

use super::{Cause, Effects, Event, Fate, Filter, Link, Now, Route, Tap};
use crate::service::{Clock, TICK};

const MAX_LINKS: usize = 4096;
/// File descriptors that links leave free, so that no crowd keeps a new key or list from being read.
const SPARE_FILES: usize = 64;
/// How long a link outlasts its UE's last datagram. A UE sends a heartbeat every second.
const IDLE: Duration = Duration::from_secs(60);
const IDLE_WHEN_FULL: Duration = Duration::from_secs(3);
const TELL_AGAIN: Duration = Duration::from_secs(60);
const MAX_WAITING_EVENTS: usize = 4096;
const MAX_DATAGRAM_BYTES: usize = 1 << 16;

#[derive(Default, serde::Serialize)]
pub(crate) struct Counts {
    pub to_gnb: u64,
    pub to_ue: u64,
    pub dropped: BTreeMap<Cause, u64>,
    /// Events that nobody read in time.
    pub lost_records: u64,
}

struct Upstream {
    link: Link,
    socket: UdpSocket,
    heard: Instant,
}

pub(crate) struct Switch {
    poll: Poll,
    routes: Vec<Route>,
    /// For each route. A listener's token is its place here, and links count on from there.
    listeners: Vec<UdpSocket>,
    upstreams: HashMap<Token, Upstream>,
    tokens: HashMap<(usize, SocketAddr), Token>,
    next_token: usize,
    max_links: usize,
    clock: Clock,
    pub tap: Option<Tap>,
    effects: Effects,
    events: SyncSender<Event>,
    told: BTreeMap<(usize, Cause), Instant>,
    counts: Counts,
}

fn broken(cause: io::Error) -> Error {
    Error::input(format!("cannot wait for datagrams: {cause}"))
}

impl Switch {
    pub fn bind(routes: &[Route], clock: Clock) -> Result<(Self, Receiver<Event>)> {
        let poll = Poll::new().map_err(broken)?;
        let (mut routes, mut listeners) = (routes.to_vec(), Vec::new());
        for route in &mut routes {
            let listen = route.listen;
            let failed = |cause| {
                Error::input(format!("cannot listen on {listen}: {cause}"))
                    .hint("choose an address of this machine that no gNB or relay uses")
            };
            let mut socket = UdpSocket::bind(listen).map_err(failed)?;
            route.listen = socket.local_addr().map_err(failed)?;
            let token = Token(listeners.len());
            poll.registry().register(&mut socket, token, Interest::READABLE).map_err(broken)?;
            listeners.push(socket);
        }
        let files = crate::host::process::open_files();
        let (events, receiver) = mpsc::sync_channel(MAX_WAITING_EVENTS);
        let switch = Self {
            poll,
            next_token: routes.len(),
            max_links: MAX_LINKS.min(files.saturating_sub(SPARE_FILES + routes.len())),
            routes,
            listeners,
            upstreams: HashMap::default(),
            tokens: HashMap::default(),
            clock,
            tap: None,
            effects: Effects::default(),
            events,
            told: BTreeMap::new(),
            counts: Counts::default(),
        };
        Ok((switch, receiver))
    }

    /// With the ports that were taken.
    pub fn routes(&self) -> &[Route] {
        &self.routes
    }

    pub fn run(mut self, filter: &mut impl Filter, stop: impl Fn() -> bool) -> Result<Counts> {
        let (mut buffer, mut woken) = (vec![0; MAX_DATAGRAM_BYTES], Events::with_capacity(1024));
        // A socket is reported once and then read until it is empty, in turns with the others.
        let (mut ready, mut is_ready) = (VecDeque::new(), HashSet::default());
        let mut next_tick = Instant::now();
        while !stop() {
            if Instant::now() >= next_tick {
                self.tick(filter);
                next_tick = Instant::now() + TICK;
            }
            let wait = if ready.is_empty() { TICK } else { Duration::ZERO };
            match self.poll.poll(&mut woken, Some(wait)) {
                Err(cause) if cause.kind() != ErrorKind::Interrupted => return Err(broken(cause)),
                _ => ready
                    .extend(woken.iter().map(|it| it.token()).filter(|it| is_ready.insert(*it))),
            }
            ready.retain(|&token| {
                let may_have_more = match self.listeners.get(token.0) {
                    Some(_) => self.hear_ue(token.0, filter, &mut buffer),
                    None => self.hear_gnb(token, filter, &mut buffer),
                };
                if !may_have_more {
                    is_ready.remove(&token);
                }
                self.tell();
                may_have_more
            });
        }
        Ok(self.counts)
    }

    fn now(&self) -> Now {
        Now { wall: (self.clock)(), steady: Instant::now() }
    }

    /// Says whether more may be waiting.
    fn hear_ue(&mut self, route: usize, filter: &mut impl Filter, buffer: &mut [u8]) -> bool {
        let (length, ue) = match self.listeners[route].recv_from(buffer) {
            Ok(received) => received,
            Err(cause) => return cause.kind() != ErrorKind::WouldBlock,
        };
        let (datagram, now) = (&buffer[..length], self.now());
        let token = self.tokens.get(&(route, ue)).copied();
        let mut link = Link { route, ue, since: now.steady };
        if let Some(upstream) = token.and_then(|token| self.upstreams.get_mut(&token)) {
            (link, upstream.heard) = (upstream.link, now.steady);
        }
        let fate = filter.uplink(link, datagram, now, &mut self.effects);
        if let Some(datagram) = self.settle(link, &fate, datagram, now) {
            let sent = token.map_or_else(|| self.open(link), Ok).and_then(|token| {
                self.upstreams[&token].socket.send(datagram).map_err(|cause| cause_of(&cause))
            });
            match sent {
                Ok(_) => {
                    self.counts.to_gnb += 1;
                    if let Some(tap) = &self.tap {
                        tap.record(now.wall, ue, self.routes[route].listen, datagram);
                    }
                }
                Err(cause) => self.dropped(route, cause, now),
            }
        }
        true
    }

    /// Says whether more may be waiting.
    fn hear_gnb(&mut self, token: Token, filter: &mut impl Filter, buffer: &mut [u8]) -> bool {
        let Some(upstream) = self.upstreams.get(&token) else { return false };
        let (link, received) = (upstream.link, upstream.socket.recv_from(buffer));
        let (gnb, now) = (self.routes[link.route].gnb, self.now());
        match received {
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => return false,
            // This is how the system tells that an earlier datagram did not arrive.
            Err(cause) => self.dropped(link.route, cause_of(&cause), now),
            // The socket took datagrams from anywhere until it was connected.
            Ok((_, source)) if (source.ip(), source.port()) != (gnb.ip(), gnb.port()) => {}
            Ok((length, _)) => {
                let fate = filter.downlink(link, &buffer[..length], now, &mut self.effects);
                if let Some(datagram) = self.settle(link, &fate, &buffer[..length], now) {
                    self.send_to_ue(link, datagram, now);
                }
            }
        }
        true
    }

    /// Does what the filter asked for, and gives what is to be sent on.
    fn settle<'a>(
        &mut self,
        link: Link,
        fate: &'a Fate,
        datagram: &'a [u8],
        now: Now,
    ) -> Option<&'a [u8]> {
        for first in std::mem::take(&mut self.effects.to_ue) {
            self.send_to_ue(link, &first, now);
        }
        match fate {
            Fate::Pass => return Some(datagram),
            Fate::Replace(other) => return Some(other),
            Fate::Hold => {}
            Fate::Drop(cause) => self.dropped(link.route, *cause, now),
        }
        None
    }

    fn send_to_ue(&mut self, link: Link, datagram: &[u8], now: Now) {
        if self.listeners[link.route].send_to(datagram, link.ue).is_err() {
            return self.dropped(link.route, Cause::Unsent, now);
        }
        self.counts.to_ue += 1;
        if let Some(tap) = &self.tap {
            tap.record(now.wall, self.routes[link.route].listen, link.ue, datagram);
        }
    }

    fn open(&mut self, link: Link) -> std::result::Result<Token, Cause> {
        if self.upstreams.len() >= self.max_links {
            return Err(Cause::TooManyUes);
        }
        let (gnb, token) = (self.routes[link.route].gnb, Token(self.next_token));
        let any: IpAddr =
            if gnb.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
        let mut socket = UdpSocket::bind((any, 0).into()).map_err(|_| Cause::Unsent)?;
        socket.connect(gnb).map_err(|cause| cause_of(&cause))?;
        let registered = self.poll.registry().register(&mut socket, token, Interest::READABLE);
        registered.map_err(|_| Cause::Unsent)?;

        self.next_token += 1;
        self.tokens.insert((link.route, link.ue), token);
        self.upstreams.insert(token, Upstream { link, socket, heard: link.since });
        self.effects.events.push(Event::LinkUp(link));
        Ok(token)
    }

    fn tick(&mut self, filter: &mut impl Filter) {
        let now = self.now();
        let idle = if self.upstreams.len() >= self.max_links { IDLE_WHEN_FULL } else { IDLE };
        for (_, Upstream { link, .. }) in
            self.upstreams.extract_if(|_, upstream| now.steady >= upstream.heard + idle)
        {
            self.tokens.remove(&(link.route, link.ue));
            filter.forget(link);
            self.effects.events.push(Event::LinkDown(link));
        }
        filter.tick(now, &mut self.effects.events);
        self.tell();
    }

    fn dropped(&mut self, route: usize, cause: Cause, now: Now) {
        *self.counts.dropped.entry(cause).or_default() += 1;
        let is_news =
            self.told.get(&(route, cause)).is_none_or(|told| now.steady >= *told + TELL_AGAIN);
        // The guard tells of each cell that it refuses.
        if is_news && cause != Cause::NotAdmitted {
            self.told.insert((route, cause), now.steady);
            self.effects.events.push(Event::Dropped { route, cause });
        }
    }

    /// A log that nobody reads must not hold up the traffic.
    fn tell(&mut self) {
        for event in self.effects.events.drain(..) {
            self.counts.lost_records += u64::from(self.events.try_send(event).is_err());
        }
    }
}

fn cause_of(error: &io::Error) -> Cause {
    match error.kind() {
        ErrorKind::ConnectionRefused
        | ErrorKind::HostUnreachable
        | ErrorKind::NetworkUnreachable => Cause::Unreachable,
        _ => Cause::Unsent,
    }
}
