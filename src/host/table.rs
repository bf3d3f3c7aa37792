//! CSV as spreadsheets save it: in any encoding, with any delimiter, and below titles and notes.

use std::io::Read;

use fgauth_core::document::check_memory;
use fgauth_core::error::{Error, Result};
use zeroize::Zeroizing;

/// How far down the header may be, below titles and notes.
const MAX_TITLE_ROWS: usize = 50;
const MAX_LINES: usize = 5_000_000;
const MAX_ROW_BYTES: u64 = 1 << 20;
/// The most that an inventory or the orders for a network keep of a row.
const MEMORY_FOR_A_ROW: usize = 144;

pub(crate) struct Sheet {
    /// The header.
    pub titles: csv::StringRecord,
    pub delimiter: u8,
    header_line: u64,
    /// Rows are read as they are asked for, since they take many times their size once they are split.
    text: Zeroizing<String>,
}

impl Sheet {
    /// `None` if no row near the top is a header.
    pub fn parse(file: &[u8], is_header: fn(&csv::StringRecord) -> bool) -> Result<Option<Self>> {
        if file.starts_with(b"PK\x03\x04") || file.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(Error::input("it is a workbook, not CSV").hint("save the sheet as CSV"));
        }
        let [lines, returns] = b"\n\r".map(|end| file.iter().filter(|byte| **byte == end).count());
        if lines.max(returns) > MAX_LINES {
            return Err(Error::input(format!("it has over {MAX_LINES} lines, which is the limit"))
                .hint("split the table, and run the command for each part"));
        }
        check_memory((3 * file.len()).max(lines.max(returns) * MEMORY_FOR_A_ROW))
            .map_err(|error| error.hint("split the table, or allow more memory"))?;
        // In an old code page only the columns that we do not read have letters beyond ASCII.
        let decoded = fgauth_core::text::decode_lossy(file);
        let mut text = Zeroizing::new(String::with_capacity(decoded.len() + 1));
        for line in decoded.split("\r\n").flat_map(|part| part.split('\r')) {
            text.extend([line, "\n"]);
        }
        // The delimiter is the one that splits the header most finely.
        let delimiters = b"|\t;,".iter().filter_map(|&delimiter| {
            let mut top = records(&text, delimiter).flatten().take(MAX_TITLE_ROWS);
            Some((top.find(|(_, row)| is_header(row))?, delimiter))
        });
        let Some(((header_line, titles), delimiter)) =
            delimiters.max_by_key(|((_, titles), _)| titles.len())
        else {
            return Ok(None);
        };
        if let Some(line) = records(&text, delimiter).find_map(std::result::Result::err) {
            let error =
                Error::input(format!("a row is over the limit of {} MiB", MAX_ROW_BYTES >> 20));
            return Err(error.on_line(line).hint("look for a quote that is not closed"));
        }
        Ok(Some(Self { titles, delimiter, header_line, text }))
    }

    /// The rows below the header, each with its line.
    pub fn rows(&self) -> impl Iterator<Item = (u64, csv::StringRecord)> {
        records(&self.text, self.delimiter).flatten().filter(|(line, _)| *line > self.header_line)
    }
}

/// `SSB-ARFCN` and `ssb arfcn` are `ssb_arfcn`.
pub(crate) fn column_name(title: &str) -> String {
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    fgauth_core::text::joined(words, "_").to_lowercase()
}

/// The text of a field, unless it is empty, without what keeps a spreadsheet from changing it.
pub(crate) fn value(field: &str) -> Option<&str> {
    Some(field.trim_start_matches(['\'', '=']).trim_matches('"').trim())
        .filter(|text| !text.is_empty())
}

pub(crate) fn is_comment(record: &csv::StringRecord) -> bool {
    record.iter().find(|field| !field.is_empty()).is_some_and(|first| first.starts_with("# "))
}

/// The rows that hold anything, each with its line. A row that is too long ends them with its line.
fn records(
    text: &str,
    delimiter: u8,
) -> impl Iterator<Item = std::result::Result<(u64, csv::StringRecord), u64>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes().take(MAX_ROW_BYTES));
    std::iter::from_fn(move || {
        let mut record = csv::StringRecord::new();
        while !reader.is_done() {
            // The reader's position is from before the blank lines that lead up to the row.
            let start = reader.position();
            let blank = text.bytes().skip(start.byte() as usize).take_while(|&byte| byte == b'\n');
            let (line, blank) = (start.line(), blank.count() as u64);
            reader.get_mut().set_limit(blank + MAX_ROW_BYTES);
            // Reading UTF-8 from memory, with rows of any length, fails only where it is cut off.
            let more = reader.read_record(&mut record).unwrap_or(false);
            if reader.get_ref().limit() == 0 {
                return Some(Err(line + blank));
            }
            if more && !record.iter().all(str::is_empty) {
                return Some(Ok((line + blank, record)));
            }
        }
        None
    })
}
