//! The text files that fgauth stores: TOML that opens with its format's name and version.

use std::fmt::{self, Display, Write};

use serde::de::{DeserializeOwned, Deserializer, Visitor};
use toml::de::DeTable;
use toml_parser::lexer::TokenKind;
use zeroize::{Zeroize, Zeroizing};

use crate::error::{Error, Result};
use crate::text::{self, joined, line_of_error};

/// One kind of stored file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    /// The value of `format`, after `fgauth-`.
    pub name: &'static str,
    /// The newest version, which is the one written.
    pub version: u32,
    /// The command that makes such a file.
    pub made_by: &'static str,
}

/// The name of the format that `text` declares, after `fgauth-`.
pub fn declared(text: &str) -> Option<&str> {
    let value = text.lines().take(100).find_map(|line| {
        line.trim_start().strip_prefix("format")?.trim_start().strip_prefix('=')
    })?;
    value.split(['"', '\'']).nth(1)?.strip_prefix("fgauth-")
}

/// Refuses TOML of over `most_tables` tables, or that the process lacks the memory to parse.
///
/// Call it before the parser, which takes up to 600 times a text's size and aborts without it.
pub fn check_room(text: &str, most_tables: usize) -> Result<()> {
    // The most that the parser allocates for each of these, in bytes.
    const BYTE: usize = 8;
    const TOKEN: usize = 80;
    const VALUE: usize = 240;
    const TABLE: usize = 1300;
    // A small file, such as an anchor, is spared the lexer: each of its bytes is taken for a token.
    const SMALL: usize = 1 << 17;
    if text.len() <= SMALL.min(most_tables) {
        let is_mark = |byte| {
            (byte == b'{') | (byte == b'.') | (byte == b'[') | (byte == b'=') | (byte == b',')
        };
        let marks = text.bytes().fold(0u32, |count, byte| count + u32::from(is_mark(byte)));
        if check_memory((BYTE + TOKEN) * text.len() + TABLE * marks as usize).is_ok() {
            return Ok(());
        }
    }
    let (mut room, mut tables, mut starts_line) = (BYTE.saturating_mul(text.len()), 0, true);
    for token in toml_parser::Source::new(text).lex() {
        let more = match token.kind() {
            TokenKind::LeftCurlyBracket | TokenKind::Dot => TABLE,
            TokenKind::LeftSquareBracket if starts_line => TABLE,
            TokenKind::LeftSquareBracket | TokenKind::Equals => VALUE,
            TokenKind::Comma => VALUE / 2,
            _ => 0,
        };
        room = room.saturating_add(TOKEN + more);
        tables += usize::from(more == TABLE);
        if token.kind() != TokenKind::Whitespace {
            starts_line = token.kind() == TokenKind::Newline;
        }
    }
    if tables > most_tables {
        let cause = format!("it is over the limit of {most_tables} tables");
        return Err(Error::input(cause).hint("check that it is the right file"));
    }
    check_memory(room)
}

/// Fails unless the process can have this much more memory, where running out would abort it.
pub fn check_memory(bytes: usize) -> Result<()> {
    std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).map_err(|_| {
        Error::input(format!("it takes up to {} MiB of memory, which cannot be had", bytes >> 20))
            .hint("check that it is the right file, or allow more memory")
    })
}

impl Format {
    fn check_kind(&self, text: &str) -> Result<()> {
        let cause = match declared(text) {
            Some(name) if name == self.name => return Ok(()),
            Some(name) => format!("it is a file of the kind `{name}`, not `{}`", self.name),
            None => format!("it is not an fgauth `{}` file", self.name),
        };
        Err(Error::input(cause).hint(format!("`fgauth {}` makes one", self.made_by)))
    }

    /// The text of a file of this format. Of a file that is not text, the error names the kind if
    /// that is wrong, and else the encoding.
    pub fn decode(&self, file: &[u8]) -> Result<Zeroizing<String>> {
        text::decode(file)
            .or_else(|error| self.check_kind(&text::decode_lossy(file)).and(Err(error)))
    }

