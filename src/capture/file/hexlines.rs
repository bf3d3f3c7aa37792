//! Text with one message a line, in hex. `#` starts a comment.

use fgauth_core::error::ParseError;
use fgauth_core::hex::parse_hex_into;

/// The part of a line that holds the hex, without the quotes and the empty cells that a
/// spreadsheet puts around it.
fn content(raw: &[u8]) -> std::ops::Range<usize> {
    let wrapping = |byte: &u8| byte.is_ascii_whitespace() || b"\",;".contains(byte);
    let code = raw.split(|&byte| byte == b'#').next().unwrap_or(raw);
    let end = code.iter().rposition(|byte| !wrapping(byte)).map_or(0, |last| last + 1);
    code[..end].iter().position(|byte| !wrapping(byte)).unwrap_or(end)..end
}

/// Puts the line's bytes in `out`, which stays empty for a blank line or a comment.
pub(super) fn parse(raw: &[u8], out: &mut Vec<u8>) -> Result<(), ParseError> {
    out.clear();
    parse_hex_into(&raw[content(raw)], out).inspect_err(|_| out.clear())
}

/// Whether the line's groups of digits differ in length, but for a shorter last one.
pub(super) fn is_ragged(raw: &[u8], bytes: usize) -> bool {
    let hex = &raw[content(raw)];
    if hex.len() == 2 * bytes {
        return false;
    }
    let groups = hex.split(|byte| byte.is_ascii_whitespace() || *byte == b',');
    let mut widths = groups
        .map(|group| group.strip_prefix(b"0x").unwrap_or(group).len())
        .filter(|&width| width > 0);
    let (first, last) = (widths.next(), widths.next_back());
    last > first || widths.any(|width| Some(width) != first)
}

/// Appends the line, with `data` in place of its hex.
pub(super) fn rewrite(raw: &[u8], data: Option<&[u8]>, out: &mut Vec<u8>) {
    let hex = content(raw);
    match data {
        None => out.extend(raw),
        Some(data) => {
            out.extend([&raw[..hex.start], hex::encode(data).as_bytes(), &raw[hex.end..]].concat())
        }
    }
    // A reader of lines has to see this one end, even if its LF has yet to arrive.
    if !raw.ends_with(b"\n") {
        out.push(b'\n');
    }
}
