//! `--report`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fgauth_core::duration::Span;
use fgauth_core::error::Error;
use fgauth_core::sib1::verifier::{Part, Policy};
use fgauth_core::sib1::{Trust, Verdict};
use fgauth_core::text::joined;

use super::Verify;
use super::print::label;
use super::tally::{Row, Subject, Tally};
use crate::cli::input;
use crate::cli::sib1::stream::Stream;
use crate::host::html::escaped;
use crate::host::report::{Axis, Report, Tone, badge, group};
use crate::host::text::counted;

/// What a cell's verdicts amount to, the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Forged,
    Failing,
    Unchecked,
    Unlisted,
    Excused,
    NeverSigns,
    Valid,
}

impl Standing {
    fn of(subject: Subject, rows: &[&Row]) -> Self {
        let all = |verdict| rows.iter().all(|row| row.verdict == verdict);
        let passed = rows.iter().all(|row| row.passed);
        if rows.iter().any(|row| is_forgery(row.verdict)) {
            Self::Forged
        } else if all(Verdict::Unsigned) {
            Self::NeverSigns
        } else if all(Verdict::Valid) && passed {
            Self::Valid
        } else if subject == Subject::Others {
            Self::Unlisted
        } else if rows.iter().all(|row| row.verdict < Verdict::BadSignature) {
            Self::Unchecked
        } else if passed {
            Self::Excused
        } else {
            Self::Failing
        }
    }

    /// Its tone, what follows "3 cells", and what that means.
    fn in_words(self) -> (Tone, &'static str, &'static str) {
        match self {
            Self::Forged => (
                Tone::Bad,
                "with a forged or altered SIB1",
                "A signature fails under the trusted key, or is another cell's. Someone may be \
                 posing as the cell, or it signs under another PKG of the same network.",
            ),
            Self::Failing => (
                Tone::Bad,
                "with good signatures, and SIB1s that fail",
                "A replay, a relay or an unsigned imitation looks like this. So does a wrong clock, \
                 or a key that ran out or was revoked.",
            ),
            Self::Unchecked => (
                Tone::Doubt,
                "that could not be checked",
                "Their SIB1s do not decode, or are signed under a PKG that is not trusted here.",
            ),
            Self::Unlisted => (
                Tone::Doubt,
                "past the limit of this page",
                "Their verdicts are counted together; --json has each.",
            ),
            Self::Excused => (
                Tone::Doubt,
                "that passed only under --allow",
                "They sign, and some of their SIB1s are not valid.",
            ),
            Self::NeverSigns => (
                Tone::Plain,
                "that never signed",
                "That is no sign of a forgery, and no proof against one. No 3GPP release \
                 standardises these signatures, so commercial cells have none. They fail unless \
                 --allow unsigned is given.",
            ),
            Self::Valid => (
                Tone::Good,
                "with only valid SIB1s",
                "Their signatures are good and in time. A MIB, PCI or ARFCN was compared only where \
                 it was both signed and captured; --require insists on that.",
            ),
        }
    }
}

fn is_forgery(verdict: Verdict) -> bool {
    matches!(verdict, Verdict::BadSignature | Verdict::CellMismatch)
}

/// The report, as it grows from input to input.
pub(super) struct Page {
    report: Report,
    /// The result of each input that was read.
    results: Vec<(Tone, String)>,
    passed_inputs: usize,
    judged: u64,
    failed: u64,
    /// How many cells have each standing. One that is in two inputs counts twice.
    cells: BTreeMap<Standing, usize>,
}

impl Page {
    pub fn new() -> Self {
        Self {
            report: Report::new("SIB1 verdicts"),
            results: Vec::new(),
            passed_inputs: 0,
            judged: 0,
            failed: 0,
            cells: BTreeMap::new(),
        }
    }

    pub fn unread(&mut self, path: &Path, error: &Error) {
        self.report.unread(&input::name(path), error);
    }

    pub fn add(&mut self, stream: &Stream<'_>, tally: &Tally, clock_remark: Option<String>) {
        let name = input::name(stream.path);
        let tone = if tally.failed > 0 || tally.incomplete.is_some() {
            Tone::Bad
        } else if !tally.has_passed() {
            Tone::Doubt
        } else if tally.verdicts[Verdict::Valid.rank()] < tally.judged() {
            Tone::Plain
        } else {
            Tone::Good
        };
        self.report.input(&name, &stream.holdings(), tone, &tally.conclusion());
        self.results.push((tone, tally.conclusion()));
        self.passed_inputs += usize::from(tally.has_passed());
        self.judged += tally.judged();
        self.failed += tally.failed;
        for remark in stream.gaps().into_iter().chain(clock_remark) {
            self.report.note(format_args!("{name}: {remark}"));
        }

        let Some((first, last)) = tally.first_time.zip(tally.last_time) else { return };
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (subject, rows) in tally.cells() {
            groups.entry(Standing::of(subject, &rows)).or_default().push((subject, rows));
        }
        let mut html = String::new();
        for (standing, cells) in groups {
            *self.cells.entry(standing).or_default() += cells.len();
            let table = Axis::new(first, last).long_table(
                &["cell", "verdict", "SIB1"],
                &cells,
                |axis, (subject, rows)| cell_rows(axis, standing, *subject, rows),
            );
            let (tone, _, meaning) = standing.in_words();
            let open = tone.unfolds(cells.len());
            html += &group(tone, &heading(standing, cells.len()), meaning, open, &table);
        }
        self.report.section(&format!("Cells in {name}"), &html);
    }

