//! Verification, from the public key alone.

use fgauth_core::error::Result;
use serde_json::{Value, json};

use super::{SECRETS_AT, Signer, filter, table};
use crate::Timestamp;
use crate::hors::{OneWay, PublicKey, Signature};
use crate::vectors::build::Builder;
use crate::vectors::field::Role::*;
use crate::vectors::field::Type::*;
use crate::vectors::field::{Field, U32};
use crate::vectors::primitives::{flipped, has_repeat};
use crate::vectors::values::{Values, missing, unusable};
use crate::vectors::{Kind, invalid, with};

pub(in crate::vectors) const KIND: Kind = Kind {
    name: "hors-verify",
    about: "Verification in HORS and TVPD-HORS.",
    fields: &[
        Field("publicKey", Shared, Hex, "The public key file."),
        Field("message", Input, Hex, "The message."),
        Field("signature", Input, Hex, "The signature file."),
        Field("time", Optional, Time, "The verifier's clock, for a key with windows."),
        Field("skewMs", Optional, U32, "How far that clock may be off, if not 0."),
    ],
    reasons: Some(&["wrong-key", "malformed", "bad-pad", "bad-signature", "early", "expired"]),
    open: |group, _| {
        let bytes = group.bytes("publicKey")?;
        let public = PublicKey::from_bytes(&bytes).map_err(unusable("publicKey"))?;
        let timed = crate::hors::Header::parse(&bytes, bytes.len() as u64)?.schedule.is_some();
        Ok(Box::new(move |case| run(&public, timed, case)))
    },
    make,
};

fn run(public: &PublicKey, timed: bool, case: Values<'_>) -> Result<Value> {
    let time = match case.optional("time", Values::parse)? {
        None if timed => return Err(missing("time").hint("a key with windows needs one")),
        time => time.unwrap_or(Timestamp::from_secs(0)),
    };
    let skew = case.optional("skewMs", Values::millis)?.unwrap_or_default();
    let Ok(signature) = Signature::from_bytes(&case.bytes("signature")?) else {
        return Ok(invalid("malformed"));
    };
    Ok(match public.verify(&case.bytes("message")?, &signature, time, skew) {
        Ok(_) => json!({"result": "valid"}),
        Err(rejection) => invalid(rejection.name()),
    })
}

fn make(set: &mut Builder) -> Result<()> {
    cases(set, "the default set", table(set))?;
    cases(set, "an insecure filter, with windows of 1 s", filter(set, OneWay::Sha256))
}

fn cases(set: &mut Builder, comment: &str, group: Value) -> Result<()> {
    let signer = Signer::open(Values(&group))?;
    set.group(comment, json!({"publicKey": hex::encode(signer.key.public_key().as_bytes())}))?;
    let (index, salt, message) = (1, set.array("salt"), set.bytes("message", 79));
    let (signature, window) = (signer.sign(index, salt, &message), signer.header().window(index));
    let bytes = signature.to_bytes();
    let good = json!({
        "message": hex::encode(&message),
        "signature": hex::encode(&bytes),
        "time": window.as_ref().map(|window| window.start),
    });
    let of = |bytes: &[u8]| with(&good, json!({"signature": hex::encode(bytes)}));

    set.flag("Genuine", "Nothing was changed after signing.");
    set.valid("the second one-time key", good.clone());

    set.flag("Form", "The signature does not suit the key.");
    set.invalid("wrong-key", "a bit of the key's id", of(&flipped(&bytes, 5)));
    set.invalid("malformed", "a bit of the magic", of(&flipped(&bytes, 0)));
    set.invalid("malformed", "a byte too few", of(&bytes[..bytes.len() - 1]));
    set.invalid("malformed", "a byte too many", of(&[&bytes[..], &[0]].concat()));
    let beyond = signer.sign(signer.header().keys, salt, &message).to_bytes();
    set.invalid("malformed", "signed by the one-time key after the last", of(&beyond));

    set.flag("Changed", "One value was changed after signing.");
    set.invalid("bad-pad", "a bit of the pad", of(&flipped(&bytes, 33)));
    let other = with(&good, json!({"message": hex::encode(flipped(&message, 40))}));
    set.invalid("bad-signature", "a bit of the message", other);
    let places = [
        ("the counter", 16),
        ("the salt", 17),
        ("the first secret", SECRETS_AT),
        ("the last secret", bytes.len() - 1),
    ];
    for (what, at) in places {
        set.invalid("bad-signature", &format!("a bit of {what}"), of(&flipped(&bytes, at)));
    }
    let (mut swapped, width) = (bytes.clone(), signer.key.params().l as usize / 8);
    swapped[SECRETS_AT..][..2 * width].rotate_left(width);
    set.invalid("bad-signature", "two secrets have changed places", of(&swapped));

    set.flag("RepeatedPosition", "Every secret is right, and the counter draws a position twice.");
    let digest = signer.digest(&salt, &message);
    let mut draws = (0..).map(|counter| (counter, signer.positions(&digest, index, counter)));
    let (counter, positions) = draws.find(|(_, drawn)| has_repeat(drawn)).expect("most draws do");
    let mut repeated = signature;
    repeated.counter = counter;
    let repeated =
        [&repeated.to_bytes()[..SECRETS_AT], &signer.secrets(index, &positions)].concat();
    set.invalid("bad-signature", "the first such counter", of(&repeated));

    let Some(window) = window else { return Ok(()) };
    set.flag("Window", "A genuine signature at the edges of its window.");
    for skew in [0, 50] {
        let heard = |edge: Timestamp, late: i64| {
            let time = Timestamp::from_unix_millis(edge.unix_millis() + late);
            with(&good, json!({"time": time, "skewMs": (skew > 0).then_some(skew)}))
        };
        let comment = |when| format!("{when}, with a skew of {skew} ms");
        set.invalid("early", &comment("1 ms too soon"), heard(window.start, -skew - 1));
        set.valid(&comment("the first millisecond"), heard(window.start, -skew));
        set.valid(&comment("the last millisecond"), heard(window.end, skew - 1));
        set.invalid("expired", &comment("1 ms too late"), heard(window.end, skew));
    }
    Ok(())
}
