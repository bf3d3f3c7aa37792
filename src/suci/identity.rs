//! A SUCI, whichever form it came in.

use std::str::FromStr;

use fgauth_core::hex::{parse_hex, to_hex};
use fgauth_core::nr::Plmn;

use super::cipher::TAG_BYTES;
use super::supi::{self, Home, after};
use super::{Error, Result, Routing, Scheme, Supi, malformed, nai, nas, sbi};
use crate::host::paste::{self, Disguise};

/// The length in NAS of an IMSI under the null scheme, which may well have only the digits 0 and 1.
const PLAIN_BYTES: usize = 13;

/// A way to write a SUCI as text. [`Suci`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Form {
    /// `suci-0-001-01-...`, as the service-based interfaces carry it (TS 29.503 Annex C).
    Sbi,
    /// The value of the NAS 5GS mobile identity (TS 24.501 §9.11.3.4), in hex.
    Nas,
    /// `type1.rid0.schid1...@realm` (TS 23.003 §28.7.3).
    Nai,
}

impl Form {
    /// The form that `text` is meant to be in.
    pub(crate) fn of(text: &str) -> Self {
        if after(&supi::plain_hyphens(text), "suci-").is_some() {
            Self::Sbi
        } else if nai::is_nai(text) {
            Self::Nai
        } else {
            Self::Nas
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sbi => "sbi",
            Self::Nas => "nas",
            Self::Nai => "nai",
        }
    }
}

/// A subscription concealed identifier. It parses from any [`Form`], and from a NAS message in hex.
///
/// Parsing checks the layout alone. The scheme output is checked when it is deconcealed.
///
/// ```
/// use fgauth::suci::{Form, Scheme, Suci};
///
/// let suci: Suci = "suci-0-274-012-17-0-0-001002086".parse()?;
/// assert_eq!(suci.to_text(Form::Nas)?, "0172241071ff000000012080f6");
/// assert_eq!(Suci::from_nas(&suci.to_nas()?)?, suci);
/// assert_eq!((suci.scheme(), suci.key_id()), (Some(Scheme::Null), 0));
///
/// let supi = suci.exposed()?;
/// assert_eq!(supi.to_string(), "imsi-274012001002086");
/// assert_eq!(Suci::null(&supi, suci.routing()), suci);
/// # Ok::<(), fgauth::suci::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Suci {
    pub(crate) home: Home,
    pub(crate) routing: Routing,
    pub(crate) scheme_id: u8,
    pub(crate) key_id: u8,
    /// For the null scheme, the scheme input, which has been checked.
    pub(crate) output: Vec<u8>,
    /// The NID of a stand-alone non-public network, in hex. Only the realm of an IMSI's NAI has one.
    pub(crate) nid: Option<Box<str>>,
}

/// The three parts of a scheme output.
pub(crate) struct Parts<'a> {
    pub ephemeral: &'a [u8],
    pub ciphertext: &'a [u8],
    pub tag: &'a [u8; TAG_BYTES],
}

impl Suci {
    /// The SUCI of the null scheme, which conceals nothing.
    pub fn null(supi: &Supi, routing: Routing) -> Self {
        let (home, output) = (supi.home().clone(), supi.plaintext());
        Self { home, routing, scheme_id: 0, key_id: 0, output, nid: None }
    }

    /// A null-scheme SUCI of this MSIN or username.
    pub(super) fn in_clear(home: Home, routing: Routing, key_id: u8, user: &str) -> Result<Self> {
        supi::check_user(&home, user)?;
        let output = supi::to_plaintext(&home, user);
        Ok(Self {
            home: supi::settle(home, user),
            routing,
            scheme_id: 0,
            key_id,
            output,
            nid: None,
        })
    }

    /// Reads a 5GS mobile identity: bare, as a card returns it, or in a NAS message that is not
    /// ciphered.
    pub fn from_nas(bytes: &[u8]) -> Result<Self> {
        nas::parse(bytes)
    }

    /// The value of its 5GS mobile identity.
    pub fn to_nas(&self) -> Result<Vec<u8>> {
        nas::write(self)
    }

    /// Writes it. That fails if the form needs an MNC length that is not known, has no place for
    /// the SUPI type, or would not show where the realm ends.
    pub fn to_text(&self, form: Form) -> Result<String> {
        match form {
            Form::Sbi => sbi::write(self),
            Form::Nas => self.to_nas().map(|bytes| to_hex(&bytes)),
            Form::Nai => nai::write(self),
        }
    }

