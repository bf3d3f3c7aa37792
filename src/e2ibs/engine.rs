//! Verification of many signatures at once.

use std::sync::Arc;

use super::{Commitment, Identity, PublicParams, Signature};

/// The arithmetic that checks signatures. Every engine gives the same answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Engine {
    /// The fastest that this processor has
    Auto,
    /// The paper's method through FourQlib, with no cache
    Fourqlib,
}

/// A signature to check.
pub(crate) struct Claim<'a> {
    pub params: &'a Arc<PublicParams>,
    pub identity: &'a Identity,
    pub commitment: &'a Commitment,
    pub message: &'a [u8],
    pub signature: &'a Signature,
}

/// Checks batches of signatures. One value serves all threads.
pub(crate) struct Verifier {
    engine: Engine,
}

impl Verifier {
    /// Fails, with the reason, if this processor cannot run the engine.
    pub fn new(engine: Engine) -> Result<Self, String> {
        let engine = if engine == Engine::Auto { Engine::Fourqlib } else { engine };
        Ok(Self { engine })
    }

    /// The engine in use, which is never `Auto`.
    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// Whether each signature verifies.
    pub fn verify(&self, claims: &[Claim<'_>]) -> Vec<bool> {
        let verify = |claim: &Claim<'_>| {
            claim
                .params
                .verify(claim.identity, claim.commitment, claim.message, claim.signature)
                .is_ok()
        };
        claims.iter().map(verify).collect()
    }
}
