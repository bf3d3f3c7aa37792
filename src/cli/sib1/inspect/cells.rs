//! Prints the table of cells.

use fgauth_core::error::Result;
use fgauth_core::text::joined;

use super::records::CellRecord;
use crate::cli::output::Output;
use crate::cli::sib1::stream::or_empty;
use crate::cli::table::{Table, csv_row};
use crate::survey::{Row, Sighting, tacs_text};

/// Each column's name in CSV, and its heading for people.
const COLUMNS: [(&str, &str); 13] = [
    ("plmns", "PLMN"),
    ("cell", "cell"),
    ("tac", "TAC"),
    ("pci", "PCI"),
    ("ssb_arfcn", "ARFCN"),
    ("band", "band"),
    ("barred", "barred"),
    ("sib1", "SIB1"),
    ("with_block", "with block"),
    ("room", "room"),
    ("first_seen", "first seen"),
    ("last_seen", "last seen"),
    ("tbs_bits", "TBS bits"),
];

/// Whether phones are kept off the cell altogether.
fn barred_text(latest: &Sighting) -> &'static str {
    let barring = latest.barring();
    if latest.barred == Some(true) || barring.bars_satellite_access() {
        "yes"
    } else if latest.reserved || barring.is_reserved() {
        "reserved"
    } else if latest.barred.is_some() {
        "no"
    } else {
        ""
    }
}

fn texts((cell, networks, log): &Row<'_>) -> [String; COLUMNS.len()] {
    let latest = &log.latest;
    [
        joined(networks, " "),
        cell.to_string(),
        if latest.tacs.is_empty() { String::new() } else { tacs_text(&latest.tacs) },
        joined(log.radios.iter().map(|radio| radio.pci()), " "),
        joined(log.radios.iter().map(|radio| radio.ssb_arfcn()), " "),
        or_empty(latest.band.map(|band| format!("n{band}"))),
        barred_text(latest).into(),
        log.sib1.to_string(),
        log.with_block.to_string(),
        latest.room().to_string(),
        log.first_seen.whole_secs().to_string(),
        log.last_seen.whole_secs().to_string(),
        or_empty(latest.signed_block_size().map(|size| size.bits())),
    ]
}

/// Where a cell is and whom it keeps off, in a line.
pub(super) fn description((.., log): &Row<'_>) -> String {
    let latest = &log.latest;
    let mut parts = vec![format!("TAC {}", tacs_text(&latest.tacs))];
    parts.extend(latest.band.map(|band| format!("n{band}")));
    parts.extend(log.radios.iter().map(ToString::to_string));
    parts.extend((latest.barred == Some(true)).then(|| "barred by its MIB".into()));
    parts.extend(latest.reserved.then(|| "reserved for the operator".into()));
    parts.extend(latest.barring().fields().into_iter().map(String::from));
    joined(parts, ", ")
}

pub(super) fn csv_header(out: &mut Output) -> Result<()> {
    csv_row(out, std::iter::once("file").chain(COLUMNS.map(|(name, _)| name)))
}

pub(super) fn print_csv(out: &mut Output, rows: &[Row<'_>]) -> Result<()> {
    for row @ (.., log) in rows {
        csv_row(out, std::iter::once(log.file.to_string()).chain(texts(row)))?;
    }
    Ok(())
}

pub(super) fn print_records(out: &mut Output, rows: &[Row<'_>]) -> Result<()> {
    rows.iter()
        .try_for_each(|(cell, networks, log)| out.record(&CellRecord::new(*cell, networks, log)))
}

pub(super) fn print_table(out: &mut Output, rows: &[Row<'_>]) -> Result<()> {
    let mut table = Table::new(&COLUMNS.map(|(_, heading)| heading));
    for row in rows {
        table.row(texts(row).map(|text| if text.is_empty() { "-".into() } else { text }));
    }
    table.print(out)
}
