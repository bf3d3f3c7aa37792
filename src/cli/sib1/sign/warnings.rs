//! What a signer has to say of a cell that it still signs for.

use std::time::Duration;

use fgauth_core::bounded::Recent;
use fgauth_core::duration::Span;
use fgauth_core::nr::CellId;
use fgauth_core::sib1::block::{Header, KeyName};
use fgauth_core::sib1::pairing::{MIB_MEMORY, Obstacle};

use crate::Timestamp;
use crate::cli::output::Output;

const MAX_CELLS: usize = 4096;

/// What holds for one signature.
#[derive(Clone, Copy)]
pub(super) struct Warnings {
    key_expiring: bool,
    mib_lost: bool,
}

impl Warnings {
    pub fn names(self) -> Vec<&'static str> {
        let mut names = Vec::new();
        if self.key_expiring {
            names.push("key-expiring");
        }
        if self.mib_lost {
            names.push("mib-lost");
        }
        names
    }
}

pub(in crate::cli::sib1) fn expiring_text(key: KeyName, left: Duration) -> String {
    format!(
        "key {} of cell {} runs out in {}, and expires at {}; give the signer a new one, as \
         `fgauth key renew --follow` does",
        key.seq,
        key.cell,
        Span::rough(left),
        key.expires()
    )
}

#[derive(Default)]
struct Cell {
    has_had_mib: bool,
    mib_lost: bool,
    expiring: Option<KeyName>,
}

/// Warns of each trouble when it starts.
pub(super) struct Lookout {
    /// How long before a key's last signature to warn, where nothing renews it by itself.
    notice: Option<Duration>,
    /// A stored capture gets one warning, however many cells it has.
    live: bool,
    has_warned: bool,
    cells: Recent<CellId, Cell>,
}

impl Lookout {
    pub fn new(notice: Option<Duration>, live: bool) -> Self {
        Self { notice, live, has_warned: false, cells: Recent::new(MAX_CELLS) }
    }

    /// Looks at a signature that goes out at `at`. If it lacks the MIB, `obstacle` is why.
    pub fn signed(
        &mut self,
        header: &Header,
        at: Timestamp,
        obstacle: Obstacle,
        out: &mut Output,
    ) -> Warnings {
        let key = header.key;
        let cell = self.cells.entry(key.cell, Cell::default);

        let last_signature = key.expires() - header.window();
        let left = last_signature.since(at);
        let key_expiring = self.live && self.notice.is_some_and(|notice| left < notice);
        if key_expiring && cell.expiring.replace(key) != Some(key) {
            out.warn(expiring_text(key, left));
        }

        cell.has_had_mib |= header.mib.is_some() || (self.live && obstacle != Obstacle::NeverHeard);
        let mib_lost = cell.has_had_mib && header.mib.is_none();
        if mib_lost && !cell.mib_lost && (self.live || !self.has_warned) {
            self.has_warned = true;
            let why = match obstacle {
                Obstacle::NeverHeard => "none came with its SIB1, or from its sender".into(),
                Obstacle::TooOld => {
                    format!("the last came over {} ago; repeat it, or give --mib", Span(MIB_MEMORY))
                }
                Obstacle::Ambiguous => "several cells or MIBs share its sender, so none is \
                    certainly its own; name each cell's with --mib-from, or in a request"
                    .into(),
            };
            let cell = key.cell;
            out.warn(format_args!(
                "from {at:.3}, the signatures of cell {cell} do not cover the MIB: {why}"
            ));
        }
        cell.mib_lost = mib_lost;
        Warnings { key_expiring, mib_lost }
    }
}
