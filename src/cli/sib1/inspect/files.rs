//! The files that `sib1 inspect` may write beside what it prints.

use std::path::Path;

use clap::Args;
use fgauth_core::error::{Error, Result};

use super::Inspect;
use super::annotate::Comments;
use super::html::Page;
use crate::cli::args::OutputPath;
use crate::cli::destination::Destination;
use crate::cli::output::Output;
use crate::cli::sib1::stream::Stream;
use crate::cli::interrupt;
use crate::host::files::Access;
use crate::survey::{Change, Finding};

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
    pub page: Option<Page>,
    pub comments: Option<Comments>,
    /// How many inputs were read to their end.
    copied: usize,
}

impl Files {
    pub fn create(args: &FileArgs, out: &mut Output) -> Result<Self> {
        let mut files = Self { page: None, comments: None, copied: 0 };
        if let Some(path) = &args.report {
            let file = Destination::of(path, args.force).create(out, Access::Public)?;
            files.page = Some(Page::new(file));
        }
        if let Some(path) = &args.annotate {
            files.comments = Some(Comments::create(path, args.force, out)?);
        }
        Ok(files)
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
        if let Some(page) = &mut self.page {
            page.change(change);
        }
        if let Some(comments) = &mut self.comments {
            comments.change(change);
        }
    }

    /// Notes the end of an input, with how many SIB1s did not decode and how many went unfollowed.
    pub fn ended(&mut self, stream: &Stream<'_>, malformed: u64, overflow: u64) {
        self.copied += usize::from(stream.is_live() || !interrupt::requested());
        if let Some(page) = &mut self.page {
            page.input(stream, malformed, overflow);
        }
    }

    pub fn unread(&mut self, path: &Path, error: &Error) {
        if let Some(page) = &mut self.page {
            page.unread(path, error);
        }
    }

    pub fn finish(self, options: &Inspect, out: &mut Output) -> Result<()> {
        if let Some(page) = self.page {
            page.finish(options)?;
        }
        match self.comments {
            // A copy that lacks an input must not take the place of anything.
            Some(comments) if self.copied == options.inputs.len() => comments.finish(out),
            _ => Ok(()),
        }
    }
}
