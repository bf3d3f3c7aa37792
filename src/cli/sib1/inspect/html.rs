//! `--report`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use fgauth_core::error::{Error, Result};
use fgauth_core::nr::{CellId, Plmn};
use fgauth_core::sib1::Sib1;
use fgauth_core::text::joined;

use super::{Inspect, cells, news};
use crate::Timestamp;
use crate::cli::input;
use crate::cli::sib1::stream::Stream;
use crate::host::files::NewFile;
use crate::host::html::escaped;
use crate::host::report::{Axis, Report, Timeline, Tone, badge, group};
use crate::host::text::counted;
use crate::survey::{Change, Check, FieldChange, Finding, MAX_CELLS, Place, Row, Severity};

/// The conclusion names this many of the cells that have one finding.
const MAX_NAMED: usize = 3;

/// What a cell's findings amount to, the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Suspect,
    Odd,
    Signs,
    NeverSigns,
}

impl Standing {
    /// Its tone, what follows "3 cells", and what that means.
    fn in_words(self) -> (Tone, &'static str, &'static str) {
        match self {
            Self::Suspect => (
                Tone::Bad,
                "with a finding of high severity",
                "Honest networks hardly do this. It is still no proof: see the innocent explanations below.",
            ),
            Self::Odd => (
                Tone::Doubt,
                "with lesser findings",
                "Honest networks do this too, by mistake or as a matter of course.",
            ),
            Self::Signs => (
                Tone::Plain,
                "with a signature block, and no finding",
                "Anyone can send a block, and none was checked here. `fgauth sib1 verify` does that.",
            ),
            Self::NeverSigns => (
                Tone::Plain,
                "that never signed, with no finding",
                "That is usual: no 3GPP release standardises SIB1 signatures, so commercial cells \
                 have none.",
            ),
        }
    }
}

/// A finding or a change.
struct Event {
    tone: Tone,
    name: &'static str,
    at: Place,
    text: String,
    /// A line for each field that differs.
    fields: Vec<String>,
}

impl Event {
    fn new(tone: Tone, name: &'static str, at: &Place, text: String) -> Self {
        Self { tone, name, at: at.clone(), text, fields: Vec::new() }
    }
}

/// What the page keeps of one cell.
#[derive(Default)]
struct History {
    with_block: Timeline,
    without: Timeline,
    events: Vec<Event>,
}

/// The findings of one check.
struct Raised {
    check: Check,
    count: usize,
    first_cells: Vec<CellId>,
}

impl Raised {
    fn in_words(&self) -> String {
        let Self { check: Check { name, severity, .. }, count, first_cells } = self;
        let (cells, named) = (counted(*count, "cell"), joined(first_cells, ", "));
        let more = if *count > first_cells.len() { ", ..." } else { "" };
        format!("{name}, of {severity} severity, in {cells}: {named}{more}")
    }
}

/// The report, as it grows from frame to frame.
pub(super) struct Page {
    file: NewFile,
    report: Report,
    /// The cells of the present drive, and its first and last time.
    histories: HashMap<(Plmn, CellId), History>,
    span: Option<(Timestamp, Timestamp)>,
    /// The gravest first.
    findings: BTreeMap<(Reverse<Severity>, &'static str), Raised>,
    /// How many cells have each standing. One that is in two drives counts twice.
    cells: BTreeMap<Standing, usize>,
    /// How many inputs were read with nothing left unchecked.
    whole_inputs: usize,
}

fn tone_of(check: Check) -> Tone {
    if check.severity == Severity::High { Tone::Bad } else { Tone::Doubt }
}

impl Page {
    pub fn new(file: NewFile) -> Self {
        Self {
            file,
            report: Report::new("Cells and findings"),
            histories: HashMap::new(),
            span: None,
            findings: BTreeMap::new(),
            cells: BTreeMap::new(),
            whole_inputs: 0,
        }
    }

    fn reach(&mut self, time: Timestamp) {
        let (first, last) = self.span.unwrap_or((time, time));
        self.span = Some((first.min(time), last.max(time)));
    }

