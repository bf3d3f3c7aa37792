//! What the `pkg` and `key` commands print under `--json`.

use std::borrow::Cow;
use std::path::Path;

use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::Fingerprint;
use fgauth_core::sib1::trust::{Endorsement, RevocationList};
use serde::Serialize;

use crate::Timestamp;
use crate::pkg::Event;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub(in crate::cli) enum Report<'a> {
    Archive {
        file: Option<Cow<'a, str>>,
        keys: u64,
    },
    Backup {
        file: Cow<'a, str>,
        sealed: bool,
    },
    Endorse {
        partner: Fingerprint,
        serial: u64,
        plmns: &'a [Plmn],
        until: Timestamp,
    },
    PkgKey {
        key_id: u8,
        activation: Timestamp,
        expiry: Timestamp,
    },
    Request {
        cell: CellId,
        fingerprint: Fingerprint,
        file: Cow<'a, str>,
    },
    RequestSecret {
        cell: CellId,
        fingerprint: Fingerprint,
        file: Cow<'a, str>,
    },
    Summary {
        file: Cow<'a, str>,
        issued: u64,
        refused: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        skipped: Option<u64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        would_issue: Option<u64>,
    },
    Token {
        station: &'a str,
        server: &'a str,
        pkg: Fingerprint,
        expiry: Timestamp,
        file: Cow<'a, str>,
    },
    WarrantEnd {
        warrant: &'a str,
        revoked_cells: usize,
    },
    Withdraw {
        partner: Fingerprint,
        through_serial: u64,
        since: Timestamp,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum EventRecord<'a> {
    Stored(&'a Event),
    Restated(Report<'a>),
}

/// An event as it is stored, except that a partner goes by its fingerprint, as everywhere else.
pub(super) fn event_record(event: &Event) -> EventRecord<'_> {
    EventRecord::Restated(match *event {
        Event::Endorse(ref made) => {
            let (partner, plmns) = (made.partner.fingerprint(), &made.plmns);
            Report::Endorse { partner, serial: made.serial, plmns, until: made.until }
        }
        Event::Withdraw { partner, through_serial, since } => {
            Report::Withdraw { partner: partner.fingerprint(), through_serial, since }
        }
        _ => return EventRecord::Stored(event),
    })
}

pub(in crate::cli) fn list_record(list: &RevocationList, file: &Path) -> impl Serialize {
    #[derive(Serialize)]
    #[serde(tag = "type", rename = "revocations")]
    struct Record<'a> {
        file: Cow<'a, str>,
        pkg: Fingerprint,
        number: u64,
        entries: usize,
        next_update: Timestamp,
    }
    let (file, pkg) = (file.to_string_lossy(), list.authority.fingerprint());
    let entries = list.revoked.count();
    Record { file, pkg, number: list.number, entries, next_update: list.next_update }
}

pub(in crate::cli) fn endorsement_record<'a>(
    made: &'a Endorsement,
    file: &'a Path,
) -> impl Serialize {
    #[derive(Serialize)]
    #[serde(tag = "type", rename = "endorsement")]
    struct Record<'a> {
        file: Cow<'a, str>,
        pkg: Fingerprint,
        partner: Fingerprint,
        serial: u64,
        plmns: &'a [Plmn],
        until: Timestamp,
    }
    let (file, pkg) = (file.to_string_lossy(), made.home.fingerprint());
    let (partner, plmns) = (made.partner.fingerprint(), &made.plmns);
    Record { file, pkg, partner, serial: made.serial, plmns, until: made.until }
}
