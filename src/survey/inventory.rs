//! The operator's own list of its cells, to hold a capture against.

use std::collections::{HashMap, HashSet};

use fgauth_core::error::{Error, ParseError, Result};
use fgauth_core::nr::{CellId, Plmn, Radio};

use super::findings::{Check, INVENTORY_MISMATCH, NOT_IN_INVENTORY};
use super::{Sighting, tacs_text};
use crate::pkg::table::{CellTable, Row};

/// What the inventory says of a cell. Whatever it leaves empty is not compared.
#[derive(PartialEq, Eq)]
struct Listed {
    tac: Option<u32>,
    pci: Option<u16>,
    ssb_arfcn: Option<u32>,
    band: Option<u16>,
}

pub(crate) struct Inventory {
    /// A row with no PLMN stands for that identity in any network.
    cells: HashMap<(Option<Plmn>, CellId), Listed>,
    networks: HashSet<Option<Plmn>>,
}

impl Inventory {
    pub fn new(table: &CellTable) -> Result<Self> {
        let read = |row: &Row<'_>| {
            Ok::<_, ParseError>((
                (row.plmn()?, row.cell()?),
                Listed {
                    tac: row.tac()?,
                    pci: row.pci()?,
                    ssb_arfcn: row.ssb_arfcn()?,
                    band: row.band()?,
                },
            ))
        };
        let mut cells = HashMap::new();
        for row in table.rows() {
            let failed = |why: String| {
                Error::input(why)
                    .on_line(row.line)
                    .hint("mend the row; an inventory with a gap would give false findings")
            };
            let (key, listed) = read(&row).map_err(|why| failed(why.to_string()))?;
            if cells.get(&key).is_some_and(|earlier| *earlier != listed) {
                return Err(failed(format!("cell {} is listed above with other values", key.1)));
            }
            cells.insert(key, listed);
        }
        Ok(Self { networks: cells.keys().map(|(plmn, _)| *plmn).collect(), cells })
    }

    /// Whether it lists the cell under this very network, or for `None` under no network.
    pub(super) fn lists(&self, plmn: Option<Plmn>, cell: CellId) -> bool {
        self.cells.contains_key(&(plmn, cell))
    }

    pub(super) fn check(
        &self,
        plmn: Plmn,
        cell: CellId,
        seen: &Sighting,
    ) -> Option<(Check, String)> {
        let Some(listed) =
            self.cells.get(&(Some(plmn), cell)).or_else(|| self.cells.get(&(None, cell)))
        else {
            // Other operators' cells are none of its business.
            let ours = self.networks.contains(&Some(plmn)) || self.networks.contains(&None);
            return ours.then(|| (NOT_IN_INVENTORY, "the inventory does not list it".into()));
        };
        let differing = |what: &str, listed: Option<u32>, seen: Option<u32>| {
            let (listed, seen) = listed.zip(seen).filter(|(listed, seen)| listed != seen)?;
            Some(format!("its {what} is {seen}, and the inventory has {listed}"))
        };
        let tac = listed.tac.filter(|tac| !seen.tacs.contains(tac)).map(|tac| {
            format!(
                "its TAC is {}, and the inventory has {}",
                tacs_text(&seen.tacs),
                tacs_text(&[tac])
            )
        });
        // A cell may name several bands, and the inventory any of them.
        let band = listed.band.filter(|band| !seen.version.bands.contains(band));
        let differences = [
            tac,
            differing("PCI", listed.pci.map(u32::from), seen.radio.map(|radio| radio.pci().into())),
            differing("SSB ARFCN", listed.ssb_arfcn, seen.radio.map(Radio::ssb_arfcn)),
            differing("band", band.map(u32::from), seen.band.map(u32::from)),
        ];
        Some(fgauth_core::text::joined(differences.into_iter().flatten(), "; "))
            .filter(|text| !text.is_empty())
            .map(|text| (INVENTORY_MISMATCH, text))
    }
}

impl Inventory {
    /// Each cell that it lists, with its network if the row has one.
    pub fn cells(&self) -> impl Iterator<Item = (Option<Plmn>, CellId)> {
        self.cells.keys().copied()
    }
}
