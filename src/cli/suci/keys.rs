//! Reading the keys that the command line and the config name.

use fgauth_core::error::{Error, Result};
use zeroize::Zeroizing;

use crate::cli::config::Config;
pub(super) use crate::cli::key_name::KeyName;
use crate::cli::output::Output;
use crate::host::files;
use crate::suci::{Key, KeyFile, PublicKey};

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

    /// The file, or the key itself if that is the argument.
    pub(super) fn bytes(&self) -> Result<Zeroizing<Vec<u8>>> {
        if let Some(text) = self.inline() {
            return Ok(text.as_bytes().to_vec().into());
        }
        files::spare(&self.path);
        files::read(&self.path, files::SMALL)
    }

    /// The key to conceal with. Bare bytes are a public key, unless `of_either_half`.
    pub(super) fn public_key(
        &self,
        mut file: KeyFile,
        out: &mut Output,
        of_either_half: bool,
    ) -> Result<PublicKey> {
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
                "if it is meant as a public key, it was copied wrongly or is the private half; otherwise ",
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
