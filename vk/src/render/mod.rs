//! Draws a scene from a camera.
//!
//! ```text
//! CPU: fit cascades ─► select ─► spans
//! GPU: cull ─► cull units ─► shadows ─► forward ─► shadow mask ─► tone map
//! ```

mod cascades;
mod constants;
mod flight;
mod options;
mod passes;
mod pipelines;
mod resources;
mod spans;
mod units;

use std::fmt;
use std::sync::Arc;

use cascades::Cascades;
use farfield_core::select::View;
use farfield_core::{Bounds, Camera};
use farfield_jobs::Jobs;
use flight::{Flight, TIMESTAMPS};
pub use options::{FrameStats, PassTime, RenderOptions, Shadows};
use passes::{PASSES, Passes};
use pipelines::Pipelines;
pub(crate) use resources::check_size;
use resources::{Resources, TableBytes};
use spans::Spans;

use crate::error::{Error, Result};
use crate::gpu::{Device, QueueKind};
use crate::records::{BinRecord, CrowdRecord, FrameRecord, UNIT_SHADOW_MAPS, UNIT_SHADOW_MASK};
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
    spans: Spans,
    bin_table: Vec<BinRecord>,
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
        let (resources, pipelines) = equip(device, &options)?;
        Ok(Self {
            device: device.clone(),
            jobs: jobs.clone(),
            options,
            resources,
            pipelines,
            flights: (0..FRAMES_IN_FLIGHT).map(|_| Flight::new(device)).collect::<Result<_>>()?,
            spans: Spans::default(),
            bin_table: Vec::new(),
            frames: 0,
            hole_frames: 0,
            last_finished: None,
        })
    }

    /// Its options.
    pub fn options(&self) -> &RenderOptions {
        &self.options
    }

    /// Changes the options. Any change but those of the shadows' distance and drop takes longer than
    /// a frame.
    ///
    /// # Errors
    /// As for [`new`](Self::new). The options then stay as they were.
    pub fn set_options(&mut self, options: RenderOptions) -> Result<()> {
        options.check(&self.device)?;
        let RenderOptions { shadow_distance, unit_shadow_drop, .. } = options;
        if options != (RenderOptions { shadow_distance, unit_shadow_drop, ..self.options }) {
            (self.resources, self.pipelines) = equip(&self.device, &options)?;
        }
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
        let (_span, mut target) = (tracing::info_span!("render").entered(), target.into());
        if ![&scene.store.device, target.device()]
            .iter()
            .all(|other| Arc::ptr_eq(other, &self.device))
        {
            return Err(Error::DifferentGpus);
        }
        if target.is_empty() {
            return Ok(());
        }
        let frame = self.plan(scene, camera)?;
        let bytes = TableBytes::new(&frame, self.spans.parts);
        self.resources.fit(bytes, camera.viewport, &self.options)?;
        self.pipelines.prepare(target.format(), frame.crowd.unit_count > 0)?;

        let flight = &mut self.flights[0];
        flight.land(&mut self.last_finished)?;
        self.device.collect()?;
        let input_bytes = flight.write_input(&[
            bytemuck::bytes_of(&frame),
            bytemuck::cast_slice(&self.spans.records),
            bytemuck::cast_slice(&self.bin_table),
        ])?;
        target.draw(|canvas| {
            let draw_calls = self.submit(scene, &frame, bytes, canvas)?;
            self.hole_frames += u64::from(self.spans.has_hole);
            self.flights[0].pending = Some(FrameStats {
                frame: self.frames,
                draw_calls,
                instances: frame.item_count,
                upload_bytes: input_bytes + scene.upload_bytes,
                hole_frames: self.hole_frames,
                ..FrameStats::default()
            });
            self.frames += 1;
            self.flights.rotate_left(1);
            Ok(())
        })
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

    /// The CPU's share of a frame: its views, the spans that they draw, and the bins.
    fn plan(&mut self, scene: &Scene, camera: &Camera) -> Result<FrameRecord> {
        camera.check()?;
        let (streamer, to_sun) = (scene.streamer(), constants::checked_sun(&scene.environment)?);
        let bounds =
            (streamer.worlds().map(|world| (world.file().info().bounds, world.placement())))
                .map(|(bounds, placement)| bounds.transformed(placement.to_affine()))
                .chain([scene.gpu_crowd.bounds])
                .filter(|bounds| bounds.is_valid())
                .reduce(Bounds::union);
        let cascades = (bounds.filter(|_| self.options.shadows != Shadows::Off)).map(|bounds| {
            Cascades::fit(camera, bounds, to_sun.as_dvec3().normalize(), &self.options)
        });

        let casters = cascades.as_ref().and_then(Cascades::all_casters);
        let views: &[View] = match casters {
            Some(planes) => {
                &[View::camera(camera), View::shadow(camera.eye, &planes, camera.layers)]
            }
            None => &[View::camera(camera)],
        };
        self.spans.select(&self.jobs, scene, views, camera.eye)?;

        let detail = streamer.select_options().object_detail(camera);
        let shadows = match self.options.shadows {
            Shadows::Maps if cascades.is_some() => UNIT_SHADOW_MAPS as u32,
            Shadows::Screen => UNIT_SHADOW_MASK as u32,
            _ => 0,
        };
        let shadow_drop = self.options.unit_shadow_drop;
        Ok(FrameRecord {
            crowd: CrowdRecord { shadows, shadow_drop, ..scene.gpu_crowd.record(camera.eye) },
            span_count: self.spans.records.len() as u32,
            item_count: self.spans.instances.try_into().unwrap_or(u32::MAX),
            slot_count: scene.store.bins.write_table(&mut self.bin_table),
            bin_count: self.bin_table.len() as u32,
            ..constants::frame_record(camera, detail, &scene.environment, cascades.as_ref())
        })
    }

    /// Records the passes and submits them behind all uploads. Returns the number of draws.
    fn submit(
        &mut self,
        scene: &Scene,
        frame: &FrameRecord,
        bytes: TableBytes,
        canvas: &Canvas,
    ) -> Result<u32> {
        let Flight { commands, input, readback, timestamps, .. } = &mut self.flights[0];
        let (uploads, mut draw_calls) = (self.device.submitted()[QueueKind::Upload as usize], 0);
        commands.submit(uploads, canvas.semaphores, |recording| {
            let passes = Passes {
                recording,
                resources: &self.resources,
                pipelines: &self.pipelines,
                frame,
                bytes,
                bins: &scene.store.bins,
                bin_table: &self.bin_table,
                crowd: scene.gpu_crowd.view(),
                indirect_count: self.device.adapter.indirect_count,
                input,
                readback,
                canvas,
                draw_calls: 0.into(),
            };
            if let Some(pool) = timestamps {
                recording.reset_timestamps(pool, TIMESTAMPS as u32);
                recording.timestamp(pool, 0);
            }
            for (query, (_, pass)) in (1..).zip(PASSES) {
                pass(&passes);
                timestamps.iter().for_each(|pool| recording.timestamp(pool, query));
            }
            draw_calls = passes.draw_calls.get();
        })?;
        Ok(draw_calls)
    }
}

fn equip(device: &Arc<Device>, options: &RenderOptions) -> Result<(Resources, Pipelines)> {
    options.check(device)?;
    let resources = Resources::new(device, options)?;
    let pipelines = Pipelines::new(device, &resources.layout, options)?;
    Ok((resources, pipelines))
}

impl fmt::Debug for Renderer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Renderer").field("options", &self.options).finish_non_exhaustive()
    }
}
