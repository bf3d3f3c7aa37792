//! `hors sign`.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use clap::Args;
use fgauth_core::error::{Error, Result};

use super::io::MessageFile;
use super::record::{OneTimeKey, Record};
use super::show;
use super::state::Locked;
use crate::Timestamp;
use crate::cli::args::OutputPath;
use crate::cli::destination::Destination;
use crate::cli::input::name;
use crate::cli::output::Output;
use crate::cli::{now, parse_time};
use crate::hors::{self, Message, PrivateKey};

#[derive(Args)]
pub(in crate::cli) struct Options {
    /// The file to sign, or - for stdin
    file: PathBuf,
    /// The private key, in which the spending is recorded
    #[arg(long, value_name = "PRIVATE")]
    key: PathBuf,
    /// Where to write the signature
    #[arg(short, long, value_name = "SIG")]
    out: OutputPath,
    /// Sign with this one-time key, and give up the unspent ones before it [default: the next]
    #[arg(long, value_name = "N")]
    index: Option<u32>,
    /// For a time-valid key, sign in the window that holds TIME, and give up those before it
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    at: Option<Timestamp>,
    /// Replace an existing signature file
    #[arg(long)]
    force: bool,
}

impl Options {
    pub fn run(self, out: &mut Output) -> Result<()> {
        // All that can fail comes before a key is spent, and nothing slow happens under the lock.
        let message = Message::new(&self.preview(out)?.header);
        let input = MessageFile::open(&self.file)?;
        let output = Destination::of(&self.out, self.force).create_binary(out)?;
        let message = input.hash_into(message)?;

        let locked = Locked::open(&self.key)?;
        let mut key = locked.private_key()?;
        if key.header.id != message.id() {
            return Err(Error::input(format!(
                "{} was replaced during signing",
                self.key.display()
            ))
            .hint("run it again; nothing was spent"));
        }
        let old = key.state();
        self.skip(&mut key)?;
        let at = self.at.unwrap_or_else(now);
        key.next(at).map_err(|error| self.about_key(error))?;
        let ticket = key.reserve(at, |key| locked.save(&old, key))?;
        drop(locked);

        let signature = ticket.sign_hashed(message);
        let index = signature.index;
        output.finish(&signature.to_bytes()).map_err(|error| {
            error.hint(format_args!("one-time key {index} is spent all the same; sign again"))
        })?;
        let (used, remaining) = (OneTimeKey::of(&key.header, index), key.remaining());
        let text = format!("signed {} with {used}; {remaining} left", name(&self.file));
        let (file, counter) = (&self.file.to_string_lossy(), signature.counter);
        let signature = &self.out.to_string_lossy();
        out.result(&Record::Signed { file, signature, counter, remaining, used }, text)?;
        if let Some(window) = key.header.window(index).filter(|window| window.start > now()) {
            out.warn(format_args!(
                "--at is ahead of the clock, so the key signs nothing more until {}",
                window.end
            ));
        }
        show::warn_if_insecure(out, &self.key, key.params());
        Ok(())
    }

    /// Reads the key, and refuses one that cannot sign however long the message takes to arrive.
    fn preview(&self, out: &mut Output) -> Result<PrivateKey> {
        let locked = Locked::open(&self.key)?;
        let (mut key, mode) = (locked.private_key()?, locked.metadata.mode());
        drop(locked);
        if mode & 0o007 != 0 {
            out.warn(format_args!(
                "{} is open to other users; run chmod 600 on it",
                self.key.display()
            ));
        }
        self.skip(&mut key)?;
        match key.next(self.at.unwrap_or_else(now)) {
            Ok(_) | Err(hors::Error::NotYet(_)) => Ok(key),
            Err(error) => Err(self.about_key(error)),
        }
    }

    /// Applies `--index`.
    fn skip(&self, key: &mut PrivateKey) -> Result<()> {
        let Some(index) = self.index else { return Ok(()) };
        let error = if key.header.schedule.is_some() {
            Error::input("it is time-valid, so the time chooses the one-time key")
                .hint("drop --index")
        } else if index >= key.header.keys {
            Error::input(format!("it has no one-time key {index}"))
                .hint(format_args!("they are numbered from 0 to {}", key.header.keys - 1))
        } else if index < key.spent() {
            Error::refused(format!("one-time key {index} is spent"))
                .hint("drop --index to take the next")
        } else {
            key.skip_to(index);
            return Ok(());
        };
        Err(self.about_key(error))
    }

    fn about_key(&self, error: impl Into<Error>) -> Error {
        error.into().about(self.key.display())
    }
}
