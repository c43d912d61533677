//! What each frame in flight has to itself: its commands, its input, and the results it reports.

use std::sync::Arc;

use ash::vk;

use super::paths::{MAX_PASSES, passes_of};
use super::{FrameStats, PassTime};
use crate::error::Result;
use crate::gpu::commands::CommandBuffer;
use crate::gpu::memory::{Buffer, MemoryKind};
use crate::gpu::tracking::Tracked;
use crate::gpu::{Device, Owned, QueueKind};
use crate::records::TotalsRecord;

/// One before the first pass, and one after each.
pub(super) const TIMESTAMPS: usize = MAX_PASSES + 1;

pub(super) struct FrameSlot {
    device: Arc<Device>,
    pub(super) commands: CommandBuffer,
    pub(super) input: Buffer,
    /// Of the baseline's units.
    pub(super) palettes: Option<Buffer>,
    pub(super) readback: Tracked<Buffer>,
    pub(super) timestamps: Option<Owned<vk::QueryPool>>,
    /// What the CPU knows of the frame that is under way, if one is.
    pub(super) pending: Option<FrameStats>,
}

impl FrameSlot {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(TIMESTAMPS as u32);
        // SAFETY: `info` is complete.
        let timestamps = || Owned::new(device, |raw| unsafe { raw.create_query_pool(&info, None) });
        let totals = size_of::<TotalsRecord>() as u64;
        Ok(Self {
            device: device.clone(),
            commands: CommandBuffer::new(device, QueueKind::Graphics)?,
            input: new_input(device, 4096)?,
            palettes: None,
            readback: Buffer::new(
                device,
                totals,
                vk::BufferUsageFlags::TRANSFER_DST,
                MemoryKind::Readback,
            )?
            .into(),
            timestamps: (device.adapter.timestamp_bits > 0).then(timestamps).transpose()?,
            pending: None,
        })
    }

    /// Waits for the frame that is under way, if any, and puts its statistics in `last`.
    pub(super) fn wait(&mut self, last: &mut Option<FrameStats>) -> Result<()> {
        self.commands.wait()?;
        let mut ticks = [0_u64; TIMESTAMPS];
        if let Some((stats, pool)) = self.pending.as_ref().zip(self.timestamps.as_ref()) {
            let ticks = &mut ticks[..=passes_of(stats.path).count()];
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            // SAFETY: the frame wrote these queries, and has finished.
            let read =
                || unsafe { self.device.raw.get_query_pool_results(pool.raw, 0, ticks, flags) };
            // Mesa's software driver waits here for later frames too.
            self.device.watch(self.device.waiting(read))?;
        }
        let Some(mut stats) = self.pending.take() else { return Ok(()) };
        let totals: TotalsRecord = bytemuck::pod_read_unaligned(self.readback.resource.mapped());
        (stats.triangles, stats.indirect_commands) =
            (bytemuck::cast(totals.triangles), totals.commands);
        stats.units_visible = totals.visible_units;

        stats.passes = last.take().map(|last| last.passes).unwrap_or_default();
        stats.passes.clear();
        if self.timestamps.is_some() {
            let adapter = &self.device.adapter;
            stats.passes.extend(passes_of(stats.path).zip(ticks.array_windows()).map(
                |((name, _), [start, end])| {
                    let elapsed =
                        end.wrapping_sub(*start) & (u64::MAX >> (64 - adapter.timestamp_bits));
                    PassTime {
                        name,
                        milliseconds: elapsed as f32 * adapter.limits.timestamp_period / 1e6,
                    }
                },
            ));
        }
        *last = Some(stats);
        Ok(())
    }

    /// Lays arrays end to end in the input buffer, and returns their size. Its last frame must have finished.
    pub(super) fn write_input(&mut self, arrays: &[&[u8]]) -> Result<u64> {
        let bytes = arrays.iter().map(|array| array.len() as u64).sum::<u64>();
        if self.input.bytes < bytes {
            self.input = new_input(&self.device, bytes.next_power_of_two())?;
        }
        let mut rest = self.input.mapped();
        for array in arrays {
            rest.split_off_mut(..array.len()).expect("it was just sized").copy_from_slice(array);
        }
        Ok(bytes)
    }
}

fn new_input(device: &Arc<Device>, bytes: u64) -> Result<Buffer> {
    Buffer::new(device, bytes, vk::BufferUsageFlags::TRANSFER_SRC, MemoryKind::Upload)
}
