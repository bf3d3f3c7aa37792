//! What is worth saying about an identifier that was answered. Each remark is made once in a run.

use std::collections::HashSet;

use crate::cli::output::Output;
use crate::suci::{Home, Scheme, Suci, Supi};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Remark {
    NonStandard(Scheme),
    KeyId(u8),
    NullKeyId,
    ShortMsin,
    BlankRouting,
    Uncompressed,
    CutShort,
    OpenMncLength,
    /// `--mnc-len` is not this, the number of digits that the identifier shows.
    MncLength(u8),
    ConcealedWireline,
    Nid,
    /// Who published the key.
    Sample(&'static str),
}

impl Remark {
    /// The remarks on a key of this scheme with this id.
    pub fn on_key(scheme: Option<Scheme>, key_id: u8) -> impl Iterator<Item = Self> {
        let odd_id = scheme != Some(Scheme::Null) && matches!(key_id, 0 | 255);
        let scheme = scheme.filter(|scheme| !scheme.is_standard());
        scheme.map(Self::NonStandard).into_iter().chain(odd_id.then_some(Self::KeyId(key_id)))
    }

    pub fn on_mnc_len(suci: &Suci, mnc_len: Option<u8>) -> Option<Self> {
        let Home::Plmn(plmn) = suci.home else { return None };
        let shown = if plmn.long_mnc { 3 } else { 2 };
        (mnc_len? != shown).then_some(Self::MncLength(shown))
    }

    pub fn on(suci: &Suci, supi: Option<&Supi>) -> Vec<Self> {
        let parts = suci.parts().ok();
        // Four bytes of ciphertext hold at most eight digits.
        let short = match supi {
            Some(supi) => supi.msin().is_some_and(|msin| msin.len() <= 8),
            None => {
                suci.home.supi_type() == 0
                    && parts.as_ref().is_some_and(|parts| parts.ciphertext.len() <= 4)
            }
        };
        let found = [
            (suci.scheme_id == 0 && suci.key_id != 0, Self::NullKeyId),
            (
                suci.scheme_id != 0 && matches!(suci.home.type_name(), Some("gli" | "gci")),
                Self::ConcealedWireline,
            ),
            (suci.nid.is_some(), Self::Nid),
            (short, Self::ShortMsin),
            (suci.routing.is_blank(), Self::BlankRouting),
            (parts.is_some_and(|parts| parts.ephemeral.len() == 65), Self::Uncompressed),
        ];
        let found = found.into_iter().filter_map(|(applies, remark)| applies.then_some(remark));
        Self::on_key(suci.scheme(), suci.key_id).chain(found).collect()
    }

    fn make(self, out: &mut Output) {
        match self {
            Self::NonStandard(scheme) => out.note(format_args!(
                "scheme {} is fgauth's {scheme}; stock cores, UEs and cards do not know it",
                scheme.id()
            )),
            Self::KeyId(id) => out.warn(format_args!(
                "key id {id} is outside 1 to 254, so Open5GS and others refuse it"
            )),
            Self::NullKeyId => out.warn(
                "the null scheme comes with a key id other than 0, so the UE may be meant to \
                 conceal",
            ),
            Self::ShortMsin => out.note(
                "an MSIN of 8 digits or fewer is valid, but Open5GS (as of commit 8f25f3b) fails \
                 on it",
            ),
            Self::BlankRouting => {
                out.warn("the routing indicator is ffff, as on a blank card, and is read as 0")
            }
            Self::CutShort => {
                out.warn("the scheme output is too short for its scheme, so no key opens it")
            }
            Self::OpenMncLength => {
                out.note("the SBI and NAS forms need the MNC's length; pass --mnc-len")
            }
            Self::MncLength(shown) => out.warn(format_args!(
                "--mnc-len is ignored where the input shows an MNC of {shown} digits"
            )),
            Self::ConcealedWireline => out.warn(
                "TS 23.003 gives a GLI or a GCI the null scheme alone, so a core may refuse one \
                 that is concealed",
            ),
            Self::Nid => out.note(
                "the realm has the NID of a non-public network, which only the NAI form holds",
            ),
            Self::Sample(publisher) => out.warn(format_args!(
                "a SUCI was made with a published sample key, from {publisher}; anyone can open it"
            )),
            Self::Uncompressed => out.warn(
                "the ephemeral key is not compressed, as Profile B requires; free5GC takes that \
                 and Open5GS does not",
            ),
        }
    }
}

/// The remarks made so far.
#[derive(Default)]
pub(super) struct Remarks(HashSet<Remark>);

impl Remarks {
    pub fn make(&mut self, out: &mut Output, remarks: impl IntoIterator<Item = Remark>) {
        remarks
            .into_iter()
            .filter(|remark| self.0.insert(*remark))
            .for_each(|remark| remark.make(out));
    }
}
