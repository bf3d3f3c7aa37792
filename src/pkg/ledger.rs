//! The ledger: records chained under a keyed hash, and a head that marks the last of them.

use fgauth_core::error::Error;
use fgauth_core::nr::CellId;
use fgauth_core::secret::MacKey;
use rusqlite::{OptionalExtension, Row, Transaction};

use super::cells::Cell;
use super::event::Event;
use super::state::State;
use super::store::{RESTORE, Store};
use super::{Failure, Result};
use crate::Timestamp;

/// HMAC-SHA-256, cut to 128 bits.
pub(super) type Mac = [u8; 16];

pub(super) fn tampered(what: impl std::fmt::Display) -> Failure {
    Error::input(format!("the PKG's ledger is not intact: {what}")).hint(RESTORE).into()
}

pub(crate) struct Record {
    /// Counted from 1, with no gaps but those that archiving leaves.
    pub n: i64,
    pub time: Timestamp,
    /// The event's `type`.
    pub(super) kind: String,
    body: String,
    /// The MAC of the record before.
    pub(super) prev: Mac,
    pub(super) mac: Mac,
}

impl Record {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        // A MAC of the wrong size is an edit like any other, and is left to be found as one.
        let mac = |column| row.get(column).unwrap_or_default();
        Ok(Self {
            n: row.get(0)?,
            time: Timestamp::from_nanos(row.get::<_, i64>(1)?.into()),
            kind: row.get(2)?,
            body: row.get(3)?,
            prev: mac(4),
            mac: mac(5),
        })
    }

    pub(super) fn insert(&self, store: &Store) -> Result<()> {
        let mut insert =
            store.db.prepare_cached("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)")?;
        insert.execute((
            self.n,
            self.time.nanos() as i64,
            &self.kind,
            &self.body,
            self.prev,
            self.mac,
        ))?;
        Ok(())
    }

    fn expected_mac(&self, key: &MacKey) -> Mac {
        let (time, kind_length) =
            ((self.time.nanos() as i64).to_be_bytes(), (self.kind.len() as u32).to_be_bytes());
        *key.tag(&[
            b"record",
            &self.n.to_be_bytes(),
            &time,
            &self.prev,
            &kind_length,
            self.kind.as_bytes(),
            self.body.as_bytes(),
        ])
    }

    pub(super) fn is_authentic(&self, key: &MacKey) -> bool {
        subtle::ConstantTimeEq::ct_eq(&self.mac[..], &self.expected_mac(key)).into()
    }

    pub fn event(&self) -> Result<Event> {
        serde_json::from_str(&self.body)
            .map_err(|_| tampered(format_args!("record {} cannot be read", self.n)))
    }
}

fn select(store: &Store, query: &str, mut visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
    store
        .db
        .prepare_cached(query)?
        .query_map([], Record::read)?
        .try_for_each(|record| visit(record?))
}

/// Hands `visit` every record, in order.
pub(super) fn all_records(store: &Store, visit: impl FnMut(Record) -> Result<()>) -> Result<()> {
    select(store, "SELECT * FROM records ORDER BY n", visit)
}

/// Hands `visit` the events of the records that an SQL `clause` picks among those that are not
/// keys. With `key`, each record has to be authentic.
pub(super) fn events(
    store: &Store,
    key: Option<&MacKey>,
    clause: &str,
    mut visit: impl FnMut(Timestamp, Event),
) -> Result<()> {
    select(
        store,
        &format!("SELECT * FROM records INDEXED BY events WHERE kind != 'key' AND {clause}"),
        |record| {
            if key.is_some_and(|key| !record.is_authentic(key)) {
                return Err(tampered(format_args!("record {} was edited", record.n)));
            }
            visit(record.time, record.event()?);
            Ok(())
        },
    )
}

/// The last record. Its own tag keeps anyone from cutting records off the end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Head {
    pub n: i64,
    pub time: Timestamp,
    pub mac: Mac,
}

