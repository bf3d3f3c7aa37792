//! `pkg log` and `pkg check`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde::Serialize;
use serde_json::json;

use crate::Timestamp;
use crate::cli::output::{Output, Status};
use crate::cli::unlock::PkgArgs;
use crate::cli::{now, parse_time};
use crate::error::Result;
use crate::pkg::{Cause, Event, Record, State, read_archive};
use crate::sib1::CellId;
use crate::text::{counted, joined};
use crate::values::{Span, parse_duration};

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

#[derive(Serialize)]
struct Logged {
    #[serde(flatten)]
    event: Event,
    record: i64,
    time: Timestamp,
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
                    out.record(&Logged { event, record: record.n, time: record.time })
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

/// An event in words.
pub(super) fn describe(event: &Event) -> String {
    let under = event.warrant().map_or(String::new(), |id| format!(", under warrant {id}"));
    match event {
        Event::Setup { plmns } => format!("set up for {}", joined(plmns, ", ")),
        Event::PkgKey(key) => {
            format!("made PKG key {}, from {} until {}", key.key_id, key.activation, key.expiry)
        }
        Event::Retire { key_id, since } => format!("retired PKG key {key_id} as of {since}"),
        Event::Key { cell, seq, expiry, key_id, request, .. } => {
            let request =
                request.map_or(String::new(), |request| format!(", for request {request}"));
            format!(
                "issued cell {cell} key {seq} until {expiry}, from PKG key {key_id}{request}{under}"
            )
        }
        Event::Revoke { cell, through_seq, since, cause, .. } => {
            let cause = match cause {
                Cause::Barred => "it gets no more until it is reinstated",
                Cause::Replaced => "they were replaced",
                Cause::WarrantEnded => "the warrant was ended",
                Cause::Listed => "a published list said so",
            };
            format!(
                "revoked the keys of cell {cell} up to {through_seq} as of {since}{under}; {cause}"
            )
        }
        Event::Reinstate { cell } => format!("reinstated cell {cell}"),
        Event::Warrant(warrant) => format!(
            "recorded warrant {} for {}, from {} until {}, with keys of up to {}",
            warrant.id,
            joined(&warrant.cells, " "),
            warrant.from,
            warrant.until,
            warrant.max_lifetime
        ),
        Event::WarrantEnd { warrant } => format!("ended warrant {warrant}"),
        Event::Endorse(made) => format!(
            "endorsed {} for {} until {}",
            made.partner.fingerprint(),
            joined(&made.plmns, ", "),
            made.until
        ),
        Event::Withdraw { partner, since, .. } => {
            format!("withdrew the endorsements of {} as of {since}", partner.fingerprint())
        }
        Event::Revocations { number, next_update, .. } => {
            format!("signed revocation list {number}; the next is due at {next_update}")
        }
        Event::Reseal { sealed } => {
            if *sealed { "changed the passphrase" } else { "removed the passphrase" }.into()
        }
        Event::Restore { seq_floor, .. } => {
            format!("restored from a backup; sequence numbers go on above {seq_floor}")
        }
        Event::Archive { records, .. } => {
            format!("moved {} to an archive", counted(*records, "record"))
        }
        Event::Checkpoint { .. } => "checkpoint".into(),
    }
}

#[derive(Args)]
pub(in crate::cli) struct Check {
    #[command(flatten)]
    at: PkgArgs,
    /// Fail unless there is a PKG key to issue from for this long
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    expires_within: Option<Duration>,
    /// Check nothing but that, which takes no passphrase
    #[arg(long, requires = "expires_within", conflicts_with = "archive")]
    expiry_only: bool,
    /// Also check this archive
    #[arg(long, value_name = "FILE", num_args = 1..)]
    archive: Vec<PathBuf>,
}

impl Check {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let (mut problems, state, chain) = if self.expiry_only {
            (Vec::new(), self.at.open()?.overview()?.state, None)
        } else {
            let pkg = self.at.unlock()?;
            let mut audit = pkg.check()?;
            for path in &self.archive {
                audit.problems.extend(
                    pkg.check_archive(path)?
                        .map(|problem| format!("{}: {problem}", path.display())),
                );
            }
            (audit.problems, audit.state, Some((audit.records, audit.head)))
        };
        let covered_until = state.covered_until(now());
        problems.extend(self.check_expiry(out, &state, covered_until));
        if !problems.is_empty() {
            out.raise(Status::No);
        }
        if out.json {
            let (records, head) = chain.unzip();
            let head = head.map(|(n, mac)| json!({"record": n, "mac": mac}));
            return out.record(&json!({"type": "check", "ok": problems.is_empty(), "problems": problems, "records": records, "head": head, "covered_until": covered_until}));
        }
        problems.iter().try_for_each(|problem| out.line(format_args!("problem: {problem}")))?;
        if let Some((records, (n, mac))) = chain.filter(|_| problems.is_empty()) {
            out.line(format_args!(
                "the ledger is intact: {}, ending with number {n}, MAC {mac}",
                counted(records, "record")
            ))?;
        }
        covered_until.filter(|_| problems.is_empty()).map_or(Ok(()), |end| {
            out.line(format_args!("there is a PKG key to issue from until {end}"))
        })
    }

    fn check_expiry(
        &self,
        out: &mut Output,
        state: &State,
        covered_until: Option<Timestamp>,
    ) -> Option<String> {
        let (now, rotate) = (now(), "run `fgauth pkg rotate`");
        let Some(within) = self.expires_within else {
            if covered_until.is_none() {
                out.warn(format_args!("no PKG key is in force; {rotate}"));
            }
            return None;
        };
        let live = || {
            state
                .endorsements
                .iter()
                .filter(|endorsed| endorsed.until > now && !state.is_withdrawn(endorsed))
        };
        for ending in live().filter(|ending| {
            live().all(|other| other.partner != ending.partner || other.until < now + within)
        }) {
            out.warn(format_args!(
                "the endorsement of {} ends at {}",
                ending.partner.fingerprint(),
                ending.until
            ));
        }
        match covered_until {
            None => Some(format!("no PKG key is in force; {rotate}")),
            Some(end) => (end < now + within).then(|| format!("the PKG key expires at {end}, within {}, and no other takes over then; {rotate}", Span(within))),
        }
    }
}
