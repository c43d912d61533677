//! What each frame in flight has to itself: its commands, its uploads, and the results it reports.

use std::sync::Arc;

use ash::vk;

use super::stats::{FrameStats, PassTime};
use crate::error::Result;
use crate::gpu::command_list::{CommandList, Pass};
use crate::gpu::commands::CommandBuffer;
use crate::gpu::memory::{Buffer, MemoryKind};
use crate::gpu::tracking::Tracked;
use crate::gpu::upload::UploadBuffer;
use crate::gpu::{Device, Owned, QueueKind};
use crate::passes::records::TotalsRecord;

pub(super) struct FrameSlot {
    device: Arc<Device>,
    pub(super) commands: CommandBuffer,
    pub(super) uploads: UploadBuffer,
    /// Receives the frame's [`TotalsRecord`].
    pub(super) readback: Tracked<Buffer>,
    /// `None` before the first frame, and if the device has no timestamps.
    timestamps: Option<Owned<vk::QueryPool>>,
    /// The timestamps that are read back. It has room for every query of `timestamps`.
    ticks: Vec<u64>,
    passes: Vec<Pass>,
    /// The CPU's statistics for the frame that is in flight in this slot, if there is one.
    pub(super) pending: Option<FrameStats>,
}

impl FrameSlot {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        let (bytes, usage) = (size_of::<TotalsRecord>() as u64, vk::BufferUsageFlags::TRANSFER_DST);
        let readback = Buffer::new(device, "totals readback", bytes, usage, MemoryKind::Readback)?;
        Ok(Self {
            device: device.clone(),
            commands: CommandBuffer::new(device, "frame", QueueKind::Graphics)?,
            uploads: UploadBuffer::default(),
            readback: readback.into(),
            timestamps: None,
            ticks: Vec::new(),
            passes: Vec::new(),
            pending: None,
        })
    }

    /// Makes room for the timestamps of a command list's passes, and keeps their names.
    pub(super) fn fit_timestamps(&mut self, list: &CommandList) -> Result<()> {
        let count = list.timestamp_count();
        if self.device.adapter.timestamp_bits > 0 && self.ticks.len() < count as usize {
            let info = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(count);
            // SAFETY: `info` is complete.
            let create = |raw: &ash::Device| unsafe { raw.create_query_pool(&info, None) };
            self.timestamps = Some(Owned::new(&self.device, "pass timestamps", create)?);
            self.ticks.resize(count as usize, 0);
        }
        list.passes().clone_into(&mut self.passes);
        Ok(())
    }

    pub(super) fn timestamps(&self) -> Option<vk::QueryPool> {
        self.timestamps.as_ref().map(|pool| pool.raw)
    }

    /// Records a list into the slot's own command buffer.
    pub(super) fn record(
        &self,
        list: &CommandList,
        callback: impl FnMut(vk::CommandBuffer),
    ) -> Result<()> {
        self.commands.record(|recording| list.replay(recording, self.timestamps(), callback))
    }

    /// Waits for the frame that is under way, if any, and puts its statistics in `last`.
    pub(super) fn wait(&mut self, last: &mut Option<FrameStats>) -> Result<()> {
        self.commands.wait()?;
        let Device { raw, queues, adapter, .. } = &*self.device;
        if let Some(pool) = self.timestamps().filter(|_| self.pending.is_some()) {
            let timed = self.passes.iter().filter(|pass| pass.has_commands()).count();
            let ticks = &mut self.ticks[..=timed];
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            // SAFETY: the frame wrote these queries, and has finished.
            let read = || unsafe { raw.get_query_pool_results(pool, 0, ticks, flags) };
            // Mesa's software driver waits here for later frames too.
            queues.note_device_loss(queues.timed_wait(read))?;
        }
        let Some(mut stats) = self.pending.take() else { return Ok(()) };
        let totals: TotalsRecord = bytemuck::pod_read_unaligned(self.readback.resource.mapped());
        (stats.triangles, stats.indirect_commands) =
            (bytemuck::cast(totals.triangles), totals.commands);
        let meshes = totals.visible_units[0] + totals.visible_units[1] / 2;
        (stats.units_visible, stats.units_splatted) =
            (meshes + totals.splatted_units, totals.splatted_units);

        stats.passes = last.take().map(|last| last.passes).unwrap_or_default();
        stats.passes.clear();
        let mut intervals = self.ticks.array_windows();
        for pass in self.passes.iter().filter(|_| self.timestamps.is_some()) {
            let [start, end] =
                pass.has_commands().then(|| intervals.next()).flatten().unwrap_or(&[0; 2]);
            let elapsed = end.wrapping_sub(*start) & (u64::MAX >> (64 - adapter.timestamp_bits));
            let milliseconds = elapsed as f32 * adapter.limits.timestamp_period / 1e6;
            stats.passes.push(PassTime { name: pass.name, milliseconds });
        }
        *last = Some(stats);
        Ok(())
    }
}
