//! Adding base stations, enrolling them, and removing them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fgauth_core::document::Hex;
use fgauth_core::nr::CellId;
use fgauth_core::secret::random;

use super::cells::Latest;
use super::event::{Cause, Event};
use super::ledger::Ledger;
use super::stations::{Post, Standing, StationKey};
use super::token::{Token, TokenSecret};
use super::{Refusal, Result, Unlocked};
use crate::Timestamp;

const TOKEN_LIFETIME: Duration = Duration::from_secs(3600);

pub(crate) struct NewStation {
    pub name: String,
    /// In place of any that it had.
    pub cells: Vec<Post>,
}

pub(crate) struct Added {
    /// One for each station, in order.
    pub tokens: Vec<Token>,
    /// The cells that a station no longer has, each with that station.
    pub dropped: Vec<(CellId, String)>,
}

pub(crate) struct Enrolled {
    pub station: String,
    pub cells: Vec<CellId>,
    pub is_repeat: bool,
}

impl Unlocked {
    /// Gives all the stations their cells and a new token, or none of them. One that is enrolled
    /// keeps its access until that token is spent.
    pub fn add_stations(&self, new: &[NewStation], server: &str, now: Timestamp) -> Result<Added> {
        let (pin, pkg) = (self.service_pin(), self.secrets.authority().public().fingerprint());
        let names: BTreeSet<_> = new.iter().map(|station| &station.name).collect();
        let mut ledger = self.begin(now)?;
        let mut owners = BTreeMap::new();
        for NewStation { name, cells } in new {
            for &Post { cell, .. } in cells {
                let holder = ledger.roster().assignment(cell)?.map(|held| held.station);
                let rival = owners.insert(cell, name).cloned();
                if let Some(station) = rival.or(holder.filter(|holder| !names.contains(holder))) {
                    return Err(Refusal::CellHasStation { cell, station }.into());
                }
            }
        }
        let mut added = Added { tokens: Vec::new(), dropped: Vec::new() };
        for &name in &names {
            for cell in ledger.roster().cells_of(name)? {
                if owners.get(&cell) != Some(&name) {
                    take_away(&mut ledger, cell, name)?;
                    added.dropped.push((cell, name.clone()));
                }
            }
        }
        let expiry = (ledger.now + TOKEN_LIFETIME).whole_secs();
        for NewStation { name, cells } in new {
            // Fails on a row that was put back, which this record would make the truth.
            ledger.checked(ledger.roster().named(name)?)?;
            let secret = TokenSecret(random());
            ledger.append(&Event::Station {
                station: name.clone(),
                cells: cells.clone(),
                token_hash: secret.hash(),
                token_expiry: expiry,
            })?;
            let (station, server) = (name.clone(), server.into());
            added.tokens.push(Token { station, server, pin, pkg, expiry, secret });
        }
        ledger.commit().map(|()| added)
    }

    /// Spends a token, and binds its station to `key`.
    pub fn enrol(
        &self,
        secret: &TokenSecret,
        key: StationKey,
        now: Timestamp,
    ) -> Result<Result<Enrolled, Refusal>> {
        let mut ledger = self.begin(now)?;
        let outcome = spend(&mut ledger, secret, key)?;
        ledger.commit().map(|()| outcome)
    }

    /// Ends a station's access, and revokes the keys of its cells, which it gives.
    pub fn remove_station(
        &self,
        name: &str,
        reason: Option<&str>,
        now: Timestamp,
    ) -> Result<Vec<CellId>> {
        let mut ledger = self.begin(now)?;
        match ledger.roster().named(name)? {
            None => return Err(Refusal::NoSuchStation(name.into()).into()),
            Some(station) if station.standing == Standing::Removed => {
                return Err(Refusal::RemovedAlready(station.name).into());
            }
            Some(_) => {}
        }
        let (cells, reason) = (ledger.roster().cells_of(name)?, reason.map(String::from));
        ledger.append(&Event::StationRemove { station: name.into(), reason })?;
        for &cell in &cells {
            let mut through_seq = ledger.last_seq(&ledger.cell(cell)?);
            // A restore learns of a removal only if the list gains an entry.
            if ledger.state.highest_revoked(cell) >= Some(through_seq) {
                through_seq = through_seq.saturating_add(1);
            }
            ledger.append(&Event::revoke(cell, through_seq, ledger.now, Cause::StationRemoved))?;
        }
        ledger.commit().map(|()| cells)
    }
}

/// Revokes the keys that a station holds for a cell which it loses, as removing it no longer would.
fn take_away(ledger: &mut Ledger<'_>, id: CellId, station: &str) -> Result<()> {
    let cell = ledger.cell(id)?;
    let is_live = |key: &Latest| !key.revoked && key.expiry > ledger.now;
    if cell
        .latest
        .as_deref()
        .is_some_and(|key| key.station.as_deref() == Some(station) && is_live(key))
    {
        ledger.append(&Event::revoke(id, ledger.last_seq(&cell), ledger.now, Cause::Reassigned))?;
    }
    Ok(())
}

fn spend(
    ledger: &mut Ledger<'_>,
    secret: &TokenSecret,
    key: StationKey,
) -> Result<Result<Enrolled, Refusal>> {
    let Some(found) = ledger.checked(ledger.roster().with_token(secret.hash().0)?)? else {
        return Ok(Err(Refusal::TokenUnknown));
    };
    let Some(token) = &found.token else { return Ok(Err(Refusal::TokenUnknown)) };
    let station = found.name.clone();
    let is_own_key = found.standing == Standing::Enrolled && found.has_key(key);
    if token.spent && !is_own_key {
        // Once, or whoever has the token could fill the ledger.
        if !token.leaked {
            ledger.append(&Event::EnrolRefused { station: station.clone(), key: Hex(key.0) })?;
        }
        return Ok(Err(Refusal::TokenSpent { station }));
    }
    if !token.spent {
        if ledger.now >= token.expiry {
            return Ok(Err(Refusal::TokenExpired { station }));
        }
        if !is_own_key && ledger.roster().with_key(key)?.is_some() {
            return Ok(Err(Refusal::KeyInUse));
        }
        ledger.append(&Event::Enrol { station: station.clone(), key: Hex(key.0) })?;
    }
    Ok(Ok(Enrolled { cells: ledger.roster().cells_of(&station)?, station, is_repeat: token.spent }))
}
