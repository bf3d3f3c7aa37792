//! Prints findings, and changes of SIB1, as they come.

use anstyle::Style;
use fgauth_core::error::Result;
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::text::joined;

use super::Format;
use super::records::{ChangeRecord, FindingRecord};
use crate::cli::output::{BAD, DOUBTFUL, Output};
use crate::survey::{Change, Check, FieldChange, Finding, Place, Severity};

/// People are shown this many of the fields that differ. JSON has them all.
const MAX_FIELDS: usize = 12;

fn subject(at: &Place, cell: CellId, plmn: Plmn) -> String {
    format!("{}, frame {}: cell {cell} of {plmn}", at.file, at.frame)
}

pub(super) fn field_lines(fields: &[FieldChange]) -> Vec<String> {
    let mut lines = Vec::from_iter(fields.iter().take(MAX_FIELDS).map(ToString::to_string));
    if fields.len() > MAX_FIELDS {
        lines.push(format!("and {} more, which --json gives", fields.len() - MAX_FIELDS));
    }
    lines
}

fn print_fields(out: &mut Output, fields: &[FieldChange]) -> Result<()> {
    field_lines(fields).iter().try_for_each(|line| out.line(format_args!("  {line}")))
}

pub(super) fn change_text(Change { at, earlier, returns, .. }: &Change) -> String {
    let earlier = earlier.cited_from(at);
    if *returns {
        format!("its SIB1 changed back; the other one came in {earlier}")
    } else {
        format!("its SIB1 differs from that of {earlier}")
    }
}

pub(super) fn print_change(out: &mut Output, format: Format, change: &Change) -> Result<()> {
    let Change { plmn, cell, at, fields, .. } = change;
    let text = format!("{}: {}", subject(at, *cell, *plmn), change_text(change));
    match format {
        Format::Json => out.record(&ChangeRecord::new(change)),
        Format::Csv => {
            out.note(joined(std::iter::once(text).chain(field_lines(fields)), "; "));
            Ok(())
        }
        Format::Text => {
            out.styled(Style::new().bold(), "change: ")?;
            out.line(text)?;
            print_fields(out, fields)
        }
    }
}

/// `fields_told` says that the fields which differ in this frame have just been printed.
pub(super) fn print_finding(
    out: &mut Output,
    format: Format,
    finding: &Finding,
    fields_told: bool,
) -> Result<()> {
    let Finding { check: Check { name, severity, benign }, plmn, cell, detail, at, .. } = finding;
    out.count_warning();
    let text = format!("{}: {detail}", subject(at, *cell, *plmn));
    let weight = format!("severity {severity}; innocent explanations: {benign}");
    match format {
        Format::Json => out.record(&FindingRecord::new(finding)),
        Format::Csv => {
            out.warn(format_args!("{name}: {text}; {weight}"));
            Ok(())
        }
        Format::Text => {
            let style = if *severity == Severity::High { BAD } else { DOUBTFUL };
            out.styled(style, format_args!("{name}: "))?;
            out.line(text)?;
            if !fields_told {
                print_fields(out, &finding.fields)?;
            }
            out.line(format_args!("  {weight}"))
        }
    }
}
