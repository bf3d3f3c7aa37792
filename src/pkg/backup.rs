//! Backups, and putting one to work without giving any number out twice.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fgauth_core::error::Error;
use fgauth_core::sib1::trust::RevocationList;

use super::event::{Actor, Cause, Event};
use super::ledger::Ledger;
use super::stations::Standing;
use super::store::{self, Role, Store};
use super::vault::Passphrase;
use super::{Failure, Pkg, Result};
use crate::Timestamp;
use crate::host::files::{self, Access, NewFile};
use crate::host::turn::take_turn;

/// How far a restore moves sequence, list and endorsement numbers: 190 years of ten-minute keys.
const JUMP: u64 = 10_000_000;
/// Key ids are too few for that, and a rotation is a yearly event.
const KEY_ID_JUMP: u64 = 8;

impl Pkg {
    /// Fills `file` with a snapshot of one instant, while other processes go on issuing. Gives the
    /// number of its last record.
    pub fn backup(&self, file: &NewFile) -> Result<u64> {
        let copy = self.store.copy_to(file)?;
        let last = copy.last_record()?;
        copy.close(Role::Backup).map(|()| last)
    }
}

pub(crate) struct Backup {
    pkg: Pkg,
    /// The file beside it with the time and the jump of each of its restores.
    tally: PathBuf,
}

/// What a restore did.
pub(crate) struct Restored {
    /// The time of the backup's last record.
    pub as_of: Timestamp,
    /// The first sequence number that each cell will get.
    pub next_seq: u64,
    pub next_list: u64,
    /// How many entries of the list were new.
    pub merged: usize,
    /// The warrants that the backup has as open, and that may have been ended since.
    pub open_warrants: Vec<String>,
    /// The stations that need a new token.
    pub suspended: Vec<String>,
    /// Whether there is a PKG key to issue from.
    pub in_force: bool,
    /// Why the restore could not be counted beside the backup.
    pub uncounted: Option<Error>,
}

impl Backup {
    /// Opens a backup, or a plain copy of a PKG's directory.
    pub fn open(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { path.join(store::FILE_NAME) } else { path.into() };
        let pkg = Pkg { store: Store::open(&path, &[Role::Backup, Role::Ledger])? };
        let mut tally = path.into_os_string();
        tally.push(".restores");
        Ok(Self { pkg, tally: tally.into() })
    }

    pub fn is_sealed(&self) -> Result<bool> {
        self.pkg.is_sealed()
    }

    pub fn last_record(&self) -> Result<u64> {
        self.pkg.store.last_record()
    }

    /// The backup as a PKG, to be read and never changed.
    pub fn into_pkg(self) -> Pkg {
        self.pkg
    }

