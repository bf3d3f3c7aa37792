//! Putting anchors, endorsements and revocation lists together.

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
        let mut list = RevocationList::parse(file)?;
        list.revoked.cells.sort_unstable_by_key(|entry| entry.cell);
        self.lists.retain(|held| !list.outranks(held) && held.signature != list.signature);
        if !self.lists.iter().any(|held| held.outranks(&list)) {
            self.lists.push(Arc::new(list));
        }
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
            if !self.trusts(list.authority) && !trust.believes(list.authority) {
                let (number, author) = (list.number, list.authority.fingerprint());
                return Err(Error::input(format!(
                    "revocation list {number} is signed by {author}, which is not a trusted PKG"
                ))
                .hint("it is forged or another operator's; leave it out, or trust its anchor"));
            }
            trust.enforce(list);
        }
        Ok(trust)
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
        let voucher = Voucher { home, serial, until, withdrawn: None };
        for anchor in self.partners.iter().chain([&endorsement.partner]) {
            if anchor.authority == partner {
                trust.grant(anchor, &endorsement.plmns, Some(voucher));
            }
        }
    }
}
