//! Endorsing a roaming partner, and taking that back.

use fgauth_core::error::Error;
use fgauth_core::nr::Plmn;
use fgauth_core::sib1::Anchor;
use fgauth_core::sib1::trust::Endorsement;

use super::event::{Endorsed, Event};
use super::{Refusal, Result, Unlocked};
use crate::Timestamp;

impl Unlocked {
    pub fn endorse(
        &self,
        partner: Anchor,
        plmns: Vec<Plmn>,
        until: Timestamp,
        now: Timestamp,
    ) -> Result<Endorsement> {
        let home = self.secrets.authority();
        if partner.authority == home.public() {
            return Err(Error::input("that is this PKG's own anchor")
                .hint("give the partner's")
                .into());
        }
        if until <= now {
            let over = Error::input(format!("an endorsement until {until} would be over already"));
            return Err(over.hint("give a later --until").into());
        }
        if let Some(plmn) = plmns.iter().find(|plmn| !partner.plmns.contains(plmn)) {
            return Err(Refusal::NotPartnersPlmn { plmn: *plmn, held: partner.plmns }.into());
        }
        partner.check_points()?;
        let mut ledger = self.begin(now)?;
        if let Some(plmn) = plmns.iter().find(|plmn| ledger.state.plmns.contains(plmn)) {
            return Err(Refusal::OwnPlmn(*plmn).into());
        }
        let serial = ledger.state.last_serial() + 1;
        ledger.append(&Event::Endorse(Endorsed {
            partner: partner.authority,
            serial,
            plmns: plmns.clone(),
            until,
        }))?;
        ledger.commit()?;
        Ok(Endorsement::sign(&home, serial, plmns, until, partner))
    }

    /// Kills every endorsement of the partner made so far, from `since` on.
    pub fn withdraw(&self, partner: &Anchor, since: Timestamp, now: Timestamp) -> Result<Event> {
        let mut ledger = self.begin(now)?;
        // After a restore there may be endorsements that the ledger does not know of.
        let is_theirs = |endorsed: &Endorsed| endorsed.partner == partner.authority;
        if ledger.state.number_floor == 0 && !ledger.state.endorsements.iter().any(is_theirs) {
            return Err(Refusal::NotEndorsed(partner.fingerprint()).into());
        }
        let event = Event::Withdraw {
            partner: partner.authority,
            through_serial: ledger.state.last_serial(),
            since,
        };
        ledger.append(&event)?;
        ledger.commit().map(|()| event)
    }
}
