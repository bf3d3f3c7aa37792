//! Kernels for x86-64 with AVX2, AES-NI and PCLMULQDQ. No branch or address depends on a secret.

#![allow(unsafe_code, reason = "instructions that not every x86-64 processor has")]

mod aes;
mod aes512;
mod clmul;
mod clmul512;
mod snow3g;
pub(crate) mod vector;
mod zuc;

use super::Kernels;
use super::aes::{AesKernel, Block, Stitch};
use super::stream::Keystream;
use crate::pdcp::Key;

/// Proof that the processor has those three extensions.
///
/// The kernels' own types are proof as well, since only code that uses them can make one.
#[derive(Clone, Copy)]
pub(crate) struct Avx2 {
    /// How many AES blocks it encrypts at once: 1, 2 with VAES, or 4 with AVX-512 and VPCLMULQDQ
    /// as well.
    blocks: u8,
}

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let usable = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("aes")
            && is_x86_feature_detected!("pclmulqdq");
        let wide = is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("vpclmulqdq");
        let blocks = match (is_x86_feature_detected!("vaes"), wide) {
            (false, _) => 1,
            (true, false) => 2,
            (true, true) => 4,
        };
        usable.then_some(Self { blocks })
    }

    /// The kernels of a processor that encrypts at most so many blocks at once.
    #[cfg(test)]
    pub fn narrowed(self, blocks: u8) -> Self {
        Self { blocks: self.blocks.min(blocks) }
    }
}

impl Kernels for Avx2 {
    type Snow3g = snow3g::Snow3g;
    type Zuc = zuc::Zuc;
    type Aes = aes::Aes;

    fn snow3g(self, key: &Key, iv: &[u8; 16]) -> Self::Snow3g {
        // SAFETY: `self` proves the extensions.
        unsafe { snow3g::Snow3g::new(key, iv) }
    }

    fn zuc(self, key: &Key, iv: &[u8; 16]) -> Self::Zuc {
        // SAFETY: `self` proves the extensions.
        let [generator] = unsafe { zuc::start([(key, iv)]) };
        generator
    }

    fn zuc_both(self, inputs: [(&Key, &[u8; 16]); 2]) -> [Self::Zuc; 2] {
        // SAFETY: `self` proves the extensions.
        unsafe { zuc::start(inputs) }
    }

    fn aes(self, key: &Key) -> Self::Aes {
        // SAFETY: `self` proves the extensions.
        unsafe { aes::Aes::new(self, key) }
    }

    fn fill_both(self, generators: [&mut Self::Zuc; 2], chunks: [&mut [u32]; 2]) {
        // SAFETY: `self` proves the extensions.
        unsafe { zuc::generate(generators, chunks) }
    }

    fn horner(self, sum: u64, point: u64, blocks: &[[u8; 8]]) -> u64 {
        if self.blocks == 4 && blocks.len() >= clmul512::LEAST_BLOCKS {
            // SAFETY: `self` proves the extensions, and VPCLMULQDQ and AVX-512 were detected.
            unsafe { clmul512::horner(sum, point, blocks) }
        } else {
            // SAFETY: `self` proves the extensions.
            unsafe { clmul::horner(sum, point, blocks) }
        }
    }

    fn sum_windows(self, keystream: &[u32], message: &[[u8; 4]]) -> u32 {
        // SAFETY: `self` proves the extensions.
        unsafe { clmul::sum_windows(keystream, message) }
    }
}

impl Keystream for snow3g::Snow3g {
    fn fill(&mut self, words: &mut [u32]) {
        // SAFETY: `self` proves the extensions.
        unsafe { self.generate(words) }
    }
}

impl Keystream for zuc::Zuc {
    fn fill(&mut self, words: &mut [u32]) {
        // SAFETY: `self` proves the extensions.
        unsafe { zuc::generate([self], [words]) }
    }
}

impl AesKernel for aes::Aes {
    fn ctr(&self, prefix: [u8; 8], first: u64, data: &mut [u8]) {
        if self.processor.blocks == 4 && data.len() > 256 {
            // SAFETY: `self` proves the extensions, and VAES and AVX-512 were detected.
            unsafe { self.ctr_512(prefix, first, data) }
        } else if self.processor.blocks > 1 && data.len() > 64 {
            // SAFETY: `self` proves the extensions, and VAES was detected.
            unsafe { self.ctr_wide(prefix, first, data) }
        } else {
            // SAFETY: `self` proves the extensions.
            unsafe { self.ctr_narrow(prefix, first, data) }
        }
    }

    fn cbc(&self, input: Block, blocks: &[Block]) -> Block {
        // SAFETY: `self` proves the extensions.
        unsafe { self.chain(input, blocks) }
    }

    fn cbc_and_ctr(&self, cipher: &Self, input: Block, stitch: Stitch<'_>) -> Block {
        // SAFETY: `self` proves the extensions.
        unsafe { self.chain_and_count(cipher, input, stitch) }
    }
}
