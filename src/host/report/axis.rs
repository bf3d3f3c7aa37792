//! Tables whose last column is time: an axis with ticks, and for each row a track of marks.

use std::collections::BTreeMap;

use super::Tone;
use crate::Timestamp;
use crate::host::html::escaped;

const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
/// The distances between ticks: a unit in milliseconds, and its multiples.
const STEPS: [(i64, &[i64]); 5] = [
    (1, &[1, 2, 5, 10, 20, 50, 100, 200, 500]),
    (SECOND, &[1, 2, 5, 10, 15, 30]),
    (MINUTE, &[1, 2, 5, 10, 15, 30]),
    (HOUR, &[1, 2, 3, 6, 12]),
    (DAY, &[1, 2, 7, 14, 30, 90, 365, 1826, 3652, 18_262]),
];
/// An axis has this many steps at most, and up to one more at each end to reach a tick.
const MAX_STEPS: i64 = 5;

/// A timeline that has more stretches than this has them merged in pairs.
const MAX_STRETCHES: usize = 256;
/// The narrowest mark, and the narrowest gap between two, in per cent of the axis.
const THINNEST: f64 = 0.5;
/// Outlines that lie closer than this would read as a row of letters.
const OUTLINE_GRAIN: f64 = 2.0;
/// How many marks the tracks of one table share.
const MARKS: usize = 20_000;
/// Further subjects of a table are folded away, and those past the limit are only counted.
const UNFOLDED: usize = 20;
const MAX_SUBJECTS: usize = 2500;

/// When some frames arrived, in stretches of 2^`shift` ms. Its size has a bound.
#[derive(Default)]
pub(crate) struct Timeline {
    shift: u32,
    counts: BTreeMap<i64, u64>,
}

impl Timeline {
    pub fn add(&mut self, time: Timestamp) {
        *self.counts.entry(time.unix_millis() >> self.shift).or_default() += 1;
        while self.counts.len() > MAX_STRETCHES {
            self.shift += 1;
            for (index, count) in std::mem::take(&mut self.counts) {
                *self.counts.entry(index >> 1).or_default() += count;
            }
        }
    }
}

/// Some frames that lie close together, from and to Unix milliseconds.
struct Mark {
    start: i64,
    end: i64,
    count: u64,
}

/// A span of time that starts and ends on a tick.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    /// The first and the last frame, in Unix milliseconds as the rest.
    frames: (i64, i64),
    start: i64,
    step: i64,
    steps: i64,
    /// Frames that are closer than this, in per cent of the axis, share a mark.
    grain: f64,
}

impl Axis {
    pub fn new(first: Timestamp, last: Timestamp) -> Self {
        let (first, last) = (first.unix_millis(), last.max(first).unix_millis());
        let mut step = 1;
        for (unit, multiple) in
            STEPS.iter().flat_map(|(unit, all)| all.iter().map(move |n| (unit, n)))
        {
            step = unit * multiple;
            if step * MAX_STEPS >= last - first {
                break;
            }
        }
        let start = first.div_euclid(step) * step;
        let steps = ((last - start + step - 1) / step).max(1);
        Self { frames: (first, last), start, step, steps, grain: THINNEST }
    }

    fn per_cent(&self, millis: i64) -> f64 {
        100.0 * (millis - self.start) as f64 / (self.step * self.steps) as f64
    }

    /// The ticks, each with its time, and under that its date where the day changes.
    fn ruler(&self) -> String {
        let clock_digits = match self.step {
            ..SECOND => "00:00:00.000".len(),
            SECOND..MINUTE => "00:00:00".len(),
            _ => "00:00".len(),
        };
        let (mut html, mut last_date) = (String::new(), String::new());
        for millis in (0..=self.steps).map(|index| self.start + index * self.step) {
            let text = format!("{:.3}", Timestamp::from_unix_millis(millis));
            let (date, clock) = text.split_once('T').expect("RFC 3339 has a date and a time");
            html += &format!(
                "<span class=\"tick\" style=\"left:{:.2}%\">{}<br>{}</span>",
                self.per_cent(millis),
                if date == last_date { "" } else { date },
                &clock[..clock_digits],
            );
            last_date = date.into();
        }
        format!("<div class=\"ruler\">{html}</div>")
    }

