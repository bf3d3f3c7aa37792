//! From an SDU to a protected PDU.

use fgauth_core::error::Result;
use serde_json::{Value, json};

use super::{Bearer, ENGINES, bearers, on_bearer};
use crate::pdcp::{Algorithm, Engine, Sender};
use crate::vectors::build::Builder;
use crate::vectors::field::Role::*;
use crate::vectors::field::Type::*;
use crate::vectors::field::{Field, U32};
use crate::vectors::values::{Values, unusable};
use crate::vectors::{Kind, unanimous};

pub(in crate::vectors) const KIND: Kind = Kind {
    name: "pdcp-protect",
    about: "Integrity protection and ciphering of a PDCP data PDU, as in 3GPP TS 38.323.",
    fields: &on_bearer::<4, 13>([
        Field("count", Input, U32, "COUNT."),
        Field("sdu", Input, Hex, "The SDU, with its SDAP header if it has one."),
        Field("clearPdu", Step, Hex, "Header, SDU and MAC-I, before ciphering."),
        Field("pdu", Answer, Hex, "The PDU as it is sent."),
    ]),
    reasons: None,
    open: |group, _| {
        let (bearer, mut clear) = (Bearer::open(group)?, Bearer::open(group)?);
        clear.ciphering.0 = Algorithm::Null;
        Ok(Box::new(move |case| run(&bearer, &clear, case)))
    },
    make,
};

impl Bearer {
    pub(super) fn protect(&self, engine: Engine, count: u32, sdu: &[u8]) -> Result<Vec<u8>> {
        let (mut sender, mut pdu) =
            (Sender::new(self.channel, self.security(engine), count), vec![]);
        sender.protect(sdu, &mut pdu).map_err(unusable("sdu"))?;
        Ok(pdu)
    }
}

fn run(bearer: &Bearer, clear: &Bearer, case: Values<'_>) -> Result<Value> {
    let (count, sdu) = (case.number("count")?, case.bytes("sdu")?);
    unanimous(ENGINES, |&engine| {
        Ok(json!({
            "clearPdu": hex::encode(clear.protect(engine, count, &sdu)?),
            "pdu": hex::encode(bearer.protect(engine, count, &sdu)?),
            "result": "valid",
        }))
    })
}

fn make(set: &mut Builder) -> Result<()> {
    set.flag("Count", "The header carries the low bits of COUNT, and the algorithms take it all.");
    for (comment, group) in bearers(set) {
        set.group(comment, group)?;
        let cases = [
            ("the first COUNT", 0, 40),
            ("a hyper frame number over 0", 0x0123_4567, 301),
            ("the last COUNT, and an SDU of one byte", u32::MAX, 1),
        ];
        for (comment, count, length) in cases {
            set.computed(comment, json!({"count": count, "sdu": set.hex("sdu", length)}))?;
        }
    }
    Ok(())
}
