//! The TOML file that describes a test capture.

use std::time::Duration;

use fgauth_core::duration::Span;
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{CellId, Plmn, Radio};
use fgauth_core::text::line_of_error;
use serde::Deserialize;

use crate::Timestamp;
use crate::pkg::Lifetime;

const MAX_CELLS: u64 = 100_000;
const MAX_BROADCASTS: u128 = 100_000_000;
const MAX_ATTACKS: u64 = 1_000_000;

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
    attack: Vec<AttackSpec>,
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct AttackSpec {
    kind: Kind,
    /// The first cell, if `None`.
    cell: Option<CellId>,
    at: Span,
    /// This many, a period apart.
    count: Option<u32>,
    delay: Option<Span>,
    pci: Option<u16>,
    ssb_arfcn: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    /// A signed SIB1 with a changed field.
    Tampered,
    /// Signed by a PKG that nobody trusts.
    Forged,
    /// A copy that is sent a second late.
    Replayed,
    /// A copy that is sent at once, on another PCI.
    Relayed,
    /// Signed with a key whose life is over.
    Expired,
    Unsigned,
}

pub(super) struct Cell {
    pub id: CellId,
    pub tac: u32,
    pub band: u16,
    pub radio: Option<Radio>,
    pub signed: bool,
}

/// One broadcast of an attacker's.
pub(super) struct Attack {
    pub kind: Kind,
    /// The index of the cell that it poses as.
    pub cell: usize,
    /// From the start.
    pub at: Duration,
    /// How long before that it was signed.
    pub delay: Duration,
    pub radio: Option<Radio>,
}

fn require(holds: bool, otherwise: impl std::fmt::Display) -> Result<()> {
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
            format_args!("a scenario has from 1 to {MAX_CELLS} cells, each under [[cell]]"),
        )?;
        require(
            (1..=MAX_BROADCASTS).contains(&(self.rounds() * u128::from(total))),
            format_args!("a scenario has from 1 to {MAX_BROADCASTS} broadcasts"),
        )?;
        let (mut cells, mut ids) = (Vec::new(), std::collections::HashSet::new());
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
                cells.push(Cell {
                    id,
                    tac,
                    band,
                    radio: radio.and_then(|radio| neighbour(radio, step)),
                    signed: spec.signed.unwrap_or(true),
                });
            }
        }
        Ok(cells)
    }

    /// In order of time.
    pub(super) fn attacks(&self, cells: &[Cell]) -> Result<Vec<Attack>> {
        let total: u64 = self.attack.iter().map(|spec| u64::from(spec.count.unwrap_or(1))).sum();
        require(
            total <= MAX_ATTACKS,
            format_args!("a scenario has at most {MAX_ATTACKS} hostile broadcasts"),
        )?;
        let mut attacks = Vec::new();
        for (number, spec) in (1..).zip(&self.attack) {
            let cell = cells
                .iter()
                .position(|cell| spec.cell.is_none_or(|id| id == cell.id))
                .filter(|&index| cells[index].signed);
            require(cell.is_some(), format_args!("attack {number} names no cell that signs"))?;
            let cell = cell.unwrap_or_default();
            let (delay, radio) = match spec.kind {
                Kind::Replayed => (self.window.0 + Duration::from_millis(800), cells[cell].radio),
                Kind::Relayed => (
                    Duration::from_millis(5),
                    cells[cell].radio.and_then(|radio| neighbour(radio, 1)),
                ),
                _ => (Duration::ZERO, cells[cell].radio),
            };
            let (delay, radio) = (
                spec.delay.map_or(delay, |span| span.0),
                Radio::from_pair(spec.pci, spec.ssb_arfcn)?.or(radio),
            );
            require(
                delay <= spec.at.0,
                format_args!(
                    "attack {number} copies a broadcast from before the start; give it a later `at`"
                ),
            )?;
            for step in 0..spec.count.unwrap_or(1) {
                let at = spec.at.0.saturating_add(self.period.0.saturating_mul(step));
                require(
                    at <= self.duration.0,
                    format_args!("attack {number} goes on past the `duration`"),
                )?;
                attacks.push(Attack { kind: spec.kind, cell, at, delay, radio });
            }
        }
        attacks.sort_by_key(|attack| attack.at);
        Ok(attacks)
    }
}

/// The radio with a PCI that is `steps` further on.
fn neighbour(radio: Radio, steps: u32) -> Option<Radio> {
    Radio::new(
        ((u32::from(radio.pci()) + steps) % (u32::from(Radio::MAX_PCI) + 1)) as u16,
        radio.ssb_arfcn(),
    )
}
