//! `--annotate`, for a command that knows some of its comments only once it has read all.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek};
use std::path::Path;

use fgauth_core::error::{Error, Result};

use super::destination::Destination;
use super::now;
use super::output::Output;
use crate::capture::{Annotated, Reader, Record};
use crate::host::files::NewFile;

/// How much of a capture is held in memory.
const RUN_BYTES: usize = 1 << 18;

/// A copy of the inputs as one pcapng file. Until the end it waits in a file that has no name.
pub(super) struct Annotation {
    file: NewFile,
    name: String,
    spool: BufWriter<File>,
    run: Annotated,
    inputs: Vec<Input>,
}

#[derive(Default)]
struct Input {
    /// How many runs of it are in the spool.
    runs: u64,
    /// Each with its frame.
    comments: Vec<(u64, String)>,
}

impl Annotation {
    pub fn create(path: &Path, force: bool, out: &mut Output) -> Result<Self> {
        let to = Destination::of(path, force);
        let file = to.create_binary(out)?;
        // Where there is room for the copy, there may be for its draft.
        let beside = file.draft_path().and_then(Path::parent);
        let spool = beside.map_or_else(tempfile::tempfile, tempfile::tempfile_in);
        let spool = BufWriter::new(spool.map_err(|cause| spool_failed(&to.name(), &cause))?);
        Ok(Self { file, name: to.name(), spool, run: Annotated::default(), inputs: Vec::new() })
    }

    /// Starts on the next input, and gives its number.
    pub fn start_input(&mut self, reader: &Reader) -> Result<usize> {
        self.put_aside()?;
        self.inputs.push(Input::default());
        if reader.is_text() {
            self.run.start_text();
        }
        Ok(self.inputs.len() - 1)
    }

    /// Copies a record of the current input.
    pub fn record(&mut self, record: &Record<'_>) -> Result<()> {
        self.run.push(record, now());
        if self.run.size() >= RUN_BYTES { self.put_aside() } else { Ok(()) }
    }

    /// Comments on any frame of an input that has been started.
    pub fn comment(&mut self, input: usize, frame: u64, text: String) {
        self.inputs[input].comments.push((frame, text));
    }

    fn put_aside(&mut self) -> Result<()> {
        let Some(input) = self.inputs.last_mut() else { return Ok(()) };
        input.runs += 1;
        let run = std::mem::take(&mut self.run);
        run.store(&mut self.spool).map_err(|cause| spool_failed(&self.name, &cause))
    }

    pub fn finish(mut self) -> Result<()> {
        self.put_aside()?;
        let failed = |cause| spool_failed(&self.name, &cause);
        self.spool.rewind().map_err(failed)?;
        let mut spool = BufReader::new(self.spool.get_ref());
        for Input { runs, comments } in &mut self.inputs {
            comments.sort_by_key(|(frame, _)| *frame);
            for _ in 0..*runs {
                let run = Annotated::load(&mut spool).map_err(failed)?;
                self.file.write(&run.finish(comments))?;
            }
        }
        self.file.commit()
    }
}

fn spool_failed(name: &str, cause: &io::Error) -> Error {
    Error::io("keep a draft of", Path::new(name), cause)
}
