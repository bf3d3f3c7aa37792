//! The machine's counters of cycles and energy, where it has them and lets us read them.

use std::path::{Path, PathBuf};

use super::measure::Reading;

/// The first processor package. Linux uses this name for AMD's too.
const RAPL: &str = "/sys/class/powercap/intel-rapl:0";

pub(crate) struct Meter {
    cycles: Option<Cycles>,
    energy: Option<Rapl>,
}

impl Meter {
    pub fn open() -> Self {
        Self { cycles: cycles(), energy: Rapl::open(Path::new(RAPL)) }
    }

    pub fn has_cycles(&self) -> bool {
        self.cycles.is_some()
    }

    pub fn has_energy(&self) -> bool {
        self.energy.is_some()
    }

    pub(super) fn read(&mut self) -> Reading {
        Reading {
            joules: self.energy.as_mut().and_then(Rapl::joules),
            cycles: self.cycles.as_mut().and_then(|read| read()),
        }
    }
}

/// Reads the cycles that this thread has spent outside the kernel.
type Cycles = Box<dyn FnMut() -> Option<f64>>;

#[cfg(target_os = "linux")]
fn cycles() -> Option<Cycles> {
    let event = perf_event::events::Hardware::CPU_CYCLES;
    let mut counter = perf_event::Builder::new().kind(event).build().ok()?;
    counter.enable().ok()?;
    // A counter that was shared, or that a hypervisor leaves at zero, has missed cycles.
    let mut read = move || {
        let read = counter.read_count_and_time().ok()?;
        (read.count > 0 && read.time_running == read.time_enabled).then_some(read.count as f64)
    };
    read().is_some().then(|| Box::new(read) as Cycles)
}

#[cfg(not(target_os = "linux"))]
fn cycles() -> Option<Cycles> {
    None
}

/// A counter of microjoules that wraps.
struct Rapl {
    file: PathBuf,
    range: u64,
    last: u64,
    total: u64,
}

fn number(file: &Path) -> Option<u64> {
    std::fs::read_to_string(file).ok()?.trim().parse().ok()
}

impl Rapl {
    fn open(zone: &Path) -> Option<Self> {
        let (file, range) = (zone.join("energy_uj"), number(&zone.join("max_energy_range_uj"))?);
        Some(Self { last: number(&file).filter(|&start| start > 0)?, file, range, total: 0 })
    }

    fn joules(&mut self) -> Option<f64> {
        let now = number(&self.file)?;
        self.total += now.checked_sub(self.last).or((now + self.range).checked_sub(self.last))?;
        self.last = now;
        Some(self.total as f64 / 1e6)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn energy_goes_on_rising_when_the_counter_wraps() {
        let zone = tempfile::tempdir().unwrap();
        let set = |name, value: u64| std::fs::write(zone.path().join(name), format!("{value}\n"));
        assert!(Rapl::open(zone.path()).is_none());
        set("max_energy_range_uj", 10_000_000).and(set("energy_uj", 7_000_000)).unwrap();
        let mut rapl = Rapl::open(zone.path()).unwrap();
        for (counter, joules) in [(9_000_000, 2.0), (500_000, 3.5)] {
            set("energy_uj", counter).unwrap();
            assert_eq!(rapl.joules(), Some(joules));
        }
    }
}
