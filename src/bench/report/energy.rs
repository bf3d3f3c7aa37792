//! The energy of one operation, where a counter or a stated power draw gives it.

use super::plot::{self, Series};
use super::{Estimate, Page, cell};

impl Page<'_> {
    /// A table and a plot for the cases of `group` that are named "subject, operation".
    pub(super) fn energy(&mut self, group: &str, operations: &[&str]) {
        let watts = self.run.about.watts;
        let (mut subjects, mut source) = (Vec::<String>::new(), None);
        for each in self.cases(group) {
            if let Some((subject, operation)) = each.case.rsplit_once(", ")
                && operations.contains(&operation)
                && let Some((_, how)) = each.energy(watts)
            {
                source = Some(how);
                if !subjects.iter().any(|known| known == subject) {
                    subjects.push(subject.into());
                }
            }
        }
        let Some(source) = source else { return };
        let microjoules = |subject: &str, operation: &str| {
            let each = self.find(group, &format!("{subject}, {operation}"))?;
            // A counter's mean has no interval, and what is derived from a time has the time's.
            Some(match watts.filter(|_| each.joules.is_empty()) {
                Some(watts) => Estimate::of(each).map(|micros| micros * watts),
                None => (each.energy(None)?.0 * 1e6).into(),
            })
        };
        let mut rows = Vec::from_iter(subjects.iter().map(|subject| vec![subject.clone()]));
        let mut series = Vec::new();
        for (colour, operation) in operations.iter().enumerate() {
            let column = Vec::from_iter(subjects.iter().map(|it| microjoules(it, operation)));
            rows.iter_mut().zip(&column).for_each(|(row, &value)| row.push(cell(value)));
            series.push(Series::new(operation, colour, column));
        }
        self.heading(&format!("Energy: {group}"));
        self.text(&match watts.filter(|_| source == "derived") {
            Some(watts) => format!("µJ for one operation, derived from its time at {watts} W."),
            None => "µJ for one operation, measured by the processor's counter.".into(),
        });
        self.table(&[&["Case"], operations].concat(), rows);
        let caption = format!("The energy of one operation, {source}.");
        self.plot(&format!("{group}-energy"), &caption, plot::dots(&subjects, "µJ", &series));
    }
}
