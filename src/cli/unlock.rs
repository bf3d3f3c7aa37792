//! Naming a PKG, and getting its passphrase from a file or a prompt.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clap::{ArgMatches, Args};
use fgauth_core::error::{Error, Result};
use zeroize::Zeroizing;

use super::output::Output;
use crate::host::files;
use crate::host::text::printable;
use crate::pkg::{Actor, Passphrase, Pkg, Unlocked};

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
        self.unseal(self.open()?)
    }

    pub fn unseal(&self, pkg: Pkg) -> Result<Unlocked> {
        let passphrase = self.passphrase(pkg.is_sealed()?)?;
        match pkg.unlock(passphrase.as_ref()) {
            Ok(pkg) => Ok(pkg.acting_as(actor())),
            Err(why) => Err(Error::from(why).about(self.pkg.display())),
        }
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

/// Warns of each passphrase file among the arguments that others than its owner can read.
pub(super) fn warn_of_exposure(mut given: &ArgMatches, out: &mut Output) {
    const GROUP: u32 = 0o040;
    const WORLD: u32 = 0o004;
    while let Some((_, inner)) = given.subcommand() {
        given = inner;
    }
    for id in ["passphrase_file", "new_passphrase_file"] {
        let Ok(Some(path)) = given.try_get_one::<PathBuf>(id) else { continue };
        // systemd lets a service read its credential through an ACL, which shows as the group's bit.
        let credentials = std::env::var_os("CREDENTIALS_DIRECTORY");
        let is_credential = credentials.is_some_and(|dir| path.parent() == Some(Path::new(&dir)));
        let others = if is_credential { WORLD } else { GROUP | WORLD };
        if files::regular(path).is_some_and(|file| file.mode() & others != 0) {
            let path = path.display();
            out.warn(format_args!("others can read the passphrase file {path}; `chmod 600` it"));
        }
    }
}

/// Who runs this command: a name, or the number of a user who has none.
pub(super) fn actor() -> Actor {
    let uid = nix::unistd::getuid();
    let named = nix::unistd::User::from_uid(uid).ok().flatten();
    Actor {
        user: Some(named.map_or(uid.to_string(), |user| user.name)),
        sudo_user: std::env::var("SUDO_USER").ok(),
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
