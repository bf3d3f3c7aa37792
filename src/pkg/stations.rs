//! What the ledger's records add up to for each base station, and which cells are its own. Both are
//! kept in tables, so that a request costs the same however many stations there are.

use std::collections::BTreeMap;
use std::fmt;

use fgauth_core::document::Hex;
use fgauth_core::duration::Span;
use fgauth_core::nr::{CellId, Radio};
use fgauth_core::secret::MacKey;
use fgauth_core::sib1::SignOptions;
use rusqlite::Params;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Result;
use super::event::Event;
use super::ledger::{Mac, tampered};
use super::store::Store;
use crate::Timestamp;

/// A row's `body` is JSON under the MAC in `tag`. The other columns only serve to find it.
pub(super) const SCHEMA: &str = "
    CREATE TABLE stations (name TEXT PRIMARY KEY, key BLOB UNIQUE, token BLOB UNIQUE,
        body TEXT NOT NULL, tag BLOB NOT NULL) STRICT;
    CREATE TABLE posts (cell INTEGER PRIMARY KEY, station TEXT NOT NULL,
        body TEXT NOT NULL, tag BLOB NOT NULL) STRICT;
    CREATE INDEX posts_by_station ON posts (station);";

/// The raw Ed25519 public key that a station makes its handshakes with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StationKey(pub [u8; 32]);

impl fmt::Display for StationKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Hex(self.0).fmt(f)
    }
}

/// A cell of a station, with what its keys say of its radio and window.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Post {
    pub cell: CellId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pci: Option<u16>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ssb_arfcn: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    window: Option<Span>,
}

impl Post {
    pub fn new(cell: CellId, SignOptions { radio, window, .. }: SignOptions) -> Self {
        let (pci, ssb_arfcn) = radio.map(|radio| (radio.pci(), radio.ssb_arfcn())).unzip();
        Self { cell, pci, ssb_arfcn, window: window.map(Span) }
    }

    pub(super) fn defaults(&self) -> SignOptions {
        let radio = self.pci.zip(self.ssb_arfcn).and_then(|(pci, arfcn)| Radio::new(pci, arfcn));
        SignOptions::new(None, radio, self.window.map(|window| window.0))
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Standing {
    /// It has to enrol.
    #[default]
    Waiting,
    Enrolled,
    /// By a restore, since it may have been removed after the backup.
    Suspended,
    Removed,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Station {
    pub name: String,
    pub standing: Standing,
    /// The last key that it enrolled with. It opens nothing unless the station is enrolled.
    pub key: Option<Hex<32>>,
    pub token: Option<Invitation>,
    /// The `station` record that gave it its cells.
    pub(super) record: i64,
}

/// What is known of a station's newest token.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Invitation {
    hash: Hex<32>,
    pub expiry: Timestamp,
    pub spent: bool,
    /// Whether another key tried it after it was spent.
    pub leaked: bool,
}

/// A post, and whose it is.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Assignment {
    pub station: String,
    /// The `station` record that made it.
    pub record: i64,
    pub post: Post,
}

impl Station {
    /// Takes in record `n`, which is about this station or is a restore.
    fn apply(&mut self, n: i64, event: &Event) {
        match event {
            Event::Station { station, token_hash, token_expiry, .. } => {
                let (hash, expiry) = (token_hash.clone(), *token_expiry);
                self.token = Some(Invitation { hash, expiry, spent: false, leaked: false });
                (self.name, self.record) = (station.clone(), n);
                if self.standing != Standing::Enrolled {
                    self.standing = Standing::Waiting;
                }
            }
            Event::Enrol { key, .. } => {
                (self.standing, self.key) = (Standing::Enrolled, Some(key.clone()));
                self.token.iter_mut().for_each(|token| token.spent = true);
            }
            Event::EnrolRefused { .. } => {
                self.token.iter_mut().for_each(|token| token.leaked = true)
            }
            Event::StationRemove { .. } => (self.standing, self.token) = (Standing::Removed, None),
            Event::Restore { suspended, .. } if suspended.binary_search(&self.name).is_ok() => {
                (self.standing, self.token) = (Standing::Suspended, None)
            }
            Event::Restore { .. } => _ = self.token.take_if(|token| !token.spent),
            _ => {}
        }
    }

    pub(super) fn has_key(&self, key: StationKey) -> bool {
        self.key.as_ref().is_some_and(|own| own.0 == key.0)
    }

    /// The columns `key` and `token`.
    fn handles(&self) -> (Option<[u8; 32]>, Option<[u8; 32]>) {
        (self.key.as_ref().map(|key| key.0), self.token.as_ref().map(|token| token.hash.0))
    }
}

/// The two tables. With no key, what they say is taken on trust.
#[derive(Clone, Copy)]
pub(super) struct Roster<'a> {
    pub store: &'a Store,
    pub key: Option<&'a MacKey>,
}

const STATION: &[u8] = b"station";
const POST: &[u8] = b"post";

