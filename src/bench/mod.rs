//! Benchmarks of single operations, which `cargo bench --bench suites` runs.

mod e2ibs;
mod hors;
mod measure;
mod pdcp;
mod process;
mod suci;

use std::fmt::Write;

use measure::Group;

const ROUNDS: usize = 101;

/// The rates for which a case that handles packets shows the share of one core that it needs.
const LINK_RATES: [(f64, &str); 2] = [(100e6, "100 Mbit/s"), (1e9, "1 Gbit/s")];

/// The suites, by name.
const SUITES: &[(&str, fn() -> Vec<Group>)] = &[
    ("e2ibs", e2ibs::groups),
    ("suci", suci::groups),
    ("hors", hors::groups),
    ("pdcp", pdcp::groups),
];

/// Runs the groups whose `suite/group` name holds `filter`, and hands each one's table to `print`.
pub fn run(filter: &str, mut print: impl FnMut(&str)) -> Result<(), String> {
    for (suite, groups) in SUITES {
        for group in
            groups().into_iter().filter(|group| format!("{suite}/{}", group.name).contains(filter))
        {
            let mut cases = (group.cases)();
            let samples = measure::measure(&mut cases, ROUNDS)?;
            let mut table = format!("{suite}/{}\n", group.name);
            for (case, samples) in cases.iter().zip(samples) {
                let (median, (low, high)) = (samples.median(), samples.interval());
                let _ = write!(
                    table,
                    "  {:44}{:12.3} µs  [{:.3}, {:.3}]",
                    case.name,
                    median / 1e3,
                    low / 1e3,
                    high / 1e3
                );
                table.extend(
                    case.bytes.map(|bytes| format!("  {:5.0} MB/s", bytes as f64 * 1e3 / median)),
                );
                for (rate, name) in LINK_RATES {
                    let share = case.core_share(median, rate);
                    table.extend(share.map(|share| format!("  {:7.2}% at {name}", 100.0 * share)));
                }
                table.push('\n');
            }
            print(&table);
        }
    }
    // These take minutes, so they run only when they are asked for.
    for trial in process::TRIALS.iter().filter(|trial| {
        filter.starts_with("process") && format!("process/{}", trial.name).contains(filter)
    }) {
        let mut table = format!("process/{}\n", trial.name);
        for process::Series { name, unit, mut samples } in
            trial.run().map_err(|error| error.message)?
        {
            samples.sort_by(f64::total_cmp);
            let (median, least, most) =
                (samples[samples.len() / 2], samples[0], samples[samples.len() - 1]);
            let _ = writeln!(table, "  {name:44}{median:12.3} {unit}  [{least:.3}, {most:.3}]");
        }
        print(&table);
    }
    Ok(())
}
