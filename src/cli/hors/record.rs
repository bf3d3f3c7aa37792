//! The JSON records of keys and signatures.

use std::fmt;

use fgauth_core::duration::Span;
use serde::Serialize;

use super::rounded;
use crate::Timestamp;
use crate::cli::table::or_dash;
use crate::hors::security::Security;
use crate::hors::{Header, OneWay, Params};

#[derive(Serialize)]
#[serde(tag = "type")]
pub(super) enum Record<'a> {
    #[serde(rename = "hors-key")]
    Key {
        file: &'a str,
        private: bool,
        id: &'a str,
        keys: u32,
        remaining: Option<u32>,
        valid_from: Option<Timestamp>,
        valid_until: Option<Timestamp>,
        slot: Option<Span>,
        signature_bytes: usize,
        public_file_bytes: u64,
        #[serde(flatten)]
        set: Set,
    },
    #[serde(rename = "hors-signature")]
    Signature { file: &'a str, id_prefix: &'a str, index: u32, counter: u32 },
    #[serde(rename = "hors-signed")]
    Signed {
        file: &'a str,
        signature: &'a str,
        counter: u32,
        remaining: u32,
        #[serde(flatten)]
        used: OneTimeKey,
    },
    #[serde(rename = "hors-verdict")]
    Verdict {
        file: &'a str,
        verdict: &'a str,
        reason: Option<String>,
        #[serde(flatten)]
        used: OneTimeKey,
    },
}

/// The fields that name a set of parameters.
#[derive(Serialize)]
pub(super) struct Set {
    layout: &'static str,
    t: u32,
    k: u32,
    l: u32,
    p: Option<u32>,
    filter_bits: Option<u32>,
    hash_bits: Option<u32>,
    hash: OneWay,
    security_bits: f64,
    quantum_bits: f64,
    insecure: bool,
}

impl Set {
    pub fn of(params: &Params) -> Self {
        let Params { t, k, l, hash, .. } = *params;
        let (layout, p, filter_bits, hash_bits) = match params.p_and_bits() {
            (0, bits) => ("table", None, None, Some(bits)),
            (p, bits) => ("filter", Some(p), Some(bits), None),
        };
        let ((classical, quantum), insecure) = (Security::levels(params), params.is_insecure());
        let (security_bits, quantum_bits) = (rounded(classical), rounded(quantum));
        Self {
            layout,
            t,
            k,
            l,
            p,
            filter_bits,
            hash_bits,
            hash,
            security_bits,
            quantum_bits,
            insecure,
        }
    }

    /// Its cells in a table of sets.
    pub fn cells(&self) -> [String; 7] {
        let Self { layout, t, k, l, hash_bits, p, filter_bits, .. } = *self;
        let [t, k, l, hash_bits, p, filter_bits] =
            [Some(t), Some(k), Some(l), hash_bits, p, filter_bits].map(or_dash);
        [layout.into(), t, k, l, hash_bits, p, filter_bits]
    }
}

/// The fields that name a one-time key, which also names itself in a sentence.
#[derive(Serialize)]
pub(super) struct OneTimeKey {
    id: String,
    index: u32,
    pub valid_from: Option<Timestamp>,
    pub valid_until: Option<Timestamp>,
    insecure: bool,
}

impl OneTimeKey {
    pub fn of(header: &Header, index: u32) -> Self {
        let (valid_from, valid_until) = header.window(index).map(|it| (it.start, it.end)).unzip();
        let (id, insecure) = (hex::encode(header.id), header.params.is_insecure());
        Self { id, index, valid_from, valid_until, insecure }
    }
}

impl fmt::Display for OneTimeKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "one-time key {}{}", self.index, super::show::label(self.insecure))?;
        self.valid_until.map_or(Ok(()), |until| write!(f, ", valid until {until}"))
    }
}
