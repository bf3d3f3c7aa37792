//! The choice of instructions.

use std::fmt;
use std::sync::OnceLock;

use super::field::{Field, Fp, Fp2, P};
use super::point::{Addend, Pick, Projective};
use super::{Combination, Table, batch, decode, table};
use crate::secret::sha256;

/// A message in four parts.
pub(super) type Parts<'a> = [&'a [u8]; 4];

/// The arithmetic, compiled for instructions that this processor has.
#[derive(Clone, Copy)]
pub struct Unit(pub(super) &'static Kernels);

pub(super) struct Kernels {
    name: &'static str,
    /// The fewest items for which its lanes are quicker than words.
    fewest: usize,
    pub evaluate: fn(Option<&Table>, &[Combination<'_>]) -> Vec<[u8; 32]>,
    pub sum: fn(&[Vec<&Addend>]) -> Vec<Projective>,
    pub fill_rows: fn(&[Addend], &mut [Addend]),
    pub raise_all: fn(&mut [Fp]),
    pub hash: fn(&[Parts<'_>]) -> Vec<[u8; 16]>,
    pub self_test: fn() -> bool,
}

impl Kernels {
    pub const fn of<F: Field>(name: &'static str, hash: fn(&[Parts<'_>]) -> Vec<[u8; 16]>) -> Self {
        Self {
            name,
            fewest: 1 + F::LANES.div_ceil(4),
            evaluate: batch::evaluate::<F>,
            sum: batch::sum::<F>,
            fill_rows: table::fill_rows::<F>,
            raise_all: decode::raise_all::<F>,
            hash,
            self_test: self_test::<F>,
        }
    }
}

impl Unit {
    /// One sum at a time, in 64-bit words.
    pub const WORDS: Self = Self(&Kernels::of::<Fp>("words", hash_in_turn));

    /// The fastest unit that needs no AVX-512.
    pub fn portable() -> Self {
        static FOUND: OnceLock<Result<Unit, &str>> = OnceLock::new();
        FOUND.get_or_init(|| tested(detect::avx2(), "")).unwrap_or(Self::WORDS)
    }

    /// Eight lanes of AVX-512F, if this processor has them and they pass a self-test.
    pub fn avx512() -> Result<Self, &'static str> {
        static FOUND: OnceLock<Result<Unit, &str>> = OnceLock::new();
        *FOUND.get_or_init(|| tested(detect::avx512(), "this processor has no AVX-512"))
    }

    /// Eight lanes of AVX-512 IFMA, if this processor has them and they pass a self-test.
    pub fn ifma() -> Result<Self, &'static str> {
        static FOUND: OnceLock<Result<Unit, &str>> = OnceLock::new();
        *FOUND.get_or_init(|| tested(detect::ifma(), "this processor has no AVX-512 IFMA"))
    }

    /// The first half of the SHA-256 of each message.
    pub fn hash(self, messages: &[Parts<'_>]) -> Vec<[u8; 16]> {
        (self.0.hash)(messages)
    }

    /// This unit, or words if so few items would leave its lanes too empty.
    pub(super) fn for_count(self, items: usize) -> Self {
        if items < self.0.fewest { Self::WORDS } else { self }
    }
}

impl fmt::Debug for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name)
    }
}

#[cfg(target_arch = "x86_64")]
use super::lanes as detect;

#[cfg(not(target_arch = "x86_64"))]
mod detect {
    pub use {avx2 as avx512, avx2 as ifma};

    pub fn avx2() -> Option<super::Unit> {
        None
    }
}

fn tested(found: Option<Unit>, missing: &'static str) -> Result<Unit, &'static str> {
    let unit = found.ok_or(missing)?;
    if (unit.0.self_test)() { Ok(unit) } else { Err("the engine failed its self-test") }
}

fn hash_in_turn(messages: &[Parts<'_>]) -> Vec<[u8; 16]> {
    messages.iter().map(|parts| sha256(parts)).collect()
}

/// Whether the formulas give in every lane what they give in words, on extreme values and others.
pub(super) fn self_test<F: Field>() -> bool {
    fn run<F: Field>(picks: &[Pick<'_>], results: &mut Vec<[[u128; 2]; 3]>) {
        let mut point = Projective::<F>::of_picks(picks);
        point.add(&picks[1..], &[]);
        point.double();
        point.store(&mut |point| results.push([point.x, point.y, point.z].map(Fp2::parts)));
    }
    // The formulas are polynomials, so the addends need not be on the curve.
    let mut element = Projective::GENERATOR.x;
    let mut next = || {
        element = element.square();
        element
    };
    let mut addends = vec![Addend { sides: [Fp2::new(P - 1, P); 2], dxy: Fp2::new(P, P - 1) }];
    addends.resize_with(F::LANES + 1, || Addend { sides: [next(), next()], dxy: next() });
    let pick = |(i, addend)| Pick { addend, negate: i % 3 == 1 };
    let picks: Vec<_> = addends.iter().enumerate().map(pick).collect();
    let (mut in_lanes, mut in_words) = (Vec::new(), Vec::new());
    run::<F>(&picks, &mut in_lanes);
    for lane in 0..F::LANES {
        run::<Fp>(&picks[lane..], &mut in_words);
    }
    in_lanes == in_words
}
