//! Tables: aligned for a terminal, or as CSV that is safe in a spreadsheet.

use fgauth_core::error::Result;

use super::output::Output;
use crate::host::text::printable;

/// A wider cell runs over its column, so that one long value does not pad every row.
const MAX_WIDTH: usize = 100;

/// Rows of text in columns as wide as their widest cell.
#[derive(Default)]
pub(super) struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new(header: &[&str]) -> Self {
        Self(vec![header.iter().map(ToString::to_string).collect()])
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl ToString>) {
        self.0.push(cells.into_iter().map(|cell| printable(&cell.to_string()).into()).collect());
    }

    pub fn print(&self, out: &mut Output) -> Result<()> {
        let columns = self.0.iter().map(Vec::len).max().unwrap_or(0);
        let width = |column| {
            self.0
                .iter()
                .filter_map(|row| row.get(column))
                .map(|cell: &String| cell.chars().count())
                .filter(|width| *width <= MAX_WIDTH)
                .fold(0, usize::max)
        };
        let widths: Vec<usize> = (0..columns).map(width).collect();
        for row in &self.0 {
            let line: String =
                row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
            out.line(line.trim_end())?;
        }
        Ok(())
    }
}

/// A table cell for a value that may be missing.
pub(super) fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

/// Prints one CSV row. A cell that a spreadsheet would run as a formula gets a leading apostrophe.
pub(super) fn csv_row(
    out: &mut Output,
    cells: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<()> {
    let mut line = String::new();
    for cell in cells {
        let cell = printable(cell.as_ref());
        let guard = if cell.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        // Semicolons are quoted too, since in many locales a spreadsheet splits at them.
        if cell.contains([',', ';', '"']) {
            line.extend(["\"", guard, &cell.replace('"', "\"\""), "\","]);
        } else {
            line.extend([guard, &cell, ","]);
        }
    }
    line.pop();
    line.push('\n');
    out.raw(line.as_bytes())
}
