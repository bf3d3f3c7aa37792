//! Keys whose private halves are published, and so conceal nothing.

use super::PublicKey;

const ANNEX_C: &str =
    "TS 33.501 Annex C.4, which free5GC, OAI, UERANSIM, PacketRusher and pySim ship";

/// Public keys, and who published the private ones.
const SAMPLES: [(&str, &str); 7] = [
    ("5a8d38864820197c3394b92613b20b91633cbd897119273bf8e4a6f4eec0a650", ANNEX_C),
    ("0272da71976234ce833a6907425867b82e074d44ef907dfb4b3e21c1c2256ebcd1", ANNEX_C),
    ("e421686f6fb2d70e3fa28d940494095686c3179fef53514667a6ed106b8a7d3d", "Open5GS (its key 1)"),
    ("03adefcd1317d1ce8562ec25b91b4800120e1236d6e2661ea4235a84e3c85da244", "Open5GS (its key 2)"),
    ("027577d300663ed226d0a0ef5b7e693bf8cfe5fff0623333ba94d21410c4a3d64d", "Open5GS (its key 4)"),
    ("3daa9ed698c92383ef1d1ecffb4e5b60cce2ee5240c16722e1e689fbc21c4352", "Open5GS (its key 5)"),
    ("03354d626c77bba16bb89ba33c3f45e803bf1934ab5d22c260554d270a4fdce6c0", "Open5GS (its key 6)"),
];

impl PublicKey {
    /// Who published this key's private half, if it is a sample that we know.
    pub(crate) fn publisher(&self) -> Option<&'static str> {
        let ours = hex::encode(self.to_bytes());
        SAMPLES.iter().find(|(key, _)| *key == ours).map(|(_, publisher)| *publisher)
    }
}
