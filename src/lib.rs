//! Authentication of 5G base stations, and the library behind the `fgauth` command.
//!
//! - [`e2ibs`] is the identity-based signature scheme, on the FourQ curve.
//! - [`sib1`] puts those signatures into the SIB1 broadcast and judges them.
//!
//! These modules do no I/O and read no clock: bytes and time arrive as arguments.

pub mod e2ibs;
pub mod sib1;
pub mod pdcp;

mod bench;
mod capture;
mod cli;
mod error;
mod files;
mod fourq;
mod parallel;
mod secret;
mod source;
mod text;
mod time;
mod values;

pub use time::Timestamp;
pub use values::ParseError;
#[doc(hidden)]
pub use {bench::run as run_benchmarks, cli::main};

#[cfg(test)]
#[path = "../tests/common/shared.rs"]
mod shared;
