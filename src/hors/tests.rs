use std::time::Duration;

use fgauth_core::secret::sha256;

use super::filter::Filter;
use super::oneway::{BATCH, Image};
use super::search::Goal;
use super::security::{MessageFirst, Security, tries_bits};
use super::stream::Stream;
use super::*;

const START: Timestamp = Timestamp::from_secs(1_767_225_600);
const SLOT: Duration = Duration::from_secs(10);
const NANOSECOND: Duration = Duration::from_nanos(1);

fn key(params: Params, keys: u32, timed: bool) -> PrivateKey {
    let schedule = timed.then(|| Schedule::new(START, SLOT).unwrap());
    PrivateKey::from_seed(&[0x5e; 32], params, keys, schedule).unwrap()
}

fn sign(key: &PrivateKey, index: u32, message: &[u8]) -> Signature {
    key.unrecorded_ticket(index).sign_hashed(Message::salted(&key.header, [7; 16]).with(message))
}

fn small() -> Params {
    Params::table(64, 8, 64, 64).unwrap()
}

fn check_signs_and_rejects(params: Params) {
    let key = key(params.clone(), 2, true);
    let (public, good, at) = (key.public_key(), sign(&key, 1, b"message"), START + SLOT);
    let verify = |message: &[u8], signature: &Signature, at| {
        public.verify(message, signature, at, Duration::ZERO).map(|verified| verified.index())
    };
    let altered = |alter: &dyn Fn(&mut Signature)| {
        let mut signature = good.clone();
        alter(&mut signature);
        verify(b"message", &signature, at).unwrap_err()
    };
    assert_eq!(verify(b"message", &good, at), Ok(1), "{params}");
    assert_eq!(good.to_bytes().len(), params.signature_bytes());
    assert_eq!(verify(b"massage", &good, at), Err(Rejection::BadSignature));
    for element in 0..params.k as usize {
        let byte = element * params.secret_bytes() + element % params.secret_bytes();
        assert_eq!(altered(&|s| s.secrets[byte] ^= 1), Rejection::BadSignature, "{params}");
    }
    assert_eq!(altered(&|s| s.counter += 1), Rejection::BadSignature);
    assert_eq!(altered(&|s| s.salt[15] ^= 1), Rejection::BadSignature);
    assert_eq!(altered(&|s| s.pad[31] ^= 1), Rejection::BadPad);
    assert_eq!(altered(&|s| s.index = 0), Rejection::BadPad);
    assert_eq!(altered(&|s| s.index = 2), Rejection::Malformed);
    assert_eq!(altered(&|s| s.secrets.push(0)), Rejection::Malformed);
    assert_eq!(altered(&|s| s.id_prefix[3] ^= 1), Rejection::WrongKey);
    assert_eq!(verify(b"message", &good, at - NANOSECOND), Err(Rejection::Early(at)));
    assert_eq!(verify(b"message", &good, at + SLOT - NANOSECOND), Ok(1));
    assert_eq!(verify(b"message", &good, at + SLOT), Err(Rejection::Expired(at + SLOT)));

    let unmasked = |message: &[u8]| {
        let hashed = Message::salted(&key.header, good.salt).with(message);
        key.header.verify_unmasked(&key.unmasked(1), hashed, &good, at).is_ok()
    };
    assert!(unmasked(b"message") && !unmasked(b"massage"));
}

#[test]
fn every_set_of_table_i_signs_and_rejects_what_was_altered() {
    for set in &paper::TABLE_I {
        check_signs_and_rejects(set.filter());
        check_signs_and_rejects(set.filter_over(OneWay::Sha256));
        set.parts.chars().for_each(|part| check_signs_and_rejects(set.hors(part)));
    }
}

#[test]
fn sets_at_the_limits_sign() {
    check_signs_and_rejects(Params::table(65536, 32, 24, 40).unwrap());
    check_signs_and_rejects(Params::table(2048, 46, 256, 256).unwrap());
    check_signs_and_rejects(Params::filter(1024, 5, 136, 3, 780_000).unwrap());
    check_signs_and_rejects(Params::filter(64, 17, 40, 256, 500_000).unwrap());
    check_signs_and_rejects(Params::filter_of(OneWay::Blake2s160, [64, 9, 64], 9, 9000).unwrap());
    // A filter of three bits is shorter than the word that the quick look-up reads.
    let tiny = key(Params::filter(2, 1, 8, 1, 3).unwrap(), 1, false);
    assert!(tiny.public_key().verify(b"", &sign(&tiny, 0, b""), START, SLOT).is_ok());
}

