//! The packed encoding rules (ITU-T X.691), as far as our messages need them.

mod bits;
mod walk;

pub use bits::{BitReader, BitWriter, Flaw};
pub use walk::{Field, Note, Notes, Type, Walker};
