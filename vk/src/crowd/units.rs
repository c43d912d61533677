//! Keeps the GPU's units equal to the crowd's, with one copy command in each update.
//!
//! The copy runs on the graphics queue, between frames, so one buffer serves all frames in flight.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use farfield_core::crowd::Unit;
use farfield_core::crowd::mirror::{Extent, Mirror, Version};

use crate::FRAMES_IN_FLIGHT;
use crate::error::Result;
use crate::gpu::commands::CommandBuffer;
use crate::gpu::memory::{Buffer, Home};
use crate::gpu::tracking::Access;
use crate::gpu::{Device, QueueKind};

pub(super) struct Units {
    device: Arc<Device>,
    pub(super) buffer: Option<Buffer>,
    /// Of every unit that the buffer has held.
    pub(super) extent: Extent,
    version: Version,
    /// Staging buffers, which take turns.
    batches: [Option<(Buffer, CommandBuffer)>; FRAMES_IN_FLIGHT],
    changes: Vec<Range<usize>>,
    regions: Vec<vk::BufferCopy>,
}

impl Units {
    pub(super) fn new(device: &Arc<Device>) -> Self {
        let (extent, version, batches, changes, regions) = Default::default();
        Self { device: device.clone(), buffer: None, extent, version, batches, changes, regions }
    }

    /// Says whether the buffer had to be replaced.
    pub(super) fn make_room(&mut self, slots: usize) -> Result<bool> {
        let bytes = (slots * size_of::<Unit>()) as u64;
        let is_short = bytes > self.buffer.as_ref().map_or(0, |buffer| buffer.bytes);
        if is_short {
            let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_DST;
            self.buffer =
                Some(Buffer::new(&self.device, bytes.next_power_of_two(), usage, Home::Device)?);
            self.version = Version::default();
        }
        Ok(is_short)
    }

    /// Returns the bytes that it sent.
    pub(super) fn upload(&mut self, mirror: &mut Mirror) -> Result<u64> {
        // If anything fails, the version is lost and the next update sends everything.
        let mut version = std::mem::take(&mut self.version);
        if mirror.take_changes(&mut version, &mut self.changes) || mirror.0.is_empty() {
            self.extent = Extent::default();
        }
        let bytes = self.changes.iter().map(|slots| slots.len() * size_of::<Unit>()).sum::<usize>();
        if bytes > 0 {
            self.send(mirror.units(), bytes as u64)?;
        }
        self.version = version;
        Ok(bytes as u64)
    }

    fn send(&mut self, units: &[Unit], bytes: u64) -> Result<()> {
        self.batches.rotate_left(1);
        let (staging, commands) = match &mut self.batches[0] {
            Some(batch) if batch.0.bytes >= bytes => batch,
            short => short.insert((
                Buffer::new(
                    &self.device,
                    bytes.next_power_of_two(),
                    Usage::TRANSFER_SRC,
                    Home::Upload,
                )?,
                CommandBuffer::new(&self.device, QueueKind::Graphics)?,
            )),
        };
        commands.wait()?;
        self.regions.clear();
        let (mapped, mut at) = (staging.mapped(), 0);
        for slots in &self.changes {
            let changed = &units[slots.clone()];
            let size = size_of_val(changed);
            self.extent.copy(changed, &mut mapped[at..][..size]);
            let dst_offset = (slots.start * size_of::<Unit>()) as u64;
            self.regions.push(vk::BufferCopy {
                src_offset: at as u64,
                dst_offset,
                size: size as u64,
            });
            at += size;
        }
        let buffer = self.buffer.as_ref().expect("room is made first");
        commands.submit(0, None, |recording| {
            recording.rewrite(Access::COMPUTE_READ, || {
                recording.copy_regions(staging, buffer, &self.regions);
            });
        })
    }
}
