//! The passes that are a crowd's own.
//!
//! A *group* is the units of one character at one LOD in one view. Its commands, one for each
//! material, share one range of the list of visible units.

use ash::vk;

use super::draws::WINDINGS;
use super::passes::{Passes, each_of};
use super::pipelines::Program;
use super::resources::Table;
use super::surfaces::Surfaces;
use crate::gpu::commands::Attachment;
use crate::gpu::tracking::Access;
use crate::records::*;

impl Passes<'_> {
    /// From units to indirect commands: pose and count them, make the commands, then list them.
    /// The first also ranks their lights.
    pub(super) fn cull_units(&self) {
        use Table::*;
        let FrameRecord { crowd, view_count, .. } = &self.plan.frame;
        if crowd.unit_count == 0 {
            return;
        }
        let each_unit = each_of(crowd.unit_count);
        let each_group = each_of((view_count + 1) * MAX_LODS as u32).with_y(crowd.character_count);
        let pose = Program::PoseUnits(self.plan.lighting.features & WITH_RANKS);
        self.dispatch(pose, each_unit, &[Lights, Chunks], &[Posed, PosedRests, Groups, Ranks]);
        self.dispatch(Program::CommandUnits, each_group, &[], &[Groups, UnitCommands, Totals]);
        self.dispatch(
            Program::ScatterUnits,
            each_unit,
            &[Posed, PosedRests],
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
        self.render(&[mask], Some(depth), || {
            let Some(crowd) = self.scene.gpu_crowd.view() else { return };
            let volumes = pipelines.get(Program::ShadowVolumes);
            recording.bind_graphics(volumes, vk::CullModeFlags::BACK, WINDINGS[0]);
            recording.bind_indices(&crowd.cast.boxes);
            recording.push(&pipelines.layout, &DrawRecord::default());
            let first = plan.frame.view_count * crowd.cast.commands_per_view;
            self.draw_unit_commands(
                first..first + plan.frame.crowd.character_count * MAX_LODS as u32,
            );
        });
    }
}
