//! What the ledger's records add up to for each cell, kept in a table so that issuing a key costs
//! the same however long the ledger is.

use std::collections::BTreeMap;
use std::time::Duration;

use fgauth_core::nr::CellId;
use fgauth_core::secret::MacKey;
use fgauth_core::sib1::Fingerprint;
use rusqlite::{OptionalExtension, Row};
use serde::{Deserialize, Serialize};

use super::Result;
use super::event::{Cause, Event};
use super::ledger::{Mac, tampered};
use super::store::Store;
use crate::Timestamp;

/// How many keys a station may fetch for one cell.
pub(super) const MAX_KEYS_IN_A_LIFETIME: usize = 20;
/// A key counts towards that for no longer than this. A station renews every five minutes however
/// long its keys last, and must not reach the limit by doing so.
const LONGEST_COUNTED: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cell {
    pub last_seq: u32,
    /// Whether it gets no keys until it is reinstated.
    pub barred: bool,
    /// Whether it has ever had a key outside a warrant.
    pub in_service: bool,
    /// The warrant that it is set aside for.
    pub warrant: Option<String>,
    /// Format version 1 did not keep it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latest: Option<Box<Latest>>,
}

/// A cell's newest key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Latest {
    pub seq: u32,
    pub key_id: u8,
    pub issued: Timestamp,
    pub expiry: Timestamp,
    pub revoked: bool,
    /// The station that fetched it, and its request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub station: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Fingerprint>,
    /// The Unix second until which each of the station's recent keys counts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    counted: Vec<i64>,
}

fn counts_until(issued: Timestamp, expiry: Timestamp) -> i64 {
    expiry.min(issued + LONGEST_COUNTED).secs()
}

impl Cell {
    /// The keys that count against one more from `now` until `expiry`. Those that would outlast it
    /// do not, so that a clock which has jumped back locks no station out.
    pub(super) fn counted_keys(
        &self,
        now: Timestamp,
        expiry: Timestamp,
    ) -> impl Iterator<Item = i64> {
        let span = now.secs() + 1..=counts_until(now, expiry);
        let counted = self.latest.iter().flat_map(|latest| &latest.counted);
        counted.copied().filter(move |until| span.contains(until))
    }

    /// Takes in an event that names this cell.
    pub fn apply(&mut self, time: Timestamp, event: &Event) {
        match event {
            &Event::Key { seq, expiry, key_id, request, ref warrant, ref station, .. } => {
                (self.last_seq, self.in_service) = (seq, self.in_service || warrant.is_none());
                let mut counted = Vec::new();
                if station.is_some() {
                    counted.extend(self.counted_keys(time, expiry));
                    counted.push(counts_until(time, expiry));
                }
                self.latest = Some(Box::new(Latest {
                    seq,
                    key_id,
                    issued: time,
                    expiry,
                    revoked: false,
                    station: station.clone(),
                    request: request.filter(|_| station.is_some()),
                    counted,
                }));
            }
            &Event::Revoke { cause, through_seq, .. } => {
                self.barred |= cause == Cause::Barred;
                if cause == Cause::StationRemoved {
                    self.last_seq = self.last_seq.max(through_seq);
                }
                if let Some(latest) = self.latest.as_mut().filter(|key| key.seq <= through_seq) {
                    latest.revoked = true;
                    latest.counted.clear();
                }
            }
            Event::Warrant(warrant) => self.warrant = Some(warrant.id.clone()),
            // One step at a time: first the bar is lifted, then the cell is released from its warrant.
            Event::Reinstate { .. } if self.barred => self.barred = false,
            Event::Reinstate { .. } => self.warrant = None,
            _ => {}
        }
    }

    /// `latest` is the text of that column. With none, this is the tag of format version 1.
    fn tag(&self, id: CellId, latest: Option<&str>, key: &MacKey) -> Mac {
        let flags = [self.barred.into(), self.in_service.into(), self.warrant.is_some().into()];
        let warrant = self.warrant.as_deref().unwrap_or_default().as_bytes();
        let (id, seq) = (id.value().to_be_bytes(), self.last_seq.to_be_bytes());
        match latest.map(str::as_bytes) {
            None => *key.tag(&[b"cell", &id, &seq, &flags, warrant]),
            Some(latest) => {
                let length = (latest.len() as u32).to_be_bytes();
                *key.tag(&[b"keyed-cell", &id, &seq, &flags, &length, latest, warrant])
            }
        }
    }

    /// The cell in a row, unless the row was edited. With no key, that goes unnoticed.
    fn read(row: &Row<'_>, key: Option<&MacKey>) -> Option<(CellId, Self)> {
        let id = CellId::new(row.get::<_, i64>(0).ok()? as u64)?;
        let latest: Option<String> = row.get(6).unwrap_or_default();
        let cell = Self {
            last_seq: row.get(1).ok()?,
            barred: row.get(2).ok()?,
            in_service: row.get(3).ok()?,
            warrant: row.get(4).ok()?,
            latest: latest.as_deref().map(serde_json::from_str).transpose().ok()?,
        };
        key.is_none_or(|key| row.get(5) == Ok(cell.tag(id, latest.as_deref(), key)))
            .then_some((id, cell))
    }

    pub(super) fn load(store: &Store, key: &MacKey, id: CellId) -> Result<Self> {
        let mut query = store.db.prepare_cached("SELECT * FROM cells WHERE cell = ?")?;
        match query
            .query_row([id.value() as i64], |row| Ok(Self::read(row, Some(key))))
            .optional()?
        {
            None => Ok(Self::default()),
            Some(Some((_, cell))) => Ok(cell),
            Some(None) => Err(tampered(format_args!("the state of cell {id} was edited"))),
        }
    }

    pub(super) fn save(&self, store: &Store, key: &MacKey, id: CellId) -> Result<()> {
        let latest = self.latest.as_ref().map(serde_json::to_string).transpose();
        let latest = latest.expect("it is plain data");
        let mut insert =
            store.db.prepare_cached("INSERT OR REPLACE INTO cells VALUES (?, ?, ?, ?, ?, ?, ?)")?;
        insert.execute((
            id.value() as i64,
            self.last_seq,
            self.barred,
            self.in_service,
            &self.warrant,
            self.tag(id, latest.as_deref(), key),
            &latest,
        ))?;
        Ok(())
    }

    /// Every row, unchecked.
    pub(super) fn glance_at_all(store: &Store) -> Result<BTreeMap<CellId, Self>> {
        match Self::load_all(store, None)? {
            (cells, 0) => Ok(cells),
            _ => Err(tampered("the state of a cell cannot be read")),
        }
    }

    /// The rows that are intact, and how many are not.
    pub(super) fn load_all(
        store: &Store,
        key: Option<&MacKey>,
    ) -> Result<(BTreeMap<CellId, Self>, usize)> {
        let rows: Vec<_> = store
            .db
            .prepare("SELECT * FROM cells")?
            .query_map([], |row| Ok(Self::read(row, key)))?
            .collect::<rusqlite::Result<_>>()?;
        let edited = rows.iter().filter(|row| row.is_none()).count();
        Ok((rows.into_iter().flatten().collect(), edited))
    }
}
