//! The passes that are a crowd's own.
//!
//! A *group* is the units of one character at one LOD in one view. Its commands, one for each
//! material, share one range of the list of visible units.

use ash::vk;

use super::draws::WINDINGS;
use super::occlusion::Phase;
use super::passes::{Passes, each_of};
use super::pipelines::Program;
use super::resources::Table;
use super::surfaces::Surfaces;
use super::technique::Lighting;
use crate::gpu::commands::Attachment;
use crate::gpu::tracking::Access;
use crate::records::*;

impl Passes<'_> {
    /// From units to indirect commands: pose and count them, make the commands, then list them.
    /// The first also ranks their lights.
    pub(super) fn cull_units(&self) {
        use Table::*;
        let units = self.plan.frame.crowd.unit_count;
        if units > 0 {
            let pose = Program::PoseUnits(self.plan.lighting.features & Lighting::CULLING);
            let written = [Posed, PosedRests, Groups, Ranks, OcclusionCandidates];
            self.dispatch(pose, each_of(units), &[Lights, Chunks, Pyramid], &written);
            self.command_units(Phase::Early);
        }
    }

    /// From the counts of a phase's groups to their commands and their lists of units.
    pub(super) fn command_units(&self, phase: Phase) {
        use Table::*;
        let FrameRecord { crowd, view_count, .. } = &self.plan.frame;
        let views = if phase == Phase::Early { view_count + 1 } else { 1 };
        let each_group = each_of(views * MAX_LODS as u32).with_y(crowd.character_count);
        self.recording.push(&self.pipelines.layout, &(phase as u32));
        self.dispatch(Program::CommandUnits, each_group, &[], &[Groups, UnitCommands, Totals]);
        let reads = [Posed, PosedRests, OcclusionCandidates];
        self.dispatch(
            Program::ScatterUnits,
            each_of(crowd.unit_count),
            &reads,
            &[Groups, VisibleUnits],
        );
    }

    /// Marks the pixels that units shade, with one draw of all their capsules' shadow volumes.
    pub(super) fn shadow_mask(&self) {
        let Self { recording, pipelines, plan, .. } = *self;
        let Surfaces { shadow_mask: mask, depth, needs, .. } = &self.resources.surfaces;
        if !needs.shadow_mask {
            return;
        }
        self.prepare_to_draw([mask.used(Access::COLOR_TARGET), depth.used(Access::DEPTH_READ)]);
        let (mask, depth) =
            (Attachment::Cleared(mask.view.raw), Attachment::ReadOnly(depth.view.raw));
        self.render(&[mask], Some(depth), false, || {
            let Some(crowd) = self.scene.gpu_crowd.view() else { return };
            let volumes = pipelines.get(Program::ShadowVolumes);
            recording.bind_graphics(volumes, vk::CullModeFlags::BACK, WINDINGS[0]);
            recording.bind_indices(&crowd.character_table.boxes);
            recording.push(&pipelines.layout, &DrawRecord::default());
            let first = (plan.frame.view_count + 1) * crowd.character_table.commands_per_view;
            self.draw_unit_commands(
                first..first + plan.frame.crowd.character_count * MAX_LODS as u32,
            );
        });
    }
}
