//! Plots as SVG. Every axis of values is logarithmic, since the figures span orders of magnitude.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Estimate;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Pixel = (i32, i32);
type Drawn = Result<(), Box<dyn std::error::Error>>;

const WIDTH: u32 = 900;
const LEGEND_ROW: u32 = 22;
const LEGEND_COLUMNS: usize = 3;
const FONT: (&str, u32) = ("sans-serif", 16);
const GRID: RGBColor = RGBColor(225, 228, 232);
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

#[derive(Clone, Copy, PartialEq)]
enum Look {
    Dot,
    /// A triangle on a dashed line, for measurements of reference code.
    Reference,
    /// Hollow, as nothing that was measured is.
    Quoted,
}

/// Points that belong together.
pub(super) struct Series<P> {
    name: String,
    colour: RGBColor,
    look: Look,
    points: Vec<P>,
}

impl<P> Series<P> {
    pub fn new(name: &str, colour: usize, points: impl IntoIterator<Item = P>) -> Self {
        let (colour, points) = (COLOURS[colour % COLOURS.len()], points.into_iter().collect());
        Self { name: name.into(), colour, look: Look::Dot, points }
    }

    pub fn quoted(self) -> Self {
        Self { look: Look::Quoted, ..self }
    }

    pub fn reference(self) -> Self {
        Self { look: Look::Reference, ..self }
    }

    /// Draws its mark at a pixel of `area`.
    fn mark(&self, area: &Area<'_>, at: Pixel) -> Drawn {
        match self.look {
            Look::Dot => area.draw(&Circle::new(at, 4, self.colour.filled()))?,
            Look::Reference => area.draw(&TriangleMarker::new(at, 6, self.colour.filled()))?,
            Look::Quoted => area.draw(&Circle::new(at, 5, self.colour.stroke_width(2)))?,
        }
        Ok(())
    }

    /// Draws an estimate as a mark with its error bar. `place` gives a value's pixel in the image.
    fn draw(&self, area: &Area<'_>, point: Estimate, place: impl Fn(f64) -> Pixel) -> Drawn {
        const CAP: i32 = 3;
        let (left, top) = area.get_base_pixel();
        let [at, low, high] =
            [point.value, point.low, point.high].map(place).map(|(x, y)| (x - left, y - top));
        if low != high {
            let (dx, dy) = if low.0 == high.0 { (CAP, 0) } else { (0, CAP) };
            let cap = |(x, y): Pixel| [(x, y), (x - dx, y - dy), (x + dx, y + dy), (x, y)];
            area.draw(&PathElement::new([cap(low), cap(high)].concat(), self.colour))?;
        }
        self.mark(area, at)
    }
}

fn ends(point: &Estimate) -> [f64; 2] {
    [point.low, point.high]
}

/// A little more than the values cover, if there are any and a logarithmic axis can show them.
fn span(values: impl Iterator<Item = f64>) -> Option<Range<f64>> {
    let (low, high) = values.fold((f64::MAX, 0f64), |(low, high), v| (low.min(v), high.max(v)));
    (0.0 < low && low <= high && high.is_finite()).then(|| low / 1.3..high * 1.3)
}

/// Round values within `range`: the powers of ten, and 2 and 5 times those if there is room.
fn ticks(range: &Range<f64>) -> Vec<f64> {
    let steps: &[f64] = if range.end / range.start < 3e3 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let powers = range.start.log10().floor() as i32..=range.end.log10() as i32;
    let all = powers.flat_map(|power| steps.iter().map(move |step| step * 10f64.powi(power)));
    all.filter(|tick| range.contains(tick)).collect()
}

fn tick_text(value: &f64) -> String {
    format!("{value:.*}", (-(value * 1.01).log10().floor()).max(0.0) as usize)
}

