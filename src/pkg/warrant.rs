//! Warrants: cells that get keys only under a recorded authorisation, and only while it lasts.

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::CellId;

use super::cells::Cell;
use super::event::{Cause, Event, Warrant};
use super::{State, Unlocked};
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
    pub fn warrant(&self, id: &str) -> Result<&(Warrant, Option<Timestamp>)> {
        let found = self.warrants.iter().find(|(warrant, _)| warrant.id == id);
        found.ok_or_else(|| {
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
    ) -> Result<Option<&Warrant>> {
        let named = match (named, cell.warrant.as_deref()) {
            (None, None) => return Ok(None),
            (None, Some(own)) => {
                let hint = if self.is_open(own, now) {
                    "name it with --warrant"
                } else {
                    "that is over; `fgauth pkg reinstate` returns the cell to ordinary service"
                };
                return Err(Error::refused(format!(
                    "cell {id} gets keys only under warrant {own}"
                ))
                .hint(hint));
            }
            (Some(named), _) => named,
        };
        let (warrant, ended) = self
            .warrant(named)
            .map_err(|error| Error { kind: fgauth_core::error::Kind::Refused, ..error })?;
        let why = match ended {
            Some(time) => format!("was ended at {time}"),
            None if !(warrant.from..warrant.until).contains(&now) => {
                format!("holds from {} until {}", warrant.from, warrant.until)
            }
            None if cell.warrant.as_deref() != Some(named) => format!("does not name cell {id}"),
            None => return Ok(Some(warrant)),
        };
        Err(Error::refused(format!("warrant {named} {why}"))
            .hint("`fgauth pkg warrant list` shows what each warrant allows"))
    }
}

impl Unlocked {
    pub fn add_warrant(&self, warrant: &Warrant, now: Timestamp) -> Result<()> {
        if warrant.until <= warrant.from.max(now) {
            return Err(Error::input(format!(
                "a warrant from {} until {} would allow nothing",
                warrant.from, warrant.until
            ))
            .hint("--until has to be after --from, and still to come"));
        }
        let mut ledger = self.begin(now)?;
        if ledger.state.warrant(&warrant.id).is_ok() {
            return Err(Error::refused(format!("there is a warrant {} already", warrant.id))
                .hint("a reference is used once; choose another --id"));
        }
        for &id in &warrant.cells {
            let why = match ledger.cell(id)? {
                Cell { in_service: true, .. } => "is in ordinary service".into(),
                Cell { barred: true, .. } => "is revoked".into(),
                Cell { warrant: Some(other), .. } if ledger.state.is_open(&other, now) => {
                    format!("is under warrant {other}")
                }
                _ => continue,
            };
            return Err(Error::refused(format!("cell {id} {why}")).hint(
                "a warrant needs cell identities of its own, since ending it revokes their keys",
            ));
        }
        ledger.append(&Event::Warrant(warrant.clone()))?;
        ledger.commit()
    }

    /// Ends a warrant and revokes its keys. Gives the number of cells that had any.
    pub fn end_warrant(&self, id: &str, now: Timestamp) -> Result<usize> {
        let mut ledger = self.begin(now)?;
        let (warrant, ended) = ledger.state.warrant(id)?.clone();
        if let Some(time) = ended {
            return Err(Error::refused(format!("warrant {id} was ended at {time}")));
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
                })?;
                revoked += 1;
            }
        }
        ledger.commit().map(|()| revoked)
    }
}
