//! Where a signer's keys come from: a PKG, or files that may change while it runs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use fgauth_core::bounded::Recent;
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::keyfile::{Issued, KEYS};
use fgauth_core::sib1::{CellKey, Sib1, SignError, SignOptions};

use crate::Timestamp;
use crate::cli::now;
use crate::cli::output::Output;
use crate::cli::unlock::PkgArgs;
use crate::host::files;
use crate::pkg::{Lifetime, Order, Policy, Unlocked};

const MAX_HELD_CELLS: usize = 1 << 15;

/// Why a SIB1 gets no key.
pub(super) enum NoKey {
    Unsignable(SignError),
    Refused(Error),
}

pub(super) enum Keys {
    Pkg(Box<Issuing>),
    Files(KeyRing),
}

impl Keys {
    pub fn from_pkg(at: &PkgArgs, policy: Policy, lifetime: Option<Lifetime>) -> Result<Self> {
        let plmns = at.open()?.anchor(false)?.plmns;
        Ok(Self::Pkg(Box::new(Issuing {
            pkg: at.unlock()?,
            plmns,
            policy,
            lifetime,
            held: Recent::new(MAX_HELD_CELLS),
            issued: 0,
        })))
    }

    /// How many keys a PKG has issued for us.
    pub fn issued(&self) -> u64 {
        if let Self::Pkg(issuing) = self { issuing.issued } else { 0 }
    }

    pub fn plmns(&self) -> &[Plmn] {
        match self {
            Self::Pkg(issuing) => &issuing.plmns,
            Self::Files(ring) => &ring.plmns,
        }
    }

    /// The key to sign `sib1` with at this time. The outer error is one that stops everything.
    pub fn key_for(
        &mut self,
        sib1: &Sib1,
        at: Timestamp,
        options: &SignOptions,
        out: &mut Output,
    ) -> Result<std::result::Result<Arc<CellKey>, NoKey>> {
        match self {
            Self::Pkg(issuing) => match sib1.signable_cell(&issuing.plmns) {
                Ok(cell) => Ok(issuing.key_for(cell, at, options)?.map_err(NoKey::Refused)),
                Err(why) => Ok(Err(NoKey::Unsignable(why))),
            },
            Self::Files(ring) => {
                ring.refresh(out);
                Ok(ring.key_for(sib1, at, options))
            }
        }
    }
}

pub(super) struct Issuing {
    pkg: Unlocked,
    plmns: Vec<Plmn>,
    policy: Policy,
    lifetime: Option<Lifetime>,
    /// Each cell's newest key alone, so that none is used after one that supersedes it.
    held: Recent<CellId, Option<Arc<CellKey>>>,
    issued: u64,
}

impl Issuing {
    fn key_for(
        &mut self,
        cell: CellId,
        at: Timestamp,
        options: &SignOptions,
    ) -> Result<Result<Arc<CellKey>>> {
        let held = self.held.entry(cell, || None);
        if let Some(key) = held.as_ref().filter(|key| key.lead_ms(at, options).is_some()) {
            return Ok(Ok(Arc::clone(key)));
        }
        let order = Order {
            start: Some(at),
            defaults: SignOptions::new(None, None, options.window),
            lifetime: self.lifetime.map(|lifetime| lifetime.0),
            ..Order::new(cell)
        };
        Ok(self.pkg.issue(&[order], &self.policy, now())?.keys.remove(0).map(|issued| {
            let Issued::Key(key) = issued else {
                unreachable!("an order with no request gets a whole key")
            };
            self.issued += 1;
            Arc::clone(held.insert(Arc::new(key)))
        }))
    }
}

/// What changes when a file is written or replaced.
type Stamp = (u64, u64, i64, i64);

pub(super) struct KeyRing {
    paths: Vec<PathBuf>,
    files: BTreeMap<PathBuf, (Stamp, Vec<Arc<CellKey>>)>,
    by_cell: HashMap<CellId, Vec<Arc<CellKey>>>,
    plmns: Vec<Plmn>,
    /// When to look for new keys next, if at all.
    next_look: Option<Instant>,
}

