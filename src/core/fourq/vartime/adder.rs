//! The choice of instructions for adding up table entries.

#[cfg(target_arch = "x86_64")]
use std::sync::OnceLock;

#[cfg(target_arch = "x86_64")]
use super::fma::Avx2;
#[cfg(target_arch = "x86_64")]
use super::ifma::Avx512;
#[cfg(target_arch = "x86_64")]
use super::lockstep::self_test;
use super::point::{Pick, Projective};

/// How many entries are fetched from memory together, so that their TLB misses overlap.
const BURST: usize = 8;

/// The code that adds up table entries.
#[derive(Clone, Copy, Debug)]
pub enum Adder {
    /// One sum at a time, in 64-bit words.
    Words,
    /// Four sums at a time.
    #[cfg(target_arch = "x86_64")]
    Fma(Avx2),
    /// Eight sums at a time.
    #[cfg(target_arch = "x86_64")]
    Ifma(Avx512),
    /// The same code, on a model of the instructions.
    #[cfg(test)]
    IfmaModel,
}

impl Adder {
    /// The fastest adder that needs no AVX-512.
    pub fn portable() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(found) = Avx2::detect() {
            return Self::Fma(found);
        }
        Self::Words
    }

    /// The IFMA adder, if this processor has the instructions and they pass a self-test.
    pub fn ifma() -> Result<Self, &'static str> {
        #[cfg(target_arch = "x86_64")]
        if let Some(found) = Avx512::detect() {
            static PASSED: OnceLock<bool> = OnceLock::new();
            let passed = PASSED.get_or_init(|| self_test(|lists, sums| found.sum(lists, sums)));
            return passed
                .then_some(Self::Ifma(found))
                .ok_or("the IFMA engine failed its self-test");
        }
        Err("this processor has no AVX-512 IFMA")
    }

    /// Appends the sum of each list.
    pub(super) fn sum(self, lists: &[&[Pick<'_>]], sums: &mut Vec<Projective>) {
        // A single lane is slower than words.
        let lanes_pay = lists.len() > 1 && lists.iter().any(|list| !list.is_empty());
        match if lanes_pay { self } else { Self::Words } {
            Self::Words => sum_in_turn(lists, sums),
            #[cfg(target_arch = "x86_64")]
            Self::Fma(found) => found.sum(lists, sums),
            #[cfg(target_arch = "x86_64")]
            Self::Ifma(found) => found.sum(lists, sums),
            #[cfg(test)]
            Self::IfmaModel => super::ifma::sum::<super::ifma::Model>(lists, sums),
        }
    }
}

fn sum_in_turn(lists: &[&[Pick<'_>]], sums: &mut Vec<Projective>) {
    let mut ahead = lists.iter().copied().flatten();
    ahead.by_ref().take(BURST).for_each(|pick| pick.prefetch());
    let mut added = 0;
    for list in lists {
        let mut picks = list.iter().inspect(|_| {
            if added % BURST == 0 {
                ahead.by_ref().take(BURST).for_each(|pick| pick.prefetch());
            }
            added += 1;
        });
        let mut sum = picks.next().map_or(Projective::IDENTITY, |first| first.point());
        picks.for_each(|&pick| sum.add(pick));
        sums.push(sum);
    }
}
