//! Orders for a whole network: a table's rows, matched to their requests and cut into batches.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use fgauth_core::nr::{CellId, Radio};
use fgauth_core::sib1::keyfile::KeyRequest;
use fgauth_core::sib1::{Fingerprint, SignOptions};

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

    fn of(&self, cell: CellId, pinned: Option<Fingerprint>) -> Result<KeyRequest, Refusal> {
        let found = self.0.get(&cell).map_or(&[][..], Vec::as_slice);
        // A pin tells the base station's request from any other that lies beside it.
        let chosen = found.iter().find(|(_, request)| Some(request.fingerprint()) == pinned);
        match (chosen, found) {
            (Some((_, request)), _) | (None, [(_, request)]) => Ok(*request),
            (None, [(first, _), (second, _), ..]) => {
                Err(Refusal::TwoRequests { cell, first: first.clone(), second: second.clone() })
            }
            (None, []) => Err(Refusal::NoRequest(cell)),
        }
    }
}

/// What a row asks for. There may be millions, so it is smaller than an [`Order`].
struct Wish {
    line: u64,
    radio: Option<Radio>,
    window: Option<Duration>,
    /// With the fingerprint that is pinned for it.
    request: Option<Box<(KeyRequest, Option<Fingerprint>)>>,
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
        let SignOptions { radio, window, .. } = row.defaults(self.policy)?;
        let mut request = None;
        if let Some(requests) = &self.requests {
            let pinned = row.fingerprint()?;
            request = Some(Box::new((requests.of(cell, pinned)?, pinned)));
        }
        if let Some(first) = self.wishes.get(&cell) {
            return Err(Refusal::ListedTwice { cell, first_line: first.line }.into());
        }
        deliver(cell)?;
        self.wishes.insert(cell, Wish { line: row.line, radio, window, request });
        Ok(())
    }

    /// The radio and window that a cell's row gives it.
    pub fn defaults(&self, cell: CellId) -> Option<SignOptions> {
        self.wishes.get(&cell).map(|wish| SignOptions::new(None, wish.radio, wish.window))
    }

    pub fn cells(&self) -> usize {
        self.wishes.len()
    }

    /// The lines and orders of the next commit. `usual` gives whatever a row does not.
    pub fn next_batch(&mut self, usual: impl Fn(CellId) -> Order) -> (Vec<u64>, Vec<Order>) {
        let wishes = std::iter::from_fn(|| self.wishes.pop_first()).take(BATCH);
        let order = |(cell, wish): (CellId, Wish)| {
            let mut order = usual(cell);
            order.defaults.radio = wish.radio;
            order.defaults.window = wish.window.or(order.defaults.window);
            if let Some(request) = wish.request {
                (order.request, order.pinned) = (Some(request.0), request.1);
            }
            (wish.line, order)
        };
        wishes.map(order).unzip()
    }
}
