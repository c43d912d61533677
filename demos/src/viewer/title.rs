//! The window's title, which tells what ran and how fast even when the overlay is hidden.

use std::time::{Duration, Instant};

use farfield_core::light::LightingPath;
use farfield_vk::{FrameStats, Inspect, PixelLights, RenderOptions};
use winit::window::Window;

use super::run::Run;

const INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Title {
    set: Instant,
    frames_since: u32,
}

impl Title {
    pub(super) fn new() -> Self {
        Self { set: Instant::now(), frames_since: 0 }
    }

    /// Called after each frame.
    pub(super) fn update(&mut self, window: &Window, run: &Run) {
        self.frames_since += 1;
        let elapsed = self.set.elapsed();
        let Some(frame) = run.renderer.last_finished().filter(|_| elapsed >= INTERVAL) else {
            return;
        };
        let units = match frame.units_visible {
            0 => String::new(),
            count => format!("{} units, ", indicatif::HumanCount(count.into())),
        };
        window.set_title(&format!(
            "{} - {} - {:.0} fps, {units}{:.2} M triangles, {} MiB - H for help",
            run.demo.title,
            describe(run.renderer.options(), frame),
            f64::from(self.frames_since) / elapsed.as_secs_f64(),
            frame.triangles as f64 / 1e6,
            run.scene.streamer().stats().used_bytes >> 20,
        ));
        *self = Self::new();
    }
}

/// The path that ran, why if it was not the one asked for, and what is shown over the picture.
fn describe(options: &RenderOptions, frame: &FrameStats) -> String {
    use LightingPath::{Deferred, Forward, PrePass};
    let path = frame.path;
    let lights = match (path, options.pixel_lights) {
        (Forward, PixelLights::Count(count)) => format!(", {count} pixel lights"),
        (Forward, PixelLights::All) => ", all pixel lights".into(),
        _ => String::new(),
    };
    let fallback = frame.fallback.map(|reason| format!(" (a fallback: {reason})"));
    let view = match (options.inspect, path) {
        (Inspect::BaseColor, Deferred) => ", base colour",
        (Inspect::Normals, Deferred | PrePass) => ", normals",
        (Inspect::RoughnessMetalness, Deferred) => ", roughness and metalness",
        (Inspect::BaseColor | Inspect::Normals | Inspect::RoughnessMetalness, _) => {
            ", no G-buffer to show: press 2"
        }
        (Inspect::Depth, _) => ", depth",
        (Inspect::LightCounts, _) => ", light counts",
        (Inspect::Cascades, _) => ", cascades",
        (Inspect::Levels, _) => ", levels",
        (Inspect::Motion, _) => ", motion",
        _ => "",
    };
    format!("{path}{lights}{}{view}", fallback.unwrap_or_default())
}
