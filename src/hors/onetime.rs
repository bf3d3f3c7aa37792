//! One one-time public key: how it is built, and how secrets are checked against it.

use super::oneway::{Image, sha256_short};
use super::stream::Stream;
use super::{Layout, Owner, Params};

/// The key of the stream that masks a one-time public key until its signature appears.
pub(super) type Pad = [u8; 32];

/// How many images are probed at a time while a filter is built, to stay in the cache.
const BATCH: usize = 64;

/// The commitment to a pad. Without it, a forger could choose a pad that unmasks to a filter with
/// half of its bits set.
pub(super) fn commitment(owner: Owner, pad: &Pad) -> [u8; 32] {
    sha256_short([&[3], &owner.id, &owner.index.to_be_bytes(), pad])
}

/// Fills `key`, which is all zero, with the table or filter of the t secrets in `stream`.
pub(super) fn build(params: &Params, owner: Owner, stream: &Stream, key: &mut [u8]) {
    let positions: Vec<u16> = (0..params.t).map(|position| position as u16).collect();
    let length = positions.len() * params.secret_bytes();
    let images = params.hash.images(owner, &positions, &stream.start(length)[..length]);
    match &params.layout {
        Layout::Table { bits } => {
            for (cell, image) in key.chunks_exact_mut(*bits as usize / 8).zip(&images) {
                cell.copy_from_slice(&image[..cell.len()]);
            }
        }
        // Images steer these writes, but no secret does: plain HORS publishes the images.
        Layout::Filter(filter) => {
            for images in images.chunks(BATCH) {
                for bit in filter.probes(images) {
                    key[bit as usize / 8] |= 1 << (bit % 8);
                }
            }
        }
    }
}

/// Whether `key`, once `mask` is taken off it, accepts each of `secrets` at its position.
///
/// It takes public values only, and unmasks no more of a large key than it looks at.
pub(super) fn accepts_vartime(
    params: &Params,
    owner: Owner,
    (key, mask): (&[u8], Option<&Stream>),
    positions: &[u16],
    secrets: &[u8],
) -> bool {
    let mut images = params.hash.images(owner, positions, secrets);
    match &params.layout {
        Layout::Table { bits } => {
            let width = *bits as usize / 8;
            if let Some(mask) = mask {
                let masks = mask.pick(positions, width);
                for (image, mask) in images.iter_mut().zip(masks.chunks_exact(width)) {
                    image.iter_mut().zip(mask).for_each(|(byte, mask)| *byte ^= mask);
                }
            }
            let matches = |(&position, image): (&u16, &Image)| {
                key[usize::from(position) * width..][..width] == image[..width]
            };
            positions.iter().zip(&images).all(matches)
        }
        Layout::Filter(filter) => {
            let probes = filter.probes(&images);
            match mask {
                None => all_set(&probes, |_, at| key[at]),
                Some(mask) if key.len() / 16 <= probes.len() => {
                    let mask = mask.start(key.len());
                    all_set(&probes, |_, at| key[at] ^ mask[at])
                }
                Some(mask) => {
                    let blocks = mask.blocks(probes.iter().map(|&bit| bit as usize / 128));
                    all_set(&probes, |n, at| key[at] ^ blocks[16 * n + at % 16])
                }
            }
        }
    }
}

/// Whether each probed bit is set, where `byte(n, at)` is byte `at` of the filter, for probe `n`.
#[inline(always)]
fn all_set(probes: &[u32], byte: impl Fn(usize, usize) -> u8) -> bool {
    let bit = |(n, &bit): (usize, &u32)| u32::from(byte(n, bit as usize / 8)) >> (bit % 8);
    probes.iter().enumerate().map(bit).fold(1, |all, bit| all & bit) == 1
}
