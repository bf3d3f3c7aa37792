//! A run's results as they come in: a table, JSON Lines or CSV.

use std::collections::BTreeMap;

use fgauth_core::error::Result;
use fgauth_core::text::joined;
use serde::Serialize;
use serde_json::Value;

use super::Record;
use crate::bench::{About, Measurement, Meter};
use crate::cli::output::Output;
use crate::cli::table::{Table, csv_row, or_dash};
use crate::host::text::counted;

/// A `bench-result` record, and a row of the CSV.
#[derive(Default, Serialize)]
pub(super) struct Row<'a> {
    suite: &'a str,
    group: &'a str,
    case: &'a str,
    unit: &'a str,
    median: f64,
    low: Option<f64>,
    high: Option<f64>,
    spread: f64,
    samples: usize,
    operations: u64,
    cycles: Option<f64>,
    joules: Option<f64>,
    energy_source: Option<&'a str>,
    parameters: BTreeMap<String, u64>,
    cpu: &'a str,
}

impl Row<'_> {
    fn fields(&self) -> serde_json::Map<String, Value> {
        serde_json::to_value(self).and_then(serde_json::from_value).expect("a row is an object")
    }
}

pub(super) struct Printer {
    pub csv: bool,
    pub about: About,
}

impl Printer {
    pub fn start(&self, out: &mut Output, meter: &Meter) -> Result<()> {
        let about = &self.about;
        if self.csv {
            csv_row(out, Row::default().fields().keys())?;
        } else {
            let cores = counted(about.cores, "core");
            let text = format!("fgauth {} on {}, {cores}", about.fgauth_version, about.cpu);
            out.result(&Record::Run(about), text)?;
        }
        if !meter.has_cycles() {
            out.note("no cycles are counted: perf events are missing or not open to this user");
        }
        if !meter.has_energy() && about.watts.is_none() {
            out.note("no energy is measured: RAPL is missing or not open to this user; --watts derives it");
        }
        out.flush()
    }

    fn row<'a>(&'a self, each: &'a Measurement) -> Row<'a> {
        let (summary, energy) = (each.summary(), each.energy(self.about.watts));
        let ((low, high), (joules, energy_source)) = (summary.interval.unzip(), energy.unzip());
        Row {
            suite: &each.suite,
            group: &each.group,
            case: &each.case,
            unit: &each.unit,
            median: summary.median,
            low,
            high,
            spread: summary.spread,
            samples: each.samples.len(),
            operations: each.operations,
            cycles: each.median_cycles(),
            joules,
            energy_source,
            parameters: each.parameters.clone(),
            cpu: &self.about.cpu,
        }
    }

    /// Prints the measurements of one group.
    pub fn group(&self, out: &mut Output, group: &[Measurement]) -> Result<()> {
        let mut rows = group.iter().map(|each| self.row(each));
        if self.csv {
            rows.try_for_each(|row| csv_row(out, row.fields().into_values().map(cell)))?;
        } else if out.json {
            rows.try_for_each(|row| out.record(&Record::Result(&row)))?;
        } else if let [first, ..] = group {
            let mut table = Table::new(&[&first.group_path(), "     median", "95% interval"]);
            for each in group {
                let (case, median) = (format!("  {}", each.case), each.median_text());
                let remarks = each.remarks(self.about.watts);
                table.row([case, format!("{median:>11}"), or_dash(each.interval_text()), remarks]);
            }
            out.line("")?;
            table.print(out)?;
        }
        out.flush()
    }
}

fn cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Object(pairs) => joined(pairs.iter().map(|(key, it)| format!("{key}={it}")), " "),
        number => number.to_string(),
    }
}
