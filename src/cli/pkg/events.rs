//! The ledger's events in words.

use fgauth_core::text::joined;

use crate::host::text::counted;
use crate::pkg::{Cause, Event};

/// An event in words.
pub(super) fn describe(event: &Event) -> String {
    let under = event.warrant().map_or(String::new(), |id| format!(", under warrant {id}"));
    match event {
        Event::Setup { plmns } => format!("set up for {}", joined(plmns, ", ")),
        Event::PkgKey(key) => {
            format!("made PKG key {}, from {} until {}", key.key_id, key.activation, key.expiry)
        }
        Event::Retire { key_id, since } => format!("retired PKG key {key_id} as of {since}"),
        Event::Key { cell, seq, expiry, key_id, request, .. } => {
            let request =
                request.map_or(String::new(), |request| format!(", for request {request}"));
            format!(
                "issued cell {cell} key {seq} until {expiry}, from PKG key {key_id}{request}{under}"
            )
        }
        Event::Revoke { cell, through_seq, since, cause, .. } => {
            let cause = match cause {
                Cause::Barred => "it gets no more until it is reinstated",
                Cause::Replaced => "they were replaced",
                Cause::WarrantEnded => "the warrant was ended",
                Cause::Listed => "a published list said so",
            };
            format!(
                "revoked the keys of cell {cell} up to {through_seq} as of {since}{under}; {cause}"
            )
        }
        Event::Reinstate { cell } => format!("reinstated cell {cell}"),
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
        Event::Restore { seq_floor, .. } => {
            format!("restored from a backup; sequence numbers go on above {seq_floor}")
        }
        Event::Archive { records, .. } => {
            format!("moved {} to an archive", counted(*records, "record"))
        }
        Event::Checkpoint { .. } => "checkpoint".into(),
    }
}
