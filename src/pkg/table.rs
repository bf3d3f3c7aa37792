//! An operator's table of cells, read from CSV as a spreadsheet saves it.

use fgauth_core::error::{Error, ParseError, Result};
use fgauth_core::nr::{CellId, Plmn, Radio};
use fgauth_core::sib1::{Fingerprint, SignOptions};

use super::{Policy, StationName};
use crate::host::table::{self, Sheet, is_comment};

const CELL_COLUMNS: [&str; 3] = ["cell", "cell_hex", "cell_decimal"];
/// What TS 38.300 calls a cell's identity. These name the column in a table with none of the above.
const NCI_COLUMNS: [&str; 3] = ["nci", "nci_hex", "nci_decimal"];
const OTHER_COLUMNS: [&str; 10] =
    ["profile", "pci", "ssb_arfcn", "plmn", "mcc", "mnc", "tac", "tac_hex", "band", "fingerprint"];

/// A table whose cells are still text, so that a column that is not needed cannot be in the way.
pub(crate) struct CellTable {
    header: Vec<String>,
    /// The column of cell identities.
    cell_at: usize,
    sheet: Sheet,
}

pub(crate) struct Row<'a> {
    pub line: u64,
    table: &'a CellTable,
    fields: csv::StringRecord,
}

type Field<T> = std::result::Result<T, ParseError>;

/// `ssbArfcn` is `ssb_arfcn` too.
fn column_name(title: &str) -> String {
    let name = table::column_name(title);
    let known = CELL_COLUMNS
        .iter()
        .chain(&NCI_COLUMNS)
        .chain(&OTHER_COLUMNS)
        .find(|known| known.replace('_', "") == name);
    known.map_or(name, ToString::to_string)
}

/// The names of a header's columns.
fn column_names(titles: &csv::StringRecord) -> Vec<String> {
    let mut names: Vec<_> = titles.iter().map(column_name).collect();
    if !names.iter().any(|name| CELL_COLUMNS.contains(&name.as_str())) {
        for name in names.iter_mut().filter(|name| NCI_COLUMNS.contains(&name.as_str())) {
            *name = name.replace("nci", "cell");
        }
    }
    names
}

impl CellTable {
    pub fn parse(file: &[u8]) -> Result<Self> {
        let sheet = Sheet::parse(file, is_header)?.ok_or_else(|| {
            Error::input("it has no header with a column `cell`, `cell_hex` or `cell_decimal`")
                .hint("name the column of cell identities; in `cell` they start with 0x")
        })?;
        let header = column_names(&sheet.titles);
        let count =
            |names: &[&str]| header.iter().filter(|name| names.contains(&name.as_str())).count();
        if count(&CELL_COLUMNS) > 1 {
            return Err(Error::input("it has more than one column of cell identities")
                .hint("keep one of `cell`, `cell_hex` and `cell_decimal`"));
        }
        if let Some(name) = OTHER_COLUMNS.iter().find(|name| count(&[name]) > 1) {
            return Err(
                Error::input(format!("it has two columns `{name}`")).hint("rename one of them")
            );
        }
        let is_cells = |name: &String| CELL_COLUMNS.contains(&name.as_str());
        let cell_at = header.iter().position(is_cells).unwrap_or_default();
        let table = Self { header, cell_at, sheet };
        if table.rows().next().is_none() {
            return Err(
                Error::input("it lists no cell").hint("add one row for each cell below the header")
            );
        }
        Ok(table)
    }

    /// How many columns have this name.
    pub fn columns_named(&self, column: &str) -> usize {
        self.header.iter().filter(|name| *name == column).count()
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        // Tables that were pasted together repeat their header.
        let is_title = |row: &csv::StringRecord| {
            row.get(self.cell_at).is_some_and(|field| !is_identity(field))
                && column_names(row) == self.header
        };
        self.sheet
            .rows()
            .filter(move |(_, row)| !is_title(row))
            .filter(|(_, row)| !is_comment(row) || row.get(self.cell_at).is_some_and(is_identity))
            .map(|(line, fields)| Row { line, table: self, fields })
    }

    /// A remark for each column that is ignored, though its name is close to one that is read.
    pub fn near_misses(&self) -> impl Iterator<Item = String> {
        let unknown = self.header.iter().filter(|name| !OTHER_COLUMNS.contains(&name.as_str()));
        unknown.filter_map(|name| {
            let close = |known: &&str| {
                (known.len() > 4 && strsim::damerau_levenshtein(name, known) <= 2)
                    || (*known == "ssb_arfcn" && name.contains("arfcn"))
                    || (*known == "fingerprint" && (name.contains(known) || name == "request"))
            };
            let meant = OTHER_COLUMNS
                .into_iter()
                .filter(|known| !self.header.iter().any(|name| name == known))
                .find(close)?;
            Some(format!("column `{name}` is ignored; the one that is read is `{meant}`"))
        })
    }
}

