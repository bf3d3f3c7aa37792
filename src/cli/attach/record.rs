//! The audit as JSON. What the captures do not show is null.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::words::{self, Files};
use crate::Timestamp;
use crate::attach::row::{Algorithms, Finding, Layer, Macs, Row, UserPlane};
use crate::attach::{Mac, Place, RootKey};
use crate::capture::Bearer;
use crate::capture::framing::ngap::{Need, Protection};
use crate::cli::suci::usual_text;
use crate::suci::{Scheme, Suci};

#[derive(Serialize)]
struct PlaceFields<'a> {
    file: Cow<'a, str>,
    frame: u64,
    time: Option<Timestamp>,
}

impl<'a> PlaceFields<'a> {
    fn new(at: Place, files: &Files<'a>) -> Self {
        Self { file: files.path(at.input), frame: at.frame, time: at.time }
    }
}

#[derive(Serialize)]
pub(super) struct Counts {
    valid: u64,
    bad: u64,
    unchecked: u64,
}

impl From<&Macs> for Counts {
    fn from(macs: &Macs) -> Self {
        Self { valid: macs.valid, bad: macs.bad, unchecked: macs.unchecked() }
    }
}

#[derive(Serialize)]
pub(super) struct Unchecked {
    layer: &'static str,
    reason: &'static str,
    count: u64,
}

pub(super) fn unchecked(nas: &Macs, pdcp: &Macs) -> Vec<Unchecked> {
    let mut all = Vec::new();
    for (layer, macs) in [("nas", nas), ("pdcp", pdcp)] {
        for &(reason, count) in &macs.reasons {
            all.push(Unchecked { layer, reason: words::reason(reason).0, count });
        }
    }
    all
}

#[derive(Serialize)]
struct DrbFields {
    drb: Option<u8>,
    session: Option<u8>,
    integrity_requested: Option<&'static str>,
    cipher_requested: Option<&'static str>,
    integrity: Option<bool>,
    cipher: Option<bool>,
    pdus: Option<u64>,
}

struct Revealed<'a>(&'a RootKey);

impl Serialize for Revealed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.reveal())
    }
}

#[derive(Serialize)]
struct KeyFields<'a> {
    k_amf: Option<Revealed<'a>>,
    k_gnb: Option<Revealed<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "ue")]
pub(super) struct UeRecord<'a> {
    supi: Option<&'a str>,
    scheme_id: Option<u8>,
    authentication: &'static str,
    nas_cipher: Option<String>,
    nas_integrity: Option<String>,
    rrc_cipher: Option<String>,
    rrc_integrity: Option<String>,
    up_cipher: Option<bool>,
    up_integrity: Option<bool>,
    nas_macs: Counts,
    pdcp_macs: Counts,
    ue: u64,
    #[serde(flatten)]
    first: PlaceFields<'a>,
    files: Vec<Cow<'a, str>>,
    connections: u64,
    suci: Option<String>,
    scheme: Option<&'static str>,
    exposed: Option<bool>,
    sim: Option<&'static str>,
    failure: Option<&'static str>,
    up_cipher_requested: Option<&'static str>,
    up_integrity_requested: Option<&'static str>,
    drb_pdus: Option<u64>,
    drbs: Vec<DrbFields>,
    unchecked: Vec<Unchecked>,
    findings: Vec<&'static str>,
    missing: Vec<&'static str>,
    lost: u64,
    damaged: u64,
    not_followed: Vec<&'static str>,
    #[serde(flatten)]
    keys: Option<KeyFields<'a>>,
}

