//! What is worth saying about an identifier that was answered. Each remark is made once in a run.

use std::collections::HashSet;

use crate::cli::output::Output;
use crate::suci::{Scheme, Suci, Supi};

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
}

impl Remark {
    /// The remarks on a key of this scheme with this id.
    pub fn on_key(scheme: Option<Scheme>, key_id: u8) -> impl Iterator<Item = Self> {
        let odd_id = scheme != Some(Scheme::Null) && matches!(key_id, 0 | 255);
        let scheme = scheme.filter(|scheme| !scheme.is_standard());
        scheme.map(Self::NonStandard).into_iter().chain(odd_id.then_some(Self::KeyId(key_id)))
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
