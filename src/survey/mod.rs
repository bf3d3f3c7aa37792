//! What a capture shows without any signature being checked: its cells, and what is odd about them.

pub(crate) mod bands;
mod barring;
mod cell;
mod checks;
pub(crate) mod findings;
mod inventory;
mod lure;
mod radios;
mod version;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use fgauth_core::nr::{Arrival, CellId, Mib, Plmn, Radio};
use fgauth_core::sib1::pairing::MibLog;
use fgauth_core::sib1::{NpnId, Sib1};

pub(crate) use self::cell::{CellLog, Network, Sighting, tacs_text};
use self::cell::{Tacs, View};
use self::findings::{BARRING_FLIPS, LURE, RADIO_SHARED, SIB1_ALTERNATES};
pub(crate) use self::findings::{Change, Check, Finding, Place, Severity};
pub(crate) use self::inventory::Inventory;
use self::lure::Norm;
use self::radios::{Radios, Turns};
pub(crate) use self::version::FieldChange;
use self::version::{Version, Versions};
use crate::Timestamp;

/// Further cells are counted and not followed, unless the inventory lists them.
pub(crate) const MAX_CELLS: usize = 20_000;
/// Further changes of a cell's SIB1 are counted, and not told.
pub(crate) const MAX_CHANGES: u64 = 16;
/// For how many interfaces a cell's history is kept: those that began to hear it last.
const MAX_VIEWS: usize = 16;
/// With this many histories in all, a cell gets a new one only in place of an old one.
const MAX_VIEWS_IN_ALL: usize = 4 * MAX_CELLS;
/// TS 38.331 §6.4, maxPLMN: the networks that can share a cell.
const MAX_NETWORKS: usize = 12;

/// A cell, with the networks that have seen the same of it.
pub(crate) type Row<'a> = (CellId, Vec<Network>, &'a CellLog);

/// What one SIB1 has shown.
#[derive(Default)]
pub(crate) struct News {
    pub change: Option<Change>,
    pub findings: Vec<Finding>,
}

impl News {
    /// What is odd about a shared cell is said once, not for each of its networks.
    fn add(&mut self, finding: Finding) {
        let said = |it: &Finding| it.check == finding.check && it.cell == finding.cell;
        if !self.findings.iter().any(said) {
            self.findings.push(finding);
        }
    }
}

pub(crate) struct Survey<'a> {
    inventory: Option<&'a Inventory>,
    /// How soon a finding may be made again for a cell, if ever.
    interval: Option<Duration>,
    file: Arc<str>,
    mibs: MibLog,
    radios: Radios,
    versions: Versions,
    cells: BTreeMap<(CellId, Network), CellLog>,
    views: usize,
    /// How many SIB1s there have been: in all, before this input, and before the last review.
    count: u64,
    opened_at: u64,
    reviewed_at: u64,
    /// How often a cell was not followed for want of room.
    pub overflow: u64,
}

impl<'a> Survey<'a> {
    /// A survey that makes each finding once for a cell.
    pub fn new(inventory: Option<&'a Inventory>) -> Self {
        Self {
            inventory,
            interval: None,
            file: "".into(),
            mibs: MibLog::default(),
            radios: Radios::default(),
            versions: Versions::default(),
            cells: BTreeMap::new(),
            views: 0,
            count: 0,
            opened_at: 0,
            reviewed_at: 0,
            overflow: 0,
        }
    }

    /// Makes a finding again when its cause is seen again, at most once in `interval` for a cell.
    pub fn repeating(self, interval: Duration) -> Self {
        Self { interval: Some(interval), ..self }
    }

    /// Names the input that the following frames are from.
    pub fn open(&mut self, file: &str) {
        (self.file, self.opened_at) = (file.into(), self.count);
    }

    /// Drops the cells that have not been heard since `before`, which makes room for others.
    pub fn forget(&mut self, before: Timestamp) {
        self.cells.retain(|_, log| log.last_seen >= before);
        self.views = self.cells.values().map(|log| log.views.len()).sum();
    }

    fn place(&self, arrival: Arrival, frame: u64) -> Place {
        Place { file: Arc::clone(&self.file), frame, time: arrival.time }
    }

    /// Notes a MIB. A cell that has barred itself may send no further SIB1, so this can find it out.
    pub fn mib(&mut self, arrival: Arrival, frame: u64, mib: Mib) -> Option<Finding> {
        self.mibs.mib(arrival, mib);
        let (plmn, cell) = self.mibs.cell_of(arrival)?;
        let network = Network { plmn, npn: None };
        let (log, barred) = (self.cells.get_mut(&(cell, network))?, Some(mib.barred()));
        log.latest.barred = barred;
        let view = log.views.iter_mut().find(|view| view.interface == arrival.interface)?;
        let was = std::mem::replace(&mut view.latest.barred, barred);
        let detail = checks::mib_barring(was, barred)?;
        self.report(BARRING_FLIPS, network, cell, detail.into(), self.place(arrival, frame))
    }

