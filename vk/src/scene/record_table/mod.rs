//! Updates the GPU's copy of an array of 64-byte records, such as a crowd's units, with one command:
//! a copy if the changes form few runs, and otherwise a [compute pass](scatter).
//!
//! The command runs on the graphics queue, between frames, so one buffer serves all frames in flight.

mod scatter;

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use farfield_jobs::Jobs;
use parking_lot::Mutex;
use scatter::ScatterPass;

use crate::FRAMES_IN_FLIGHT;
use crate::error::Result;
use crate::gpu::commands::CommandBuffer;
use crate::gpu::memory::{Buffer, MemoryKind};
use crate::gpu::tracking::Access;
use crate::gpu::{Device, QueueKind};

const RECORD_BYTES: usize = 64;

/// Copying fewer records than this takes less time than sharing them out.
const MIN_BATCH: usize = 2048;

/// The most runs of changed records that are copied, each as a region of its own.
const MAX_COPY_REGIONS: usize = 32;

/// A staging buffer that is larger than this is given up when an update needs under a quarter of it.
const KEPT_STAGING_BYTES: u64 = 16 << 20;

/// What one update sends.
struct StagingSlot {
    /// The changed records, end to end.
    records: Buffer,
    /// The slot of each, once an update has needed them for the compute pass.
    slots: Option<Buffer>,
    commands: CommandBuffer,
}

pub(crate) struct RecordTable {
    device: Arc<Device>,
    /// The name of the buffer, by which shaders may bind it.
    name: &'static str,
    pub(crate) buffer: Option<Buffer>,
    /// Staging buffers, which are used in rotation.
    staging: [Option<StagingSlot>; FRAMES_IN_FLIGHT],
    regions: Vec<vk::BufferCopy>,
    /// `None` while the records are too few to need it. The lock is never taken: it only lets
    /// threads share the scene.
    scatter: Option<Mutex<ScatterPass>>,
}

impl RecordTable {
    pub(crate) fn new(device: &Arc<Device>, name: &'static str) -> Self {
        let (buffer, staging, regions, scatter) = Default::default();
        Self { device: device.clone(), name, buffer, staging, regions, scatter }
    }

    /// The buffer's device address, or zero if there is none.
    pub(crate) fn address(&self) -> u64 {
        self.buffer.as_ref().map_or(0, |buffer| buffer.address)
    }

    /// The memory of the buffer and of the staging buffers.
    pub(crate) fn bytes(&self) -> u64 {
        let staging = self.staging.iter().flatten();
        let staging = staging.flat_map(|slot| slot.slots.iter().chain([&slot.records]));
        self.buffer.iter().chain(staging).map(|buffer| buffer.bytes).sum()
    }

    /// Gives up all memory, and with it the records.
    pub(crate) fn free(&mut self) {
        (self.buffer, self.staging, self.scatter) = Default::default();
    }

    /// Waits for the copy from the staging buffer whose turn is next.
    pub(crate) fn wait_for_staging(&mut self) -> Result<()> {
        self.staging[1].as_mut().map_or(Ok(()), |slot| slot.commands.wait())
    }

    /// Returns whether the buffer had to be replaced, and so has lost its records.
    pub(crate) fn make_room(&mut self, slots: usize) -> Result<bool> {
        if slots > MAX_COPY_REGIONS && self.scatter.is_none() {
            self.scatter = Some(Mutex::new(ScatterPass::new(&self.device)?));
        }
        let bytes = ((slots * RECORD_BYTES) as u64).next_power_of_two();
        let is_short = slots > 0 && self.buffer.as_ref().is_none_or(|it| it.bytes < bytes);
        if is_short {
            let usage = Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_DST;
            self.buffer =
                Some(Buffer::new(&self.device, self.name, bytes, usage, MemoryKind::Device)?);
        }
        Ok(is_short)
    }