    pub fn sib1(&mut self, time: Timestamp, sib1: &Sib1) {
        self.reach(time);
        let names = &sib1.networks.names;
        for (index, name) in names.iter().enumerate() {
            let has_room = self.histories.len() < MAX_CELLS || self.histories.contains_key(name);
            if has_room && !names[..index].contains(name) {
                let History { with_block, without, .. } = self.histories.entry(*name).or_default();
                if sib1.has_block() { with_block.add(time) } else { without.add(time) }
            }
        }
    }

    fn event(&mut self, cell: (Plmn, CellId), mut event: Event, fields: &[FieldChange]) {
        self.reach(event.at.time);
        let events = &mut self.histories.entry(cell).or_default().events;
        // A frame's fields are told once, however much it raises.
        if events.last().is_none_or(|last| last.at != event.at) {
            event.fields = news::field_lines(fields);
        }
        events.push(event);
    }

    pub fn finding(&mut self, Finding { check, plmn, cell, detail, at, fields, .. }: &Finding) {
        let none = || Raised { check: *check, count: 0, first_cells: Vec::new() };
        let raised =
            self.findings.entry((Reverse(check.severity), check.name)).or_insert_with(none);
        raised.count += 1;
        raised.first_cells.extend((raised.count <= MAX_NAMED).then_some(*cell));
        let event = Event::new(tone_of(*check), check.name, at, detail.clone());
        self.event((*plmn, *cell), event, fields);
    }

    pub fn change(&mut self, change: &Change) {
        let event = Event::new(Tone::Plain, "change", &change.at, news::change_text(change));
        self.event((change.plmn, change.cell), event, &change.fields);
    }

    pub fn unread(&mut self, path: &Path, error: &Error) {
        self.report.unread(&input::name(path), error);
    }

    pub fn input(&mut self, stream: &Stream<'_>, unchecked: &[String]) {
        let name = input::name(stream.path);
        let (tone, result) = if !unchecked.is_empty() {
            (Tone::Doubt, format!("incomplete: {}", unchecked.join("; ")))
        } else if stream.census.sib1 == 0 {
            (Tone::Doubt, "nothing to check: it has no SIB1".into())
        } else {
            (Tone::Plain, "every SIB1 was read".into())
        };
        self.whole_inputs += usize::from(unchecked.is_empty());
        self.report.input(&name, &stream.holdings(), tone, &result);
        stream.gaps().iter().for_each(|gap| self.report.note(format_args!("{name}: {gap}")));
    }

