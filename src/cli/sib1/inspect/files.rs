//! The files that `sib1 inspect` may write beside what it prints.

use std::path::{Path, PathBuf};

use clap::Args;
use fgauth_core::error::{Error, Result};
use fgauth_core::sib1::Sib1;

use super::Inspect;
use super::annotate::Comments;
use super::html::Page;
use crate::Timestamp;
use crate::capture::Record;
use crate::cli::args::OutputPath;
use crate::cli::destination::Destination;
use crate::cli::interrupt;
use crate::cli::output::Output;
use crate::cli::sib1::stream::Stream;
use crate::host::files::Access;
use crate::survey::{Change, Finding, Row};

/// Anyone can send SIB1s that change or do not decode, and what is said of them waits in memory.
const MAX_REMARKS: u64 = 10_000;

#[derive(Args)]
pub(super) struct FileArgs {
    /// Also write one web page with the findings, and a timeline for each cell
    #[arg(long, value_name = "HTML")]
    report: Option<OutputPath>,
    /// Also write the capture with each finding as a packet comment
    #[arg(long, value_name = "PCAPNG")]
    annotate: Option<OutputPath>,
    /// Replace an existing report or annotated capture
    #[arg(long)]
    force: bool,
}

pub(super) struct Files {
    page: Option<Page>,
    comments: Option<Comments>,
    /// How many inputs were read to their end.
    copied: usize,
    changes: u64,
    flaws: u64,
}

impl Files {
    pub fn create(args: &FileArgs, out: &mut Output) -> Result<Self> {
        let mut files = Self { page: None, comments: None, copied: 0, changes: 0, flaws: 0 };
        if let Some(path) = &args.report {
            let file = Destination::of(path, args.force).create(out, Access::Public)?;
            files.page = Some(Page::new(file));
        }
        if let Some(path) = &args.annotate {
            files.comments = Some(Comments::create(path, args.force, out)?);
        }
        Ok(files)
    }

    pub fn open(&mut self, stream: &Stream<'_>) -> Result<()> {
        self.comments.as_mut().map_or(Ok(()), |comments| comments.open(stream))
    }

    pub fn record(&mut self, record: &Record<'_>) -> Result<()> {
        self.comments.as_mut().map_or(Ok(()), |comments| comments.record(record))
    }

    pub fn sib1(&mut self, time: Timestamp, sib1: &Sib1) {
        if let Some(page) = &mut self.page {
            page.sib1(time, sib1);
        }
    }

    /// Notes a SIB1 of the current input that does not decode.
    pub fn flaw(&mut self, frame: u64, why: impl FnOnce() -> String) {
        let Some(comments) = &mut self.comments else { return };
        self.flaws += 1;
        if self.flaws <= MAX_REMARKS {
            comments.flaw(frame, &why());
        }
    }

    pub fn finding(&mut self, finding: &Finding) {
        if let Some(page) = &mut self.page {
            page.finding(finding);
        }
        if let Some(comments) = &mut self.comments {
            comments.finding(finding);
        }
    }

    pub fn change(&mut self, change: &Change) {
        self.changes += 1;
        if self.changes > MAX_REMARKS {
            return;
        }
        if let Some(page) = &mut self.page {
            page.change(change);
        }
        if let Some(comments) = &mut self.comments {
            comments.change(change);
        }
    }

    /// Notes the end of an input, with each reason why it was not looked into in full.
    pub fn ended(&mut self, stream: &Stream<'_>, unchecked: &[String]) {
        self.copied += usize::from(stream.is_live() || !interrupt::requested());
        if let Some(page) = &mut self.page {
            page.input(stream, unchecked);
        }
    }

    pub fn unread(&mut self, path: &Path, error: &Error) {
        if let Some(page) = &mut self.page {
            page.unread(path, error);
        }
    }

    /// Notes the end of a drive through these inputs.
    pub fn drive(&mut self, paths: &[PathBuf], rows: &[Row<'_>]) {
        if let Some(page) = &mut self.page {
            page.drive(paths, rows);
        }
    }

    pub fn finish(self, options: &Inspect, out: &mut Output) -> Result<()> {
        let mut notes = Vec::new();
        for (count, what) in [(self.changes, "changes of SIB1"), (self.flaws, "malformed SIB1s")] {
            if count > MAX_REMARKS && (self.page.is_some() || self.comments.is_some()) {
                notes.push(format!(
                    "of {count} {what}, the files mark only the first {MAX_REMARKS}"
                ));
            }
        }
        notes.iter().for_each(|note| out.note(note));
        if let Some(page) = self.page {
            page.finish(options, &notes)?;
        }
        match self.comments {
            // A copy that lacks an input must not take the place of anything.
            Some(comments) if self.copied == options.inputs.len() => comments.finish(),
            Some(_) => {
                out.note("no annotated copy was written, since an input was not read to its end");
                Ok(())
            }
            None => Ok(()),
        }
    }
}
