//! The `-o` and `--force` of a command that writes one file.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;

use super::output::Output;
use crate::error::{Error, Result};
use crate::files::{Access, NewFile, is_stdio};

#[derive(Args)]
pub(super) struct Destination {
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    pub out: PathBuf,
    /// Replace an existing file
    #[arg(long)]
    pub force: bool,
}

impl Destination {
    pub fn create(&self, out: &mut Output, access: Access) -> Result<NewFile> {
        out.writes_file(&self.out);
        NewFile::create(&self.out, access, self.force)
    }

    /// For content that is not text, which a terminal is spared.
    pub fn create_binary(&self, out: &mut Output) -> Result<NewFile> {
        if is_stdio(&self.out) && std::io::stdout().is_terminal() {
            return Err(Error::input("the output is binary, and stdout is a terminal")
                .hint("name a file, or pipe it on"));
        }
        self.create(out, Access::Public)
    }

    /// What to call it in a result.
    pub fn name(&self) -> String {
        if is_stdio(&self.out) { "stdout".into() } else { self.out.display().to_string() }
    }
}
