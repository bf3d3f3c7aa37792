//! `suci inspect`. It needs no private key, and never prints one.

use std::path::Path;

use base64::Engine;
use clap::Args;
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::Plmn;
use fgauth_core::text::decode_lossy;
use serde::Serialize;

use super::compare::{Seen, compare};
use super::contents::{Contents, is_export};
use super::failure::Failure;
use super::keys::KeyName;
use super::lines::{Answer, Outcome, Sought, Threads};
use super::listed::Listed;
use super::record::{Line, SuciRecord};
use super::remarks::{Remark, Remarks};
use super::{cards, log, scheme_title};
use crate::cli::Context;
use crate::cli::output::Output;
use crate::host::source::Source;
use crate::host::text::{json_text, printable};
use crate::suci::card::CalcInfo;
use crate::suci::{Form, Home, Key, KeyFile, PublicKey, Scheme, Suci};

#[derive(Args)]
pub(in crate::cli) struct Inspect {
    /// A SUCI, a key, a key file, or whatever `export` writes; `-` reads an export, or one SUCI a line
    #[arg(required = true, value_name = "SUCI_OR_KEY")]
    things: Vec<String>,
    /// How many digits the MNC has, where a NAI's realm leaves that open
    #[arg(long, value_name = "2|3", value_parser = super::parse_mnc_len)]
    mnc_len: Option<u8>,
    #[command(flatten)]
    threads: Threads,
}

/// Labelled lines, of which those with no value are left out.
#[derive(Default)]
struct Sheet(String);

impl Sheet {
    fn row<T: std::fmt::Display>(&mut self, label: &str, value: Option<T>) {
        let value = value.map(|value| value.to_string());
        self.0.extend(value.map(|value| format!("{label:15}{}\n", printable(&value))));
    }

    /// Prints `record` under `--json`, else the lines and an empty one.
    fn print(self, out: &mut Output, record: &Record<'_>) -> Result<()> {
        if out.json { out.record(record) } else { out.raw((self.0 + "\n").as_bytes()) }
    }
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum Record<'a> {
    #[serde(rename = "suci-key-file")]
    KeyFile { file: &'a str, encoding: &'a str, readings: Vec<Reading> },
    #[serde(rename = "suci-card")]
    Card { schemes: Vec<Choice>, keys: Vec<CardKey> },
}

/// What `inspect` adds to a `suci` record.
#[derive(Serialize)]
struct Fields<'a> {
    form: &'a str,
    supi_type: u8,
    plmn: Option<&'a Plmn>,
    realm: Option<&'a str>,
    routing: String,
    ephemeral: Option<String>,
    ciphertext: Option<String>,
    tag: Option<String>,
    sbi: Option<String>,
    nai: Option<String>,
    nas: Option<String>,
    nid: Option<&'a str>,
}

#[derive(Serialize)]
struct Reading {
    kind: String,
    scheme: &'static str,
    standard: bool,
    private: bool,
    public: Option<String>,
    public_uncompressed: Option<String>,
    sample: bool,
}

#[derive(Serialize)]
struct Choice {
    scheme_id: u8,
    key_index: u8,
    key_id: Option<u8>,
}

#[derive(Serialize)]
struct CardKey {
    key_id: u8,
    public: String,
}

fn private_readings(file: &KeyFile) -> impl Iterator<Item = PublicKey> {
    file.readings.iter().filter(|key| key.is_private()).map(|key| key.public().clone())
}

