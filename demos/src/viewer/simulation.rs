//! What moves in a demo, besides the camera.

use std::time::Duration;

use farfield_core::crowd::{Crowd, UnitId};
use farfield_core::glam::DVec3;
use farfield_core::{Bounds, ObjectId};
use farfield_jobs::Jobs;
use farfield_vk::{RenderOptions, Scene, SimulationState};

/// Something that puts itself into a scene, and changes it from frame to frame.
pub(crate) trait Simulation: Send {
    /// Called once, before the first frame.
    fn begin(&mut self, scene: &mut Scene) -> anyhow::Result<()>;

    /// Called while each frame is streamed. Its time counts towards `cpu_ms`, in the stage `crowd`.
    fn advance(&mut self, state: &mut SimulationState<'_>, by: Duration, jobs: &Jobs);

    /// Called before each frame, to change whatever depends on where the camera is.
    fn follow_camera(
        &mut self,
        _eye: DVec3,
        _: &mut Scene,
        _: &mut RenderOptions,
    ) -> anyhow::Result<()> {
        Ok(())
    }

    /// What has happened since the last call, if a user might have missed it.
    fn take_notice(&mut self) -> Option<String> {
        None
    }

    /// The kind of a unit, if the simulation knows it.
    fn unit_kind(&self, _: UnitId) -> Option<&'static str> {
        None
    }

    /// What a unit is doing, if the simulation knows it.
    fn unit_state(&self, _: UnitId) -> Option<String> {
        None
    }

    /// What has become of an object of the world.
    fn object_state(&self, _: ObjectId) -> Option<String> {
        None
    }

    /// The box around an object of the world, if the simulation knows it.
    fn object_bounds(&self, _: ObjectId) -> Option<Bounds> {
        None
    }
}

/// A crowd with no simulation of its own plays its clips where it stands.
impl Simulation for Crowd {
    fn begin(&mut self, scene: &mut Scene) -> anyhow::Result<()> {
        scene.crowd = std::mem::take(self);
        Ok(())
    }

    fn advance(&mut self, state: &mut SimulationState<'_>, by: Duration, _: &Jobs) {
        state.crowd.advance(by);
    }
}
