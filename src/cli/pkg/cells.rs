//! `pkg cells`.

use clap::Args;
use fgauth_core::error::Result;
use fgauth_core::nr::CellId;
use serde::Serialize;

use crate::Timestamp;
use crate::cli::now;
use crate::cli::output::Output;
use crate::cli::table::{Table, or_dash};
use crate::cli::unlock::PkgArgs;
use crate::host::text::counted;
use crate::pkg::{CellView, Health};

#[derive(Args)]
pub(in crate::cli) struct Cells {
    #[command(flatten)]
    at: PkgArgs,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "cell")]
struct Listed<'a> {
    cell: CellId,
    station: Option<&'a str>,
    seq: Option<u32>,
    issued: Option<Timestamp>,
    expiry: Option<Timestamp>,
    state: &'static str,
    /// Whether it has stopped renewing.
    stopped: bool,
}

impl<'a> Listed<'a> {
    fn new(view: &'a CellView, health: Health, now: Timestamp) -> Self {
        let latest = view.cell.latest.as_deref();
        let archived = (health == Health::Unknown).then_some(view.cell.last_seq);
        Self {
            cell: view.id,
            station: view.station.as_deref(),
            seq: latest.map(|key| key.seq).or(archived),
            issued: latest.map(|key| key.issued.whole_secs()),
            expiry: latest.map(|key| key.expiry),
            state: match health {
                Health::Valid => "valid",
                Health::Late => "late",
                Health::Expired => "expired",
                Health::Revoked => "revoked",
                Health::Barred => "barred",
                Health::NoKey => "no-key",
                Health::Unknown => "unknown",
            },
            stopped: view.has_stopped(now),
        }
    }
}

impl Cells {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let pkg = self.at.open()?;
        let (retired, cells, now) = (pkg.overview()?.state.retired, pkg.cells()?, now());
        let mut table = Table::new(&["cell", "station", "last key", "issued", "expiry", "state"]);
        let mut stopped = 0;
        for view in &cells {
            let row =
                Listed::new(view, view.health(now, |key_id| retired.contains_key(&key_id)), now);
            stopped += usize::from(row.stopped);
            if out.json {
                out.record(&row)?;
                continue;
            }
            table.row([
                row.cell.to_string(),
                or_dash(row.station),
                or_dash(row.seq),
                or_dash(row.issued),
                or_dash(row.expiry),
                row.state.into(),
            ]);
        }
        if !out.json {
            table.print(out)?;
        }
        if stopped > 0 {
            let all = counted(cells.len(), "cell");
            out.warn(format_args!("{stopped} of {all} stopped renewing"));
        }
        Ok(())
    }
}
