//! Command buffers, and the commands that passes record.
//!
//! What makes these calls sound is the same throughout: the buffer is recording and belongs to one
//! thread; a wrapper's object outlives the submission as long as the wrapper lasts until `submit`;
//! and passes keep within the buffers that they size, which the tests check under validation.

use std::cell::Cell;
use std::sync::Arc;

use ash::vk;
use glam::{UVec2, Vec2};

use super::descriptors::DescriptorSet;
use super::memory::{Buffer, Image, extent};
use super::pipeline::{Pipeline, PipelineLayout};
use super::tracking::Access;
use super::{Batch, Device, Owned, QueueKind, SyncPoint};
use crate::error::Result;

/// A command buffer that is recorded afresh for each submission.
pub(crate) struct CommandBuffer {
    raw: vk::CommandBuffer,
    pool: Owned<vk::CommandPool>,
    kind: QueueKind,
    /// Its last submission.
    pub(crate) sync_point: SyncPoint,
}

impl CommandBuffer {
    pub(crate) fn new(device: &Arc<Device>, kind: QueueKind) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::TRANSIENT)
            .queue_family_index(device.adapter.families[kind as usize]);
        // SAFETY: the device has a queue in this family.
        let pool = Owned::new(device, |raw| unsafe { raw.create_command_pool(&info, None) })?;
        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(pool.raw).command_buffer_count(1);
        // SAFETY: the pool is new, and no other thread has it.
        let raw = unsafe { device.raw.allocate_command_buffers(&info) }?[0];
        Ok(Self { raw, pool, kind, sync_point: SyncPoint::default() })
    }

    /// Blocks until its last submission has finished.
    pub(crate) fn wait(&self) -> Result<()> {
        self.pool.device.wait_for(self.sync_point)
    }

    /// Does both [`record`](Self::record) and [`send`](Self::send).
    pub(crate) fn submit(
        &mut self,
        after: u64,
        binary: Option<[vk::SemaphoreSubmitInfo; 2]>,
        record: impl FnOnce(&Recording),
    ) -> Result<()> {
        self.record(record)?;
        self.send(after, binary)
    }

    /// Replaces its commands, once the last have finished.
    pub(crate) fn record<T>(&self, record: impl FnOnce(&Recording) -> T) -> Result<T> {
        self.wait()?;
        let device = &self.pool.device;
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: its last submission has finished, and only its owner's `&mut` methods come here.
        unsafe {
            device.raw.reset_command_pool(self.pool.raw, vk::CommandPoolResetFlags::empty())?;
            device.raw.begin_command_buffer(self.raw, &info)?;
        }
        let result = record(&Recording {
            device: &device.raw,
            raw: self.raw,
            epoch: 0,
            bound: Bound::default(),
        });
        // SAFETY: it is recording, and `render` ends each pass that it begins.
        unsafe { device.raw.end_command_buffer(self.raw) }?;
        Ok(result)
    }

    /// Submits what was just recorded, to start once the other kind of queue has finished `after`
    /// submissions. `binary` is one more semaphore to wait for and one more to signal.
    pub(crate) fn send(
        &mut self,
        after: u64,
        binary: Option<[vk::SemaphoreSubmitInfo; 2]>,
    ) -> Result<()> {
        let (wait, signal) = binary.map(|[wait, signal]| (wait, signal)).unzip();
        let batch = Batch { after, commands: Some(self.raw), wait, signal };
        self.sync_point = self.pool.device.submit(self.kind, batch)?;
        Ok(())
    }
}

/// An image that a pass draws into, and what becomes of its texels. Cleared depth is far away.
#[derive(Clone, Copy)]
pub(crate) enum Attachment {
    /// Wholly overwritten, and kept.
    Replaced(vk::ImageView),
    /// Zeroed, and kept.
    Cleared(vk::ImageView),
    /// Zeroed, and not needed afterwards.
    Scratch(vk::ImageView),
    /// Zeroed, and kept only as resolved into the second: colour's mean, or depth's first sample.
    Resolved(vk::ImageView, vk::ImageView),
    /// Depth that is tested, and may be sampled meanwhile.
    ReadOnly(vk::ImageView),
}

impl Attachment {
    fn info(
        self,
        access: Access,
        mode: vk::ResolveModeFlags,
        continues: bool,
    ) -> vk::RenderingAttachmentInfo<'static> {
        use vk::{AttachmentLoadOp as Load, AttachmentStoreOp as Store};
        let info = vk::RenderingAttachmentInfo::default().image_layout(access.layout);
        let with = |view, load, store| {
            info.image_view(view).load_op(if continues { Load::LOAD } else { load }).store_op(store)
        };
        match self {
            Self::Replaced(view) => with(view, Load::DONT_CARE, Store::STORE),
            Self::Cleared(view) => with(view, Load::CLEAR, Store::STORE),
            Self::Scratch(view) => with(view, Load::CLEAR, Store::DONT_CARE),
            Self::Resolved(view, into) => with(view, Load::CLEAR, Store::DONT_CARE)
                .resolve_mode(mode)
                .resolve_image_view(into)
                .resolve_image_layout(access.layout),
            Self::ReadOnly(view) => {
                with(view, Load::LOAD, Store::NONE).image_layout(Access::DEPTH_READ.layout)
            }
        }
    }
}

