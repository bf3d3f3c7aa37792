//! EF.SUCI_Calc_Info as text: in hex, or as the JSON that pySim reads and prints.

use fgauth_core::error::{Error, Result};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::host::paste;
use crate::host::text::json_text;
use crate::suci::card::CalcInfo;

/// A file of `ff` alone is a card's, unless it has the length of a key on a curve.
const KEY_BYTES: usize = 32;

#[derive(Serialize, Deserialize)]
struct Pysim {
    prot_scheme_id_list: Vec<Choice>,
    hnet_pubkey_list: Option<Vec<Key>>,
}

#[derive(Serialize, Deserialize)]
struct Choice {
    priority: usize,
    identifier: u8,
    key_index: u8,
}

#[derive(Serialize, Deserialize)]
struct Key {
    hnet_pubkey_identifier: u8,
    hnet_pubkey: String,
}

/// The part of `export --json` that holds the card's file.
#[derive(Deserialize)]
struct Exported {
    ef_suci_calc_info: String,
}

pub(super) fn to_pysim(card: &CalcInfo) -> String {
    let (mut choices, mut keys) = (Vec::new(), Vec::new());
    for (priority, &[identifier, key_index]) in card.schemes.iter().enumerate() {
        choices.push(Choice { priority, identifier, key_index });
    }
    for (id, key) in &card.keys {
        keys.push(Key { hnet_pubkey_identifier: *id, hnet_pubkey: hex::encode(key) });
    }
    json_text(&Pysim { prot_scheme_id_list: choices, hnet_pubkey_list: Some(keys) }) + "\n"
}

/// Whether `text` is JSON for a card, or its first line. A line of a log may be JSON too.
pub(super) fn is_json(text: &str) -> bool {
    let text = Zeroizing::new(text.to_ascii_lowercase());
    let Some(rest) = text.trim().strip_prefix('{') else { return false };
    rest.is_empty()
        || ["prot_scheme_id_list", "hnet_pubkey_list"].iter().any(|name| rest.contains(name))
}

/// The card's file in `text`, or `None` if that is meant as something else.
pub(super) fn parse(text: &str) -> Result<Option<CalcInfo>> {
    if !text.trim_start().starts_with('{') || super::configs::is_config(text) {
        return Ok(from_hex(text));
    }
    // Its names are in lower case, and its values are numbers and hex.
    let text = &Zeroizing::new(text.to_ascii_lowercase());
    if let Ok(Exported { ef_suci_calc_info }) = serde_json::from_str(text) {
        return from_hex(&ef_suci_calc_info)
            .map(Some)
            .ok_or_else(|| not_a_card("its hex is damaged"));
    }
    let mut file: Pysim = serde_json::from_str(text).map_err(|why| {
        // Other messages of the parser quote a value, which may be a key.
        match why.to_string() {
            message if !why.is_data() || message.starts_with("missing field") => {
                not_a_card(&message)
            }
            _ => not_a_card(&format!(
                "the value at line {} column {} is wrong",
                why.line(),
                why.column()
            )),
        }
    })?;
    file.prot_scheme_id_list.sort_by_key(|choice| choice.priority);
    let mut card = CalcInfo::default();
    for Choice { identifier, key_index, .. } in file.prot_scheme_id_list {
        card.schemes.push([identifier, key_index]);
    }
    for Key { hnet_pubkey_identifier: id, hnet_pubkey } in file.hnet_pubkey_list.unwrap_or_default()
    {
        let key =
            paste::bytes(&hnet_pubkey).map_err(|why| not_a_card(&format!("key {id}: {why}")))?;
        card.keys.push((id, key));
    }
    Ok(Some(card))
}

fn not_a_card(why: &str) -> Error {
    Error::input(format!("it starts as JSON, but is not pySim's for EF.SUCI_Calc_Info: {why}"))
        .hint("give what `read_binary_decoded` prints, or the file's bytes in hex")
}

fn from_hex(text: &str) -> Option<CalcInfo> {
    let mut bytes = Zeroizing::new(Vec::with_capacity(text.len() / 2));
    paste::value(text.as_bytes(), &mut bytes).ok()?;
    if ![0, KEY_BYTES].contains(&bytes.len()) && bytes.iter().all(|&byte| byte == 0xff) {
        return Some(CalcInfo::default());
    }
    CalcInfo::parse(&bytes)
}
