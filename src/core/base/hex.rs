//! Hex as people type it.

use crate::error::ParseError;

/// Appends the bytes that `text` spells in hex: either case, with `0x`, spaces, colons or commas.
///
/// The error never quotes the text, which may be a key. With room reserved in `out` for half the
/// text's length, no copy of the bytes is left behind.
pub fn parse_hex_into(text: &[u8], out: &mut Vec<u8>) -> Result<(), ParseError> {
    // Bare digits are the usual case. With no early exit, both loops become vector code.
    let is_digit = |b: u8| (b.wrapping_sub(b'0') < 10) | ((b | 0x20).wrapping_sub(b'a') < 6);
    if let (pairs, []) = text.as_chunks()
        && text.iter().fold(true, |all, &b| all & is_digit(b))
    {
        let value = |digit: u8| (digit & 15) + 9 * (digit >> 6);
        out.extend(pairs.iter().map(|&[high, low]| value(high) << 4 | value(low)));
        return Ok(());
    }
    let separator = |b: &u8| b.is_ascii_whitespace() || matches!(b, b':' | b',');
    let mut column = 0;
    for group in text.split(separator) {
        let digits = group.strip_prefix(b"0x").or(group.strip_prefix(b"0X")).unwrap_or(group);
        let start = out.len();
        out.resize(start + digits.len() / 2, 0);
        if hex::decode_to_slice(digits, &mut out[start..]).is_err() {
            return Err(ParseError::new(
                match digits.iter().position(|b| !b.is_ascii_hexdigit()) {
                    Some(at) => format!(
                        "character {} is not a hex digit",
                        column + group.len() - digits.len() + at + 1
                    ),
                    None => {
                        format!("an odd number of hex digits ({}) stands together", digits.len())
                    }
                },
            ));
        }
        column += group.len() + 1;
    }
    Ok(())
}

/// The bytes that `text` spells in hex, as [`parse_hex_into`] reads it.
pub fn parse_hex(text: &str) -> Result<Vec<u8>, ParseError> {
    let mut bytes = Vec::with_capacity(text.len() / 2);
    parse_hex_into(text.as_bytes(), &mut bytes)?;
    Ok(bytes)
}

/// Exactly `N` bytes of hex, wiped after use.
pub fn parse_hex_array<const N: usize>(
    text: &str,
) -> Result<zeroize::Zeroizing<[u8; N]>, ParseError> {
    let mut bytes = zeroize::Zeroizing::new(Vec::with_capacity(text.len() / 2));
    parse_hex_into(text.as_bytes(), &mut bytes)?;
    let array = bytes[..].try_into().map_err(|_| {
        ParseError::new(format!("expected {} hex digits, found {}", 2 * N, 2 * bytes.len()))
    })?;
    Ok(zeroize::Zeroizing::new(array))
}

/// Appends `bytes` in lower-case hex.
pub fn append_hex(bytes: &[u8], out: &mut Vec<u8>) {
    // Arithmetic in place of a table, so that the compiler can do many bytes at once.
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 };
    let start = out.len();
    out.resize(start + 2 * bytes.len(), 0);
    for (pair, byte) in out[start..].as_chunks_mut().0.iter_mut().zip(bytes) {
        *pair = [digit(byte >> 4), digit(byte & 15)];
    }
}

/// `bytes` in lower-case hex. For long values it is quicker than the `hex` crate.
pub fn to_hex(bytes: &[u8]) -> String {
    let mut text = Vec::new();
    append_hex(bytes, &mut text);
    String::from_utf8(text).expect("hex digits are ASCII")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hex() {
        for text in ["0aff", "0x0AFF", "0a ff", " 0a:ff\r\n", "0x0a, 0xff"] {
            assert_eq!(parse_hex(text), Ok(vec![0x0a, 0xff]));
        }
        let every_byte: Vec<u8> = (0..=255).collect();
        assert_eq!(to_hex(&every_byte), ::hex::encode(&every_byte));
        assert!(parse_hex("a:f").is_err());
        assert_eq!(parse_hex("00 0x1g").unwrap_err().to_string(), "character 7 is not a hex digit");
    }
}
