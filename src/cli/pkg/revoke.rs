//! `pkg revoke`, `pkg reinstate` and `pkg revocations`.

use clap::Args;
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::CellId;
use fgauth_core::sib1::trust::RevocationList;

use super::events::describe;
use super::{PUBLISH, distinct, list_record};
use crate::Timestamp;
use crate::cli::destination::Destination;
use crate::cli::output::Output;
use crate::cli::unlock::PkgArgs;
use crate::cli::{load, now, parse_deadline, parse_time};
use crate::host::files::Access;
use crate::pkg::Event;

#[derive(Args)]
pub(in crate::cli) struct Revoke {
    #[command(flatten)]
    at: PkgArgs,
    /// The cells to revoke
    #[arg(long, required = true, num_args = 1..)]
    cell: Vec<CellId>,
    /// From when their signatures fail
    #[arg(long, value_name = "TIME", default_value = "now", value_parser = parse_time)]
    since: Timestamp,
    /// Why, for the ledger. It is never in the list
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl Revoke {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let (cells, reason) = (distinct(self.cell), self.reason.as_deref());
        for event in self.at.unlock()?.revoke(&cells, self.since, reason, now())? {
            out.result(&event, describe(&event))?;
            if let Event::Revoke { cell, through_seq: 0, .. } = event {
                out.warn(format_args!("cell {cell} has never had a key; check its identity"));
            }
        }
        super::warn_if_future(out, self.since, "the keys stay valid until then");
        out.note(PUBLISH);
        Ok(())
    }
}

#[derive(Args)]
pub(in crate::cli) struct Reinstate {
    #[command(flatten)]
    at: PkgArgs,
    /// The cells to reinstate. Their revoked keys stay revoked
    #[arg(long, required = true, num_args = 1..)]
    cell: Vec<CellId>,
}

impl Reinstate {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let cells = distinct(self.cell);
        self.at.unlock()?.reinstate(&cells, now())?;
        cells
            .into_iter()
            .map(|cell| Event::Reinstate { cell })
            .try_for_each(|event| out.result(&event, describe(&event)))
    }
}

#[derive(Args)]
pub(in crate::cli) struct Revocations {
    #[command(flatten)]
    at: PkgArgs,
    #[command(flatten)]
    to: Destination,
    /// When verifiers are to expect the next list: a time, or a duration from now
    #[arg(long, value_name = "TIME", default_value = "1d", value_parser = parse_deadline)]
    next_update: Timestamp,
}

impl Revocations {
    pub fn run(self, out: &mut Output) -> Result<()> {
        if self.next_update < now().whole_secs() {
            return Err(Error::input(format!(
                "a list that is due at {} would be overdue already",
                self.next_update
            ))
            .hint("give a later --next-update"));
        }
        let mut to = super::contested(&self.to, out, Access::Public)?;
        let list = self.at.unlock()?.revocations(self.next_update, now())?;
        to.file.write(list.to_text().as_bytes())?;
        let is_newer = |theirs: RevocationList| {
            theirs.authority == list.authority && theirs.number > list.number
        };
        if !to.commit_unless(|path| load(path, RevocationList::parse).is_ok_and(is_newer))? {
            return super::overtaken(out, &self.to, "list");
        }
        let (number, entries, due) = (list.number, list.revoked.count(), list.next_update);
        out.result(
            &list_record(&list, &self.to.out),
            format_args!(
                "wrote list {number} to {}; entries: {entries}; the next is due at {due}",
                self.to.name()
            ),
        )
    }
}
