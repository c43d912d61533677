//! Keeps the GPU's units equal to the crowd's, with one command in each update: a copy if the
//! changes form few runs, and otherwise a [compute pass](super::scatter).
//!
//! The command runs on the graphics queue, between frames, so one buffer serves all frames in flight.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use farfield_core::crowd::Unit;
use farfield_core::crowd::mirror::{Extent, Mirror, Version};
use farfield_jobs::Jobs;
use parking_lot::Mutex;

use super::scatter::ScatterPass;
use crate::FRAMES_IN_FLIGHT;
use crate::error::Result;
use crate::gpu::commands::CommandBuffer;
use crate::gpu::memory::{Buffer, MemoryKind};
use crate::gpu::tracking::Access;
use crate::gpu::{Device, QueueKind};

const UNIT_BYTES: usize = size_of::<Unit>();

/// Copying fewer units than this takes less time than sharing them out.
const MIN_BATCH: usize = 2048;

/// The most runs of changed units that are copied, each as a region of its own.
const MAX_COPY_REGIONS: usize = 32;

/// What one update sends.
struct StagingSlot {
    /// The changed units, end to end.
    units: Buffer,
    /// The slot of each, once an update has needed them for the compute pass.
    slots: Option<Buffer>,
    commands: CommandBuffer,
}

pub(super) struct Units {
    device: Arc<Device>,
    pub(super) buffer: Option<Buffer>,
    /// The extent of every unit that the buffer has held.
    pub(super) extent: Extent,
    version: Version,
    /// Staging buffers, which are used in rotation.
    staging: [Option<StagingSlot>; FRAMES_IN_FLIGHT],
    changes: Vec<Range<usize>>,
    regions: Vec<vk::BufferCopy>,
    /// The extent of the units that each thread has copied in one update.
    extents: Vec<Extent>,
    /// `None` while the units are too few to need it. The lock is never taken: it only lets threads
    /// share the scene.
    scatter: Option<Mutex<ScatterPass>>,
}

impl Units {
    pub(super) fn new(device: &Arc<Device>) -> Self {
        let (buffer, extent, version, staging, changes, regions, extents) = Default::default();
        let (device, scatter) = (device.clone(), None);
        Self { device, buffer, extent, version, staging, changes, regions, extents, scatter }
    }

    /// Waits for the copy from the staging buffer whose turn is next.
    pub(super) fn wait_for_staging(&mut self) -> Result<()> {
        self.staging[1].as_mut().map_or(Ok(()), |slot| slot.commands.wait())
    }

    pub(super) fn make_room(&mut self, slots: usize) -> Result<()> {
        let bytes = (slots * size_of::<Unit>()) as u64;
        if bytes > self.buffer.as_ref().map_or(0, |buffer| buffer.bytes) {
            let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_DST;
            self.buffer = Some(Buffer::new(
                &self.device,
                "Units",
                bytes.next_power_of_two(),
                usage,
                MemoryKind::Device,
            )?);
            self.version = Version::default();
        }
        if slots > MAX_COPY_REGIONS && self.scatter.is_none() {
            self.scatter = Some(Mutex::new(ScatterPass::new(&self.device)?));
        }
        Ok(())
    }

    /// Uploads the units that have changed, and returns the number of bytes sent.
    pub(super) fn upload(&mut self, mirror: &mut Mirror, jobs: &Jobs) -> Result<u64> {
        // If anything fails, the version is lost and the next update sends everything.
        let mut version = std::mem::take(&mut self.version);
        if mirror.take_changes(&mut version, &mut self.changes) || mirror.0.is_empty() {
            self.extent = Extent::default();
        }
        let bytes = self.changes.iter().map(|slots| slots.len() * size_of::<Unit>()).sum::<usize>();
        let sent = if bytes > 0 { self.send(mirror.units(), bytes as u64, jobs)? } else { 0 };
        self.version = version;
        Ok(sent)
    }

