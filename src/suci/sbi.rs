//! The form that the service-based interfaces carry (TS 29.503 Annex C, TS 29.571 §5.3.2).

use fgauth_core::hex::to_hex;

use super::digits::decimal;
use super::identity::from_hex;
use super::supi::{Home, after};
use super::{Result, Suci, malformed};

/// The longest domain name, which bounds the search for the realm's end.
const MAX_REALM: usize = 253;

pub(super) fn parse(text: &str) -> Result<Suci> {
    let (supi_type, rest) = after(text, "suci-")
        .and_then(|rest| rest.split_once('-'))
        .and_then(|(digit, rest)| Some((decimal(digit).filter(|&value| value < 8)?, rest)))
        .ok_or_else(|| malformed("`suci-` is not followed by a SUPI type from 0 to 7"))?;
    if supi_type == 0 {
        let [mcc, mnc, rest] = fields(rest).ok_or_else(too_few_fields)?;
        return parse_tail(Home::Plmn(Home::plmn(mcc, mnc)?), rest);
    }
    // The realm and the username may both hold hyphens, so any hyphen may be the realm's end.
    let mut readings =
        rest.match_indices('-').take_while(|(at, _)| *at <= MAX_REALM).filter_map(|(at, _)| {
            let tail = &rest[at + 1..];
            let [routing, scheme, key_id, _] = fields(tail)?;
            let fits =
                routing.parse::<super::Routing>().is_ok() && (scheme != "0" || key_id == "0");
            fits.then(|| parse_tail(Home::realm(supi_type, &rest[..at])?, tail))
        });
    let mut found = readings.next().ok_or_else(too_few_fields)?;
    for reading in readings {
        match (&found, &reading) {
            (Ok(first), Ok(second)) => {
                return Err(malformed(format!(
                    "it is ambiguous: the realm may be {} or {}; give it in NAI form",
                    first.home, second.home
                )));
            }
            (Err(_), _) => found = reading,
            (Ok(_), Err(_)) => {}
        }
    }
    found
}

fn too_few_fields() -> super::Error {
    malformed(
        "its fields do not fit suci-0-MCC-MNC-ROUTING-SCHEME-KEYID-OUTPUT \
         or suci-TYPE-REALM-ROUTING-SCHEME-KEYID-OUTPUT",
    )
}

/// `N` fields, of which the last keeps its hyphens.
fn fields<const N: usize>(text: &str) -> Option<[&str; N]> {
    let mut parts = text.splitn(N, '-');
    let mut fields = [""; N];
    for field in &mut fields {
        *field = parts.next()?;
    }
    Some(fields)
}

/// Reads `ROUTING-SCHEME-KEYID-OUTPUT`.
fn parse_tail(home: Home, tail: &str) -> Result<Suci> {
    let [routing, scheme, key_id, output] = fields(tail).ok_or_else(too_few_fields)?;
    let routing = routing.parse()?;
    let scheme_id = u8::from_str_radix(scheme, 16).ok().filter(|_| scheme.len() == 1);
    let scheme_id =
        scheme_id.ok_or_else(|| malformed("its scheme is not one hex digit (12 is written c)"))?;
    let key_id = parse_key_id(key_id)?;
    if scheme_id == 0 {
        return Suci::in_clear(home, routing, key_id, output);
    }
    let output = from_hex("scheme output", output)?;
    Ok(Suci { home, routing, scheme_id, key_id, output, nid: None })
}

pub(super) fn parse_key_id(text: &str) -> Result<u8> {
    decimal(text).ok_or_else(|| malformed("its key id is not a decimal number from 0 to 255"))
}

pub(super) fn write(suci: &Suci) -> Result<String> {
    let Suci { home, routing, scheme_id, key_id, output, .. } = suci;
    if let Home::Padded(_) = home {
        return Err(home.unknown_mnc_length());
    }
    let output = suci.clear_user().unwrap_or_else(|| to_hex(output));
    let text =
        format!("suci-{}-{home}-{routing}-{scheme_id:x}-{key_id}-{output}", home.supi_type());
    if home.supi_type() != 0 && parse(&text).as_ref() != Ok(suci) {
        return Err(malformed(
            "the SBI form would not show where its realm ends; use the NAI form",
        ));
    }
    Ok(text)
}
