//! What a capture shows without any signature being checked: its cells, and what is odd about them.

mod findings;
mod inventory;

use std::collections::BTreeMap;
use std::fmt;

use fgauth_core::nr::{Arrival, CellId, Mib, Plmn, Radio};
use fgauth_core::secret::sha256;
use fgauth_core::sib1::block::GROWTH;
use fgauth_core::sib1::message::MAX_BYTES;
use fgauth_core::sib1::pairing::MibLog;
use fgauth_core::sib1::{NpnId, Sib1};

pub(crate) use self::findings::{Check, Finding, tac_text};
pub(crate) use self::inventory::Inventory;
use crate::Timestamp;

/// Further cells are counted and not followed, unless the inventory lists them.
pub(crate) const MAX_CELLS: usize = 20_000;
/// How many of a cell's radios, and of its versions of SIB1, are kept.
const KEPT: usize = 4;
/// For how many interfaces a cell's history is kept: those that began to hear it last.
const MAX_VIEWS: usize = 16;

/// A public network, or a non-public one within a PLMN.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Network {
    pub plmn: Plmn,
    pub npn: Option<NpnId>,
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.npn {
            None => write!(f, "{}", self.plmn),
            Some(NpnId::Nid(nid)) => write!(f, "{}/nid:{nid:011x}", self.plmn),
            Some(NpnId::Cag(cag)) => write!(f, "{}/cag:{cag:08x}", self.plmn),
        }
    }
}

/// What one SIB1 says of one cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sighting {
    pub tac: Option<u32>,
    pub band: Option<u16>,
    pub radio: Option<Radio>,
    /// From the MIB, where that is certainly this cell's.
    pub barred: Option<bool>,
    pub reserved: bool,
    pub has_block: bool,
    /// The bytes that are left in SIB1 with the block in it. Below zero, the block does not fit.
    pub room: i64,
    /// A hash of the message without its block.
    content: [u8; 8],
}

/// What one interface has seen of a cell. Each is a receiver of its own, with its own place and
/// clock, so a sighting is never held against another's.
#[derive(Clone, PartialEq, Eq)]
struct View {
    interface: u32,
    latest: Sighting,
    first_radio: Option<Radio>,
    /// The versions before the latest, the newest last.
    earlier_contents: Vec<[u8; 8]>,
}

/// What has been seen of one cell.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct CellLog {
    pub latest: Sighting,
    pub radios: Vec<Radio>,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    pub sib1: u64,
    pub with_block: u64,
    views: Vec<View>,
    /// Each finding is made once for a cell.
    reported: Vec<Check>,
}

pub(crate) struct Survey<'a> {
    inventory: Option<&'a Inventory>,
    mibs: MibLog,
    cells: BTreeMap<(CellId, Network), CellLog>,
    /// How often a cell was not followed for want of room.
    pub overflow: u64,
}

impl<'a> Survey<'a> {
    pub fn new(inventory: Option<&'a Inventory>) -> Self {
        Self { inventory, mibs: MibLog::default(), cells: BTreeMap::new(), overflow: 0 }
    }

    /// Notes a MIB. A cell that has barred itself may send no further SIB1, so this can find it out.
    pub fn mib(&mut self, arrival: Arrival, mib: Mib) -> Option<Finding> {
        self.mibs.mib(arrival, mib);
        let (plmn, cell) = self.mibs.cell_of(arrival)?;
        let log = self.cells.get_mut(&(cell, Network { plmn, npn: None }))?;
        log.latest.barred = Some(mib.barred());
        let view = log.views.iter_mut().find(|view| view.interface == arrival.interface)?;
        let seen = Sighting { barred: Some(mib.barred()), ..view.latest };
        let found = findings::barring(view, &seen);
        view.latest = seen;
        log.report(found, plmn, cell).next()
    }

    /// Notes a SIB1, of which `sib1` is the walk.
    pub fn sib1(&mut self, arrival: Arrival, sib1: &Sib1, message: &[u8]) -> Vec<Finding> {
        let barred = self.mibs.sib1(arrival, sib1.entries()).certain().map(Mib::barred);
        let length = sib1.unsigned_length();
        let content = sha256(&[&sib1.without_block(message)[..length]]);
        let room = MAX_BYTES as i64 - (GROWTH + length) as i64;
        let public = sib1.entries().iter().flat_map(|entry| {
            let name = |&plmn| (Network { plmn, npn: None }, entry.cell, entry.tac, entry.reserved);
            entry.plmns.iter().map(name)
        });
        let non_public = sib1.networks.npn.iter().map(|npn| {
            (Network { plmn: npn.plmn, npn: Some(npn.id) }, npn.cell, Some(npn.tac), npn.reserved)
        });
        let (band, radio, has_block) = (sib1.notes.band, arrival.sender.radio(), sib1.has_block());
        let (mut findings, mut named) = (Vec::<Finding>::new(), Vec::new());
        for (network, cell, tac, reserved) in public.chain(non_public) {
            if named.contains(&(network, cell)) {
                continue;
            }
            named.push((network, cell));
            let seen = Sighting { tac, band, radio, barred, reserved, has_block, room, content };
            for finding in self.sighting(network, cell, seen, arrival) {
                // What is odd about a shared cell is said once, not for each of its networks.
                if !findings.iter().any(|said| said.check == finding.check && said.cell == cell) {
                    findings.push(finding);
                }
            }
        }
        findings
    }