/// Positions are cut here bit by bit, and the true secrets are shown whether or not one repeats.
#[test]
fn a_counter_is_accepted_exactly_when_its_positions_differ() {
    for params in [Params::table(16, 6, 64, 64).unwrap(), Params::table(1024, 40, 64, 64).unwrap()]
    {
        let key = key(params.clone(), 1, false);
        let (public, mut signature, id) = (key.public_key(), sign(&key, 0, b"m"), key.header.id);
        let stream_key = fgauth_core::secret::MacKey::sha256(&[0x5e; 32]).tag(&[
            b"fgauth/1/hors/sk",
            &id,
            &[0; 4],
        ]);
        let digest: [u8; 32] = sha256(&[b"fgauth/1/hors/msg", &id, &signature.salt, b"m"]);
        let (first, mut accepted) = (signature.counter, Vec::new());
        for counter in 0..40u32 {
            let part = |part| sha256(&[&[2, part], &digest, &[0; 4], &counter.to_be_bytes()]);
            let hash: [[u8; 32]; 2] = [part(0), part(1)];
            let bit = |n: u32| u16::from(hash.as_flattened()[n as usize / 8] >> (7 - n % 8) & 1);
            let a = params.t.ilog2();
            let positions: Vec<u16> = (0..params.k)
                .map(|i| (i * a..(i + 1) * a).fold(0, |x, n| 2 * x + bit(n)))
                .collect();
            signature.counter = counter;
            signature.secrets = Stream::new(&stream_key).pick(&positions, 8).to_vec();
            let distinct =
                std::collections::HashSet::<_>::from_iter(&positions).len() == positions.len();
            assert_eq!(public.verify(b"m", &signature, START, SLOT).is_ok(), distinct);
            accepted.extend(distinct.then_some(counter));
        }
        assert!(accepted[0] == first && accepted.len() < 40);
    }
}

#[test]
fn probes_agree_with_long_division() {
    crate::processor::has!("avx2");
    let mut random = fastrand::Rng::with_seed(1);
    let windows = [(7960, 8), (333_676, 28), (147_000, 9), (1_300_000, 5), (1000, 9)];
    for ((bits, p), image_bits) in
        windows.into_iter().flat_map(|w| [64, 128, 160, 256].map(|b| (w, b)))
    {
        let sizes = partitions::choose(bits, p).unwrap();
        let quick = Filter::new(&sizes, image_bits);
        for round in 0..24 {
            let mut images: [Image; BATCH] = [[0; 32]; BATCH];
            for (lane, image) in images.iter_mut().enumerate() {
                let size = u64::from(sizes[lane % sizes.len()]);
                for (limb, bytes) in image[..image_bits as usize / 8].chunks_mut(2).enumerate() {
                    // The first rounds drive the weighted sums to their ends.
                    let high = (0..limb).fold(1, |power, _| (power << 16) % size) > size / 2;
                    match round {
                        0 => bytes.fill(if lane % 2 == 0 { 0 } else { 255 }),
                        1 | 2 => bytes.fill(if high == (round == 1) { 0 } else { 255 }),
                        _ => random.fill(bytes),
                    }
                }
            }
            let (mut expected, mut start) = (Vec::new(), 0);
            for size in &sizes {
                let residue =
                    |x: &Image| x.iter().rev().fold(0, |r, &b| (r << 8 | u32::from(b)) % size);
                expected.extend(images.iter().map(|image| start + residue(image)));
                start += size;
            }
            let mut bytes = vec![0; quick.bits().div_ceil(8) as usize];
            expected.iter().for_each(|bit| bytes[*bit as usize / 8] |= 1 << (bit % 8));
            for filter in [quick.clone(), quick.clone().portable()] {
                assert_eq!(filter.probes(&images), expected);
                assert!(filter.holds(&images, &bytes));
                for bit in [random.choice(&expected), expected.iter().max()].map(Option::unwrap) {
                    let mut lacking = bytes.clone();
                    lacking[*bit as usize / 8] ^= 1 << (bit % 8);
                    assert!(!filter.holds(&images, &lacking));
                }
            }
        }
    }
}