    /// Says how long the MNC is, where the realm of the NAI form left that open.
    ///
    /// ```
    /// use fgauth::suci::Suci;
    ///
    /// let suci: Suci = "type0.rid0.schid0.userid12345@5gc.mnc015.mcc234.3gppnetwork.org".parse()?;
    /// assert!(suci.exposed().is_err());
    /// assert_eq!(suci.with_mnc_len(Some(2)).exposed()?.to_string(), "imsi-2341512345");
    /// # Ok::<(), fgauth::suci::Error>(())
    /// ```
    #[must_use]
    pub fn with_mnc_len(mut self, mnc_len: Option<u8>) -> Self {
        if let (Home::Padded(plmn), Some(length @ (2 | 3))) = (&self.home, mnc_len) {
            self.home = Home::Plmn(Plmn { long_mnc: length == 3, ..*plmn });
        }
        self
    }

    /// Its protection scheme, if we know it.
    pub fn scheme(&self) -> Option<Scheme> {
        Scheme::from_id(self.scheme_id)
    }

    /// The identifier of the home network's public key, which should be 0 for the null scheme.
    pub fn key_id(&self) -> u8 {
        self.key_id
    }

    /// Its routing indicator.
    pub fn routing(&self) -> Routing {
        self.routing
    }

    /// The SUPI that the null scheme leaves in the clear. Any other is [`Error::WrongScheme`].
    pub fn exposed(&self) -> Result<Supi> {
        let user = self.clear_user().ok_or(Error::WrongScheme)?;
        Supi::new(self.home.clone(), user)
    }

    /// The MSIN or username, under the null scheme.
    pub(super) fn clear_user(&self) -> Option<String> {
        (self.scheme_id == 0).then(|| supi::from_plaintext(&self.home, &self.output).ok())?
    }

    /// Splits the output of a scheme that has keys.
    pub(crate) fn parts(&self) -> Result<Parts<'_>> {
        let scheme = self.scheme().filter(|scheme| *scheme != Scheme::Null);
        let scheme = scheme.ok_or(Error::WrongScheme)?;
        let length = match self.output[..] {
            // Against the standard, some senders leave the point uncompressed.
            [4, ..] if scheme == Scheme::B && self.output.len() > 65 + TAG_BYTES => 65,
            _ => scheme.ephemeral_bytes(),
        };
        match self.output.split_last_chunk() {
            Some((rest, tag)) if rest.len() > length => {
                let (ephemeral, ciphertext) = rest.split_at(length);
                Ok(Parts { ephemeral, ciphertext, tag })
            }
            _ => Err(malformed(format!(
                "its scheme output is cut short: it has {} of the {} or more bytes that {scheme} needs",
                self.output.len(),
                length + 1 + TAG_BYTES
            ))),
        }
    }
}

impl FromStr for Suci {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = supi::plain_hyphens(text.trim());
        match Form::of(&text) {
            Form::Sbi => sbi::parse(&text),
            Form::Nai => nai::parse(&text),
            Form::Nas => {
                supi::refuse_reformatted(&text)?;
                if matches!(Supi::parse(&text, None), Ok(_) | Err(Error::MncLength(_))) {
                    return Err(malformed("it is a SUPI, not a SUCI"));
                }
                let bytes = paste::bytes(&text).map_err(|why| {
                    malformed(format!("it is not `suci-...`, `typeN.rid...` or NAS in hex: {why}"))
                })?;
                match (Self::from_nas(&bytes), Disguise::of(&bytes)) {
                    (Ok(suci), Some(Disguise::Bits))
                        if suci.scheme_id == 0 && bytes.len() <= PLAIN_BYTES =>
                    {
                        Ok(suci)
                    }
                    (_, Some(disguise)) => Err(malformed(format!("it is {disguise}"))),
                    (Err(_), None) if bytes.len() > 1 && bytes.iter().all(|&byte| byte == 0xff) => {
                        Err(malformed("it is ff throughout, as an empty file on a card is"))
                    }
                    (result, None) => result,
                }
            }
        }
    }
}

/// The bytes of a field that is hex with no separators.
pub(super) fn from_hex(field: &str, text: &str) -> Result<Vec<u8>> {
    if !text.bytes().fold(true, |all, byte| all & byte.is_ascii_hexdigit()) {
        return Err(malformed(format!("its {field} is not hex")));
    }
    if text.is_empty() {
        return Err(malformed(format!("its {field} is empty")));
    }
    parse_hex(text).map_err(|_| {
        malformed(format!("its {field} has an odd number of hex digits, {}", text.len()))
    })
}
