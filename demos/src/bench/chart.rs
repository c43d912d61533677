//! A report as an SVG: a panel for each workload, with each variant's time against threads.

use plotters::coord::Shift;
use plotters::prelude::*;

use super::{Report, Run};

const PANEL_WIDTH_PX: u32 = 520;
const PANEL_HEIGHT_PX: u32 = 300;
const LEGEND_PX: u32 = 150;
const TITLE_PX: u32 = 36;

/// Okabe and Ito's colours, which stay apart under colour blindness.
const COLORS: [RGBColor; 7] = [
    RGBColor(213, 94, 0),
    RGBColor(0, 114, 178),
    RGBColor(0, 158, 115),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(204, 121, 167),
    RGBColor(0, 0, 0),
];

pub(super) fn draw(report: &Report, benchmark: &str) -> anyhow::Result<String> {
    let workloads = distinct(report.runs.iter().map(|run| &*run.workload));
    let variants = distinct(report.runs.iter().map(|run| &*run.variant));
    let rows = workloads.len().div_ceil(2).max(1);
    let mut svg = String::new();
    {
        let size = (2 * PANEL_WIDTH_PX, rows as u32 * PANEL_HEIGHT_PX + TITLE_PX);
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        let title = format!("farfield bench {benchmark}: {}", report.machine);
        let panels = page.margin(10, 0, 0, 0).titled(&title, ("sans-serif", 20))?;
        for (area, workload) in panels.split_evenly((rows, 2)).iter().zip(workloads) {
            let runs = Vec::from_iter(report.runs.iter().filter(|run| run.workload == workload));
            panel(area, &runs, &variants)?;
        }
        page.present()?;
    }
    Ok(svg)
}

fn panel(
    area: &DrawingArea<SVGBackend<'_>, Shift>,
    runs: &[&Run],
    variants: &[&str],
) -> anyhow::Result<()> {
    let mut threads = distinct(runs.iter().map(|run| run.threads));
    threads.sort_unstable();
    let time = |run: &Run| run.median_us.max(1e-3);
    let point = |run: &&Run| (threads.partition_point(|&n| n < run.threads) as f64, time(run));
    let least = runs.iter().map(|run| time(run)).fold(f64::MAX, f64::min);
    let most = runs.iter().map(|run| time(run)).fold(0.0, f64::max);
    let decades = 10_f64.powf(least.log10().floor())..10_f64.powf(most.log10().floor() + 1.0);

    let (plot, legend) = area.split_horizontally(PANEL_WIDTH_PX - LEGEND_PX);
    let mut chart = ChartBuilder::on(&plot)
        .caption(&runs[0].workload, ("sans-serif", 18))
        .margin(10)
        .x_label_area_size(36)
        .y_label_area_size(64)
        .build_cartesian_2d(-0.25..threads.len() as f64 - 0.75, decades.log_scale())?;
    let count_at = |&x: &f64| threads.get(x as usize).filter(|_| x.fract() == 0.0);
    chart
        .configure_mesh()
        .disable_x_mesh()
        .max_light_lines(0)
        .label_style(("sans-serif", 14))
        .x_labels(threads.len() + 1)
        .x_label_formatter(&|x| count_at(x).map(usize::to_string).unwrap_or_default())
        .y_label_formatter(&|time| (*time as f32).to_string())
        .x_desc("threads")
        .y_desc("median, µs")
        .draw()?;

    let mut y = 44;
    for (&variant, color) in variants.iter().zip(COLORS.iter().cycle()) {
        let points = Vec::from_iter(runs.iter().filter(|run| run.variant == variant).map(point));
        if !points.is_empty() {
            chart.draw_series(LineSeries::new(points, color.filled()).point_size(3))?;
            legend.draw(&Circle::new((4, y + 5), 4, color.filled()))?;
            legend.draw(&Text::new(variant, (14, y), ("sans-serif", 14)))?;
            y += 18;
        }
    }
    Ok(())
}

/// Returns the distinct items in the order of their first appearance.
fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut seen, item| {
        seen.extend((!seen.contains(&item)).then_some(item));
        seen
    })
}