    /// Sends the records in `changes`, and returns the number of bytes sent. `write` fills in a run
    /// of records, given the first one's slot. Each thread that calls it has an element of `scratch`.
    pub(crate) fn send<S: Default + Send>(
        &mut self,
        changes: &[Range<usize>],
        jobs: &Jobs,
        scratch: &mut Vec<S>,
        write: impl Fn(&mut S, usize, &mut [[u8; RECORD_BYTES]]) + Sync,
    ) -> Result<u64> {
        let bytes = changes.iter().map(|slots| (slots.len() * RECORD_BYTES) as u64).sum::<u64>();
        let Some(buffer) = self.buffer.as_ref().filter(|_| bytes > 0) else { return Ok(0) };
        let mapped = |name, bytes: u64| {
            let usage = Usage::TRANSFER_SRC | Usage::STORAGE_BUFFER;
            Buffer::new(&self.device, name, bytes.next_power_of_two(), usage, MemoryKind::Staging)
        };
        self.staging.rotate_left(1);
        let suitable = bytes..=KEPT_STAGING_BYTES.max(4 * bytes);
        self.staging[0].take_if(|slot| !suitable.contains(&slot.records.bytes));
        let StagingSlot { records: staging, slots, commands } = match &mut self.staging[0] {
            Some(slot) => slot,
            none => none.insert(StagingSlot {
                records: mapped("StagedRecords", bytes)?,
                slots: None,
                commands: CommandBuffer::new(&self.device, "record uploads", QueueKind::Graphics)?,
            }),
        };
        commands.wait()?;
        self.regions.clear();
        let mut src_offset = 0;
        self.regions.extend(changes.iter().map(|slots| {
            let [dst_offset, size] =
                [slots.start, slots.len()].map(|it| (it * RECORD_BYTES) as u64);
            src_offset += size;
            vk::BufferCopy { src_offset: src_offset - size, dst_offset, size }
        }));
        let (staged, regions) =
            (staging.mapped()[..bytes as usize].as_chunks_mut().0, &self.regions);
        jobs.with_min_batch(MIN_BATCH).for_each_batch_with(
            staged,
            scratch,
            |own, first, staged| {
                fill(regions, first, staged, |slot, to| write(own, slot, to));
            },
        );
        let Some(scatter) = self.scatter.as_mut().filter(|_| regions.len() > MAX_COPY_REGIONS)
        else {
            commands.submit(0, None, |recording| {
                let copy = || recording.copy_regions(staging, buffer, regions);
                recording.write_untracked(Access::SHADER_READ, copy);
            })?;
            return Ok(bytes);
        };
        let slot_bytes = |bytes: u64| bytes / (RECORD_BYTES / size_of::<u32>()) as u64;
        let slots = match slots {
            Some(slots) => slots,
            None => slots.insert(mapped("StagedSlots", slot_bytes(staging.bytes))?),
        };
        let list = scatter.get_mut().list(changes, staging, slots, buffer)?;
        commands.submit(0, None, |recording| list.replay(recording, None, |_| {}))?;
        Ok(bytes + slot_bytes(bytes))
    }
}

/// Fills `staged`, a part of the staging buffer that starts `first` records into it, with the records
/// that `regions` place there. `copy` is given the first slot of each run, and where the run goes.
fn fill<T>(
    regions: &[vk::BufferCopy],
    first: usize,
    mut staged: &mut [T],
    mut copy: impl FnMut(usize, &mut [T]),
) {
    let records = |bytes: u64| bytes as usize / RECORD_BYTES;
    let from = regions.partition_point(|region| records(region.src_offset + region.size) <= first);
    for region in &regions[from..] {
        let skipped = first.saturating_sub(records(region.src_offset));
        let count = (records(region.size) - skipped).min(staged.len());
        let Some(run) = staged.split_off_mut(..count).filter(|_| count > 0) else { return };
        copy(records(region.dst_offset) + skipped, run);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_any_length_fill_the_staging_buffer_as_its_regions_lay_it_out() {
        let regions = [(0, 2, 3), (3, 9, 1), (4, 14, 5)].map(|(from, to, count)| {
            let [src_offset, dst_offset, size] =
                [from, to, count].map(|it| it * RECORD_BYTES as u64);
            vk::BufferCopy { src_offset, dst_offset, size }
        });
        let copy = |first, run: &mut [usize]| (first..).zip(run).for_each(|(slot, to)| *to = slot);
        for length in 1..=9 {
            let mut staged = [0; 9];
            for (index, run) in staged.chunks_mut(length).enumerate() {
                fill(&regions, index * length, run, copy);
            }
            assert_eq!(staged, [2, 3, 4, 9, 14, 15, 16, 17, 18]);
        }
    }
}
