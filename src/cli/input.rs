//! Opens files and stdin as streams that know when they would wait, and that end when the
//! process is told to stop.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::rc::Rc;

use fgauth_core::error::Result;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::interrupt;
use crate::capture::Reader;
use crate::host::files;
use crate::host::source::Source;

/// How long a wait for input goes without a look at the signals.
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
                match (&*self.file).read(buffer) {
                    // A terminal that hangs up fails the read as well.
                    Err(_) if interrupt::requested() => break,
                    result => return result,
                }
            }
        }
        Ok(0)
    }
}

/// A file, or stdin for `-`.
pub(super) fn open(path: &Path) -> Result<Source> {
    let file = Rc::new(files::open_stream(path)?);
    let live = !file.metadata().is_ok_and(|metadata| metadata.is_file());
    let stream = Stream { file: Rc::clone(&file), live };
    let mut source = Source::live(stream, move || !live || readable(&file, &Timespec::default()));
    source.stopped = interrupt::requested;
    Ok(source)
}

/// The size of an input that is a file on disk. Any other may be live.
pub(super) fn stored_size(path: &Path) -> Option<u64> {
    files::regular(path).map(|metadata| metadata.len())
}

/// A capture in any format that we read.
pub(super) fn open_capture(path: &Path) -> Result<Reader> {
    Reader::new(open(path)?).map_err(|error| error.about(name(path)))
}

/// Why a capture was not read to its end, if so. A signal is the ordinary end of a live one.
pub(super) fn ended_early(path: &Path, reader: &Reader) -> Option<String> {
    if interrupt::requested() {
        stored_size(path)
            .map(|_| format!("{} stopped it after frame {}", interrupt::name(), reader.frames()))
    } else {
        reader.broken().map(Into::into)
    }
}

/// What to call an input in a message.
pub(super) fn name(path: &Path) -> String {
    if files::is_stdio(path) { "stdin".into() } else { path.display().to_string() }
}
