//! What the ledger's records add up to for each cell, kept in a table so that issuing a key costs
//! the same however long the ledger is.

use std::collections::BTreeMap;

use fgauth_core::nr::CellId;
use fgauth_core::secret::MacKey;
use rusqlite::{OptionalExtension, Row};
use serde::{Deserialize, Serialize};

use super::Result;
use super::event::{Cause, Event};
use super::ledger::{Mac, tampered};
use super::store::Store;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cell {
    pub last_seq: u32,
    /// Whether it gets no keys until it is reinstated.
    pub barred: bool,
    /// Whether it has ever had a key outside a warrant.
    pub in_service: bool,
    /// The warrant that it is set aside for.
    pub warrant: Option<String>,
}

impl Cell {
    /// Takes in an event that names this cell.
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Key { seq, warrant, .. } => {
                (self.last_seq, self.in_service) = (*seq, self.in_service || warrant.is_none())
            }
            Event::Revoke { cause, .. } => self.barred |= *cause == Cause::Barred,
            Event::Warrant(warrant) => self.warrant = Some(warrant.id.clone()),
            // One step at a time: first the bar is lifted, then the cell is released from its warrant.
            Event::Reinstate { .. } if self.barred => self.barred = false,
            Event::Reinstate { .. } => self.warrant = None,
            _ => {}
        }
    }

    fn tag(&self, id: CellId, key: &MacKey) -> Mac {
        let flags = [self.barred.into(), self.in_service.into(), self.warrant.is_some().into()];
        let warrant = self.warrant.as_deref().unwrap_or_default().as_bytes();
        *key.tag(&[
            b"cell",
            &id.value().to_be_bytes(),
            &self.last_seq.to_be_bytes(),
            &flags,
            warrant,
        ])
    }

    /// The cell in a row, unless the row was edited.
    fn read(row: &Row<'_>, key: &MacKey) -> Option<(CellId, Self)> {
        let id = CellId::new(row.get::<_, i64>(0).ok()? as u64)?;
        let cell = Self {
            last_seq: row.get(1).ok()?,
            barred: row.get(2).ok()?,
            in_service: row.get(3).ok()?,
            warrant: row.get(4).ok()?,
        };
        (row.get(5) == Ok(cell.tag(id, key))).then_some((id, cell))
    }

    pub(super) fn load(store: &Store, key: &MacKey, id: CellId) -> Result<Self> {
        let mut query = store.db.prepare_cached("SELECT * FROM cells WHERE cell = ?")?;
        match query.query_row([id.value() as i64], |row| Ok(Self::read(row, key))).optional()? {
            None => Ok(Self::default()),
            Some(Some((_, cell))) => Ok(cell),
            Some(None) => Err(tampered(format_args!("the state of cell {id} was edited"))),
        }
    }

    pub(super) fn save(&self, store: &Store, key: &MacKey, id: CellId) -> Result<()> {
        let mut insert =
            store.db.prepare_cached("INSERT OR REPLACE INTO cells VALUES (?, ?, ?, ?, ?, ?)")?;
        insert.execute((
            id.value() as i64,
            self.last_seq,
            self.barred,
            self.in_service,
            &self.warrant,
            self.tag(id, key),
        ))?;
        Ok(())
    }

    /// The rows that are intact, and how many are not.
    pub(super) fn load_all(store: &Store, key: &MacKey) -> Result<(BTreeMap<CellId, Self>, usize)> {
        let rows: Vec<_> = store
            .db
            .prepare("SELECT * FROM cells")?
            .query_map([], |row| Ok(Self::read(row, key)))?
            .collect::<rusqlite::Result<_>>()?;
        let edited = rows.iter().filter(|row| row.is_none()).count();
        Ok((rows.into_iter().flatten().collect(), edited))
    }
}
