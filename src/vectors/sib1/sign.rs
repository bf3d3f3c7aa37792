//! The block, and its place in a SIB1.

use std::sync::Arc;

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{Plmn, Radio};
use fgauth_core::sib1::block::KeyName;
use fgauth_core::sib1::trust::Authority;
use fgauth_core::sib1::{CellKey, Issuer, Sib1, SignError, SignOptions};
use serde_json::{Value, json};

use super::recipe::Recipe;
use super::{
    CELL, HOME, KEY_LIFE_MS, MIB, OTHER_CELL, PARTNER, RADIO, at, entry, field_bit, message,
    with_field,
};
use crate::Timestamp;
use crate::vectors::build::Builder;
use crate::vectors::e2ibs::{AUX, K, MASTER_SECRET, Pkg, SMALL, T, setup};
use crate::vectors::field::Role::*;
use crate::vectors::field::Type::*;
use crate::vectors::field::{Field, U8, U32};
use crate::vectors::values::{Values, unusable};
use crate::vectors::{Kind, invalid, with};

pub(super) const PCI: Field =
    Field("pci", Optional, Number(Radio::MAX_PCI as u64), "The physical cell identity.");
pub(super) const ARFCN: Field =
    Field("ssbArfcn", Optional, Number(Radio::MAX_ARFCN as u64), "The ARFCN of the SSB.");

pub(in crate::vectors) const KIND: Kind = Kind {
    name: "sib1-sign",
    about: "Signing a SIB1: the 110-byte block, its place in the message, and a signer's refusals.",
    fields: &[
        MASTER_SECRET,
        T,
        K,
        Field("plmns", Shared, List(&Text), "The PKG's networks."),
        Field("keyId", Input, U8, "The id of the PKG key."),
        Field("cell", Input, Text, "The cell that the key is for."),
        Field("expiry", Input, Time, "When the key expires, in whole seconds."),
        Field("seq", Input, U32, "The key's sequence number."),
        Field("message", Input, Hex, "A UPER BCCH-DL-SCH-Message."),
        Field("time", Input, Time, "The signing time."),
        Field("windowMs", Input, U32, "For how long the signature holds."),
        Field("mib", Optional, Bytes(3), "The BCCH-BCH-Message to cover."),
        PCI,
        ARFCN,
        AUX,
        Field("identity", Step, Bytes(14), "U."),
        Field("signingKey", Step, Bytes(32), "x, by Algorithm 1."),
        Field("fieldBit", Step, U32, "The bit at which the field's length octet starts."),
        Field("length", Step, U32, "L."),
        Field("signedBytes", Step, Hex, "M."),
        Field("block", Step, Bytes(110), "The content of lateNonCriticalExtension."),
        Field("signedMessage", Answer, Hex, "The message with the block in it."),
    ],
    reasons: Some(&[
        "malformed",
        "other-network",
        "cell-mismatch",
        "foreign-extension",
        "too-long",
        "outside-key-life",
        "bad-window",
    ]),
    open: |group, _| {
        let plmns = group.texts("plmns").map(|text| text.parse().map_err(unusable("plmns")));
        let plmns = plmns.collect::<Result<_>>()?;
        // The issuer's fingerprint has no part in a signature.
        let issuer = Arc::new(Issuer { fingerprint: Authority([0; 32]).fingerprint(), plmns });
        let pkg = Pkg::open(group)?;
        Ok(Box::new(move |case| run(&pkg, &issuer, case)))
    },
    make,
};

fn run(pkg: &Pkg, issuer: &Arc<Issuer>, case: Values<'_>) -> Result<Value> {
    let expiry: Timestamp = case.parse("expiry")?;
    let seconds = u32::try_from(expiry.secs()).ok().filter(|_| expiry == expiry.whole_secs());
    let name = KeyName {
        key_id: case.number("keyId")?,
        cell: case.parse("cell")?,
        expiry: seconds.ok_or(unusable("expiry")("it is not a whole second from 1970 to 2106"))?,
        seq: case.number("seq")?,
    };
    if name.seq == 0 {
        return Err(unusable("seq")("sequence numbers start at 1"));
    }
    let radio = (case.optional("pci", Values::number)?, case.optional("ssbArfcn", Values::number)?);
    let options = SignOptions::new(
        case.optional("mib", Values::parse)?,
        Radio::from_pair(radio.0, radio.1).map_err(Error::input)?,
        Some(case.millis("windowMs")?),
    );
    let secret = pkg.master.extract(&name.encode());
    let key = CellKey { name, issuer: Arc::clone(issuer), defaults: options, secret };
    let (message, time, aux) = (case.bytes("message")?, case.parse("time")?, case.array("aux")?);
    let drafted = Sib1::decode(&message)
        .map_err(SignError::from)
        .and_then(|sib1| Ok((key.draft(&sib1, &message, time, &options)?, sib1.field_bit)));
    let (draft, field_bit) = match drafted {
        Ok(drafted) => drafted,
        Err(refusal) => return Ok(invalid(reason(&refusal))),
    };
    let signed_bytes = draft.signed_bytes();
    let signature = key.secret.sign_with_aux(&signed_bytes, &aux);
    Ok(json!({
        "identity": hex::encode(name.encode()),
        "signingKey": hex::encode(key.secret.secret_bytes()),
        "fieldBit": field_bit,
        "length": draft.header.length,
        "signedBytes": hex::encode(&signed_bytes),
        "block": hex::encode([&signed_bytes[..62], &signature].concat()),
        "signedMessage": hex::encode(draft.seal(|_| signature)),
        "result": "valid",
    }))
}

