//! The passes of a frame. Each says what it reads and writes, and the barriers follow from that.

use std::cell::Cell;

use ash::vk::{self, PipelineBindPoint};
use glam::UVec2;

use super::pipelines::Pipelines;
use super::resources::{Resources, Table, TableBytes};
use crate::gpu::commands::{Attachments, IndirectDraw, Recording};
use crate::gpu::memory::Buffer;
use crate::gpu::tracking::{Access, Tracked, Use};
use crate::records::*;
use crate::scene::bins::{Alpha, Bin, Bins};
use crate::target::Canvas;

/// The tables that the CPU writes, in the order in which they lie in a frame's input buffer.
pub(super) const INPUTS: [Table; 3] = [Table::Frame, Table::Spans, Table::Bins];

type Pass = fn(&Passes);

/// The passes in order, each with the name under which it is timed.
pub(super) const PASSES: [(&str, Pass); 4] = [
    ("cull", |passes| passes.cull()),
    ("shadows", |passes| passes.shadows()),
    ("forward", |passes| passes.forward()),
    ("tone map", |passes| passes.tone_map()),
];

/// Everything that one frame's passes record with.
pub(super) struct Passes<'a> {
    pub(super) recording: &'a Recording<'a>,
    pub(super) resources: &'a Resources,
    pub(super) pipelines: &'a Pipelines,
    pub(super) frame: &'a FrameRecord,
    pub(super) bytes: TableBytes,
    pub(super) bins: &'a Bins,
    pub(super) bin_table: &'a [BinRecord],
    pub(super) indirect_count: bool,
    pub(super) input: &'a Buffer,
    pub(super) readback: &'a Tracked<Buffer>,
    pub(super) canvas: &'a Canvas<'a>,
    pub(super) draw_calls: Cell<u32>,
}

