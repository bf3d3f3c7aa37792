//! The cells that a monitor knows: those that it was told of, and those that have signed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fgauth_core::bounded::Recent;
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::verifier::Policy;

use super::Settings;
use crate::Timestamp;
use crate::survey::Inventory;

pub(super) const MAX_SIGNED: usize = 4096;
/// For how long after the expiry of its last key a cell is expected to sign.
const SIGNS_FOR: Duration = Duration::from_secs(24 * 3600);

/// The cells that have signed, each with the latest expiry of its keys.
pub(super) type Signed = BTreeMap<(Plmn, CellId), Timestamp>;

/// A cell of one network, or of any.
pub(super) type Name = (Option<Plmn>, CellId);

/// Whether the policy judges that cell.
pub(super) fn counts(policy: &Policy, (plmn, cell): Name) -> bool {
    let of_network = policy.plmn.zip(plmn).is_none_or(|(judged, named)| judged == named);
    of_network && (policy.cells.is_empty() || policy.cells.contains(&cell))
}

pub(super) struct Roll {
    listed: BTreeSet<Name>,
    /// When each listed cell that ought to be heard last was, if it has been in this run.
    expected: BTreeMap<Name, Option<Duration>>,
    /// The listed cells that have been heard, in this run or an earlier one.
    heard: BTreeSet<Name>,
    /// Only a good signature gets a cell in here, so no made-up cell pushes one out.
    signed: Recent<(Plmn, CellId), Timestamp>,
    /// Rises with each change of `heard` or `signed`.
    pub edition: u64,
}

impl Roll {
    pub fn new(settings: &Settings<'_>, mut heard: BTreeSet<Name>, earlier: Signed) -> Self {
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
        let expected = expected.iter().map(|name| (*name, None)).collect();
        let mut signed = Recent::new(MAX_SIGNED);
        for (name, expiry) in earlier {
            signed.entry(name, || expiry);
        }
        Self { listed, expected, heard, signed, edition: 0 }
    }

    fn listed(&self, plmn: Plmn, cell: CellId) -> Option<Name> {
        [(Some(plmn), cell), (None, cell)].into_iter().find(|name| self.listed.contains(name))
    }

    /// The name under which it is known, if it is.
    pub fn known(&self, plmn: Plmn, cell: CellId) -> Option<Name> {
        let signed = || self.signed.get(&(plmn, cell)).map(|_| (Some(plmn), cell));
        self.listed(plmn, cell).or_else(signed)
    }

    pub fn note_signature(&mut self, plmn: Plmn, cell: CellId, expiry: Timestamp) {
        let latest = self.signed.entry((plmn, cell), || Timestamp::from_secs(0));
        if expiry > *latest {
            *latest = expiry;
            self.edition += 1;
        }
    }

    /// The expiry of the cell's last key, if it is still expected to sign.
    pub fn last_key(&self, plmn: Plmn, cell: CellId, now: Timestamp) -> Option<Timestamp> {
        self.signed.get(&(plmn, cell)).copied().filter(|&expiry| now < expiry + SIGNS_FOR)
    }

    pub fn signed(&self) -> Signed {
        self.signed.iter().map(|(name, expiry)| (*name, *expiry)).collect()
    }

    /// Gives the names under which it is listed.
    pub fn hear(&mut self, plmn: Plmn, cell: CellId, now: Duration) -> [Option<Name>; 2] {
        [(Some(plmn), cell), (None, cell)].map(|name| {
            self.listed.contains(&name).then(|| {
                self.expected.insert(name, Some(now));
                self.edition += u64::from(self.heard.insert(name));
                name
            })
        })
    }

    pub fn heard(&self) -> &BTreeSet<Name> {
        &self.heard
    }

    /// The cells that ought to be heard, and have not been in this run.
    pub fn missing(&self) -> impl Iterator<Item = Name> {
        self.expected.iter().filter(|(_, last)| last.is_none()).map(|(name, _)| *name)
    }

    pub fn silent(&self, now: Duration, silence: Duration) -> impl Iterator<Item = Name> {
        let is_silent = move |last: Option<Duration>| now - last.unwrap_or_default() >= silence;
        self.expected.iter().filter(move |(_, last)| is_silent(**last)).map(|(name, _)| *name)
    }
}
