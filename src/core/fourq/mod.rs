//! The FourQ curve.
//!
//! [`Scalar`] and [`Point`] are FourQlib's arithmetic, and every operation on a secret goes
//! through them. [`vartime`] is our own, for public values only.

mod ffi;
mod point;
mod scalar;
pub mod vartime;

pub use point::Point;
pub use scalar::{Multiplier, Scalar};
