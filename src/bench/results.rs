//! What a run found, and the figures that follow from it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::machine;
use super::statistics::Summary;
use crate::Timestamp;
use crate::host::text::counted;

/// The unit of every time that the harness takes.
pub(super) const NANOSECONDS: &str = "ns";
/// A case is unsteady if its quartiles are further apart than this share of its median.
const UNSTEADY: f64 = 0.1;
/// A run is noisy if other programs took more than this share of the machine.
const BUSY: f64 = 0.2;

/// When, where and how a run was made.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct About {
    pub label: String,
    pub fgauth_version: String,
    pub optimized: bool,
    pub started: String,
    pub cpu: String,
    pub cpu_features: String,
    pub cores: u64,
    pub system: String,
    /// The power draw that the user stated.
    pub watts: Option<f64>,
    /// A config file that repeats the run.
    pub config: String,
}

impl About {
    pub fn here(label: String, started: Timestamp, watts: Option<f64>, config: String) -> Self {
        Self {
            label,
            fgauth_version: env!("CARGO_PKG_VERSION").into(),
            optimized: !cfg!(debug_assertions),
            started: started.to_string(),
            cpu: machine::cpu(),
            cpu_features: machine::features(),
            cores: std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64),
            system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
            watts,
            config,
        }
    }
}

/// One case's samples, in the order of the rounds. There is at least one.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Measurement {
    pub suite: String,
    pub group: String,
    pub case: String,
    pub unit: String,
    pub samples: Vec<f64>,
    /// How many operations a sample is the mean of, or 0 for a whole command.
    pub operations: u64,
    /// For one operation. Empty where the machine has no counter.
    pub cycles: Vec<f64>,
    pub joules: Vec<f64>,
    pub parameters: BTreeMap<String, u64>,
}

impl Measurement {
    /// `suite/group`.
    pub fn group_path(&self) -> String {
        format!("{}/{}", self.suite, self.group)
    }

    pub fn summary(&self) -> Summary {
        Summary::of(&self.samples)
    }

    /// Its least and its greatest sample.
    pub fn range(&self) -> (f64, f64) {
        let samples = || self.samples.iter().copied();
        (samples().fold(f64::MAX, f64::min), samples().fold(f64::MIN, f64::max))
    }

    fn is_time(&self) -> bool {
        self.unit == NANOSECONDS
    }

    /// One of its values for people, for whom times are in µs.
    pub(super) fn scaled(&self, value: f64) -> f64 {
        if self.is_time() { value / 1e3 } else { value }
    }

    /// The median, in µs if it is a time.
    pub fn median(&self) -> f64 {
        self.scaled(self.summary().median)
    }

    pub fn median_text(&self) -> String {
        format!("{} {}", figure(self.median()), if self.is_time() { "µs" } else { &self.unit })
    }

    pub fn interval_text(&self) -> Option<String> {
        let (low, high) = self.summary().interval?;
        Some(format!("{} to {}", figure(self.scaled(low)), figure(self.scaled(high))))
    }

    pub fn median_cycles(&self) -> Option<f64> {
        (!self.cycles.is_empty()).then(|| Summary::of(&self.cycles).median)
    }

    /// The joules of one operation, and whether they are `measured` or `derived` from `watts`.
    pub fn energy(&self, watts: Option<f64>) -> Option<(f64, &'static str)> {
        if self.joules.is_empty() {
            let watts = watts.filter(|_| self.is_time())?;
            return Some((watts * self.summary().median / 1e9, "derived"));
        }
        // The counter moves about once a millisecond, so only the mean of the samples is sound.
        Some((self.joules.iter().sum::<f64>() / self.joules.len() as f64, "measured"))
    }

    pub fn parameter(&self, name: &str) -> Option<u64> {
        self.parameters.get(name).copied()
    }

    /// MB/s, if one operation is one packet.
    pub fn throughput(&self) -> Option<f64> {
        Some(self.parameter("packet_bytes")? as f64 / self.median())
    }

    /// The share of one core that a link of this rate takes, if one operation is one packet.
    pub fn core_share(&self, bits_per_second: f64) -> Option<f64> {
        Some(bits_per_second / 8e6 / self.throughput()?)
    }

