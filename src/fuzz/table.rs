//! Tables of cells, scenarios, and the single values that people type.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use fgauth_core::duration::Span;
use fgauth_core::hex::parse_hex;
use fgauth_core::nr::{CellId, Mib, Plmn};
use fgauth_core::sib1::Fingerprint;

use crate::Timestamp;
use crate::pkg::table::CellTable;
use crate::survey::Inventory;
use crate::synth::Scenario;

/// A value is printed as text that reads back the same.
fn value<T: FromStr<Err: Debug> + Display>(text: &str) -> bool {
    let Ok(shown) = text.parse::<T>().map(|value| value.to_string()) else { return false };
    assert_eq!(shown.parse::<T>().unwrap().to_string(), shown);
    true
}

pub(super) fn check(input: &[u8]) -> bool {
    let table = CellTable::parse(input).and_then(|table| {
        table.near_misses().for_each(drop);
        table.rows().for_each(|row| {
            drop((row.cell(), row.pci(), row.ssb_arfcn(), row.plmn(), row.fingerprint()))
        });
        Inventory::new(&table)
    });
    let text = String::from_utf8_lossy(input);
    let values = [
        value::<CellId>,
        value::<Plmn>,
        value::<Mib>,
        value::<Span>,
        value::<Timestamp>,
        value::<Fingerprint>,
    ];
    let is_value = values.map(|value| value(&text)).contains(&true);
    is_value | table.is_ok() | parse_hex(&text).is_ok() | Scenario::parse(input).is_ok()
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let seeds = [
        include_str!("../../configs/cells.csv"),
        include_str!("../../configs/scenario-attacks.toml"),
        "\u{feff}Our cells\r\n\r\nCell;PLMN;TAC;Band;PCI\r\n\"0x19b0\";001-01;7;n78;1\r\n",
        "0x0000019b0",
        "310-410",
        "0a:06:06",
        "1h30m",
        "2026-01-01T00:00:00.5+01:00",
        "71b4:381e:5bc6:d2d3:985d:bbfb:84bb:b7d8",
    ];
    seeds.map(Vec::from).into()
}
