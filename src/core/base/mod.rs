//! Errors, values and text, which everything else uses.

pub mod bounded;
pub mod document;
pub mod duration;
pub mod error;
pub mod hex;
pub mod secret;
pub mod text;
pub mod time;
