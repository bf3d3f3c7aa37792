//! The parts of a report that know no paper: the runs, their comparison, and every figure.

use std::collections::HashSet;

use fgauth_core::text::joined;

use super::document::{Block, Document};
use super::{Estimate, MISSING, times};
use crate::bench::{Measurement, Run};

pub(super) fn introduce(document: &mut Document, runs: &[(String, Run)]) {
    let row = |(name, run): &(String, Run)| {
        let about = &run.about;
        let machine = format!("{} ({})", about.cpu, about.cpu_features);
        let (cores, version) = (about.cores.to_string(), about.fgauth_version.clone());
        vec![name.clone(), about.started.clone(), machine, cores, about.system.clone(), version]
    };
    let header = ["Run", "Started", "Processor", "Cores", "System", "fgauth"];
    document.table(&header, runs.iter().map(row).collect());
    for (name, run) in runs {
        let caveats = run.caveats().into_iter();
        caveats.for_each(|caveat| {
            document.push(Block::Text(format!("Warning for {name}: {caveat}.")))
        });
    }
    document.push(Block::Text(
        "Figures are medians. Those in square brackets, and hollow dots, are quoted from a paper \
         and come from its authors' machine: compare ratios with them, not times. A quoted \
         speed-up held if nine tenths of it was measured, and held in part if over 1.1× was."
            .into(),
    ));
    document.push(Block::Text(
        "The bar through a dot is the median's 95% interval, or the range of fewer than six \
         samples. The interval of a ratio runs from the least to the most that those of its parts \
         allow. A claim is inconclusive if its interval spans a threshold: measure it again on a \
         quieter machine."
            .into(),
    ));
}

/// How `later` compares with `first`, for a reader who wants to know whether anything changed.
fn change(first: &Measurement, later: &Measurement) -> String {
    let intervals = first.summary().interval.zip(later.summary().interval);
    let apart = intervals.is_some_and(|(a, b)| a.1 < b.0 || b.1 < a.0);
    let ratio = (first.unit == later.unit).then(|| Estimate::of(later) / Estimate::of(first));
    format!("{}{}", times(ratio), if apart { " †" } else { "" })
}

/// Each case that two runs or more have, side by side.
pub(super) fn compare(document: &mut Document, runs: &[(String, Run)]) {
    let Some(((_, first), later @ [_, ..])) = runs.split_first() else { return };
    document.push(Block::Heading(2, "Runs compared".into()));
    let mut header = vec!["Case", &runs[0].0];
    header.extend(later.iter().flat_map(|(name, _)| [name.as_str(), "Ratio"]));
    let (mut seen, mut groups) = (HashSet::new(), Vec::<(String, Vec<_>)>::new());
    for each in runs.iter().flat_map(|(_, run)| &run.measurements) {
        let group = each.group_path();
        let found = |run| Run::find(run, &group, &each.case);
        let shared = runs.iter().filter_map(|(_, run)| found(run)).count() > 1;
        if !(shared && seen.insert((group.clone(), &each.case))) {
            continue;
        }
        let median = |run| found(run).map_or(MISSING.into(), Measurement::median_text);
        let mut row = vec![each.case.clone(), median(first)];
        for (_, run) in later {
            let change = found(first).zip(found(run)).map(|(first, later)| change(first, later));
            row.extend([median(run), change.unwrap_or(MISSING.into())]);
        }
        match groups.iter_mut().find(|(name, _)| *name == group) {
            Some((_, rows)) => rows.push(row),
            None => groups.push((group, vec![row])),
        }
    }
    document.push(Block::Text(if groups.is_empty() {
        "The runs have no case in common.".into()
    } else {
        "A ratio is a run's median over the first run's. † marks 95% intervals that do not \
         overlap. An interval covers the noise within one run, and not the drift between two."
            .into()
    }));
    for (group, rows) in groups {
        document.push(Block::Folded(group, Block::table(&header, rows).into()));
    }
}

pub(super) fn everything(document: &mut Document, run: &Run, suite: &str) {
    let row = |each: &Measurement| {
        let parameters = each.parameters.iter().map(|(name, value)| format!("{name} {value}"));
        vec![
            each.group.clone(),
            each.case.clone(),
            each.median_text(),
            each.interval_text().unwrap_or(MISSING.into()),
            each.samples.len().to_string(),
            each.remarks(run.about.watts),
            joined(parameters, ", "),
        ]
    };
    let rows = run.measurements.iter().filter(|each| each.suite == suite).map(row).collect();
    let header = ["Group", "Case", "Median", "95% interval", "Samples", "Remarks", "Parameters"];
    document.push(Block::Folded("Every measurement".into(), Block::table(&header, rows).into()));
}
