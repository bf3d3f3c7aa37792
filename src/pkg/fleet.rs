//! The stations and the cells, as an operator looks them over.

use std::collections::BTreeMap;
use std::time::Duration;

use fgauth_core::nr::CellId;

use super::cells::{Cell, Latest};
use super::stations::{Roster, Station};
use super::{Pkg, Result};
use crate::Timestamp;

/// A station renews at half a key's life, and at least this often.
pub(crate) const LONGEST_RENEWAL: Duration = Duration::from_secs(300);

pub(crate) struct CellView {
    pub id: CellId,
    pub station: Option<String>,
    pub cell: Cell,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Health {
    Valid,
    /// The key is valid, and its station should have renewed it by now.
    Late,
    Expired,
    Revoked,
    Barred,
    NoKey,
    /// Only the number of its last key is known.
    Unknown,
}

impl Latest {
    /// Whether half as long again has passed as a station waits before it renews.
    fn is_late(&self, now: Timestamp) -> bool {
        let wait = (self.expiry.since(self.issued) / 2).min(LONGEST_RENEWAL);
        self.station.is_some() && now.since(self.issued) > wait + wait / 2
    }
}

impl CellView {
    /// Whether a new key is overdue. None is due for a cell that was taken out of service.
    pub fn has_stopped(&self, now: Timestamp) -> bool {
        let Some(key) = &self.cell.latest else { return false };
        let is_out_of_service = self.cell.barred || (key.revoked && self.station.is_none());
        !is_out_of_service && (key.expiry <= now || key.is_late(now))
    }

    /// `retired` says whether a PKG key is.
    pub fn health(&self, now: Timestamp, retired: impl Fn(u8) -> bool) -> Health {
        match &self.cell.latest {
            _ if self.cell.barred => Health::Barred,
            None if self.cell.in_service => Health::Unknown,
            None => Health::NoKey,
            Some(key) if key.revoked || retired(key.key_id) => Health::Revoked,
            Some(key) if key.expiry <= now => Health::Expired,
            Some(key) if key.is_late(now) => Health::Late,
            Some(_) => Health::Valid,
        }
    }
}

impl Pkg {
    /// `None` for a ledger of version 1, which has no stations.
    fn roster(&self) -> Result<Option<Roster<'_>>> {
        Ok(self.store.is_current()?.then_some(Roster { store: &self.store, key: None }))
    }

    /// Every station by name, with its cells.
    pub fn stations(&self) -> Result<Vec<(Station, Vec<CellId>)>> {
        let _snapshot = self.store.read()?;
        let Some(roster) = self.roster()? else { return Ok(Vec::new()) };
        let with_cells =
            |station: Station| roster.cells_of(&station.name).map(|own| (station, own));
        roster.all()?.into_iter().map(with_cells).collect()
    }

    /// Every cell that has a station or that a record names, in order.
    pub fn cells(&self) -> Result<Vec<CellView>> {
        let _snapshot = self.store.read()?;
        let mut cells = Cell::glance_at_all(&self.store)?;
        let mut stations = BTreeMap::new();
        if let Some(roster) = self.roster()? {
            for assignment in roster.assignments()? {
                cells.entry(assignment.post.cell).or_default();
                stations.insert(assignment.post.cell, assignment.station);
            }
        }
        let view = |(id, cell)| CellView { id, station: stations.remove(&id), cell };
        Ok(cells.into_iter().map(view).collect())
    }
}
