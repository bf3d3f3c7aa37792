//! Unaligned PER (ITU-T X.691), as far as SIB1 needs it.

mod bits;
pub(super) mod schema;
mod walk;

pub(crate) use bits::{BitReader, BitWriter, Flaw};
pub(super) use walk::{Field, Note, Notes, Type, Walker};
