//! `sib1 inspect`.

mod records;

use std::path::{Path, PathBuf};

use clap::Args;
use fgauth_core::error::Result;
use fgauth_core::nr::CellId;
use fgauth_core::sib1::decoder::Decoder;
use fgauth_core::text::joined;

use self::records::{CellRecord, FindingRecord, FrameRecord, Totals};
use super::stream::{Stream, or_empty};
use crate::Timestamp;
use crate::capture::Channel;
use crate::cli::output::{DOUBTFUL, Output};
use crate::cli::table::{Table, csv_row};
use crate::cli::{interrupt, load, now};
use crate::host::text::counted;
use crate::pkg::table::CellTable;
use crate::survey::{CellLog, Check, Finding, Inventory, MAX_CELLS, Network, Survey, tac_text};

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
        stream.read_pdus(out, false, |out, pdu| {
            let (frame, time) = (pdu.frame, pdu.time.unwrap_or_else(now));
            let mut found = Vec::new();
            if let Channel::Mib(mib) = pdu.channel {
                found.extend(survey.mib(pdu.arrival(time), mib));
            } else {
                let decoded = decoder.decode(pdu.bytes);
                match &decoded {
                    Ok(sib1) => found = survey.sib1(pdu.arrival(time), sib1, pdu.bytes),
                    Err(error) => {
                        malformed += 1;
                        first_flaw.get_or_insert_with(|| format!("frame {frame}: {error}"));
                    }
                }
                if out.json {
                    out.record(&FrameRecord::new(&file, &pdu, time, &decoded))?;
                }
            }
            findings += found.len() as u64;
            found
                .iter()
                .try_for_each(|finding| self.print_finding(out, &file, frame, time, finding))
        })?;

        let cells = survey.cells();
        if out.json {
            for (cell, networks, log) in &cells {
                out.record(&CellRecord::new(&file, *cell, networks, log))?;
            }
            out.record(&stream.summary(Totals { cells: cells.len(), findings, malformed }))?;
        } else if self.csv {
            cells.iter().try_for_each(|(cell, networks, log)| {
                csv_row(
                    out,
                    std::iter::once(file.to_string()).chain(cell_row(*cell, networks, log)),
                )
            })?;
        } else {
            out.line(stream.heading())?;
            print_cells(out, &cells, findings, stream.incomplete())?;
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
        let text = format!("{file}, frame {frame}: cell {cell} of {plmn}: {detail}");
        if out.json {
            let Check { name: check, benign } = *check;
            out.record(&FindingRecord { file, frame, time, check, plmn, cell, detail, benign })
        } else if self.csv {
            out.warn(format_args!(
                "{}: {text}; innocent explanations: {}",
                check.name, check.benign
            ));
            Ok(())
        } else {
            out.styled(DOUBTFUL, format_args!("{}: ", check.name))?;
            out.line(text)?;
            out.line(format_args!("  innocent explanations: {}", check.benign))
        }
    }
}

fn cell_row(cell: CellId, networks: &[Network], log: &CellLog) -> [String; COLUMNS.len()] {
    let latest = &log.latest;
    let barred = match (latest.barred, latest.reserved) {
        (Some(true), _) => "yes",
        (_, true) => "reserved",
        (Some(false), _) => "no",
        (None, _) => "",
    };
    [
        joined(networks, " "),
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
    cells: &[(CellId, Vec<Network>, &CellLog)],
    findings: u64,
    incomplete: Option<String>,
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
    for (cell, networks, log) in cells {
        table.row(
            cell_row(*cell, networks, log)
                .map(|text| if text.is_empty() { "-".into() } else { text }),
        );
    }
    table.print(out)?;
    let found = counted(findings, "finding");
    match incomplete {
        Some(why) => out.line(format_args!("incomplete: {why}; {found} in the rest")),
        None if findings == 0 => out.line("no findings"),
        None => out.line(found),
    }
}
