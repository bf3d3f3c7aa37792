//! EF.SUCI_Calc_Info (TS 31.102 §4.4.11.8), the card's list of schemes and home network keys.

use super::tlv;

const SCHEMES: u8 = 0xa0;
const KEYS: u8 = 0xa1;
const KEY_ID: u8 = 0x80;
const KEY: u8 = 0x81;

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct CalcInfo {
    /// Scheme identifier and key index, most preferred first. The index is a position in `keys`,
    /// from 1, and not a key id. The null scheme has 0.
    pub schemes: Vec<[u8; 2]>,
    /// Key id and public key.
    pub keys: Vec<(u8, Vec<u8>)>,
}

impl CalcInfo {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut keys = Vec::new();
        for (id, key) in &self.keys {
            keys.extend(tlv::join(KEY_ID, &[&[*id]]).iter().chain(&*tlv::join(KEY, &[key])));
        }
        [&tlv::join(SCHEMES, &[self.schemes.as_flattened()])[..], &tlv::join(KEYS, &[&keys])]
            .concat()
    }

    /// Reads the file, which a card fills up with `ff`.
    pub fn parse(mut bytes: &[u8]) -> Option<Self> {
        let (schemes, []) = tlv::take(&mut bytes, SCHEMES)?.as_chunks() else { return None };
        let mut info = Self { schemes: schemes.into(), keys: Vec::new() };
        let mut list = tlv::take(&mut bytes, KEYS).unwrap_or_default();
        while !list.is_empty() {
            let &[id] = tlv::take(&mut list, KEY_ID)? else { return None };
            info.keys.push((id, tlv::take(&mut list, KEY)?.into()));
        }
        bytes.iter().all(|&byte| byte == 0xff).then_some(info)
    }
}
