//! A station's state directory.
//!
//! | File | Holds |
//! |---|---|
//! | `station.toml` | its TLS key, its server and its cells |
//! | `anchor.toml` | the anchor that keys are checked against |
//! | `enrolling-TOKEN.toml` | the same as `station.toml`, until the server has taken the token |
//! | `CELL.secret` | our half of a key that is asked for and not yet installed |
//! | `lock` | nothing |

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fgauth_core::document::{Format, Hex};
use fgauth_core::duration::Span;
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::CellId;
use fgauth_core::secret::{random, sha256};
use fgauth_core::sib1::keyfile::PendingKey;
use fgauth_core::sib1::{Anchor, Fingerprint};
use serde::Deserialize;
use zeroize::Zeroizing;

use crate::host::files::{self, Access, NewFile};
use crate::pkg::Token;
use crate::service::client::Credentials;

const STATION: Format = Format { name: "station", version: 1, made_by: "key enrol" };
const STATION_FILE: &str = "station.toml";
const ANCHOR_FILE: &str = "anchor.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Station {
    pub name: String,
    pub server: String,
    pub(super) pin: Hex<32>,
    pub pkg: Fingerprint,
    /// A hash of the token that the key was drawn for.
    pub(super) token: Hex<8>,
    /// The seed of the TLS key.
    pub(super) secret: Hex<32>,
    /// Of a key, as the server last told it.
    pub lifetime: Span,
    pub cells: Vec<CellId>,
}

impl Station {
    /// With a new key.
    pub(super) fn new(token: &Token, server: &str) -> Self {
        Self {
            name: token.station.clone(),
            server: server.into(),
            pin: Hex(token.pin),
            pkg: token.pkg,
            token: Hex(sha256(&[b"fgauth/1/station-token", &*token.secret.0])),
            secret: Hex(*random()),
            lifetime: Span(Duration::ZERO),
            cells: Vec::new(),
        }
    }

    fn parse(file: &[u8]) -> Result<Self> {
        STATION.read(file)
    }

    fn to_file(&self) -> Zeroizing<String> {
        let quoted = |text: &str| toml::Value::from(text);
        let mut writer = STATION
            .writer("A base station's enrolment. Secret: whoever reads this can fetch its keys.");
        writer.bare("name", quoted(&self.name)).bare("server", quoted(&self.server));
        writer.text("pin", &self.pin).text("pkg", self.pkg).text("token", &self.token);
        writer.text("secret", &self.secret).text("lifetime", self.lifetime);
        writer.column("cells", &self.cells);
        writer.finish()
    }

    pub(super) fn credentials(&self) -> Credentials {
        Credentials::new(&self.secret.0, self.pin.0)
    }
}

/// The directory, which is ours alone until this is dropped.
pub(super) struct State {
    dir: PathBuf,
    _lock: File,
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::io("remove", path, &cause)),
        _ => Ok(()),
    }
}

fn load<T>(path: &Path, parse: fn(&[u8]) -> Result<T>) -> Result<Option<T>> {
    if !path.try_exists().map_err(|cause| Error::io("read", path, &cause))? {
        return Ok(None);
    }
    parse(&files::read(path, files::LARGE)?).map(Some).map_err(|error| error.about(path.display()))
}

/// A new file in place of `path`. Root may enrol again for a service that runs as another user.
fn draft(path: &Path, access: Access, text: &str) -> Result<NewFile> {
    let mut file = NewFile::create(path, access, true)?;
    // Only the service's own user can fail here, and then the file is theirs anyway.
    let _ = crate::host::handover::keep_access(&file, path);
    file.write(text.as_bytes())?;
    Ok(file)
}

impl State {
    pub fn create(dir: &Path) -> Result<Self> {
        files::create_dir(dir, Access::Secret)?;
        Self::lock(dir)
    }

    /// `None` if nothing is enrolled there.
    pub fn open(dir: &Path) -> Result<Option<(Self, Station)>> {
        if let Ok(false) = dir.join(STATION_FILE).try_exists() {
            return Ok(None);
        }
        let state = Self::lock(dir)?;
        Ok(state.station()?.map(|station| (state, station)))
    }

    /// Waits for any other command that is using the directory.
    fn lock(dir: &Path) -> Result<Self> {
        let path = dir.join("lock");
        let lock = crate::service::lock_file(&path)?;
        lock.lock().map_err(|cause| Error::io("lock", &path, &cause))?;
        crate::service::sweep(dir, |_| true);
        Ok(Self { dir: dir.into(), _lock: lock })
    }

    pub fn station(&self) -> Result<Option<Station>> {
        load(&self.dir.join(STATION_FILE), Station::parse)
    }

    pub fn save_station(&self, station: &Station) -> Result<()> {
        draft(&self.dir.join(STATION_FILE), Access::Secret, &station.to_file())?.commit()
    }

    fn candidate_path(&self, station: &Station) -> PathBuf {
        self.dir.join(format!("enrolling-{}.toml", station.token))
    }

    /// What an earlier try with the same token saved.
    pub fn candidate(&self, station: &Station) -> Result<Option<Station>> {
        load(&self.candidate_path(station), Station::parse)
    }

    pub fn save_candidate(&self, station: &Station) -> Result<()> {
        draft(&self.candidate_path(station), Access::Secret, &station.to_file())?.commit()
    }

    pub fn forget_candidate(&self, station: &Station) -> Result<()> {
        remove(&self.candidate_path(station))
    }

    /// `None` also if it is damaged, since the server has another.
    pub fn anchor(&self) -> Option<Anchor> {
        load(&self.dir.join(ANCHOR_FILE), Anchor::parse).ok()?
    }

    pub fn save_anchor(&self, anchor: &Anchor) -> Result<()> {
        draft(&self.dir.join(ANCHOR_FILE), Access::Public, &anchor.to_text())?.commit()
    }

    fn secret_path(&self, cell: CellId) -> PathBuf {
        self.dir.join(format!("{cell}.secret"))
    }

    /// A secret for each cell, all on disk: the one whose answer is still owed, or else a new one.
    pub fn secrets(&self, cells: &[CellId]) -> Result<Vec<Secret>> {
        let (mut secrets, mut drawn) = (Vec::new(), Vec::new());
        for &cell in cells {
            let path = self.secret_path(cell);
            let owed = load(&path, PendingKey::parse).ok().flatten();
            secrets.push(match owed.filter(|pending| pending.request().cell == cell) {
                Some(pending) => Secret { cell, pending, is_new: false },
                None => {
                    let pending = PendingKey::generate(cell);
                    drawn.push(draft(&path, Access::Secret, &pending.to_file())?);
                    Secret { cell, pending, is_new: true }
                }
            });
        }
        NewFile::commit_all(drawn)?;
        Ok(secrets)
    }

    pub fn forget_secrets(&self, cells: &[CellId]) -> Result<()> {
        let Some(&first) = cells.first() else { return Ok(()) };
        for &cell in cells {
            remove(&self.secret_path(cell))?;
        }
        files::sync_parent(&self.secret_path(first))
            .map_err(|cause| Error::io("write", &self.dir, &cause))
    }
}

pub(super) struct Secret {
    pub cell: CellId,
    pub pending: PendingKey,
    /// If not, it may have been sent before.
    pub is_new: bool,
}
