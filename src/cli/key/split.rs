//! `key request` and `key complete`: the base station's side of a key in two halves.

use std::path::PathBuf;

use clap::Args;
use fgauth_core::error::Result;
use fgauth_core::nr::CellId;
use fgauth_core::sib1::Anchor;
use fgauth_core::sib1::keyfile::{Completed, Issued, PendingKey, RESPONSES};

use super::delivery;
use crate::cli::args::OutputPath;
use crate::cli::destination::Destination;
use crate::cli::output::Output;
use crate::cli::pkg::Report;
use crate::cli::{load, now};
use crate::host::files::{Access, NewFile};
use crate::host::turn::{Contested, Stamp, take_turn};

#[derive(Args)]
pub(in crate::cli) struct Request {
    /// This base station's cell
    #[arg(long)]
    cell: CellId,
    /// Where to keep our half of the key until the response comes
    #[arg(long, value_name = "FILE")]
    secret: OutputPath,
    #[command(flatten)]
    to: Destination,
}

impl Request {
    pub fn run(self, out: &mut Output) -> Result<()> {
        out.writes_file(&self.secret);
        let (secret_file, request_file) = (
            NewFile::create(&self.secret, Access::Secret, self.to.force)?,
            self.to.create(out, Access::Public)?,
        );
        let pending = PendingKey::generate(self.cell);
        // Or two runs at once could leave the secret of one beside the request of the other.
        let turn = take_turn(&self.secret);
        secret_file.finish(pending.to_file().as_bytes())?;
        request_file.finish(pending.request().to_file().as_bytes())?;
        drop(turn);
        let fingerprint = pending.request().fingerprint();
        let record =
            Report::Request { cell: self.cell, fingerprint, file: self.to.out.to_string_lossy() };
        out.result(
            &record,
            format_args!("request {fingerprint} of cell {} is in {}", self.cell, self.to.name()),
        )
    }
}

#[derive(Args)]
pub(in crate::cli) struct Complete {
    /// The PKG's response, or a bundle that holds it
    response: PathBuf,
    /// The secret that `key request` wrote
    #[arg(long, value_name = "FILE")]
    secret: PathBuf,
    /// The PKG's anchor, to check the key against
    #[arg(long, value_name = "ANCHOR")]
    trust: PathBuf,
    #[command(flatten)]
    to: Destination,
}

impl Complete {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let (pending, anchor) =
            (load(&self.secret, PendingKey::parse)?, load(&self.trust, Anchor::parse)?);
        let Completed { key, was_signed } = load(&self.response, |file| {
            pending.complete(&Issued::parse(RESPONSES, file)?, &anchor)
        })?;
        if !was_signed {
            out.warn(
                "the response is not signed, so its window and radio may have been altered; upgrade \
                 the PKG's fgauth, then make a new request, whose secret takes only signed ones",
            );
        }
        if key.expiry() <= now() {
            out.warn(format_args!("the key expired at {}", key.expiry()));
        }
        let to = Contested::new(self.to.create(out, Access::Secret)?, &self.to.out, self.to.force);
        // A response may be late, so even a key that was there before we started can be newer.
        let to = Contested { seen: Stamp::default(), ..to };
        delivery::single(to, &Issued::Key(key), out)?.print(out)
    }
}
