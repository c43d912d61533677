//! Draws blended surfaces from back to front.
//!
//! The nearest blended parts go into one list, which is sorted by the distance to their instances'
//! centres. One draw can cover only one *batch* (a pipeline with its textures and winding), and the
//! CPU does not know the order. So it records all batches several times over, in *rounds*, and the
//! GPU deals the list out to them:
//!
//! ```text
//! far ── A A C │ B C │ A B B ── near        round 5: A A, C    6: B, C    7: A, B B
//! ```
//!
//! Parts too far away for the list are drawn first, unsorted, by the usual commands.

use super::draws::WINDINGS;
use super::passes::{Passes, each_of};
use super::pipelines::{Geometry, Program};
use super::resources::Table;
use super::technique::Stage;
use crate::records::*;
use crate::scene::variant::Alpha;

const MAX_SORTED: u64 = 4096;

/// With more batches than fit in this, the list is shorter.
const MAX_COMMAND_BYTES: u64 = 32 << 20;

/// The length of the list, for a frame that has at most so many parts in so many batches.
pub(super) fn capacity(parts: u64, batches: u32) -> u32 {
    let bytes_each = u64::from(batches) * (BLEND_ROUNDS * size_of::<CommandRecord>()) as u64;
    MAX_COMMAND_BYTES
        .checked_div(bytes_each)
        .map_or(0, |room| parts.min(MAX_SORTED).min(room).max(1) as u32)
}

impl Passes<'_> {
    pub(super) fn sort_blended(&self) {
        use Table::*;
        let frame = &self.plan.frame;
        if self.plan.batches == 0 {
            return;
        }
        for lists in [false, true] {
            let objects = Program::GatherObjects { lists };
            self.dispatch(
                objects,
                each_of(frame.item_count),
                &[Bins],
                &[Items, BlendCounts, Blended],
            );
            if frame.crowd.unit_count > 0 {
                let (units, each_unit) =
                    (Program::GatherUnits { lists }, each_of(frame.crowd.unit_count));
                self.dispatch(units, each_unit, &[Posed], &[PosedRests, BlendCounts, Blended]);
            }
        }
        let each_part = each_of(frame.blend_capacity);
        self.dispatch(Program::SortBlended, each_part, &[BlendCounts], &[Blended]);
        let written = [BlendCounts, BlendCommands, Totals];
        self.dispatch(Program::CommandBlended, each_part, &[Blended], &written);
    }

    pub(super) fn draw_blended(&self) {
        if self.plan.batches > 0 {
            for &phase in self.phases() {
                self.draw_objects(Stage::Forward, (0, phase), true);
                self.draw_units(Stage::Forward, (0, phase), true);
            }
            (0..BLEND_ROUNDS).for_each(|round| self.draw_round(round));
        }
    }

    fn draw_round(&self, round: usize) {
        let (layout, capacity) = (&self.pipelines.layout, self.plan.frame.blend_capacity);
        let mut draws = (round..).step_by(BLEND_ROUNDS);
        let mut draw_next = |is_drawn: bool| {
            if let Some(draw) = draws.next().filter(|_| is_drawn) {
                let (first, count_at) = (draw as u32 * capacity, 4 * (1 + BLEND_BUCKETS + draw));
                self.draw(
                    Table::BlendCommands,
                    first..first + capacity,
                    (Table::BlendCounts, count_at),
                );
            }
        };
        self.recording.push(layout, &[0_u32, 1]);
        for bin in self.scene.store.bins.iter().filter(|bin| bin.key.variant.alpha == Alpha::Blend)
        {
            for winding in WINDINGS {
                draw_next(self.bind_bin(bin, Stage::Forward, winding));
            }
        }
        for character in self.scene.gpu_crowd.members().map(|member| &member.character) {
            for material in character.blended_materials() {
                self.recording.push(layout, &DrawRecord { sorted: 1, ..material.draw });
                draw_next(self.bind_unit_material(
                    Geometry::Unit,
                    character,
                    material,
                    Stage::Forward,
                ));
            }
        }
    }
}
