//! The one reader of bytes that people paste: bare hex, hex after a time or a label, and dumps with
//! offsets. Text of any other shape is refused. No error quotes it, since it may be a key.

mod dump;
mod prefix;
#[cfg(test)]
mod tests;

use std::io;
use std::ops::Range;

use fgauth_core::error::ParseError;
use fgauth_core::hex::parse_hex_into;
pub(crate) use prefix::starts_with_time;

use super::source::{Line, MAX_LINE, Next, Source};

/// Fewer bytes than this can look like bits or like text by chance.
const TELLING_BYTES: usize = 8;
/// Fewer characters than this are likelier a word than base64.
const TELLING_SYMBOLS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Hex alone, or nothing at all.
    Bare,
    AfterTime,
    AfterLabel,
    Dump,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Pasted {
    pub shape: Shape,
    /// Where the bytes are spelled. For a dump, that is all of its lines.
    pub place: Range<usize>,
}

/// The text of the next message: one line, or all the lines of a dump.
pub(crate) fn next(source: &mut Source) -> io::Result<Next<Line<'_>>> {
    source.paragraph(dump::opens, dump::continues)
}

/// The lines of `text` that are not blank.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    text.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.trim_ascii().is_empty())
}

/// Whether `text` starts with a line of a dump.
pub(crate) fn is_dump(text: &[u8]) -> bool {
    dump::opens(text)
}

/// Whether a line holds hex in any shape. It may be one line of a dump.
pub(crate) fn holds_hex(line: &[u8]) -> bool {
    let mut bytes = Vec::new();
    is_dump(line) || message(line, &mut bytes).is_ok() && !bytes.is_empty()
}

/// Refuses a line that is too long to be any message.
pub(crate) fn check_length(text: &[u8]) -> Result<(), ParseError> {
    if text.len() > MAX_LINE {
        return Err(ParseError::new(format!("it is longer than {} MiB", MAX_LINE >> 20)));
    }
    Ok(())
}

/// Appends the bytes of what [`next`] gave. A blank line and a `#` comment have none.
pub(crate) fn message(text: &[u8], out: &mut Vec<u8>) -> Result<Pasted, ParseError> {
    check_length(text)?;
    let start = out.len();
    let read = if dump::opens(text) {
        let place = 0..text.trim_ascii_end().len();
        dump::read(text, out).map(|()| Pasted { shape: Shape::Dump, place })
    } else {
        line(text, out)
    };
    read.inspect_err(|_| out.truncate(start))
}

/// Appends the bytes of a whole text that is one value, and so may have bare hex on several lines.
pub(crate) fn value(text: &[u8], out: &mut Vec<u8>) -> Result<Shape, ParseError> {
    let rows = lines(text).filter(|row| !content(row).is_empty());
    let Some(first) = rows.clone().next() else { return Ok(Shape::Bare) };
    if dump::opens(first) {
        return dump::read(text, out).map(|()| Shape::Dump);
    }
    if rows.clone().count() == 1 {
        return line(first, out).map(|pasted| pasted.shape);
    }
    for row in rows {
        // A line of a key with colons can start as a time does, so no line here has a prefix.
        parse_hex_into(&row[content(row)], out).map_err(|why| explained(text, why))?;
    }
    Ok(Shape::Bare)
}

/// The bytes of an argument that is no secret.
pub(crate) fn bytes(text: &str) -> Result<Vec<u8>, ParseError> {
    let mut bytes = Vec::new();
    value(text.as_bytes(), &mut bytes).map(|_| bytes)
}

