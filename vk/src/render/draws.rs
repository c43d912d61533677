//! The indirect draws of objects and units, which every geometry pass of every path shares.

use ash::vk::{self, FrontFace, PipelineBindPoint};

use super::occlusion::Phase;
use super::passes::Passes;
use super::pipelines::{Geometry, Program};
use super::resources::Table;
use super::technique::Stage;
use crate::crowd::character::{CharacterMaterial, GpuCharacter};
use crate::crowd::character_table::Member;
use crate::gpu::commands::IndirectDraw;
use crate::gpu::descriptors::DescriptorSet;
use crate::records::*;
use crate::scene::bins::Bin;
use crate::scene::variant::{Alpha, Variant};

/// The winding of the camera's two draw lists.
pub(super) const WINDINGS: [FrontFace; 2] = [FrontFace::COUNTER_CLOCKWISE, FrontFace::CLOCKWISE];

impl Passes<'_> {
    /// The objects in a view that are blended, or the others.
    pub(super) fn draw_objects(&self, stage: Stage, (view, phase): (u32, Phase), blended: bool) {
        let first_late = FIRST_SHADOW_LIST + self.plan.frame.view_count as usize - 1;
        let draw_lists = match view as usize {
            0 if phase == Phase::Late => first_late..first_late + FIRST_SHADOW_LIST,
            0 => 0..FIRST_SHADOW_LIST,
            view => FIRST_SHADOW_LIST + view - 1..FIRST_SHADOW_LIST + view,
        };
        self.recording.push(&self.pipelines.layout, &[view, 0]);
        let bins = self.scene.store.bins.iter();
        for bin in bins.filter(|bin| (bin.key.variant.alpha == Alpha::Blend) == blended) {
            for (draw_list, winding) in draw_lists.clone().zip(WINDINGS) {
                if self.bind_bin(bin, stage, winding) {
                    let BinRecord { first_slot, slot_count, .. } =
                        self.bin_table[bin.index as usize];
                    let first = draw_list as u32 * self.plan.frame.slot_count + first_slot;
                    let count = draw_list * self.bin_table.len() + bin.index as usize;
                    let count_at = size_of::<TotalsRecord>() + 4 * count;
                    self.draw(
                        Table::Commands,
                        first..first + slot_count,
                        (Table::Totals, count_at),
                    );
                }
            }
        }
    }

    /// Likewise for units.
    pub(super) fn draw_units(&self, stage: Stage, (view, phase): (u32, Phase), blended: bool) {
        let per_view = self.plan.frame.crowd.commands_per_view;
        let place = if phase == Phase::Late { self.plan.frame.view_count } else { view };
        for Member { character, first_command } in self.scene.gpu_crowd.members() {
            let lods = character.lod_count();
            let firsts = (place * per_view + first_command..).step_by(lods as usize);
            for (first, material) in firsts.zip(&character.materials) {
                if (material.variant.alpha == Alpha::Blend) == blended
                    && self.bind_unit_material(Geometry::Unit, character, material, stage)
                {
                    self.recording
                        .push(&self.pipelines.layout, &DrawRecord { view, ..material.draw });
                    self.draw_unit_commands(first..first + lods);
                }
            }
        }
    }

    pub(super) fn draw_unit_commands(&self, commands: std::ops::Range<u32>) {
        let all = std::mem::offset_of!(TotalsRecord, all_commands);
        self.draw(Table::UnitCommands, commands, (Table::Totals, all));
    }

    /// Says whether the stage draws the bin, and if so gets ready to.
    pub(super) fn bind_bin(&self, bin: &Bin, stage: Stage, winding: FrontFace) -> bool {
        let is_drawn = self.bind((Geometry::Object, stage), &bin.key.variant, &bin.pages, winding);
        if is_drawn {
            self.recording.bind_indices(&bin.indices);
        }
        is_drawn
    }

    /// Likewise for one material of a character.
    pub(super) fn bind_unit_material(
        &self,
        geometry: Geometry,
        character: &GpuCharacter,
        material: &CharacterMaterial,
        stage: Stage,
    ) -> bool {
        let is_drawn =
            self.bind((geometry, stage), &material.variant, &material.pages, WINDINGS[0]);
        if is_drawn {
            self.recording.bind_indices(&character.buffer);
        }
        is_drawn
    }

    /// Draws a range of a table's commands, or as many of them as a count at some byte says.
    pub(super) fn draw(&self, table: Table, commands: std::ops::Range<u32>, count: (Table, usize)) {
        let offset = u64::from(commands.start) * size_of::<CommandRecord>() as u64;
        let count = (&**self.resources.table(count.0), count.1 as u64);
        self.recording.draw_indirect(IndirectDraw {
            commands: (self.resources.table(table), offset),
            max_commands: commands.len() as u32,
            count: self.has_indirect_count().then_some(count),
        });
        self.draw_calls.update(|calls| calls + 1);
    }

    fn bind(
        &self,
        (geometry, stage): (Geometry, Stage),
        variant: &Variant,
        pages: &DescriptorSet,
        winding: FrontFace,
    ) -> bool {
        let Some(technique) = self.plan.lighting.technique(variant, stage) else { return false };
        // Everything casts from both sides, since a wall or a cape often has only one.
        let cull = match variant.double_sided || stage == Stage::Shadow {
            true => vk::CullModeFlags::NONE,
            false => vk::CullModeFlags::BACK,
        };
        let pipeline = self.pipelines.get(Program::Surface(geometry, technique));
        self.recording.bind_graphics(pipeline, cull, winding);
        self.recording.bind_set(PipelineBindPoint::GRAPHICS, &self.pipelines.layout, 1, pages);
        true
    }
}
