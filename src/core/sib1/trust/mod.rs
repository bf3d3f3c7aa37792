//! Whom a verifier believes: anchors, endorsements and revocation lists, put together.

mod anchor;
mod authority;
mod builder;
mod endorsement;
mod revocations;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use self::anchor::{ANCHOR, Anchor, PkgKey};
pub use self::authority::{Authority, AuthorityKey, Fingerprint};
pub use self::builder::TrustBuilder;
pub use self::endorsement::{ENDORSEMENT, Endorsement};
pub use self::revocations::{
    REVOCATIONS, RetiredKey, RevocationList, Revoked, RevokedCell, Withdrawal,
};
use super::block::KeyName;
use crate::Timestamp;
use crate::error::Error;
use crate::nr::Plmn;

/// The PKGs that a verifier believes, for which networks, and what they have revoked.
#[derive(Clone, Debug, Default)]
pub struct Trust {
    pub(crate) grants: Vec<Grant>,
    /// The lists in force, each with its cells in order.
    lists: Vec<Arc<RevocationList>>,
    /// The highest number of each PKG's lists that this trust, or one that it replaced, enforced.
    numbers: BTreeMap<Authority, u64>,
    /// Since when each PKG key, by its id, is known to have leaked.
    retired: BTreeMap<(Authority, u8), Timestamp>,
    /// The PKG keys that a later anchor for a card leaves out.
    left_out: BTreeSet<(Authority, u8)>,
    warnings: Vec<String>,
    /// The network whose subscriber it judges as, for whom other networks are of no concern.
    pub(crate) subscriber: Option<Plmn>,
}

/// The PKG keys that are known to be dead, which no later file brings back.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Retirements {
    /// Since when each PKG key, by its id, is known to have leaked.
    pub retired: BTreeMap<(Authority, u8), Timestamp>,
    /// The PKG keys that a later anchor for a card leaves out.
    pub left_out: BTreeSet<(Authority, u8)>,
}

/// One PKG key, and the networks that it is believed for.
#[derive(Clone, Debug)]
pub struct Grant {
    pub authority: Authority,
    pub key: PkgKey,
    pub plmns: Vec<Plmn>,
    pub voucher: Option<Voucher>,
}

/// The endorsement that a grant rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Voucher {
    home: Authority,
    serial: u64,
    pub until: Timestamp,
    withdrawn: Option<Timestamp>,
}

impl Trust {
    /// Starts with nothing trusted.
    pub fn builder() -> TrustBuilder {
        TrustBuilder::default()
    }

    fn grant(&mut self, anchor: &Anchor, plmns: &[Plmn], voucher: Option<Voucher>) {
        let plmns: Vec<_> =
            plmns.iter().copied().filter(|plmn| anchor.plmns.contains(plmn)).collect();
        for key in &anchor.keys {
            let mut key = key.clone();
            // Equal parameters are shared, so that a signature is checked under them once.
            if let Some(twin) =
                self.grants.iter().find(|grant| grant.key.params.digest() == key.params.digest())
            {
                key.params = twin.key.params.clone();
            }
            self.grants.push(Grant {
                authority: anchor.authority,
                key,
                plmns: plmns.clone(),
                voucher,
            });
        }
    }

    fn retire(&mut self, authority: Authority, RetiredKey { key_id, since }: RetiredKey) {
        let earliest = self.retired.entry((authority, key_id)).or_insert(since);
        *earliest = since.min(*earliest);
    }

    /// An anchor for a card states no past retirement: it leaves the key out, as it does one that
    /// has expired. So a key that it lacks, though it was made after that key, is dead.
    fn compare_with_card(&mut self, pkg: Authority, on_card: &[u8]) {
        let held = self.grants.iter().filter(|grant| grant.authority == pkg);
        for id in held.map(|grant| grant.key.id).collect::<BTreeSet<_>>() {
            if on_card.contains(&id) || self.retired.contains_key(&(pkg, id)) {
                continue;
            }
            if on_card.iter().max().is_none_or(|newest| *newest > id) {
                self.left_out.insert((pkg, id));
            } else {
                self.warnings.push(format!(
                    "the card anchor of {} lacks PKG key {id}, which still counts: the card is \
                     older than that key, or the key is retired; give the full anchor instead",
                    pkg.fingerprint()
                ));
            }
        }
    }

