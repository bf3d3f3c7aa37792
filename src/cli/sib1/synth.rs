//! `sib1 synth`.

use std::path::PathBuf;

use clap::Args;
use fgauth_core::error::Result;
use serde::Serialize;

use crate::cli::args::OutputPath;
use crate::cli::destination::{Destination, Sink};
use crate::cli::guard::check_apart;
use crate::cli::output::Output;
use crate::cli::{load, now};
use crate::host::files::{Access, NewFile, is_stdio};
use crate::host::text::counted;
use crate::synth::{ExpectedFinding, Scenario, Synthesizer};

#[derive(Args)]
pub(in crate::cli) struct Synth {
    /// The scenario, in TOML
    scenario: PathBuf,
    #[command(flatten)]
    to: Destination,
    /// Where to write the expected verdicts [default: the output's name, with .verdicts.tsv]
    #[arg(long, value_name = "FILE")]
    verdicts: Option<OutputPath>,
    /// Where to write the made-up PKG's anchor [default: the output's name, with .anchor.toml]
    #[arg(long, value_name = "FILE")]
    anchor: Option<OutputPath>,
    /// Where to write the expected findings [default: the output's name, with .findings.tsv]
    #[arg(long, value_name = "FILE")]
    findings: Option<OutputPath>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "synth")]
struct Record<'a> {
    file: &'a str,
    frames: u64,
    sib1: u64,
    verdicts_file: &'a Option<String>,
    anchor_file: &'a Option<String>,
    findings_file: &'a Option<String>,
}

impl Synth {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let synthesizer =
            load(&self.scenario, |file| Synthesizer::new(Scenario::parse(file)?, now()))?;
        let is_file =
            !is_stdio(&self.to.out) && self.to.out.metadata().map_or(true, |found| found.is_file());
        let beside = |given: Option<OutputPath>, extension| {
            given.map(|path| path.0).or(is_file.then(|| self.to.out.with_extension(extension)))
        };
        let (verdicts_path, anchor_path) = (
            beside(self.verdicts, "verdicts.tsv"),
            self.anchor
                .map(|path| path.0)
                .or(beside(None, "anchor.toml").filter(|_| synthesizer.signs())),
        );
        let findings_path = beside(self.findings, "findings.tsv");
        let paths = [verdicts_path, anchor_path, findings_path];
        let files = Vec::from_iter(paths.iter().flatten().filter(|path| !is_stdio(path)));
        for (at, derived) in files.iter().enumerate() {
            for other in &files[..at] {
                check_apart(("a file beside --out", other), ("another", derived))?;
            }
            check_apart(("the scenario", &self.scenario), ("a file beside --out", derived))?;
            check_apart(("--out", &self.to.out), ("a file beside it", derived))?;
        }
        let mut capture = Sink::create(&self.to, false, out)?;
        let mut create = |path: &Option<PathBuf>| {
            let to = path.as_deref().map(|path| Destination::of(path, self.to.force));
            to.map(|to| to.create(out, Access::Public)).transpose()
        };
        let (mut verdicts, anchor, mut findings) =
            (create(&paths[0])?, create(&paths[1])?, create(&paths[2])?);

        // The anchor comes first, so that it is there for a verifier at the other end of a pipe.
        anchor.map(|file| file.finish(synthesizer.anchor.to_text().as_bytes())).transpose()?;
        let row = |table: &mut Option<NewFile>, text: &str| {
            table.as_mut().map_or(Ok(()), |file| file.write(text.as_bytes()))
        };
        row(&mut verdicts, "frame\tverdict\tcase\n")?;
        row(&mut findings, "frame\tcheck\tcell\n")?;
        let (bar, mut frames) = (out.progress(synthesizer.count(), "SIB1"), 0);
        synthesizer.run(|bytes, expected| {
            bar.inc(1);
            frames = expected.frame;
            row(&mut verdicts, &format!("{frames}\t{}\t{}\n", expected.verdict, expected.case))?;
            for ExpectedFinding { frame, check, cell } in expected.findings {
                row(&mut findings, &format!("{frame}\t{}\t{cell}\n", check.name))?;
            }
            capture.write(bytes)
        })?;
        bar.finish_and_clear();
        verdicts.map(NewFile::commit).transpose()?;
        findings.map(NewFile::commit).transpose()?;
        capture.commit()?;

        let [verdicts, anchor, findings] =
            paths.map(|path| path.map(|path| path.display().to_string()));
        let (file, sib1) = (&self.to.out.to_string_lossy(), synthesizer.count());
        let record = Record {
            file,
            frames,
            sib1,
            verdicts_file: &verdicts,
            anchor_file: &anchor,
            findings_file: &findings,
        };
        let beside: String = [
            ("expected verdicts", &verdicts),
            ("anchor", &anchor),
            ("expected findings", &findings),
        ]
        .into_iter()
        .filter_map(|(what, path)| Some(format!("; {what} in {}", path.as_ref()?)))
        .collect();
        let (frames, to) = (counted(frames, "frame"), self.to.name());
        out.result(&record, format_args!("wrote {frames} with {sib1} SIB1 to {to}{beside}"))
    }
}
