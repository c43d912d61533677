//! The figures of a run, as `--stats` writes them.

use std::collections::BTreeMap;

use farfield_core::stream::StreamStats;
use farfield_vk::{FrameStats, Gpu};
use serde::Serialize;

/// The times of every frame so far, in milliseconds.
#[derive(Default)]
pub(super) struct Timings {
    pub(super) cpu: Vec<f32>,
    gpu: Vec<f32>,
    passes: BTreeMap<&'static str, Vec<f32>>,
    stages: BTreeMap<&'static str, Vec<f32>>,
    last_noted: Option<u64>,
}

impl Timings {
    /// Notes a finished frame, unless it is noted already.
    pub(super) fn note(&mut self, frame: &FrameStats) {
        if self.last_noted.replace(frame.frame) == Some(frame.frame) {
            return;
        }
        for (stage, time) in frame.stages.iter() {
            self.stages.entry(stage).or_default().push(time.as_secs_f32() * 1e3);
        }
        if !frame.passes.is_empty() {
            self.gpu.push(frame.gpu_milliseconds());
            for pass in &frame.passes {
                self.passes.entry(pass.name).or_default().push(pass.milliseconds);
            }
        }
    }
}

#[derive(Debug, PartialEq, Serialize)]
struct Percentiles {
    median: f32,
    p99: f32,
}

impl Percentiles {
    /// Finds the median and the 99th percentile by nearest rank.
    fn of(mut samples: Vec<f32>) -> Option<Self> {
        samples.sort_by(f32::total_cmp);
        let rank =
            |percent: usize| Some(samples[(samples.len() * percent).div_ceil(100).checked_sub(1)?]);
        Some(Self { median: rank(50)?, p99: rank(99)? })
    }

    fn of_each(samples: BTreeMap<&'static str, Vec<f32>>) -> BTreeMap<&'static str, Option<Self>> {
        samples.into_iter().map(|(name, times)| (name, Self::of(times))).collect()
    }
}

#[derive(Debug, Serialize)]
pub(super) struct RunStats {
    device: String,
    path: String,
    triangles: u64,
    draw_calls: u32,
    indirect_commands: u32,
    instances: u32,
    units_visible: u32,
    units_splatted: u32,
    kept_cascades: u32,
    upload_bytes: u64,
    resident_nodes: u32,
    starved_nodes: u32,
    starved_textures: u32,
    asset_bytes: u64,
    placements: u32,
    placed_objects: u64,
    nodes_tested: u32,
    select_threads: u32,

    frames: usize,
    loads: u64,
    evictions: u64,
    resident_peak_bytes: u64,
    device_bytes: u64,
    hole_frames: u64,
    pub(super) validation_messages: usize,
    cpu_ms: Option<Percentiles>,
    stage_ms: BTreeMap<&'static str, Option<Percentiles>>,
    gpu_ms: Option<Percentiles>,
    pass_ms: BTreeMap<&'static str, Option<Percentiles>>,
}

impl RunStats {
    pub(super) fn new(
        gpu: &Gpu,
        last: &FrameStats,
        stream: &StreamStats,
        timings: Timings,
    ) -> Self {
        Self {
            device: gpu.name().into(),
            path: last.path.to_string(),
            triangles: last.triangles,
            draw_calls: last.draw_calls,
            indirect_commands: last.indirect_commands,
            instances: last.instances,
            units_visible: last.units_visible,
            units_splatted: last.units_splatted,
            kept_cascades: last.kept_cascades,
            upload_bytes: last.upload_bytes,
            resident_nodes: stream.resident_nodes,
            starved_nodes: stream.starved_nodes,
            starved_textures: stream.starved_textures,
            asset_bytes: stream.asset_bytes,
            placements: stream.placements,
            placed_objects: stream.placed_objects,
            nodes_tested: last.nodes_tested,
            // Even a cut that is kept whole takes a thread to find that out.
            select_threads: last.selection.threads().max(1),
            frames: timings.cpu.len(),
            loads: stream.loads,
            evictions: stream.evictions,
            resident_peak_bytes: stream.peak_bytes,
            device_bytes: gpu.stats().peak_device_bytes,
            hole_frames: last.hole_frames,
            validation_messages: 0,
            cpu_ms: Percentiles::of(timings.cpu),
            gpu_ms: Percentiles::of(timings.gpu),
            stage_ms: Percentiles::of_each(timings.stages),
            pass_ms: Percentiles::of_each(timings.passes),
        }
    }
}

#[test]
fn the_spread_of_two_hundred_frames_ignores_the_two_slowest() {
    let samples = (1..=200_u8).rev().map(f32::from).collect();
    assert_eq!(Percentiles::of(samples), Some(Percentiles { median: 100.0, p99: 198.0 }));
}