impl Roster<'_> {
    /// `query` selects `body` and `tag`.
    fn rows<T: DeserializeOwned>(
        self,
        label: &[u8],
        query: &str,
        values: impl Params,
    ) -> Result<Vec<T>> {
        let mut query = self.store.db.prepare_cached(query)?;
        let (mut rows, mut found) = (query.query(values)?, Vec::new());
        while let Some(row) = rows.next()? {
            let body: String = row.get(0)?;
            let is_authentic =
                |key: &MacKey| row.get::<_, Mac>(1) == Ok(*key.tag(&[label, body.as_bytes()]));
            match serde_json::from_str(&body) {
                Ok(value) if self.key.is_none_or(is_authentic) => found.push(value),
                _ => return Err(tampered("the state of a station was edited")),
            }
        }
        Ok(found)
    }

    fn sealed(self, label: &[u8], value: &impl Serialize) -> (String, Mac) {
        let body = serde_json::to_string(value).expect("a row is plain data");
        let tag = *self.key.expect("only a ledger writes").tag(&[label, body.as_bytes()]);
        (body, tag)
    }

    /// By name.
    pub fn all(self) -> Result<Vec<Station>> {
        self.rows(STATION, "SELECT body, tag FROM stations ORDER BY name", [])
    }

    pub fn named(self, name: &str) -> Result<Option<Station>> {
        let found = self.rows(STATION, "SELECT body, tag FROM stations WHERE name = ?", [name])?;
        Ok(found.into_iter().find(|station: &Station| station.name == name))
    }

    pub fn with_key(self, key: StationKey) -> Result<Option<Station>> {
        let found = self.rows(STATION, "SELECT body, tag FROM stations WHERE key = ?", [key.0])?;
        Ok(found.into_iter().find(|station: &Station| station.has_key(key)))
    }

    pub fn with_token(self, hash: [u8; 32]) -> Result<Option<Station>> {
        let found = self.rows(STATION, "SELECT body, tag FROM stations WHERE token = ?", [hash])?;
        Ok(found.into_iter().find(|station: &Station| station.handles().1 == Some(hash)))
    }

    pub fn assignments(self) -> Result<Vec<Assignment>> {
        self.rows(POST, "SELECT body, tag FROM posts ORDER BY cell", [])
    }

    pub fn assignment(self, cell: CellId) -> Result<Option<Assignment>> {
        let query = "SELECT body, tag FROM posts WHERE cell = ?";
        let found = self.rows(POST, query, [cell.value() as i64])?;
        Ok(found.into_iter().find(|found: &Assignment| found.post.cell == cell))
    }

    /// In order.
    pub fn cells_of(self, name: &str) -> Result<Vec<CellId>> {
        let query = "SELECT body, tag FROM posts WHERE station = ? ORDER BY cell";
        let found = self.rows::<Assignment>(POST, query, [name])?.into_iter();
        Ok(found.filter(|found| found.station == name).map(|found| found.post.cell).collect())
    }

    fn save(self, station: &Station) -> Result<()> {
        let ((key, token), (body, tag)) = (station.handles(), self.sealed(STATION, station));
        let insert = "INSERT OR REPLACE INTO stations VALUES (?, ?, ?, ?, ?)";
        self.store.db.prepare_cached(insert)?.execute((&station.name, key, token, body, tag))?;
        Ok(())
    }

    /// Takes in record `n`, as [`Fleet::replay`] does in memory.
    pub fn note(self, n: i64, event: &Event) -> Result<()> {
        let changed = match (event, event.changed_station()) {
            (Event::Restore { .. }, _) => self.all()?,
            (_, Some(name)) => vec![self.named(name)?.unwrap_or_default()],
            _ => return Ok(()),
        };
        for mut station in changed {
            station.apply(n, event);
            self.save(&station)?;
        }
        let db = &self.store.db;
        if let Event::Station { station, .. } | Event::StationRemove { station, .. } = event {
            db.prepare_cached("DELETE FROM posts WHERE station = ?")?.execute([station])?;
        }
        if let Event::Station { station, cells, .. } = event {
            let mut insert =
                db.prepare_cached("INSERT OR REPLACE INTO posts VALUES (?, ?, ?, ?)")?;
            for &post in cells {
                let assignment = Assignment { station: station.clone(), record: n, post };
                let (body, tag) = self.sealed(POST, &assignment);
                insert.execute((post.cell.value() as i64, station, body, tag))?;
            }
        }
        Ok(())
    }
}

/// What the tables have to hold.
#[derive(Default)]
pub(super) struct Fleet {
    stations: BTreeMap<String, Station>,
    /// Each cell's last assignment, which may have been ended since.
    assignments: BTreeMap<CellId, Assignment>,
}

impl Fleet {
    pub fn replay(&mut self, n: i64, event: &Event) {
        if let Some(name) = event.changed_station() {
            self.stations.entry(name.into()).or_default().apply(n, event);
        }
        match event {
            Event::Restore { .. } => {
                self.stations.values_mut().for_each(|station| station.apply(n, event))
            }
            Event::Station { station, cells, .. } => {
                for &post in cells {
                    let assignment = Assignment { station: station.clone(), record: n, post };
                    self.assignments.insert(post.cell, assignment);
                }
            }
            _ => {}
        }
    }

    /// Whether the tables say just this, and each row is found where it is looked for.
    pub fn matches(&self, roster: Roster<'_>) -> Result<bool> {
        for station in self.stations.values() {
            let (key, token) = station.handles();
            let query = "SELECT 1 FROM stations WHERE name = ? AND key IS ? AND token IS ?";
            if !roster.store.db.prepare_cached(query)?.exists((&station.name, key, token))? {
                return Ok(false);
            }
        }
        let current = self.assignments.values().filter(|assignment| {
            let station = &self.stations[&assignment.station];
            station.record == assignment.record && station.standing != Standing::Removed
        });
        for Assignment { station, post, .. } in current.clone() {
            let query = "SELECT 1 FROM posts WHERE cell = ? AND station = ?";
            if !roster
                .store
                .db
                .prepare_cached(query)?
                .exists((post.cell.value() as i64, station))?
            {
                return Ok(false);
            }
        }
        Ok(roster.all()?.iter().eq(self.stations.values())
            && roster.assignments()?.iter().eq(current))
    }
}
