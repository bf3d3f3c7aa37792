//! Encodes the SIB1 of a made-up cell, for test captures.

use super::{Entry, Npn, NpnId, schema};
use crate::nr::Plmn;
use crate::nr::per::{BitWriter, Field, Type};

/// The optional fields of an ordinary small cell, and the values that are not the lowest allowed.
const SETTINGS: &[(&str, i64)] = &[
    ("cellSelectionInfo", 0),
    ("q-QualMin", -20),
    ("connEstFailureControl", 0),
    ("connEstFailOffset", 1),
    ("si-SchedulingInfo", 0),
    ("valueTag", 0),
    ("servingCellConfigCommon", 0),
    ("offsetToPointA", 24),
    ("carrierBandwidth", 106),
    ("locationAndBandwidth", 28875),
    ("pdcch-ConfigCommon", 1),
    ("commonSearchSpaceList", 0),
    ("searchSpaceId", 1),
    ("controlResourceSetId", 0),
    ("monitoringSlotPeriodicityAndOffset", 0),
    ("monitoringSymbolsWithinSlot", 0x2000),
    ("nrofCandidates", 0),
    ("aggregationLevel4", 1),
    ("searchSpaceType", 0),
    ("dci-Format0-0-AndFormat1-0", 0),
    ("searchSpaceSIB1", 0),
    ("pagingSearchSpace", 1),
    ("ra-SearchSpace", 1),
    ("pdsch-ConfigCommon", 1),
    ("pdsch-TimeDomainAllocationList", 0),
    ("startSymbolAndLength", 53),
    ("uplinkConfigCommon", 0),
    ("p-Max", 23),
    ("rach-ConfigCommon", 1),
    ("prach-ConfigurationIndex", 16),
    ("preambleReceivedTargetPower", -100),
    ("ssb-perRACH-OccasionAndCB-PreamblesPerSSB", 3),
    ("pusch-ConfigCommon", 1),
    ("pusch-TimeDomainAllocationList", 0),
    ("k2", 4),
    ("p0-NominalWithGrant", -76),
    ("pucch-ConfigCommon", 1),
    ("pucch-ResourceCommon", 11),
    ("p0-nominal", -90),
    ("inOneGroup", 0x80),
    ("ssb-PeriodicityServingCell", 2),
    ("ss-PBCH-BlockPower", -16),
    ("ue-TimersAndConstants", 0),
    ("t300", 5),
    ("t301", 5),
];

/// The unsigned BCCH-DL-SCH-Message of a cell with these entries, from 1 to 12, in this band.
pub fn sample(entries: &[Entry], band: u16) -> Vec<u8> {
    with_npn(entries, &[], band)
}

/// The same, with an entry for each of a few non-public networks.
pub fn with_npn(entries: &[Entry], npn: &[Npn], band: u16) -> Vec<u8> {
    let mut encoder = Encoder { out: BitWriter::default(), band };
    encoder.out.bits(0b01, 2);
    for field in [&schema::FIRST].into_iter().chain(&schema::MIDDLE) {
        encoder.presence(field);
    }
    encoder.out.bits(0, 2);
    encoder.field(&schema::FIRST);
    access_info(&mut encoder.out, entries, npn);
    schema::MIDDLE.iter().for_each(|field| encoder.field(field));
    encoder.out.finish()
}

/// A sample, signed or not, with another `q-RxLevMin`, as an attacker might set to draw phones in.
pub fn tampered(mut message: Vec<u8>) -> Vec<u8> {
    // The field's six bits start at bit 17.
    message[2] ^= 0x02;
    message
}

struct Encoder {
    out: BitWriter,
    band: u16,
}

impl Encoder {
    fn setting(&self, field: &Field) -> Option<i64> {
        let listed = SETTINGS.iter().find(|(name, _)| *name == field.name).map(|(_, value)| *value);
        listed.or((field.name == "freqBandIndicatorNR").then_some(self.band.into()))
    }

    fn presence(&mut self, field: &Field) {
        if field.optional {
            self.out.bits(self.setting(field).is_some().into(), 1);
        }
    }

    fn field(&mut self, field: &Field) {
        let setting = self.setting(field);
        if setting.is_some() || !field.optional {
            self.value(&field.of, setting);
        }
    }

    fn value(&mut self, of: &Type, setting: Option<i64>) {
        let plain = setting.unwrap_or(0) as u64;
        match *of {
            Type::Number { low, count } => {
                self.out.one_of(setting.map_or(0, |value| value - i64::from(low)) as u64, count)
            }
            Type::OpenEnum(count) => {
                self.out.bits(0, 1);
                self.out.one_of(plain, count);
            }
            Type::Bits(count) => self.out.bits(plain, count),
            Type::List { low, high, of } => {
                self.out.one_of(0, high - low + 1);
                (0..low).for_each(|_| self.value(of, None));
            }
            Type::Sequence { extensible, fields, .. } => {
                self.out.bits(0, extensible.into());
                fields.iter().for_each(|field| self.presence(field));
                fields.iter().for_each(|field| self.field(field));
            }
            Type::Choice(fields) => {
                self.out.one_of(plain, fields.len() as u32);
                self.field(&fields[plain as usize]);
            }
            Type::Noted(_, of) => self.value(of, setting),
            Type::Future => {}
        }
    }
}

fn access_info(out: &mut BitWriter, entries: &[Entry], npn: &[Npn]) {
    out.bits(if npn.is_empty() { 0 } else { 0b10 }, 2);
    out.one_of(entries.len() as u64 - 1, 12);
    for entry in entries {
        out.bits(if entry.tac.is_some() { 0b010 } else { 0 }, 3);
        out.one_of(entry.plmns.len() as u64 - 1, 12);
        for &network in &entry.plmns {
            plmn(out, network);
        }
        if let Some(tac) = entry.tac {
            out.bits(tac.into(), 24);
        }
        out.bits(entry.cell.value(), 36);
        out.bits((!entry.reserved).into(), 1);
    }
    if !npn.is_empty() {
        // One group of additions, which is present.
        out.bits(1, 8);
        let group = npn_group(npn);
        out.bits(group.len() as u64, 8);
        group.into_iter().for_each(|byte| out.bits(byte.into(), 8));
    }
}

fn npn_group(npn: &[Npn]) -> Vec<u8> {
    let mut out = BitWriter::default();
    out.bits(0b01, 2);
    out.one_of(npn.len() as u64 - 1, 12);
    for entry in npn {
        let (choice, id, width) = match entry.id {
            NpnId::Cag(id) => (0, id.into(), 1 + 32),
            NpnId::Nid(id) => (1, id, 44),
        };
        out.bits(0, 3);
        out.one_of(0, 12);
        out.bits(choice, 1);
        plmn(&mut out, entry.plmn);
        out.one_of(0, 12);
        out.bits(id, width);
        out.bits(entry.tac.into(), 24);
        out.bits(entry.cell.value(), 36);
        out.bits((!entry.reserved).into(), 1);
    }
    out.finish()
}

fn plmn(out: &mut BitWriter, plmn: Plmn) {
    let digits = |out: &mut BitWriter, number: u16, count: u32| {
        (0..count).rev().for_each(|place| out.bits((number / 10u16.pow(place) % 10).into(), 4));
    };
    out.bits(1, 1);
    digits(out, plmn.mcc, 3);
    out.bits(plmn.long_mnc.into(), 1);
    digits(out, plmn.mnc, 2 + u32::from(plmn.long_mnc));
}
