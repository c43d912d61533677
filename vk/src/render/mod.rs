//! Draws a scene from a camera.
//!
//! ```text
//! CPU: choose the path ─► gather lights ─► fit shadows ─► select ─► spans
//! GPU: cull, rank lights ─► the path's passes ─► tone map
//! ```

mod blended;
mod cascades;
mod constants;
mod draws;
mod faces;
mod frame_slot;
mod host;
mod lights;
mod occlusion;
mod options;
mod overlay;
mod passes;
mod paths;
mod pick;
mod pipelines;
mod plan;
#[cfg(test)]
mod ranking_tests;
pub mod reference;
mod resources;
mod shading;
mod spans;
mod stats;
mod surfaces;
mod technique;
mod units;

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use farfield_core::Camera;
use farfield_jobs::Jobs;
use frame_slot::{FrameSlot, TIMESTAMPS};
pub use host::HostFrame;
pub use options::{Inspect, PixelLights, RenderOptions, Shadows};
pub use overlay::{Overlay, clip_from_world};
use passes::Passes;
pub use paths::Fallback;
pub use pick::{PickId, Picked};
use pipelines::{Geometry, Pipelines, Program};
use plan::{Inputs, Plan};
use reference::PosedDraws;
use resources::{Resources, TableBytes};
pub use stats::{FrameStats, PassTime};
pub(crate) use surfaces::check_size;

use crate::error::{Error, Result};
use crate::gpu::commands::Recording;
use crate::gpu::{Device, QueueKind};
use crate::scene::variant::Variant;
use crate::stages::timed;
use crate::target::{Canvas, Output};
use crate::{FRAMES_IN_FLIGHT, Gpu, Scene, Target};

/// Draws one camera's frames. It remembers what that camera saw, so give each camera its own.
pub struct Renderer {
    device: Arc<Device>,
    jobs: Jobs,
    options: RenderOptions,
    resources: Resources,
    pipelines: Pipelines,
    /// The oldest first.
    frame_slots: Vec<FrameSlot>,
    inputs: Inputs,
    frames: u64,
    hole_frames: u64,
    last_finished: Option<FrameStats>,
    /// Whether the last frame was recorded and has not been submitted.
    is_unsent: bool,
    /// Counts the frames that were lost that way: see [`Recording::epoch`].
    epoch: u64,
    /// Of the last frame, if that is in a host's command buffer.
    receipt: Option<host::Receipt>,
}

/// A frame that lacks nothing, so that recording it cannot fail.
struct Prepared<'a> {
    plan: Plan,
    bytes: TableBytes,
    input_bytes: u64,
    scene: &'a Scene,
    camera: &'a Camera,
    posed: Option<PosedDraws<'a>>,
}

impl Renderer {
    /// A renderer that selects on the threads of `jobs`.
    ///
    /// # Errors
    /// If an option is out of range, or the device fails.
    pub fn new(gpu: &Gpu, jobs: &Jobs, options: RenderOptions) -> Result<Self> {
        let device = &gpu.device;
        options.check(device)?;
        let resources = Resources::new(device)?;
        Ok(Self {
            device: device.clone(),
            jobs: jobs.clone(),
            options,
            pipelines: Pipelines::new(device, &resources.layout)?,
            resources,
            frame_slots: (0..FRAMES_IN_FLIGHT)
                .map(|_| FrameSlot::new(device))
                .collect::<Result<_>>()?,
            inputs: Inputs::default(),
            frames: 0,
            hole_frames: 0,
            last_finished: None,
            is_unsent: false,
            epoch: 0,
            receipt: None,
        })
    }

    /// Its options.
    pub fn options(&self) -> &RenderOptions {
        &self.options
    }

    /// Changes the options. The first frame with a new path or feature makes its pipelines, which
    /// takes longer than a frame. They are kept, so changing back is quick.
    ///
    /// # Errors
    /// If an option is out of range. The options then stay as they were.
    pub fn set_options(&mut self, options: RenderOptions) -> Result<()> {
        options.check(&self.device)?;
        self.options = options;
        Ok(())
    }