#[test]
fn images_are_the_named_hashes_of_the_documented_input() {
    crate::processor::has!("sha");
    crate::processor::has!("avx2", "bmi2");
    use blake2::digest::consts::{U16, U20, U32};
    use blake2::{Blake2b, Blake2s, Digest};
    let owner = Owner { id: [9; 16], index: 0x0102_0304 };
    for (hash, width) in OneWay::ALL.into_iter().flat_map(|hash| (1..=32).map(move |w| (hash, w))) {
        let positions: Vec<u16> = (0..19).map(|n| 300 * n).collect();
        let secrets: Vec<u8> = (0..19 * width).map(|n| (n * 37) as u8).collect();
        let mut images = Vec::new();
        hash.all_images(owner, &positions, &secrets, |positions, batch| {
            images.extend_from_slice(&batch[..positions.len()]);
            true
        });
        assert_eq!(images.len(), 19);
        for ((position, secret), image) in positions.iter().zip(secrets.chunks(width)).zip(images) {
            let long =
                [&[1], &owner.id[..], &[1, 2, 3, 4], &position.to_be_bytes(), secret].concat();
            let short = [secret, &position.to_be_bytes(), &[1, 2, 3, 4]].concat();
            let mut expected = match hash {
                OneWay::Sha256 => sha256::<32>(&[&long]).to_vec(),
                OneWay::Blake2s128 => Blake2s::<U16>::digest(long).to_vec(),
                OneWay::Blake2s160 => Blake2s::<U20>::digest(long).to_vec(),
                OneWay::Blake2b256 => Blake2b::<U32>::digest(long).to_vec(),
                OneWay::Xxh3_64 => xxhash_rust::xxh3::xxh3_64(&short).to_le_bytes().to_vec(),
                OneWay::Xxh3_128 => xxhash_rust::xxh3::xxh3_128(&short).to_le_bytes().to_vec(),
                OneWay::City256 => {
                    let hash = cith::city_hash256_crc(&short);
                    [hash.lo.to_le_bytes(), hash.hi.to_le_bytes()].concat()
                }
            };
            expected.resize(32, 0);
            assert_eq!(image[..], expected, "{hash}, {width} bytes");
        }
    }
}

#[test]
fn picking_from_a_stream_gives_what_reading_it_gives() {
    let stream = Stream::new(&[3; 32]);
    let whole = stream.start(32 * 17);
    for width in 1..=32 {
        let expected: Vec<u8> = whole.chunks(width).take(17).rev().flatten().copied().collect();
        assert_eq!(*stream.pick(&Vec::from_iter((0..17).rev()), width), expected);
    }
}

#[test]
fn a_weak_filter_lets_guesses_through_at_the_calculated_rate() {
    let params = Params::filter(256, 1, 64, 4, 1500).unwrap();
    let (key, guesses) = (key(params.clone(), 1, false), 4000u64);
    let (filter, owner) = (key.unmasked(0), key.header.owner(0));
    let passes = |guess: &u64| {
        onetime::accepts_vartime(&params, owner, (&filter, None), &[0], &guess.to_le_bytes())
    };
    let measured = -((0..guesses).filter(passes).count() as f64 / guesses as f64).log2();
    assert!((measured - Security::of(&params).element).abs() < 0.4, "{measured}");
}

#[test]
fn no_ticket_is_given_unless_the_spending_was_saved() {
    let mut key = key(small(), 2, false);
    let failure = Error::Format("the disk is full".into());
    assert_eq!(key.reserve(START, |_| Err(failure.clone())).unwrap_err(), failure);
    let mut saved = None;
    let ticket = key.reserve(START, |key| {
        saved = Some(key.to_text());
        Ok::<(), Error>(())
    });
    assert_eq!(ticket.unwrap().sign(b"").index, 1);
    assert_eq!(PrivateKey::from_text(&saved.unwrap()).unwrap().next(START), Err(Error::UsedUp));
}

#[test]
fn each_window_signs_once_and_time_never_runs_back() {
    let mut key = key(small(), 4, true);
    let mut sign =
        |at| key.reserve(at, |_| Ok::<(), Error>(())).map(|ticket| ticket.sign(b"").index);
    assert_eq!(sign(START - NANOSECOND), Err(Error::NotYet(START)));
    assert_eq!(sign(START + 2 * SLOT), Ok(2));
    assert_eq!(sign(START + 3 * SLOT - NANOSECOND), Err(Error::NotYet(START + 3 * SLOT)));
    assert_eq!(sign(START), Err(Error::NotYet(START + 3 * SLOT)));
    assert_eq!(sign(START + 4 * SLOT), Err(Error::Expired(START + 4 * SLOT)));
    assert_eq!(sign(START + 3 * SLOT), Ok(3));
    assert_eq!(sign(START + 3 * SLOT), Err(Error::UsedUp));
}

#[test]
fn salts_are_fresh_and_debug_shows_no_seed() {
    let key = key(small(), 1, false);
    assert_ne!(key.unrecorded_ticket(0).sign(b"").salt, key.unrecorded_ticket(0).sign(b"").salt);
    let shown = format!("{:?}", key.unrecorded_ticket(0));
    assert!(!shown.contains("5e5e") && !shown.contains("94, 94"), "{shown}");
}

