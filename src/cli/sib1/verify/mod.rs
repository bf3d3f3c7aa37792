//! `sib1 verify`.

mod html;
mod pipeline;
mod print;
mod tally;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};
use fgauth_core::duration::parse_duration;
use fgauth_core::e2ibs::Engine;
use fgauth_core::error::{Error, ParseError, Result};
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::verifier::{Part, Policy};
use fgauth_core::sib1::{Anchor, Trust, Verdict, Verifier, VerifyOptions};

use self::pipeline::Pipeline;
use self::print::Printer;
use super::stream::Stream;
use crate::Timestamp;
use crate::cli::args::{OutputPath, ThreadArgs};
use crate::cli::destination::Destination;
use crate::cli::output::Output;
use crate::cli::{input, interrupt, load, now, parse_time};
use crate::host::files::{self, Access, NewFile};

#[derive(Args)]
#[command(override_usage = "fgauth sib1 verify [OPTIONS] <IN>... --trust <ANCHOR>...")]
pub(in crate::cli) struct Verify {
    /// Captures or files of hex lines; - is stdin
    #[arg(value_name = "IN")]
    inputs: Vec<PathBuf>,
    /// The anchors to trust, and endorsements made by them
    #[arg(long, value_name = "ANCHOR", required = true, num_args = 1..)]
    trust: Vec<PathBuf>,
    /// An endorsed partner's newer anchor, trusted only as far as the endorsement goes
    #[arg(long, value_name = "ANCHOR")]
    partner: Vec<PathBuf>,
    /// A revocation list to enforce
    #[arg(long, value_name = "LIST")]
    revocations: Vec<PathBuf>,
    /// Judge as a subscriber of this network would, and skip SIB1s that do not name it
    #[arg(long)]
    plmn: Option<Plmn>,
    /// Judge only this cell
    #[arg(long)]
    cell: Vec<CellId>,
    /// Let this verdict pass, such as unsigned, where no other applies
    #[arg(long, value_name = "VERDICT", value_delimiter = ',')]
    allow: Vec<Verdict>,
    /// Fail a signed SIB1 unless this was both signed and captured, and matches
    #[arg(long, value_name = "WHAT", value_delimiter = ',', ignore_case = true)]
    require: Vec<PartName>,
    /// Take this as the time of every frame
    #[arg(long, value_name = "TIME", value_parser = parse_time, conflicts_with = "clock_offset")]
    at: Option<Timestamp>,
    /// Add this to every frame's time, such as 2s or -1h
    #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
    clock_offset: Option<Offset>,
    /// How far the signer's clock and the capturing one may differ
    #[arg(long, value_name = "DURATION", default_value = "50ms", value_parser = parse_duration)]
    skew: Duration,
    /// How long a cell's older key is accepted once a newer one has been seen
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = parse_duration)]
    overlap: Duration,
    /// Fail a signature that states a longer window, however fresh it is [default: any]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    max_window: Option<Duration>,
    #[command(flatten)]
    threads: ThreadArgs,
    /// The arithmetic that checks signatures
    #[arg(long, value_name = "NAME", default_value = "auto")]
    engine: EngineName,
    /// Print each frame's verdict, as is done anyway for a pipe
    #[arg(short, long)]
    verbose: bool,
    /// Print each SIB1 as a row of CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Also write one web page with a timeline for each cell
    #[arg(long, value_name = "HTML")]
    report: Option<OutputPath>,
    /// Also write the capture with each verdict as a packet comment
    #[arg(long, value_name = "PCAPNG")]
    annotate: Option<OutputPath>,
    /// Replace an existing report or annotated capture
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    /// The fastest that this processor has
    Auto,
    /// The paper's method through FourQlib, with no cache
    Fourqlib,
    /// Tables for the keys in use, on any processor
    Portable,
    /// The same tables, eight signatures at once with AVX-512 IFMA
    Ifma,
}

impl From<EngineName> for Engine {
    fn from(name: EngineName) -> Self {
        match name {
            EngineName::Auto => Self::Auto,
            EngineName::Fourqlib => Self::Fourqlib,
            EngineName::Portable => Self::Portable,
            EngineName::Ifma => Self::Ifma,
        }
    }
}

/// What a signature can cover beside SIB1.
#[derive(Clone, Copy, ValueEnum)]
enum PartName {
    /// The cell's MIB
    Mib,
    /// The PCI and the SSB's ARFCN
    Radio,
}

/// A duration with a sign, in nanoseconds.
#[derive(Clone, Copy)]
struct Offset(i128);

impl std::str::FromStr for Offset {
    type Err = ParseError;

    fn from_str(text: &str) -> std::result::Result<Self, ParseError> {
        let nanos =
            parse_duration(text.strip_prefix(['-', '+']).unwrap_or(text))?.as_nanos() as i128;
        Ok(Self(if text.starts_with('-') { -nanos } else { nanos }))
    }
}

impl std::fmt::Display for Offset {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let size = Duration::from_nanos(self.0.unsigned_abs().try_into().unwrap_or(u64::MAX));
        write!(f, "{}{}", if self.0 < 0 { "-" } else { "" }, fgauth_core::duration::Span(size))
    }
}

