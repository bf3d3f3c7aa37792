//! Naming a PKG, and getting its passphrase from a file or a prompt.

use std::path::{Path, PathBuf};

use clap::Args;
use fgauth_core::error::{Error, Result};
use zeroize::Zeroizing;

use crate::host::files;
use crate::host::text::printable;
use crate::pkg::{Passphrase, Pkg, Unlocked};

#[derive(Args)]
pub(super) struct PkgArgs {
    /// The PKG's directory
    #[arg(long, value_name = "DIR")]
    pub pkg: PathBuf,
    /// Read the PKG's passphrase from FILE, if one is needed, and do not ask for it
    #[arg(long, value_name = "FILE")]
    pub passphrase_file: Option<PathBuf>,
}

impl PkgArgs {
    pub fn open(&self) -> Result<Pkg> {
        Ok(Pkg::open(&self.pkg)?)
    }

    pub fn unlock(&self) -> Result<Unlocked> {
        let pkg = self.open()?;
        let passphrase = self.passphrase(pkg.is_sealed()?)?;
        pkg.unlock(passphrase.as_ref()).map_err(|why| Error::from(why).about(self.pkg.display()))
    }

    /// The passphrase of an existing PKG, if it is `sealed`.
    pub fn passphrase(&self, sealed: bool) -> Result<Option<Passphrase>> {
        let get = || match &self.passphrase_file {
            Some(file) => from_file(file),
            None => {
                let name = self.pkg.to_string_lossy();
                ask(&format!("Passphrase for {}: ", printable(&name)), "pass --passphrase-file")
            }
        };
        sealed.then(get).transpose()
    }
}

/// A passphrase to seal with: none if `none`, else from `file`, else asked for twice.
pub(super) fn new_passphrase(
    file: Option<&Path>,
    none: bool,
    hint: &str,
) -> Result<Option<Passphrase>> {
    match file {
        _ if none => Ok(None),
        Some(file) => from_file(file).map(Some),
        None => {
            let passphrase = ask("New passphrase: ", hint)?;
            if ask("Once more: ", hint)?.0 != passphrase.0 {
                return Err(Error::input("the two passphrases differ")
                    .hint("nothing was changed; try again"));
            }
            Ok(Some(passphrase))
        }
    }
}

/// The file's one line. Spaces at its ends do not count, since nobody can see them.
fn from_file(path: &Path) -> Result<Passphrase> {
    let text = files::read_text(path, files::SMALL)?;
    let mut lines = text.split(['\r', '\n']).filter(|line| !line.trim().is_empty());
    match (lines.next(), lines.next()) {
        (Some(line), None) => Ok(Passphrase(Zeroizing::new(line.trim().into()))),
        (None, _) => Err(Error::input(format!("the passphrase file {} is empty", path.display()))
            .hint("put the passphrase in it")),
        _ => Err(Error::input(format!(
            "the passphrase file {} has more than one line",
            path.display()
        ))
        .hint("leave only the passphrase in it")),
    }
}

fn ask(prompt: &str, hint: &str) -> Result<Passphrase> {
    use std::io::IsTerminal;
    // A script must fail at once, not wait at a terminal that nobody is watching.
    let watched = std::io::stdin().is_terminal() || std::io::stderr().is_terminal();
    let typed = watched.then(|| rpassword::prompt_password(prompt));
    if matches!(&typed, Some(Err(cause)) if cause.kind() == std::io::ErrorKind::Interrupted) {
        super::interrupt::exit();
    }
    match typed.and_then(std::io::Result::ok).map(Zeroizing::new) {
        None => {
            Err(Error::input("a passphrase is needed, and there is no terminal to ask at")
                .hint(hint))
        }
        Some(typed) if typed.trim().is_empty() => {
            Err(Error::input("the passphrase is empty").hint(hint))
        }
        Some(typed) => Ok(Passphrase(Zeroizing::new(typed.trim().into()))),
    }
}
