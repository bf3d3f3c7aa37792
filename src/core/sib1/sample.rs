//! Encodes the SIB1 of a made-up cell, for test captures.

use super::{Entry, Npn, NpnId, schema};
use crate::nr::Plmn;
use crate::nr::per::BitWriter;
use crate::nr::per::notation::{Field, Type};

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
    encode(entries, npn, band, &[])
}

/// A field's name, and `None` to leave it out. A number makes it present: it is the value of an
/// integer, the index of a name or a choice, or the length of a list less the least allowed.
pub type Change<'a> = (&'a str, Option<i64>);

/// A [`sample`] with every field of these names changed. No field within an addition can be set,
/// but for `cellReservedForFutureUse-r16`.
pub fn varied(entries: &[Entry], band: u16, changes: &[Change<'_>]) -> Vec<u8> {
    encode(entries, &[], band, changes)
}

fn encode(entries: &[Entry], npn: &[Npn], band: u16, changes: &[Change<'_>]) -> Vec<u8> {
    let mut encoder = Encoder { out: BitWriter::default(), entries, npn, band, changes };
    encoder.out.bits(0b01, 2);
    encoder.value(&schema::SIB1, None);
    encoder.out.finish()
}

/// A sample, signed or not, with another `q-RxLevMin`, as an attacker might set to draw phones in.
pub fn tampered(mut message: Vec<u8>) -> Vec<u8> {
    // The field's six bits start at bit 17.
    message[2] ^= 0x02;
    message
}

struct Encoder<'a> {
    out: BitWriter,
    entries: &'a [Entry],
    npn: &'a [Npn],
    band: u16,
    changes: &'a [Change<'a>],
}

impl Encoder<'_> {
    fn setting(&self, name: &str) -> Option<i64> {
        if let Some((_, change)) = self.changes.iter().find(|(changed, _)| *changed == name) {
            return *change;
        }
        let listed = SETTINGS.iter().find(|(listed, _)| *listed == name).map(|(_, value)| *value);
        listed.or((name == "freqBandIndicatorNR").then_some(self.band.into()))
    }

    fn is_present(&self, field: &Field) -> bool {
        if !field.optional || self.setting(field.name).is_some() {
            return true;
        }
        // A later release's field brings with it the extensions that lead there.
        let ("nonCriticalExtension", Type::Sequence { fields, .. }) = (field.name, field.of) else {
            return false;
        };
        fields.iter().any(|field| self.is_present(field))
    }

    fn field(&mut self, field: &Field) {
        if field.name == "cellAccessRelatedInfo" {
            self.access_info();
        } else if self.is_present(field) {
            self.value(&field.of, self.setting(field.name));
        }
    }

    fn value(&mut self, of: &Type, setting: Option<i64>) {
        let plain = setting.unwrap_or(0) as u64;
        match *of {
            Type::Null | Type::Rest | Type::Position => {}
            Type::Boolean => self.out.bits(plain, 1),
            Type::Integer { low, count } => {
                self.out.one_of(setting.map_or(0, |value| value - i64::from(low)) as u64, count)
            }
            Type::Enumerated { count, extensible, .. } => {
                self.out.bits(0, extensible.into());
                self.out.one_of(plain, count);
            }
            Type::Bits(count) => self.out.bits(plain, count),
            Type::Octets | Type::Containing(_) => self.out.bits(0, 8),
            Type::List { low, high, of } => {
                self.out.one_of(plain, high - low + 1);
                (0..u64::from(low) + plain).for_each(|_| self.value(of, None));
            }
            Type::Sequence { fields, additions } => {
                self.out.bits(0, additions.is_some().into());
                for field in fields.iter().filter(|field| field.optional) {
                    self.out.bits(self.is_present(field).into(), 1);
                }
                fields.iter().for_each(|field| self.field(field));
            }
            Type::Choice { fields, extensible } => {
                self.out.bits(0, extensible.into());
                self.out.one_of(plain, fields.len() as u32);
                self.field(&fields[plain as usize]);
            }
        }
    }

    fn access_info(&mut self) {
        let [other_use, future_use] = ["cellReservedForOtherUse", "cellReservedForFutureUse-r16"]
            .map(|name| self.setting(name).is_some());
        let (out, extended) = (&mut self.out, future_use || !self.npn.is_empty());
        out.bits(extended.into(), 1);
        out.bits(other_use.into(), 1);
        out.one_of(self.entries.len() as u64 - 1, 12);
        self.entries.iter().for_each(|each| entry(out, each));
        if extended {
            addition(out, 1, &npn_group(self.npn, future_use));
        }
    }
}

/// Writes the additions of a sequence that has only the group of this number.
fn addition(out: &mut BitWriter, number: u32, group: &[u8]) {
    out.bits((number - 1).into(), 7);
    out.bits(1, number);
    out.bits(group.len() as u64, 8);
    group.iter().for_each(|&byte| out.bits(byte.into(), 8));
}

fn entry(out: &mut BitWriter, entry: &Entry) {
    let extended = !entry.tac_list.is_empty();
    out.bits(extended.into(), 1);
    out.bits(if entry.tac.is_some() { 0b10 } else { 0 }, 2);
    out.one_of(entry.plmns.len() as u64 - 1, 12);
    for &network in &entry.plmns {
        plmn(out, network);
    }
    if let Some(tac) = entry.tac {
        out.bits(tac.into(), 24);
    }
    out.bits(entry.cell.value(), 36);
    out.bits((!entry.reserved).into(), 1);
    if extended {
        let mut group = BitWriter::default();
        group.bits(0b10, 2);
        group.one_of(entry.tac_list.len() as u64 - 1, 12);
        entry.tac_list.iter().for_each(|&tac| group.bits(tac.into(), 24));
        addition(out, 2, &group.finish());
    }
}

fn npn_group(npn: &[Npn], reserved_for_future_use: bool) -> Vec<u8> {
    let mut out = BitWriter::default();
    out.bits(reserved_for_future_use.into(), 1);
    out.bits((!npn.is_empty()).into(), 1);
    if !npn.is_empty() {
        out.one_of(npn.len() as u64 - 1, 12);
    }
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
