//! The one-way functions that turn a secret into its public image.

use blake2::digest::consts::{U16, U20, U32};
use blake2::{Blake2b, Blake2s, Digest};
use fgauth_core::error::ParseError;

use super::simd;
use super::stream::wipe;

/// A function's output, followed by zeros if it is narrower.
pub(super) type Image = [u8; 32];

/// The one-time key that a hash belongs to. It is hashed in, so that a guess serves one target.
#[derive(Clone, Copy)]
pub(crate) struct Owner {
    pub id: [u8; 16],
    pub index: u32,
}

/// The discriminant is the function's number in a public key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OneWay {
    Sha256 = 1,
    Blake2s128 = 2,
    Blake2s160 = 3,
    Blake2b256 = 4,
    Xxh3_64 = 5,
    Xxh3_128 = 6,
    City256 = 7,
}

/// How many inputs are laid out before any is hashed. A hash that reads bytes which were only just
/// stored has to wait for them, and then cannot overlap with the hash before it.
pub(super) const BATCH: usize = 16;

impl OneWay {
    pub const ALL: [Self; 7] = [
        Self::Sha256,
        Self::Blake2s128,
        Self::Blake2s160,
        Self::Blake2b256,
        Self::Xxh3_64,
        Self::Xxh3_128,
        Self::City256,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sha256 => "sha256",
            Self::Blake2s128 => "blake2s-128",
            Self::Blake2s160 => "blake2s-160",
            Self::Blake2b256 => "blake2b-256",
            Self::Xxh3_64 => "xxh3-64",
            Self::Xxh3_128 => "xxh3-128",
            Self::City256 => "cityhash-256",
        }
    }

    /// The width of the output.
    pub fn bits(self) -> u32 {
        match self {
            Self::Xxh3_64 => 64,
            Self::Blake2s128 | Self::Xxh3_128 => 128,
            Self::Blake2s160 => 160,
            Self::Sha256 | Self::Blake2b256 | Self::City256 => 256,
        }
    }

    /// Whether it was designed to resist inversion.
    pub fn is_cryptographic(self) -> bool {
        !matches!(self, Self::Xxh3_64 | Self::Xxh3_128 | Self::City256)
    }

    /// Hashes `secrets`, which holds one for each of `positions`, a batch at a time.
    ///
    /// `each` gets the batch's positions and their images, and stops the work by returning false.
    /// A short batch is filled up with its first image.
    #[inline]
    pub fn all_images(
        self,
        owner: Owner,
        positions: &[u16],
        secrets: &[u8],
        mut each: impl FnMut(&[u16], &[Image; BATCH]) -> bool,
    ) -> bool {
        let width = secrets.len() / positions.len();
        let mut template = [0; 64];
        let (at, length) = if self.is_cryptographic() {
            template[0] = 1;
            template[1..17].copy_from_slice(&owner.id);
            template[17..21].copy_from_slice(&owner.index.to_be_bytes());
            pad(&mut template, 23 + width);
            ([23, 21], 23 + width)
        } else {
            template[width + 2..width + 6].copy_from_slice(&owner.index.to_be_bytes());
            ([0, width], width + 6)
        };
        let (inputs, mut images) = (&mut [template; BATCH], [[0; 32]; BATCH]);
        let mut batches = positions.chunks(BATCH).zip(secrets.chunks(BATCH * width));
        let all = batches.all(|(positions, secrets)| {
            // A width that the compiler knows turns a call to copy each secret into a move or two.
            match width {
                4 => lay_out(inputs, at, positions, secrets, 4),
                6 => lay_out(inputs, at, positions, secrets, 6),
                8 => lay_out(inputs, at, positions, secrets, 8),
                9 => lay_out(inputs, at, positions, secrets, 9),
                12 => lay_out(inputs, at, positions, secrets, 12),
                16 => lay_out(inputs, at, positions, secrets, 16),
                _ => lay_out(inputs, at, positions, secrets, width),
            }
            let (used, spare) = images.split_at_mut(positions.len());
            self.hash(inputs, length, used);
            spare.fill(used[0]);
            each(positions, &images)
        });
        wipe(inputs.as_flattened_mut());
        all
    }

    /// Hashes the first `length` bytes of an input into each of `images`.
    fn hash(self, inputs: &[[u8; 64]; BATCH], length: usize, images: &mut [Image]) {
        use xxhash_rust::xxh3::{xxh3_64, xxh3_128};
        macro_rules! each {
            (|$input:ident| $output:expr) => {
                for (input, image) in inputs.iter().zip(images) {
                    let $input = &input[..length];
                    let output = $output;
                    image[..output.len()].copy_from_slice(&output);
                }
            };
        }
        match self {
            Self::Sha256 => sha256_blocks(inputs, images),
            Self::Blake2s128 => each!(|input| Blake2s::<U16>::digest(input)),
            Self::Blake2s160 => each!(|input| Blake2s::<U20>::digest(input)),
            Self::Blake2b256 => each!(|input| Blake2b::<U32>::digest(input)),
            Self::Xxh3_64 => each!(|input| xxh3_64(input).to_le_bytes()),
            Self::Xxh3_128 => each!(|input| xxh3_128(input).to_le_bytes()),
            Self::City256 if simd::city256(inputs, length, images) => {}
            Self::City256 => {
                for (input, image) in inputs.iter().zip(images) {
                    let hash = cith::city_hash256_crc(&input[..length]);
                    image[..16].copy_from_slice(&hash.lo.to_le_bytes());
                    image[16..].copy_from_slice(&hash.hi.to_le_bytes());
                }
            }
        }
    }
}

