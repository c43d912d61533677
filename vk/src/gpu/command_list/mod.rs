//! A frame's commands, listed on the CPU before any is recorded into a Vulkan command buffer.
//!
//! Listing first has three uses. A pass can make its buffers as it goes, and if that fails, no half
//! of a frame is left in a host's command buffer. The barrier before a rendering can be filled in by
//! the draws that follow it, so no pass declares what it reads. And all the pipelines that a frame
//! lacks can be compiled at once.

mod replay;

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, PipelineBindPoint};
use farfield_jobs::Jobs;
use glam::{IVec2, UVec2, Vec2};
use replay::{Command, IndirectCommands};

use super::Device;
use super::attachments::Attachments;
use super::descriptors::DescriptorSet;
use super::memory::{Buffer, BufferOffset, Image, extent};
use super::pipelines::{Pipeline, SetWriter};
use super::resources::{Resource, Resources};
use super::shared_pipelines::SharedPipeline;
use super::tracking::{Access, Barrier, Tracked, Tracker};
use crate::error::Result;

/// Draws whose commands are in a buffer.
pub(crate) struct IndirectDraw<'a> {
    pub(crate) buffer: &'a Tracked<Buffer>,
    /// The commands of `buffer` that may be drawn.
    pub(crate) commands: Range<u32>,
    /// Holds, at `count_offset`, how many of them are. A device without indirect counts draws all,
    /// so there the rest must be empty.
    pub(crate) counts: &'a Tracked<Buffer>,
    pub(crate) count_offset: u64,
}

/// A run of commands that is labelled and timed.
#[derive(Clone)]
pub(crate) struct Pass {
    pub(crate) name: &'static str,
    commands: Range<usize>,
}

impl Pass {
    /// A pass that has nothing to do gets no label and no timestamp.
    pub(crate) fn has_commands(&self) -> bool {
        !self.commands.is_empty()
    }
}

/// The state that was last set, so that setting it again adds no command.
#[derive(Default)]
struct Bound {
    /// The address of the [`SharedPipeline`].
    pipeline: Option<usize>,
    cull: Option<vk::CullModeFlags>,
    front: Option<vk::FrontFace>,
    indices: Option<vk::Buffer>,
    resources: Option<vk::DescriptorSet>,
    material: Option<vk::DescriptorSet>,
    pushed: Option<(vk::PipelineLayout, Range<usize>)>,
}

fn changes<T: Copy + PartialEq>(state: &mut Option<T>, to: T) -> bool {
    state.replace(to) != Some(to)
}

