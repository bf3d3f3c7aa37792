//! What a made-up cell broadcasts, whether it is honest or fake.

use fgauth_core::nr::{CellId, Plmn, Radio};
use fgauth_core::sib1::{Entry, sample};
use serde::Deserialize;

/// Values of `q-RxLevMin`, which counts in steps of 2 dBm.
pub(super) const LOWEST_LEVEL: i64 = -70;
pub(super) const USUAL_LEVEL: i64 = -64;
pub(super) const HIGHEST_LEVEL: i64 = -22;

/// 15 kHz, and not barred.
const OPEN_MIB: [u8; 3] = [0x00, 0x06, 0x06];
const BARRED_MIB: [u8; 3] = [0x00, 0x06, 0x02];
/// The access category of a phone's own signalling, such as its registration.
const SIGNALLING: i64 = 3;
/// The last value of `uac-BarringTime`, 512 s.
const LONGEST_WAIT: i64 = 7;

/// A way to keep phones off a cell.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Barring {
    /// Unified access control.
    #[default]
    Uac,
    Mib,
    OperatorUse,
    OtherUse,
    FutureUse,
    Ntn,
}

#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub id: CellId,
    pub tac: u32,
    pub band: u16,
    pub radio: Option<Radio>,
    pub signed: bool,
    /// `q-RxLevMin`.
    pub level: i64,
    /// Whether it schedules no other system information.
    pub bare: bool,
    pub barring: Option<Barring>,
}

/// All that sets one SIB1 of an identity apart from another.
pub(super) type Settings = (u32, u16, i64, bool, Option<Barring>);

impl Cell {
    pub fn new(id: CellId, tac: u32, band: u16, radio: Option<Radio>, level: i64) -> Self {
        Self { id, tac, band, radio, signed: false, level, bare: false, barring: None }
    }

    pub fn bars_by_mib(&self) -> bool {
        self.barring == Some(Barring::Mib)
    }

    pub fn settings(&self) -> Settings {
        (self.tac, self.band, self.level, self.bare, self.barring.filter(|_| !self.bars_by_mib()))
    }

    pub fn mib(&self) -> [u8; 3] {
        if self.bars_by_mib() { BARRED_MIB } else { OPEN_MIB }
    }

    /// Its SIB1, with no block.
    pub fn sib1(&self, plmn: Plmn) -> Vec<u8> {
        let mut entry = Entry::new(vec![plmn], Some(self.tac), self.id);
        let mut fields = vec![("q-RxLevMin", Some(self.level))];
        if self.bare {
            fields.push(("si-SchedulingInfo", None));
        }
        match self.barring {
            None | Some(Barring::Mib) => {}
            Some(Barring::Uac) => fields.extend([
                ("uac-BarringInfo", Some(0)),
                ("uac-BarringForCommon", Some(0)),
                ("accessCategory", Some(SIGNALLING)),
                ("uac-BarringTime", Some(LONGEST_WAIT)),
            ]),
            Some(Barring::OperatorUse) => entry.reserved = true,
            Some(Barring::OtherUse) => fields.push(("cellReservedForOtherUse", Some(0))),
            Some(Barring::FutureUse) => fields.push(("cellReservedForFutureUse-r16", Some(0))),
            Some(Barring::Ntn) => fields.push(("cellBarredNTN-r17", Some(0))),
        }
        sample::varied(&[entry], self.band, &fields)
    }
}

/// The radio with a PCI that is `steps` further on.
pub(super) fn neighbour(radio: Radio, steps: u32) -> Radio {
    let pci = (u32::from(radio.pci()) + steps) % (u32::from(Radio::MAX_PCI) + 1);
    Radio::new(pci as u16, radio.ssb_arfcn()).expect("both are in range")
}
