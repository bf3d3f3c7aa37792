//! The C library's call that signs. Each call is timed alone, since a slot thread cares about the
//! slowest.

#![allow(unsafe_code, reason = "it calls the C interface")]

use std::ptr::null_mut;
use std::time::Instant;

use fgauth_capi::*;
use fgauth_core::error::{Error, Result};
use fgauth_core::sib1::keyfile::Issued;
use fgauth_core::sib1::{Trust, verify};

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
    fn new() -> Result<Self> {
        let (key, trust) = network();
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

/// Gives nothing if `go_on`, which is asked before each round, says no.
pub(in crate::bench) fn measure(
    rounds: usize,
    mut go_on: impl FnMut() -> bool,
) -> Result<Option<Vec<Series>>> {
    let names =
        ["a nonce ready, median", "a nonce ready, p99.9", "no nonce, median", "no nonce, p99.9"];
    let mut series =
        names.map(|name| Series { name: name.into(), unit: NANOSECONDS, samples: Vec::new() });
    let gnb = Gnb::new()?;
    for _ in 0..rounds {
        if !go_on() {
            return Ok(None);
        }
        let figures = [gnb.round(true)?, gnb.round(false)?];
        for (series, figure) in series.iter_mut().zip(figures.as_flattened()) {
            series.samples.push(*figure);
        }
    }
    Ok(Some(series.into()))
}