impl<'a> UeRecord<'a> {
    pub fn new(number: u64, row: &'a Row, files: &Files<'a>, show_keys: bool) -> Self {
        let planes = row.user_plane();
        let cipher = |pair: Option<Algorithms>| pair.map(|pair| format!("nea{}", pair.cipher));
        let integrity =
            |pair: Option<Algorithms>| pair.map(|pair| format!("nia{}", pair.integrity));
        // Over all bearers: off if any is, and the most that any was asked for.
        let on = |pick: fn(Protection<bool>) -> bool| {
            planes.iter().filter_map(|plane| plane.on.map(pick)).min()
        };
        let asked = |pick: fn(Protection<Need>) -> Need| {
            let requests = planes.iter().filter_map(|plane| plane.requested);
            requests.clone().next().map(|_| words::need(requests.flatten().map(pick).min()))
        };
        let mut failure = None;
        for (_, finding) in &row.findings {
            if let Finding::AuthenticationFailed(why) = finding {
                failure = Some(words::diagnosis(*why).0);
            }
        }
        Self {
            supi: row.supi.as_deref(),
            scheme_id: row.suci.as_ref().map(|suci| suci.scheme_id),
            authentication: words::authentication(row.authentication),
            nas_cipher: cipher(row.nas),
            nas_integrity: integrity(row.nas),
            rrc_cipher: cipher(row.rrc),
            rrc_integrity: integrity(row.rrc),
            up_cipher: on(|on| on.cipher),
            up_integrity: on(|on| on.integrity),
            nas_macs: (&row.nas_macs).into(),
            pdcp_macs: (&row.pdcp_macs).into(),
            ue: number,
            first: PlaceFields::new(row.first, files),
            files: row.inputs.iter().map(|&input| files.path(input)).collect(),
            connections: row.connections,
            suci: row.suci.as_ref().map(usual_text),
            scheme: row.suci.as_ref().and_then(Suci::scheme).map(Scheme::name),
            exposed: row.suci.as_ref().map(|_| row.exposed),
            sim: row.sim.map(|fit| words::sim(fit).0),
            failure,
            up_cipher_requested: asked(|need| need.cipher),
            up_integrity_requested: asked(|need| need.integrity),
            drb_pdus: (!row.drbs.is_empty()).then(|| row.drbs.iter().map(|drb| drb.pdus).sum()),
            drbs: planes.iter().map(DrbFields::new).collect(),
            unchecked: unchecked(&row.nas_macs, &row.pdcp_macs),
            findings: words::checks(row).iter().map(|check| check.name).collect(),
            missing: words::missing(row).into_iter().map(|(name, _)| name).collect(),
            lost: row.lost,
            damaged: row.damaged,
            not_followed: row.not_followed.iter().map(|&why| words::reason(why).0).collect(),
            keys: show_keys.then(|| KeyFields {
                k_amf: row.k_amf.as_ref().map(Revealed),
                k_gnb: row.k_gnb.as_ref().map(Revealed),
            }),
        }
    }
}

impl DrbFields {
    fn new(&UserPlane { drb, session, requested, on, pdus }: &UserPlane) -> Self {
        Self {
            drb,
            session,
            integrity_requested: requested.map(|need| words::need(need.map(|need| need.integrity))),
            cipher_requested: requested.map(|need| words::need(need.map(|need| need.cipher))),
            integrity: on.map(|on| on.integrity),
            cipher: on.map(|on| on.cipher),
            pdus: drb.map(|_| pdus),
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "finding")]
pub(super) struct FindingRecord<'a> {
    #[serde(flatten)]
    place: PlaceFields<'a>,
    check: &'static str,
    ue: u64,
    supi: Option<&'a str>,
    detail: String,
    benign: &'static str,
}

impl<'a> FindingRecord<'a> {
    pub fn new(ue: u64, row: &'a Row, at: Place, finding: &Finding, files: &Files<'a>) -> Self {
        let words::Check { name: check, benign } = words::check(finding);
        let (place, detail) = (PlaceFields::new(at, files), words::detail(finding));
        Self { place, check, ue, supi: row.supi.as_deref(), detail, benign }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "bad-mac")]
pub(super) struct BadMacRecord<'a> {
    file: Cow<'a, str>,
    frame: u64,
    layer: &'static str,
    time: Option<Timestamp>,
    supi: Option<&'a str>,
    bearer: Option<String>,
    direction: &'static str,
    count: Option<u32>,
}

impl<'a> BadMacRecord<'a> {
    pub fn new(mac: &'a Mac, files: &Files<'a>) -> Self {
        Self {
            file: files.path(mac.at.input),
            frame: mac.at.frame,
            layer: words::layer(mac.layer),
            time: mac.at.time,
            supi: mac.supi.as_deref(),
            bearer: match mac.layer {
                Layer::Pdcp(Some(Bearer::Srb(id))) => Some(format!("srb{id}")),
                Layer::Pdcp(Some(Bearer::Drb(id))) => Some(format!("drb{id}")),
                _ => None,
            },
            direction: words::way(mac.direction),
            count: mac.count,
        }
    }
}
