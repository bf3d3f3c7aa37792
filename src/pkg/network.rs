//! Orders for a whole network: a table's rows, matched to their requests and cut into batches.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use fgauth_core::nr::{CellId, Radio};
use fgauth_core::sib1::SignOptions;
use fgauth_core::sib1::keyfile::KeyRequest;

use super::table::Row;
use super::{Order, Policy, Refusal, Result};

/// Keys for each commit: enough to make its sync cheap, few enough to let other processes in.
const BATCH: usize = 2000;

/// The requests in a directory, by the cell that they ask for.
#[derive(Default)]
pub(crate) struct Requests(HashMap<CellId, Vec<(PathBuf, KeyRequest)>>);

impl Requests {
    /// Takes a request, unless its file has another cell's name, such as `0x0000019b0.request`. So
    /// a base station that may write only its own file cannot ask for another's key.
    pub fn add(&mut self, path: &Path, request: KeyRequest) -> bool {
        let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
        if stem.starts_with("0x") && stem.parse().is_ok_and(|cell: CellId| cell != request.cell) {
            return false;
        }
        self.0.entry(request.cell).or_default().push((path.into(), request));
        true
    }

    fn of(&self, cell: CellId) -> Result<KeyRequest, Refusal> {
        match self.0.get(&cell).map(Vec::as_slice) {
            Some([(_, request)]) => Ok(*request),
            Some([(first, _), (second, _), ..]) => {
                Err(Refusal::TwoRequests { cell, first: first.clone(), second: second.clone() })
            }
            _ => Err(Refusal::NoRequest(cell)),
        }
    }
}

/// What a row asks for. There may be millions, so it is smaller than an [`Order`].
struct Wish {
    line: u64,
    radio: Option<Radio>,
    window: Option<Duration>,
    request: Option<Box<KeyRequest>>,
}

pub(crate) struct Network<'a> {
    policy: &'a Policy,
    requests: Option<Requests>,
    /// Sorted by cell, so that the ledger's table of cells is written in one sweep.
    wishes: BTreeMap<CellId, Wish>,
}

impl<'a> Network<'a> {
    /// With `requests`, each cell needs one.
    pub fn new(policy: &'a Policy, requests: Option<Requests>) -> Self {
        Self { policy, requests, wishes: BTreeMap::new() }
    }

    /// Takes a row, if it is in order and the caller can `deliver` to its cell.
    pub fn add(&mut self, row: &Row<'_>, deliver: impl FnOnce(CellId) -> Result<()>) -> Result<()> {
        let cell = row.cell()?;
        let radio = Radio::from_pair(row.pci()?, row.ssb_arfcn()?)?;
        let window = row.text("profile").map(|name| self.policy.window(name)).transpose()?;
        let request = self.requests.as_ref().map(|all| all.of(cell).map(Box::new)).transpose()?;
        if let Some(first) = self.wishes.get(&cell) {
            return Err(Refusal::ListedTwice { cell, first_line: first.line }.into());
        }
        deliver(cell)?;
        self.wishes.insert(cell, Wish { line: row.line, radio, window, request });
        Ok(())
    }

    pub fn cells(&self) -> usize {
        self.wishes.len()
    }

    /// The lines and orders of the next commit. `usual` gives whatever a row does not.
    pub fn next_batch(&mut self, usual: impl Fn(CellId) -> Order) -> (Vec<u64>, Vec<Order>) {
        let wishes = std::iter::from_fn(|| self.wishes.pop_first()).take(BATCH);
        let order = |(cell, wish): (CellId, Wish)| {
            let mut order = usual(cell);
            order.defaults = SignOptions::new(None, wish.radio, wish.window).or(order.defaults);
            order.request = wish.request.map(|request| *request);
            (wish.line, order)
        };
        wishes.map(order).unzip()
    }
}
