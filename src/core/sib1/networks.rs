//! `cellAccessRelatedInfo`: the networks that a SIB1 names, and the cell's identity in each.

use arrayvec::ArrayVec;

use crate::nr::per::{BitReader, Flaw, Walker};
use crate::nr::{CellId, Plmn};

/// TS 38.331 §6.4, maxPLMN and maxNPN: the most items in each of these lists.
const MAX_ITEMS: usize = 12;
/// The most pairs of network and cell that can be encoded.
pub(super) const MAX_NAMES: usize = 2 * MAX_ITEMS * MAX_ITEMS;
const TAC_BITS: u32 = 24;
const RANAC_BITS: usize = 8;
const CELL_BITS: u32 = 36;
const CAG_BITS: u32 = 32;
const NID_BITS: u32 = 44;

/// One entry of SIB1's list of networks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The networks that share this entry. There is at least one.
    pub plmns: Vec<Plmn>,
    /// The tracking area code. A cell that only serves as a secondary cell has none.
    pub tac: Option<u32>,
    /// The cell's identity in those networks.
    pub cell: CellId,
    /// Whether the cell is reserved for the operator's own use.
    pub reserved: bool,
    /// `trackingAreaList-r17`, which a satellite's cell has in place of one code.
    #[doc(hidden)]
    pub tac_list: Vec<u32>,
}

impl Entry {
    #[doc(hidden)]
    pub fn new(plmns: Vec<Plmn>, tac: Option<u32>, cell: CellId) -> Self {
        Self { plmns, tac, cell, reserved: false, tac_list: Vec::new() }
    }

    /// The tracking areas that a UE goes by: it ignores the one code if there is a list.
    #[doc(hidden)]
    pub fn tacs(&self) -> &[u32] {
        if self.tac_list.is_empty() { self.tac.as_slice() } else { &self.tac_list }
    }
}

/// What tells a non-public network from the others of its PLMN (TS 23.501 §5.30).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NpnId {
    /// A closed access group, within a public network.
    Cag(u32),
    /// The network identifier of a stand-alone one (SNPN).
    Nid(u64),
}

/// One identity in `npn-IdentityInfoList`, with what its entry says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Npn {
    pub plmn: Plmn,
    pub id: NpnId,
    pub tac: u32,
    pub cell: CellId,
    pub reserved: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Networks {
    pub entries: Vec<Entry>,
    pub npn: Vec<Npn>,
    /// Each PLMN of either list with its cell, in order. Signing and verdicts go by these.
    pub names: Vec<(Plmn, CellId)>,
}

/// How much of the lists a walk keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keep {
    All,
    /// With room for [`MAX_NAMES`], this allocates nothing.
    Names,
}

impl Networks {
    /// Every PLMN that is named, in order.
    pub fn plmns(&self) -> impl Iterator<Item = Plmn> {
        self.names.iter().map(|(plmn, _)| *plmn)
    }

    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.npn.clear();
        self.names.clear();
    }

    pub(super) fn read(&mut self, walker: &mut Walker<'_>, keep: Keep) -> Result<(), Flaw> {
        let extended = walker.reader.bit()?;
        // The presence of cellReservedForOtherUse, whose value takes no bits.
        walker.reader.skip(1)?;
        let mut mcc = None;
        walker.within("plmn-IdentityInfoList", |walker| {
            each(walker, |walker| self.entry(walker, &mut mcc, keep))
        })?;
        if extended {
            let start = walker.reader.clone();
            walker.reader.skip_additions(false)?;
            let after = std::mem::replace(&mut walker.reader, start);
            walker
                .within("npn-IdentityInfoList", |walker| self.additions(walker, &mut mcc, keep))?;
            walker.reader = after;
        }
        Ok(())
    }

    /// Reads the first group of additions (X.691 §19.7), which Release 16 made.
    fn additions(
        &mut self,
        walker: &mut Walker<'_>,
        mcc: &mut Option<u16>,
        keep: Keep,
    ) -> Result<(), Flaw> {
        let reader = &mut walker.reader;
        if reader.additions()?.next() != Some(true) {
            return Ok(());
        }
        let end = 8 * reader.length()? + reader.position();
        // The presence of cellReservedForFutureUse, whose value takes no bits.
        reader.skip(1)?;
        if reader.bit()? {
            each(walker, |walker| self.npn_entry(walker, mcc, keep))?;
        }
        if walker.reader.position() > end { Err(Flaw::Ended) } else { Ok(()) }
    }

    fn npn_entry(
        &mut self,
        walker: &mut Walker<'_>,
        mcc: &mut Option<u16>,
        keep: Keep,
    ) -> Result<(), Flaw> {
        let (extended, has_ranac) = (walker.reader.bit()?, walker.reader.bit()?);
        // The presence of iab-Support, whose value takes no bits.
        walker.reader.skip(1)?;
        let mut identities = ArrayVec::<(Plmn, NpnId), { MAX_ITEMS * MAX_ITEMS }>::new();
        let mut identity = |walker: &mut Walker<'_>| {
            let (stands_alone, plmn) = (walker.reader.bit()?, plmn(walker, mcc)?);
            each(walker, |Walker { reader, .. }| {
                let id = if stands_alone {
                    NpnId::Nid(reader.bits(NID_BITS)?)
                } else {
                    // The presence of manualCAGselectionAllowed, whose value takes no bits.
                    reader.skip(1)?;
                    NpnId::Cag(reader.bits(CAG_BITS)? as u32)
                };
                identities.push((plmn, id));
                Ok(())
            })
        };
        walker.within("npn-IdentityList", |walker| each(walker, &mut identity))?;
        let tac = tac(walker)?;
        let (cell, reserved) = cell(walker, has_ranac)?;
        if extended {
            walker.reader.skip_additions(false)?;
        }
        for &(plmn, id) in &identities {
            if !self.names.contains(&(plmn, cell)) {
                self.names.push((plmn, cell));
            }
            if keep == Keep::All {
                self.npn.push(Npn { plmn, id, tac, cell, reserved });
            }
        }
        Ok(())
    }

    fn entry(
        &mut self,
        walker: &mut Walker<'_>,
        mcc: &mut Option<u16>,
        keep: Keep,
    ) -> Result<(), Flaw> {
        let (extended, has_tac, has_ranac) =
            (walker.reader.bit()?, walker.reader.bit()?, walker.reader.bit()?);
        let mut plmns = ArrayVec::<Plmn, MAX_ITEMS>::new();
        walker.within("plmn-IdentityList", |walker| {
            each(walker, |walker| plmn(walker, mcc).map(|plmn| plmns.push(plmn)))
        })?;
        let tac = if has_tac { Some(tac(walker)?) } else { None };
        let (cell, reserved) = cell(walker, has_ranac)?;
        let additions = extended.then(|| walker.reader.clone());
        if extended {
            walker.reader.skip_additions(false)?;
        }
        self.names.extend(plmns.iter().map(|&plmn| (plmn, cell)));
        if keep == Keep::All {
            // No verdict rests on the list, so a damaged one counts as none.
            let tac_list = additions.and_then(|reader| tac_list(reader).ok()).unwrap_or_default();
            self.entries.push(Entry { plmns: plmns.to_vec(), tac, cell, reserved, tac_list });
        }
        Ok(())
    }
}

