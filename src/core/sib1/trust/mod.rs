//! Whom a verifier believes: anchors, endorsements and revocation lists, put together.

mod anchor;
mod authority;
mod endorsement;
mod revocations;

use std::collections::HashMap;

pub use self::anchor::{ANCHOR, Anchor, PkgKey};
pub use self::authority::{Authority, AuthorityKey, Fingerprint};
pub use self::endorsement::{ENDORSEMENT, Endorsement};
pub use self::revocations::{
    REVOCATIONS, RetiredKey, RevocationList, Revoked, RevokedCell, Withdrawal,
};
use super::block::KeyName;
use crate::Timestamp;
use crate::error::Error;
use crate::nr::{CellId, Plmn};

/// Collects what a [`Trust`] is made from, in any order.
#[derive(Debug, Default)]
pub struct TrustBuilder {
    anchors: Vec<Anchor>,
    partners: Vec<Anchor>,
    endorsements: Vec<Endorsement>,
    lists: Vec<RevocationList>,
}

impl TrustBuilder {
    /// Trusts an anchor, in either form, or takes an endorsement by a trusted anchor.
    pub fn trust(&mut self, file: &[u8]) -> Result<&mut Self, Error> {
        match crate::text::decode(file) {
            Ok(text) if crate::document::declared(&text) == Some(ENDORSEMENT.name) => {
                self.endorsements.push(Endorsement::parse(&text)?)
            }
            _ => self.anchors.push(Anchor::parse(file)?),
        }
        Ok(self)
    }

    /// Takes the newer anchor of an endorsed partner. It is trusted only as far as it is endorsed.
    pub fn partner(&mut self, file: &[u8]) -> Result<&mut Self, Error> {
        self.partners.push(Anchor::parse(file)?);
        Ok(self)
    }

    /// Takes a revocation list. Of each PKG's lists, the one with the highest number holds.
    pub fn revocations(&mut self, file: &[u8]) -> Result<&mut Self, Error> {
        self.lists.push(RevocationList::parse(file)?);
        Ok(self)
    }

    /// Fails if no anchor is trusted, or if a list is from a PKG that is neither trusted nor
    /// endorsed. An endorsement counts only if its author is trusted directly.
    pub fn build(&self) -> Result<Trust, Error> {
        if self.anchors.is_empty() {
            return Err(Error::input(
                "no anchor is trusted, and an endorsement counts only beside the anchor of its \
                 author",
            )
            .hint("add the home anchor"));
        }
        let mut trust = Trust::default();
        let trusted = |authority| self.anchors.iter().any(|anchor| anchor.authority == authority);
        for anchor in &self.anchors {
            trust.grant(anchor, &anchor.plmns, None);
        }
        for endorsement in &self.endorsements {
            let (home, partner) = (endorsement.home, endorsement.partner.authority);
            if !trusted(home) {
                trust.warnings.push(format!(
                    "the endorsement of {} is ignored: its author, {}, is not a trusted anchor",
                    partner.fingerprint(),
                    home.fingerprint()
                ));
                continue;
            }
            if trusted(partner) {
                trust.warnings.push(format!(
                    "{} is trusted outright, so the limits of its endorsement do not apply; to \
                     keep them, pass its anchor to --partner",
                    partner.fingerprint()
                ));
            }
            let voucher = Voucher {
                home,
                serial: endorsement.serial,
                until: endorsement.until,
                withdrawn: None,
            };
            for anchor in self
                .partners
                .iter()
                .chain([&endorsement.partner])
                .filter(|anchor| anchor.authority == partner)
            {
                trust.grant(anchor, &endorsement.plmns, Some(voucher));
            }
        }
        for partner in self.partners.iter().filter(|partner| {
            !trust.grants.iter().any(|grant| grant.authority == partner.authority)
        }) {
            trust.warnings.push(format!(
                "partner {} is ignored: no trusted anchor endorses it",
                partner.fingerprint()
            ));
        }
        // A retirement that any anchor states holds for older copies of that anchor too.
        for anchor in self
            .anchors
            .iter()
            .chain(&self.partners)
            .chain(self.endorsements.iter().map(|endorsement| &endorsement.partner))
        {
            for key in &anchor.keys {
                if let Some(since) = key.retired {
                    trust.retire(anchor.authority, RetiredKey { key_id: key.id, since });
                }
            }
        }
        for list in &self.lists {
            if !trusted(list.authority)
                && !trust.grants.iter().any(|grant| grant.authority == list.authority)
            {
                let author = list.authority.fingerprint();
                return Err(Error::input(format!(
                    "revocation list {} is signed by {author}, which is not a trusted PKG",
                    list.number
                ))
                .hint("it is forged or another operator's; leave it out, or trust its anchor"));
            }
            if !self
                .lists
                .iter()
                .any(|other| other.authority == list.authority && other.number > list.number)
            {
                trust.enforce(list);
            }
        }
        Ok(trust)
    }
}

