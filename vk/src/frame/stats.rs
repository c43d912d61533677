//! What a frame reports.

use farfield_core::light::LightingPath;
use farfield_core::select::Effort;

use super::paths::Fallback;
use crate::stages::StageTimes;

/// What one frame did.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameStats {
    /// The number of frames that its renderer drew before it.
    pub frame: u64,
    /// The lighting path that ran.
    pub path: LightingPath,
    /// Why that was not the one asked for.
    pub fallback: Option<Fallback>,
    /// The spot and point lights that got shadows.
    pub shadowed_lights: u32,
    /// The triangles drawn for the camera, without those for shadows. Those of hidden objects count
    /// where they are part of a proxy.
    pub triangles: u64,
    /// The draw commands recorded, in all passes.
    pub draw_calls: u32,
    /// The entries of those commands that had anything to draw.
    pub indirect_commands: u32,
    /// The objects and proxies that the GPU was given to cull.
    pub instances: u32,
    /// The units drawn for the camera, without any that occlusion culling left out.
    pub units_visible: u32,
    /// The bytes sent to the GPU: the frame's own, and those of the scene's last update.
    pub upload_bytes: u64,
    /// The frames so far, this one included, in which a node in view was not in memory.
    pub hole_frames: u64,
    /// The roots and the children of opened nodes in the frame's cut, in all placements.
    pub nodes_tested: u32,
    /// What selection cost, for the frame and in the scene's last update.
    pub selection: Effort,
    /// The CPU's time in each stage.
    pub stages: StageTimes,
    /// The GPU's time in each pass. Empty if the device has no timestamps.
    pub passes: Vec<PassTime>,
}

impl FrameStats {
    /// The GPU's time in all passes.
    pub fn gpu_milliseconds(&self) -> f32 {
        self.passes.iter().map(|pass| pass.milliseconds).sum()
    }
}

/// The GPU's time in one pass.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PassTime {
    /// Which pass.
    pub name: &'static str,
    /// From the end of the pass before to the end of this one.
    pub milliseconds: f32,
}
