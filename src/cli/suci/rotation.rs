//! What an export would do to the keys that its files hold already. Every card with the old key
//! behind an id is locked out once a core has a new one there.

use std::path::Path;

use fgauth_core::error::{Error, Result};
use fgauth_core::text::decode_lossy;

use super::peers::{Entry, open5gs_name};
use super::{cards, configs};
use crate::cli::output::Output;
use crate::host::files::{self, Access, NewFile};
use crate::suci::{KeyFile, Scheme};

fn stored(path: &Path) -> Option<zeroize::Zeroizing<Vec<u8>>> {
    files::regular(path).and_then(|_| files::read(path, files::SMALL).ok())
}

/// Whether `path` holds just these bytes already.
fn is_same(path: &Path, bytes: &[u8]) -> bool {
    stored(path).is_some_and(|held| *held == bytes)
}

/// Whether `old` is a key, and not that of `entry` under any reading.
fn differs(old: &[u8], entry: &Entry) -> bool {
    KeyFile::parse(old)
        .is_ok_and(|old| old.readings.iter().all(|key| key.public() != entry.key.public()))
}

fn change(entry: &Entry, path: &Path) -> String {
    format!(
        "key {} changes: {} has another key under that id than {}, and a UE and its core have to \
         have the same",
        entry.id,
        path.display(),
        entry.file
    )
}

/// Writes Open5GS's key files, all or none, and passes over those that are the same already.
pub(super) fn write_key_files(
    out: &mut Output,
    directory: &Path,
    entries: &[Entry],
    force: bool,
) -> Result<()> {
    let (mut drafts, mut changes) = (Vec::new(), Vec::new());
    for entry in entries {
        let (path, pem) = (directory.join(entry.open5gs_name()), entry.private()?.to_pem());
        if is_same(&path, pem.as_bytes()) {
            out.note(format_args!("{} is unchanged", path.display()));
            continue;
        }
        for scheme in [Scheme::A, Scheme::B] {
            let old = directory.join(open5gs_name(scheme, entry.id));
            if !stored(&old).is_some_and(|held| differs(&held, entry)) {
                continue;
            }
            if old == path && !force {
                return Err(Error::input(format!(
                    "{} already exists, and holds another key {} than {}",
                    path.display(),
                    entry.id,
                    entry.file
                ))
                .hint(
                    "give a new key an id of its own, as in --key ID=FILE; --force replaces the \
                     old one, which locks out every card that has it",
                ));
            }
            changes.push(change(entry, &old));
        }
        let mut draft = NewFile::create(&path, Access::Secret, force)?;
        draft.write(pem.as_bytes())?;
        drafts.push(draft);
    }
    changes.iter().for_each(|change| out.warn(change));
    NewFile::commit_all(drafts)
}

/// Warns of each id that the earlier export in `path` has another key for.
pub(super) fn warn_of_changes(out: &mut Output, path: &Path, entries: &[Entry]) {
    let Some(bytes) = stored(path) else { return };
    let (text, mut old) = (decode_lossy(&bytes), Vec::new());
    if let Ok(Some(card)) = cards::parse(&text) {
        old.extend(card.keys.into_iter().map(|(id, key)| (id, hex::encode(key).into())));
    } else if configs::is_config(&text) {
        let listed = configs::parse(&text, files::parent(path)).unwrap_or_default();
        old.extend(
            listed.into_iter().filter_map(|key| Some((key.id, key.private.or(key.public)?))),
        );
    } else if let [entry] = entries {
        old.push((entry.id, text));
    }
    for entry in entries {
        if old.iter().any(|(id, key)| *id == entry.id && differs(key.as_bytes(), entry)) {
            out.warn(change(entry, path));
        }
    }
}
