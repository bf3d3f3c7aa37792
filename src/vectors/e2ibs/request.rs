//! The PKG's check of the point Q in Algorithm 2.

use fgauth_core::e2ibs::Request;
use fgauth_core::error::{Error, Result};
use fgauth_core::fourq::{Point, Scalar};
use serde_json::{Value, json};

use super::{P, halves, neutral_in_disguise, off_curve, with_spare_bit};
use crate::vectors::build::Builder;
use crate::vectors::field::{Field, Role, Type};
use crate::vectors::values::Values;
use crate::vectors::{Kind, invalid};

pub(in crate::vectors) const KIND: Kind = Kind {
    name: "e2ibs-request",
    about: "The PKG's check of a request in Algorithm 2 of E2IBS.",
    fields: &[Field("request", Role::Input, Type::Bytes(32), "Q.")],
    reasons: Some(&["bad-point", "wrong-order"]),
    open: |_, _| Ok(Box::new(run)),
    make,
};

fn run(case: Values<'_>) -> Result<Value> {
    let bytes = case.array("request")?;
    Ok(match (Request::decode(&bytes), Point::decode(&bytes)) {
        (Ok(_), _) => json!({"result": "valid"}),
        (_, Some(_)) => invalid("wrong-order"),
        (_, None) => invalid("bad-point"),
    })
}

fn make(set: &mut Builder) -> Result<()> {
    let case = |bytes: [u8; 32]| json!({"request": hex::encode(bytes)});
    let point = Point::mul_base(&Scalar::from_wide(&set.array("u1")));
    set.group("points of FourQ, and what looks like them", json!({}))?;

    set.flag("PrimeOrder", "Q is a multiple of G, and not the neutral element.");
    set.valid("a random multiple of G", case(point.encode()));
    set.valid("G", case(Point::mul_base(&Scalar::from(1)).encode()));

    set.flag("WrongOrder", "Q is on the curve, and its order is not N.");
    let half_turn = halves(P - 1, 0);
    set.invalid("wrong-order", "the neutral element", case(halves(1, 0)));
    set.invalid("wrong-order", "(0, -1), of order 2", case(half_turn));
    set.invalid("wrong-order", "(i, 0), of order 4", case(halves(0, 0)));
    let half_turn = Point::decode(&half_turn).ok_or(Error::refused("(0, -1) does not decode"))?;
    set.invalid("wrong-order", "a point of order 2N", case(point.plus([&half_turn]).encode()));

    set.flag("BadPoint", "The bytes are not the canonical encoding of a point of the curve.");
    set.invalid("bad-point", "a y that has no x", case(off_curve()));
    set.invalid("bad-point", "a good point with bit 127 set", case(with_spare_bit(&point)));
    for (comment, bytes) in neutral_in_disguise() {
        set.invalid("bad-point", comment, case(bytes));
    }
    Ok(())
}
