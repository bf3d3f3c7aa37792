//! A parameter set, checked once.

use std::fmt;

use super::filter::Filter;
use super::security::{self, Security};
use super::{Error, OneWay, partitions, signature};

pub(super) const MAX_T: u32 = 1 << 16;
/// The widest message hash, from which all k positions are cut.
pub(super) const MAX_POSITION_BITS: u32 = 512;
/// A set that expects more tries than the counter has values is refused outright.
const MAX_TRIES: f64 = (1u64 << 32) as f64;
/// The most expected tries of a set that signs. The counter then runs out once in e^256 times.
pub(crate) const MAX_SIGNING_TRIES: u32 = 1 << 24;
/// A key that takes less work than this to forge is labelled insecure.
const SECURE_BITS: f64 = 100.0;

/// How a one-time public key holds the images of its secrets.
#[derive(Clone, PartialEq)]
pub(crate) enum Layout {
    /// HORS: each image, cut to this many bits.
    Table { bits: u32 },
    /// TVPD-HORS.
    Filter(Filter),
}

/// A parameter set: t secrets of l bits, of which a signature shows k, and the public key's form.
///
/// The default is t = 512, k = 32 and l = 128, with a table of SHA-256 hashes cut to 128 bits.
///
/// ```
/// use fgauth::hors::Params;
///
/// assert_eq!(Params::table(512, 32, 128, 128)?, Params::default());
/// assert!(Params::default().security_bits() >= 128.0);
/// assert_eq!(Params::default().signature_bytes(), 577);
/// assert!(Params::filter(64, 16, 32, 8, 7960)?.is_insecure());
/// # Ok::<(), fgauth::hors::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Params {
    pub(crate) t: u32,
    pub(crate) k: u32,
    pub(crate) l: u32,
    pub(crate) hash: OneWay,
    pub(crate) layout: Layout,
}

impl Default for Params {
    fn default() -> Self {
        Self { t: 512, k: 32, l: 128, hash: OneWay::Sha256, layout: Layout::Table { bits: 128 } }
    }
}

impl Params {
    /// HORS, whose public key is a table of SHA-256 hashes cut to `hash_bits`.
    pub fn table(t: u32, k: u32, l: u32, hash_bits: u32) -> Result<Self, Error> {
        Self::table_of(OneWay::Sha256, [t, k, l], hash_bits)
    }

    /// TVPD-HORS over SHA-256, with a filter of about `filter_bits` in `p` partitions.
    pub fn filter(t: u32, k: u32, l: u32, p: u32, filter_bits: u32) -> Result<Self, Error> {
        Self::filter_of(OneWay::Sha256, [t, k, l], p, filter_bits)
    }

    pub(crate) fn table_of(hash: OneWay, [t, k, l]: [u32; 3], bits: u32) -> Result<Self, Error> {
        Self::check([t, k, l])?;
        if !bits.is_multiple_of(8) || !(8..=hash.bits()).contains(&bits) {
            return Err(Error::Params(format!(
                "{hash} cannot be cut to {bits} bits: it takes a multiple of 8, from 8 to {}",
                hash.bits()
            )));
        }
        Ok(Self { t, k, l, hash, layout: Layout::Table { bits } })
    }

    pub(crate) fn filter_of(hash: OneWay, tkl: [u32; 3], p: u32, bits: u32) -> Result<Self, Error> {
        Self::partitioned(hash, tkl, partitions::choose(bits, p))
    }

    /// The set that a stored key names: a table if `p` is 0, else a filter of exactly `bits`.
    pub(super) fn stored(hash: OneWay, tkl: [u32; 3], p: u32, bits: u32) -> Result<Self, Error> {
        match p {
            0 => Self::table_of(hash, tkl, bits),
            _ => Self::partitioned(hash, tkl, partitions::exact(bits, p)),
        }
    }

    /// The `p` and `bits` that [`Self::stored`] takes.
    pub(crate) fn p_and_bits(&self) -> (u32, u32) {
        match &self.layout {
            Layout::Table { bits } => (0, *bits),
            Layout::Filter(filter) => (filter.p(), filter.bits()),
        }
    }

