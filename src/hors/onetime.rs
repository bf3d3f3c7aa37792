//! One one-time public key: how it is built, and how secrets are checked against it.

use super::filter::all_set;
use super::oneway::{BATCH, Image, block_of, sha256_padded};
use super::stream::{Stream, wipe};
use super::{Layout, Owner, Params};

/// The key of the stream that masks a one-time public key until its signature appears.
pub(super) type Pad = [u8; 32];

/// The commitment to a pad. Without it, a forger could choose a pad that unmasks to a filter with
/// half of its bits set.
pub(super) fn commitment(owner: Owner, pad: &Pad) -> [u8; 32] {
    let mut block = block_of([&[3], &owner.id, &owner.index.to_be_bytes(), pad]);
    let commitment = sha256_padded(&block);
    wipe(&mut block);
    commitment
}

/// Fills `key`, which is all zero, with the table or filter of the t secrets in `stream`.
pub(super) fn build(params: &Params, owner: Owner, stream: &Stream, key: &mut [u8]) {
    let positions: Vec<u16> = (0..params.t).map(|position| position as u16).collect();
    let length = positions.len() * params.secret_bytes();
    params.hash.all_images(
        owner,
        &positions,
        &stream.start(length)[..length],
        |positions, images| {
            match &params.layout {
                Layout::Table { bits } => {
                    let width = *bits as usize / 8;
                    for (&position, image) in positions.iter().zip(images) {
                        key[usize::from(position) * width..][..width]
                            .copy_from_slice(&image[..width]);
                    }
                }
                // Images steer these writes, but no secret does: plain HORS publishes the images.
                Layout::Filter(filter) => {
                    for bit in filter.probes(images) {
                        key[bit as usize / 8] |= 1 << (bit % 8);
                    }
                }
            }
            true
        },
    );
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
    let all = |accepts: &dyn Fn(&[u16], &[Image; BATCH]) -> bool| {
        params.hash.all_images(owner, positions, secrets, accepts)
    };
    match (&params.layout, mask) {
        (Layout::Table { bits }, mask) => all(&|positions, images| {
            let width = *bits as usize / 8;
            let masks = mask.map(|mask| mask.pick(positions, width));
            positions.iter().zip(images).enumerate().all(|(n, (&position, image))| {
                let cell = &key[usize::from(position) * width..][..width];
                let Some(masks) = &masks else { return *cell == image[..width] };
                let bytes = cell.iter().zip(image).zip(&masks[n * width..]);
                bytes.fold(0, |any, ((cell, image), mask)| any | (cell ^ image ^ mask)) == 0
            })
        }),
        (Layout::Filter(filter), None) => all(&|_, images| filter.holds(images, key)),
        (Layout::Filter(filter), Some(mask))
            if key.len() / 16 <= (params.k * filter.p()) as usize =>
        {
            let mut key = key.to_vec();
            mask.mask(&mut key);
            all(&|_, images| filter.holds(images, &key))
        }
        (Layout::Filter(filter), Some(mask)) => all(&|_, images| {
            let probes = filter.probes(images);
            let blocks = mask.blocks(probes.iter().map(|&bit| bit as usize / 128));
            all_set(&probes, |n, at| key[at] ^ blocks[16 * n + at % 16])
        }),
    }
}
