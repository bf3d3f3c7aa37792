//! The UEs that are being followed, the ways to find each, and when to stop following one.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use foldhash::HashMap;

use super::mobility::{Mobility, View};
use super::radio::Radio;
use super::row::{Row, Verdict, add_once};
use super::ue::{Address, Connection, Label, Leg};
use super::{Event, Place, carried};

/// With more UEs than this, the oldest is dropped even if it is connected.
const MAX_UES: usize = 100_000;
/// An idle UE is kept in case it comes back: this many at least, or so many for each of the most
/// that were connected at once.
pub(super) const MIN_IDLE: usize = 2048;
const IDLE_FOR_EACH_CONNECTED: usize = 4;
/// What is kept of one UE.
const MAX_CONNECTIONS: usize = 8;
const MAX_LEGS: usize = 32;
const MAX_TOKENS: usize = 512;
const MAX_TMSIS: usize = 4;
/// Two UEs that open with the same bytes so close together are one, unless both are challenged.
const SAME_OPENING: Duration = Duration::from_secs(3);
const MAX_SAME_OPENING: usize = 8;

/// A message that no other UE or connection has, by which a second capture of it is known.
#[derive(Clone, Copy)]
pub(super) struct Token {
    pub ue: u64,
    pub connection: u64,
    pub verdict: Option<Verdict>,
}

pub(super) struct Ue<'a> {
    pub row: Row,
    pub mobility: Mobility<'a>,
    /// Whether anything was seen that is worth a row.
    pub has_spoken: bool,
    connections: Vec<Connection>,
    legs: Vec<Address>,
    tokens: VecDeque<u64>,
    tmsis: Vec<u64>,
    /// The fingerprint of its first message.
    opening: Option<u64>,
    /// Its place among the idle.
    idle: Option<u64>,
}

impl<'a> Ue<'a> {
    /// Its parts, with the connection of this number. One that was dropped is made anew.
    pub fn parts(&mut self, id: u64) -> (&mut Row, &mut Mobility<'a>, &mut Connection) {
        let at = self.connections.iter().position(|known| known.id == id).unwrap_or_else(|| {
            self.add_connection(Connection::new(id));
            self.connections.len() - 1
        });
        (&mut self.row, &mut self.mobility, &mut self.connections[at])
    }

    fn add_connection(&mut self, connection: Connection) {
        if self.connections.len() == MAX_CONNECTIONS {
            self.row.lost += self.connections.remove(0).lost();
        }
        self.connections.push(connection);
    }
}

/// The half of a label that outlasts a change of file or of address.
fn loosely(label: Label) -> Label {
    match label {
        Label::Ngap { amf, .. } => Label::Ngap { ran: None, amf },
        radio => radio,
    }
}

/// UEs, connections and legs are numbered from one sequence, so a lower number is an older one.
#[derive(Default)]
pub(super) struct Roster<'a> {
    serial: u64,
    ues: BTreeMap<u64, Box<Ue<'a>>>,
    /// All but the leg that has been taken out to work on.
    legs: HashMap<Address, Box<Leg>>,
    by_label: HashMap<Label, Address>,
    tokens: HashMap<u64, Token>,
    tmsis: HashMap<u64, u64>,
    openings: HashMap<u64, Vec<u64>>,
    /// The UEs with no connection, in the order in which they lost their last.
    idle: BTreeMap<u64, u64>,
    most_connected: usize,
}

