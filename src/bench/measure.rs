//! How an operation is timed: warmed up, then in short rounds that take turns with its peers.

use std::cell::Cell;
use std::hint::black_box;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// How much is measured.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    pub rounds: usize,
    /// A sample takes from half of this to all of it, unless one operation is longer.
    pub sample: Duration,
}

impl Pace {
    /// A sample is shorter than the scheduler's time slice, so that most samples run undisturbed
    /// even on a busy machine.
    pub const FULL: Self = Self { rounds: 101, sample: Duration::from_millis(1) };
}

/// Totals that only rise, from the counters that the machine has.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reading {
    pub cycles: Option<f64>,
    pub joules: Option<f64>,
}

/// One operation to time.
pub(crate) struct Case {
    pub name: String,
    /// The sizes and settings that belong with its time.
    pub parameters: Vec<(&'static str, u64)>,
    /// Gets ready for `n` operations, off the clock.
    prepare: Box<dyn FnMut(u64)>,
    /// Does `n` operations on varied inputs, and says whether their results were right.
    run: Box<dyn FnMut(u64) -> bool>,
    /// Says, off the clock, whether what `run` left behind is right.
    audit: Box<dyn FnMut() -> bool>,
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
                operation(black_box(calls))
            })
        })
    }

    /// A case that does the given number of operations in one call.
    pub fn batched(name: impl Into<String>, run: impl FnMut(u64) -> bool + 'static) -> Self {
        Self {
            name: name.into(),
            parameters: Vec::new(),
            prepare: Box::new(|_| ()),
            run: Box::new(run),
            audit: Box::new(|| true),
        }
    }

    /// A case whose results are costly to check. The last of each sample is checked afterwards.
    pub fn audited<T: 'static>(
        name: impl Into<String>,
        mut operation: impl FnMut(usize) -> T + 'static,
        is_right: impl Fn(usize, T) -> bool + 'static,
    ) -> Self {
        let last = Rc::new(Cell::new(None));
        let kept = Rc::clone(&last);
        let case = Self::new(name, move |n| {
            kept.set(Some((n, black_box(operation(n)))));
            true
        });
        let audit = move || last.take().is_some_and(|(n, result)| is_right(n, result));
        Self { audit: Box::new(audit), ..case }
    }

    /// Has `prepare` called before each sample, with the number of operations to come.
    pub fn prepared(self, prepare: impl FnMut(u64) + 'static) -> Self {
        Self { prepare: Box::new(prepare), ..self }
    }

    pub fn with(mut self, parameters: &[(&'static str, usize)]) -> Self {
        self.parameters.extend(parameters.iter().map(|&(name, value)| (name, value as u64)));
        self
    }

    /// The time of `count` operations, and what the counters rose by.
    pub fn time(
        &mut self,
        count: u64,
        mut read: impl FnMut() -> Reading,
    ) -> Result<(Duration, Reading), String> {
        (self.prepare)(count);
        let (before, start) = (read(), Instant::now());
        let right = (self.run)(count);
        let (elapsed, after) = (start.elapsed(), read());
        if !(right && (self.audit)()) {
            return Err(format!("{} gave a wrong result", self.name));
        }
        let rise = |from: Option<f64>, to: Option<f64>| Some(to? - from?);
        let (cycles, joules) =
            (rise(before.cycles, after.cycles), rise(before.joules, after.joules));
        Ok((elapsed, Reading { cycles, joules }))
    }

    /// Warms the case up, and finds how many operations fill a sample.
    fn calibrate(&mut self, sample: Duration) -> Result<u64, String> {
        let mut time = |count| self.time(count, Reading::default).map(|(elapsed, _)| elapsed);
        let mut count = 1;
        // The quicker of two runs, so that a first call's set-up or a lost time slice is ignored.
        while time(count)?.min(time(count)?) < sample / 2 {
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

/// The cost of one operation, with a value from each round. A missing counter has no values.
#[derive(Default)]
pub(crate) struct Samples {
    /// How many operations each value is the mean of.
    pub operations: u64,
    pub nanos: Vec<f64>,
    pub cycles: Vec<f64>,
    pub joules: Vec<f64>,
}

/// Times each case once in each round, unless `go_on`, which is asked before a round, says no.
pub(crate) fn measure(
    cases: &mut [Case],
    pace: Pace,
    mut read: impl FnMut() -> Reading,
    mut go_on: impl FnMut() -> bool,
) -> Result<Option<Vec<Samples>>, String> {
    let mut all = Vec::new();
    for case in cases.iter_mut() {
        all.push(Samples { operations: case.calibrate(pace.sample)?, ..Samples::default() });
    }
    for _ in 0..pace.rounds {
        if !go_on() {
            return Ok(None);
        }
        for (case, samples) in cases.iter_mut().zip(&mut all) {
            let (elapsed, used) = case.time(samples.operations, &mut read)?;
            let each = |total: f64| total / samples.operations as f64;
            samples.nanos.push(each(elapsed.as_nanos() as f64));
            samples.cycles.extend(used.cycles.map(each));
            samples.joules.extend(used.joules.map(each));
        }
    }
    Ok(Some(all))
}
