//! `key renew`.

use std::path::{Path, PathBuf};

use clap::Args;
use fgauth_core::duration::Span;
use fgauth_core::error::Result;
use fgauth_core::nr::CellId;
use fgauth_core::text::joined;
use serde::Serialize;

use super::KeyRecord;
use super::troubles::{code, in_words};
use crate::Timestamp;
use crate::cli::args::OutputPath;
use crate::cli::output::Output;
use crate::cli::service::{Level, clock, in_line, log, stopped};
use crate::cli::{interrupt, now};
use crate::pkg::ServerAddress;
use crate::service::station::{Event, Renewer, Settings};

#[derive(Args)]
pub(in crate::cli) struct Renew {
    /// The directory that `key enrol` filled
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
    /// Write each cell's key to KEYS/CELL.key, in place of its older one
    #[arg(long, value_name = "KEYS")]
    out_dir: PathBuf,
    /// Go on renewing until stopped, and try again after any failure
    #[arg(long)]
    follow: bool,
    /// Reach the server here, and not where the station enrolled. Its key has to be the same
    #[arg(long, value_name = "HOST:PORT")]
    server: Option<ServerAddress>,
    /// Keep Prometheus metrics in FILE
    #[arg(long, value_name = "FILE")]
    metrics: Option<OutputPath>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Record<'a> {
    Failing {
        cell: Option<CellId>,
        code: &'a str,
        message: &'a str,
        hint: Option<&'a str>,
        expiry: Option<Timestamp>,
        left: Option<Span>,
        retry: Span,
    },
    Recovered {
        after: Span,
    },
    NewAnchor {
        key_id: u8,
    },
    NewCells {
        cells: &'a [CellId],
    },
    Warning {
        message: &'a str,
    },
}

impl Renew {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let Self { state, out_dir, follow, server, metrics } = self;
        let (server, metrics) = (server.map(|server| server.0), metrics.map(|path| path.0));
        let mut renewer =
            Renewer::new(Settings { state: state.clone(), out_dir, server, metrics }, clock())
                .map_err(|trouble| in_words(trouble, "", &state))?;
        let mut printer = Printer { out, state: &state, follow, seen: false };
        if follow {
            interrupt::defer();
            renewer.follow(&interrupt::requested, &mut |event| printer.print(event));
            return stopped(out);
        }
        renewer.renew(&mut |event| printer.print(event));
        if !printer.seen {
            out.nothing_to_check("this station has no cells; see `fgauth pkg cells` at the PKG");
        }
        Ok(())
    }
}

struct Printer<'a> {
    out: &'a mut Output,
    state: &'a Path,
    follow: bool,
    /// Whether there has been a key or a failure.
    seen: bool,
}

/// How long the cell stays on the air.
fn outlook(expiry: Option<Timestamp>, code: &str, now: Timestamp) -> String {
    match expiry {
        None => "there is no key to sign with".into(),
        Some(expiry) if expiry <= now => format!("the key expired at {expiry}"),
        Some(_) if ["barred", "unknown-station"].contains(&code) => "the key may be revoked".into(),
        Some(expiry) => format!("the key has {} left", Span::rough(expiry.since(now))),
    }
}

impl Printer<'_> {
    fn warn(&mut self, message: &str) {
        log(self.out, Level::Warning, &Record::Warning { message }, message);
        self.out.count_warning();
    }

    fn print(&mut self, event: Event) {
        self.seen |= matches!(event, Event::Renewed { .. } | Event::Failing { .. });
        let out = &mut *self.out;
        match event {
            Event::Renewed { key, file } => {
                let record = KeyRecord::new(&key, &file);
                let KeyRecord { cell, seq, expiry, file, .. } = &record;
                let text = format!("key {seq} of cell {cell}, until {expiry}, is in {file}");
                log(out, Level::Result, &record, text);
            }
            Event::Failing { cell, trouble, server, expiry, retry } => {
                let (code, now) = (code(&trouble).to_owned(), now());
                let mut error = in_words(trouble, &server, self.state);
                if let Some(cell) = cell {
                    error = error.about(format_args!("cell {cell}"));
                }
                let (outlook, retry) = (outlook(expiry, &code, now), Span::rough(retry));
                if !self.follow {
                    error.message = format!("{}; {outlook}", error.message);
                    return out.error(None, &error);
                }
                let (message, hint) = (&error.message, error.hint.as_deref());
                let left = expiry.map(|expiry| Span::rough(expiry.since(now)));
                let record =
                    Record::Failing { cell, code: &code, message, hint, expiry, left, retry };
                let text = format!(
                    "renewal is failing, and {outlook}; next try in {retry}: {}",
                    in_line(&error)
                );
                log(out, Level::Warning, &record, text);
            }
            Event::Recovered { after } => {
                let after = Span::rough(after);
                let text = format!("renewal has recovered after {after}");
                log(out, Level::Result, &Record::Recovered { after }, text);
            }
            Event::NewAnchor { key_id } => {
                let text = format!("fetched the anchor with PKG key {key_id}");
                log(out, Level::Note, &Record::NewAnchor { key_id }, text);
            }
            Event::Cells(cells) => {
                let text = format!("this station's cells are now: {}", joined(&cells, ", "));
                log(out, Level::Note, &Record::NewCells { cells: &cells }, text);
            }
            Event::ClockOff { ours, theirs } => {
                let (gap, way) = if ours > theirs {
                    (ours.since(theirs), "ahead of")
                } else {
                    (theirs.since(ours), "behind")
                };
                self.warn(&format!(
                    "this clock is {} {way} the server's, so signatures may fail; set both by NTP",
                    Span::rough(gap)
                ));
            }
            Event::Warning(error) => self.warn(&in_line(&error)),
        }
    }
}
