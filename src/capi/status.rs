//! What a call returns.

use std::ffi::{CStr, c_char, c_int};

use fgauth_core::sib1::SignError;

/// What a call returns. The numbers are fixed, and later releases may add more.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum fgauth_status {
    /// Done. From `fgauth_verify`, it means that the verdict is `valid`.
    Ok = 0,
    /// A pointer that is needed is null.
    NullArgument = 1,
    /// A number is out of range, or a MIB or PLMN is not one.
    BadArgument = 2,
    /// A buffer is too short.
    ShortBuffer = 3,
    /// Another call is using the handle. Nothing was done.
    Busy = 4,
    /// A fault in the library. Free the handle.
    Internal = 5,
    /// A file is damaged, forged or of another kind, or the files do not belong together.
    BadFile = 6,
    /// The trust has an older revocation list than the verifier has enforced, or none.
    OlderList = 7,
    /// The verdict is not `valid`.
    Rejected = 8,
    /// The SIB1 does not decode.
    Malformed = 9,
    /// The SIB1 names none of the keys' networks.
    OtherNetwork = 10,
    /// The SIB1 gives the key's networks two different cell identities.
    CellMismatch = 11,
    /// The SIB1's lateNonCriticalExtension holds something else than a signature.
    ForeignExtension = 12,
    /// The SIB1 has over 261 bytes, which leaves no room for a signature.
    TooLong = 13,
    /// The signer has no key for the cell.
    NoKey = 14,
    /// The cell's key has expired, or expires within the window.
    KeyExpired = 15,
    /// The cell's key expires more than 49 days after the time given.
    KeyTooEarly = 16,
    /// A frame number was given, and the window is under the 160 ms of a period.
    ShortWindow = 17,
}

/// In the order of their numbers.
const NAMES: [&CStr; fgauth_status::ShortWindow as usize + 1] = [
    c"ok",
    c"null-argument",
    c"bad-argument",
    c"short-buffer",
    c"busy",
    c"internal",
    c"bad-file",
    c"older-list",
    c"rejected",
    c"malformed",
    c"other-network",
    c"cell-mismatch",
    c"foreign-extension",
    c"too-long",
    c"no-key",
    c"key-expired",
    c"key-too-early",
    c"short-window",
];

/// The name of a status, such as "no-key", or "unknown". It lasts as long as the library.
#[unsafe(no_mangle)]
pub extern "C" fn fgauth_status_name(status: c_int) -> *const c_char {
    name_among(&NAMES, status)
}

pub(crate) fn name_among(names: &[&'static CStr], number: c_int) -> *const c_char {
    let name = usize::try_from(number).ok().and_then(|number| names.get(number));
    name.unwrap_or(&c"unknown").as_ptr()
}

impl From<SignError> for fgauth_status {
    fn from(why: SignError) -> Self {
        match why {
            SignError::Malformed(_) => Self::Malformed,
            SignError::OtherNetwork => Self::OtherNetwork,
            SignError::CellMismatch(_) => Self::CellMismatch,
            SignError::ForeignExtension => Self::ForeignExtension,
            SignError::TooLong(_) => Self::TooLong,
            SignError::NoKey(_) => Self::NoKey,
            SignError::KeyExpired { .. } => Self::KeyExpired,
            SignError::KeyTooEarly { .. } => Self::KeyTooEarly,
            SignError::ShortWindow { .. } => Self::ShortWindow,
            SignError::ShortBuffer(_) => Self::ShortBuffer,
            _ => Self::Internal,
        }
    }
}
