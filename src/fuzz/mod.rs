//! What has to hold for any input to each of our parsers, and inputs to start from.
//!
//! The targets in `fuzz/` run these checks under libFuzzer, and the test below runs them on seeded
//! mutations. A check panics on a fault, and otherwise says whether its input was accepted.

mod attach;
mod broadcast;
mod capture;
mod capture_dedicated;
pub(crate) mod capture_seeds;
mod diag;
mod hors;
mod line;
mod pdcp;
mod request;
mod rls;
mod rrc;
mod stored;
mod suci;
mod table;

struct Target {
    name: &'static str,
    check: fn(&[u8]) -> bool,
    /// Inputs that it accepts.
    seeds: fn() -> Vec<Vec<u8>>,
}

const TARGETS: &[Target] = &[
    Target { name: "capture", check: capture::file, seeds: capture_seeds::files },
    Target { name: "framing", check: capture::packet, seeds: capture_seeds::packets },
    Target { name: "diag", check: diag::check, seeds: diag::seeds },
    Target { name: "line", check: line::check, seeds: line::seeds },
    Target { name: "dedicated", check: capture_dedicated::check, seeds: capture_dedicated::seeds },
    Target { name: "sib1", check: broadcast::walk, seeds: broadcast::unsigned },
    Target { name: "block", check: broadcast::block, seeds: broadcast::signed },
    Target { name: "fields", check: rrc::fields, seeds: rrc::broadcasts },
    Target { name: "rrc", check: rrc::dedicated, seeds: rrc::messages },
    Target { name: "anchor", check: stored::anchor, seeds: stored::anchors },
    Target { name: "list", check: stored::list, seeds: stored::lists },
    Target { name: "key", check: stored::key, seeds: stored::keys },
    Target { name: "suci", check: suci::check, seeds: suci::seeds },
    Target { name: "hors", check: hors::check, seeds: hors::seeds },
    Target { name: "pdcp", check: pdcp::check, seeds: pdcp::seeds },
    Target { name: "table", check: table::check, seeds: table::seeds },
    Target { name: "request", check: request::check, seeds: request::seeds },
    Target { name: "rls", check: rls::check, seeds: rls::seeds },
    Target { name: "attach", check: attach::capture, seeds: attach::captures },
    Target { name: "sims", check: attach::sims, seeds: attach::tables },
];

fn target(name: &str) -> &'static Target {
    TARGETS.iter().find(|target| target.name == name).expect("there is such a target")
}

/// Runs the target `name` on one input.
pub fn check(name: &str, input: &[u8]) -> bool {
    (target(name).check)(input)
}

/// The inputs that the target `name` starts from.
pub fn seeds(name: &str) -> Vec<Vec<u8>> {
    (target(name).seeds)()
}

/// The bytes of a file under `tests/`.
macro_rules! sample {
    ($path:literal) => {
        include_bytes!(concat!("../../tests/", $path)).as_slice()
    };
}
use sample;

#[cfg(test)]
mod tests {
    use super::*;

    fn mutated(seed: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
        let mut input = seed.to_vec();
        for _ in 0..random.usize(1..4) {
            // Half of the changes fall among the headers.
            let reach = if random.bool() { input.len().min(400) } else { input.len() };
            let (at, other) = (random.usize(..reach), random.usize(..input.len()));
            match random.u8(..6) {
                0 => input.truncate(at + 1),
                1 => input.insert(at, input[other]),
                2 => input[at] = input[other],
                3 => input[at] = [0, 0x7f, 0x80, 0xff, b'9', b'\n'][other % 6],
                _ => input[at] ^= 1 << (other % 8),
            }
        }
        input
    }

    #[test]
    fn every_seed_is_accepted_and_no_mutation_finds_a_fault() {
        for Target { name, .. } in TARGETS {
            let (seeds, mut random) = (seeds(name), fastrand::Rng::with_seed(1));
            for (index, seed) in seeds.iter().enumerate() {
                assert!(check(name, seed), "{name} refuses its seed {index}");
            }
            let inputs = seeds.iter().cycle().take(300).map(|seed| mutated(seed, &mut random));
            let refused = inputs.filter(|input| !check(name, input)).count();
            assert!(refused > 0, "{name} accepts every mutation");
        }
    }

    #[test]
    fn every_target_has_a_program() {
        let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz/Cargo.toml");
        let manifest = std::fs::read_to_string(manifest).unwrap();
        for Target { name, .. } in TARGETS {
            assert!(manifest.contains(&format!("name = \"{name}\"")), "{name}");
        }
    }
}