/// The warnings so far of lists that are overdue. A list can fall due while a live capture runs.
#[derive(Default)]
struct Overdue {
    warned: Vec<String>,
}

impl Overdue {
    fn warn(&mut self, trust: &Trust, at: Timestamp, out: &mut Output) {
        for warning in trust.overdue(at) {
            if !self.warned.contains(&warning) {
                out.warn(&warning);
                self.warned.push(warning);
            }
        }
    }
}

impl Verify {
    pub fn run(mut self, out: &mut Output) -> Result<()> {
        self.reclaim_inputs()?;
        let (mut options, policy) = (VerifyOptions::default(), self.policy());
        (options.skew, options.overlap) = (self.skew, self.overlap);
        options.max_window = self.max_window;
        let mut verifier =
            Verifier::with_engine(self.load_trust(out)?, &options, self.engine.into())
                .map_err(|why| Error::input(why).hint("leave --engine out"))?;
        let to = |path: &Option<OutputPath>| Some(Destination::of(path.as_ref()?, self.force));
        let report = to(&self.report).map(|to| to.create(out, Access::Public)).transpose()?;
        let mut annotated = to(&self.annotate).map(|to| to.create_binary(out)).transpose()?;
        let mut overdue = Overdue::default();
        overdue.warn(verifier.trust(), self.at.unwrap_or_else(now), out);

        interrupt::defer();
        if self.csv {
            print::csv_header(out)?;
        }
        let (mut sections, mut all_read) = (Vec::new(), true);
        let mut unseen: BTreeSet<_> = self.cell.iter().copied().collect();
        for path in self.inputs.iter().take_while(|_| !interrupt::requested()) {
            let verified = Stream::open(path).and_then(|mut stream| {
                let mut printer = Printer::new(&self, &policy, &stream);
                let (verifier, annotated) = (&mut verifier, annotated.as_mut());
                let pipeline =
                    Pipeline { options: &self, verifier, annotated, printer: &mut printer };
                pipeline.run(&mut stream, &mut overdue, out)?;
                printer.tally.stopped = interrupt::requested() && !stream.is_live();
                printer.tally.incomplete = stream.incomplete();
                unseen.retain(|cell| !printer.tally.wanted_cells.contains(cell));
                all_read &= !printer.tally.stopped;
                printer.finish(&stream, out)?;
                if report.is_some() {
                    sections.push(html::section(&stream, &printer.tally, printer.clock_remark()));
                }
                Ok(())
            });
            if let Err(error) = &verified {
                all_read = false;
                sections.push(html::failure(&input::name(path), error));
            }
            out.carry_on(path, verified)?;
        }
        // If none was seen, each input has said that it had nothing to check.
        let mut warnings = [verifier.trust().warnings(), &overdue.warned].concat();
        if self.cell.iter().any(|cell| !unseen.contains(cell)) {
            for cell in unseen {
                let warning = format!("no SIB1 of cell {cell} was found, so it was not checked");
                out.warn(&warning);
                warnings.push(warning);
            }
        }
        if let Some(file) = report {
            file.finish(html::page(&sections, &warnings).as_bytes())?;
        }
        // A copy that lacks an input must not take the place of anything.
        annotated.filter(|_| all_read).map(NewFile::commit).transpose().map(drop)
    }

    /// `--trust` takes every value after it, so in `--trust a.toml in.pcap` it has taken the input.
    fn reclaim_inputs(&mut self) -> Result<()> {
        let is_ours = |path: &Path| {
            Anchor::is_binary(&files::head(path)) || crate::host::files::declared_in(path).is_some()
        };
        if self.inputs.is_empty() {
            self.inputs = self
                .trust
                .split_off(self.trust.iter().rposition(|path| is_ours(path)).unwrap_or(0) + 1);
        }
        if self.inputs.is_empty() {
            return Err(
                Error::input("no capture is named").hint("give one before --trust, or - for stdin")
            );
        }
        Ok(())
    }

    fn policy(&self) -> Policy {
        let part = |name: &PartName| match name {
            PartName::Mib => Part::Mib,
            PartName::Radio => Part::Radio,
        };
        let require = self.require.iter().map(part).collect();
        Policy { allow: self.allow.clone(), require, plmn: self.plmn, cells: self.cell.clone() }
    }

    fn load_trust(&self, out: &mut Output) -> Result<Trust> {
        let mut builder = Trust::builder();
        self.trust.iter().try_for_each(|path| load(path, |file| builder.trust(file).map(drop)))?;
        self.partner
            .iter()
            .try_for_each(|path| load(path, |file| builder.partner(file).map(drop)))?;
        self.revocations
            .iter()
            .try_for_each(|path| load(path, |file| builder.revocations(file).map(drop)))?;
        let mut trust = builder.build()?;
        trust.warnings().iter().for_each(|warning| out.warn(warning));
        if let Some(plmn) = self.plmn {
            trust.subscribe_to(plmn);
        }
        Ok(trust)
    }

    /// The time at which a frame is judged.
    fn time_of(&self, captured: Option<Timestamp>) -> Timestamp {
        self.at.unwrap_or_else(|| {
            Timestamp::from_nanos(
                captured.unwrap_or_else(now).nanos()
                    + self.clock_offset.map_or(0, |offset| offset.0),
            )
        })
    }
}
