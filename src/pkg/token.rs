//! The file that lets one base station enrol, once.

use std::str::FromStr;

use fgauth_core::document::{Format, Hex};
use fgauth_core::error::{ParseError, Result};
use fgauth_core::secret::sha256;
use fgauth_core::sib1::Fingerprint;
use serde::Deserialize;
use zeroize::Zeroizing;

use crate::Timestamp;

pub(crate) const TOKEN: Format = Format { name: "token", version: 1, made_by: "pkg station add" };

/// What a station recognises the service's Ed25519 key by.
pub(crate) fn pin_of(public_key: &[u8; 32]) -> [u8; 32] {
    sha256(&[public_key])
}

pub(crate) struct TokenSecret(pub Zeroizing<[u8; 32]>);

impl TokenSecret {
    /// All that the ledger keeps of it.
    pub(super) fn hash(&self) -> Hex<32> {
        Hex(sha256(&[b"fgauth/1/token", &*self.0]))
    }
}

pub(crate) struct Token {
    pub station: String,
    /// As [`ServerAddress`] reads it.
    pub server: String,
    pub pin: [u8; 32],
    pub pkg: Fingerprint,
    /// For people to read. The ledger's copy is the one that counts.
    pub expiry: Timestamp,
    pub secret: TokenSecret,
}

impl Token {
    pub fn to_file(&self) -> Zeroizing<String> {
        let mut writer = TOKEN.writer(
            "A token for `fgauth key enrol`. Secret: whoever uses it first gets the station's keys.",
        );
        writer.text("station", &self.station).text("server", &self.server);
        writer.text("pin", Hex(self.pin)).text("pkg", self.pkg).text("expiry", self.expiry);
        writer.text("secret", Hex(*self.secret.0));
        writer.finish()
    }

    pub fn parse(file: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Stored {
            station: String,
            server: String,
            pin: Hex<32>,
            pkg: Fingerprint,
            expiry: Timestamp,
            secret: Hex<32>,
        }
        let stored: Stored = TOKEN.read(file)?;
        Ok(Self {
            station: stored.station.parse::<StationName>()?.0,
            server: stored.server.parse::<ServerAddress>()?.0,
            pin: stored.pin.0,
            pkg: stored.pkg,
            expiry: stored.expiry,
            secret: TokenSecret(Zeroizing::new(stored.secret.0)),
        })
    }
}

/// A station's name. It is also that of its token's file.
#[derive(Clone)]
pub(crate) struct StationName(pub String);

impl FromStr for StationName {
    type Err = ParseError;

    fn from_str(text: &str) -> std::result::Result<Self, ParseError> {
        const MAX_BYTES: usize = 128;
        let allowed = |letter: char| letter.is_alphanumeric() || " .-_".contains(letter);
        if text.len() > MAX_BYTES
            || !text.starts_with(char::is_alphanumeric)
            || text.ends_with(' ')
            || !text.chars().all(allowed)
        {
            return Err(ParseError::new(format!(
                "`{text}` cannot name a station: start with a letter or digit, go on with those, \
                 spaces, `.`, `-` or `_`, and keep to {MAX_BYTES} bytes"
            )));
        }
        Ok(Self(text.into()))
    }
}

/// `HOST:PORT`, with an IPv6 address in brackets. The host is not looked up.
#[derive(Clone)]
pub(crate) struct ServerAddress(pub String);

impl FromStr for ServerAddress {
    type Err = ParseError;

    fn from_str(text: &str) -> std::result::Result<Self, ParseError> {
        let (host, port) = text.rsplit_once(':').unwrap_or_default();
        let is_name = !host.is_empty()
            && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
        let has_host = is_name || text.parse::<std::net::SocketAddr>().is_ok();
        if !has_host || port.parse::<std::num::NonZeroU16>().is_err() {
            return Err(ParseError::new(format!(
                "`{text}` is not HOST:PORT, such as pkg.example.net:7443 or [2001:db8::1]:7443"
            )));
        }
        Ok(Self(text.into()))
    }
}
