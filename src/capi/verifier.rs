//! For a UE.

use std::ffi::{CStr, c_char, c_int};
use std::ptr::null_mut;
use std::time::Duration;

use fgauth_core::Timestamp;
use fgauth_core::sib1::{Coverage, Verdict, Verifier, VerifyOptions};

use crate::edge::{self, Exclusive, Words, bytes, call, given};
use crate::status::name_among;
use crate::{fgauth_air, fgauth_status, fgauth_trust};

/// The lowest cap on a verifier's memory, in bytes.
pub const FGAUTH_MIN_MEMORY: usize = 65_536;
const _: () = assert!(FGAUTH_MIN_MEMORY == Verifier::MIN_MEMORY);

/// Judges SIB1s in the order of their arrival, and remembers which keys each cell has used.
pub struct fgauth_verifier(Exclusive<Verifier>);

/// The verdicts of `fgauth sib1 verify`. The numbers are fixed. Later releases may add more, and
/// only FGAUTH_VERDICT_VALID ever means that a SIB1 passed.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum fgauth_verdict {
    /// The call failed, and nothing was judged.
    #[default]
    Unchecked = 0,
    /// None of the others applies.
    Valid = 1,
    /// The message or its signature block does not decode.
    Malformed = 2,
    /// It has no signature block.
    Unsigned = 3,
    /// No trusted anchor has the block's key id and one of the message's networks.
    UnknownPkg = 4,
    /// The signature fails under every such anchor.
    BadSignature = 5,
    /// The key is for another cell than the message names.
    CellMismatch = 6,
    /// The PKG key or its endorsement has expired, or does so before the cell key.
    PkgExpired = 7,
    /// The cell key has expired.
    KeyExpired = 8,
    /// The cell key, its PKG key or its endorsement is revoked.
    Revoked = 9,
    /// It was signed later than it was received.
    Future = 10,
    /// Its window has passed: a replay or a relay.
    Stale = 11,
    /// The cell has been using a newer key for some time.
    Superseded = 12,
    /// The cell's MIB is not the one that was signed.
    MibMismatch = 13,
    /// The PCI or the frequency is not the one that was signed.
    RadioMismatch = 14,
    /// The message also names networks that the signer does not speak for.
    UnvouchedPlmn = 15,
    /// Its window is longer than `fgauth_verifier_set_max_window` allows.
    LongWindow = 16,
}

/// In the order of their numbers.
const NAMES: [&CStr; fgauth_verdict::LongWindow as usize + 1] = [
    c"unchecked",
    c"valid",
    c"malformed",
    c"unsigned",
    c"unknown-pkg",
    c"bad-signature",
    c"cell-mismatch",
    c"pkg-expired",
    c"key-expired",
    c"revoked",
    c"future",
    c"stale",
    c"superseded",
    c"mib-mismatch",
    c"radio-mismatch",
    c"unvouched-plmn",
    c"long-window",
];

/// The name of a verdict, such as "stale", or "unknown". It lasts as long as the library.
#[unsafe(no_mangle)]
pub extern "C" fn fgauth_verdict_name(verdict: c_int) -> *const c_char {
    name_among(&NAMES, verdict)
}

impl From<Verdict> for fgauth_verdict {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Valid => Self::Valid,
            Verdict::Malformed => Self::Malformed,
            Verdict::Unsigned => Self::Unsigned,
            Verdict::UnknownPkg => Self::UnknownPkg,
            Verdict::BadSignature => Self::BadSignature,
            Verdict::CellMismatch => Self::CellMismatch,
            Verdict::PkgExpired => Self::PkgExpired,
            Verdict::KeyExpired => Self::KeyExpired,
            Verdict::Revoked => Self::Revoked,
            Verdict::Future => Self::Future,
            Verdict::Stale => Self::Stale,
            Verdict::Superseded => Self::Superseded,
            Verdict::MibMismatch => Self::MibMismatch,
            Verdict::RadioMismatch => Self::RadioMismatch,
            Verdict::UnvouchedPlmn => Self::UnvouchedPlmn,
            Verdict::LongWindow => Self::LongWindow,
            _ => Self::Unchecked,
        }
    }
}

/// What `fgauth_verify` makes of a SIB1.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct fgauth_judgement {
    /// The first verdict that applies.
    pub verdict: fgauth_verdict,
    /// The key's sequence number if the signature is good, and otherwise 0.
    pub seq: u32,
    /// The cell whose key signed, if the signature is good. Otherwise it is the first cell that the
    /// message names, which anyone can claim.
    pub cell: u64,
    /// That cell's network, such as "001-01". If the message names no cell, this is empty.
    pub plmn: [c_char; 8],
    /// Whether the MIB was both signed and given, and matches. A SIB1 can be valid without that.
    pub mib_matched: bool,
    /// The same for the PCI and the frequency.
    pub radio_matched: bool,
}

