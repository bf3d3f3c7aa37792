//! The packed encoding rules (ITU-T X.691), as far as our messages need them.
//!
//! A table in the [`notation`] describes a type. [`decode`] reads a [`Value`] by it, and a
//! [`Walker`] steps over one with no allocation, by a [`plan`] that the compiler makes of it.

mod bits;
mod decode;
mod difference;
pub mod notation;
pub mod plan;
mod value;
mod walk;

pub use bits::{BitReader, BitWriter, Flaw};
pub use decode::{Damage, decode};
pub use difference::{Difference, differences};
pub use value::{Extension, UNKNOWN, Value};
pub use walk::{Note, Notes, Walker};
