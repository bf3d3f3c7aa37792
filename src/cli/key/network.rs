//! `key extract --cells`: keys for a whole network, as a cron job issues them.

use std::path::Path;

use fgauth_core::document::declared;
use fgauth_core::error::{Error, Kind, Result};
use fgauth_core::nr::CellId;
use fgauth_core::sib1::keyfile::{Issued, KeyRequest, REQUEST};

use super::delivery::{Delivery, spent};
use super::extract::{Extract, warn_of_changes};
use crate::cli::output::Output;
use crate::cli::pkg::Report;
use crate::cli::{Context, load, now};
use crate::host::files;
use crate::host::parallel::{Batch, in_batches};
use crate::host::text::counted;
use crate::host::turn::Stamp;
use crate::pkg::table::CellTable;
use crate::pkg::{Failure, Network, Order, Policy, Refusal, Requests, Ticket};

/// For each row, its line, what its file held before, and its ticket or key, or else its refusal.
type Rows<K> = Vec<(u64, Stamp, std::result::Result<K, Refusal>)>;

/// Rows whose numbers are spent, and whose keys are yet to be made.
#[derive(Default)]
struct Tickets(Rows<Ticket>);

impl Tickets {
    /// Two threads then have about one commit's keys under way.
    const FULL: usize = 250;

    fn extract((): &mut (), Self(rows): Self) -> Rows<Issued> {
        let mut keys = Vec::with_capacity(rows.len());
        for (line, seen, ticket) in rows {
            keys.push((line, seen, ticket.map(Ticket::extract)));
        }
        keys
    }
}

impl Batch for Tickets {
    fn is_full(&self) -> bool {
        self.0.len() >= Self::FULL
    }
}

/// What became of a table's rows.
struct Tally<'a> {
    path: &'a Path,
    options: &'a Extract,
    passed: u64,
    refused: u64,
    skipped: u64,
}

impl Tally<'_> {
    fn refuse(&mut self, out: &mut Output, line: u64, why: Failure) {
        let file = self.path.display();
        match why {
            Failure::Refused(Refusal::Barred(cell)) if self.options.skip_barred => {
                self.skipped += 1;
                out.note(format_args!(
                    "{file}, line {line}: cell {cell} is barred, and was skipped"
                ));
            }
            _ => {
                self.refused += 1;
                let error = Error { kind: Kind::Refused, ..why.into() };
                out.error(Some(self.path), &error.at(file, line));
            }
        }
    }

    fn summary(&self) -> Report<'_> {
        let Extract { dry_run, skip_barred, .. } = *self.options;
        Report::Summary {
            file: self.path.to_string_lossy(),
            issued: if dry_run { 0 } else { self.passed },
            refused: self.refused,
            skipped: skip_barred.then_some(self.skipped),
            would_issue: dry_run.then_some(self.passed),
        }
    }
}

pub(super) fn extract(
    options: &Extract,
    Context { out, config }: &mut Context,
    path: &Path,
    order: impl Fn(CellId) -> Order,
    policy: &Policy,
) -> Result<()> {
    let table = load(path, CellTable::parse)?;
    table.near_misses().for_each(|remark| out.warn(format_args!("{}: {remark}", path.display())));
    let requests = options.requests.as_deref().map(|dir| read_requests(dir, out)).transpose()?;
    let has_place = options.out.is_some() || options.out_dir.is_some();
    let delivery = has_place.then(|| Delivery::new(options, out)).transpose()?;
    let mut pkg = options.at.unlock()?;

    let mut tally = Tally { path, options, passed: 0, refused: 0, skipped: 0 };
    let mut network = Network::new(policy, requests);
    for row in table.rows() {
        let is_free = |cell| Ok(delivery.iter().try_for_each(|delivery| delivery.check(cell))?);
        if let Err(why) = network.add(&row, is_free) {
            tally.refuse(out, row.line, why);
        }
    }
    drop(table);
    options.warn_of_losses(out, config, policy, |cell| {
        let mut given = network.defaults(cell)?;
        given.window = given.window.or(order(cell).defaults.window);
        Some(given)
    });

    let Some(mut delivery) = delivery.filter(|_| !options.dry_run) else {
        let cells = network.cells();
        let batches =
            std::iter::from_fn(|| (network.cells() > 0).then(|| network.next_batch(&order)));
        let refusals = pkg.rehearse(batches, policy, now())?;
        tally.passed = (cells - refusals.len()) as u64;
        for (line, why) in refusals {
            tally.refuse(out, line, why.into());
        }
        let (keys, rows) = (counted(tally.passed, "key"), counted(tally.refused, "row"));
        return out.result(
            &tally.summary(),
            format_args!("would issue {keys} and refuse {rows}; nothing was changed"),
        );
    };

    let (bar, mut first) = (out.progress(network.cells() as u64, "keys"), None);
    // This thread keeps the ledger and writes the files, while others make the keys.
    in_batches(options.threads.get(), Tickets::extract, |pool| {
        let mut deliver = |keys: Rows<Issued>, delivery: &mut Delivery, out: &mut Output| {
            for (line, seen, key) in keys {
                match key {
                    Ok(key) => {
                        delivery.deliver(&key, seen, out).map_err(spent)?;
                        tally.passed += 1;
                    }
                    Err(why) => tally.refuse(out, line, why.into()),
                }
                bar.inc(1);
            }
            Ok::<_, Error>(())
        };
        let mut outcome = Ok(());
        while network.cells() > 0 {
            let (lines, orders) = network.next_batch(&order);
            let stamps: Vec<_> = orders.iter().map(|order| delivery.stamp(order.cell)).collect();
            let mut batch = match pkg.reserve(&orders, policy, now()) {
                Ok(batch) => batch,
                Err(failure) => {
                    // The numbers that are spent already still get their keys.
                    outcome = Err(Error::from(failure));
                    break;
                }
            };
            warn_of_changes(out, &batch, "in the table's column `fingerprint`");
            for ((line, seen), ticket) in lines.into_iter().zip(stamps).zip(batch.keys.drain(..)) {
                pool.batch.0.push((line, seen, ticket));
                pool.advance(false, |keys| deliver(keys, &mut delivery, out))?;
            }
            // Only the first batch sees the ledger as the last run left it.
            first.get_or_insert(batch);
        }
        pool.advance(true, |keys| deliver(keys, &mut delivery, out))?;
        delivery.sync(out).map_err(spent)?;
        outcome
    })?;
    bar.finish_and_clear();
    let place = delivery.path;
    delivery.finish(out).map_err(spent)?;
    if let Some(batch) = first.filter(|_| tally.passed > 0) {
        options.remark(out, &batch);
    }
    let (keys, rows) = (counted(tally.passed, "key"), counted(tally.refused, "row"));
    out.result(
        &tally.summary(),
        format_args!("issued {keys} into {}, and refused {rows}", place.display()),
    )
}

fn read_requests(dir: &Path, out: &mut Output) -> Result<Requests> {
    let mut requests = Requests::default();
    for path in files::list(dir)? {
        let Ok(text) = files::read_text(&path, files::SMALL) else { continue };
        if declared(&text) != Some(REQUEST.name) {
            continue;
        }
        files::spare(&path);
        match KeyRequest::parse(text.as_bytes()) {
            Ok(request) if requests.add(&path, request) => {}
            Ok(KeyRequest { cell, .. }) => {
                out.warn(format_args!("{} is ignored: it asks for cell {cell}", path.display()))
            }
            Err(error) => out.warn(error.about(path.display())),
        }
    }
    Ok(requests)
}