impl<'a> Roster<'a> {
    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub fn ue(&mut self, id: u64) -> &mut Ue<'a> {
        self.ues.get_mut(&id).expect("legs and tokens go when their UE does")
    }

    /// The legs, the oldest first.
    pub fn legs(&self) -> impl Iterator<Item = &Leg> {
        let addresses = self.ues.values().flat_map(|ue| &ue.legs);
        addresses.filter_map(|address| self.legs.get(address)).map(|leg| &**leg)
    }

    pub fn has_leg(&self, address: &Address) -> bool {
        self.legs.contains_key(address)
    }

    pub fn take_leg(&mut self, address: &Address) -> Option<Box<Leg>> {
        self.legs.remove(address)
    }

    /// The latest leg with a label like this, in any input and from any sender.
    pub fn leg_like(&self, label: Label) -> Option<&Leg> {
        self.legs.get(self.by_label.get(&loosely(label))?).map(|leg| &**leg)
    }

    /// A leg of a new UE, until something ties it to a known one.
    pub fn new_leg(&mut self, address: Address, at: Place) -> Box<Leg> {
        let id = self.next_serial();
        let mut row = Row::new(at);
        row.connections = 1;
        let (mobility, legs, tokens, tmsis) = Default::default();
        let connections = vec![Connection::new(id)];
        let (opening, idle) = (None, None);
        let ue = Ue {
            row,
            mobility,
            has_spoken: false,
            connections,
            legs,
            tokens,
            tmsis,
            opening,
            idle,
        };
        self.ues.insert(id, Box::new(ue));
        let (nas, radio) = (View::default(), Radio::default());
        let mut leg =
            Box::new(Leg { id, address, ue: id, connection: id, silent: true, nas, radio });
        self.place(&mut leg, address);
        leg
    }

    /// Gives a leg that is in hand this address. One that had it has come to its end.
    pub fn place(&mut self, leg: &mut Leg, address: Address) {
        self.unlist(leg);
        if let Some(old) = self.legs.remove(&address) {
            self.unlist(&old);
            self.release(&old);
        }
        leg.address = address;
        let in_ngap = matches!(address.label, Label::Ngap { .. });
        leg.nas.witness = carried::fingerprint((address.input, in_ngap));
        if !matches!(address.label, Label::Ngap { amf: None, .. }) {
            self.by_label.insert(loosely(address.label), address);
        }
        let ue = self.ue(leg.ue);
        ue.legs.push(address);
        add_once(&mut ue.row.inputs, address.input);
        *(if in_ngap { &mut ue.row.in_ngap } else { &mut ue.row.on_radio }) = true;
    }

    /// Takes a leg that is in hand off the lists.
    pub fn unlist(&mut self, leg: &Leg) {
        self.ue(leg.ue).legs.retain(|address| *address != leg.address);
        self.forget_label(leg.address);
    }

    fn forget_label(&mut self, address: Address) {
        let label = loosely(address.label);
        if self.by_label.get(&label) == Some(&address) {
            self.by_label.remove(&label);
        }
    }

    pub fn put_back(&mut self, leg: Box<Leg>, at: Place) {
        let ue = self.ue(leg.ue);
        ue.row.last = at;
        let surplus: Vec<_> = ue.legs.drain(..ue.legs.len().saturating_sub(MAX_LEGS)).collect();
        self.legs.insert(leg.address, leg);
        for address in surplus {
            self.legs.remove(&address);
            self.forget_label(address);
        }
    }

    /// Counts a PDU of this leg that never became whole, unless another leg may have shown it.
    pub fn count_pieces(&mut self, address: &Address) {
        let Some(&Leg { id, ue, connection, .. }) = self.legs.get(address).map(|leg| &**leg) else {
            return;
        };
        let others = self.ues[&ue].legs.iter().filter_map(|address| self.legs.get(address));
        let is_shared = |other: &Leg| {
            other.id != id
                && other.connection == connection
                && matches!(other.address.label, Label::Radio(_))
        };
        if !others.into_iter().any(|other| is_shared(other)) {
            self.ue(ue).parts(connection).2.in_pieces += 1;
        }
    }

    /// The leg's connection has ended.
    pub fn release(&mut self, leg: &Leg) {
        self.ue(leg.ue).parts(leg.connection).2.released = true;
        self.review(leg.ue);
    }

    /// Moves a UE among the idle, or out of them.
    fn review(&mut self, id: u64) {
        let place = self.next_serial();
        let ue = self.ue(id);
        let is_idle = ue.connections.iter().all(|connection| connection.released);
        if let Some(old) = std::mem::replace(&mut ue.idle, is_idle.then_some(place)) {
            self.idle.remove(&old);
        }
        if is_idle {
            self.idle.insert(place, id);
        }
    }

    pub fn token(&self, fingerprint: u64) -> Option<Token> {
        self.tokens.get(&fingerprint).copied()
    }

    pub fn add_token(&mut self, leg: &Leg, fingerprint: u64, verdict: Option<Verdict>) {
        let token = Token { ue: leg.ue, connection: leg.connection, verdict };
        if self.tokens.insert(fingerprint, token).is_none_or(|old| old.ue != leg.ue) {
            let tokens = &mut self.ue(leg.ue).tokens;
            tokens.push_back(fingerprint);
            let surplus: Vec<_> = tokens.drain(..tokens.len().saturating_sub(MAX_TOKENS)).collect();
            self.forget_tokens(leg.ue, surplus);
        }
    }

    fn forget_tokens(&mut self, ue: u64, fingerprints: impl IntoIterator<Item = u64>) {
        for fingerprint in fingerprints {
            if self.token(fingerprint).is_some_and(|token| token.ue == ue) {
                self.tokens.remove(&fingerprint);
            }
        }
    }

    pub fn holder_of(&self, tmsi: u64) -> Option<u64> {
        self.tmsis.get(&tmsi).copied()
    }

    pub fn assign(&mut self, id: u64, tmsi: u64) {
        self.tmsis.insert(tmsi, id);
        let tmsis = &mut self.ue(id).tmsis;
        add_once(tmsis, tmsi);
        if tmsis.len() > MAX_TMSIS {
            let oldest = tmsis.remove(0);
            self.forget_tmsi(id, oldest);
        }
    }

    fn forget_tmsi(&mut self, ue: u64, tmsi: u64) {
        if self.holder_of(tmsi) == Some(ue) {
            self.tmsis.remove(&tmsi);
        }
    }

    /// Notes the first message of a UE, where that has nothing unique in it.
    pub fn opens_with(&mut self, id: u64, fingerprint: u64) {
        if self.ue(id).opening.is_none() {
            self.ue(id).opening = Some(fingerprint);
            let alike = self.openings.entry(fingerprint).or_default();
            if alike.len() == MAX_SAME_OPENING {
                alike.remove(0);
            }
            alike.push(id);
        }
    }

    /// Whether two UEs are known to be two, though they share a message. A MAC has only 32 bits,
    /// and some test cores give every UE the same challenge.
    pub fn are_distinct(&self, a: u64, b: u64, share_challenge: bool) -> bool {
        let (a, b) = (&self.ues[&a], &self.ues[&b]);
        let both_challenged = a.mobility.is_challenged() && b.mobility.is_challenged();
        let sucis = a.row.suci.as_ref().zip(b.row.suci.as_ref());
        sucis.is_some_and(|(a, b)| a != b) || both_challenged && !share_challenge
    }

    /// The leg in hand belongs to the UE `into`, and to this connection of it if one is named.
    pub fn tie(&mut self, leg: &mut Leg, into: u64, connection: Option<u64>) {
        if leg.ue != into {
            let from_start = self.ue(leg.ue).row.from_start;
            self.merge(leg.ue, into);
            leg.ue = into;
            self.ue(into).row.from_start |= from_start && connection.is_some();
        }
        if let Some(id) = connection.filter(|id| *id != leg.connection) {
            self.unite(into, leg.connection, id);
            leg.connection = id;
        }
    }

    /// Takes a UE off every list but those of its legs, tokens and 5G-TMSIs.
    fn remove(&mut self, id: u64) -> Box<Ue<'a>> {
        let ue = self.ues.remove(&id).expect("it is followed");
        if let Some(place) = ue.idle {
            self.idle.remove(&place);
        }
        if let Some(opening) = ue.opening
            && let Some(alike) = self.openings.get_mut(&opening)
        {
            alike.retain(|other| *other != id);
            if alike.is_empty() {
                self.openings.remove(&opening);
            }
        }
        ue
    }

    fn merge(&mut self, from: u64, into: u64) {
        let old = self.remove(from);
        for address in &old.legs {
            if let Some(leg) = self.legs.get_mut(address) {
                leg.ue = into;
            }
        }
        for fingerprint in &old.tokens {
            if let Some(token) = self.tokens.get_mut(fingerprint).filter(|token| token.ue == from) {
                token.ue = into;
            }
        }
        for &tmsi in &old.tmsis {
            if self.holder_of(tmsi) == Some(from) {
                self.assign(into, tmsi);
            }
        }
        let ue = self.ue(into);
        ue.row.absorb(old.row);
        ue.mobility.absorb(old.mobility);
        ue.has_spoken |= old.has_spoken;
        ue.legs.extend(old.legs);
        ue.tokens.extend(old.tokens);
        for connection in old.connections {
            ue.add_connection(connection);
        }
        self.review(into);
    }

    fn unite(&mut self, id: u64, from: u64, into: u64) {
        let ue = self.ues.get_mut(&id).expect("it is followed");
        if let Some(at) = ue.connections.iter().position(|known| known.id == from) {
            let old = ue.connections.remove(at);
            ue.parts(into).2.absorb(old);
            ue.row.connections = ue.row.connections.saturating_sub(1);
        }
        for address in &ue.legs {
            if let Some(leg) = self.legs.get_mut(address).filter(|leg| leg.connection == from) {
                leg.connection = into;
            }
        }
        for fingerprint in &ue.tokens {
            if let Some(token) =
                self.tokens.get_mut(fingerprint).filter(|token| token.connection == from)
            {
                token.connection = into;
            }
        }
        self.review(id);
    }

    /// Stops following the UEs for which there is no room.
    pub fn make_room(&mut self, events: &mut Vec<Event>) {
        self.most_connected = self.most_connected.max(self.ues.len() - self.idle.len());
        while self.idle.len() > MIN_IDLE.max(IDLE_FOR_EACH_CONNECTED * self.most_connected)
            || self.ues.len() > MAX_UES
        {
            let longest_idle = self.idle.values().next().or(self.ues.keys().next());
            let Some(&id) = longest_idle else { break };
            self.retire(id, events);
        }
    }

    /// Stops following the oldest UE, and says whether there was one.
    pub fn retire_oldest(&mut self, events: &mut Vec<Event>) -> bool {
        let oldest = self.ues.keys().next().copied();
        oldest.inspect(|&id| self.retire(id, events)).is_some()
    }

    /// Another UE that is this one in a second capture, though no token has tied them.
    fn twin(&self, id: u64) -> Option<u64> {
        let ue = &self.ues[&id];
        let is_twin = |other: &Ue<'_>| {
            let times = ue.row.first.time.zip(other.row.first.time);
            (ue.tokens.is_empty() || other.tokens.is_empty())
                && times.is_none_or(|(a, b)| a.max(b).since(a.min(b)) <= SAME_OPENING)
        };
        let alike = self.openings.get(&ue.opening?)?;
        alike.iter().copied().find(|other| *other != id && is_twin(&self.ues[other]))
    }

    fn retire(&mut self, id: u64, events: &mut Vec<Event>) {
        while let Some(twin) = self.twin(id) {
            let is_lesser = self.ue(id).tokens.is_empty() && !self.ue(twin).tokens.is_empty();
            let (from, into) = if is_lesser { (id, twin) } else { (twin, id) };
            self.merge(from, into);
            // The first connection of a UE has its number.
            self.unite(into, from, into);
            if is_lesser {
                return;
            }
        }
        let mut ue = self.remove(id);
        for address in ue.legs {
            self.legs.remove(&address);
            self.forget_label(address);
        }
        self.forget_tokens(id, ue.tokens);
        for tmsi in ue.tmsis {
            self.forget_tmsi(id, tmsi);
        }
        if ue.has_spoken {
            ue.row.lost += ue.connections.iter().map(Connection::lost).sum::<u64>();
            ue.mobility.conclude(&mut ue.row);
            ue.row.conclude(events);
            events.push(Event::Row(Box::new(ue.row)));
        }
    }
}
