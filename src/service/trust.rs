//! Anchors and revocation lists, read again whenever their files change.
//!
//! A file that cannot be used changes nothing, and keeps no other from being taken up. No file
//! undoes a list with a higher number, or a retirement.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::Plmn;
use fgauth_core::sib1::trust::{Authority, Retirements, RevocationList};
use fgauth_core::sib1::{Trust, TrustBuilder, Verifier};

use crate::host::files;
use crate::host::turn::Stamp;

/// How often the files are looked at.
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// For how many looks a bad file has to stay as it is to be reported. Until then it is taken to be
/// in the middle of a copy.
const LOOKS_TO_SETTLE: u32 = 2;

#[derive(Clone, Default)]
pub(crate) struct TrustPaths {
    pub trust: Vec<PathBuf>,
    pub partners: Vec<PathBuf>,
    pub revocations: Vec<PathBuf>,
    /// The network whose subscriber to judge as.
    pub plmn: Option<Plmn>,
}

#[derive(Debug)]
pub(crate) enum Notice {
    /// A changed file is in force. `list` is its number, unless it is an anchor or an endorsement.
    Taken {
        path: PathBuf,
        list: Option<u64>,
    },
    /// A file cannot be used. The error names it.
    Refused {
        path: PathBuf,
        error: Error,
    },
    Rollback(Rollback),
    /// One of [`Trust::warnings`] that is new.
    Warning(String),
}

/// The files hold an older list of a PKG than the one that stays in force, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rollback {
    pub pkg: Authority,
    pub enforced: u64,
    pub offered: Option<u64>,
}

impl fmt::Display for Rollback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (enforced, pkg) = (self.enforced, self.pkg.fingerprint());
        write!(f, "revocation list {enforced} of {pkg} stays in force, though ")?;
        match self.offered {
            Some(offered) => write!(f, "the older list {offered} is given"),
            None => write!(f, "no list of that PKG is given"),
        }
    }
}

/// What has been enforced, and no file can undo.
#[derive(Clone, Default)]
pub(crate) struct Enforced {
    /// The highest of each PKG, even of one that is no longer believed.
    pub lists: Vec<Arc<RevocationList>>,
    pub retirements: Retirements,
}

/// A list that has come into force, and the file as it was read.
pub(crate) struct NewList {
    pub list: Arc<RevocationList>,
    pub text: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Trusted,
    Partner,
    List,
}

struct File {
    path: PathBuf,
    role: Role,
    stamp: Stamp,
    /// The last good content, in one of these two.
    anchors: TrustBuilder,
    list: Option<Arc<RevocationList>>,
    /// For how many looks it has been unchanged and of no use, and what was last reported of that.
    bad_looks: u32,
    reported: Option<String>,
    /// Whether the read itself failed, which can pass with no change to the file.
    unread: bool,
}

pub(crate) struct TrustFiles {
    /// The lists come last, since they are judged by the anchors.
    files: Vec<File>,
    plmn: Option<Plmn>,
    trust: Trust,
    enforced: Enforced,
    new_lists: Vec<NewList>,
    rollbacks: Vec<Rollback>,
    notices: Vec<Notice>,
    next_look: Instant,
}

impl TrustFiles {
    /// Reads every file, and fails if one cannot be used.
    pub fn open(paths: &TrustPaths) -> Result<Self> {
        Self::resume(paths, Enforced::default())
    }

