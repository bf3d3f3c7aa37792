//! What `sib1 inspect` prints under `--json`.

use fgauth_core::duration::Span;
use fgauth_core::nr::{CellId, Plmn, Radio};
use fgauth_core::sib1::block::{Content, Header};
use fgauth_core::sib1::decoder::{Decoded, entries};
use fgauth_core::sib1::{Entry, Npn};
use serde::Serialize;

use crate::Timestamp;
use crate::capture::Pdu;
use crate::cli::sib1::stream::{NpnRecord, Sib1Record, plmns_of};
use crate::survey::{CellLog, Network, Sighting};

#[derive(Serialize)]
pub(super) struct Totals {
    pub cells: usize,
    pub findings: u64,
    pub malformed: u64,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "finding")]
pub(super) struct FindingRecord<'a> {
    pub file: &'a str,
    pub frame: u64,
    pub time: Timestamp,
    pub check: &'a str,
    pub plmn: &'a Plmn,
    pub cell: &'a CellId,
    pub detail: &'a str,
    pub benign: &'a str,
}

#[derive(Serialize)]
struct RadioFields {
    pci: Option<u16>,
    ssb_arfcn: Option<u32>,
}

impl RadioFields {
    fn new(radio: Option<Radio>) -> Self {
        Self { pci: radio.map(Radio::pci), ssb_arfcn: radio.map(Radio::ssb_arfcn) }
    }
}

#[derive(Serialize)]
struct EntryFields<'a> {
    plmns: &'a [Plmn],
    tac: Option<u32>,
    cell: CellId,
    reserved: bool,
}

impl<'a> EntryFields<'a> {
    fn new(&Entry { ref plmns, tac, cell, reserved, .. }: &'a Entry) -> Self {
        Self { plmns, tac, cell, reserved }
    }
}

/// What a block claims. Nothing has checked it.
#[derive(Serialize)]
struct Claims {
    key_id: u8,
    cell: CellId,
    seq: u32,
    expiry: Timestamp,
    signed_at: Timestamp,
    window: Span,
    mib: Option<String>,
    #[serde(flatten)]
    radio: RadioFields,
}

impl Claims {
    fn new(header: Header) -> Self {
        Self {
            key_id: header.key.key_id,
            cell: header.key.cell,
            seq: header.key.seq,
            expiry: header.key.expires(),
            signed_at: header.signed_at(),
            window: Span(header.window()),
            mib: header.mib.map(|mib| mib.to_string()),
            radio: RadioFields::new(header.radio),
        }
    }
}

#[derive(Serialize)]
pub(super) struct FrameRecord<'a> {
    #[serde(flatten)]
    common: Sib1Record<'a>,
    entries: Vec<EntryFields<'a>>,
    band: Option<u16>,
    #[serde(flatten)]
    radio: RadioFields,
    block: Option<Claims>,
    /// Why the message or its block does not decode.
    reason: Option<String>,
    npn: Vec<NpnRecord>,
}

impl<'a> FrameRecord<'a> {
    pub fn new(file: &'a str, pdu: &Pdu<'_>, time: Timestamp, decoded: &'a Decoded) -> Self {
        let sib1 = decoded.as_ref().ok();
        let content = sib1.map_or(Content::Nothing, |sib1| sib1.content(pdu.bytes));
        let (block, reason) = match content {
            Content::Block(block) => (Some(Claims::new(block.header)), None),
            Content::Malformed(flaw) => (None, Some(flaw.into())),
            _ => (None, decoded.as_ref().err().map(ToString::to_string)),
        };
        let (frame, cell) = (pdu.frame, entries(decoded).first().map(|entry| entry.cell));
        let length = sib1.map(|sib1| sib1.stated_length(&content));
        Self {
            common: Sib1Record { file, frame, time, plmns: plmns_of(decoded), cell, length },
            entries: entries(decoded).iter().map(EntryFields::new).collect(),
            band: sib1.and_then(|sib1| sib1.notes.band),
            radio: RadioFields::new(pdu.sender.radio()),
            block,
            reason,
            npn: NpnRecord::list(decoded),
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "cell")]
pub(super) struct CellRecord<'a> {
    file: &'a str,
    plmns: Vec<Plmn>,
    cell: CellId,
    tac: Option<u32>,
    radios: Vec<RadioFields>,
    band: Option<u16>,
    barred: Option<bool>,
    reserved: bool,
    sib1: u64,
    with_block: u64,
    room: i64,
    first_seen: Timestamp,
    last_seen: Timestamp,
    npn: Vec<NpnRecord>,
}

impl<'a> CellRecord<'a> {
    pub fn new(file: &'a str, cell: CellId, networks: &[Network], log: &CellLog) -> Self {
        let Sighting { tac, band, barred, reserved, room, .. } = log.latest;
        let CellLog { sib1, with_block, first_seen, last_seen, .. } = *log;
        let radios = log.radios.iter().map(|&radio| RadioFields::new(Some(radio))).collect();
        let (mut plmns, mut npn) = (Vec::new(), Vec::new());
        for &Network { plmn, npn: id } in networks {
            match id.zip(tac) {
                Some((id, tac)) => npn.push(NpnRecord::new(&Npn { plmn, id, tac, cell, reserved })),
                None => plmns.push(plmn),
            }
        }
        Self {
            file,
            plmns,
            cell,
            tac,
            radios,
            band,
            barred,
            reserved,
            sib1,
            with_block,
            room,
            first_seen,
            last_seen,
            npn,
        }
    }
}
