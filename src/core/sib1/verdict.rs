//! The verdicts on a SIB1.

use std::fmt;
use std::str::FromStr;

use crate::error::ParseError;
use crate::text::serde_as_text;

macro_rules! verdicts {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// What a verifier makes of a SIB1. The first that applies, in this order, is the verdict.
        ///
        /// It prints as, and parses from, its name on the command line, such as `bad-signature`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Verdict {
            $($(#[$doc])* $variant,)*
        }

        impl Verdict {
            #[doc(hidden)]
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            #[doc(hidden)]
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

verdicts! {
    /// The message or its block does not decode.
    Malformed = "malformed",
    /// It has no block.
    Unsigned = "unsigned",
    /// No trusted anchor has the block's key id and one of the message's networks.
    UnknownPkg = "unknown-pkg",
    /// The signature fails under every such anchor.
    BadSignature = "bad-signature",
    /// The key is for another cell than the message names.
    CellMismatch = "cell-mismatch",
    /// The PKG key or its endorsement has expired, or does so before the cell key.
    PkgExpired = "pkg-expired",
    /// The cell key has expired.
    KeyExpired = "key-expired",
    /// The cell key, its PKG key or its endorsement is revoked.
    Revoked = "revoked",
    /// It was signed later than it was received.
    Future = "future",
    /// Its window has passed: a replay or a relay.
    Stale = "stale",
    /// The cell has been using a newer key for some time.
    Superseded = "superseded",
    /// The cell's MIB is not the one that was signed.
    MibMismatch = "mib-mismatch",
    /// The PCI or the frequency is not the one that was signed.
    RadioMismatch = "radio-mismatch",
    /// The message also names networks that the signer does not speak for.
    UnvouchedPlmn = "unvouched-plmn",
    /// None of the above.
    Valid = "valid",
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Verdict {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let found =
            Self::ALL.into_iter().find(|verdict| verdict.name().eq_ignore_ascii_case(text.trim()));
        found.ok_or_else(|| {
            ParseError::new(format!(
                "`{text}` is not a verdict; they are {}",
                crate::text::joined(Self::ALL, ", ")
            ))
        })
    }
}

serde_as_text!(Verdict);
