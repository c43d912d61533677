//! Uploads assets to the pools through mapped staging buffers, in one submission for each update.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use farfield_core::asset::{Texture, TextureFormat};
use farfield_core::stream::Uploaded;

use crate::FRAMES_IN_FLIGHT;
use crate::error::{Error, Result};
use crate::gpu::commands::{CommandBuffer, Recording};
use crate::gpu::memory::{Buffer, Image, MemoryKind};
use crate::gpu::tracking::{Access, CopiedImage};
use crate::gpu::{Device, QueueKind};

/// Copies into images must start at a multiple of their texel block's size.
const ALIGNMENT: u64 = 16;

/// A copy out of the staging buffer. It keeps its page alive until it is submitted.
enum Copy {
    ToBuffer(Arc<Buffer>, vk::BufferCopy),
    ToImage(Arc<Image>, vk::BufferImageCopy),
}

/// A mapped buffer, and the command buffer that copies out of it.
pub(super) struct StagingSlot {
    pub(super) buffer: Buffer,
    pub(super) commands: CommandBuffer,
}

pub(crate) struct Staging {
    device: Arc<Device>,
    /// The staging buffers, which are used in rotation. The first is the one being filled.
    slots: Vec<StagingSlot>,
    filled: u64,
    copies: Vec<Copy>,
    /// The number of graphics submissions that must finish first, because they may still read what
    /// the copies overwrite.
    after: u64,
    /// Shared with the frames that are recorded and not yet submitted.
    readers: Arc<()>,
}

impl Staging {
    pub(super) fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            slots: Vec::new(),
            filled: 0,
            copies: Vec::new(),
            after: 0,
            readers: Arc::default(),
        }
    }

    /// Returns a token that keeps any update from starting while it is held. An update's copies
    /// would otherwise run before a frame that was recorded earlier.
    pub(crate) fn reader(&self) -> Arc<()> {
        self.readers.clone()
    }

    /// Whether there are copies that have not been submitted.
    pub(super) fn has_copies(&self) -> bool {
        !self.copies.is_empty()
    }

    /// Fails if a frame that was recorded earlier has yet to be submitted.
    pub(super) fn check_no_readers(&mut self) -> Result<()> {
        Arc::get_mut(&mut self.readers).map(drop).ok_or(Error::FrameOpen)
    }

    /// The memory that the staging buffers take in order to upload `capacity` bytes in each update.
    pub(super) fn bytes_for(capacity: u64) -> u64 {
        FRAMES_IN_FLIGHT as u64 * capacity
    }

    pub(super) fn capacity(&self) -> u64 {
        self.slots.first().map_or(0, |slot| slot.buffer.bytes)
    }

    /// Replaces the buffers. The old ones are freed first, so that both sets never take memory at
    /// once.
    pub(super) fn resize(&mut self, capacity: u64) -> Result<()> {
        self.slots.clear();
        self.device.collect_all_garbage()?;
        self.slots =
            (0..FRAMES_IN_FLIGHT).map(|_| self.new_slot(capacity)).collect::<Result<_>>()?;
        Ok(())
    }

    /// Fills new buffers and images at once, through a staging buffer that must be large enough.
    /// Returns the bytes sent.
    pub(crate) fn upload_once(
        device: &Arc<Device>,
        capacity: u64,
        new_images: &[Arc<Image>],
        fill: impl FnOnce(&mut Upload),
    ) -> Result<u64> {
        Self::upload_after(device, 0, capacity, new_images, fill)
    }

    /// Like [`upload_once`](Self::upload_once), into memory that the first `after` graphics
    /// submissions may still read.
    pub(super) fn upload_after(
        device: &Arc<Device>,
        after: u64,
        capacity: u64,
        new_images: &[Arc<Image>],
        fill: impl FnOnce(&mut Upload),
    ) -> Result<u64> {
        let mut staging = Self::new(device);
        staging.slots.push(staging.new_slot(capacity)?);
        let mut upload = staging.upload(0, capacity, after);
        fill(&mut upload);
        assert!(upload.done.whole, "the caller counts every array and its alignment");
        staging.submit(new_images)
    }

    fn new_slot(&self, capacity: u64) -> Result<StagingSlot> {
        let usage = vk::BufferUsageFlags::TRANSFER_SRC;
        let buffer = Buffer::new(&self.device, "staging", capacity, usage, MemoryKind::Staging)?;
        let commands = CommandBuffer::new(&self.device, "asset uploads", QueueKind::Upload)?;
        Ok(StagingSlot { buffer, commands })
    }

    /// Waits until the next buffer may be filled.
    pub(super) fn begin(&mut self) -> Result<()> {
        self.slots[0].commands.wait()
    }

    /// Continues the upload of an asset of which `offset` bytes are done, by at most `max_bytes`.
    /// The copies start once `after` graphics submissions have finished.
    pub(super) fn upload(&mut self, offset: u64, max_bytes: u64, after: u64) -> Upload<'_> {
        self.after = self.after.max(after);
        Upload { staging: self, skip: offset, max_bytes, done: Uploaded { bytes: 0, whole: true } }
    }

    /// Submits the copies, and returns how many bytes they carry.
    pub(super) fn submit(&mut self, new_images: &[Arc<Image>]) -> Result<u64> {
        if self.copies.is_empty() && new_images.is_empty() {
            return Ok(0);
        }
        let StagingSlot { buffer: from, commands } = &mut self.slots[0];
        let record = |recording: &Recording, copy: &Copy| match copy {
            Copy::ToBuffer(to, at) => recording.copy_regions(from, to, &[*at]),
            Copy::ToImage(to, region) => recording.copy_to_image(from, to, *region),
        };
        let access = Access::COPY_TO;
        let mut images = Vec::from_iter(new_images.iter().map(|image| CopiedImage {
            image,
            access,
            is_new: true,
        }));
        for copy in &self.copies {
            if let Copy::ToImage(to, _) = copy {
                CopiedImage::add_to(&mut images, to, access);
            }
        }
        commands.submit(self.after, None, |recording| {
            let copy_all = || self.copies.iter().for_each(|copy| record(recording, copy));
            recording.pool_copies(&images, copy_all);
        })?;
        self.copies.clear();
        self.slots.rotate_left(1);
        Ok(std::mem::take(&mut self.filled))
    }
}