/// What a pass draws into.
pub(crate) struct Attachments<'a> {
    pub(crate) size: UVec2,
    pub(crate) colors: &'a [Attachment],
    pub(crate) depth: Option<Attachment>,
    /// Whether all start with the texels that they have, whatever they say.
    pub(crate) continues: bool,
}

/// Indexed draws whose commands are in a buffer.
pub(crate) struct IndirectDraw<'a> {
    pub(crate) commands: (&'a Buffer, u64),
    pub(crate) max_commands: u32,
    /// Where the number of commands is. With `None`, all are drawn.
    pub(crate) count: Option<(&'a Buffer, u64)>,
}

/// A command buffer that is being recorded.
pub(crate) struct Recording<'a> {
    device: &'a ash::Device,
    raw: vk::CommandBuffer,
    /// Commands that never run leave the histories of their resources wrong. The resources' owner
    /// then starts another epoch, in which no earlier history is believed.
    pub(super) epoch: u64,
    bound: Bound,
}

/// The graphics state that was last set, so that setting it again records nothing.
#[derive(Default)]
struct Bound {
    pipeline: Cell<Option<vk::Pipeline>>,
    cull: Cell<Option<vk::CullModeFlags>>,
    front: Cell<Option<vk::FrontFace>>,
    indices: Cell<Option<vk::Buffer>>,
}

fn changes<T: Copy + PartialEq>(state: &Cell<Option<T>>, to: T) -> bool {
    state.replace(Some(to)) != Some(to)
}

/// Records a Vulkan command.
macro_rules! record {
    ($recording:ident.$command:ident($($argument:expr),*)) => {
        // SAFETY: see the top of this file.
        unsafe { $recording.device.$command($recording.raw, $($argument),*) }
    };
}

impl<'a> Recording<'a> {
    /// # Safety
    /// `raw` must be a command buffer of the device for its graphics queue, which is recording
    /// outside any rendering, and which no other thread uses meanwhile.
    pub(crate) unsafe fn adopt(device: &'a Device, raw: vk::CommandBuffer) -> Self {
        Self { device: &device.raw, raw, epoch: 0, bound: Bound::default() }
    }

    /// For others to record into, after which nothing is known to be bound.
    pub(crate) fn raw(&self) -> vk::CommandBuffer {
        let Bound { pipeline, cull, front, indices } = &self.bound;
        _ = (pipeline.take(), cull.take(), front.take(), indices.take());
        self.raw
    }

    pub(crate) fn in_epoch(&self, epoch: u64) -> Self {
        Self { epoch, bound: Bound::default(), ..*self }
    }

    pub(super) fn barrier(
        &self,
        memory: &[vk::MemoryBarrier2],
        images: &[vk::ImageMemoryBarrier2],
    ) {
        let info =
            vk::DependencyInfo::default().memory_barriers(memory).image_memory_barriers(images);
        record!(self.cmd_pipeline_barrier2(&info));
    }

    pub(crate) fn copy(&self, from: (&Buffer, u64), to: (&Buffer, u64), size: u64) {
        if size > 0 {
            self.copy_regions(
                from.0,
                to.0,
                &[vk::BufferCopy { src_offset: from.1, dst_offset: to.1, size }],
            );
        }
    }

    pub(crate) fn copy_regions(&self, from: &Buffer, to: &Buffer, regions: &[vk::BufferCopy]) {
        record!(self.cmd_copy_buffer(from.raw(), to.raw(), regions));
    }

    pub(crate) fn copy_to_image(&self, from: &Buffer, to: &Image, region: vk::BufferImageCopy) {
        record!(self.cmd_copy_buffer_to_image(
            from.raw(),
            to.raw(),
            Access::COPY_TO.layout,
            &[region]
        ));
    }

    pub(crate) fn copy_from_image(
        &self,
        (from, area): (&Image, vk::Rect2D),
        (to, at): (&Buffer, u64),
    ) {
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .layer_count(1);
        let region = vk::BufferImageCopy::default()
            .image_subresource(layers)
            .image_offset(vk::Offset3D { x: area.offset.x, y: area.offset.y, z: 0 })
            .image_extent(area.extent.into())
            .buffer_offset(at);
        record!(self.cmd_copy_image_to_buffer(
            from.raw(),
            Access::COPY_FROM.layout,
            to.raw(),
            &[region]
        ));
    }

    /// Zeroes the start of a buffer.
    pub(crate) fn clear(&self, buffer: &Buffer, bytes: u64) {
        if bytes > 0 {
            record!(self.cmd_fill_buffer(buffer.raw(), 0, bytes, 0));
        }
    }

    pub(crate) fn reset_timestamps(&self, pool: &Owned<vk::QueryPool>, count: u32) {
        record!(self.cmd_reset_query_pool(pool.raw, 0, count));
    }

