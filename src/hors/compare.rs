//! Sizes and hash counts of HORS's relatives, from their definitions. None of them is implemented.
//!
//! As in Table II of the paper, each signs once and publishes uncut hashes.

use super::partitions::Sizer;
use super::security::{Security, subset_bits};
use super::{Layout, Params};

/// What one scheme would cost. The counts are calls to the one-way function.
pub(crate) struct Estimate {
    pub scheme: &'static str,
    /// What was assumed beyond the set's own t, k and l.
    pub assumes: String,
    pub public_key_bytes: u32,
    pub signature_bytes: u32,
    pub keygen: u32,
    pub sign: u32,
    pub verify: u32,
}

/// The bytes of a counter or an epoch number.
const COUNTER: u32 = 4;

/// Each relative of `params`, as strong as it is in secret length and false-positive rate.
pub(crate) fn estimates(params: &Params) -> Vec<Estimate> {
    let Params { t, k, .. } = *params;
    let (a, l, n) = (t.ilog2(), params.l / 8, params.hash.bits() / 8);
    let rate = Security::of(params).false_positive_direct;
    let plain = |scheme, assumes: &str| Estimate {
        scheme,
        assumes: assumes.into(),
        public_key_bytes: t * n,
        signature_bytes: k * l + COUNTER,
        keygen: t,
        sign: 0,
        verify: k,
    };
    let cut = ((rate / 8.0).round() as u32).clamp(1, n);
    // With chains of w = 2, z = k + 1, and a message has k ways to spread z over its k positions.
    let short =
        (1..k).find(|&short| subset_bits(t, short) + f64::from(short).log2() >= subset_bits(t, k));
    let short = short.unwrap_or(k);
    let horsic = |scheme, public_key_bytes| Estimate {
        public_key_bytes,
        signature_bytes: short * n + COUNTER,
        keygen: 2 * t,
        sign: short - 1,
        verify: short + 1,
        ..plain(scheme, &format!("k={short} z={} w=2", short + 1))
    };
    let mut all = vec![
        plain("HORS", ""),
        Estimate {
            public_key_bytes: t * cut,
            ..plain("HORS, cut", &format!("hash-bits={}", 8 * cut))
        },
        Estimate {
            public_key_bytes: n,
            signature_bytes: k * (l + a * n) + COUNTER,
            keygen: 2 * t - 1,
            verify: k * (1 + a),
            ..plain("HORST", "the signer keeps the tree")
        },
        plain("HORSE", "chains of 1"),
        plain("HORS++", "a 1-cover-free family"),
        horsic("HORSIC", t * n),
        horsic("HORSIC+", (t + 3) * n),
        Estimate {
            public_key_bytes: (t + 1) * l,
            signature_bytes: (k + 1) * l + 2 * COUNTER,
            keygen: t + 1,
            verify: k + 1,
            ..plain("TV-HORS", "1 epoch, chains cut to l")
        },
    ];
    let filter = match &params.layout {
        Layout::Filter(filter) => Some((filter.bits(), filter.p())),
        Layout::Table { .. } => Sizer::new(t).smallest(rate),
    };
    if let Some((bits, p)) = filter {
        // Solves (1 - exp(-p t / m))^p = 2^-rate for m.
        let bloom = -f64::from(p * t) / (-(-rate / f64::from(p)).exp2()).ln_1p();
        all.push(Estimate {
            public_key_bytes: ((bloom / 8.0).ceil() as u32).max(1),
            keygen: t * p,
            verify: k * p,
            ..plain("Bloom HORS", &format!("p={p} separate hashes"))
        });
        let assumes = format!("p={p}, probes not counted");
        all.push(Estimate { public_key_bytes: bits.div_ceil(8), ..plain("TVPD-HORS", &assumes) });
    }
    all
}
