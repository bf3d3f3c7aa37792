//! `hors show`, and how every command describes a key.

use std::path::{Path, PathBuf};

use clap::Args;
use fgauth_core::duration::Span;
use fgauth_core::error::{Error, Result};
use serde_json::{Value, json};

use super::io::Stored;
use super::rounded;
use crate::cli::input::name;
use crate::cli::output::{Output, merged};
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
    let Signature { index, counter, .. } = signature;
    let prefix = hex::encode(signature.id_prefix);
    let record = json!({
        "type": "hors-signature",
        "file": path.to_string_lossy(),
        "id_prefix": prefix,
        "index": index,
        "counter": counter,
    });
    let text = format!(
        "{}: signature, not verified, by one-time key {index} of key {prefix}…",
        name(path)
    );
    out.result(&record, text)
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
        let about = json!({
            "type": "hors-key",
            "file": path.to_string_lossy(),
            "private": private.is_some(),
            "id": id,
            "keys": keys,
            "remaining": remaining,
            "valid_from": life.map(|(from, ..)| from),
            "valid_until": life.map(|(_, until, _)| until),
            "slot": life.map(|(.., slot)| slot),
            "signature_bytes": params.signature_bytes(),
            "public_file_bytes": header.public_bytes(),
        });
        out.record(&merged([about, params_fields(params)]))?;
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

fn label(params: &Params) -> &'static str {
    if params.is_insecure() { " (INSECURE)" } else { "" }
}

pub(super) fn labelled(params: &Params) -> String {
    format!("{params}{}", label(params))
}

/// Names one one-time key in a sentence.
pub(super) fn one_time_key(header: &Header, index: u32) -> String {
    let until = header.window(index).map(|window| format!(", valid until {}", window.end));
    format!("one-time key {index}{}{}", label(&header.params), until.unwrap_or_default())
}

/// The JSON fields that name a set.
pub(super) fn params_fields(params: &Params) -> Value {
    let ((p, bits), (classical, quantum)) = (params.p_and_bits(), Security::levels(params));
    let filter = p > 0;
    json!({
        "layout": if filter { "filter" } else { "table" },
        "t": params.t,
        "k": params.k,
        "l": params.l,
        "p": filter.then_some(p),
        "filter_bits": filter.then_some(bits),
        "hash_bits": (!filter).then_some(bits),
        "hash": params.hash,
        "security_bits": rounded(classical),
        "quantum_bits": rounded(quantum),
        "insecure": params.is_insecure(),
    })
}

/// The JSON fields that name one one-time key.
pub(super) fn use_fields(header: &Header, index: u32) -> Value {
    let window = header.window(index);
    json!({
        "id": hex::encode(header.id),
        "index": index,
        "valid_from": window.as_ref().map(|window| window.start),
        "valid_until": window.map(|window| window.end),
        "insecure": header.params.is_insecure(),
    })
}
