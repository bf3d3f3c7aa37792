//! `suci inspect`. It needs no private key, and never prints one.

use std::path::Path;

use base64::Engine;
use clap::Args;
use fgauth_core::error::{Error, Result};
use fgauth_core::nr::Plmn;
use serde::Serialize;

use super::failure::Failure;
use super::keys::KeyName;
use super::lines::{Answer, Outcome, Threads};
use super::record::{Line, SuciRecord};
use super::remarks::{Remark, Remarks};
use super::scheme_title;
use crate::cli::Context;
use crate::cli::output::{Output, Status};
use crate::host::files;
use crate::host::text::{json_text, printable};
use crate::suci::card::CalcInfo;
use crate::suci::{Form, Home, Key, KeyFile, PublicKey, Scheme, Suci};

/// The first bytes that a SUCI has in NAS, bare or wrapped.
const NAS_STARTS: [&str; 8] = ["01", "11", "21", "31", "00", "77", "7e", "a1"];

#[derive(Args)]
pub(in crate::cli) struct Inspect {
    /// A SUCI, a key, a key file, or EF.SUCI_Calc_Info in hex; `-` reads one SUCI a line from stdin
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
    #[serde(rename = "suci-match")]
    Match { files: [&'a str; 2], r#match: bool, scheme: Option<&'a str> },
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

/// A key in a file or on a card, with every public key that it may stand for.
struct Seen {
    label: String,
    publics: Vec<PublicKey>,
}

impl Inspect {
    pub fn run(self, Context { out, .. }: &mut Context) -> Result<()> {
        let json = out.json;
        let (mut keys, mut cards, mut remarks) = (Vec::new(), Vec::new(), Remarks::default());
        for (thing, position) in self.things.iter().zip(1..) {
            let numbered = thing.parse().ok().filter(|name: &KeyName| name.path.exists());
            let name = numbered.unwrap_or_else(|| KeyName::file(thing));
            let stored = || card_in(&fgauth_core::text::decode(&files::head(&name.path)).ok()?);
            let result = if let Some(card) = card_in(thing).or_else(stored) {
                explain_card(out, &card).map(|seen| cards.push(seen))
            } else if is_key(thing, &name) {
                name.read_and_warn(out).map_err(|error| list_hint(error, &name)).and_then(|file| {
                    if let [key] = &file.readings[..] {
                        remarks.make(out, Remark::on_key(Some(key.public().scheme()), 1));
                    }
                    explain_key(out, &name.label(), &file).map(|seen| keys.push(seen))
                })
            } else {
                let work = |text: &str, line| explain_suci(text, line, self.mnc_len, json);
                let result = self.threads.answer(out, std::slice::from_ref(thing), "SUCI", &work);
                match self.things.len() {
                    1 => result,
                    _ => result.map_err(|error| error.about(format_args!("argument {position}"))),
                }
            };
            out.carry_on(Path::new(&name.label()), result)?;
        }
        keys.extend(cards);
        match &keys[..] {
            [first, second] => compare(out, first, second),
            [_, _, _, ..] => {
                out.note("keys are compared when there are two");
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

/// A file that is no key may have been meant as a list.
fn list_hint(error: Error, name: &KeyName) -> Error {
    let text =
        name.path.is_file().then(|| files::read_text(&name.path, files::SMALL).ok()).flatten();
    if !text.is_some_and(|text| text.lines().any(|line| line.parse::<Suci>().is_ok())) {
        return error;
    }
    Error::input(format!("{} holds SUCIs, not a key", name.label()))
        .hint(format!("to read a list, write `- < {}`", name.path.display()))
}

fn card_in(text: &str) -> Option<CalcInfo> {
    CalcInfo::parse(&fgauth_core::hex::parse_hex(text).ok()?)
}

/// Whether an argument is meant as a key. What is neither gets the message that suits its looks.
fn is_key(text: &str, name: &KeyName) -> bool {
    if text == "-" {
        return false;
    }
    if name.path.exists() {
        return true;
    }
    let whole = |suci: Suci| suci.scheme() == Some(Scheme::Null) || suci.parts().is_ok();
    if text.parse().is_ok_and(whole) || Form::of(text) != Form::Nas {
        return false;
    }
    let digits = text.trim_start_matches("0x").to_lowercase();
    let starts_as_nas = NAS_STARTS.iter().any(|byte| digits.starts_with(byte));
    match name.inline() {
        Some(key) => !starts_as_nas || KeyFile::parse(key.as_bytes()).is_ok(),
        None => text.contains(['.', '/']) && !text.contains(['@', '+']),
    }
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

fn explain_key(out: &mut Output, label: &str, file: &KeyFile) -> Result<Seen> {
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
    sheet.print(out, &Record::KeyFile { file: label, encoding: &file.encoding, readings })?;
    let publics = file.readings.iter().map(Key::public).cloned().collect();
    Ok(Seen { label: label.into(), publics })
}

fn explain_card(out: &mut Output, card: &CalcInfo) -> Result<Seen> {
    let mut sheet = Sheet::default();
    sheet.row("card file", Some("EF.SUCI_Calc_Info"));
    let (mut choices, mut publics) = (Vec::new(), Vec::new());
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
        keys.push(CardKey { key_id: *id, public: hex::encode(key) });
    }
    sheet.print(out, &Record::Card { schemes: choices, keys })?;
    Ok(Seen { label: "the card".into(), publics })
}

fn compare(out: &mut Output, first: &Seen, second: &Seen) -> Result<()> {
    let common: Vec<_> = first.publics.iter().filter(|key| second.publics.contains(key)).collect();
    // The same bare bytes twice match under every reading, which tells nothing of the scheme.
    let scheme = if let [key] = common[..] { Some(key.scheme()) } else { None };
    let files = [&*first.label, &second.label];
    let record =
        Record::Match { files, r#match: !common.is_empty(), scheme: scheme.map(Scheme::name) };
    let verdict = match scheme {
        Some(scheme) => format!("match, as {scheme}"),
        None if common.is_empty() => "do not match".into(),
        None => "match".into(),
    };
    if common.is_empty() {
        out.raise(Status::No);
    }
    out.result(&record, format_args!("{} and {} {verdict}", files[0], files[1]))
}
