//! Names an input that is no capture.

use fgauth_core::error::{Error, Result};

use super::hexlines;
use crate::host::paste;

/// Formats that we do not read, by magic number, and the tool that turns them into one we do.
const FOREIGN: [(&[u8], &str, &str); 6] = [
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", "pipe it through zstdcat"),
    (b"\xfd7zXZ", "compressed with xz", "pipe it through xzcat"),
    (b"BZh", "compressed with bzip2", "pipe it through bzcat"),
    (b"\x04\x22\x4d\x18", "compressed with lz4", "pipe it through lz4cat"),
    (b"PK\x03\x04", "a zip archive", "unpack it first"),
    (b"SQLite format 3", "an SQLite database", "give a pcap or pcapng file, or lines of hex"),
];

/// Whether `head` starts one of those formats.
pub(super) fn has_magic(head: &[u8]) -> bool {
    FOREIGN.iter().any(|(magic, ..)| head.starts_with(magic)) || is_tar(head)
}

fn is_tar(head: &[u8]) -> bool {
    head.get(257..262) == Some(b"ustar")
}

pub(super) fn is_binary(head: &[u8]) -> bool {
    head.iter().take(256).any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
}

/// Names what a stream is, if its first bytes show that it is not lines of hex.
pub(super) fn refuse(head: &[u8]) -> Result<()> {
    let head = &head[..head.len().min(1 << 14)];
    if let Some((_, what, hint)) = FOREIGN.iter().find(|(magic, ..)| head.starts_with(magic)) {
        return Err(Error::input(format!("it is {what}, not a capture")).hint(hint));
    }
    if let Some(kind) = fgauth_core::document::declared(&String::from_utf8_lossy(head)) {
        return Err(Error::input(format!("it is an fgauth `{kind}` file, not a capture"))
            .hint("check the order of the arguments"));
    }
    let binary = is_binary(head);
    if binary && is_tar(head) {
        return Err(Error::input("it is a tar archive, not a capture").hint("unpack it first"));
    }
    let (mut hex, mut prose, mut bytes) = (0, 0, Vec::new());
    for line in head.split(|byte| b"\r\n".contains(byte)) {
        prose += usize::from(hexlines::parse(line, &mut bytes).is_err());
        hex += usize::from(paste::holds_hex(line));
    }
    let mut lines = head.split(|byte| b"\r\n".contains(byte));
    if !binary && hex == 0 && prose > 2 && lines.any(crate::host::text::has_columns) {
        return Err(Error::input("it is a table with several columns, not lines of hex")
            .hint("keep the column of messages alone, as with `cut -d, -f1`"));
    }
    if paste::is_openssl_text(head) {
        return Err(Error::input("it is a key as `openssl pkey -text` prints it, not a capture")
            .hint("check the order of the arguments"));
    }
    if let Some(cause) = paste::lines(head).next().and_then(paste::named)
        && !binary
        && hex == 0
        && prose > 2
    {
        return Err(Error::input(cause).hint("give one message a line, in hex"));
    }
    if binary || (hex == 0 && prose > 2) {
        let hint = "convert a capture with `editcap -F pcapng` and the log of a modem that is \
                    not Qualcomm's with SCAT; text has one message in hex a line";
        return Err(Error::input(
            "it is not pcap, pcapng or lines of hex, nor a Qualcomm diag log",
        )
        .hint(hint));
    }
    Ok(())
}
