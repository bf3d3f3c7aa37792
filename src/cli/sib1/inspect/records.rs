//! What `sib1 inspect` prints under `--json`.

use fgauth_core::duration::Span;
use fgauth_core::nr::{CellId, Plmn, Radio};
use fgauth_core::sib1::block::{Content, Header};
use fgauth_core::sib1::decoder::{Decoded, entries};
use fgauth_core::sib1::tbs::{CutOff, Tbs};
use fgauth_core::sib1::{DecodeError, Entry, Npn};
use serde::Serialize;

use crate::Timestamp;
use crate::capture::Pdu;
use crate::cli::sib1::stream::{NpnRecord, Sib1Record, plmns_of};
use crate::survey::{CellLog, Change, FieldChange, Finding, Network, Severity, Sighting};

#[derive(Default, Serialize)]
pub(super) struct Totals {
    pub cells: usize,
    pub findings: u64,
    pub malformed: u64,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "finding")]
pub(super) struct FindingRecord<'a> {
    file: &'a str,
    frame: u64,
    time: Timestamp,
    check: &'a str,
    plmn: Plmn,
    cell: CellId,
    detail: &'a str,
    benign: &'a str,
    severity: Severity,
    earlier_file: Option<&'a str>,
    earlier_frame: Option<u64>,
    fields: &'a [FieldChange],
}

impl<'a> FindingRecord<'a> {
    pub fn new(Finding { check, plmn, cell, detail, at, earlier, fields }: &'a Finding) -> Self {
        Self {
            file: &at.file,
            frame: at.frame,
            time: at.time,
            check: check.name,
            plmn: *plmn,
            cell: *cell,
            detail,
            benign: check.benign,
            severity: check.severity,
            earlier_file: earlier.as_ref().map(|place| &*place.file),
            earlier_frame: earlier.as_ref().map(|place| place.frame),
            fields,
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "change")]
pub(super) struct ChangeRecord<'a> {
    file: &'a str,
    frame: u64,
    time: Timestamp,
    plmn: Plmn,
    cell: CellId,
    earlier_file: &'a str,
    earlier_frame: u64,
    fields: &'a [FieldChange],
    returns: bool,
}

impl<'a> ChangeRecord<'a> {
    pub fn new(Change { plmn, cell, at, earlier, fields, returns }: &'a Change) -> Self {
        Self {
            file: &at.file,
            frame: at.frame,
            time: at.time,
            plmn: *plmn,
            cell: *cell,
            earlier_file: &earlier.file,
            earlier_frame: earlier.frame,
            fields,
            returns: *returns,
        }
    }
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
    tacs: &'a [u32],
}

impl<'a> EntryFields<'a> {
    fn new(entry: &'a Entry) -> Self {
        let (&Entry { ref plmns, cell, reserved, .. }, tacs) = (entry, entry.tacs());
        Self { plmns, tac: tacs.first().copied(), cell, reserved, tacs }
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
            _ => (None, decoded.as_ref().err().map(|error| flaw_text(error, pdu.bytes))),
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

/// Why `message` does not decode, with the likely cause if it was cut off.
pub(super) fn flaw_text(error: &DecodeError, message: &[u8]) -> String {
    match CutOff::find(message) {
        Some(cut_off) => format!("{error}; {cut_off}"),
        None => error.to_string(),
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
    tacs: &'a [u32],
    barring: Vec<&'static str>,
    changes: u64,
    tbs_bits: Option<Tbs>,
}

impl<'a> CellRecord<'a> {
    pub fn new(cell: CellId, networks: &[Network], log: &'a CellLog) -> Self {
        let Sighting { ref tacs, band, barred, reserved, .. } = log.latest;
        let CellLog { ref file, sib1, with_block, first_seen, last_seen, changes, .. } = *log;
        let tac = tacs.first().copied();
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
            room: log.latest.room(),
            first_seen,
            last_seen,
            npn,
            tacs,
            barring: log.latest.barring().fields(),
            changes,
            tbs_bits: log.latest.signed_block_size(),
        }
    }
}
