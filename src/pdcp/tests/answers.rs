//! Known answers, in every engine.

use serde_json::Value;

use super::*;
use crate::pdcp::tuned::{Kernels, Keystream, Portable};
use crate::shared;

fn bytes(case: &Value, field: &str) -> Vec<u8> {
    hex::decode(case[field].as_str().unwrap()).unwrap()
}

fn number(case: &Value, field: &str) -> u64 {
    case[field].as_u64().unwrap()
}

fn key(case: &Value, field: &str) -> Key {
    Key::from_bytes(&bytes(case, field).try_into().unwrap())
}

fn algorithm(name: &str) -> Algorithm {
    Algorithm::ALL[name[3..].parse::<usize>().unwrap()]
}

/// The cases of one section of the shared answers, of which there have to be `count`.
fn section(name: &str, count: usize) -> Vec<Value> {
    let Some(mut all) = shared::json("vectors/nea-nia.json") else { return Vec::new() };
    let cases: Vec<Value> = serde_json::from_value(all[name].take()).unwrap();
    assert_eq!(cases.len(), count, "{name}");
    cases
}

/// Checks that every engine makes `expected` of the first `bits` bits of `input`.
fn check(name: &str, key: &Key, params: Params, input: &[u8], bits: u64, expected: &[u8]) {
    for (engine, cipher, integrity) in every_engine(algorithm(name), key) {
        let mut output = input.to_vec();
        if name.starts_with("NEA") {
            cipher.apply_bits(params, &mut output, bits as usize).unwrap();
        } else {
            output = integrity.mac_bits(params, input, bits as usize).unwrap().into();
        }
        assert_eq!(hex::encode(output), hex::encode(expected), "{name}, {bits} bits, {engine}");
    }
}

#[test]
fn the_standards_test_sets() {
    report_absent_kernels();
    let file = include_str!("../../../testvectors/published/nea-nia.json");
    let file: Value = serde_json::from_str(file).unwrap();
    let cases = file["tests"].as_array().unwrap();
    assert_eq!(cases.len(), 12);
    for case in cases {
        let count = u32::from_be_bytes(bytes(case, "count").try_into().unwrap());
        let way = direction(number(case, "direction"));
        let params = Params::new(count, number(case, "bearer") as u8, way).unwrap();
        let (name, bits) = (case["algorithm"].as_str().unwrap(), number(case, "bits"));
        check(
            name,
            &key(case, "key"),
            params,
            &bytes(case, "message"),
            bits,
            &bytes(case, "result"),
        );
    }
}

#[test]
fn official_and_independent_answers() {
    report_absent_kernels();
    let sections = [("official", 36), ("nea1_srsran", 6), ("edge_derived", 97)];
    for case in &sections.map(|(name, count)| section(name, count)).concat() {
        let (count, bearer) = (number(case, "count") as u32, number(case, "bearer") as u8);
        let params = Params::new(count, bearer, direction(number(case, "direction"))).unwrap();
        let (name, bits) = (case["alg"].as_str().unwrap(), number(case, "length_bits"));
        check(name, &key(case, "key"), params, &bytes(case, "input"), bits, &bytes(case, "output"));
    }
}

#[test]
fn uia2_with_a_whole_fresh() {
    crate::processor::has!("avx2", "aes", "pclmulqdq");
    fn tuned(kernels: impl Kernels, key: &Key, iv: &[u8; 16], input: &[u8], bits: usize) -> MacI {
        tuned::Nia1::new(&mut kernels.snow3g(key, iv)).finish(kernels, input, bits)
    }
    for case in &section("uia2_official", 6) {
        let (count, fresh) = (number(case, "count") as u32, number(case, "fresh") as u32);
        let iv = params::fresh_iv(count, fresh, direction(number(case, "direction")));
        let (key, input) = (key(case, "key"), bytes(case, "input"));
        let (bits, expected) = (number(case, "length_bits") as usize, bytes(case, "output"));
        assert_eq!(plain::snow3g::uia2(&key, &iv, &input, bits), *expected);
        assert_eq!(tuned(Portable, &key, &iv, &input, bits), *expected);
        #[cfg(target_arch = "x86_64")]
        if let Some(kernels) = tuned::Avx2::detect() {
            assert_eq!(tuned(kernels, &key, &iv, &input, bits), *expected);
        }
    }
}

