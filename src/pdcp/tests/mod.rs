//! Tests of the library: known answers, agreement between engines, and the bearer's rules.

mod agreement;
mod answers;
mod bearer;

use super::engine::Keyed;
use super::*;

/// Says which kernels [`every_engine`] has to leave out.
fn report_absent_kernels() {
    use crate::processor::has;
    let _ = has!("avx2", "aes", "pclmulqdq") && has!("vaes") && has!("avx512bw");
}

/// The algorithm under every set of kernels that this processor can run, the plain one first.
fn every_engine(algorithm: Algorithm, key: &Key) -> Vec<(&'static str, Cipher, Integrity)> {
    let pair = |name, engine| {
        let cipher = Cipher::with_engine(algorithm, key, engine);
        (name, cipher, Integrity::with_engine(algorithm, key, engine))
    };
    let usual = [("plain", Engine::Plain), ("portable", Engine::Portable), ("auto", Engine::Auto)];
    let narrow =
        [("without VAES", 1), ("without AVX-512", 2)].into_iter().filter_map(|(name, blocks)| {
            let (mut engine, keyed) =
                (pair(name, Engine::Auto), || narrowed(algorithm, key, blocks));
            (engine.1.keyed, engine.2.keyed) = keyed().zip(keyed())?;
            Some(engine)
        });
    usual.into_iter().map(|(name, engine)| pair(name, engine)).chain(narrow).collect()
}

#[cfg(target_arch = "x86_64")]
fn narrowed(algorithm: Algorithm, key: &Key, blocks: u8) -> Option<Keyed> {
    let kernels = tuned::Avx2::detect().filter(|_| algorithm == Algorithm::Aes)?.narrowed(blocks);
    tuned::Tuned::new(kernels, algorithm, key).map(Box::new).map(Keyed::Avx2)
}

#[cfg(not(target_arch = "x86_64"))]
fn narrowed(_: Algorithm, _: &Key, _: u8) -> Option<Keyed> {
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