    /// A table with these headings, and then the axis. Each of the rows in `html` ends with a track.
    pub fn table(&self, headings: &[&str], html: &str) -> String {
        let headings: String = headings.iter().map(|it| format!("<th>{}", escaped(it))).collect();
        format!(
            "<table class=\"timed\" style=\"--step:{:.3}%\"><thead><tr>{headings}\
             <th class=\"time\">{}</thead>\n{html}</table>\n",
            100.0 / self.steps as f64,
            self.ruler()
        )
    }

    /// A table that stays usable however many `subjects` it has. `rows` gives the rows of one.
    pub fn long_table<T>(
        &self,
        headings: &[&str],
        subjects: &[T],
        rows: impl Fn(&Self, &T) -> String,
    ) -> String {
        let table = |subjects: &[T]| {
            let grain = (100.0 * subjects.len() as f64 / MARKS as f64).max(THINNEST);
            let bodies = subjects.iter().map(|subject| {
                format!("<tbody>{}</tbody>\n", rows(&Self { grain, ..*self }, subject))
            });
            self.table(headings, &bodies.collect::<String>())
        };
        let listed = &subjects[..subjects.len().min(MAX_SUBJECTS)];
        let (first, rest) = listed.split_at(listed.len().min(UNFOLDED));
        let mut html = table(first);
        if !rest.is_empty() {
            let (count, rest) = (rest.len(), table(rest));
            html += &format!("<details><summary>{count} more</summary>\n{rest}</details>\n");
        }
        if subjects.len() > listed.len() {
            let count = subjects.len() - listed.len();
            html += &format!("<p>A further {count} are not listed; --json has them.</p>\n");
        }
        html
    }

    /// The marks of one row. Pointing at a mark shows how many frames it stands for.
    pub fn track(&self, tone: Tone, timeline: &Timeline) -> String {
        let grain = if tone == Tone::Plain { self.grain.max(OUTLINE_GRAIN) } else { self.grain };
        let mut marks = Vec::<Mark>::new();
        for (&index, &count) in &timeline.counts {
            let start = (index << timeline.shift).max(self.frames.0);
            let end = (((index + 1) << timeline.shift) - 1).min(self.frames.1);
            match marks.last_mut() {
                Some(last)
                    if self.per_cent(start - 1) - self.per_cent(last.end) < grain + THINNEST =>
                {
                    (last.end, last.count) = (end, last.count + count);
                }
                _ => marks.push(Mark { start, end, count }),
            }
        }
        let mut html = format!("<svg class=\"{}\" role=\"img\" aria-label=\"when\">", tone.class());
        for Mark { start, end, count } in marks {
            let left = self.per_cent(start).min(100.0 - THINNEST);
            let width = (self.per_cent(end) - left).max(THINNEST);
            html += &format!(
                "<rect x=\"{left:.1}%\" width=\"{width:.1}%\" height=\"100%\"><title>{count} from \
                 {:.3}</title></rect>",
                Timestamp::from_unix_millis(start)
            );
        }
        html + "</svg>"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(first: &str, last: &str) -> String {
        let ruler = Axis::new(first.parse().unwrap(), last.parse().unwrap()).ruler();
        let labels = ruler.split("%\">").skip(1).map(|tick| tick.split("</").next().unwrap());
        labels.collect::<Vec<_>>().join(" ").replace("<br>", "|")
    }

    #[test]
    fn ticks_fall_on_round_times_and_name_each_new_day() {
        assert_eq!(
            ticks("2026-01-01T23:59:41Z", "2026-01-02T00:00:19Z"),
            "2026-01-01|23:59:40 |23:59:50 2026-01-02|00:00:00 |00:00:10 |00:00:20"
        );
        let instant = "2026-01-01T00:00:00Z";
        assert_eq!(ticks(instant, instant), "2026-01-01|00:00:00.000 |00:00:00.001");
        assert!(ticks("1678-01-01T00:00:00Z", "2262-01-01T00:00:00Z").matches('|').count() < 15);
    }
}
