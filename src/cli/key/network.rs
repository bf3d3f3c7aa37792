//! `key extract --cells`: keys for a whole network, as a cron job issues them.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use fgauth_core::document::{Writer, declared};
use fgauth_core::error::{Error, Kind, Result};
use fgauth_core::nr::{CellId, Radio};
use fgauth_core::sib1::keyfile::{Issued, KEYS, KeyRequest, REQUEST, RESPONSES};
use fgauth_core::text::counted;
use serde_json::json;

use super::KeyRecord;
use super::extract::{Extract, SPENT};
use crate::cli::output::Output;
use crate::cli::{load, now};
use crate::host::files::{
    Access, NewFile, {self},
};
use crate::pkg::table::{CellTable, Row};
use crate::pkg::{Order, Policy};

/// Keys for each commit: enough to make its sync cheap, few enough to let other processes in.
const BATCH: usize = 2000;
/// Files for each sync. They are all open at once, and some systems allow only 256.
const FILES: usize = 200;

pub(super) fn extract(
    options: &Extract,
    out: &mut Output,
    path: &Path,
    order: impl Fn(CellId) -> Order,
    policy: &Policy,
) -> Result<()> {
    let table = load(path, CellTable::parse)?;
    table.near_misses().for_each(|remark| out.warn(format_args!("{}: {remark}", path.display())));
    let requests = options.requests.as_deref().map(|dir| Requests::read(dir, out)).transpose()?;
    let mut delivery = Delivery::new(options, out)?;
    let mut pkg = options.at.unlock()?;

    let mut refused = 0;
    let mut refuse = |out: &mut Output, line: u64, error: Error| {
        refused += 1;
        out.error(Some(path), &Error { kind: Kind::Refused, ..error }.at(path.display(), line));
    };
    // Sorted by cell, so that the ledger's table of cells is written in one sweep.
    let mut orders = BTreeMap::<CellId, (u64, Order)>::new();
    for row in table.rows() {
        let wish = wish(&row, &order, policy, requests.as_ref()).and_then(|order| {
            match orders.get(&order.cell) {
                Some((first, _)) => Err(Error::refused(format!(
                    "cell {} is listed on line {first} already",
                    order.cell
                ))
                .hint("it gets one key; cell identities are unique within a PKG")),
                None => delivery.check(order.cell).map(|()| order),
            }
        });
        match wish {
            Ok(order) => _ = orders.insert(order.cell, (row.line, order)),
            Err(error) => refuse(out, row.line, error),
        }
    }

    let (lines, orders): (Vec<_>, Vec<_>) = orders.into_values().unzip();
    let (bar, mut issued, mut last) = (out.progress(orders.len() as u64, "keys"), 0, None);
    for (lines, orders) in lines.chunks(BATCH).zip(orders.chunks(BATCH)) {
        let mut batch = pkg.issue(orders, policy, now())?;
        for (&line, key) in lines.iter().zip(std::mem::take(&mut batch.keys)) {
            match key {
                Ok(key) => {
                    delivery.deliver(&key, out).map_err(|error| {
                        if error.kind == Kind::Input { error.hint(SPENT) } else { error }
                    })?;
                    issued += 1;
                }
                Err(error) => refuse(out, line, error),
            }
            bar.inc(1);
        }
        if let Delivery::Directory { drafts, .. } = &mut delivery {
            commit(drafts, out)?;
        }
        // Only the first batch sees the ledger as the last run left it.
        last.get_or_insert(batch);
    }
    bar.finish_and_clear();
    let place = delivery.finish(out)?;
    if let Some(batch) = last.filter(|_| issued > 0) {
        options.remark(out, &batch);
    }
    let record = json!({
        "type": "summary",
        "file": path.to_string_lossy(),
        "issued": issued,
        "refused": refused,
    });
    out.result(
        &record,
        format_args!(
            "issued {} into {}, and refused {}",
            counted(issued, "key"),
            place.display(),
            counted(refused, "row")
        ),
    )
}

fn wish(
    row: &Row<'_>,
    order: impl Fn(CellId) -> Order,
    policy: &Policy,
    requests: Option<&Requests>,
) -> Result<Order> {
    let mut order = order(row.cell()?);
    order.defaults.radio = Radio::from_pair(row.pci()?, row.ssb_arfcn()?)?;
    order.defaults.window =
        row.text("profile").map(|name| policy.window(name)).transpose()?.or(order.defaults.window);
    order.request = requests.map(|requests| requests.of(order.cell)).transpose()?;
    Ok(order)
}

/// The requests in a directory, by the cell that they name.
struct Requests(HashMap<CellId, Vec<(PathBuf, KeyRequest)>>);

