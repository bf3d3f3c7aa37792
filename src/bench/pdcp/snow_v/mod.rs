//! SNOW-V-GCM, after Ekdahl, Johansson, Maximov and Yang, "A new SNOW stream cipher called SNOW-V".
//!
//! It runs under a benchmark's key, so its state is not wiped.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod plain;

use ghash::GHash;
use ghash::universal_hash::UniversalHash;

type Block = [u8; 16];

/// The feedback of each LFSR: what a cell's top bit adds when it is multiplied by the field's
/// generator, and what its bottom bit adds when it is divided by it.
const TIMES: [u16; 2] = [0x990f, 0xc963];
const OVER: [u16; 2] = [0xcc87, 0xe4b1];

/// What the AEAD mode loads into the low half of the second LFSR, where the cipher loads zeros.
const AEAD_CELLS: Block = *b"AlexEkd JingThom";

/// The transposition σ, as the source of each byte.
const SIGMA: Block = crate::pdcp::sboxes::table!(16, |i| (4 * (i % 4) + i / 4) as u8);

/// Adds the keystream for a key, an IV and those low cells onto whole blocks, then onto data.
type Apply = fn(&[u8; 32], &Block, &Block, &mut [Block], &mut [u8]);

/// SNOW-V in one implementation.
#[derive(Clone, Copy)]
pub(super) struct SnowV {
    pub name: &'static str,
    apply: Apply,
}

impl SnowV {
    const PLAIN: Self = Self { name: "SNOW-V-GCM, plain", apply: plain::apply };

    pub fn fastest() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(apply) = avx2::detect() {
            return Self { name: "SNOW-V-GCM", apply };
        }
        Self::PLAIN
    }

    /// Encrypts `data`, and gives the tag over `header` and the ciphertext.
    pub fn seal(self, key: &[u8; 32], iv: &Block, header: &[u8], data: &mut [u8]) -> Block {
        let mut first = [[0; 16]; 2];
        (self.apply)(key, iv, &AEAD_CELLS, &mut first, data);
        let [hash_key, mask] = first;
        let mut hash = GHash::new(&hash_key.into());
        hash.update_padded(header);
        hash.update_padded(data);
        let lengths = (8 * header.len() as u128) << 64 | (8 * data.len() as u128);
        hash.update(&[lengths.to_be_bytes().into()]);
        (u128::from_ne_bytes(hash.finalize().into()) ^ u128::from_ne_bytes(mask)).to_ne_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_its_papers_answers() {
        let Some(all) = crate::shared::json("vectors/nea-nia.json") else { return };
        let [streams, modes] = ["snow_v", "snow_v_gcm"].map(|name| all[name].as_array().unwrap());
        assert_eq!((streams.len(), modes.len()), (3, 6));
        for case in streams.iter().chain(modes) {
            let field = |name: &str| hex::decode(case[name].as_str().unwrap()).unwrap();
            let (key, iv) = (field("key").try_into().unwrap(), field("iv").try_into().unwrap());
            for snow_v in [SnowV::PLAIN, SnowV::fastest()] {
                if case["tag"].is_null() {
                    let mut data = vec![0; field("keystream").len()];
                    (snow_v.apply)(&key, &iv, &[0; 16], &mut [], &mut data);
                    assert_eq!(data, field("keystream"));
                } else {
                    let mut data = field("plaintext");
                    assert_eq!(snow_v.seal(&key, &iv, &field("aad"), &mut data), *field("tag"));
                    assert_eq!(data, field("ciphertext"));
                }
            }
        }
    }

    #[test]
    fn implementations_agree() {
        let mut random = fastrand::Rng::with_seed(5);
        for length in (0..50).chain([1500, 9000]) {
            let (key, iv) = ([(); 32].map(|()| random.u8(..)), [(); 16].map(|()| random.u8(..)));
            let data: Vec<u8> = (0..length).map(|_| random.u8(..)).collect();
            let [plain, fastest] = [SnowV::PLAIN, SnowV::fastest()].map(|snow_v| {
                let mut data = data.clone();
                (snow_v.seal(&key, &iv, b"header", &mut data), data)
            });
            assert!(plain == fastest, "{length} bytes");
        }
    }
}
