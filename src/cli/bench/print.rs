//! A run's results as they come in: a table, JSON Lines or CSV.

use fgauth_core::error::Result;
use fgauth_core::text::{counted, joined};
use serde::Serialize;
use serde_json::{Value, json};

use crate::bench::{About, Measurement, Meter};
use crate::cli::output::Output;
use crate::cli::table::{Table, csv_row, or_dash};

/// The fields of a `bench-result` record, and the columns of the CSV.
const FIELDS: [&str; 15] = [
    "suite",
    "group",
    "case",
    "unit",
    "median",
    "low",
    "high",
    "spread",
    "samples",
    "operations",
    "cycles",
    "joules",
    "energy_source",
    "parameters",
    "cpu",
];

/// A record with its `type` first.
#[derive(Serialize)]
pub(super) struct Typed<T> {
    pub r#type: &'static str,
    #[serde(flatten)]
    pub fields: T,
}

pub(super) struct Printer {
    pub csv: bool,
    pub about: About,
}

impl Printer {
    pub fn start(&self, out: &mut Output, meter: &Meter) -> Result<()> {
        let about = &self.about;
        if self.csv {
            csv_row(out, FIELDS)?;
        } else {
            let cores = counted(about.cores, "core");
            let text = format!("fgauth {} on {}, {cores}", about.fgauth_version, about.cpu);
            out.result(&Typed { r#type: "bench-run", fields: about }, text)?;
        }
        if !meter.has_cycles() {
            out.note("no cycles are counted: perf events are missing or not open to this user");
        }
        if !meter.has_energy() && about.watts.is_none() {
            out.note("no energy is measured: RAPL is missing or not open to this user; --watts derives it");
        }
        out.flush()
    }

    fn values(&self, each: &Measurement) -> [Value; FIELDS.len()] {
        let (summary, energy) = (each.summary(), each.energy(self.about.watts));
        let ((low, high), (joules, source)) = (summary.interval.unzip(), energy.unzip());
        [
            json!(each.suite),
            json!(each.group),
            json!(each.case),
            json!(each.unit),
            json!(summary.median),
            json!(low),
            json!(high),
            json!(summary.spread),
            json!(each.samples.len()),
            json!(each.operations),
            json!(each.median_cycles()),
            json!(joules),
            json!(source),
            json!(each.parameters),
            json!(self.about.cpu),
        ]
    }

    /// Prints the measurements of one group.
    pub fn group(&self, out: &mut Output, group: &[Measurement]) -> Result<()> {
        if self.csv {
            group.iter().try_for_each(|each| csv_row(out, self.values(each).map(cell)))?;
        } else if out.json {
            for each in group {
                let fields = FIELDS.map(String::from).into_iter().zip(self.values(each));
                let fields = serde_json::Map::from_iter(fields);
                out.record(&Typed { r#type: "bench-result", fields })?;
            }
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
