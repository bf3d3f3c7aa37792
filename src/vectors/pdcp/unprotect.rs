//! What a receiver makes of a PDU.

use fgauth_core::error::Result;
use serde_json::{Value, json};

use super::{Bearer, ENGINES, bearers, on_bearer};
use crate::pdcp::{Discard, Engine, Receiver};
use crate::vectors::build::Builder;
use crate::vectors::field::Role::*;
use crate::vectors::field::Type::*;
use crate::vectors::field::{Field, U32};
use crate::vectors::primitives::flipped;
use crate::vectors::values::Values;
use crate::vectors::{Kind, invalid, unanimous, with};

pub(in crate::vectors) const KIND: Kind = Kind {
    name: "pdcp-unprotect",
    about: "Deciphering and checking a PDCP data PDU, as in 3GPP TS 38.323.",
    fields: &on_bearer::<5, 14>([
        Field("firstCount", Input, U32, "The COUNT that the receiver expects first."),
        Field("earlierPdus", Optional, List(&Hex), "What it is given before the PDU."),
        Field("pdu", Input, Hex, "The PDU."),
        Field("count", Answer, U32, "Its COUNT."),
        Field("sdu", Answer, Hex, "Its SDU."),
    ]),
    reasons: Some(&["control", "malformed", "out-of-range", "bad-mac", "replay"]),
    open: |group, _| {
        let bearer = Bearer::open(group)?;
        Ok(Box::new(move |case| run(&bearer, case)))
    },
    make,
};

fn run(bearer: &Bearer, case: Values<'_>) -> Result<Value> {
    let (first, pdu) = (case.number("firstCount")?, case.bytes("pdu")?);
    unanimous(ENGINES, |&engine| {
        let mut receiver = Receiver::new(bearer.channel, bearer.security(engine), first);
        for earlier in case.texts("earlierPdus").filter_map(|text| hex::decode(text).ok()) {
            // A case may well show that a discarded PDU leaves no trace.
            let _ = receiver.unprotect(&earlier);
        }
        Ok(match receiver.unprotect(&pdu) {
            Ok(got) => json!({"count": got.count, "sdu": hex::encode(got.sdu), "result": "valid"}),
            Err(Discard::Control) => invalid("control"),
            Err(Discard::TooShort | Discard::TooLong) => invalid("malformed"),
            Err(Discard::OutOfRange) => invalid("out-of-range"),
            Err(Discard::BadMac { .. }) => invalid("bad-mac"),
            Err(Discard::Replay { .. }) => invalid("replay"),
        })
    })
}

fn make(set: &mut Builder) -> Result<()> {
    bearers(set).into_iter().try_for_each(|(comment, group)| cases(set, comment, group))
}

fn cases(set: &mut Builder, comment: &str, group: Value) -> Result<()> {
    let (bearer, sdu) = (Bearer::open(Values(&group))?, set.bytes("sdu", 24));
    let reversed = with(&group, json!({"direction": u8::from(group["direction"] == 0)}));
    set.group(comment, group)?;
    let sent = |count| bearer.protect(Engine::Plain, count, &sdu);
    let given = |first: u32, earlier: &[&[u8]], pdu: &[u8]| {
        let earlier: Vec<_> = earlier.iter().map(hex::encode).collect();
        let earlier = Some(earlier).filter(|earlier| !earlier.is_empty());
        json!({"firstCount": first, "earlierPdus": earlier, "pdu": hex::encode(pdu)})
    };
    let deliver = |set: &mut Builder, comment, first, earlier: &[&[u8]], count| -> Result<()> {
        let answer = json!({"count": count, "sdu": hex::encode(&sdu)});
        set.valid(comment, with(&given(first, earlier, &sent(count)?), answer));
        Ok(())
    };
    let (wrap, good) = (1 << bearer.channel.sn_bits(), sent(5)?);

    set.flag("Genuine", "The receiver finds the PDU's COUNT, and delivers its SDU.");
    deliver(set, "the expected COUNT", 5, &[], 5)?;
    deliver(set, "the sequence number wraps", wrap - 1, &[], wrap + 1)?;
    deliver(set, "it was overtaken", 5, &[&sent(6)?], 5)?;

    set.flag("Discarded", "The PDU is refused whether or not it has a MAC-I.");
    set.invalid("replay", "it comes twice", given(5, &[&good], &good));
    set.invalid("malformed", "it ends inside its header", given(5, &[], &good[..1]));
    set.invalid("out-of-range", "COUNT would wrap", given(u32::MAX, &[], &sent(0)?));
    if !bearer.channel.signalling {
        set.invalid("control", "a status report", given(5, &[], &[0, 0, 0, 0, 5]));
    }
    if bearer.integrity.is_none() {
        return Ok(());
    }

    set.flag("Integrity", "The MAC-I covers header, SDU, COUNT and direction.");
    let forged = flipped(&good, good.len() - 1);
    let reflected = Bearer::open(Values(&reversed))?.protect(Engine::Plain, 5, &sdu)?;
    let header = good.len() - sdu.len() - 4;
    let forgeries = [
        ("a bit of the MAC-I", forged.clone()),
        ("a bit of the SDU's first byte", flipped(&good, header)),
        ("a reserved bit of the header", [&[good[0] ^ 0x10], &good[1..]].concat()),
        ("it is from the next hyper frame", sent(wrap + 5)?),
        ("it was sent in the other direction", reflected),
    ];
    for (comment, pdu) in forgeries {
        set.invalid("bad-mac", comment, given(5, &[], &pdu));
    }
    deliver(set, "a forgery does not use up its COUNT", 5, &[&forged], 5)
}
