//! The renderer's settings and counters.

use crate::error::{Error, Result};
use crate::gpu::Device;

/// How a [`Renderer`](super::Renderer) draws.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RenderOptions {
    /// How the sun casts shadows.
    pub shadows: Shadows,
    /// How far shadows reach, in metres. They reach farther for a camera that is far from
    /// everything. Default: 1,024.
    pub shadow_distance: f32,
    /// The side of each of the four shadow maps, in texels, from 64 up. Default: 2,048.
    pub shadow_map_size: u32,
    /// How far beneath a unit's feet its shadow can fall under [`Shadows::Screen`], in metres. A
    /// longer drop suits walls and flying units, and costs more. Default: 4.
    pub unit_shadow_drop: f32,
    /// Smooths edges with four samples a pixel. Default: off.
    pub msaa: bool,
}

impl Default for RenderOptions {
    fn default() -> Self {
        Self {
            shadows: Shadows::Maps,
            shadow_distance: 1024.0,
            shadow_map_size: 2048,
            unit_shadow_drop: 4.0,
            msaa: false,
        }
    }
}

impl RenderOptions {
    pub(super) fn check(&self, device: &Device) -> Result<()> {
        let largest = device.adapter.limits.max_image_dimension2_d;
        if !(64..=largest).contains(&self.shadow_map_size) {
            Err(Error::OutOfRange(format!("shadow maps must be from 64 to {largest} texels wide")))
        } else if !(self.shadow_distance.is_normal() && self.shadow_distance > 0.0) {
            Err(Error::OutOfRange("the shadow distance must be above zero".into()))
        } else if !(0.0..=1e4).contains(&self.unit_shadow_drop) {
            Err(Error::OutOfRange("the drop of units' shadows must be from 0 to 10,000 m".into()))
        } else {
            Ok(())
        }
    }
}

/// How the sun casts shadows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shadows {
    /// Not at all.
    Off,
    /// Through cascaded shadow maps.
    #[default]
    Maps,
    /// The world through maps, and units through a screen-sized mask of their capsules' shadows.
    Screen,
}

/// What one frame did.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameStats {
    /// The number of frames that its renderer drew before it.
    pub frame: u64,
    /// The triangles drawn for the camera, without those for shadows.
    pub triangles: u64,
    /// The draw commands recorded, in all passes.
    pub draw_calls: u32,
    /// The entries of those commands that had anything to draw.
    pub indirect_commands: u32,
    /// The objects and proxies that the GPU was given to cull.
    pub instances: u32,
    /// The units drawn for the camera.
    pub units_visible: u32,
    /// The bytes sent to the GPU: the frame's own, and those of the scene's last update.
    pub upload_bytes: u64,
    /// The frames so far, this one included, in which a node in view was not in memory.
    pub hole_frames: u64,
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
