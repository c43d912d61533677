//! Draws a scene from a camera.
//!
//! ```text
//! plan ─► wait for a frame slot ─► the passes list their commands ─► compile what is missing ─► record ─► submit
//! ```
//!
//! `passes.rs` has the function that lists the passes of a frame.

mod ahead;
mod checks;
mod host;
mod overlay;
mod passes;
mod paths;
mod pick;
mod plan;
#[cfg(test)]
mod ranking_tests;
#[cfg(feature = "reference")]
pub mod reference;
mod slot;
mod stats;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ahead::CompileAhead;
use ash::vk;
use farfield_core::Camera;
use farfield_jobs::Jobs;
pub use host::HostFrame;
pub use overlay::{Overlay, clip_from_world};
use passes::Passes;
pub use paths::Fallback;
use plan::{HostRequest, Plan, Planner};
use slot::FrameSlot;
pub use stats::{FrameStats, PassTime};

use crate::FRAMES_IN_FLIGHT;
use crate::error::{Error, Result};
use crate::gpu::command_list::CommandList;
use crate::gpu::{Device, Gpu, QueueKind};
use crate::options::RenderOptions;
use crate::passes::frame::Frame;
use crate::passes::records::{FrameRecord, TotalsRecord};
use crate::passes::resources::PassBuffer;
use crate::scene::Scene;
use crate::stages::timed;
use crate::target::{OutputImages, Target};

/// Draws one camera's frames. It remembers what that camera saw, so give each camera its own.
pub struct Renderer {
    device: Arc<Device>,
    options: RenderOptions,
    planner: Planner,
    passes: Passes,
    ahead: CompileAhead,
    constants: PassBuffer,
    totals: PassBuffer,
    commands: CommandList,
    /// The least recently used slot comes first, and the next frame takes it.
    frame_slots: Vec<FrameSlot>,
    frames: u64,
    hole_frames: u64,
    last_finished: Option<FrameStats>,
    /// The outcome of the last frame, if that was recorded into a host's command buffer.
    host_outcome: Option<host::SharedOutcome>,
}

/// A function that lists a frame's passes, as [`Passes::list`] does.
trait ListPasses: FnOnce(&mut Passes, &mut Frame, &Planner, &OutputImages) -> Result<()> {}
impl<F: FnOnce(&mut Passes, &mut Frame, &Planner, &OutputImages) -> Result<()>> ListPasses for F {}

impl Renderer {
    /// A renderer that selects and compiles pipelines on the threads of `jobs`.
    ///
    /// # Errors
    /// If an option is out of range, or the device fails.
    pub fn new(gpu: &Gpu, jobs: &Jobs, options: RenderOptions) -> Result<Self> {
        let device = &gpu.device;
        options.check(device)?;
        Ok(Self {
            device: device.clone(),
            options,
            planner: Planner::new(jobs),
            passes: Passes::default(),
            ahead: CompileAhead::new(jobs),
            constants: PassBuffer::default(),
            totals: PassBuffer::default(),
            commands: CommandList::new(device)?,
            frame_slots: (0..FRAMES_IN_FLIGHT)
                .map(|_| FrameSlot::new(device))
                .collect::<Result<_>>()?,
            frames: 0,
            hole_frames: 0,
            last_finished: None,
            host_outcome: None,
        })
    }

    /// The current options.
    pub fn options(&self) -> &RenderOptions {
        &self.options
    }

    /// Changes the options. The first frame with a new path or feature waits for any pipelines that
    /// were not [compiled ahead](RenderOptions::compile_ahead). They are kept, so changing back is
    /// quick.
    ///
    /// # Errors
    /// If an option is out of range. The options then stay as they were.
    pub fn set_options(&mut self, options: RenderOptions) -> Result<()> {
        options.check(&self.device)?;
        self.options = options;
        Ok(())
    }

