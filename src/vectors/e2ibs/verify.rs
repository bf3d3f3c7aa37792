//! Verify, from public values alone.

use std::sync::Arc;

use fgauth_core::e2ibs::{Claim, Commitment, Identity, PublicParams, SigningKey, Verifier};
use fgauth_core::error::{Error, Result};
use fgauth_core::fourq::{Point, Scalar};
use serde_json::{Value, json};

use super::{K, Pkg, SMALL, engines, neutral_in_disguise, off_curve, setup, with_spare_bit};
use crate::vectors::build::Builder;
use crate::vectors::field::Field;
use crate::vectors::field::Role::*;
use crate::vectors::field::Type::*;
use crate::vectors::primitives::{flipped, has_repeat};
use crate::vectors::values::Values;
use crate::vectors::{Kind, unanimous, with};

pub(in crate::vectors) const KIND: Kind = Kind {
    name: "e2ibs-verify",
    about: "E2IBS Verify.",
    fields: &[
        K,
        Field("points", Shared, List(&Bytes(32)), "Z_0 to Z_(t-1)."),
        Field("identity", Input, Bytes(14), "U."),
        Field("commitment", Input, Bytes(32), "C."),
        Field("message", Input, Hex, "M."),
        Field("signature", Input, Bytes(48), "h, then s."),
    ],
    reasons: Some(&[]),
    open: |group, _| {
        let points = group.texts("points").filter_map(|text| hex::FromHex::from_hex(text).ok());
        let params = PublicParams::new(group.number("k")?, points.collect());
        let params = Arc::new(params.map_err(Error::input)?);
        Ok(Box::new(move |case| run(&params, case)))
    },
    make,
};

fn run(params: &Arc<PublicParams>, case: Values<'_>) -> Result<Value> {
    unanimous(engines(), |&engine| {
        let claim = Claim {
            params,
            identity: &case.array("identity")?,
            commitment: &case.array("commitment")?,
            message: &case.bytes("message")?,
            signature: &case.array("signature")?,
        };
        let good = Verifier::new(engine).map_err(Error::input)?.verify(&[claim]) == [true];
        Ok(json!({"result": if good { "valid" } else { "invalid" }}))
    })
}

fn signed(key: &SigningKey, message: &[u8]) -> Value {
    json!({
        "identity": hex::encode(key.identity()),
        "commitment": hex::encode(key.commitment()),
        "message": hex::encode(message),
        "signature": hex::encode(key.sign_with_aux(message, &[0; 32])),
    })
}

/// `signature` with N added to its s, which is the same scalar mod N.
fn plus_order(mut signature: [u8; 48]) -> [u8; 48] {
    let order_less_one = (&Scalar::from(0) - &Scalar::from(1)).to_bytes();
    let mut carry = 1;
    for (byte, addend) in signature[16..].iter_mut().zip(*order_less_one) {
        carry += u16::from(*byte) + u16::from(addend);
        *byte = carry as u8;
        carry >>= 8;
    }
    signature
}

fn make(set: &mut Builder) -> Result<()> {
    let pkg = Pkg::open(Values(&setup(set, "master", SMALL)))?;
    let rogue = Pkg::open(Values(&setup(set, "rogue", SMALL)))?;
    let points: Vec<_> = pkg.master.params().points().iter().map(hex::encode).collect();
    set.group("the smallest t", json!({"k": SMALL.1, "points": points}))?;

    let (identity, message): (Identity, _) = (set.array("identity"), set.bytes("message", 79));
    let key = pkg.master.extract(&identity);
    let (good, signature) = (signed(&key, &message), key.sign_with_aux(&message, &[0; 32]));
    let certified = |mask: &Scalar, commitment: Commitment| {
        let x = pkg.certify(mask, &identity, &commitment);
        signed(&SigningKey::new(*pkg.digest(), identity, commitment, x), &message)
    };
    let refuse = |set: &mut Builder, comment: &str, case: Value| {
        set.add(comment, with(&case, json!({"result": "invalid"})));
    };
    let changed = |name: &str, bytes: &[u8]| with(&good, json!({name: hex::encode(bytes)}));

    set.flag("Genuine", "The key is the PKG's, and nothing was changed after signing.");
    set.valid("an ordinary message", good.clone());
    set.valid("the empty message", signed(&key, &[]));
    for (comment, repeats) in [("an index comes twice", true), ("all indices differ", false)] {
        let mut keys = (0..).map(|n| pkg.master.extract(&set.array(&format!("identity {n}"))));
        let key =
            keys.find(|key| has_repeat(&pkg.indices(key.identity(), key.commitment())) == repeats);
        set.valid(comment, signed(&key.expect("the search has no end"), &message));
    }
    let zero = Scalar::from(0);
    set.valid("b = 0, so C is the neutral element", certified(&zero, Point::IDENTITY.encode()));

    set.flag("Changed", "One value was changed after signing, so h does not come out again.");
    refuse(set, "a bit of the message", changed("message", &flipped(&message, 40)));
    refuse(set, "a zero after the message", changed("message", &[&message[..], &[0]].concat()));
    refuse(set, "a bit of the identity", changed("identity", &flipped(&identity, 13)));
    let mut negated = *key.commitment();
    negated[31] ^= 0x80;
    refuse(set, "-C in place of C", changed("commitment", &negated));
    for (comment, at) in [("the first byte of h", 0), ("the last byte of h", 15), ("s", 16)] {
        refuse(set, &format!("a bit of {comment}"), changed("signature", &flipped(&signature, at)));
    }
    refuse(set, "h = 0 and s = 0", changed("signature", &[0; 48]));

    set.flag("OtherPkg", "The key is for this identity, and another PKG made it.");
    refuse(set, "another master secret", signed(&rogue.master.extract(&identity), &message));

    set.flag("LargeScalar", "s is N or more. A verifier that reduces it accepts the signature.");
    refuse(set, "s + N", changed("signature", &plus_order(signature)));
    refuse(set, "s + 2N", changed("signature", &plus_order(plus_order(signature))));

    set.flag(
        "NonCanonicalPoint",
        "The PKG certified these very bytes as C, so a verifier with a lax decoder accepts them.",
    );
    let mask = pkg.mask(&identity, &[]);
    refuse(set, "bit 127 set", certified(&mask, with_spare_bit(&Point::mul_base(&mask))));
    for (comment, commitment) in neutral_in_disguise() {
        refuse(set, comment, certified(&zero, commitment));
    }
    set.flag(
        "OffCurve",
        "C is no point. A verifier that takes the neutral element for it accepts the signature.",
    );
    refuse(set, "a y that has no x", certified(&zero, off_curve()));
    Ok(())
}
