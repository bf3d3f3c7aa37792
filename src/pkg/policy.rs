//! The operator's limits on what is issued: the config's `[policy]` table.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use fgauth_core::duration::Span;
use fgauth_core::error::{Error, ParseError, Result};
use fgauth_core::nr::CellId;
use fgauth_core::sib1::sign::window_millis;
use serde::Deserialize;

/// The paper's key life.
pub(super) const DEFAULT_LIFETIME: Duration = Duration::from_secs(600);
/// The block counts the signing time in 32 bits of milliseconds before the key's expiry.
const LONGEST_LIFETIME: Duration = Duration::from_secs(49 * 86_400);

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Policy {
    pub max_lifetime: Lifetime,
    /// Any cell, if `None`.
    cells: Option<Cells>,
    /// Δt_conf of each kind of cell.
    profiles: BTreeMap<String, Span>,
    /// Δt_sign.
    signing_delay: Span,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            max_lifetime: Lifetime(DEFAULT_LIFETIME),
            cells: None,
            profiles: BTreeMap::new(),
            signing_delay: Span(Duration::from_millis(1)),
        }
    }
}

impl Policy {
    pub fn allows(&self, cell: CellId) -> bool {
        self.cells.as_ref().is_none_or(|cells| cells.contains(cell))
    }

    /// Δt for the cells of a profile.
    pub fn window(&self, profile: &str) -> Result<Duration> {
        let found = self.profiles.get(profile).or_else(|| {
            self.profiles
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(profile))
                .map(|(_, span)| span)
        });
        let window = found.ok_or_else(|| {
            let known = if self.profiles.is_empty() {
                "none".into()
            } else {
                fgauth_core::text::joined(self.profiles.keys(), ", ")
            };
            Error::input(format!("there is no profile `{profile}`")).hint(format!(
                "profiles stand in the config's [policy.profiles], which has {known}"
            ))
        })?;
        let window = window.0 + self.signing_delay.0;
        window_millis(window).map_err(|why| Error::input(format!("profile `{profile}`: {why}")))?;
        Ok(window)
    }
}

/// The life of a cell key, from a second to 49 days.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Lifetime(pub Duration);

impl std::str::FromStr for Lifetime {
    type Err = ParseError;

    fn from_str(text: &str) -> std::result::Result<Self, ParseError> {
        let duration = fgauth_core::duration::parse_duration(text)?;
        let fits = (Duration::from_secs(1)..=LONGEST_LIFETIME).contains(&duration);
        fits.then_some(Self(duration)).ok_or_else(|| {
            ParseError::new(format!("a cell key lives from 1s to 49d, not {}", Span(duration)))
        })
    }
}

impl TryFrom<String> for Lifetime {
    type Error = ParseError;

    fn try_from(text: String) -> std::result::Result<Self, ParseError> {
        text.parse()
    }
}

/// Ranges of cells, in order and apart.
#[derive(Clone, Deserialize)]
#[serde(from = "Vec<CellRange>")]
struct Cells(Vec<CellRange>);

impl From<Vec<CellRange>> for Cells {
    fn from(mut ranges: Vec<CellRange>) -> Self {
        ranges.sort_by_key(|range| *range.0.start());
        ranges.dedup_by(|CellRange(later), CellRange(kept)| {
            let overlaps = later.start() <= kept.end();
            if overlaps {
                *kept = *kept.start()..=*kept.end().max(later.end());
            }
            overlaps
        });
        Self(ranges)
    }
}

impl Cells {
    fn contains(&self, cell: CellId) -> bool {
        let at = self.0.partition_point(|range| *range.0.end() < cell);
        self.0.get(at).is_some_and(|range| range.0.contains(&cell))
    }
}

/// One cell, or `FIRST-LAST`.
#[derive(Clone, Deserialize)]
#[serde(try_from = "CellText")]
struct CellRange(RangeInclusive<CellId>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "a cell identity, or a range such as \"0x000001000-0x000001fff\"")]
enum CellText {
    Number(u64),
    Text(String),
}

impl TryFrom<CellText> for CellRange {
    type Error = ParseError;

    fn try_from(text: CellText) -> std::result::Result<Self, ParseError> {
        let text = match text {
            CellText::Number(number) => format!("{number:#x}"),
            CellText::Text(text) => text,
        };
        let (first, last) = text.split_once('-').unwrap_or((&text, &text));
        let range = first.parse()?..=last.parse()?;
        if range.is_empty() {
            Err(ParseError::new(format!("the range `{text}` runs backwards")))
        } else {
            Ok(Self(range))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_may_overlap_and_come_in_any_order() {
        let policy: Policy =
            toml::from_str("cells = [12, '0x2-0x3', '0x1-0x6', '0x6-0x7', 4]").unwrap();
        let allowed = (0..14).filter(|&cell| policy.allows(CellId::from_low_bits(cell)));
        assert_eq!(Vec::from_iter(allowed), [1, 2, 3, 4, 5, 6, 7, 12]);
    }
}
