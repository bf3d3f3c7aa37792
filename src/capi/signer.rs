//! For a gNB.

use std::ffi::c_char;
use std::ptr::null_mut;
use std::time::Duration;

use fgauth_core::sib1::{CellKey, SignError, SignOptions, Signer, Supplier};

use crate::edge::{self, Exclusive, Words, bytes, call, given};
use crate::{fgauth_air, fgauth_status};

/// The most bytes that a signed SIB1 has.
pub const FGAUTH_MAX_SIB1_BYTES: usize = 372;
/// The most nonces that a signer can hold. Each takes 96 bytes.
pub const FGAUTH_MAX_NONCES: usize = 1_048_576;
/// In place of a frame number: each call makes a new signature.
pub const FGAUTH_NO_FRAME: i32 = -1;

const FRAME_NUMBERS: std::ops::Range<i32> = 0..1024;
const _: () = assert!(FGAUTH_MAX_SIB1_BYTES == Signer::MAX_BYTES);

/// Signs, in the thread that cannot wait. One serves up to 32 cells.
pub struct fgauth_signer {
    signer: Exclusive<Signer>,
    window: Option<Duration>,
}

/// Brings a signer its keys and its nonces, in any other thread.
pub struct fgauth_supplier(Exclusive<Supplier>);

/// What `fgauth_sign` has written.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct fgauth_signed {
    /// How many bytes. With FGAUTH_STATUS_SHORT_BUFFER, how many it needs.
    pub length: usize,
    /// When the key expires, in Unix milliseconds. It signs until one window before that. This is
    /// also set with FGAUTH_STATUS_KEY_EXPIRED and FGAUTH_STATUS_KEY_TOO_EARLY.
    pub key_expiry_ms: i64,
    /// The key's sequence number.
    pub seq: u32,
    /// Whether these are the bytes that an earlier call gave in this period.
    pub repeated: bool,
    /// Whether the call had to make its own nonce, since none was ready.
    pub slow: bool,
}

/// Makes a signer with no key yet and room for `nonces` nonces, and its supplier.
///
/// A signature holds for `window_ms`. With 0, that is the key file's window, or else 200 ms.
/// The two handles may be freed in either order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_signer_new(
    nonces: usize,
    window_ms: u32,
    signer: *mut *mut fgauth_signer,
    supplier: *mut *mut fgauth_supplier,
) -> fgauth_status {
    call(|| {
        // SAFETY: the caller's contract.
        let places =
            unsafe { (edge::result(signer, null_mut()), edge::result(supplier, null_mut())) };
        let (signer, supplier) = (places.0?, places.1?);
        if nonces > FGAUTH_MAX_NONCES || window_ms > u16::MAX.into() {
            return Err(fgauth_status::BadArgument);
        }
        let window = (window_ms > 0).then(|| Duration::from_millis(window_ms.into()));
        let made = Signer::new(nonces);
        *signer = edge::handle(fgauth_signer { signer: Exclusive::new(made.0), window });
        *supplier = edge::handle(fgauth_supplier(Exclusive::new(made.1)));
        Ok(())
    })
}

/// Frees a signer, or does nothing with null. Keys and nonces are wiped once its supplier is freed too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_signer_free(signer: *mut fgauth_signer) {
    // SAFETY: the caller's contract.
    unsafe { edge::free(signer) }
}

/// Frees a supplier, or does nothing with null. Its signer goes on with what it has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_supplier_free(supplier: *mut fgauth_supplier) {
    // SAFETY: the caller's contract.
    unsafe { edge::free(supplier) }
}

