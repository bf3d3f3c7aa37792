//! One version of a cell's SIB1, read once however often it is repeated.

use std::fmt;
use std::sync::Arc;

use fgauth_core::bounded::Recent;
use fgauth_core::nr::per::{Difference, Value, differences};
use fgauth_core::secret::sha256;
use fgauth_core::sib1::fields;
use serde::Serialize;

use super::barring;
use super::lure::Draw;
use crate::host::text::json_text;

/// Far more than fits on air. Of a longer message, which is mostly padding, the rest is not kept.
const MAX_KEPT_BYTES: usize = 512;
/// How many versions are kept at hand for cells that go back and forth.
const AT_HAND: usize = 256;
/// A clock, which steps every 10.24 s. TS 38.331 does not count that as a change of SIB1.
const CLOCK: &str = "hyperSFN-r17";
const BAND_LIST: &str =
    "servingCellConfigCommon.downlinkConfigCommon.frequencyInfoDL.frequencyBandList";

/// A hash of all that a SIB1 says but for its block and its clock.
pub(super) type Content = [u8; 8];

#[derive(PartialEq, Eq)]
pub(super) struct Version {
    /// The message without its block.
    message: Box<[u8]>,
    pub content: Content,
    /// Its downlink bands.
    pub bands: Box<[u16]>,
    pub draw: Draw,
    /// Whether it has any field that can bar access, beside the reservation for the operator.
    pub may_bar: bool,
}

impl Version {
    fn new(message: &[u8]) -> Self {
        let mut sib1 = decode(message);
        remove_clock(&mut sib1);
        // The fields count, and not the bits that fill the last byte.
        let hash = match sib1 {
            Value::Null => sha256(&[message]),
            _ => sha256(&[json_text(&sib1).as_bytes()]),
        };
        let bands = sib1.items(BAND_LIST).iter();
        Self {
            message: message[..message.len().min(MAX_KEPT_BYTES)].into(),
            content: hash,
            bands: bands.filter_map(|it| Some(it.number("freqBandIndicatorNR")? as u16)).collect(),
            draw: Draw::of(&sib1),
            may_bar: barring::may_bar(&sib1),
        }
    }

    pub fn is(&self, message: &[u8]) -> bool {
        *self.message == *message
    }

    /// Its fields, unless it was too long to keep.
    pub fn fields(&self) -> Option<Value> {
        fields::sib1(&self.message).ok()
    }

    /// The fields in which it differs from `old`.
    pub fn changes_from(&self, old: &Self) -> Vec<FieldChange> {
        let (Some(mut old), Some(mut new)) = (old.fields(), self.fields()) else {
            return Vec::new();
        };
        remove_clock(&mut old);
        remove_clock(&mut new);
        let own = |Difference { path, old, new }| FieldChange {
            path,
            old: old.cloned(),
            new: new.cloned(),
        };
        differences(&old, &new).into_iter().map(own).collect()
    }
}

fn decode(message: &[u8]) -> Value {
    fields::sib1(message).unwrap_or(Value::Null)
}

fn remove_clock(value: &mut Value) {
    let Value::Sequence(fields) = value else { return };
    fields.retain(|(name, _)| *name != CLOCK);
    if let Some((_, later)) = fields.iter_mut().find(|(name, _)| *name == "nonCriticalExtension") {
        remove_clock(later);
    }
}

/// The versions that were last asked for.
pub(super) struct Versions(Recent<Vec<u8>, Arc<Version>>);

impl Default for Versions {
    fn default() -> Self {
        Self(Recent::new(AT_HAND))
    }
}

impl Versions {
    pub fn get(&mut self, message: &[u8]) -> Arc<Version> {
        let read = || Arc::new(Version::new(message));
        if message.len() > MAX_KEPT_BYTES {
            return read();
        }
        Arc::clone(self.0.entry(message.into(), read))
    }
}

/// A field that differs between two SIB1s. Where one lacks it, the value is `None`.
#[derive(Clone, Serialize)]
pub(crate) struct FieldChange {
    path: String,
    old: Option<Value>,
    new: Option<Value>,
}

impl fmt::Display for FieldChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Difference { path: self.path.clone(), old: self.old.as_ref(), new: self.new.as_ref() }
            .fmt(f)
    }
}
