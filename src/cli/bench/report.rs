//! `fgauth bench report`.

use std::path::PathBuf;

use clap::Args;
use fgauth_core::error::{Error, Result};

use super::Record;
use crate::bench::{Run, report, store};
use crate::cli::args::OutputPath;
use crate::cli::output::Output;
use crate::cli::{input, load};
use crate::host::files::{self, Access, NewFile};
use crate::host::text::counted;

#[derive(Args)]
pub(in crate::cli) struct Options {
    /// Results from `bench run`, or - for stdin
    #[arg(required = true, value_name = "FILE")]
    runs: Vec<PathBuf>,
    /// The directory to write to, which is made if it is missing
    #[arg(short, long, value_name = "DIR")]
    out: OutputPath,
    /// Replace an earlier report
    #[arg(long)]
    force: bool,
}

impl Options {
    pub fn run(self, out: &mut Output) -> Result<()> {
        if files::is_stdio(&self.out) {
            return Err(Error::input("a report is several files, so it cannot go to stdout")
                .hint("name a directory"));
        }
        let (paths, runs) = self.read(out);
        if runs.is_empty() {
            return Ok(());
        }
        let report = report::build(&runs);
        files::create_dir(&self.out, Access::Public)?;
        // Every name is checked before the first file appears.
        let names: Vec<_> = report.files.iter().map(|(name, _)| self.out.join(name)).collect();
        let drafts = names.iter().map(|name| NewFile::create(name, Access::Public, self.force));
        for (draft, (_, text)) in drafts.collect::<Result<Vec<_>>>()?.into_iter().zip(&report.files)
        {
            draft.finish(text.as_bytes())?;
        }
        for (run, claim) in if out.json { &report.claims[..] } else { &[] } {
            out.record(&Record::Claim { claim, file: paths[*run].to_string_lossy() })?;
        }
        let names: Vec<_> = names.iter().map(|name| name.to_string_lossy()).collect();
        let [plots @ .., markdown, html] = &names[..] else { unreachable!("there are two pages") };
        out.result(
            &Record::Report { html, markdown, plots },
            format!("wrote {html}, and {markdown} with {}", counted(plots.len(), "plot")),
        )
    }

    /// The files that can be read, and each one's run under a name of its own.
    fn read(&self, out: &mut Output) -> (Vec<&PathBuf>, Vec<(String, Run)>) {
        let (mut paths, mut runs) = (Vec::new(), Vec::<(String, Run)>::new());
        for path in &self.runs {
            let run = match load(path, store::parse) {
                Ok(run) => run,
                Err(error) => {
                    out.error(Some(path), &error);
                    continue;
                }
            };
            let file = input::name(path);
            run.caveats().iter().for_each(|caveat| out.warn(format!("{file}: {caveat}")));
            // A report is for passing on, so it names no directory.
            let mut name = match run.about.label.as_str() {
                "" => input::name(path.file_name().map_or(path, AsRef::as_ref)).to_string(),
                label => label.into(),
            };
            if runs.iter().any(|(taken, _)| *taken == name) {
                name = format!("{name} ({})", runs.len() + 1);
            }
            paths.push(path);
            runs.push((name, run));
        }
        (paths, runs)
    }
}
