//! Dumps with offsets, as srsRAN, Open5GS, xxd, tcpdump, Wireshark, `hexdump -C` and `od -Ax -tx1`
//! print them. Each offset has to count the bytes before it, so no line is lost unseen.

use fgauth_core::error::ParseError;
use fgauth_core::hex::parse_hex_into;

use super::{content, is_wrapping, lines};

const OFFSET_DIGITS: std::ops::RangeInclusive<usize> = 4..=8;
/// od's offsets have this many digits or more, and only one space after them.
const OD_DIGITS: usize = 6;
const ROW_BYTES: usize = 16;
/// No message is this long, and a header that is set off from its payload is a larger number.
const MAX_BARE_OFFSET: usize = 0x4000;
/// Room for 64 bytes and their text.
const MAX_ROW: usize = 300;

struct Row<'a> {
    offset: usize,
    digits: usize,
    rest: &'a [u8],
}

impl<'a> Row<'a> {
    /// A line that starts with a number of an offset's width.
    fn of(line: &'a [u8]) -> Option<Self> {
        let line = &line[line.iter().position(|byte| !is_wrapping(byte))?..];
        let line = line.strip_prefix(b"0x").or(line.strip_prefix(b"0X")).unwrap_or(line);
        let head = line.iter().take(OFFSET_DIGITS.end() + 1);
        let digits = head.take_while(|byte| byte.is_ascii_hexdigit()).count();
        if !OFFSET_DIGITS.contains(&digits) {
            return None;
        }
        let offset = usize::from_str_radix(str::from_utf8(&line[..digits]).ok()?, 16).ok()?;
        Some(Self { offset, digits, rest: &line[digits..] })
    }

    /// What follows the offset, if that is set off as in `0010: abcd`, `0010  ab cd` or
    /// `000010 ab cd`.
    fn body(&self) -> Option<&'a [u8]> {
        if let [b':', b' ' | b'\t', body @ ..] = self.rest {
            let first = body.trim_ascii_start().split(u8::is_ascii_whitespace).next()?;
            return (!first.contains(&b':')).then_some(body);
        }
        let set_off = match self.rest {
            [b' ', b' ', ..] | [b'\t', ..] => true,
            [b' ', ..] => self.digits >= OD_DIGITS,
            _ => false,
        };
        let first = self.rest.trim_ascii_start().split(is_wrapping).next()?;
        let is_byte = first.len() == 2 && first.iter().all(u8::is_ascii_hexdigit);
        (set_off && is_byte).then_some(self.rest)
    }

    /// Whether it is the line with the length alone, with which od and hexdump end.
    fn is_closing(&self) -> bool {
        self.digits >= OD_DIGITS && self.rest.iter().all(is_wrapping)
    }
}

/// Whether `text` starts with a line of a dump, which need not be its first.
pub(super) fn opens(text: &[u8]) -> bool {
    Row::of(text).is_some_and(|row| {
        let is_offset = row.rest.starts_with(b":")
            || row.offset < MAX_BARE_OFFSET && row.offset.is_multiple_of(ROW_BYTES);
        is_offset && row.body().is_some()
    })
}

/// Whether `line` belongs to the dump that `earlier` starts.
pub(super) fn continues(earlier: &[u8], line: &[u8]) -> bool {
    let last = earlier.trim_ascii_end().rsplit(|byte| b"\r\n".contains(byte)).next();
    if last.and_then(Row::of).is_some_and(|last| last.is_closing()) {
        return false;
    }
    let (Some(first), Some(row)) = (Row::of(earlier), Row::of(line)) else {
        return line.trim_ascii() == b"*";
    };
    let closes = row.is_closing() && !first.rest.starts_with(b":");
    row.offset != 0 && row.digits == first.digits && (row.body().is_some() || closes)
}

pub(super) fn read(text: &[u8], out: &mut Vec<u8>) -> Result<(), ParseError> {
    let start = out.len();
    for (line, number) in lines(text).filter(|line| !content(line).is_empty()).zip(1..) {
        let fault = |why: &str| ParseError::new(format!("row {number} of the hex dump {why}"));
        if line.trim_ascii() == b"*" {
            return Err(fault("stands for rows that are left out; make the dump with -v"));
        }
        let row = Row::of(line).ok_or_else(|| fault("has no offset"))?;
        let (found, due) = (row.offset, out.len() - start);
        if found != due {
            return Err(fault(&format!("has offset {found:#x}, where {due:#x} is due")));
        }
        let is_whole = match row.body() {
            Some(body) => body.len() <= MAX_ROW && read_row(body, out),
            None => row.is_closing(),
        };
        if !is_whole {
            return Err(fault("is not bytes in hex, with or without their text"));
        }
    }
    Ok(())
}

/// Reads groups of digits up to the end, a comment, or a wide gap before the text of these bytes.
fn read_row(mut rest: &[u8], out: &mut Vec<u8>) -> bool {
    let start = out.len();
    loop {
        let after_gap = rest.trim_ascii_start();
        let is_wide = rest.len() - after_gap.len() > 1 || rest.starts_with(b"\t");
        let has_bytes = out.len() > start;
        if content(rest).is_empty() || has_bytes && is_wide && spells(rest, &out[start..]) {
            return has_bytes;
        }
        let length = after_gap.iter().position(is_wrapping).unwrap_or(after_gap.len());
        if length == 0 || parse_hex_into(&after_gap[..length], out).is_err() {
            return false;
        }
        rest = &after_gap[length..];
    }
}

/// Whether `text` is `bytes` as characters. Tools agree on letters and digits alone.
fn spells(text: &[u8], bytes: &[u8]) -> bool {
    fn letters(text: &[u8]) -> impl Iterator<Item = u8> {
        text.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
    }
    letters(text).eq(letters(bytes))
}
