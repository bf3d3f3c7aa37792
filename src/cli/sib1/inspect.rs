//! `sib1 inspect`.

use std::path::{Path, PathBuf};

use clap::Args;
use fgauth_core::error::Result;
use fgauth_core::nr::{Arrival, CellId, Plmn, Radio};
use fgauth_core::sib1::block::Content;
use fgauth_core::sib1::decoder::{Decoded, Decoder, entries};
use fgauth_core::text::{counted, joined};
use serde::Serialize;
use serde_json::{Value, json};

use super::stream::{Sib1Record, Stream, or_empty, plmns_of};
use crate::Timestamp;
use crate::capture::framing::Broadcast;
use crate::cli::output::{DOUBTFUL, Output};
use crate::cli::table::{Table, csv_row};
use crate::cli::{interrupt, load, now};
use crate::pkg::table::CellTable;
use crate::survey::{CellLog, Finding, Inventory, MAX_CELLS, Survey, tac_text};

#[derive(Args)]
pub(in crate::cli) struct Inspect {
    /// Captures or files of hex lines; - is stdin
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,
    /// The operator's cells: a column cell, and optionally plmn, tac, pci, ssb_arfcn and band
    #[arg(long, value_name = "CSV")]
    inventory: Option<PathBuf>,
    /// Print the table of cells as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

const COLUMNS: [&str; 12] = [
    "plmns",
    "cell",
    "tac",
    "pci",
    "ssb_arfcn",
    "band",
    "barred",
    "sib1",
    "with_block",
    "room",
    "first_seen",
    "last_seen",
];

impl Inspect {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let read_inventory = |path: &Path| {
            load(path, |file| {
                let table = CellTable::parse(file)?;
                table
                    .near_misses()
                    .for_each(|remark| out.warn(format_args!("{}: {remark}", path.display())));
                Inventory::new(&table)
            })
        };
        let inventory = self.inventory.as_deref().map(read_inventory).transpose()?;
        interrupt::defer();
        if self.csv {
            csv_row(out, ["file"].iter().chain(&COLUMNS))?;
        }
        for path in self.inputs.iter().take_while(|_| !interrupt::requested()) {
            let inspected = self.inspect(out, path, inventory.as_ref());
            out.carry_on(path, inspected)?;
        }
        Ok(())
    }

    fn inspect(&self, out: &mut Output, path: &Path, inventory: Option<&Inventory>) -> Result<()> {
        let (mut stream, file) = (Stream::open(path)?, path.to_string_lossy());
        let (mut survey, mut decoder) = (Survey::new(inventory), Decoder::default());
        let (mut findings, mut malformed, mut first_flaw) = (0u64, 0u64, None);
        stream.read(out, false, |out, census, record| {
            let Some(packet) = record.and_then(|record| record.packet.as_ref()) else {
                return Ok(());
            };
            let (frame, time) = (packet.number, packet.time.unwrap_or_else(now));
            let (mut found, mut records) = (Vec::new(), Vec::new());
            let arrival = |sender| Arrival { interface: packet.interface, sender, time };
            census.scan(packet, |sender, broadcast| match broadcast {
                Broadcast::Mib(mib) => found.extend(survey.mib(arrival(sender), mib)),
                Broadcast::Sib1(message, _) => {
                    let decoded = decoder.decode(message);
                    match &decoded {
                        Ok(sib1) => found.extend(survey.sib1(arrival(sender), sib1, message)),
                        Err(error) => {
                            malformed += 1;
                            first_flaw.get_or_insert_with(|| format!("frame {frame}: {error}"));
                        }
                    }
                    records.extend(out.json.then(|| {
                        FrameRecord::new(&file, frame, time, &decoded, message, sender.radio())
                    }));
                }
            });
            records.iter().try_for_each(|record| out.record(record))?;
            findings += found.len() as u64;
            found
                .iter()
                .try_for_each(|finding| self.print_finding(out, &file, frame, time, finding))
        })?;

        let cells = survey.cells();
        if out.json {
            cells.iter().try_for_each(|(cell, plmns, log)| {
                out.record(&cell_record(&file, *cell, plmns, log))
            })?;
            out.record(&stream.summary(
                json!({"cells": cells.len(), "findings": findings, "malformed": malformed}),
            ))?;
        } else if self.csv {
            cells.iter().try_for_each(|(cell, plmns, log)| {
                csv_row(out, std::iter::once(file.to_string()).chain(cell_row(*cell, plmns, log)))
            })?;
        } else {
            out.line(stream.heading())?;
            print_cells(out, &cells, findings)?;
        }
        if let Some(flaw) = first_flaw {
            out.warn(format_args!("{file}: {malformed} SIB1 did not decode; the first is {flaw}"));
        }
        if survey.overflow > 0 {
            out.warn(format_args!(
                "{file}: it names over {MAX_CELLS} cells, and {} of the others went unchecked",
                counted(survey.overflow, "sighting")
            ));
        }
        stream.conclude(out);
        Ok(())
    }

