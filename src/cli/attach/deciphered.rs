//! `--deciphered`: a capture with one packet for each message, in the clear.

use std::path::Path;

use fgauth_core::error::Result;

use super::words::Files;
use crate::Timestamp;
use crate::attach::Place;
use crate::capture::Annotated;
use crate::cli::destination::Destination;
use crate::cli::output::Output;
use crate::host::files::{Access, NewFile};
use crate::host::text::counted;

pub(super) struct Deciphered {
    file: NewFile,
    name: String,
    written: u64,
    /// Messages that are left out, or left ciphered.
    pub opaque: u64,
}

impl Deciphered {
    pub fn create(path: &Path, force: bool, out: &mut Output) -> Result<Self> {
        let to = Destination::of(path, force);
        to.refuse_terminal()?;
        // What was ciphered on the air is no one else's to read here.
        let mut file = to.create(out, Access::Secret)?;
        let mut start = Annotated::default();
        start.start_text();
        file.write(&start.finish(&[]))?;
        Ok(Self { file, name: to.name(), written: 0, opaque: 0 })
    }

    pub fn write(
        &mut self,
        at: Place,
        files: &Files<'_>,
        dissector: &str,
        message: &[u8],
    ) -> Result<()> {
        self.written += 1;
        let mut packet = Annotated::default();
        packet.push_export(
            at.frame,
            at.time.unwrap_or(Timestamp::from_secs(0)),
            dissector,
            message,
        );
        let origin = format!("frame {} of {}", at.frame, files.name(at.input));
        self.file.write(&packet.finish(&[(at.frame, origin)]))
    }

    pub fn finish(self, out: &mut Output) -> Result<()> {
        self.file.commit()?;
        out.note(format_args!("wrote {} to {}", counted(self.written, "message"), self.name));
        if self.opaque > 0 {
            let opaque = counted(self.opaque, "message");
            out.warn(format_args!("{}: {opaque} could not be deciphered", self.name));
        }
        Ok(())
    }
}
