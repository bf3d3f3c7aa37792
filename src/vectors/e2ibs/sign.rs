//! Setup, Extract and Sign, with every value on the way.

use fgauth_core::e2ibs::RequestSecret;
use fgauth_core::error::{Error, Result};
use fgauth_core::fourq::{Point, Scalar};
use fgauth_core::secret::sha256;
use serde_json::{Value, json};

use super::{AUX, K, MASTER_SECRET, Pkg, SMALL, T, prf, setup};
use crate::vectors::build::Builder;
use crate::vectors::field::Role::*;
use crate::vectors::field::Type::*;
use crate::vectors::field::{Field, U32};
use crate::vectors::values::{Values, unusable};
use crate::vectors::{Kind, ensure, with};

pub(in crate::vectors) const KIND: Kind = Kind {
    name: "e2ibs-sign",
    about: "E2IBS Setup, Extract (Algorithms 1 and 2) and Sign.",
    fields: &[
        MASTER_SECRET,
        T,
        K,
        Field("identity", Input, Bytes(14), "U."),
        Field("requestSecret", Optional, Bytes(32), "u1, which selects Algorithm 2."),
        Field("message", Input, Hex, "M."),
        AUX,
        Field("firstPoint", Step, Bytes(32), "Z_0."),
        Field("paramsDigest", Step, Bytes(32), "D."),
        Field("request", Step, Bytes(32), "Q, in Algorithm 2."),
        Field("mask", Step, Bytes(32), "b."),
        Field("commitment", Answer, Bytes(32), "C."),
        Field("indices", Step, List(&U32), "j_1 to j_k."),
        Field("partialKey", Step, Bytes(32), "z, in Algorithm 2."),
        Field("signingKey", Step, Bytes(32), "x."),
        Field("publicKey", Step, Bytes(32), "X."),
        Field("nonce", Step, Bytes(32), "r."),
        Field("noncePoint", Step, Bytes(32), "r times G."),
        Field("signature", Answer, Bytes(48), "h, then s."),
    ],
    reasons: None,
    open: |group, _| {
        let pkg = Pkg::open(group)?;
        Ok(Box::new(move |case| run(&pkg, case)))
    },
    make,
};

fn run(pkg: &Pkg, case: Values<'_>) -> Result<Value> {
    let (identity, message) = (case.array("identity")?, case.bytes("message")?);
    let (params, aux) = (pkg.master.params(), case.array("aux")?);
    let (key, z, request) = match case.optional("requestSecret", Values::array)? {
        None => {
            let key = pkg.master.extract(&identity);
            let z = key.secret_bytes();
            (key, z, None)
        }
        Some(u1) => {
            let secret = RequestSecret::from_bytes(&u1).filter(|_| u1 != [0; 32]);
            let secret = secret.ok_or(unusable("requestSecret")("it is not from 1 to N - 1"))?;
            let partial = pkg.master.extract_partial(&identity, &secret.request());
            let key = secret.complete(&partial, params).map_err(Error::refused)?;
            (key, partial.z.to_bytes(), Some(secret.request().encode()))
        }
    };
    let (commitment, x) = (key.commitment(), key.secret_bytes());
    let signature = key.sign_with_aux(&message, &aux);

    // The signer gives out neither b nor r, so they are derived again and held against its output.
    let mask = pkg.mask(&identity, request.as_ref().map_or(&[], |q| q));
    ensure(pkg.certify(&mask, &identity, commitment).to_bytes() == z, "z follows from b")?;
    let nonce = prf(&*x, &[b"fgauth/1/nonce", &aux, pkg.digest(), &message]);
    let nonce_point = Point::mul_base(&nonce).encode();
    let challenge: [u8; 16] = sha256(&[b"fgauth/1/sig", &nonce_point, pkg.digest(), &message]);
    ensure(signature.starts_with(&challenge), "h follows from r")?;
    let verified = params.verify(&identity, commitment, &message, &signature);
    ensure(verified.is_ok(), "the signature verifies")?;

    Ok(json!({
        "firstPoint": hex::encode(params.points()[0]),
        "paramsDigest": hex::encode(pkg.digest()),
        "request": request.map(hex::encode),
        "mask": hex::encode(mask.to_bytes()),
        "commitment": hex::encode(commitment),
        "indices": pkg.indices(&identity, commitment),
        "partialKey": request.map(|_| hex::encode(&z)),
        "signingKey": hex::encode(&x),
        "publicKey": Scalar::from_canonical(&x).map(|x| hex::encode(Point::mul_base(&x).encode())),
        "nonce": hex::encode(nonce.to_bytes()),
        "noncePoint": hex::encode(nonce_point),
        "signature": hex::encode(signature),
        "result": "valid",
    }))
}

fn make(set: &mut Builder) -> Result<()> {
    let shapes = [
        ("the smallest t", SMALL),
        ("the default t and k", (1024, 18)),
        ("indices that take all 512 bits", (256, 64)),
    ];
    for (comment, shape) in shapes {
        set.group(comment, setup(set, "master", shape))?;
        let plain = json!({
            "identity": set.hex("identity", 14),
            "message": set.hex("message", 79),
            "aux": hex::encode([0; 32]),
        });
        set.flag("Algorithm1", "The PKG makes the whole key.");
        set.computed("an ordinary message", plain.clone())?;
        if shape == SMALL {
            set.computed("the empty message", with(&plain, json!({"message": ""})))?;
            let long = json!({"message": set.hex("message", 323)});
            set.computed("as long as the longest that SIB1 signs", with(&plain, long))?;
            let aux = json!({"aux": set.hex("aux", 32)});
            set.computed("aux changes the nonce alone", with(&plain, aux))?;
        }
        set.flag("Algorithm2", "The base station adds u1, and b depends on its request Q.");
        let split = |u1: Scalar| with(&plain, json!({"requestSecret": hex::encode(u1.to_bytes())}));
        set.computed("the same identity", split(Scalar::from_wide(&set.array("u1"))))?;
        if shape == SMALL {
            set.computed("u1 = N - 1", split(&Scalar::from(0) - &Scalar::from(1)))?;
        }
    }
    Ok(())
}