impl Inspect {
    pub fn run(self, Context { out, .. }: &mut Context) -> Result<()> {
        let (mut seen, mut remarks) = (Vec::new(), Remarks::default());
        for (thing, position) in self.things.iter().zip(1..) {
            let numbered = thing.parse().ok().filter(|name: &KeyName| name.path.exists());
            let mut name = numbered.unwrap_or_else(|| KeyName::file(thing));
            // An export that is the argument itself may hold a private key, so it is not quoted.
            let is_text = !name.path.exists() && is_export(thing);
            if is_text {
                name.path = "the argument".into();
            }
            let result = match Contents::of(thing, &name, is_text) {
                Ok(Contents::Keys(bytes)) => {
                    explain_keys(out, &name, &bytes, &mut remarks).map(|keys| seen.push(keys))
                }
                Ok(Contents::Sucis(stdin)) => {
                    let result = self.explain_sucis(out, thing, stdin);
                    match self.things.len() {
                        1 => result,
                        _ => {
                            result.map_err(|error| error.about(format_args!("argument {position}")))
                        }
                    }
                }
                Err(error) => Err(error),
            };
            out.carry_on(Path::new(&name.label()), result)?;
        }
        seen.sort_by_key(|seen: &Seen| seen.is_card);
        match &seen[..] {
            [first, second] => compare(out, first, second),
            [_, _, _, ..] => {
                out.note("keys are compared when there are two");
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn explain_sucis(&self, out: &mut Output, thing: &str, stdin: Option<Source>) -> Result<()> {
        let json = out.json;
        let work = |text: &str, line| explain_suci(text, line, self.mnc_len, json);
        self.threads.answer(out, &[thing.into()], Sought::Suci, stdin, &work)
    }
}

fn explain_keys(
    out: &mut Output,
    name: &KeyName,
    bytes: &[u8],
    remarks: &mut Remarks,
) -> Result<Seen> {
    let text = decode_lossy(bytes);
    // A key in binary may start as JSON does.
    let is_key =
        name.kind.is_some() || str::from_utf8(bytes).is_err() && KeyFile::parse(bytes).is_ok();
    if !is_key && let Some(card) = cards::parse(&text).map_err(|error| error.about(name.label()))? {
        return explain_card(out, &card);
    }
    let mut seen = Seen { label: name.label(), ..Seen::default() };
    for Listed { label, file, misplaced, .. } in
        name.list(bytes, out).map_err(|error| list_hint(error, name, &text))?
    {
        if misplaced {
            out.warn(format_args!("{label} is not a valid public key"));
            seen.misplaced.extend(private_readings(&file));
            continue;
        }
        if let [key] = &file.readings[..] {
            remarks.make(out, Remark::on_key(Some(key.public().scheme()), 1));
        }
        explain_key(out, &label, &file)?;
        let publics = file.readings.iter().filter(|key| !key.is_private());
        seen.publics.extend(publics.map(Key::public).cloned());
        seen.privates.extend(private_readings(&file));
        seen.is_unnamed |= file.bare && name.kind.is_none();
    }
    Ok(seen)
}

/// A file that is no key may have been meant as a list, or be a log.
fn list_hint(error: Error, name: &KeyName, text: &str) -> Error {
    let has_suci = |line: &str| line.parse::<Suci>().is_ok() || !log::sucis(line).is_empty();
    if !name.path.is_file() || !text.lines().any(has_suci) {
        return error;
    }
    Error::input(format!("{} holds SUCIs, not a key", name.label()))
        .hint(format!("to read a list, write `- < {}`", name.path.display()))
}

fn explain_suci(text: &str, line: Option<u64>, mnc_len: Option<u8>, json: bool) -> Outcome {
    let suci = text.parse::<Suci>().map_err(Failure::suci)?.with_mnc_len(mnc_len);
    let (supi, parts) = (suci.exposed().ok(), suci.parts());
    let mut remarks = Remark::on(&suci, supi.as_ref());
    let fault = match &parts {
        Err(crate::suci::Error::Malformed(why)) => Some(why),
        _ => None,
    };
    remarks.extend(fault.map(|_| Remark::CutShort));
    remarks.extend(matches!(suci.home, Home::Padded(_)).then_some(Remark::OpenMncLength));
    remarks.extend(Remark::on_mnc_len(&suci, mnc_len));
    remarks.extend(suci.sample_publisher().map(Remark::Sample));
    let parts = parts.as_ref().ok();
    let fields = Fields {
        form: Form::of(text.trim()).name(),
        supi_type: suci.home.supi_type(),
        plmn: if let Home::Plmn(plmn) = &suci.home { Some(plmn) } else { None },
        realm: if let Home::Realm(_, realm) = &suci.home { Some(realm) } else { None },
        routing: suci.routing.to_string(),
        ephemeral: parts.map(|parts| hex::encode(parts.ephemeral)),
        ciphertext: parts.map(|parts| hex::encode(parts.ciphertext)),
        tag: parts.map(|parts| hex::encode(parts.tag)),
        sbi: suci.to_text(Form::Sbi).ok(),
        nai: suci.to_text(Form::Nai).ok(),
        nas: suci.to_text(Form::Nas).ok(),
        nid: suci.nid.as_deref(),
    };
    if json {
        let text = super::usual_text(&suci);
        let record = SuciRecord::new(Line { line }, &suci, &text, supi.as_ref(), fields);
        return Ok(Answer { text: json_text(&record), remarks });
    }
    let mut sheet = Sheet::default();
    let kind = suci.home.type_name().unwrap_or("unassigned").to_uppercase();
    sheet.row("SUPI type", Some(format!("{} ({kind})", suci.home.supi_type())));
    sheet.row("home network", Some(&suci.home));
    sheet.row("NID", fields.nid);
    sheet.row("routing", Some(suci.routing));
    sheet.row("scheme", Some(format!("{} ({})", suci.scheme_id, scheme_title(suci.scheme_id))));
    sheet.row("key id", Some(suci.key_id));
    sheet.row("SUPI", supi.map(|supi| format!("{supi}, in the clear")));
    sheet.row("ephemeral", fields.ephemeral);
    sheet.row("ciphertext", fields.ciphertext);
    sheet.row("tag", fields.tag);
    sheet.row("fault", fault);
    sheet.row("as SBI", fields.sbi);
    sheet.row("as NAI", fields.nai);
    sheet.row("as NAS", fields.nas);
    Ok(Answer { text: sheet.0, remarks })
}

fn explain_key(out: &mut Output, label: &str, file: &KeyFile) -> Result<()> {
    let mut sheet = Sheet::default();
    sheet.row("key", Some(label));
    sheet.row("encoding", Some(&file.encoding));
    let several = file.readings.len() > 1;
    let mut readings = Vec::new();
    for key in &file.readings {
        let scheme = key.public().scheme();
        // Bytes that may be a private key are not printed as the public key that they may also be.
        let public = (key.is_private() || !several).then(|| key.public());
        let bytes = public.map(PublicKey::to_bytes);
        let base64 =
            bytes.as_ref().map(|bytes| base64::engine::general_purpose::STANDARD.encode(bytes));
        let uncompressed =
            public.filter(|_| scheme == Scheme::B).map(|key| hex::encode(key.to_uncompressed()));
        let half = if key.is_private() { "private" } else { "public" };
        sheet.row(
            if several { "it may be" } else { "it is" },
            Some(format!("a {scheme} {half} key ({})", key.kind())),
        );
        sheet.row("  public", bytes.as_ref().map(hex::encode));
        sheet.row("  uncompressed", uncompressed.as_ref());
        sheet.row("  in base64", base64.filter(|_| scheme.is_standard()));
        readings.push(Reading {
            kind: key.kind(),
            scheme: scheme.name(),
            standard: scheme.is_standard(),
            private: key.is_private(),
            public: bytes.map(hex::encode),
            public_uncompressed: uncompressed,
            sample: key.public().publisher().is_some(),
        });
    }
    sheet.row("it is not", file.invalid_as_public.then_some("a valid Profile A public key"));
    sheet.print(out, &Record::KeyFile { file: label, encoding: &file.encoding, readings })
}

fn explain_card(out: &mut Output, card: &CalcInfo) -> Result<Seen> {
    let mut sheet = Sheet::default();
    sheet.row("card file", Some("EF.SUCI_Calc_Info"));
    if card.schemes.is_empty() {
        sheet.row("it is", Some("empty"));
        out.warn("the card file is empty, so the UE uses the null scheme unless its card conceals");
    }
    let (mut choices, mut publics, mut misplaced) = (Vec::new(), Vec::new(), Vec::new());
    for (position, &[scheme_id, index]) in card.schemes.iter().enumerate() {
        let entry = usize::from(index).checked_sub(1).and_then(|at| card.keys.get(at));
        let title = scheme_title(scheme_id);
        if let Some(scheme) = Scheme::from_id(scheme_id).filter(|scheme| *scheme != Scheme::Null) {
            match entry.map(|(id, key)| (id, PublicKey::parse(hex::encode(key).as_bytes(), scheme)))
            {
                Some((id, Ok(key))) => {
                    if let Some(publisher) = key.publisher() {
                        out.warn(format_args!(
                            "the card's key {id} is a published sample key, from {publisher}"
                        ));
                    }
                    publics.push(key);
                }
                Some((id, Err(_))) => {
                    out.warn(format_args!("the card's key {id} is not a valid {title} public key"))
                }
                None => out.warn(format_args!(
                    "{title} has key index {index}, and the card has no such key; the index is a \
                     position from 1, not a key id"
                )),
            }
        }
        let key_id = entry.map(|(id, _)| *id);
        let with = key_id.map_or(String::new(), |id| format!(", key id {id}"));
        sheet.row(&format!("choice {}", position + 1), Some(title + &with));
        choices.push(Choice { scheme_id, key_index: index, key_id });
    }
    let mut keys = Vec::new();
    for (id, key) in &card.keys {
        sheet.row(&format!("key id {id}"), Some(hex::encode(key)));
        if let Ok(file) = KeyFile::parse(hex::encode(key).as_bytes()) {
            misplaced.extend(private_readings(&file));
        }
        keys.push(CardKey { key_id: *id, public: hex::encode(key) });
    }
    sheet.print(out, &Record::Card { schemes: choices, keys })?;
    Ok(Seen { label: "the card".into(), is_card: true, publics, misplaced, ..Seen::default() })
}
