//! The body of Qualcomm's log 0xB821, one NR RRC message, which QCSuper sends on unchanged. Its
//! fields are little-endian.

use std::ops::Range;

use fgauth_core::nr::{Radio, Sender};
use fgauth_core::sib1::Sib1;

use super::phone::{self, Uu};
use super::{Form, Hit, LengthField, Miss, Unreadable};

pub(super) const PORT: u16 = 47928;

const BCH: u8 = 1;
const DL_SCH: u8 = 2;
const PCI: usize = 7;
const DAMAGED: Unreadable = Unreadable::Damaged("Qualcomm log records");

/// Where the fields are in some versions of the log.
struct Layout {
    versions: &'static [u32],
    arfcn: usize,
    kind: usize,
    length: usize,
    segment: Option<usize>,
    message: usize,
}

static LAYOUTS: [Layout; 5] = [
    Layout { versions: &[8, 9], arfcn: 9, kind: 17, length: 22, segment: None, message: 24 },
    Layout { versions: &[12, 14], arfcn: 9, kind: 16, length: 21, segment: None, message: 23 },
    Layout { versions: &[17], arfcn: 17, kind: 24, length: 29, segment: None, message: 31 },
    Layout { versions: &[19, 20, 25], arfcn: 17, kind: 24, length: 29, segment: None, message: 32 },
    Layout {
        versions: &[23, 24, 26, 28],
        arfcn: 17,
        kind: 24,
        length: 29,
        segment: Some(34),
        message: 35,
    },
];

/// The versions that number the channels as they were before MCCH came between them.
const WITHOUT_MCCH: [u32; 7] = [8, 9, 12, 14, 17, 19, 25];

fn le16(log: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*log.get(at..)?.first_chunk()?))
}

fn le32(log: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*log.get(at..)?.first_chunk()?))
}

impl Layout {
    fn end(&self, log: &[u8]) -> Option<usize> {
        Some(self.message + usize::from(le16(log, self.length)?))
    }
}

struct Log<'a> {
    bytes: &'a [u8],
    version: u32,
    layout: &'static Layout,
    /// The channel, or the kind of a message that came inside another.
    kind: u8,
}

impl<'a> Log<'a> {
    /// A version that is not known has the one layout, if any, whose length ends it exactly.
    fn read(bytes: &'a [u8]) -> Result<Self, Unreadable> {
        let version = le32(bytes, 0).ok_or(DAMAGED)?;
        let known = LAYOUTS.iter().find(|layout| layout.versions.contains(&version));
        let mut fitting = LAYOUTS.iter().filter(|layout| layout.end(bytes) == Some(bytes.len()));
        let layout = known.or_else(|| fitting.next().filter(|_| fitting.next().is_none()));
        let layout = layout.ok_or(Unreadable::LogVersion(version))?;
        Ok(Self { bytes, version, layout, kind: *bytes.get(layout.kind).ok_or(DAMAGED)? })
    }

    fn is_known(&self) -> bool {
        self.layout.versions.contains(&self.version)
    }

    fn message(&self) -> Result<Range<usize>, Unreadable> {
        let end = self.layout.end(self.bytes).filter(|&end| end <= self.bytes.len());
        let end = end.ok_or(DAMAGED)?;
        if self.layout.segment.is_some_and(|at| self.bytes[at] != 0) {
            return Err(Unreadable::Segment);
        }
        Ok(self.layout.message..end)
    }
}

/// The broadcast in it.
pub(super) fn parse(bytes: &[u8]) -> Result<Hit, Miss> {
    let log = Log::read(bytes)?;
    // A new version may have moved or renumbered the channel, and that must not hide a SIB1.
    if !log.is_known() && log.kind != DL_SCH && Sib1::decode(&bytes[log.layout.message..]).is_ok() {
        return Err(Unreadable::LogVersion(log.version).into());
    }
    let form = match log.kind {
        BCH => Form::Bch,
        DL_SCH => Form::DlSch,
        _ => return Err(phone::OTHER_RRC),
    };
    let message = log.message()?;
    // Some modems leave the MIB out of its record. On air, zeros would be a barred cell's MIB.
    if form == Form::Bch && bytes[message.clone()].starts_with(&[0; 3]) {
        return Err(Miss::Other("MIB records of zeros"));
    }
    let place = le16(bytes, PCI).zip(le32(bytes, log.layout.arfcn));
    let sender = place.and_then(|(pci, arfcn)| Radio::new(pci, arfcn)).map(Sender::Radio);
    Ok(Hit { form, message, sender, length: Some(LengthField::Little16(log.layout.length)) })
}

/// The phone's own message in it.
pub(super) fn dedicated(bytes: &[u8]) -> Result<Uu<'_>, Miss> {
    let log = Log::read(bytes)?;
    let channel = match log.kind {
        BCH | DL_SCH => return Err(phone::OTHER_RRC),
        // Only the broadcasts have kept their numbers in every version.
        _ if !log.is_known() => return Err(Unreadable::LogVersion(log.version).into()),
        kind if u16::from(kind) >= phone::MCCH && WITHOUT_MCCH.contains(&log.version) => {
            u16::from(kind) + 1
        }
        10 if log.version == 28 => phone::UL_DCCH,
        kind => kind.into(),
    };
    Uu::on(channel, || Ok(&bytes[log.message()?]))
}
