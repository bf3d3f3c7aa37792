//! `key extract --cells`: keys for a whole network, as a cron job issues them.

use std::path::Path;

use fgauth_core::document::declared;
use fgauth_core::error::{Error, Kind, Result};
use fgauth_core::nr::CellId;
use fgauth_core::sib1::keyfile::{KeyRequest, REQUEST};

use super::delivery::{Delivery, spent};
use super::extract::{Extract, warn_of_changes};
use crate::cli::output::Output;
use crate::cli::pkg::Report;
use crate::cli::{Context, load, now};
use crate::host::files;
use crate::host::text::counted;
use crate::pkg::table::CellTable;
use crate::pkg::{Network, Order, Policy, Requests};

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
    let mut delivery = Delivery::new(options, out)?;
    let mut pkg = options.at.unlock()?;

    let mut refused = 0;
    let mut refuse = |out: &mut Output, line: u64, error: Error| {
        refused += 1;
        out.error(Some(path), &Error { kind: Kind::Refused, ..error }.at(path.display(), line));
    };
    let mut network = Network::new(policy, requests);
    for row in table.rows() {
        if let Err(why) = network.add(&row, |cell| Ok(delivery.check(cell)?)) {
            refuse(out, row.line, why.into());
        }
    }
    drop(table);
    options.warn_of_losses(out, config, policy, |cell| {
        let mut given = network.defaults(cell)?;
        given.window = given.window.or(order(cell).defaults.window);
        Some(given)
    });

    let (bar, mut issued, mut last) = (out.progress(network.cells() as u64, "keys"), 0, None);
    while network.cells() > 0 {
        let (lines, orders) = network.next_batch(&order);
        let stamps: Vec<_> = orders.iter().map(|order| delivery.stamp(order.cell)).collect();
        let mut batch = pkg.issue(&orders, policy, now())?;
        warn_of_changes(out, &batch, "in the table's column `fingerprint`");
        for ((line, seen), key) in
            lines.into_iter().zip(stamps).zip(std::mem::take(&mut batch.keys))
        {
            match key {
                Ok(key) => {
                    delivery.deliver(&key, seen, out).map_err(spent)?;
                    issued += 1;
                }
                Err(why) => refuse(out, line, why.into()),
            }
            bar.inc(1);
        }
        delivery.sync(out).map_err(spent)?;
        // Only the first batch sees the ledger as the last run left it.
        last.get_or_insert(batch);
    }
    bar.finish_and_clear();
    let place = delivery.path;
    delivery.finish(out).map_err(spent)?;
    if let Some(batch) = last.filter(|_| issued > 0) {
        options.remark(out, &batch);
    }
    let (keys, rows) = (counted(issued, "key"), counted(refused, "row"));
    out.result(
        &Report::Summary { file: path.to_string_lossy(), issued, refused },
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
