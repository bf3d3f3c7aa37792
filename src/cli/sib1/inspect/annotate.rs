//! `--annotate`: each finding and change as a comment on the frames that show it.

use std::collections::HashMap;
use std::path::Path;

use fgauth_core::error::Result;
use fgauth_core::text::joined;

use super::news;
use crate::capture::Record;
use crate::cli::annotation::Annotation;
use crate::cli::output::Output;
use crate::cli::sib1::stream::Stream;
use crate::survey::{Change, Finding, Place};

pub(super) struct Comments {
    copy: Annotation,
    /// The number of the last input of each name.
    inputs: HashMap<String, usize>,
    current: usize,
}

impl Comments {
    pub fn create(path: &Path, force: bool, out: &mut Output) -> Result<Self> {
        let copy = Annotation::create(path, force, out)?;
        Ok(Self { copy, inputs: HashMap::new(), current: 0 })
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
        let lines =
            std::iter::once(news::change_text(change)).chain(news::field_lines(&change.fields));
        self.comment(at, format!("change: cell {cell} of {plmn}: {}", joined(lines, "; ")));
    }

    /// Notes a SIB1 of the current input that does not decode.
    pub fn flaw(&mut self, frame: u64, why: &str) {
        self.copy.comment(self.current, frame, format!("malformed: {why}"));
    }

    pub fn finish(self) -> Result<()> {
        self.copy.finish()
    }
}
