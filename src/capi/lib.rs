//! libfgauth: the signer and verifier of `fgauth-core`, behind a C interface.
//!
//! `fgauth.h` is generated from this crate, and is what is promised. Rust callers use `fgauth`.

#![allow(unsafe_code, reason = "this is the foreign function interface")]
#![allow(non_camel_case_types, reason = "the types have their C names")]
#![allow(clippy::missing_safety_doc, reason = "the header states one rule for every pointer")]

mod air;
mod edge;
mod signer;
mod status;
mod trust;
mod verifier;

pub use self::air::*;
pub use self::signer::*;
pub use self::status::*;
pub use self::trust::*;
pub use self::verifier::*;
