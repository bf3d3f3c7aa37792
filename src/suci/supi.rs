//! The permanent identifier, split into the part that is concealed and the home network.

use std::borrow::Cow;
use std::fmt;

use fgauth_core::nr::Plmn;

use super::digits::{self, is_digits};
use super::{Error, Result, malformed};

/// TS 23.003 §2.2.
const MAX_IMSI_DIGITS: usize = 15;
/// The prefix of a SUPI's text, by SUPI type. NAS numbers the last two the other way round.
const PREFIXES: [&str; 4] = ["imsi", "nai", "gli", "gci"];

/// The home network, which a SUCI carries in the clear.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Home {
    Plmn(Plmn),
    /// From a realm such as `mnc015`, where the zero may be padding. This is the 3-digit reading.
    Padded(Plmn),
    /// A SUPI type from 1 to 7, and a realm.
    Realm(u8, String),
}

impl Home {
    pub(super) fn realm(supi_type: u8, realm: &str) -> Result<Self> {
        if realm.is_empty() || !realm.chars().all(|c| c.is_alphanumeric() || "-._".contains(c)) {
            return Err(malformed("its realm is not a domain name"));
        }
        Ok(Self::Realm(supi_type, realm.into()))
    }

    pub(super) fn plmn(mcc: &str, mnc: &str) -> Result<Plmn> {
        let digits =
            mcc.len() == 3 && matches!(mnc.len(), 2 | 3) && is_digits(mcc) && is_digits(mnc);
        match (mcc.parse(), mnc.parse()) {
            (Ok(mcc), Ok(value)) if digits => {
                Ok(Plmn { mcc, mnc: value, long_mnc: mnc.len() == 3 })
            }
            _ => Err(malformed(
                "it needs a 3-digit MCC and a 2- or 3-digit MNC, with their leading zeros",
            )),
        }
    }

    pub fn supi_type(&self) -> u8 {
        if let Self::Realm(supi_type, _) = self { *supi_type } else { 0 }
    }

    /// `imsi`, `nai`, `gli` or `gci`. Types 4 to 7 have no name.
    pub fn type_name(&self) -> Option<&'static str> {
        PREFIXES.get(usize::from(self.supi_type())).copied()
    }

    pub(super) fn unknown_mnc_length(&self) -> Error {
        Error::MncLength(format!("its realm pads the MNC, so the network is {self}"))
    }
}

impl fmt::Display for Home {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plmn(plmn) => plmn.fmt(f),
            Self::Padded(plmn) => write!(f, "{} or {plmn}", Plmn { long_mnc: false, ..*plmn }),
            Self::Realm(_, realm) => f.write_str(realm),
        }
    }
}

/// A subscription permanent identifier: an IMSI, or a username at a realm.
///
/// It prints as `imsi-001010123456789`, `nai-user@example.com`, `gli-...` or `gci-...`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Supi {
    home: Home,
    /// The MSIN or the username.
    user: String,
}

impl Supi {
    /// Reads a SUPI as it prints, or without its `imsi-` or `nai-`.
    ///
    /// An IMSI does not show where its MNC ends, so it needs `mnc_len` unless it is written as
    /// `MCC-MNC-MSIN`. Bare digits have to number 15, since spreadsheets drop leading zeros.
    ///
    /// ```
    /// use fgauth::suci::Supi;
    ///
    /// assert_eq!(Supi::parse("001010123456789", Some(2))?, Supi::parse("001-01-0123456789", None)?);
    /// assert_eq!(Supi::parse("ada@example.com", None)?.to_string(), "nai-ada@example.com");
    /// assert!(Supi::parse("1010123456789", Some(2)).is_err());
    /// # Ok::<(), fgauth::suci::Error>(())
    /// ```
    pub fn parse(text: &str, mnc_len: Option<u8>) -> Result<Self> {
        let text = plain_hyphens(text.trim());
        let prefixed = text.split_once('-').and_then(|(prefix, rest)| {
            Some((PREFIXES.iter().position(|known| known.eq_ignore_ascii_case(prefix))?, rest))
        });
        let (supi_type, rest) = prefixed.unwrap_or((usize::from(text.contains('@')), &text));
        if prefixed.is_none() && (after(&text, "suci-").is_some() || super::nai::is_nai(&text)) {
            return Err(malformed("it is a SUCI already, not a SUPI"));
        }
        if supi_type == 0 {
            return Self::parse_imsi(rest, prefixed.is_some(), mnc_len);
        }
        let (user, realm) = rest.split_once('@').ok_or_else(|| malformed("it has no @realm"))?;
        Self::new(Home::realm(supi_type as u8, realm)?, user.into())
    }

