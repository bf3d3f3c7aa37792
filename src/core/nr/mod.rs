//! The names and encodings of 5G NR, with no word of signatures.

mod ids;
pub mod per;
mod radio;
mod sender;

pub use ids::{CellId, Plmn};
pub use radio::{Mib, Radio};
pub use sender::{Arrival, Sender};
