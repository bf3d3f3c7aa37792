//! `key extract --cells`: keys for a whole network, as a cron job issues them.

use std::path::{Path, PathBuf};

use fgauth_core::document::{Writer, declared};
use fgauth_core::error::{Error, Kind, Result};
use fgauth_core::nr::CellId;
use fgauth_core::sib1::keyfile::{Issued, KEYS, KeyRequest, REQUEST, RESPONSES};
use fgauth_core::text::counted;

use super::KeyRecord;
use super::extract::{Extract, SPENT};
use crate::cli::output::Output;
use crate::cli::pkg::Report;
use crate::cli::{load, now};
use crate::host::files::{self, Access, NewFile};
use crate::pkg::table::CellTable;
use crate::pkg::{Batch, Network, Order, Policy, Requests};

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

    let (bar, mut issued, mut last) = (out.progress(network.cells() as u64, "keys"), 0, None);
    while network.cells() > 0 {
        let (lines, orders) = network.next_batch(&order);
        let mut batch: Batch = pkg.issue(&orders, policy, now())?;
        for (&line, key) in lines.iter().zip(std::mem::take(&mut batch.keys)) {
            match key {
                Ok(key) => {
                    delivery.deliver(&key, out).map_err(|error| {
                        if error.kind == Kind::Input { error.hint(SPENT) } else { error }
                    })?;
                    issued += 1;
                }
                Err(why) => refuse(out, line, why.into()),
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
