//! Every engine against the baseline, at every tier of table.

use serde_json::Value;

use super::*;
use crate::e2ibs::cache::Tier;
use crate::e2ibs::tabled::name;
use crate::e2ibs::{MasterKey, Shape, SigningKey};
use crate::fourq::vartime::Layout;
use crate::fourq::vartime::tests::{on_every_unit, units};
use crate::fourq::{Point, Scalar};
use crate::shared;

/// A claim that owns its parts, and its right verdict.
#[derive(Clone)]
struct Case {
    params: Arc<PublicParams>,
    identity: Identity,
    commitment: Commitment,
    message: Vec<u8>,
    signature: Signature,
    valid: bool,
}

impl Case {
    fn signed(params: &Arc<PublicParams>, key: &SigningKey, message: Vec<u8>) -> Self {
        Self {
            params: Arc::clone(params),
            identity: *key.identity(),
            commitment: *key.commitment(),
            signature: key.sign_with_aux(&message, &[0; 32]),
            message,
            valid: true,
        }
    }

    fn spoiled(&self, spoil: impl FnOnce(&mut Self)) -> Self {
        let mut case = Self { valid: false, ..self.clone() };
        spoil(&mut case);
        case
    }

    fn claim(&self) -> Claim<'_> {
        let Self { params, identity, commitment, message, signature, .. } = self;
        Claim { params, identity, commitment, message, signature }
    }
}

fn master(seed: u8) -> MasterKey {
    MasterKey::from_secret(&[seed; 32], Shape::new(256, 28).unwrap())
}

/// Small tables, each at a price of `price` signatures. A batch climbs one tier at most.
fn priced(price: u64) -> Policy {
    Policy {
        generator: [2, 3, 4].map(|width| Tier { layout: Layout::for_s(width), price }),
        key: [2, 3, 4].map(|width| Tier { layout: Layout::for_h(width), price }),
        trial: u64::MAX,
        ..Policy::DEFAULT
    }
}

