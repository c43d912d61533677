//! What moves in a demo, besides the camera.

use std::time::Duration;

use farfield_core::crowd::{Crowd, UnitId};
use farfield_core::glam::{DVec2, DVec3};
use farfield_core::{Bounds, Camera, ObjectId};
use farfield_jobs::Jobs;
use farfield_vk::{Gpu, RenderOptions, Scene, SimulationState};
use winit::keyboard::KeyCode;

/// What the player of a game has done. Positions are in pixels, and a click is at the cursor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Input {
    Cursor(DVec2),
    Click,
    RightClick,
    /// Two opposite corners of a rectangle that was dragged.
    Rectangle(DVec2, DVec2),
    Key(KeyCode),
}

/// How a game is to move on for a frame.
#[derive(Clone, Copy)]
pub(crate) enum Turn<'a> {
    /// A player is at the window.
    Live { camera: &'a Camera, elapsed: Duration },
    /// There is no window. This frame ends a share of the run, and the last has 1.
    Scripted { progress: f64 },
}

/// Something that puts itself into a scene, and changes it from frame to frame.
pub(crate) trait Simulation: Send {
    /// Called once, before the first frame.
    fn begin(&mut self, scene: &mut Scene, gpu: &Gpu) -> anyhow::Result<()>;

    /// Called while each frame is streamed. Its time counts towards `cpu_ms`, in the stage `crowd`.
    fn advance(&mut self, _: &mut SimulationState<'_>, _by: Duration, _: &Jobs) {}

    /// Called between frames. Left clicks come only if the demo has [`game_inputs`](super::Demo::game_inputs).
    fn take_input(&mut self, _: Input, _: &Camera) {}

    /// Called before each frame is streamed, for a game that needs the whole scene. Its time counts
    /// towards `cpu_ms`.
    fn play(&mut self, _: Turn, _: &mut Scene) -> anyhow::Result<()> {
        Ok(())
    }

    /// Whether the scene has changed all at once since the last call, as when a game is loaded.
    fn take_cut(&mut self) -> bool {
        false
    }

    /// A game's headline and its figures, which the window shows above its inputs.
    fn status(&self) -> Option<[String; 2]> {
        None
    }

    /// Called once, after the last frame.
    fn finish(&mut self) -> anyhow::Result<()> {
        Ok(())
    }

    /// Called before each frame, to change whatever depends on where the camera is.
    fn follow_camera(
        &mut self,
        _eye: DVec3,
        _: &mut Scene,
        _: &mut RenderOptions,
    ) -> anyhow::Result<()> {
        Ok(())
    }

    /// What has happened since the last call, if a user might have missed it, or what was refused.
    fn take_notice(&mut self) -> Option<anyhow::Result<String>> {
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
    fn begin(&mut self, scene: &mut Scene, _: &Gpu) -> anyhow::Result<()> {
        scene.crowd = std::mem::take(self);
        Ok(())
    }

    fn advance(&mut self, state: &mut SimulationState<'_>, by: Duration, _: &Jobs) {
        state.crowd.advance(by);
    }
}
