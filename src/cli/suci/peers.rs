//! How each core, UE simulator and card tool wants its keys written.

use std::fmt::Write;

use clap::ValueEnum;
use fgauth_core::error::{Error, Result};
use zeroize::Zeroizing;

use crate::host::text::json_text;
use crate::suci::card::CalcInfo;
use crate::suci::{Key, PrivateKey, Routing, Scheme};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Peer {
    /// The UDM's key file, or with --out-dir the files and their udm.hnet list
    Open5gs,
    /// The SuciProfile list of udmcfg.yaml
    Free5gc,
    /// The UDM's subscriber_profiles list
    Oai,
    /// The lines of a UE file
    Ueransim,
    /// The lines of the ue section
    Packetrusher,
    /// EF.SUCI_Calc_Info as JSON, for update_binary_decoded
    Pysim,
    /// EF.SUCI_Calc_Info in hex
    Usim,
}

/// A key with its id.
pub(super) struct Entry {
    pub id: u8,
    pub file: String,
    pub key: Key,
}

impl Entry {
    pub fn scheme(&self) -> Scheme {
        self.key.public().scheme()
    }

    pub fn private(&self) -> Result<&PrivateKey> {
        match &self.key {
            Key::Private(key) => Ok(key),
            Key::Public(_) => Err(Error::input(format!(
                "{} is a public key, and a core needs the private one",
                self.file
            ))
            .hint("give the home network's private key")),
        }
    }

    /// Uncompressed, which every peer takes and PacketRusher needs.
    fn public_hex(&self) -> String {
        hex::encode(self.key.public().to_uncompressed())
    }

    fn private_hex(&self) -> Result<Zeroizing<String>> {
        let mut text = Zeroizing::new(String::with_capacity(64));
        for byte in self.private()?.scalar().into_iter().flatten() {
            let _ = write!(text, "{byte:02x}");
        }
        Ok(text)
    }

    /// What Open5GS calls the file of such a key.
    pub fn open5gs_name(&self) -> String {
        open5gs_name(self.scheme(), self.id)
    }
}

pub(super) fn open5gs_name(scheme: Scheme, id: u8) -> String {
    format!("{}-{id}.key", if scheme == Scheme::A { "curve25519" } else { "secp256r1" })
}

impl Peer {
    /// Whether it is given private keys.
    pub fn is_core(self) -> bool {
        matches!(self, Self::Open5gs | Self::Free5gc | Self::Oai)
    }

    /// Refuses keys that it would not load.
    pub fn check(self, entries: &[Entry]) -> Result<()> {
        let schemes = [Scheme::A, Scheme::B];
        let name = match self {
            Self::Open5gs => "Open5GS",
            Self::Free5gc => "free5GC",
            Self::Oai => "OAI",
            Self::Packetrusher => "PacketRusher",
            Self::Ueransim => "UERANSIM",
            Self::Pysim | Self::Usim => return Ok(()),
        };
        if let Some(entry) = entries.iter().find(|entry| !schemes.contains(&entry.scheme())) {
            let known = fgauth_core::text::joined(schemes, " and ");
            return Err(Error::input(format!(
                "{} is a {} key, and {name} knows only {known}",
                entry.file,
                entry.scheme()
            ))
            .hint("choose other keys, or make one with `fgauth suci keygen --scheme a`"));
        }
        if !self.is_core() && entries.len() > 1 {
            return Err(Error::input(format!(
                "{name} holds one key, and {} were given",
                entries.len()
            ))
            .hint("choose one with --key or --key-id"));
        }
        Ok(())
    }
}

/// The `udm.hnet` list, for key files in `directory`.
pub(super) fn open5gs(entries: &[Entry], directory: &std::path::Path) -> String {
    let mut text = String::from("udm:\n  hnet:\n");
    for entry in entries {
        // A JSON string is a YAML string too.
        let path = json_text(&directory.join(entry.open5gs_name()).to_string_lossy());
        let _ = writeln!(
            text,
            "    - id: {}\n      scheme: {}\n      key: {path}",
            entry.id,
            entry.scheme().id()
        );
    }
    text
}

/// Room for a list of private keys, so that growing leaves no copy behind.
fn secret_list(heading: &str, entries: &[Entry]) -> Zeroizing<String> {
    let mut text = Zeroizing::new(String::with_capacity(512 * (entries.len() + 1)));
    text.push_str(heading);
    text
}

// Hex is quoted throughout, since YAML reads some of it as a number.

pub(super) fn free5gc(entries: &[Entry]) -> Result<Zeroizing<String>> {
    let mut text = secret_list("configuration:\n  SuciProfile:\n", entries);
    for entry in entries {
        let _ = writeln!(
            text,
            "    - ProtectionScheme: {} # key id {id}, so entry {id} of this list\n      PrivateKey: '{}'\n      PublicKey: '{}'",
            entry.scheme().id(),
            *entry.private_hex()?,
            entry.public_hex(),
            id = entry.id
        );
    }
    Ok(text)
}

pub(super) fn oai(entries: &[Entry]) -> Result<Zeroizing<String>> {
    let mut text = secret_list("udm:\n  subscriber_profiles:\n", entries);
    for entry in entries {
        let _ = writeln!(text, "    - protection_scheme: {}", entry.scheme().id());
        let _ = writeln!(text, "      home_network_public_key: '{}'", entry.public_hex());
        let _ = writeln!(text, "      home_network_private_key: '{}'", *entry.private_hex()?);
        let _ = writeln!(text, "      home_network_public_key_id: {}", entry.id);
    }
    Ok(text)
}

pub(super) fn ueransim(entry: &Entry, routing: Routing) -> String {
    let (scheme, key, id) = (entry.scheme().id(), entry.public_hex(), entry.id);
    format!(
        "protectionScheme: {scheme}\nhomeNetworkPublicKey: '{key}'\nhomeNetworkPublicKeyId: {id}\nroutingIndicator: '{routing}'\n"
    )
}

pub(super) fn packetrusher(entry: &Entry, routing: Routing) -> String {
    let (scheme, key, id) = (entry.scheme().id(), entry.public_hex(), entry.id);
    format!(
        "ue:\n  routingindicator: '{routing}'\n  protectionScheme: {scheme}\n  homeNetworkPublicKey: '{key}'\n  homeNetworkPublicKeyID: {id}\n"
    )
}

/// The card's file, which prefers the keys in their order.
pub(super) fn calc_info(entries: &[Entry], compressed: bool, with_null: bool) -> CalcInfo {
    let mut info = CalcInfo::default();
    for (entry, index) in entries.iter().zip(1..=u8::MAX) {
        let public = entry.key.public();
        info.schemes.push([entry.scheme().id(), index]);
        info.keys.push((
            entry.id,
            if compressed { public.to_bytes() } else { public.to_uncompressed() },
        ));
    }
    info.schemes.extend(with_null.then_some([0, 0]));
    info
}