    fn print_finding(
        &self,
        out: &mut Output,
        file: &str,
        frame: u64,
        time: Timestamp,
        finding: &Finding,
    ) -> Result<()> {
        let Finding { check, plmn, cell, detail } = finding;
        out.count_warning();
        let text = format!(
            "{file}, frame {frame}: cell {cell} of {plmn}: {detail}\n  innocent explanations: {}",
            check.benign
        );
        if out.json {
            out.record(&json!({
                "type": "finding",
                "file": file,
                "frame": frame,
                "time": time,
                "check": check.name,
                "plmn": plmn,
                "cell": cell,
                "detail": detail,
                "benign": check.benign,
            }))
        } else if self.csv {
            out.warn(format_args!("{}: {text}", check.name));
            Ok(())
        } else {
            out.styled(DOUBTFUL, format_args!("{}: ", check.name))?;
            out.line(text)
        }
    }
}

#[derive(Serialize)]
struct FrameRecord<'a> {
    #[serde(flatten)]
    common: Sib1Record<'a>,
    entries: Value,
    band: Option<u16>,
    pci: Option<u16>,
    ssb_arfcn: Option<u32>,
    /// What the block claims. Nothing has checked it.
    block: Option<Value>,
    /// Why the message or its block does not decode.
    reason: Option<String>,
}

impl<'a> FrameRecord<'a> {
    fn new(
        file: &'a str,
        frame: u64,
        time: Timestamp,
        decoded: &Decoded,
        message: &[u8],
        radio: Option<Radio>,
    ) -> Self {
        let sib1 = decoded.as_ref().ok();
        let content = sib1.map_or(Content::Nothing, |sib1| sib1.content(message));
        let (block, reason) = match content {
            Content::Block(block) => {
                let header = block.header;
                let (key, radio) = (header.key, header.radio);
                let claims = json!({
                    "key_id": key.key_id,
                    "cell": key.cell,
                    "seq": key.seq,
                    "expiry": key.expires(),
                    "signed_at": header.signed_at(),
                    "window": fgauth_core::duration::Span(header.window()),
                    "mib": header.mib.map(|mib| mib.to_string()),
                    "pci": radio.map(Radio::pci),
                    "ssb_arfcn": radio.map(Radio::ssb_arfcn),
                });
                (Some(claims), None)
            }
            Content::Malformed(flaw) => (None, Some(flaw.into())),
            _ => (None, decoded.as_ref().err().map(ToString::to_string)),
        };
        let (cell, length) = (
            entries(decoded).first().map(|entry| entry.cell),
            sib1.map(|sib1| sib1.stated_length(&content)),
        );
        Self {
            common: Sib1Record { file, frame, time, plmns: plmns_of(decoded), cell, length },
            entries: entries(decoded)
                .iter()
                .map(|entry| {
                    json!({
                        "plmns": entry.plmns,
                        "tac": entry.tac,
                        "cell": entry.cell,
                        "reserved": entry.reserved,
                    })
                })
                .collect(),
            band: sib1.and_then(|sib1| sib1.notes.band),
            pci: radio.map(Radio::pci),
            ssb_arfcn: radio.map(Radio::ssb_arfcn),
            block,
            reason,
        }
    }
}

fn cell_record(file: &str, cell: CellId, plmns: &[Plmn], log: &CellLog) -> Value {
    let (latest, radios) = (
        &log.latest,
        log.radios.iter().map(|radio| json!({"pci": radio.pci(), "ssb_arfcn": radio.ssb_arfcn()})),
    );
    json!({
        "type": "cell",
        "file": file,
        "plmns": plmns,
        "cell": cell,
        "tac": latest.tac,
        "radios": radios.collect::<Value>(),
        "band": latest.band,
        "barred": latest.barred,
        "reserved": latest.reserved,
        "sib1": log.sib1,
        "with_block": log.with_block,
        "room": latest.room,
        "first_seen": log.first_seen,
        "last_seen": log.last_seen,
    })
}

fn cell_row(cell: CellId, plmns: &[Plmn], log: &CellLog) -> [String; COLUMNS.len()] {
    let latest = &log.latest;
    let barred = match (latest.barred, latest.reserved) {
        (Some(true), _) => "yes",
        (_, true) => "reserved",
        (Some(false), _) => "no",
        (None, _) => "",
    };
    [
        joined(plmns, " "),
        cell.to_string(),
        or_empty(latest.tac.map(|_| tac_text(latest.tac))),
        joined(log.radios.iter().map(|radio| radio.pci()), " "),
        joined(log.radios.iter().map(|radio| radio.ssb_arfcn()), " "),
        or_empty(latest.band.map(|band| format!("n{band}"))),
        barred.into(),
        log.sib1.to_string(),
        log.with_block.to_string(),
        latest.room.to_string(),
        log.first_seen.whole_secs().to_string(),
        log.last_seen.whole_secs().to_string(),
    ]
}

fn print_cells(
    out: &mut Output,
    cells: &[(CellId, Vec<Plmn>, &CellLog)],
    findings: u64,
) -> Result<()> {
    if cells.is_empty() {
        return Ok(());
    }
    let mut table = Table::new(&[
        "PLMN",
        "cell",
        "TAC",
        "PCI",
        "ARFCN",
        "band",
        "barred",
        "SIB1",
        "with block",
        "room",
        "first seen",
        "last seen",
    ]);
    for (cell, plmns, log) in cells {
        table.row(
            cell_row(*cell, plmns, log).map(|text| if text.is_empty() { "-".into() } else { text }),
        );
    }
    table.print(out)?;
    out.line(if findings == 0 { "no findings".into() } else { counted(findings, "finding") })
}
