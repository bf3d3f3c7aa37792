//! The filter's arithmetic and look-ups with AVX2, for partitions of under 2^14 bits.
//!
//! As in the portable code, x mod n comes from a weighted sum of x's limbs. Here they have 16 bits,
//! so that one instruction multiplies and adds two limbs of each of eight images.

use std::arch::x86_64::*;

use crate::hors::oneway::{BATCH, Image};

/// Limbs are made signed by taking this off them.
const BIAS: i32 = 1 << 15;
/// How many partitions the look-ups run behind the arithmetic, so that neither waits for the other.
const LAG: usize = 3;

#[derive(Clone, PartialEq)]
struct Partition {
    /// 2^(16i) modulo the size, as near to zero as can be, in pairs.
    weights: [i32; 8],
    /// What [`BIAS`] takes off the sum, modulo the size.
    lost: i32,
    inverse: f32,
    size: i32,
    start: i32,
}

/// One exists only on a CPU that has AVX2.
#[derive(Clone, PartialEq)]
pub(in crate::hors) struct Prober {
    partitions: Vec<Partition>,
    /// How many 32-bit words of an image count.
    words: usize,
}

impl Prober {
    pub fn new(sizes: &[u32], image_bits: u32) -> Option<Self> {
        let words = image_bits.next_power_of_two() as usize / 32;
        let partitions = sizes.iter().scan(0, |next, &size| {
            let size = size as i32;
            let power = |limb| (0..limb).fold(1, |power, _| (power << 16) % size);
            let weight = |limb| (power(limb) + size / 2) % size - size / 2;
            Some(Partition {
                weights: std::array::from_fn(|n| weight(2 * n + 1) << 16 | weight(2 * n) & 0xffff),
                lost: (0..2 * words).map(power).sum::<i32>() % size * BIAS % size,
                inverse: 1.0 / size as f32,
                size,
                start: std::mem::replace(next, *next + size),
            })
        });
        // Eight products of a limb and a weight then fit in 32 bits.
        let small = sizes.iter().all(|&size| size < 1 << 14);
        let found = is_x86_feature_detected!("avx2");
        (small && found).then(|| Self { partitions: partitions.collect(), words })
    }

    /// Writes, for each partition, the bit that each of the images selects.
    pub fn probes(&self, images: &[Image; BATCH], probes: &mut [[u32; BATCH]]) {
        let kernel = match self.words {
            2 => write_probes::<2>,
            4 => write_probes::<4>,
            _ => write_probes::<8>,
        };
        // SAFETY: `new` found the feature.
        unsafe { kernel(&self.partitions, images, probes) }
    }

    /// Whether `filter` has every bit set that the images select.
    pub fn holds(&self, images: &[Image; BATCH], filter: &[u8]) -> Option<bool> {
        let kernel = match self.words {
            2 => holds::<2>,
            4 => holds::<4>,
            _ => holds::<8>,
        };
        // SAFETY: `new` found the feature.
        unsafe { kernel(&self.partitions, images, filter) }
    }
}

#[target_feature(enable = "avx2")]
fn write_probes<const WORDS: usize>(
    partitions: &[Partition],
    images: &[Image; BATCH],
    probes: &mut [[u32; BATCH]],
) {
    let words = transposed::<WORDS>(images);
    for (partition, probes) in partitions.iter().zip(probes) {
        *probes = lanes([select(partition, &words[0]), select(partition, &words[1])]);
    }
}