/// Reads a file from `fgauth key extract`, and puts its keys in the place of all that their cells
/// had. Other cells keep theirs, and on an error nothing changes. Wipe `file` afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_supplier_load_keys(
    supplier: *mut fgauth_supplier,
    file: *const u8,
    file_length: usize,
    why: *mut c_char,
    why_size: usize,
) -> fgauth_status {
    call(|| {
        // SAFETY: the caller's contract.
        let (why, supplier, file) =
            unsafe { (Words::new(why, why_size), given(supplier)?, bytes(file, file_length)?) };
        let keys =
            CellKey::parse_file(file).map_err(|error| why.fail(fgauth_status::BadFile, error))?;
        supplier.0.enter()?.load_keys(keys);
        Ok(())
    })
}

/// Makes nonces until the signer's stock is full. They serve any key, and each takes about as long
/// as a whole signature. A cell spends one each 160 ms.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_supplier_refill(supplier: *mut fgauth_supplier) -> fgauth_status {
    call(|| {
        // SAFETY: the caller's contract.
        unsafe { given(supplier) }?.0.enter()?.refill();
        Ok(())
    })
}

/// Tells how many bytes a SIB1 will have once it is signed, so that its grant can be sized. It
/// needs no key. `sib1` is a BCCH-DL-SCH-Message, in UPER.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_signed_length(
    sib1: *const u8,
    sib1_length: usize,
    signed_length: *mut usize,
) -> fgauth_status {
    call(|| {
        // SAFETY: the caller's contract.
        let (length, sib1) =
            unsafe { (edge::result(signed_length, 0)?, bytes(sib1, sib1_length)?) };
        *length = Signer::signed_length(sib1)?;
        Ok(())
    })
}

/// Signs a BCCH-DL-SCH-Message for sending as `air` says, into `out`, which may overlap it.
///
/// It allocates nothing, waits for nothing and makes no system call, whatever it returns. With no
/// nonce ready it still signs, more slowly. On an error `out` is untouched.
///
/// The signature covers the MIB and the radio if `air` has them; the radio falls back on the key
/// file's. `frame` is the system frame number, up to 1023. The same SIB1, MIB and radio give the
/// same bytes through each run of 16 frames, even across a change of key, so that a phone can
/// combine the repeats. Only a signature whose window has passed is replaced sooner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fgauth_sign(
    signer: *mut fgauth_signer,
    sib1: *const u8,
    sib1_length: usize,
    air: *const fgauth_air,
    frame: i32,
    out: *mut u8,
    out_size: usize,
    result: *mut fgauth_signed,
) -> fgauth_status {
    call(|| {
        // SAFETY: the caller's contract.
        let (result, handle, sib1, air) = unsafe {
            let result = edge::result(result, fgauth_signed::default())?;
            (result, given(signer)?, bytes(sib1, sib1_length)?, given(air)?)
        };
        if out.is_null() {
            return Err(fgauth_status::NullArgument);
        }
        if frame != FGAUTH_NO_FRAME && !FRAME_NUMBERS.contains(&frame) {
            return Err(fgauth_status::BadArgument);
        }
        let (at, mib, radio) = air.read()?;
        let options = SignOptions::new(mib, radio, handle.window);
        let mut ours = [0; FGAUTH_MAX_SIB1_BYTES];
        let room = &mut ours[..out_size.min(FGAUTH_MAX_SIB1_BYTES)];
        let signed = handle.signer.enter()?.sign(sib1, at, frame.try_into().ok(), &options, room);
        let signed = signed.inspect_err(|why| match why {
            SignError::ShortBuffer(needed) => result.length = *needed,
            SignError::KeyExpired { expiry, .. } | SignError::KeyTooEarly { expiry, .. } => {
                result.key_expiry_ms = expiry.unix_millis();
            }
            _ => {}
        })?;
        // SAFETY: `out` has `out_size` bytes, the signed ones fit them, and `sib1` is read no more.
        unsafe { out.copy_from(ours.as_ptr(), signed.length) };
        *result = fgauth_signed {
            length: signed.length,
            key_expiry_ms: signed.key_expiry.unix_millis(),
            seq: signed.seq,
            repeated: signed.repeated,
            slow: signed.slow,
        };
        Ok(())
    })
}
