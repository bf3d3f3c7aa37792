//! Our own arithmetic for s·G + h·X. Its timing depends on its inputs, so they must be public.
//!
//! A multiple of a point that has a [`Table`] is a sum of a few of its entries. Any other multiple
//! comes from the doublings of `ladder`.
//!
//! Each step is written once, for any `Field`: one element in 64-bit words, or several in the lanes
//! of vector registers. A [`Unit`] is all the steps, compiled for one of these. Every lane works out
//! its own point exactly, so no signature's verdict depends on the others in its batch.

mod batch;
mod decode;
mod digits;
mod field;
mod ladder;
#[cfg(any(target_arch = "x86_64", test))]
mod lanes;
mod normalize;
mod pages;
mod point;
mod table;
#[cfg(test)]
pub mod tests;
mod unit;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use batch::{Base, Combination};
pub use point::{Addend, Projective};
pub use table::{Layout, Table};
pub use unit::Unit;
