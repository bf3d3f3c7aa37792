//! Warrants: cells that get keys only under a recorded authorisation, and only while it lasts.

use fgauth_core::error::Error;
use fgauth_core::nr::CellId;

use super::cells::Cell;
use super::event::{Cause, Event, Warrant};
use super::{Refusal, Result, State, Unlocked};
use crate::Timestamp;

impl Warrant {
    pub fn status(&self, ended: Option<Timestamp>, now: Timestamp) -> &'static str {
        match ended {
            Some(_) => "ended",
            None if now < self.from => "pending",
            None if now < self.until => "active",
            None => "lapsed",
        }
    }
}

impl State {
    fn find_warrant(&self, id: &str) -> Option<&(Warrant, Option<Timestamp>)> {
        self.warrants.iter().find(|(warrant, _)| warrant.id == id)
    }

    /// A warrant that an argument names, and when it was ended.
    pub fn warrant(&self, id: &str) -> Result<&(Warrant, Option<Timestamp>), Error> {
        self.find_warrant(id).ok_or_else(|| {
            Error::input(format!("there is no warrant {id}"))
                .hint("`fgauth pkg warrant list` shows them")
        })
    }

    /// Whether keys may be issued under this warrant, now or later.
    pub fn is_open(&self, id: &str, now: Timestamp) -> bool {
        self.warrant(id).is_ok_and(|(warrant, ended)| ended.is_none() && now < warrant.until)
    }

    /// The warrant that a key for `cell` is issued under, given the one that the operator names.
    pub(super) fn warrant_for(
        &self,
        id: CellId,
        cell: &Cell,
        named: Option<&str>,
        now: Timestamp,
    ) -> Result<Option<&Warrant>, Refusal> {
        let Some(named) = named else {
            let Some(warrant) = cell.warrant.clone() else { return Ok(None) };
            let is_open = self.is_open(&warrant, now);
            return Err(Refusal::NeedsWarrant { cell: id, warrant, is_open });
        };
        let warrant = named.to_owned();
        match self.find_warrant(named) {
            None => Err(Refusal::UnknownWarrant(warrant)),
            Some(&(_, Some(at))) => Err(Refusal::WarrantEnded { warrant, at }),
            Some(&(Warrant { from, until, .. }, _)) if !(from..until).contains(&now) => {
                Err(Refusal::WarrantNotInForce { warrant, from, until })
            }
            Some((found, _)) if cell.warrant.as_deref() == Some(named) => Ok(Some(found)),
            Some(_) => Err(Refusal::NotInWarrant { warrant, cell: id }),
        }
    }
}

impl Unlocked {
    pub fn add_warrant(&self, warrant: &Warrant, now: Timestamp) -> Result<()> {
        if warrant.until <= warrant.from.max(now) {
            return Err(Error::input(format!(
                "a warrant from {} until {} would allow nothing",
                warrant.from, warrant.until
            ))
            .hint("--until has to be after --from, and still to come")
            .into());
        }
        let mut ledger = self.begin(now)?;
        if ledger.state.warrant(&warrant.id).is_ok() {
            return Err(Refusal::WarrantExists(warrant.id.clone()).into());
        }
        for &id in &warrant.cells {
            let why = match ledger.cell(id)? {
                Cell { in_service: true, .. } => Refusal::WarrantForCellInService(id),
                Cell { barred: true, .. } => Refusal::WarrantForBarredCell(id),
                Cell { warrant: Some(other), .. } if ledger.state.is_open(&other, now) => {
                    Refusal::WarrantOverlaps { cell: id, other }
                }
                _ => continue,
            };
            return Err(why.into());
        }
        ledger.append(&Event::Warrant(warrant.clone()))?;
        ledger.commit()
    }

    /// Ends a warrant and revokes its keys. Gives the number of cells that had any.
    pub fn end_warrant(&self, id: &str, now: Timestamp) -> Result<usize> {
        let mut ledger = self.begin(now)?;
        let (warrant, ended) = ledger.state.warrant(id)?.clone();
        if let Some(at) = ended {
            return Err(Refusal::WarrantEndedAlready { warrant: warrant.id, at }.into());
        }
        ledger.append(&Event::WarrantEnd { warrant: warrant.id.clone() })?;
        let mut revoked = 0;
        for cell_id in warrant.cells {
            let cell = ledger.cell(cell_id)?;
            let through_seq = ledger.last_seq(&cell);
            // A cell moves on only after its warrant has lapsed, and all its keys with it.
            if cell.warrant.as_deref() == Some(id) && through_seq > 0 {
                ledger.append(&Event::Revoke {
                    cell: cell_id,
                    through_seq,
                    since: ledger.now,
                    cause: Cause::WarrantEnded,
                    warrant: cell.warrant,
                    reason: None,
                })?;
                revoked += 1;
            }
        }
        ledger.commit().map(|()| revoked)
    }
}
