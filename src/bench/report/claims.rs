//! A paper's claims and our own targets, each judged by a rule from what a run measured.

use serde::Serialize;

use super::{Page, times};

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
}

#[derive(Serialize)]
pub(crate) struct Claim {
    suite: &'static str,
    claim: String,
    stated: String,
    measured: String,
    verdict: Verdict,
}

fn judge(quoted: f64, measured: f64) -> Verdict {
    match measured {
        _ if measured >= NEARLY * quoted && measured > 1.0 => Verdict::Held,
        _ if measured > SAME => Verdict::HeldInPart,
        _ => Verdict::NotHeld,
    }
}

impl Page<'_> {
    fn claim(&mut self, claim: &str, stated: String, measured: String, verdict: Verdict) {
        self.claims.push(Claim {
            suite: self.suite,
            claim: claim.into(),
            stated,
            measured,
            verdict,
        });
    }

    /// A claim that one thing is `quoted` times as fast as another. It is left out if not measured.
    pub(super) fn speedup(&mut self, claim: &str, quoted: f64, measured: Option<f64>) {
        if let Some(ratio) = measured {
            self.claim(claim, times(Some(quoted)), times(measured), judge(quoted, ratio));
        }
    }

    /// A claim that is true or false. `found` is what was measured, and whether that bears it out.
    pub(super) fn fact(&mut self, claim: &str, stated: &str, found: Option<(String, bool)>) {
        if let Some((measured, holds)) = found {
            let verdict = if holds { Verdict::Held } else { Verdict::NotHeld };
            self.claim(claim, stated.into(), measured, verdict);
        }
    }

    pub(super) fn list_claims(&mut self) {
        let (heading, header, words) = match self.suite {
            "process" => ("Targets", ["Target", "Wanted"], ["met", "met in part", "missed"]),
            _ => ("Claims", ["Claim", "Quoted"], ["held", "held in part", "did not hold"]),
        };
        let row = |Claim { claim, stated, measured, verdict, .. }: &Claim| {
            vec![claim.clone(), stated.clone(), measured.clone(), words[*verdict as usize].into()]
        };
        let rows: Vec<_> = self.claims.iter().map(row).collect();
        if !rows.is_empty() {
            self.heading(heading);
            self.table(&[header[0], header[1], "Measured", "Here it"], rows);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_speedup_holds_wholly_in_part_or_not() {
        let verdicts = [2.5, 1.8, 1.7, 1.05, 0.5].map(|measured| judge(2.0, measured));
        let (held, part, not) = (Verdict::Held, Verdict::HeldInPart, Verdict::NotHeld);
        assert_eq!(verdicts, [held, held, part, not, not]);
        assert_eq!(judge(1.03, 0.95), not);
    }
}
