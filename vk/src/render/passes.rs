//! What all passes record with, and those that begin and end every frame.
//!
//! Each pass says what it reads and writes, and the barriers follow from that.

use std::cell::Cell;

use ash::vk::PipelineBindPoint;
use glam::UVec2;

use super::Inspect;
use super::occlusion::Phase;
use super::pipelines::{Pipelines, Program};
use super::plan::Plan;
use super::reference::PosedDraws;
use super::resources::{Resources, Table, TableBytes};
use super::technique::Lighting;
use crate::Scene;
use crate::gpu::commands::{Attachment, Attachments, Recording};
use crate::gpu::memory::Buffer;
use crate::gpu::tracking::{Access, Tracked, Use};
use crate::records::*;
use crate::target::Canvas;

/// The tables that the CPU writes, in the order in which they lie in a frame's input buffer.
const INPUTS: [Table; 5] = [Table::Frame, Table::Spans, Table::Bins, Table::Lights, Table::Chunks];

pub(super) struct Passes<'a> {
    pub(super) recording: &'a Recording<'a>,
    pub(super) resources: &'a Resources,
    pub(super) pipelines: &'a Pipelines,
    pub(super) plan: &'a Plan,
    pub(super) scene: &'a Scene,
    pub(super) bytes: TableBytes,
    pub(super) bin_table: &'a [BinRecord],
    pub(super) posed: Option<PosedDraws<'a>>,
    pub(super) input: &'a Buffer,
    pub(super) readback: &'a Tracked<Buffer>,
    pub(super) canvas: &'a Canvas,
    pub(super) draw_calls: Cell<u32>,
}

/// The workgroups that give each of so many things an invocation.
pub(super) fn each_of(count: u32) -> UVec2 {
    UVec2::new(count.div_ceil(CULL_GROUP as u32), 1)
}