    /// Reads a file of this format into `T`, which does not list `format` and `version`.
    ///
    /// The error never quotes the file, which may hold a secret.
    pub fn parse<T: DeserializeOwned>(&self, text: &str) -> Result<T> {
        self.check_kind(text)?;
        check_room(text, usize::MAX)?;
        let mut table = DeTable::parse(text).map_err(|error| damaged(text, &error))?;
        table.get_mut().remove("format");
        let version = table
            .get_mut()
            .remove("version")
            .and_then(|value| value.get_ref().as_integer()?.as_str().parse::<u32>().ok());
        match version {
            Some(1..) if version <= Some(self.version) => {}
            Some(newer @ 1..) => {
                return Err(Error::input(format!(
                    "it has format version {newer}, and this fgauth reads up to {}",
                    self.version
                ))
                .hint("use a newer fgauth"));
            }
            _ => return Err(Error::input("it states no format version").hint(RECOPY)),
        }
        T::deserialize(toml::Deserializer::from(table)).map_err(|error| damaged(text, &error))
    }

    /// As [`Self::parse`], for a file in any encoding.
    pub fn read<T: DeserializeOwned>(&self, file: &[u8]) -> Result<T> {
        self.parse(&self.decode(file)?)
    }

    /// Starts a file, under a comment for whoever opens it.
    pub fn writer(&self, comment: &str) -> Writer {
        let mut writer = Writer::default();
        writer.put(format_args!("# {comment}\n"));
        writer.text("format", format_args!("fgauth-{}", self.name)).bare("version", self.version);
        writer
    }
}

pub const RECOPY: &str = "it was edited or cut short; copy or make it again";

fn damaged(text: &str, error: &toml::de::Error) -> Error {
    // serde quotes the offending value after these openings.
    let quotes = ["invalid type", "invalid value", "unknown field", "unknown variant"];
    let message = error.message();
    let cause = quotes.into_iter().find(|opening| message.starts_with(opening)).unwrap_or(message);
    // Our own parsers quote it between backticks, as serde does the short names of fields.
    let parts = cause
        .split('`')
        .enumerate()
        .map(|(at, part)| if at % 2 == 1 && part.len() > 20 { "..." } else { part });
    let cause = joined(parts, "`");
    Error::input(cause).on_line(line_of_error(text, error)).hint(RECOPY)
}

/// Writes TOML a key a line. The text is wiped, and leaves no copy behind as it grows.
#[derive(Default)]
pub struct Writer(Zeroizing<String>);

impl Write for Writer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.capacity() - self.0.len() < text.len() {
            let mut larger =
                Zeroizing::new(String::with_capacity(2 * (self.0.len() + text.len()).max(512)));
            larger.push_str(&self.0);
            self.0 = larger;
        }
        self.0.push_str(text);
        Ok(())
    }
}

impl Writer {
    fn put(&mut self, text: fmt::Arguments<'_>) -> &mut Self {
        self.write_fmt(text).expect("writing to memory does not fail");
        self
    }

    /// A number or a boolean.
    pub fn bare(&mut self, key: &str, value: impl Display) -> &mut Self {
        self.put(format_args!("{key} = {value}\n"))
    }

    /// A string that needs no escapes, such as a time, a name of ours or [`Hex`].
    pub fn text(&mut self, key: &str, value: impl Display) -> &mut Self {
        self.put(format_args!("{key} = \"{value}\"\n"))
    }

    /// A string, if there is one.
    pub fn optional(&mut self, key: &str, value: Option<impl Display>) -> &mut Self {
        match value {
            Some(value) => self.text(key, value),
            None => self,
        }
    }

    /// A short list of strings, on one line.
    pub fn list(&mut self, key: &str, values: impl IntoIterator<Item = impl Display>) -> &mut Self {
        let quoted = values.into_iter().map(|value| format!("\"{value}\""));
        self.bare(key, format_args!("[{}]", joined(quoted, ", ")))
    }

