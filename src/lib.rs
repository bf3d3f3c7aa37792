//! Authentication of 5G base stations, and the library behind the `fgauth` command.
//!
//! - [`e2ibs`] is the identity-based signature scheme, on the FourQ curve.
//! - [`sib1`] puts those signatures into the SIB1 broadcast and judges them.
//! - [`suci`] conceals and deconceals subscriber identities.
//! - [`hors`] is the TVPD-HORS one-time signature, and the security of its parameters.
//! - [`pdcp`] ciphers and protects user-plane packets.
//!
//! These modules do no I/O and read no clock: bytes and time arrive as arguments.

#![cfg_attr(
    not(feature = "bench"),
    allow(dead_code, reason = "some variants serve benchmarks alone")
)]

pub mod e2ibs;
pub mod hors;
pub mod pdcp;
pub mod sib1;
pub mod suci;

#[cfg(any(test, feature = "_fuzz"))]
#[doc(hidden)]
pub mod fuzz;

#[cfg(feature = "bench")]
mod bench;
mod bounded;
mod capture;
mod celltable;
mod cli;
mod document;
mod error;
mod files;
mod fourq;
mod parallel;
mod pkg;
mod secret;
mod source;
mod survey;
mod synth;
mod text;
mod time;
mod values;
mod vectors;

#[doc(hidden)]
pub use cli::main;
pub use error::Error;
pub use time::Timestamp;
pub use values::ParseError;

#[cfg(test)]
#[path = "../tests/common/shared.rs"]
mod shared;
