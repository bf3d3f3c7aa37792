//! `pkg log`.

use std::path::PathBuf;

use clap::Args;
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::CellId;
use serde::Serialize;

use super::events::describe;
use super::report::{EventRecord, event_record};
use crate::Timestamp;
use crate::cli::output::Output;
use crate::cli::parse_time;
use crate::cli::unlock::PkgArgs;
use crate::pkg::{Actor, Event, Record, read_archive};

#[derive(Args)]
pub(in crate::cli) struct Log {
    #[command(flatten)]
    at: PkgArgs,
    /// Only the records about this cell
    #[arg(long)]
    cell: Option<CellId>,
    /// Only the records about this warrant: its audit
    #[arg(long, value_name = "REF")]
    warrant: Option<String>,
    /// Only the records from this time on
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// Only the records up to this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<Timestamp>,
    /// Print the records of these archives, not those of the ledger
    #[arg(long, value_name = "FILE", num_args = 1..)]
    archive: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Logged<'a> {
    #[serde(flatten)]
    event: EventRecord<'a>,
    record: i64,
    time: Timestamp,
    #[serde(flatten)]
    actor: Actor,
}

fn by(actor: Actor) -> String {
    match (actor.user, actor.sudo_user) {
        (Some(user), Some(sudo_user)) => format!(" (by {sudo_user} as {user})"),
        (Some(user), None) => format!(" (by {user})"),
        (None, _) => String::new(),
    }
}

impl Log {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let pkg = self.at.open()?;
        if let Some(id) = &self.warrant {
            pkg.overview()?.state.warrant(id)?;
        }
        if let Some(since) = self.since {
            if self.until.is_some_and(|until| until < since) {
                return Err(Error::input("--until is before --since").hint("swap them"));
            }
            super::warn_if_future(out, since, "no record is that new");
        }
        let mut print = |record: Record| {
            if self.since.is_some_and(|since| record.time < since)
                || self.until.is_some_and(|until| record.time > until)
            {
                return Ok(());
            }
            let event = record.event()?;
            let wanted = self.cell.is_none_or(|cell| event.names_cell(cell))
                && self.warrant.as_deref().is_none_or(|id| event.warrant() == Some(id));
            let (Record { n, time, .. }, actor) = (&record, record.actor());
            match event {
                _ if !wanted => {}
                // It lists every cell, and says nothing new.
                Event::Checkpoint { .. } | Event::CheckpointPart(_) => {}
                _ if out.json => out.record(&Logged {
                    event: event_record(&event),
                    record: *n,
                    time: *time,
                    actor,
                })?,
                _ => {
                    out.line(format_args!("{n:>6}  {time:.3}  {}{}", describe(&event), by(actor)))?
                }
            }
            Ok(())
        };
        if self.archive.is_empty() {
            pkg.log(&mut print)?;
        }
        Ok(self.archive.iter().try_for_each(|path| read_archive(path, &mut print))?)
    }
}
