//! What user-plane protection costs, and the faster designs that have been proposed for it.
//!
//! Every case handles one packet a call, under a key that is already set and a COUNT that changes.

mod alternatives;
mod parallel;
mod snow_v;
mod software_aes;

use self::software_aes::TableAes;
use super::measure::{Case, Group};
use crate::pdcp::tuned::aes::AesModes;
use crate::pdcp::{Algorithm, Cipher, Direction, Engine, Integrity, Key, MacI, Params};

const ALGORITHMS: [Algorithm; 3] = [Algorithm::Snow3g, Algorithm::Aes, Algorithm::Zuc];
const ENGINES: [(&str, Engine); 3] =
    [("auto", Engine::Auto), ("portable", Engine::Portable), ("plain", Engine::Plain)];

/// How many values of COUNT a case goes round. The right result for each is worked out beforehand.
const COUNTS: usize = 8;

pub(super) fn groups(sizes: &[usize]) -> Vec<Group> {
    vec![
        by_size("ciphering", sizes, |size| each_engine("NEA", nea, size)),
        by_size("integrity", sizes, |size| each_engine("NIA", nia, size)),
        by_size("parallel", sizes, |size| {
            let pair = |each: Algorithm| {
                under(&format!("NEA{0}+NIA{0}", each.id()), parallel::cases(each, size))
            };
            ALGORITHMS.into_iter().flat_map(pair).collect()
        }),
        by_size("precomputed", sizes, |size| {
            let mac =
                |each: Algorithm| under(&format!("NIA{}", each.id()), precomputed(each, size));
            [Algorithm::Snow3g, Algorithm::Zuc].into_iter().flat_map(mac).collect()
        }),
        by_size("aes", sizes, hardware_and_software),
        by_size("non-standard", sizes, alternatives::cases),
    ]
}

/// A group with the same cases at each packet size.
fn by_size(name: &str, sizes: &[usize], at: fn(usize) -> Vec<Case>) -> Group {
    let sized = |size: usize, mut case: Case| {
        case.name = format!("{}, {size} B", case.name);
        case.with(&[("packet_bytes", size)])
    };
    let sizes = sizes.to_vec();
    Group::new(name, move || {
        let of_size = |size| at(size).into_iter().map(move |case| sized(size, case));
        sizes.into_iter().flat_map(of_size).collect()
    })
}

/// The cases, with `heading` before each name.
fn under(heading: &str, mut cases: Vec<Case>) -> Vec<Case> {
    cases.iter_mut().for_each(|case| case.name = format!("{heading} {}", case.name));
    cases
}

fn each_engine(
    family: &str,
    case: fn(&str, Algorithm, Engine, usize) -> Case,
    size: usize,
) -> Vec<Case> {
    let of_algorithm = |algorithm: Algorithm| {
        let cases = ENGINES.map(|(name, engine)| case(name, algorithm, engine, size));
        under(&format!("{family}{}", algorithm.id()), cases.into())
    };
    ALGORITHMS.into_iter().flat_map(of_algorithm).collect()
}

fn cipher_key() -> Key {
    Key::from_bytes(b"a ciphering key.")
}

fn integrity_key() -> Key {
    Key::from_bytes(b"an integrity key")
}

fn params(call: usize) -> Params {
    Params { count: (call % COUNTS) as u32, bearer: 0, direction: Direction::Downlink }
}

/// Bytes with no pattern that a branch predictor could use.
fn payload(size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    Cipher::new(Algorithm::Aes, &Key::from_bytes(&[0; 16])).apply(params(0), &mut bytes);
    bytes
}

