//! Two-phase occlusion culling of objects and units, against a depth pyramid.
//!
//! ```text
//! cull by the last frame's pyramid ─► draw the occluders ─► pyramid ─► test the rest ─► draw them
//! ```
//!
//! The last frame only guesses what is worth drawing first. Nothing is left out unless this frame's
//! depth hides it, so the picture is the same after any move or cut.

use farfield_core::Camera;
use glam::{DVec3, Mat4, UVec2};

use super::passes::{Passes, each_of};
use super::pipelines::Program;
use super::resources::Table;
use crate::gpu::tracking::Access;
use crate::records::*;

/// The side of a workgroup in `pyramid_level.glsl`.
const GROUP_SIDE: u32 = 8;

/// Which of the camera's instances are drawn. Without occlusion culling all are early.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Early,
    Late,
}

/// The view that the pyramid was made for.
#[derive(Clone, Copy)]
pub(super) struct PyramidView {
    clip_from_world: Mat4,
    eye: DVec3,
    viewport: UVec2,
}

impl PyramidView {
    pub(super) fn new(frame: &FrameRecord, camera: &Camera) -> Self {
        let clip_from_world = Mat4::from_cols_array(&frame.views[0].clip_from_world);
        Self { clip_from_world, eye: camera.eye, viewport: camera.viewport }
    }

    /// Tells a later frame of it, unless the picture has changed its size.
    pub(super) fn describe(self, frame: &mut FrameRecord, camera: &Camera) {
        let moved = Mat4::from_translation((camera.eye - self.eye).as_vec3());
        frame.earlier_clip_from_world = (self.clip_from_world * moved).to_cols_array();
        frame.has_pyramid = (self.viewport == camera.viewport).into();
    }
}

/// The size of each level.
pub(super) fn levels(viewport: UVec2) -> impl Iterator<Item = UVec2> {
    let halved = |size: &UVec2| (*size + 1) / 2;
    std::iter::successors(Some(halved(&viewport)), move |size| {
        (size.max_element() > 2).then(|| halved(size))
    })
}

impl Passes<'_> {
    /// Makes the pyramid of the occluders, and the commands of what they do not hide.
    pub(super) fn occlusion(&self) {
        use Table::*;
        if !self.plan.lighting.has(WITH_OCCLUSION) {
            return;
        }
        let (frame, surfaces) = (&self.plan.frame, &self.resources.surfaces);
        let depth = surfaces.drawn_depth();
        self.recording.prepare([depth.used(Access::DEPTH_IN_COMPUTE)]);
        for (level, size) in (0_u32..).zip(levels(self.plan.needs.size)) {
            self.recording.push(&self.pipelines.layout, &level);
            let program = Program::Pyramid { is_multisampled: surfaces.samples.is_some() };
            self.dispatch(program, size.map(|side| side.div_ceil(GROUP_SIDE)), &[], &[Pyramid]);
        }
        self.dispatch(
            Program::LateObjects,
            each_of(frame.item_count),
            &[Bins, Pyramid],
            &[OcclusionCandidates, Items, Slots],
        );
        self.command_objects(Phase::Late);
        if frame.crowd.unit_count > 0 {
            self.dispatch(
                Program::LateUnits,
                each_of(frame.crowd.unit_count),
                &[Pyramid],
                &[OcclusionCandidates, Posed, Groups],
            );
            self.command_units(Phase::Late);
        }
    }

    /// The phases that the frame has.
    pub(super) fn phases(&self) -> &'static [Phase] {
        &[Phase::Early, Phase::Late][..1 + usize::from(self.plan.lighting.has(WITH_OCCLUSION))]
    }
}
