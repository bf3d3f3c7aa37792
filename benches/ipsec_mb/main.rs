//! NEA1 to 3 and NIA1 to 3 beside Intel's ipsec-mb: `cargo bench --bench ipsec_mb`.
//!
//! Both sides take one packet a call, with the key already set and a COUNT that changes. ipsec-mb
//! is credited with the faster of its two interfaces. The run fails if the two ever disagree, or
//! if fgauth is the slower at 1500 bytes.

#[allow(dead_code, reason = "the suites use the rest")]
#[path = "../../src/bench/measure.rs"]
mod measure;
mod peer;
#[allow(dead_code, unused_imports, reason = "the suites use the rest")]
#[path = "../../src/bench/statistics.rs"]
mod statistics;

use std::error::Error;
use std::process::ExitCode;

use fgauth::pdcp::{Algorithm, Cipher, Direction, Integrity, Key, MacI, Params};

use self::measure::{Case, Pace, Reading, measure};
use self::peer::{Interface, Peer, ROOM};
use self::statistics::Summary;

const KEY: [u8; 16] = *b"the common key..";
const TARGET_SIZE: usize = 1500;
/// ipsec-mb 1.3 takes no more than 8188 bytes for ZUC.
const SIZES: [usize; 3] = [64, TARGET_SIZE, 8188];
const COUNTS: usize = 8;

fn params(count: u32) -> Params {
    Params::new(count, 0, Direction::Downlink).expect("BEARER 0 exists")
}

fn interfaces(algorithm: Algorithm) -> impl Iterator<Item = (&'static str, Interface)> {
    let direct = (algorithm != Algorithm::Aes).then_some(("a direct call", Interface::Direct));
    std::iter::once(("a job", Interface::Job)).chain(direct)
}

/// Our case, then the peer's. Each checks the last byte of its keystream against ours.
fn cipher_cases(peer: Peer, algorithm: Algorithm, size: usize) -> Vec<Case> {
    fn case(name: &str, ours: &[Vec<u8>], apply: impl Fn(u32, &mut [u8]) + 'static) -> Case {
        let mut data = vec![0; ours[0].len()];
        apply(0, &mut data);
        let (all_agree, last) = (data == ours[0], data.len() - 1);
        let expected: [u8; COUNTS] = std::array::from_fn(|count| ours[count][last]);
        Case::new(name, move |call| {
            let before = data[last];
            apply((call % COUNTS) as u32, &mut data);
            all_agree && before ^ data[last] == expected[call % COUNTS]
        })
    }
    let cipher = Cipher::new(algorithm, &Key::from_bytes(&KEY));
    let mut streams = vec![vec![0; size]; COUNTS];
    (0..).zip(&mut streams).for_each(|(count, stream)| cipher.apply(params(count), stream));
    let mut cases =
        vec![case("fgauth", &streams, move |count, data| cipher.apply(params(count), data))];
    cases.extend(interfaces(algorithm).map(|(name, interface)| {
        case(name, &streams, move |count, data| peer.cipher(algorithm, interface, count, data))
    }));
    cases
}

/// Our case, then the peer's. Each checks its MAC-Is against ours.
fn mac_cases(peer: Peer, algorithm: Algorithm, size: usize) -> Vec<Case> {
    let mut random = fastrand::Rng::with_seed(1);
    let data: Vec<u8> = (0..ROOM + size).map(|_| random.u8(..)).collect();
    let integrity = Integrity::new(algorithm, &Key::from_bytes(&KEY));
    let expected: [MacI; COUNTS] =
        std::array::from_fn(|count| integrity.mac(params(count as u32), &data[ROOM..]));
    let message = data[ROOM..].to_vec();
    let mut cases = vec![Case::new("fgauth", move |call| {
        integrity.mac(params((call % COUNTS) as u32), &message) == expected[call % COUNTS]
    })];
    cases.extend(interfaces(algorithm).map(|(name, interface)| {
        let mut data = data.clone();
        Case::new(name, move |call| {
            peer.mac(algorithm, interface, (call % COUNTS) as u32, &mut data)
                == expected[call % COUNTS]
        })
    }));
    cases
}

fn compare() -> Result<(), Box<dyn Error>> {
    let (peer, version) = Peer::load(&KEY)?;
    println!("{version}\n        bytes  fgauth MB/s  ipsec-mb MB/s  ratio  ipsec-mb is fastest as");
    let mut behind = Vec::new();
    for (family, cases) in [("NEA", cipher_cases as fn(_, _, _) -> _), ("NIA", mac_cases)] {
        for algorithm in [Algorithm::Snow3g, Algorithm::Aes, Algorithm::Zuc] {
            let name = format!("{family}{}", algorithm.id());
            for size in SIZES {
                let mut cases = cases(peer, algorithm, size);
                let samples = measure(&mut cases, Pace::FULL, Reading::default, || true)
                    .map_err(|why| format!("{name}: {why}"))?
                    .ok_or("it was stopped")?;
                let speed =
                    |case: usize| size as f64 * 1e3 / Summary::of(&samples[case].nanos).median;
                let best = (1..cases.len()).max_by(|&a, &b| speed(a).total_cmp(&speed(b)));
                let best = best.ok_or("the peer has no case")?;
                let (ours, theirs, way) = (speed(0), speed(best), &cases[best].name);
                println!(
                    "{name}  {size:7}  {ours:11.0}  {theirs:13.0}  {:5.2}  {way}",
                    ours / theirs
                );
                behind.extend((size == TARGET_SIZE && ours < theirs).then(|| name.clone()));
            }
        }
    }
    if behind.is_empty() {
        return Ok(());
    }
    Err(format!("slower than ipsec-mb at {TARGET_SIZE} bytes: {}", behind.join(", ")).into())
}

fn main() -> ExitCode {
    compare().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
