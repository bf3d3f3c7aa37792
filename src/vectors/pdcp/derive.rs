//! The derivation of algorithm keys.

use fgauth_core::error::Result;
use serde_json::{Value, json};

use crate::pdcp::Purpose::{self, *};
use crate::pdcp::{Algorithm, Key};
use crate::vectors::Kind;
use crate::vectors::build::Builder;
use crate::vectors::field::Field;
use crate::vectors::field::Role::*;
use crate::vectors::field::Type::*;
use crate::vectors::values::Values;

const NAMES: [&str; 6] = ["nas-enc", "nas-int", "rrc-enc", "rrc-int", "up-enc", "up-int"];
const PURPOSES: [Purpose; 6] = [NasEnc, NasInt, RrcEnc, RrcInt, UpEnc, UpInt];

pub(in crate::vectors) const KIND: Kind = Kind {
    name: "pdcp-derive",
    about: "The derivation of algorithm keys in 3GPP TS 33.501 Annex A.8.",
    fields: &[
        Field("parentKey", Input, Bytes(32), "K_AMF for NAS, and otherwise K_gNB."),
        Field("purpose", Input, OneOf(&NAMES), "What the key is for."),
        Field("algorithmId", Input, Number(3), "The digit in the algorithm's name."),
        Field("key", Answer, Bytes(16), "The algorithm key."),
    ],
    reasons: None,
    open: |_, _| Ok(Box::new(run)),
    make,
};

fn run(case: Values<'_>) -> Result<Value> {
    let purpose = case.choice("purpose", &NAMES, &PURPOSES)?;
    let algorithm = Algorithm::ALL[case.number::<usize>("algorithmId")?];
    let key = Key::derive(&case.array("parentKey")?, purpose, algorithm);
    Ok(json!({"key": hex::encode(key.bytes()), "result": "valid"}))
}

fn make(set: &mut Builder) -> Result<()> {
    set.flag("Derived", "The last 16 bytes of the KDF's output.");
    set.group("one parent key", json!({}))?;
    let parent = set.hex("parent", 32);
    for (purpose, id) in NAMES.into_iter().flat_map(|name| [1, 2, 3].map(|id| (name, id))) {
        let case = json!({"parentKey": parent, "purpose": purpose, "algorithmId": id});
        set.computed(&format!("{purpose} for algorithm {id}"), case)?;
    }
    Ok(())
}
