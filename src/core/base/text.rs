//! Text as editors and spreadsheets save it, and text that the core writes.

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use zeroize::Zeroizing;

use crate::error::{Error, Result};

/// Decodes UTF-8 or UTF-16, drops a byte order mark, and turns old Mac line endings into LF.
/// The result is wiped after use.
pub fn decode(bytes: &[u8]) -> Result<Zeroizing<String>> {
    match transcode(bytes) {
        (text, 0) => Ok(text),
        _ => Err(Error::input("it is not text in UTF-8 or UTF-16").hint("save it as UTF-8")),
    }
}

/// As [`decode`], with `?` for what is not text. It is for telling a file's kind, and for files
/// whose comments may be in an old code page.
pub fn decode_lossy(bytes: &[u8]) -> Zeroizing<String> {
    transcode(bytes).0
}

/// Whether `head` starts with a byte order mark.
pub fn is_marked(head: &[u8]) -> bool {
    Encoding::for_bom(head).is_some()
}

/// The text, and how many faults it had.
fn transcode(mut bytes: &[u8]) -> (Zeroizing<String>, usize) {
    // A byte order mark overrules this. Version 0.1 read UTF-16 without one, so that stays.
    let unmarked = match bytes {
        [1..=255, 0, 1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, 0, 1..=255, ..] => UTF_16BE,
        _ => UTF_8,
    };
    let mut decoder = unmarked.new_decoder();
    // Reserved in full, so that growing leaves no copy of a secret behind.
    let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let (mut text, mut faults) = (Zeroizing::new(String::with_capacity(room.unwrap_or(0))), 0);
    while let (DecoderResult::Malformed(..), read) =
        decoder.decode_to_string_without_replacement(bytes, &mut text, true)
    {
        text.push('?');
        (bytes, faults) = (&bytes[read..], faults + 1);
    }
    let marks = text.len() - text.trim_start_matches('\u{feff}').len();
    text.drain(..marks);
    if text.contains('\r') && !text.contains('\n') {
        let mut mended = Zeroizing::new(String::with_capacity(text.len()));
        mended.extend(text.chars().map(|c| if c == '\r' { '\n' } else { c }));
        text = mended;
    }
    (text, faults)
}

/// The number, from 1, of the line that holds byte `offset`.
pub fn line_of(text: &str, offset: usize) -> u64 {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count() as u64
}

/// The line of `text` that a TOML error points to, or the first if it points nowhere.
pub fn line_of_error(text: &str, error: &toml::de::Error) -> u64 {
    line_of(text, error.span().map_or(0, |span| span.start))
}

/// Stores a type as the text that its `Display` writes and its `FromStr` reads.
#[macro_export]
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(
                &self,
                to: S,
            ) -> std::result::Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(
                from: D,
            ) -> std::result::Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(from)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}
pub use serde_as_text;

/// The items with `separator` between them.
pub fn joined(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_every_common_encoding() {
        let samples: [&[u8]; 5] =
            [b"ab", b"\xef\xbb\xbfab", b"\xff\xfea\0b\0", b"\xfe\xff\0a\0b", b"a\0b\0"];
        for bytes in samples {
            assert_eq!(*decode(bytes).unwrap(), "ab");
        }
        assert_eq!(*decode(b"a\rb\r").unwrap(), "a\nb\n");
        assert!(decode(b"\xff\xfea").is_err());
        assert!(decode(b"a\xe9b").is_err());
        assert_eq!(*decode_lossy(b"\xe9a\xe9b\xe2\x82"), "?a?b?");
        assert_eq!(*decode_lossy(b"\xff\xfe\0\xd8\xac\x20a"), "?€?");
    }
}
