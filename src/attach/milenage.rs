//! Milenage (TS 35.206), the functions by which a SIM and its home network authenticate each other.

use aes::Aes128;
use aes::cipher::{BlockCipherEncrypt, KeyInit};
use subtle::ConstantTimeEq;
use zeroize::{ZeroizeOnDrop, Zeroizing};

type Block = [u8; 16];

/// A subscriber's K and OPc.
#[derive(ZeroizeOnDrop)]
pub(super) struct SimKey {
    k: Block,
    opc: Block,
}

impl SimKey {
    pub fn with_opc(k: &Block, opc: &Block) -> Self {
        Self { k: *k, opc: *opc }
    }

    pub fn with_op(k: &Block, op: &Block) -> Self {
        Self { k: *k, opc: xor(encrypt(&Aes128::new(k.into()), *op), *op) }
    }

    /// The key that was meant, if what was given as OPc is OP.
    pub fn mistaken_op(&self) -> Self {
        Self::with_op(&self.k, &self.opc)
    }

    pub fn equals(&self, other: &Self) -> bool {
        (self.k.ct_eq(&other.k) & self.opc.ct_eq(&other.opc)).into()
    }

    pub fn run(&self, rand: &Block) -> Milenage {
        let aes = Aes128::new((&self.k).into());
        let temp = encrypt(&aes, xor(*rand, self.opc));
        Milenage { aes, opc: self.opc.into(), temp: temp.into() }
    }
}

/// The functions under one key and one RAND.
pub(super) struct Milenage {
    aes: Aes128,
    opc: Zeroizing<Block>,
    temp: Zeroizing<Block>,
}

impl Milenage {
    /// f1 and f1*: MAC-A, then MAC-S.
    pub fn macs(&self, sqn: [u8; 6], amf: [u8; 2]) -> Block {
        let input = std::array::from_fn(|i| if i % 8 < 6 { sqn[i % 8] } else { amf[i % 8 - 6] });
        *self.output(xor(*self.temp, self.rotated(input, 8)))
    }

    /// f2.
    pub fn res(&self) -> [u8; 8] {
        let output = self.numbered(0, 1);
        std::array::from_fn(|i| output[8 + i])
    }

    /// f3 and f4: CK, then IK.
    pub fn keys(&self) -> Zeroizing<[u8; 32]> {
        let (ck, ik) = (self.numbered(4, 2), self.numbered(8, 4));
        Zeroizing::new(std::array::from_fn(|i| if i < 16 { ck[i] } else { ik[i - 16] }))
    }

    /// f5: AK, which hides the network's sequence number.
    pub fn anonymity_key(&self) -> [u8; 6] {
        let output = self.numbered(0, 1);
        std::array::from_fn(|i| output[i])
    }

    /// f5*: AK, as it hides the SIM's sequence number.
    pub fn resynchronisation_key(&self) -> [u8; 6] {
        let output = self.numbered(12, 8);
        std::array::from_fn(|i| output[i])
    }

    /// OUT2 to OUT5, which differ in r (here in bytes) and c.
    fn numbered(&self, rotation: usize, constant: u8) -> Zeroizing<Block> {
        let mut input = self.rotated(*self.temp, rotation);
        input[15] ^= constant;
        self.output(input)
    }

    fn rotated(&self, block: Block, bytes: usize) -> Block {
        let mut block = xor(block, *self.opc);
        block.rotate_left(bytes);
        block
    }

    fn output(&self, input: Block) -> Zeroizing<Block> {
        xor(encrypt(&self.aes, input), *self.opc).into()
    }
}

fn encrypt(aes: &Aes128, mut block: Block) -> Block {
    aes.encrypt_block((&mut block).into());
    block
}

pub(super) fn xor<const N: usize>(a: [u8; N], b: [u8; N]) -> [u8; N] {
    std::array::from_fn(|i| a[i] ^ b[i])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// K, RAND, SQN, AMF and OP; then OPc, f1, f1*, f2, f5, f3, f4 and f5*.
    const TS_35_208: [(&str, &str); 3] = [
        // §4.3.1
        (
            "465b5ce8b199b49faa5f0a2ee238a6bc 23553cbe9637a89d218ae64dae47bf35 ff9bb4d0b607 b9b9 \
             cdc202d5123e20f62b6d676ac72cb318",
            "cd63cb71954a9f4e48a5994e37a02baf 4a9ffac354dfafb3 01cfaf9ec4e871e9 a54211d5e3ba50bf \
             aa689c648370 b40ba9a3c58b2a05bbf0d987b21bf8cb f769bcd751044604127672711c6d3441 \
             451e8beca43b",
        ),
        // §4.3.3
        (
            "fec86ba6eb707ed08905757b1bb44b8f 9f7c8d021accf4db213ccff0c7f71a6a 9d0277595ffc 725c \
             dbc59adcb6f9a0ef735477b7fadf8374",
            "1006020f0a478bf6b699f15c062e42b3 9cabc3e99baf7281 95814ba2b3044324 8011c48c0c214ed2 \
             33484dc2136b 5dbdbb2954e8f3cde665b046179a5098 59a92d3b476a0443487055cf88b2307b \
             deacdd848cc6",
        ),
        // §4.3.4
        (
            "9e5944aea94b81165c82fbf9f32db751 ce83dbc54ac0274a157c17f80d017bd6 0b604a81eca8 9e09 \
             223014c5806694c007ca1eeef57f004f",
            "a64a507ae1a2a98bb88eb4210135dc87 74a58220cba84c49 ac2cc74a96871837 f365cd683cd92e96 \
             f0b9c08ad02e e203edb3971574f5a94b0d61b816345d 0c4524adeac041c4dd830d20854fc46b \
             6085a86c6f63",
        ),
    ];

    fn field<const N: usize>(fields: &str, index: usize) -> [u8; N] {
        hex::decode(fields.split(' ').nth(index).unwrap()).unwrap().try_into().unwrap()
    }

    #[test]
    fn the_published_test_sets() {
        for (inputs, outputs) in TS_35_208 {
            let key = SimKey::with_op(&field(inputs, 0), &field(inputs, 4));
            let run = key.run(&field(inputs, 1));
            let macs = run.macs(field(inputs, 2), field(inputs, 3));
            let (ak, ak_star) = (run.anonymity_key(), run.resynchronisation_key());
            let all = [&key.opc[..], &macs, &run.res(), &ak, &*run.keys(), &ak_star].concat();
            assert_eq!(hex::encode(all), outputs.replace(' ', ""));
        }
    }
}