/// Times `apply`, and checks the last byte of its keystream against the plain engine's.
fn cipher_case(
    name: &str,
    algorithm: Algorithm,
    size: usize,
    apply: impl Fn(Params, &mut [u8]) + 'static,
) -> Case {
    let plain = Cipher::with_engine(algorithm, &cipher_key(), Engine::Plain);
    let expected: [u8; COUNTS] = std::array::from_fn(|call| {
        let mut keystream = vec![0; size];
        plain.apply(params(call), &mut keystream);
        keystream[size - 1]
    });
    let mut data = payload(size);
    Case::new(name, move |call| {
        let before = data[size - 1];
        apply(params(call), &mut data);
        before ^ data[size - 1] == expected[call % COUNTS]
    })
}

/// Times `mac`, and checks its results against the plain engine's.
fn mac_case(
    name: &str,
    algorithm: Algorithm,
    size: usize,
    mac: impl Fn(Params, &[u8]) -> Option<MacI> + 'static,
) -> Case {
    let message = payload(size);
    let plain = Integrity::with_engine(algorithm, &integrity_key(), Engine::Plain);
    let expected: [MacI; COUNTS] = std::array::from_fn(|call| plain.mac(params(call), &message));
    Case::new(name, move |call| mac(params(call), &message) == Some(expected[call % COUNTS]))
}

fn nea(name: &str, algorithm: Algorithm, engine: Engine, size: usize) -> Case {
    let cipher = Cipher::with_engine(algorithm, &cipher_key(), engine);
    cipher_case(name, algorithm, size, move |params, data| cipher.apply(params, data))
}

fn nia(name: &str, algorithm: Algorithm, engine: Engine, size: usize) -> Case {
    let integrity = Integrity::with_engine(algorithm, &integrity_key(), engine);
    mac_case(name, algorithm, size, move |params, message| Some(integrity.mac(params, message)))
}

/// The time from a payload's arrival to its MAC-I, with and without its keystream at hand.
fn precomputed(algorithm: Algorithm, size: usize) -> Vec<Case> {
    let integrity = Integrity::new(algorithm, &integrity_key());
    let ahead: [_; COUNTS] = std::array::from_fn(|call| integrity.precompute(params(call), size));
    vec![
        nia("all after arrival", algorithm, Engine::Auto, size),
        mac_case("keystream made ahead", algorithm, size, move |params, message| {
            integrity.complete(ahead[params.count as usize].as_ref()?, message)
        }),
    ]
}

fn hardware_and_software(size: usize) -> Vec<Case> {
    let aes = Algorithm::Aes;
    let [enc, int] = [cipher_key(), integrity_key()].map(|key| AesModes::new(TableAes::new(&key)));
    let best = if aes::hardware_accelerated() { "hardware" } else { "software, bitsliced" };
    vec![
        nea(&format!("NEA2 {best}"), aes, Engine::Auto, size),
        cipher_case("NEA2 software, tables", aes, size, move |params, data| enc.nea2(params, data)),
        nea("NEA2 software, plain", aes, Engine::Plain, size),
        nia(&format!("NIA2 {best}"), aes, Engine::Auto, size),
        mac_case("NIA2 software, tables", aes, size, move |params, message| {
            Some(int.nia2(params, message, 8 * message.len()))
        }),
        nia("NIA2 software, plain", aes, Engine::Plain, size),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_design_gives_the_right_results() {
        for size in [1, 64, 421] {
            let mut cases = hardware_and_software(size);
            cases.extend(alternatives::cases(size));
            cases.extend(ALGORITHMS.into_iter().flat_map(|each| parallel::cases(each, size)));
            cases.extend(precomputed(Algorithm::Snow3g, size));
            cases.extend(precomputed(Algorithm::Zuc, size));
            for case in &mut cases {
                case.time(COUNTS as u64 + 1, Default::default).unwrap();
            }
        }
    }

    #[test]
    fn a_wrong_result_fails_the_benchmark() {
        assert!(
            cipher_case("idle", Algorithm::Zuc, 16, |_, _| ()).time(8, Default::default).is_err()
        );
        assert!(
            mac_case("idle", Algorithm::Zuc, 16, |_, _| Some([0; 4]))
                .time(1, Default::default)
                .is_err()
        );
    }
}
