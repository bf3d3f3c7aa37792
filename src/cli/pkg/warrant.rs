//! `pkg warrant`.

use clap::Subcommand;
use fgauth_core::duration::Span;
use fgauth_core::error::Result;
use fgauth_core::nr::CellId;
use fgauth_core::text::joined;
use serde::Serialize;

use super::events::describe;
use super::{PUBLISH, Report, distinct};
use crate::Timestamp;
use crate::cli::table::Table;
use crate::cli::unlock::PkgArgs;
use crate::cli::{Context, now, parse_deadline};
use crate::host::text::counted;
use crate::pkg::{Event, Lifetime, Warrant};

#[derive(Subcommand)]
pub(in crate::cli) enum Command {
    /// Record a warrant, and set its cells aside for it
    #[command(after_help = "Example:\n  fgauth pkg warrant add --pkg pkg --id W-17 --cell \
                            0x00000f001 --from now --until 14d --max-lifetime 5m")]
    Add {
        #[command(flatten)]
        at: PkgArgs,
        /// The warrant's reference
        #[arg(long, value_name = "REF", value_parser = parse_reference)]
        id: String,
        /// Its cells, which must never have been in ordinary service
        #[arg(long, required = true, num_args = 1..)]
        cell: Vec<CellId>,
        /// When it starts: a time, or a duration from now
        #[arg(long, value_name = "TIME", value_parser = parse_deadline)]
        from: Timestamp,
        /// When it lapses: a time, or a duration from now
        #[arg(long, value_name = "TIME", value_parser = parse_deadline)]
        until: Timestamp,
        /// The longest life of a key under it [default: the policy's]
        #[arg(long, value_name = "DURATION")]
        max_lifetime: Option<Lifetime>,
    },
    /// List the warrants
    #[command(after_help = "Example:\n  fgauth pkg warrant list --pkg pkg")]
    List {
        #[command(flatten)]
        at: PkgArgs,
    },
    /// End a warrant, and revoke the keys issued under it
    #[command(after_help = "Example:\n  fgauth pkg warrant end --pkg pkg --id W-17")]
    End {
        #[command(flatten)]
        at: PkgArgs,
        /// The warrant's reference
        #[arg(long, value_name = "REF")]
        id: String,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "warrant")]
struct Listed<'a> {
    #[serde(flatten)]
    warrant: &'a Warrant,
    status: &'static str,
    ended: Option<Timestamp>,
}

fn parse_reference(text: &str) -> std::result::Result<String, &'static str> {
    let plain =
        text.trim() == text && !text.contains('\n') && crate::host::text::printable(text) == text;
    if plain && (1..=200).contains(&text.len()) {
        Ok(text.into())
    } else {
        Err("a reference is one line of 1 to 200 bytes, with no control characters or outer spaces")
    }
}

impl Command {
    pub fn run(self, Context { out, config }: &mut Context) -> Result<()> {
        match self {
            Self::Add { at, id, cell, from, until, max_lifetime } => {
                let policy = config.policy();
                let max_lifetime = Span(max_lifetime.unwrap_or(policy.max_lifetime).0);
                let warrant = Warrant { id, cells: distinct(cell), from, until, max_lifetime };
                at.unlock()?.add_warrant(&warrant, now())?;
                for cell in warrant.cells.iter().filter(|cell| !policy.allows(**cell)) {
                    out.warn(format_args!(
                        "cell {cell} is not among the policy's cells, and gets no key until it is"
                    ));
                }
                let event = Event::Warrant(warrant);
                out.result(&event, describe(&event))
            }
            Self::List { at } => {
                let mut table =
                    Table::new(&["warrant", "status", "from", "until", "key life", "cells"]);
                for (warrant, ended) in at.open()?.overview()?.state.warrants {
                    let status = warrant.status(ended, now());
                    if out.json {
                        out.record(&Listed { warrant: &warrant, status, ended })?;
                    }
                    let Warrant { id, cells, from, until, max_lifetime } = warrant;
                    table.row([
                        id,
                        status.into(),
                        from.to_string(),
                        until.to_string(),
                        max_lifetime.to_string(),
                        joined(cells, " "),
                    ]);
                }
                if out.json { Ok(()) } else { table.print(out) }
            }
            Self::End { at, id } => {
                let cells = at.unlock()?.end_warrant(&id, now())?;
                let record = Report::WarrantEnd { warrant: &id, revoked_cells: cells };
                out.result(
                    &record,
                    format_args!(
                        "warrant {id} is ended, and the keys of {} are revoked",
                        counted(cells, "cell")
                    ),
                )?;
                out.note(PUBLISH);
                Ok(())
            }
        }
    }
}
