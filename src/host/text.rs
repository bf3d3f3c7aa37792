//! Text for people and from people, and text made safe to show.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

/// `1 frame`, `2 frames`.
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Whether a line has a second column, whose digits would be read as more of a value in hex. Bytes
/// as C writes them (`0x01, 0x00`) and numbers such as `2,74E+14` are left to the parsers.
pub(crate) fn has_columns(line: &[u8]) -> bool {
    const SEPARATORS: &[u8] = b",;\t";
    if !SEPARATORS.iter().any(|separator| line.contains(separator)) {
        return false;
    }
    let code = line.split(|&byte| byte == b'#').next().unwrap_or(line);
    let cells = code.split(|byte| SEPARATORS.contains(byte)).map(<[u8]>::trim_ascii);
    let mut cells = cells.filter(|cell| cell.iter().any(u8::is_ascii_alphanumeric));
    !code.windows(2).any(|pair| pair == b"E+")
        && cells.clone().count() > 1
        && cells.any(|cell| cell.len() > 4)
}

/// Whether a character could steer a terminal, or start a line.
fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line, with the characters that could steer a terminal written out as escapes.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return text.into();
    }
    let escape = |c: char| if steers(c) { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(escape).collect::<String>().into()
}

/// Also escapes the controls that JSON lets stand, which are those from DEL upwards.
struct Escaping;

impl serde_json::ser::Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        to: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if text.bytes().fold(0, u8::max) <= b'~' {
            return to.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|c| match steers(c) {
            true => write!(to, "\\u{:04x}", u32::from(c)),
            false => write!(to, "{c}"),
        })
    }
}

/// Writes `value` as JSON that is safe to show.
pub(crate) fn write_json(to: impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(to, Escaping))?)
}

/// What [`write_json`] writes.
pub(crate) fn json_text(value: &impl Serialize) -> String {
    let mut text = Vec::new();
    write_json(&mut text, value).expect("a record's keys are strings");
    String::from_utf8(text).expect("JSON is UTF-8")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_terminal_controls() {
        assert_eq!(printable("a\x1b[2Jé\r\n"), r"a\u{1b}[2Jé\r\n");
        assert_eq!(json_text(&"\x1b\x7fé\u{9b}\u{202e}"), r#""\u001b\u007fé\u009b\u202e""#);
    }
}
