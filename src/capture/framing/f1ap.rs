//! F1AP (TS 38.473, aligned PER), in which a distributed unit announces its cells' MIB and SIB1.

use fgauth_core::nr::per::{BitReader, Flaw};
use fgauth_core::nr::{Mib, Radio, Sender};
use fgauth_core::sib1::Sib1;
use fgauth_core::sib1::message::{is_bare, wrap};

use super::{Broadcast, Miss, Unreadable, Visit};

pub(super) const OTHER: &str = "other F1AP";

const F1_SETUP: u8 = 1;
const CONFIGURATION_UPDATE: u8 = 3;
/// The identifiers of the lists of served cells, and of their items.
const SERVED: (u64, u64) = (44, 43);
const TO_ADD: (u64, u64) = (58, 57);
const TO_MODIFY: (u64, u64) = (62, 61);

/// Whether `data` has the outline that F1AP shares with NGAP and its other relatives.
pub(super) fn is_shaped_like(data: &[u8]) -> bool {
    let [0x00 | 0x20 | 0x40, _, 0x00 | 0x40 | 0x80, value @ ..] = data else { return false };
    let mut reader = Aligned(BitReader::new(value));
    reader.open_type().is_ok() && reader.0.position() == 8 * value.len()
}

pub(super) fn scan(pdu: &[u8], flow: Sender, visit: Visit<'_>) -> Result<(), Miss> {
    let [0x00, F1_SETUP | CONFIGURATION_UPDATE, _, value @ ..] = pdu else {
        return Err(Miss::Other(OTHER));
    };
    let cells = served_cells(value).map_err(|_| Unreadable::Damaged("F1AP"))?;
    for cell in &cells {
        let sender = cell.radio.map_or(flow, Sender::Radio);
        // The field is meant to hold a bare SIB1, and some stacks put a wrapped one there.
        let wrapped = Sib1::decode(cell.sib1).is_ok() && !is_bare(cell.sib1);
        let sib1 = if wrapped { cell.sib1.to_vec() } else { wrap(cell.sib1) };
        let spacing = Sib1::decode(&sib1).ok().and_then(|sib1| sib1.notes.subcarrier_spacing);
        if let Some(mib) =
            cell.mib.first_chunk().and_then(|bytes| Mib::bare_or_wrapped(*bytes, spacing))
        {
            visit(sender, Broadcast::Mib(mib));
        }
        visit(sender, Broadcast::Sib1(&sib1, None));
    }
    if cells.is_empty() { Err(Miss::Other(OTHER)) } else { Ok(()) }
}

struct Cell<'a> {
    radio: Option<Radio>,
    mib: &'a [u8],
    sib1: &'a [u8],
}

fn served_cells(value: &[u8]) -> Result<Vec<Cell<'_>>, Flaw> {
    let mut message = Aligned(BitReader::new(Aligned(BitReader::new(value)).open_type()?));
    let mut cells = Vec::new();
    message.0.skip(1)?;
    for _ in 0..message.word()? {
        let (id, value) = message.element()?;
        let Some(kind) = [SERVED, TO_ADD, TO_MODIFY].into_iter().find(|(list, _)| *list == id)
        else {
            continue;
        };
        let mut list = Aligned(BitReader::new(value));
        for _ in 0..=list.word()? {
            let (id, item) = list.element()?;
            if id == kind.1 {
                cells.extend(Aligned(BitReader::new(item)).cell(kind == TO_MODIFY)?);
            }
        }
    }
    Ok(cells)
}

/// The SSB's ARFCN: `carrierFreq` of the first timing in a UPER MeasurementTimingConfiguration.
/// The `nRARFCN` beside it in the message is the carrier's.
fn ssb_arfcn(timing: &[u8]) -> Option<u32> {
    let bits = BitReader::new(timing).bits(35).ok()?;
    // The message's first choices, a list of timings, and a frequency in the first of them.
    (bits >> 31 == 0b0001 && bits >> 23 & 1 == 1).then_some(bits as u32 & ((1 << 22) - 1))
}

struct Aligned<'a>(BitReader<'a>);

impl<'a> Aligned<'a> {
    fn word(&mut self) -> Result<u64, Flaw> {
        self.0.align();
        self.0.bits(16)
    }

    /// An open type, or an OCTET STRING of any size.
    fn open_type(&mut self) -> Result<&'a [u8], Flaw> {
        self.0.align();
        let length = self.0.length()?;
        self.0.octets(length)
    }

    /// An information element: its identifier and, past its criticality, its value.
    fn element(&mut self) -> Result<(u64, &'a [u8]), Flaw> {
        let id = self.word()?;
        self.0.skip(2)?;
        Ok((id, self.open_type()?))
    }

    /// A SEQUENCE that ends with `iE-Extensions OPTIONAL, ...`, as nearly all do. `fields` reads
    /// what comes before, and is told which of the `N` other optional fields are there.
    fn sequence<const N: usize, T>(
        &mut self,
        fields: impl FnOnce(&mut Self, [bool; N]) -> Result<T, Flaw>,
    ) -> Result<T, Flaw> {
        let extended = self.0.bit()?;
        let present = self.0.bits(N as u32 + 1)?;
        let value = fields(self, std::array::from_fn(|i| present >> (N - i) & 1 == 1))?;
        if present & 1 == 1 {
            for _ in 0..=self.word()? {
                self.element()?;
            }
        }
        if extended {
            self.0.skip_additions(true)?;
        }
        Ok(value)
    }

    fn cell(&mut self, modified: bool) -> Result<Option<Cell<'a>>, Flaw> {
        self.sequence(|item, [has_system_information]| {
            if modified {
                item.global_identity()?;
            }
            let radio = item.cell_information()?;
            let read = || {
                item.sequence(|system, []| {
                    Ok(Cell { radio, mib: system.open_type()?, sib1: system.open_type()? })
                })
            };
            has_system_information.then(read).transpose()
        })
    }

    fn global_identity(&mut self) -> Result<(), Flaw> {
        self.sequence(|identity, []| identity.0.octets(3).and_then(|_| identity.0.skip(36)))
    }

    fn cell_information(&mut self) -> Result<Option<Radio>, Flaw> {
        self.sequence(|cell, [has_tac, has_eps_tac]| {
            cell.global_identity()?;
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
            Ok(ssb_arfcn(cell.open_type()?).and_then(|arfcn| Radio::new(pci, arfcn)))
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
