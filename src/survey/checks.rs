//! The checks that hold a sighting against what its interface saw of the cell before.

use fgauth_core::text::joined;

use super::bands;
use super::barring::reservation_text;
use super::cell::{Sighting, View, tacs_text};
use super::findings::{
    BAND_MISMATCH, BARRING_FLIPS, Check, Place, SEVERAL_RADIOS, SIB1_ALTERNATES, SIGNING_STOPPED,
    TAC_CHANGED,
};

/// Gives a finding's detail, if the sighting at this place shows it.
type Test = fn(&View, &Sighting, &Place) -> Option<String>;

pub(super) const ALL: [(Check, Test); 6] = [
    (TAC_CHANGED, tac),
    (SEVERAL_RADIOS, radio),
    (SIB1_ALTERNATES, alternation),
    (BARRING_FLIPS, barring),
    (SIGNING_STOPPED, signing),
    (BAND_MISMATCH, band),
];

fn tac(view: &View, seen: &Sighting, _: &Place) -> Option<String> {
    let (was, now) = (&view.latest.tacs, &seen.tacs);
    (was != now).then(|| format!("its TAC was {}, and is now {}", tacs_text(was), tacs_text(now)))
}

fn radio(view: &View, seen: &Sighting, _: &Place) -> Option<String> {
    let (was, now) = (view.last_radio?, seen.radio?);
    (was != now).then(|| format!("it was heard as {was}, and as {now}"))
}

/// A single change of SIB1 is ordinary. A return to an earlier one is what two senders look like.
fn alternation(view: &View, seen: &Sighting, at: &Place) -> Option<String> {
    view.returns_to(seen).then(|| {
        let intruder = view.since.cited_from(at);
        format!("its SIB1 changed, and then changed back; the other one came in {intruder}")
    })
}

pub(super) fn mib_barring(was: Option<bool>, now: Option<bool>) -> Option<&'static str> {
    match was.zip(now)? {
        (false, true) => Some("its MIB now says barred"),
        (true, false) => Some("its MIB no longer says barred"),
        _ => None,
    }
}

fn barring(view: &View, seen: &Sighting, _: &Place) -> Option<String> {
    let was = &view.latest;
    let mut clauses = Vec::from_iter(mib_barring(was.barred, seen.barred).map(String::from));
    if was.reserved != seen.reserved {
        clauses.push(reservation_text(seen.reserved, "the operator's use"));
    }
    if view.differs(seen) {
        clauses.extend(seen.barring().changes_from(&was.barring()));
    }
    (!clauses.is_empty()).then(|| joined(clauses, "; "))
}

fn signing(view: &View, seen: &Sighting, _: &Place) -> Option<String> {
    (view.latest.has_block && !seen.has_block)
        .then(|| "its SIB1 had a signature block, and now has none".into())
}

fn band(_: &View, seen: &Sighting, _: &Place) -> Option<String> {
    bands::mismatch(&seen.version.bands, seen.radio?)
}
