//! Worlds, a crowd and lights, in GPU memory.

pub(crate) mod bins;
mod hidden;
pub(crate) mod layout;
pub(crate) mod pools;
pub(crate) mod staging;
mod store;
pub(crate) mod variant;

use std::fmt;

use farfield_core::crowd::Crowd;
use farfield_core::file::World;
use farfield_core::light::{Light, ProbeGrid};
use farfield_core::select::SelectOptions;
use farfield_core::stream::{LoadFailure, Loader, StreamError, StreamOptions, Streamer, WorldId};
use farfield_core::{Camera, Environment, ObjectId, Placement};
use farfield_jobs::Jobs;
use hidden::HiddenObjects;
use pools::PageSizes;
pub(crate) use store::GpuStore;

use crate::Gpu;
use crate::crowd::GpuCrowd;
use crate::error::{Error, Result};
use crate::lights::SceneLights;

/// Everything that can be drawn: any number of placed worlds under one budget, a crowd and lights.
///
/// Call [`update`](Self::update) once a frame with all cameras, then render with each, on any
/// threads.
pub struct Scene {
    /// The sun, the sky and the haze.
    pub environment: Environment,
    /// The units. Each update uploads what has changed, and frames show them as they were then.
    /// The game [advances](Crowd::advance) their clock.
    pub crowd: Crowd,
    /// The lights beside the sun and the worlds' own. Frames show them as they were at the last update.
    pub lights: Vec<Light>,
    /// Ambient light in place of the sky's, likewise.
    pub probes: Option<ProbeGrid>,
    pub(crate) gpu_crowd: GpuCrowd,
    pub(crate) gpu_lights: SceneLights,
    pub(crate) hidden: HiddenObjects,
    streamer: Streamer,
    loader: Loader,
    pub(crate) store: GpuStore,
    pub(crate) upload_bytes: u64,
}

impl Scene {
    /// An empty scene, whose reads run on the background threads of `jobs`.
    ///
    /// # Errors
    /// If the device fails.
    pub fn new(gpu: &Gpu, jobs: &Jobs) -> Result<Self> {
        Ok(Self {
            environment: Environment::default(),
            crowd: Crowd::new(),
            lights: Vec::new(),
            probes: None,
            gpu_crowd: GpuCrowd::new(&gpu.device)?,
            gpu_lights: SceneLights::new(&gpu.device)?,
            hidden: HiddenObjects::default(),
            streamer: Streamer::new(jobs),
            loader: Loader::new(jobs),
            store: GpuStore::new(&gpu.device)?,
            upload_bytes: 0,
        })
    }

    /// Its worlds, options and counters, and whether loading is done.
    pub fn streamer(&self) -> &Streamer {
        &self.streamer
    }

    /// Starts to stream a world.
    ///
    /// # Errors
    /// If the placement is degenerate, or the budget cannot hold its coarsest level beside the other
    /// worlds'.
    pub fn add_world(&mut self, world: World, placement: Placement) -> Result<WorldId> {
        Ok(self.streamer.add_world(world, placement, &self.store)?)
    }

    /// Removes a world, and says whether it was there. Its memory comes free within two updates.
    pub fn remove_world(&mut self, world: WorldId) -> bool {
        self.hidden.remove(world);
        self.streamer.remove_world(world, &mut self.store)
    }

    /// Hides an object or shows it again, from the next update on: at every distance, in shadows
    /// and from picks, whether or not it is in memory.
    ///
    /// # Errors
    /// If the scene has no such world, or that has no such object.
    pub fn set_hidden(&mut self, world: WorldId, object: ObjectId, hidden: bool) -> Result<()> {
        let streamed = self.streamer.world(world).ok_or(StreamError::UnknownWorld)?;
        let objects = streamed.file().info().objects;
        if object.0 >= objects {
            return Err(Error::UnknownObject(object));
        }
        self.hidden.set((world, objects), object, hidden);
        Ok(())
    }

    /// Whether an object has been [hidden](Self::set_hidden).
    pub fn is_hidden(&self, world: WorldId, object: ObjectId) -> bool {
        self.hidden.contains(world, object)
    }

