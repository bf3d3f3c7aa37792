//! Keys as the command line and the config name them: `[ID=][KIND:]FILE`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use fgauth_core::error::{Error, Result};
use serde::Deserialize;

use super::KEY_RING;
use crate::cli::config::Config;
use crate::cli::output::Output;
use crate::host::files;
use crate::suci::{Key, KeyFile, PrivateKey, PublicKey, Scheme};

/// How the help shows a key.
pub(super) const SYNTAX: &str = "[ID=][KIND:]FILE";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct KeyId(u8);

impl TryFrom<String> for KeyId {
    type Error = &'static str;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        // With one spelling for each number, TOML itself refuses an id that stands twice.
        let id = text.parse().ok().filter(|id: &u8| id.to_string() == text);
        id.map(Self).ok_or("a key id is a number from 0 to 255, as in 1 = \"hn.pem\"")
    }
}

#[derive(Clone)]
pub(super) struct KeyName {
    pub id: Option<u8>,
    /// The scheme and whether it is private, for a bare key that does not show them.
    kind: Option<(Scheme, bool)>,
    pub path: PathBuf,
}

impl FromStr for KeyName {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let numbered =
            text.split_once('=').filter(|(id, _)| id.bytes().all(|b| b.is_ascii_digit()));
        let id = numbered.map(|(id, _)| id.parse()).transpose();
        let id = id.map_err(|_| "a key id is a number from 0 to 255")?;
        let name = Self::file(numbered.map_or(text, |(_, file)| file));
        if name.path.as_os_str().is_empty() {
            Err("it names no file")
        } else {
            Ok(Self { id, ..name })
        }
    }
}

impl KeyName {
    /// Reads `[KIND:]FILE`.
    pub fn file(text: &str) -> Self {
        let kinded = text.split_once(':').and_then(|(kind, file)| {
            let (name, half) =
                kind.rsplit_once('-').filter(|(_, half)| ["private", "public"].contains(half))?;
            let scheme = Scheme::KEYED.into_iter().find(|scheme| scheme.name() == name)?;
            Some(((scheme, half == "private"), file))
        });
        let (kind, file) = kinded.unzip();
        let path = Path::new(file.unwrap_or(text));
        // No shell expands a tilde that follows `1=`.
        let in_home = path.strip_prefix("~").ok().zip(std::env::home_dir());
        Self { id: None, kind, path: in_home.map_or(path.into(), |(rest, home)| home.join(rest)) }
    }

