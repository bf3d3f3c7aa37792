//! Putting anchors, endorsements and revocation lists together.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{
    Anchor, Authority, ENDORSEMENT, Endorsement, RetiredKey, RevocationList, Trust, Voucher,
};
use crate::error::Error;

/// Collects what a [`Trust`] is made from, in any order.
#[derive(Debug, Default)]
pub struct TrustBuilder {
    anchors: Vec<Anchor>,
    partners: Vec<Anchor>,
    endorsements: Vec<Endorsement>,
    /// Each PKG's lists with the highest number, with their cells in order.
    lists: Vec<Arc<RevocationList>>,
    /// What any list has retired, though a higher one may lack it after a restore.
    retired: BTreeSet<(Authority, RetiredKey)>,
    /// The key ids in each anchor for a card.
    cards: BTreeSet<(Authority, Vec<u8>)>,
}

/// Adds `new`, unless it is there already, as when a running verifier is handed its files again.
fn add<T>(held: &mut Vec<T>, new: T, signature: fn(&T) -> &[u8; 64]) {
    if !held.iter().any(|other| signature(other) == signature(&new)) {
        held.push(new);
    }
}

impl TrustBuilder {
    /// Trusts an anchor, in either form, or takes an endorsement by a trusted anchor.
    pub fn trust(&mut self, file: &[u8]) -> Result<&mut Self, Error> {
        if !Anchor::is_binary(file)
            && let Ok(text) = crate::text::decode(file)
            && crate::document::declared(&text) == Some(ENDORSEMENT.name)
        {
            add(&mut self.endorsements, Endorsement::parse(&text)?, |it| &it.signature);
        } else {
            let anchor = self.read_anchor(file)?;
            add(&mut self.anchors, anchor, |it| &it.signature);
        }
        Ok(self)
    }

    /// Takes the newer anchor of an endorsed partner. It is trusted only as far as it is endorsed.
    pub fn partner(&mut self, file: &[u8]) -> Result<&mut Self, Error> {
        let anchor = self.read_anchor(file)?;
        add(&mut self.partners, anchor, |it| &it.signature);
        Ok(self)
    }

    fn read_anchor(&mut self, file: &[u8]) -> Result<Anchor, Error> {
        let anchor = Anchor::parse(file)?;
        if Anchor::is_binary(file) {
            self.cards.insert((anchor.authority, anchor.keys.iter().map(|key| key.id).collect()));
        }
        Ok(anchor)
    }

    /// Takes a revocation list. Of each PKG's lists, the one with the highest number holds,
    /// and a PKG key that any of them retires stays retired.
    pub fn revocations(&mut self, file: &[u8]) -> Result<&mut Self, Error> {
        Ok(self.list(&RevocationList::parse_for_lookup(file)?))
    }

    /// Takes a list from [`RevocationList::parse_for_lookup`].
    #[doc(hidden)]
    pub fn list(&mut self, list: &Arc<RevocationList>) -> &mut Self {
        self.retired.extend(list.revoked.keys.iter().map(|&key| (list.authority, key)));
        self.lists.retain(|held| !list.outranks(held) && held.signature != list.signature);
        if !self.lists.iter().any(|held| held.outranks(list)) {
            self.lists.push(Arc::clone(list));
        }
        self
    }

    /// Takes the anchors and endorsements that `other` was given.
    #[doc(hidden)]
    pub fn anchors_of(&mut self, other: &Self) -> &mut Self {
        for anchor in &other.anchors {
            add(&mut self.anchors, anchor.clone(), |it| &it.signature);
        }
        for partner in &other.partners {
            add(&mut self.partners, partner.clone(), |it| &it.signature);
        }
        for endorsement in &other.endorsements {
            add(&mut self.endorsements, endorsement.clone(), |it| &it.signature);
        }
        self.cards.extend(other.cards.iter().cloned());
        self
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
        for anchor in &self.anchors {
            trust.grant(anchor, &anchor.plmns, None);
        }
        for endorsement in &self.endorsements {
            self.endorse(endorsement, &mut trust);
        }
        for partner in &self.partners {
            if !trust.believes(partner.authority) {
                let partner = partner.fingerprint();
                trust
                    .warnings
                    .push(format!("partner {partner} is ignored: no trusted anchor endorses it"));
            }
        }
        // A retirement that any anchor states holds for older copies of that anchor too.
        let endorsed = self.endorsements.iter().map(|endorsement| &endorsement.partner);
        for anchor in self.anchors.iter().chain(&self.partners).chain(endorsed) {
            for key in &anchor.keys {
                if let Some(since) = key.retired {
                    trust.retire(anchor.authority, RetiredKey { key_id: key.id, since });
                }
            }
        }
        for list in &self.lists {
            if !self.trusts(list.authority) {
                trust.check_author(list)?;
            }
            trust.enforce(list);
        }
        for &(authority, key) in &self.retired {
            trust.retire(authority, key);
        }
        for (authority, ids) in &self.cards {
            trust.compare_with_card(*authority, ids);
        }
        self.warn_of_missing_lists(&mut trust);
        Ok(trust)
    }

    /// Whoever gives some lists means to enforce revocation, and may think that those cover all.
    fn warn_of_missing_lists(&self, trust: &mut Trust) {
        let believed: BTreeSet<_> = trust.grants.iter().map(|grant| grant.authority).collect();
        for pkg in believed {
            if !self.lists.is_empty() && !trust.numbers.contains_key(&pkg) {
                trust.warnings.push(format!(
                    "no revocation list of {} is given, so a key that it has revoked still passes",
                    pkg.fingerprint()
                ));
            }
        }
    }

    fn trusts(&self, authority: Authority) -> bool {
        self.anchors.iter().any(|anchor| anchor.authority == authority)
    }

    fn endorse(&self, endorsement: &Endorsement, trust: &mut Trust) {
        let Endorsement { home, serial, until, .. } = *endorsement;
        let partner = endorsement.partner.authority;
        if !self.trusts(home) {
            return trust.warnings.push(format!(
                "the endorsement of {} is ignored: its author, {}, is not a trusted anchor",
                partner.fingerprint(),
                home.fingerprint()
            ));
        }
        if self.trusts(partner) {
            trust.warnings.push(format!(
                "{} is trusted outright, so the limits of its endorsement do not apply; to keep \
                 them, pass its anchor to --partner",
                partner.fingerprint()
            ));
        }
        if endorsement.covered.is_none() {
            trust.warnings.push(format!(
                "the endorsement of {} has format version 1, so an older anchor could have been \
                 put into it to hide a retirement; have it made again",
                partner.fingerprint()
            ));
        }
        let voucher = Voucher { home, serial, until, withdrawn: None };
        for anchor in self.partners.iter().chain([&endorsement.partner]) {
            if anchor.authority == partner {
                trust.grant(anchor, &endorsement.plmns, Some(voucher));
            }
        }
    }
}
