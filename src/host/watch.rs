//! Which of some files, and of the files in some directories, have changed since the last look.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Instant;

use super::files;
use super::turn::Stamp;

/// A look that finds nothing is followed by this many times its length without one. So a few files
/// are looked at whenever asked, and many take a small share of the time.
const REST: u32 = 20;

pub(crate) enum Change {
    Written(PathBuf),
    /// It has left its directory. A file that was named itself is waited for instead.
    Gone(PathBuf),
}

pub(crate) struct Watch {
    paths: Vec<PathBuf>,
    stamps: BTreeMap<PathBuf, Stamp>,
    next_look: Instant,
}

impl Watch {
    /// The files among `paths` count as seen, so read them next. Those in directories are new.
    pub fn new(paths: &[PathBuf]) -> Self {
        let stamps =
            paths.iter().filter_map(|path| Some((path.clone(), Stamp::of_file(path)?))).collect();
        Self { paths: paths.into(), stamps, next_look: Instant::now() }
    }

    pub fn changes(&mut self) -> Vec<Change> {
        let (start, mut changes) = (Instant::now(), Vec::new());
        if start < self.next_look {
            return changes;
        }
        let mut present = BTreeSet::new();
        for path in &self.paths {
            if path.is_dir() {
                present.extend(files::list(path).unwrap_or_default());
            } else {
                present.insert(path.clone());
            }
        }
        self.stamps.retain(|path, _| {
            if !present.contains(path) {
                changes.push(Change::Gone(path.clone()));
            }
            present.contains(path)
        });
        for path in present {
            if let Some(stamp) = Stamp::of_file(&path)
                && self.stamps.insert(path.clone(), stamp) != Some(stamp)
            {
                changes.push(Change::Written(path));
            }
        }
        if changes.is_empty() {
            self.next_look = start + REST * start.elapsed();
        }
        changes
    }
}
