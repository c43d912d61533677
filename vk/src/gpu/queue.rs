//! Submission, and the timelines that order the queues against each other and the CPU.
//!
//! A host's submission signals no timeline. It counts as part of the next submission to its queue,
//! whose signal waits for everything that came before.

use std::time::{Duration, Instant};

use ash::prelude::VkResult;
use ash::vk;
use parking_lot::{Mutex, ReentrantMutex, ReentrantMutexGuard};

use super::debug::DebugUtils;
use crate::error::{Error, Result};

/// A point in time on the GPU: a number of submissions for each [`QueueKind`].
pub(crate) type SyncPoint = [u64; 2];

/// What work is submitted for. On a device without a copy engine both kinds share one queue, and
/// are ordered by their timelines all the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum QueueKind {
    Graphics,
    Upload,
}

const GRAPHICS: usize = QueueKind::Graphics as usize;

/// A device's graphics queue and upload queue.
pub(crate) struct Queues {
    raw: ash::Device,
    /// Whether uploads have a queue of their own, and so can overlap drawing.
    pub(super) are_separate: bool,
    /// Held for each use of a queue, and taken before any other lock. A program that has borrowed
    /// the queue may call back in.
    access: ReentrantMutex<()>,
    state: Mutex<State>,
    waited: Mutex<Duration>,
}

#[derive(Clone, Copy, Default)]
struct State {
    queues: [vk::Queue; 2],
    timelines: [vk::Semaphore; 2],
    /// The last values that the timelines were told to take.
    signalled: SyncPoint,
    /// Whether a host has submitted work since the graphics timeline was last signalled.
    owes_signal: bool,
    /// Whether any call has reported the device lost. The timelines then no longer say what is
    /// running.
    is_lost: bool,
}

/// A wait or a signal of a binary semaphore.
pub(crate) fn semaphore_use(
    semaphore: vk::Semaphore,
    stage: vk::PipelineStageFlags2,
) -> vk::SemaphoreSubmitInfo<'static> {
    vk::SemaphoreSubmitInfo::default().semaphore(semaphore).stage_mask(stage)
}

/// The contents of one queue submission. Every field is optional.
#[derive(Default)]
pub(crate) struct Submission<'a> {
    /// The submission starts once the other kind of queue has finished this many submissions.
    pub(crate) after: u64,
    pub(crate) commands: Option<vk::CommandBuffer>,
    /// A binary semaphore to wait for.
    pub(crate) wait: Option<vk::SemaphoreSubmitInfo<'a>>,
    /// A binary semaphore to signal.
    pub(crate) signal: Option<vk::SemaphoreSubmitInfo<'a>>,
}

impl Queues {
    pub(super) fn new(device: &ash::Device, queues: [vk::Queue; 2]) -> Self {
        Self {
            raw: device.clone(),
            are_separate: queues[0] != queues[1],
            access: ReentrantMutex::default(),
            state: Mutex::new(State { queues, ..State::default() }),
            waited: Mutex::default(),
        }
    }

    /// Must come before any submission. Even if it fails, [`destroy`](Self::destroy) must follow.
    pub(super) fn create_timelines(&mut self, debug: &DebugUtils) -> Result<()> {
        let names = ["graphics timeline", "upload timeline"];
        for (timeline, name) in self.state.get_mut().timelines.iter_mut().zip(names) {
            let mut kind =
                vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
            // SAFETY: timeline semaphores are enabled, and no other thread has the new one.
            unsafe {
                *timeline = self.raw.create_semaphore(&info, None)?;
                debug.name(*timeline, name);
            }
        }
        Ok(())
    }

    /// # Safety
    /// The queues must be idle, and nothing may be submitted afterwards.
    pub(super) unsafe fn destroy(&mut self) {
        for timeline in self.state.get_mut().timelines {
            // SAFETY: the caller's promise, and a null handle is allowed.
            unsafe { self.raw.destroy_semaphore(timeline, None) };
        }
    }