    /// Keeps culling and choosing detail for this camera, whichever one draws, so that its selection
    /// can be inspected from outside. Occlusion culling pauses meanwhile. `None` ends it.
    ///
    /// Give the same camera to [`Scene::update`], or its detail streams out.
    pub fn freeze_selection(&mut self, camera: Option<Camera>) {
        self.inputs.frozen = camera;
    }

    /// Starts a frame on the GPU, and returns without waiting for it unless the GPU is two behind.
    ///
    /// The picture has the size of the camera's viewport, and is stretched over the target. Nothing
    /// is drawn to a window that has no area.
    ///
    /// # Errors
    /// If the camera or the environment is degenerate, a size is beyond the device, or it fails.
    /// Also if the scene's last update could not upload, or a [`HostFrame`] of this renderer is open.
    pub fn render<'a>(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        target: impl Into<Target<'a>>,
    ) -> Result<()> {
        self.draw((scene, camera), target.into(), None, |_, _| {})
    }

    /// The newest frame that is known to have finished, which is two behind while frames flow.
    pub fn last_finished(&self) -> Option<&FrameStats> {
        self.last_finished.as_ref()
    }

    /// Waits for all frames under way, and returns the last.
    ///
    /// # Errors
    /// If the last is a [`HostFrame`] that is still open, or the device fails.
    pub fn finish(&mut self) -> Result<Option<&FrameStats>> {
        self.read_receipt()?;
        self.frame_slots
            .iter_mut()
            .try_for_each(|frame_slot| frame_slot.wait(&mut self.last_finished))?;
        Ok(self.last_finished())
    }

    /// Prepares, records and submits a frame. `last` records after its passes.
    fn draw(
        &mut self,
        (scene, camera): (&Scene, &Camera),
        mut target: Target,
        posed: Option<PosedDraws>,
        last: impl FnOnce(&Recording, &Canvas),
    ) -> Result<()> {
        let _span = tracing::info_span!("render").entered();
        if !Arc::ptr_eq(target.device(), &self.device) {
            return Err(Error::DifferentGpus);
        }
        if target.is_empty() {
            return Ok(());
        }
        let frame = self.prepare(scene, camera, target.output(), posed)?;
        target.draw(|canvas| {
            let start = Instant::now();
            let draw_calls = self.record_own(&frame, canvas, last)?;
            let uploads = self.device.submitted()[QueueKind::Upload as usize];
            self.frame_slots[0].commands.send(uploads, canvas.semaphores)?;
            self.launch(frame, draw_calls, start);
            Ok(())
        })
    }

    /// Records a frame into the first frame slot's command buffer, and returns the number of draws.
    fn record_own(
        &mut self,
        frame: &Prepared,
        canvas: &Canvas,
        last: impl FnOnce(&Recording, &Canvas),
    ) -> Result<u32> {
        self.is_unsent = true;
        self.frame_slots[0].commands.record(|recording| {
            let recording = &recording.in_epoch(self.epoch);
            let draw_calls = self.record_passes(frame, recording, canvas);
            last(recording, canvas);
            canvas.hand_over(recording);
            draw_calls
        })
    }

    /// Plans a frame, makes all that it needs, and fills the first frame slot's input.
    fn prepare<'a>(
        &mut self,
        scene: &'a Scene,
        camera: &'a Camera,
        output: Output,
        posed: Option<PosedDraws<'a>>,
    ) -> Result<Prepared<'a>> {
        if !Arc::ptr_eq(&scene.store.device, &self.device) {
            return Err(Error::DifferentGpus);
        }
        scene.store.staging.check_sent()?;
        self.read_receipt()?;
        self.epoch += u64::from(std::mem::take(&mut self.is_unsent));
        let start = Instant::now();
        let mut plan = Plan::new(scene, camera, (&self.options, &self.jobs), &mut self.inputs)?;
        plan.needs.final_depth |= output.depth.is_some();
        let bytes = TableBytes::new(&plan, self.inputs.spans.all.parts);
        self.resources.fit(&plan, bytes)?;
        self.prepare_pipelines(&plan, scene, output, posed)?;
        let (now, then) = (&mut plan.stages, scene.stages);
        now.record += start.elapsed() - (now.select - then.select) - (now.lights - then.lights);

        let (frame_slot, Inputs { spans, bins, lights, .. }) =
            (&mut self.frame_slots[0], &self.inputs);
        frame_slot.wait(&mut self.last_finished)?;
        self.device.collect()?;
        let arrays = [
            plan.frame.used_bytes(),
            bytemuck::cast_slice(&spans.all.records),
            bytemuck::cast_slice(bins),
            bytemuck::cast_slice(&lights.records),
            bytemuck::cast_slice(&lights.chunks),
        ];
        let input_bytes = timed(&mut plan.stages.upload, || frame_slot.write_input(&arrays))?;
        Ok(Prepared { plan, bytes, input_bytes, scene, camera, posed })
    }

    /// Those of the usual materials are made ahead, so that streaming one in causes no hitch. A
    /// software driver compiles at the first draw, so it would gain nothing.
    fn prepare_pipelines(
        &mut self,
        plan: &Plan,
        scene: &Scene,
        output: Output,
        posed: Option<PosedDraws>,
    ) -> Result<()> {
        let usual = Variant::usual().filter(|_| !self.device.adapter.is_software);
        let materials = posed.into_iter().flat_map(|posed| &posed.member.character.materials);
        let others = (usual.map(|variant| (Geometry::Object, variant)))
            .chain(materials.map(|material| (Geometry::PosedUnit, material.variant)))
            .flat_map(|(geometry, variant)| plan.surface_programs(geometry, variant));
        let depth = output.depth.map(|format| Program::CopyDepth(format, output.samples));
        let programs = plan.programs(scene, output).chain(others).chain(depth);
        self.pipelines.prepare(plan.needs.samples, programs)
    }

    /// Returns the number of draws.
    fn record_passes(&self, frame: &Prepared, recording: &Recording, canvas: &Canvas) -> u32 {
        let FrameSlot { input, readback, timestamps, .. } = &self.frame_slots[0];
        let passes = Passes {
            recording,
            resources: &self.resources,
            pipelines: &self.pipelines,
            plan: &frame.plan,
            scene: frame.scene,
            bytes: frame.bytes,
            bin_table: &self.inputs.bins,
            posed: frame.posed,
            input,
            readback,
            canvas,
            draw_calls: 0.into(),
        };
        if let Some(pool) = timestamps {
            recording.reset_timestamps(pool, TIMESTAMPS as u32);
            recording.timestamp(pool, 0);
        }
        for (query, (_, pass)) in (1..).zip(paths::passes_of(frame.plan.lighting.path)) {
            pass(&passes);
            timestamps.iter().for_each(|pool| recording.timestamp(pool, query));
        }
        passes.draw_calls.get()
    }

    /// Notes that the first frame slot is on its way, and makes it the last.
    fn launch(&mut self, frame: Prepared, draw_calls: u32, recording_began: Instant) {
        let Prepared { mut plan, input_bytes, scene, camera, .. } = frame;
        plan.stages.record += recording_began.elapsed();
        self.hole_frames += u64::from(self.inputs.spans.all.has_hole);
        self.frame_slots[0].pending = Some(FrameStats {
            frame: self.frames,
            path: plan.lighting.path,
            fallback: plan.fallback,
            shadowed_lights: plan.shadowed_lights,
            draw_calls,
            instances: plan.frame.item_count,
            upload_bytes: input_bytes + scene.upload_bytes,
            hole_frames: self.hole_frames,
            nodes_tested: self.inputs.spans.nodes_tested(),
            selection: self.inputs.spans.effort.plus(scene.streamer().select_effort()),
            stages: plan.stages,
            ..FrameStats::default()
        });
        self.inputs.launched(plan, camera, self.frames);
        self.frames += 1;
        self.is_unsent = false;
        self.frame_slots.rotate_left(1);
    }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Renderer").field("options", &self.options).finish_non_exhaustive()
    }
}