/// An image with a legend on top, and `height` below that for `draw`.
fn canvas<P>(
    series: &[Series<P>],
    height: u32,
    draw: impl FnOnce(&Area<'_>) -> Drawn,
) -> Option<String> {
    let mut svg = String::new();
    let legend = LEGEND_ROW * series.len().div_ceil(LEGEND_COLUMNS) as u32 + 8;
    let paint = |root: Area<'_>| -> Drawn {
        root.fill(&WHITE)?;
        let style = TextStyle::from(FONT).pos(Pos::new(HPos::Left, VPos::Center));
        for (index, each) in series.iter().enumerate() {
            let x = 80 + 270 * (index % LEGEND_COLUMNS) as i32;
            let y = 14 + (LEGEND_ROW as usize * (index / LEGEND_COLUMNS)) as i32;
            each.mark(&root, (x, y))?;
            root.draw_text(&each.name, &style, (x + 12, y))?;
        }
        draw(&root.margin(legend, 4, 4, 24))?;
        Ok(root.present()?)
    };
    paint(SVGBackend::with_string(&mut svg, (WIDTH, legend + height)).into_drawing_area()).ok()?;
    Some(svg)
}

/// A row for each name, with a dot for each series that has a value for it.
pub(super) fn dots(
    rows: &[String],
    unit: &str,
    series: &[Series<Option<Estimate>>],
) -> Option<String> {
    let across = span(series.iter().flat_map(|each| each.points.iter().flatten().flat_map(ends)))?;
    canvas(series, 60 + 34 * rows.len() as u32, |area| {
        let marks = ticks(&across);
        let mut chart = ChartBuilder::on(area)
            .x_label_area_size(48)
            .y_label_area_size(200)
            .build_cartesian_2d(
                across.clone().log_scale().with_key_points(marks),
                rows.len() as f64..0.0,
            )?;
        chart
            .configure_mesh()
            .disable_y_mesh()
            .disable_y_axis()
            .bold_line_style(GRID)
            .light_line_style(TRANSPARENT)
            .label_style(FONT)
            .x_label_formatter(&tick_text)
            .x_desc(unit)
            .draw()?;
        let style = TextStyle::from(FONT).pos(Pos::new(HPos::Right, VPos::Center));
        for (row, name) in rows.iter().enumerate() {
            let y = row as f64 + 0.5;
            chart.draw_series([PathElement::new([(across.start, y), (across.end, y)], GRID)])?;
            let ((x, y), (left, top)) =
                (chart.backend_coord(&(across.start, y)), area.get_base_pixel());
            area.draw_text(name, &style, (x - left - 10, y - top))?;
        }
        for (index, each) in series.iter().enumerate() {
            // Each has a level of its own within the row, so that no bar hides another.
            let level = 0.2 + 0.6 * (index as f64 + 0.5) / series.len() as f64;
            for (row, point) in each.points.iter().enumerate() {
                if let Some(point) = *point {
                    each.draw(area, point, |x| chart.backend_coord(&(x, row as f64 + level)))?;
                }
            }
        }
        Ok(())
    })
}

/// A line for each series, through points that are in order from left to right.
pub(super) fn lines(axes: [&str; 2], series: &[Series<(f64, Estimate)>]) -> Option<String> {
    let all = || series.iter().flat_map(|each| &each.points);
    let (across, up) =
        (span(all().map(|point| point.0))?, span(all().flat_map(|point| ends(&point.1)))?);
    let mut measured: Vec<_> = all().map(|point| point.0).collect();
    measured.sort_by(f64::total_cmp);
    // Labels any closer than this would run into each other.
    let closest = (across.end / across.start).powf(0.06);
    measured.dedup_by(|next, kept| *next < *kept * closest);
    canvas(series, 400, |area| {
        let marks = ticks(&up);
        let mut chart =
            ChartBuilder::on(area).x_label_area_size(48).y_label_area_size(76).build_cartesian_2d(
                across.log_scale().with_key_points(measured),
                up.log_scale().with_key_points(marks),
            )?;
        chart
            .configure_mesh()
            .bold_line_style(GRID)
            .light_line_style(TRANSPARENT)
            .label_style(FONT)
            .x_label_formatter(&tick_text)
            .y_label_formatter(&tick_text)
            .x_desc(axes[0])
            .y_desc(axes[1])
            .draw()?;
        for each in series {
            let (points, pen) =
                (each.points.iter().map(|(x, y)| (*x, y.value)), each.colour.stroke_width(2));
            if each.look != Look::Dot {
                chart.draw_series(DashedLineSeries::new(points, 5, 5, pen))?;
            } else {
                chart.draw_series(LineSeries::new(points, pen))?;
            }
            for &(x, point) in &each.points {
                each.draw(area, point, |y| chart.backend_coord(&(x, y)))?;
            }
        }
        Ok(())
    })
}
