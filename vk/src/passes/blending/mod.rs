//! Draws blended surfaces from back to front.
//!
//! One draw can cover only one *batch*: a pipeline with its textures and winding. All blended parts
//! go into one list, which is sorted by batch, and then by the distance to their instances' centres.
//! The CPU does not know how the batches interleave. So it records all of them several times over,
//! in *rounds*, and the GPU deals the list out to those draws:
//!
//! ```text
//! far ── A A C │ B C │ A B B ── near        round 5: A A, C    6: B, C    7: A, B B
//! ```
//!
//! A draw's nearest parts get an indexed command each, so that their vertices are shaded only once.
//! All its other parts share one command with no index buffer, whose vertex shader *pulls* their
//! indices: see `geometry/sorted_parts.glsl`. So the commands are few, however long the list is.

mod records;

use std::mem::offset_of;

use glam::UVec2;
use records::{BLEND_ROUNDS, BlendDrawRecord, PulledCommandRecord, SortRecord};

use super::frame::{Frame, groups_for};
use super::geometry::records::BlendRecord;
use super::geometry::{Geometry, SurfacePass, WINDINGS};
use super::records::CommandRecord;
use super::resources::PassBuffer;
use crate::error::Result;
use crate::gpu::command_list::IndirectDraw;
use crate::gpu::memory::Buffer;
use crate::gpu::name::Name;
use crate::gpu::pipelines::{Pipeline, Pipelines};
use crate::gpu::resources::{Renamed, Resources};
use crate::gpu::shader::shader;
use crate::gpu::shared::address;
use crate::gpu::tracking::Tracked;
use crate::scene::records::DrawRecord;

/// The steps of the merge sort. Their number is fixed, and so is that of the barriers: a longer list
/// merges more runs in each step. It is even, so that the list ends in the buffer where it began.
const MERGE_STEPS: u32 = 8;

/// The most parts of one draw that get an indexed command.
const INDEXED_PARTS: u64 = 1024;

/// The same without indirect counts, where an unused command costs as much as a draw call.
const INDEXED_PARTS_WITHOUT_COUNTS: u64 = 4;

/// The most memory for indexed commands. With very many batches, each draw gets fewer.
const MAX_COMMAND_BYTES: u64 = 8 << 20;

#[derive(Default)]
pub(crate) struct BlendSort {
    pipelines: Pipelines,
    count: PassBuffer,
    parts: PassBuffer,
    merged: PassBuffer,
    draws: PassBuffer,
    indexed_commands: PassBuffer,
    pulled_commands: PassBuffer,
}

/// The sorted list, as a draw for each round of each batch.
pub(crate) struct SortedParts<'a> {
    /// The number of indexed commands that each draw has room for.
    indexed_parts: u32,
    parts: &'a Tracked<Buffer>,
    draws: &'a Tracked<Buffer>,
    indexed_commands: &'a Tracked<Buffer>,
    pulled_commands: &'a Tracked<Buffer>,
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
        let batch_count = object_batches + unit_batches;
        if batch_count == 0 && !frame.is_dry_run {
            return Ok(None);
        }
        let draw_count = u64::from(batch_count) * BLEND_ROUNDS as u64;
        // An instance that fades between two LODs draws the parts of both.
        let capacity = (geometry.objects.max_parts.blended + scene.gpu_crowd.blended_parts)
            * u64::from(constants.draw_sets);
        let has_counts = device.adapter.indirect_count;
        let indexed_parts = if has_counts { INDEXED_PARTS } else { INDEXED_PARTS_WITHOUT_COUNTS };
        let room = MAX_COMMAND_BYTES / (draw_count.max(1) * size_of::<CommandRecord>() as u64);
        let indexed_parts = indexed_parts.min(capacity).min(room).max(1);
        let command_count = draw_count * indexed_parts;

        let count = frame.zeroed::<u32>(&mut self.count, "BlendedCount", 1)?;
        let list = &*frame.commands;
        let parts = self.parts.fit::<BlendRecord>(list, "BlendedParts", capacity)?;
        let merged = self.merged.fit::<BlendRecord>(list, "MergedParts", capacity)?;
        let draws = self.draws.fit::<BlendDrawRecord>(list, "BlendDraws", draw_count)?;
        let indexed_commands =
            self.indexed_commands.fit::<CommandRecord>(list, "IndexedCommands", command_count)?;
        let pulled_commands =
            self.pulled_commands.fit::<PulledCommandRecord>(list, "PulledCommands", draw_count)?;

        let (capacity, indexed_parts) = (capacity as u32, indexed_parts as u32);
        let merged_runs = runs_to_merge(capacity);
        let sort =
            SortRecord { object_batches, batch_count, indexed_parts, run_length: 1, merged_runs };
        let constants_of_all = [0, (!has_counts).into()];
        if let Some(units) = &geometry.units {
            let gather =
                self.pipelines.compute(device, shader!("blend_units.comp"), &constants_of_all)?;
            frame.commands.push(gather, &sort);
            units.dispatch(frame, gather, &[count, parts, draws])?;
        }
        let mut run = |shader, sort: SortRecord, groups, resources: &[&dyn Resources]| {
            let pipeline = self.pipelines.compute(device, shader, &constants_of_all)?;
            frame.commands.push(pipeline, &sort);
            frame.dispatch(pipeline, groups, &[&resources, count, parts, draws])
        };
        let each_object = groups_for(constants.cut_instance_count);
        run(shader!("blend_objects.comp"), sort, each_object, &[geometry])?;
        for step in 0..MERGE_STEPS {
            let (from, to) = if step % 2 == 0 { (parts, merged) } else { (merged, parts) };
            let from = Renamed { name: const { Name::new("BlendedParts") }, buffer: from };
            let to = Renamed { name: const { Name::new("MergedParts") }, buffer: to };
            let sort = SortRecord { run_length: merged_runs.pow(step), ..sort };
            run(shader!("blend_merge.comp"), sort, groups_for(capacity), &[&from, &to])?;
        }
        run(shader!("blend_rounds.comp"), sort, UVec2::ONE, &[])?;
        let (each_command, commands): (_, &[&dyn Resources]) =
            (groups_for(command_count as u32), &[indexed_commands, pulled_commands]);
        run(shader!("blend_commands.comp"), sort, each_command, commands)?;
        Ok(Some(SortedParts { indexed_parts, parts, draws, indexed_commands, pulled_commands }))
    }
}

