//! From a message to k different positions: one salted hash of it, then one short hash a try.

use ring::digest::{self, Context, Digest, SHA256, SHA512};

use super::oneway::sha256_short;
use super::{Header, Params};

pub(crate) type Salt = [u8; 16];

/// A message being hashed for one key.
pub(crate) struct Message {
    context: Context,
    id: [u8; 16],
    salt: Salt,
}

impl Message {
    /// Starts a message to sign, under a salt that whoever chose the message cannot foresee.
    pub fn new(header: &Header) -> Self {
        Self::salted(header, *crate::secret::random())
    }

    pub fn salted(header: &Header, salt: Salt) -> Self {
        let wide = header.params.message_hash_bits() > 256;
        let mut context = Context::new(if wide { &SHA512 } else { &SHA256 });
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
        let positions = vec![0; params.k as usize];
        Draw { digest: self.context.finish(), index, bits: params.t.ilog2(), positions }
    }
}

/// Draws positions for a hashed message.
pub(super) struct Draw {
    digest: Digest,
    index: u32,
    bits: u32,
    positions: Vec<u16>,
}

impl Draw {
    /// The positions for this `counter`, unless one of them comes twice.
    pub fn at(&mut self, counter: u32) -> Option<&[u16]> {
        let (index, counter) = (self.index.to_be_bytes(), counter.to_be_bytes());
        // The spare bytes let the last position be read as a whole word.
        let mut hash = [0; 64 + 3];
        if let Ok(narrow) = <&[u8; 32]>::try_from(self.digest.as_ref()) {
            hash[..32].copy_from_slice(&sha256_short([&[2], narrow, &index, &counter]));
        } else {
            let mut input = [2; 73];
            input[1..65].copy_from_slice(self.digest.as_ref());
            input[65..69].copy_from_slice(&index);
            input[69..].copy_from_slice(&counter);
            hash[..64].copy_from_slice(digest::digest(&SHA512, &input).as_ref());
        }
        // One flag for each position modulo 512. For a greater t it only says where to look.
        let mut drawn = [false; 512];
        for n in 0..self.positions.len() {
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
        Some(&self.positions)
    }

    /// The first counter that gives k different positions, and those positions.
    pub fn search(mut self) -> (u32, Vec<u16>) {
        let counter = (0..=u32::MAX).find(|&counter| self.at(counter).is_some());
        (counter.expect("a key expects at most 2^24 tries"), self.positions)
    }
}