impl KeyRing {
    /// Reads key files and directories of them. If `live`, it goes on watching them.
    pub fn read(paths: &[PathBuf], live: bool, out: &mut Output) -> Result<Self> {
        let mut ring = Self {
            paths: paths.into(),
            files: BTreeMap::new(),
            by_cell: HashMap::new(),
            plmns: Vec::new(),
            next_look: live.then(Instant::now),
        };
        for path in paths.iter().filter(|path| !path.is_dir()) {
            let keys = crate::cli::load(path, CellKey::parse_file)?;
            ring.files.insert(
                path.clone(),
                (stamp(path).unwrap_or_default(), keys.into_iter().map(Arc::new).collect()),
            );
        }
        paths.iter().filter(|path| path.is_dir()).try_for_each(|dir| files::list(dir).map(drop))?;
        ring.look(out);
        ring.index();
        if ring.by_cell.is_empty() && !live {
            return Err(Error::input("--key names no file with a cell key in it")
                .hint("`fgauth key extract` makes one"));
        }
        Ok(ring)
    }

    fn refresh(&mut self, out: &mut Output) {
        let start = Instant::now();
        if self.next_look.is_some_and(|due| due <= start) {
            let changed = self.look(out);
            if changed {
                self.index();
            }
            // A few files are looked at for every SIB1, and many take a twentieth of our time.
            self.next_look = Some(if changed { start } else { start + 20 * start.elapsed() });
        }
    }

    /// Reads what is new and forgets what is gone. Says whether anything was.
    fn look(&mut self, out: &mut Output) -> bool {
        let expand = |path: &PathBuf| {
            if path.is_dir() { files::list(path).unwrap_or_default() } else { vec![path.clone()] }
        };
        let present: BTreeSet<_> = self
            .paths
            .iter()
            .flat_map(expand)
            .filter(|path| path.exists() || self.paths.contains(path))
            .collect();
        let before = self.files.len();
        self.files.retain(|path, _| present.contains(path));
        let mut changed = self.files.len() != before;
        for path in present {
            let Some(stamp) = stamp(&path)
                .filter(|stamp| self.files.get(&path).is_none_or(|(known, _)| known != stamp))
            else {
                continue;
            };
            let (known, keys) = self.files.entry(path.clone()).or_default();
            *known = stamp;
            // Anything may lie beside the keys. A file that is half written keeps its older keys.
            if crate::host::files::declared_in(&path).as_deref() == Some(KEYS.name) {
                match crate::cli::load(&path, CellKey::parse_file) {
                    Ok(read) => (*keys, changed) = (read.into_iter().map(Arc::new).collect(), true),
                    Err(error) => out.warn(error),
                }
            }
        }
        changed
    }

    fn index(&mut self) {
        let keys = || self.files.values().flat_map(|(_, keys)| keys);
        self.by_cell.clear();
        keys().for_each(|key| self.by_cell.entry(key.cell()).or_default().push(Arc::clone(key)));
        self.plmns = keys()
            .flat_map(|key| key.issuer.plmns.iter().copied())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
    }

    fn key_for(
        &self,
        sib1: &Sib1,
        at: Timestamp,
        options: &SignOptions,
    ) -> std::result::Result<Arc<CellKey>, NoKey> {
        let refused =
            |message: String, hint: &str| NoKey::Refused(Error::refused(message).hint(hint));
        let named =
            sib1.entries().iter().filter_map(|entry| self.by_cell.get(&entry.cell)).flatten();
        let apt =
            named.filter(|key| sib1.cells_in(&key.issuer.plmns).any(|cell| cell == key.cell()));
        if let Some(key) =
            apt.clone().filter(|key| key.lead_ms(at, options).is_some()).max_by_key(|key| key.seq())
        {
            return Ok(Arc::clone(key));
        }
        Err(match (apt.max_by_key(|key| key.seq()), sib1.cells_in(&self.plmns).next()) {
            (Some(key), _) => refused(
                format!(
                    "the newest key of cell {} expires at {}, and cannot sign at {at}",
                    key.cell(),
                    key.expiry()
                ),
                if key.expiry() > at + key.window(options) {
                    "a key signs only in its last 49 days; for an old capture use --pkg, or --retime now"
                } else {
                    "issue a new one with `fgauth key extract`"
                },
            ),
            (None, Some(cell)) => refused(
                format!("there is no key for cell {cell}"),
                "issue one with `fgauth key extract`",
            ),
            (None, None) if self.by_cell.is_empty() => {
                refused("there is no key yet".into(), "issue one with `fgauth key extract`")
            }
            (None, None) => NoKey::Unsignable(SignError::OtherNetwork),
        })
    }
}

/// `None` for what is not a regular file, and so cannot be read twice.
fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata()
        .ok()
        .filter(|file| file.is_file())
        .map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}