    /// Sends the changed units, which take `bytes`. Returns the number of bytes sent in all.
    fn send(&mut self, units: &[Unit], bytes: u64, jobs: &Jobs) -> Result<u64> {
        let mapped = |name, bytes: u64| {
            let usage = Usage::TRANSFER_SRC | Usage::STORAGE_BUFFER;
            Buffer::new(&self.device, name, bytes.next_power_of_two(), usage, MemoryKind::Staging)
        };
        self.staging.rotate_left(1);
        let StagingSlot { units: staging, slots, commands } = match &mut self.staging[0] {
            Some(slot) if slot.units.bytes >= bytes => slot,
            too_small => too_small.insert(StagingSlot {
                units: mapped("StagedUnits", bytes)?,
                slots: None,
                commands: CommandBuffer::new(&self.device, "unit uploads", QueueKind::Graphics)?,
            }),
        };
        commands.wait()?;
        self.regions.clear();
        let mut src_offset = 0;
        self.regions.extend(self.changes.iter().map(|slots| {
            let [dst_offset, size] = [slots.start, slots.len()].map(|it| (it * UNIT_BYTES) as u64);
            src_offset += size;
            vk::BufferCopy { src_offset: src_offset - size, dst_offset, size }
        }));
        let (staged, regions) =
            (staging.mapped()[..bytes as usize].as_chunks_mut().0, &self.regions);
        jobs.with_min_batch(MIN_BATCH).for_each_batch_with(
            staged,
            &mut self.extents,
            |extent, first, staged| copy_units(units, regions, first, staged, extent),
        );
        self.extents.drain(..).for_each(|extent| self.extent.include(&extent));
        let buffer = self.buffer.as_ref().expect("room is made first");
        let Some(scatter) = self.scatter.as_mut().filter(|_| regions.len() > MAX_COPY_REGIONS)
        else {
            commands.submit(0, None, |recording| {
                let copy = || recording.copy_regions(staging, buffer, regions);
                recording.write_untracked(Access::COMPUTE_READ, copy);
            })?;
            return Ok(bytes);
        };
        let slot_bytes = |unit_bytes: u64| unit_bytes / (UNIT_BYTES / size_of::<u32>()) as u64;
        let slots = match slots {
            Some(slots) => slots,
            None => slots.insert(mapped("StagedSlots", slot_bytes(staging.bytes))?),
        };
        let list = scatter.get_mut().list(&self.changes, staging, slots, buffer)?;
        commands.submit(0, None, |recording| list.replay(recording, None, |_| {}))?;
        Ok(bytes + slot_bytes(bytes))
    }
}

/// Fills `staged`, a part of the staging buffer that starts `first` units into it, with the units
/// that `regions` place there.
fn copy_units(
    units: &[Unit],
    regions: &[vk::BufferCopy],
    first: usize,
    mut staged: &mut [[u8; UNIT_BYTES]],
    extent: &mut Extent,
) {
    let in_units = |bytes: u64| bytes as usize / UNIT_BYTES;
    let from = regions.partition_point(|region| in_units(region.src_offset + region.size) <= first);
    for region in &regions[from..] {
        let skipped = first.saturating_sub(in_units(region.src_offset));
        let count = (in_units(region.size) - skipped).min(staged.len());
        let Some(bytes) = staged.split_off_mut(..count).filter(|_| count > 0) else { return };
        let changed = &units[in_units(region.dst_offset) + skipped..][..count];
        extent.copy(changed, bytes.as_flattened_mut());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_any_length_fill_the_staging_buffer_as_its_regions_lay_it_out() {
        let units = Vec::from_iter((0..20).map(|slot| bytemuck::cast([slot as u8; UNIT_BYTES])));
        let regions = [(0, 2, 3), (3, 9, 1), (4, 14, 5)].map(|(from, to, count)| {
            let [src_offset, dst_offset, size] = [from, to, count].map(|it| it * UNIT_BYTES as u64);
            vk::BufferCopy { src_offset, dst_offset, size }
        });
        for length in 1..=9 {
            let mut staged = [[0; UNIT_BYTES]; 9];
            for (index, run) in staged.chunks_mut(length).enumerate() {
                copy_units(&units, &regions, index * length, run, &mut Extent::default());
            }
            assert_eq!(staged, [2, 3, 4, 9, 14, 15, 16, 17, 18].map(|slot| [slot; UNIT_BYTES]));
        }
    }
}
