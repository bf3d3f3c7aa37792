//! Reading the keys that the command line and the config name.

use fgauth_core::error::{Error, Result};

use crate::cli::config::Config;
pub(super) use crate::cli::key_name::KeyName;
use crate::cli::output::Output;
use crate::host::files;
use crate::suci::{Key, KeyFile, PrivateKey, PublicKey};

/// How the help shows a key.
pub(super) const SYNTAX: &str = "[ID=][KIND:]FILE";

impl KeyName {
    pub(super) fn label(&self) -> String {
        if self.inline().is_some() {
            "the key in the argument".into()
        } else {
            crate::cli::input::name(&self.path)
        }
    }

    /// Every key that the file may be.
    pub(super) fn read(&self) -> Result<KeyFile> {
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
    pub(super) fn read_and_warn(&self, out: &mut Output) -> Result<KeyFile> {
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
    pub(super) fn private_keys(&self, out: &mut Output) -> Result<(Vec<PrivateKey>, bool)> {
        self.refuse_inline()?;
        let file = self.read_and_warn(out)?;
        let private = |key| if let Key::Private(key) = key { Some(key) } else { None };
        Ok((file.readings.into_iter().filter_map(private).collect(), file.bare))
    }

    /// The key to conceal with. Bare bytes are a public key, unless `of_either_half`.
    pub(super) fn public_key(&self, out: &mut Output, of_either_half: bool) -> Result<PublicKey> {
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
    pub(super) fn only_reading(&self, mut file: KeyFile, as_public: bool) -> Result<Key> {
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

    pub(super) fn refuse_inline(&self) -> Result<()> {
        match self.inline() {
            None => Ok(()),
            Some(_) => Err(Error::input("--key names a file, and this looks like a key itself")
                .hint("put the key in a file: other users of this machine can see arguments")),
        }
    }
}

/// The keys of `--key`. Those that came from the config are relative to it.
pub(super) fn resolved(config: &Config, mut names: Vec<KeyName>) -> Vec<KeyName> {
    // The flag replaces the config's list whole, so the keys all come from one place.
    if config.gave("key") {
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
