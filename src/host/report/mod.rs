//! A report on captures, as one web page: its conclusion, then what it was made from, then details.

mod axis;

use std::fmt::Display;

use fgauth_core::error::Error;

pub(crate) use self::axis::{Axis, Timeline};
use super::html::{self, escaped};

/// How a result counts, the worst first. Each has its own sign and shape, beside its colour.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tone {
    Bad,
    Doubt,
    /// Neither good nor suspect.
    Plain,
    Good,
}

impl Tone {
    /// Whether a group of this many starts unfolded. A long one that is harmless does not.
    pub fn unfolds(self, count: usize) -> bool {
        const FEW: usize = 10;
        self <= Self::Doubt || count <= FEW
    }

    fn class(self) -> &'static str {
        match self {
            Self::Bad => "bad",
            Self::Doubt => "doubt",
            Self::Plain => "plain",
            Self::Good => "good",
        }
    }

    fn sign(self) -> char {
        match self {
            Self::Bad => '✕',
            Self::Doubt => '▲',
            Self::Plain => '○',
            Self::Good => '✓',
        }
    }
}

/// `text` behind the sign of its tone, as HTML.
pub(crate) fn badge(tone: Tone, text: impl Display) -> String {
    format!("<span class=\"badge {}\"><i>{}</i> {}</span>", tone.class(), tone.sign(), plain(text))
}

/// `html` under a heading that folds it away.
pub(crate) fn group(tone: Tone, heading: &str, meaning: &str, open: bool, html: &str) -> String {
    format!(
        "<details class=\"group\"{}><summary>{}</summary>\n<p>{}</p>\n{html}</details>\n",
        if open { " open" } else { "" },
        badge(tone, heading),
        escaped(meaning),
    )
}

fn plain(text: impl Display) -> String {
    escaped(&text.to_string())
}

/// Its methods take plain text, except where an argument is called `html`.
pub(crate) struct Report {
    title: &'static str,
    points: Vec<(Tone, String)>,
    inputs: String,
    /// The rows under each heading.
    facts: Vec<(&'static str, String)>,
    sections: String,
}

impl Report {
    pub fn new(title: &'static str) -> Self {
        let (inputs, sections) = Default::default();
        Self { title, points: Vec::new(), inputs, facts: Vec::new(), sections }
    }

    /// Adds a line under the conclusion. The worst come first.
    pub fn point(&mut self, tone: Tone, text: impl Display) {
        self.points.push((tone, text.to_string()));
    }

    /// Adds a warning to those lines.
    pub fn note(&mut self, text: impl Display) {
        self.point(Tone::Doubt, format_args!("Note: {text}"));
    }

    /// Names an input, with what it holds and its own result.
    pub fn input(&mut self, name: &str, holdings: &str, tone: Tone, result: &str) {
        let (name, holdings, result) = (escaped(name), escaped(holdings), badge(tone, result));
        self.inputs += &format!("<tr><th>{name}<td>{holdings}<br>{result}\n");
    }

    pub fn unread(&mut self, name: &str, error: &Error) {
        let result = badge(Tone::Bad, format_args!("Not read: {error}"));
        self.inputs += &format!("<tr><th>{}<td>{result}\n", escaped(name));
    }

    /// Adds a row, such as a setting, under a heading. Give it no secret.
    pub fn fact(&mut self, heading: &'static str, name: impl Display, value: impl Display) {
        let row = format!("<tr><th>{}<td>{}\n", plain(name), plain(value));
        match self.facts.iter_mut().find(|(known, _)| *known == heading) {
            Some((_, rows)) => *rows += &row,
            None => self.facts.push((heading, row)),
        }
    }

    pub fn section(&mut self, heading: &str, html: &str) {
        self.sections += &format!("<h2>{}</h2>\n{html}", escaped(heading));
    }

    /// The whole page.
    pub fn finish(mut self, tone: Tone, conclusion: &str) -> String {
        let mut body = format!(
            "<header class=\"{}\"><p>{}</p>\n<h1>{}</h1>\n<ul>\n",
            tone.class(),
            self.title,
            badge(tone, conclusion)
        );
        self.points.sort_by_key(|(tone, _)| *tone);
        for (tone, text) in &self.points {
            body += &format!("<li>{}\n", badge(*tone, text));
        }
        body += "</ul></header>\n<div class=\"facts\">\n";
        for (heading, rows) in [("Inputs", self.inputs)].iter().chain(&self.facts) {
            body += &format!("<section><h2>{heading}</h2>\n<table>\n{rows}</table></section>\n");
        }
        body += &format!(
            "</div>\n{}<footer>Made by fgauth {}. Times are in UTC.</footer>",
            self.sections,
            env!("CARGO_PKG_VERSION")
        );
        html::page(&format!("{}: {conclusion}", self.title), include_str!("style.css"), &body)
    }
}