    /// Finishes the pipelines that the frames so far have begun to
    /// [compile ahead](RenderOptions::compile_ahead), on all threads. A loading screen can call it
    /// after a first frame of the scene.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn finish_compiling(&self) -> Result<()> {
        self.ahead.compiler.finish()
    }

    /// Makes culling and level of detail follow this camera, whichever camera draws, so that its
    /// selection can be inspected from outside. Occlusion culling is off meanwhile. `None` ends the
    /// freeze.
    ///
    /// Give the same camera to [`Scene::update`], or the detail that it sees will be unloaded.
    pub fn freeze_selection(&mut self, camera: Option<Camera>) {
        self.planner.frozen = camera;
    }

    /// Makes the next frame forget those before it: its motion vectors are zero, and
    /// [temporal anti-aliasing](RenderOptions::taa) starts afresh. Call it when the camera cuts to
    /// another view.
    ///
    /// That happens by itself after a frame that failed once it was planned, was abandoned, drew
    /// another scene, or needed no motion vectors.
    pub fn reset_history(&mut self) {
        self.passes.motion.forget();
    }

    /// Starts a frame on the GPU, and returns without waiting for it unless the GPU is two frames
    /// behind.
    ///
    /// The picture has the size of the camera's viewport, and is stretched over the target. Nothing
    /// is drawn to a window that has no area.
    ///
    /// # Errors
    /// If the camera or the environment is degenerate, a size exceeds the device's limits, or the
    /// device fails. Also if the scene's last update could not upload, or a [`HostFrame`] of this
    /// renderer is open.
    pub fn render<'a>(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        target: impl Into<Target<'a>>,
    ) -> Result<()> {
        self.draw(scene, camera, target.into(), Passes::list, |_| {})
    }

    /// The statistics of the newest frame that is known to have finished. While frames are rendered
    /// continuously, that is two frames ago.
    pub fn last_finished(&self) -> Option<&FrameStats> {
        self.last_finished.as_ref()
    }

    /// Waits for all frames in flight, and returns the statistics of the last one.
    ///
    /// # Errors
    /// If the last frame is a [`HostFrame`] that is still open, or the device fails.
    pub fn finish(&mut self) -> Result<Option<&FrameStats>> {
        self.read_host_outcome()?;
        self.frame_slots
            .iter_mut()
            .try_for_each(|frame_slot| frame_slot.wait(&mut self.last_finished))?;
        Ok(self.last_finished())
    }

    /// Plans, lists, records and submits a frame. `callback` is called wherever the passes listed a
    /// [`CommandList::callback`].
    fn draw(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        mut target: Target,
        passes: impl ListPasses,
        callback: impl FnMut(vk::CommandBuffer),
    ) -> Result<()> {
        let _span = tracing::info_span!("render").entered();
        if !Arc::ptr_eq(target.device(), &self.device) {
            return Err(Error::DifferentGpus);
        }
        if target.is_empty() {
            return Ok(());
        }
        let mut plan = self.plan(scene, camera, HostRequest::default())?;
        target.draw(|output| {
            self.list(&mut plan, output, passes)?;
            let slot = &mut self.frame_slots[0];
            timed(&mut plan.stages.record, || {
                slot.record(&self.commands, callback)?;
                let uploads = self.device.queues.submitted()[QueueKind::Upload as usize];
                slot.commands.send(uploads, output.semaphores)
            })?;
            self.count_submitted(&plan);
            Ok(())
        })
    }

    /// Plans a frame, and then waits until its frame slot is free.
    fn plan<'a>(
        &mut self,
        scene: &'a Scene,
        camera: &'a Camera,
        request: HostRequest,
    ) -> Result<Plan<'a>> {
        if !Arc::ptr_eq(&scene.store.device, &self.device) {
            return Err(Error::DifferentGpus);
        }
        scene.store.check_sent()?;
        self.read_host_outcome()?;
        self.planner.request = request;
        let plan = self.planner.plan(self.frames, scene, camera, &self.options)?;
        self.passes.picking.plan(self.frames, &mut self.planner.constants);
        self.frame_slots[0].wait(&mut self.last_finished)?;
        self.device.collect_garbage()?;
        Ok(plan)
    }

    /// Fills the command list and compiles its pipelines. After that, recording the frame cannot fail.
    fn list(
        &mut self,
        plan: &mut Plan,
        output: &OutputImages,
        passes: impl ListPasses,
    ) -> Result<()> {
        let (start, device, slot) = (Instant::now(), &self.device, &mut self.frame_slots[0]);
        self.commands.reset();
        slot.uploads.reset();
        let mut frame = Frame {
            device,
            number: self.frames,
            is_dry_run: false,
            scene: plan.scene,
            camera: plan.camera,
            options: &plan.options,
            lighting: plan.lighting,
            constants: &self.planner.constants,
            constants_buffer: self.constants.fit::<FrameRecord>(&self.commands, "Frame", 1)?,
            totals: self.totals.fit::<TotalsRecord>(&self.commands, "Totals", 1)?,
            commands: &mut self.commands,
            uploads: &mut slot.uploads,
            upload_time: Duration::ZERO,
        };
        frame.upload(frame.constants_buffer, self.planner.constants.used_bytes())?;
        frame.commands.clear_first(frame.totals, size_of::<TotalsRecord>() as u64);
        passes(&mut self.passes, &mut frame, &self.planner, output)?;
        frame.commands.end_pass();
        frame.commands.read_back(frame.totals, &slot.readback);
        output.prepare_for_final_access(frame.commands);

        let upload_time = frame.upload_time;
        slot.fit_timestamps(&self.commands)?;
        self.commands.compile_missing(&self.planner.jobs)?;
        if self.options.compile_ahead.unwrap_or(!device.adapter.is_software) {
            self.ahead.update(plan, &self.planner, &self.options, output);
        }
        plan.stages.upload += upload_time;
        plan.stages.record += start.elapsed() - upload_time;
        Ok(())
    }

    /// Stores the statistics of the frame that was just submitted from the first slot, and moves
    /// that slot to the end.
    fn count_submitted(&mut self, plan: &Plan) {
        let (spans, slot) = (&self.planner.spans, &mut self.frame_slots[0]);
        self.hole_frames += u64::from(spans.all.has_hole);
        slot.pending = Some(FrameStats {
            frame: self.frames,
            path: plan.lighting.path,
            fallback: plan.fallback,
            shadowed_lights: plan.shadowed_lights,
            draw_calls: self.commands.draw_calls,
            max_indirect_commands: self.commands.max_indirect_commands,
            awaited_pipelines: self.commands.missing_count(),
            instances: self.planner.constants.cut_instance_count,
            kept_cascades: self.planner.constants.kept_cascades.count_ones(),
            upload_bytes: slot.uploads.filled + plan.scene.upload_bytes,
            hole_frames: self.hole_frames,
            nodes_tested: spans.nodes_tested(),
            selection: spans.selection_cost.plus(plan.scene.streamer().selection_cost()),
            stages: plan.stages,
            ..FrameStats::default()
        });
        self.frames += 1;
        self.commands.is_submitted = true;
        self.frame_slots.rotate_left(1);
    }

    /// Undoes [`count_submitted`](Self::count_submitted) for a frame whose commands will never run.
    fn forget_last_frame(&mut self) -> Option<FrameStats> {
        (self.frames, self.commands.is_submitted) = (self.frames - 1, false);
        self.frame_slots.last_mut()?.pending.take()
    }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Renderer").field("options", &self.options).finish_non_exhaustive()
    }
}
