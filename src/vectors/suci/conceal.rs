//! From a SUPI to a SUCI, with every value on the way.

use fgauth_core::error::{Error, Result};
use serde_json::{Value, json};

use super::{IMSI, PRIVATE_KEY, SCHEME, draw_key, has_curve, home_key, schemes};
use crate::suci::keys::Coins;
use crate::suci::{Form, PrivateKey, Routing, Scheme, Suci, Supi};
use crate::vectors::build::Builder;
use crate::vectors::field::Role::*;
use crate::vectors::field::Type::*;
use crate::vectors::field::{Field, U8};
use crate::vectors::values::{Values, unusable};
use crate::vectors::{Kind, ensure, with};

pub(in crate::vectors) const KIND: Kind = Kind {
    name: "suci-conceal",
    about: "Concealing a SUPI. The schemes with ML-KEM are fgauth's own, and not 3GPP's.",
    fields: &[
        Field("scheme", Input, SCHEME, "The protection scheme."),
        Field("supi", Input, Text, "The SUPI."),
        Field("mncLength", Optional, Number(3), "The digits of an IMSI's MNC."),
        Field("routing", Optional, Text, "The routing indicator, if not 0."),
        Field("keyId", Optional, U8, "The id of the home network's key, if not 1."),
        Field("homePrivateKey", Optional, Hex, PRIVATE_KEY),
        Field("kemMessage", Optional, Bytes(32), "The m of ML-KEM."),
        Field("ephemeralPrivateKey", Optional, Bytes(32), "The UE's scalar."),
        Field("homePublicKey", Step, Hex, "A Profile B point is compressed."),
        Field("ephemeralPublicKey", Step, Hex, "E: the ML-KEM ciphertext, the point, or both."),
        Field("sharedSecret", Step, Hex, "Z."),
        Field("encryptionKey", Step, Hex, "The AES key."),
        Field("initialCounterBlock", Step, Bytes(16), "The first counter block."),
        Field("macKey", Step, Bytes(32), "The HMAC key."),
        Field("plaintext", Step, Hex, "The scheme input."),
        Field("ciphertext", Step, Hex, "The scheme input, ciphered."),
        Field("tag", Step, Bytes(8), "The MAC tag."),
        Field("schemeOutput", Answer, Hex, "E, ciphertext and tag, or the null scheme's input."),
        Field("sbi", Step, Identity, "The SUCI as the service-based interfaces carry it."),
        Field("nas", Step, Hex, "The value of the 5GS mobile identity."),
        Field("nai", Step, Identity, "The SUCI as a network access identifier."),
    ],
    reasons: None,
    open: |_, _| Ok(Box::new(run)),
    make,
};

fn run(case: Values<'_>) -> Result<Value> {
    let mnc_len = case.optional("mncLength", Values::number)?;
    let supi = Supi::parse(case.text("supi")?, mnc_len).map_err(unusable("supi"))?;
    let routing = case.optional("routing", Values::parse)?.unwrap_or_default();
    let (suci, steps) = match home_key(case)? {
        Some(key) => conceal(&key, &supi, routing, case)?,
        None => (Suci::null(&supi, routing), json!({})),
    };
    let outputs = json!({
        "plaintext": hex::encode(supi.plaintext()),
        "schemeOutput": hex::encode(&suci.output),
        "sbi": suci.to_text(Form::Sbi).ok(),
        "nas": suci.to_text(Form::Nas).ok(),
        "nai": suci.to_text(Form::Nai).ok(),
        "result": "valid",
    });
    Ok(with(&steps, outputs))
}

fn conceal(
    key: &PrivateKey,
    supi: &Supi,
    routing: Routing,
    case: Values<'_>,
) -> Result<(Suci, Value)> {
    let scheme = key.public().scheme();
    let coin = |name, used| if used { case.array(name) } else { Ok([0; 32]) };
    let coins = Coins {
        kem: coin("kemMessage", scheme.kem().is_some())?.into(),
        curve: coin("ephemeralPrivateKey", has_curve(scheme))?.into(),
    };
    let key_id = case.optional("keyId", Values::number)?.unwrap_or(1);
    let (suci, trace) =
        key.public().conceal_with(supi, routing, key_id, &coins).map_err(Error::input)?;
    ensure(key.deconceal(&suci).as_ref() == Ok(supi), "the SUCI opens to its SUPI")?;
    let parts = suci.parts().map_err(Error::refused)?;
    let steps = json!({
        "homePublicKey": hex::encode(key.public().to_bytes()),
        "ephemeralPublicKey": hex::encode(parts.ephemeral),
        "sharedSecret": hex::encode(&trace.shared),
        "encryptionKey": hex::encode(trace.keys.cipher_key()),
        "initialCounterBlock": hex::encode(trace.keys.counter()),
        "macKey": hex::encode(trace.keys.mac_key()),
        "ciphertext": hex::encode(parts.ciphertext),
        "tag": hex::encode(parts.tag),
    });
    Ok((suci, steps))
}

fn make(set: &mut Builder) -> Result<()> {
    let subscribers = [
        ("an MSIN of ten digits", IMSI, Some(2), "17"),
        (
            "a username of more than two blocks",
            &format!("nai-{}@example.com", "ue".repeat(17)),
            None,
            "0",
        ),
        ("an MSIN of nine digits, with a filler", "imsi-999700123456789", Some(3), "0012"),
    ];
    for scheme in schemes() {
        set.group(&scheme.to_string(), json!({}))?;
        match scheme.is_standard() {
            true => set.flag("Standard", "A scheme of 3GPP TS 33.501 Annex C."),
            false => set.flag("PostQuantum", "A scheme of fgauth's own, in the operator's range."),
        }
        let key = draw_key(set, "home", scheme);
        // The post-quantum cases are long, and pack an identity just as the others do.
        let count = if scheme.is_standard() { subscribers.len() } else { 1 };
        for (comment, supi, mnc_length, routing) in &subscribers[..count] {
            let case = json!({
                "scheme": scheme.name(),
                "supi": supi,
                "mncLength": mnc_length,
                "routing": routing,
                "keyId": (scheme != Scheme::Null).then_some(27),
                "homePrivateKey": key,
                "kemMessage": scheme.kem().map(|_| set.hex("kem", 32)),
                "ephemeralPrivateKey": has_curve(scheme).then(|| set.hex("curve", 32)),
            });
            set.computed(comment, with(&json!({}), case))?;
        }
    }
    Ok(())
}
