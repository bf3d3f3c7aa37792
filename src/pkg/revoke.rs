//! Revoking cells, and the signed list of all that is revoked.

use fgauth_core::nr::CellId;
use fgauth_core::sib1::trust::RevocationList;

use super::event::{Cause, Event};
use super::{Refusal, Result, Unlocked};
use crate::Timestamp;

impl Unlocked {
    /// Kills every key that the cells have had, from `since` on, and bars them from new ones.
    pub fn revoke(&self, cells: &[CellId], since: Timestamp, now: Timestamp) -> Result<Vec<Event>> {
        let mut ledger = self.begin(now)?;
        let mut events = Vec::new();
        for &cell in cells {
            let event = Event::Revoke {
                cell,
                through_seq: ledger.last_seq(&ledger.cell(cell)?),
                since,
                cause: Cause::Barred,
                warrant: None,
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
        let (number, revoked) = (ledger.state.last_list_number() + 1, ledger.state.revoked());
        ledger.append(&Event::Revocations { number, next_update, entries: revoked.count() })?;
        let issued = ledger.now;
        ledger.commit()?;
        Ok(RevocationList::sign(&self.secrets.authority(), number, issued, next_update, revoked))
    }
}
