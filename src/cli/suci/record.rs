//! The `suci` record, which every command that meets a SUCI prints.

use serde::Serialize;

use crate::suci::{Scheme, Suci, Supi};

/// Where the SUCI was found, the fields that every command gives, and then the command's own.
#[derive(Serialize)]
#[serde(tag = "type", rename = "suci")]
pub(super) struct SuciRecord<'a, Place, More> {
    #[serde(flatten)]
    place: Place,
    suci: &'a str,
    supi: Option<String>,
    scheme: Option<&'static str>,
    scheme_id: u8,
    standard: bool,
    key_id: u8,
    #[serde(flatten)]
    more: More,
}

/// The place of an identifier: its line of stdin, or none for an argument.
#[derive(Serialize)]
pub(super) struct Line {
    pub line: Option<u64>,
}

impl<'a, Place, More> SuciRecord<'a, Place, More> {
    pub fn new(place: Place, suci: &Suci, text: &'a str, supi: Option<&Supi>, more: More) -> Self {
        let Suci { scheme_id, key_id, .. } = *suci;
        let (supi, scheme) = (supi.map(Supi::to_string), suci.scheme().map(Scheme::name));
        let standard = suci.scheme().is_some_and(Scheme::is_standard);
        Self { place, suci: text, supi, scheme, scheme_id, standard, key_id, more }
    }
}
