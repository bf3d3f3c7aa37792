//! The cells that a monitor knows: those that it was told of, and those that have signed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fgauth_core::bounded::Recent;
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::verifier::Policy;

use super::Settings;
use crate::survey::Inventory;

const MAX_SIGNED: usize = 4096;

/// A cell of one network, or of any.
pub(super) type Name = (Option<Plmn>, CellId);

/// Whether the policy judges that cell.
pub(super) fn counts(policy: &Policy, (plmn, cell): Name) -> bool {
    let of_network = policy.plmn.zip(plmn).is_none_or(|(judged, named)| judged == named);
    of_network && (policy.cells.is_empty() || policy.cells.contains(&cell))
}

pub(super) struct Roll {
    listed: BTreeSet<Name>,
    /// When each listed cell that ought to be heard last was. At the start, all count as just heard.
    expected: BTreeMap<Name, Duration>,
    /// The listed cells that have been heard, in this run or an earlier one.
    heard: BTreeSet<Name>,
    /// Only a good signature gets a cell in here, so no made-up cell pushes one out.
    signed: Recent<(Plmn, CellId), ()>,
}

impl Roll {
    pub fn new(settings: &Settings<'_>, mut heard: BTreeSet<Name>) -> Self {
        let (policy, expect_all) = (&settings.policy, settings.expect_all);
        let mut listed =
            BTreeSet::from_iter(settings.inventory.into_iter().flat_map(Inventory::cells));
        listed.retain(|name| counts(policy, *name));
        for &cell in &policy.cells {
            if !listed.iter().any(|name| name.1 == cell) {
                listed.insert((policy.plmn, cell));
            }
        }
        heard.retain(|name| listed.contains(name));
        let expected = if expect_all { &listed } else { &heard };
        let expected = expected.iter().map(|name| (*name, Duration::ZERO)).collect();
        Self { listed, expected, heard, signed: Recent::new(MAX_SIGNED) }
    }

    fn listed(&self, plmn: Plmn, cell: CellId) -> Option<Name> {
        [(Some(plmn), cell), (None, cell)].into_iter().find(|name| self.listed.contains(name))
    }

    /// The name under which it is known, if it is.
    pub fn known(&self, plmn: Plmn, cell: CellId) -> Option<Name> {
        let signed = || self.signed.get(&(plmn, cell)).map(|()| (Some(plmn), cell));
        self.listed(plmn, cell).or_else(signed)
    }

    pub fn note_signature(&mut self, plmn: Plmn, cell: CellId) {
        self.signed.entry((plmn, cell), || ());
    }

    /// Gives the names under which it is listed.
    pub fn hear(&mut self, plmn: Plmn, cell: CellId, now: Duration) -> [Option<Name>; 2] {
        [(Some(plmn), cell), (None, cell)].map(|name| {
            self.listed.contains(&name).then(|| {
                self.expected.insert(name, now);
                self.heard.insert(name);
                name
            })
        })
    }

    pub fn heard(&self) -> &BTreeSet<Name> {
        &self.heard
    }

    pub fn silent(&self, now: Duration, silence: Duration) -> impl Iterator<Item = Name> {
        let overdue = self.expected.iter().filter(move |(_, last)| now - **last >= silence);
        overdue.map(|(name, _)| *name)
    }
}
