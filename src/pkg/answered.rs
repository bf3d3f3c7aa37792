//! The requests that each cell's keys were made for. A leaked key and its response give a request's
//! secret away, so the request is remembered after the records of its keys have been archived.

use std::collections::BTreeMap;

use fgauth_core::nr::CellId;
use fgauth_core::sib1::Fingerprint;
use rusqlite::OptionalExtension;

use super::Result;
use super::event::Event;
use super::store::Store;

/// Each request, under the cell and the sequence number of the first key in a run that answers it.
pub(super) type Answered = BTreeMap<(CellId, u32), Fingerprint>;

/// The request that an event answers. Those of stations are not remembered: each is used once, and
/// its secret is then deleted.
pub(super) fn by(event: &Event) -> Option<(CellId, u32, Fingerprint)> {
    match *event {
        Event::Key { cell, seq, request: Some(id), station: None, .. } => Some((cell, seq, id)),
        _ => None,
    }
}

/// Takes in a key, as [`note`] does in the table.
pub(super) fn replay(answered: &mut Answered, cell: CellId, seq: u32, request: Fingerprint) {
    let last = answered.range((cell, 0)..=(cell, u32::MAX)).next_back();
    if last.is_none_or(|(_, last)| *last != request) {
        answered.insert((cell, seq), request);
    }
}

pub(super) fn note(store: &Store, cell: CellId, seq: u32, request: Fingerprint) -> Result<()> {
    if last(store, cell)? == Some(request) { Ok(()) } else { insert(store, cell, seq, request) }
}

fn insert(store: &Store, cell: CellId, seq: u32, request: Fingerprint) -> Result<()> {
    let mut insert = store.db.prepare_cached("INSERT OR REPLACE INTO requests VALUES (?, ?, ?)")?;
    insert.execute((cell.value() as i64, seq, request.0))?;
    Ok(())
}

/// The request that the cell's newest split key was made for.
pub(super) fn last(store: &Store, cell: CellId) -> Result<Option<Fingerprint>> {
    let query = "SELECT request FROM requests WHERE cell = ? ORDER BY seq DESC LIMIT 1";
    let mut query = store.db.prepare_cached(query)?;
    Ok(query.query_row([cell.value() as i64], |row| row.get(0).map(Fingerprint)).optional()?)
}

/// Whether one of the cell's keys up to `through` was made for `request`.
pub(super) fn had_key(
    store: &Store,
    cell: CellId,
    through: u32,
    request: Fingerprint,
) -> Result<bool> {
    let query = "SELECT 1 FROM requests WHERE cell = ? AND seq <= ? AND request = ?";
    Ok(store.db.prepare_cached(query)?.exists((cell.value() as i64, through, request.0))?)
}

/// Whether the table says just this.
pub(super) fn matches(store: &Store, answered: &Answered) -> Result<bool> {
    let mut query =
        store.db.prepare("SELECT cell, seq, request FROM requests ORDER BY cell, seq")?;
    let rows = query.query_map([], |row| <(i64, u32, [u8; 16])>::try_from(row))?.map(Result::ok);
    Ok(rows.eq(answered.iter().map(|((cell, seq), id)| Some((cell.value() as i64, *seq, id.0)))))
}

/// Makes the table anew. A ledger of fgauth 0.1.0 has none.
pub(super) fn rebuild(store: &Store, answered: &Answered) -> Result<()> {
    store.db.execute_batch(
        "DROP TABLE IF EXISTS requests;
         CREATE TABLE requests (cell INTEGER NOT NULL, seq INTEGER NOT NULL, request BLOB NOT NULL,
             PRIMARY KEY (cell, seq)) STRICT, WITHOUT ROWID;",
    )?;
    answered.iter().try_for_each(|(&(cell, seq), &request)| insert(store, cell, seq, request))
}