    /// A long list of strings, one a line.
    pub fn column(
        &mut self,
        key: &str,
        values: impl IntoIterator<Item = impl Display>,
    ) -> &mut Self {
        self.put(format_args!("{key} = [\n"));
        for value in values {
            self.put(format_args!("  \"{value}\",\n"));
        }
        self.put(format_args!("]\n"))
    }

    /// Opens the table `[name]`.
    pub fn table(&mut self, name: &str) -> &mut Self {
        self.put(format_args!("\n[{name}]\n"))
    }

    /// Opens one more `[[name]]`.
    pub fn entry(&mut self, name: &str) -> &mut Self {
        self.put(format_args!("\n[[{name}]]\n"))
    }

    pub fn finish(self) -> Zeroizing<String> {
        self.0
    }
}

/// Bytes that are stored as hex. They are wiped on drop, and never steer a branch or an index on
/// their way out.
#[derive(Clone, PartialEq, Eq)]
pub struct Hex<const N: usize>(pub [u8; N]);

impl<const N: usize> Drop for Hex<N> {
    fn drop(&mut self) {
        self.0.zeroize();
    }
}

impl<const N: usize> Display for Hex<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // 9 - nibble wraps for the letters, and its top bits then select the gap from `9` to `a`.
        let digit =
            |nibble: u8| nibble + b'0' + ((9u16.wrapping_sub(nibble.into()) >> 8) as u8 & 39);
        let pairs = Zeroizing::new(self.0.map(|byte| [digit(byte >> 4), digit(byte & 15)]));
        f.write_str(std::str::from_utf8(pairs.as_flattened()).map_err(|_| fmt::Error)?)
    }
}

impl<const N: usize> serde::Serialize for Hex<N> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de, const N: usize> serde::Deserialize<'de> for Hex<N> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        struct Digits<const N: usize>;

        impl<const N: usize> Visitor<'_> for Digits<N> {
            type Value = Hex<N>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{} hex digits", 2 * N)
            }

            fn visit_str<E: serde::de::Error>(self, text: &str) -> std::result::Result<Hex<N>, E> {
                crate::hex::parse_hex_array(text).map(|bytes| Hex(*bytes)).map_err(E::custom)
            }
        }

        from.deserialize_str(Digits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: Format = Format { name: "sample", version: 1, made_by: "sample" };

    #[derive(serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Sample {
        secret: Hex<4>,
        count: u8,
    }

    fn sample() -> Zeroizing<String> {
        let mut writer = SAMPLE.writer("A sample.");
        writer.text("secret", Hex([0x09, 0xaf, 0xde, 0xad])).bare("count", 7);
        writer.finish()
    }

    #[test]
    fn what_is_written_reads_back_with_any_line_ending() {
        assert!(sample().contains("\"09afdead\""));
        let read: Sample = SAMPLE.parse(&sample().replace('\n', "\r\n")).unwrap();
        assert_eq!((read.secret.0, read.count), ([0x09, 0xaf, 0xde, 0xad], 7));
    }

    #[test]
    fn errors_name_the_cause_and_never_the_secret() {
        for (from, to, cause) in [
            ("version = 1", "version = 2", "format version 2"),
            ("fgauth-sample", "fgauth-keys", "of the kind `keys`"),
            ("count = 7", "count = \"09afdead\"", "line 5: invalid type"),
            ("count = 7", "09afdead = 7", "line 5: unknown field"),
            ("09afdead", "09afdead00", "line 4: expected 8 hex digits"),
            ("09afdead\"", "09afdead", "line 4"),
        ] {
            let message =
                SAMPLE.parse::<Sample>(&sample().replace(from, to)).err().unwrap().message;
            assert!(message.contains(cause) && !message.contains("afde"), "{message}");
        }
    }
}
