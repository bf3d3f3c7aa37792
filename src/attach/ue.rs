//! A UE's connections and legs, and the view of them that one PDU gets.

use fgauth_core::bounded::Recent;
use fgauth_core::nr::{Plmn, Sender};

use super::counts::Used;
use super::radio::{DrbLayout, Mode, Radio};
use super::row::{Algorithms, Finding, Layer, Reason, Row, Stratum, Verdict};
use super::suspects::UNPROVEN;
use super::{Event, Given, Mac, Place, RootKey, mobility};
use crate::capture::{Bearer, Direction};

const MAX_KEYS: usize = 4;
/// How many PDCP PDUs of a connection are known again, at least.
const REMEMBERED_PDUS: usize = 1 << 14;

/// A K_gNB that a connection may use.
pub(super) struct GnbKey {
    pub key: RootKey,
    pub origin: Origin,
}

/// The surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    Ngap,
    /// From a K_AMF and a COUNT that a MAC vouches for.
    Derived,
    Guessed,
}

/// One stay of a UE at a gNB. Its legs share all this.
pub(super) struct Connection {
    pub id: u64,
    pub released: bool,
    pub keys: Vec<GnbKey>,
    /// Why its keys may no longer be those.
    pub doubt: Option<Reason>,
    /// What any leg has seen of its configuration, for a leg that missed it.
    pub mode: Option<Mode>,
    pub layouts: Vec<(u8, DrbLayout)>,
    /// The PDCP PDUs that were counted, by fingerprint, each with the verdict on its MAC-I.
    pub pdus: Recent<u64, Option<Verdict>>,
    /// PDUs of which only some segments came.
    pub in_pieces: u64,
    used: Vec<((Bearer, Direction), Used)>,
}

impl Connection {
    pub fn new(id: u64) -> Self {
        let pdus = Recent::new(REMEMBERED_PDUS);
        let (keys, layouts, used) = Default::default();
        Self {
            id,
            released: false,
            keys,
            doubt: None,
            mode: None,
            layouts,
            pdus,
            in_pieces: 0,
            used,
        }
    }

    pub fn add_key(&mut self, key: RootKey, origin: Origin) {
        if let Some(known) = self.keys.iter_mut().find(|known| known.key.equals(&key)) {
            known.origin = known.origin.min(origin);
        } else {
            if origin == Origin::Ngap && self.keys.iter().any(|known| known.origin == origin) {
                self.doubt = Some(Reason::OtherKeys);
            }
            self.keys.truncate(MAX_KEYS - 1);
            self.keys.insert(0, GnbKey { key, origin });
        }
        self.keys.sort_by_key(|known| known.origin);
    }

    /// A new K_AMF is on its way, so no K_gNB from the old one is sure any more.
    pub fn outdate_keys(&mut self) {
        for known in self.keys.iter_mut().filter(|known| known.origin == Origin::Derived) {
            known.origin = Origin::Guessed;
        }
    }

    pub fn used(&mut self, bearer: Bearer, direction: Direction) -> &mut Used {
        let lane = (bearer, direction);
        let at = self.used.iter().position(|(known, _)| *known == lane).unwrap_or_else(|| {
            self.used.push((lane, Used::default()));
            self.used.len() - 1
        });
        &mut self.used[at].1
    }

    pub fn lost(&self) -> u64 {
        // One in pieces leaves a gap too, unless it was the last.
        self.in_pieces.max(self.used.iter().map(|(_, used)| used.lost()).sum())
    }

    /// Takes in what another leg had learnt, before it turned out to be of this connection.
    pub fn absorb(&mut self, other: Self) {
        for GnbKey { key, origin } in other.keys {
            self.add_key(key, origin);
        }
        self.doubt = self.doubt.or(other.doubt);
        self.released |= other.released;
        if self.used.is_empty() {
            (self.mode, self.layouts) = (other.mode, other.layouts);
            (self.pdus, self.used) = (other.pdus, other.used);
        }
    }
}

/// The number by which a capture knows a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Label {
    /// NGAP's two. Either end may not have given its own yet.
    Ngap {
        ran: Option<u32>,
        amf: Option<u64>,
    },
    Radio(u32),
}

/// What tells a leg from the others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Address {
    pub input: usize,
    pub sender: Sender,
    pub label: Label,
}

/// One connection, as one capture shows it.
pub(super) struct Leg {
    pub id: u64,
    pub address: Address,
    pub ue: u64,
    pub connection: u64,
    /// Whether it has carried no NAS message yet.
    pub silent: bool,
    pub nas: mobility::View,
    pub radio: Radio,
}

/// All that the handling of one PDU may read and change, but for the state of its own layer.
pub(super) struct Visit<'v, 'a> {
    pub at: Place,
    pub direction: Direction,
    pub given: &'a Given<'a>,
    /// The networks that the inputs' SIB1s name.
    pub broadcast: &'v [Plmn],
    pub row: &'v mut Row,
    pub connection: &'v mut Connection,
    pub events: &'v mut Vec<Event>,
}

impl Visit<'_, '_> {
    pub fn find(&mut self, finding: Finding) {
        if self.row.add_finding(self.at, &finding) {
            self.events.push(Event::Finding(self.at, finding));
        }
    }

    pub fn selected(&mut self, stratum: Stratum, algorithms: Algorithms) {
        match stratum {
            Stratum::Nas => self.row.nas = Some(algorithms),
            Stratum::Radio => self.row.rrc = Some(algorithms),
        }
        if algorithms.cipher == 0 {
            self.find(Finding::NullCiphering(stratum));
        }
        if algorithms.integrity == 0 {
            self.find(Finding::NullIntegrity(stratum));
        }
    }

    /// Counts a MAC, unless it has an `earlier` verdict, and gives the verdict that stands. `keys`
    /// stands for those under which it was checked.
    pub fn count(
        &mut self,
        layer: Layer,
        (keys, count): (u64, Option<u32>),
        verdict: Verdict,
        earlier: Option<Verdict>,
    ) -> Verdict {
        let stands = self.row.macs_mut(layer).count(verdict, earlier);
        let (at, direction, repeat) = (self.at, self.direction, earlier.is_some());
        let mac = Mac { at, supi: None, layer, direction, count, verdict: stands, repeat };
        if verdict == Verdict::Valid {
            if earlier == Some(UNPROVEN) {
                self.row.suspects.clear(&mac);
            }
            if let Some(suspect) = self.row.suspects.convict(keys) {
                self.events.push(self.row.settle(suspect));
            }
        }
        let is_held = verdict == UNPROVEN && !repeat && self.row.suspects.hold(keys, &mac);
        if !is_held {
            self.events.push(self.row.report(mac));
        }
        stands
    }
}

impl From<Direction> for crate::pdcp::Direction {
    fn from(direction: Direction) -> Self {
        match direction {
            Direction::Uplink => Self::Uplink,
            Direction::Downlink => Self::Downlink,
        }
    }
}
