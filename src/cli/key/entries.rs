//! A revocation list's entries, as `key show` prints them.

use fgauth_core::error::Result;
use fgauth_core::nr::CellId;
use fgauth_core::sib1::Fingerprint;
use fgauth_core::sib1::trust::{RetiredKey, Revoked, RevokedCell};
use serde::Serialize;

use crate::Timestamp;
use crate::cli::output::Output;
use crate::cli::table::Table;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum Entry {
    Cell { cell: CellId, through_seq: u32, since: Timestamp, barred: bool },
    PkgKey { key_id: u8, since: Timestamp },
    Endorsement { partner: Fingerprint, through_serial: u64, since: Timestamp },
}

/// The record of a list, with its entries added.
#[derive(Serialize)]
pub(super) struct Listed<T> {
    #[serde(flatten)]
    list: T,
    revoked: Vec<Entry>,
}

impl<T> Listed<T> {
    pub fn new(list: T, revoked: &Revoked) -> Self {
        let mut entries = Vec::new();
        for &RevokedCell { cell, through_seq, since, barred } in &revoked.cells {
            entries.push(Entry::Cell { cell, through_seq, since, barred });
        }
        for &RetiredKey { key_id, since } in &revoked.keys {
            entries.push(Entry::PkgKey { key_id, since });
        }
        for withdrawal in &revoked.endorsements {
            entries.push(Entry::Endorsement {
                partner: withdrawal.partner.fingerprint(),
                through_serial: withdrawal.through_serial,
                since: withdrawal.since,
            });
        }
        Self { list, revoked: entries }
    }

    pub fn print_entries(&self, out: &mut Output) -> Result<()> {
        // A list may have millions, and a table is held in memory.
        const ROWS: usize = 10_000;
        for entries in self.revoked.chunks(ROWS) {
            let mut table = Table::new(&["revoked", "up to", "since"]);
            for entry in entries {
                let (what, through, since) = match entry {
                    Entry::Cell { cell, through_seq, since, barred } => {
                        let barred = if *barred { ", barred" } else { "" };
                        (format!("cell {cell}{barred}"), format!("key {through_seq}"), since)
                    }
                    Entry::PkgKey { key_id, since } => {
                        (format!("PKG key {key_id}"), "-".into(), since)
                    }
                    Entry::Endorsement { partner, through_serial, since } => {
                        (format!("partner {partner}"), format!("serial {through_serial}"), since)
                    }
                };
                table.row([what, through, since.to_string()]);
            }
            table.print(out)?;
        }
        Ok(())
    }
}
