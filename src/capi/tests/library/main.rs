//! The library, called as C calls it. `.ci/capi` tries the installed files from C itself.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "every call is foreign")]

mod heap;
mod network;
#[path = "../../../../tests/common/shared.rs"]
mod shared;
mod signing;
mod slot_thread;
mod verifying;
