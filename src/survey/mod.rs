//! What a capture shows without any signature being checked: its cells, and what is odd about them.

mod findings;
mod inventory;

use std::collections::BTreeMap;

use fgauth_core::nr::{Arrival, CellId, Mib, Plmn, Radio};
use fgauth_core::secret::sha256;
use fgauth_core::sib1::block::GROWTH;
use fgauth_core::sib1::message::MAX_BYTES;
use fgauth_core::sib1::pairing::MibLog;
use fgauth_core::sib1::{Entry, Sib1};

pub(crate) use self::findings::{Check, Finding, tac_text};
pub(crate) use self::inventory::Inventory;
use crate::Timestamp;

/// Further cells are counted and not followed, unless the inventory lists them.
pub(crate) const MAX_CELLS: usize = 20_000;
/// How many of a cell's radios, and of its versions of SIB1, are kept.
const KEPT: usize = 4;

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

/// What has been seen of one cell.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct CellLog {
    pub latest: Sighting,
    pub radios: Vec<Radio>,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    pub sib1: u64,
    pub with_block: u64,
    /// The versions before the latest, the newest last.
    earlier_contents: Vec<[u8; 8]>,
    /// Each finding is made once for a cell.
    reported: Vec<Check>,
}

pub(crate) struct Survey<'a> {
    inventory: Option<&'a Inventory>,
    mibs: MibLog,
    cells: BTreeMap<(CellId, Plmn), CellLog>,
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
        let log = self.cells.get_mut(&(cell, plmn))?;
        let seen = Sighting { barred: Some(mib.barred()), ..log.latest };
        let found = findings::barring(log, &seen);
        log.latest = seen;
        log.report(found, plmn, cell).next()
    }

    /// Notes a SIB1, of which `sib1` is the walk.
    pub fn sib1(&mut self, arrival: Arrival, sib1: &Sib1, message: &[u8]) -> Vec<Finding> {
        let barred = self.mibs.sib1(arrival, sib1.entries()).certain().map(Mib::barred);
        let length = sib1.unsigned_length();
        let content = sha256(&[&sib1.without_block(message)[..length]]);
        let room = MAX_BYTES as i64 - (GROWTH + length) as i64;
        let (mut findings, mut named) = (Vec::<Finding>::new(), Vec::new());
        for &Entry { ref plmns, tac, cell, reserved, .. } in sib1.entries() {
            let seen = Sighting {
                tac,
                band: sib1.notes.band,
                radio: arrival.sender.radio(),
                barred,
                reserved,
                has_block: sib1.has_block(),
                room,
                content,
            };
            for &plmn in plmns {
                if named.contains(&(plmn, cell)) {
                    continue;
                }
                named.push((plmn, cell));
                for finding in self.sighting(plmn, cell, seen, arrival.time) {
                    // What is odd about a shared cell is said once, not for each of its networks.
                    if !findings.iter().any(|earlier| {
                        (earlier.check, earlier.cell) == (finding.check, finding.cell)
                    }) {
                        findings.push(finding);
                    }
                }
            }
        }
        findings
    }

    fn sighting(
        &mut self,
        plmn: Plmn,
        cell: CellId,
        seen: Sighting,
        now: Timestamp,
    ) -> Vec<Finding> {
        let listed = self.inventory.is_some_and(|inventory| inventory.lists(plmn, cell));
        if self.cells.len() >= MAX_CELLS && !listed && !self.cells.contains_key(&(cell, plmn)) {
            self.overflow += 1;
            return Vec::new();
        }
        let log = self.cells.entry((cell, plmn)).or_insert_with(|| CellLog {
            latest: seen,
            radios: Vec::new(),
            first_seen: now,
            last_seen: now,
            sib1: 0,
            with_block: 0,
            earlier_contents: Vec::new(),
            reported: Vec::new(),
        });
        let mut found: Vec<_> =
            findings::CHANGES.iter().filter_map(|check| check(log, &seen)).collect();
        found.extend(self.inventory.and_then(|inventory| inventory.check(plmn, cell, &seen)));
        log.add(seen, now);
        log.report(found, plmn, cell).collect()
    }

    /// Each cell with its networks. Networks that have always seen the same of a cell share a row.
    pub fn cells(&self) -> Vec<(CellId, Vec<Plmn>, &CellLog)> {
        let mut rows = Vec::<(CellId, Vec<Plmn>, &CellLog)>::new();
        for (&(cell, plmn), log) in &self.cells {
            match rows
                .iter_mut()
                .rev()
                .take_while(|row| row.0 == cell)
                .take(12)
                .find(|row| row.2 == log)
            {
                Some(row) => row.1.push(plmn),
                None => rows.push((cell, vec![plmn], log)),
            }
        }
        rows.sort_by_key(|(cell, plmns, _)| (plmns[0], *cell));
        rows
    }
}

impl CellLog {
    fn add(&mut self, seen: Sighting, now: Timestamp) {
        if seen.content != self.latest.content {
            self.earlier_contents.drain(..self.earlier_contents.len().saturating_sub(KEPT - 1));
            self.earlier_contents.push(self.latest.content);
        }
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