    fn enforce(&mut self, list: &Arc<RevocationList>) {
        self.lists.push(Arc::clone(list));
        self.numbers.insert(list.authority, list.number);
        for withdrawal in &list.revoked.endorsements {
            let partners =
                self.grants.iter_mut().filter(|grant| grant.authority == withdrawal.partner);
            for voucher in partners.filter_map(|grant| grant.voucher.as_mut()) {
                if voucher.home == list.authority && voucher.serial <= withdrawal.through_serial {
                    let earliest = voucher.withdrawn.get_or_insert(withdrawal.since);
                    *earliest = withdrawal.since.min(*earliest);
                }
            }
        }
    }

    /// This trust in the place of `earlier`, of which it may undo no list and no retirement.
    pub(crate) fn succeeding(mut self, earlier: &Self) -> Result<Self, Error> {
        for (&author, &enforced) in &earlier.numbers {
            let offered = self.numbers.get(&author).copied();
            if offered >= Some(enforced) {
                continue;
            }
            if self.believes(author) {
                let offered = offered.map_or("no list".into(), |number| format!("list {number}"));
                return Err(Error::refused(format!(
                    "revocation list {enforced} of {} has been enforced, and {offered} cannot \
                     take its place",
                    author.fingerprint()
                ))
                .hint("give that list or a newer one"));
            }
            self.numbers.insert(author, enforced);
        }
        self.remember(&earlier.retirements());
        Ok(self)
    }

    /// A warning for each file that was given and has no effect, or not the one that it seems to.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Narrows it to what a subscriber of `plmn` believes. A cell that is shared with other
    /// operators is then judged by this network's entry alone.
    pub fn subscribe_to(&mut self, plmn: Plmn) {
        self.subscriber = Some(plmn);
        self.grants.iter_mut().for_each(|grant| grant.plmns.retain(|held| *held == plmn));
    }

    /// What has killed the key `name` of this grant by `now`, in words.
    pub(crate) fn revocation(
        &self,
        grant: &Grant,
        name: &KeyName,
        now: Timestamp,
    ) -> Option<String> {
        let pkg_key = (grant.authority, grant.key.id);
        let lists = self.lists.iter().filter(|list| list.authority == grant.authority);
        let causes = [
            ("the key was revoked", lists.filter_map(|list| list.revoked.since(name)).min()),
            ("its PKG key was retired", self.retired.get(&pkg_key).copied()),
            ("the endorsement was withdrawn", grant.voucher.and_then(|voucher| voucher.withdrawn)),
        ];
        for (cause, since) in causes {
            if let Some(since) = since.filter(|since| *since <= now) {
                return Some(format!("{cause} as of {since}"));
            }
        }
        let reason = "a later card anchor leaves out its PKG key, which is retired or has expired";
        self.left_out.contains(&pkg_key).then(|| reason.into())
    }

    /// A warning for each list in force whose successor was due before `now`.
    pub fn overdue(&self, now: Timestamp) -> impl Iterator<Item = String> {
        self.lists.iter().filter(move |list| list.next_update < now).map(|list| {
            let (number, author, due) =
                (list.number, list.authority.fingerprint(), list.next_update);
            format!("revocation list {number} of {author} is overdue: the next was due at {due}")
        })
    }
}

/// For a program that follows the files, and keeps what they said from one run to the next.
#[doc(hidden)]
impl Trust {
    pub fn believes(&self, authority: Authority) -> bool {
        self.grants.iter().any(|grant| grant.authority == authority)
    }

    /// Fails for a list of a PKG that is not believed.
    pub fn check_author(&self, list: &RevocationList) -> Result<(), Error> {
        if self.believes(list.authority) {
            return Ok(());
        }
        let (number, author) = (list.number, list.authority.fingerprint());
        Err(Error::input(format!(
            "revocation list {number} is signed by {author}, which is not a trusted PKG"
        ))
        .hint("it is forged or another operator's; leave it out, or trust its anchor"))
    }

    /// Whether a list of each believed PKG is in force.
    pub fn has_every_list(&self) -> bool {
        self.grants.iter().all(|grant| self.numbers.contains_key(&grant.authority))
    }

    pub fn grants(&self) -> &[Grant] {
        &self.grants
    }

    /// The lists in force.
    pub fn lists(&self) -> &[Arc<RevocationList>] {
        &self.lists
    }

    pub fn retirements(&self) -> Retirements {
        Retirements { retired: self.retired.clone(), left_out: self.left_out.clone() }
    }

    pub fn remember(&mut self, earlier: &Retirements) {
        for (&(authority, key_id), &since) in &earlier.retired {
            self.retire(authority, RetiredKey { key_id, since });
        }
        self.left_out.extend(&earlier.left_out);
    }
}
