//! `pkg log`.

use std::path::PathBuf;

use clap::Args;
use fgauth_core::error::Result;
use fgauth_core::nr::CellId;
use serde_json::json;

use super::events::{
    describe, {self},
};
use crate::Timestamp;
use crate::cli::output::{Output, merged};
use crate::cli::parse_time;
use crate::cli::unlock::PkgArgs;
use crate::pkg::{Event, Record, read_archive};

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
    /// Print the records of this archive, not those of the ledger
    #[arg(long, value_name = "FILE")]
    archive: Vec<PathBuf>,
}

impl Log {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let pkg = self.at.open()?;
        if let Some(id) = &self.warrant {
            pkg.overview()?.state.warrant(id)?;
        }
        let mut print = |record: Record| {
            if self.since.is_some_and(|since| record.time < since) {
                return Ok(());
            }
            let event = record.event()?;
            let wanted = self.cell.is_none_or(|cell| event.cells().contains(&cell))
                && self.warrant.as_deref().is_none_or(|id| event.warrant() == Some(id));
            match event {
                _ if !wanted => Ok(()),
                // It lists every cell, and says nothing new.
                Event::Checkpoint { .. } => Ok(()),
                event if out.json => {
                    let place = json!({"record": record.n, "time": record.time});
                    out.record(&merged([events::record(&event), place]))
                }
                event => out.line(format_args!(
                    "{:>6}  {:.3}  {}",
                    record.n,
                    record.time,
                    describe(&event)
                )),
            }
        };
        if self.archive.is_empty() {
            pkg.log(print)
        } else {
            self.archive.iter().try_for_each(|path| read_archive(path, &mut print))
        }
    }
}
