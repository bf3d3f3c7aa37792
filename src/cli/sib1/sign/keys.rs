//! Where a signer's keys come from: a PKG, or files that may change while it runs.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use fgauth_core::bounded::Recent;
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::keyfile::{Issued, KEYS};
use fgauth_core::sib1::signer::{Keyring, Request};
use fgauth_core::sib1::{CellKey, SignOptions};

use super::tally::Unsigned;
use crate::cli::output::Output;
use crate::cli::unlock::PkgArgs;
use crate::cli::{load, now};
use crate::host::files;
use crate::host::watch::{Change, Watch};
use crate::pkg::{Lifetime, Order, Policy, Unlocked};

const MAX_HELD_CELLS: usize = 1 << 15;

pub(super) enum Keys {
    Pkg(Box<Issuing>),
    Files(KeyFiles),
}

impl Keys {
    pub fn from_pkg(at: &PkgArgs, policy: Policy, lifetime: Option<Lifetime>) -> Result<Self> {
        let plmns = at.open()?.anchor(false)?.plmns;
        let (pkg, held) = (at.unlock()?, Recent::new(MAX_HELD_CELLS));
        Ok(Self::Pkg(Box::new(Issuing { pkg, plmns, policy, lifetime, held, issued: 0 })))
    }

    /// How many keys a PKG has issued for us.
    pub fn issued(&self) -> u64 {
        if let Self::Pkg(issuing) = self { issuing.issued } else { 0 }
    }

    pub fn plmns(&self) -> &[Plmn] {
        match self {
            Self::Pkg(issuing) => &issuing.plmns,
            Self::Files(files) => files.ring.plmns(),
        }
    }

    /// The keys to choose from for this request.
    pub fn ring_for(
        &mut self,
        request: &Request<'_>,
        out: &mut Output,
    ) -> std::result::Result<&Keyring, Unsigned> {
        match self {
            Self::Pkg(issuing) => issuing.ring_for(request),
            Self::Files(files) => {
                files.refresh(out);
                Ok(&files.ring)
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
    held: Recent<CellId, Keyring>,
    issued: u64,
}

impl Issuing {
    fn ring_for(&mut self, request: &Request<'_>) -> std::result::Result<&Keyring, Unsigned> {
        let (cell, given) = (request.sib1.signable_cell(&self.plmns)?, &request.sources.given);
        let held = self.held.entry(cell, Keyring::default);
        if held.choose(request.sib1, request.at, given).is_err() {
            let order = Order {
                start: Some(request.at),
                defaults: SignOptions::new(None, None, given.window),
                lifetime: self.lifetime.map(|lifetime| lifetime.0),
                ..Order::new(cell)
            };
            let mut batch = self
                .pkg
                .issue(&[order], &self.policy, now())
                .map_err(|why| Unsigned::Failed(why.into()))?;
            let Issued::Key(key) = batch.keys.remove(0).map_err(Unsigned::Denied)? else {
                unreachable!("an order with no request gets a whole key")
            };
            self.issued += 1;
            *held = Keyring::new(vec![Arc::new(key)]);
        }
        Ok(held)
    }
}

pub(in crate::cli::sib1) struct KeyFiles {
    by_file: BTreeMap<PathBuf, Vec<Arc<CellKey>>>,
    pub ring: Keyring,
    watch: Option<Watch>,
}

impl KeyFiles {
    /// Reads key files and directories of them. If `live`, it goes on watching them.
    pub fn read(paths: &[PathBuf], live: bool, out: &mut Output) -> Result<Self> {
        let watch = Some(Watch::new(paths));
        let mut keys = Self { by_file: BTreeMap::new(), ring: Keyring::default(), watch };
        for path in paths {
            if path.is_dir() {
                files::list(path)?;
            } else {
                keys.load(path.clone())?;
            }
        }
        if !keys.refresh(out) {
            keys.gather(out);
        }
        keys.watch.take_if(|_| !live);
        if keys.ring.is_empty() && !live {
            return Err(Error::input("--key names no file with a cell key in it")
                .hint("`fgauth key extract` makes one"));
        }
        Ok(keys)
    }

    fn load(&mut self, path: PathBuf) -> Result<()> {
        files::spare(&path);
        let keys = load(&path, CellKey::parse_file)?;
        self.by_file.insert(path, keys.into_iter().map(Arc::new).collect());
        Ok(())
    }

    /// Reads what is new and forgets what is gone. Says whether anything was.
    pub fn refresh(&mut self, out: &mut Output) -> bool {
        let mut changed = false;
        for change in self.watch.as_mut().map(Watch::changes).unwrap_or_default() {
            match change {
                Change::Gone(path) => changed |= self.by_file.remove(&path).is_some(),
                // Anything may lie beside the keys.
                Change::Written(path)
                    if files::declared_in(&path).as_deref() != Some(KEYS.name) => {}
                // A file that is half written keeps its older keys.
                Change::Written(path) => match self.load(path) {
                    Ok(()) => changed = true,
                    Err(error) => out.warn(error),
                },
            }
        }
        if changed {
            self.gather(out);
        }
        changed
    }

    fn gather(&mut self, out: &mut Output) {
        let was_mixed = self.ring.rivals().is_some();
        self.ring = Keyring::new(self.by_file.values().flatten().cloned().collect());
        if let Some([one, other]) = self.ring.rivals().filter(|_| !was_mixed) {
            out.warn(format_args!(
                "cell {} has keys of two PKGs, {} and {}, and the higher number is used whichever \
                 is newer; remove the keys of the one that verifiers do not trust",
                one.cell(),
                one.issuer.fingerprint,
                other.issuer.fingerprint
            ));
        }
    }
}
