//! What a ledger record can say. Its JSON is the stored form, and is what `pkg log` prints.

use fgauth_core::document::Hex;
use fgauth_core::duration::Span;
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::Fingerprint;
use fgauth_core::sib1::trust::Authority;
use serde::{Deserialize, Serialize};

use super::cells::Cell;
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
    },
    Revoke {
        cell: CellId,
        through_seq: u32,
        since: Timestamp,
        cause: Cause,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        warrant: Option<String>,
    },
    Reinstate {
        cell: CellId,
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
    },
    /// `digest` covers the records that were moved out.
    Archive {
        records: u64,
        digest: Hex<32>,
    },
    /// Stands in for the chain before it, which now has gaps. `digest` covers the records that
    /// were kept, and `cells` and `requests` are what all earlier records added up to.
    Checkpoint {
        digest: Hex<32>,
        cells: Vec<(CellId, Cell)>,
        /// fgauth 0.1.0 wrote none.
        requests: Option<Vec<(CellId, u32, Fingerprint)>>,
    },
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
    /// The cells that it is about.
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
