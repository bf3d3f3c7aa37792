//! A UE's row, for people.

use anstyle::Style;
use fgauth_core::error::Result;
use fgauth_core::text::joined;

use super::words::{self, Files};
use crate::attach::row::{Algorithms, Authentication, Macs, Row, UserPlane};
use crate::cli::output::{BAD, DOUBTFUL, Output};
use crate::cli::suci::scheme_title;
use crate::host::report::Tone;
use crate::host::text::counted;

/// One line of a row.
pub(super) struct Line {
    pub label: String,
    pub tone: Tone,
    pub text: String,
}

pub(super) fn title(number: u64, row: &Row) -> String {
    format!("UE {number}: {}", row.supi.as_deref().unwrap_or("SUPI not known"))
}

pub(super) fn print(
    number: u64,
    row: &Row,
    files: &Files<'_>,
    show_keys: bool,
    out: &mut Output,
) -> Result<()> {
    out.styled(Style::new().bold(), title(number, row))?;
    let connections = counted(row.connections, "connection");
    out.line(format_args!(", from {}, {connections}", files.place(row.first)))?;
    for Line { label, tone, text } in lines(row, files) {
        out.styled(Style::new(), format_args!("  {label:15} "))?;
        let style = match tone {
            Tone::Bad => BAD,
            Tone::Doubt => DOUBTFUL,
            Tone::Plain | Tone::Good => Style::new(),
        };
        out.styled(style, text)?;
        out.raw(b"\n")?;
    }
    for (name, key) in [("K_AMF", &row.k_amf), ("K_gNB", &row.k_gnb)] {
        if let Some(key) = key.as_ref().filter(|_| show_keys) {
            out.raw(format!("  {name:15} ").as_bytes())?;
            out.raw(key.reveal().as_bytes())?;
            out.raw(b"\n")?;
        }
    }
    out.raw(b"\n")
}

pub(super) fn lines(row: &Row, files: &Files<'_>) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut add = |label: &str, tone, text| lines.push(Line { label: label.into(), tone, text });
    add("identity", Tone::Plain, identity(row));
    add("authentication", Tone::Plain, authentication(row));
    add("NAS", Tone::Plain, algorithms(row.nas));
    add("RRC", Tone::Plain, algorithms(row.rrc));
    for plane in row.user_plane() {
        let label = match plane.drb {
            Some(drb) => format!("DRB {drb}"),
            None => format!("session {}", plane.session.unwrap_or_default()),
        };
        add(&label, Tone::Plain, user_plane(&plane));
    }
    for (label, macs) in [("NAS MACs", &row.nas_macs), ("PDCP MAC-Is", &row.pdcp_macs)] {
        add(label, tone(macs), counts(macs));
        for &(reason, count) in &macs.reasons {
            add("", Tone::Plain, format!("{count} unchecked: {}", words::reason(reason).1));
        }
    }
    if !row.bad_frames.is_empty() {
        add("bad", Tone::Bad, joined(row.bad_frames.iter().map(|&at| files.place(at)), ", "));
    }
    for (at, finding) in &row.findings {
        let (name, detail) = (words::check(finding).name, words::detail(finding));
        add("finding", Tone::Doubt, format!("{name}: {detail} ({})", files.place(*at)));
    }
    if !row.not_followed.is_empty() {
        let names = row.not_followed.iter().map(|&why| words::reason(why).0);
        add("not followed", Tone::Plain, joined(names, ", "));
    }
    let missing = words::missing(row);
    if !missing.is_empty() {
        add("missing", Tone::Plain, joined(missing.iter().map(|(_, phrase)| phrase), ", "));
    }
    lines
}

fn identity(row: &Row) -> String {
    let Some(suci) = &row.suci else { return "not seen".into() };
    let state = match suci.scheme_id {
        _ if row.exposed => "exposed",
        0 => "anonymous",
        _ => "concealed",
    };
    format!("{state}, {}", scheme_title(suci.scheme_id))
}

fn authentication(row: &Row) -> String {
    let outcome = match row.authentication {
        Authentication::NotSeen => "not seen",
        outcome => words::authentication(outcome),
    };
    row.sim.map_or(outcome.into(), |fit| format!("{outcome}; {}", words::sim(fit).1))
}

fn algorithms(pair: Option<Algorithms>) -> String {
    pair.map_or("not seen".into(), |pair| format!("NEA{}, NIA{}", pair.cipher, pair.integrity))
}

fn user_plane(plane: &UserPlane) -> String {
    let switch = |on| if on { "on" } else { "off" };
    let configured = match plane.on {
        Some(on) => format!("ciphering {}, integrity {}", switch(on.cipher), switch(on.integrity)),
        None => "protection not seen".into(),
    };
    let asked = match plane.requested {
        None => "the core's request not seen".into(),
        Some(None) => "the core stated no need".into(),
        Some(Some(need)) => format!(
            "the core said ciphering {}, integrity {}",
            words::need(Some(need.cipher)),
            words::need(Some(need.integrity))
        ),
    };
    let pdus = plane.drb.map_or(String::new(), |_| format!("; {}", counted(plane.pdus, "PDU")));
    format!("{configured}; {asked}{pdus}")
}

pub(super) fn counts(macs: &Macs) -> String {
    match (macs.valid, macs.bad, macs.unchecked()) {
        (0, 0, 0) => "none seen".into(),
        (valid, bad, unchecked) => format!("{valid} valid, {bad} bad, {unchecked} unchecked"),
    }
}

fn tone(macs: &Macs) -> Tone {
    match (macs.valid, macs.bad, macs.unchecked()) {
        (_, 1.., _) => Tone::Bad,
        (_, _, 1..) => Tone::Doubt,
        (0, ..) => Tone::Plain,
        _ => Tone::Good,
    }
}
