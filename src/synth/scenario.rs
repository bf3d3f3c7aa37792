//! The TOML file that describes a test capture.

use std::time::Duration;

use fgauth_core::duration::Span;
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{CellId, Plmn, Radio};
use fgauth_core::text::line_of_error;
use serde::Deserialize;

use super::attack::{AttackSpec, Kind};
use super::cell::{Cell, LOWEST_LEVEL, USUAL_LEVEL, neighbour};
use super::route::DriveSpec;
use crate::Timestamp;
use crate::pkg::Lifetime;

pub(super) const MAX_CELLS: u64 = 100_000;
pub(super) const MAX_BROADCASTS: u128 = 100_000_000;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Scenario {
    pub(super) plmn: Plmn,
    /// Now, if `None`.
    #[serde(deserialize_with = "time")]
    pub(super) start: Option<Timestamp>,
    pub(super) duration: Span,
    /// The time from one SIB1 of a cell to its next.
    pub(super) period: Span,
    pub(super) window: Span,
    pub(super) key_lifetime: Lifetime,
    /// Half a key's life, if `None`.
    key_refresh: Option<Span>,
    /// Whether a MIB comes before each of a cell's own SIB1s.
    pub(super) mib: bool,
    /// The keys are random, if `None`.
    pub(super) seed: Option<u64>,
    cell: Vec<CellSpec>,
    pub(super) attack: Vec<AttackSpec>,
    pub(super) drive: Option<DriveSpec>,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            plmn: Plmn { mcc: 1, mnc: 1, long_mnc: false },
            start: None,
            duration: Span(Duration::from_secs(10)),
            period: Span(Duration::from_millis(160)),
            window: Span(fgauth_core::sib1::sign::DEFAULT_WINDOW),
            key_lifetime: Lifetime(Duration::from_secs(600)),
            key_refresh: None,
            mib: true,
            seed: None,
            cell: Vec::new(),
            attack: Vec::new(),
            drive: None,
        }
    }
}

/// A time in quotes, or as TOML's own date and time.
fn time<'de, D: serde::Deserializer<'de>>(
    from: D,
) -> std::result::Result<Option<Timestamp>, D::Error> {
    let value = toml::Value::deserialize(from)?;
    value
        .as_str()
        .map_or(value.to_string(), String::from)
        .parse()
        .map(Some)
        .map_err(serde::de::Error::custom)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct CellSpec {
    cell: CellId,
    /// This many cells, with identities and PCIs that count up.
    count: Option<u32>,
    tac: Option<u32>,
    band: Option<u16>,
    pci: Option<u16>,
    ssb_arfcn: Option<u32>,
    signed: Option<bool>,
}

pub(super) fn require(holds: bool, otherwise: impl std::fmt::Display) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::input(otherwise).hint("the scenarios in configs/ show what is possible"))
    }
}

impl Scenario {
    pub fn parse(file: &[u8]) -> Result<Self> {
        let text = fgauth_core::text::decode(file)?;
        fgauth_core::document::check_room(&text, usize::MAX)?;
        let failed = |error: toml::de::Error| {
            Error::input(error.message()).on_line(line_of_error(&text, &error))
        };
        let scenario: Self = toml::from_str(&text).map_err(failed)?;
        let (millisecond, window) = (Duration::from_millis(1), scenario.window.0);
        require(
            scenario.period.0 >= millisecond && scenario.key_refresh() >= millisecond,
            "`period` and `key-refresh` are 1ms or more",
        )?;
        require(
            (millisecond..=Duration::from_secs(10)).contains(&window)
                && window.subsec_nanos().is_multiple_of(1_000_000),
            "`window` is whole milliseconds, from 1ms to 10s",
        )?;
        let spare = Duration::from_secs(1);
        require(
            scenario.key_refresh() + window + spare <= scenario.key_lifetime.0,
            "`key-lifetime` has to be a second more than `key-refresh` and `window` together",
        )?;
        require(
            scenario.drive.is_none() || scenario.cell.is_empty(),
            "a [drive] makes its own cells, so it goes with no [[cell]]",
        )?;
        Ok(scenario)
    }

    pub(super) fn key_refresh(&self) -> Duration {
        self.key_refresh.map_or(self.key_lifetime.0 / 2, |span| span.0)
    }

    /// How many SIB1s each cell sends.
    pub(super) fn rounds(&self) -> u128 {
        self.duration.0.as_nanos().div_ceil(self.period.0.as_nanos())
    }

    pub(super) fn cells(&self) -> Result<Vec<Cell>> {
        let total: u64 = self.cell.iter().map(|spec| u64::from(spec.count.unwrap_or(1))).sum();
        require(
            (1..=MAX_CELLS).contains(&total),
            format_args!(
                "a scenario has from 1 to {MAX_CELLS} cells, each under [[cell]], or a [drive]"
            ),
        )?;
        require(
            (1..=MAX_BROADCASTS).contains(&(self.rounds() * u128::from(total))),
            format_args!("a scenario has from 1 to {MAX_BROADCASTS} broadcasts"),
        )?;
        let (mut cells, mut ids) = (Vec::new(), std::collections::HashSet::new());
        // Cells have the lowest threshold, as those of lab software do, unless a lure needs it.
        let lured = self.attack.iter().any(|attack| attack.kind == Kind::Lure);
        let level = if lured { USUAL_LEVEL } else { LOWEST_LEVEL };
        for spec in &self.cell {
            let (tac, band, radio) = (
                spec.tac.unwrap_or(1),
                spec.band.unwrap_or(3),
                Radio::from_pair(spec.pci, spec.ssb_arfcn)?,
            );
            require(
                tac >> 24 == 0 && (1..=1024).contains(&band),
                format_args!("cell {}: a TAC has 24 bits, and a band is from 1 to 1024", spec.cell),
            )?;
            for step in 0..spec.count.unwrap_or(1) {
                let id = CellId::from_low_bits(spec.cell.value() + u64::from(step));
                require(ids.insert(id), format_args!("cell {id} is listed twice"))?;
                let radio = radio.map(|radio| neighbour(radio, step));
                let signed = spec.signed.unwrap_or(true);
                cells.push(Cell { signed, ..Cell::new(id, tac, band, radio, level) });
            }
        }
        Ok(cells)
    }
}
