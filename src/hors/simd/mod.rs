//! Kernels for x86-64, chosen at run time. Each has a portable twin that it is tested against.
//!
//! Each declines, with `None` or `false`, where the CPU lacks its instructions.

#![allow(unsafe_code, reason = "code for a CPU feature is called once the feature is found")]

#[cfg(target_arch = "x86_64")]
mod city;
#[cfg(target_arch = "x86_64")]
mod probe;
#[cfg(target_arch = "x86_64")]
mod sha;

#[cfg(not(target_arch = "x86_64"))]
pub(super) use absent::*;
#[cfg(target_arch = "x86_64")]
pub(super) use city::city256;
#[cfg(target_arch = "x86_64")]
pub(super) use probe::Prober;
#[cfg(target_arch = "x86_64")]
pub(super) use sha::sha256;

#[cfg(not(target_arch = "x86_64"))]
mod absent {
    use crate::hors::oneway::{BATCH, Image};

    pub fn city256(_: &[[u8; 64]; BATCH], _: usize, _: &mut [Image]) -> bool {
        false
    }

    pub fn sha256(_: &[[u8; 64]], _: &mut [Image]) -> bool {
        false
    }

    #[derive(Clone, PartialEq)]
    pub enum Prober {}

    impl Prober {
        pub fn new(_: &[u32], _: u32) -> Option<Self> {
            None
        }

        pub fn probes(&self, _: &[Image; BATCH], _: &mut [[u32; BATCH]]) {}

        pub fn holds(&self, _: &[Image; BATCH], _: &[u8]) -> Option<bool> {
            None
        }
    }
}