    /// Moves a world.
    ///
    /// # Errors
    /// If the scene has no such world, or the placement is degenerate.
    pub fn set_placement(&mut self, world: WorldId, placement: Placement) -> Result<()> {
        Ok(self.streamer.set_placement(world, placement)?)
    }

    /// Adds `bias` to the streaming priority of all of a world.
    ///
    /// # Errors
    /// If the scene has no such world, or the bias is not finite.
    pub fn set_priority_bias(&mut self, world: WorldId, bias: f32) -> Result<()> {
        Ok(self.streamer.set_priority_bias(world, bias)?)
    }

    /// Changes how the scene streams.
    ///
    /// # Errors
    /// If an option is out of range, or the budget cannot hold the worlds' coarsest levels.
    pub fn set_stream_options(&mut self, options: StreamOptions) -> Result<()> {
        Ok(self.streamer.set_options(options, &self.store)?)
    }

    /// Changes how much detail is streamed and drawn.
    ///
    /// # Errors
    /// If an option is out of range.
    pub fn set_select_options(&mut self, options: SelectOptions) -> Result<()> {
        Ok(self.streamer.set_select_options(options)?)
    }

    /// Also loads and keeps what this camera would need: see [`Streamer::is_preloaded`].
    ///
    /// # Errors
    /// If the camera is degenerate.
    pub fn set_preload(&mut self, camera: Option<Camera>) -> Result<()> {
        Ok(self.streamer.set_preload(camera)?)
    }

    /// The nodes that could not be loaded, each reported once. Their proxies stay.
    pub fn take_failures(&mut self) -> impl Iterator<Item = LoadFailure> {
        self.streamer.take_failures()
    }

    /// Gives the nodes that have failed a fresh start.
    pub fn retry_failures(&mut self) {
        self.streamer.retry_failures();
    }

    /// Advances streaming by `seconds` for these cameras, and uploads the changes to the crowd, the
    /// lights and what is hidden. It never waits for a read.
    ///
    /// # Errors
    /// If a camera, a light or the time step is degenerate, a [`HostFrame`](crate::HostFrame) of the
    /// scene is open, or the device fails.
    pub fn update(&mut self, cameras: &[Camera], seconds: f32) -> Result<()> {
        let options = *self.streamer.options();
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
        self.store.begin_update(options.upload_allowance(), spare_bytes)?;

        self.loader.collect(&mut self.streamer);
        let streamed = self.streamer.update(cameras, seconds, &mut self.store);
        self.loader.start(&mut self.streamer);
        self.upload_bytes = self.store.end_update()?;
        self.upload_bytes += self.gpu_crowd.update(&mut self.crowd, &mut self.store.bins)?;
        self.upload_bytes += self.hidden.upload(&self.store.device)?;
        streamed?;
        let baked = self.streamer.worlds().flat_map(|world| {
            let placement = world.placement();
            world.file().lights().iter().map(move |light| light.placed(placement))
        });
        let lights = self.lights.iter().cloned().chain(baked);
        self.upload_bytes += self.gpu_lights.update(lights, self.probes.as_ref())?;
        Ok(())
    }

    /// Blocks until the reads under way have finished. Called before each update, it makes a run
    /// independent of the disk's speed, so that it repeats exactly.
    pub fn wait_for_reads(&mut self) {
        self.loader.wait(&mut self.streamer);
    }

    /// Blocks until these cameras have all the detail that they are going to get.
    ///
    /// # Errors
    /// As for [`update`](Self::update).
    pub fn settle(&mut self, cameras: &[Camera]) -> Result<()> {
        // The clock must run, or a failed load would never be retried.
        const STEP_SECONDS: f32 = 0.1;
        loop {
            self.wait_for_reads();
            self.update(cameras, STEP_SECONDS)?;
            if self.streamer.is_settled() {
                return Ok(());
            }
        }
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Scene")
            .field("stats", self.streamer.stats())
            .finish_non_exhaustive()
    }
}
