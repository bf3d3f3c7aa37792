//! The verdicts on a SIB1.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use crate::error::ParseError;
use crate::text::serde_as_text;

macro_rules! verdicts {
    ($($(#[$doc:meta])* $variant:ident = $number:literal $name:literal,)*) => {
        /// What a verifier makes of a SIB1. The first that applies, in this order, is the verdict.
        ///
        /// It prints as, and parses from, its name on the command line, such as `bad-signature`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Verdict {
            $($(#[$doc])* $variant = $number,)*
        }

        impl Verdict {
            #[doc(hidden)]
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// Its place in `ALL`. Its number stays as it was released, and may differ.
            #[doc(hidden)]
            pub const fn rank(self) -> usize {
                enum Rank { $($variant,)* }
                match self {
                    $(Self::$variant => Rank::$variant as usize,)*
                }
            }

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
    Malformed = 0 "malformed",
    /// It has no block.
    Unsigned = 1 "unsigned",
    /// No trusted anchor has the block's key id and one of the message's networks.
    UnknownPkg = 2 "unknown-pkg",
    /// The signature fails under every such anchor.
    BadSignature = 3 "bad-signature",
    /// The key is for another cell than the message names.
    CellMismatch = 4 "cell-mismatch",
    /// The PKG key or its endorsement has expired, or does so before the cell key.
    PkgExpired = 5 "pkg-expired",
    /// The cell key has expired.
    KeyExpired = 6 "key-expired",
    /// The cell key, its PKG key or its endorsement is revoked.
    Revoked = 7 "revoked",
    /// It was signed later than it was received.
    Future = 8 "future",
    /// Its window has passed: a replay or a relay.
    Stale = 9 "stale",
    /// The cell has been using a newer key for some time.
    Superseded = 10 "superseded",
    /// The cell's MIB is not the one that was signed.
    MibMismatch = 11 "mib-mismatch",
    /// The PCI or the frequency is not the one that was signed.
    RadioMismatch = 12 "radio-mismatch",
    /// The message also names networks that the signer does not speak for.
    UnvouchedPlmn = 13 "unvouched-plmn",
    /// Its window is longer than the verifier allows.
    LongWindow = 15 "long-window",
    /// None of the above.
    Valid = 14 "valid",
}

impl Ord for Verdict {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank().cmp(&other.rank())
    }
}

impl PartialOrd for Verdict {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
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