    fn sighting(
        &mut self,
        network: Network,
        cell: CellId,
        seen: Sighting,
        Arrival { interface, time: now, .. }: Arrival,
    ) -> Vec<Finding> {
        let plmn = network.plmn;
        let listed = self.inventory.is_some_and(|inventory| inventory.lists(plmn, cell));
        if self.cells.len() >= MAX_CELLS && !listed && !self.cells.contains_key(&(cell, network)) {
            self.overflow += 1;
            return Vec::new();
        }
        let log = self.cells.entry((cell, network)).or_insert_with(|| CellLog {
            latest: seen,
            radios: Vec::new(),
            first_seen: now,
            last_seen: now,
            sib1: 0,
            with_block: 0,
            views: Vec::new(),
            reported: Vec::new(),
        });
        let view = log.view(interface, seen);
        let mut found: Vec<_> =
            findings::CHANGES.iter().filter_map(|check| check(view, &seen)).collect();
        view.add(seen);
        found.extend(self.inventory.and_then(|inventory| inventory.check(plmn, cell, &seen)));
        log.add(seen, now);
        log.report(found, plmn, cell).collect()
    }

    /// Each cell with its networks. Networks that have always seen the same of a cell share a row.
    pub fn cells(&self) -> Vec<(CellId, Vec<Network>, &CellLog)> {
        let mut rows = Vec::<(CellId, Vec<Network>, &CellLog)>::new();
        for (&(cell, network), log) in &self.cells {
            match rows
                .iter_mut()
                .rev()
                .take_while(|row| row.0 == cell)
                .take(12)
                .find(|row| row.2 == log)
            {
                Some(row) => row.1.push(network),
                None => rows.push((cell, vec![network], log)),
            }
        }
        rows.sort_by_key(|(cell, networks, _)| (networks[0], *cell));
        rows
    }
}

impl View {
    fn add(&mut self, seen: Sighting) {
        if seen.content != self.latest.content {
            self.earlier_contents.drain(..self.earlier_contents.len().saturating_sub(KEPT - 1));
            self.earlier_contents.push(self.latest.content);
        }
        self.first_radio = self.first_radio.or(seen.radio);
        self.latest = Sighting { barred: seen.barred.or(self.latest.barred), ..seen };
    }
}

impl CellLog {
    /// What `interface` has seen, which is `seen` if it is new to the cell.
    fn view(&mut self, interface: u32, seen: Sighting) -> &mut View {
        if let Some(at) = self.views.iter().position(|view| view.interface == interface) {
            return &mut self.views[at];
        }
        self.views.drain(..self.views.len().saturating_sub(MAX_VIEWS - 1));
        // Most cells have one view.
        self.views.reserve_exact(1);
        self.views.push(View {
            interface,
            latest: seen,
            first_radio: None,
            earlier_contents: Vec::new(),
        });
        self.views.last_mut().expect("one was just added")
    }

    fn add(&mut self, seen: Sighting, now: Timestamp) {
        self.radios.extend(
            seen.radio.filter(|radio| self.radios.len() < KEPT && !self.radios.contains(radio)),
        );
        self.latest = Sighting { barred: seen.barred.or(self.latest.barred), ..seen };
        (self.first_seen, self.last_seen) = (self.first_seen.min(now), self.last_seen.max(now));
        self.sib1 += 1;
        self.with_block += u64::from(seen.has_block);
    }

    fn report(
        &mut self,
        found: impl IntoIterator<Item = (Check, String)>,
        plmn: Plmn,
        cell: CellId,
    ) -> impl Iterator<Item = Finding> {
        found.into_iter().filter_map(move |(check, detail)| {
            let new = !self.reported.contains(&check);
            self.reported.extend(new.then_some(check));
            new.then_some(Finding { check, plmn, cell, detail })
        })
    }
}
