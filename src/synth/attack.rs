//! A scenario's attacks, and what the attacker broadcasts in each.

use std::collections::HashSet;
use std::time::Duration;

use fgauth_core::duration::Span;
use fgauth_core::error::Result;
use fgauth_core::nr::{CellId, Radio};
use serde::Deserialize;

use super::cell::{Barring, Cell, HIGHEST_LEVEL, LOWEST_LEVEL, neighbour};
use super::route::Route;
use super::scenario::{Scenario, require};
use crate::survey::bands;

const MAX_ATTACKS: u64 = 1_000_000;
/// Where the identities, TACs and PCIs of fake cells start.
const FIRST_FAKE_CELL: u64 = 0xfa4e_0001;
const FIRST_FAKE_TAC: u32 = 0xfa_0001;
const FIRST_FAKE_PCI: u16 = 900;
/// SSBs in n78 and in n3. No band holds both.
const FAR_APART_ARFCNS: [u32; 2] = [641_280, 368_410];
/// Lures are alike, so each after the first needs this many honest cells to stand out from.
const CELLS_PER_FURTHER_LURE: usize = 3;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct AttackSpec {
    pub kind: Kind,
    /// If `None`, the first cell, or the one that a drive is in.
    cell: Option<CellId>,
    at: Span,
    /// This many, a period apart.
    count: Option<u32>,
    delay: Option<Span>,
    pci: Option<u16>,
    ssb_arfcn: Option<u32>,
    barring: Option<Barring>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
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
    // The rest are fake cells, which sign nothing. Each is named after the finding that shows it.
    RadioShared,
    BandMismatch,
    Lure,
    BarringFlips,
    TacChanged,
    SeveralRadios,
    Sib1Alternates,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tampered => "tampered",
            Self::Forged => "forged",
            Self::Replayed => "replayed",
            Self::Relayed => "relayed",
            Self::Expired => "expired",
            Self::Unsigned => "unsigned",
            Self::RadioShared => "radio-shared",
            Self::BandMismatch => "band-mismatch",
            Self::Lure => "lure",
            Self::BarringFlips => "barring-flips",
            Self::TacChanged => "tac-changed",
            Self::SeveralRadios => "several-radios",
            Self::Sib1Alternates => "sib1-alternates",
        }
    }

    /// Whether it is a whole cell, with a MIB of its own, and not an attack on a signature.
    pub fn is_fake_cell(self) -> bool {
        use Kind::{Expired, Forged, Relayed, Replayed, Tampered, Unsigned};
        !matches!(self, Tampered | Forged | Replayed | Relayed | Expired | Unsigned)
    }
}

/// One broadcast of an attacker's.
#[derive(Clone, Copy)]
pub(super) struct Attack {
    pub kind: Kind,
    /// The index of the cell that it copies.
    pub victim: usize,
    /// What it makes of that cell.
    pub sender: Cell,
    /// From the start.
    pub at: Duration,
    /// How long before that it was signed.
    pub delay: Duration,
}

/// Hands out identities, TACs and PCIs that no other cell has.
struct Unused {
    ids: HashSet<CellId>,
    tacs: HashSet<u32>,
    radios: HashSet<Radio>,
    last_id: u64,
    last_tac: u32,
}

impl Unused {
    fn new(cells: &[Cell]) -> Self {
        Self {
            ids: cells.iter().map(|cell| cell.id).collect(),
            tacs: cells.iter().map(|cell| cell.tac).collect(),
            radios: cells.iter().filter_map(|cell| cell.radio).collect(),
            last_id: FIRST_FAKE_CELL,
            last_tac: FIRST_FAKE_TAC,
        }
    }

    fn id(&mut self) -> CellId {
        while !self.ids.insert(CellId::from_low_bits(self.last_id)) {
            self.last_id += 1;
        }
        CellId::from_low_bits(self.last_id)
    }

    fn tac(&mut self) -> u32 {
        while !self.tacs.insert(self.last_tac) {
            self.last_tac += 1;
        }
        self.last_tac
    }

    /// `None` if every PCI is taken on that frequency.
    fn radio(&mut self, ssb_arfcn: u32) -> Option<Radio> {
        let first = Radio::new(FIRST_FAKE_PCI, ssb_arfcn)?;
        let mut all = (0..=Radio::MAX_PCI).map(|step| neighbour(first, step.into()));
        all.find(|&radio| self.radios.insert(radio))
    }
}

