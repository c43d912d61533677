//! Command buffers, and the copies and barriers that are recorded straight into them.
//!
//! All the unsafe calls here are sound for the same three reasons. The command buffer is recording,
//! and belongs to one thread. A wrapper's Vulkan object outlives the submission as long as the
//! wrapper lasts until `submit`. Passes stay within the buffers that they size, which the tests
//! check under validation.

use std::cell::Cell;
use std::sync::Arc;

use ash::vk;
use glam::UVec2;

use super::memory::{Buffer, BufferOffset, Image, extent};
use super::tracking::{Access, AccessHistory, Barrier, CopiedImage, Tracker};
use super::{Device, Owned, QueueKind, Submission, SyncPoint};
use crate::error::Result;

/// The binary semaphores of a submission that draws to a swapchain's image.
#[derive(Clone, Copy)]
pub(crate) struct SwapchainSemaphores {
    /// Is signalled when the image has been acquired.
    pub(crate) wait: vk::SemaphoreSubmitInfo<'static>,
    /// Lets the image be presented.
    pub(crate) signal: vk::SemaphoreSubmitInfo<'static>,
}

/// A command buffer that is recorded afresh for each submission.
pub(crate) struct CommandBuffer {
    raw: vk::CommandBuffer,
    pool: Owned<vk::CommandPool>,
    /// The buffer's name in debugging tools, which also labels its commands.
    name: &'static str,
    kind: QueueKind,
    /// The point at which the buffer's last submission will have finished.
    pub(crate) sync_point: SyncPoint,
}

impl CommandBuffer {
    pub(crate) fn new(device: &Arc<Device>, name: &'static str, kind: QueueKind) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::TRANSIENT)
            .queue_family_index(device.adapter.families[kind as usize]);
        // SAFETY: the device has a queue in this family.
        let pool = Owned::new(device, name, |raw| unsafe { raw.create_command_pool(&info, None) })?;
        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(pool.raw).command_buffer_count(1);
        // SAFETY: the pool is new, and no other thread has it.
        let raw = unsafe { device.raw.allocate_command_buffers(&info) }?[0];
        // SAFETY: no other thread has the new buffer either.
        unsafe { device.debug.name(raw, name) };
        Ok(Self { raw, pool, name, kind, sync_point: SyncPoint::default() })
    }

    /// Blocks until its last submission has finished.
    pub(crate) fn wait(&self) -> Result<()> {
        self.pool.device.queues.wait_for(self.sync_point)
    }

    /// Does both [`record`](Self::record) and [`send`](Self::send).
    pub(crate) fn submit(
        &mut self,
        after: u64,
        binary: Option<SwapchainSemaphores>,
        record: impl FnOnce(&Recording),
    ) -> Result<()> {
        self.record(record)?;
        self.send(after, binary)
    }

    /// Waits for the last submission to finish, and then records new commands.
    pub(crate) fn record(&self, record: impl FnOnce(&Recording)) -> Result<()> {
        self.wait()?;
        let device = &self.pool.device;
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: its last submission has finished, and only its owner's `&mut` methods come here.
        unsafe {
            device.raw.reset_command_pool(self.pool.raw, vk::CommandPoolResetFlags::empty())?;
            device.raw.begin_command_buffer(self.raw, &info)?;
        }
        let recording = Recording { device, raw: self.raw };
        recording.labelled(self.name, || record(&recording));
        // SAFETY: it is recording, and every rendering that was begun has been ended.
        Ok(unsafe { device.raw.end_command_buffer(self.raw) }?)
    }

    /// Submits what was just recorded, to start once the other kind of queue has finished `after`
    /// submissions. `binary` adds a swapchain's semaphores to the submission.
    pub(crate) fn send(&mut self, after: u64, binary: Option<SwapchainSemaphores>) -> Result<()> {
        let (wait, signal) = binary.map(|it| (it.wait, it.signal)).unzip();
        let submission = Submission { after, commands: Some(self.raw), wait, signal };
        self.sync_point = self.pool.device.queues.submit(self.kind, submission)?;
        Ok(())
    }
}

/// A command buffer that is being recorded.
pub(crate) struct Recording<'a> {
    pub(super) device: &'a Device,
    pub(super) raw: vk::CommandBuffer,
}

/// Records a Vulkan command.
macro_rules! record {
    ($recording:ident.$command:ident($($argument:expr),*)) => {
        // SAFETY: see the top of `commands.rs`.
        unsafe { $recording.device.raw.$command($recording.raw, $($argument),*) }
    };
}
pub(super) use record;

impl<'a> Recording<'a> {
    /// # Safety
    /// `raw` must be a command buffer of the device for its graphics queue, which is recording
    /// outside any rendering, and which no other thread uses meanwhile.
    pub(crate) unsafe fn adopt(device: &'a Device, raw: vk::CommandBuffer) -> Self {
        Self { device, raw }
    }

