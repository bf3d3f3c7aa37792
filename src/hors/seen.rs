//! A verifier's record of the one-time keys whose signatures it has accepted.

use std::collections::BTreeMap;

use fgauth_core::document::{Format, Hex, RECOPY};
use fgauth_core::error::{Error, Result};
use serde::Deserialize;
use zeroize::Zeroizing;

use super::Verified;

const FORMAT: Format = Format { name: "hors-seen", version: 1, made_by: "hors verify --seen" };

/// For each key id, runs of indices as first and last, in order and with gaps between them.
#[derive(Default)]
pub(crate) struct Seen(BTreeMap<[u8; 16], Vec<(u32, u32)>>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    /// How many entries follow, so that a file cut short does not pass for a whole one.
    keys: usize,
    #[serde(default)]
    key: Vec<StoredKey>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredKey {
    id: Hex<16>,
    indices: Vec<(u32, u32)>,
}

impl Seen {
    /// Reads a record. An empty file is none, since emptying one would let every replay through.
    pub fn parse(text: &str) -> Result<Self> {
        if text.trim().is_empty() {
            let hint = "put the record back; to start a new one, name a file that does not exist";
            return Err(Error::input("it is empty, so what it recorded may be lost").hint(hint));
        }
        let (mut seen, file) = (Self::default(), FORMAT.parse::<Stored>(text)?);
        if file.keys != file.key.len() {
            let cause = format!("it announces {} keys and lists {}", file.keys, file.key.len());
            return Err(Error::input(cause).hint(RECOPY));
        }
        for key in file.key {
            if let Some((first, last)) = key.indices.iter().find(|(first, last)| first > last) {
                return Err(
                    Error::input(format!("the run [{first}, {last}] goes backwards")).hint(RECOPY)
                );
            }
            seen.add(key.id.0, key.indices);
        }
        Ok(seen)
    }

    fn add(&mut self, id: [u8; 16], more: impl IntoIterator<Item = (u32, u32)>) {
        let runs = self.0.entry(id).or_default();
        runs.extend(more);
        runs.sort_unstable();
        runs.dedup_by(|next, run| {
            let joins = next.0 <= run.1.saturating_add(1);
            if joins {
                run.1 = run.1.max(next.1);
            }
            joins
        });
    }

    /// Records a signature by the key with this `id`, and says whether its index was new.
    pub fn insert(&mut self, id: [u8; 16], signature: &Verified) -> bool {
        let index = signature.index();
        let mut runs = self.0.get(&id).into_iter().flatten();
        let new = !runs.any(|&(first, last)| (first..=last).contains(&index));
        self.add(id, [(index, index)]);
        new
    }

    pub fn to_text(&self) -> Zeroizing<String> {
        let mut file =
            FORMAT.writer("The HORS one-time keys that were accepted, as [first, last].");
        file.bare("keys", self.0.len());
        for (id, runs) in &self.0 {
            let runs = runs.iter().map(|(first, last)| format!("[{first}, {last}]"));
            let runs = fgauth_core::text::joined(runs, ", ");
            file.entry("key").text("id", Hex(*id)).bare("indices", format_args!("[{runs}]"));
        }
        file.finish()
    }
}