    /// Notes when all earlier commands have finished.
    pub(crate) fn timestamp(&self, pool: &Owned<vk::QueryPool>, query: u32) {
        record!(self.cmd_write_timestamp2(vk::PipelineStageFlags2::ALL_COMMANDS, pool.raw, query));
    }

    pub(crate) fn bind_set(
        &self,
        point: vk::PipelineBindPoint,
        layout: &PipelineLayout,
        index: u32,
        set: &DescriptorSet,
    ) {
        record!(self.cmd_bind_descriptor_sets(point, layout.0.raw, index, &[set.raw], &[]));
    }

    pub(crate) fn push(&self, layout: &PipelineLayout, constants: &impl bytemuck::Pod) {
        record!(self.cmd_push_constants(
            layout.0.raw,
            PipelineLayout::PUSH_STAGES,
            0,
            bytemuck::bytes_of(constants)
        ));
    }

    pub(crate) fn dispatch(&self, pipeline: &Pipeline, groups: UVec2) {
        if groups.min_element() > 0 {
            record!(self.cmd_bind_pipeline(vk::PipelineBindPoint::COMPUTE, pipeline.raw));
            record!(self.cmd_dispatch(groups.x, groups.y, 1));
        }
    }

    /// Runs `draw` between the beginning and the end of rendering to the attachments.
    pub(crate) fn render(&self, attachments: Attachments, draw: impl FnOnce()) {
        self.render_at(vk::Offset2D::default(), attachments, draw);
    }

    /// Likewise, to an area that starts at `offset`. The other texels stay as they are.
    pub(crate) fn render_at(
        &self,
        offset: vk::Offset2D,
        attachments: Attachments,
        draw: impl FnOnce(),
    ) {
        let Attachments { size, colors, depth, continues } = attachments;
        let mut infos = [vk::RenderingAttachmentInfo::default(); 4];
        for (info, color) in infos.iter_mut().zip(colors) {
            *info = color.info(Access::COLOR_TARGET, vk::ResolveModeFlags::AVERAGE, continues);
        }
        let depth = depth
            .map(|it| it.info(Access::DEPTH_TARGET, vk::ResolveModeFlags::SAMPLE_ZERO, continues));
        let area = vk::Rect2D { offset, extent: extent(size) };
        let mut info = vk::RenderingInfo::default()
            .render_area(area)
            .layer_count(1)
            .color_attachments(&infos[..colors.len()]);
        if let Some(depth) = &depth {
            info = info.depth_attachment(depth);
        }
        record!(self.cmd_begin_rendering(&info));
        self.set_viewport(Vec2::new(offset.x as f32, offset.y as f32), size);
        record!(self.cmd_set_scissor(0, &[area]));
        draw();
        record!(self.cmd_end_rendering());
    }

    pub(crate) fn set_viewport(&self, corner: Vec2, size: UVec2) {
        let ([x, y], [width, height]) = (corner.into(), size.as_vec2().into());
        let viewport = vk::Viewport { x, y, width, height, min_depth: 0.0, max_depth: 1.0 };
        record!(self.cmd_set_viewport(0, &[viewport]));
    }

    pub(crate) fn bind_graphics(
        &self,
        pipeline: &Pipeline,
        cull: vk::CullModeFlags,
        front: vk::FrontFace,
    ) {
        if changes(&self.bound.pipeline, pipeline.raw) {
            record!(self.cmd_bind_pipeline(vk::PipelineBindPoint::GRAPHICS, pipeline.raw));
        }
        if changes(&self.bound.cull, cull) {
            record!(self.cmd_set_cull_mode(cull));
        }
        if changes(&self.bound.front, front) {
            record!(self.cmd_set_front_face(front));
        }
    }

    /// Draws `screen.vert`'s triangle.
    pub(crate) fn draw_screen(&self, pipeline: &Pipeline) {
        self.bind_graphics(pipeline, vk::CullModeFlags::NONE, vk::FrontFace::COUNTER_CLOCKWISE);
        record!(self.cmd_draw(3, 1, 0, 0));
    }

    pub(crate) fn bind_indices(&self, indices: &Buffer) {
        if changes(&self.bound.indices, indices.raw()) {
            record!(self.cmd_bind_index_buffer(indices.raw(), 0, vk::IndexType::UINT32));
        }
    }

    pub(crate) fn draw_indexed(&self, first_index: u32, index_count: u32) {
        record!(self.cmd_draw_indexed(index_count, 1, first_index, 0, 0));
    }

    pub(crate) fn draw_indirect(&self, draw: IndirectDraw) {
        const STRIDE: u32 = size_of::<vk::DrawIndexedIndirectCommand>() as u32;
        let IndirectDraw { commands: (commands, offset), max_commands, count } = draw;
        if let Some((counts, at)) = count {
            record!(self.cmd_draw_indexed_indirect_count(
                commands.raw(),
                offset,
                counts.raw(),
                at,
                max_commands,
                STRIDE
            ));
        } else {
            record!(self.cmd_draw_indexed_indirect(commands.raw(), offset, max_commands, STRIDE));
        }
    }
}
