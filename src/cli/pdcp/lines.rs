//! Input with a line of hex for each message, answered as it arrives.

use std::path::Path;

use fgauth_core::error::{Error, Result};
use fgauth_core::hex::append_hex;

use crate::capture::Reader;
use crate::cli::input;
use crate::cli::output::Output;
use crate::host::source::Next;
use crate::host::text::has_columns;

const ONE_A_LINE: &str = "write each message in hex on a line of its own, and # before a remark";
const NO_OFFSETS: &str = "give the bytes of a hex dump alone, without its offsets and its text";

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
                    (Some((line, why)), _) => {
                        let error = Error::input(why).at(&name, line);
                        let hint = misshapen(record.raw).and_then(|error| error.hint);
                        each(out, Event::Fault(error.hint(hint.unwrap_or(ONE_A_LINE.into()))))?
                    }
                    (_, Some(line)) => {
                        let event = match misshapen(record.raw) {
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
fn misshapen(line: &[u8]) -> Option<Error> {
    let columns = || {
        Error::input("it has more than one column")
            .hint("keep the messages alone, as with `cut -d, -f1`, each on a line of its own")
    };
    has_offset(line).then(offset_error).or_else(|| has_columns(line).then(columns))
}

/// Whether this is a line of a hex dump, whose offset would pass for data: `0010: ab cd` as logs
/// and xxd write it, `0010  ab cd` as Wireshark does, or `000010 ab cd` as od does.
pub(super) fn has_offset(line: &[u8]) -> bool {
    let line = line.trim_ascii_start();
    let line = line.strip_prefix(b"0x").unwrap_or(line);
    let digits = line.iter().take(9).take_while(|byte| byte.is_ascii_hexdigit()).count();
    let rest = &line[digits..];
    let bytes_follow = matches!(rest.trim_ascii_start(), [a, _, b' ', ..] if a.is_ascii_hexdigit());
    let set_off = rest.starts_with(b"  ") || digits >= 6 && line.starts_with(b"00");
    (4..=8).contains(&digits)
        && (matches!(rest, [b':', b' ' | b'\t', ..]) || set_off && bytes_follow)
}

pub(super) fn offset_error() -> Error {
    Error::input("it starts with what looks like the offset of a hex dump").hint(NO_OFFSETS)
}

/// Prints `bytes` as a line of hex. `buffer` is room to do that in.
pub(super) fn print_hex(out: &mut Output, bytes: &[u8], buffer: &mut Vec<u8>) -> Result<()> {
    buffer.clear();
    append_hex(bytes, buffer);
    buffer.push(b'\n');
    out.raw(buffer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_are_told_from_data() {
        for dump in [
            "  0000: 04 32",
            "00000010: 4500 0014  E...",
            "\t0x0000:  4500",
            "0010   45 00 00",
            "000010 45 00 00",
        ] {
            assert!(has_offset(dump.as_bytes()), "{dump}");
        }
        for data in [
            "0000",
            "0003 22 08",
            "800010 45 00 00",
            "00:03:22",
            "8000  abcd",
            "0000:abcd",
            "8000  #  a remark",
            "8000  \n",
        ] {
            assert!(!has_offset(data.as_bytes()), "{data}");
        }
    }
}
