//! `--annotate`, for a command that knows some of its comments only once it has read all.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, SeekFrom};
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
    inputs: Vec<Input>,
}

#[derive(Default)]
struct Input {
    /// Where its runs are in the spool, and the run that is not there yet.
    runs: Vec<u64>,
    run: Annotated,
    /// The dissector for its lines, if it is hex and they are not broadcasts.
    dissector: Option<&'static str>,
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
        Ok(Self { file, name: to.name(), spool, inputs: Vec::new() })
    }

    /// Starts on the next input, and gives its number.
    pub fn start_input(&mut self, reader: &Reader) -> Result<usize> {
        if let Some(last) = self.inputs.len().checked_sub(1) {
            self.put_aside(last)?;
        }
        Ok(self.add_input(reader.is_text(), None))
    }

    /// Adds an input whose records may come in turns with those of others, and gives its number.
    pub fn add_input(&mut self, is_text: bool, dissector: Option<&'static str>) -> usize {
        let mut input = Input { dissector: dissector.filter(|_| is_text), ..Input::default() };
        if is_text {
            input.run.start_text();
        }
        self.inputs.push(input);
        self.inputs.len() - 1
    }

    /// Copies a record of the current input.
    pub fn record(&mut self, record: &Record<'_>) -> Result<()> {
        self.record_of(self.inputs.len() - 1, record)
    }

    pub fn record_of(&mut self, input: usize, record: &Record<'_>) -> Result<()> {
        let Input { run, dissector, .. } = &mut self.inputs[input];
        match dissector.zip(record.packet.as_ref()) {
            Some((dissector, line)) => run.push_export(line.number, now(), dissector, line.data),
            None => run.push(record, now()),
        }
        if run.size() >= RUN_BYTES { self.put_aside(input) } else { Ok(()) }
    }

    /// Comments on any frame of an input that has been started.
    pub fn comment(&mut self, input: usize, frame: u64, text: String) {
        self.inputs[input].comments.push((frame, text));
    }

    fn put_aside(&mut self, input: usize) -> Result<()> {
        let Input { runs, run, .. } = &mut self.inputs[input];
        let failed = |cause| spool_failed(&self.name, &cause);
        runs.push(self.spool.stream_position().map_err(failed)?);
        std::mem::take(run).store(&mut self.spool).map_err(failed)
    }

    pub fn finish(mut self) -> Result<()> {
        let failed = |cause| spool_failed(&self.name, &cause);
        self.spool.rewind().map_err(failed)?;
        let mut spool = BufReader::new(self.spool.get_ref());
        for Input { runs, run, comments, .. } in &mut self.inputs {
            comments.sort_by_key(|(frame, _)| *frame);
            for &start in &*runs {
                spool.seek(SeekFrom::Start(start)).map_err(failed)?;
                let run = Annotated::load(&mut spool).map_err(failed)?;
                self.file.write(&run.finish(comments))?;
            }
            self.file.write(&std::mem::take(run).finish(comments))?;
        }
        self.file.commit()
    }
}

fn spool_failed(name: &str, cause: &io::Error) -> Error {
    Error::io("keep a draft of", Path::new(name), cause)
}
