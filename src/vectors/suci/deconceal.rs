//! From a SUCI to its SUPI, or to the reason why it does not open.

use fgauth_core::error::{Error, Result};
use fgauth_core::secret::{MacKey, sha256};
use serde_json::{Value, json};

use super::{IMSI, PRIVATE_KEY, SCHEME, draw_key, home_key};
use crate::suci::keys::Coins;
use crate::suci::{self, Form, PrivateKey, Scheme, Suci, Supi};
use crate::vectors::build::Builder;
use crate::vectors::field::Field;
use crate::vectors::field::Role::*;
use crate::vectors::field::Type::*;
use crate::vectors::primitives::{ciphered, flipped};
use crate::vectors::values::Values;
use crate::vectors::{Kind, invalid};

pub(in crate::vectors) const KIND: Kind = Kind {
    name: "suci-deconceal",
    about: "Deconcealing a SUCI. The schemes with ML-KEM are fgauth's own, and not 3GPP's.",
    fields: &[
        Field("scheme", Shared, SCHEME, "The scheme of the home network's key."),
        Field("homePrivateKey", SharedOption, Hex, PRIVATE_KEY),
        Field("suci", Input, Text, "In the SBI or the NAI form, or the NAS form in hex."),
        Field(
            "mncLength",
            Optional,
            Number(3),
            "The digits of the MNC, which a realm leaves open.",
        ),
        Field("supi", Answer, Text, "What it conceals."),
    ],
    reasons: Some(&["unreadable", "wrong-scheme", "bad-point", "wrong-key", "bad-plaintext"]),
    open: |group, _| {
        let key = home_key(group)?;
        Ok(Box::new(move |case| run(key.as_ref(), case)))
    },
    make,
};

fn run(key: Option<&PrivateKey>, case: Values<'_>) -> Result<Value> {
    let open = |suci: Suci| key.map_or_else(|| suci.exposed(), |key| key.deconceal(&suci));
    let mnc_len = case.optional("mncLength", Values::number)?;
    let suci = case.text("suci")?.parse().map(|suci: Suci| suci.with_mnc_len(mnc_len));
    Ok(match suci.and_then(open) {
        Ok(supi) => json!({"supi": supi.to_string(), "result": "valid"}),
        Err(suci::Error::WrongScheme) => invalid("wrong-scheme"),
        Err(suci::Error::BadPoint) => invalid("bad-point"),
        Err(suci::Error::WrongKey) => invalid("wrong-key"),
        Err(suci::Error::BadPlaintext(_)) => invalid("bad-plaintext"),
        Err(_) => invalid("unreadable"),
    })
}

/// The output of Profile A for a point of low order, whose shared secret is zero under any key.
fn under_zero_secret(point: &[u8], plaintext: &[u8]) -> Vec<u8> {
    let [cipher, mac] = [1u32, 2].map(|n| sha256::<32>(&[&[0; 32], &n.to_be_bytes(), point]));
    let text = ciphered::<ctr::Ctr32BE<aes::Aes128>>(&cipher[..16], &cipher[16..], plaintext);
    [point, &text, &*MacKey::sha256(&mac).tag::<8>(&[&text])].concat()
}

fn make(set: &mut Builder) -> Result<()> {
    for scheme in Scheme::KEYED {
        keyed(set, scheme)?;
    }
    set.group(&Scheme::Null.to_string(), json!({"scheme": "null"}))?;
    genuine(set);
    set.valid("the SBI form", json!({"suci": "suci-0-001-01-0-0-0-0123456789", "supi": IMSI}));
    set.valid("the NAS form", json!({"suci": "0100f110f0ff00001032547698", "supi": IMSI}));
    let nai = "type0.rid0.schid0.userid123456789@5gc.mnc001.mcc001.3gppnetwork.org";
    set.valid("the NAI form", json!({"suci": nai, "mncLength": 3, "supi": "imsi-001001123456789"}));
    unreadable(set);
    let letter = json!({"suci": "suci-0-001-01-0-0-0-012345678a"});
    set.invalid("unreadable", "a letter in the MSIN", letter);
    Ok(())
}

fn genuine(set: &mut Builder) {
    set.flag("Genuine", "The SUCI was made for this key, and not changed.");
}