impl Head {
    pub const EMPTY: Self = Self { n: 0, time: Timestamp::from_secs(0), mac: [0; 16] };

    pub fn of(record: &Record) -> Self {
        Self { n: record.n, time: record.time, mac: record.mac }
    }

    fn tag(&self, key: &MacKey) -> Mac {
        *key.tag(&[
            b"head",
            &self.n.to_be_bytes(),
            &(self.time.nanos() as i64).to_be_bytes(),
            &self.mac,
        ])
    }

    /// The stored head, unless it is missing or was edited.
    pub fn load(store: &Store, key: &MacKey) -> Result<Option<Self>> {
        let read = |row: &Row<'_>| {
            let head = Self {
                n: row.get(0)?,
                time: Timestamp::from_nanos(row.get::<_, i64>(1)?.into()),
                mac: row.get(2).unwrap_or_default(),
            };
            Ok((row.get(3) == Ok(head.tag(key))).then_some(head))
        };
        Ok(store.db.query_row("SELECT n, time, mac, tag FROM head", [], read).optional()?.flatten())
    }

    pub fn save(&self, store: &Store, key: &MacKey) -> Result<()> {
        store.db.execute(
            "INSERT OR REPLACE INTO head VALUES (1, ?, ?, ?, ?)",
            (self.n, self.time.nanos() as i64, self.mac, self.tag(key)),
        )?;
        Ok(())
    }
}

/// A change under way, with the write lock held. Unless it is committed, nothing of it stays.
pub(super) struct Ledger<'a> {
    transaction: Transaction<'a>,
    store: &'a Store,
    key: &'a MacKey,
    /// The last record from before the change.
    start: i64,
    pub head: Head,
    pub now: Timestamp,
    pub state: State,
}

impl<'a> Ledger<'a> {
    pub fn begin(store: &'a Store, key: &'a MacKey, now: Timestamp) -> Result<Self> {
        let transaction = store.write()?;
        let last = store.number("SELECT coalesce(max(n), 0) FROM records")?;
        let head = Head::load(store, key)?
            .filter(|head| head.n as u64 == last)
            .ok_or_else(|| tampered("its last records were removed or added"))?;
        Ok(Self {
            transaction,
            store,
            key,
            start: head.n,
            head,
            now: now.whole_millis(),
            state: State::load(store, Some(key))?,
        })
    }

    pub fn cell(&self, id: CellId) -> Result<Cell> {
        Cell::load(self.store, self.key, id)
    }

    /// The highest sequence number that a cell may have been given.
    pub fn last_seq(&self, cell: &Cell) -> u32 {
        cell.last_seq.max(self.state.seq_floor)
    }

    pub fn events(&self, clause: &str, mut visit: impl FnMut(Event)) -> Result<()> {
        events(self.store, Some(self.key), clause, |_, event| visit(event))
    }

    pub fn append(&mut self, event: &Event) -> Result<Record> {
        let body = serde_json::to_string(event).expect("an event is plain data");
        // The body opens with {"type":"KIND".
        let kind = body.split('"').nth(3).unwrap_or_default().to_owned();
        let mut record = Record {
            n: self.head.n + 1,
            time: self.now,
            kind,
            body,
            prev: self.head.mac,
            mac: Mac::default(),
        };
        record.mac = record.expected_mac(self.key);
        record.insert(self.store)?;
        for &id in event.cells() {
            let mut cell = self.cell(id)?;
            cell.apply(event);
            cell.save(self.store, self.key, id)?;
        }
        self.head = Head::of(&record);
        self.state.apply(self.now, event);
        Ok(record)
    }

    /// Makes the change durable.
    pub fn commit(self) -> Result<()> {
        if self.head.n != self.start {
            self.head.save(self.store, self.key)?;
        }
        Ok(self.transaction.commit()?)
    }
}