    /// Notes a SIB1, of which `sib1` is the walk.
    pub fn sib1(&mut self, arrival: Arrival, frame: u64, sib1: &Sib1, message: &[u8]) -> News {
        self.count += 1;
        let at = self.place(arrival, frame);
        let barred = self.mibs.sib1(arrival, sib1.entries()).certain().map(Mib::barred);
        let (radio, length) = (arrival.sender.radio(), sib1.unsigned_length());
        let (mut news, mut version) = (News::default(), None);
        for Name { network, cell, tacs, reserved, index } in names(sib1) {
            let known = self.cells.get(&(cell, network));
            if known.is_none() && !self.has_room(network.plmn, cell) {
                self.overflow += 1;
                continue;
            }
            if known.is_some_and(|log| log.last_number == self.count) {
                // The message names it twice.
                continue;
            }
            let version: &Arc<Version> = version.get_or_insert_with(|| {
                let unsigned = &sib1.without_block(message)[..length];
                match known {
                    Some(log) if log.latest.version.is(unsigned) => Arc::clone(&log.latest.version),
                    _ => self.versions.get(unsigned),
                }
            });
            let seen = Sighting {
                tacs,
                band: sib1.notes.band,
                radio,
                barred,
                reserved,
                has_block: sib1.has_block(),
                length,
                index,
                version: Arc::clone(version),
            };
            self.sighting(network, cell, &seen, arrival.interface, &at, &mut news);
        }
        // An ARFCN of zero is a log's blank, which any cell may get.
        if let Some(radio) = radio.filter(|radio| radio.ssb_arfcn() != 0)
            && let Some(turns) =
                self.radios.hear(arrival.interface, radio, &sib1.networks.names, &at)
        {
            news.findings.extend(self.radio_shared(radio, turns, at));
        }
        news
    }

    /// Whether a new cell can be followed. Those of the inventory are never crowded out.
    fn has_room(&self, plmn: Plmn, cell: CellId) -> bool {
        if self.cells.len() < MAX_CELLS {
            return true;
        }
        let Some(inventory) = self.inventory else { return false };
        // A row with no PLMN stands for any network, so a flood of those needs a bound of its own.
        let lowest = Network { plmn: Plmn { mcc: 0, mnc: 0, long_mnc: false }, npn: None };
        let mut followed = self.cells.range((cell, lowest)..).take_while(|(key, _)| key.0 == cell);
        inventory.lists(Some(plmn), cell)
            || inventory.lists(None, cell) && followed.nth(MAX_NETWORKS - 1).is_none()
    }

    fn sighting(
        &mut self,
        network: Network,
        cell: CellId,
        seen: &Sighting,
        interface: u32,
        at: &Place,
        news: &mut News,
    ) {
        let (plmn, number) = (network.plmn, self.count);
        let log = self.cells.entry((cell, network)).or_insert_with(|| CellLog::new(seen, at));
        let slot = log.views.iter().position(|view| view.interface == interface);
        let slot = slot.unwrap_or_else(|| {
            let full = log.views.len() == MAX_VIEWS || self.views >= MAX_VIEWS_IN_ALL;
            if full && !log.views.is_empty() {
                log.views.remove(0);
            } else {
                self.views += 1;
            }
            // Most cells have one view.
            log.views.reserve_exact(1);
            log.views.push(View::new(interface, seen, at, number));
            log.views.len() - 1
        });
        let view = &mut log.views[slot];
        let fields = || seen.version.changes_from(&view.latest.version);

        if view.differs(seen) {
            let returns = view.returns_to(seen);
            log.changes += u64::from(!returns);
            // Each new SIB1 is told as it comes, and as it first goes unless a finding tells that.
            let is_news = !returns
                || view.is_new && !log.reported.is_due(SIB1_ALTERNATES, at.time, self.interval);
            if is_news && log.changes <= MAX_CHANGES && news.change.is_none() {
                let (at, earlier) = (at.clone(), view.since.clone());
                news.change = Some(Change { plmn, cell, at, earlier, fields: fields(), returns });
            }
        }
        for (check, test) in checks::ALL {
            if log.reported.is_due(check, at.time, self.interval)
                && let Some(detail) = test(view, seen, at)
            {
                log.reported.add(check, at.time);
                let mut finding = Finding::new(check, plmn, cell, detail, at.clone());
                if view.differs(seen) {
                    (finding.earlier, finding.fields) = (Some(view.since.clone()), fields());
                }
                news.add(finding);
            }
        }
        if let Some((check, detail)) = self.inventory.and_then(|it| it.check(plmn, cell, seen))
            && log.reported.is_due(check, at.time, self.interval)
        {
            log.reported.add(check, at.time);
            news.add(Finding::new(check, plmn, cell, detail, at.clone()));
        }
        view.add(seen, at, number);
        log.add(seen, at.time, number);
    }

