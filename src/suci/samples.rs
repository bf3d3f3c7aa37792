//! Keys whose private halves are published, and so conceal nothing.

use std::sync::LazyLock;

use super::{Error, PrivateKey, PublicKey, Scheme, Suci, curve};

const ANNEX_C: &str =
    "TS 33.501 Annex C.4, which free5GC, OAI, UERANSIM, PacketRusher and pySim ship";

/// Private keys, and who published them.
#[rustfmt::skip]
const PUBLISHED: [(Scheme, &str, &str); 8] = [
    (Scheme::A, "c53c22208b61860b06c62e5406a7b330c2b577aa5558981510d128247d38bd1d", ANNEX_C),
    (Scheme::B, "f1ab1074477ebcc7f554ea1c5fc368b1616730155e0041ac447d6301975fecda", ANNEX_C),
    (Scheme::A, "10c9c67e861a5625a1db8f684123896d9b3506199d3df1968e07b6c8448bb147", "Open5GS (its key 1)"),
    (Scheme::B, "74a9f918471f56f3befda5c51d738a3f94f5a52d4bc9db9799f5225fbccdde41", "Open5GS (its key 2)"),
    (Scheme::A, "500ad968c242307c4d4ec2397c1d20a5612868cf6be489bb239539b8df5bd84c", "Open5GS (its key 3)"),
    (Scheme::B, "0199bec38053460c1e104adf785190630f900dd779fab96f984f403eaa9dfe60", "Open5GS (its key 4)"),
    (Scheme::A, "787caec605f28b5b9f26fc6dcae10f50005790bd881b634e560963793993476d", "Open5GS (its key 5)"),
    (Scheme::B, "6dd52925e1ff758ad07cc290dd4381e52317b4d22e0014c8c9ff5861ecc6b677", "Open5GS (its key 6)"),
];

static SAMPLES: LazyLock<[(PrivateKey, &str); 8]> = LazyLock::new(|| {
    PUBLISHED.map(|(scheme, hex, publisher)| {
        let bytes = hex::decode(hex).expect("each is hex");
        let part = scheme.curve().and_then(|curve| curve::Private::new(curve, &bytes).ok());
        (PrivateKey::new(None, part).expect("each is a key"), publisher)
    })
});

impl PublicKey {
    /// Who published this key's private half, if it is a sample that we know.
    pub(crate) fn publisher(&self) -> Option<&'static str> {
        SAMPLES.iter().find(|(key, _)| key.public() == self).map(|(_, publisher)| *publisher)
    }
}

impl PrivateKey {
    /// Whether `suci` was made for this key, whatever it conceals.
    pub(crate) fn fits(&self, suci: &Suci) -> bool {
        matches!(self.deconceal(suci), Ok(_) | Err(Error::BadPlaintext(_) | Error::MncLength(_)))
    }
}

impl Suci {
    /// Who published the key that this was made for, if it is a sample that we know.
    pub(crate) fn sample_publisher(&self) -> Option<&'static str> {
        self.parts().ok()?;
        SAMPLES.iter().find(|(key, _)| key.fits(self)).map(|(_, publisher)| *publisher)
    }
}
