//! The ledger's events in words.

use fgauth_core::text::joined;

use crate::host::text::counted;
use crate::pkg::{Cause, Event};

fn because(reason: Option<&str>) -> String {
    reason.map_or(String::new(), |reason| format!("; reason: {reason}"))
}

/// An event in words.
pub(super) fn describe(event: &Event) -> String {
    let under = event.warrant().map_or(String::new(), |id| format!(", under warrant {id}"));
    match event {
        Event::Setup { plmns } => format!("set up for {}", joined(plmns, ", ")),
        Event::PkgKey(key) => {
            format!("made PKG key {}, from {} until {}", key.key_id, key.activation, key.expiry)
        }
        Event::Retire { key_id, since } => format!("retired PKG key {key_id} as of {since}"),
        Event::Key { cell, seq, expiry, key_id, request, station, .. } => {
            let station =
                station.as_ref().map_or(String::new(), |name| format!(", to station {name}"));
            let request =
                request.map_or(String::new(), |request| format!(", for request {request}"));
            format!(
                "issued cell {cell} key {seq} until {expiry}, from PKG key {key_id}{request}{under}{station}"
            )
        }
        Event::Revoke { cell, through_seq, since, cause, reason, .. } => {
            let cause = match cause {
                Cause::Barred => "it gets no more until it is reinstated",
                Cause::Replaced => "they were replaced",
                Cause::WarrantEnded => "the warrant was ended",
                Cause::Listed => "a published list said so",
                Cause::StationRemoved => "its station was removed",
                Cause::Reassigned => "it was taken from its station",
            };
            format!(
                "revoked the keys of cell {cell} up to {through_seq} as of {since}{under}; {cause}{}",
                because(reason.as_deref())
            )
        }
        Event::Reinstate { cell } => format!("reinstated cell {cell}"),
        Event::Station { station, cells, token_expiry, .. } => format!(
            "gave station {station} the cells {}, and a token until {token_expiry}",
            joined(cells.iter().map(|post| post.cell), " ")
        ),
        Event::Enrol { station, key } => format!("enrolled station {station} with key {key}"),
        Event::EnrolRefused { station, key } => {
            format!("refused the spent token of station {station} to key {key}; it has leaked")
        }
        Event::StationRemove { station, reason } => {
            format!("removed station {station}{}", because(reason.as_deref()))
        }
        Event::Warrant(warrant) => format!(
            "recorded warrant {} for {}, from {} until {}, with keys of up to {}",
            warrant.id,
            joined(&warrant.cells, " "),
            warrant.from,
            warrant.until,
            warrant.max_lifetime
        ),
        Event::WarrantEnd { warrant } => format!("ended warrant {warrant}"),
        Event::Endorse(made) => format!(
            "endorsed {} for {} until {}",
            made.partner.fingerprint(),
            joined(&made.plmns, ", "),
            made.until
        ),
        Event::Withdraw { partner, since, .. } => {
            format!("withdrew the endorsements of {} as of {since}", partner.fingerprint())
        }
        Event::Revocations { number, next_update, .. } => {
            format!("signed revocation list {number}; the next is due at {next_update}")
        }
        Event::Reseal { sealed } => {
            if *sealed { "changed the passphrase" } else { "removed the passphrase" }.into()
        }
        Event::Restore { seq_floor, suspended, .. } => {
            let suspended = match suspended.len() {
                0 => String::new(),
                count => format!("; suspended {}", counted(count, "station")),
            };
            format!("restored from a backup; sequence numbers go on above {seq_floor}{suspended}")
        }
        Event::Archive { records, .. } => {
            format!("moved {} to an archive", counted(*records, "record"))
        }
        Event::Checkpoint { .. } | Event::CheckpointPart(_) => "checkpoint".into(),
    }
}
