//! Cells that stand out from the others of their network in the ways that draw phones in.
//!
//! Every sign is a matter of comparison. Lab software sets the lowest threshold by default, and a
//! cell that only aids LTE sends no other system information: where that is usual it is no sign.

use std::collections::HashMap;

use fgauth_core::nr::Radio;
use fgauth_core::nr::per::Value;
use fgauth_core::text::joined;

use super::cell::{Sighting, Tacs, tacs_text};
use super::findings::Place;

/// `q-RxLevMin` counts in steps of 2 dB, down to -70.
const DB_PER_STEP: i64 = 2;
/// A threshold is extreme if it is this low, and a margin below the network's median...
const LOWEST_LEVELS: i64 = -67;
const MARGIN: i64 = 2;
/// ...or this far below the median, wherever that is.
const WIDE_MARGIN: i64 = 8;
/// `q-QualMin` goes down to -43 dB, and networks keep to -34 or more.
const LOWEST_QUALITIES: i64 = -40;
/// A cell is passing if it was heard for less than this share of the time that its network was.
const STAYING_PERCENT: u64 = 90;
/// A sign counts if at most one in this many of the other cells show it.
const UNCOMMON_ONE_IN: usize = 4;
/// It is rare if at most this many others show it, and one more for each hundred.
const RARE: usize = 2;

/// What a SIB1 says that bears on whether phones choose its cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Draw {
    /// `q-RxLevMin`.
    level: Option<i64>,
    /// `q-QualMin`, if it is extreme.
    low_quality: Option<i64>,
    /// Whether it schedules no other system information, and so names no neighbours to move to.
    bare: bool,
}

impl Draw {
    pub fn of(sib1: &Value) -> Self {
        let quality = sib1.number("cellSelectionInfo.q-QualMin");
        Self {
            level: sib1.number("cellSelectionInfo.q-RxLevMin"),
            low_quality: quality.filter(|&quality| quality <= LOWEST_QUALITIES),
            bare: !sib1.has("si-SchedulingInfo") && sib1.find("si-SchedulingInfo-v1700").is_none(),
        }
    }

    /// Greater for one that draws more.
    fn strength(self) -> (u8, Option<i64>) {
        let low = self.low_quality.is_some() || self.level.is_some_and(|it| it <= LOWEST_LEVELS);
        (u8::from(low) + u8::from(self.bare), self.level.map(|level| -level))
    }
}

/// A cell at its most alluring, so that a harmless SIB1 afterwards does not clear it.
pub(super) struct Pose {
    draw: Draw,
    tacs: Tacs,
    radio: Option<Radio>,
    pub since: Place,
    /// The first and last SIB1 that showed it, by their numbers among all that the survey has had.
    pub first: u64,
    pub last: u64,
}

impl Pose {
    pub fn new(seen: &Sighting, at: &Place, number: u64) -> Self {
        let (draw, tacs, radio) = (seen.version.draw, seen.tacs.clone(), seen.radio);
        Self { draw, tacs, radio, since: at.clone(), first: number, last: number }
    }

