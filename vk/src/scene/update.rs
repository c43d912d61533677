//! A scene's update, as a graph of jobs.
//!
//! ```text
//!                     ┌─► simulate ─┬─► units ──┐
//! wait for the GPU ───┤             ▼           ├─► submit
//!                     └─► stream ─► lights ─────┘
//! ```
//!
//! Each job runs parallel loops of its own. Nothing within the graph waits for the GPU.

use std::time::{Duration, Instant};

use farfield_core::crowd::Crowd;
use farfield_core::dynamic::DynamicObjects;
use farfield_core::light::Light;
use farfield_core::{Camera, Environment, ObjectId, PlacementId};
use farfield_jobs::{Graph, JobId, Jobs};
use parking_lot::Mutex;

use super::marks::Marks;
use super::pools::PageSizes;
use super::shaders::Shaders;
use super::{Scene, SceneCollision, memory_limit, new_stamp};
use crate::error::Result;
use crate::stages::{StageTimes, timed};

/// The parts of a scene that a game may change while the scene streams: see [`Scene::update_with`].
#[derive(Debug)]
#[non_exhaustive]
pub struct SimulationState<'a> {
    /// [`Scene::crowd`].
    pub crowd: &'a mut Crowd,
    /// [`Scene::objects`].
    pub objects: &'a mut DynamicObjects,
    /// [`Scene::collision`].
    pub collision: &'a mut SceneCollision,
    /// [`Scene::lights`].
    pub lights: &'a mut Vec<Light>,
    /// [`Scene::environment`].
    pub environment: &'a mut Environment,
    /// [`Scene::shaders`].
    pub shaders: &'a mut Shaders,
    /// [`Scene::marks`].
    pub marks: &'a mut Marks,
    hiding: &'a mut Vec<HideRequest>,
}

impl SimulationState<'_> {
    /// Like [`Scene::set_hidden_in`], with effect from this update on, and on collision at once. Any
    /// error is returned by the update.
    pub fn set_hidden(&mut self, placement: PlacementId, object: ObjectId, hidden: bool) {
        self.collision.set_hidden(placement, object, hidden);
        self.hiding.push(HideRequest { placement, object, hidden });
    }
}

/// A call of [`SimulationState::set_hidden`], which is carried out after the update's jobs.
#[derive(Debug)]
struct HideRequest {
    placement: PlacementId,
    object: ObjectId,
    hidden: bool,
}

struct JobIds {
    simulate: JobId,
    stream: JobId,
    units: JobId,
    lights: JobId,
}

pub(super) struct UpdateGraph {
    graph: Graph,
    ids: JobIds,
    /// A single-threaded pool, which runs the graph when its branches are too short to be worth a
    /// second thread.
    alone: Jobs,
    /// How long the shorter branch took in the last update.
    overlap: Duration,
    hiding: Vec<HideRequest>,
}

impl UpdateGraph {
    pub(super) fn new() -> Self {
        let mut graph = Graph::new();
        let (simulate, stream) = (graph.add("simulate", &[]), graph.add("stream", &[]));
        let (units, lights) =
            (graph.add("units", &[simulate]), graph.add("lights", &[simulate, stream]));
        let (alone, overlap, hiding) = (Jobs::new(1), Duration::ZERO, Vec::new());
        Self { graph, ids: JobIds { simulate, stream, units, lights }, alone, overlap, hiding }
    }
}

impl Scene {
    /// Advances streaming and cross-fades by `seconds` for these cameras, and uploads the changes to the crowd, the
    /// dynamic objects, the lights, the marks and what is hidden. It never waits for a read.
    ///
    /// # Errors
    /// If a camera, a light, a line, the fog or the time step is degenerate, a [`HostFrame`](crate::HostFrame) of
    /// the scene is open, or the device fails.
    pub fn update(&mut self, cameras: &[Camera], seconds: f32) -> Result<()> {
        self.update_with(cameras, seconds, |_| {})
    }

