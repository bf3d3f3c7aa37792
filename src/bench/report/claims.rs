//! A paper's claims and our own targets, each judged by a rule from what a run measured.

use std::ops::Range;

use serde::Serialize;

use super::{Estimate, MISSING, Page};
use crate::bench::figure;

/// A speed-up holds if this much of it is measured.
const NEARLY: f64 = 0.9;
/// Ratios within this factor of 1 count as no difference.
pub(super) const SAME: f64 = 1.1;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    Held,
    /// It is faster, but by less than was claimed.
    HeldInPart,
    NotHeld,
    /// The interval of what was measured spans a threshold.
    Inconclusive,
}

impl Verdict {
    pub(super) fn within(found: Estimate, wanted: Range<f64>) -> Self {
        if wanted.contains(&found.low) && wanted.contains(&found.high) {
            Self::Held
        } else if found.high < wanted.start || found.low >= wanted.end {
            Self::NotHeld
        } else {
            Self::Inconclusive
        }
    }

    /// On a claim that two things are both so.
    pub(super) fn and(self, other: Self) -> Self {
        if self == Self::Held || other == Self::NotHeld { other } else { self }
    }

    /// On a claim that one of two things is so.
    pub(super) fn or(self, other: Self) -> Self {
        if self == Self::NotHeld || other == Self::Held { other } else { self }
    }
}

pub(super) fn at_least(least: f64) -> Range<f64> {
    least..f64::INFINITY
}

pub(super) fn under(limit: f64) -> Range<f64> {
    f64::NEG_INFINITY..limit
}

#[derive(Serialize)]
pub(crate) struct Claim {
    suite: &'static str,
    claim: String,
    stated: String,
    measured: String,
    /// That of the first figure in `measured`.
    interval: Option<[f64; 2]>,
    verdict: Verdict,
}

/// What was measured, in words, with the figure that they lead with, and the verdict.
pub(super) struct Finding {
    pub text: String,
    pub figure: Option<Estimate>,
    pub verdict: Verdict,
}

impl Finding {
    /// On a figure, which `unit` follows at once, that should be in a range.
    pub fn within(found: Estimate, unit: &str, wanted: Range<f64>) -> Self {
        let text = format!("{}{unit}", found.figure());
        Self { text, figure: Some(found), verdict: Verdict::within(found, wanted) }
    }

    /// On something that noise cannot change, such as a size.
    pub fn exact(text: String, holds: bool) -> Self {
        Self { text, figure: None, verdict: if holds { Verdict::Held } else { Verdict::NotHeld } }
    }
}

fn judge(quoted: f64, measured: Estimate) -> Verdict {
    let [low, high] = [measured.low, measured.high].map(|end| match end {
        _ if end >= NEARLY * quoted && end > 1.0 => Verdict::Held,
        _ if end > SAME => Verdict::HeldInPart,
        _ => Verdict::NotHeld,
    });
    if low == high { low } else { Verdict::Inconclusive }
}

impl Page<'_> {
    /// A claim that is true or false. It is left out if it was not measured.
    pub(super) fn fact(&mut self, claim: &str, stated: &str, found: Option<Finding>) {
        if let Some(Finding { text, figure, verdict }) = found {
            self.claims.push(Claim {
                suite: self.suite,
                claim: claim.into(),
                stated: stated.into(),
                measured: text,
                interval: figure.and_then(Estimate::interval),
                verdict,
            });
        }
    }

    /// A claim that one thing is `quoted` times as fast as another.
    pub(super) fn speedup(&mut self, claim: &str, quoted: f64, measured: Option<Estimate>) {
        let found = measured.map(|ratio| Finding {
            text: format!("{}×", ratio.figure()),
            figure: Some(ratio),
            verdict: judge(quoted, ratio),
        });
        self.fact(claim, &format!("{}×", figure(quoted)), found);
    }

    pub(super) fn list_claims(&mut self) {
        let (heading, header, words) = match self.suite {
            "process" => ("Targets", ["Target", "Wanted"], ["met", "met in part", "missed"]),
            _ => ("Claims", ["Claim", "Quoted"], ["held", "held in part", "did not hold"]),
        };
        let row = |Claim { claim, stated, measured, interval, verdict, .. }: &Claim| {
            let interval = interval.map_or(MISSING.into(), |ends| ends.map(figure).join(" to "));
            let word = words.get(*verdict as usize).copied().unwrap_or("inconclusive");
            vec![claim.clone(), stated.clone(), measured.clone(), interval, word.into()]
        };
        let rows: Vec<_> = self.claims.iter().map(row).collect();
        if !rows.is_empty() {
            self.heading(heading);
            self.table(&[header[0], header[1], "Measured", "Interval", "Verdict"], rows);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    fn between(low: f64, high: f64) -> Estimate {
        Estimate { value: low, low, high }
    }

    #[test]
    fn a_speedup_holds_wholly_in_part_or_not() {
        let verdicts = [2.5, 1.8, 1.7, 1.05, 0.5].map(|measured| judge(2.0, measured.into()));
        assert_eq!(verdicts, [Held, Held, HeldInPart, NotHeld, NotHeld]);
        assert_eq!(judge(1.03, 0.95.into()), NotHeld);
    }

    #[test]
    fn an_interval_that_spans_a_threshold_decides_nothing() {
        let ends = [(1.9, 9.0), (1.7, 1.9), (1.0, 1.2), (0.2, 2.1), (0.2, 1.0)];
        let verdicts = ends.map(|(low, high)| judge(2.0, between(low, high)));
        assert_eq!(verdicts, [Held, Inconclusive, Inconclusive, Inconclusive, NotHeld]);
        let ends = [(1.0, 1.5), (0.5, 1.5), (0.5, 3.0), (2.0, 3.0), (0.1, 0.9)];
        let verdicts = ends.map(|(low, high)| Verdict::within(between(low, high), 1.0..2.0));
        assert_eq!(verdicts, [Held, Inconclusive, Inconclusive, NotHeld, NotHeld]);
        assert_eq!([Held, NotHeld].map(|it| Inconclusive.and(it)), [Inconclusive, NotHeld]);
        assert_eq!([Held, NotHeld].map(|it| Inconclusive.or(it)), [Held, Inconclusive]);
    }
}
