//! The named checks. None of them proves an attack, so each states its innocent explanations.

use fgauth_core::nr::{CellId, Plmn};

use super::{Sighting, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Check {
    pub name: &'static str,
    pub benign: &'static str,
}

pub(crate) struct Finding {
    pub check: Check,
    pub plmn: Plmn,
    pub cell: CellId,
    pub detail: String,
}

const TAC_CHANGED: Check = Check {
    name: "tac-changed",
    benign: "the operator replanned its tracking areas, or the cell moves, as a satellite's does",
};
const SEVERAL_RADIOS: Check = Check {
    name: "several-radios",
    benign: "the cell was given a new PCI or frequency, a repeater shifts it, or two lab cells \
             share a default identity",
};
const SIB1_ALTERNATES: Check = Check {
    name: "sib1-alternates",
    benign: "a change was rolled back, on-demand system information is switched on and off, or \
             two lab cells share a default identity",
};
const BARRING_FLIPS: Check = Check {
    name: "barring-flips",
    benign: "maintenance, a restart, the loss of the link to the core, energy saving, or a \
             neighbour's MIB in a capture without PCIs",
};
const SIGNING_STOPPED: Check = Check {
    name: "signing-stopped",
    benign: "the cell's key expired before the next one arrived, or its signer was switched off",
};
pub(super) const NOT_IN_INVENTORY: Check = Check {
    name: "not-in-inventory",
    benign: "the cell is new or temporary, or the inventory covers only part of the network",
};
pub(super) const INVENTORY_MISMATCH: Check = Check {
    name: "inventory-mismatch",
    benign: "the inventory is out of date, or gives the carrier's ARFCN and not the SSB's",
};

type Found = Option<(Check, String)>;

/// The checks that hold a sighting against what its interface saw of the cell before.
pub(super) const CHANGES: [fn(&View, &Sighting) -> Found; 5] =
    [tac, radio, alternation, barring, signing];

pub(crate) fn tac_text(tac: Option<u32>) -> String {
    tac.map_or("none".into(), |tac| format!("{tac:#08x}"))
}

fn tac(view: &View, seen: &Sighting) -> Found {
    (view.latest.tac != seen.tac).then(|| {
        (
            TAC_CHANGED,
            format!("its TAC was {}, and is now {}", tac_text(view.latest.tac), tac_text(seen.tac)),
        )
    })
}

fn radio(view: &View, seen: &Sighting) -> Found {
    let (first, now) = (view.first_radio?, seen.radio?);
    (first != now).then(|| (SEVERAL_RADIOS, format!("it was heard as {first}, and as {now}")))
}

/// A single change of SIB1 is ordinary. A return to an earlier one is what two senders look like.
fn alternation(view: &View, seen: &Sighting) -> Found {
    let returned =
        seen.content != view.latest.content && view.earlier_contents.contains(&seen.content);
    returned.then(|| (SIB1_ALTERNATES, "its SIB1 changed, and then changed back".into()))
}

pub(super) fn barring(view: &View, seen: &Sighting) -> Found {
    let detail = match (view.latest.barred.zip(seen.barred), view.latest.reserved, seen.reserved) {
        (Some((false, true)), ..) => "its MIB now says barred",
        (Some((true, false)), ..) => "its MIB no longer says barred",
        (_, false, true) => "it is now reserved for the operator's use",
        (_, true, false) => "it is no longer reserved for the operator's use",
        _ => return None,
    };
    Some((BARRING_FLIPS, detail.into()))
}

fn signing(view: &View, seen: &Sighting) -> Found {
    (view.latest.has_block && !seen.has_block)
        .then(|| (SIGNING_STOPPED, "its SIB1 had a signature block, and now has none".into()))
}