/// Every hostile broadcast, in order of time.
pub(super) fn plan(
    scenario: &Scenario,
    cells: &[Cell],
    route: Option<&Route>,
) -> Result<Vec<Attack>> {
    let specs = &scenario.attack;
    let total: u64 = specs.iter().map(|spec| u64::from(spec.count.unwrap_or(1))).sum();
    require(
        total <= MAX_ATTACKS,
        format_args!("a scenario has at most {MAX_ATTACKS} hostile broadcasts"),
    )?;
    let lures = specs.iter().filter(|spec| spec.kind == Kind::Lure).count();
    let needed = CELLS_PER_FURTHER_LURE * lures.saturating_sub(1);
    require(
        cells.len() >= needed,
        format_args!("{lures} lures stand out only among {needed} or more honest cells"),
    )?;
    let (mut attacks, mut unused) = (Vec::new(), Unused::new(cells));
    for (number, spec) in (1..).zip(specs) {
        let victim = spec.victim(number, cells, route)?;
        spec.check(number, scenario, &cells[victim])?;
        let sender = spec.sender(number, &cells[victim], &mut unused)?;
        let delay = match (spec.delay, spec.kind) {
            (Some(Span(delay)), _) => delay,
            (None, Kind::Replayed) => scenario.window.0 + Duration::from_millis(800),
            (None, Kind::Relayed) => Duration::from_millis(5),
            (None, _) => Duration::ZERO,
        };
        require(
            delay <= spec.at.0,
            format_args!(
                "attack {number} copies a broadcast from before the start; give it a later `at`"
            ),
        )?;
        for step in 0..spec.count.unwrap_or(1) {
            let at = spec.at.0.saturating_add(scenario.period.0.saturating_mul(step));
            require(
                at <= scenario.duration.0,
                format_args!("attack {number} goes on past the `duration`"),
            )?;
            attacks.push(Attack { kind: spec.kind, victim, sender, at, delay });
        }
    }
    attacks.sort_by_key(|attack| attack.at);
    Ok(attacks)
}

impl AttackSpec {
    fn victim(&self, number: u32, cells: &[Cell], route: Option<&Route>) -> Result<usize> {
        require(
            route.is_none() || self.cell.is_none(),
            format_args!(
                "attack {number} is on the cell that the drive is in, so it takes no `cell`"
            ),
        )?;
        let named = || cells.iter().position(|cell| self.cell.is_none_or(|id| id == cell.id));
        let found = route.map(|route| route.cell_at(self.at.0)).or_else(named);
        let (fits, wanted) = match self.kind.is_fake_cell() {
            true => (found.is_some(), "of the scenario"),
            false => (found.is_some_and(|index| cells[index].signed), "that signs"),
        };
        require(fits, format_args!("attack {number} names no cell {wanted}"))?;
        Ok(found.unwrap_or_default())
    }

    fn check(&self, number: u32, scenario: &Scenario, victim: &Cell) -> Result<()> {
        let (kind, by_mib) = (self.kind, self.barring == Some(Barring::Mib));
        require(
            self.barring.is_none() || kind == Kind::BarringFlips,
            format_args!("attack {number} has a `barring`, which only barring-flips takes"),
        )?;
        require(
            self.delay.is_none() || !kind.is_fake_cell(),
            format_args!("attack {number} has a `delay`, which {} does not take", kind.name()),
        )?;
        let on_air = matches!(kind, Kind::RadioShared | Kind::BandMismatch | Kind::SeveralRadios);
        require(
            victim.radio.is_some() || !(on_air || by_mib),
            format_args!(
                "attack {number} needs cell {} to have a `pci` and an `ssb-arfcn`",
                victim.id
            ),
        )?;
        require(
            !by_mib || scenario.mib && !victim.signed,
            format_args!(
                "attack {number} bars by MIB, which needs `mib`, and a cell that does not sign"
            ),
        )
    }

    fn sender(&self, number: u32, victim: &Cell, unused: &mut Unused) -> Result<Cell> {
        let mut sender = *victim;
        sender.signed = !self.kind.is_fake_cell() && self.kind != Kind::Unsigned;
        // The frequency on which it takes a PCI of its own, if it does.
        let mut own_radio = None;
        match self.kind {
            Kind::Forged | Kind::Replayed | Kind::Expired | Kind::Unsigned => {}
            Kind::Tampered => sender.level ^= 1,
            Kind::Relayed => sender.radio = victim.radio.map(|radio| neighbour(radio, 1)),
            Kind::RadioShared => sender.id = unused.id(),
            Kind::BandMismatch => {
                let is_outside = |&arfcn: &u32| {
                    Radio::new(0, arfcn).is_some_and(|radio| bands::is_outside(victim.band, radio))
                };
                (sender.id, own_radio) =
                    (unused.id(), FAR_APART_ARFCNS.into_iter().find(is_outside));
                require(
                    own_radio.is_some(),
                    format_args!(
                        "attack {number} needs a band that NR has, and n{} is none",
                        victim.band
                    ),
                )?;
            }
            Kind::Lure => {
                (sender.id, sender.tac) = (unused.id(), unused.tac());
                (sender.level, sender.bare) = (LOWEST_LEVEL, true);
                own_radio = victim.radio.map(Radio::ssb_arfcn);
            }
            Kind::BarringFlips => sender.barring = Some(self.barring.unwrap_or_default()),
            Kind::TacChanged => sender.tac = unused.tac(),
            Kind::SeveralRadios => own_radio = victim.radio.map(Radio::ssb_arfcn),
            Kind::Sib1Alternates => sender.level = HIGHEST_LEVEL,
        }
        if let Some(given) = Radio::from_pair(self.pci, self.ssb_arfcn)? {
            sender.radio = Some(given);
        } else if let Some(ssb_arfcn) = own_radio {
            sender.radio = unused.radio(ssb_arfcn);
            require(
                sender.radio.is_some(),
                format_args!(
                    "attack {number} finds no free PCI; give it a `pci` and an `ssb-arfcn`"
                ),
            )?;
        }
        Ok(sender)
    }
}