/// Makes a verifier that believes a copy of `trust`.
///
/// Beside that trust it keeps no more than `max_memory` bytes, which is FGAUTH_MIN_MEMORY or more,
/// or 0 for its own bounds. With less it is slower, and follows the keys of fewer cells: one for
/// each 4 kB.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_verifier_new(
    trust: *mut fgauth_trust,
    max_memory: usize,
    verifier: *mut *mut fgauth_verifier,
    why: *mut c_char,
    why_size: usize,
) -> fgauth_status {
    call(|| {
        // SAFETY: the caller's contract.
        let (why, verifier, trust) = unsafe {
            (Words::new(why, why_size), edge::result(verifier, null_mut())?, given(trust)?)
        };
        if (1..FGAUTH_MIN_MEMORY).contains(&max_memory) {
            return Err(fgauth_status::BadArgument);
        }
        let mut options = VerifyOptions::default();
        options.memory = (max_memory > 0).then_some(max_memory);
        let made = Verifier::new(trust.build(&why)?, &options);
        *verifier = edge::handle(fgauth_verifier(Exclusive::new(made)));
        Ok(())
    })
}

/// Frees it, or does nothing with null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_verifier_free(verifier: *mut fgauth_verifier) {
    // SAFETY: the caller's contract.
    unsafe { edge::free(verifier) }
}

/// Believes a copy of `trust` from now on. What the verifier has seen of each cell's keys stays,
/// and so does every retirement of a PKG key. On an error nothing changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_verifier_set_trust(
    verifier: *mut fgauth_verifier,
    trust: *mut fgauth_trust,
    why: *mut c_char,
    why_size: usize,
) -> fgauth_status {
    call(|| {
        // SAFETY: the caller's contract.
        let (why, verifier, trust) =
            unsafe { (Words::new(why, why_size), given(verifier)?, given(trust)?) };
        let trust = trust.build(&why)?;
        let replaced = verifier.0.enter()?.replace_trust(trust);
        replaced.map_err(|error| why.fail(fgauth_status::OlderList, error))
    })
}

unsafe fn set(
    verifier: *mut fgauth_verifier,
    millis: u32,
    change: fn(&mut VerifyOptions, Duration),
) -> fgauth_status {
    call(|| {
        // SAFETY: the caller's contract.
        let verifier = unsafe { given(verifier) }?;
        change(verifier.0.enter()?.options_mut(), Duration::from_millis(millis.into()));
        Ok(())
    })
}

/// Sets how far the signer's clock and the verifier's may differ. It starts as 50 ms.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_verifier_set_skew(
    verifier: *mut fgauth_verifier,
    skew_ms: u32,
) -> fgauth_status {
    // SAFETY: the caller's contract.
    unsafe { set(verifier, skew_ms, |options, skew| options.skew = skew) }
}

/// Sets for how long a cell's older key is accepted once a newer one has been seen. It starts as 60 s.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_verifier_set_overlap(
    verifier: *mut fgauth_verifier,
    overlap_ms: u32,
) -> fgauth_status {
    // SAFETY: the caller's contract.
    unsafe { set(verifier, overlap_ms, |options, overlap| options.overlap = overlap) }
}

/// Sets the longest window that a signature may state. It starts as 65535 ms, which allows any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_verifier_set_max_window(
    verifier: *mut fgauth_verifier,
    window_ms: u32,
) -> fgauth_status {
    // SAFETY: the caller's contract.
    unsafe { set(verifier, window_ms, |options, most| options.max_window = Some(most)) }
}

/// Counts what is amiss with the trust at this time, such as a revocation list that is overdue or
/// an endorsement that is ignored, and gives a line of `why` to each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_verifier_warnings(
    verifier: *mut fgauth_verifier,
    unix_ms: i64,
    count: *mut usize,
    why: *mut c_char,
    why_size: usize,
) -> fgauth_status {
    call(|| {
        // SAFETY: the caller's contract.
        let (why, count, verifier) =
            unsafe { (Words::new(why, why_size), edge::result(count, 0)?, given(verifier)?) };
        let verifier = verifier.0.enter()?;
        let mut warnings = verifier.trust().warnings().to_vec();
        warnings.extend(verifier.trust().overdue(Timestamp::from_unix_millis(unix_ms)));
        *count = warnings.len();
        why.say(&warnings.join("\n"));
        Ok(())
    })
}

/// Judges a transport block that holds a SIB1 and any padding, and was received as `air` says.
///
/// It returns FGAUTH_STATUS_OK only if the verdict is `valid`. For any other verdict it returns
/// FGAUTH_STATUS_REJECTED, with the reason in `why`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_verify(
    verifier: *mut fgauth_verifier,
    block: *const u8,
    block_length: usize,
    air: *const fgauth_air,
    judgement: *mut fgauth_judgement,
    why: *mut c_char,
    why_size: usize,
) -> fgauth_status {
    call(|| {
        // SAFETY: the caller's contract.
        let (why, result, verifier, block, air) = unsafe {
            let why = Words::new(why, why_size);
            let result = edge::result(judgement, fgauth_judgement::default())?;
            (why, result, given(verifier)?, bytes(block, block_length)?, given(air)?)
        };
        let (now, mib, radio) = air.read()?;
        let judged = verifier.0.enter()?.verify(block, mib, radio, now);
        if let Some((plmn, cell)) = judged.plmn().zip(judged.cell()) {
            result.cell = cell.value();
            for (place, byte) in result.plmn.iter_mut().zip(plmn.to_string().bytes()) {
                *place = byte as c_char;
            }
        }
        result.seq = judged.seq().unwrap_or(0);
        result.mib_matched = judged.mib() == Coverage::Matched;
        result.radio_matched = judged.radio() == Coverage::Matched;
        result.verdict = judged.verdict().into();
        match judged.reason() {
            None => Ok(()),
            Some(reason) => Err(why.fail(fgauth_status::Rejected, reason)),
        }
    })
}