    pub fn finish(
        mut self,
        options: &Verify,
        policy: &Policy,
        trust: &Trust,
        warnings: &[String],
    ) -> String {
        for (&standing, &count) in &self.cells {
            self.report.point(standing.in_words().0, heading(standing, count));
        }
        warnings.iter().for_each(|warning| self.report.note(warning));
        self.name_trust(options, trust);
        self.name_settings(options, policy);
        let (tone, conclusion) = self.conclusion(options.inputs.len());
        self.report.finish(tone, &conclusion)
    }

    fn conclusion(&self, inputs: usize) -> (Tone, String) {
        let Self { judged, failed, .. } = *self;
        let unpassed = inputs - self.passed_inputs;
        let all = counted(inputs, "input");
        match &self.results[..] {
            _ if failed > 0 => (Tone::Bad, format!("FAILED: {failed} of {judged} SIB1 in {all}")),
            [only] if inputs == 1 => only.clone(),
            _ if unpassed > 0 => (
                Tone::Bad,
                format!("INCOMPLETE: {unpassed} of {all} could not be checked, or not in full"),
            ),
            results => {
                let tone = results.iter().map(|(tone, _)| *tone).min().unwrap_or(Tone::Doubt);
                (tone, format!("passed: all {judged} SIB1 in {all}"))
            }
        }
    }

    fn name_trust(&mut self, options: &Verify, trust: &Trust) {
        let mut fact =
            |name: &str, value: String| self.report.fact("Anchors and lists", name, value);
        let names = |paths: &[PathBuf]| joined(paths.iter().map(|path| input::name(path)), ", ");
        let paths = options.judging.paths();
        fact("--trust", names(&paths.trust));
        if !paths.partners.is_empty() {
            fact("--partner", names(&paths.partners));
        }
        for grant in trust.grants() {
            let (pkg, key) = (grant.authority.fingerprint(), &grant.key);
            let networks = or(joined(&grant.plmns, ", "), "no network under this --plmn");
            let mut value = format!("of {pkg}, for {networks}, until {}", key.expiry);
            if let Some(since) = key.retired {
                value += &format!("; retired as of {since}");
            }
            if let Some(voucher) = grant.voucher {
                value += &format!("; endorsed until {}", voucher.until);
            }
            fact(&format!("PKG key {}", key.id), value);
        }
        fact("--revocations", or(names(&paths.revocations), "none, so no revoked key would show"));
        for list in trust.lists() {
            let (pkg, issued, due) = (list.authority.fingerprint(), list.issued, list.next_update);
            let value = format!("of {pkg}, issued {issued}; the next is due {due}");
            fact(&format!("list {}", list.number), value);
        }
    }

    fn name_settings(&mut self, verify: &Verify, policy: &Policy) {
        let options = verify.judging.options();
        let part = |part: &Part| if *part == Part::Mib { "mib" } else { "radio" };
        let time = match (verify.at, verify.clock_offset) {
            (Some(at), _) => ("--at", at.to_string()),
            (_, Some(offset)) => ("--clock-offset", offset.to_string()),
            _ => ("time", "each frame's own, or else the clock's".into()),
        };
        for (name, value) in [
            ("--plmn", or(joined(policy.plmn, ""), "any")),
            ("--cell", or(joined(&policy.cells, ", "), "any")),
            ("--allow", or(joined(&policy.allow, ", "), "nothing but valid")),
            (
                "--require",
                or(joined(policy.require.iter().map(part), ", "), "neither mib nor radio"),
            ),
            ("--skew", Span(options.skew).to_string()),
            ("--overlap", Span(options.overlap).to_string()),
            ("--max-window", or(joined(options.max_window.map(Span), ""), "any")),
            time,
        ] {
            self.report.fact("Settings", name, value);
        }
    }
}

/// `text`, unless it is empty.
fn or(text: String, otherwise: &str) -> String {
    if text.is_empty() { otherwise.into() } else { text }
}

fn heading(standing: Standing, cells: usize) -> String {
    let cells =
        if standing == Standing::Unlisted { "cells".into() } else { counted(cells, "cell") };
    format!("{cells} {}", standing.in_words().1)
}

fn cell_rows(axis: &Axis, standing: Standing, subject: Subject, rows: &[&Row]) -> String {
    let mut html = String::new();
    for (index, row) in rows.iter().enumerate() {
        let tone = match standing {
            _ if is_forgery(row.verdict) => Tone::Bad,
            Standing::NeverSigns => Tone::Plain,
            Standing::Unchecked => Tone::Doubt,
            _ if !row.passed => Tone::Bad,
            _ if row.verdict == Verdict::Valid => Tone::Good,
            _ => Tone::Doubt,
        };
        html += "<tr>";
        if index == 0 {
            html += &format!("<th rowspan=\"{}\"><h3>{subject}</h3>", rows.len());
        }
        let (verdict, track) = (label(row.verdict, row.passed), axis.track(tone, &row.timeline));
        html += &format!("<td>{}<td>{}<td>{track}", badge(tone, verdict), row.count);
        // The heading of those that never sign has said it all.
        if !row.reason.is_empty() && standing != Standing::NeverSigns {
            let frames = if row.count == 1 { "frame" } else { "frames" };
            html += &format!("<small>{frames} {}: {}</small>", row.frames(), escaped(&row.reason));
        }
    }
    html
}