    fn partitioned(
        hash: OneWay,
        [t, k, l]: [u32; 3],
        sizes: Result<Vec<u32>, Error>,
    ) -> Result<Self, Error> {
        Self::check([t, k, l])?;
        Ok(Self { t, k, l, hash, layout: Layout::Filter(Filter::new(&sizes?, hash.bits())) })
    }

    pub(crate) fn check([t, k, l]: [u32; 3]) -> Result<(), Error> {
        Err(Error::Params(if !t.is_power_of_two() || !(2..=MAX_T).contains(&t) {
            format!("t = {t} is not a power of two from 2 to {MAX_T}")
        } else if k == 0 {
            "k = 0 would make a signature that shows no secret".into()
        } else if k > t {
            format!("k = {k} is more than t = {t}: a signature shows k different secrets of the t")
        } else if !l.is_multiple_of(8) || !(8..=256).contains(&l) {
            format!("l = {l} is not a multiple of 8 from 8 to 256")
        } else if security::tries_bits(t, k) > MAX_TRIES.log2() {
            format!(
                "with t = {t} and k = {k}, finding k different positions would take 2^{:.1} \
                 tries, and the counter has 2^32 values",
                security::tries_bits(t, k)
            )
        } else if k * t.ilog2() > MAX_POSITION_BITS {
            format!(
                "k = {k} positions of {} bits each need more than a message hash of \
                 {MAX_POSITION_BITS} bits",
                t.ilog2()
            )
        } else {
            return Ok(());
        }))
    }

    /// Refuses a set that can be calculated but would sign too slowly.
    pub(crate) fn check_signs(&self) -> Result<(), Error> {
        let (tries, limit) = (security::tries_bits(self.t, self.k), MAX_SIGNING_TRIES.ilog2());
        if tries <= limit.into() {
            return Ok(());
        }
        Err(Error::Params(format!(
            "with t = {} and k = {}, each signature would take 2^{tries:.1} tries, and a key may \
             need at most 2^{limit}",
            self.t, self.k
        )))
    }

    /// log2 of the work of the cheapest classical forgery that we know, if the hash is ideal.
    ///
    /// It bounds the security from above and is no proof.
    pub fn security_bits(&self) -> f64 {
        Security::levels(self).0
    }

    /// Whether the set gives less than 100 bits, or rests on a hash that is not cryptographic.
    pub fn is_insecure(&self) -> bool {
        self.weakness().is_some()
    }

    /// Why the set is insecure, if it is.
    pub(crate) fn weakness(&self) -> Option<String> {
        if !self.hash.is_cryptographic() {
            return Some(format!("{} is not a cryptographic hash", self.hash));
        }
        let bits = self.security_bits();
        let shown = bits.min(SECURE_BITS - 0.1);
        (bits < SECURE_BITS).then(|| format!("it gives {shown:.1} bits, less than {SECURE_BITS}"))
    }

    /// The length of a whole signature.
    pub fn signature_bytes(&self) -> usize {
        signature::OVERHEAD + self.shown_bytes()
    }

    /// The length of the k secrets in a signature.
    pub(crate) fn shown_bytes(&self) -> usize {
        self.k as usize * self.secret_bytes()
    }

    pub(super) fn secret_bytes(&self) -> usize {
        self.l as usize / 8
    }

    /// The length of one one-time public key: the table or the filter.
    pub(crate) fn public_key_bytes(&self) -> usize {
        match &self.layout {
            Layout::Table { bits } => (self.t * bits / 8) as usize,
            Layout::Filter(filter) => filter.bits().div_ceil(8) as usize,
        }
    }

    /// The width of the hash that the positions are cut from.
    pub(crate) fn message_hash_bits(&self) -> u32 {
        if self.k * self.t.ilog2() > 256 { 512 } else { 256 }
    }
}

impl fmt::Display for Params {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { t, k, l, hash, .. } = self;
        match self.p_and_bits() {
            (0, bits) => write!(f, "HORS t={t} k={k} l={l} hash-bits={bits} {hash}"),
            (p, bits) => write!(f, "TVPD-HORS t={t} k={k} l={l} p={p} filter-bits={bits} {hash}"),
        }
    }
}

impl fmt::Debug for Params {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