    /// Groups the commands that `record` adds under a name, for debugging tools.
    pub(crate) fn labelled(&self, name: &str, record: impl FnOnce()) {
        // SAFETY: the buffer is recording.
        unsafe { self.device.debug.begin_label(self.raw, name) };
        record();
        // SAFETY: the label was begun above.
        unsafe { self.device.debug.end_label(self.raw) };
    }

    /// Records nothing if the barrier is empty.
    pub(super) fn barrier(&self, Barrier { memory, images }: &Barrier) {
        let memory = (!memory.dst_stage_mask.is_empty()).then_some(*memory);
        if memory.is_some() || !images.is_empty() {
            let info = vk::DependencyInfo::default()
                .memory_barriers(memory.as_slice())
                .image_memory_barriers(images);
            record!(self.cmd_pipeline_barrier2(&info));
        }
    }

    /// Records the barrier, if any, after which it is safe to use a resource in this way.
    pub(crate) fn prepare(&self, resource: Tracker, access: Access) {
        let mut barrier = Barrier::default();
        barrier.add(resource, access, 0);
        self.barrier(&barrier);
    }

    /// Records `copy`, which writes an untracked buffer, between the barriers that it needs. The
    /// buffer must only ever be read as `read`.
    pub(crate) fn write_untracked(&self, read: Access, copy: impl FnOnce()) {
        let buffer = Tracker { history: &Cell::new(AccessHistory::after(read)), image: None };
        self.prepare(buffer, Access::COPY_TO);
        copy();
        self.prepare(buffer, read);
    }

    /// Records copies into the pools, between the barriers of [`Barrier::around_copies`].
    pub(crate) fn pool_copies(&self, images: &[CopiedImage], copy: impl FnOnce()) {
        let [before, after] = Barrier::around_copies(images);
        self.barrier(&before);
        copy();
        self.barrier(&after);
    }

    /// Holds back all later commands on the queue until all earlier ones have finished.
    pub(crate) fn wait_for_everything(&self) {
        self.barrier(&Barrier::full());
    }

    /// Writes bytes that travel in the command buffer. Their number must be a multiple of four.
    pub(crate) fn write(&self, to: &Buffer, offset: u64, bytes: &[u8]) {
        const MAX_BYTES: usize = 65_536;
        for (offset, bytes) in (offset..).step_by(MAX_BYTES).zip(bytes.chunks(MAX_BYTES)) {
            record!(self.cmd_update_buffer(to.raw(), offset, bytes));
        }
    }

    /// Copies between a layer of each of two uploaded images. If the destination has fewer mipmaps,
    /// it gets the smallest.
    pub(crate) fn copy_layer(&self, from: &Image, to: &Image, [from_layer, to_layer]: [u32; 2]) {
        let subresource = |mip, layer| {
            vk::ImageSubresourceLayers::default()
                .aspect_mask(vk::ImageAspectFlags::COLOR)
                .mip_level(mip)
                .base_array_layer(layer)
                .layer_count(1)
        };
        let regions = Vec::from_iter((0..to.shape.mips).map(|mip| {
            vk::ImageCopy::default()
                .src_subresource(subresource(mip + from.shape.mips - to.shape.mips, from_layer))
                .dst_subresource(subresource(mip, to_layer))
                .extent(extent((to.shape.size >> mip).max(UVec2::ONE)).into())
        }));
        let (read, written) = (from.layout_for(Access::COPY_FROM), to.layout_for(Access::COPY_TO));
        record!(self.cmd_copy_image(from.raw(), read, to.raw(), written, &regions));
    }

    pub(crate) fn copy(&self, from: BufferOffset, to: BufferOffset, size: u64) {
        if size > 0 {
            let region = vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size };
            record!(self.cmd_copy_buffer(from.buffer, to.buffer, &[region]));
        }
    }

    pub(crate) fn copy_regions(&self, from: &Buffer, to: &Buffer, regions: &[vk::BufferCopy]) {
        record!(self.cmd_copy_buffer(from.raw(), to.raw(), regions));
    }

    pub(crate) fn copy_to_image(&self, from: &Buffer, to: &Image, region: vk::BufferImageCopy) {
        let layout = to.layout_for(Access::COPY_TO);
        record!(self.cmd_copy_buffer_to_image(from.raw(), to.raw(), layout, &[region]));
    }

    pub(crate) fn copy_from_image(&self, from: vk::Image, area: vk::Rect2D, to: BufferOffset) {
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .layer_count(1);
        let region = vk::BufferImageCopy::default()
            .image_subresource(layers)
            .image_offset(vk::Offset3D { x: area.offset.x, y: area.offset.y, z: 0 })
            .image_extent(area.extent.into())
            .buffer_offset(to.offset);
        let layout = Access::COPY_FROM.layout;
        record!(self.cmd_copy_image_to_buffer(from, layout, to.buffer, &[region]));
    }

    /// Sets `bytes` bytes to zero, starting at `from`.
    pub(crate) fn clear(&self, from: BufferOffset, bytes: u64) {
        if bytes > 0 {
            record!(self.cmd_fill_buffer(from.buffer, from.offset, bytes, 0));
        }
    }
}