#[target_feature(enable = "avx2")]
fn holds<const WORDS: usize>(
    partitions: &[Partition],
    images: &[Image; BATCH],
    filter: &[u8],
) -> Option<bool> {
    let last_word = _mm256_set1_epi32(filter.len().checked_sub(4)?.try_into().ok()?);
    let words = transposed::<WORDS>(images);
    let one = _mm256_set1_epi32(1);
    let mut all = one;
    // For each probe, the offset of a word of the filter and the number of a bit in that word.
    let mut places = [[[one; 2]; 2]; LAG + 1];
    for n in 0..partitions.len() + LAG {
        if let Some(partition) = partitions.get(n) {
            for half in 0..2 {
                let bits = select(partition, &words[half]);
                let offsets = _mm256_min_epu32(_mm256_srli_epi32::<3>(bits), last_word);
                places[n % (LAG + 1)][half] =
                    [offsets, _mm256_sub_epi32(bits, _mm256_slli_epi32::<3>(offsets))];
            }
        }
        let Some(earlier) = n.checked_sub(LAG) else { continue };
        for [offsets, bits] in &places[earlier % (LAG + 1)] {
            // Plain loads beat the gather instruction. The volatile read stops the compiler from
            // pulling each offset out of a register.
            // SAFETY: a vector has eight lanes, and none is past the filter's last four bytes.
            let word = |lane: usize| unsafe {
                let offset = std::ptr::from_ref(offsets).cast::<u32>().add(lane).read_volatile();
                filter.as_ptr().add(offset as usize).cast::<i32>().read_unaligned()
            };
            let found = _mm256_setr_epi32(
                word(0),
                word(1),
                word(2),
                word(3),
                word(4),
                word(5),
                word(6),
                word(7),
            );
            all = _mm256_and_si256(all, _mm256_srlv_epi32(found, *bits));
        }
    }
    Some(_mm256_testc_si256(all, one) == 1)
}

#[inline(always)]
fn lanes(vectors: [__m256i; 2]) -> [u32; BATCH] {
    // SAFETY: both types are 64 bytes of plain integers.
    unsafe { std::mem::transmute(vectors) }
}

/// For each half of the batch, each word of its eight images, as two signed limbs.
#[inline]
#[target_feature(enable = "avx2")]
fn transposed<const WORDS: usize>(images: &[Image; BATCH]) -> [[__m256i; WORDS]; 2] {
    // SAFETY: both types are 512 bytes of plain integers.
    let images = unsafe { std::mem::transmute::<[Image; BATCH], [[[__m128i; 2]; 8]; 2]>(*images) };
    let bias = _mm256_set1_epi16(BIAS as i16);
    let mut words = [[bias; WORDS]; 2];
    for half in 0..2 {
        for part in 0..WORDS.div_ceil(4) {
            let row =
                |n: usize| _mm256_setr_m128i(images[half][n][part], images[half][n + 4][part]);
            let (a, b) =
                (_mm256_unpacklo_epi32(row(0), row(1)), _mm256_unpacklo_epi32(row(2), row(3)));
            let (c, d) =
                (_mm256_unpackhi_epi32(row(0), row(1)), _mm256_unpackhi_epi32(row(2), row(3)));
            let columns = [
                _mm256_unpacklo_epi64(a, b),
                _mm256_unpackhi_epi64(a, b),
                _mm256_unpacklo_epi64(c, d),
                _mm256_unpackhi_epi64(c, d),
            ];
            for n in 0..WORDS.min(4) {
                words[half][4 * part + n] = _mm256_xor_si256(columns[n], bias);
            }
        }
    }
    words
}

/// The bit of `partition` that each of eight images selects.
#[inline]
#[target_feature(enable = "avx2")]
fn select<const WORDS: usize>(partition: &Partition, words: &[__m256i; WORDS]) -> __m256i {
    let mut sums = [_mm256_set1_epi32(partition.lost), _mm256_setzero_si256()];
    for n in 0..WORDS {
        let products = _mm256_madd_epi16(words[n], _mm256_set1_epi32(partition.weights[n]));
        sums[n / 4] = _mm256_add_epi32(sums[n / 4], products);
    }
    // The whole sum may wrap, but the remainder is small, and so its low 32 bits are enough. The
    // quotient is under 2^18, so floats find the nearest one to well within a half.
    let mut rough = _mm256_cvtepi32_ps(sums[0]);
    if WORDS > 4 {
        rough = _mm256_add_ps(rough, _mm256_cvtepi32_ps(sums[1]));
    }
    let quotient = _mm256_cvtps_epi32(_mm256_mul_ps(rough, _mm256_set1_ps(partition.inverse)));
    let size = _mm256_set1_epi32(partition.size);
    let centred =
        _mm256_sub_epi32(_mm256_add_epi32(sums[0], sums[1]), _mm256_mullo_epi32(quotient, size));
    let residue = _mm256_min_epu32(centred, _mm256_add_epi32(centred, size));
    _mm256_add_epi32(residue, _mm256_set1_epi32(partition.start))
}
