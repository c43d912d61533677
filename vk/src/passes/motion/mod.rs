//! Motion vectors: for each pixel, the way to where this renderer's last frame showed its surface.
//!
//! ```text
//! motion vector = the camera's motion, worked out from the depth + the surface's own motion
//! ```
//!
//! Only the second part is stored. Its image is cleared, and only what has moved is drawn into it,
//! against the finished depth. So what stands still is not drawn again, and no lighting path has a
//! special case. `motion.glsl` adds the two parts.
//!
//! The pass keeps its own copy of all that it needs of the last frame. The scene may therefore
//! update any number of times between two frames.

mod jitter;
mod records;

use ash::vk::Format;
use farfield_core::Camera;
use glam::{DMat4, Vec3};
pub use jitter::Jitter;
use records::ReprojectionRecord;

use super::frame::Frame;
use super::records::WITH_MOTION;
use super::resources::{PassBuffer, PassImage, sampled_target};
use super::views;
use crate::error::Result;
use crate::gpu::attachments::{Attachment, Attachments, Load};
use crate::gpu::memory::{Buffer, Image};
use crate::gpu::name::Name;
use crate::gpu::resources::{Resource, Resources, find_in};
use crate::gpu::tracking::Tracked;

const OWN_MOTION_FORMAT: Format = Format::R16G16_SFLOAT;

#[derive(Default)]
pub(crate) struct MotionPass {
    /// `None` unless the last frame made motion vectors.
    memory: Option<Memory>,
}

#[derive(Default)]
struct Memory {
    last: Option<LastFrame>,
    /// Whether the frame `last` followed on from the one before it.
    is_continued: bool,
    reprojection: PassBuffer,
    own_motion: PassImage,
}

struct LastFrame {
    number: u64,
    scene: u64,
    camera: Camera,
}

/// What `motion.glsl` needs, beside the depth.
pub(crate) struct Motion<'a> {
    /// Whether the vectors lead to a last frame. If not, they are all zero.
    pub(crate) is_continued: bool,
    reprojection: &'a Tracked<Buffer>,
    own_motion: &'a Tracked<Image>,
}

impl MotionPass {
    /// Makes the next frame a first one.
    pub(crate) fn forget(&mut self) {
        self.memory.iter_mut().for_each(|memory| memory.last = None);
    }

    /// Whether the frame that was listed last had vectors that lead to the frame before it.
    pub(crate) fn is_continued(&self) -> bool {
        self.memory.as_ref().is_some_and(|memory| memory.is_continued)
    }

    /// Returns the frame's motion vectors, if it needs any. The depth must be finished.
    pub(crate) fn draw(&mut self, frame: &mut Frame) -> Result<Option<Motion<'_>>> {
        if !frame.lighting.has(WITH_MOTION) {
            self.memory = None;
            return Ok(None);
        }
        let memory = self.memory.get_or_insert_default();
        let (number, scene, camera) = (frame.number, frame.scene.id, *frame.camera);
        // A frame that never ran leaves its number to the next, and nothing in its buffers.
        let last = (memory.last.replace(LastFrame { number, scene, camera }))
            .filter(|last| last.number + 1 == number && last.scene == scene);
        memory.is_continued = last.is_some();

        let record = last.map(|last| reprojection(&last.camera, &camera)).unwrap_or_default();
        let shape = sampled_target(OWN_MOTION_FORMAT, camera.viewport);
        let motion = Motion {
            is_continued: memory.is_continued,
            reprojection: frame.uploaded(&mut memory.reprojection, "Reprojection", &[record])?,
            own_motion: memory.own_motion.fit(frame.commands, "own_motion", shape)?,
        };
        let colors = [Attachment::new(motion.own_motion, Load::Clear)];
        frame
            .pass("motion")
            .render(Attachments::new(camera.viewport, &colors, None), |_| Ok(()))?;
        Ok(Some(motion))
    }
}

impl Resources for Motion<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        find_in(&[self.reprojection, self.own_motion], name)
    }
}

/// Each frame's world space has its own camera at the origin, so only the difference of the two
/// positions is ever rounded.
fn reprojection(last: &Camera, camera: &Camera) -> ReprojectionRecord {
    let [last_clip_from_eye, clip_from_world] =
        [last, camera].map(|camera| views::clip_from_world(camera, Vec3::ZERO).as_dmat4());
    let last_clip_from_world = last_clip_from_eye * DMat4::from_translation(camera.eye - last.eye);
    let clip_change = (last_clip_from_world - clip_from_world) * clip_from_world.inverse();
    ReprojectionRecord {
        clip_change: clip_change.as_mat4().to_cols_array(),
        last_clip_from_world: last_clip_from_world.as_mat4().to_cols_array(),
    }
}
