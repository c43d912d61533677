//! The passes of a crowd, and its draws in the world's passes.
//!
//! A *group* is the units of one character at one LOD in one view. Its commands, one for each
//! material, share one range of the list of visible units.

use std::mem::offset_of;

use ash::vk::{self, PipelineBindPoint};
use glam::UVec2;

use super::passes::Passes;
use super::pipelines::CrowdPipelines;
use super::resources::Table;
use crate::crowd::CrowdView;
use crate::gpu::commands::{Attachment, Attachments, IndirectDraw};
use crate::gpu::memory::Buffer;
use crate::gpu::pipeline::Pipeline;
use crate::gpu::tracking::Access;
use crate::records::*;
use crate::scene::bins::Variant;

impl<'a> Passes<'a> {
    fn crowd(&self) -> Option<(CrowdView<'a>, &'a CrowdPipelines)> {
        self.crowd.zip(self.pipelines.crowd.as_ref())
    }

    /// From units to indirect commands: pose and count them, make the commands, then list them.
    pub(super) fn cull_units(&self) {
        use Table::*;
        if let Some((crowd, pipelines)) = self.crowd() {
            self.recording.bind_set(
                PipelineBindPoint::COMPUTE,
                &self.pipelines.layout,
                2,
                crowd.set,
            );
            let CrowdRecord { unit_count, character_count, .. } = self.frame.crowd;
            let each_unit = UVec2::new(unit_count.div_ceil(CULL_GROUP as u32), 1);
            let each_character = UVec2::new(character_count, 1);
            self.dispatch(&pipelines.pose, each_unit, &[], &[Posed, Groups]);
            self.dispatch(
                &pipelines.commands,
                each_character,
                &[],
                &[Groups, UnitCommands, Totals],
            );
            self.dispatch(&pipelines.scatter, each_unit, &[Posed], &[Groups, VisibleUnits]);
        }
        self.read_back_totals();
    }

    /// Draws the units that a view sees, in the materials for which `pick` gives a pipeline.
    pub(super) fn draw_units(
        &self,
        view: usize,
        pick: impl Fn(&CrowdPipelines, Variant) -> Option<(&Pipeline, vk::CullModeFlags)>,
    ) {
        let Some((crowd, pipelines)) = self.crowd() else { return };
        let (recording, layout) = (self.recording, &self.pipelines.layout);
        recording.bind_set(PipelineBindPoint::GRAPHICS, layout, 2, crowd.set);
        for member in crowd.cast.members.iter().flatten() {
            let (character, lods) = (&member.character, member.character.lod_count());
            let first_command = view as u32 * crowd.cast.commands_per_view + member.first_command;
            for (material, skin) in (0..).zip(&character.skins) {
                let Some((pipeline, cull)) = pick(pipelines, skin.variant) else { continue };
                recording.bind_graphics(pipeline, cull, vk::FrontFace::COUNTER_CLOCKWISE);
                recording.bind_set(PipelineBindPoint::GRAPHICS, layout, 1, &skin.pages);
                recording.push(layout, &DrawRecord { view: view as u32, ..skin.draw });
                self.draw_commands(&character.buffer, first_command + material * lods, lods);
            }
        }
    }

    /// Marks the pixels that units shade, with one draw of all their capsules' shadow volumes.
    pub(super) fn shadow_mask(&self) {
        let Self { recording, pipelines, frame, .. } = *self;
        let surfaces = &self.resources.surfaces;
        let Some(mask) = &surfaces.shadow_mask else { return };
        let depth = surfaces.resolved_depth();
        self.prepare_to_draw([mask.used(Access::COLOR_TARGET), depth.used(Access::DEPTH_READ)]);
        let attachments = Attachments {
            size: mask.shape.size,
            color: Some(Attachment::Cleared(mask.view.raw)),
            depth: Some(Attachment::ReadOnly(depth.view.raw)),
        };
        recording.render(attachments, || {
            let Some((crowd, units)) = self.crowd() else { return };
            recording.bind_set(PipelineBindPoint::GRAPHICS, &pipelines.layout, 2, crowd.set);
            recording.bind_graphics(
                &units.shadow_volumes,
                vk::CullModeFlags::BACK,
                vk::FrontFace::COUNTER_CLOCKWISE,
            );
            recording.push(&pipelines.layout, &DrawRecord::default());
            let first_command = PROXY_VIEW as u32 * crowd.cast.commands_per_view;
            self.draw_commands(
                &crowd.cast.boxes,
                first_command,
                frame.crowd.character_count * MAX_LODS as u32,
            );
        });
    }

    fn draw_commands(&self, indices: &Buffer, first: u32, max_commands: u32) {
        let offset = u64::from(first) * size_of::<CommandRecord>() as u64;
        let commands = (&**self.resources.table(Table::UnitCommands), offset);
        let all =
            (&**self.resources.table(Table::Totals), offset_of!(TotalsRecord, all_commands) as u64);
        let count = self.indirect_count.then_some(all);
        self.recording.draw_indirect(IndirectDraw { indices, commands, max_commands, count });
        self.draw_calls.update(|calls| calls + 1);
    }
}
