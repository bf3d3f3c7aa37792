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
pub(crate) mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use adder::Adder;
pub(crate) use batch::{Base, Combination};
pub(crate) use decode::decode_all;
pub(crate) use point::Projective;
pub(crate) use table::{Layout, Table};