fn line(text: &[u8], out: &mut Vec<u8>) -> Result<Pasted, ParseError> {
    let (whole, start) = (content(text), out.len());
    let code = &text[whole.clone()];
    let (shape, skipped) = match prefix::time(code) {
        Some(length) => (Shape::AfterTime, length),
        None => (Shape::Bare, 0),
    };
    let why = match parse_hex_into(&code[skipped..], out) {
        Ok(()) if shape == Shape::AfterTime && is_ragged(&code[skipped..]) => {
            return Err(ParseError::new("it has more than one column after its time"));
        }
        Ok(()) => return Ok(Pasted { shape, place: whole.start + skipped..whole.end }),
        Err(why) => why,
    };
    if let Some((label, hex)) = prefix::label(code) {
        out.truncate(start);
        let digits = &code[hex.clone()];
        parse_hex_into(digits, out).map_err(|why| explained(digits, why))?;
        if !is_ragged(digits) && (out.len() - start >= TELLING_BYTES || prefix::names_bytes(label))
        {
            let place = whole.start + hex.start..whole.start + hex.end;
            return Ok(Pasted { shape: Shape::AfterLabel, place });
        }
    }
    if skipped > 0 {
        return Err(ParseError::new("it starts with a time, and what follows is not hex"));
    }
    Err(explained(code, why))
}

/// What a spreadsheet puts around a cell, and beside it for the empty ones.
fn is_wrapping(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || b"\",;".contains(byte)
}

/// The part of a line that is neither a comment nor wrapping.
fn content(line: &[u8]) -> Range<usize> {
    let code = line.split(|&byte| byte == b'#').next().unwrap_or(line);
    let end = code.iter().rposition(|byte| !is_wrapping(byte)).map_or(0, |last| last + 1);
    code[..end].iter().position(|byte| !is_wrapping(byte)).unwrap_or(end)..end
}

/// Whether the groups of digits differ in length, but for a shorter last one.
pub(crate) fn is_ragged(hex: &[u8]) -> bool {
    let groups = hex.split(|byte| byte.is_ascii_whitespace() || *byte == b',');
    let mut widths = groups
        .map(|group| group.strip_prefix(b"0x").unwrap_or(group).len())
        .filter(|&width| width > 0);
    let (first, last) = (widths.next(), widths.next_back());
    last > first || widths.any(|width| Some(width) != first)
}

fn explained(text: &[u8], why: ParseError) -> ParseError {
    named(text).map_or(why, ParseError::new)
}

/// Says what text is that is not hex, if it has a shape that we know.
pub(crate) fn named(text: &[u8]) -> Option<&'static str> {
    let symbols = || text.iter().filter(|byte| !byte.is_ascii_whitespace());
    if is_openssl_text(text) {
        return Some("it is the text that `openssl pkey -text` prints");
    }
    if symbols().count() < TELLING_SYMBOLS {
        return None;
    }
    if symbols().all(|byte| b"01".contains(byte)) {
        return Some("it is a string of bits, not hex");
    }
    // Hex with a slip in it is base64 too, so a good part of this has to be something else.
    let others = symbols().filter(|byte| !byte.is_ascii_hexdigit()).count();
    let is_whole = text.iter().all(is_base64) && text.len().is_multiple_of(4);
    (is_whole && 4 * others >= text.len()).then_some("it looks like base64, not hex")
}

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/-_=".contains(byte)
}

/// Whether `text` has a heading of the description that OpenSSL prints of a key.
pub(crate) fn is_openssl_text(text: &[u8]) -> bool {
    lines(text).any(|line| {
        let line = &line[content(line)];
        line.eq_ignore_ascii_case(b"priv:") || line.eq_ignore_ascii_case(b"pub:")
    })
}

/// What bytes show of the text that they were read from, if that only looked like their hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Disguise {
    #[error("a string of bits, not hex")]
    Bits,
    #[error("a value that was encoded twice, so that its bytes are text")]
    Twice,
}

impl Disguise {
    /// True bytes can look like this too, so it is for those that make no sense as they are.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        if bytes.len() < TELLING_BYTES || bytes.iter().all(|&byte| byte == bytes[0]) {
            return None;
        }
        if bytes.iter().all(|byte| byte & !0x11 == 0) {
            return Some(Self::Bits);
        }
        let is_text = |byte: &u8| is_base64(byte) || b" :\r\n".contains(byte);
        bytes.iter().all(is_text).then_some(Self::Twice)
    }
}
