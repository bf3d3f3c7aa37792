//! Input with a line of hex for each message, answered as it arrives.

use std::path::Path;

use crate::capture::Reader;
use crate::cli::input;
use crate::cli::output::Output;
use crate::error::{Error, Result};
use crate::source::Next;

pub(super) struct Lines<'a> {
    path: &'a Path,
    reader: Reader,
}

pub(super) enum Event<'a> {
    Line {
        number: u64,
        bytes: &'a [u8],
    },
    /// A line that is not hex.
    Fault(Error),
    /// The next line will take a while.
    Pause,
}

impl<'a> Lines<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let hint = "give one message a line, in hex; `xxd -p -c0` writes a file as one line, \
                    and `tshark -T fields -e FIELD` takes them from a capture";
        let source = input::open(path)?;
        let reader =
            Reader::new(source).map_err(|error| error.about(input::name(path)).hint(hint))?;
        if !reader.is_text() {
            return Err(Error::input("it is a capture, not lines of hex")
                .about(input::name(path))
                .hint(hint));
        }
        Ok(Self { path, reader })
    }

    /// Hands `each` every line that is not blank, and flushes the results before each wait.
    pub fn read(
        mut self,
        out: &mut Output,
        mut each: impl FnMut(&mut Output, Event<'_>) -> Result<()>,
    ) -> Result<()> {
        let name = input::name(self.path);
        loop {
            match self.reader.next().map_err(|error| error.about(&name))? {
                Next::Item(record) => match (record.fault, record.packet) {
                    (Some(fault), _) => {
                        let hint =
                            "write each message in hex on a line of its own, and # before a remark";
                        each(
                            out,
                            Event::Fault(Error::input(format!("{name}, {fault}")).hint(hint)),
                        )?
                    }
                    (_, Some(line)) => {
                        each(out, Event::Line { number: line.number, bytes: line.data })?
                    }
                    _ => {}
                },
                Next::Pause => {
                    each(out, Event::Pause)?;
                    out.flush()?;
                }
                Next::End => break,
            }
        }
        if let Some(reason) = self.reader.broken() {
            out.warn(format_args!("{name}: {reason}"));
        }
        Ok(())
    }
}

/// Prints `bytes` as a line of hex. `buffer` is room to do that in.
pub(super) fn print_hex(out: &mut Output, bytes: &[u8], buffer: &mut Vec<u8>) -> Result<()> {
    buffer.resize(2 * bytes.len(), 0);
    // Arithmetic in place of a table, so that the compiler can do many bytes at once.
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 };
    for (pair, byte) in buffer.as_chunks_mut().0.iter_mut().zip(bytes) {
        *pair = [digit(byte >> 4), digit(byte & 15)];
    }
    buffer.push(b'\n');
    out.raw(buffer)
}