fn check(cases: &[Case], batch: usize, verify: impl Fn(&[Claim<'_>]) -> Vec<bool>) {
    let claims: Vec<_> = cases.iter().map(Case::claim).collect();
    let verdicts: Vec<_> = claims.chunks(batch).flat_map(verify).collect();
    assert_eq!(verdicts, Vec::from_iter(cases.iter().map(|case| case.valid)));
}

/// Checks the cases on the baseline, and on each unit with no table, with that of G, and with all.
fn check_everywhere(cases: &[Case]) {
    let baseline = Verifier::new(Engine::Fourqlib).unwrap();
    check(cases, 7, |claims| baseline.verify(claims));
    let signers = cases.iter().filter(|case| case.valid);
    let names: Vec<_> = signers.map(|case| name(&case.claim())).collect();
    on_every_unit(|unit| {
        let bare = Tabled::new(unit, priced(u64::MAX));
        check(cases, cases.len(), |claims| bare.verify(claims));
        let tabled = Tabled::new(unit, priced(1));
        for level in 1..=2 {
            check(cases, cases.len(), |claims| tabled.verify(claims));
            assert_eq!(tabled.cache.levels(&names), (level, vec![Some(level); names.len()]));
        }
    });
}

/// The signed messages of the independent implementation, under three sets of parameters.
fn known_answers(vectors: &Value) -> Vec<Case> {
    let bytes = |value: &Value| hex::decode(value.as_str().unwrap()).unwrap();
    let mut cases = Vec::new();
    for pkg in vectors["pkgs"].as_array().unwrap() {
        let [t, k] = ["t", "k"].map(|name| pkg[name].as_u64().unwrap() as u32);
        let msk = bytes(&pkg["msk"]).try_into().unwrap();
        let master = MasterKey::from_secret(&msk, Shape::new(t, k).unwrap());
        cases.extend(pkg["messages"].as_array().unwrap().iter().map(|known| {
            let block = bytes(&known["block"]);
            Case {
                params: Arc::clone(master.params()),
                identity: block[1..15].try_into().unwrap(),
                commitment: block[15..47].try_into().unwrap(),
                message: [&block[..62], &bytes(&known["unsigned"])].concat(),
                signature: block[62..].try_into().unwrap(),
                valid: true,
            }
        }));
    }
    cases
}

#[test]
fn every_engine_accepts_the_known_answers_and_refuses_the_known_bad_points() {
    let Some(vectors) = shared::json("vectors/sib1-auth.json") else { return };
    let mut cases = known_answers(&vectors);
    for list in ["not_points", "points_refused_as_Q"] {
        for point in vectors[list].as_array().unwrap() {
            let hex = point["hex"].as_str().unwrap();
            cases.push(
                cases[0].spoiled(|case| hex::decode_to_slice(hex, &mut case.commitment).unwrap()),
            );
        }
    }
    check_everywhere(&cases);
}

#[test]
fn every_engine_refuses_altered_and_extreme_signatures() {
    let mut random = fastrand::Rng::with_seed(5);
    let [ours, theirs] = [1, 2].map(master);
    let order_less_one = *(&Scalar::from(0) - &Scalar::from(1)).to_bytes();
    let mut order = order_less_one;
    order[0] += 1;
    // (0, -1), which has order 2.
    let mut small = [0; 32];
    small[..16].copy_from_slice(&((u128::MAX >> 1) - 1).to_le_bytes());
    let small = Point::decode(&small).unwrap();

    let mut cases = Vec::new();
    for (master, other) in [(&ours, &theirs), (&theirs, &ours)] {
        let key = master.extract(&[1; 14]);
        let messages = [0, 55, 300].map(|length| (0..length).map(|_| random.u8(..)).collect());
        let valid = messages.map(|message| Case::signed(master.params(), &key, message));
        let good = &valid[1];
        let mut flip = |bytes: &mut [u8]| bytes[random.usize(..bytes.len())] ^= 1 << random.u8(..8);
        cases.extend([
            good.spoiled(|case| flip(&mut case.message)),
            good.spoiled(|case| flip(&mut case.identity)),
            good.spoiled(|case| flip(&mut case.commitment)),
            good.spoiled(|case| flip(&mut case.signature[..16])),
            good.spoiled(|case| flip(&mut case.signature[16..46])),
            good.spoiled(|case| case.params = Arc::clone(other.params())),
            good.spoiled(|case| case.signature.fill(0)),
            good.spoiled(|case| case.signature[..16].fill(0)),
            good.spoiled(|case| case.signature[..16].fill(0xff)),
            good.spoiled(|case| case.commitment[15] |= 0x80),
            good.spoiled(|case| case.commitment[31] ^= 0x80),
            good.spoiled(|case| {
                case.commitment = Point::decode(&case.commitment).unwrap().plus([&small]).encode();
            }),
            // s + N gives the right point, so only the check of its range refuses it.
            good.spoiled(|case| {
                let mut carry = 0;
                for (byte, addend) in case.signature[16..].iter_mut().zip(order) {
                    [*byte, carry] =
                        (u16::from(*byte) + u16::from(addend) + u16::from(carry)).to_le_bytes();
                }
            }),
        ]);
        // As y: the identity, orders 2 and 4, values that are not reduced, and no point at all.
        let p = u128::MAX >> 1;
        for y in [[1, 0], [1, 1 << 127], [p - 1, 0], [0, 0], [p, 0], [1, p], [p + 2, 0], [2, 0]] {
            let bytes = y.map(u128::to_le_bytes);
            cases.push(good.spoiled(|case| case.commitment.copy_from_slice(bytes.as_flattened())));
        }
        for s in [[0; 32], order_less_one, order, [0xff; 32]] {
            cases.push(good.spoiled(|case| case.signature[16..].copy_from_slice(&s)));
        }
        cases.extend(valid);
    }
    random.shuffle(&mut cases);
    check_everywhere(&cases);
}

#[test]
fn a_key_that_needs_a_point_off_the_curve_fails() {
    let master = master(3);
    let good = Case::signed(master.params(), &master.extract(&[1; 14]), vec![]);
    let bad = good.spoiled(|case| {
        case.params = Arc::new(PublicParams::new(28, vec![[0xff; 32]; 256]).unwrap())
    });
    // Enough times that the parameters come to be decoded as a whole.
    let cases = vec![[bad, good]; 12].concat();
    let baseline = Verifier::new(Engine::Fourqlib).unwrap();
    check(&cases, 2, |claims| baseline.verify(claims));
    check(&cases, 2, |claims| Verifier::new(Engine::Auto).unwrap().verify(claims));
}

#[test]
fn a_new_key_in_each_claim_is_judged_alone() {
    let master = master(7);
    let case = |n: u8| {
        let good = Case::signed(master.params(), &master.extract(&[n; 14]), vec![n; n.into()]);
        match n % 5 {
            0 => good.spoiled(|case| case.message.push(0)),
            1 => good.spoiled(|case| case.commitment[0] ^= 1),
            _ => good,
        }
    };
    let cases: Vec<_> = (0..27).map(case).collect();
    for unit in units() {
        let tabled = Tabled::new(unit, priced(2));
        check(&cases, 20, |claims| tabled.verify(claims));
    }
}

#[test]
fn forgeries_earn_no_key_anything() {
    let master = master(4);
    let good = Case::signed(master.params(), &master.extract(&[1; 14]), vec![1]);
    let forged = vec![good.spoiled(|case| case.message[0] = 2); 20];
    let (tabled, names) = (Tabled::new(Unit::WORDS, priced(2)), [name(&good.claim())]);
    check(&forged, 5, |claims| tabled.verify(claims));
    assert_eq!(tabled.cache.levels(&names), (3, vec![None]));
    check(&[vec![good], forged].concat(), 5, |claims| tabled.verify(claims));
    assert_eq!(tabled.cache.levels(&names), (3, vec![Some(0)]));
}

#[test]
fn claims_that_wait_for_a_table_keep_their_places() {
    let master = master(6);
    let keys = [1, 2].map(|n| master.extract(&[n; 14]));
    let case = |n: usize| {
        let good = Case::signed(master.params(), &keys[n % 2], vec![n as u8]);
        if n.is_multiple_of(5) { good.spoiled(|case| case.message.push(0)) } else { good }
    };
    let cases: Vec<_> = (0..30).map(case).collect();
    let tabled = Tabled::new(Unit::WORDS, Policy { trial: 4, ..priced(2) });
    check(&cases, 30, |claims| tabled.verify(claims));
    // The trial has earned the first table, and the rest of the batch the second.
    assert_eq!(tabled.cache.levels(&[name(&cases[1].claim())]), (1, vec![Some(2)]));
}

#[test]
fn threads_share_a_verifier_while_its_tables_are_built() {
    let master = master(5);
    let keys = [1, 2, 3].map(|n| master.extract(&[n; 14]));
    let case = |n: usize| {
        let good = Case::signed(master.params(), &keys[n % 3], n.to_le_bytes().into());
        if n % 7 == 3 { good.spoiled(|case| case.message.push(0)) } else { good }
    };
    let cases: Vec<_> = (0..600).map(case).collect();
    let verifier = Verifier::new(Engine::Auto).unwrap();
    std::thread::scope(|scope| {
        for batch in [1, 13, 600] {
            let (cases, verifier) = (&cases, &verifier);
            scope.spawn(move || check(cases, batch, |claims| verifier.verify(claims)));
        }
    });
    assert!(verifier.verify(&[]).is_empty());
    let levels = verifier.tabled.unwrap().cache.levels(&[name(&cases[0].claim())]);
    assert!(levels.0 == 1 && levels.1[0] >= Some(1), "{levels:?}");
}

#[test]
fn auto_is_the_fastest_engine_that_starts() {
    let (best, _) = Engine::available().last().unwrap();
    assert_eq!(Verifier::new(Engine::Auto).unwrap().engine(), best);
}
