//! Our own arithmetic for s·G + h·X. Its timing depends on its inputs, so they must be public.
//!
//! A multiple of a point that has a [`Table`] is a sum of a few of its entries, which an [`Adder`]
//! adds up. Any other multiple comes from the doublings of `ladder`.

mod adder;
mod batch;
mod decode;
mod field;
#[cfg(target_arch = "x86_64")]
mod fma;
#[cfg(any(target_arch = "x86_64", test))]
mod ifma;
mod ladder;
#[cfg(any(target_arch = "x86_64", test))]
mod lockstep;
mod pages;
mod point;
mod table;
#[cfg(test)]
pub mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use adder::Adder;
pub use batch::{Base, Combination};
pub use decode::decode_all;
pub use point::Projective;
pub use table::{Layout, Table};
