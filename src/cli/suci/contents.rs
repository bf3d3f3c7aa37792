//! Tells what an argument of `suci inspect` holds.

use std::path::Path;

use fgauth_core::error::{Error, Result};
use fgauth_core::text::decode_lossy;
use zeroize::Zeroizing;

use super::keys::KeyName;
use super::{cards, configs, log};
use crate::cli::input;
use crate::host::files;
use crate::host::source::{MAX_LINE, Next, Source};
use crate::suci::{Form, KeyFile, Scheme, Suci};

/// The first bytes that a SUCI has in NAS, bare or wrapped.
const NAS_STARTS: [&str; 8] = ["01", "11", "21", "31", "00", "77", "7e", "a1"];

/// How the lines start that may stand above an export: comments, YAML's mark and Markdown's.
const PREAMBLE: [&str; 5] = ["#", "//", "---\n", "---\r", "```"];

pub(super) enum Contents {
    /// A key file, a config or a card's file.
    Keys(Zeroizing<Vec<u8>>),
    /// With stdin, if they are to be read from it.
    Sucis(Option<Source>),
}

impl Contents {
    pub fn of(thing: &str, name: &KeyName, is_text: bool) -> Result<Self> {
        if thing == "-" {
            let source = input::open(&name.path)?;
            return Self::of_stdin(source)
                .map_err(|cause| Error::io("read", Path::new("stdin"), &cause));
        }
        if is_text {
            return Ok(Self::Keys(thing.as_bytes().to_vec().into()));
        }
        if is_key(thing, name) { name.bytes().map(Self::Keys) } else { Ok(Self::Sucis(None)) }
    }

    /// Goes by the first line that is neither blank nor a comment, and waits for no other.
    fn of_stdin(mut source: Source) -> std::io::Result<Self> {
        source.decode_text()?;
        let mut ended = false;
        loop {
            let (text, length) = (decode_lossy(source.buffered()), source.buffered().len());
            let mut lines = text
                .split_inclusive(['\n', '\r'])
                .filter(|line| ended || line.ends_with(['\n', '\r']));
            let first = lines.find(|line| {
                !line.trim().is_empty() && !PREAMBLE.iter().any(|start| line.starts_with(start))
            });
            if first.is_some_and(|line| line.starts_with("-----BEGIN ") || is_export(line)) {
                break;
            }
            if first.is_some() || ended || length > MAX_LINE {
                return Ok(Self::Sucis(Some(source)));
            }
            ended = source.need(length + 1)? == Next::End;
        }
        while source.need(source.buffered().len() + 1)? != Next::End {
            if source.buffered().len() as u64 > files::SMALL {
                return Err(std::io::Error::other(format!(
                    "it is over {} MiB",
                    files::SMALL >> 20
                )));
            }
        }
        Ok(Self::Keys(source.buffered().to_vec().into()))
    }
}

/// Whether `text` is a config or a card's file, or the first line of one.
pub(super) fn is_export(text: &str) -> bool {
    configs::is_config(text) || cards::is_json(text) || matches!(cards::parse(text), Ok(Some(_)))
}

/// Whether an argument is meant as a key. What is neither gets the message that suits its looks.
fn is_key(text: &str, name: &KeyName) -> bool {
    if name.path.exists() {
        return true;
    }
    let digits = text.trim_start_matches("0x").to_lowercase();
    let starts_as_nas = NAS_STARTS.iter().any(|byte| digits.starts_with(byte));
    let parses = name.inline().is_some_and(|key| KeyFile::parse(key.as_bytes()).is_ok());
    // A key that starts as a reserved SUPI format does is no SUCI.
    if parses && !starts_as_nas {
        return true;
    }
    let whole = |suci: Suci| suci.scheme() == Some(Scheme::Null) || suci.parts().is_ok();
    if text.parse().is_ok_and(whole) || !log::sucis(text).is_empty() || Form::of(text) != Form::Nas
    {
        return false;
    }
    match name.inline() {
        Some(_) => !starts_as_nas || parses,
        None => text.contains(['.', '/']) && !text.contains(['@', '+']),
    }
}
