//! A report on stored runs: our figures beside the papers', as one HTML page and as Markdown.

mod claims;
mod document;
mod e2ibs;
mod energy;
mod estimate;
mod hors;
mod overview;
mod pdcp;
mod plot;
mod process;
mod suci;

pub(crate) use self::claims::Claim;
use self::document::{Block, Document};
use self::estimate::Estimate;
use super::{Run, figure};

pub(crate) struct Report {
    /// Each file's name and content, the two pages last.
    pub files: Vec<(String, String)>,
    /// Each with the place of its run in the list.
    pub claims: Vec<(usize, Claim)>,
}

/// Writes a suite's part of the report, for a run that has some of the suite.
type Section = fn(&mut Page<'_>);

const SECTIONS: [(&str, &str, Section); 5] = [
    ("e2ibs", "E2IBS", e2ibs::section),
    ("suci", "SUCI", suci::section),
    ("hors", "HORS", hors::section),
    ("pdcp", "PDCP", pdcp::section),
    ("process", "Whole commands", process::section),
];

/// The report on these runs, each of which comes with its name.
pub(crate) fn build(runs: &[(String, Run)]) -> Report {
    let (mut document, mut claims) = (Document::new("fgauth benchmarks"), Vec::new());
    overview::introduce(&mut document, runs);
    overview::compare(&mut document, runs);
    for (suite, title, section) in SECTIONS {
        let has_suite = |run: &Run| run.measurements.iter().any(|each| each.suite == suite);
        for (index, (name, run)) in runs.iter().enumerate().filter(|(_, (_, run))| has_suite(run)) {
            let (title, stem) = match runs.len() {
                1 => (title.into(), suite.into()),
                _ => (format!("{title}: {name}"), format!("run{}-{suite}", index + 1)),
            };
            document.push(Block::Heading(2, title));
            let mut page = Page { document: &mut document, run, suite, stem, claims: Vec::new() };
            section(&mut page);
            page.list_claims();
            claims.extend(page.claims.into_iter().map(|claim| (index, claim)));
            overview::everything(&mut document, run, suite);
        }
    }
    Report { files: document.files(), claims }
}

/// The part of the report that is about one suite of one run.
struct Page<'a> {
    document: &'a mut Document,
    run: &'a Run,
    suite: &'static str,
    /// What its plots' file names start with.
    stem: String,
    claims: Vec<Claim>,
}

impl<'a> Page<'a> {
    fn find(&self, group: &str, case: &str) -> Option<&'a super::Measurement> {
        self.run.find(&format!("{}/{group}", self.suite), case)
    }

    /// A case's median, in µs if it is a time.
    fn median(&self, group: &str, case: &str) -> Option<Estimate> {
        self.find(group, case).map(Estimate::of)
    }

    /// One median divided by another of the same group.
    fn ratio(&self, group: &str, above: &str, below: &str) -> Option<Estimate> {
        ratio(self.median(group, above), self.median(group, below))
    }

    fn cases(&self, group: &str) -> Vec<&'a super::Measurement> {
        let all = self.run.measurements.iter();
        all.filter(|each| each.suite == self.suite && each.group == group).collect()
    }

    /// Starts a part that shows `group`, and says whether the run has that group.
    fn part(&mut self, group: &str, heading: &str, text: &str) -> bool {
        let present = !self.cases(group).is_empty();
        if present {
            self.heading(heading);
            self.text(text);
        }
        present
    }

    fn heading(&mut self, heading: &str) {
        self.document.push(Block::Heading(3, heading.into()));
    }

    fn text(&mut self, text: &str) {
        self.document.push(Block::Text(text.into()));
    }

    fn table(&mut self, header: &[&str], rows: Vec<Vec<String>>) {
        self.document.table(header, rows);
    }

    fn plot(&mut self, name: &str, caption: &str, svg: Option<String>) {
        if let Some(svg) = svg {
            let file = format!("{}-{name}.svg", self.stem);
            self.document.push(Block::Figure { file, caption: caption.into(), svg });
        }
    }
}

const MISSING: &str = "–";

fn cell(value: Option<Estimate>) -> String {
    value.map_or(MISSING.into(), Estimate::figure)
}

fn count(value: Option<u64>) -> String {
    value.map_or(MISSING.into(), |value| value.to_string())
}

/// Our figure, with the paper's in brackets if it has one.
fn beside(ours: Option<Estimate>, quoted: Option<f64>) -> String {
    quoted.map_or(cell(ours), |quoted| format!("{} [{quoted}]", cell(ours)))
}

/// The same for a size.
fn size_beside(ours: Option<u64>, quoted: Option<impl std::fmt::Display>) -> String {
    quoted.map_or(count(ours), |quoted| format!("{} [{quoted}]", count(ours)))
}

fn ratio(above: Option<Estimate>, below: Option<Estimate>) -> Option<Estimate> {
    Some(above? / below?)
}

/// A ratio with its interval.
fn times(ratio: Option<Estimate>) -> String {
    let Some(ratio) = ratio else { return MISSING.into() };
    match ratio.interval() {
        Some(ends) => format!("{}× ({})", ratio.figure(), ends.map(figure).join(" to ")),
        None => format!("{}×", ratio.figure()),
    }
}
