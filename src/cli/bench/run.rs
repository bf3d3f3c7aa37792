//! `fgauth bench run`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::Args;
use fgauth_core::error::{Error, Kind, Result};

use super::Record;
use super::plan::Plan;
use super::print::Printer;
use crate::bench::store::Image;
use crate::bench::{About, Job, Load, Meter, Run};
use crate::cli::args::OutputPath;
use crate::cli::destination::Destination;
use crate::cli::interrupt;
use crate::cli::output::Output;
use crate::host::files::{Access, NewFile};
use crate::host::text::counted;

#[derive(Args)]
pub(in crate::cli) struct Options {
    #[command(flatten)]
    plan: Plan,
    /// Store every sample in this HDF5 file, for `bench report`
    #[arg(short, long, value_name = "FILE")]
    out: Option<OutputPath>,
    /// Replace an existing file
    #[arg(long)]
    force: bool,
    /// Print results as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Name the chosen groups, and run nothing
    #[arg(long)]
    list: bool,
}

/// The results file, which is whole after every group.
struct Store {
    path: PathBuf,
    image: Image,
    /// The file to write next.
    next: NewFile,
}

impl Store {
    fn create(path: &Path, force: bool, out: &mut Output) -> Result<Self> {
        let next = Destination::of(path, force).create_binary(out)?;
        Ok(Self { path: path.into(), image: Image::default(), next })
    }

    /// Saves what there is so far, unless the file is a stream, which can be written only once.
    fn checkpoint(&mut self, run: &Run) -> Result<()> {
        if self.next.draft_path().is_none() {
            return Ok(());
        }
        let after = NewFile::create(&self.path, Access::Public, true)?;
        std::mem::replace(&mut self.next, after).finish(self.image.update(run)?)
    }

    fn finish(mut self, run: &Run) -> Result<()> {
        self.next.finish(self.image.update(run)?)
    }
}

impl Options {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let jobs = self.plan.jobs()?;
        if self.list {
            let mut names = jobs.iter().map(Job::name);
            return names.try_for_each(|name| out.result(&Record::Group { name: &name }, &name));
        }
        let (label, config) = (self.plan.label.clone(), self.plan.to_config(&jobs));
        let started = crate::cli::now().whole_secs();
        let about = About::here(label.unwrap_or_default(), started, self.plan.watts, config);
        let mut run = Run { about, complete: false, other_load: None, measurements: Vec::new() };
        let store = self.out.as_ref().map(|path| Store::create(path, self.force, out));
        let (mut store, total) = (store.transpose()?, jobs.len());
        // Found now, a scratch directory that cannot be used costs no measurement.
        store.iter_mut().try_for_each(|store| store.image.update(&run).map(drop))?;

        interrupt::defer();
        let (finished, outcome) = self.measure(jobs, &mut run, store.as_mut(), out);
        run.complete = finished == total;
        // With nothing to keep, an earlier file of this name stays.
        let store = store.filter(|_| finished > 0);
        let file = store.as_ref().map(|store| store.path.to_string_lossy().into_owned());
        store.map_or(Ok(()), |store| store.finish(&run))?;
        if outcome.as_ref().is_err_and(|error| error.kind == Kind::ClosedPipe) {
            return outcome;
        }
        run.caveats().into_iter().for_each(|caveat| out.warn(caveat));
        if out.json {
            let Run { complete, other_load, .. } = run;
            let (cases, noisy) = (run.measurements.len(), run.noise().is_some());
            let (file, groups) = (file.as_deref(), finished);
            out.record(&Record::Summary { file, groups, cases, complete, other_load, noisy })?;
        }
        match file {
            Some(file) => {
                out.note(format!("{file} holds {finished} of {}", counted(total, "group")))
            }
            None if self.out.is_none() && std::io::stdout().is_terminal() => {
                out.note("the samples are not stored; `bench report` needs -o FILE.h5")
            }
            None => {}
        }
        outcome
    }

    /// Runs the jobs until one fails or the process is told to stop, and says how many were finished.
    fn measure(
        &self,
        jobs: Vec<Job>,
        run: &mut Run,
        mut store: Option<&mut Store>,
        out: &mut Output,
    ) -> (usize, Result<()>) {
        let (pace, mut meter, start) = (self.plan.pace(), Meter::open(), Load::now());
        let printer = Printer { csv: self.csv, about: run.about.clone() };
        let bar = out.progress((jobs.len() * pace.rounds) as u64, "rounds");
        let mut finished = 0;
        let all = || -> std::result::Result<(), Error> {
            printer.start(out, &meter)?;
            for job in jobs {
                bar.set_message(format!("rounds, at {}", job.name()));
                bar.set_position((finished * pace.rounds) as u64);
                let found = job.run(pace, &mut meter, || {
                    bar.inc(1);
                    !interrupt::requested()
                });
                // Ctrl-C also reaches a command that is being timed, and makes it fail.
                let found = if interrupt::requested() { found.ok().flatten() } else { found? };
                let Some(found) = found else { break };
                finished += 1;
                run.measurements.extend_from_slice(&found);
                run.other_load = Load::now().zip(start).and_then(|(now, at)| now.others_since(at));
                let saved = store.as_mut().map_or(Ok(()), |store| store.checkpoint(run));
                saved.and(bar.suspend(|| printer.group(out, &found)))?;
                if interrupt::requested() {
                    break;
                }
            }
            Ok(())
        };
        let outcome = { all }();
        bar.finish_and_clear();
        (finished, outcome)
    }
}