#[test]
fn keystreams() {
    crate::processor::has!("avx2", "aes", "pclmulqdq");
    fn tuned(
        kernels: impl Kernels,
        snow: bool,
        key: &Key,
        iv: &[u8; 16],
        count: usize,
    ) -> Vec<u32> {
        if snow { kernels.snow3g(key, iv).take(count) } else { kernels.zuc(key, iv).take(count) }
            .to_vec()
    }
    for case in &section("keystream_official", 8) {
        let snow = case["cipher"] == "snow3g";
        let [key, iv] = ["key", "iv"].map(|field| {
            let mut value: [u8; 16] = bytes(case, field).try_into().unwrap();
            // SNOW 3G's own test sets list the words in the other order.
            if snow {
                value.as_chunks_mut::<4>().0.reverse();
            }
            value
        });
        let key = Key::from_bytes(&key);
        let count = case["word_number"].as_u64().unwrap_or(3) as usize;
        let words: Vec<u32> = if snow {
            let mut generator = plain::snow3g::Snow3g::<plain::snow3g::Formulas>::new(&key, &iv);
            (0..count).map(|_| generator.word()).collect()
        } else {
            let mut generator = plain::zuc::Zuc::new(&key, &iv);
            (0..count).map(|_| generator.word()).collect()
        };
        let stream: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
        assert!(stream.starts_with(&bytes(case, "first_words")), "{case}");
        assert!(case["word"].is_null() || stream.ends_with(&bytes(case, "word")), "{case}");
        assert_eq!(tuned(Portable, snow, &key, &iv, count), words);
        #[cfg(target_arch = "x86_64")]
        if let Some(kernels) = tuned::Avx2::detect() {
            assert_eq!(tuned(kernels, snow, &key, &iv, count), words);
        }
    }
}

#[test]
fn sboxes() {
    let Some(tables) = shared::json("vectors/sboxes.json") else { return };
    use sboxes::{S0, S1, SQ, SR};
    for (name, ours) in [("snow3g_SR", SR), ("snow3g_SQ", SQ), ("zuc_S0", S0), ("zuc_S1", S1)] {
        assert_eq!(bytes(&tables, name), ours, "{name}");
    }
}

#[test]
fn derived_keys() {
    use Purpose::*;
    for case in &section("kdf_a8", 5) {
        let purpose =
            [NasEnc, NasInt, RrcEnc, RrcInt, UpEnc, UpInt][number(case, "type") as usize - 1];
        let parent = bytes(case, "parent_key").try_into().unwrap();
        let key = Key::derive(&parent, purpose, Algorithm::ALL[number(case, "alg_id") as usize]);
        assert_eq!(key.bytes()[..], bytes(case, "key_128"));
    }
}

#[test]
fn whole_pdus_from_srsran() {
    for case in &section("pdcp", 92) {
        let length = if case["sn_bits"] == 12 { SnLength::Bits12 } else { SnLength::Bits18 };
        let identity = number(case, "bearer") as u8 + 1;
        let channel = Channel::drb(identity, direction(number(case, "direction")), length).unwrap();
        let [nea, nia] = ["nea", "nia"].map(|field| Algorithm::ALL[number(case, field) as usize]);
        let (count, sdu) = (number(case, "count") as u32, bytes(case, "sdu"));
        for engine in [Engine::Plain, Engine::Portable, Engine::Auto] {
            let security = || {
                let integrity = Integrity::with_engine(nia, &key(case, "key_int"), engine);
                Security::new(
                    Cipher::with_engine(nea, &key(case, "key_enc"), engine),
                    Some(integrity),
                )
            };
            let mut pdu = Vec::new();
            assert_eq!(Sender::new(channel, security(), count).protect(&sdu, &mut pdu), Ok(count));
            assert_eq!(pdu, bytes(case, "pdu"), "{case}");
            let expected = Delivery { count, sdu: &sdu, verified: true, late: false };
            assert_eq!(Receiver::new(channel, security(), count).unprotect(&pdu), Ok(expected));
        }
    }
}
