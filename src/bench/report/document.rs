//! One document in two forms. All its text is escaped here, so what comes from a file stays text.

use fgauth_core::text::joined;

use crate::host::html;
use crate::host::text::printable;

pub(super) enum Block {
    Heading(usize, String),
    Text(String),
    /// Its first row is the header.
    Table(Vec<Vec<String>>),
    Figure {
        file: String,
        caption: String,
        svg: String,
    },
    /// A block that the HTML page shows only on request.
    Folded(String, Box<Block>),
}

pub(super) struct Document {
    title: &'static str,
    blocks: Vec<Block>,
}

impl Block {
    pub fn table(header: &[&str], mut rows: Vec<Vec<String>>) -> Self {
        rows.insert(0, header.iter().map(ToString::to_string).collect());
        Self::Table(rows)
    }

    fn html(&self) -> String {
        match self {
            Self::Heading(level, text) => format!("<h{level}>{}</h{level}>", html::escaped(text)),
            Self::Text(text) => format!("<p>{}</p>", html::escaped(text)),
            Self::Table(rows) => {
                let numeric = numeric_columns(rows);
                let row = |(index, row): (usize, &Vec<String>)| {
                    let tag = if index == 0 { "th" } else { "td" };
                    let cells = row.iter().zip(&numeric).map(|(cell, &numeric)| {
                        let class = if numeric { " class=\"number\"" } else { "" };
                        format!("<{tag}{class}>{}</{tag}>", html::escaped(cell))
                    });
                    format!("<tr>{}</tr>", joined(cells, ""))
                };
                let rows = joined(rows.iter().enumerate().map(row), "\n");
                format!("<div class=\"table\"><table>\n{rows}\n</table></div>")
            }
            Self::Figure { caption, svg, .. } => {
                format!("<figure>{svg}<figcaption>{}</figcaption></figure>", html::escaped(caption))
            }
            Self::Folded(title, block) => {
                let (title, block) = (html::escaped(title), block.html());
                format!("<details><summary>{title}</summary>\n{block}\n</details>")
            }
        }
    }

    fn markdown(&self) -> String {
        match self {
            Self::Heading(level, text) => format!("{} {}", "#".repeat(*level), escaped(text)),
            Self::Text(text) => escaped(text),
            Self::Table(rows) => {
                let line = |row: &Vec<String>| {
                    format!("| {} |", joined(row.iter().map(|cell| escaped(cell)), " | "))
                };
                let rule = |numeric| if numeric { "--:" } else { "---" };
                let mut lines: Vec<_> = rows.iter().map(line).collect();
                let rules = numeric_columns(rows).into_iter().map(rule);
                lines.insert(1, format!("|{}|", joined(rules, "|")));
                lines.join("\n")
            }
            Self::Figure { file, caption, .. } => {
                format!("![{0}]({file})\n\n{0}", escaped(caption))
            }
            Self::Folded(title, block) => format!("### {}\n\n{}", escaped(title), block.markdown()),
        }
    }
}

/// For each column, whether it holds figures. The first names the rows.
fn numeric_columns(rows: &[Vec<String>]) -> Vec<bool> {
    let is_figure = |cell: &String| {
        cell.starts_with(super::MISSING)
            || (cell.starts_with(|c: char| c.is_ascii_digit()) && cell.chars().count() < 26)
    };
    let numeric = |column| rows[1..].iter().filter_map(|row| row.get(column)).all(is_figure);
    (0..rows[0].len()).map(|column| column > 0 && numeric(column)).collect()
}

/// `text` as it has to stand within a line of Markdown.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '<' => "&lt;".into(),
        '&' => "&amp;".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' => format!("\\{c}"),
        _ => c.to_string(),
    };
    printable(&text.replace('\n', " ")).chars().map(escape).collect()
}

impl Document {
    pub fn new(title: &'static str) -> Self {
        Self { title, blocks: vec![Block::Heading(1, title.into())] }
    }

    pub fn push(&mut self, block: Block) {
        self.blocks.push(block);
    }

    pub fn table(&mut self, header: &[&str], rows: Vec<Vec<String>>) {
        self.push(Block::table(header, rows));
    }

    /// The plots, which the Markdown refers to, then the Markdown, then the page that holds it all.
    pub fn files(self) -> Vec<(String, String)> {
        let markdown = joined(self.blocks.iter().map(Block::markdown), "\n\n") + "\n";
        let body = joined(self.blocks.iter().map(Block::html), "\n");
        let html = html::page(self.title, include_str!("report.css"), &body);
        let plots = self.blocks.into_iter().filter_map(|block| match block {
            Block::Figure { file, svg, .. } => Some((file, svg)),
            _ => None,
        });
        plots.chain([("report.md".into(), markdown), ("report.html".into(), html)]).collect()
    }
}