#[test]
fn no_header_causes_a_panic_even_with_a_good_checksum() {
    let key = key(Params::filter(64, 8, 64, 8, 7960).unwrap(), 1, true);
    let (public, signature) = (key.public_key(), sign(&key, 0, b""));
    for (at, value) in (0..51).flat_map(|at| [0, 1, 2, 17, 33, 127, 128, 255].map(|v| (at, v))) {
        let mut bytes = public.as_bytes().to_vec();
        let changed = std::mem::replace(&mut bytes[at], value) != value;
        assert_eq!(PublicKey::from_bytes(&bytes).is_err(), changed);
        let checksum = sha256::<8>(&[&bytes[..51]]);
        bytes[51..59].copy_from_slice(&checksum);
        if let Ok(public) = PublicKey::from_bytes(&bytes) {
            let valid = public.verify(b"", &signature, START, Duration::MAX).is_ok();
            // Only the times, which this skew makes moot, may change with no effect.
            assert_eq!(valid, !changed || (19..35).contains(&at), "byte {at}");
        }
    }
}

/// With t = 64 and k = 16, 1 + 16*48 + 120*1128 + 560*17296 sets lack at most three secrets.
#[test]
fn the_message_first_attack_matches_a_count_by_hand() {
    let tries = 64f64.powi(16) / (1..=16).map(f64::from).product::<f64>() / 9_821_889.0;
    let expected = (3.0 * 31f64.exp2() + tries).log2();
    assert!((MessageFirst::new(64, 16).cost(31.0, false) - expected).abs() < 1e-9);
    for set in &paper::TABLE_I {
        let security = Security::of(&set.filter());
        assert!(security.classical < security.known_message && security.quantum < security.grover);
    }
}

fn goal(bits: u32, quantum: bool) -> Goal {
    Goal {
        bits,
        quantum,
        hash: OneWay::Sha256,
        tables: true,
        filters: true,
        max_signature_bytes: 1500,
        max_public_key_bytes: 100_000,
        max_tries: 50,
    }
}

#[test]
fn what_a_search_finds_reaches_the_goal_and_can_be_named_again() {
    for (bits, quantum) in [(1, false), (32, false), (100, false), (128, false), (96, true)] {
        let sets = goal(bits, quantum).best().unwrap();
        assert!(sets.iter().any(|set| set.p_and_bits().0 > 0) && sets[0].p_and_bits().0 == 0);
        for set in sets {
            let (classical, grover) = Security::levels(&set);
            assert!(if quantum { grover } else { classical } >= bits.into(), "{set}");
            assert!(set.signature_bytes() <= 1500 && set.public_key_bytes() <= 100_000);
            assert!(tries_bits(set.t, set.k).exp2() <= 50.0);
            if let (p @ 1.., bits) = set.p_and_bits() {
                assert_eq!(Params::filter(set.t, set.k, set.l, p, bits), Ok(set));
            }
        }
    }
}

#[test]
fn no_table_beats_what_a_search_finds() {
    let best = Goal { filters: false, ..goal(48, false) }.best().unwrap();
    let widths = || (40..=72).step_by(8);
    let mut compared = 0;
    for (t, k) in (4..=13).flat_map(|a| (1..=30).map(move |k| (1 << a, k))) {
        for set in widths().flat_map(|l| widths().flat_map(move |n| Params::table(t, k, l, n))) {
            if tries_bits(t, k).exp2() <= 50.0 && set.security_bits() >= 48.01 {
                let as_good = |found: &Params| {
                    found.signature_bytes() <= set.signature_bytes()
                        && found.public_key_bytes() * 19 <= set.public_key_bytes() * 20
                };
                assert!(best.iter().any(as_good), "{set}");
                compared += 1;
            }
        }
    }
    assert!(compared > 1000);
}

#[test]
fn a_record_joins_runs_and_notices_a_lost_end() {
    let key = key(small(), 6, false);
    let public = key.public_key();
    let verified = |index| public.verify(b"", &sign(&key, index, b""), START, SLOT).unwrap();
    let mut seen = Seen::default();
    let new = [5, 0, 2, 1, 2].map(|index| seen.insert([1; 16], &verified(index)));
    assert_eq!(new, [true, true, true, true, false]);
    assert!(seen.insert([2; 16], &verified(0)));
    let text = seen.to_text();
    assert!(text.contains("indices = [[0, 2], [5, 5]]"), "{}", *text);
    assert_eq!(Seen::parse(&text).unwrap().to_text(), text);
    assert!((0..text.len() - 1).all(|length| Seen::parse(&text[..length]).is_err()));
}