/// One step of an asset's upload. The caller passes it all of the asset's arrays, always in the
/// same order. It skips the bytes that earlier steps sent, and stages as many of the rest as fit.
pub(crate) struct Upload<'a> {
    staging: &'a mut Staging,
    /// The number of bytes that earlier steps sent and that this step has yet to skip.
    skip: u64,
    max_bytes: u64,
    pub(super) done: Uploaded,
}

impl Upload<'_> {
    pub(crate) fn bytes(&mut self, bytes: &[u8], page: &Arc<Buffer>, at: u64) {
        self.records(bytes, page, at, |bytes, out| out.copy_from_slice(bytes));
    }

    /// Uploads records, which `write` converts into their GPU form. That form must have the same
    /// size.
    pub(super) fn records<T>(
        &mut self,
        records: &[T],
        page: &Arc<Buffer>,
        at: u64,
        write: impl FnOnce(&[T], &mut [u8]),
    ) {
        let Some((taken, src_offset, out)) = self.take(records.len(), size_of::<T>()) else {
            return;
        };
        let dst_offset = at + (taken.start * size_of::<T>()) as u64;
        let region = vk::BufferCopy { src_offset, dst_offset, size: out.len() as u64 };
        write(&records[taken], out);
        self.staging.copies.push(Copy::ToBuffer(page.clone(), region));
    }

    pub(crate) fn texture(&mut self, texture: &Texture, page: &Arc<Image>, layer: u32) {
        let row_height = if texture.shape.format == TextureFormat::Rgba8 { 1 } else { 4 };
        let mut rest = &texture.texels[..];
        for mip in 0..texture.shape.mips {
            let texels;
            (texels, rest) = rest.split_at(texture.shape.mip_bytes(mip) as usize);
            self.mip(texels, page, mip, layer, row_height);
        }
    }

    /// Uploads one mipmap of one layer, in rows of blocks that are `row_height` texels high.
    pub(crate) fn mip(
        &mut self,
        texels: &[u8],
        page: &Arc<Image>,
        mip: u32,
        layer: u32,
        row_height: u32,
    ) {
        let [width, height] = page.shape.size.to_array().map(|side| (side >> mip).max(1));
        let row_count = height.div_ceil(row_height) as usize;
        let row_bytes = texels.len() / row_count;
        let Some((rows, offset, out)) = self.take(row_count, row_bytes) else { return };
        out.copy_from_slice(&texels[rows.start * row_bytes..rows.end * row_bytes]);

        let [top, bottom] = [rows.start, rows.end].map(|row| height.min(row as u32 * row_height));
        let subresource = vk::ImageSubresourceLayers::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .mip_level(mip)
            .base_array_layer(layer)
            .layer_count(1);
        let region = vk::BufferImageCopy::default()
            .buffer_offset(offset)
            .image_subresource(subresource)
            .image_offset(vk::Offset3D { x: 0, y: top as i32, z: 0 })
            .image_extent(vk::Extent3D { width, height: bottom - top, depth: 1 });
        self.staging.copies.push(Copy::ToImage(page.clone(), region));
    }

    /// Decides which of an array's `count` elements are staged in this step. Returns their range,
    /// their offset in the staging buffer, and the mapped bytes to fill.
    fn take(&mut self, count: usize, unit_bytes: usize) -> Option<(Range<usize>, u64, &mut [u8])> {
        let first = count.min(self.skip as usize / unit_bytes);
        self.skip -= (first * unit_bytes) as u64;
        if first == count || !self.done.whole {
            return None;
        }
        let at = self.staging.filled.next_multiple_of(ALIGNMENT);
        let room = self.staging.capacity().saturating_sub(at).min(self.max_bytes - self.done.bytes);
        let end = count.min(first + room as usize / unit_bytes);
        let bytes = (end - first) * unit_bytes;
        self.done = Uploaded { bytes: self.done.bytes + bytes as u64, whole: end == count };
        (bytes > 0).then(|| {
            self.staging.filled = at + bytes as u64;
            (first..end, at, &mut self.staging.slots[0].buffer.mapped()[at as usize..][..bytes])
        })
    }
}