    fn radio_shared(&mut self, radio: Radio, turns: Turns, at: Place) -> Option<Finding> {
        let Turns { resident: (resident_plmn, resident), intruder } = turns;
        let (plmn, cell) = intruder.name;
        let network = Network { plmn, npn: None };
        // An intruder that found no room in a flood is reported under the cell that it displaced.
        let (network, cell, (other_plmn, other), who) = if self.cells.contains_key(&(cell, network))
        {
            (network, cell, (resident_plmn, resident), "its")
        } else {
            (Network { plmn: resident_plmn, npn: None }, resident, (plmn, cell), "that cell's")
        };
        let came = intruder.since.cited_from(&at);
        let detail = format!(
            "it takes turns with cell {other} of {other_plmn} as {radio}; {who} turn began in {came}"
        );
        let finding = self.report(RADIO_SHARED, network, cell, detail, at)?;
        Some(Finding { earlier: Some(intruder.since), ..finding })
    }

    /// The finding, if the cell is followed and the finding is due.
    fn report(
        &mut self,
        check: Check,
        network: Network,
        cell: CellId,
        detail: String,
        at: Place,
    ) -> Option<Finding> {
        let log = self.cells.get_mut(&(cell, network))?;
        let now = if check == LURE { log.last_seen } else { at.time };
        if !log.reported.is_due(check, now, self.interval) {
            return None;
        }
        log.reported.add(check, now);
        Some(Finding::new(check, network.plmn, cell, detail, at))
    }

    /// Holds each cell against the others of its network, which is the surer the more there have
    /// been. A finding's place is the frame in which its cause first showed.
    pub fn review(&mut self) -> Vec<Finding> {
        let reviewed_at = std::mem::replace(&mut self.reviewed_at, self.count);
        let mut groups = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        for (&(cell, network), log) in &self.cells {
            for view in &log.views {
                let (cells, poses) = groups.entry((network, view.interface)).or_default();
                cells.push(cell);
                poses.push(&view.pose);
            }
        }
        let mut lures = Vec::new();
        for ((network, _), (cells, poses)) in groups {
            let norm = Norm::of(&poses);
            for (cell, pose) in cells.into_iter().zip(poses) {
                // A lure may show as one only after it has gone. It recurs only while it is heard.
                let made = self.cells[&(cell, network)].reported.has(LURE);
                if (!made || pose.last > reviewed_at)
                    && let Some(detail) = norm.judge(pose)
                {
                    lures.push((pose.first, cell, network, detail, pose.since.clone()));
                }
            }
        }
        lures.sort_by_key(|&(first, cell, network, ..)| (first, cell, network));
        let mut findings = Vec::<Finding>::new();
        for (_, cell, network, detail, at) in lures {
            let said = findings.last().is_some_and(|last| last.cell == cell && last.at == at);
            findings.extend(self.report(LURE, network, cell, detail, at).filter(|_| !said));
        }
        findings
    }

    /// Each cell with its networks. Networks that have always seen the same of a cell share a row.
    pub fn cells(&self) -> Vec<Row<'_>> {
        let mut rows = Vec::<Row<'_>>::new();
        for (&(cell, network), log) in &self.cells {
            let same_cell = rows.iter_mut().rev().take_while(|row| row.0 == cell);
            match same_cell.take(MAX_NETWORKS).find(|row| row.2.reads_like(log)) {
                Some(row) => row.1.push(network),
                None => rows.push((cell, vec![network], log)),
            }
        }
        rows.sort_by_key(|(cell, networks, _)| (networks[0], *cell));
        rows
    }

    /// How many of the rows of [`Self::cells`] were heard in the present input.
    pub fn cells_in_input(&self) -> usize {
        self.cells().iter().filter(|(.., log)| log.last_number > self.opened_at).count()
    }
}

/// What a SIB1's lists say of one network.
struct Name {
    network: Network,
    cell: CellId,
    tacs: Tacs,
    reserved: bool,
    index: u16,
}

/// The public networks and then the others, numbered as TS 38.331 does in `CellAccessRelatedInfo`.
fn names(sib1: &Sib1) -> Vec<Name> {
    let mut names = Vec::<Name>::new();
    for entry in sib1.entries() {
        let mut tacs = Tacs::from_iter(entry.tacs().iter().copied());
        tacs.sort_unstable();
        for &plmn in &entry.plmns {
            let (network, index) = (Network { plmn, npn: None }, names.len() as u16 + 1);
            let (cell, reserved) = (entry.cell, entry.reserved);
            names.push(Name { network, cell, tacs: tacs.clone(), reserved, index });
        }
    }
    let is_group = |network: Network| matches!(network.npn, Some(NpnId::Cag(_)));
    for npn in &sib1.networks.npn {
        let (network, cell) = (Network { plmn: npn.plmn, npn: Some(npn.id) }, npn.cell);
        let last = names.last().expect("a SIB1 has an entry");
        // The closed access groups of one PLMN share a number.
        let shares = is_group(network)
            && is_group(last.network)
            && (last.network.plmn, last.cell) == (npn.plmn, cell);
        let (index, tacs) = (last.index + u16::from(!shares), Tacs::from_iter([npn.tac]));
        names.push(Name { network, cell, tacs, reserved: npn.reserved, index });
    }
    names
}
