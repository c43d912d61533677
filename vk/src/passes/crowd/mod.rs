//! Poses and culls units on the GPU.
//!
//! ```text
//! cull groups ─► splat the small units, list the others ─► pose those and count them in their buckets
//!             ─► write the buckets' commands ─► scatter the units
//! ```
//!
//! A *bucket* is the units of one character at one LOD in one view, either those that are fading or
//! the others. Its commands, one for each material, share one range of the list of visible units.
//! Posing also ranks each unit's lights.

mod groups;
pub(crate) mod records;

use std::ops::Range;

use groups::GroupCulling;
use records::{PosedUnitExtraRecord, PosedUnitRecord, UNIT_SHADOW_MAPS, UNIT_SHADOW_MASK};

use super::culling::{Occlusion, Phase};
use super::fading::LodStates;
use super::frame::{Frame, groups_for};
use super::lights::Lights;
use super::records::{
    CASCADES, CommandRecord, FrameRecord, TotalsRecord, WITH_CAPSULE_BINS, WITH_SPLATS,
};
use super::resources::PassBuffer;
use super::shadows::{CapsuleBinBuffers, CapsuleBins};
use super::splats::{SplatBuffers, Splats};
use crate::error::Result;
use crate::gpu::command_list::IndirectDraw;
use crate::gpu::memory::Buffer;
use crate::gpu::name::Name;
use crate::gpu::pipelines::{Pipeline, Pipelines};
use crate::gpu::resources::{Resource, Resources, find_in};
use crate::gpu::shader::shader;
use crate::gpu::tracking::Tracked;
use crate::options::Shadows;
use crate::scene::crowd::character_table::{CharacterEntry, CharacterTable};
use crate::scene::records::MAX_LODS;

#[derive(Default)]
pub(crate) struct UnitCulling {
    pipelines: Pipelines,
    groups: GroupCulling,
    splats: SplatBuffers,
    capsule_bins: CapsuleBinBuffers,
    mesh_units: PassBuffer,
    pose_lists: PassBuffer,
    posed: PassBuffer,
    extras: PassBuffer,
    face_masks: PassBuffer,
    buckets: PassBuffer,
    commands: PassBuffer,
    visible: PassBuffer,
}

/// The indirect draws of units. The commands of the frame's views come first, then those of the
/// camera's late phase, and last those of the shadow volumes.
pub(crate) struct CulledUnits<'a> {
    pipelines: &'a Pipelines,
    pub(crate) characters: &'a CharacterTable,
    view_count: u32,
    draw_sets: u32,
    pub(crate) splats: Splats<'a>,
    pub(crate) capsule_bins: CapsuleBins<'a>,
    mesh_units: &'a Tracked<Buffer>,
    pose_lists: &'a Tracked<Buffer>,
    posed: &'a Tracked<Buffer>,
    extras: &'a Tracked<Buffer>,
    face_masks: &'a Tracked<Buffer>,
    buckets: &'a Tracked<Buffer>,
    commands: &'a Tracked<Buffer>,
    visible: &'a Tracked<Buffer>,
    totals: &'a Tracked<Buffer>,
}

impl UnitCulling {
    /// Culls for every view, if there are any units. With occlusion culling, this is the early
    /// phase.
    pub(crate) fn cull<'a, 'f: 'a>(
        &'a mut self,
        frame: &mut Frame<'f>,
        lights: &Lights,
        occlusion: &Occlusion,
        lods: &LodStates,
    ) -> Result<Option<CulledUnits<'a>>> {
        let Frame { device, scene, constants, totals, .. } = *frame;
        let characters = match frame.is_dry_run {
            true => scene.gpu_crowd.character_table.as_ref(),
            false => scene.gpu_crowd.drawn_characters(),
        };
        let Some(characters) = characters else { return Ok(None) };
        let FrameRecord { crowd, view_count, draw_sets, .. } = *constants;
        let main_light_views = match crowd.shadows as usize {
            UNIT_SHADOW_MAPS => CASCADES as u32,
            UNIT_SHADOW_MASK => 1,
            _ => 0,
        };
        let (slots, faces) = (u64::from(crowd.unit_count), constants.face_count());
        let levels = crowd.character_count * MAX_LODS as u32;
        let mask_words = slots * u64::from(faces.div_ceil(32));
        let buckets = u64::from(levels * (view_count + 2) * draw_sets);
        let commands = u64::from((crowd.commands_per_view * (view_count + 1) + levels) * draw_sets);
        let visible = slots * u64::from((1 + main_light_views + faces) * draw_sets);
        let pose_words = 2 * u64::from(crowd.pose_entries);
        let units = CulledUnits {
            pipelines: &self.pipelines,
            characters,
            view_count,
            draw_sets,
            splats: self.splats.clear(frame)?,
            capsule_bins: self.capsule_bins.clear(frame)?,
            mesh_units: frame.list(&mut self.mesh_units, "MeshUnits", 4, slots)?,
            pose_lists: frame.list(&mut self.pose_lists, "PoseLists", 1, pose_words)?,
            posed: self.posed.fit::<PosedUnitRecord>(frame.commands, "PosedUnits", slots)?,
            extras: self.extras.fit::<PosedUnitExtraRecord>(
                frame.commands,
                "PosedUnitExtras",
                slots,
            )?,
            face_masks: self.face_masks.fit::<u32>(frame.commands, "UnitFaceMasks", mask_words)?,
            buckets: frame.zeroed::<u32>(&mut self.buckets, "UnitBuckets", buckets)?,
            commands: self.commands.fit::<CommandRecord>(
                frame.commands,
                "UnitCommands",
                commands,
            )?,
            visible: self.visible.fit::<u32>(frame.commands, "VisibleUnits", visible)?,
            totals,
        };
        let groups = self.groups.cull(frame)?;

        let of_crowd = scene.gpu_crowd.features();
        let of_options = match (frame.options.unit_splats, frame.options.shadows) {
            (true, Shadows::Screen) => WITH_SPLATS | WITH_CAPSULE_BINS | of_crowd,
            (true, _) => WITH_SPLATS | of_crowd,
            (false, _) => 0,
        };
        let splat =
            self.pipelines.compute(device, shader!("unit_splat.comp"), &[of_options as u32])?;
        frame.dispatch_indirect(
            splat,
            groups,
            &[groups, &units, &units.splats, &units.capsule_bins],
        )?;
        units.splats.resolve(frame)?;

        let features = [frame.lighting.culling_features() | of_crowd as u32];
        let pose = self.pipelines.compute(device, shader!("unit_pose.comp"), &features)?;
        units.dispatch(frame, pose, &[lights, occlusion, lods])?;
        units.write_commands(frame, Phase::Early, occlusion)?;
        Ok(Some(units))
    }
}

