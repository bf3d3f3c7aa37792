//! `--annotate`: each finding and change as a comment on the frames that show it.

use std::collections::HashMap;
use std::path::Path;

use fgauth_core::error::Result;

use crate::capture::Record;
use crate::cli::annotation::Annotation;
use crate::cli::output::Output;
use crate::cli::sib1::stream::Stream;
use crate::survey::{Change, Finding, Place};

/// Anyone can send SIB1s that do not decode, and comments wait in memory.
const MAX_FLAWS: u64 = 10_000;

pub(super) struct Comments {
    copy: Annotation,
    /// The number of the last input of each name.
    inputs: HashMap<String, usize>,
    current: usize,
    flaws: u64,
}

impl Comments {
    pub fn create(path: &Path, force: bool, out: &mut Output) -> Result<Self> {
        let copy = Annotation::create(path, force, out)?;
        Ok(Self { copy, inputs: HashMap::new(), current: 0, flaws: 0 })
    }

    pub fn open(&mut self, stream: &Stream<'_>) -> Result<()> {
        self.current = self.copy.start_input(&stream.reader)?;
        self.inputs.insert(stream.path.to_string_lossy().into(), self.current);
        Ok(())
    }

    pub fn record(&mut self, record: &Record<'_>) -> Result<()> {
        self.copy.record(record)
    }

    fn comment(&mut self, place: &Place, text: String) {
        self.copy.comment(self.inputs[&*place.file], place.frame, text);
    }

    pub fn finding(&mut self, finding: &Finding) {
        let Finding { check, plmn, cell, detail, at, earlier, .. } = finding;
        let (name, severity) = (check.name, check.severity);
        self.comment(at, format!("{name} ({severity}): cell {cell} of {plmn}: {detail}"));
        if let Some(earlier) = earlier.as_ref().filter(|earlier| *earlier != at) {
            self.comment(earlier, format!("cited by {name} in {}", at.cited_from(earlier)));
        }
    }

    pub fn change(&mut self, change: &Change) {
        let Change { plmn, cell, at, .. } = change;
        self.comment(at, format!("change: cell {cell} of {plmn}: {}", super::news::in_a_line(change)));
    }

    /// Notes a SIB1 of the current input that does not decode.
    pub fn flaw(&mut self, frame: u64, why: impl FnOnce() -> String) {
        self.flaws += 1;
        if self.flaws <= MAX_FLAWS {
            self.copy.comment(self.current, frame, format!("malformed: {}", why()));
        }
    }

    pub fn finish(self, out: &mut Output) -> Result<()> {
        if self.flaws > MAX_FLAWS {
            out.note(format_args!("only the first {MAX_FLAWS} malformed SIB1s have a comment"));
        }
        self.copy.finish()
    }
}
