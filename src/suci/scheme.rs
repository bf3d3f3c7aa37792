//! The protection schemes, and the parts that each is made of.

use std::fmt;

use super::curve::Curve;
use super::mlkem::Level;

/// A protection scheme. Those with ML-KEM are not 3GPP's: they use the operator's range, 12 to 15.
///
/// ```
/// use fgauth::suci::Scheme;
///
/// assert_eq!(Scheme::from_id(2), Some(Scheme::B));
/// assert_eq!((Scheme::MlKem768.id(), Scheme::MlKem768.name()), (13, "mlkem768"));
/// assert!(!Scheme::MlKem768.is_standard());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scheme {
    /// No concealment.
    Null = 0,
    /// ECIES Profile A, on X25519.
    A = 1,
    /// ECIES Profile B, on P-256.
    B = 2,
    /// ML-KEM-512.
    MlKem512 = 12,
    /// ML-KEM-768.
    MlKem768 = 13,
    /// ML-KEM-1024.
    MlKem1024 = 14,
    /// ML-KEM-768 and X25519 together, which holds while either does.
    X25519MlKem768 = 15,
}

impl Scheme {
    /// Every scheme that has keys.
    pub(crate) const KEYED: [Self; 6] =
        [Self::A, Self::B, Self::MlKem512, Self::MlKem768, Self::MlKem1024, Self::X25519MlKem768];

    /// The scheme with this protection scheme identifier, if we know it.
    pub fn from_id(id: u8) -> Option<Self> {
        [Self::Null].into_iter().chain(Self::KEYED).find(|scheme| scheme.id() == id)
    }

    /// Its protection scheme identifier.
    pub const fn id(self) -> u8 {
        self as u8
    }

    /// Its name on the command line and in JSON.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::A => "a",
            Self::B => "b",
            Self::MlKem512 => "mlkem512",
            Self::MlKem768 => "mlkem768",
            Self::MlKem1024 => "mlkem1024",
            Self::X25519MlKem768 => "x25519-mlkem768",
        }
    }

    /// Whether 3GPP defines it.
    pub const fn is_standard(self) -> bool {
        self.kem().is_none()
    }

    pub(crate) const fn kem(self) -> Option<Level> {
        match self {
            Self::Null | Self::A | Self::B => None,
            Self::MlKem512 => Some(Level::L512),
            Self::MlKem768 | Self::X25519MlKem768 => Some(Level::L768),
            Self::MlKem1024 => Some(Level::L1024),
        }
    }

    pub(super) const fn curve(self) -> Option<Curve> {
        match self {
            Self::A | Self::X25519MlKem768 => Some(Curve::X25519),
            Self::B => Some(Curve::P256),
            _ => None,
        }
    }

    /// The scheme that is made of these parts.
    pub(super) fn made_of(kem: Option<Level>, curve: Option<Curve>) -> Option<Self> {
        Self::KEYED.into_iter().find(|scheme| (scheme.kem(), scheme.curve()) == (kem, curve))
    }

    /// The length of E, which starts the scheme's output: KEM ciphertext, then ephemeral key.
    pub(crate) fn ephemeral_bytes(self) -> usize {
        self.kem().map_or(0, Level::ciphertext_bytes) + self.curve().map_or(0, Curve::point_bytes)
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Null => "null scheme",
            Self::A => "Profile A",
            Self::B => "Profile B",
            Self::MlKem512 => "non-standard ML-KEM-512",
            Self::MlKem768 => "non-standard ML-KEM-768",
            Self::MlKem1024 => "non-standard ML-KEM-1024",
            Self::X25519MlKem768 => "non-standard X25519+ML-KEM-768",
        })
    }
}
