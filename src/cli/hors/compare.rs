//! `hors params --compare`: HORS's relatives, timed by the measured cost of one hash.

use std::hint::black_box;
use std::time::Instant;

use fgauth_core::error::Result;

use super::rounded;
use crate::cli::output::Output;
use crate::cli::table::Table;
use crate::hors::compare::estimates;
use crate::hors::{Owner, Params};

#[derive(serde::Serialize)]
#[serde(tag = "type", rename = "hors-estimate")]
struct Record<'a> {
    scheme: &'a str,
    estimate: bool,
    assumes: &'a str,
    public_key_bytes: u32,
    signature_bytes: u32,
    keygen_hashes: u32,
    sign_hashes: u32,
    verify_hashes: u32,
    hash_nanos: f64,
    keygen_micros: f64,
    sign_micros: f64,
    verify_micros: f64,
}

/// The median nanoseconds for one call to the set's one-way function.
fn hash_nanos(params: &Params) -> f64 {
    const CALLS: u16 = 512;
    let positions: Vec<_> = (0..CALLS).collect();
    let secrets = vec![0x5a; positions.len() * params.l as usize / 8];
    let mut rounds: [_; 31] = std::array::from_fn(|round| {
        let (owner, start) = (Owner { id: [0; 16], index: round as u32 }, Instant::now());
        params.hash.all_images(owner, &positions, black_box(&secrets), |_, images| {
            black_box(images);
            true
        });
        start.elapsed()
    });
    rounds.sort();
    rounds[rounds.len() / 2].as_nanos() as f64 / f64::from(CALLS)
}

pub(super) fn print(out: &mut Output, params: &Params) -> Result<()> {
    let nanos = hash_nanos(params);
    let micros = |calls: u32| rounded(f64::from(calls) * nanos / 1e3);
    let mut table =
        Table::new(&["scheme", "public key", "signature", "keygen", "sign", "verify", "assumes"]);
    for row in estimates(params) {
        if out.json {
            out.record(&Record {
                scheme: row.scheme,
                estimate: true,
                assumes: &row.assumes,
                public_key_bytes: row.public_key_bytes,
                signature_bytes: row.signature_bytes,
                keygen_hashes: row.keygen,
                sign_hashes: row.sign,
                verify_hashes: row.verify,
                hash_nanos: rounded(nanos),
                keygen_micros: micros(row.keygen),
                sign_micros: micros(row.sign),
                verify_micros: micros(row.verify),
            })?;
        }
        let cost = |calls| format!("{calls} ({:.2} µs)", micros(calls));
        table.row([
            row.scheme.into(),
            row.public_key_bytes.to_string(),
            row.signature_bytes.to_string(),
            cost(row.keygen),
            cost(row.sign),
            cost(row.verify),
            row.assumes,
        ]);
    }
    if out.json {
        return Ok(());
    }
    out.line("")?;
    out.line(format_args!(
        "Estimates for one signature: bytes, and calls to {} at a measured {nanos:.1} ns each.",
        params.hash
    ))?;
    out.line("Hashing the message, the counter search, salt and pad come on top in every scheme.")?;
    table.print(out)
}