#[inline(always)]
fn lay_out(
    inputs: &mut [[u8; 64]; BATCH],
    [secret_at, position_at]: [usize; 2],
    positions: &[u16],
    secrets: &[u8],
    width: usize,
) {
    for ((input, position), secret) in
        inputs.iter_mut().zip(positions).zip(secrets.chunks_exact(width))
    {
        input[secret_at..][..width].copy_from_slice(secret);
        input[position_at..][..2].copy_from_slice(&position.to_be_bytes());
    }
}

/// FIPS 180-4 §5.3.3
pub(super) const SHA256_START: [u32; 8] = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];

/// FIPS 180-4 §5.1.1: makes a block of its first `length` bytes, which are at most 55.
fn pad(block: &mut [u8; 64], length: usize) {
    block[length] = 0x80;
    block[56..].copy_from_slice(&(8 * length as u64).to_be_bytes());
}

/// SHA-256 of a message that its padding makes into this one block.
#[inline]
pub(super) fn sha256_padded(block: &[u8; 64]) -> [u8; 32] {
    let mut state = SHA256_START;
    sha2::block_api::compress256(&mut state, std::slice::from_ref(block));
    let mut digest = [0; 32];
    for (bytes, word) in digest.as_chunks_mut().0.iter_mut().zip(state) {
        *bytes = word.to_be_bytes();
    }
    digest
}

/// Hashes a padded block into each of `images`. There are as many blocks, rounded up to even.
#[inline]
pub(super) fn sha256_blocks(blocks: &[[u8; 64]], images: &mut [Image]) {
    if images.len() < 2 || !simd::sha256(blocks, images) {
        blocks.iter().zip(images).for_each(|(block, image)| *image = sha256_padded(block));
    }
}

/// The padded SHA-256 block of `parts` joined, which are at most 55 bytes.
#[inline(always)]
pub(super) fn block_of<const N: usize>(parts: [&[u8]; N]) -> [u8; 64] {
    let (mut block, mut length) = ([0; 64], 0);
    for part in parts {
        block[..55][length..][..part.len()].copy_from_slice(part);
        length += part.len();
    }
    pad(&mut block, length);
    block
}

impl std::fmt::Display for OneWay {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

impl std::str::FromStr for OneWay {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::ALL.into_iter().find(|hash| hash.name().eq_ignore_ascii_case(text)).ok_or_else(|| {
            ParseError::new(format!(
                "the hash is one of {}",
                fgauth_core::text::joined(Self::ALL, ", ")
            ))
        })
    }
}

fgauth_core::text::serde_as_text!(OneWay);
