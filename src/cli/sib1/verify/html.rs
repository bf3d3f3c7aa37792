//! `--report`: one page that loads nothing and runs no script.

use fgauth_core::error::Error;
use fgauth_core::sib1::Verdict;

use super::print::label;
use super::tally::{Row, Tally};
use crate::Timestamp;
use crate::cli::input;
use crate::cli::sib1::stream::Stream;
use crate::host::html::{self, escaped};

const MAX_CELLS: usize = 500;
/// The width of a timeline in its own units, and the least that a mark gets of them.
const WIDTH: f64 = 1000.0;
const THINNEST: f64 = 3.0;

pub(super) fn page(sections: &[String], warnings: &[String]) -> String {
    let body = format!(
        "<h1>SIB1 verdicts</h1>\n{}{}<footer>Made by fgauth {}. Times are in UTC. No 3GPP release \
         standardises SIB1 signatures, so commercial cells are unsigned.</footer>",
        remarks(warnings),
        sections.concat(),
        env!("CARGO_PKG_VERSION"),
    );
    html::page("SIB1 verdicts", include_str!("report.css"), &body)
}

fn remarks(texts: &[String]) -> String {
    texts
        .iter()
        .map(|text| format!("<p class=\"allowed\">Note: {}.</p>\n", escaped(text)))
        .collect()
}

pub(super) fn failure(name: &str, error: &Error) -> String {
    format!(
        "<h2>{}</h2>\n<p class=\"failed\"><b>Not read:</b> {}</p>\n",
        escaped(name),
        escaped(&error.message)
    )
}

pub(super) fn section(stream: &Stream<'_>, tally: &Tally, clock_remark: Option<String>) -> String {
    let class = if tally.failed > 0 || tally.incomplete.is_some() {
        "failed"
    } else if tally.has_passed() {
        "valid"
    } else {
        "allowed"
    };
    let mut html = format!(
        "<h2>{}</h2>\n<p class=\"{class}\"><b>{}</b></p>\n<p>{}</p>\n{}",
        escaped(&input::name(stream.path)),
        escaped(&tally.conclusion()),
        escaped(&stream.holdings()),
        remarks(&stream.gaps().into_iter().chain(clock_remark).collect::<Vec<_>>()),
    );
    let Some((first, last)) = tally.first_time.zip(tally.last_time) else { return html };
    let cells = tally.cells();
    for (subject, rows) in cells.iter().take(MAX_CELLS) {
        let rows: String = rows.iter().map(|row| table_row(row, first, last)).collect();
        html += &format!(
            "<h3>{subject}</h3>\n<table><thead><tr><th class=\"verdict\">verdict<th class=\"count\">SIB1\
             <th><div class=\"axis\"><span>{first:.3}</span><span>{last:.3}</span></div></thead>\n<tbody>\n{rows}</tbody></table>\n"
        );
    }
    if cells.len() > MAX_CELLS {
        html += &remarks(&[format!(
            "{} more cells are not shown; those with failures come first",
            cells.len() - MAX_CELLS
        )]);
    }
    html
}

fn table_row(row: &Row, first: Timestamp, last: Timestamp) -> String {
    let span = (last.unix_millis() - first.unix_millis()).max(1) as f64;
    let x = |millis: i64| {
        ((millis - first.unix_millis()) as f64 / span).clamp(0.0, 1.0) * (WIDTH - THINNEST)
    };
    let marks = row.timeline.stretches().map(|(stretch, count)| {
        let (left, from) = (x(stretch.start), Timestamp::from_unix_millis(stretch.start).max(first));
        let width = (x(stretch.end) - left).max(THINNEST);
        format!("<rect x=\"{left:.1}\" width=\"{width:.1}\" height=\"1\"><title>{count} from {from:.3}</title></rect>")
    });
    let class = if !row.passed {
        "failed"
    } else if row.verdict == Verdict::Valid {
        "valid"
    } else {
        "allowed"
    };
    let why = if row.reason.is_empty() {
        String::new()
    } else {
        format!(
            "<small>{} {}: {}</small>",
            if row.count == 1 { "frame" } else { "frames" },
            row.frames(),
            escaped(&row.reason)
        )
    };
    format!(
        "<tr><th class=\"{class}\">{}<td class=\"count\">{}<td><svg class=\"{class}\" role=\"img\" aria-label=\"when they arrived\" viewBox=\"0 0 {WIDTH} 1\" preserveAspectRatio=\"none\">{}</svg>{why}\n",
        label(row.verdict, row.passed),
        row.count,
        marks.collect::<String>(),
    )
}
