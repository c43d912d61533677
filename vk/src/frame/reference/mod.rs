//! Baselines and hooks for the benchmarks. This module is not part of the API.

mod posed;
mod records;

use farfield_core::Camera;
pub use posed::{PosedCrowd, PosedUnit};

use super::Renderer;
use super::passes::Passes;
use super::stats::FrameStats;
use crate::error::Result;
use crate::scene::Scene;
use crate::stages::timed;
use crate::target::{Offscreen, Target};

/// Waits until the GPU has carried out a scene's updates so far.
///
/// # Errors
/// If the device fails.
pub fn wait_for_updates(scene: &Scene) -> Result<()> {
    let queues = &scene.store.device.queues;
    queues.wait_for(queues.submitted())
}

/// Does all that [`Renderer::render`] does on the CPU, and then abandons the frame. The result has
/// none of the GPU's counts, and the target's pixels are undefined afterwards.
///
/// # Errors
/// As for [`Renderer::render`].
pub fn record_only(
    renderer: &mut Renderer,
    scene: &Scene,
    camera: &Camera,
    target: &mut Offscreen,
) -> Result<FrameStats> {
    let mut plan = renderer.plan(scene, camera, Default::default())?;
    Target::from(target).draw(|output| {
        renderer.list(&mut plan, output, Passes::list)?;
        timed(&mut plan.stages.record, || {
            renderer.frame_slots[0].record(&renderer.commands, |_| {})
        })
    })?;
    renderer.count_submitted(&plan);
    Ok(renderer.forget_last_frame().expect("a frame has just been counted"))
}