    /// What else is known of it, for people.
    pub fn remarks(&self, watts: Option<f64>) -> String {
        let energy = self.energy(watts);
        let remarks = [
            self.throughput().map(|rate| format!("{} MB/s", figure(rate))),
            self.median_cycles().map(|cycles| format!("{} cycles", figure(cycles))),
            energy.map(|(joules, source)| format!("{} µJ {source}", figure(joules * 1e6))),
            (self.summary().spread > UNSTEADY).then(|| "unsteady".into()),
        ];
        fgauth_core::text::joined(remarks.into_iter().flatten(), ", ")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Run {
    pub about: About,
    /// Whether every chosen group was finished.
    pub complete: bool,
    /// The share of the machine that other programs took meanwhile.
    pub other_load: Option<f64>,
    pub measurements: Vec<Measurement>,
}

impl Run {
    /// The case with this name in `suite/group`.
    pub fn find(&self, group: &str, case: &str) -> Option<&Measurement> {
        self.measurements.iter().find(|each| each.case == case && each.group_path() == group)
    }

    /// Every reason to doubt its figures.
    pub fn caveats(&self) -> Vec<String> {
        let debug = "this build of fgauth is not optimised, so its times mean little";
        let caveats = [
            (!self.about.optimized).then(|| debug.into()),
            (!self.complete).then(|| "the run stopped before its end".into()),
            self.noise(),
        ];
        caveats.into_iter().flatten().collect()
    }

    /// Why the machine counts as noisy, if it does.
    pub fn noise(&self) -> Option<String> {
        let all = self.measurements.len();
        let unsteady = self.measurements.iter().filter(|m| m.summary().spread > UNSTEADY).count();
        let signs = [
            self.other_load
                .filter(|&load| load > BUSY)
                .map(|load| format!("other programs took {:.0}% of its time", 100.0 * load)),
            (4 * unsteady > all).then(|| {
                let (cases, percent) = (counted(all, "case"), 100.0 * UNSTEADY);
                format!("in {unsteady} of {cases} the quartiles are over {percent}% apart")
            }),
        ];
        let signs = fgauth_core::text::joined(signs.into_iter().flatten(), ", and ");
        (!signs.is_empty()).then(|| format!("the machine was noisy: {signs}"))
    }
}

/// A number to three significant digits, or to the unit if it has more.
pub(crate) fn figure(value: f64) -> String {
    let decimals = if value > 0.0 { 2.0 - (value * 1.0005).log10().floor() } else { 0.0 };
    format!("{value:.*}", decimals.clamp(0.0, 6.0) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timed(samples: &[f64]) -> Measurement {
        Measurement { unit: NANOSECONDS.into(), samples: samples.into(), ..Measurement::default() }
    }

    #[test]
    fn the_share_of_a_core() {
        // 1 Gbit/s is 100 000 packets of 1250 bytes a second.
        let parameters = [("packet_bytes".into(), 1250)].into();
        assert_eq!(Measurement { parameters, ..timed(&[2500.0]) }.core_share(1e9), Some(0.25));
        assert_eq!(timed(&[2500.0]).core_share(1e9), None);
    }

    #[test]
    fn energy_is_measured_or_derived_or_absent() {
        let mut each = timed(&[1e9]);
        assert_eq!((each.energy(None), each.energy(Some(4.0))), (None, Some((4.0, "derived"))));
        each.joules = vec![0.0, 0.0, 6.0];
        assert_eq!(each.energy(Some(4.0)), Some((2.0, "measured")));
    }

    #[test]
    fn noise_is_load_or_many_unsteady_cases() {
        let noise = |other_load, unsteady| {
            let mut measurements = vec![timed(&[100.0, 101.0, 900.0, 102.0, 99.0]); 4];
            measurements[..unsteady].fill(timed(&[100.0, 150.0, 200.0]));
            let about = About::here(String::new(), Timestamp::from_secs(0), None, String::new());
            Run { about, complete: true, other_load, measurements }.noise()
        };
        assert_eq!(noise(Some(0.1), 1), None);
        assert!(noise(Some(0.5), 0).unwrap().contains("took 50%"));
        assert!(noise(None, 2).unwrap().contains("in 2 of 4 cases"));
    }

    #[test]
    fn three_digits() {
        let shown = [0.009123, 0.9999, 15.45001, 99.99, 50265.27, 0.0].map(figure);
        assert_eq!(shown, ["0.00912", "1.00", "15.5", "100", "50265", "0"]);
    }
}
