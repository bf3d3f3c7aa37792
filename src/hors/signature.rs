//! A signature and its bytes.

use super::Error;
use super::message::Salt;
use super::onetime::Pad;

pub(super) const MAGIC: [u8; 5] = *b"FGHS\x01";
/// The bytes of a signature that come before its secrets.
pub(super) const OVERHEAD: usize = 65;

/// A signature by one one-time key.
///
/// ```
/// use fgauth::hors::{Error, Params, PrivateKey, Signature};
///
/// let mut key = PrivateKey::generate(Params::default(), 1, None)?;
/// let ticket = key.reserve("2026-01-01T00:00:00Z".parse()?, |_| Ok::<(), Error>(()))?;
/// let bytes = ticket.sign(b"message").to_bytes();
/// assert_eq!(Signature::from_bytes(&bytes)?.to_bytes(), bytes);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The start of the key's id, to tell a wrong key from a bad signature.
    pub(crate) id_prefix: [u8; 4],
    pub(crate) index: u32,
    pub(crate) counter: u32,
    pub(crate) salt: Salt,
    pub(super) pad: Pad,
    pub(super) secrets: Vec<u8>,
}

impl Signature {
    /// The bytes to store or send.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (index, counter) = (self.index.to_be_bytes(), self.counter.to_be_bytes());
        [&MAGIC[..], &self.id_prefix, &index, &counter, &self.salt, &self.pad, &self.secrets]
            .concat()
    }

    /// Reads what [`Self::to_bytes`] wrote. Whether the length suits a key is for that key to say.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::parse(bytes).map_err(Error::format)
    }

    pub(crate) fn parse(bytes: &[u8]) -> fgauth_core::error::Result<Self> {
        fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
            rest.split_off(..N)?.try_into().ok()
        }
        let fields = |mut rest: &[u8]| {
            Some(Self {
                id_prefix: take(&mut rest)?,
                index: u32::from_be_bytes(take(&mut rest)?),
                counter: u32::from_be_bytes(take(&mut rest)?),
                salt: take(&mut rest)?,
                pad: take(&mut rest)?,
                secrets: rest.to_vec(),
            })
        };
        fields(super::open(bytes, MAGIC, ("signature", "sign"))?).ok_or_else(|| {
            fgauth_core::error::Error::input(format!("it ends after {} bytes", bytes.len()))
                .hint(fgauth_core::document::RECOPY)
        })
    }
}