pub(crate) struct CommandList {
    pub(crate) device: Arc<Device>,
    /// The uploads and clears, which all run first, behind one barrier.
    setup: Vec<Command>,
    commands: Vec<Command>,
    passes: Vec<Pass>,
    /// The name and first command of the pass that has not ended yet.
    open_pass: Option<(&'static str, usize)>,
    /// The first is that of `setup`. Those after `barrier` are left from earlier frames.
    barriers: Vec<Barrier>,
    /// The barrier that was listed last, which goes on collecting what later commands need.
    barrier: usize,
    attachments: Vec<vk::RenderingAttachmentInfo<'static>>,
    pushed: Vec<u8>,
    /// The pipelines that were not compiled when they were bound.
    missing: Vec<Arc<SharedPipeline>>,
    bound: Bound,
    sets: SetWriter,
    /// Whether the commands were, or are going to be, submitted.
    pub(crate) is_submitted: bool,
    /// Counts the lists that were never submitted: see [`Barrier::add`].
    epoch: u64,
    pub(crate) draw_calls: u32,
    pub(crate) max_indirect_commands: u64,
}

impl CommandList {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            setup: Vec::new(),
            commands: Vec::new(),
            passes: Vec::new(),
            open_pass: None,
            barriers: vec![Barrier::default()],
            barrier: 0,
            attachments: Vec::new(),
            pushed: Vec::new(),
            missing: Vec::new(),
            bound: Bound::default(),
            sets: SetWriter::new(device)?,
            is_submitted: true,
            epoch: 0,
            draw_calls: 0,
            max_indirect_commands: 0,
        })
    }

    /// Empties the list for the next frame.
    pub(crate) fn reset(&mut self) {
        self.epoch += u64::from(!std::mem::take(&mut self.is_submitted));
        self.sets.list += 1;
        self.setup.clear();
        self.setup.push(Command::Barrier(0));
        self.commands.clear();
        self.passes.clear();
        self.barriers[0].clear();
        self.attachments.clear();
        self.pushed.clear();
        self.missing.clear();
        (self.open_pass, self.barrier, self.bound) = Default::default();
        (self.draw_calls, self.max_indirect_commands) = (0, 0);
    }

    /// A number that is different after each [`reset`](Self::reset), and never zero then.
    pub(crate) fn number(&self) -> u64 {
        self.sets.list
    }

    /// Ends the last pass, and begins one under this name.
    pub(crate) fn begin_pass(&mut self, name: &'static str) {
        self.end_pass();
        self.open_pass = Some((name, self.commands.len()));
    }

    /// Commands that follow are not timed, until the next pass begins.
    pub(crate) fn end_pass(&mut self) {
        if let Some((name, first)) = self.open_pass.take() {
            self.passes.push(Pass { name, commands: first..self.commands.len() });
        }
    }

    pub(crate) fn passes(&self) -> &[Pass] {
        &self.passes
    }

    /// Compiles the pipelines that the list lacks, side by side. It cannot be recorded before.
    pub(crate) fn compile_missing(&self, jobs: &Jobs) -> Result<()> {
        match self.missing.is_empty() {
            true => Ok(()),
            false => SharedPipeline::compile_all(&self.missing, jobs),
        }
    }

    /// The number of pipelines that were not compiled when they were bound.
    pub(crate) fn missing_count(&self) -> u32 {
        self.missing.len() as u32
    }

    /// Fills the start of a buffer before the first pass. No command may have used it yet.
    pub(crate) fn upload_first(&mut self, from: BufferOffset, to: &Tracked<Buffer>, bytes: u64) {
        self.barriers[0].add(to.tracker(), Access::COPY_TO, self.epoch);
        self.setup.push(Command::Copy { from, to: to.at(0), bytes });
    }

    /// Zeroes the start of a buffer before the first pass. No command may have used it yet.
    pub(crate) fn clear_first(&mut self, buffer: &Tracked<Buffer>, bytes: u64) {
        self.barriers[0].add(buffer.tracker(), Access::COPY_TO, self.epoch);
        self.setup.push(Command::Clear { from: buffer.at(0), bytes });
    }

    /// Adds the barrier that some uses need. Draws and dispatches do so by themselves.
    pub(crate) fn prepare<'a>(&mut self, uses: impl IntoIterator<Item = (Tracker<'a>, Access)>) {
        self.add_barrier();
        uses.into_iter().for_each(|(resource, access)| self.track(resource, access));
    }

    /// Copies the start of `from` into `to`, for the CPU to read.
    pub(crate) fn read_back(&mut self, from: &Tracked<Buffer>, to: &Tracked<Buffer>) {
        self.prepare([(from.tracker(), Access::COPY_FROM), (to.tracker(), Access::COPY_TO)]);
        self.commands.push(Command::Copy { from: from.at(0), to: to.at(0), bytes: to.bytes });
        self.prepare([(to.tracker(), Access::HOST_READ)]);
    }

    /// Copies single texels of an image, each to its own offset in a buffer.
    pub(crate) fn copy_texels(
        &mut self,
        from: &Tracked<Image>,
        to: &Tracked<Buffer>,
        texels: impl Iterator<Item = (IVec2, u64)>,
    ) {
        self.prepare([(from.tracker(), Access::COPY_FROM), (to.tracker(), Access::COPY_TO)]);
        self.commands.extend(texels.map(|(IVec2 { x, y }, offset)| {
            let extent = vk::Extent2D { width: 1, height: 1 };
            let area = vk::Rect2D { offset: vk::Offset2D { x, y }, extent };
            Command::CopyFromImage { from: from.raw(), area, to: to.at(offset) }
        }));
    }

    /// Fills an image from a buffer whose rows are `row_texels` long.
    pub(crate) fn copy_to_image(
        &mut self,
        from: &Tracked<Buffer>,
        row_texels: u32,
        to: &Tracked<Image>,
    ) {
        self.prepare([(from.tracker(), Access::COPY_FROM), (to.tracker(), Access::COPY_TO)]);
        let region = vk::BufferImageCopy::default()
            .buffer_row_length(row_texels)
            .image_subresource(to.shape.layer(0))
            .image_extent(extent(to.shape.size).into());
        self.commands.push(Command::CopyToImage { from: from.raw(), to: to.raw(), region });
    }

    /// Copies whole layers between two images of one size. Each pair is a layer of `from` and one of
    /// `to`, whose other layers stay as they are.
    pub(crate) fn copy_layers(
        &mut self,
        from: &Tracked<Image>,
        to: &Tracked<Image>,
        layers: impl Iterator<Item = [u32; 2]>,
    ) {
        self.prepare([
            (from.tracker(), Access::COPY_FROM),
            (to.tracker(), Access::COPY_TO.keeping(true)),
        ]);
        self.commands.extend(layers.map(|[from_layer, to_layer]| {
            let region = vk::ImageCopy::default()
                .src_subresource(from.shape.layer(from_layer))
                .dst_subresource(to.shape.layer(to_layer))
                .extent(extent(to.shape.size).into());
            Command::CopyImage { from: from.raw(), to: to.raw(), region }
        }));
    }

    /// Sets a pipeline's push constants, if it has any: before a dispatch, or after binding a draw's resources.
    pub(crate) fn push(&mut self, pipeline: Pipeline, constants: &impl bytemuck::Pod) {
        let (layout, constants) = (pipeline.layout, bytemuck::bytes_of(constants));
        let is_set = |(last, bytes): &(_, Range<usize>)| {
            *last == layout && self.pushed[bytes.clone()] == *constants
        };
        if !pipeline.push_stages.is_empty() && !self.bound.pushed.as_ref().is_some_and(is_set) {
            let bytes = self.pushed.len()..self.pushed.len() + constants.len();
            self.pushed.extend_from_slice(constants);
            self.bound.pushed = Some((layout, bytes.clone()));
            self.commands.push(Command::Push { layout, stages: pipeline.push_stages, bytes });
        }
    }

    /// Runs a compute pipeline on the resources that its shader names.
    pub(crate) fn dispatch(
        &mut self,
        pipeline: Pipeline,
        groups: UVec2,
        resources: &dyn Resources,
    ) -> Result<()> {
        if groups.min_element() > 0 {
            self.begin_dispatch(pipeline, resources)?;
            self.commands.push(Command::Dispatch(groups));
        }
        Ok(())
    }

    /// Like [`dispatch`](Self::dispatch), with the numbers of workgroups at the start of a buffer.
    pub(crate) fn dispatch_indirect(
        &mut self,
        pipeline: Pipeline,
        groups: &Tracked<Buffer>,
        resources: &dyn Resources,
    ) -> Result<()> {
        self.begin_dispatch(pipeline, resources)?;
        self.track(groups.tracker(), Access::INDIRECT);
        self.commands.push(Command::DispatchIndirect(groups.raw()));
        Ok(())
    }

    fn begin_dispatch(&mut self, pipeline: Pipeline, resources: &dyn Resources) -> Result<()> {
        self.add_barrier();
        let (point, set) = (PipelineBindPoint::COMPUTE, self.set_for(pipeline, resources)?);
        self.bind_pipeline(point, pipeline);
        self.commands.push(Command::BindSet { point, layout: pipeline.layout, index: 0, set });
        self.bound.pushed = None;
        Ok(())
    }

    /// Begins drawing into some attachments, with a viewport over their area.
    pub(crate) fn begin_rendering(&mut self, Attachments { area, colors, depth }: Attachments) {
        self.add_barrier();
        let first = self.attachments.len();
        let all = colors.iter().map(|&color| (color, false)).chain(depth.map(|it| (it, true)));
        for (attachment, is_depth) in all {
            let info = attachment.info(is_depth, |image, access| self.track(image, access));
            self.attachments.push(info);
        }
        let end = first + colors.len();
        let (colors, depth) = (first..end, depth.map(|_| end));
        self.commands.push(Command::BeginRendering { area, colors, depth });
        let corner = Vec2::new(area.offset.x as f32, area.offset.y as f32);
        self.set_viewport(corner, UVec2::new(area.extent.width, area.extent.height));
    }

    pub(crate) fn end_rendering(&mut self) {
        self.commands.push(Command::EndRendering);
    }

    pub(crate) fn set_viewport(&mut self, corner: Vec2, size: UVec2) {
        let ([x, y], [width, height]) = (corner.into(), size.as_vec2().into());
        let viewport = vk::Viewport { x, y, width, height, min_depth: 0.0, max_depth: 1.0 };
        self.commands.push(Command::Viewport(viewport));
    }

    pub(crate) fn bind_graphics(
        &mut self,
        pipeline: Pipeline,
        cull: vk::CullModeFlags,
        front: vk::FrontFace,
    ) {
        if changes(&mut self.bound.pipeline, Arc::as_ptr(&pipeline.shared()).addr()) {
            self.bind_pipeline(PipelineBindPoint::GRAPHICS, pipeline);
        }
        if changes(&mut self.bound.cull, cull) {
            self.commands.push(Command::CullMode(cull));
        }
        if changes(&mut self.bound.front, front) {
            self.commands.push(Command::FrontFace(front));
        }
    }

    /// Binds the resources that a graphics pipeline's shaders name, within a rendering.
    pub(crate) fn bind_resources(
        &mut self,
        pipeline: Pipeline,
        resources: &dyn Resources,
    ) -> Result<()> {
        let set = self.set_for(pipeline, resources)?;
        if changes(&mut self.bound.resources, set) {
            // What was set through another layout is no longer valid.
            (self.bound.material, self.bound.pushed) = (None, None);
            self.bind_set(pipeline, 0, set);
        }
        Ok(())
    }

    /// Binds a material's textures, if the pipeline reads any. Its other resources come first.
    pub(crate) fn bind_material(&mut self, pipeline: Pipeline, textures: &DescriptorSet) {
        if pipeline.has_material && changes(&mut self.bound.material, textures.raw) {
            self.bind_set(pipeline, 1, textures.raw);
        }
    }

    pub(crate) fn bind_indices(&mut self, indices: &Buffer) {
        if changes(&mut self.bound.indices, indices.raw()) {
            self.commands.push(Command::BindIndices(indices.raw()));
        }
    }

    /// Draws triangles with no indices.
    pub(crate) fn draw(&mut self, vertices: u32) {
        self.commands.push(Command::Draw(vertices));
        self.draw_calls += 1;
    }

    /// Draws `VkDrawIndexedIndirectCommand`s.
    pub(crate) fn draw_indirect(&mut self, draw: IndirectDraw) {
        let commands = self.indirect::<vk::DrawIndexedIndirectCommand>(draw);
        self.commands.push(Command::DrawIndexedIndirect(commands));
    }

    /// Draws `VkDrawIndirectCommand`s.
    pub(crate) fn draw_indirect_without_indices(&mut self, draw: IndirectDraw) {
        let commands = self.indirect::<vk::DrawIndirectCommand>(draw);
        self.commands.push(Command::DrawIndirect(commands));
    }

    /// Marks a place where the callback of [`replay`](Self::replay) records Vulkan commands itself.
    pub(crate) fn callback(&mut self, label: &'static str) {
        self.commands.push(Command::Callback(label));
        self.bound = Bound::default();
    }

    /// Tracks and counts a draw whose commands are of the type `T`.
    fn indirect<T>(&mut self, draw: IndirectDraw) -> IndirectCommands {
        let IndirectDraw { buffer, commands, counts, count_offset } = draw;
        self.track(buffer.tracker(), Access::INDIRECT);
        self.track(counts.tracker(), Access::INDIRECT);
        self.draw_calls += 1;
        self.max_indirect_commands += commands.len() as u64;
        IndirectCommands {
            first: buffer.at(u64::from(commands.start) * size_of::<T>() as u64),
            most: commands.len() as u32,
            stride: size_of::<T>() as u32,
            count: self.device.adapter.indirect_count.then(|| counts.at(count_offset)),
        }
    }

    fn bind_pipeline(&mut self, point: PipelineBindPoint, pipeline: Pipeline) {
        let pipeline = Arc::clone(&pipeline.shared());
        if !pipeline.is_compiled() && !self.missing.iter().any(|it| Arc::ptr_eq(it, &pipeline)) {
            self.missing.push(pipeline.clone());
        }
        self.commands.push(Command::BindPipeline(point, pipeline));
    }

    fn bind_set(&mut self, Pipeline { layout, .. }: Pipeline, index: u32, set: vk::DescriptorSet) {
        let point = PipelineBindPoint::GRAPHICS;
        self.commands.push(Command::BindSet { point, layout, index, set });
    }

    fn add_barrier(&mut self) {
        self.barrier += 1;
        self.barriers.resize_with(self.barriers.len().max(self.barrier + 1), Barrier::default);
        self.barriers[self.barrier].clear();
        self.commands.push(Command::Barrier(self.barrier));
    }

    fn track(&mut self, resource: Tracker, access: Access) {
        self.barriers[self.barrier].add(resource, access, self.epoch);
    }

    fn set_for(
        &mut self,
        pipeline: Pipeline,
        resources: &dyn Resources,
    ) -> Result<vk::DescriptorSet> {
        let barrier = &mut self.barriers[self.barrier];
        self.sets.set_for(pipeline, resources, |Resource { tracker, .. }, access| {
            tracker.into_iter().for_each(|tracker| barrier.add(tracker, access, self.epoch));
        })
    }
}
