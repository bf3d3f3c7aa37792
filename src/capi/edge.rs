//! What every call does at the edge: it checks pointers, and lets no panic through.
//!
//! A pointer from C is null or valid for its type and length. That is each `unsafe fn`'s contract.

use std::ffi::c_char;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, TryLockError};

use crate::fgauth_status;

pub(crate) type Result<T = ()> = std::result::Result<T, fgauth_status>;

pub(crate) fn call(body: impl FnOnce() -> Result) -> fgauth_status {
    // A handle that was in use during a panic is poisoned, and refuses every later call.
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => fgauth_status::Ok,
        Ok(Err(status)) => status,
        Err(_) => fgauth_status::Internal,
    }
}

/// The inside of a handle. Nothing ever waits for it: a call that overlaps another is refused,
/// since two threads in one signer could spend one nonce twice.
pub(crate) struct Exclusive<T>(Mutex<T>);

impl<T> Exclusive<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn enter(&self) -> Result<MutexGuard<'_, T>> {
        self.0.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => fgauth_status::Busy,
            TryLockError::Poisoned(_) => fgauth_status::Internal,
        })
    }
}

pub(crate) unsafe fn given<'a, T>(pointer: *const T) -> Result<&'a T> {
    // SAFETY: the caller's contract.
    unsafe { pointer.as_ref() }.ok_or(fgauth_status::NullArgument)
}

pub(crate) unsafe fn bytes<'a>(start: *const u8, length: usize) -> Result<&'a [u8]> {
    if start.is_null() {
        return Err(fgauth_status::NullArgument);
    }
    // An error's -1, passed on as a length.
    if isize::try_from(length).is_err() {
        return Err(fgauth_status::BadArgument);
    }
    // SAFETY: the caller's contract.
    Ok(unsafe { std::slice::from_raw_parts(start, length) })
}

/// A place for a result. It gets `empty` at once, so that no failure leaves it unset.
pub(crate) unsafe fn result<'a, T>(place: *mut T, empty: T) -> Result<&'a mut T> {
    if place.is_null() {
        return Err(fgauth_status::NullArgument);
    }
    // SAFETY: the caller's contract, and the write initialises it.
    unsafe {
        place.write(empty);
        Ok(&mut *place)
    }
}

pub(crate) fn handle<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

pub(crate) unsafe fn free<T>(handle: *mut T) {
    if !handle.is_null() {
        // SAFETY: `handle` made it, and the caller is done with it.
        let value = unsafe { Box::from_raw(handle) };
        let _ = catch_unwind(AssertUnwindSafe(|| drop(value)));
    }
}

/// The caller's buffer for words, which may be absent. It always holds a string.
pub(crate) struct Words(*mut u8, usize);

impl Words {
    pub unsafe fn new(start: *mut c_char, size: usize) -> Self {
        let words = Self(start.cast(), if start.is_null() { 0 } else { size });
        words.say("");
        words
    }

    /// Writes as much of `text` as fits, in whole characters.
    pub fn say(&self, text: &str) {
        let Some(room) = self.1.checked_sub(1) else { return };
        let length = (0..=room.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
        // SAFETY: `new` was promised this many bytes, and `length` is less.
        unsafe {
            self.0.copy_from(text.as_ptr(), length);
            self.0.add(length).write(0);
        }
    }

    pub fn fail(&self, status: fgauth_status, why: impl Display) -> fgauth_status {
        self.say(&why.to_string());
        status
    }
}