/// The PKGs that a verifier believes, for which networks, and what they have revoked.
#[derive(Debug, Default)]
pub struct Trust {
    pub(crate) grants: Vec<Grant>,
    /// The highest sequence number revoked, and since when.
    revoked: HashMap<(Authority, CellId), Vec<(u32, Timestamp)>>,
    /// The author, number and next-update time of each list in force.
    lists: Vec<(Authority, u64, Timestamp)>,
    warnings: Vec<String>,
    /// The network whose subscriber it judges as, for whom other networks are of no concern.
    #[doc(hidden)]
    pub subscriber: Option<Plmn>,
}

/// One PKG key, and the networks that it is believed for.
#[derive(Debug)]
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

fn earliest(slot: &mut Option<Timestamp>, time: Timestamp) {
    *slot = Some(slot.map_or(time, |other| other.min(time)));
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

    fn retire(&mut self, authority: Authority, retired: RetiredKey) {
        for grant in self
            .grants
            .iter_mut()
            .filter(|grant| grant.authority == authority && grant.key.id == retired.key_id)
        {
            earliest(&mut grant.key.retired, retired.since);
        }
    }

    fn enforce(&mut self, list: &RevocationList) {
        self.lists.push((list.authority, list.number, list.next_update));
        for entry in &list.revoked.cells {
            self.revoked
                .entry((list.authority, entry.cell))
                .or_default()
                .push((entry.through_seq, entry.since));
        }
        for &retired in &list.revoked.keys {
            self.retire(list.authority, retired);
        }
        for withdrawal in &list.revoked.endorsements {
            let partners =
                self.grants.iter_mut().filter(|grant| grant.authority == withdrawal.partner);
            for voucher in partners.filter_map(|grant| grant.voucher.as_mut()) {
                if voucher.home == list.authority && voucher.serial <= withdrawal.through_serial {
                    earliest(&mut voucher.withdrawn, withdrawal.since);
                }
            }
        }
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

    /// What has killed the key `name` of this grant by `now`, and since when.
    pub(crate) fn revocation(
        &self,
        grant: &Grant,
        name: &KeyName,
        now: Timestamp,
    ) -> Option<(&'static str, Timestamp)> {
        let entries = self.revoked.get(&(grant.authority, name.cell)).into_iter().flatten();
        let own =
            entries.filter(|(through, _)| name.seq <= *through).map(|(_, since)| *since).min();
        let causes = [
            ("the key was revoked", own),
            ("its PKG key was retired", grant.key.retired),
            ("the endorsement was withdrawn", grant.voucher.and_then(|voucher| voucher.withdrawn)),
        ];
        causes
            .into_iter()
            .find_map(|(cause, since)| Some((cause, since.filter(|since| *since <= now)?)))
    }

    /// A warning for each list in force whose successor was due before `now`.
    pub fn overdue(&self, now: Timestamp) -> impl Iterator<Item = String> {
        self.lists.iter().filter(move |(.., due)| *due < now).map(|(author, number, due)| {
            format!(
                "revocation list {number} of {} is overdue: the next was due at {due}",
                author.fingerprint()
            )
        })
    }
}