fn is_header(record: &csv::StringRecord) -> bool {
    !is_comment(record)
        && column_names(record).iter().any(|name| CELL_COLUMNS.contains(&name.as_str()))
}

/// Whether a field looks like a cell identity, in any of the columns for one.
fn is_identity(field: &str) -> bool {
    let text = field.trim().trim_matches(['\'', '"', '=']).to_lowercase();
    u64::from_str_radix(text.trim_start_matches("0x"), 16).is_ok()
}

impl Row<'_> {
    /// The text in a column, unless it is empty.
    pub fn text(&self, column: &str) -> Option<&str> {
        let field = self.fields.get(self.table.header.iter().position(|name| name == column)?)?;
        table::value(field)
    }

    fn read<T>(&self, column: &str, parse: impl FnOnce(&str) -> Field<T>) -> Field<Option<T>> {
        let Some(text) = self.text(column) else { return Ok(None) };
        let scientific = text
            .to_uppercase()
            .split_once("E+")
            .is_some_and(|(mantissa, _)| mantissa.replace(',', ".").parse::<f64>().is_ok());
        let value = match scientific {
            true => Err(ParseError::new(format!(
                "a spreadsheet has rounded `{text}`; format the column as text and enter the \
                 value again"
            ))),
            false => parse(text),
        };
        value.map(Some).map_err(|why| ParseError::new(format!("column `{column}`: {why}")))
    }

    fn number<T: TryFrom<u64>>(&self, column: &str, most: u64) -> Field<Option<T>> {
        self.read(column, |text| {
            let digits = if column == "band" { text.trim_start_matches(['n', 'N']) } else { text };
            let value = match digits.to_lowercase().strip_prefix("0x") {
                Some(hex) => u64::from_str_radix(hex, 16).ok(),
                None if column.ends_with("_hex") => u64::from_str_radix(digits, 16).ok(),
                None if column == "tac"
                    && digits.starts_with('0')
                    && digits.trim_start_matches('0').len() > 1 =>
                {
                    return Err(ParseError::new(format!(
                        "`{text}` could be hex or decimal; write 0x{text}, or drop the leading \
                         zeros"
                    )));
                }
                None => whole_number(digits).and_then(|digits| digits.parse().ok()),
            };
            value.filter(|value| *value <= most).and_then(|value| value.try_into().ok()).ok_or_else(
                || ParseError::new(format!("`{text}` is not a whole number up to {most}")),
            )
        })
    }

    pub fn cell(&self) -> Field<CellId> {
        if self.fields.iter().skip(self.table.header.len()).any(|field| !field.is_empty()) {
            return Err(ParseError::new(
                "it has more fields than the header; put a value that holds the delimiter in \
                 quotes",
            ));
        }
        if is_comment(&self.fields) {
            return Err(ParseError::new(
                "it starts with `# ` and names a cell; drop the row, or the `#`",
            ));
        }
        let is_row = |line: &str| {
            let fields: Vec<_> = line.split(char::from(self.table.sheet.delimiter)).collect();
            let wide = fields.len() >= self.table.header.len().min(2) || line.starts_with("0x");
            wide && fields.get(self.table.cell_at).is_some_and(|field| is_identity(field))
        };
        if self.fields.iter().any(|field| field.lines().skip(1).any(is_row)) {
            return Err(ParseError::new("a quote that is not closed swallows the rows after it"));
        }
        let marked = self.read("cell", |text| match text.get(..2) {
            Some("0x" | "0X") => CellId::from_radix(text, 16),
            _ => Err(ParseError::new(format!(
                "`{text}` lacks 0x; add it, or name the column `cell_hex` or `cell_decimal`"
            ))),
        })?;
        let hex = self.read("cell_hex", |text| CellId::from_radix(text, 16))?;
        let decimal = self.read("cell_decimal", |text| {
            CellId::from_radix(&whole_number(text).unwrap_or(text.into()), 10)
        })?;
        marked.or(hex).or(decimal).ok_or(ParseError::new("it has no cell identity"))
    }

    pub fn pci(&self) -> Field<Option<u16>> {
        self.number("pci", Radio::MAX_PCI.into())
    }

    pub fn ssb_arfcn(&self) -> Field<Option<u32>> {
        self.number("ssb_arfcn", Radio::MAX_ARFCN.into())
    }

    /// The radio and window for the cell's key file.
    pub fn defaults(&self, policy: &Policy) -> Result<SignOptions> {
        let radio = Radio::from_pair(self.pci()?, self.ssb_arfcn()?)?;
        let window = self.text("profile").map(|name| policy.window(name)).transpose()?;
        Ok(SignOptions::new(None, radio, window))
    }

    pub fn station(&self) -> Field<Option<StationName>> {
        self.read("station", str::parse)
    }

    /// That of the cell's request.
    pub fn fingerprint(&self) -> Field<Option<Fingerprint>> {
        self.read("fingerprint", str::parse)
    }

    pub fn tac(&self) -> Field<Option<u32>> {
        Ok(self.number("tac", 0xff_ffff)?.or(self.number("tac_hex", 0xff_ffff)?))
    }

    pub fn band(&self) -> Field<Option<u16>> {
        self.number("band", 1024)
    }

    pub fn plmn(&self) -> Field<Option<Plmn>> {
        match (self.text("mcc"), self.text("mnc")) {
            (None, None) => self.read("plmn", str::parse),
            (mcc, mnc) => {
                format!("{}-{}", mcc.unwrap_or_default(), mnc.unwrap_or_default()).parse().map(Some)
            }
        }
    }
}