    /// Keeps other threads from using the queues until the guard is dropped.
    pub(super) fn lock(&self) -> ReentrantMutexGuard<'_, ()> {
        self.access.lock()
    }

    /// Runs a call that blocks on the GPU or the display, and counts its time as waiting.
    pub(crate) fn timed_wait<T>(&self, call: impl FnOnce() -> T) -> T {
        let (_span, start) = (tracing::info_span!("wait for the GPU").entered(), Instant::now());
        let result = call();
        *self.waited.lock() += start.elapsed();
        result
    }

    /// The time spent in [`timed_wait`](Self::timed_wait) so far.
    pub(super) fn waited(&self) -> Duration {
        *self.waited.lock()
    }

    /// The submissions so far.
    pub(crate) fn submitted(&self) -> SyncPoint {
        let State { signalled: [graphics, upload], owes_signal, .. } = *self.state.lock();
        [graphics + u64::from(owes_signal), upload]
    }

    pub(super) fn finished(&self) -> Result<SyncPoint> {
        // SAFETY: the timelines live as long as the device.
        let value = |timeline| unsafe { self.raw.get_semaphore_counter_value(timeline) };
        let [graphics, upload] = self.state_unless_lost()?.timelines;
        Ok([self.note_device_loss(value(graphics))?, self.note_device_loss(value(upload))?])
    }

    /// Blocks until the GPU has reached a sync point.
    pub(crate) fn wait_for(&self, sync_point: SyncPoint) -> Result<()> {
        self.signal_up_to(sync_point[GRAPHICS])?;
        let timelines = self.state_unless_lost()?.timelines;
        let info = vk::SemaphoreWaitInfo::default().semaphores(&timelines).values(&sync_point);
        // SAFETY: the timelines live as long as the device.
        self.note_device_loss(
            self.timed_wait(|| unsafe { self.raw.wait_semaphores(&info, u64::MAX) }),
        )
    }

    /// Blocks until both queues are idle, including presentation. It does not wait for a host's
    /// other queues. It returns `DeviceLost` if the device is lost, in which case nothing is
    /// running either.
    pub(super) fn wait_idle(&self) -> Result<()> {
        let _access = self.lock();
        let queues = self.state.lock().queues;
        // SAFETY: the lock guards the queues.
        let idle = |queue| unsafe { self.raw.queue_wait_idle(queue) };
        let wait = |queue| self.note_device_loss(self.timed_wait(|| idle(queue)));
        for waited in queues.map(wait) {
            waited
                .or_else(|error| matches!(error, Error::DeviceLost).then_some(()).ok_or(error))?;
        }
        self.check_not_lost()
    }

    pub(crate) fn submit(&self, kind: QueueKind, submission: Submission) -> Result<SyncPoint> {
        let _access = self.lock();
        if kind == QueueKind::Upload {
            self.signal_up_to(submission.after)?;
        }
        self.check_not_lost()?;
        let (own, mut queues) = (kind as usize, self.state.lock());
        let mut sync_point = [0; 2];
        sync_point[own] = queues.signalled[own] + 1;
        let timeline = |queue: usize, value| {
            semaphore_use(queues.timelines[queue], vk::PipelineStageFlags2::ALL_COMMANDS)
                .value(value)
        };
        let waits = [timeline(1 - own, submission.after), submission.wait.unwrap_or_default()];
        let signals = [timeline(own, sync_point[own]), submission.signal.unwrap_or_default()];
        let commands = submission
            .commands
            .map(|raw| vk::CommandBufferSubmitInfo::default().command_buffer(raw));
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&waits[..1 + usize::from(submission.wait.is_some())])
            .command_buffer_infos(commands.as_slice())
            .signal_semaphore_infos(&signals[..1 + usize::from(submission.signal.is_some())]);
        // SAFETY: the lock guards the queue, and dropped objects outlive the submission.
        let sent =
            unsafe { self.raw.queue_submit2(queues.queues[own], &[info], vk::Fence::null()) };
        if sent.is_ok() {
            queues.signalled[own] = sync_point[own];
            queues.owes_signal &= kind != QueueKind::Graphics;
        }
        drop(queues);
        self.note_device_loss(sent).map(|()| sync_point)
    }

    /// Counts what a host has submitted to the graphics queue, and returns all submissions so far.
    pub(super) fn count_host_submission(&self) -> SyncPoint {
        self.state.lock().owes_signal = true;
        self.submitted()
    }

    /// Lends out the graphics queue, which no other thread uses meanwhile.
    pub(crate) fn with_graphics_queue<T>(&self, call: impl FnOnce(vk::Queue) -> T) -> T {
        let _access = self.lock();
        let queue = self.state.lock().queues[GRAPHICS];
        call(queue)
    }

    /// Makes sure that the graphics timeline is going to reach a value.
    fn signal_up_to(&self, value: u64) -> Result<()> {
        if self.state_unless_lost()?.signalled[GRAPHICS] < value {
            self.submit(QueueKind::Graphics, Submission::default())?;
        }
        Ok(())
    }

    pub(crate) fn check_not_lost(&self) -> Result<()> {
        self.state_unless_lost().map(drop)
    }

    fn state_unless_lost(&self) -> Result<State> {
        Some(*self.state.lock()).filter(|queues| !queues.is_lost).ok_or(Error::DeviceLost)
    }

    /// Converts a call's result, and remembers if it reports that the device is lost.
    pub(crate) fn note_device_loss<T>(&self, result: VkResult<T>) -> Result<T> {
        if matches!(result, Err(vk::Result::ERROR_DEVICE_LOST)) {
            self.state.lock().is_lost = true;
        }
        Ok(result?)
    }
}
