//! `sib1 inspect`.

mod annotate;
mod cells;
mod drive;
mod files;
mod html;
mod news;
mod records;

use std::path::{Path, PathBuf};

use clap::Args;
use fgauth_core::error::Result;

use self::drive::Drive;
use self::files::{FileArgs, Files};
use crate::cli::output::Output;
use crate::cli::{interrupt, load};
use crate::pkg::table::CellTable;
use crate::survey::Inventory;

#[derive(Args)]
pub(in crate::cli) struct Inspect {
    /// Captures, phone logs or files of hex lines; - is stdin
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,
    /// The operator's cells: a column cell, and optionally plmn, tac, pci, ssb_arfcn and band
    #[arg(long, value_name = "CSV")]
    inventory: Option<PathBuf>,
    /// Treat the inputs as one drive, in the order given, with one table of cells
    #[arg(long)]
    together: bool,
    /// Print the table of cells as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    files: FileArgs,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Text,
    Json,
    Csv,
}

pub(super) fn read_inventory(path: &Path, out: &mut Output) -> Result<Inventory> {
    load(path, |file| {
        let table = CellTable::parse(file)?;
        table
            .near_misses()
            .for_each(|remark| out.warn(format_args!("{}: {remark}", path.display())));
        Inventory::new(&table)
    })
}

impl Inspect {
    pub fn run(self, out: &mut Output) -> Result<()> {
        let inventory =
            self.inventory.as_deref().map(|path| read_inventory(path, out)).transpose()?;
        let format = match (out.json, self.csv) {
            (true, _) => Format::Json,
            (false, true) => Format::Csv,
            (false, false) => Format::Text,
        };
        let mut files = Files::create(&self.files, out)?;
        interrupt::defer();
        if self.csv {
            cells::csv_header(out)?;
        }
        let inputs_each = if self.together { self.inputs.len() } else { 1 };
        for paths in self.inputs.chunks(inputs_each).take_while(|_| !interrupt::requested()) {
            let mut drive = Drive::new(format, inventory.as_ref(), paths, &mut files);
            for path in paths.iter().take_while(|_| !interrupt::requested()) {
                drive.read(out, path)?;
            }
            drive.conclude(out)?;
        }
        files.finish(&self, out)
    }
}
