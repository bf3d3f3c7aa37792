//! What a UE believes.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

use fgauth_core::error::Error;
use fgauth_core::nr::Plmn;
use fgauth_core::sib1::{Trust, TrustBuilder};

use crate::edge::{self, Exclusive, Result, Words, bytes, call, given};
use crate::fgauth_status;

/// Collects anchors, endorsements and revocation lists, in any order. A verifier takes a copy, so
/// this can be added to and handed over again, or freed.
pub struct fgauth_trust(Exclusive<(TrustBuilder, Option<Plmn>)>);

impl fgauth_trust {
    pub(crate) fn build(&self, why: &Words) -> Result<Trust> {
        let (builder, subscriber) = &*self.0.enter()?;
        let mut trust = builder.build().map_err(|error| why.fail(fgauth_status::BadFile, error))?;
        if let Some(plmn) = subscriber {
            trust.subscribe_to(*plmn);
        }
        Ok(trust)
    }
}

/// Starts with nothing trusted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_trust_new(trust: *mut *mut fgauth_trust) -> fgauth_status {
    call(|| {
        // SAFETY: the caller's contract.
        let trust = unsafe { edge::result(trust, null_mut()) }?;
        *trust = edge::handle(fgauth_trust(Exclusive::new(Default::default())));
        Ok(())
    })
}

/// Frees it, or does nothing with null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_trust_free(trust: *mut fgauth_trust) {
    // SAFETY: the caller's contract.
    unsafe { edge::free(trust) }
}

type Add =
    for<'b> fn(&'b mut TrustBuilder, &[u8]) -> std::result::Result<&'b mut TrustBuilder, Error>;

unsafe fn add(
    trust: *mut fgauth_trust,
    how: Add,
    file: (*const u8, usize),
    why: (*mut c_char, usize),
) -> fgauth_status {
    call(|| {
        // SAFETY: the caller's contract.
        let (why, trust, file) =
            unsafe { (Words::new(why.0, why.1), given(trust)?, bytes(file.0, file.1)?) };
        match how(&mut trust.0.enter()?.0, file) {
            Ok(_) => Ok(()),
            Err(error) => Err(why.fail(fgauth_status::BadFile, error)),
        }
    })
}

/// Trusts an anchor from `fgauth pkg export`, as text or for a card. It also takes an endorsement
/// from `fgauth pkg endorse`, which counts if its author's anchor is trusted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_trust_add_anchor(
    trust: *mut fgauth_trust,
    file: *const u8,
    file_length: usize,
    why: *mut c_char,
    why_size: usize,
) -> fgauth_status {
    // SAFETY: the caller's contract.
    unsafe { add(trust, TrustBuilder::trust, (file, file_length), (why, why_size)) }
}

/// Takes the newer anchor of an endorsed partner. It is trusted only as far as it is endorsed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_trust_add_partner(
    trust: *mut fgauth_trust,
    file: *const u8,
    file_length: usize,
    why: *mut c_char,
    why_size: usize,
) -> fgauth_status {
    // SAFETY: the caller's contract.
    unsafe { add(trust, TrustBuilder::partner, (file, file_length), (why, why_size)) }
}

/// Takes a list from `fgauth pkg revocations`. Of each PKG's lists it keeps the highest numbered.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_trust_add_revocations(
    trust: *mut fgauth_trust,
    file: *const u8,
    file_length: usize,
    why: *mut c_char,
    why_size: usize,
) -> fgauth_status {
    // SAFETY: the caller's contract.
    unsafe { add(trust, TrustBuilder::revocations, (file, file_length), (why, why_size)) }
}

/// Judges as a subscriber of one network, such as "001-01". A cell that other operators share is
/// then judged by this network's entry alone, and one that does not name it is never valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_trust_subscribe(
    trust: *mut fgauth_trust,
    plmn: *const c_char,
) -> fgauth_status {
    call(|| {
        // SAFETY: the caller's contract, by which a string ends with a zero.
        let (trust, plmn) = unsafe { (given(trust)?, given(plmn).map(|_| CStr::from_ptr(plmn))?) };
        let plmn = plmn.to_string_lossy().parse().map_err(|_| fgauth_status::BadArgument)?;
        trust.0.enter()?.1 = Some(plmn);
        Ok(())
    })
}
