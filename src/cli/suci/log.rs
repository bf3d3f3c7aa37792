//! SUCIs in the lines of a core's log, and how a log is told from a capture.

use std::io;

use crate::host::paste;
use crate::host::source::{Next, Source};

/// An input that has shown nothing of a log by now is none.
const TELLING_BYTES: usize = 1 << 14;
const ESCAPE: u8 = 0x1b;

/// The length of `suci-N-` or `typeN.rid`, if `text` starts with either.
fn opening(text: &[u8]) -> Option<usize> {
    [(&b"suci-"[..], &b"-"[..]), (b"type", b".rid")].into_iter().find_map(|(before, after)| {
        let (start, rest) = text.split_at_checked(before.len())?;
        let (digit, rest) = rest.split_first().filter(|_| start.eq_ignore_ascii_case(before))?;
        let fits = digit.is_ascii_digit() && rest.get(..after.len())?.eq_ignore_ascii_case(after);
        fits.then_some(before.len() + 1 + after.len())
    })
}

/// Whether `text` starts with a SUCI in the SBI or the NAI form.
pub(super) fn starts_with_suci(text: &str) -> bool {
    opening(text.as_bytes()).is_some()
}

/// Each word of a line that starts as a SUCI does, up to the bracket, quote or slash that ends it.
pub(super) fn sucis(line: &str) -> Vec<&str> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < line.len() {
        let Some(opening) = opening(&line.as_bytes()[at..]) else {
            at += 1;
            continue;
        };
        let rest = &line[at..];
        // An IMSI's has no realm or username, which may hold more. A GLI is base64.
        let marks = match &rest[..opening].to_ascii_lowercase()[..] {
            "suci-0-" => "-",
            "suci-2-" | "type2.rid" => "-._@+=/",
            _ => "-._@+=!$%&*?^~",
        };
        let length = rest.find(|c: char| !c.is_alphanumeric() && !marks.contains(c));
        let word = &rest[..length.unwrap_or(rest.len())];
        found.push(word.trim_end_matches('.'));
        at += word.len();
    }
    found
}

/// Whether `text` has a word, and so is more than hex with a slip in it.
pub(super) fn has_words(text: &str) -> bool {
    let is_word =
        |word: &str| word.len() > 2 && word.chars().filter(|c| !c.is_ascii_hexdigit()).count() > 1;
    text.split(|c: char| !c.is_alphabetic()).any(is_word)
}

/// Whether a line is one of a log that has no hex for a command to read.
fn is_prose(line: &[u8]) -> bool {
    paste::starts_with_time(line) && !paste::holds_hex(line)
}

/// Whether an input is text that has a SUCI or a line of a log near its start. It takes no bytes.
pub(super) fn is_log(source: &mut Source) -> io::Result<bool> {
    source.unzip()?;
    source.decode_text()?;
    let mut ended = false;
    loop {
        let head = source.buffered();
        let is_binary =
            |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace() && *byte != ESCAPE;
        // A log can have any bytes in it, and a capture of a core's own interfaces has SUCIs.
        if head.iter().take(256).any(is_binary) && !paste::starts_with_time(head) {
            return Ok(false);
        }
        let whole = head.iter().rposition(|byte| b"\r\n".contains(byte)).unwrap_or(0);
        let lines = paste::lines(if ended { head } else { &head[..whole] })
            .filter(|line| !line.trim_ascii_start().starts_with(b"#"));
        let has_suci = |line| !sucis(&String::from_utf8_lossy(line)).is_empty();
        if lines.clone().any(|line| is_prose(line) || has_suci(line)) {
            return Ok(true);
        }
        let has_hex = { lines }.any(paste::holds_hex);
        if ended || has_hex || head.len() > TELLING_BYTES {
            return Ok(false);
        }
        ended = source.need(head.len() + 1)? == Next::End;
    }
}
