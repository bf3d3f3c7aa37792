//! The `-o` and `--force` of a command that writes one file.

use std::io::{IsTerminal, Write};
use std::path::Path;

use clap::Args;
use fgauth_core::error::{Error, Result};
use flate2::write::GzEncoder;

use super::output::Output;
use crate::cli::args::OutputPath;
use crate::host::files::{Access, NewFile, is_stdout};

#[derive(Args)]
pub(super) struct Destination {
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    pub out: OutputPath,
    /// Replace an existing file
    #[arg(long)]
    pub force: bool,
}

impl Destination {
    /// For a file that another flag names.
    pub fn of(path: &Path, force: bool) -> Self {
        Self { out: OutputPath(path.into()), force }
    }

    pub fn create(&self, out: &mut Output, access: Access) -> Result<NewFile> {
        out.writes_file(&self.out);
        NewFile::create(&self.out, access, self.force)
    }

    /// For content that is not text, which a terminal is spared.
    pub fn create_binary(&self, out: &mut Output) -> Result<NewFile> {
        self.refuse_terminal()?;
        self.create(out, Access::Public)
    }

    pub fn refuse_terminal(&self) -> Result<()> {
        if is_stdout(&self.out) && std::io::stdout().is_terminal() {
            return Err(Error::input("the output is binary, and stdout is a terminal")
                .hint("name a file, or pipe it on"));
        }
        Ok(())
    }

    /// What to call it in a result.
    pub fn name(&self) -> String {
        if is_stdout(&self.out) { "stdout".into() } else { self.out.display().to_string() }
    }
}

/// A capture to write, which is compressed if its name ends in `.gz`.
pub(super) struct Sink {
    file: NewFile,
    gzip: Option<GzEncoder<Vec<u8>>>,
}

impl Sink {
    pub fn create(to: &Destination, is_text: bool, out: &mut Output) -> Result<Self> {
        let file = if is_text { to.create(out, Access::Public) } else { to.create_binary(out) }?;
        let gzip = to
            .out
            .extension()
            .is_some_and(|extension| extension == "gz")
            .then(|| GzEncoder::new(Vec::new(), flate2::Compression::default()));
        Ok(Self { file, gzip })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let Some(gzip) = &mut self.gzip else { return self.file.write(bytes) };
        gzip.write_all(bytes).map_err(Error::input)?;
        self.file.write(&std::mem::take(gzip.get_mut()))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.file.flush()
    }

    pub fn commit(self) -> Result<()> {
        self.file.finish(
            &self
                .gzip
                .map(GzEncoder::finish)
                .transpose()
                .map_err(Error::input)?
                .unwrap_or_default(),
        )
    }
}
