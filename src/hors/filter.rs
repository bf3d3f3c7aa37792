//! Where an image lands in a one-hash Bloom filter, found with no division.
//!
//! The image is cut into 32-bit limbs, and x mod n is the sum of limb(i) * (2^(32i) mod n), mod n.
//! With at most 8 limbs and n under 2^18 that sum stays under 2^53, so doubles hold every step
//! exactly, and they multiply several lanes at a time on every target.

use super::oneway::{BATCH, Image};
use super::simd::Prober;

/// Added to a double of less than 2^51, it rounds it to an integer, left in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

#[derive(Clone, PartialEq)]
struct Partition {
    /// 2^(32i) modulo the size.
    weights: [f64; 8],
    inverse: f64,
    size: u32,
    /// The number of its first bit.
    start: u32,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Filter {
    partitions: Vec<Partition>,
    limbs: u32,
    /// A quicker way, if this CPU and these sizes have one.
    prober: Option<Prober>,
}

impl Filter {
    /// A filter with partitions of these `sizes`, for images of `image_bits`.
    pub(super) fn new(sizes: &[u32], image_bits: u32) -> Self {
        let partitions = sizes.iter().scan(0, |next, &size| {
            let weight = |limb| (0..limb).fold(1, |w, _| (w << 32) % u64::from(size)) as f64;
            Some(Partition {
                weights: std::array::from_fn(weight),
                inverse: 1.0 / f64::from(size),
                size,
                start: std::mem::replace(next, *next + size),
            })
        });
        Self {
            partitions: partitions.collect(),
            limbs: image_bits / 32,
            prober: Prober::new(sizes, image_bits),
        }
    }

    #[cfg(test)]
    pub(super) fn portable(self) -> Self {
        Self { prober: None, ..self }
    }

    /// The size of each partition in bits.
    pub fn sizes(&self) -> Vec<u32> {
        self.partitions.iter().map(|partition| partition.size).collect()
    }

    pub fn p(&self) -> u32 {
        self.partitions.len() as u32
    }

    pub fn bits(&self) -> u32 {
        self.partitions.last().map_or(0, |last| last.start + last.size)
    }

    /// For each partition, the number of the bit that each of `images` selects.
    pub(super) fn probes(&self, images: &[Image; BATCH]) -> Vec<u32> {
        let mut probes = vec![[0; BATCH]; self.partitions.len()];
        match (&self.prober, self.limbs) {
            (Some(prober), _) => prober.probes(images, &mut probes),
            (None, ..=2) => reduce::<2>(&self.partitions, images, &mut probes),
            (None, 3..=4) => reduce::<4>(&self.partitions, images, &mut probes),
            (None, _) => reduce::<8>(&self.partitions, images, &mut probes),
        }
        probes.into_flattened()
    }

    /// Whether `filter` has every bit set that `images` select.
    pub(super) fn holds(&self, images: &[Image; BATCH], filter: &[u8]) -> bool {
        let quick = self.prober.as_ref().and_then(|prober| prober.holds(images, filter));
        quick.unwrap_or_else(|| all_set(&self.probes(images), |_, at| filter[at]))
    }
}

fn reduce<const LIMBS: usize>(
    partitions: &[Partition],
    images: &[Image; BATCH],
    probes: &mut [[u32; BATCH]],
) {
    let limbs: [[f64; BATCH]; LIMBS] = std::array::from_fn(|limb| {
        std::array::from_fn(|lane| u32::from_le_bytes(images[lane].as_chunks().0[limb]).into())
    });
    for (&Partition { weights, inverse, size, start }, probes) in partitions.iter().zip(probes) {
        for (lane, probe) in probes.iter_mut().enumerate() {
            let sum = (1..LIMBS).fold(limbs[0][lane], |sum, i| sum + limbs[i][lane] * weights[i]);
            let quotient = (sum * inverse + ROUNDER) - ROUNDER;
            // The quotient is the nearest, so the remainder may be negative, and then it wraps.
            let centred = (sum - quotient * f64::from(size) + ROUNDER).to_bits() as u32;
            *probe = start + centred.min(centred.wrapping_add(size));
        }
    }
}

/// Whether each probed bit is set, where `byte(n, at)` is byte `at` of the filter, for probe `n`.
#[inline(always)]
pub(super) fn all_set(probes: &[u32], byte: impl Fn(usize, usize) -> u8) -> bool {
    let bit = |(n, &bit): (usize, &u32)| u32::from(byte(n, bit as usize / 8)) >> (bit % 8);
    probes.iter().enumerate().map(bit).fold(1, |all, bit| all & bit) == 1
}
