//! `hors params`: one set in full, a search's best sets, or the paper's Table I.

use clap::Args;
use serde_json::{Value, json};

use super::choice::{self, Choice, SEARCH, SET};
use super::{compare, rounded, show};
use crate::cli::output::Output;
use crate::cli::table::Table;
use crate::error::Result;
use crate::hors::paper::TABLE_I;
use crate::hors::search::Goal;
use crate::hors::security::{Security, TERMS, tries_bits};
use crate::hors::{Layout, Params, partitions};
use crate::text::joined;

/// TS 38.331 §5.2.1 caps SIB1 at 372 bytes, and a container's length takes two of them.
const SIB1_BYTES: usize = 372 - 2;
/// The shortest and the longest SIB1 in captures of real cells.
const REAL_SIB1_BYTES: [usize; 2] = [76, 131];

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
    /// The level that the set is said to reach [default: l]
    #[arg(long, value_name = "BITS", conflicts_with_all = SEARCH)]
    claim: Option<u32>,
    #[command(flatten)]
    choice: Choice,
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
                Report::new(&params, self.claim.unwrap_or(params.l)).print(out)?;
                params
            }
        };
        if self.compare { compare::print(out, &params) } else { Ok(()) }
    }
}

/// A set held against the level claimed for it.
struct Report<'a> {
    params: &'a Params,
    security: Security,
    claim: u32,
}

impl<'a> Report<'a> {
    fn new(params: &'a Params, claim: u32) -> Self {
        Self { params, security: Security::of(params), claim }
    }

    fn reaches(&self, bits: f64) -> bool {
        bits + 1e-9 >= self.claim.into()
    }

    /// A figure to one decimal, which is never rounded up to a claim that it misses.
    fn shown(&self, bits: f64) -> String {
        let most = if self.reaches(bits) { bits } else { f64::from(self.claim) - 0.1 };
        format!("{:.1}", bits.min(most) + 0.0)
    }

    fn tries(&self) -> f64 {
        rounded(tries_bits(self.params.t, self.params.k).exp2())
    }

    /// The smallest filter with as many partitions whose false-positive rate meets the claim.
    fn least_filter_bytes(&self) -> Option<u32> {
        let Layout::Filter(filter) = &self.params.layout else { return None };
        let bits = partitions::smallest(
            self.params.t,
            filter.p(),
            self.claim.into(),
            partitions::direct_bits,
        );
        Some(bits.ok()?.div_ceil(8))
    }

    /// The longest SIB1 that has room for a signature.
    fn sib1_room(&self) -> usize {
        SIB1_BYTES.saturating_sub(self.params.signature_bytes())
    }