/// The fewest runs that each step must merge into one, for [`MERGE_STEPS`] to sort so many parts.
fn runs_to_merge(parts: u32) -> u32 {
    let is_enough = |&runs: &u32| u64::from(runs).pow(MERGE_STEPS) >= parts.into();
    (2..=16).find(is_enough).expect("eight steps of sixteen runs sort 2³² parts")
}

impl SortedParts<'_> {
    /// Draws all blended surfaces, within the rendering of a pass.
    pub(crate) fn draw(&self, frame: &mut Frame, pass: &SurfacePass) -> Result<()> {
        // Fading parts share the sorted list with the others. Blended surfaces write no depth, so
        // a shader that may discard keeps its early depth test.
        let is_fading = frame.constants.draw_sets > 1;
        let pass = SurfacePass { is_fading, resources: &[self.parts, &pass.resources], ..*pass };
        (0..BLEND_ROUNDS as u32).try_for_each(|round| self.draw_round(frame, &pass, round))
    }

    fn draw_round(&self, frame: &mut Frame, pass: &SurfacePass, round: u32) -> Result<()> {
        let (scene, mut binder) = (frame.scene, pass.binder());
        let mut draws = (round..).step_by(BLEND_ROUNDS);
        let bins = scene.store.bins.blended().flat_map(|bin| WINDINGS.map(|it| (bin, it)));
        for ((bin, winding), draw) in bins.zip(&mut draws) {
            if let Some(pipeline) = binder.bind_bin(frame, bin, winding)? {
                self.draw_batch(frame, pipeline, draw, DrawRecord::default(), &bin.indices);
            }
        }
        for entry in pass.geometry.units.iter().flat_map(|units| units.characters.iter()) {
            for (material, draw) in entry.character.blended_materials().zip(&mut draws) {
                if let Some(pipeline) =
                    binder.bind_unit(frame, &entry.character, material, &material.variant)?
                {
                    self.draw_batch(frame, pipeline, draw, material.draw, &entry.character.buffer);
                }
            }
        }
        Ok(())
    }

    /// Draws one round of the batch that is bound: the parts that pull their indices, and then the
    /// nearest.
    fn draw_batch(
        &self,
        frame: &mut Frame,
        pipeline: Pipeline,
        draw: u32,
        constants: DrawRecord,
        indices: &Buffer,
    ) {
        let record = draw as usize * size_of::<BlendDrawRecord>();
        let pulled_indices = address(indices.address);
        frame.commands.push(pipeline, &DrawRecord { pulled_indices, ..constants });
        frame.commands.draw_indirect_without_indices(IndirectDraw {
            buffer: self.pulled_commands,
            commands: draw..draw + 1,
            counts: self.draws,
            count_offset: (record + offset_of!(BlendDrawRecord, pulled_count)) as u64,
        });
        frame.commands.push(pipeline, &constants);
        frame.commands.draw_indirect(IndirectDraw {
            buffer: self.indexed_commands,
            commands: draw * self.indexed_parts..(draw + 1) * self.indexed_parts,
            counts: self.draws,
            count_offset: (record + offset_of!(BlendDrawRecord, indexed_count)) as u64,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steps_merge_just_enough_runs_to_sort_the_list() {
        let lengths = [0, 256, 257, 65_536, 65_537, 1 << 22, u32::MAX];
        assert_eq!(lengths.map(runs_to_merge), [2, 2, 3, 4, 5, 7, 16]);
    }
}
