//! The 5GS mobile identity (TS 24.501 §9.11.3.4), and the NAS messages that carry a SUCI in one.

use super::supi::{self, Home};
use super::{Result, Routing, Suci, digits, malformed, nai, tlv};
use crate::nas::{self, CutShort, MOBILE_IDENTITY, MOBILITY, Message, Protected};

/// The tag around a card's answer to GET IDENTITY.
const CARD_ANSWER: u8 = 0xa1;

/// By type of identity.
const IDENTITIES: [&str; 8] = [
    "no identity",
    "a SUCI",
    "a 5G-GUTI",
    "an IMEI",
    "a 5G-S-TMSI",
    "an IMEISV",
    "a MAC address",
    "an EUI-64",
];
/// Turns a SUPI format into a SUPI type and back: the two number GCI and GLI differently.
const SWAPPED: [u8; 4] = [0, 1, 3, 2];

/// What a NAS message has by way of a SUCI.
pub(crate) enum Found {
    Suci(Suci),
    /// Another type of identity, by name.
    Other(&'static str),
    Ciphered,
    Nothing,
}

pub(super) fn parse(bytes: &[u8]) -> Result<Suci> {
    let found = match bytes {
        [MOBILITY, ..] => find(bytes)?,
        [MOBILE_IDENTITY, rest @ ..] => identity_with_length(rest)?,
        // A length, since no identity starts with a zero byte.
        [0, ..] => identity_with_length(bytes)?,
        [CARD_ANSWER, ..] => match tlv::split(bytes) {
            Some((_, value, [] | [0x90, 0])) => identity(value)?,
            _ => {
                return Err(malformed(
                    "it starts as a card's answer does, but its length is wrong",
                ));
            }
        },
        _ => identity(bytes)?,
    };
    match found {
        Found::Suci(suci) => Ok(suci),
        Found::Other(name) => Err(malformed(format!("as NAS it holds {name}, not a SUCI"))),
        Found::Ciphered => Err(malformed("it is a ciphered NAS message")),
        Found::Nothing => Err(malformed(
            "it is a NAS message with no SUCI; give a Registration Request or an Identity Response",
        )),
    }
}

/// Looks in a message from the UE. One that is ciphered with the null algorithm is read too.
pub(crate) fn find(message: &[u8]) -> Result<Found> {
    let plain = match Protected::of(message).map_err(cut_short)? {
        Some(Protected { ciphered: true, body, .. }) if !nas::looks_plain(body) => {
            return Ok(Found::Ciphered);
        }
        Some(protected) => protected.body,
        None => message,
    };
    let named = Message::read(plain).and_then(Message::identity).map_err(cut_short)?;
    named.map_or(Ok(Found::Nothing), identity)
}

fn cut_short(_: CutShort) -> super::Error {
    malformed("as NAS it is cut short")
}

fn identity_with_length(bytes: &[u8]) -> Result<Found> {
    identity(nas::with_long_length(bytes).map_err(cut_short)?.0)
}

/// The type of identity that the low bits of `kind` stand for.
pub(crate) fn identity_name(kind: u8) -> &'static str {
    IDENTITIES[usize::from(kind & 7)]
}

/// Reads the value of a mobile identity.
pub(crate) fn identity(value: &[u8]) -> Result<Found> {
    let (first, rest) = value.split_first().ok_or_else(|| malformed("it is empty"))?;
    if first & 7 != nas::SUCI {
        return Ok(Found::Other(identity_name(*first)));
    }
    let format = first >> 4 & 7;
    match SWAPPED.get(usize::from(format)) {
        // Table 9.11.3.4.1 has every other format read as an IMSI.
        Some(0) | None => parse_imsi(rest),
        Some(&supi_type) => {
            let text = str::from_utf8(rest).ok().filter(|text| nai::is_nai(text));
            let suci = nai::parse(text.ok_or_else(|| {
                malformed(format!(
                    "as NAS it has SUPI format {format}, but holds no SUCI in NAI form"
                ))
            })?)?;
            if suci.home.supi_type() != supi_type {
                return Err(malformed(format!(
                    "its SUPI format, {format}, needs a NAI of type{supi_type}"
                )));
            }
            Ok(suci)
        }
    }
    .map(Found::Suci)
}

fn parse_imsi(value: &[u8]) -> Result<Suci> {
    let &[p0, p1, p2, r0, r1, scheme, key_id, ref output @ ..] = value else {
        return Err(cut_short(CutShort));
    };
    // The MNC's third digit stands in the place of a fourth digit of the MCC.
    let (mcc, mnc) = (digits::unpack(&[p0, p1 | 0xf0]), digits::unpack(&[p2, p1 >> 4 | 0xf0]));
    let home = Home::Plmn(Home::plmn(&mcc.unwrap_or_default(), &mnc.unwrap_or_default())?);
    let routing = Routing::from_bytes([r0, r1])?;
    match scheme & 15 {
        _ if output.is_empty() => Err(cut_short(CutShort)),
        0 => {
            let msin = supi::from_plaintext(&home, output)?;
            Suci::in_clear(home, routing, key_id, &msin)
        }
        scheme_id => {
            Ok(Suci { home, routing, scheme_id, key_id, output: output.into(), nid: None })
        }
    }
}

pub(super) fn write(suci: &Suci) -> Result<Vec<u8>> {
    match &suci.home {
        Home::Plmn(plmn) => {
            let text = plmn.to_string();
            let (mcc, mnc) = (&text[..3], &text[4..]);
            let third = if plmn.long_mnc { &mnc[2..] } else { "" };
            let mut value = vec![1];
            value.extend(digits::pack(&[mcc, third].concat()).chain(digits::pack(&mnc[..2])));
            value.extend(suci.routing.bytes());
            value.extend([suci.scheme_id, suci.key_id]);
            value.extend(&suci.output);
            Ok(value)
        }
        Home::Padded(_) => Err(suci.home.unknown_mnc_length()),
        Home::Realm(supi_type, _) => {
            let format = SWAPPED.get(usize::from(*supi_type));
            let format =
                format.ok_or_else(|| malformed(format!("NAS has no SUPI type {supi_type}")))?;
            Ok([&[format << 4 | 1], nai::write(suci)?.as_bytes()].concat())
        }
    }
}
