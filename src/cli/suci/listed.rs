//! The keys behind one name: the one in a key file, or those that a peer's config lists.

use std::path::Path;

use fgauth_core::error::{Error, Result};
use fgauth_core::text::decode_lossy;

use super::configs::{self, Entry};
use super::keys::KeyName;
use crate::cli::output::Output;
use crate::host::files;
use crate::suci::{Key, KeyFile, Scheme};

pub(super) struct Listed {
    pub id: Option<u8>,
    /// What to call it in a message.
    pub label: String,
    pub file: KeyFile,
    /// Whether a UE's config gives it as a public key, which it cannot be. Its readings are then
    /// those of a private key, which is the usual slip.
    pub misplaced: bool,
}

impl Listed {
    /// Warns if it is a published sample under any reading. That reading is then the right one.
    fn warn_of_sample(&mut self, out: &mut Output) {
        let readings = &mut self.file.readings;
        if let Some(publisher) = readings.iter().find_map(|key| key.public().publisher()) {
            readings.retain(|key| key.public().publisher().is_some());
            out.warn(format_args!(
                "{} is a published sample key, from {publisher}; anyone can open its SUCIs",
                self.label
            ));
        }
    }
}

impl KeyName {
    /// Its keys, each of which can be used.
    pub(super) fn load(&self, out: &mut Output) -> Result<Vec<Listed>> {
        let keys = self.list(&self.bytes()?, out)?;
        match keys.iter().find(|key| key.misplaced) {
            None => Ok(keys),
            Some(key) => Err(Error::input(format!("{} is not a valid public key", key.label))
                .hint("check that it was copied right, and that it is not the private key")),
        }
    }

    /// The keys in `bytes`, which are the file's. An id picks one of a config's.
    pub(super) fn list(&self, bytes: &[u8], out: &mut Output) -> Result<Vec<Listed>> {
        let (text, label) = (decode_lossy(bytes), self.label());
        let mut keys = if configs::is_config(&text) {
            self.in_config(&text, out).map_err(|error| error.about(&label))?
        } else {
            let file = narrowed(bytes, self.kind).map_err(|error| error.about(&label))?;
            vec![Listed { id: self.id, label, file, misplaced: false }]
        };
        keys.iter_mut().for_each(|key| key.warn_of_sample(out));
        Ok(keys)
    }

    fn in_config(&self, text: &str, out: &mut Output) -> Result<Vec<Listed>> {
        let mut entries = configs::parse(text, self.path.parent().unwrap_or(Path::new("")))?;
        if entries.is_empty() {
            return Err(Error::input("it is a config that lists no key").hint(
                "give the UDM's config, with `hnet` for Open5GS, `SuciProfile` for free5GC or \
                 `subscriber_profiles` for OAI",
            ));
        }
        if let Some(id) = self.id {
            entries.retain(|entry| entry.id == id);
            if entries.is_empty() {
                return Err(Error::input(format!("it lists no key {id}"))
                    .hint("name the config with no id, to take all of its keys"));
            }
        }
        let mut keys = Vec::new();
        for entry in &entries {
            let label = format!("key {} of {}", entry.id, self.label());
            let key = read_entry(entry, label, out);
            keys.push(key.map_err(|error| {
                error.about(format_args!("key {}", entry.id)).on_line(entry.line)
            })?);
        }
        Ok(keys)
    }
}

fn narrowed(bytes: &[u8], kind: Option<(Scheme, bool)>) -> Result<KeyFile> {
    let mut file = KeyFile::parse(bytes).map_err(Error::input)?;
    if let Some((scheme, private)) = kind {
        file.narrow(scheme, private).map_err(Error::input)?;
    }
    Ok(file)
}

fn read_entry(entry: &Entry, label: String, out: &mut Output) -> Result<Listed> {
    let public = entry.public.as_ref().map(|text| text.as_bytes());
    let private = match (&entry.file, &entry.private) {
        (Some(path), _) => {
            files::spare(path);
            files::read(path, files::SMALL).map_err(|error| {
                error.hint("run this where the UDM's key files are, or pass --key ID=FILE for each")
            })?
        }
        (None, Some(text)) => text.as_bytes().to_vec().into(),
        (None, None) => return read_ue_entry(entry, label, out),
    };
    let mut file = narrowed(&private, Some((entry.scheme, true)))?;
    file.bare = false;
    let is_its_half = |text| {
        narrowed(text, Some((entry.scheme, false)))
            .is_ok_and(|stated| stated.readings[0].public() == file.readings[0].public())
    };
    if !public.is_none_or(is_its_half) {
        out.warn(format_args!(
            "{label} is listed with a public key that is not its own, which is {}",
            file.readings[0].public().brief()
        ));
    }
    Ok(Listed { id: Some(entry.id), label, file, misplaced: false })
}

fn read_ue_entry(entry: &Entry, label: String, out: &mut Output) -> Result<Listed> {
    let mut file = narrowed(entry.public.as_ref().map_or(&[], |text| text.as_bytes()), None)?;
    let misplaced = file.readings.iter().all(Key::is_private);
    if !misplaced {
        file.readings.retain(|key| !key.is_private());
    }
    if entry.scheme == Scheme::Null {
        out.warn(format_args!("{label} is not used: protectionScheme is 0, the null scheme"));
    } else if !misplaced {
        file.narrow(entry.scheme, false).map_err(Error::input)?;
    }
    Ok(Listed { id: Some(entry.id), label, file, misplaced })
}