    fn parse_imsi(text: &str, prefixed: bool, mnc_len: Option<u8>) -> Result<Self> {
        if let [mcc, mnc, msin] = text.split('-').collect::<Vec<_>>()[..] {
            return Self::new(Home::Plmn(Home::plmn(mcc, mnc)?), msin.into());
        }
        refuse_reformatted(text)?;
        let length = text.len();
        if !is_digits(text) {
            return Err(malformed(
                "it is not a SUPI such as imsi-001010123456789 or nai-user@example.com",
            ));
        }
        if !(6..=MAX_IMSI_DIGITS).contains(&length) {
            return Err(malformed(format!("an IMSI has 6 to 15 digits, and this has {length}")));
        }
        // No country has an MCC from 100 to 199, but that is what is left of test network 001.
        if (!prefixed && length < MAX_IMSI_DIGITS) || (length == 13 && text.starts_with('1')) {
            return Err(malformed(format!(
                "it has {length} digits, not 15, so a spreadsheet may have dropped leading zeros; \
                 restore them, or write a short IMSI as MCC-MNC-MSIN"
            )));
        }
        let (mcc, rest) = text.split_at(3);
        let (mnc, msin) = match mnc_len {
            Some(length @ (2 | 3)) => rest.split_at(length.into()),
            _ => {
                return Err(Error::MncLength(format!(
                    "an IMSI does not show where its MNC ends, so the network is {mcc}-{} or {mcc}-{}",
                    &rest[..2],
                    &rest[..3]
                )));
            }
        };
        Self::new(Home::Plmn(Home::plmn(mcc, mnc)?), msin.into())
    }

    pub(super) fn new(home: Home, user: String) -> Result<Self> {
        check_user(&home, &user)?;
        let home = match settle(home, &user) {
            home @ Home::Padded(_) => return Err(home.unknown_mnc_length()),
            Home::Realm(supi_type @ 4.., _) => {
                return Err(malformed(format!(
                    "its SUPI type, {supi_type}, is kept for future standards"
                )));
            }
            home => home,
        };
        Ok(Self { home, user })
    }

    pub(crate) fn home(&self) -> &Home {
        &self.home
    }

    pub(crate) fn msin(&self) -> Option<&str> {
        (self.home.supi_type() == 0).then_some(&self.user)
    }

    /// Whether it names no subscriber (TS 29.503 Annex C).
    pub(crate) fn is_anonymous(&self) -> bool {
        matches!(self.user.as_str(), "" | "anonymous")
    }

    /// The scheme input (TS 33.501 §C.3.2).
    pub(crate) fn plaintext(&self) -> Vec<u8> {
        to_plaintext(&self.home, &self.user)
    }
}

impl fmt::Display for Supi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.home {
            Home::Plmn(plmn) | Home::Padded(plmn) => {
                let width = if plmn.long_mnc { 3 } else { 2 };
                write!(f, "imsi-{:03}{:0width$}{}", plmn.mcc, plmn.mnc, self.user)
            }
            Home::Realm(_, realm) => {
                write!(f, "{}-{}@{realm}", self.home.type_name().unwrap_or_default(), self.user)
            }
        }
    }
}

/// A 10-digit MSIN leaves room for only two digits of MNC.
pub(super) fn settle(home: Home, user: &str) -> Home {
    match home {
        Home::Padded(plmn) if user.len() == 10 => Home::Plmn(Plmn { long_mnc: false, ..plmn }),
        home => home,
    }
}

pub(super) fn check_user(home: &Home, user: &str) -> Result<()> {
    let room = match home {
        Home::Plmn(Plmn { long_mnc: true, .. }) => MAX_IMSI_DIGITS - 6,
        Home::Plmn(_) | Home::Padded(_) => MAX_IMSI_DIGITS - 5,
        // RFC 7542 §2.2 allows none of these, and each would break a line or a cell of output.
        Home::Realm(..) => {
            return match user
                .chars()
                .find(|&c| c.is_control() || c.is_whitespace() || "@\",;".contains(c))
            {
                Some(c) => Err(malformed(format!("its username holds {c:?}, which a NAI cannot"))),
                None => Ok(()),
            };
        }
    };
    if !is_digits(user) {
        return Err(malformed("its MSIN is not decimal digits"));
    }
    if user.len() > room {
        return Err(malformed(format!(
            "its MSIN has {} digits, and an IMSI of {home} has room for {room}",
            user.len()
        )));
    }
    Ok(())
}

pub(super) fn to_plaintext(home: &Home, user: &str) -> Vec<u8> {
    if home.supi_type() == 0 { digits::pack(user).collect() } else { user.into() }
}

/// The MSIN or username in a scheme input.
pub(super) fn from_plaintext(home: &Home, plaintext: &[u8]) -> Result<String> {
    let user = if home.supi_type() == 0 {
        digits::unpack(plaintext).unwrap_or_default()
    } else {
        str::from_utf8(plaintext).map_err(|_| malformed("its username is not UTF-8"))?.into()
    };
    check_user(home, &user).map(|()| user)
}

/// Refuses what a spreadsheet makes of a long run of digits, such as `2.74E+14`.
pub(super) fn refuse_reformatted(text: &str) -> Result<()> {
    let numeric = text.bytes().all(|byte| byte.is_ascii_digit() || b".,Ee+".contains(&byte));
    if numeric && text.starts_with(|c: char| c.is_ascii_digit()) && text.contains(['.', ',', '+']) {
        return Err(malformed(
            "it is a number as a spreadsheet formats it, which may have lost digits; \
             export it again from a column of text",
        ));
    }
    Ok(())
}

/// What follows `prefix`, which may be in either case.
pub(super) fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Text pasted from the standards has typographic hyphens.
pub(super) fn plain_hyphens(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    text.replace(['\u{2010}', '\u{2011}', '\u{2012}', '\u{2013}', '\u{2212}'], "-").into()
}