    /// As [`Self::open`], after an earlier run. If that left a list of every believed PKG, a list
    /// that cannot be used is only reported.
    pub fn resume(paths: &TrustPaths, enforced: Enforced) -> Result<Self> {
        let is_resumed = !enforced.lists.is_empty();
        let mut files = Vec::new();
        for (role, paths) in [
            (Role::Trusted, &paths.trust),
            (Role::Partner, &paths.partners),
            (Role::List, &paths.revocations),
        ] {
            files.extend(paths.iter().map(|path| File {
                path: path.clone(),
                role,
                stamp: Stamp::of(path),
                anchors: Trust::builder(),
                list: None,
                bad_looks: 0,
                reported: None,
                unread: false,
            }));
        }
        let mut this = Self {
            files,
            plmn: paths.plmn,
            trust: Trust::default(),
            enforced,
            new_lists: Vec::new(),
            rollbacks: Vec::new(),
            notices: Vec::new(),
            next_look: Instant::now(),
        };
        let first_list = paths.trust.len() + paths.partners.len();
        for at in 0..first_list {
            this.files[at].anchors = this.files[at].read_anchors()?;
        }
        this.trust = this.anchors().build()?;
        let mut faults = Vec::new();
        for at in first_list..this.files.len() {
            faults.extend(this.take_list(at).err().map(|error| (at, error)));
        }
        this.trust = Trust::default();
        this.rebuild()?;
        for (at, error) in faults {
            if !(is_resumed && this.trust.has_every_list()) {
                return Err(error);
            }
            this.files[at].bad_looks = LOOKS_TO_SETTLE;
            this.note_fault(at, error);
        }
        this.find_rollbacks();
        Ok(this)
    }

    /// What the files say now, with all that was enforced before.
    pub fn trust(&self) -> &Trust {
        &self.trust
    }

    pub fn enforced(&self) -> &Enforced {
        &self.enforced
    }

    pub fn rollbacks(&self) -> &[Rollback] {
        &self.rollbacks
    }

    /// How many of the files have been reported, and cannot be used yet.
    pub fn refused(&self) -> usize {
        self.files.iter().filter(|file| file.reported.is_some()).count()
    }

    /// The lists that came into force with the opening, or with the latest look.
    pub fn take_new_lists(&mut self) -> Vec<NewList> {
        std::mem::take(&mut self.new_lists)
    }

    /// Takes up the files that have changed, for a verifier that began with [`Self::trust`].
    /// Call it as often as you like: it looks ten times a second at most.
    pub fn refresh(&mut self, verifier: &mut Verifier) -> Vec<Notice> {
        if Instant::now() < self.next_look {
            return Vec::new();
        }
        self.look(verifier)
    }

    /// As [`Self::refresh`], however lately it looked.
    pub fn look(&mut self, verifier: &mut Verifier) -> Vec<Notice> {
        self.new_lists.clear();
        let (mut new_anchors, mut changed) = (false, false);
        for at in 0..self.files.len() {
            let file = &mut self.files[at];
            let (role, stamp) = (file.role, Stamp::of(&file.path));
            let written = std::mem::replace(&mut file.stamp, stamp) != stamp;
            let is_due = (1..=LOOKS_TO_SETTLE).contains(&file.bad_looks) || file.unread;
            // New anchors can make a list welcome, or foreign. A pipe can be read only once.
            let is_affected = new_anchors && role == Role::List && stamp != Stamp::default();
            if !(written || is_due || is_affected) {
                continue;
            }
            if written {
                file.bad_looks = 0;
            }
            let taken = if file.path.exists() && !file.path.is_file() {
                Err(Error::input(format!("{} is no longer a file", file.path.display())))
            } else if role == Role::List {
                self.take_list(at)
            } else {
                self.take_anchors(at)
            };
            match taken {
                Ok(is_new) => {
                    let file = &mut self.files[at];
                    let was_reported = file.reported.take().is_some();
                    file.bad_looks = 0;
                    // An older list is not taken up, and is told as a rollback.
                    let kept = &self.enforced.lists;
                    let is_outranked = |list: &Arc<_>| kept.iter().any(|kept| kept.outranks(list));
                    if (is_new || was_reported) && !file.list.as_ref().is_some_and(is_outranked) {
                        let list = file.list.as_ref().map(|list| list.number);
                        self.notices.push(Notice::Taken { path: file.path.clone(), list });
                    }
                    new_anchors |= role != Role::List;
                    changed = true;
                }
                Err(error) => self.note_fault(at, error),
            }
        }
        if changed {
            let replaced = self.rebuild().and_then(|()| verifier.replace_trust(self.trust.clone()));
            self.notices.extend(replaced.err().map(|error| Notice::Warning(error.message)));
            self.find_rollbacks();
        }
        self.next_look = Instant::now() + LOOK_EVERY;
        std::mem::take(&mut self.notices)
    }

