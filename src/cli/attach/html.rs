//! `--report`: the audit as one web page.

use std::path::Path;

use fgauth_core::text::joined;

use super::inputs::Inputs;
use super::text::{self, Line};
use super::totals::{self, Totals};
use super::words::{self, Files};
use crate::attach::row::Row;
use crate::cli::input;
use crate::host::html::escaped;
use crate::host::report::{Report, Tone, badge, group};
use crate::host::text::counted;

/// How many UEs of each group are shown.
const MAX_SHOWN: u64 = 500;
/// A larger group starts folded, unless it is of bad MACs.
const MAX_UNFOLDED: u64 = 20;
/// The groups of UEs, the worst first: tone, heading and meaning.
const GROUPS: [(Tone, &str, &str); 3] = [
    (
        Tone::Bad,
        "with a bad MAC",
        "A message was changed or forged, or its sender has the wrong key.",
    ),
    (
        Tone::Doubt,
        "with a finding, or not checked in full",
        "No MAC failed. A finding is a weakness, and does not prove an attack.",
    ),
    (Tone::Good, "with every MAC valid and no finding", "This holds for what the captures show."),
];

pub(super) struct Page {
    report: Report,
    /// For each group, how many UEs it has, and the first of them as HTML.
    groups: [(u64, String); 3],
}

impl Page {
    pub fn new(sims: Option<&Path>) -> Self {
        let mut report = Report::new("Attach audit");
        report.fact("Settings", "SIM keys", sims.map_or("none given".into(), input::name));
        Self { report, groups: Default::default() }
    }

    pub fn add(&mut self, number: u64, row: &Row, files: &Files<'_>) {
        let lines = text::lines(row, files);
        let is_whole = row.lost + row.damaged == 0 && row.nas_macs.valid + row.pdcp_macs.valid > 0;
        let group = match lines.iter().map(|line| line.tone).min() {
            Some(Tone::Bad) => 0,
            Some(Tone::Plain | Tone::Good) if is_whole => 2,
            _ => 1,
        };
        let (count, shown) = &mut self.groups[group];
        *count += 1;
        if *count > MAX_SHOWN {
            return;
        }
        let time = row.first.time.map_or(String::new(), |time| format!(", at {time:.3}"));
        *shown += &format!(
            "<section><h2>{}</h2><small>from {}{time}</small>\n<table>\n",
            escaped(&text::title(number, row)),
            escaped(&files.place(row.first))
        );
        for Line { label, tone, text } in lines {
            let text = if tone == Tone::Plain { escaped(&text) } else { badge(tone, text) };
            *shown += &format!("<tr><th>{}<td>{text}\n", escaped(&label));
        }
        *shown += "</table></section>\n";
    }

    pub fn finish(self, inputs: &Inputs<'_>, totals: &Totals) -> String {
        let Self { mut report, groups } = self;
        for (index, each) in inputs.all.iter().enumerate() {
            let name = input::name(each.path);
            if let Some(error) = &each.failure {
                report.unread(&name, error);
            } else if let Some(stream) = &each.stream {
                let gaps = totals.gaps(index, stream);
                let (tone, result) = match gaps.is_empty() {
                    true => (Tone::Plain, "read to its end".into()),
                    false => (Tone::Doubt, joined(gaps, "; ")),
                };
                report.input(&name, &totals::holdings(stream), tone, &result);
            }
        }
        for (reason, count) in totals.macs().reasons {
            let (macs, why) = (counted(count, "MAC"), words::reason(reason).1);
            report.point(Tone::Doubt, format_args!("{macs} unchecked: {why}"));
        }
        for (check, ues) in &totals.findings {
            report.point(Tone::Doubt, format_args!("{}, in {}", check.name, counted(*ues, "UE")));
            report.fact("Innocent causes", check.name, check.benign);
        }

        let mut html = String::new();
        for ((tone, heading, meaning), (count, shown)) in GROUPS.into_iter().zip(groups) {
            if count == 0 {
                continue;
            }
            let mut heading = format!("{} {heading}", counted(count, "UE"));
            if count > MAX_SHOWN {
                heading += &format!("; the first {MAX_SHOWN} are shown");
            }
            let is_open = tone == Tone::Bad || count <= MAX_UNFOLDED;
            html += &group(
                tone,
                &heading,
                meaning,
                is_open,
                &format!("<div class=\"facts\">\n{shown}</div>\n"),
            );
        }
        if totals.ues > 0 {
            report.section("UEs", &html);
        }
        let (_, tone, conclusion) = totals.conclusion();
        report.finish(tone, &conclusion)
    }
}
