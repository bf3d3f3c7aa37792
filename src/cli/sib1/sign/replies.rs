//! The signer's half of `--coprocess`.

use fgauth_core::hex::to_hex;
use fgauth_core::nr::{Arrival, CellId, Mib};
use fgauth_core::sib1::message::unwrap;
use fgauth_core::sib1::tbs::Tbs;
use fgauth_core::sib1::{SignError, SignOptions};
use serde::Serialize;

use super::frames::{Asked, Frames, Signed};
use super::tally::Unsigned;
use crate::Timestamp;
use crate::cli::output::Output;
use crate::cli::sib1::coprocess::{Reply, Responder, Sib1Request, Status};

#[derive(Serialize)]
struct SignedFields {
    /// It stays the first, for a caller that scans a reply by position.
    hex: String,
    cell: CellId,
    seq: u32,
    key_expiry: Timestamp,
    tbs_bits: Option<Tbs>,
    mib: &'static str,
    radio: &'static str,
    repeated: bool,
    warnings: Vec<&'static str>,
}

#[derive(Serialize)]
struct UnsignedFields {
    cause: &'static str,
    cell: Option<CellId>,
}

impl Responder for Frames {
    fn time(&self, stated: Option<Timestamp>) -> Timestamp {
        self.time_of(stated)
    }

    fn mib(&mut self, mib: Mib, arrival: Arrival) {
        self.mibs.mib(arrival, mib);
    }

    fn sib1(&mut self, sib1: &Sib1Request<'_>, out: &mut Output) -> Reply {
        let &Sib1Request { line, arrival, wrapped, bare, request } = sib1;
        let stated = SignOptions::new(request.mib, request.radio, None);
        let asked = Asked {
            message: wrapped,
            arrival,
            captured_at: arrival.time,
            stated,
            sfn: request.sfn,
        };
        let (cell, why) = match self.sign(&asked, out) {
            Ok(signed) => {
                return Reply::new(Status::Signed, SignedFields::new(&signed, bare), None);
            }
            Err(unsigned) => unsigned,
        };
        let status = if let Unsigned::Unsignable(SignError::OtherNetwork) = why {
            Status::Skipped
        } else {
            self.refuse(line, cell, &why, out);
            Status::Refused
        };
        let fields = UnsignedFields { cause: why.name(), cell };
        Reply::new(status, fields, Some(why.in_words().message))
    }
}

impl SignedFields {
    fn new(Signed { planned, tbs, warnings }: &Signed, bare: bool) -> Self {
        let (header, wrapped) = (&planned.header, planned.sealed.message());
        let mut message = if bare { unwrap(wrapped) } else { wrapped.into() };
        // Only padding can lie past the transport block.
        if let Some(tbs) = tbs {
            message.truncate(tbs.bytes());
        }
        let coverage = |is_covered| if is_covered { "covered" } else { "not-covered" };
        Self {
            hex: to_hex(&message),
            cell: header.key.cell,
            seq: header.key.seq,
            key_expiry: header.key.expires(),
            tbs_bits: *tbs,
            mib: coverage(header.mib.is_some()),
            radio: coverage(header.radio.is_some()),
            repeated: planned.repeated,
            warnings: warnings.names(),
        }
    }
}
