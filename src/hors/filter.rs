//! Where an image lands in a one-hash Bloom filter, found with no division.
//!
//! The image is cut into 32-bit limbs, and x mod n is the sum of limb(i) * (2^(32i) mod n), mod n.
//! With at most 8 limbs and n under 2^18 that sum stays under 2^53, so doubles hold every step
//! exactly, and they multiply several lanes at a time on every target.

use super::oneway::Image;

const LANES: usize = 4;
type Lanes = [f64; LANES];

/// Added to a double of less than 2^51, it rounds it to an integer, left in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The constants of [`LANES`] partitions.
#[derive(Clone, PartialEq)]
#[repr(align(32))]
struct Group {
    weights: [Lanes; 8],
    size: Lanes,
    inverse: Lanes,
    /// The partition's first bit, plus [`ROUNDER`].
    start: Lanes,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Filter {
    sizes: Vec<u32>,
    /// Spare lanes of the last group repeat the last partition.
    groups: Vec<Group>,
    limbs: u32,
}

impl Filter {
    /// A filter with partitions of these `sizes`, for images of `image_bits`.
    pub(super) fn new(sizes: Vec<u32>, image_bits: u32) -> Self {
        let group = |first: usize| {
            let partition = |lane: usize| (first + lane).min(sizes.len() - 1);
            let size: [u32; LANES] = std::array::from_fn(|lane| sizes[partition(lane)]);
            let weight = |limb, n: u32| (0..limb).fold(1, |w, _| (w << 32) % u64::from(n)) as f64;
            Group {
                weights: std::array::from_fn(|limb| size.map(|n| weight(limb, n))),
                size: size.map(f64::from),
                inverse: size.map(|n| 1.0 / f64::from(n)),
                start: std::array::from_fn(|lane| {
                    ROUNDER + f64::from(sizes[..partition(lane)].iter().sum::<u32>())
                }),
            }
        };
        let groups = (0..sizes.len()).step_by(LANES).map(group).collect();
        Self { sizes, groups, limbs: image_bits / 32 }
    }

    /// The size of each partition in bits.
    pub fn sizes(&self) -> &[u32] {
        &self.sizes
    }

    pub fn bits(&self) -> u32 {
        self.sizes.iter().sum()
    }

    /// The number of every bit that `images` select. Some come more than once.
    pub(super) fn probes(&self, images: &[Image]) -> Vec<u32> {
        #[cfg(target_arch = "x86_64")]
        if let Some(probes) = super::simd::probes(self, images) {
            return probes;
        }
        self.probes_with::<{ cfg!(target_arch = "aarch64") }>(images)
    }

    /// [`Self::probes`], for a target that has a fused multiply-add or one that has none.
    #[inline(always)]
    pub(super) fn probes_with<const FUSED: bool>(&self, images: &[Image]) -> Vec<u32> {
        let mut probes = vec![[0; LANES]; images.len() * self.groups.len()];
        for (image, probes) in images.iter().zip(probes.chunks_exact_mut(self.groups.len())) {
            match self.limbs {
                ..=2 => self.probe::<2, FUSED>(image, probes),
                3..=4 => self.probe::<4, FUSED>(image, probes),
                _ => self.probe::<8, FUSED>(image, probes),
            }
        }
        probes.into_flattened()
    }

    #[inline(always)]
    fn probe<const LIMBS: usize, const FUSED: bool>(
        &self,
        image: &Image,
        probes: &mut [[u32; LANES]],
    ) {
        let mul_add = |a: f64, b: f64, c: f64| if FUSED { a.mul_add(b, c) } else { a * b + c };
        let limbs: [f64; LIMBS] =
            std::array::from_fn(|limb| u32::from_le_bytes(image.as_chunks().0[limb]).into());
        for (group, probes) in self.groups.iter().zip(probes) {
            // Left to itself the compiler would vectorise across groups, and shuffle every load.
            let group = std::hint::black_box(group);
            let mut sums = [limbs[0]; LANES];
            for (limb, weights) in limbs.iter().zip(&group.weights).skip(1) {
                sums = std::array::from_fn(|lane| mul_add(*limb, weights[lane], sums[lane]));
            }
            *probes = std::array::from_fn(|lane| {
                let (sum, size) = (sums[lane], group.size[lane]);
                let quotient = mul_add(sum, group.inverse[lane], ROUNDER) - ROUNDER;
                let centred = mul_add(-quotient, size, sum);
                let residue = centred + if centred < 0.0 { size } else { 0.0 };
                (residue + group.start[lane]).to_bits() as u32
            });
        }
    }
}
