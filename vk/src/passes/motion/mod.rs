//! Motion vectors: for each pixel, the way to where this renderer's last frame showed its surface.
//!
//! ```text
//! list the objects that have moved ─┬─► draw them, against the finished depth ─► keep this frame's units
//! pose the units as they were ──────┘
//! ```
//!
//! What stands still is not drawn again: `motion.glsl` works out its vectors from its depth and the two
//! cameras. And since the pass needs only the depth, no lighting path has a special case.

mod jitter;
mod objects;
mod records;
mod units;

use ash::vk::Format;
use farfield_core::Camera;
use glam::{DMat4, Vec3};
pub use jitter::Jitter;
use objects::ObjectHistory;
use records::ReprojectionRecord;
use units::CrowdHistory;

use super::culling::{Phase, SpanList};
use super::frame::Frame;
use super::geometry::{Geometry, SurfacePass};
use super::records::WITH_MOTION;
use super::resources::{PassBuffer, PassImage, sampled_target};
use super::targets::{DEPTH_FORMAT, Targets};
use super::technique::Stage;
use super::views;
use crate::error::Result;
use crate::gpu::attachments::{Attachment, Attachments, Load};
use crate::gpu::memory::{Buffer, Image};
use crate::gpu::name::Name;
use crate::gpu::pipeline::Depth;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::resources::{Resource, Resources, find_in};
use crate::gpu::shader::shader;
use crate::gpu::tracking::Tracked;
use crate::scene::variant::Variant;

/// The format of what `write_motion.glsl` writes.
const FORMAT: Format = Format::R16G16B16A16_SFLOAT;

#[derive(Default)]
pub(crate) struct MotionPass {
    pipelines: Pipelines,
    /// `None` unless the last frame made motion vectors.
    memory: Option<Memory>,
}

#[derive(Default)]
struct Memory {
    last: Option<LastFrame>,
    /// Whether the frame `last` followed on from the one before it.
    is_continued: bool,
    reprojection: PassBuffer,
    moving_surfaces: PassImage,
    objects: ObjectHistory,
    crowd: CrowdHistory,
}

struct LastFrame {
    number: u64,
    /// The number of its command list. A frame that fails before this pass uses one up.
    list: u64,
    scene: u64,
    camera: Camera,
}

/// What `motion.glsl` needs, beside the depth.
pub(crate) struct Motion<'a> {
    /// Whether the vectors lead to a last frame. If not, they are all zero.
    pub(crate) is_continued: bool,
    reprojection: &'a Tracked<Buffer>,
    moving_surfaces: &'a Tracked<Image>,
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
    pub(crate) fn draw(
        &mut self,
        frame: &mut Frame,
        geometry: &Geometry,
        spans: &SpanList,
        targets: &Targets,
    ) -> Result<Option<Motion<'_>>> {
        if !frame.lighting.has(WITH_MOTION) {
            self.memory = None;
            return Ok(None);
        }
        let memory = self.memory.get_or_insert_default();
        let (number, scene, camera) = (frame.number, frame.scene.id, *frame.camera);
        let list = frame.commands.number();
        // A frame that never ran leaves its number to the next, and spoils all images.
        let last = (memory.last.replace(LastFrame { number, list, scene, camera }))
            .filter(|last| (last.number + 1, last.list + 1, last.scene) == (number, list, scene));
        memory.is_continued = last.is_some();

        let record = last.map(|last| reprojection(&last.camera, &camera)).unwrap_or_default();
        let shape = sampled_target(FORMAT, camera.viewport);
        let motion = Motion {
            is_continued: memory.is_continued,
            reprojection: frame.uploaded(&mut memory.reprojection, "Reprojection", &[record])?,
            moving_surfaces: memory.moving_surfaces.fit(
                frame.commands,
                "moving_surfaces",
                shape,
            )?,
        };

        frame.pass("motion");
        let (pipelines, is_continued) = (&self.pipelines, memory.is_continued);
        let objects =
            memory.objects.list(frame, pipelines, &geometry.objects, spans, is_continued)?;
        let crowd = memory.crowd.pose(frame, pipelines, geometry.units.as_ref(), is_continued)?;

        let pass = SurfacePass {
            colors: &[FORMAT],
            depth: Depth::TestOnly(DEPTH_FORMAT),
            resources: &[&motion, &objects, &crowd],
            ..SurfacePass::new(geometry, pipelines, Stage::Motion, shader!("motion.frag"))
        };
        pass.compile_ahead(frame)?;
        let unit_phases = match &crowd {
            Some(crowd) if crowd.has_moved => Phase::all(frame),
            _ => &[],
        };
        let colors = [Attachment::new(motion.moving_surfaces, Load::Clear)];
        let depth = Attachment::new(targets.depth, Load::ReadOnly);
        frame.render(Attachments::new(camera.viewport, &colors, Some(depth)), |frame| {
            for blended in [false, true] {
                if objects.is_some() {
                    pass.draw_objects(frame, 0, Phase::Moving, blended)?;
                }
                unit_phases.iter().try_for_each(|&it| pass.draw_units(frame, 0, it, blended))?;
            }
            Ok(())
        })?;
        crowd.map_or(Ok(()), |crowd| crowd.keep(frame, pipelines))?;
        Ok(Some(motion))
    }
}

impl Resources for Motion<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        find_in(&[self.reprojection, self.moving_surfaces], name)
    }
}

/// Whether a game's code may have moved a material's vertices since the last frame.
fn is_deformed(frame: &Frame, variant: &Variant) -> bool {
    let (shaders, game) = (&frame.scene.shaders, &frame.constants.game);
    let moves = |index: usize| shaders.all()[index].code.moves_vertices();
    game.time != game.last_time && shaders.material(variant.game_shader).is_some_and(moves)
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
