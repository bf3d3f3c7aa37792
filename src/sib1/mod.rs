//! Signatures in SIB1, the broadcast that names a 5G cell.

mod ids;

pub use ids::{CellId, Plmn};
