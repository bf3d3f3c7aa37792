//! The public key, and verification.

use std::time::Duration;

use super::header::COMMITMENT;
use super::stream::Stream;
use super::{Error, Header, Message, Params, Signature, onetime};
use crate::Timestamp;

/// Why a signature was not accepted. The [module](super) shows one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// It names another key.
    #[error("another key made the signature")]
    WrongKey,
    /// Its length or its index is impossible for this key.
    #[error("the signature's length or index does not suit the key")]
    Malformed,
    /// Its pad is not the one that the public key commits to.
    #[error("the signature's pad is not the one that the key commits to")]
    BadPad,
    /// The message or the signature was altered.
    #[error("the signature does not match the message")]
    BadSignature,
    /// It matches, but its window does not open until this time.
    #[error("the signature's window opens at {0}")]
    Early(Timestamp),
    /// It matches, but its window closed at this time.
    #[error("the signature's window closed at {0}")]
    Expired(Timestamp),
}

impl Rejection {
    /// Its verdict, as commands and test vectors name it.
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::WrongKey => "wrong-key",
            Self::Malformed => "malformed",
            Self::BadPad => "bad-pad",
            Self::BadSignature => "bad-signature",
            Self::Early(_) => "early",
            Self::Expired(_) => "expired",
        }
    }
}

/// A signature that passed every check. [`PublicKey::verify`] is the one way to get it.
#[derive(Debug, PartialEq, Eq)]
pub struct Verified {
    index: u32,
}

impl Verified {
    /// The one-time key that signed. A verifier that refuses replays keeps a record of these.
    pub fn index(&self) -> u32 {
        self.index
    }
}

/// The masked public halves of all one-time keys. It must reach the verifier authentically.
///
/// ```
/// use fgauth::hors::{Params, PrivateKey, PublicKey};
///
/// let public = PrivateKey::generate(Params::default(), 3, None)?.public_key();
/// assert!(!PublicKey::from_bytes(public.as_bytes())?.params().is_insecure());
/// # Ok::<(), fgauth::hors::Error>(())
/// ```
#[derive(Clone)]
pub struct PublicKey {
    pub(super) header: Header,
    pub(super) bytes: Vec<u8>,
}

impl PublicKey {
    /// Reads what [`Self::as_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let header = Header::parse(bytes, bytes.len() as u64).map_err(Error::format)?;
        Ok(Self { header, bytes: bytes.to_vec() })
    }

    /// The bytes to store or send.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The key's parameter set.
    pub fn params(&self) -> &Params {
        &self.header.params
    }

    /// Checks a signature at the time `at`, by a clock that may be off by `skew` either way.
    ///
    /// A key with no schedule ignores both.
    pub fn verify(
        &self,
        message: &[u8],
        signature: &Signature,
        at: Timestamp,
        skew: Duration,
    ) -> Result<Verified, Rejection> {
        let header = &self.header;
        let entry = &self.bytes[header.locate(signature)? as usize..][..header.entry_bytes()];
        let message = Message::salted(header, signature.salt).with(message);
        header.verify(entry, message, signature, at, skew)
    }
}

impl std::fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PublicKey")
            .field("id", &hex::encode(self.header.id))
            .finish_non_exhaustive()
    }
}

/// Verification in steps, for a caller that reads one entry and streams the message.
impl Header {
    /// Where in the public key the entry for `signature` starts.
    pub fn locate(&self, signature: &Signature) -> Result<u64, Rejection> {
        if !self.id.starts_with(&signature.id_prefix) {
            Err(Rejection::WrongKey)
        } else if signature.index >= self.keys
            || signature.secrets.len() != self.params.shown_bytes()
        {
            Err(Rejection::Malformed)
        } else {
            Ok(self.offset(signature.index))
        }
    }

    /// Checks a signature against the `entry` that [`Self::locate`] pointed to.
    pub fn verify(
        &self,
        entry: &[u8],
        message: Message,
        signature: &Signature,
        at: Timestamp,
        skew: Duration,
    ) -> Result<Verified, Rejection> {
        let (commitment, key) = entry.split_at(COMMITMENT);
        if onetime::commitment(self.owner(signature.index), &signature.pad) != commitment {
            return Err(Rejection::BadPad);
        }
        self.check((key, Some(&Stream::new(&signature.pad))), message, signature, at, skew)
    }

    /// The paper's Verify, against a one-time public key that is already unmasked.
    pub fn verify_unmasked(
        &self,
        key: &[u8],
        message: Message,
        signature: &Signature,
        at: Timestamp,
    ) -> Result<Verified, Rejection> {
        self.check((key, None), message, signature, at, Duration::ZERO)
    }

    fn check(
        &self,
        key: (&[u8], Option<&Stream>),
        message: Message,
        signature: &Signature,
        at: Timestamp,
        skew: Duration,
    ) -> Result<Verified, Rejection> {
        let Signature { index, counter, ref secrets, .. } = *signature;
        let mut draw = message.finish(&self.params, index);
        let positions = draw.at(counter).ok_or(Rejection::BadSignature)?;
        if !onetime::accepts_vartime(&self.params, self.owner(index), key, positions, secrets) {
            return Err(Rejection::BadSignature);
        }
        match self.window(index) {
            Some(window) if at + skew < window.start => Err(Rejection::Early(window.start)),
            Some(window) if at - skew >= window.end => Err(Rejection::Expired(window.end)),
            _ => Ok(Verified { index }),
        }
    }
}
