//! Known answers from an independent implementation, and the properties that they cannot show.

use serde_json::Value;

use super::*;
use crate::fourq::Point;
use crate::secret::MacKey;
use crate::shared;

fn bytes<const N: usize>(hex: &Value) -> [u8; N] {
    hex::decode(hex.as_str().unwrap()).unwrap().try_into().unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().filter(|list| !list.is_empty()).unwrap()
}

#[test]
fn setup_and_both_extractions_give_the_known_answers() {
    let Some(vectors) = shared::json("vectors/sib1-auth.json") else { return };
    for pkg in list(&vectors["pkgs"]) {
        let [t, k] = ["t", "k"].map(|name| pkg[name].as_u64().unwrap() as u32);
        let msk = bytes(&pkg["msk"]);
        let master = MasterKey::from_secret(&msk, Shape::new(t, k).unwrap());
        let params = master.params();
        assert_eq!(*master::master_scalar(&MacKey::sha512(&msk), 0).to_bytes(), bytes(&pkg["z_0"]));
        assert_eq!(params.points()[0], bytes(&pkg["Z_0"]));
        assert_eq!(*params.digest(), bytes(&pkg["D"]));

        for known in list(&pkg["keys"]) {
            let identity = bytes(&known["U"]);
            let key = if known["algorithm"] == 1 {
                assert_eq!(known["z"], known["x"]);
                master.extract(&identity)
            } else {
                let secret = RequestSecret::from_bytes(&bytes(&known["u1"])).unwrap();
                assert_eq!(secret.request().encode(), bytes(&known["Q"]));
                let partial = master
                    .extract_partial(&identity, &Request::decode(&bytes(&known["Q"])).unwrap());
                assert_eq!(*partial.z.to_bytes(), bytes(&known["z"]));
                secret.complete(&partial, params).unwrap()
            };
            assert_eq!(*key.commitment(), bytes(&known["C"]));
            assert_eq!(*key.secret_bytes(), bytes(&known["x"]));
            assert_eq!(
                Value::from_iter(params.indices(&identity, key.commitment())),
                known["indices"]
            );
            assert_eq!(
                params.public_key(&identity, key.commitment()).unwrap().encode(),
                bytes(&known["X"])
            );
        }
    }
}

#[test]
fn bad_points_are_refused() {
    let Some(vectors) = shared::json("vectors/sib1-auth.json") else { return };
    for case in list(&vectors["not_points"]) {
        assert!(Point::decode(&bytes(&case["hex"])).is_none(), "{}", case["why"]);
    }
    for case in list(&vectors["points_refused_as_Q"]) {
        assert!(Point::decode(&bytes(&case["hex"])).is_some(), "{}", case["why"]);
        assert!(Request::decode(&bytes(&case["hex"])).is_err(), "{}", case["why"]);
    }
}

#[test]
fn weak_or_oversized_shapes_are_refused() {
    for (t, k) in [(1024, 18), (256, 28), (4096, 14), (65536, 32)] {
        assert!(Shape::new(t, k).is_ok(), "{t} {k}");
    }
    for (t, k) in [(1024, 17), (1024, 52), (128, 60), (1000, 18), (131072, 10), (1024, 0), (0, 0)] {
        assert!(Shape::new(t, k).is_err(), "{t} {k}");
    }
}

#[test]
fn two_requests_never_share_a_mask() {
    let msk = [7; 32];
    let master = MasterKey::from_secret(&msk, Shape::new(256, 28).unwrap());
    let (identity, prf) = ([1; 14], MacKey::sha512(&msk));
    let masks: std::collections::BTreeSet<_> = (0..20)
        .map(|_| {
            let partial = master.extract_partial(&identity, &RequestSecret::generate().request());
            let indices = master.params().indices(&identity, &partial.commitment);
            *indices.fold(partial.z, |z, j| &z - &master::master_scalar(&prf, j as u32)).to_bytes()
        })
        .collect();
    assert_eq!(masks.len(), 20);
}

#[test]
fn a_partial_key_completes_only_with_its_own_secret() {
    let master = MasterKey::generate(Shape::new(256, 28).unwrap());
    let partial = master.extract_partial(&[1; 14], &RequestSecret::generate().request());
    let outcome = RequestSecret::generate().complete(&partial, master.params());
    assert_eq!(outcome.unwrap_err(), Error::KeyMismatch);
}

#[test]
fn debug_output_holds_no_secret() {
    let master = MasterKey::from_secret(&[0xab; 32], Shape::new(256, 28).unwrap());
    let key = master.extract(&[1; 14]);
    let digest = hex::encode(master.params().digest());
    let shown = format!("{master:?} {:?}", key.precompute()).replace(&digest, "D");
    assert_eq!(
        shown,
        "MasterKey { params: PublicParams { shape: Shape { t: 256, k: 28 }, digest: \"D\", .. }, .. } \
         Nonce { key: SigningKey { identity: \"0101010101010101010101010101\", .. }, .. }"
    );
}