    /// The text, if it is no file and looks like a key itself. Such text is never quoted.
    pub fn inline(&self) -> Option<&str> {
        let text = self.path.to_str().filter(|text| text.len() >= 43 && !self.path.exists())?;
        let spelled =
            |extra: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c));
        // A long path with no dot could be base64, so that needs its padding or has to parse.
        let base64 = (spelled("+/=") || spelled("-_="))
            && (text.ends_with('=') || KeyFile::parse(text.as_bytes()).is_ok());
        (spelled(": ") || base64 || text.contains("-----BEGIN ")).then_some(text)
    }

    pub fn label(&self) -> String {
        if self.inline().is_some() {
            "the key in the argument".into()
        } else {
            crate::cli::input::name(&self.path)
        }
    }

    /// Every key that the file may be.
    pub fn read(&self) -> Result<KeyFile> {
        let bytes = match self.inline() {
            Some(text) => text.as_bytes().to_vec().into(),
            None => {
                files::spare(&self.path);
                files::read(&self.path, files::SMALL)?
            }
        };
        let file = KeyFile::parse(&bytes).and_then(|mut file| {
            self.kind
                .map_or(Ok(()), |(scheme, private)| file.narrow(scheme, private))
                .map(|()| file)
        });
        file.map_err(|why| Error::input(why).about(self.label()))
    }

    /// Warns if the file is a published sample under any reading. That reading is then the right one.
    pub fn read_and_warn(&self, out: &mut Output) -> Result<KeyFile> {
        let mut file = self.read()?;
        if let Some(publisher) = file.readings.iter().find_map(|key| key.public().publisher()) {
            file.readings.retain(|key| key.public().publisher().is_some());
            out.warn(format_args!(
                "{} is a published sample key, from {publisher}; anyone can open its SUCIs",
                self.label()
            ));
        }
        Ok(file)
    }

    /// Every private key that the file may be. A SUCI's scheme chooses among them.
    pub fn private_keys(&self, out: &mut Output) -> Result<(Vec<PrivateKey>, bool)> {
        self.refuse_inline()?;
        let file = self.read_and_warn(out)?;
        let private = |key| if let Key::Private(key) = key { Some(key) } else { None };
        Ok((file.readings.into_iter().filter_map(private).collect(), file.bare))
    }

    /// The key to conceal with. Bare bytes are a public key, unless `of_either_half`.
    pub fn public_key(&self, out: &mut Output, of_either_half: bool) -> Result<PublicKey> {
        let mut file = self.read_and_warn(out)?;
        if !of_either_half && file.readings.iter().any(|key| !key.is_private()) {
            if self.inline().is_none() && file.readings.iter().any(Key::is_private) {
                out.note(format_args!(
                    "{0} is taken for a public key; if it is a private one, write a-private:{0} or b-private:{0}",
                    self.label()
                ));
            }
            file.readings.retain(|key| !key.is_private());
        }
        self.only_reading(file, true).map(|key| key.public().clone())
    }

    /// The one key that the file is. A guess could put a private key on every card.
    ///
    /// `as_public` says whether a public key would do.
    pub fn only_reading(&self, mut file: KeyFile, as_public: bool) -> Result<Key> {
        if file.readings.len() == 1 {
            return Ok(file.readings.remove(0));
        }
        let (doubt, check) = if file.invalid_as_public && as_public {
            (
                ", but is not a valid public key",
                "if it is meant as a public key, it was copied wrongly; otherwise ",
            )
        } else {
            ("", "")
        };
        // Few private keys are also valid public ones.
        let likeliest = file.readings.iter().find(|key| !key.is_private());
        let shown = if self.inline().is_some() { "KEY".into() } else { self.label() };
        Err(Error::input(format!(
            "{} holds {}, which may be {}{doubt}",
            self.label(),
            file.encoding,
            file.kinds()
        ))
        .hint(format!(
            "{check}say which before its name, as in {}:{shown}",
            likeliest.unwrap_or(&file.readings[0]).kind()
        )))
    }

    pub fn refuse_inline(&self) -> Result<()> {
        match self.inline() {
            None => Ok(()),
            Some(_) => Err(Error::input("--key names a file, and this looks like a key itself")
                .hint("put the key in a file: other users of this machine can see arguments")),
        }
    }
}

/// The config's key ring, in order of id.
pub(super) fn ring(config: &Config) -> Result<Vec<KeyName>> {
    let entries: BTreeMap<KeyId, String> = config.section(KEY_RING.name)?;
    let name = |(KeyId(id), file): (KeyId, String)| {
        let name = KeyName::file(&file);
        let path = config.resolve(&name.path);
        if file.is_empty() || name.inline().is_some() && !path.exists() {
            return Err(Error::input(format!(
                "key {id} of [{}] is not the name of a file",
                KEY_RING.name
            ))
            .hint("put the key in a file, and name that"));
        }
        Ok(KeyName { id: Some(id), path, ..name })
    };
    entries.into_iter().map(name).collect()
}

/// The keys of `--key`. Those that came from the config are relative to it.
pub(super) fn resolved(config: &Config, mut names: Vec<KeyName>) -> Vec<KeyName> {
    // The flag replaces the config's list whole, so the keys all come from one place.
    let is_flag = |word: &[u8]| word == b"--key" || word.starts_with(b"--key=");
    if !std::env::args_os().any(|word| is_flag(word.as_encoded_bytes())) {
        for name in names.iter_mut().filter(|name| name.inline().is_none()) {
            name.path = config.resolve(&name.path);
        }
    }
    names
}

/// Stdin can be read once.
pub(super) fn refuse_shared_stdin(names: &[KeyName], input_is_stdin: bool) -> Result<()> {
    let readers = names.iter().filter(|name| files::is_stdio(&name.path)).count();
    if readers + usize::from(input_is_stdin) > 1 {
        return Err(Error::input("stdin is named for a key and for something else")
            .hint("put the key in a file"));
    }
    Ok(())
}