    pub fn drive(&mut self, paths: &[PathBuf], rows: &[Row<'_>]) {
        let (histories, nothing) = (std::mem::take(&mut self.histories), History::default());
        let Some((first, last)) = self.span.take() else { return };
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for row @ (cell, networks, log) in rows {
            // What is odd about a shared cell is said under any one of its networks.
            let mut plmns = Vec::from_iter(networks.iter().map(|network| network.plmn));
            plmns.dedup();
            let own =
                Vec::from_iter(plmns.iter().filter_map(|plmn| histories.get(&(*plmn, *cell))));
            let mut events = Vec::from_iter(own.iter().flat_map(|history| &history.events));
            events.sort_by_key(|event| event.at.time);
            let standing = match events.iter().map(|event| event.tone).min() {
                Some(Tone::Bad) => Standing::Suspect,
                Some(Tone::Doubt) => Standing::Odd,
                _ if log.with_block > 0 => Standing::Signs,
                _ => Standing::NeverSigns,
            };
            groups.entry(standing).or_default().push((
                row,
                *own.first().unwrap_or(&&nothing),
                events,
            ));
        }
        let mut html = String::new();
        for (standing, mut cells) in groups {
            // A thousand cells that an inventory lacks must not bury the one with more to tell.
            cells.sort_by_key(|(.., events)| Reverse(events.len()));
            *self.cells.entry(standing).or_default() += cells.len();
            let table = Axis::new(first, last).long_table(
                &["cell", "seen", "SIB1"],
                &cells,
                |axis, (row, history, events)| cell_rows(axis, row, history, events),
            );
            let (tone, _, meaning) = standing.in_words();
            html += &group(
                tone,
                &heading(standing, cells.len()),
                meaning,
                tone.unfolds(cells.len()),
                &table,
            );
        }
        let name = match paths {
            [path] => input::name(path),
            _ => format!("the {} inputs together", paths.len()),
        };
        self.report.section(&format!("Cells in {name}"), &html);
    }

    pub fn finish(mut self, options: &Inspect, notes: &[String]) -> Result<()> {
        let (tone, conclusion) = self.conclusion(options.inputs.len());
        let report = &mut self.report;
        notes.iter().for_each(|note| report.note(note));
        let mut glossary = String::new();
        for raised @ Raised { check, .. } in self.findings.values() {
            report.point(tone_of(*check), raised.in_words());
            glossary += &format!("<tr><th>{}<td>{}\n", check.name, escaped(check.benign));
        }
        if !glossary.is_empty() {
            report.section(
                "Innocent explanations",
                &format!("<table class=\"glossary\">\n{glossary}</table>\n"),
            );
        }
        for (&standing, &count) in self.cells.range(Standing::Signs..) {
            report.point(Tone::Plain, heading(standing, count));
        }
        report.point(
            Tone::Plain,
            "A finding proves no attack, and the lack of one proves no cell genuine.",
        );

        let inventory = options.inventory.as_deref().map_or("none".into(), input::name);
        report.fact("Settings", "--inventory", inventory);
        let together = if options.together { "yes" } else { "no: each input stands alone" };
        report.fact("Settings", "--together", together);
        report.fact("Settings", "anchors", "none: no signature was checked");
        self.file.finish(self.report.finish(tone, &conclusion).as_bytes())
    }

    fn conclusion(&self, inputs: usize) -> (Tone, String) {
        let findings: usize = self.findings.values().map(|raised| raised.count).sum();
        let worst = self.findings.values().map(|raised| tone_of(raised.check)).min();
        let cells: usize = self.cells.values().sum();
        let found = if findings == 0 { "no findings".into() } else { counted(findings, "finding") };
        let found = format!("{found} among {}", counted(cells, "cell"));
        if self.whole_inputs < inputs {
            let (partial, all) = (inputs - self.whole_inputs, counted(inputs, "input"));
            let text = format!("INCOMPLETE: {partial} of {all} not checked in full; {found}");
            (worst.unwrap_or(Tone::Doubt), text)
        } else if cells == 0 {
            (Tone::Doubt, "nothing to check: no SIB1 was found".into())
        } else {
            (worst.unwrap_or(Tone::Plain), found)
        }
    }
}

fn heading(standing: Standing, cells: usize) -> String {
    format!("{} {}", counted(cells, "cell"), standing.in_words().1)
}

fn cell_rows(axis: &Axis, row: &Row<'_>, history: &History, events: &[&Event]) -> String {
    let (cell, networks, log) = row;
    let mut rows = Vec::new();
    let unsigned_tone = if log.with_block > 0 { Tone::Doubt } else { Tone::Plain };
    for (tone, label, count, timeline) in [
        (Tone::Plain, "signed, not verified", log.with_block, &history.with_block),
        (unsigned_tone, "unsigned", log.sib1 - log.with_block, &history.without),
    ] {
        if count > 0 {
            rows.push(format!(
                "<td>{}<td>{count}<td>{}",
                badge(tone, label),
                axis.track(tone, timeline)
            ));
        }
    }
    for &Event { tone, name, at, text, fields } in events {
        let mut moment = Timeline::default();
        moment.add(at.time);
        let (label, track) = (badge(*tone, name), axis.track(*tone, &moment));
        let text = format!("{}, frame {}: {text}", input::name(Path::new(&*at.file)), at.frame);
        let mut html = format!("<td>{label}<td><td>{track}{}", escaped(&text));
        for field in fields {
            html += &format!("<small>{}</small>", escaped(field));
        }
        rows.push(html);
    }
    format!(
        "<tr><th rowspan=\"{}\"><h3>cell {cell} of {}</h3><small>{}</small>{}",
        rows.len(),
        joined(networks, ", "),
        escaped(&cells::description(row)),
        rows.join("<tr>")
    )
}
