//! Text with one message a line, or a dump, in hex. `#` starts a comment.

use fgauth_core::error::ParseError;

use super::packet::Link;
use crate::host::paste::{self, Shape};

/// Puts the message's bytes in `out`, which stays empty for a blank line or a comment.
pub(super) fn parse(raw: &[u8], out: &mut Vec<u8>) -> Result<Link, ParseError> {
    out.clear();
    let pasted = paste::message(raw, out)?;
    let hex = &raw[pasted.place];
    let is_grouped = pasted.shape == Shape::Bare && hex.len() != 2 * out.len();
    Ok(Link::Hex { ragged: is_grouped && paste::is_ragged(hex) })
}

/// Appends the text, with `data` in place of its hex. A dump becomes one line.
pub(super) fn rewrite(raw: &[u8], data: Option<&[u8]>, out: &mut Vec<u8>) {
    let place = || Some(paste::message(raw, &mut Vec::new()).ok()?.place);
    match data.and_then(|data| Some((data, place()?))) {
        None => out.extend(raw),
        Some((data, hex)) => {
            out.extend([&raw[..hex.start], hex::encode(data).as_bytes(), &raw[hex.end..]].concat())
        }
    }
    // A reader of lines has to see this one end, even if its LF has yet to arrive.
    if !raw.ends_with(b"\n") {
        out.push(b'\n');
    }
}
