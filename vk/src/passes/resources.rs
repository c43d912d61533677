//! The buffers and images that passes own.
//!
//! Frames in flight share these resources. Barriers make each frame's passes wait for the previous
//! frame's.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use glam::UVec2;

use crate::error::{Error, Result};
use crate::gpu::Device;
use crate::gpu::memory::{Buffer, Image, ImageShape, MemoryKind};
use crate::gpu::tracking::Tracked;

/// The smallest size of a buffer. One that a frame does not use must still exist, since shaders
/// declare it.
const MIN_BYTES: u64 = 256;

/// A buffer that grows to what frames need.
#[derive(Default)]
pub(crate) struct PassBuffer(Option<Tracked<Buffer>>);

impl PassBuffer {
    /// Returns the buffer, with room for `count` records. Its contents are lost when it grows. A
    /// size past the device's limit is an error, so nothing is ever silently dropped.
    pub(crate) fn fit<T>(
        &mut self,
        device: &Arc<Device>,
        name: &'static str,
        count: u64,
    ) -> Result<&Tracked<Buffer>> {
        let bytes = count * size_of::<T>() as u64;
        let most_bytes = u64::from(device.adapter.limits.max_storage_buffer_range);
        if bytes > most_bytes {
            return Err(Error::OutOfRange(format!(
                "the frame's {name} buffer needs {bytes} bytes, and this device allows \
                 {most_bytes}; ask for less detail, or fewer shadows"
            )));
        }
        let usage = Usage::UNIFORM_BUFFER
            | Usage::STORAGE_BUFFER
            | Usage::INDIRECT_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        let size = bytes.next_power_of_two().clamp(MIN_BYTES, most_bytes);
        let create = || Buffer::new(device, name, size, usage, MemoryKind::Device);
        keep_or_create(&mut self.0, |buffer| buffer.bytes >= bytes, create)
    }

    /// Whether the device can bind a buffer of `count` records.
    pub(crate) fn can_hold<T>(device: &Device, count: u64) -> bool {
        count * size_of::<T>() as u64 <= device.adapter.limits.max_storage_buffer_range.into()
    }

    /// The buffer, once a frame has made it.
    #[cfg(test)]
    pub(crate) fn get(&self) -> Option<&Tracked<Buffer>> {
        self.0.as_ref()
    }
}

/// An image that is made again whenever a frame needs another shape.
#[derive(Default)]
pub(crate) struct PassImage(Option<Tracked<Image>>);

impl PassImage {
    pub(crate) fn fit(
        &mut self,
        device: &Arc<Device>,
        name: &'static str,
        shape: ImageShape,
    ) -> Result<&Tracked<Image>> {
        keep_or_create(
            &mut self.0,
            |image| image.shape == shape,
            || Image::new(device, name, shape),
        )
    }

    pub(crate) fn free(&mut self) {
        self.0 = None;
    }
}

/// The shape of an image that one pass draws into and another samples.
pub(crate) fn sampled_target(format: vk::Format, size: UVec2) -> ImageShape {
    let attachment = match format {
        vk::Format::D16_UNORM | vk::Format::D32_SFLOAT => {
            vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT
        }
        _ => vk::ImageUsageFlags::COLOR_ATTACHMENT,
    };
    ImageShape::new(format, size, attachment | vk::ImageUsageFlags::SAMPLED)
}

/// Keeps the resource in `slot` if it is suitable, and otherwise replaces it. The old resource is
/// dropped first, so that its memory can serve the new one.
fn keep_or_create<T>(
    slot: &mut Option<Tracked<T>>,
    is_suitable: impl FnOnce(&T) -> bool,
    create: impl FnOnce() -> Result<T>,
) -> Result<&Tracked<T>> {
    slot.take_if(|old| !is_suitable(old));
    Ok(match slot {
        Some(kept) => kept,
        None => slot.insert(create()?.into()),
    })
}
