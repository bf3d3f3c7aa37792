//! The search for the sets that reach a level within limits on size and signing time.

use super::params::{MAX_POSITION_BITS, MAX_T};
use super::partitions::Sizer;
use super::security::{CEILING, MessageFirst, tries_bits};
use super::{Error, MAX_SIGNING_TRIES, OneWay, Params, signature};

#[derive(Clone, Copy)]
pub(crate) struct Goal {
    pub bits: u32,
    /// Whether the forger runs Grover's search.
    pub quantum: bool,
    pub hash: OneWay,
    pub tables: bool,
    pub filters: bool,
    pub max_signature_bytes: usize,
    pub max_public_key_bytes: usize,
    pub max_tries: u64,
}

/// A set that reaches the goal, with `p` and `bits` as [`Params::stored`] takes them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    signature_bytes: usize,
    public_key_bytes: usize,
    tkl: [u32; 3],
    p: u32,
    bits: u32,
}

impl Goal {
    /// The sets that no other of their layout beats in both signature and public key size: tables
    /// first, and within each layout the shortest signature first.
    pub fn best(&self) -> Result<Vec<Params>, Error> {
        self.check()?;
        let mut found = Vec::new();
        for a in 1..=MAX_T.ilog2() {
            let t = 1 << a;
            let sizer = std::cell::LazyCell::new(|| Sizer::new(t));
            let quick = |&k: &u32| tries_bits(t, k) <= (self.max_tries as f64).log2();
            let mut previous = f64::INFINITY;
            for k in (1..=t.min(MAX_POSITION_BITS / a)).take_while(quick) {
                let Some(element) = self.element_bits(t, k) else { continue };
                // A greater k lengthens the signature, so it has to buy something.
                if element < previous - 0.01 {
                    previous = element;
                    self.complete([t, k], element, || &sizer, &mut found);
                }
            }
        }
        found.retain(|set| {
            set.signature_bytes <= self.max_signature_bytes
                && set.public_key_bytes <= self.max_public_key_bytes
        });
        found.sort();
        let mut best = Vec::new();
        for filter in [false, true] {
            let mut smallest = usize::MAX;
            for set in found.iter().filter(|set| (set.p > 0) == filter) {
                // A saving of under 5% is not worth a row.
                if set.public_key_bytes < smallest - smallest / 20 {
                    smallest = set.public_key_bytes;
                    best.push(Params::stored(self.hash, set.tkl, set.p, set.bits)?);
                }
            }
        }
        Ok(best)
    }

    fn check(&self) -> Result<(), Error> {
        let most = if self.quantum { CEILING / 2.0 } else { CEILING };
        if !(1.0..=most).contains(&self.bits.into()) {
            return Err(Error::Params(format!(
                "{} bits is out of range: 256-bit seeds and hashes give 1 to {most} bits{}",
                self.bits,
                if self.quantum { " against Grover's search" } else { "" }
            )));
        }
        if !(1..=MAX_SIGNING_TRIES.into()).contains(&self.max_tries) {
            return Err(Error::Params(format!(
                "a limit of {} tries is out of range: a signature takes 1 to {MAX_SIGNING_TRIES}",
                self.max_tries
            )));
        }
        Ok(())
    }

    /// What one secret must cost the forger, if any cost will do.
    fn element_bits(&self, t: u32, k: u32) -> Option<f64> {
        let attack = MessageFirst::new(t, k);
        let reaches = |element| attack.cost(element, self.quantum) >= self.bits.into();
        let (mut low, mut high) = (0.0, CEILING);
        reaches(high).then(|| {
            while high - low > 1e-3 {
                let middle = f64::midpoint(low, high);
                *(if reaches(middle) { &mut high } else { &mut low }) = middle;
            }
            high + 1e-6
        })
    }

    /// Adds the cheapest ways to make one secret cost `element`.
    fn complete<'a>(
        &self,
        [t, k]: [u32; 2],
        element: f64,
        sizer: impl Fn() -> &'a Sizer,
        found: &mut Vec<Candidate>,
    ) {
        // What the public key's rate must be when the rate `other` lets guesses through as well.
        let without = |bits: f64, other: f64| {
            (other > bits).then(|| bits - (1.0 - (bits - other).exp2()).log2())
        };
        // A byte more in each secret can save one in each hash. Two more cannot.
        let lengths = (8..=256).step_by(8).filter_map(|l| Some((l, without(element, l.into())?)));
        for (l, rate) in lengths.take(2) {
            let signature_bytes = signature::OVERHEAD + (k * l / 8) as usize;
            let mut add = |p, bits, total_bits: u32| {
                let public_key_bytes = total_bits.div_ceil(8) as usize;
                found.push(Candidate {
                    signature_bytes,
                    public_key_bytes,
                    tkl: [t, k, l],
                    p,
                    bits,
                });
            };
            let cut = (rate.ceil() as u32).next_multiple_of(8);
            if self.tables && cut <= self.hash.bits() {
                add(0, cut, t * cut);
            }
            let rate = without(rate, f64::from(self.hash.bits() - t.ilog2()));
            if let Some((bits, p)) = rate.filter(|_| self.filters).and_then(|r| sizer().smallest(r))
            {
                add(p, bits, bits);
            }
        }
    }
}

/// Which set a key is made with: the one whose signature and public key weigh least together.
pub(crate) fn pick(sets: &[Params]) -> Option<usize> {
    (0..sets.len()).min_by_key(|&n| sets[n].signature_bytes() + sets[n].public_key_bytes())
}
