//! Input with a line of hex for each message, answered as it arrives.

use std::path::Path;

use fgauth_core::error::{Error, Result};
use fgauth_core::hex::append_hex;

use crate::capture::Reader;
use crate::cli::input;
use crate::cli::output::Output;
use crate::host::paste::{self, Shape};
use crate::host::source::Next;
use crate::host::text::has_columns;

const ONE_A_LINE: &str = "write each message in hex on a line of its own, and # before a remark";

pub(super) struct Lines<'a> {
    path: &'a Path,
    reader: Reader,
}

pub(super) enum Event<'a> {
    Line {
        number: u64,
        bytes: &'a [u8],
    },
    /// A line or a dump that cannot be read.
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
                    (Some((line, why)), _) => {
                        let error = Error::input(why).at(&name, line);
                        let hint = columns(record.raw).and_then(|error| error.hint);
                        each(out, Event::Fault(error.hint(hint.unwrap_or(ONE_A_LINE.into()))))?
                    }
                    (_, Some(line)) => {
                        let event = match columns(record.raw) {
                            Some(error) => Event::Fault(error.at(&name, line.number)),
                            None => Event::Line { number: line.number, bytes: line.data },
                        };
                        each(out, event)?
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

/// The fault of a line that holds more than its message, and may yet pass for hex.
fn columns(text: &[u8]) -> Option<Error> {
    if !has_columns(text) || paste::is_dump(text) {
        return None;
    }
    if let Ok(pasted) = paste::message(text, &mut Vec::new())
        && pasted.shape != Shape::Bare
        && !has_columns(&text[pasted.place])
    {
        return None;
    }
    let hint = "keep the messages alone, as with `cut -d, -f1`, each on a line of its own";
    Some(Error::input("it has more than one column").hint(hint))
}

/// Prints `bytes` as a line of hex. `buffer` is room to do that in.
pub(super) fn print_hex(out: &mut Output, bytes: &[u8], buffer: &mut Vec<u8>) -> Result<()> {
    buffer.clear();
    append_hex(bytes, buffer);
    buffer.push(b'\n');
    out.raw(buffer)
}
