//! The keys that a signer holds, and the choice among them.

use std::sync::Arc;

use crate::Timestamp;
use crate::nr::{CellId, Plmn};
use crate::sib1::{CellKey, Sib1, SignError, SignOptions};

#[derive(Default)]
pub struct Keyring {
    /// In the order of their cells.
    keys: Vec<Arc<CellKey>>,
    plmns: Vec<Plmn>,
}

impl Keyring {
    pub fn new(mut keys: Vec<Arc<CellKey>>) -> Self {
        keys.sort_by_key(|key| key.cell());
        let mut plmns: Vec<_> = keys.iter().flat_map(|key| &key.issuer.plmns).copied().collect();
        plmns.sort_unstable();
        plmns.dedup();
        Self { keys, plmns }
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// The networks that its keys speak for.
    pub fn plmns(&self) -> &[Plmn] {
        &self.plmns
    }

    /// A cell that has keys of two PKGs for one network. The higher number wins, though the numbers
    /// of two PKGs say nothing of which is newer.
    pub fn rivals(&self) -> Option<[&CellKey; 2]> {
        for keys in self.keys.chunk_by(|a, b| a.cell() == b.cell()) {
            let first = &keys[0].issuer;
            let is_rival = |key: &&Arc<CellKey>| {
                key.issuer.fingerprint != first.fingerprint
                    && key.issuer.plmns.iter().any(|plmn| first.plmns.contains(plmn))
            };
            if let Some(rival) = keys.iter().find(is_rival) {
                return Some([&keys[0], rival]);
            }
        }
        None
    }

    fn of_cell(&self, cell: CellId) -> impl Iterator<Item = &Arc<CellKey>> {
        let first = self.keys.partition_point(|key| key.cell() < cell);
        self.keys[first..].iter().take_while(move |key| key.cell() == cell)
    }

    /// Of the keys of a cell that `sib1` names, the highest numbered that can sign at this time.
    pub fn choose(
        &self,
        sib1: &Sib1,
        at: Timestamp,
        options: &SignOptions,
    ) -> Result<&Arc<CellKey>, SignError> {
        let mut best = None::<((bool, u32), &Arc<CellKey>)>;
        for (plmn, cell) in &sib1.networks.names {
            for key in self.of_cell(*cell).filter(|key| key.issuer.plmns.contains(plmn)) {
                let merit = (key.lead_ms(at, options).is_some(), key.seq());
                if best.is_none_or(|(highest, _)| merit >= highest) {
                    best = Some((merit, key));
                }
            }
        }
        let Some(((can_sign, _), key)) = best else {
            return Err(match sib1.cells_in(&self.plmns).next() {
                None if !self.is_empty() => SignError::OtherNetwork,
                cell => SignError::NoKey(cell),
            });
        };
        let (cell, expiry) = (key.cell(), key.expiry());
        if can_sign {
            Ok(key)
        } else if expiry > at + key.window(options) {
            Err(SignError::KeyTooEarly { cell, expiry, at })
        } else {
            Err(SignError::KeyExpired { cell, expiry, at })
        }
    }
}
