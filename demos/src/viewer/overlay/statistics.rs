//! The panel of statistics: times, counts, and the state of streaming.

use std::collections::VecDeque;

use egui::{Color32, ProgressBar, Rect, Sense, Ui, pos2, vec2};
use farfield_core::select::CutStats;
use indicatif::HumanCount;

use super::style::{BAR, WARNING, figure, heading};
use crate::viewer::run::Run;

/// The frames in the chart.
const HISTORY: usize = 98;
/// Times are averaged over about this long, so that they can be read.
const SMOOTHING_SECONDS: f32 = 0.4;
const MIB: f64 = (1 << 20) as f64;

/// The times of the parts of a frame, by their names.
type Times = Vec<(&'static str, f32)>;

/// Recent times, in milliseconds.
#[derive(Default)]
pub(super) struct Statistics {
    /// The time from each frame to the next, the newest last.
    intervals: VecDeque<f32>,
    interval: Option<f32>,
    cpu: Option<f32>,
    stages: Times,
    passes: Times,
}

impl Statistics {
    pub(super) fn note(&mut self, run: &Run, seconds: f32) {
        let Some(cpu) = run.last_cpu_milliseconds() else { return };
        let share = 1.0 - (-seconds / SMOOTHING_SECONDS).exp();
        let smooth = |old: Option<f32>, new: f32| old.map_or(new, |old| old + share * (new - old));
        self.intervals.push_back(seconds * 1e3);
        self.intervals.drain(..self.intervals.len().saturating_sub(HISTORY));
        self.interval = Some(smooth(self.interval, seconds * 1e3));
        self.cpu = Some(smooth(self.cpu, cpu));
        let Some(frame) = run.renderer.last_finished() else { return };
        let next = |old: &Times, (name, time)| {
            (name, smooth(old.iter().find(|old| old.0 == name).map(|old| old.1), time))
        };
        let stages = frame.stages.iter().map(|(name, time)| (name, time.as_secs_f32() * 1e3));
        self.stages = stages.map(|stage| next(&self.stages, stage)).collect();
        let passes = frame.passes.iter().map(|pass| (pass.name, pass.milliseconds));
        self.passes = passes.map(|pass| next(&self.passes, pass)).collect();
    }

    pub(super) fn show(&self, ui: &mut Ui, run: &Run, cut: CutStats) {
        let count = |count: u32| HumanCount(count.into());
        ui.spacing_mut().item_spacing.y = 1.0;
        self.times(ui);

        heading(ui, "Drawn");
        let frame = run.renderer.last_finished().cloned().unwrap_or_default();
        figure(ui, "Triangles", HumanCount(frame.triangles));
        figure(ui, "Draw calls", count(frame.draw_calls));
        figure(ui, "Indirect commands", count(frame.indirect_commands));
        figure(ui, "Open nodes", count(cut.opened));
        figure(ui, "Proxies", count(cut.proxies));
        let placements = run.scene.streamer().stats().placements;
        if placements > 1 {
            figure(ui, "Placements", count(placements));
        }
        if !run.scene.crowd.is_empty() {
            figure(ui, "Units", count(frame.units_visible));
        }

        heading(ui, "Streaming");
        let (stats, budget) = (run.scene.streamer().stats(), run.scene.streamer().budget_bytes());
        let [used, budget] = [stats.used_bytes, budget].map(|it| it as f64 / MIB);
        figure(ui, "Resident", format!("{used:.1} of {budget:.0} MiB"));
        let starved = stats.starved_nodes + stats.starved_textures;
        let fill = if starved > 0 { WARNING } else { BAR };
        let bar = ProgressBar::new((used / budget) as f32).desired_height(6.0).corner_radius(1);
        ui.add(bar.fill(fill));
        figure(ui, "Nodes in memory", count(stats.resident_nodes));
        figure(ui, "Loading", count(stats.loading_nodes));
        figure(ui, "Queued", count(stats.waiting_nodes));
        figure(ui, "Starved by the budget", count(starved));
        bars(ui, "CPU stages", &self.stages);
        figure(ui, "Selecting threads", frame.selection.threads().max(1));
        bars(ui, "GPU passes", &self.passes);
    }

    fn times(&self, ui: &mut Ui) {
        let milliseconds = |it: Option<f32>| it.map_or("-".into(), |it| format!("{it:.1} ms"));
        let rate = self.interval.map_or(String::new(), |it| format!(", {:.1} fps", 1e3 / it));
        figure(ui, "Frame", milliseconds(self.interval) + &rate);
        let (chart, _) = ui.allocate_exact_size(vec2(ui.available_width(), 28.0), Sense::hover());
        ui.painter().rect_filled(chart, 1, Color32::BLACK);
        let longest = self.intervals.iter().copied().fold(20.0, f32::max);
        let width = chart.width() / HISTORY as f32;
        for (age, interval) in self.intervals.iter().rev().enumerate() {
            let foot = pos2(chart.right() - age as f32 * width, chart.bottom());
            let size = vec2(width, chart.height() * interval / longest);
            ui.painter().rect_filled(Rect::from_two_pos(foot, foot - size), 0, BAR);
        }
        figure(ui, "CPU", milliseconds(self.cpu));
        figure(ui, "GPU", milliseconds(self.gpu()));
    }

    /// The total time of the GPU passes, or `None` if the device has no timestamps.
    fn gpu(&self) -> Option<f32> {
        self.passes.iter().map(|pass| pass.1).reduce(|sum, time| sum + time)
    }
}

/// Each time, with its share of their sum as a bar behind it.
fn bars(ui: &mut Ui, title: &str, times: &Times) {
    let Some(all) = times.iter().map(|part| part.1).reduce(|sum, time| sum + time) else { return };
    heading(ui, title);
    for &(name, time) in times {
        let size = vec2(ui.available_width() * time / all.max(f32::MIN_POSITIVE), 15.0);
        let bar = Rect::from_min_size(ui.cursor().min, size);
        ui.painter().rect_filled(bar, 1, BAR.gamma_multiply(0.6));
        figure(ui, name, format!("{time:.2} ms"));
    }
}
