//! The tuned engines against the plain one, on seeded random input.

use super::*;

const REAL: [Algorithm; 3] = [Algorithm::Snow3g, Algorithm::Aes, Algorithm::Zuc];

fn random_params(random: &mut fastrand::Rng) -> Params {
    Params::new(random.u32(..), random.u8(..32), direction(random.u64(..2))).unwrap()
}

/// Lengths in bytes on either side of each size at which a kernel or a mode changes its step.
fn lengths() -> impl Iterator<Item = usize> {
    let around = |edge: usize| edge - 5..edge + 13;
    (0..100)
        .chain([128, 256, 288, 384, 512, 768].into_iter().flat_map(around))
        .chain([1500, 8188, 9000])
}

#[test]
fn engines_agree_at_every_class_of_length() {
    report_absent_kernels();
    let mut random = fastrand::Rng::with_seed(1);
    let ragged = lengths().skip(1).flat_map(|bytes| [8 * bytes, 8 * bytes - 1 - bytes % 7]);
    for bits in (0..200).chain(ragged).chain([8 * 9007]) {
        for algorithm in REAL {
            let params = random_params(&mut random);
            // The spare bits are random too, and have to be ignored.
            let input = random_bytes(&mut random, bits.div_ceil(8));
            let mut expected = None;
            for (name, cipher, integrity) in every_engine(algorithm, &random_key(&mut random)) {
                let mut output = input.clone();
                cipher.apply_bits(params, &mut output, bits).unwrap();
                let found = (integrity.mac_bits(params, &input, bits).unwrap(), output);
                assert!(
                    *expected.get_or_insert(found.clone()) == found,
                    "{name} {cipher:?} {bits}"
                );
            }
        }
    }
}

#[test]
fn one_pass_gives_what_two_passes_do() {
    report_absent_kernels();
    let mut random = fastrand::Rng::with_seed(2);
    for (payload, clear) in lengths().flat_map(|bytes| [(bytes, 2), (bytes, 3 + bytes % 2)]) {
        for algorithm in REAL {
            let params = random_params(&mut random);
            let message = random_bytes(&mut random, clear + payload);
            let [enc, int] = [(); 2].map(|()| every_engine(algorithm, &random_key(&mut random)));
            let mut expected = [&message[..], &int[1].2.mac(params, &message)].concat();
            enc[1].1.apply(params, &mut expected[clear..]);
            for ((name, cipher, _), (.., integrity)) in enc.iter().zip(&int).skip(1) {
                let mut pdu = [&message[..], &[0; MAC_BYTES]].concat();
                assert!(cipher.keyed.seal(&integrity.keyed, params, &mut pdu, clear));
                assert!(pdu == expected, "{name} {cipher:?}, {clear} + {payload} bytes");
            }
        }
    }
}

#[test]
fn keystream_made_ahead_gives_the_same_mac() {
    let mut random = fastrand::Rng::with_seed(3);
    let (key, params) = (random_key(&mut random), random_params(&mut random));
    for algorithm in [Algorithm::Snow3g, Algorithm::Zuc] {
        let integrity = Integrity::new(algorithm, &key);
        let keystream = integrity.precompute(params, 1500).unwrap();
        for length in [0, 1, 4, 63, 64, 1499, 1500] {
            let message = random_bytes(&mut random, length);
            assert_eq!(
                integrity.complete(&keystream, &message),
                Some(integrity.mac(params, &message))
            );
        }
        let fits_any_length = algorithm == Algorithm::Snow3g;
        assert_eq!(integrity.complete(&keystream, &[0; 1501]).is_some(), fits_any_length);
    }
    assert!(Integrity::new(Algorithm::Aes, &key).precompute(params, 1500).is_none());
}

#[test]
fn the_null_algorithms_and_wrong_lengths() {
    let params = Params::new(1, 2, Direction::Uplink).unwrap();
    for (_, cipher, integrity) in every_engine(Algorithm::Null, &Key::from_bytes(&[9; 16])) {
        let mut data = [0xab, 0xff];
        assert_eq!(integrity.mac(params, &data), [0; 4]);
        cipher.apply_bits(params, &mut data, 12).unwrap();
        assert_eq!(data, [0xab, 0xf0]);
        for bits in [0, 8, 17, usize::MAX] {
            assert_eq!(cipher.apply_bits(params, &mut data, bits), Err(Error::BitLength));
            assert_eq!(integrity.mac_bits(params, &data, bits), Err(Error::BitLength));
        }
    }
}
