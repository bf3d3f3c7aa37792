//! The bearers and keys that RRCSetup and RRCReconfiguration configure.

use fgauth_core::nr::per::{UNKNOWN, Value};

use super::Nas;

/// What a message leaves out is `None` or empty, and the UE keeps what it had.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) struct Configuration {
    pub nas: Vec<Nas>,
    pub srbs: Vec<Srb>,
    pub drbs: Vec<Drb>,
    pub released_drbs: Vec<u8>,
    pub algorithms: Option<Algorithms>,
    /// Whether these bearers take their keys from the secondary node's, and not from K_gNB.
    pub secondary_key: bool,
    /// Whether K_gNB is replaced.
    pub key_update: bool,
    /// Whether the UE first drops all that it had.
    pub full: bool,
    /// Whether the master cell group has `reconfigurationWithSync`.
    pub handover: bool,
    /// Those of the master cell group.
    pub rlc_bearers: Vec<RlcBearer>,
    pub released_lcids: Vec<u8>,
}

/// The numbers of an NEA and an NIA. From 4 on they name no algorithm of Release 18.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) struct Algorithms {
    pub cipher: u8,
    pub integrity: Option<u8>,
}

/// A signalling radio bearer, from 1 to 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) struct Srb {
    pub id: u8,
    pub reestablish_pdcp: bool,
}

/// A data radio bearer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) struct Drb {
    pub id: u8,
    pub sdap: Option<Sdap>,
    pub reestablish_pdcp: bool,
    pub pdcp: Option<Pdcp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) struct Sdap {
    pub pdu_session: u8,
    pub header_ul: bool,
    pub header_dl: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) struct Pdcp {
    pub sn_bits_ul: Option<u8>,
    pub sn_bits_dl: Option<u8>,
    pub integrity: bool,
    pub ciphering_disabled: bool,
    pub header_compression: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) struct RlcBearer {
    pub lcid: u8,
    pub serves: Option<Bearer>,
    pub reestablish: bool,
    pub rlc: Option<Rlc>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) enum Bearer {
    Srb(u8),
    Drb(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) struct Rlc {
    pub acknowledged: bool,
    pub sn_bits_ul: Option<u8>,
    pub sn_bits_dl: Option<u8>,
}

impl Configuration {
    /// `first` holds `radioBearerConfig`, and `later` the master cell group and what follows it.
    pub(super) fn new(first: &Value, later: Option<&Value>) -> Option<Self> {
        let absent = &Value::Null;
        let (bearers, later) =
            (first.get("radioBearerConfig").unwrap_or(absent), later.unwrap_or(absent));
        let group = later.get("masterCellGroup").unwrap_or(absent);
        Some(Self {
            nas: each(later, "dedicatedNAS-MessageList", Nas::new)?,
            srbs: each(bearers, "srb-ToAddModList", Srb::new)?,
            drbs: each(bearers, "drb-ToAddModList", Drb::new)?,
            released_drbs: each(bearers, "drb-ToReleaseList", |id| byte(id, ""))?,
            algorithms: bearers.get("securityConfig.securityAlgorithmConfig").map(Algorithms::new),
            secondary_key: bearers.name("securityConfig.keyToUse") == Some("secondary"),
            key_update: later.has("masterKeyUpdate"),
            full: later.has("fullConfig"),
            handover: group.has("spCellConfig.reconfigurationWithSync"),
            rlc_bearers: each(group, "rlc-BearerToAddModList", RlcBearer::new)?,
            released_lcids: each(group, "rlc-BearerToReleaseList", |id| byte(id, ""))?,
        })
    }
}

impl Algorithms {
    pub(super) fn new(config: &Value) -> Self {
        let number = |algorithm: &Value| byte(algorithm, "").unwrap_or(u8::MAX);
        Self {
            cipher: config.get("cipheringAlgorithm").map_or(u8::MAX, number),
            integrity: config.get("integrityProtAlgorithm").map(number),
        }
    }
}

impl Srb {
    fn new(srb: &Value) -> Option<Self> {
        Some(Self { id: byte(srb, "srb-Identity")?, reestablish_pdcp: srb.has("reestablishPDCP") })
    }
}

impl Drb {
    fn new(drb: &Value) -> Option<Self> {
        Some(Self {
            id: byte(drb, "drb-Identity")?,
            sdap: drb.get("cnAssociation.sdap-Config").and_then(Sdap::new),
            reestablish_pdcp: drb.has("reestablishPDCP"),
            pdcp: drb.get("pdcp-Config").map(Pdcp::new),
        })
    }
}

impl Sdap {
    fn new(config: &Value) -> Option<Self> {
        Some(Self {
            pdu_session: byte(config, "pdu-Session")?,
            header_ul: config.name("sdap-HeaderUL")? == "present",
            header_dl: config.name("sdap-HeaderDL")? == "present",
        })
    }
}

impl Pdcp {
    fn new(config: &Value) -> Self {
        Self {
            sn_bits_ul: config.name("drb.pdcp-SN-SizeUL").and_then(sn_bits),
            sn_bits_dl: config.name("drb.pdcp-SN-SizeDL").and_then(sn_bits),
            integrity: config.has("drb.integrityProtection"),
            ciphering_disabled: config.has("cipheringDisabled"),
            header_compression: config
                .name("drb.headerCompression")
                .is_some_and(|how| how != "notUsed"),
        }
    }
}

impl RlcBearer {
    fn new(bearer: &Value) -> Option<Self> {
        let srb = byte(bearer, "servedRadioBearer.srb-Identity").map(Bearer::Srb);
        let drb = byte(bearer, "servedRadioBearer.drb-Identity").map(Bearer::Drb);
        Some(Self {
            lcid: byte(bearer, "logicalChannelIdentity")?,
            serves: srb.or(drb),
            reestablish: bearer.has("reestablishRLC"),
            rlc: bearer.get("rlc-Config").and_then(Rlc::new),
        })
    }
}

impl Rlc {
    fn new(config: &Value) -> Option<Self> {
        let Value::Choice(mode, sides) = config else { return None };
        let [up, down] = match *mode {
            UNKNOWN => return None,
            "am" => ["ul-AM-RLC.sn-FieldLength", "dl-AM-RLC.sn-FieldLength"],
            _ => ["ul-UM-RLC.sn-FieldLength", "dl-UM-RLC.sn-FieldLength"],
        };
        Some(Self {
            acknowledged: *mode == "am",
            sn_bits_ul: sides.name(up).and_then(sn_bits),
            sn_bits_dl: sides.name(down).and_then(sn_bits),
        })
    }
}

fn each<T>(value: &Value, path: &str, read: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    value.items(path).iter().map(read).collect()
}

fn byte(value: &Value, path: &str) -> Option<u8> {
    value.number(path)?.try_into().ok()
}

/// The number in a name such as `len18bits` or `size12`.
fn sn_bits(name: &str) -> Option<u8> {
    name.trim_matches(char::is_alphabetic).parse().ok()
}
