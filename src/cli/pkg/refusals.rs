//! The PKG's refusals in words.

use fgauth_core::error::Error;
use fgauth_core::text::joined;

use crate::pkg::{Failure, Limit, Refusal};

const SEE_WARRANTS: &str = "`fgauth pkg warrant list` shows what each warrant allows";
const NEW_REQUEST: &str =
    "its secret may have leaked too, so have the base station run `fgauth key request` again";
const NEW_TOKEN: &str = "`fgauth pkg station add` makes a new one";
const OWN_CELLS: &str =
    "a warrant needs cell identities of its own, since ending it revokes their keys";

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(refusal) => refusal.into(),
            Failure::Unusable(error) => error,
        }
    }
}

/// A refusal with this message.
macro_rules! no {
    ($($message:tt)*) => { Error::refused(format_args!($($message)*)) };
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        use Refusal::*;
        match refusal {
            ListedTwice { cell, first_line } => {
                no!("cell {cell} is listed on line {first_line} already")
                    .hint("it gets one key; cell identities are unique within a PKG")
            }
            NoRequest(cell) => no!("there is no request for cell {cell}")
                .hint("have the base station run `fgauth key request`"),
            TwoRequests { cell, first, second } => {
                no!("{} and {} both ask for cell {cell}", first.display(), second.display())
                    .hint("keep the one that the base station made")
            }
            RequestOfOtherCell { request, its_cell, cell } => {
                no!("request {request} is for cell {its_cell}, not {cell}")
                    .hint("whoever made the request would get the key; find out where it came from")
            }
            RequestNotPinned { request, pinned } => {
                no!("the request has fingerprint {request}, not {pinned}")
                    .hint("it was swapped or altered on its way; nothing was issued")
            }
            RequestRevoked { request, cell } => {
                no!("request {request} of cell {cell} was given a key that is revoked")
                    .hint(NEW_REQUEST)
            }
            RequestReplaced { request, cell } => {
                no!("request {request} of cell {cell} was given a key that --replace would revoke")
                    .hint(format!("nothing was revoked; {NEW_REQUEST}"))
            }
            OutsidePolicy(cell) => no!("cell {cell} is not among the policy's cells")
                .hint("add it to `cells` in the config's [policy]"),
            Barred(cell) => no!("cell {cell} is revoked")
                .hint(format!("`fgauth pkg reinstate --cell {cell}` lets it have keys again")),
            NeedsWarrant { cell, warrant, is_open } => {
                no!("cell {cell} gets keys only under warrant {warrant}").hint(if is_open {
                    "name it with --warrant"
                } else {
                    "that is over; `fgauth pkg reinstate` returns the cell to ordinary service"
                })
            }
            UnknownWarrant(id) => {
                no!("there is no warrant {id}").hint("`fgauth pkg warrant list` shows them")
            }
            WarrantEnded { warrant, at } => {
                no!("warrant {warrant} was ended at {at}").hint(SEE_WARRANTS)
            }
            WarrantNotInForce { warrant, from, until } => {
                no!("warrant {warrant} holds from {from} until {until}").hint(SEE_WARRANTS)
            }
            NotInWarrant { warrant, cell } => {
                no!("warrant {warrant} does not name cell {cell}").hint(SEE_WARRANTS)
            }
            LifeTooLong { lifetime, longest, limit: Limit::Warrant } => {
                no!("a key life of {lifetime} is over the {longest} that the warrant allows")
                    .hint("ask for less with --lifetime")
            }
            LifeTooLong { lifetime, longest, .. } => {
                no!("a key life of {lifetime} is over the {longest} that the policy allows")
                    .hint("raise `max-lifetime` in the config's [policy]")
            }
            LifeTooShort { start, expiry } => {
                no!("a key for {start} would expire at {expiry}, before the window of its first \
                 signature ends")
            }
            NoPkgKey { at, newest } => {
                let each = newest.iter().map(|(id, status)| format!("key {id} is {status}"));
                no!("no PKG key is in force at {at}: {}", joined(each, ", "))
                    .hint("make a new one with `fgauth pkg rotate`")
            }
            SeqUsedUp(cell) => no!("cell {cell} has used its last sequence number, {}", u32::MAX)
                .hint("give the cell a new identity, or set up a new PKG"),
            SeqOutOfRange { cell, seq, allowed } => {
                let (next, most) = allowed.into_inner();
                let why = if seq < next { "numbers never go back" } else { "that skips too far" };
                no!("cell {cell} cannot have sequence number {seq}: {why}")
                    .hint(format!("leave --seq out, or choose from {next} to {most}"))
            }
            UnknownStation => no!("no station is enrolled with this key")
                .hint("`fgauth pkg station list` shows whether it was removed or suspended"),
            NotYourCell(cell) => no!("cell {cell} is not one of the station's")
                .hint("`fgauth pkg cells` shows whose it is"),
            BadRequest(cell) => no!("the request for cell {cell} is not a point of the group"),
            RequestSpent(cell) => no!("the request for cell {cell} had a key that no longer holds"),
            TooManyKeys(cell) => no!("cell {cell} has had too many keys within one lifetime")
                .hint("look for a station that restarts in a loop, or whose TLS key was stolen"),
            TokenUnknown => no!("the token is not one that this PKG has open").hint(NEW_TOKEN),
            TokenExpired { station } => {
                no!("the token of station {station} has expired").hint(NEW_TOKEN)
            }
            TokenSpent { station } => {
                no!("the token of station {station} was spent with another key, so it has leaked")
                    .hint("if the station is not the one that enrolled, remove it and add it again")
            }
            KeyInUse => no!("the key is another station's, or was shut out")
                .hint("enrol with a new state directory"),
            CellHasStation { cell, station } => no!("cell {cell} belongs to station {station}")
                .hint("a cell has one station; remove that one, or add it again without the cell"),
            NoSuchStation(name) => {
                no!("there is no station {name}").hint("`fgauth pkg station list` shows them")
            }
            RemovedAlready(name) => no!("station {name} is removed already"),
            KeyIdsUsedUp => no!("the PKG has used its last key id, 255")
                .hint("set up a new PKG, and hand its anchor to the verifiers"),
            NotBarred(cell) => no!("cell {cell} is not revoked")
                .hint("check the cell identity with `fgauth pkg log`"),
            WarrantStillOpen { cell, warrant } => {
                no!("cell {cell} is under warrant {warrant}, which is still open")
                    .hint("end it first with `fgauth pkg warrant end`")
            }
            WarrantExists(id) => no!("there is a warrant {id} already")
                .hint("a reference is used once; choose another --id"),
            WarrantEndedAlready { warrant, at } => no!("warrant {warrant} was ended at {at}"),
            WarrantForCellInService(cell) => {
                no!("cell {cell} is in ordinary service").hint(OWN_CELLS)
            }
            WarrantForBarredCell(cell) => no!("cell {cell} is revoked").hint(OWN_CELLS),
            WarrantOverlaps { cell, other } => {
                no!("cell {cell} is under warrant {other}").hint(OWN_CELLS)
            }
            NotPartnersPlmn { plmn, held } => no!("the partner's anchor does not hold {plmn}")
                .hint(format!("it holds {}", joined(held, ", "))),
            OwnPlmn(plmn) => no!("{plmn} is this PKG's own network")
                .hint("a partner endorsed for it could pose as any of your cells"),
            NotEndorsed(partner) => no!("this PKG has not endorsed {partner}")
                .hint("`fgauth pkg show` lists its partners"),
        }
    }
}
