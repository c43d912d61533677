//! The tours that every contender flies, and what is counted on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::TAU;

use farfield_core::glam::{DQuat, DVec3, UVec2};
use farfield_core::select::{Forest, SelectOptions, Selector, View};
use farfield_core::{Camera, NodeId, Placement};
use farfield_jobs::Jobs;

use super::FRAME_SECONDS;
use super::contenders::{Contender, FrameResult};
use super::disk::{BYTES_PER_SECOND, REQUEST_SECONDS};
use super::test_world::TestWorld;
use crate::bench::Samples;

pub(super) const TOURS: u32 = 10;
const CRUISE_FRAMES: u32 = 1200;
const PACING_FRAMES: u32 = 300;
const PACING_METRES: f64 = 3.0;

/// A teleport that takes more frames than this to reach full detail counts as never reaching it.
const PATIENCE_FRAMES: u32 = 600;

/// A node that is loaded this soon after its eviction is a reload.
const RELOAD_SECONDS: f64 = 3.0;

#[derive(Default)]
pub(super) struct Log {
    pub(super) times: Samples,
    pub(super) hole_frames: u32,
    pub(super) loads: u32,
    pub(super) reloads: u32,
    pub(super) last: FrameResult,
    /// How long each teleport took to reach full detail.
    pub(super) teleports: Vec<Teleport>,
    /// The process's resident bytes after each tour.
    pub(super) memory: Vec<Option<usize>>,
    now: f64,
    evicted_at: BTreeMap<NodeId, f64>,
}

pub(super) struct Teleport {
    /// The time until full detail, or `None` if that was never reached.
    pub(super) seconds: Option<f64>,
    pub(super) ideal_seconds: f64,
}

impl Log {
    /// Each tour cruises along an arc, paces to and fro, and teleports to the far side of the land.
    pub(super) fn fly(
        contender: &mut dyn Contender,
        test_world: &TestWorld,
    ) -> anyhow::Result<Self> {
        let (mut log, forest) = (Self::default(), test_world.forest(true)?);
        let (mut turns, radius) = (0.0, test_world.side / 3.0);
        log.wait_for_detail(contender, &circling(turns, radius))?;
        for _ in 0..TOURS {
            for _ in 0..CRUISE_FRAMES {
                turns += 0.27 / f64::from(CRUISE_FRAMES);
                log.frame(contender, &circling(turns, radius))?;
            }
            let mut camera = circling(turns, radius);
            let rest = camera.eye;
            for frame in 0..PACING_FRAMES {
                let sway = (f64::from(frame) * FRAME_SECONDS * TAU).sin() * PACING_METRES;
                camera.eye = rest + camera.forward().as_dvec3() * sway;
                log.frame(contender, &camera)?;
            }
            turns += 0.5;
            let destination = circling(turns, radius);
            let seconds = log.wait_for_detail(contender, &destination)?;
            let ideal_seconds = ideal_seconds(test_world, &forest, &camera, &destination)?;
            log.teleports.push(Teleport { seconds, ideal_seconds });
            log.memory.push(memory_stats::memory_stats().map(|memory| memory.physical_mem));
        }
        Ok(log)
    }

    fn wait_for_detail(
        &mut self,
        contender: &mut dyn Contender,
        camera: &Camera,
    ) -> anyhow::Result<Option<f64>> {
        for frame in 0..PATIENCE_FRAMES {
            self.frame(contender, camera)?;
            if self.last.in_full_detail {
                return Ok(Some(f64::from(frame) * FRAME_SECONDS));
            }
        }
        Ok(None)
    }

    fn frame(&mut self, contender: &mut dyn Contender, camera: &Camera) -> anyhow::Result<()> {
        self.now += FRAME_SECONDS;
        self.last = contender.frame(camera, self.now, &mut self.times)?;
        self.hole_frames += u32::from(self.last.has_hole == Some(true));
        for node in &self.last.loaded {
            self.loads += 1;
            self.reloads += u32::from(
                self.evicted_at.remove(node).is_some_and(|at| self.now - at < RELOAD_SECONDS),
            );
        }
        self.evicted_at.extend(self.last.evicted.iter().map(|&node| (node, self.now)));
        Ok(())
    }
}

/// A camera on a circle around the middle of the world, 10 m up and looking along the circle.
fn circling(turns: f64, radius: f64) -> Camera {
    let turn = DQuat::from_rotation_y(turns * TAU);
    let eye = turn * DVec3::new(radius, 10.0, 0.0);
    Camera::looking_at(eye, eye + turn * DVec3::NEG_Z, UVec2::new(1920, 1080))
}

/// The least time that a teleport could take: the bytes that the destination needs, levels on the
/// way included, over the bandwidth, plus a request and a frame for each level. Whatever hysteresis
/// could have kept counts as loaded.
fn ideal_seconds(
    test_world: &TestWorld,
    forest: &Forest,
    origin: &Camera,
    destination: &Camera,
) -> anyhow::Result<f64> {
    let opened = |camera, bias| {
        let (mut selector, mut select) = (Selector::new(), SelectOptions::default());
        select.bias = bias;
        let cut = selector.select(
            &Jobs::new(1),
            forest,
            &Placement::default(),
            &[View::around(camera)],
            &select,
        )?;
        anyhow::Ok(cut.opened().collect::<BTreeSet<_>>())
    };
    let missing = &opened(destination, 1.0)? - &opened(origin, 1.15)?;
    let bytes: u64 = missing.iter().map(|node| test_world.detail_bytes[node.index()]).sum();
    let levels =
        missing.iter().map(|&node| test_world.side_of(node)).collect::<BTreeSet<_>>().len();
    Ok(bytes as f64 / BYTES_PER_SECOND + levels as f64 * (REQUEST_SECONDS + FRAME_SECONDS))
}
