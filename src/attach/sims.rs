//! The user's table of SIM keys. No message quotes a field, since any may hold a key.

use std::collections::HashMap;

use fgauth_core::error::{Error, Result};
use fgauth_core::hex::parse_hex_array;

use super::milenage::SimKey;
use crate::host::table::{self, Sheet};
use crate::suci::Supi;

/// Each column, and the names that it goes by in the files of cores and simulators.
const SUPI: &[&str] = &["supi", "imsi"];
const K: &[&str] = &["k", "ki", "key"];
const OPC: &[&str] = &["opc", "op_c"];
const OP: &[&str] = &["op"];

pub(super) struct Sim {
    /// As a SUPI prints. Without one, the key is tried for every UE.
    pub supi: Option<String>,
    pub key: SimKey,
}

#[derive(Default)]
pub(crate) struct Sims {
    rows: Vec<Sim>,
    by_supi: HashMap<String, Vec<usize>>,
    for_any: Vec<usize>,
}

impl Sims {
    pub fn parse(file: &[u8]) -> Result<Self> {
        let sheet = Sheet::parse(file, is_header)?.ok_or_else(|| {
            Error::input("it has no header with the columns `k`, and `opc` or `op`")
                .hint("start it with the line supi,k,opc")
        })?;
        let columns = Columns::of(&sheet.titles)?;
        // Reserved in full, so that growing leaves no copy of a key behind.
        let mut sims = Self { rows: Vec::with_capacity(sheet.rows().count()), ..Self::default() };
        for (line, row) in sheet.rows() {
            if is_comment(&row) || row == sheet.titles {
                continue;
            }
            let sim = columns.read(&row).map_err(|error| error.on_line(line))?;
            match &sim.supi {
                Some(supi) => sims.by_supi.entry(supi.clone()).or_default().push(sims.rows.len()),
                None => sims.for_any.push(sims.rows.len()),
            }
            sims.rows.push(sim);
        }
        if sims.is_empty() {
            return Err(Error::input("it lists no SIM").hint("add a row for each below the header"));
        }
        Ok(sims)
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The rows that may be this subscriber's. Any may be that of one who is not known.
    pub(super) fn of(&self, supi: Option<&str>) -> Vec<&Sim> {
        let Some(supi) = supi else { return self.rows.iter().collect() };
        let own = self.by_supi.get(supi).into_iter().flatten();
        own.chain(&self.for_any).map(|&row| &self.rows[row]).collect()
    }
}

fn is_comment(row: &csv::StringRecord) -> bool {
    row.get(0).is_some_and(|first| first.starts_with('#'))
}

fn is_header(row: &csv::StringRecord) -> bool {
    let has = |names| places(row, names).next().is_some();
    !table::is_comment(row) && has(K) && (has(OPC) || has(OP))
}

fn places(titles: &csv::StringRecord, names: &[&str]) -> impl Iterator<Item = usize> {
    (0..titles.len()).filter(|&at| names.contains(&table::column_name(&titles[at]).as_str()))
}

struct Columns {
    width: usize,
    supi: Option<usize>,
    k: Option<usize>,
    opc: Option<usize>,
    op: Option<usize>,
}

impl Columns {
    fn of(titles: &csv::StringRecord) -> Result<Self> {
        let place = |names: &[&str]| {
            let mut places = places(titles, names);
            match (places.next(), places.next()) {
                (first, None) => Ok(first),
                _ => Err(Error::input(format!("it has two columns for `{}`", names[0]))
                    .hint("rename one of them")),
            }
        };
        let width = titles.len();
        Ok(Self { width, supi: place(SUPI)?, k: place(K)?, opc: place(OPC)?, op: place(OP)? })
    }

    fn read(&self, row: &csv::StringRecord) -> Result<Sim> {
        if row.iter().skip(self.width).any(|field| !field.is_empty()) {
            return Err(Error::input("it has more fields than the header")
                .hint("put a value that holds the delimiter in quotes"));
        }
        if row.iter().any(|field| field.lines().skip(1).any(holds_key)) {
            return Err(Error::input("a quote that is not closed swallows the rows after it"));
        }
        let text = |column: Option<usize>| table::value(row.get(column?)?);
        let block = |column, name| {
            text(column).map(parse_hex_array::<16>).transpose().map_err(|why| {
                Error::input(format!("column `{name}`: {why}"))
                    .hint("give 32 hex digits; in a spreadsheet, format the column as text")
            })
        };
        let k = block(self.k, "k")?.ok_or_else(|| Error::input("it has no `k`"))?;
        let key = match (block(self.opc, "opc")?, block(self.op, "op")?) {
            (Some(opc), None) => SimKey::with_opc(&k, &opc),
            (None, Some(op)) => SimKey::with_op(&k, &op),
            (None, None) => return Err(Error::input("it has neither `opc` nor `op`")),
            (Some(opc), Some(op)) => Some(SimKey::with_opc(&k, &opc))
                .filter(|key| key.equals(&SimKey::with_op(&k, &op)))
                .ok_or_else(|| {
                    Error::input("its `opc` is not the one that its `k` and `op` give")
                        .hint("keep the one that the SIM has")
                })?,
        };
        Ok(Sim { supi: text(self.supi).map(supi).transpose()?, key })
    }
}

fn holds_key(line: &str) -> bool {
    line.split(|c: char| !c.is_ascii_hexdigit()).any(|digits| digits.len() == 32)
}

/// The SUPI as it prints, in which the length of an MNC does not show.
fn supi(text: &str) -> Result<String> {
    // A short IMSI is taken as it is. The parser still refuses a test network's that lost its zeros.
    let bare = text.bytes().all(|byte| byte.is_ascii_digit());
    let text = if bare { format!("imsi-{text}") } else { text.into() };
    let supi = Supi::parse(&text, Some(2));
    supi.map(|supi| supi.to_string()).map_err(|why| Error::input(format!("column `supi`: {why}")))
}
