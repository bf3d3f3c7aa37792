//! `hors show`, and how every command describes a key.

use std::path::{Path, PathBuf};

use clap::Args;
use fgauth_core::duration::Span;
use fgauth_core::error::{Error, Result};

use super::io::Stored;
use super::record::{Record, Set};
use crate::cli::input::name;
use crate::cli::output::Output;
use crate::cli::table::Table;
use crate::hors::security::Security;
use crate::hors::{Header, Kind, Params, PrivateKey, Signature};
use crate::host::text::counted;

#[derive(Args)]
pub(in crate::cli) struct Options {
    /// Private keys, public keys or signatures
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Options {
    pub fn run(self, out: &mut Output) -> Result<()> {
        self.files.iter().try_for_each(|path| {
            let result = show(out, path);
            out.carry_on(path, result)
        })
    }
}

fn show(out: &mut Output, path: &Path) -> Result<()> {
    let file = Stored::open(path)?;
    match Kind::of(&file.start) {
        Some(Kind::PrivateKey) => {
            let key = file.private_key()?;
            print_key(out, path, &key.header, Some(&key))
        }
        Some(Kind::PublicKey) => print_key(out, path, &file.header()?, None),
        Some(Kind::Signature) => print_signature(out, path, &file.signature()?),
        None => Err(Error::input(format!("{} is not a HORS key or signature", name(path)))
            .hint("`fgauth hors keygen` and `fgauth hors sign` make them")),
    }
}

fn print_signature(out: &mut Output, path: &Path, signature: &Signature) -> Result<()> {
    let Signature { index, counter, .. } = *signature;
    let (name, id_prefix) = (name(path), &hex::encode(signature.id_prefix));
    out.result(
        &Record::Signature { file: &path.to_string_lossy(), id_prefix, index, counter },
        format!("{name}: signature, not verified, by one-time key {index} of key {id_prefix}…"),
    )
}

/// Describes a public key, or with `private` a private key.
pub(super) fn print_key(
    out: &mut Output,
    path: &Path,
    header: &Header,
    private: Option<&PrivateKey>,
) -> Result<()> {
    let Header { params, keys, schedule, .. } = header;
    let (id, remaining) = (hex::encode(header.id), private.map(PrivateKey::remaining));
    let life = schedule.map(|s| (s.window(0).start, s.window(keys - 1).end, Span(s.slot)));
    if out.json {
        out.record(&Record::Key {
            file: &path.to_string_lossy(),
            private: private.is_some(),
            id: &id,
            keys: *keys,
            remaining,
            valid_from: life.map(|(from, ..)| from),
            valid_until: life.map(|(_, until, _)| until),
            slot: life.map(|(.., slot)| slot),
            signature_bytes: params.signature_bytes(),
            public_file_bytes: header.public_bytes(),
            set: Set::of(params),
        })?;
    } else {
        let kind = if private.is_some() { Kind::PrivateKey } else { Kind::PublicKey };
        out.line(format_args!("{}: {} {id}", path.display(), kind.name()))?;
        let mut table = Table::default();
        let mut row = |name: &str, value: String| table.row([format!("  {name}"), value]);
        row("set", labelled(params));
        let (classical, quantum) = Security::levels(params);
        row(
            "security",
            format!("at most {classical:.1} bits, or {quantum:.1} against Grover's search"),
        );
        let unspent = remaining.map_or(String::new(), |count| format!(", {count} unspent"));
        row("holds", counted(*keys, "one-time key") + &unspent);
        if let Some((from, until, slot)) = life {
            row("windows", format!("{slot} each, from {from} until {until}"));
        }
        let (public, signature) = (header.public_bytes(), params.signature_bytes());
        row("sizes", format!("public key {public} bytes, signature {signature} bytes"));
        table.print(out)?;
    }
    warn_if_insecure(out, path, params);
    Ok(())
}

pub(super) fn warn_if_insecure(out: &mut Output, key: &Path, params: &Params) {
    if let Some(weakness) = params.weakness() {
        out.warn(format_args!("{} is INSECURE: {weakness}", key.display()));
    }
}

pub(super) fn label(insecure: bool) -> &'static str {
    if insecure { " (INSECURE)" } else { "" }
}

pub(super) fn labelled(params: &Params) -> String {
    format!("{params}{}", label(params.is_insecure()))
}
