//! NEA and NIA on strings of bits.

use fgauth_core::error::Result;
use serde_json::{Value, json};

use super::{ENGINES, NAMES, NEA, direction};
use crate::pdcp::{Algorithm, Cipher, Integrity, Key, Params};
use crate::vectors::build::Builder;
use crate::vectors::field::Role::*;
use crate::vectors::field::Type::*;
use crate::vectors::field::{Field, U32};
use crate::vectors::values::{Values, unusable};
use crate::vectors::{Kind, unanimous};

pub(in crate::vectors) const KIND: Kind = Kind {
    name: "nea-nia",
    about: "The ciphering and integrity algorithms of 3GPP TS 33.501 Annex D.",
    fields: &[
        Field("algorithm", Input, OneOf(&NAMES), "The algorithm."),
        Field("key", Input, Bytes(16), "KEY."),
        Field("count", Input, Bytes(4), "COUNT, in hex."),
        Field("bearer", Input, Number(31), "BEARER."),
        Field("direction", Input, Number(1), "0 is uplink and 1 is downlink."),
        Field("bits", Input, U32, "LENGTH, counted from the top bit of the first byte."),
        Field("message", Input, Hex, "The message."),
        Field("result", Answer, Hex, "The ciphertext with its spare bits cleared, or the MAC-I."),
    ],
    reasons: None,
    open: |_, _| Ok(Box::new(run)),
    make,
};

fn run(case: Values<'_>) -> Result<Value> {
    let algorithm = case.choice("algorithm", &NAMES, [Algorithm::ALL; 2].as_flattened())?;
    let (key, bits) = (Key::from_bytes(&case.array("key")?), case.number("bits")?);
    let count = u32::from_be_bytes(case.array("count")?);
    let params = Params::new(count, case.number("bearer")?, direction(case)?);
    let params = params.map_err(unusable("bearer"))?;
    unanimous(ENGINES, |&engine| {
        let mut data = case.bytes("message")?;
        let output = if NEA.contains(&case.text("algorithm")?) {
            let cipher = Cipher::with_engine(algorithm, &key, engine);
            cipher.apply_bits(params, &mut data, bits).map(|()| data)
        } else {
            let integrity = Integrity::with_engine(algorithm, &key, engine);
            integrity.mac_bits(params, &data, bits).map(Vec::from)
        };
        Ok(json!({"result": hex::encode(output.map_err(unusable("bits"))?)}))
    })
}

fn make(set: &mut Builder) -> Result<()> {
    set.flag("Length", "Lengths around the words and blocks that the algorithms work in.");
    for name in NAMES.into_iter().filter(|name| !name.ends_with('0')) {
        set.group(name, json!({}))?;
        for bits in [31usize, 32, 33, 63, 64, 65, 128, 129, 192, 1023, 12_000] {
            let mut message = set.bytes("message", bits.div_ceil(8));
            message[(bits - 1) / 8] &= 0xff << (bits.wrapping_neg() % 8);
            let [bearer, direction] = set.array("inputs");
            let case = json!({
                "algorithm": name,
                "key": set.hex("key", 16),
                "count": set.hex("count", 4),
                "bearer": bearer % 32,
                "direction": direction % 2,
                "bits": bits,
                "message": hex::encode(message),
            });
            set.computed(&format!("{bits} bits"), case)?;
        }
    }
    Ok(())
}
