//! A drive: honest cells along a road, which are heard one after another.

use std::time::Duration;

use fgauth_core::error::Result;
use fgauth_core::nr::{CellId, Radio};
use serde::Deserialize;

use super::cell::{Cell, USUAL_LEVEL, neighbour};
use super::scenario::{MAX_BROADCASTS, MAX_CELLS, Scenario, require};

/// With fewer, cells that share a PCI would be within range of each other.
const MIN_PCIS: u32 = 12;
/// The cells' thresholds go up from the usual one in this many steps, and start again.
const LEVELS: u32 = 5;
/// For this part of each stay, the next cell is heard too.
const OVERLAP_ONE_IN: u64 = 4;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct DriveSpec {
    cells: u32,
    first_cell: CellId,
    /// How many PCIs are used before the first comes again.
    pcis: u32,
    cells_per_tac: u32,
    band: u16,
    ssb_arfcn: u32,
    /// Whether it turns at the last cell, and comes back the same way.
    back: bool,
}

impl Default for DriveSpec {
    fn default() -> Self {
        Self {
            cells: 100,
            first_cell: CellId::from_low_bits(0x19b0),
            pcis: 48,
            cells_per_tac: 25,
            band: 3,
            ssb_arfcn: 368_410,
            back: false,
        }
    }
}

impl DriveSpec {
    pub fn cells(&self) -> Result<Vec<Cell>> {
        let all_pcis = u32::from(Radio::MAX_PCI) + 1;
        require(
            (1..=MAX_CELLS).contains(&self.cells.into()) && self.cells_per_tac > 0,
            format_args!(
                "a drive has from 1 to {MAX_CELLS} `cells`, and 1 or more `cells-per-tac`"
            ),
        )?;
        require(
            (MIN_PCIS..=all_pcis).contains(&self.pcis) && (1..=1024).contains(&self.band),
            format_args!(
                "a drive has from {MIN_PCIS} to {all_pcis} `pcis`, and a `band` from 1 to 1024"
            ),
        )?;
        let first_radio = Radio::from_pair(Some(0), Some(self.ssb_arfcn))?;
        let cell = |step: u32| {
            let id = CellId::from_low_bits(self.first_cell.value() + u64::from(step));
            let radio = first_radio.map(|radio| neighbour(radio, step % self.pcis));
            let level = USUAL_LEVEL + i64::from(step % LEVELS);
            Cell::new(id, 1 + step / self.cells_per_tac, self.band, radio, level)
        };
        Ok((0..self.cells).map(cell).collect())
    }

    /// For a drive whose cells have been checked.
    pub fn route(&self, scenario: &Scenario) -> Result<Route> {
        let cells = u64::from(self.cells);
        let stays = if self.back { 2 * cells - 1 } else { cells };
        require(
            scenario.rounds() >= stays.into(),
            format_args!(
                "the drive passes {stays} cells, so its `duration` is at least as many periods"
            ),
        )?;
        require(
            scenario.rounds() <= MAX_BROADCASTS,
            format_args!("a drive lasts at most {MAX_BROADCASTS} periods"),
        )?;
        Ok(Route { cells, stays, rounds: scenario.rounds() as u64, period: scenario.period.0 })
    }
}

/// The duration is shared evenly among the stays, each of which is in one cell.
pub(super) struct Route {
    cells: u64,
    stays: u64,
    /// How many periods it lasts.
    rounds: u64,
    period: Duration,
}

impl Route {
    fn cell_of(&self, stay: u64) -> usize {
        (if stay < self.cells { stay } else { self.stays - 1 - stay }) as usize
    }

    fn stay_of(&self, round: u64) -> u64 {
        round.min(self.rounds - 1) * self.stays / self.rounds
    }

    fn first_round(&self, stay: u64) -> u64 {
        (stay * self.rounds).div_ceil(self.stays)
    }

    /// For how many of a stay's last rounds the next cell is heard too.
    fn overlap(&self, stay: u64) -> u64 {
        let length = self.first_round(stay + 1) - self.first_round(stay);
        if stay + 1 == self.stays { 0 } else { length / OVERLAP_ONE_IN }
    }

    /// The index of the cell that the drive is in.
    pub fn cell_at(&self, offset: Duration) -> usize {
        let round = (offset.as_nanos() / self.period.as_nanos()).min(self.rounds.into());
        self.cell_of(self.stay_of(round as u64))
    }

    /// How many SIB1s are heard.
    pub fn count(&self) -> u64 {
        self.rounds + (0..self.stays).map(|stay| self.overlap(stay)).sum::<u64>()
    }

    /// When each is heard, with the index of its cell.
    pub fn schedule(&self) -> impl Iterator<Item = (Duration, usize)> {
        (0..self.rounds).flat_map(|round| {
            let (stay, at) = (self.stay_of(round), self.period * round as u32);
            let overlaps = round + self.overlap(stay) >= self.first_round(stay + 1);
            let next = overlaps.then(|| (at + self.period / 2, self.cell_of(stay + 1)));
            std::iter::once((at, self.cell_of(stay))).chain(next)
        })
    }
}