    pub fn add(&mut self, seen: &Sighting, at: &Place, number: u64) {
        let draw = seen.version.draw;
        if draw.strength() > self.draw.strength() {
            *self = Self::new(seen, at, number);
        } else if draw == self.draw {
            self.tacs.clone_from(&seen.tacs);
            self.last = number;
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sign {
    PassingTac,
    Threshold,
    Bare,
}

const SIGNS: [Sign; 3] = [Sign::PassingTac, Sign::Threshold, Sign::Bare];

/// What is usual among the cells of one network that one interface has heard.
pub(super) struct Norm {
    cells: usize,
    median_level: Option<i64>,
    /// From the first SIB1 to the last.
    span: u64,
    cells_by_tac: HashMap<u32, usize>,
    /// How many cells show each sign: in all under `None`, and on each radio.
    showing: HashMap<(Sign, Option<Radio>), usize>,
}

impl Norm {
    pub fn of(poses: &[&Pose]) -> Self {
        let mut levels: Vec<i64> = poses.iter().filter_map(|pose| pose.draw.level).collect();
        levels.sort_unstable();
        let first = poses.iter().map(|pose| pose.first).min().unwrap_or(0);
        let last = poses.iter().map(|pose| pose.last).max().unwrap_or(0);
        let mut norm = Self {
            cells: poses.len(),
            median_level: levels.get(levels.len() / 2).copied(),
            span: last - first,
            cells_by_tac: HashMap::new(),
            showing: HashMap::new(),
        };
        for &tac in poses.iter().flat_map(|pose| &pose.tacs) {
            *norm.cells_by_tac.entry(tac).or_default() += 1;
        }
        for pose in poses {
            for sign in SIGNS {
                if norm.shows(pose, sign) {
                    *norm.showing.entry((sign, None)).or_default() += 1;
                    if pose.radio.is_some() {
                        *norm.showing.entry((sign, pose.radio)).or_default() += 1;
                    }
                }
            }
        }
        norm
    }

    fn shows(&self, pose: &Pose, sign: Sign) -> bool {
        match sign {
            Sign::PassingTac => {
                let own = pose.tacs.iter().all(|tac| self.cells_by_tac[tac] == 1);
                let passing = (pose.last - pose.first) * 100 < self.span * STAYING_PERCENT;
                !pose.tacs.is_empty() && own && passing
            }
            Sign::Threshold => pose.draw.low_quality.is_some() || self.low_level(pose).is_some(),
            Sign::Bare => pose.draw.bare,
        }
    }

    /// The cell's level and the usual one, if the cell's is extreme.
    fn low_level(&self, pose: &Pose) -> Option<(i64, i64)> {
        let (level, usual) = pose.draw.level.zip(self.median_level)?;
        let margin = if level <= LOWEST_LEVELS { MARGIN } else { WIDE_MARGIN };
        (level + margin <= usual).then_some((level, usual))
    }

    /// How one of the cells stands out, if it is a lure: by two rare signs, or three uncommon ones.
    /// Among few cells any sign that another has is common, so there one with all three need only
    /// stand out by its threshold.
    pub fn judge(&self, pose: &Pose) -> Option<String> {
        // No phone camps on a cell without a TAC (TS 38.331 §5.2.2.4.2), which only aids another.
        if pose.tacs.is_empty() {
            return None;
        }
        let shown = Vec::from_iter(SIGNS.into_iter().filter(|&sign| self.shows(pose, sign)));
        let (mut signs, mut rare) = (Vec::new(), 0);
        for &sign in &shown {
            // A sender that keeps changing its identity must not make itself usual.
            let alike = if pose.radio.is_some() { self.showing[&(sign, pose.radio)] } else { 1 };
            let (others, sharing) = (self.cells - alike, self.showing[&(sign, None)] - alike);
            if others > 0 && sharing * UNCOMMON_ONE_IN <= others {
                signs.push(sign);
                // Each such TAC is one cell's alone, however many there are.
                rare += usize::from(sign == Sign::PassingTac || sharing <= RARE + others / 100);
            }
        }
        if shown == SIGNS && self.cells <= UNCOMMON_ONE_IN && signs.contains(&Sign::Threshold) {
            signs = shown;
        }
        if rare < 2 && signs.len() < SIGNS.len() {
            return None;
        }
        let others = match self.cells - 1 {
            1 => "the one other cell".into(),
            count => format!("the {count} other cells"),
        };
        let signs = joined(signs.into_iter().map(|sign| self.describe(pose, sign)), "; ");
        Some(format!("it stands out from {others} of its network: {signs}"))
    }

    fn describe(&self, pose: &Pose, sign: Sign) -> String {
        match (sign, self.low_level(pose)) {
            (Sign::PassingTac, _) => {
                format!("it passes by with a TAC of its own, {}", tacs_text(&pose.tacs))
            }
            (Sign::Threshold, Some((level, usual))) => format!(
                "its q-RxLevMin is {level} ({} dBm), where {usual} is usual",
                level * DB_PER_STEP
            ),
            (Sign::Threshold, None) => {
                format!("its q-QualMin is {} dB", pose.draw.low_quality.unwrap_or_default())
            }
            (Sign::Bare, _) => "it has no other system information".into(),
        }
    }
}
