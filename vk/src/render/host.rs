//! Frames that are recorded into a host's command buffer, and that the host submits.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use ash::vk;
use farfield_core::Camera;

use super::{FrameStats, Renderer};
use crate::error::{Error, Result};
use crate::gpu::commands::Recording;
use crate::gpu::{Batch, Device, QueueKind, SyncPoint};
use crate::{HostTarget, Scene};

/// Once a frame is closed: when it will have finished, and whether it is known to run.
pub(super) type Receipt = Arc<OnceLock<(SyncPoint, bool)>>;

/// A frame in a host's command buffer. It is *open* until it is [`submitted`](Self::submitted) or dropped.
///
/// While it is open, its scene refuses to update and its renderer to draw, and nothing that is
/// dropped is destroyed. Dropping it gives the frame up: it reports nothing, and its command buffer
/// must not be submitted afterwards.
#[must_use = "call `submitted` once the command buffer is"]
pub struct HostFrame {
    device: Arc<Device>,
    number: u64,
    receipt: Receipt,
    runs: bool,
    _reader: Arc<()>,
}

impl HostFrame {
    /// Says that the command buffer has been submitted. Farfield then finds out by itself when it
    /// has finished.
    ///
    /// # Safety
    /// The submission must have succeeded.
    pub unsafe fn submitted(mut self) {
        self.runs = true;
    }
}

impl Drop for HostFrame {
    fn drop(&mut self) {
        // One that is given up is waited for too, since a panic may come right after its submission.
        self.receipt.get_or_init(|| (self.device.close_frame(self.number), self.runs));
    }
}

impl fmt::Debug for HostFrame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("HostFrame").finish_non_exhaustive()
    }
}

impl Renderer {
    /// Records a frame into a host's command buffer, and leaves its picture in the host's attachments.
    ///
    /// It records the barriers on both sides, so the host can go straight on to draw over the
    /// picture. Layouts stay as they are. Bound pipelines, descriptor sets, the index buffer, push
    /// constants and dynamic state do not. Like [`render`](Self::render), it waits if the GPU is two
    /// frames behind.
    ///
    /// # Errors
    /// As for [`render`](Self::render), or if the target's formats will not do. Nothing has been
    /// recorded then.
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
        let canvas = target.canvas(&self.device)?;
        let frame = self.prepare(scene, camera, canvas.output, None)?;
        // A wait holds back all that is submitted to its queue later, the host's commands included.
        let after = self.device.submitted()[QueueKind::Upload as usize];
        self.device.submit(QueueKind::Graphics, Batch { after, ..Batch::default() })?;

        let start = Instant::now();
        self.is_unsent = true;
        let open = HostFrame {
            device: self.device.clone(),
            number: self.device.open_frame(),
            receipt: Receipt::default(),
            runs: false,
            _reader: scene.store.staging.reader(),
        };
        // SAFETY: the caller's promise.
        let recording = unsafe { Recording::adopt(&self.device, commands) }.in_epoch(self.epoch);
        let draw_calls = self.record_passes(&frame, &recording, &canvas);
        canvas.hand_over(&recording);
        self.launch(frame, draw_calls, start);
        self.receipt = Some(open.receipt.clone());
        Ok(open)
    }

    /// Takes in what became of the last frame, if it was a host's.
    pub(super) fn read_receipt(&mut self) -> Result<()> {
        let Some(receipt) = &self.receipt else { return Ok(()) };
        let &(sync_point, runs) = receipt.get().ok_or(Error::FrameOpen)?;
        self.frame_slots.last_mut().expect("there are frame slots").commands.sync_point =
            sync_point;
        if !runs {
            self.take_back_last();
        }
        self.receipt = None;
        Ok(())
    }

    /// Forgets the last frame, whose commands will never run.
    pub(super) fn take_back_last(&mut self) -> Option<FrameStats> {
        (self.frames, self.is_unsent) = (self.frames - 1, true);
        self.inputs.picks.take_back(self.frames);
        self.frame_slots.last_mut()?.pending.take()
    }
}
