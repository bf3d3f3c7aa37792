//! What the machine is, and how busy other programs keep it.

use std::fs::read_to_string;

/// The processor's name. Hypervisors often blur it, so its family and model come with it.
pub(super) fn cpu() -> String {
    describe(&read_to_string("/proc/cpuinfo").unwrap_or_default())
}

fn describe(cpuinfo: &str) -> String {
    let field = |name: &str| {
        let mut fields = cpuinfo.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
    };
    let name = field("model name").or(field("Model")).unwrap_or(std::env::consts::ARCH);
    let numbers = [("family", "cpu family"), ("model", "model"), ("part", "CPU part")];
    let numbers = numbers.map(|(word, key)| field(key).map(|value| format!(", {word} {value}")));
    numbers.into_iter().flatten().fold(name.into(), |text, number| text + &number)
}

/// Those of the processor's instructions that change which code runs.
pub(super) fn features() -> String {
    macro_rules! present {
        ($detect:ident: $($name:tt)*) => {
            [$(std::arch::$detect!($name).then_some($name)),*].into_iter().flatten().collect()
        };
    }
    #[cfg(target_arch = "x86_64")]
    let found: Vec<_> = present!(is_x86_feature_detected:
        "aes" "pclmulqdq" "sha" "bmi2" "adx" "fma" "avx2" "vaes" "vpclmulqdq" "avx512f" "avx512ifma");
    #[cfg(target_arch = "aarch64")]
    let found: Vec<_> = present!(is_aarch64_feature_detected: "neon" "aes" "pmull" "sha2");
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let found: Vec<&str> = Vec::new();
    found.join(" ")
}

/// Clock ticks so far, over all cores.
#[derive(Clone, Copy)]
pub(crate) struct Load {
    all: f64,
    /// Those of other programs, and those that the hypervisor took away.
    others: f64,
}

impl Load {
    pub fn now() -> Option<Self> {
        Self::parse(&read_to_string("/proc/stat").ok()?, &read_to_string("/proc/self/stat").ok()?)
    }

    fn parse(machine: &str, process: &str) -> Option<Self> {
        let numbers = |text: &str, skip, take| -> Option<Vec<f64>> {
            text.split_whitespace().skip(skip).take(take).map(|word| word.parse().ok()).collect()
        };
        // proc(5): idle and iowait are the fourth and fifth times. Our own and our children's are
        // fields 14 to 17, where the name in brackets is field 2.
        let times = numbers(machine, 1, 8)?;
        let ours: f64 = numbers(process.rsplit_once(')')?.1, 11, 4)?.iter().sum();
        let all = times.iter().sum();
        Some(Self { all, others: all - times.get(3)? - times.get(4)? - ours })
    }

    /// The share of the machine that others have used since `start`, if enough time has passed to tell.
    pub fn others_since(self, start: Self) -> Option<f64> {
        let ticks = self.all - start.all;
        (ticks >= 100.0).then(|| ((self.others - start.others) / ticks).clamp(0.0, 1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_processor() {
        let x86 = "processor\t: 0\ncpu family\t: 25\nmodel\t\t: 1\nmodel name\t: AMD EPYC\n";
        assert_eq!(describe(x86), "AMD EPYC, family 25, model 1");
        assert_eq!(describe("CPU part\t: 0xd08\nModel\t\t: Pi 4\n"), "Pi 4, part 0xd08");
    }

    #[test]
    fn our_own_work_is_not_counted_as_load() {
        let process = |ticks| format!("7 (a) b) R 1 1 1 0 -1 0 0 0 0 0 {ticks} 0 0 0 20");
        let start = Load::parse("cpu  10 0 0 10 0 0 0 0 0 0\ncpu0 1", &process(0)).unwrap();
        let end = Load::parse("cpu  140 0 10 60 0 0 0 10 0 0\ncpu0 1", &process(100)).unwrap();
        assert_eq!(end.others_since(start), Some(0.25));
        assert_eq!(start.others_since(start), None);
    }
}
