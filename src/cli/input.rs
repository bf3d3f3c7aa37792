//! Opens files and stdin as streams that know when they would wait, and that end at Ctrl-C.

use std::fs::File;
use std::io::{
    Read, {self},
};
use std::path::Path;
use std::rc::Rc;

use fgauth_core::error::Result;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::interrupt;
use crate::capture::Reader;
use crate::host::source::Source;

/// How long a wait for input goes without a look at Ctrl-C.
const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

struct Stream {
    file: Rc<File>,
    /// Whether it is a pipe or a terminal, not a file on disk.
    live: bool,
}

fn readable(file: &File, within: &Timespec) -> bool {
    match poll(&mut [PollFd::new(file, PollFlags::IN)], Some(within)) {
        Ok(0) | Err(rustix::io::Errno::INTR) => false,
        // On any other error, the read will say what is wrong.
        _ => true,
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !interrupt::requested() {
            if !self.live || readable(&self.file, &PATIENCE) {
                return (&*self.file).read(buffer);
            }
        }
        Ok(0)
    }
}

/// A file, or stdin for `-`.
pub(super) fn open(path: &Path) -> Result<Source> {
    let file = Rc::new(crate::host::files::open(path)?);
    if file.metadata().is_ok_and(|metadata| metadata.is_file()) {
        return Ok(Source::stored(Stream { file, live: false }));
    }
    let stream = Stream { file: Rc::clone(&file), live: true };
    Ok(Source::live(stream, move || readable(&file, &Timespec::default())))
}

/// The size of an input that is a file on disk. Any other may be live.
pub(super) fn stored_size(path: &Path) -> Option<u64> {
    let metadata = if crate::host::files::is_stdio(path) {
        crate::host::files::open(path).ok()?.metadata()
    } else {
        path.metadata()
    };
    metadata.ok().filter(std::fs::Metadata::is_file).map(|metadata| metadata.len())
}

/// A capture in any format that we read.
pub(super) fn open_capture(path: &Path) -> Result<Reader> {
    Reader::new(open(path)?).map_err(|error| error.about(name(path)))
}

/// Why a capture was not read to its end, if so. Ctrl-C is the ordinary end of a live one.
pub(super) fn ended_early(path: &Path, reader: &Reader) -> Option<String> {
    if interrupt::requested() {
        stored_size(path).map(|_| format!("Ctrl-C stopped it after frame {}", reader.frames()))
    } else {
        reader.broken().map(Into::into)
    }
}

/// What to call an input in a message.
pub(super) fn name(path: &Path) -> String {
    if crate::host::files::is_stdio(path) { "stdin".into() } else { path.display().to_string() }
}
