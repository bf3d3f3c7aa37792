//! One set of parameters in full, as `hors params` prints it.

use fgauth_core::error::Result;
use fgauth_core::text::joined;
use serde::Serialize;

use super::record::Set;
use super::{rounded, show};
use crate::cli::output::Output;
use crate::cli::table::Table;
use crate::hors::security::{Security, TERMS, tries_bits};
use crate::hors::{Layout, Params, partitions};

/// TS 38.331 §5.2.1 caps SIB1 at 372 bytes, and a container's length takes two of them.
const SIB1_BYTES: usize = 372 - 2;
/// The shortest and the longest SIB1 in captures of real cells.
const REAL_SIB1_BYTES: [usize; 2] = [76, 131];

/// A set held against the level claimed for it.
pub(super) struct Report<'a> {
    pub params: &'a Params,
    pub security: Security,
    pub claim: u32,
    /// Whether nobody chose the set or its claim. The default set claims only classical security,
    /// and only for fgauth's keys.
    pub is_default: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "hors-params")]
struct Record<More> {
    #[serde(flatten)]
    set: Set,
    partitions: Vec<u32>,
    false_positive_bits: f64,
    false_positive_bits_direct: f64,
    least_filter_bytes: Option<u32>,
    expected_tries: f64,
    public_key_bytes: usize,
    secrets_bytes: usize,
    signature_bytes: usize,
    fits_sib1: &'static str,
    sib1_room_bytes: usize,
    paper_terms: serde_json::Map<String, serde_json::Value>,
    paper_binding: Vec<&'static str>,
    paper_bits: f64,
    subset_bits: f64,
    element_bits: f64,
    known_message_bits: f64,
    chosen_message_bits: f64,
    grover_bits: f64,
    reuse_bits: f64,
    claim_bits: u32,
    meets_claim_paper: bool,
    meets_claim: bool,
    meets_claim_quantum: bool,
    #[serde(flatten)]
    more: More,
}

impl<'a> Report<'a> {
    pub fn new(params: &'a Params, claim: u32) -> Self {
        Self { params, security: Security::of(params), claim, is_default: false }
    }

    pub fn reaches(&self, bits: f64) -> bool {
        bits + 1e-9 >= self.claim.into()
    }

    /// A figure to one decimal, which is never rounded up to a claim that it misses.
    pub fn shown(&self, bits: f64) -> String {
        let most = if self.reaches(bits) { bits } else { f64::from(self.claim) - 0.1 };
        format!("{:.1}", bits.min(most) + 0.0)
    }

    pub fn tries(&self) -> f64 {
        rounded(tries_bits(self.params.t, self.params.k).exp2())
    }

    /// The smallest filter with as many partitions whose false-positive rate meets the claim.
    pub fn least_filter_bytes(&self) -> Option<u32> {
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
    pub fn sib1_room(&self) -> usize {
        SIB1_BYTES.saturating_sub(self.params.signature_bytes())
    }

    pub fn fits_sib1(&self) -> &'static str {
        let fitting = REAL_SIB1_BYTES.iter().filter(|&&bytes| bytes <= self.sib1_room()).count();
        ["no", "short-only", "yes"][fitting]
    }

    /// The JSON record, ending with the fields of `more`.
    pub fn record(&self, more: impl Serialize) -> impl Serialize {
        let Self { params, security, claim, .. } = self;
        let terms: serde_json::Map<_, _> = std::iter::zip(TERMS, security.terms)
            .map(|(name, bits)| (name.into(), rounded(bits).into()))
            .collect();
        Record {
            set: Set::of(params),
            partitions: match &params.layout {
                Layout::Filter(filter) => filter.sizes(),
                Layout::Table { .. } => Vec::new(),
            },
            false_positive_bits: rounded(security.terms[4]),
            false_positive_bits_direct: rounded(security.false_positive_direct),
            least_filter_bytes: self.least_filter_bytes(),
            expected_tries: self.tries(),
            public_key_bytes: params.public_key_bytes(),
            secrets_bytes: params.shown_bytes(),
            signature_bytes: params.signature_bytes(),
            fits_sib1: self.fits_sib1(),
            sib1_room_bytes: self.sib1_room(),
            paper_terms: terms,
            paper_binding: security.binding(),
            paper_bits: rounded(security.paper()),
            subset_bits: rounded(security.subset),
            element_bits: rounded(security.element),
            known_message_bits: rounded(security.known_message),
            chosen_message_bits: rounded(security.chosen_message),
            grover_bits: rounded(security.grover),
            reuse_bits: rounded(security.after_reuse),
            claim_bits: *claim,
            meets_claim_paper: self.reaches(security.paper()),
            meets_claim: self.reaches(security.classical),
            meets_claim_quantum: self.reaches(security.quantum),
            more,
        }
    }

    pub fn print(&self, out: &mut Output) -> Result<()> {
        if out.json {
            out.record(&self.record(()))?;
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
        if self.reaches(security.classical) && !self.reaches(security.quantum) && !self.is_default {
            out.note(self.quantum_pointer());
        }
        if let Err(error) = self.params.check_signs() {
            out.warn(error);
        }
        Ok(())
    }

    fn quantum_pointer(&self) -> String {
        format!("--security {0} --quantum finds sets that keep {0} bits against Grover", self.claim)
    }

    pub fn sizes(&self) -> Table {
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

    pub fn levels(&self) -> Table {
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
        let unless_default = |name, bits, remark: String| {
            if self.is_default { (name, bits, remark) } else { judged(name, bits) }
        };
        section(
            "The paper's terms, in bits",
            &terms.chain([judged("least", security.paper())]).collect::<Vec<_>>(),
        );
        section(
            "Attacks on the paper's scheme",
            &[
                judged("known message", security.known_message),
                unless_default(
                    "chosen message, with no salt",
                    security.chosen_message,
                    "fgauth's signatures have a salt".into(),
                ),
                unless_default("known message, with Grover", security.grover, String::new()),
            ],
        );
        section(
            "Cheapest attack on fgauth's keys",
            &[
                judged("classical", security.classical),
                unless_default("with Grover", security.quantum, self.quantum_pointer()),
                ("if a one-time key signs twice", security.after_reuse, "at worst".into()),
            ],
        );
        table
    }
}