    fn fits_sib1(&self) -> &'static str {
        let fitting = REAL_SIB1_BYTES.iter().filter(|&&bytes| bytes <= self.sib1_room()).count();
        ["no", "short-only", "yes"][fitting]
    }

    /// The JSON record, ending with the fields of `more`.
    fn record(&self, more: Value) -> Value {
        let Self { params, security, claim } = self;
        let terms: serde_json::Map<_, _> = std::iter::zip(TERMS, security.terms)
            .map(|(name, bits)| (name.into(), rounded(bits).into()))
            .collect();
        let figures = json!({
            "partitions": match &params.layout {
                Layout::Filter(filter) => filter.sizes(),
                Layout::Table { .. } => Vec::new(),
            },
            "false_positive_bits": rounded(security.terms[4]),
            "false_positive_bits_direct": rounded(security.false_positive_direct),
            "least_filter_bytes": self.least_filter_bytes(),
            "expected_tries": self.tries(),
            "public_key_bytes": params.public_key_bytes(),
            "secrets_bytes": params.shown_bytes(),
            "signature_bytes": params.signature_bytes(),
            "fits_sib1": self.fits_sib1(),
            "sib1_room_bytes": self.sib1_room(),
            "paper_terms": terms,
            "paper_binding": security.binding(),
            "paper_bits": rounded(security.paper()),
            "subset_bits": rounded(security.subset),
            "element_bits": rounded(security.element),
            "known_message_bits": rounded(security.known_message),
            "chosen_message_bits": rounded(security.chosen_message),
            "grover_bits": rounded(security.grover),
            "reuse_bits": rounded(security.after_reuse),
            "claim_bits": claim,
            "meets_claim_paper": self.reaches(security.paper()),
            "meets_claim": self.reaches(security.classical),
            "meets_claim_quantum": self.reaches(security.quantum),
        });
        show::merged([json!({"type": "hors-params"}), show::params_fields(params), figures, more])
    }

    fn print(&self, out: &mut Output) -> Result<()> {
        if out.json {
            out.record(&self.record(json!({})))?;
        } else {
            out.line(show::labelled(self.params))?;
            self.sizes().print(out)?;
            out.line("")?;
            self.levels().print(out)?;
        }
        let Self { security, claim, .. } = self;
        if !self.reaches(security.classical) {
            let bits = self.shown(security.classical);
            out.warn(format_args!(
                "the set misses its claim of {claim} bits: a forgery takes 2^{bits} hashes"
            ));
        } else if !self.reaches(security.paper()) {
            let bits = self.shown(security.paper());
            out.warn(format_args!(
                "the set misses its claim of {claim} bits in the paper's model, which gives {bits}"
            ));
        }
        if let Err(error) = self.params.check_signs() {
            out.warn(error);
        }
        Ok(())
    }

    fn sizes(&self) -> Table {
        let Self { params, security, .. } = self;
        let mut table = Table::default();
        let mut row = |name: &str, value: String| table.row([format!("  {name}"), value]);
        if let Layout::Filter(filter) = &params.layout {
            for (line, sizes) in filter.sizes().chunks(12).enumerate() {
                row(if line == 0 { "partitions" } else { "" }, joined(sizes, " "));
            }
            let (paper, direct) =
                (rounded(security.terms[4]), rounded(security.false_positive_direct));
            row(
                "false positives",
                format!("2^-{paper:.2} by the paper's equation, 2^-{direct:.2} directly"),
            );
        }
        row("public key", format!("{} bytes for each signature", params.public_key_bytes()));
        if let Some(least) = self.least_filter_bytes() {
            row("least filter", format!("{least} bytes for a direct rate of 2^-{}", self.claim));
        }
        let (whole, secrets) = (params.signature_bytes(), params.shown_bytes());
        row("signature", format!("{whole} bytes, of which {secrets} are secrets"));
        let [least, most] = REAL_SIB1_BYTES;
        row(
            "fits in SIB1",
            match self.sib1_room() {
                0 => "no: a whole SIB1 has at most 372 bytes".into(),
                room => format!(
                    "{}: it leaves {room} bytes, and real ones take {least} to {most}",
                    self.fits_sib1()
                ),
            },
        );
        row("counter tries", format!("{:.2} on average", self.tries()));
        table
    }

    fn levels(&self) -> Table {
        let Self { security, claim, .. } = self;
        let against = |bits| {
            format!("{} the claim of {claim}", if self.reaches(bits) { "meets" } else { "MISSES" })
        };
        let mut table = Table::default();
        let mut section = |title: &str, rows: &[(&str, f64, String)]| {
            table.row([title]);
            for (name, bits, remark) in rows {
                table.row([
                    format!("  {name}"),
                    format!("{:>5}", self.shown(*bits)),
                    remark.clone(),
                ]);
            }
        };
        let binds = |name| if security.binding().contains(&name) { "binds" } else { "" };
        let terms = std::iter::zip(TERMS, security.terms)
            .map(|(name, bits)| (name, bits, binds(name).into()));
        let judged = |name, bits| (name, bits, against(bits));
        section(
            "The paper's terms, in bits",
            &terms.chain([judged("least", security.paper())]).collect::<Vec<_>>(),
        );
        section(
            "Attacks on the paper's scheme",
            &[
                judged("known message", security.known_message),
                judged("chosen message, with no salt", security.chosen_message),
                judged("known message, with Grover", security.grover),
            ],
        );
        section(
            "Cheapest attack on fgauth's keys",
            &[
                judged("classical", security.classical),
                judged("with Grover", security.quantum),
                ("if a one-time key signs twice", security.after_reuse, "at worst".into()),
            ],
        );
        table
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
            out.record(&report.record(json!({"picked": n == pick})))?;
            continue;
        }
        let [layout, hash_bits, p, filter_bits] = match params.p_and_bits() {
            (0, bits) => ["table".into(), bits.to_string(), "-".into(), "-".into()],
            (p, bits) => ["filter".into(), "-".into(), p.to_string(), bits.to_string()],
        };
        table.row([
            if n == pick { "*" } else { "" }.into(),
            layout,
            params.t.to_string(),
            params.k.to_string(),
            params.l.to_string(),
            hash_bits,
            p,
            filter_bits,
            params.signature_bytes().to_string(),
            params.public_key_bytes().to_string(),
            format!("{:.2}", report.tries()),
            report.shown(report.security.classical),
            report.shown(report.security.quantum),
            report.shown(report.security.paper()),
            report.fits_sib1().into(),
            if params.is_insecure() { "INSECURE" } else { "" }.into(),
        ]);
    }
    let pick = sets.swap_remove(pick);
    if !out.json {
        table.print(out)?;
        out.line(
            "\nSizes are bytes for each signature. `paper` is the least of the paper's five terms.",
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
                out.record(&report.record(json!({
                    "table": format!("I{part}"),
                    "hors_hash": hors.hash,
                    "hors_public_key_bytes": hors.public_key_bytes(),
                    "quoted_public_key_kib": set.printed_kib,
                    "quoted_verify_micros": set.printed_verify,
                })))?;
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
    out.line(format_args!(
        "\n`quoted` is the filter size that the paper prints; the rest is recomputed. \
         Of {rows} rows, {paper} miss\n\
         their claim in the paper's own model, {chosen} under a chosen message and {grover} under \
         Grover's search.\n\
         All are INSECURE with the paper's filter hashes, which are not cryptographic."
    ))
}