    /// Like [`update`](Self::update), but also runs the game's `simulate` step as one of the
    /// update's jobs, in parallel with streaming and perhaps on another thread. The step's changes
    /// are uploaded in the same update.
    ///
    /// # Errors
    /// As for [`update`](Self::update), or if the step hid an object that does not exist. If a
    /// frame is open or the device has failed, the step may not have run.
    pub fn update_with(
        &mut self,
        cameras: &[Camera],
        seconds: f32,
        simulate: impl FnOnce(&mut SimulationState<'_>) + Send,
    ) -> Result<()> {
        self.begin_update()?;
        let (mut simulating, mut streaming, mut copying, mut lighting) = Default::default();
        let (mut streamed, mut units_sent, mut lights_sent) = (Ok(()), Ok(0), Ok(0));
        let UpdateGraph { graph, ids, alone, overlap, hiding } = &mut self.update_graph;
        hiding.clear();
        // The graph's dependencies ensure that no job ever waits for one of these locks.
        let (crowd, lights) = (Mutex::new(&mut self.crowd), Mutex::new(&mut self.lights));
        let streamer = Mutex::new(&mut self.streamer);

        let simulate = || {
            let (mut crowd, mut lights) = (crowd.lock(), lights.lock());
            let (environment, shaders) = (&mut self.environment, &mut self.shaders);
            let mut state = SimulationState {
                crowd: &mut crowd,
                objects: &mut self.objects,
                collision: &mut self.collision,
                lights: &mut lights,
                environment,
                shaders,
                marks: &mut self.marks,
                hiding,
            };
            timed(&mut simulating, || simulate(&mut state));
        };
        let stream = || {
            let streamer = &mut **streamer.lock();
            timed(&mut streaming, || {
                self.loader.collect(streamer);
                streamed = streamer.update(cameras, seconds, &mut self.store);
                self.loader.start(streamer);
            });
        };
        let copy_units = || {
            let send = || self.gpu_crowd.send_units(&mut crowd.lock(), &self.jobs);
            units_sent = timed(&mut copying, send);
        };
        let gather_lights = || {
            let (own, baked) = (lights.lock(), &mut self.baked_lights);
            lights_sent = timed(&mut lighting, || {
                let room = Light::MAX.saturating_sub(own.len());
                streamer.lock().gather_lights(cameras, room, baked)?;
                let all = own.iter().chain(baked.lights()).cloned();
                self.gpu_lights.update(all, self.probes.as_ref())
            });
        };
        let is_shared = self.jobs.threads_for(2 * *overlap) > 1;
        (graph.bind(ids.simulate, simulate))
            .bind(ids.stream, stream)
            .bind(ids.units, copy_units)
            .bind(ids.lights, gather_lights)
            .run(if is_shared { &self.jobs } else { alone });
        *overlap = Duration::min(simulating + copying, streaming + lighting);

        let start = Instant::now();
        let submitted = self.submit(units_sent);
        let select = self.streamer.selection_cost().elapsed;
        self.stages = StageTimes {
            select,
            stream: streaming.saturating_sub(select),
            crowd: simulating + copying,
            lights: lighting,
            upload: start.elapsed(),
            record: Duration::ZERO,
        };
        submitted?;
        streamed?;
        self.shaders.time += f64::from(seconds);
        let fade_seconds = self.streamer.options().cross_fade_seconds;
        if fade_seconds > 0.0 {
            self.fade_clock += f64::from((seconds / fade_seconds).min(2.0));
        }
        self.upload_bytes += lights_sent?;
        Ok(())
    }

    /// Waits until the GPU is done with the staging memory that this update will fill.
    fn begin_update(&mut self) -> Result<()> {
        self.heed_device_budget();
        let mut options = *self.streamer.options();
        options.budget_bytes = self.streamer.budget_bytes();
        let sizes = self.streamer.worlds().map(|world| world.file().info().bytes);
        let empty = PageSizes { budget_bytes: options.budget_bytes, ..PageSizes::default() };
        self.store.pools.sizes = sizes.fold(empty, |sum, bytes| PageSizes {
            mesh_bytes: sum
                .mesh_bytes
                .saturating_add(bytes.source_meshes)
                .saturating_add(bytes.proxy_meshes),
            texture_bytes: sum
                .texture_bytes
                .saturating_add(bytes.source_textures)
                .saturating_add(bytes.proxy_textures),
            ..sum
        });
        let spare_bytes = options.budget_bytes.saturating_sub(self.streamer.stats().used_bytes);
        self.gpu_crowd.wait_for_staging()?;
        self.gpu_dynamic.wait_for_staging()?;
        self.store.begin_update(options.upload_allowance(), spare_bytes)
    }

    /// Now and then, holds the budget to the memory that the device has room for.
    fn heed_device_budget(&mut self) {
        let is_due = self.updates.is_multiple_of(memory_limit::INTERVAL);
        self.updates += 1;
        let Some(device) = is_due.then(|| self.store.device.memory_budget()).flatten() else {
            return;
        };
        let (own, asked) = (self.store.page_bytes(), self.streamer.options().budget_bytes);
        let limit = memory_limit::limit(device, own, asked, self.memory_limit);
        if std::mem::replace(&mut self.memory_limit, limit) != limit {
            self.streamer.set_memory_limit(limit, &self.store);
        }
    }

    /// Submits what the jobs have staged, and uploads what depends on the results of more than one
    /// job.
    fn submit(&mut self, units_sent: Result<u64>) -> Result<()> {
        let mut hiding = std::mem::take(&mut self.update_graph.hiding);
        let changes =
            hiding.drain(..).map(|it| self.set_hidden_in(it.placement, it.object, it.hidden));
        let hidden = changes.fold(Ok(()), Result::and);
        self.update_graph.hiding = hiding;

        self.upload_bytes = self.store.end_update()?;
        self.uploads += u64::from(self.upload_bytes > 0);
        self.upload_bytes += units_sent?;
        self.upload_bytes += self.gpu_crowd.finish_update(&mut self.crowd, &mut self.store.bins)?;
        let marks =
            self.shown_marks.update(&mut self.marks, &mut self.crowd, &self.gpu_crowd, &self.jobs);
        let (bins, worlds) = (&mut self.store.bins, || self.streamer.bounds());
        self.upload_bytes +=
            self.gpu_dynamic.update(&mut self.objects, bins, worlds, &self.jobs)?;
        let hidden_bytes = self.hidden.upload(&self.store.device)?;
        if hidden_bytes > 0 {
            (self.upload_bytes, self.arrangement) = (self.upload_bytes + hidden_bytes, new_stamp());
        }
        self.upload_bytes += marks?;
        hidden
    }
}
