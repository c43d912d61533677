//! The passes of a frame. Each says what it reads and writes, and the barriers follow from that.

use std::cell::Cell;

use ash::vk::{self, PipelineBindPoint};
use glam::UVec2;

use super::pipelines::Pipelines;
use super::resources::{Resources, Surfaces, Table, TableBytes};
use crate::crowd::CrowdView;
use crate::gpu::commands::{Attachment, Attachments, IndirectDraw, Recording};
use crate::gpu::memory::Buffer;
use crate::gpu::pipeline::Pipeline;
use crate::gpu::tracking::{Access, Tracked, Use};
use crate::records::*;
use crate::scene::bins::{Alpha, Bin, Bins, Variant};
use crate::target::Canvas;

/// The tables that the CPU writes, in the order in which they lie in a frame's input buffer.
pub(super) const INPUTS: [Table; 3] = [Table::Frame, Table::Spans, Table::Bins];

type Pass = fn(&Passes);

/// The passes in order, each with the name under which it is timed.
pub(super) const PASSES: [(&str, Pass); 6] = [
    ("cull", |passes| passes.cull()),
    ("cull units", |passes| passes.cull_units()),
    ("shadows", |passes| passes.shadows()),
    ("forward", |passes| passes.forward()),
    ("shadow mask", |passes| passes.shadow_mask()),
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
    pub(super) crowd: Option<CrowdView<'a>>,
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
        let each_item = UVec2::new(frame.item_count.div_ceil(CULL_GROUP as u32), 1);
        let each_bin =
            UVec2::new(frame.bin_count, FIRST_CASCADE_LANE as u32 + frame.view_count - 1);
        self.dispatch(&pipelines.cull_count, each_item, &[Spans, Bins], &[Items, Slots]);
        self.dispatch(&pipelines.cull_compact, each_bin, &[Bins], &[Slots, Commands, Totals]);
        self.dispatch(&pipelines.cull_scatter, each_item, &[Bins, Items], &[Slots, Visible]);
    }

    pub(super) fn dispatch(
        &self,
        pipeline: &Pipeline,
        groups: UVec2,
        reads: &[Table],
        writes: &[Table],
    ) {
        let (reads, writes) =
            (self.uses(reads, Access::COMPUTE_READ), self.uses(writes, Access::COMPUTE_WRITE));
        self.recording
            .prepare(self.uses(&[Table::Frame], Access::CONSTANTS).chain(reads).chain(writes));
        self.recording.dispatch(pipeline, groups);
    }

    fn load_inputs(&self) {
        let counters = [Table::Slots, Table::Totals, Table::Groups];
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

    pub(super) fn read_back_totals(&self) {
        let totals = self.resources.table(Table::Totals);
        self.recording
            .prepare([totals.used(Access::COPY_FROM), self.readback.used(Access::COPY_TO)]);
        self.recording.copy((totals, 0), (self.readback, 0), self.readback.bytes);
        self.recording.prepare([self.readback.used(Access::HOST_READ)]);
    }

    fn shadows(&self) {
        let Self { recording, resources, pipelines, .. } = *self;
        if self.frame.view_count == 1 {
            return;
        }
        self.prepare_to_draw([resources.shadow_maps.used(Access::DEPTH_TARGET)]);
        for (cascade, layer) in resources.shadow_layers.iter().enumerate() {
            let (size, depth) =
                (resources.shadow_maps.shape.size, Some(Attachment::Cleared(layer.raw)));
            recording.render(Attachments { size, color: None, depth }, || {
                recording.push(&pipelines.layout, &(1 + cascade as u32));
                for bin in self.bins.iter() {
                    let Some((pipeline, cull)) = pipelines.objects.caster(bin.key.variant) else {
                        continue;
                    };
                    recording.bind_graphics(pipeline, cull, vk::FrontFace::COUNTER_CLOCKWISE);
                    self.draw(bin, FIRST_CASCADE_LANE + cascade);
                }
                if self.frame.crowd.shadows as usize == UNIT_SHADOW_MAPS {
                    self.draw_units(1 + cascade, |units, variant| units.bodies.caster(variant));
                }
            });
        }
    }

    /// Solid surfaces, the sky in what they leave, and blended surfaces over both.
    fn forward(&self) {
        let Self { recording, resources, pipelines, .. } = *self;
        let Surfaces { radiance, depth, samples, shadow_mask, first_depths } = &resources.surfaces;
        let colors = samples.iter().chain([radiance]).map(|image| image.used(Access::COLOR_TARGET));
        let depths =
            [depth.used(Access::DEPTH_TARGET), resources.shadow_maps.used(Access::SAMPLED)];
        let resolved = first_depths.iter().map(|image| image.used(Access::DEPTH_RESOLVE));
        self.prepare_to_draw(colors.chain(depths).chain(resolved));
        let color = match samples {
            Some(samples) => Attachment::Resolved(samples.view.raw, radiance.view.raw),
            None => Attachment::Replaced(radiance.view.raw),
        };
        let depth = match (first_depths, shadow_mask) {
            (Some(first), _) => Attachment::Resolved(depth.view.raw, first.view.raw),
            (None, Some(_)) => Attachment::Cleared(depth.view.raw),
            (None, None) => Attachment::Scratch(depth.view.raw),
        };
        let size = radiance.shape.size;
        recording.render(Attachments { size, color: Some(color), depth: Some(depth) }, || {
            self.draw_lit(false);
            recording.draw_screen(&pipelines.sky);
            self.draw_lit(true);
        });
        self.draw_calls.update(|calls| calls + 1);
    }

    /// The camera's objects and units that are blended, or the others.
    fn draw_lit(&self, blended: bool) {
        let is_due = |variant: Variant| (variant.alpha == Alpha::Blend) == blended;
        self.recording.push(&self.pipelines.layout, &0_u32);
        for bin in self.bins.iter().filter(|bin| is_due(bin.key.variant)) {
            let (pipeline, cull) = self.pipelines.objects.lit(bin.key.variant);
            for (lane, front) in
                [vk::FrontFace::COUNTER_CLOCKWISE, vk::FrontFace::CLOCKWISE].into_iter().enumerate()
            {
                self.recording.bind_graphics(pipeline, cull, front);
                self.draw(bin, lane);
            }
        }
        self.draw_units(0, |units, variant| is_due(variant).then(|| units.bodies.lit(variant)));
    }

    fn tone_map(&self) {
        let Self { recording, canvas, .. } = *self;
        let Surfaces { radiance, shadow_mask, .. } = &self.resources.surfaces;
        let inputs = shadow_mask.iter().chain([radiance]).map(|image| image.used(Access::SAMPLED));
        recording.prepare(inputs.chain([canvas.used(Access::COLOR_TARGET)]));
        let color = Some(Attachment::Replaced(canvas.view));
        recording.render(Attachments { size: canvas.shape.size, color, depth: None }, || {
            recording.draw_screen(&self.pipelines.tone_map[&canvas.shape.format])
        });
        recording.prepare([canvas.used(canvas.afterwards)]);
        self.draw_calls.update(|calls| calls + 1);
    }

    fn uses<'a>(&'a self, tables: &'a [Table], access: Access) -> impl Iterator<Item = Use<'a>> {
        tables.iter().map(move |&table| self.resources.table(table).used(access))
    }

    /// Declares what every indirect draw reads, beside a pass's own images.
    pub(super) fn prepare_to_draw<'a>(&'a self, images: impl IntoIterator<Item = Use<'a>>) {
        let commands =
            self.uses(&[Table::Commands, Table::UnitCommands, Table::Totals], Access::INDIRECT);
        let instances = self.uses(
            &[Table::Items, Table::Visible, Table::Posed, Table::VisibleUnits],
            Access::VERTEX_READ,
        );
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
