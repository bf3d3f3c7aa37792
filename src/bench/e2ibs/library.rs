//! The C library: the call that signs, timed call by call since a slot thread cares about the
//! slowest, and a phone's first verification.

#![allow(unsafe_code, reason = "it calls the C interface")]

use std::ptr::null_mut;
use std::time::Instant;

use fgauth_capi::*;
use fgauth_core::error::{Error, Result};
use fgauth_core::sib1::keyfile::Issued;
use fgauth_core::sib1::{CellKey, SignOptions, Trust, verify};

use super::sib1::{NOW, network, unsigned};
use crate::bench::process::Series;
use crate::bench::results::NANOSECONDS;

/// Enough for the 99.9th percentile to be the third slowest.
const CALLS: usize = 2000;

struct Gnb {
    signer: *mut fgauth_signer,
    supplier: *mut fgauth_supplier,
    trust: Trust,
}

fn done(is_right: bool) -> Result<()> {
    let wrong =
        || Error::refused("it gave a wrong result").hint("this is a fault in fgauth: report it");
    if is_right { Ok(()) } else { Err(wrong()) }
}

impl Gnb {
    fn new(key: CellKey, trust: Trust) -> Result<Self> {
        let file = Issued::Key(key).to_file();
        let mut gnb = Self { signer: null_mut(), supplier: null_mut(), trust };
        // SAFETY: each pointer is to a value of ours, or is a handle that the library made.
        let statuses = unsafe {
            [
                fgauth_signer_new(CALLS, 0, &mut gnb.signer, &mut gnb.supplier),
                fgauth_supplier_load_keys(gnb.supplier, file.as_ptr(), file.len(), null_mut(), 0),
            ]
        };
        done(statuses == [fgauth_status::Ok; 2]).map(|()| gnb)
    }

    /// The median and the 99.9th percentile of new signatures for one SIB1, with the reading of
    /// the clock.
    fn round(&self, with_nonces: bool) -> Result<[f64; 2]> {
        if with_nonces {
            // SAFETY: as in `new`.
            let status = unsafe { fgauth_supplier_refill(self.supplier) };
            done(status == fgauth_status::Ok)?;
        }
        let air = fgauth_air { unix_ms: NOW.unix_millis(), ..fgauth_air::default() };
        let (sib1, mut out, mut result) =
            (unsigned(0), [0; FGAUTH_MAX_SIB1_BYTES], fgauth_signed::default());
        let mut nanos = Vec::with_capacity(CALLS);
        for call in 0..CALLS {
            // Each call is in another period than the last.
            let (from, to, frame) = (sib1.as_ptr(), out.as_mut_ptr(), (call % 2 * 16) as i32);
            let start = Instant::now();
            // SAFETY: as in `new`.
            let status = unsafe {
                fgauth_sign(self.signer, from, sib1.len(), &air, frame, to, out.len(), &mut result)
            };
            nanos.push(start.elapsed().as_nanos());
            done(status == fgauth_status::Ok && !result.repeated && result.slow != with_nonces)?;
        }
        done(verify(&out, &self.trust, NOW).is_ok())?;
        nanos.sort_unstable();
        Ok([CALLS / 2, CALLS - 1 - CALLS / 1000].map(|rank| nanos[rank] as f64))
    }
}

impl Drop for Gnb {
    fn drop(&mut self) {
        // SAFETY: the handles are null or the library's, and are used no more.
        unsafe {
            fgauth_signer_free(self.signer);
            fgauth_supplier_free(self.supplier);
        }
    }
}

/// The time from an anchor's bytes to the verdict on one SIB1, with nothing kept from before.
fn first_verification(anchor: &[u8], sib1: &[u8]) -> Result<f64> {
    let air = fgauth_air { unix_ms: NOW.unix_millis(), ..fgauth_air::default() };
    let (mut trust, mut verifier, mut judgement) = (null_mut(), null_mut(), Default::default());
    let start = Instant::now();
    // SAFETY: each pointer is to a value of ours, or is a handle that the library made.
    let statuses = unsafe {
        [
            fgauth_trust_new(&mut trust),
            fgauth_trust_add_anchor(trust, anchor.as_ptr(), anchor.len(), null_mut(), 0),
            fgauth_verifier_new(trust, FGAUTH_MIN_MEMORY, &mut verifier, null_mut(), 0),
            fgauth_verify(verifier, sib1.as_ptr(), sib1.len(), &air, &mut judgement, null_mut(), 0),
        ]
    };
    let nanos = start.elapsed().as_nanos();
    // SAFETY: the handles are null or the library's, and are used no more.
    unsafe {
        fgauth_verifier_free(verifier);
        fgauth_trust_free(trust);
    }
    done(statuses == [fgauth_status::Ok; 4]).map(|()| nanos as f64)
}

/// Gives nothing if `go_on`, which is asked before each round, says no.
pub(in crate::bench) fn measure(
    rounds: usize,
    mut go_on: impl FnMut() -> bool,
) -> Result<Option<Vec<Series>>> {
    let names = [
        "a nonce ready, median",
        "a nonce ready, p99.9",
        "no nonce, median",
        "no nonce, p99.9",
        "first verification, anchor for a card",
        "first verification, anchor as text",
    ];
    let mut series =
        names.map(|name| Series { name: name.into(), unit: NANOSECONDS, samples: Vec::new() });
    let (key, anchor, trust) = network();
    let signed = key.sign(&unsigned(0), NOW, &SignOptions::default()).expect("the key is our own");
    let (card, text) = (anchor.to_binary(), anchor.to_text());
    let gnb = Gnb::new(key, trust)?;
    for _ in 0..rounds {
        if !go_on() {
            return Ok(None);
        }
        let first =
            [first_verification(&card, &signed)?, first_verification(text.as_bytes(), &signed)?];
        let figures = [gnb.round(true)?, gnb.round(false)?, first];
        for (series, figure) in series.iter_mut().zip(figures.as_flattened()) {
            series.samples.push(*figure);
        }
    }
    Ok(Some(series.into()))
}
