//! `hors verify`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use fgauth_core::duration::parse_duration;
use fgauth_core::error::Result;

use super::io::{MessageFile, Stored};
use super::record::{OneTimeKey, Record};
use super::{show, state};
use crate::Timestamp;
use crate::cli::args::OutputPath;
use crate::cli::guard::check_apart;
use crate::cli::input::name;
use crate::cli::output::{BAD, GOOD, Output, Status};
use crate::cli::{now, parse_time};
use crate::hors::Message;
use crate::host::files::is_stdio;

#[derive(Args)]
pub(in crate::cli) struct Options {
    /// The file that was signed, or - for stdin
    file: PathBuf,
    /// The public key
    #[arg(long, value_name = "PUBLIC")]
    key: PathBuf,
    /// The signature
    #[arg(long, value_name = "SIG")]
    signature: PathBuf,
    /// Keep a record of accepted one-time keys in FILE, and refuse any that it holds
    #[arg(long, value_name = "FILE")]
    seen: Option<OutputPath>,
    /// For a time-valid key, the time to judge by [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    at: Option<Timestamp>,
    /// For a time-valid key, how far outside its window a signature may be
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, default_value = "0s")]
    skew: Duration,
}

impl Options {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let inputs =
            [("FILE", &*self.file), ("--key", &self.key), ("--signature", &self.signature)];
        if let [first, second, ..] =
            inputs.into_iter().filter(|(_, path)| is_stdio(path)).collect::<Vec<_>>()[..]
        {
            check_apart(first, second)?;
        }
        let key = Stored::open(&self.key)?;
        let header = key.header()?;
        let signature = Stored::open(&self.signature)?.signature()?;
        let input = MessageFile::open(&self.file)?;
        let located = header.locate(&signature);
        let outcome = match located.clone() {
            Ok(offset) => {
                let entry = key.entry(&header, offset)?;
                let message = input.hash_into(Message::salted(&header, signature.salt))?;
                // The clock is read last, so that a slow sender gains no time.
                header.verify(&entry, message, &signature, self.at.unwrap_or_else(now), self.skew)
            }
            Err(rejection) => Err(rejection),
        };
        let index = signature.index;
        let (verdict, reason) = match (outcome, &self.seen) {
            (Err(rejection), _) => (rejection.name(), Some(rejection.to_string())),
            (Ok(verified), Some(seen)) if !state::record(out, seen, header.id, &verified)? => {
                ("replayed", Some(format!("{} already holds one-time key {index}", seen.display())))
            }
            (Ok(_), _) => ("valid", None),
        };
        if reason.is_some() {
            out.raise(Status::No);
        }
        let mut used = OneTimeKey::of(&header, index);
        if located.is_err() {
            // The index names no window of this key.
            (used.valid_from, used.valid_until) = (None, None);
        }
        if out.json {
            let file = &self.file.to_string_lossy();
            out.record(&Record::Verdict { file, verdict, reason, used })?;
        } else {
            out.styled(if reason.is_some() { BAD } else { GOOD }, verdict)?;
            let signer = || format!("signed with {used}");
            out.line(format_args!(": {}: {}", name(&self.file), reason.unwrap_or_else(signer)))?;
        }
        show::warn_if_insecure(out, &self.key, &header.params);
        Ok(())
    }
}