/// Reads a list of one to twelve items.
fn each<'a>(
    walker: &mut Walker<'a>,
    mut item: impl FnMut(&mut Walker<'a>) -> Result<(), Flaw>,
) -> Result<(), Flaw> {
    for _ in 0..=walker.reader.one_of(MAX_ITEMS as u32)? {
        item(walker)?;
    }
    Ok(())
}

fn tac(walker: &mut Walker<'_>) -> Result<u32, Flaw> {
    walker.within("trackingAreaCode", |walker| Ok(walker.reader.bits(TAC_BITS)? as u32))
}

/// Reads the end of an entry: its cell, and whether that is reserved.
fn cell(walker: &mut Walker<'_>, has_ranac: bool) -> Result<(CellId, bool), Flaw> {
    if has_ranac {
        walker.within("ranac", |walker| walker.reader.skip(RANAC_BITS))?;
    }
    let cell = walker.within("cellIdentity", |walker| walker.reader.bits(CELL_BITS))?;
    let reserved = !walker.within("cellReservedForOperatorUse", |walker| walker.reader.bit())?;
    Ok((CellId::from_low_bits(cell), reserved))
}

/// Reads `trackingAreaList-r17`, which opens the second group of an entry's additions.
fn tac_list(mut reader: BitReader<'_>) -> Result<Vec<u32>, Flaw> {
    let mut present = reader.additions()?;
    if present.next() == Some(true) {
        let length = reader.length()?;
        reader.skip(8 * length)?;
    }
    if present.next() != Some(true) {
        return Ok(Vec::new());
    }
    let end = 8 * reader.length()? + reader.position();
    let (has_list, _has_gnb_id_length) = (reader.bit()?, reader.bit()?);
    let count = if has_list { 1 + reader.one_of(MAX_ITEMS as u32)? } else { 0 };
    let list = (0..count).map(|_| Ok(reader.bits(TAC_BITS)? as u32)).collect();
    if reader.position() > end { Err(Flaw::Ended) } else { list }
}

/// A PLMN with no MCC takes that of the one before it.
fn plmn(walker: &mut Walker<'_>, last_mcc: &mut Option<u16>) -> Result<Plmn, Flaw> {
    let digits = |walker: &mut Walker<'_>, count| {
        (0..count).try_fold(0, |number, _| Ok(number * 10 + walker.reader.one_of(10)? as u16))
    };
    let mcc = walker.within("mcc", |walker| {
        if walker.reader.bit()? { digits(walker, 3) } else { last_mcc.ok_or(Flaw::OutOfRange) }
    })?;
    *last_mcc = Some(mcc);
    walker.within("mnc", |walker| {
        let long_mnc = walker.reader.bit()?;
        Ok(Plmn { mcc, mnc: digits(walker, 2 + u8::from(long_mnc))?, long_mnc })
    })
}