fn reason(refusal: &SignError) -> &'static str {
    match refusal {
        SignError::Malformed(_) => "malformed",
        SignError::OtherNetwork => "other-network",
        SignError::CellMismatch(_) => "cell-mismatch",
        SignError::ForeignExtension => "foreign-extension",
        SignError::TooLong(_) => "too-long",
        SignError::OutsideKeyLife(_) => "outside-key-life",
        SignError::Window(_) => "bad-window",
        _ => unreachable!("a key that is given refuses for no other reason"),
    }
}

/// SIB1s of the home cell that more and more networks share, in steps of a few bits.
fn shared_cells() -> impl Iterator<Item = Vec<u8>> {
    (0..80).flat_map(|others| (0..=others.min(7)).map(move |long| (others, long))).map(
        |(others, long)| {
            let other = |mnc| Plmn { mcc: 999, mnc, long_mnc: mnc < long };
            let plmns: Vec<_> = [HOME].into_iter().chain((0..others).map(other)).collect();
            message(&plmns.chunks(12).map(|plmns| entry(plmns, CELL)).collect::<Vec<_>>())
        },
    )
}

fn make(set: &mut Builder) -> Result<()> {
    let group = with(&setup(set, "master", SMALL), json!({"plmns": [HOME]}));
    let pkg = Pkg::open(Values(&group))?;
    set.group("one operator", group)?;
    let unsigned = message(&[entry(&[HOME], CELL)]);
    let plain = json!({
        "keyId": 1,
        "cell": CELL,
        "expiry": at(KEY_LIFE_MS),
        "seq": 7,
        "message": hex::encode(&unsigned),
        "time": at(0),
        "windowMs": 200,
        "aux": hex::encode([0; 32]),
    });
    let case = |more| with(&plain, more);
    let of = |message: &[u8]| case(json!({"message": hex::encode(message)}));
    let shared = |wanted: &dyn Fn(&[u8]) -> bool| {
        of(&shared_cells().find(|message| wanted(message)).expect("a sample has that shape"))
    };

    set.flag("Header", "The fields of the block.");
    set.computed("neither MIB nor radio", plain.clone())?;
    let covered = json!({"mib": hex::encode(MIB), "pci": RADIO.0, "ssbArfcn": RADIO.1});
    set.computed("MIB and radio", case(covered))?;
    set.computed("the MIB's frame number is cleared", case(json!({"mib": "7f0606"})))?;
    let largest = json!({
        "keyId": u8::MAX,
        "seq": u32::MAX,
        "windowMs": u16::MAX,
        "pci": Radio::MAX_PCI,
        "ssbArfcn": Radio::MAX_ARFCN,
        "time": at(KEY_LIFE_MS - i64::from(u32::MAX)),
    });
    set.computed("the largest values", case(largest))?;
    let last = |late: i64| case(json!({"time": at(KEY_LIFE_MS - 200 + late)}));
    set.computed("the window ends as the key expires", last(0))?;

    set.flag("Splice", "The block goes in at a bit, and the rest of the message survives.");
    for shift in (0..8).filter(|shift| shift % 2 == field_bit(&unsigned) % 2) {
        let comment = format!("the field starts at bit {shift} of a byte");
        set.computed(&comment, shared(&|message| field_bit(message) % 8 == shift))?;
    }
    set.computed("padding is kept and not signed", of(&[&unsigned[..], &[0, 0, 0x2b]].concat()))?;
    let signed = Recipe { seq: 6, ..Recipe::new(&pkg) }.signed();
    set.computed("an older block is replaced", of(&signed))?;
    let second = message(&[entry(&[PARTNER], OTHER_CELL), entry(&[HOME], CELL)]);
    set.computed("the signer's entry is the second", of(&second))?;
    set.computed("L = 261, the most that fits", shared(&|message| message.len() == 261))?;

    set.flag("Refused", "A signer refuses this, and would sign it but for the one fault.");
    set.invalid("too-long", "L = 262", shared(&|message| message.len() == 262));
    set.invalid("malformed", "the message is cut short", of(&unsigned[..40]));
    let foreign = message(&[entry(&[PARTNER], CELL)]);
    set.invalid("other-network", "another operator's SIB1", of(&foreign));
    set.invalid("cell-mismatch", "another cell's key", case(json!({"cell": OTHER_CELL})));
    let twice = message(&[entry(&[HOME], CELL), entry(&[HOME], OTHER_CELL)]);
    set.invalid("cell-mismatch", "the signer's network has two cell identities", of(&twice));
    let taken = with_field(&unsigned, &[2, 0x12, 0x34]);
    set.invalid("foreign-extension", "the field holds something else", of(&taken));
    set.invalid("outside-key-life", "the window ends 1 ms after the key", last(1));
    let early = json!({"time": at(KEY_LIFE_MS - (1 << 32))});
    set.invalid("outside-key-life", "2^32 ms before the key expires", case(early));
    set.invalid("bad-window", "a window of 0 ms", case(json!({"windowMs": 0})));
    set.invalid("bad-window", "a window of 65536 ms", case(json!({"windowMs": 65536})));
    Ok(())
}
