//! Tests of the library: known answers, agreement between engines, and the bearer's rules.

mod agreement;
mod answers;
mod bearer;

use super::engine::Keyed;
use super::*;

/// The algorithm under every set of kernels that this processor can run, the plain one first.
fn every_engine(algorithm: Algorithm, key: &Key) -> Vec<(&'static str, Cipher, Integrity)> {
    let pair = |name, engine| {
        let cipher = Cipher::with_engine(algorithm, key, engine);
        (name, cipher, Integrity::with_engine(algorithm, key, engine))
    };
    let usual = [("plain", Engine::Plain), ("portable", Engine::Portable), ("auto", Engine::Auto)];
    let narrow = without_vaes(algorithm, key).zip(without_vaes(algorithm, key)).map(|keyed| {
        let mut engine = pair("without VAES", Engine::Auto);
        (engine.1.keyed, engine.2.keyed) = keyed;
        engine
    });
    usual.into_iter().map(|(name, engine)| pair(name, engine)).chain(narrow).collect()
}

#[cfg(target_arch = "x86_64")]
fn without_vaes(algorithm: Algorithm, key: &Key) -> Option<Keyed> {
    let kernels = tuned::Avx2::detect().filter(|_| algorithm == Algorithm::Aes)?.without_vaes();
    tuned::Tuned::new(kernels, algorithm, key).map(Box::new).map(Keyed::Avx2)
}

#[cfg(not(target_arch = "x86_64"))]
fn without_vaes(_: Algorithm, _: &Key) -> Option<Keyed> {
    None
}

fn random_bytes(random: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| random.u8(..)).collect()
}

fn random_key(random: &mut fastrand::Rng) -> Key {
    Key::from_bytes(&random.u128(..).to_be_bytes())
}

fn direction(bit: u64) -> Direction {
    [Direction::Uplink, Direction::Downlink][bit as usize]
}
