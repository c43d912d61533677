//! The mapped memory from which a frame copies its own data to the GPU.

use std::sync::Arc;

use ash::vk;

use super::Device;
use super::memory::{Buffer, BufferOffset, MemoryKind};
use crate::error::Result;

/// A buffer that is filled from its start in each frame, and grows as needed.
#[derive(Default)]
pub(crate) struct UploadBuffer {
    /// The last buffer is the one being filled. Any others became too small during this frame,
    /// which still reads them.
    buffers: Vec<Buffer>,
    /// The bytes written since the last reset. A new buffer is filled from here on too, so that it
    /// can hold all of the next frame.
    pub(crate) filled: u64,
}

impl UploadBuffer {
    /// Empties the buffer for a new frame. The GPU must have finished the copies from it.
    pub(crate) fn reset(&mut self) {
        self.buffers.drain(..self.buffers.len().saturating_sub(1));
        self.filled = 0;
    }

    /// Appends some bytes, and returns where they are.
    pub(crate) fn write(&mut self, device: &Arc<Device>, bytes: &[u8]) -> Result<BufferOffset> {
        let (start, end) = (self.filled, self.filled + bytes.len() as u64);
        let buffer = match self.buffers.last_mut() {
            Some(buffer) if buffer.bytes >= end => buffer,
            _ => {
                let (size, usage) = (end.next_power_of_two(), vk::BufferUsageFlags::TRANSFER_SRC);
                let buffer = Buffer::new(
                    device,
                    "frame uploads",
                    size.max(4096),
                    usage,
                    MemoryKind::Upload,
                )?;
                self.buffers.push_mut(buffer)
            }
        };
        buffer.mapped()[start as usize..end as usize].copy_from_slice(bytes);
        self.filled = end;
        Ok(buffer.at(start))
    }
}
