//! The time or the label that stands before the hex in a line of a log.

use std::ops::Range;

use super::is_wrapping;

/// `2026-01-01T00:00:00.123456789+00:00`, in brackets and quotes.
const MAX_TIME: usize = 40;
/// `1767225600`.
const UNIX_DIGITS: usize = 10;
/// A label with this many hex digits in a row may hide a message. A time in nanoseconds has 19.
const HIDING_DIGITS: usize = 20;
/// The last words of a label after which even a short value is bytes, and not a number.
const NAMES_OF_BYTES: [&str; 6] = ["body", "hex", "mib", "payload", "pdu", "sdu"];

/// Whether `word` starts as `mask` does, in which 9 stands for any digit.
fn fits(word: &[u8], mask: &[u8]) -> bool {
    let same =
        |(byte, wanted): (&u8, &u8)| byte == wanted || *wanted == b'9' && byte.is_ascii_digit();
    word.len() >= mask.len() && word.iter().zip(mask).all(same)
}

/// Whether a word is a date, a time of day, or seconds with a fraction.
fn is_time(word: &[u8]) -> bool {
    let word = word.strip_prefix(b"[").unwrap_or(word);
    if !word.iter().all(|byte| byte.is_ascii_digit() || b"-/:.+]TZtz".contains(byte)) {
        return false;
    }
    let digits = word.iter().take_while(|byte| byte.is_ascii_digit()).count();
    // Bytes with colons go on after the third.
    let is_clock = fits(word, b"99:99:99") && !matches!(word[8..], [b':', _, ..]);
    is_clock
        || [&b"9999-99-99"[..], b"9999/99/99", b"99/99"].iter().any(|mask| fits(word, mask))
        || digits > 0 && fits(&word[digits..], b".9")
}

/// The first word, if it is short enough for a time and something follows it, and what does.
fn first_word(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (word, rest) = text.split_at(text.iter().take(MAX_TIME).position(is_wrapping)?);
    Some((word, &rest[rest.iter().position(|byte| !is_wrapping(byte))?..]))
}

/// The length of the date and time that a line starts with, up to the next word.
pub(super) fn time(code: &[u8]) -> Option<usize> {
    let mut rest = code;
    while let Some((word, after)) = first_word(rest) {
        // Whole seconds are hex as well, so they count only before one longer run of digits.
        let is_unix = word.len() == UNIX_DIGITS
            && fits(word, b"1999999999")
            && after.len() > UNIX_DIGITS
            && after.iter().all(u8::is_ascii_hexdigit);
        // So is a time of day, which does not count before more bytes with colons.
        let is_bytes = fits(word, b"99:99:99")
            && after.get(2) == Some(&b':')
            && after.iter().all(|byte| byte.is_ascii_hexdigit() || b": ".contains(byte));
        if !is_unix && (is_bytes || !is_time(word)) {
            break;
        }
        rest = after;
    }
    (rest.len() < code.len()).then_some(code.len() - rest.len())
}

/// Whether a line starts with a date or a time, as those of a log do.
pub(crate) fn starts_with_time(line: &[u8]) -> bool {
    let mut line = line.trim_ascii_start();
    // A core that logs to a terminal starts with a colour.
    while line.starts_with(b"\x1b[")
        && let Some(end) = line.iter().position(|&byte| byte == b'm')
    {
        line = &line[end + 1..];
    }
    let line = line.strip_prefix(b"time=\"").unwrap_or(line);
    time(line).is_some()
}

/// The label that ends with `:`, `=` or `]` before a line's hex, and the place of that hex.
pub(super) fn label(code: &[u8]) -> Option<(&[u8], Range<usize>)> {
    let is_padding = |byte: &u8| is_wrapping(byte) || *byte == b'\'';
    let in_hex = |at: usize| match code[at] {
        b'x' | b'X' => code[..at].ends_with(b"0"),
        byte => byte.is_ascii_hexdigit() || byte == b':' || is_padding(&byte),
    };
    let foreign = (0..code.len()).rfind(|&at| !in_hex(at))?;
    // The last word of the label may end in letters that are hex digits too.
    let in_word = |byte: &u8| byte.is_ascii_hexdigit() || *byte == b'"';
    let end = match code[foreign] {
        b'=' => foreign,
        b']' => foreign + usize::from(code[foreign..].starts_with(b"]:")),
        _ => foreign + 1 + code[foreign + 1..].iter().take_while(|byte| in_word(byte)).count(),
    };
    let (label, rest) = (&code[..end], code.get(end + 1..)?);
    // `74:8l:01:70` is bytes with a slip.
    let is_slip = rest.first().is_some_and(u8::is_ascii_hexdigit) && rest.contains(&b':');
    if !b":=]".contains(&code[end]) || is_slip || hides_hex(label) {
        return None;
    }
    let first = rest.iter().position(|byte| !is_padding(byte))?;
    let last = rest.iter().rposition(|byte| !is_padding(byte))?;
    Some((label, end + 1 + first..end + 2 + last))
}

/// Whether a label has a long run of hex in it, which would go unread.
fn hides_hex(label: &[u8]) -> bool {
    let mut runs = label.split(|byte| !byte.is_ascii_hexdigit() && !b" \t:,xX".contains(byte));
    runs.any(|run| run.iter().filter(|byte| byte.is_ascii_hexdigit()).count() >= HIDING_DIGITS)
}

pub(super) fn names_bytes(label: &[u8]) -> bool {
    let last = label.split(|byte| !byte.is_ascii_alphanumeric()).rfind(|word| !word.is_empty());
    NAMES_OF_BYTES.iter().any(|name| name.as_bytes().eq_ignore_ascii_case(last.unwrap_or_default()))
}
