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

mod records;

use records::{BLEND_BUCKETS, BLEND_ROUNDS, SortRecord};

use super::culling::Phase;
use super::frame::{Frame, groups_for};
use super::geometry::records::BlendRecord;
use super::geometry::{Geometry, SurfacePass, WINDINGS};
use super::records::CommandRecord;
use super::resources::PassBuffer;
use crate::error::Result;
use crate::gpu::command_list::IndirectDraw;
use crate::gpu::memory::Buffer;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::shader::shader;
use crate::gpu::tracking::Tracked;
use crate::scene::records::DrawRecord;

const MAX_SORTED: u64 = 4096;

/// The most memory for the sort's indirect commands. With very many batches, the sorted list is
/// shortened to stay within it.
const MAX_COMMAND_BYTES: u64 = 32 << 20;

#[derive(Default)]
pub(crate) struct BlendSort {
    pipelines: Pipelines,
    counts: PassBuffer,
    parts: PassBuffer,
    commands: PassBuffer,
}

/// The sorted list, as an indirect draw for each round of each batch.
pub(crate) struct SortedParts<'a> {
    /// The most parts in the list, and so the most commands in one draw.
    capacity: u32,
    counts: &'a Tracked<Buffer>,
    parts: &'a Tracked<Buffer>,
    commands: &'a Tracked<Buffer>,
}

impl BlendSort {
    /// Sorts the blended parts. Returns `None` if no material is blended.
    pub(crate) fn sort(
        &mut self,
        frame: &mut Frame,
        geometry: &Geometry,
    ) -> Result<Option<SortedParts<'_>>> {
        let Frame { device, scene, constants, .. } = *frame;
        let object_batches = (WINDINGS.len() * scene.store.bins.blended().count()) as u32;
        let unit_batches = geometry.units.as_ref().map_or(0, |units| units.characters.batches);
        let draws = u64::from(object_batches + unit_batches) * BLEND_ROUNDS as u64;
        let Some(room) = MAX_COMMAND_BYTES.checked_div(draws * size_of::<CommandRecord>() as u64)
        else {
            return Ok(None);
        };
        let unit_count = constants.crowd.unit_count;
        let unit_parts = u64::from(unit_count) * u64::from(unit_batches * constants.draw_sets);
        let max_parts = geometry.objects.max_parts + unit_parts;
        let capacity = max_parts.min(MAX_SORTED).min(room).max(1);

        let counts = 1 + BLEND_BUCKETS as u64 + draws;
        let counts = frame.zeroed::<u32>(&mut self.counts, "BlendCounts", counts)?;
        let parts = self.parts.fit::<BlendRecord>(frame.commands, "BlendedParts", capacity)?;
        let commands = self.commands.fit::<CommandRecord>(
            frame.commands,
            "BlendCommands",
            capacity * draws,
        )?;
        if !device.adapter.indirect_count {
            // Every command will be drawn, so the unused ones must be empty.
            frame.commands.clear_first(commands, commands.bytes);
        }

        let capacity = capacity as u32;
        let mut run = |shader, is_listing: bool, items| {
            let pipeline = self.pipelines.compute(device, shader, &[0, is_listing.into()])?;
            frame.commands.push(pipeline, &SortRecord { capacity, object_batches });
            frame.dispatch(pipeline, groups_for(items), &[geometry, counts, parts, commands])
        };
        // The parts are first counted by their depth, and then the nearest are listed.
        for is_listing in [false, true] {
            run(shader!("blend_objects.comp"), is_listing, constants.cut_instance_count)?;
            if unit_count > 0 {
                run(shader!("blend_units.comp"), is_listing, unit_count)?;
            }
        }
        run(shader!("blend_sort.comp"), false, capacity)?;
        run(shader!("blend_commands.comp"), false, capacity)?;
        Ok(Some(SortedParts { capacity, counts, parts, commands }))
    }
}

impl SortedParts<'_> {
    /// Draws all blended surfaces, within the rendering of a pass.
    pub(crate) fn draw(&self, frame: &mut Frame, pass: &SurfacePass) -> Result<()> {
        let pass = SurfacePass { resources: &[self.parts, &pass.resources], ..*pass };
        pass.draw(frame, Phase::all(frame), true)?;
        // Fading parts share the sorted list with the others. Blended surfaces write no depth, so
        // a shader that may discard keeps its early depth test.
        let pass = SurfacePass { is_fading: frame.constants.draw_sets > 1, ..pass };
        (0..BLEND_ROUNDS).try_for_each(|round| self.draw_round(frame, &pass, round))
    }

    fn draw_round(&self, frame: &mut Frame, pass: &SurfacePass, round: usize) -> Result<()> {
        let (scene, mut binder) = (frame.scene, pass.binder());
        let mut draws = (round..).step_by(BLEND_ROUNDS).map(|draw| {
            let first = draw as u32 * self.capacity;
            IndirectDraw {
                buffer: self.commands,
                commands: first..first + self.capacity,
                counts: self.counts,
                count_offset: 4 * (1 + BLEND_BUCKETS + draw) as u64,
            }
        });
        let bins = scene.store.bins.blended().flat_map(|bin| WINDINGS.map(|it| (bin, it)));
        for ((bin, winding), draw) in bins.zip(&mut draws) {
            if let Some(pipeline) = binder.bind_bin(frame, bin, winding)? {
                frame.commands.push(pipeline, &[0_u32, 1]);
                frame.commands.draw_indirect(draw);
            }
        }
        for entry in pass.geometry.units.iter().flat_map(|units| units.characters.iter()) {
            for (material, draw) in entry.character.blended_materials().zip(&mut draws) {
                if let Some(pipeline) = binder.bind_unit(frame, &entry.character, material)? {
                    frame.commands.push(pipeline, &DrawRecord { sorted: 1, ..material.draw });
                    frame.commands.draw_indirect(draw);
                }
            }
        }
        Ok(())
    }
}