fn unreadable(set: &mut Builder) {
    set.flag("Unreadable", "The SUCI does not have the layout of its scheme.");
}

fn keyed(set: &mut Builder, scheme: Scheme) -> Result<()> {
    let group =
        |label| json!({"scheme": scheme.name(), "homePrivateKey": draw_key(set, label, scheme)});
    let (group, other) = (group("home"), group("other"));
    let public =
        |group| Ok::<_, Error>(home_key(Values(group))?.expect("it has keys").public().clone());
    let (key, other) = (public(&group)?, public(&other)?);
    let coins = Coins { kem: set.array("kem").into(), curve: set.array("curve").into() };
    set.group(&scheme.to_string(), group)?;

    let seal = |key: &suci::PublicKey, plaintext: &[u8]| {
        key.seal(plaintext, &coins).map(|(output, _)| output).map_err(Error::input)
    };
    let sbi = |id: u8, output: &[u8]| {
        json!({
            "suci": format!("suci-0-001-01-0-{id:x}-27-{}", hex::encode(output)),
        })
    };
    let of = |output: &[u8]| sbi(scheme.id(), output);
    let plaintext = [0x10, 0x32, 0x54, 0x76, 0x98];
    let (good, ephemeral) = (seal(&key, &plaintext)?, scheme.ephemeral_bytes());

    genuine(set);
    let forms = [(Form::Sbi, IMSI), (Form::Nas, IMSI), (Form::Nai, "nai-ue1@example.com")];
    for (form, supi) in &forms[..if scheme.is_standard() { 3 } else { 1 }] {
        let text = Supi::parse(supi, Some(2))
            .and_then(|supi| key.conceal_with(&supi, Default::default(), 27, &coins))
            .and_then(|(suci, _)| suci.to_text(*form));
        let comment = format!("the {} form", form.name().to_uppercase());
        set.valid(&comment, json!({"suci": text.map_err(Error::input)?, "supi": supi}));
    }

    set.flag("WrongKey", "The tag does not match. All else is in order.");
    set.invalid("wrong-key", "a bit of the tag's last byte", of(&flipped(&good, good.len() - 1)));
    set.invalid("wrong-key", "a bit of the ciphertext", of(&flipped(&good, ephemeral)));
    set.invalid("wrong-key", "made for another key", of(&seal(&other, &plaintext)?));
    if scheme.kem().is_some() {
        set.invalid("wrong-key", "a bit of the ML-KEM ciphertext", of(&flipped(&good, 0)));
    }

    set.flag("BadPoint", "The UE's point is refused. In Profile A, the tag suits a zero secret.");
    let with_point =
        |point: &[u8]| of(&[&good[..ephemeral - point.len()], point, &good[ephemeral..]].concat());
    match scheme {
        Scheme::A => {
            for u in [0, 1] {
                let output = under_zero_secret(&[&[u][..], &[0; 31]].concat(), &plaintext);
                set.invalid("bad-point", &format!("u = {u}, of low order"), of(&output));
            }
        }
        Scheme::B => {
            let off_curve = [&[2][..], &[0; 31], &[1]].concat();
            set.invalid("bad-point", "x = 1, which has no y", with_point(&off_curve));
            set.invalid("bad-point", "x is over the prime", with_point(&[0xff; 32]));
        }
        Scheme::X25519MlKem768 => {
            set.invalid("bad-point", "u = 0, of low order", with_point(&[0; 32]));
        }
        _ => {}
    }

    set.flag("BadPlaintext", "The tag matches, and what it covers is not an MSIN.");
    set.invalid("bad-plaintext", "a digit over 9", of(&seal(&key, &[0x10, 0x3a, 0x54])?));
    if scheme.is_standard() {
        set.invalid("bad-plaintext", "an IMSI of 17 digits", of(&seal(&key, &[0x11; 6])?));
        unreadable(set);
        set.invalid("unreadable", "no ciphertext, under a good tag", of(&seal(&key, &[])?));
        set.flag("WrongScheme", "The SUCI names another scheme than the key's.");
        set.invalid("wrong-scheme", "the other profile's identifier", sbi(3 - scheme.id(), &good));
    }
    Ok(())
}
