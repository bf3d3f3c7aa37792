//! Verification of many signatures at once.

use std::sync::Arc;

use super::cache::Policy;
use super::tabled::Tabled;
use super::{Commitment, Identity, PublicParams, Signature};
use crate::fourq::vartime::Unit;

/// The arithmetic that checks signatures. Every engine gives the same answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// The fastest that this processor has
    Auto,
    /// The paper's method through FourQlib, with no cache
    Fourqlib,
    /// Tables for the keys in use, on any processor
    Portable,
    /// The same tables, eight signatures at once with AVX-512F
    Avx512,
    /// The same tables, eight signatures at once with AVX-512 IFMA
    Ifma,
}

impl Engine {
    /// The engines that this processor can run, from the slowest, with their names.
    pub fn available() -> impl Iterator<Item = (Self, &'static str)> {
        let all = [
            (Self::Fourqlib, "fourqlib"),
            (Self::Portable, "portable"),
            (Self::Avx512, "avx512"),
            (Self::Ifma, "ifma"),
        ];
        all.into_iter().filter(|(engine, _)| Verifier::new(*engine).is_ok())
    }
}

/// A signature to check.
#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub params: &'a Arc<PublicParams>,
    pub identity: &'a Identity,
    pub commitment: &'a Commitment,
    pub message: &'a [u8],
    pub signature: &'a Signature,
}

/// Checks batches of signatures. One value serves all threads.
pub struct Verifier {
    engine: Engine,
    /// Absent from the baseline.
    tabled: Option<Tabled>,
}

impl Verifier {
    /// Fails, with the reason, if this processor cannot run the engine.
    pub fn new(engine: Engine) -> Result<Self, String> {
        Self::within(engine, usize::MAX)
    }

    /// The same, with tables that take no more than `bytes`.
    pub fn within(engine: Engine, bytes: usize) -> Result<Self, String> {
        let unit = match engine {
            Engine::Auto => {
                return Self::within(Engine::Ifma, bytes)
                    .or_else(|_| Self::within(Engine::Avx512, bytes))
                    .or_else(|_| Self::within(Engine::Portable, bytes));
            }
            Engine::Fourqlib => None,
            Engine::Portable => Some(Unit::portable()),
            Engine::Avx512 => Some(Unit::avx512()?),
            Engine::Ifma => Some(Unit::ifma()?),
        };
        Ok(Self { engine, tabled: unit.map(|unit| Tabled::new(unit, Policy::within(bytes))) })
    }

    /// The portable engine as it runs on a processor without AVX2.
    pub fn without_vectors() -> Self {
        Self { engine: Engine::Portable, tabled: Some(Tabled::new(Unit::WORDS, Policy::DEFAULT)) }
    }

    /// The engine in use, which is never `Auto`.
    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// Whether each signature verifies.
    pub fn verify(&self, claims: &[Claim<'_>]) -> Vec<bool> {
        if let Some(tabled) = &self.tabled {
            return tabled.verify(claims);
        }
        let verify = |claim: &Claim<'_>| {
            claim
                .params
                .verify(claim.identity, claim.commitment, claim.message, claim.signature)
                .is_ok()
        };
        claims.iter().map(verify).collect()
    }
}

#[cfg(test)]
mod tests;