impl Passes<'_> {
    /// From spans to indirect commands: count each part's instances, compact, then scatter. The
    /// first also ranks their lights.
    pub(super) fn cull(&self) {
        use Table::*;
        let Plan { frame, lighting, .. } = self.plan;
        self.begin();
        let count = Program::CountObjects(lighting.features & Lighting::CULLING);
        let reads = [Spans, Bins, Lights, Chunks, Pyramid];
        self.dispatch(
            count,
            each_of(frame.item_count),
            &reads,
            &[Items, Slots, Ranks, OcclusionCandidates],
        );
        self.command_objects(Phase::Early);
    }

    /// From the counts of a phase's draw lists to their commands and their lists of instances.
    pub(super) fn command_objects(&self, phase: Phase) {
        use Table::*;
        let frame = &self.plan.frame;
        let shadow_lists = if phase == Phase::Early { frame.view_count - 1 } else { 0 };
        let each_bin = UVec2::new(frame.bin_count, FIRST_SHADOW_LIST as u32 + shadow_lists);
        self.recording.push(&self.pipelines.layout, &(phase as u32));
        self.dispatch(Program::CompactObjects, each_bin, &[Bins], &[Slots, Commands, Totals]);
        self.dispatch(
            Program::ScatterObjects,
            each_of(frame.item_count),
            &[Bins, Items],
            &[Slots, Visible],
        );
    }

    pub(super) fn cluster_lights(&self) {
        if self.plan.lighting.has(WITH_CLUSTERS) {
            let [across, down] = self.plan.frame.lights.tiles;
            let groups = each_of(across * down).with_y(SLICES as u32);
            let lights = [Table::Lights, Table::Chunks];
            self.dispatch(Program::Clusters, groups, &lights, &[Table::Clusters]);
        }
    }

    pub(super) fn tone_map(&self) {
        let Self { recording, canvas, .. } = *self;
        let surfaces = &self.resources.surfaces;
        self.inspect();
        let inputs = [&surfaces.radiance, &surfaces.shadow_mask].map(|it| it.used(Access::SAMPLED));
        recording.prepare(inputs.into_iter().chain([canvas.used(Access::COLOR_TARGET)]));
        let (output, is_masked) = (canvas.output, self.plan.needs.shadow_mask);
        let colors = &[Attachment::Replaced(canvas.view)];
        self.cover_canvas(colors, None, Program::ToneMap { output, is_masked });
        if let Some((view, format)) = canvas.depth.zip(output.depth) {
            let drawn = surfaces.depth.used(Access::DEPTH_READ);
            recording.prepare(canvas.depth_used(Access::DEPTH_TARGET).into_iter().chain([drawn]));
            let program = Program::CopyDepth(format, output.samples);
            self.cover_canvas(&[], Some(Attachment::Cleared(view)), program);
        }
        self.read_back_totals();
    }

    fn cover_canvas(&self, colors: &[Attachment], depth: Option<Attachment>, program: Program) {
        let attachments = Attachments { size: self.canvas.size, colors, depth, continues: false };
        self.recording.render_at(self.canvas.offset, attachments, || self.draw_screen(program));
    }

    fn inspect(&self) {
        if self.plan.inspect != Inspect::Nothing {
            let features = self.plan.lighting.features & Lighting::PER_PIXEL;
            self.light_picture(Program::Inspect(self.plan.inspect, features));
        }
    }

    fn begin(&self) {
        let Self { recording, resources, .. } = *self;
        // Without indirect counts every command is drawn, so the unused ones must be empty.
        let cleared =
            [Table::Slots, Table::Totals, Table::Groups, Table::BlendCounts, Table::BlendCommands];
        let cleared = &cleared[..cleared.len() - usize::from(self.has_indirect_count())];
        recording.prepare(
            self.uses(&INPUTS, Access::COPY_TO).chain(self.uses(cleared, Access::COPY_TO)),
        );
        let mut at = 0;
        for table in INPUTS {
            recording.copy((self.input, at), (resources.table(table), 0), self.bytes.of(table));
            at += self.bytes.of(table);
        }
        for &table in cleared {
            recording.clear(resources.table(table), self.bytes.of(table));
        }
        for point in [PipelineBindPoint::COMPUTE, PipelineBindPoint::GRAPHICS] {
            let layout = &self.pipelines.layout;
            recording.bind_set(point, layout, 0, resources.set());
            if let Some(crowd) = self.scene.gpu_crowd.view() {
                recording.bind_set(point, layout, 2, crowd.set);
            }
            recording.bind_set(point, layout, 3, &self.scene.gpu_lights.set);
        }
    }

    fn read_back_totals(&self) {
        let totals = self.resources.table(Table::Totals);
        self.recording
            .prepare([totals.used(Access::COPY_FROM), self.readback.used(Access::COPY_TO)]);
        self.recording.copy((totals, 0), (self.readback, 0), self.readback.bytes);
        self.recording.prepare([self.readback.used(Access::HOST_READ)]);
    }

    pub(super) fn has_indirect_count(&self) -> bool {
        self.scene.store.device.adapter.indirect_count
    }

    pub(super) fn dispatch(
        &self,
        program: Program,
        groups: UVec2,
        reads: &[Table],
        writes: &[Table],
    ) {
        let (reads, writes) =
            (self.uses(reads, Access::COMPUTE_READ), self.uses(writes, Access::COMPUTE_WRITE));
        self.recording
            .prepare(self.uses(&[Table::Frame], Access::CONSTANTS).chain(reads).chain(writes));
        self.recording.dispatch(self.pipelines.get(program), groups);
    }

    pub(super) fn draw_screen(&self, program: Program) {
        self.recording.draw_screen(self.pipelines.get(program));
        self.draw_calls.update(|calls| calls + 1);
    }

    /// Declares the tables that any draw may read, beside a pass's own images.
    pub(super) fn prepare_to_draw<'a>(&'a self, images: impl IntoIterator<Item = Use<'a>>) {
        use Table::*;
        let commands = &[Commands, UnitCommands, Totals, BlendCommands, BlendCounts];
        let read = &[
            Spans,
            Items,
            Visible,
            Posed,
            PosedRests,
            VisibleUnits,
            Blended,
            Lights,
            Clusters,
            Ranks,
        ];
        let tables =
            self.uses(commands, Access::INDIRECT).chain(self.uses(read, Access::DRAW_READ));
        self.recording.prepare(tables.chain(images));
    }

    fn uses<'a>(&'a self, tables: &'a [Table], access: Access) -> impl Iterator<Item = Use<'a>> {
        tables.iter().map(move |&table| self.resources.table(table).used(access))
    }
}
