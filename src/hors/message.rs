//! From a message to k different positions: one salted hash of it, then one short hash a try.

use sha2::{Digest, Sha256};

use super::oneway::{block_of, sha256_blocks};
use super::{Header, Params};

/// The most positions that 512 bits give, of 7 bits each. With fewer bits, t is the limit.
const MAX_K: usize = 73;

const COUNTER: std::ops::Range<usize> = 38..42;

pub(crate) type Salt = [u8; 16];

/// A message being hashed for one key.
pub(crate) struct Message {
    context: Sha256,
    id: [u8; 16],
    salt: Salt,
}

impl Message {
    /// Starts a message to sign, under a salt that whoever chose the message cannot foresee.
    pub fn new(header: &Header) -> Self {
        Self::salted(header, *fgauth_core::secret::random())
    }

    pub fn salted(header: &Header, salt: Salt) -> Self {
        let mut context = Sha256::new();
        for part in [b"fgauth/1/hors/msg", &header.id[..], &salt] {
            context.update(part);
        }
        Self { context, id: header.id, salt }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.context.update(bytes);
    }

    pub fn with(mut self, bytes: &[u8]) -> Self {
        self.update(bytes);
        self
    }

    /// The id of the key that it is hashed for.
    pub fn id(&self) -> [u8; 16] {
        self.id
    }

    pub(super) fn salt(&self) -> Salt {
        self.salt
    }

    /// Ends the message, which one-time key `index` signs.
    pub(super) fn finish(self, params: &Params, index: u32) -> Draw {
        let digest = self.context.finalize();
        let block = |part| block_of([&[2, part], &digest, &index.to_be_bytes(), &[0; 4]]);
        Draw {
            blocks: [block(0), block(1)],
            parts: params.message_hash_bits() as usize / 256,
            bits: params.t.ilog2(),
            positions: [0; MAX_K],
            k: params.k as usize,
        }
    }
}

/// Draws positions for a hashed message.
pub(super) struct Draw {
    /// What is hashed for a try, with its counter at [`COUNTER`].
    blocks: [[u8; 64]; 2],
    /// How many of the two hashes the positions need.
    parts: usize,
    /// The width of a position.
    bits: u32,
    positions: [u16; MAX_K],
    k: usize,
}

impl Draw {
    /// The positions for this `counter`, unless one of them comes twice.
    pub fn at(&mut self, counter: u32) -> Option<&[u16]> {
        for block in &mut self.blocks {
            block[COUNTER].copy_from_slice(&counter.to_be_bytes());
        }
        // The spare row lets the last position be read as a whole word.
        let mut hash = [[0; 32]; 3];
        sha256_blocks(&self.blocks, &mut hash[..self.parts]);
        let hash = hash.as_flattened();
        // One flag for each position modulo 512. For a greater t it only says where to look.
        let mut drawn = [false; 512];
        for n in 0..self.k {
            let start = n * self.bits as usize;
            let word = u32::from_be_bytes(*hash[start / 8..].first_chunk()?);
            let position = (word << (start % 8) >> (32 - self.bits)) as u16;
            if std::mem::replace(&mut drawn[usize::from(position) % 512], true)
                && (self.bits <= 9 || self.positions[..n].contains(&position))
            {
                return None;
            }
            self.positions[n] = position;
        }
        Some(&self.positions[..self.k])
    }

    /// The first counter that gives k different positions, and those positions.
    pub fn search(mut self) -> (u32, Vec<u16>) {
        let counter = (0..=u32::MAX).find(|&counter| self.at(counter).is_some());
        (counter.expect("a key expects at most 2^24 tries"), self.positions[..self.k].to_vec())
    }
}
