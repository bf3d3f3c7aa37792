//! The part of fgauth that links into a gNB or a UE. It has no files, clock or threads.
//!
//! Depend on `fgauth`, which names the public items and pins this crate's version. This crate
//! promises nothing of its own.

#![allow(missing_docs, reason = "most items are public to the workspace alone")]

mod base;
pub mod e2ibs;
pub mod fourq;
pub mod nr;
pub mod sib1;

pub use base::time::Timestamp;
pub use base::{bounded, document, duration, error, hex, secret, text};

#[cfg(test)]
#[path = "../../tests/common/processor.rs"]
mod processor;
#[cfg(test)]
#[path = "../../tests/common/shared.rs"]
mod shared;
