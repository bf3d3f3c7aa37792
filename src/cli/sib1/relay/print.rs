//! A relay's log.

use std::net::SocketAddr;

use fgauth_core::error::Result;
use fgauth_core::nr::CellId;
use fgauth_core::sib1::Verdict;
use fgauth_core::text::joined;
use serde::Serialize;

use crate::Timestamp;
use crate::cli::output::Output;
use crate::cli::service::{Level, log};
use crate::cli::sib1::judging::log_notice;
use crate::cli::sib1::sign::warnings::expiring_text;
use crate::host::text::counted;
use crate::service::relay::rls::{Flaw, Token};
use crate::service::relay::{Cause, Counts, Event, Link, Refusal, Route, Standing};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Record<'a> {
    Listening {
        address: SocketAddr,
    },
    Link {
        state: &'a str,
        ue: SocketAddr,
        gnb: SocketAddr,
    },
    Dropped {
        gnb: SocketAddr,
        cause: Cause,
        message: &'a str,
    },
    Signing {
        gnb: SocketAddr,
        cell: CellId,
        seq: u32,
        expiry: Timestamp,
        covers_mib: bool,
    },
    KeyExpiring {
        gnb: SocketAddr,
        cell: CellId,
        seq: u32,
        expiry: Timestamp,
    },
    NotSigning {
        gnb: SocketAddr,
        cell: Option<CellId>,
        message: &'a str,
    },
    Admitted {
        gnb: SocketAddr,
        token: String,
        cell: Option<CellId>,
        verdict: Verdict,
        seq: Option<u32>,
    },
    Refused {
        gnb: SocketAddr,
        token: String,
        cell: Option<CellId>,
        code: &'a str,
        message: &'a str,
    },
    Summary(&'a Counts),
}

pub(super) fn listening(out: &mut Output, routes: &[Route]) -> Result<()> {
    for &Route { listen: address, .. } in routes {
        out.result(&Record::Listening { address }, format_args!("listening on {address}"))?;
    }
    out.flush()
}

pub(super) fn event(out: &mut Output, routes: &[Route], event: Event) {
    match event {
        Event::LinkUp(link) => link_changed(out, routes, link, "up"),
        Event::LinkDown(link) => link_changed(out, routes, link, "down"),
        Event::Dropped { route, cause } => {
            let (gnb, message) = (routes[route].gnb, explained(cause));
            let text = format!("dropping datagrams of the gNB at {gnb} or its UEs: {message}");
            log(out, Level::Warning, &Record::Dropped { gnb, cause, message }, text);
        }
        Event::Signing { route, header } => {
            let (cell, seq, expiry) = (header.key.cell, header.key.seq, header.key.expires());
            let (gnb, covers_mib) = (routes[route].gnb, header.mib.is_some());
            let lack = if covers_mib { "" } else { "; its MIB is not covered" };
            let text = format!("signing cell {cell} at {gnb} with key {seq}, until {expiry}{lack}");
            log(out, Level::Result, &Record::Signing { gnb, cell, seq, expiry, covers_mib }, text);
        }
        Event::KeyExpiring { route, key, left } => {
            let (gnb, cell, seq, expiry) = (routes[route].gnb, key.cell, key.seq, key.expires());
            let record = Record::KeyExpiring { gnb, cell, seq, expiry };
            log(out, Level::Warning, &record, expiring_text(key, left));
        }
        Event::NotSigning { route, cell, why } => {
            not_signing(out, routes[route].gnb, cell, &why.to_string());
        }
        Event::Foreign { route, flaw } => {
            let message = match flaw {
                Flaw::Unreadable => "it sends datagrams that are not UERANSIM's".into(),
                Flaw::UnknownVersion(version) => {
                    format!(
                        "it is UERANSIM {}, and the relay knows 3.2 and 3.3",
                        joined(version, ".")
                    )
                }
            };
            not_signing(out, routes[route].gnb, None, &message);
        }
        Event::Cell { route, token, cell, standing } => {
            standing_changed(out, routes[route].gnb, token, cell, &standing);
        }
        Event::Trust(notice) => log_notice(out, &notice),
    }
}

fn link_changed(out: &mut Output, routes: &[Route], Link { route, ue, .. }: Link, state: &str) {
    let gnb = routes[route].gnb;
    let text = format!("the link from the UE at {ue} to the gNB at {gnb} is {state}");
    log(out, Level::Note, &Record::Link { state, ue, gnb }, text);
}

fn named(cell: Option<CellId>, gnb: SocketAddr) -> String {
    cell.map_or_else(|| format!("the gNB at {gnb}"), |cell| format!("cell {cell} at {gnb}"))
}

fn not_signing(out: &mut Output, gnb: SocketAddr, cell: Option<CellId>, message: &str) {
    let text = format!("not signing for {}: {message}", named(cell, gnb));
    log(out, Level::Warning, &Record::NotSigning { gnb, cell, message }, text);
}

fn standing_changed(
    out: &mut Output,
    gnb: SocketAddr,
    token: Token,
    cell: Option<CellId>,
    standing: &Standing,
) {
    let (name, token) = (named(cell, gnb), token.to_string());
    match standing {
        &Standing::Admitted { verdict, seq } => {
            let key = seq.map_or(String::new(), |seq| format!(", with key {seq}"));
            let how = if verdict == Verdict::Valid { "" } else { " as a fallback" };
            let text = format!("admitted {name}{how}: {verdict}{key}");
            log(out, Level::Result, &Record::Admitted { gnb, token, cell, verdict, seq }, text);
        }
        Standing::Refused(refusal) => {
            let (code, message) = match refusal {
                Refusal::Failed { verdict: Verdict::Valid, reason } => ("unmet", reason.as_str()),
                Refusal::Failed { verdict, reason } => (verdict.name(), reason.as_str()),
                Refusal::NotSelected => ("not-selected", "--plmn or --cell leaves it out"),
                Refusal::Silent => ("silent", "it has sent no SIB1 within --silence"),
                Refusal::TrustInDoubt => {
                    ("trust-in-doubt", "an anchor or list needs mending, and --strict-trust is set")
                }
            };
            let text = format!("refused {name}: {code}: {message}");
            log(out, Level::Result, &Record::Refused { gnb, token, cell, code, message }, text);
        }
    }
}

fn explained(cause: Cause) -> &'static str {
    match cause {
        Cause::NotAdmitted => "the cell is not admitted",
        Cause::Unreadable => "they are damaged, or not UERANSIM's",
        Cause::UnknownVersion => "they are not all of one version of UERANSIM 3.2 or 3.3",
        Cause::TokenReused => "they bear the token of another gNB",
        Cause::TooManyCells => "that address has too many cells",
        Cause::TooManyUes => "the relay has no room for another UE (`ulimit -n` may be the limit)",
        Cause::Unreachable => "nothing listens there (start the gNB, or check --gnb)",
        Cause::Unsent => "the system did not send them",
    }
}

pub(super) fn summary(out: &mut Output, counts: &Counts) {
    let mut text = format!(
        "carried {} to gNBs and {} to UEs, and dropped {}",
        counted(counts.to_gnb, "datagram"),
        counts.to_ue,
        counts.dropped.values().sum::<u64>()
    );
    if counts.lost_records > 0 {
        text += &format!("; the log lacks {}", counted(counts.lost_records, "line"));
    }
    log(out, Level::Result, &Record::Summary(counts), text);
}
