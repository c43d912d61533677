//! Submission, and the timelines that order the queues against each other and the CPU.

use ash::vk;

use super::{Device, Stamp};
use crate::error::Result;

/// What work is submitted for. On a device without a copy engine both kinds share one queue, and
/// are ordered by their timelines all the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum QueueKind {
    Graphics,
    Upload,
}

pub(super) struct Queues {
    queues: [vk::Queue; 2],
    timelines: [vk::Semaphore; 2],
    submitted: Stamp,
}

impl Queues {
    pub(super) fn new(device: &ash::Device, families: [u32; 2]) -> Result<Self> {
        let timeline = || {
            let mut kind =
                vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            // SAFETY: timeline semaphores are enabled.
            unsafe {
                device.create_semaphore(
                    &vk::SemaphoreCreateInfo::default().push_next(&mut kind),
                    None,
                )
            }
        };
        // SAFETY: the device was opened with one queue in each family.
        let queues = families.map(|family| unsafe { device.get_device_queue(family, 0) });
        Ok(Self { queues, timelines: [timeline()?, timeline()?], submitted: [0; 2] })
    }

    /// # Safety
    /// The device must be idle, and nothing may be submitted afterwards.
    pub(super) unsafe fn destroy(&mut self, device: &ash::Device) {
        for timeline in self.timelines {
            // SAFETY: the caller's promise.
            unsafe { device.destroy_semaphore(timeline, None) };
        }
    }
}

/// A wait or a signal of a binary semaphore.
pub(crate) fn semaphore_use(
    semaphore: vk::Semaphore,
    stage: vk::PipelineStageFlags2,
) -> vk::SemaphoreSubmitInfo<'static> {
    vk::SemaphoreSubmitInfo::default().semaphore(semaphore).stage_mask(stage)
}

impl Device {
    /// The submissions so far.
    pub(crate) fn submitted(&self) -> Stamp {
        self.queues.lock().submitted
    }

    pub(super) fn finished(&self) -> Result<Stamp> {
        let timelines = self.queues.lock().timelines;
        // SAFETY: the timelines live as long as the device.
        let [graphics, upload] =
            timelines.map(|timeline| unsafe { self.raw.get_semaphore_counter_value(timeline) });
        Ok([graphics?, upload?])
    }

    /// Blocks until the GPU has reached a stamp.
    pub(crate) fn wait_for(&self, stamp: Stamp) -> Result<()> {
        let timelines = self.queues.lock().timelines;
        let info = vk::SemaphoreWaitInfo::default().semaphores(&timelines).values(&stamp);
        // SAFETY: the timelines live as long as the device.
        Ok(self.waiting(|| unsafe { self.raw.wait_semaphores(&info, u64::MAX) })?)
    }

    /// Submits commands that start once the other kind of queue has finished `after` submissions.
    /// `binary` is one more semaphore to wait for and one more to signal.
    pub(super) fn submit(
        &self,
        kind: QueueKind,
        commands: vk::CommandBuffer,
        after: u64,
        binary: Option<[vk::SemaphoreSubmitInfo; 2]>,
    ) -> Result<Stamp> {
        let _turn = self.turn.lock();
        let (own, mut queues) = (kind as usize, self.queues.lock());
        let mut stamp = [0; 2];
        stamp[own] = queues.submitted[own] + 1;
        let timeline = |queue: usize, value| {
            semaphore_use(queues.timelines[queue], vk::PipelineStageFlags2::ALL_COMMANDS)
                .value(value)
        };
        let ([wait, signal], used) =
            (binary.unwrap_or_default(), 1 + usize::from(binary.is_some()));
        let (waits, signals) =
            ([timeline(1 - own, after), wait], [timeline(own, stamp[own]), signal]);
        let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(commands)];
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&waits[..used])
            .command_buffer_infos(&commands)
            .signal_semaphore_infos(&signals[..used]);
        // SAFETY: the lock guards the queue, and dropped objects outlive the submission.
        unsafe { self.raw.queue_submit2(queues.queues[own], &[info], vk::Fence::null()) }?;
        queues.submitted[own] = stamp[own];
        Ok(stamp)
    }

    /// Lends out the graphics queue, which no other thread uses meanwhile.
    pub(crate) fn with_graphics_queue<T>(&self, call: impl FnOnce(vk::Queue) -> T) -> T {
        let _turn = self.turn.lock();
        let queue = self.queues.lock().queues[QueueKind::Graphics as usize];
        call(queue)
    }
}