    fn note_fault(&mut self, at: usize, error: Error) {
        let file = &mut self.files[at];
        file.bad_looks = file.bad_looks.saturating_add(1);
        if file.bad_looks > LOOKS_TO_SETTLE && file.reported.as_ref() != Some(&error.message) {
            file.reported = Some(error.message.clone());
            self.notices.push(Notice::Refused { path: file.path.clone(), error });
        }
    }

    fn anchors(&self) -> TrustBuilder {
        let mut builder = Trust::builder();
        for file in &self.files {
            builder.anchors_of(&file.anchors);
        }
        builder
    }

    fn take_anchors(&mut self, at: usize) -> Result<bool> {
        let new = self.files[at].read_anchors()?;
        let old = std::mem::replace(&mut self.files[at].anchors, new);
        if let Err(error) = self.rebuild() {
            self.files[at].anchors = old;
            return Err(error.about(self.files[at].path.display()));
        }
        Ok(true)
    }

    /// Says whether the list has come into force.
    fn take_list(&mut self, at: usize) -> Result<bool> {
        let file = &mut self.files[at];
        let text = file.read()?;
        let named = |error: Error| error.about(file.path.display());
        let list = RevocationList::parse_for_lookup(&text).map_err(named)?;
        self.trust.check_author(&list).map_err(named)?;

        let kept = &mut self.enforced.lists;
        if let Some(same) = kept.iter().find(|kept| kept.signature() == list.signature()) {
            file.list = Some(Arc::clone(same));
            return Ok(false);
        }
        file.list = Some(Arc::clone(&list));
        if kept.iter().any(|kept| kept.outranks(&list)) {
            return Ok(false);
        }
        kept.retain(|kept| !list.outranks(kept));
        kept.push(Arc::clone(&list));
        self.new_lists.push(NewList { list, text });
        Ok(true)
    }

    fn rebuild(&mut self) -> Result<()> {
        let mut builder = self.anchors();
        let believed = builder.build()?;
        let offered = self.files.iter().filter_map(|file| file.list.as_ref());
        for list in self.enforced.lists.iter().chain(offered) {
            if believed.believes(list.authority) {
                builder.list(list);
            }
        }
        let mut trust = builder.build()?;
        trust.remember(&self.enforced.retirements);
        if let Some(plmn) = self.plmn {
            trust.subscribe_to(plmn);
        }
        for warning in trust.warnings() {
            if !self.trust.warnings().contains(warning) {
                self.notices.push(Notice::Warning(warning.clone()));
            }
        }
        self.enforced.retirements = trust.retirements();
        self.trust = trust;
        Ok(())
    }

    fn find_rollbacks(&mut self) {
        let mut rollbacks = BTreeMap::new();
        for list in self.trust.lists() {
            let given = self.files.iter().filter_map(|file| file.list.as_ref());
            let of_pkg = given.filter(|given| given.authority == list.authority);
            let offered = of_pkg.map(|given| given.number).max();
            // A file that has never been read may be this PKG's, and has been reported.
            let is_unknown = |file: &File| file.role == Role::List && file.list.is_none();
            if offered.is_none() && self.files.iter().any(is_unknown) {
                continue;
            }
            if offered < Some(list.number) {
                let pkg = list.authority;
                rollbacks.insert(pkg, Rollback { pkg, enforced: list.number, offered });
            }
        }
        for rollback in rollbacks.values() {
            if !self.rollbacks.iter().any(|known| known.pkg == rollback.pkg) {
                self.notices.push(Notice::Rollback(*rollback));
            }
        }
        self.rollbacks = rollbacks.into_values().collect();
    }
}

impl File {
    fn read(&mut self) -> Result<Vec<u8>> {
        let bytes = files::read(&self.path, files::LARGE);
        self.unread = bytes.is_err();
        Ok(std::mem::take(&mut *bytes?))
    }

    fn read_anchors(&mut self) -> Result<TrustBuilder> {
        let (bytes, mut builder) = (self.read()?, Trust::builder());
        let taken = match self.role {
            Role::Partner => builder.partner(&bytes),
            _ => builder.trust(&bytes),
        };
        taken.map_err(|error| error.about(self.path.display()))?;
        Ok(builder)
    }
}