/// The digits of `431070`, `431,070`, `431 070` or `431070.0`.
fn whole_number(text: &str) -> Option<String> {
    let text = [".0", ",0", ".00", ",00"]
        .iter()
        .find_map(|zeros| text.strip_suffix(zeros))
        .unwrap_or(text);
    let groups: Vec<_> = text.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
    let grouped = match groups[..] {
        [_] => true,
        // A thousand, or a one with three decimals.
        [_, "000"] if text.contains(['.', ',']) => false,
        _ => (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3),
    };
    Some(groups.concat())
        .filter(|digits| grouped && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(file: &[u8]) -> Vec<String> {
        let describe = |row: &Row<'_>| {
            Ok::<_, ParseError>(format!("{} {:?} {:?}", row.cell()?, row.pci()?, row.ssb_arfcn()?))
        };
        CellTable::parse(file)
            .unwrap()
            .rows()
            .map(|row| {
                format!("{}: {}", row.line, describe(&row).unwrap_or_else(|why| why.to_string()))
            })
            .collect()
    }

    #[test]
    fn one_table_in_many_dialects() {
        let utf16: Vec<u8> = "\u{feff}\r\n\r\ncell\tpci\tssb_arfcn\r\n0x19b0\t425\t431070\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let dialects: [&[u8]; 6] = [
            b"cell,pci,ssb_arfcn\n\n\n0x19b0,425,431070\n,,\n",
            b"sep=;\r\nCells of M\xfcnster, 2026;;\r\nCell;PCI;SSB ARFCN\r\n0X19B0;425,0;431.070\r\n",
            b"\xef\xbb\xbf# export\r\rsite,ssb-arfcn,Cell (decimal),pci\r\"a, b\",\"431,070\",6576,425.0\r",
            b"cell_hex , pci , ssbArfcn\n# none\n\n'0000019b0 , 425 , 431 070",
            b"cell|pci|ssb_arfcn\ncell|pci|ssb_arfcn\n\n=\"0x19b0\"|425|431070\n",
            &utf16,
        ];
        for file in dialects {
            assert_eq!(
                read(file),
                ["4: 0x0000019b0 Some(425) Some(431070)"],
                "{}",
                file.escape_ascii()
            );
        }
    }

    #[test]
    fn what_a_spreadsheet_has_mangled_is_never_read() {
        for (file, cause) in [
            ("cell_decimal\n6.87E+10", "has rounded"),
            ("cell_hex\n1.90E+01", "has rounded"),
            ("cell\n10", "lacks 0x"),
            ("cell,pci\n0x1,1008", "up to 1007"),
            ("cell,pci\n0x1,1.000", "not a whole number"),
            ("cell,ssb_arfcn\n0x1,431,070", "more fields"),
            ("cell,site\n0x1,\"open\n0x2,b", "quote"),
            ("cell_hex,site\n19b0,\"Main St\n19b1,Hill\n", "quote"),
            ("site,cell_decimal\n\"Main St,1\nHill,2\n\"Dock\",3", "quote"),
            ("site,cell\n# 1 Main St,0x19b0", "starts with `# `"),
            ("cell,note\n# 0x1,old\n0x19b0,\"moved\nwas 0x19af\"", "3: 0x0000019b0"),
        ] {
            assert!(read(file.as_bytes())[0].contains(cause), "{file}");
        }
    }
}
