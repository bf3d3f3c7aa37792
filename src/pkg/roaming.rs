//! Endorsing a roaming partner, and taking that back.

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::Plmn;
use fgauth_core::sib1::Anchor;
use fgauth_core::sib1::trust::Endorsement;
use fgauth_core::text::joined;

use super::Unlocked;
use super::event::{Endorsed, Event};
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
            return Err(Error::input("that is this PKG's own anchor").hint("give the partner's"));
        }
        if until <= now {
            return Err(Error::input(format!(
                "an endorsement until {until} would be over already"
            ))
            .hint("give a later --until"));
        }
        if let Some(plmn) = plmns.iter().find(|plmn| !partner.plmns.contains(plmn)) {
            return Err(Error::refused(format!("the partner's anchor does not hold {plmn}"))
                .hint(format!("it holds {}", joined(&partner.plmns, ", "))));
        }
        partner.check_points()?;
        let mut ledger = self.begin(now)?;
        if let Some(plmn) = plmns.iter().find(|plmn| ledger.state.plmns.contains(plmn)) {
            return Err(Error::refused(format!("{plmn} is this PKG's own network"))
                .hint("a partner endorsed for it could pose as any of your cells"));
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
        if ledger.state.number_floor == 0
            && !ledger
                .state
                .endorsements
                .iter()
                .any(|endorsed| endorsed.partner == partner.authority)
        {
            return Err(Error::refused(format!(
                "this PKG has not endorsed {}",
                partner.fingerprint()
            ))
            .hint("`fgauth pkg show` lists its partners"));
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
