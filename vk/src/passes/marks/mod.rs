//! Draws a scene's marks.
//!
//! Decals and fog of war belong to the surfaces, whose shaders apply them with `decals.glsl` and
//! `fog.glsl`. Lines, bars and icons are drawn over the finished picture.

mod decals;
mod lines;
mod overlay;
mod records;

pub(crate) use decals::{DecalPass, Decals};
pub(crate) use overlay::MarkOverlayPass;

use super::frame::Frame;
use crate::gpu::memory::Buffer;
use crate::gpu::name::Name;
use crate::gpu::resources::{Renamed, Resource, Resources};
use crate::gpu::texture::GpuTexture;
use crate::gpu::tracking::Tracked;

/// Stands in for the crowd's buffers and bones in a frame without units. `anchor.glsl` names them,
/// and then never reads them.
struct NoCrowd<'a> {
    buffers: [Renamed<'a>; 2],
    bones: &'a GpuTexture,
}

impl<'a> NoCrowd<'a> {
    fn if_needed(frame: &Frame<'a>) -> Option<Self> {
        let stand_in =
            |name, buffer: &'a Tracked<Buffer>| Renamed { name: Name::new(name), buffer };
        frame.scene.gpu_crowd.drawn_characters().is_none().then(|| Self {
            buffers: ["Units", "Characters"].map(|name| stand_in(name, frame.constants_buffer)),
            bones: &frame.scene.shown_marks.white,
        })
    }
}

impl Resources for NoCrowd<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        let bones = (name == const { Name::new("bone_texture") }).then(|| self.bones.resource());
        bones.or_else(|| self.buffers.iter().find_map(|buffer| buffer.find(name)))
    }
}
