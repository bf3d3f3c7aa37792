//! How an operation is timed: warmed up, then in short rounds that take turns with its peers.

use std::time::{Duration, Instant};

/// The length of one sample. It is below the scheduler's time slice, so that most samples run
/// undisturbed even on a busy machine.
const SAMPLE: Duration = Duration::from_millis(1);

/// One operation to time.
pub(crate) struct Case {
    pub name: String,
    /// How many bytes one operation processes, where a throughput means something.
    pub bytes: Option<u64>,
    /// Whether those bytes are traffic on a link, so that the load of a bit rate means something.
    is_traffic: bool,
    /// Does `n` operations on varied inputs, and says whether their results were right.
    run: Box<dyn FnMut(u64) -> bool>,
}

impl Case {
    /// A case that calls `operation` with a number that rises by one each time, to vary its input by.
    pub fn new(
        name: impl Into<String>,
        mut operation: impl FnMut(usize) -> bool + 'static,
    ) -> Self {
        let mut calls = 0usize;
        Self::batched(name, move |count| {
            (0..count).all(|_| {
                calls = calls.wrapping_add(1);
                operation(std::hint::black_box(calls))
            })
        })
    }

    /// A case that does the given number of operations in one call.
    pub fn batched(name: impl Into<String>, run: impl FnMut(u64) -> bool + 'static) -> Self {
        Self { name: name.into(), bytes: None, is_traffic: false, run: Box::new(run) }
    }

    pub fn bytes(self, bytes: u64) -> Self {
        Self { bytes: Some(bytes), ..self }
    }

    /// Says that one operation is one packet of this size.
    pub fn packet(self, bytes: usize) -> Self {
        Self { is_traffic: true, ..self.bytes(bytes as u64) }
    }

    /// The share of one core that a link of this rate takes, if a packet takes `nanos`.
    pub fn core_share(&self, nanos: f64, bits_per_second: f64) -> Option<f64> {
        let bytes = self.bytes.filter(|_| self.is_traffic)?;
        Some(bits_per_second / (8 * bytes) as f64 * nanos / 1e9)
    }

    pub fn time(&mut self, count: u64) -> Result<Duration, String> {
        let start = Instant::now();
        let right = (self.run)(count);
        let elapsed = start.elapsed();
        if right { Ok(elapsed) } else { Err(format!("{} gave a wrong result", self.name)) }
    }

    /// Warms the case up, and finds how many operations fill a sample.
    fn calibrate(&mut self) -> Result<u64, String> {
        let mut count = 1;
        // The quicker of two runs, so that a first call's set-up or a lost time slice is ignored.
        while self.time(count)?.min(self.time(count)?) < SAMPLE / 2 {
            count *= 2;
        }
        Ok(count)
    }
}

/// Cases that are compared with each other, and so are timed in turns.
pub(crate) struct Group {
    pub name: String,
    /// Builds the cases, which is skipped if the group is not run.
    pub cases: Box<dyn FnOnce() -> Vec<Case>>,
}

impl Group {
    pub fn new(name: impl Into<String>, cases: impl FnOnce() -> Vec<Case> + 'static) -> Self {
        Self { name: name.into(), cases: Box::new(cases) }
    }
}

/// Nanoseconds for one operation, a value from each round, sorted.
pub(crate) struct Samples(Vec<f64>);

impl Samples {
    pub fn median(&self) -> f64 {
        f64::midpoint(self.0[(self.0.len() - 1) / 2], self.0[self.0.len() / 2])
    }

    /// The 95% interval of the median, from order statistics, which assume no distribution.
    pub fn interval(&self) -> (f64, f64) {
        let count = self.0.len();
        let low = ((count as f64 - 1.96 * (count as f64).sqrt()) / 2.0 - 1.0).max(0.0) as usize;
        (self.0[low], self.0[count - 1 - low])
    }
}

/// Times each case once in each of `rounds` rounds.
pub(crate) fn measure(cases: &mut [Case], rounds: usize) -> Result<Vec<Samples>, String> {
    let counts: Vec<u64> = cases.iter_mut().map(Case::calibrate).collect::<Result<_, _>>()?;
    let mut samples: Vec<_> = cases.iter().map(|_| Samples(Vec::with_capacity(rounds))).collect();
    for _ in 0..rounds {
        for ((case, &count), samples) in cases.iter_mut().zip(&counts).zip(&mut samples) {
            samples.0.push(case.time(count)?.as_nanos() as f64 / count as f64);
        }
    }
    samples.iter_mut().for_each(|samples| samples.0.sort_by(f64::total_cmp));
    Ok(samples)
}
