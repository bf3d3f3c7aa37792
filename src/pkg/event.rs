//! What a ledger record can say. Its JSON is the stored form, and is what `pkg log` prints.

use fgauth_core::document::Hex;
use fgauth_core::duration::Span;
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::Fingerprint;
use fgauth_core::sib1::trust::Authority;
use serde::{Deserialize, Serialize};

use super::checkpoint::Part;
use super::stations::Post;
use crate::Timestamp;

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub(crate) enum Event {
    Setup {
        plmns: Vec<Plmn>,
    },
    PkgKey(Generation),
    Retire {
        key_id: u8,
        since: Timestamp,
    },
    Key {
        cell: CellId,
        seq: u32,
        expiry: Timestamp,
        key_id: u8,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        request: Option<Fingerprint>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        warrant: Option<String>,
        /// The station that asked the service for it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        station: Option<String>,
    },
    Revoke {
        cell: CellId,
        through_seq: u32,
        since: Timestamp,
        cause: Cause,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        warrant: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
    Reinstate {
        cell: CellId,
    },
    /// A station gets these cells, in place of any that it had, and a token.
    Station {
        station: String,
        cells: Vec<Post>,
        token_hash: Hex<32>,
        token_expiry: Timestamp,
    },
    Enrol {
        station: String,
        key: Hex<32>,
    },
    /// Another key tried the station's spent token, which has therefore leaked.
    EnrolRefused {
        station: String,
        key: Hex<32>,
    },
    StationRemove {
        station: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
    Warrant(Warrant),
    WarrantEnd {
        warrant: String,
    },
    Endorse(Endorsed),
    Withdraw {
        partner: Authority,
        through_serial: u64,
        since: Timestamp,
    },
    Revocations {
        number: u64,
        next_update: Timestamp,
        entries: usize,
    },
    Reseal {
        sealed: bool,
    },
    /// Numbers up to these may have been used after the backup was made.
    Restore {
        seq_floor: u32,
        number_floor: u64,
        key_id_floor: u8,
        /// The stations that have to enrol again, in order.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        suspended: Vec<String>,
    },
    /// `digest` covers the records that were moved out.
    Archive {
        records: u64,
        digest: Hex<32>,
    },
    /// Stands in for the chain up to an earlier record, which now has gaps. `digest` covers the
    /// records that were kept.
    Checkpoint {
        digest: Hex<32>,
        /// The keys that were moved expired before this. In format version 1 there is none.
        expired_before: Option<Timestamp>,
        #[serde(flatten)]
        part: Part,
    },
    CheckpointPart(Part),
}

/// The local user who made a change. It is stored beside the event's own fields.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Actor {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// Who became that user, as `sudo` says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sudo_user: Option<String>,
}

/// Why a cell's keys were revoked.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Cause {
    /// `pkg revoke`, which also bars the cell.
    Barred,
    /// `key extract --replace`.
    Replaced,
    WarrantEnded,
    /// A restore found it on a published list.
    Listed,
    StationRemoved,
    /// `pkg station add` took the cell from the station that held the keys.
    Reassigned,
}

/// One master key.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Generation {
    pub key_id: u8,
    /// The digest D.
    pub params: Hex<32>,
    pub activation: Timestamp,
    pub expiry: Timestamp,
    /// Whether it waits for its activation. One that does not is in use whatever the clock says.
    pub scheduled: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Warrant {
    #[serde(rename = "warrant")]
    pub id: String,
    pub cells: Vec<CellId>,
    pub from: Timestamp,
    pub until: Timestamp,
    pub max_lifetime: Span,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Endorsed {
    pub partner: Authority,
    pub serial: u64,
    pub plmns: Vec<Plmn>,
    pub until: Timestamp,
}

impl Event {
    /// A revocation with no warrant and no reason.
    pub(super) fn revoke(cell: CellId, through_seq: u32, since: Timestamp, cause: Cause) -> Self {
        Self::Revoke { cell, through_seq, since, cause, warrant: None, reason: None }
    }

    /// Whether a station brought it about, and no local user.
    pub(super) fn is_by_station(&self) -> bool {
        matches!(
            self,
            Self::Key { station: Some(_), .. } | Self::Enrol { .. } | Self::EnrolRefused { .. }
        )
    }

    /// The station whose state it changes.
    pub(super) fn changed_station(&self) -> Option<&str> {
        match self {
            Self::Station { station, .. }
            | Self::Enrol { station, .. }
            | Self::EnrolRefused { station, .. }
            | Self::StationRemove { station, .. } => Some(station),
            _ => None,
        }
    }

    pub fn names_cell(&self, cell: CellId) -> bool {
        match self {
            Self::Station { cells, .. } => cells.iter().any(|post| post.cell == cell),
            _ => self.cells().contains(&cell),
        }
    }

    /// The cells whose state it changes.
    pub fn cells(&self) -> &[CellId] {
        match self {
            Self::Key { cell, .. } | Self::Revoke { cell, .. } | Self::Reinstate { cell } => {
                std::slice::from_ref(cell)
            }
            Self::Warrant(warrant) => &warrant.cells,
            _ => &[],
        }
    }

    /// The warrant that it is about.
    pub fn warrant(&self) -> Option<&str> {
        match self {
            Self::Key { warrant, .. } | Self::Revoke { warrant, .. } => warrant.as_deref(),
            Self::Warrant(Warrant { id, .. }) | Self::WarrantEnd { warrant: id } => Some(id),
            _ => None,
        }
    }
}
