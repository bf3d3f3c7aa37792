//! Revoking cells, and the signed list of all that is revoked.

use fgauth_core::nr::CellId;
use fgauth_core::sib1::trust::{RevocationList, Revoked};

use super::event::{Cause, Event};
use super::ledger::Ledger;
use super::{Refusal, Result, Unlocked};
use crate::Timestamp;

impl Ledger<'_> {
    /// Records the next list, and gives its number and entries.
    pub(super) fn next_list(&mut self, next_update: Timestamp) -> Result<(u64, Revoked)> {
        let (number, revoked) = (self.state.last_list_number() + 1, self.state.revoked());
        self.append(&Event::Revocations { number, next_update, entries: revoked.count() })?;
        Ok((number, revoked))
    }
}

impl Unlocked {
    /// Kills every key that the cells have had, from `since` on, and bars them from new ones.
    pub fn revoke(
        &self,
        cells: &[CellId],
        since: Timestamp,
        reason: Option<&str>,
        now: Timestamp,
    ) -> Result<Vec<Event>> {
        let mut ledger = self.begin(now)?;
        let mut events = Vec::new();
        for &cell in cells {
            let event = Event::Revoke {
                cell,
                through_seq: ledger.last_seq(&ledger.cell(cell)?),
                since,
                cause: Cause::Barred,
                warrant: None,
                reason: reason.map(String::from),
            };
            ledger.append(&event)?;
            events.push(event);
        }
        ledger.commit().map(|()| events)
    }

    /// Lets revoked cells have keys again, or releases cells from a warrant that is over. Keys
    /// that were revoked stay so.
    pub fn reinstate(&self, cells: &[CellId], now: Timestamp) -> Result<()> {
        let mut ledger = self.begin(now)?;
        for &id in cells {
            let cell = ledger.cell(id)?;
            match cell.warrant {
                _ if cell.barred => {}
                Some(warrant) if !ledger.state.is_open(&warrant, now) => {}
                Some(warrant) => return Err(Refusal::WarrantStillOpen { cell: id, warrant }.into()),
                None => return Err(Refusal::NotBarred(id).into()),
            }
            ledger.append(&Event::Reinstate { cell: id })?;
        }
        ledger.commit()
    }

    /// Signs the next revocation list.
    pub fn revocations(&self, next_update: Timestamp, now: Timestamp) -> Result<RevocationList> {
        let mut ledger = self.begin(now)?;
        let (number, revoked) = ledger.next_list(next_update)?;
        let issued = ledger.now;
        ledger.commit()?;
        Ok(RevocationList::sign(&self.secrets.authority(), number, issued, next_update, revoked))
    }
}
