//! The FourQ curve.
//!
//! [`Scalar`] and [`Point`] are FourQlib's arithmetic, and every operation on a secret goes
//! through them.

mod ffi;
mod point;
mod scalar;

pub(crate) use point::Point;
pub(crate) use scalar::{Multiplier, Scalar};