impl Requests {
    fn read(dir: &Path, out: &mut Output) -> Result<Self> {
        let mut requests = HashMap::<_, Vec<_>>::new();
        for path in files::list(dir)? {
            let Ok(text) = files::read_text(&path, files::SMALL) else { continue };
            match KeyRequest::parse(text.as_bytes()) {
                // A base station that may write only its own file cannot ask for another's key.
                Ok(request) if named_cell(&path).is_some_and(|cell| cell != request.cell) => out
                    .warn(format_args!(
                        "{} is ignored: it asks for cell {}",
                        path.display(),
                        request.cell
                    )),
                Ok(request) => requests.entry(request.cell).or_default().push((path, request)),
                Err(error) if declared(&text) == Some(REQUEST.name) => {
                    out.warn(error.about(path.display()))
                }
                Err(_) => {}
            }
        }
        Ok(Self(requests))
    }

    fn of(&self, cell: CellId) -> Result<KeyRequest> {
        match self.0.get(&cell).map(Vec::as_slice) {
            Some([(_, request)]) => Ok(*request),
            Some([(first, _), (second, _), ..]) => Err(Error::refused(format!(
                "{} and {} both ask for cell {cell}",
                first.display(),
                second.display()
            ))
            .hint("keep the one that the base station made")),
            _ => Err(Error::refused(format!("there is no request for cell {cell}"))
                .hint("have the base station run `fgauth key request`")),
        }
    }
}

/// The cell in a file name such as `0x0000019b0.request`.
fn named_cell(path: &Path) -> Option<CellId> {
    path.file_stem()?.to_str().filter(|stem| stem.starts_with("0x"))?.parse().ok()
}

enum Delivery<'a> {
    /// One file, whose keys are reported once it is whole.
    Bundle { path: &'a Path, file: NewFile, records: Vec<KeyRecord> },
    Directory {
        dir: &'a Path,
        responses: bool,
        force: bool,
        /// The files that are written, and wait to be synced together.
        drafts: Vec<(NewFile, KeyRecord)>,
    },
}

impl<'a> Delivery<'a> {
    fn new(options: &'a Extract, out: &mut Output) -> Result<Self> {
        let responses = options.requests.is_some();
        let access = if responses { Access::Public } else { Access::Secret };
        match (&options.out, &options.out_dir) {
            (Some(path), _) => {
                out.writes_file(path);
                Ok(Self::Bundle {
                    path,
                    file: NewFile::create(path, access, options.force)?,
                    records: Vec::new(),
                })
            }
            (None, Some(dir)) => files::create_dir(dir, access).map(|()| Self::Directory {
                dir,
                responses,
                force: options.force,
                drafts: Vec::new(),
            }),
            (None, None) => unreachable!("the parser demands one of them"),
        }
    }

    fn file_of(dir: &Path, responses: bool, cell: CellId) -> PathBuf {
        dir.join(format!("{cell}.{}", if responses { "response" } else { "key" }))
    }

    /// Refuses a cell whose file holds something other than an older key of that cell.
    fn check(&self, cell: CellId) -> Result<()> {
        let &Self::Directory { dir, responses, force, .. } = self else { return Ok(()) };
        let path = Self::file_of(dir, responses, cell);
        let ours = || {
            load(&path, |file| Issued::parse(if responses { RESPONSES } else { KEYS }, file))
                .is_ok_and(|held| held.iter().all(|key| key.name().cell == cell))
        };
        if !path.exists() || (path.is_file() && (force || ours())) {
            return Ok(());
        }
        Err(Error::refused(format!(
            "{} is in the way, and is not an older key of cell {cell}",
            path.display()
        ))
        .hint("move it, or pass --force to replace it"))
    }

    fn deliver(&mut self, key: &Issued, out: &mut Output) -> Result<()> {
        match self {
            Self::Bundle { path, file, records } => {
                let mut text =
                    if records.is_empty() { key.file_header() } else { Writer::default() };
                key.write(&mut text);
                records.push(KeyRecord::new(key, path));
                file.write(text.finish().as_bytes())
            }
            &mut Self::Directory { dir, responses, ref mut drafts, .. } => {
                let path = Self::file_of(dir, responses, key.name().cell);
                let access = if responses { Access::Public } else { Access::Secret };
                let mut file = NewFile::create(&path, access, true)?;
                file.write(key.to_file().as_bytes())?;
                drafts.push((file, KeyRecord::new(key, &path)));
                if drafts.len() < FILES { Ok(()) } else { commit(drafts, out) }
            }
        }
    }

    fn finish(self, out: &mut Output) -> Result<&'a Path> {
        match self {
            Self::Directory { dir, .. } => Ok(dir),
            // An empty bundle would only replace a good one.
            Self::Bundle { path, records, .. } if records.is_empty() => Ok(path),
            Self::Bundle { path, file, records } => {
                file.commit().map_err(|error| error.hint(SPENT))?;
                records
                    .iter()
                    .take(if out.json { usize::MAX } else { 0 })
                    .try_for_each(|record| out.record(record))
                    .map(|()| path)
            }
        }
    }
}

fn commit(drafts: &mut Vec<(NewFile, KeyRecord)>, out: &mut Output) -> Result<()> {
    let (files, records): (Vec<_>, Vec<_>) = drafts.drain(..).unzip();
    NewFile::commit_all(files).map_err(|error| error.hint(SPENT))?;
    if out.json { records.iter().try_for_each(|record| out.record(record)) } else { Ok(()) }
}
