//! Signed SIB1s built byte by byte, so that a block can break one rule and still be well signed.

use fgauth_core::nr::CellId;
use fgauth_core::sib1::block::KeyName;

use super::{CELL, HOME, KEY_LIFE_MS, at, entry, message, with_field};
use crate::vectors::e2ibs::Pkg;

#[derive(Clone)]
pub(super) struct Recipe<'a> {
    pub pkg: &'a Pkg,
    pub unsigned: Vec<u8>,
    pub key_id: u8,
    pub cell: CellId,
    pub seq: u32,
    /// In milliseconds, as [`at`] counts them.
    pub expiry: i64,
    pub signed_at: i64,
    pub window_ms: u16,
    pub mib: Option<[u8; 3]>,
    pub radio: Option<(u16, u32)>,
    /// Changes the 62-byte header before the key is extracted and signs.
    pub edit: fn(&mut [u8]),
}

impl<'a> Recipe<'a> {
    /// The home cell's SIB1, with nothing wrong.
    pub fn new(pkg: &'a Pkg) -> Self {
        Self {
            pkg,
            unsigned: message(&[entry(&[HOME], CELL)]),
            key_id: 1,
            cell: CELL,
            seq: 7,
            expiry: KEY_LIFE_MS,
            signed_at: 0,
            window_ms: 200,
            mib: None,
            radio: None,
            edit: |_| {},
        }
    }

    pub fn block(&self) -> Vec<u8> {
        let Self { key_id, cell, seq, .. } = *self;
        let name = KeyName { key_id, cell, expiry: at(self.expiry).secs() as u32, seq };
        let radio = self.radio.map_or(u32::MAX, |(pci, arfcn)| u32::from(pci) << 22 | arfcn);
        let mut header = [
            &[0xe1][..],
            &name.encode(),
            &[0; 32],
            &self.mib.unwrap_or([0xff; 3]),
            &radio.to_be_bytes(),
            &((self.expiry - self.signed_at) as u32).to_be_bytes(),
            &self.window_ms.to_be_bytes(),
            &(self.unsigned.len() as u16).to_be_bytes(),
        ]
        .concat();
        (self.edit)(&mut header);
        let key = self.pkg.master.extract(&std::array::from_fn(|index| header[1 + index]));
        header[15..47].copy_from_slice(key.commitment());
        let mut covered = self.unsigned.clone();
        covered.resize(u16::from_be_bytes([header[60], header[61]]).into(), 0);
        let signature = key.sign_with_aux(&[&header[..], &covered].concat(), &[0; 32]);
        [&header[..], &signature].concat()
    }

    /// The message with `content` in the block's place.
    pub fn holding(&self, content: &[u8]) -> Vec<u8> {
        with_field(&self.unsigned, &[&[content.len() as u8], content].concat())
    }

    pub fn signed(&self) -> Vec<u8> {
        self.holding(&self.block())
    }
}
