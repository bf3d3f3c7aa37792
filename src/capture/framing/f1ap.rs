//! F1AP (TS 38.473, aligned PER), in which a distributed unit announces its cells' MIB and SIB1.

use fgauth_core::nr::per::Flaw;
use fgauth_core::nr::{Mib, Radio, Sender};
use fgauth_core::sib1::message::wrap;

use super::aligned::{self, Aligned, INITIATING};
use super::{Form, Miss, Unreadable, ssb, unlabelled};

pub(super) const OTHER: &str = "other F1AP";

const F1_SETUP: u8 = 1;
const CONFIGURATION_UPDATE: u8 = 3;
/// The identifiers of the lists of served cells, and of their items.
const SERVED: (u64, u64) = (44, 43);
const TO_ADD: (u64, u64) = (58, 57);
const TO_MODIFY: (u64, u64) = (62, 61);

pub(super) struct Cell {
    pub sender: Sender,
    pub mib: Vec<u8>,
    sib1: Vec<u8>,
}

impl Cell {
    /// Its MIB and its wrapped SIB1. Both are meant to come bare, and some stacks wrap them.
    pub fn broadcasts(&self) -> (Option<Mib>, Vec<u8>) {
        let (form, sib1) = unlabelled::best_reading(&self.sib1).unzip();
        let spacing = sib1.and_then(|sib1| sib1.notes.subcarrier_spacing);
        let mib = self.mib.first_chunk().and_then(|bytes| Mib::bare_or_wrapped(*bytes, spacing));
        (mib, if form == Some(Form::DlSch) { self.sib1.clone() } else { wrap(&self.sib1) })
    }
}

/// The cells whose broadcasts `message` announces. There is at least one.
pub(super) fn cells(message: &[u8]) -> Result<Vec<Cell>, Miss> {
    let ([INITIATING, F1_SETUP | CONFIGURATION_UPDATE, ..] | [INITIATING]) = message else {
        return Err(Miss::Other(OTHER));
    };
    let cells = served_cells(message).map_err(|_| Unreadable::Damaged("F1AP"))?;
    if cells.is_empty() { Err(Miss::Other(OTHER)) } else { Ok(cells) }
}

fn served_cells(message: &[u8]) -> Result<Vec<Cell>, Flaw> {
    let mut cells = Vec::new();
    aligned::each_element(message, |id, value| {
        let Some(kind) = [SERVED, TO_ADD, TO_MODIFY].into_iter().find(|(list, _)| *list == id)
        else {
            return Ok(());
        };
        let mut list = Aligned::new(value);
        for _ in 0..=list.word()? {
            let (id, item) = list.long_element()?;
            if id == kind.1 {
                cells.extend(Aligned::new(&item).cell(kind == TO_MODIFY)?);
            }
        }
        Ok(())
    })?;
    Ok(cells)
}

impl Aligned<'_> {
    fn cell(&mut self, modified: bool) -> Result<Option<Cell>, Flaw> {
        self.sequence(|item, [has_system_information]| {
            if modified {
                item.global_identity()?;
            }
            let sender = item.cell_information()?;
            let read = || {
                item.sequence(|system, []| {
                    let (mib, sib1) = (system.open_type()?.into(), system.open_type()?.into());
                    Ok(Cell { sender, mib, sib1 })
                })
            };
            has_system_information.then(read).transpose()
        })
    }

    /// The PLMN and the cell identity, as one number.
    fn global_identity(&mut self) -> Result<u64, Flaw> {
        self.sequence(|identity, []| {
            identity.0.align();
            Ok(identity.0.bits(24)? << 36 | identity.0.bits(36)?)
        })
    }

    fn cell_information(&mut self) -> Result<Sender, Flaw> {
        self.sequence(|cell, [has_tac, has_eps_tac]| {
            let identity = cell.global_identity()?;
            let pci = cell.word()? as u16;
            cell.0.skip(24 * usize::from(has_tac) + 16 * usize::from(has_eps_tac))?;
            for _ in 0..=cell.0.one_of(6)? {
                cell.sequence(|plmn, []| plmn.0.octets(3))?;
            }
            match cell.0.one_of(3)? {
                // FDD has a frequency and a bandwidth for each direction, and TDD one for both.
                mode @ (0 | 1) => cell.sequence(|info, []| {
                    (mode..2).try_for_each(|_| info.frequency())?;
                    (mode..2).try_for_each(|_| info.bandwidth())
                })?,
                _ => _ = cell.element()?,
            }
            let radio = ssb::arfcn(cell.open_type()?, pci).and_then(|arfcn| Radio::new(pci, arfcn));
            Ok(radio.map_or(Sender::Token(identity), Sender::Radio))
        })
    }

    fn arfcn(&mut self) -> Result<(), Flaw> {
        let length = 1 + self.0.one_of(3)?;
        self.0.octets(length as usize).map(drop)
    }

    fn band(&mut self) -> Result<(), Flaw> {
        if self.0.bit()? { self.open_type().map(drop) } else { self.word().map(drop) }
    }

    fn frequency(&mut self) -> Result<(), Flaw> {
        self.sequence(|info, [has_supplementary_uplink]| {
            info.arfcn()?;
            if has_supplementary_uplink {
                info.sequence(|uplink, []| uplink.arfcn().and_then(|()| uplink.bandwidth()))?;
            }
            (0..=info.0.one_of(32)?).try_for_each(|_| {
                info.sequence(|item, []| {
                    item.band()?;
                    (0..item.0.one_of(33)?)
                        .try_for_each(|_| item.sequence(|uplink, []| uplink.band()))
                })
            })
        })
    }

    /// Two extensible enumerations: the subcarrier spacing and the number of resource blocks.
    fn bandwidth(&mut self) -> Result<(), Flaw> {
        self.sequence(|bandwidth, []| {
            [2, 5].into_iter().try_for_each(|width| {
                let extended = bandwidth.0.bit()?;
                bandwidth.0.skip(if extended { 7 } else { width })
            })
        })
    }
}
