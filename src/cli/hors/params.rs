//! `hors params`: one set in full, a search's best sets, or the paper's Table I.

use clap::Args;
use fgauth_core::error::Result;
use fgauth_core::text::joined;
use serde::Serialize;

use super::choice::{self, Choice, SEARCH, SET};
use super::compare;
use super::record::Set;
use super::report::Report;
use crate::cli::output::Output;
use crate::cli::table::Table;
use crate::hors::paper::TABLE_I;
use crate::hors::search::Goal;
use crate::hors::security::Security;
use crate::hors::{Layout, OneWay, Params};

#[derive(Args)]
pub(in crate::cli) struct Options {
    /// Print Table I of the TVPD-HORS paper, recomputed
    #[arg(
        long,
        conflicts_with_all = SET,
        conflicts_with_all = SEARCH,
        conflicts_with_all = ["hash", "compare", "claim"]
    )]
    paper: bool,
    /// Add estimates for HORST, HORSE, HORS++, HORSIC, HORSIC+, TV-HORS and Bloom-filter HORS
    #[arg(long)]
    compare: bool,
    /// The level that the set is said to reach [default: l, or --hash-bits if that is less]
    #[arg(long, value_name = "BITS", conflicts_with_all = SEARCH)]
    claim: Option<u32>,
    #[command(flatten)]
    choice: Choice,
}

/// What a search adds to a set's record.
#[derive(Serialize)]
struct Found {
    picked: bool,
}

/// What `--paper` adds to a set's record.
#[derive(Serialize)]
struct Quoted {
    table: String,
    hors_hash: OneWay,
    hors_public_key_bytes: usize,
    quoted_public_key_kib: f64,
    quoted_verify_micros: f64,
}

impl Options {
    pub fn run(self, out: &mut Output) -> Result<()> {
        if self.paper {
            return print_paper(out);
        }
        let params = match self.choice.goal() {
            Some(goal) => print_search(out, &goal)?,
            None => {
                let params = self.choice.params()?;
                let level = match params.layout {
                    Layout::Table { bits } => params.l.min(bits),
                    Layout::Filter(_) => params.l,
                };
                let is_default = self.claim.is_none() && self.choice.is_default();
                Report { is_default, ..Report::new(&params, self.claim.unwrap_or(level)) }
                    .print(out)?;
                params
            }
        };
        if self.compare { compare::print(out, &params) } else { Ok(()) }
    }
}

/// Prints the best sets, and returns the pick.
fn print_search(out: &mut Output, goal: &Goal) -> Result<Params> {
    let (mut sets, pick) = choice::search(goal)?;
    let mut table = Table::new(&[
        "",
        "layout",
        "t",
        "k",
        "l",
        "hash-bits",
        "p",
        "filter-bits",
        "signature",
        "public key",
        "tries",
        "classical",
        "Grover",
        "paper",
        "fits SIB1",
        "",
    ]);
    for (n, params) in sets.iter().enumerate() {
        let report = Report::new(params, goal.bits);
        if out.json {
            out.record(&report.record(Found { picked: n == pick }))?;
            continue;
        }
        let mark = if n == pick { "*" } else { "" };
        let figures = [
            params.signature_bytes().to_string(),
            params.public_key_bytes().to_string(),
            format!("{:.2}", report.tries()),
            report.shown(report.security.classical),
            report.shown(report.security.quantum),
            report.shown(report.security.paper()),
            report.fits_sib1().into(),
            if params.is_insecure() { "INSECURE" } else { "" }.into(),
        ];
        table.row([mark.into()].into_iter().chain(Set::of(params).cells()).chain(figures));
    }
    let pick = sets.swap_remove(pick);
    if !out.json {
        table.print(out)?;
        out.line("")?;
        out.line(
            "Sizes are bytes for each signature. `paper` is the least of the paper's five terms.",
        )?;
        out.line(format_args!(
            "* is the lightest in all, which keygen takes: {}",
            choice::flags(&pick)
        ))?;
    }
    Ok(pick)
}

fn print_paper(out: &mut Output) -> Result<()> {
    let mut table = Table::new(&[
        "table",
        "t,k,l,p",
        "HORS KiB",
        "filter KiB",
        "quoted",
        "tries",
        "claim",
        "paper",
        "known",
        "chosen",
        "Grover",
        "paper's model",
    ]);
    let kib = |params: &Params| format!("{:.2}", params.public_key_bytes() as f64 / 1024.0);
    let (mut rows, mut misses) = (0, [0; 3]);
    for part in ['a', 'b'] {
        for set in TABLE_I.iter().filter(|set| set.parts.contains(part)) {
            let (params, hors) = (set.filter(), set.hors(part));
            let report = Report::new(&params, params.l);
            let Security { known_message, chosen_message, grover, .. } = report.security;
            let paper = report.security.paper();
            if out.json {
                out.record(&report.record(Quoted {
                    table: format!("I{part}"),
                    hors_hash: hors.hash,
                    hors_public_key_bytes: hors.public_key_bytes(),
                    quoted_public_key_kib: set.printed_kib,
                    quoted_verify_micros: set.printed_verify,
                }))?;
            }
            rows += 1;
            for (count, bits) in misses.iter_mut().zip([paper, chosen_message, grover]) {
                *count += usize::from(!report.reaches(bits));
            }
            table.row([
                format!("I{part}"),
                format!("{},{}", joined(set.tkl, ","), set.p),
                kib(&hors),
                kib(&params),
                set.printed_kib.to_string(),
                format!("{:.2}", report.tries()),
                report.claim.to_string(),
                report.shown(paper),
                report.shown(known_message),
                report.shown(chosen_message),
                report.shown(grover),
                if report.reaches(paper) { "meets" } else { "MISSES" }.into(),
            ]);
        }
    }
    if out.json {
        return Ok(());
    }
    table.print(out)?;
    let [paper, chosen, grover] = misses;
    out.line("")?;
    out.line(format_args!(
        "`quoted` is the filter size that the paper prints; the rest is recomputed. \
         Of {rows} rows, {paper} miss"
    ))?;
    out.line(format_args!(
        "their claim in the paper's own model, {chosen} under a chosen message and {grover} under \
         Grover's search."
    ))?;
    out.line("All are INSECURE with the paper's filter hashes, which are not cryptographic.")
}
