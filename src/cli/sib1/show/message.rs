//! One MIB or SIB1 that is shown: what makes it distinct, its record, and its heading.

use std::path::Path;

use anstyle::Style;
use fgauth_core::error::Result;
use fgauth_core::nr::per::{Damage, Value};
use fgauth_core::nr::{CellId, Plmn, Radio};
use fgauth_core::sib1::block::{Content, Header};
use fgauth_core::sib1::decoder::{Decoded, entries};
use fgauth_core::sib1::fields;
use fgauth_core::text::joined;
use serde::Serialize;

use super::tree::Tree;
use crate::Timestamp;
use crate::capture::Pdu;
use crate::cli::input;
use crate::cli::output::{BAD, Output};
use crate::cli::sib1::stream::plmns_of;
use crate::host::text::{counted, json_text};

/// The fields that count time, and so make no message distinct.
const COUNTERS: [&str; 2] = ["systemFrameNumber", "hyperSFN-r17"];
/// The field that holds a signature block.
pub(super) const BLOCK_FIELD: &str = "lateNonCriticalExtension";

#[derive(Clone, Copy)]
pub(super) struct Heard {
    pub frame: u64,
    time: Option<Timestamp>,
    radio: Option<Radio>,
}

impl Heard {
    pub fn new(pdu: &Pdu<'_>) -> Self {
        Self { frame: pdu.frame, time: pdu.time, radio: pdu.sender.radio() }
    }
}

pub(super) struct Message<'a> {
    heard: Heard,
    /// Wrapped, and without padding if its end is known.
    bytes: &'a [u8],
    /// The walk, which a MIB does not have.
    decoded: Option<&'a Decoded>,
    block: Option<Header>,
    /// Without a value, why there is none, and the fields before the fault.
    value: std::result::Result<Value, (String, Option<Value>)>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "message")]
struct Record<'a> {
    file: &'a str,
    frame: u64,
    kind: &'a str,
    hex: String,
    value: Option<&'a Value>,
    time: Option<Timestamp>,
    plmns: &'a [Plmn],
    cell: Option<CellId>,
    pci: Option<u16>,
    ssb_arfcn: Option<u32>,
    /// How many extensions could not be read.
    unknown: usize,
    reason: Option<&'a str>,
    partial: Option<&'a Value>,
}

fn explained(damage: Damage) -> (String, Option<Value>) {
    (damage.to_string(), damage.partial)
}

/// A SIB1 without its padding, and its block if that is well formed.
fn parts<'a>(bytes: &'a [u8], decoded: &Decoded) -> (&'a [u8], Option<Header>) {
    let Ok(sib1) = decoded else { return (bytes, None) };
    let block = match sib1.content(bytes) {
        Content::Block(block) => Some(block.header),
        _ => None,
    };
    (&bytes[..sib1.length], block)
}

/// A SIB1's bytes, with the same mark in place of any block.
pub(super) fn lasting_bytes(bytes: &[u8], decoded: &Decoded) -> Vec<u8> {
    match (parts(bytes, decoded), decoded) {
        ((bytes, Some(_)), Ok(sib1)) => [b"signed ", &sib1.without_block(bytes)[..]].concat(),
        ((bytes, _), _) => [b"plain ", bytes].concat(),
    }
}

/// Blanks the fields that change while all else stays the same.
fn blank(value: &mut Value, has_block: bool) {
    let Value::Sequence(fields) = value else { return };
    for (name, value) in fields {
        if COUNTERS.contains(name) || (has_block && *name == BLOCK_FIELD) {
            *value = Value::Null;
        }
        blank(value, false);
    }
}

impl<'a> Message<'a> {
    pub fn mib(heard: Heard, bytes: &'a [u8; 3]) -> Self {
        let value = fields::mib(*bytes).map_err(explained);
        Self { heard, bytes, decoded: None, block: None, value }
    }

    pub fn sib1(heard: Heard, bytes: &'a [u8], decoded: &'a Decoded) -> Self {
        let (bytes, block) = parts(bytes, decoded);
        let value = match (fields::sib1(bytes), decoded) {
            // The walk asks more than the types do, such as an MCC in the first PLMN.
            (Ok(value), Err(error)) => Err((error.to_string(), Some(value))),
            (value, _) => value.map_err(explained),
        };
        Self { heard, bytes, decoded: Some(decoded), block, value }
    }

    pub fn is_mib(&self) -> bool {
        self.decoded.is_none()
    }

    pub fn is_malformed(&self) -> bool {
        self.value.is_err()
    }

    /// A text that two messages share unless they are distinct. A malformed one has none.
    pub fn lasting_fields(&self) -> Option<String> {
        let mut value = self.value.as_ref().ok()?.clone();
        blank(&mut value, self.block.is_some());
        Some(json_text(&value))
    }

    pub fn print(&self, out: &mut Output, path: &Path) -> Result<()> {
        let (value, reason, partial) = match &self.value {
            Ok(value) => (Some(value), None, None),
            Err((reason, partial)) => (None, Some(&reason[..]), partial.as_ref()),
        };
        let unknown = value.or(partial).map(Value::unknown).unwrap_or_default();
        let Heard { frame, time, radio } = self.heard;
        let record = Record {
            file: &path.to_string_lossy(),
            frame,
            kind: if self.is_mib() { "mib" } else { "sib1" },
            hex: hex::encode(self.bytes),
            value,
            time,
            plmns: &self.decoded.map(plmns_of).unwrap_or_default(),
            cell: self.decoded.and_then(|decoded| Some(entries(decoded).first()?.cell)),
            pci: radio.map(Radio::pci),
            ssb_arfcn: radio.map(Radio::ssb_arfcn),
            unknown: unknown.len(),
            reason,
            partial,
        };
        let place = format!("{}, frame {frame}", input::name(path));
        if out.json {
            out.record(&record)?;
        } else {
            out.styled(Style::new().bold(), format_args!("{place}: {}", self.title(&record)))?;
            out.line("")?;
            if let Some(value) = value.or(partial) {
                Tree { out, block: self.block }.fields(value, 1)?;
            }
            if let Some(reason) = reason {
                out.styled(BAD, "  malformed: ")?;
                out.line(reason)?;
            }
            out.line("")?;
        }

        if let Some(reason) = reason {
            out.warn(format_args!("{place}: the SIB1 does not decode: {reason}"));
        } else if let Some(damage) = unknown.iter().find_map(|extension| extension.damage.as_ref())
        {
            out.warn(format_args!("{place}: an extension is damaged, and shown as hex: {damage}"));
        } else if !unknown.is_empty() {
            let count = counted(unknown.len(), "extension");
            out.note(format_args!("{place}: `_unknown` marks {count} newer than fgauth's tables"));
        }
        Ok(())
    }

    fn title(&self, record: &Record<'_>) -> String {
        let mut title = record.kind.to_uppercase();
        if let Some(cell) = record.cell {
            title += &format!(" of cell {cell} of {}", joined(record.plmns, " "));
        }
        if let Some(radio) = self.heard.radio {
            title += &format!(", {radio}");
        }
        title += &format!(", {}", counted(self.bytes.len(), "byte"));
        if let Some(time) = record.time {
            title += &format!(", at {time}");
        }
        title
    }
}