impl CulledUnits<'_> {
    /// Adds the draws of the units that the early phase deferred and that are not occluded.
    pub(crate) fn cull_late(&self, frame: &mut Frame, occlusion: &Occlusion) -> Result<()> {
        let count = self.pipelines.compute(frame.device, shader!("late_units.comp"), &[])?;
        self.dispatch(frame, count, &[occlusion])?;
        self.write_commands(frame, Phase::Late, occlusion)
    }

    /// Runs a compute pipeline with an invocation for each unit that needs its mesh.
    pub(crate) fn dispatch(
        &self,
        frame: &mut Frame,
        pipeline: Pipeline,
        resources: &[&dyn Resources],
    ) -> Result<()> {
        frame.dispatch_indirect(pipeline, self.mesh_units, &[self, &resources])
    }

    /// The index of a character's first command in a view. It has one for each LOD of each material.
    pub(crate) fn first_command(
        &self,
        entry: &CharacterEntry,
        view: u32,
        phase: Phase,
        is_fading: bool,
    ) -> u32 {
        let view_slot = if phase == Phase::Late { self.view_count } else { view };
        let set = view_slot * self.draw_sets + u32::from(is_fading);
        set * self.characters.commands_per_view + entry.first_command
    }

    /// The draw of the shadow volumes of all characters' capsules.
    pub(crate) fn shadow_volumes(&self) -> IndirectDraw<'_> {
        let first = (self.view_count + 1) * self.draw_sets * self.characters.commands_per_view;
        self.draw(first..first + (self.characters.entries.len() * MAX_LODS) as u32 * self.draw_sets)
    }

    pub(crate) fn draw(&self, commands: Range<u32>) -> IndirectDraw<'_> {
        let count_offset = std::mem::offset_of!(TotalsRecord, all_commands) as u64;
        IndirectDraw { buffer: self.commands, commands, counts: self.totals, count_offset }
    }

    /// Turns the counts of a phase's buckets into their commands and their lists of units.
    fn write_commands(&self, frame: &mut Frame, phase: Phase, occlusion: &Occlusion) -> Result<()> {
        let crowd = &frame.constants.crowd;
        let views = if phase == Phase::Early { self.view_count + 1 } else { 1 };
        let each_bucket =
            groups_for(views * self.draw_sets * MAX_LODS as u32).with_y(crowd.character_count);
        let command = self.pipelines.compute(frame.device, shader!("unit_commands.comp"), &[])?;
        frame.commands.push(command, &(phase as u32));
        frame.dispatch(command, each_bucket, &[self])?;

        let scatter = self.pipelines.compute(frame.device, shader!("unit_scatter.comp"), &[])?;
        frame.commands.push(scatter, &(phase as u32));
        self.dispatch(frame, scatter, &[occlusion])
    }
}

impl Resources for CulledUnits<'_> {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        let Self { posed, extras, face_masks, buckets, commands, visible, .. } = *self;
        let Self { mesh_units, pose_lists, .. } = *self;
        find_in(
            &[posed, extras, visible, face_masks, buckets, commands, mesh_units, pose_lists],
            name,
        )
    }
}