impl Passes<'_> {
    /// From spans to indirect commands: count each part's instances, compact, then scatter.
    fn cull(&self) {
        use Table::*;
        let Self { recording, pipelines, frame, .. } = *self;
        self.load_inputs();
        recording.bind_set(PipelineBindPoint::COMPUTE, &pipelines.layout, 0, self.resources.set());
        let dispatch = |pipeline, groups, reads: &[Table], writes: &[Table]| {
            let (reads, writes) =
                (self.uses(reads, Access::COMPUTE_READ), self.uses(writes, Access::COMPUTE_WRITE));
            recording.prepare(self.uses(&[Frame], Access::CONSTANTS).chain(reads).chain(writes));
            recording.dispatch(pipeline, groups);
        };
        let each_item = UVec2::new(frame.item_count.div_ceil(CULL_GROUP as u32), 1);
        let each_bin =
            UVec2::new(frame.bin_count, FIRST_CASCADE_LANE as u32 + frame.view_count - 1);
        dispatch(&pipelines.cull_count, each_item, &[Spans, Bins], &[Items, Slots]);
        dispatch(&pipelines.cull_compact, each_bin, &[Bins], &[Slots, Commands, Totals]);
        dispatch(&pipelines.cull_scatter, each_item, &[Bins, Items], &[Slots, Visible]);
        self.read_back_totals();
    }

    fn load_inputs(&self) {
        let counters = [Table::Slots, Table::Totals];
        self.recording.prepare(
            self.uses(&INPUTS, Access::COPY_TO).chain(self.uses(&counters, Access::COPY_TO)),
        );
        let mut at = 0;
        for table in INPUTS {
            self.recording.copy(
                (self.input, at),
                (self.resources.table(table), 0),
                self.bytes.of(table),
            );
            at += self.bytes.of(table);
        }
        for table in counters {
            self.recording.clear(self.resources.table(table), self.bytes.of(table));
        }
    }

    fn read_back_totals(&self) {
        let totals = self.resources.table(Table::Totals);
        self.recording
            .prepare([totals.used(Access::COPY_FROM), self.readback.used(Access::COPY_TO)]);
        self.recording.copy((totals, 0), (self.readback, 0), self.readback.bytes);
        self.recording.prepare([self.readback.used(Access::HOST_READ)]);
    }

    /// Casters are drawn from both sides, since a wall or a roof often has only one.
    fn shadows(&self) {
        let Self { recording, resources, pipelines, .. } = *self;
        if self.frame.view_count == 1 {
            return;
        }
        self.prepare_to_draw([resources.shadow_maps.used(Access::DEPTH_TARGET)]);
        for (cascade, layer) in resources.shadow_layers.iter().enumerate() {
            let size = resources.shadow_maps.shape.size;
            recording.render(
                Attachments { size, depth: Some(layer.raw), ..Attachments::default() },
                || {
                    recording.push(&pipelines.layout, 1 + cascade as u32);
                    for bin in self.bins.iter() {
                        let Some(pipeline) = pipelines.caster(&bin.key) else { continue };
                        recording.bind_graphics(
                            pipeline,
                            vk::CullModeFlags::NONE,
                            vk::FrontFace::COUNTER_CLOCKWISE,
                        );
                        self.draw(bin, FIRST_CASCADE_LANE + cascade);
                    }
                },
            );
        }
    }

    /// Solid surfaces, the sky in what they leave, and blended surfaces over both.
    fn forward(&self) {
        let Self { recording, resources, pipelines, .. } = *self;
        let (surfaces, radiance) = (&resources.surfaces, &resources.surfaces.radiance);
        let colors =
            surfaces.samples.iter().chain([radiance]).map(|image| image.used(Access::COLOR_TARGET));
        let depths = [
            surfaces.depth.used(Access::DEPTH_TARGET),
            resources.shadow_maps.used(Access::SAMPLED),
        ];
        self.prepare_to_draw(colors.chain(depths));
        let attachments = Attachments {
            size: radiance.shape.size,
            color: Some(surfaces.samples.as_ref().unwrap_or(radiance).view.raw),
            resolve: surfaces.samples.as_ref().map(|_| radiance.view.raw),
            depth: Some(surfaces.depth.view.raw),
        };
        let draw_lit = |bin: &Bin| {
            let cull = if bin.key.double_sided {
                vk::CullModeFlags::NONE
            } else {
                vk::CullModeFlags::BACK
            };
            for (lane, front) in
                [vk::FrontFace::COUNTER_CLOCKWISE, vk::FrontFace::CLOCKWISE].into_iter().enumerate()
            {
                recording.bind_graphics(pipelines.forward(&bin.key), cull, front);
                self.draw(bin, lane);
            }
        };
        recording.render(attachments, || {
            recording.push(&pipelines.layout, 0);
            self.bins.iter().filter(|bin| bin.key.alpha != Alpha::Blend).for_each(draw_lit);
            recording.draw_screen(&pipelines.sky);
            self.bins.iter().filter(|bin| bin.key.alpha == Alpha::Blend).for_each(draw_lit);
        });
        self.draw_calls.update(|calls| calls + 1);
    }

    fn tone_map(&self) {
        let Self { recording, canvas, .. } = *self;
        recording.prepare([
            self.resources.surfaces.radiance.used(Access::SAMPLED),
            canvas.used(Access::COLOR_TARGET),
        ]);
        let attachments = Attachments {
            size: canvas.shape.size,
            color: Some(canvas.view),
            ..Attachments::default()
        };
        recording.render(attachments, || {
            recording.draw_screen(&self.pipelines.tone_map[&canvas.shape.format])
        });
        recording.prepare([canvas.used(canvas.afterwards)]);
        self.draw_calls.update(|calls| calls + 1);
    }

    fn uses<'a>(&'a self, tables: &'a [Table], access: Access) -> impl Iterator<Item = Use<'a>> {
        tables.iter().map(move |&table| self.resources.table(table).used(access))
    }

    /// Declares what every indirect draw reads, beside a pass's own images.
    fn prepare_to_draw<'a>(&'a self, images: impl IntoIterator<Item = Use<'a>>) {
        let commands = self.uses(&[Table::Commands, Table::Totals], Access::INDIRECT);
        let instances = self.uses(&[Table::Items, Table::Visible], Access::VERTEX_READ);
        self.recording.prepare(commands.chain(instances).chain(images));
        self.recording.bind_set(
            PipelineBindPoint::GRAPHICS,
            &self.pipelines.layout,
            0,
            self.resources.set(),
        );
    }

    /// Draws all of a bin that one lane sees.
    fn draw(&self, bin: &Bin, lane: usize) {
        let BinRecord { first_slot, slot_count } = self.bin_table[bin.index as usize];
        let first_command = lane * self.frame.slot_count as usize + first_slot as usize;
        let count_at =
            size_of::<TotalsRecord>() + 4 * (lane * self.bin_table.len() + bin.index as usize);
        self.recording.bind_set(PipelineBindPoint::GRAPHICS, &self.pipelines.layout, 1, &bin.pages);
        self.recording.draw_indirect(IndirectDraw {
            indices: &bin.indices,
            commands: (
                self.resources.table(Table::Commands),
                (first_command * size_of::<CommandRecord>()) as u64,
            ),
            max_commands: slot_count,
            count: self
                .indirect_count
                .then_some((self.resources.table(Table::Totals), count_at as u64)),
        });
        self.draw_calls.update(|calls| calls + 1);
    }
}