    /// Makes a PKG in `dir` from the backup, whole or not at all.
    pub fn restore(
        self,
        dir: &Path,
        passphrase: Option<&Passphrase>,
        list: Option<&RevocationList>,
        actor: Actor,
        now: Timestamp,
    ) -> Result<Restored> {
        let file = store::new_ledger(dir)?;
        let pkg =
            Pkg { store: self.pkg.store.copy_to(&file)? }.unlock(passphrase)?.acting_as(actor);
        if let Some(list) = list.filter(|list| list.authority != pkg.secrets.authority().public()) {
            return Err(Error::input(format!(
                "the revocation list is of another PKG, {}",
                list.authority.fingerprint()
            ))
            .hint("give the newest list that this PKG published")
            .into());
        }
        let cells = match pkg.require_intact() {
            Err(Failure::Unusable(error)) => {
                return Err(error.hint("this backup cannot be trusted; use another").into());
            }
            audit => audit?.cells,
        };
        let mut ledger = pkg.begin(now)?;
        let as_of = ledger.head.time;
        let merged = list.map(|list| merge(&mut ledger, list)).transpose()?;
        let suspended = in_doubt(&ledger, merged.as_deref())?;

        // Two restores must not land on the same numbers either. So the jump starts beyond that of
        // any earlier one, and grows by one for each second of the backup's age. The tally shows the
        // restores of this backup. Those of another show in the list, whose number jumped too.
        let turn = take_turn(&self.tally);
        let tally = files::read_text(&self.tally, files::SMALL).unwrap_or_default();
        let mut earlier = JUMP * tally.lines().count() as u64;
        for line in tally.lines() {
            let jump = line.split_whitespace().nth(1).and_then(|jump| jump.parse::<u32>().ok());
            earlier = earlier.max(jump.unwrap_or(0).into());
        }
        if let Some(list) = list {
            earlier = earlier.max(list.number.saturating_sub(ledger.state.last_list_number()));
        }
        let jump = earlier + JUMP + now.since(as_of).as_secs();
        let listed =
            list.iter().flat_map(|list| &list.revoked.cells).map(|entry| entry.through_seq);
        let last_seq = cells
            .values()
            .map(|cell| cell.last_seq)
            .chain(listed)
            .fold(ledger.state.seq_floor, u32::max);
        let state = &ledger.state;
        let serials = state.withdrawals.iter().map(|withdrawal| withdrawal.through_serial);
        let last_number = serials.fold(state.last_serial().max(state.last_list_number()), u64::max);
        let last_key_id = state.retired.keys().copied().fold(state.last_key_id(), u8::max);
        let (seq_floor, number_floor) =
            (u32::try_from(u64::from(last_seq) + jump).unwrap_or(u32::MAX), last_number + jump);
        // One id is left for the rotation that often follows a restore.
        let key_id_jump =
            u8::try_from(KEY_ID_JUMP * ((earlier + JUMP / 2) / JUMP + 1)).unwrap_or(u8::MAX);
        let key_id_floor =
            last_key_id.saturating_add(key_id_jump).min(u8::MAX - 1).max(last_key_id);
        ledger.append(&Event::Restore {
            seq_floor,
            number_floor,
            key_id_floor,
            suspended: suspended.clone(),
        })?;
        pkg.publish(&ledger, pkg.public_keys(&ledger.state)?)?;
        let warrants = ledger.state.warrants.iter().map(|(warrant, _)| warrant.id.clone());
        let open_warrants = warrants.filter(|id| ledger.state.is_open(id, now)).collect();
        let in_force = ledger.state.covered_until(now).is_some();
        ledger.commit()?;

        let tally = format!("{}{now} {jump}\n", *tally);
        let counted = NewFile::create(&self.tally, Access::Public, true);
        let uncounted = counted.and_then(|file| file.finish(tally.as_bytes())).err();
        drop(turn);
        pkg.store.finish(Role::Ledger, file)?;
        Ok(Restored {
            as_of,
            next_seq: u64::from(seq_floor) + 1,
            next_list: number_floor + 1,
            merged: merged.map_or(0, |events| events.len()),
            suspended,
            open_warrants,
            in_force,
            uncounted,
        })
    }
}

/// The stations that may have been removed after the backup, in order: those whose cells gained a
/// revocation from the list, or all if there is no list.
fn in_doubt(ledger: &Ledger<'_>, merged: Option<&[Event]>) -> Result<Vec<String>> {
    let Some(merged) = merged else {
        let all = ledger.roster().all()?.into_iter();
        return Ok(all.filter(|it| it.standing != Standing::Removed).map(|it| it.name).collect());
    };
    let mut names = BTreeSet::new();
    for &cell in merged.iter().flat_map(Event::cells) {
        names.extend(ledger.roster().assignment(cell)?.map(|assignment| assignment.station));
    }
    Ok(names.into_iter().collect())
}

/// Records what a published list revokes and the backup does not, and gives those events.
fn merge(ledger: &mut Ledger<'_>, list: &RevocationList) -> Result<Vec<Event>> {
    if ledger.state.last_list.is_some_and(|(number, _)| number >= list.number) {
        return Ok(Vec::new());
    }
    let known = ledger.state.revoked();
    let mut events = Vec::new();
    for entry in &list.revoked.cells {
        let first = known.cells.partition_point(|known| known.cell < entry.cell);
        let mut same_cell =
            known.cells[first..].iter().take_while(|known| known.cell == entry.cell);
        if !same_cell.any(|known| {
            known.through_seq >= entry.through_seq
                && known.since <= entry.since
                && known.barred >= entry.barred
        }) {
            let cause = if entry.barred { Cause::Barred } else { Cause::Listed };
            events.push(Event::revoke(entry.cell, entry.through_seq, entry.since, cause));
        }
    }
    let keys = list.revoked.keys.iter().filter(|entry| !known.keys.contains(entry));
    events.extend(keys.map(|entry| Event::Retire { key_id: entry.key_id, since: entry.since }));
    let endorsements =
        list.revoked.endorsements.iter().filter(|entry| !known.endorsements.contains(entry));
    events.extend(endorsements.map(|entry| Event::Withdraw {
        partner: entry.partner,
        through_serial: entry.through_serial,
        since: entry.since,
    }));
    events.iter().try_for_each(|event| ledger.append(event).map(drop))?;
    Ok(events)
}
