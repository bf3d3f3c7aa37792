//! The values of NR RRC: every field of SIB1, and the dedicated messages.

use fgauth_core::nr::per::{BitReader, Value, differences};
use fgauth_core::sib1::{Entry, Sib1, fields, sample};

use crate::rrc::{self, Channel, Message};

/// Whatever the walk accepts has fields, and they name the same cells and tracking areas.
pub(super) fn fields(message: &[u8]) -> bool {
    let value = fields::sib1(message);
    let Ok(sib1) = Sib1::decode(message) else { return false };
    let value = value.unwrap();
    let listed = value.items("cellAccessRelatedInfo.plmn-IdentityInfoList");
    assert_eq!(listed.len(), sib1.entries().len());
    for (fields, entry) in listed.iter().zip(sib1.entries()) {
        assert_eq!(fields.number("cellIdentity"), Some(entry.cell.value() as i64));
        assert_eq!(fields.number("trackingAreaCode"), entry.tac.map(i64::from));
        let tac = |tac: &Value| tac.number("").unwrap() as u32;
        assert_eq!(
            Vec::from_iter(fields.items("trackingAreaList-r17").iter().map(tac)),
            entry.tac_list
        );
    }
    assert!(serde_json::to_value(&value).unwrap().is_object());

    let first = fields::sib1(&broadcasts()[0]).unwrap();
    let changes = differences(&first, &value);
    assert_eq!(changes.is_empty(), first == value);
    assert!(changes.iter().all(|change| change.to_string().starts_with(&change.path)));
    true
}

pub(super) fn broadcasts() -> Vec<Vec<u8>> {
    let mut entry = Entry::new(vec!["001-01".parse().unwrap()], None, "0x19b0".parse().unwrap());
    entry.tac_list = vec![7, 8];
    let entries = [entry];
    let later = [("cellReservedForFutureUse-r16", Some(0)), ("n3c-Support-r18", Some(0))];
    vec![sample::sample(&entries, 256), sample::varied(&entries, 78, &later)]
}

/// The first byte chooses the channel. Each NAS message stands where it is said to.
pub(super) fn dedicated(input: &[u8]) -> bool {
    let Some((&first, bytes)) = input.split_first() else { return false };
    let channel = Channel::ALL[usize::from(first) % Channel::ALL.len()];
    let carried = match rrc::decode(channel, bytes) {
        Err(error) => return error.to_string().is_empty(),
        Ok(Message::SetupComplete { nas, .. }) => vec![nas],
        Ok(Message::InformationTransfer { nas } | Message::Resume { nas }) => Vec::from_iter(nas),
        Ok(Message::Reconfiguration(configuration)) => configuration.nas,
        Ok(_) => Vec::new(),
    };
    for nas in carried {
        let mut reader = BitReader::new(bytes);
        reader.skip(nas.bit).unwrap();
        assert!(reader.bytes(nas.bytes.len()).unwrap().eq(nas.bytes));
    }
    true
}

/// Random values that pycrate encoded.
pub(super) fn messages() -> Vec<Vec<u8>> {
    let setup = "02 3b3426fac4097c1c00c003b78807f9853e0f83e0cac0007fe107c14003e0f801f07c1f27d7b1\
                 2fe437001e001200140db81000010f6000009b040e00000007e00c000200040400d2995615612e89\
                 7974bd8c8eb7a0";
    let reconfiguration = "04 069a85b952fffe38003101400adffff633fffd5a7beb01c00c036e2e01fa407e80c07ffffffff80001a7e0\
         2402b598a08901e00c000ca068ebf201b344527af4acc0a2df6789bee8143ff358edef7279a7e8040f998838\
         1a900b100c000c07aff8000000004fc402fe03c003d80700000008008003c00280103c1a000c000211f2cfd8\
         25e568a14700";
    let setup_complete = "03 10b4304030397e7c85c86bc2a42460cf9e439ea6519ec36b7aca2a87037014";
    ["00 07e3c5fd713f", setup, setup_complete, "04 260200", reconfiguration]
        .map(|text| hex::decode(text.replace(' ', "")).unwrap())
        .into()
}
