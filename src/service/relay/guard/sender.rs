//! What the guard keeps for one gNB's token.

use std::net::SocketAddr;
use std::time::Instant;

use fgauth_core::nr::{CellId, Mib};
use fgauth_core::sib1::Verdict;
use foldhash::HashMap;

use super::Standing;
use crate::service::relay::Event;
use crate::service::relay::rls::Head;

pub(super) struct Sender {
    route: usize,
    pub head: Head,
    pub heard: Instant,
    /// The cell that its last SIB1 named.
    pub cell: Option<CellId>,
    standing: Option<Standing>,
    /// Its last SIB1, while it is admitted.
    pub proof: Option<Proof>,
    views: HashMap<SocketAddr, View>,
}

pub(super) struct Proof {
    pub message: Vec<u8>,
    pub mib: Option<Mib>,
    pub until: Instant,
}

/// One UE's view of a sender. Each UE gets its own copy of a broadcast, and only that counts for it.
#[derive(Default)]
pub(super) struct View {
    mib: Option<Mib>,
    /// That MIB's datagram, until a SIB1 passes.
    held: Option<Vec<u8>>,
    open_until: Option<Instant>,
    /// Whether the UE has a SIB1 of this sender, and so may camp on it.
    is_known: bool,
}

impl View {
    pub fn mib(&self) -> Option<Mib> {
        self.mib
    }

    pub fn hold(&mut self, mib: Mib, datagram: &[u8]) {
        (self.mib, self.held) = (Some(mib), Some(datagram.into()));
    }

    /// Gives the MIB that was held.
    pub fn open(&mut self, until: Instant) -> Option<Vec<u8>> {
        (self.open_until, self.is_known) = (Some(until), true);
        self.held.take()
    }

    pub fn is_open(&self, now: Instant) -> bool {
        self.open_until.is_some_and(|until| now < until)
    }
}

impl Sender {
    pub fn new(route: usize, head: Head, heard: Instant) -> Self {
        let views = HashMap::default();
        Self { route, head, heard, cell: None, standing: None, proof: None, views }
    }

    pub fn view(&mut self, ue: SocketAddr) -> &mut View {
        self.views.entry(ue).or_default()
    }

    pub fn forget(&mut self, ue: SocketAddr) {
        self.views.remove(&ue);
    }

    pub fn is_open_to(&self, ue: SocketAddr, now: Instant) -> bool {
        self.views.get(&ue).is_some_and(|view| view.is_open(now))
    }

    pub fn is_valid(&self) -> bool {
        matches!(self.standing, Some(Standing::Admitted { verdict: Verdict::Valid, .. }))
    }

    /// Whether it is admitted only because its verdict is allowed.
    pub fn is_fallback(&self) -> bool {
        self.proof.is_some() && !self.is_valid()
    }

    /// Whether a UE may be camping on it.
    pub fn is_in_use(&self) -> bool {
        self.views.values().any(|view| view.is_known)
    }

    pub fn note_known_to(&mut self, ue: SocketAddr) {
        if let Some(view) = self.views.get_mut(&ue) {
            view.is_known = true;
        }
    }

    /// Says, once, that the UE knows this sender and no longer should.
    pub fn take_back_from(&mut self, ue: SocketAddr, now: Instant) -> bool {
        let closed = self.views.get_mut(&ue).filter(|view| !view.is_open(now));
        closed.is_some_and(|view| std::mem::take(&mut view.is_known))
    }

    /// Takes a new standing, and tells of it if it is news. A refusal holds for every UE.
    pub fn settle(&mut self, cell: Option<CellId>, standing: Standing, events: &mut Vec<Event>) {
        if matches!(standing, Standing::Refused(_)) && self.proof.take().is_some() {
            self.views.values_mut().for_each(|view| view.open_until = None);
        }
        if self.cell != cell || !self.standing.as_ref().is_some_and(|old| old.is_like(&standing)) {
            let (route, token) = (self.route, self.head.token);
            events.push(Event::Cell { route, token, cell, standing: standing.clone() });
        }
        (self.cell, self.standing) = (cell, Some(standing));
    }
}
