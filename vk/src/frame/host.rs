//! Frames that are recorded into a host's command buffer, and that the host submits.

use std::fmt;
use std::sync::{Arc, OnceLock};

use ash::vk;
use farfield_core::Camera;
use glam::{DMat4, Vec2};

use super::passes::Passes;
use super::plan::HostRequest;
use super::{Renderer, clip_from_world};
use crate::error::{Error, Result};
use crate::gpu::commands::Recording;
use crate::gpu::{Device, QueueKind, Submission, SyncPoint};
use crate::passes::views;
use crate::scene::Scene;
use crate::stages::timed;
use crate::target::HostTarget;

/// Whether a [`HostFrame`] was submitted or abandoned.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    /// The point at which the frame will have finished, if it runs at all.
    sync_point: SyncPoint,
    is_submitted: bool,
}

/// A frame's outcome, shared between the frame and its renderer. It is empty while the frame is
/// open.
pub(super) type SharedOutcome = Arc<OnceLock<Outcome>>;

/// A frame in a host's command buffer. It is *open* until it is [`submitted`](Self::submitted) or
/// dropped.
///
/// While the frame is open, its scene cannot update, its renderer cannot draw, and dropped Vulkan
/// objects are not destroyed. Dropping the frame abandons it: it reports no statistics, and its
/// command buffer must not be submitted afterwards.
#[must_use = "call `submitted` once the command buffer is"]
pub struct HostFrame {
    device: Arc<Device>,
    number: u64,
    outcome: SharedOutcome,
    is_submitted: bool,
    _reader: Arc<()>,
    jitter: Vec2,
    clip_from_world: DMat4,
    is_continued: bool,
}

impl HostFrame {
    /// How far the frame's samples were [jittered](HostTarget::jitter): the picture was shifted by
    /// this many pixels of the camera's viewport, to the right and down.
    pub fn jitter(&self) -> Vec2 {
        self.jitter
    }

    /// The transform with which the host's own geometry matches the attachments. It is
    /// [`clip_from_world`] with the [`jitter`](Self::jitter), unless
    /// [`taa`](crate::RenderOptions::taa) has removed that again.
    pub fn clip_from_world(&self) -> DMat4 {
        self.clip_from_world
    }

    /// Whether the frame has motion vectors that lead to the frame before. If not, they are all zero,
    /// and an upscaler should be reset: see [`Renderer::reset_history`].
    pub fn has_history(&self) -> bool {
        self.is_continued
    }

    /// Reports that the command buffer has been submitted. Farfield then finds out by itself when
    /// the frame has finished.
    ///
    /// # Safety
    /// The submission must have succeeded.
    pub unsafe fn submitted(mut self) {
        self.is_submitted = true;
    }
}

impl Drop for HostFrame {
    fn drop(&mut self) {
        // An abandoned frame is waited for too, since a panic may have come right after its
        // submission.
        let sync_point = self.device.close_frame(self.number);
        self.outcome.get_or_init(|| Outcome { sync_point, is_submitted: self.is_submitted });
    }
}

impl fmt::Debug for HostFrame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("HostFrame").finish_non_exhaustive()
    }
}

impl Renderer {
    /// Records a frame into a host's command buffer, and leaves its picture in the host's
    /// attachments.
    ///
    /// It records the barriers before and after its work, so the host can go straight on to draw
    /// over the picture. Image layouts are preserved. Bound pipelines, descriptor sets, the index
    /// buffer, push constants and dynamic state are not. Like [`render`](Self::render), it waits if
    /// the GPU is two frames behind.
    ///
    /// # Errors
    /// As for [`render`](Self::render), or if the target's formats are not supported. After an
    /// error, nothing has been recorded.
    ///
    /// # Safety
    /// - `commands` must be a command buffer of the device for [`Gpu::queue_family`](crate::Gpu::queue_family),
    ///   which is recording outside any rendering or query, and which no other thread uses meanwhile.
    /// - The target's views must be attachments of the device as it describes them, must contain its
    ///   area, and must last until the commands have finished.
    /// - The commands may be submitted only once, to the queue that draws, and only while the
    ///   returned frame is open.
    pub unsafe fn record(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        commands: vk::CommandBuffer,
        target: &HostTarget,
    ) -> Result<HostFrame> {
        let _span = tracing::info_span!("render").entered();
        let output = target.output(&self.device)?;
        let request = HostRequest { motion: target.motion.is_some(), jitter: target.jitter };
        let mut plan = self.plan(scene, camera, request)?;
        self.list(&mut plan, &output, Passes::list)?;
        // A wait holds back all that is submitted to its queue later, the host's commands included.
        let after = self.device.queues.submitted()[QueueKind::Upload as usize];
        self.device
            .queues
            .submit(QueueKind::Graphics, Submission { after, ..Submission::default() })?;

        let left_in = if plan.options.taa { Vec2::ZERO } else { plan.jitter };
        let open = HostFrame {
            jitter: plan.jitter,
            clip_from_world: views::clip_shift(camera, left_in).as_dmat4()
                * clip_from_world(camera),
            is_continued: self.passes.motion.is_continued(),
            device: self.device.clone(),
            number: self.device.open_frame(),
            outcome: SharedOutcome::default(),
            is_submitted: false,
            _reader: scene.store.staging.reader(),
        };
        // SAFETY: the caller's promise.
        let recording = unsafe { Recording::adopt(&self.device, commands) };
        let replay = || self.commands.replay(&recording, self.frame_slots[0].timestamps(), |_| {});
        timed(&mut plan.stages.record, || recording.labelled("Farfield", replay));
        self.count_submitted(&plan);
        self.host_outcome = Some(open.outcome.clone());
        Ok(open)
    }

    /// Applies the outcome of the last frame, if that was a [`HostFrame`].
    pub(super) fn read_host_outcome(&mut self) -> Result<()> {
        let Some(outcome) = &self.host_outcome else { return Ok(()) };
        let &Outcome { sync_point, is_submitted } = outcome.get().ok_or(Error::FrameOpen)?;
        let slot = self.frame_slots.last_mut().expect("there are frame slots");
        slot.commands.sync_point = sync_point;
        if !is_submitted {
            self.forget_last_frame();
        }
        self.host_outcome = None;
        Ok(())
    }
}
