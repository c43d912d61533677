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
mod flight;
mod lights;
mod occlusion;
mod options;
mod passes;
mod paths;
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

use ash::vk;
use farfield_core::Camera;
use farfield_jobs::Jobs;
use flight::{Flight, TIMESTAMPS};
pub use options::{Inspect, PixelLights, RenderOptions, Shadows};
use passes::Passes;
pub use paths::Fallback;
use pipelines::{Geometry, Pipelines};
use plan::{Inputs, Plan};
use reference::PosedDraws;
use resources::{Resources, TableBytes};
pub use stats::{FrameStats, PassTime};
pub(crate) use surfaces::check_size;

use crate::error::{Error, Result};
use crate::gpu::{Device, QueueKind};
use crate::scene::variant::Variant;
use crate::target::Canvas;
use crate::{FRAMES_IN_FLIGHT, Gpu, Scene, Target};

/// Draws one camera's frames. It remembers what that camera saw, so give each camera its own.
pub struct Renderer {
    device: Arc<Device>,
    jobs: Jobs,
    options: RenderOptions,
    resources: Resources,
    pipelines: Pipelines,
    /// The oldest first.
    flights: Vec<Flight>,
    inputs: Inputs,
    frames: u64,
    hole_frames: u64,
    last_finished: Option<FrameStats>,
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
            flights: (0..FRAMES_IN_FLIGHT).map(|_| Flight::new(device)).collect::<Result<_>>()?,
            inputs: Inputs::default(),
            frames: 0,
            hole_frames: 0,
            last_finished: None,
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

    /// Starts a frame on the GPU, and returns without waiting for it unless the GPU is two behind.
    ///
    /// The picture has the size of the camera's viewport, and is stretched over the target. Nothing
    /// is drawn to a window that has no area.
    ///
    /// # Errors
    /// If the camera or the environment is degenerate, a size is beyond the device, or it fails.
    pub fn render<'a>(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        target: impl Into<Target<'a>>,
    ) -> Result<()> {
        self.draw(scene, camera, target.into(), None)
    }

    /// The newest frame that is known to have finished, which is two behind while frames flow.
    pub fn last_finished(&self) -> Option<&FrameStats> {
        self.last_finished.as_ref()
    }

    /// Waits for all frames under way, and returns the last.
    ///
    /// # Errors
    /// If the device fails.
    pub fn finish(&mut self) -> Result<Option<&FrameStats>> {
        self.flights.iter_mut().try_for_each(|flight| flight.land(&mut self.last_finished))?;
        Ok(self.last_finished())
    }

    fn draw(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        mut target: Target,
        posed: Option<PosedDraws>,
    ) -> Result<()> {
        let _span = tracing::info_span!("render").entered();
        if ![&scene.store.device, target.device()].iter().all(|it| Arc::ptr_eq(it, &self.device)) {
            return Err(Error::DifferentGpus);
        }
        if target.is_empty() {
            return Ok(());
        }
        let plan = Plan::new(scene, camera, (&self.options, &self.jobs), &mut self.inputs)?;
        let bytes = TableBytes::new(&plan, self.inputs.spans.parts);
        self.resources.fit(&plan, bytes)?;
        self.prepare_pipelines(&plan, scene, target.format(), posed)?;

        let (flight, Inputs { spans, bins, lights, .. }) = (&mut self.flights[0], &self.inputs);
        flight.land(&mut self.last_finished)?;
        self.device.collect()?;
        let input_bytes = flight.write_input(&[
            plan.frame.used_bytes(),
            bytemuck::cast_slice(&spans.records),
            bytemuck::cast_slice(bins),
            bytemuck::cast_slice(&lights.records),
            bytemuck::cast_slice(&lights.chunks),
        ])?;
        target.draw(|canvas| {
            let draw_calls = self.submit(scene, (&plan, bytes), canvas, posed)?;
            self.hole_frames += u64::from(self.inputs.spans.has_hole);
            self.flights[0].pending = Some(FrameStats {
                frame: self.frames,
                path: plan.lighting.path,
                fallback: plan.fallback,
                shadowed_lights: plan.shadowed_lights,
                draw_calls,
                instances: plan.frame.item_count,
                upload_bytes: input_bytes + scene.upload_bytes,
                hole_frames: self.hole_frames,
                ..FrameStats::default()
            });
            self.inputs.pyramid =
                self.options.occlusion.then(|| occlusion::PyramidView::new(&plan.frame, camera));
            self.frames += 1;
            self.flights.rotate_left(1);
            Ok(())
        })
    }

    /// Those of the usual materials are made ahead, so that streaming one in causes no hitch. A
    /// software driver compiles at the first draw, so it would gain nothing.
    fn prepare_pipelines(
        &mut self,
        plan: &Plan,
        scene: &Scene,
        format: vk::Format,
        posed: Option<PosedDraws>,
    ) -> Result<()> {
        let usual = Variant::usual().filter(|_| !self.device.adapter.is_software);
        let skins = posed.into_iter().flat_map(|posed| &posed.member.character.skins);
        let others = (usual.map(|variant| (Geometry::Object, variant)))
            .chain(skins.map(|skin| (Geometry::PosedUnit, skin.variant)))
            .flat_map(|(geometry, variant)| plan.surface_programs(geometry, variant));
        self.pipelines.prepare(plan.needs.samples, plan.programs(scene, format).chain(others))
    }

    /// Records the passes and submits them behind all uploads. Returns the number of draws.
    fn submit(
        &mut self,
        scene: &Scene,
        (plan, bytes): (&Plan, TableBytes),
        canvas: &Canvas,
        posed: Option<PosedDraws>,
    ) -> Result<u32> {
        let Flight { commands, input, readback, timestamps, .. } = &mut self.flights[0];
        let (uploads, mut draw_calls) = (self.device.submitted()[QueueKind::Upload as usize], 0);
        commands.submit(uploads, canvas.semaphores, |recording| {
            let passes = Passes {
                recording,
                resources: &self.resources,
                pipelines: &self.pipelines,
                plan,
                scene,
                bytes,
                bin_table: &self.inputs.bins,
                posed,
                input,
                readback,
                canvas,
                draw_calls: 0.into(),
            };
            if let Some(pool) = timestamps {
                recording.reset_timestamps(pool, TIMESTAMPS as u32);
                recording.timestamp(pool, 0);
            }
            for (query, (_, pass)) in (1..).zip(paths::passes_of(plan.lighting.path)) {
                pass(&passes);
                timestamps.iter().for_each(|pool| recording.timestamp(pool, query));
            }
            draw_calls = passes.draw_calls.get();
        })?;
        Ok(draw_calls)
    }
}

impl fmt::Debug for Renderer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Renderer").field("options", &self.options).finish_non_exhaustive()
    }
}
