//! NEA2 and NIA2 over any implementation of AES.

use zeroize::Zeroizing;

use super::leading_bits;
use crate::pdcp::{MAC_BYTES, MacI, Params};

pub(crate) type Block = [u8; 16];

/// AES-128 with its key.
pub(crate) trait AesKernel {
    /// Adds the keystream of the counter blocks `prefix || first`, `prefix || first + 1` and so on.
    fn ctr(&self, prefix: [u8; 8], first: u64, data: &mut [u8]);

    /// Encrypts `input`, then chains each of `blocks` on as CBC does. Gives the last output.
    fn cbc(&self, input: Block, blocks: &[Block]) -> Block;

    /// [`Self::cbc`] of `input` and the blocks at `data[8..]`, and under `cipher`
    /// [`Self::ctr`] of as many blocks at `data[clear..]`. The chain sees only plaintext.
    fn cbc_and_ctr(&self, cipher: &Self, input: Block, stitch: Stitch<'_>) -> Block {
        let Stitch { prefix, data, clear } = stitch;
        let blocks = data[8..].as_chunks().0;
        let (output, bytes) = (self.cbc(input, blocks), 16 * blocks.len());
        cipher.ctr(prefix, 0, &mut data[clear..][..bytes]);
        output
    }
}

/// The start of a PDU, to be authenticated and ciphered in one pass.
pub(crate) struct Stitch<'a> {
    pub prefix: [u8; 8],
    /// The eight bytes that complete the MAC's first block, then whole blocks.
    pub data: &'a mut [u8],
    /// Where ciphering starts, which is within those eight bytes.
    pub clear: usize,
}

pub(crate) struct AesModes<A> {
    aes: A,
    /// CMAC's K1 and K2.
    subkeys: Zeroizing<[u128; 2]>,
}

/// How many bytes of a message of more than 64 bits come before the last block of its CMAC.
fn before_last_block(bits: usize) -> usize {
    8 + (bits - 65) / 128 * 16
}

fn first_block(params: Params, message: &[u8]) -> Block {
    let prefix = params.prefix();
    std::array::from_fn(|i| if i < 8 { prefix[i] } else { message[i - 8] })
}

impl<A: AesKernel> AesModes<A> {
    pub fn new(aes: A) -> Self {
        let double = |block: u128| block << 1 ^ (block >> 127).wrapping_neg() & 0x87;
        let k1 = double(u128::from_be_bytes(aes.cbc([0; 16], &[])));
        Self { aes, subkeys: Zeroizing::new([k1, double(k1)]) }
    }

    pub fn nea2(&self, params: Params, data: &mut [u8]) {
        self.aes.ctr(params.prefix(), 0, data);
    }

    pub fn nia2(&self, params: Params, message: &[u8], bits: usize) -> MacI {
        if bits <= 64 {
            let prefix = u128::from(u64::from_be_bytes(params.prefix()));
            return self.last_block(0, prefix << 64 | leading_bits(message, bits) >> 64, 64 + bits);
        }
        let (body, tail) = message.split_at(before_last_block(bits));
        let chain = self.aes.cbc(first_block(params, body), body[8..].as_chunks().0);
        self.finish(chain, tail, bits - 8 * body.len())
    }

    /// Ends the CMAC with the 1 to 128 bits of `tail`.
    fn finish(&self, chain: Block, tail: &[u8], bits: usize) -> MacI {
        let block = match tail.first_chunk() {
            Some(whole) if bits == 128 => u128::from_be_bytes(*whole),
            _ => leading_bits(tail, bits),
        };
        self.last_block(u128::from_be_bytes(chain), block, bits)
    }

    fn last_block(&self, chain: u128, block: u128, bits: usize) -> MacI {
        let [k1, k2] = &*self.subkeys;
        let padded = if bits == 128 { block ^ k1 } else { (block | 1 << (127 - bits)) ^ k2 };
        let [a, b, c, d, ..] = self.aes.cbc((chain ^ padded).to_be_bytes(), &[]);
        [a, b, c, d]
    }

    /// NEA2 under this key and NIA2 under that of `integrity`, in one pass.
    pub(super) fn seal(&self, integrity: &Self, params: Params, pdu: &mut [u8], clear: usize) {
        let end = pdu.len() - MAC_BYTES;
        let (mac, ciphered) = if end <= 8 {
            (integrity.nia2(params, &pdu[..end], 8 * end), 0)
        } else {
            let (data, tail) = pdu[..end].split_at_mut(before_last_block(8 * end));
            let (input, ciphered) = (first_block(params, data), data.len() - 8);
            let stitch = Stitch { prefix: params.prefix(), data, clear };
            let chain = integrity.aes.cbc_and_ctr(&self.aes, input, stitch);
            (integrity.finish(chain, tail, 8 * tail.len()), ciphered)
        };
        pdu[end..].copy_from_slice(&mac);
        self.aes.ctr(params.prefix(), ciphered as u64 / 16, &mut pdu[clear + ciphered..]);
    }
}
