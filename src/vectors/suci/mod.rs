//! Vectors for the concealment of subscriber identities.

pub(super) mod conceal;
pub(super) mod deconceal;

use fgauth_core::error::Result;

use super::build::Builder;
use super::field::Type;
use super::values::{Values, unusable};
use crate::suci::{PrivateKey, Scheme};

const NAMES: [&str; 7] = ["null", "a", "b", "mlkem512", "mlkem768", "mlkem1024", "x25519-mlkem768"];
const SCHEME: Type = Type::OneOf(&NAMES);
const PRIVATE_KEY: &str = "The 64-byte ML-KEM seed, the 32-byte scalar, or both in that order.";
const IMSI: &str = "imsi-001010123456789";

fn schemes() -> Vec<Scheme> {
    [&[Scheme::Null][..], &Scheme::KEYED].concat()
}

fn has_curve(scheme: Scheme) -> bool {
    matches!(scheme, Scheme::A | Scheme::B | Scheme::X25519MlKem768)
}

/// A private key in hex, unless the scheme has none.
fn draw_key(set: &Builder, label: &str, scheme: Scheme) -> Option<String> {
    let length = 64 * usize::from(scheme.kem().is_some()) + 32 * usize::from(has_curve(scheme));
    (length > 0).then(|| set.hex(label, length))
}

/// The key in `homePrivateKey`, unless the `scheme` is the null scheme.
fn home_key(values: Values<'_>) -> Result<Option<PrivateKey>> {
    let scheme = values.choice("scheme", &NAMES, &schemes())?;
    let read = || {
        PrivateKey::parse(values.text("homePrivateKey")?.as_bytes(), scheme)
            .map_err(unusable("homePrivateKey"))
    };
    (scheme != Scheme::Null).then(read).transpose()
}
