//! What a frame reports.

use farfield_core::light::LightingPath;
use farfield_core::select::SelectionCost;

use super::paths::Fallback;
use crate::stages::StageTimes;

/// What one frame did.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameStats {
    /// The number of frames that the renderer drew before this one.
    pub frame: u64,
    /// The lighting path that ran.
    pub path: LightingPath,
    /// Why the path that was asked for could not run, if it could not.
    pub fallback: Option<Fallback>,
    /// The number of spot and point lights that got shadow maps.
    pub shadowed_lights: u32,
    /// The number of triangles drawn for the camera, not counting shadows. The triangles of hidden
    /// objects count where they are part of a proxy.
    pub triangles: u64,
    /// The number of draw calls recorded, in all passes.
    pub draw_calls: u32,
    /// The number of indirect commands within those draw calls that had anything to draw.
    pub indirect_commands: u32,
    /// The number of indirect commands that those draw calls have room for. A device without
    /// indirect counts goes through all of them, including the empty ones.
    pub max_indirect_commands: u64,
    /// The number of pipelines that the frame had to wait for, because they were not compiled yet.
    pub awaited_pipelines: u32,
    /// The number of objects and proxies that the GPU was given to cull.
    pub instances: u32,
    /// The number of units drawn for the camera, after occlusion culling.
    pub units_visible: u32,
    /// The number of those that were [splatted](crate::RenderOptions::unit_splats), which occlusion
    /// culling leaves alone.
    pub units_splatted: u32,
    /// The number of cascades that [kept](crate::RenderOptions::keep_far_shadows) the world's shadows
    /// of an earlier frame.
    pub kept_cascades: u32,
    /// The bytes sent to the GPU: the frame's own, and those of the scene's last update.
    pub upload_bytes: u64,
    /// The number of frames so far, including this one, in which a node in view was not in memory.
    pub hole_frames: u64,
    /// The number of nodes in the frame's cut that selection tests: the roots and the children of
    /// opened nodes, in all placements.
    pub nodes_tested: u32,
    /// What selection cost, for the frame and in the scene's last update.
    pub selection: SelectionCost,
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
    /// The pass's name.
    pub name: &'static str,
    /// The time from the end of the previous pass to the end of this one.
    pub milliseconds: f32,
}
