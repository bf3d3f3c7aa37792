//! What `bench run` measures, and how much.

use std::time::Duration;

use clap::{Args, ValueEnum, value_parser};
use fgauth_core::duration::{Span, parse_duration};
use fgauth_core::e2ibs::Shape;
use fgauth_core::error::{Error, Result};

use crate::bench::{Inputs, Job, Pace, Suite};
use crate::host::spelling::nearest;
use crate::pdcp::MAX_SDU_BYTES;

const QUICK_ROUNDS: usize = 15;

#[derive(Args)]
pub(super) struct Plan {
    /// A suite to run [default: all but process]
    #[arg(long, value_name = "NAME", value_delimiter = ',', ignore_case = true)]
    suite: Vec<Suite>,
    /// Run only this SUITE/GROUP, as --list names it. A * at the end matches any rest
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    group: Vec<String>,
    /// Take 15 samples of each case, for a first look
    #[arg(long, conflicts_with = "rounds")]
    quick: bool,
    /// How many samples to take of each case. An interval needs 6 [default: 101]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    rounds: Option<u32>,
    /// About how long one sample takes, from 10us to 1s [default: 1ms]
    #[arg(long, value_name = "DURATION", value_parser = sample_time)]
    sample_time: Option<Duration>,
    /// A t and k for the group e2ibs/sweep
    #[arg(long, value_name = "TxK", value_delimiter = ',', value_parser = shape,
          default_value = "256x28,1024x18,4096x13,16384x11,65536x9")]
    shape: Vec<Shape>,
    /// A packet size for the suite pdcp, up to 9000
    #[arg(long, value_name = "BYTES", value_delimiter = ',',
          value_parser = value_parser!(u16).range(1..=MAX_SDU_BYTES as i64),
          default_value = "16,64,256,512,1500,9000")]
    packet_size: Vec<u16>,
    /// The machine's power draw under load. Where no counter measures energy, it is derived from this
    #[arg(long, value_name = "W", value_parser = watts)]
    pub watts: Option<f64>,
    /// A name for this run in reports [default: the file's name]
    #[arg(long, value_name = "TEXT")]
    pub label: Option<String>,
}

fn sample_time(text: &str) -> std::result::Result<Duration, String> {
    let time = parse_duration(text).map_err(|error| error.to_string())?;
    let allowed = Duration::from_micros(10)..=Duration::from_secs(1);
    allowed.contains(&time).then_some(time).ok_or("a sample takes from 10us to 1s".into())
}

fn shape(text: &str) -> std::result::Result<Shape, String> {
    let numbers = text
        .split_once(['x', 'X'])
        .and_then(|(t, k)| t.trim().parse().ok().zip(k.trim().parse().ok()));
    let (t, k) = numbers.ok_or("write t and k as in 1024x18")?;
    Shape::new(t, k).map_err(|error| error.to_string())
}

fn watts(text: &str) -> std::result::Result<f64, &'static str> {
    let watts = text.trim_end_matches('W').trim().parse().ok();
    watts.filter(|watts| (1e-3..=1e5).contains(watts)).ok_or("give a positive number, such as 8.8")
}

fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}

impl Plan {
    pub fn pace(&self) -> Pace {
        let rounds = if self.quick { QUICK_ROUNDS } else { Pace::FULL.rounds };
        Pace {
            rounds: self.rounds.map_or(rounds, |rounds| rounds as usize),
            sample: self.sample_time.unwrap_or(Pace::FULL.sample),
        }
    }

    /// In order and without repeats, since each names its cases.
    fn inputs(&self) -> Inputs {
        let mut shapes = self.shape.clone();
        shapes.sort_by_key(|shape| (shape.t(), shape.k()));
        shapes.dedup();
        let sizes = std::collections::BTreeSet::from_iter(self.packet_size.iter().copied());
        Inputs { shapes, packet_sizes: sizes.into_iter().map(usize::from).collect() }
    }

    fn includes(&self, suite: Suite) -> bool {
        let named = || self.group.iter().any(|group| group.starts_with(suite.name()));
        self.suite.contains(&suite) || self.suite.is_empty() && (suite != Suite::Process || named())
    }

    /// The chosen groups, in the order in which they run.
    pub fn jobs(&self) -> Result<Vec<Job>> {
        let inputs = self.inputs();
        let all = Suite::value_variants().iter().flat_map(|suite| suite.jobs(&inputs));
        let (mut jobs, others): (Vec<_>, Vec<_>) = all.partition(|job| self.includes(job.suite));
        for pattern in &self.group {
            if !jobs.iter().any(|job| matches(pattern, &job.name())) {
                return Err(unknown(pattern, &jobs, &others));
            }
        }
        jobs.retain(|job| {
            self.group.is_empty() || self.group.iter().any(|it| matches(it, &job.name()))
        });
        if self.quick && jobs.iter().any(|job| job.suite == Suite::Process) {
            return Err(Error::input("the suite process takes minutes, and has no quick form")
                .hint("leave out --quick"));
        }
        Ok(jobs)
    }

    /// A config file that repeats the run, with every default spelt out.
    pub fn to_config(&self, jobs: &[Job]) -> String {
        let (pace, Inputs { shapes, packet_sizes }) = (self.pace(), self.inputs());
        let mut suites: Vec<_> = jobs.iter().map(|job| job.suite.name()).collect();
        suites.dedup();
        let shapes: Vec<_> = shapes.iter().map(|it| format!("{}x{}", it.t(), it.k())).collect();
        let keys: [(&str, Option<toml::Value>); 8] = [
            ("suite", Some(suites.into())),
            ("group", (!self.group.is_empty()).then(|| self.group.clone().into())),
            ("rounds", Some((pace.rounds as i64).into())),
            ("sample-time", Some(Span(pace.sample).to_string().into())),
            ("shape", Some(shapes.into())),
            ("packet-size", Some(Vec::from_iter(packet_sizes.iter().map(|&it| it as i64)).into())),
            ("watts", self.watts.map(Into::into)),
            ("label", self.label.clone().map(Into::into)),
        ];
        let lines =
            keys.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", value?)));
        lines.fold("[bench.run]\n".into(), |text, line| text + &line)
    }
}

fn unknown(pattern: &str, chosen: &[Job], others: &[Job]) -> Error {
    if let Some(job) = others.iter().find(|job| matches(pattern, &job.name())) {
        return Error::input(format!("the group {pattern} is in none of the chosen suites"))
            .hint(format!("add --suite {}", job.suite.name()));
    }
    let names: Vec<_> = chosen.iter().chain(others).map(Job::name).collect();
    let ends_so = names.iter().find(|name| name.ends_with(&format!("/{pattern}")));
    let near = ends_so.map(String::as_str).or(nearest(pattern, names.iter().map(String::as_str)));
    Error::input(format!("there is no group {pattern}"))
        .hint(format!("did you mean {}? --list names them", near.unwrap_or_default()))
}
