//! Worlds, a crowd and lights, in GPU memory.

pub(crate) mod bins;
mod collision;
pub(crate) mod crowd;
pub(crate) mod dynamic;
mod hidden;
mod layout;
mod lights;
pub(crate) mod marks;
mod memory_limit;
mod moves;
pub(crate) mod part_counts;
mod pools;
mod record_table;
pub(crate) mod records;
pub(crate) mod shaders;
mod staging;
mod store;
mod terrain_layers;
mod update;
pub(crate) mod variant;

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

pub use collision::SceneCollision;
use crowd::GpuCrowd;
use dynamic::GpuDynamic;
use farfield_core::crowd::Crowd;
use farfield_core::dynamic::DynamicObjects;
use farfield_core::file::World;
use farfield_core::light::{Light, ProbeGrid};
use farfield_core::select::SelectOptions;
use farfield_core::stream::{
    BakedLights, LoadFailure, Loader, StreamError, StreamOptions, Streamer, WorldId,
};
use farfield_core::{Camera, Environment, ObjectId, Placement, PlacementId};
use farfield_jobs::Jobs;
use hidden::HiddenObjects;
use lights::SceneLights;
use marks::{Marks, ShownMarks};
use shaders::Shaders;
pub(crate) use store::GpuStore;
pub use update::SimulationState;
use update::UpdateGraph;

use crate::error::Result;
use crate::gpu::Gpu;
use crate::gpu::name::Name;
use crate::gpu::resources::{Resource, Resources, find_in};
use crate::stages::StageTimes;

/// Everything that can be drawn: placements of worlds under one budget, dynamic objects, a crowd and
/// lights.
///
/// Call [`update`](Self::update) once a frame with all cameras, then render with each, on any
/// threads.
pub struct Scene {
    /// The sun, the sky and the haze.
    pub environment: Environment,
    /// The units. Each update uploads what has changed, and frames show them as they were then.
    /// The game [advances](Crowd::advance) their clock.
    pub crowd: Crowd,
    /// The dynamic objects and their models. Each update uploads what has changed, and frames show
    /// them as they were then.
    pub objects: DynamicObjects,
    /// What rays hit and walkers stand on: the worlds that were [made to
    /// collide](Self::set_collision), and the game's bodies. It sees changes at once, with no update.
    pub collision: SceneCollision,
    /// The lights other than the sun and the worlds' baked lights. Frames show them as they were at
    /// the last update.
    pub lights: Vec<Light>,
    /// Light probes, whose ambient light replaces the sky's. Frames show them as they were at the
    /// last update.
    pub probes: Option<ProbeGrid>,
    /// The game's own shaders, for materials and for passes.
    pub shaders: Shaders,
    /// Tells the scene from all others.
    pub(crate) id: u64,
    /// Lines, decals, bars, icons and fog of war. Frames show them as they were at the last update.
    pub marks: Marks,
    pub(crate) shown_marks: ShownMarks,
    pub(crate) gpu_crowd: GpuCrowd,
    pub(crate) gpu_dynamic: GpuDynamic,
    pub(crate) gpu_lights: SceneLights,
    pub(crate) hidden: HiddenObjects,
    streamer: Streamer,
    loader: Loader,
    pub(crate) store: GpuStore,
    baked_lights: BakedLights,
    jobs: Jobs,
    update_graph: UpdateGraph,
    /// The number of updates since the streaming options were set.
    updates: u64,
    /// What the device has room for, if that is less than the budget.
    memory_limit: Option<u64>,
    /// The number of bytes that the last update uploaded.
    pub(crate) upload_bytes: u64,
    pub(crate) stages: StageTimes,
    /// The time, counted in lengths of a cross-fade.
    pub(crate) fade_clock: f64,
    /// A stamp of when a placement last came, went or moved, or an object was hidden or shown.
    pub(crate) arrangement: u64,
    /// The number of updates that have uploaded meshes or textures.
    pub(crate) uploads: u64,
}

/// A number that is greater than any before it, in any scene.
fn new_stamp() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Scene {
    /// An empty scene, which updates on the threads of `jobs` and reads on its background threads.
    ///
    /// # Errors
    /// If the device fails.
    pub fn new(gpu: &Gpu, jobs: &Jobs) -> Result<Self> {
        Ok(Self {
            environment: Environment::default(),
            crowd: Crowd::new(),
            objects: DynamicObjects::new(),
            lights: Vec::new(),
            probes: None,
            shaders: Shaders::new(&gpu.device),
            id: new_stamp(),
            marks: Marks::default(),
            shown_marks: ShownMarks::new(&gpu.device)?,
            gpu_crowd: GpuCrowd::new(&gpu.device),
            gpu_dynamic: GpuDynamic::new(&gpu.device),
            gpu_lights: SceneLights::new(&gpu.device)?,
            hidden: HiddenObjects::default(),
            collision: SceneCollision::new(),
            streamer: Streamer::new(jobs),
            loader: Loader::new(jobs),
            store: GpuStore::new(&gpu.device)?,
            baked_lights: BakedLights::default(),
            jobs: jobs.clone(),
            update_graph: UpdateGraph::new(),
            updates: 0,
            memory_limit: None,
            upload_bytes: 0,
            stages: StageTimes::default(),
            fade_clock: 0.0,
            arrangement: new_stamp(),
            uploads: 0,
        })
    }

    /// The streamer, which has the scene's worlds, options and counters, and says whether loading
    /// is done.
    pub fn streamer(&self) -> &Streamer {
        &self.streamer
    }

    /// Starts to stream a world, with its first placement. The world shares no memory with other
    /// worlds, even those of the same file. To share memory, use
    /// [`add_placement`](Self::add_placement).
    ///
    /// # Errors
    /// If the placement is degenerate, or the budget cannot hold the coarsest levels of this world
    /// and the others together.
    pub fn add_world(&mut self, world: World, placement: Placement) -> Result<WorldId> {
        self.arrangement = new_stamp();
        Ok(self.streamer.add_world(world, placement, &self.store)?)
    }

    /// Removes a world with its placements, and returns whether it existed. Its memory is freed
    /// within two updates.
    pub fn remove_world(&mut self, world: WorldId) -> bool {
        self.arrangement = new_stamp();
        let was_there = self.streamer.remove_world(world, &mut self.store);
        self.hidden.retain(|placement| self.streamer.placement(placement).is_some());
        self.remove_collision(world);
        was_there
    }

    /// Places a world once more. The new placement shares the world's index, meshes and textures,
    /// and their cost in the budget. It has its own detail, hidden objects and picks.
    ///
    /// # Errors
    /// If the scene has no such world, the placement is degenerate, or there are
    /// [too many](PlacementId::MAX).
    pub fn add_placement(&mut self, world: WorldId, placement: Placement) -> Result<PlacementId> {
        self.arrangement = new_stamp();
        let id = self.streamer.add_placement(world, placement)?;
        self.place_collision(id);
        Ok(id)
    }

    /// Moves a placement.
    ///
    /// # Errors
    /// If the placement has been removed, or `to` is degenerate.
    pub fn move_placement(&mut self, placement: PlacementId, to: Placement) -> Result<()> {
        self.arrangement = new_stamp();
        self.streamer.move_placement(placement, to)?;
        self.place_collision(placement);
        Ok(())
    }

    /// Removes a placement, and returns whether it existed. Its world stays in the scene.
    pub fn remove_placement(&mut self, placement: PlacementId) -> bool {
        self.arrangement = new_stamp();
        self.hidden.remove(placement);
        let was_there = self.streamer.remove_placement(placement);
        self.place_collision(placement);
        was_there
    }

    /// [Hides](Self::set_hidden_in) an object in a world's first placement, or shows it again.
    ///
    /// # Errors
    /// If the scene has no such world or placement, or the world has no such object.
    pub fn set_hidden(&mut self, world: WorldId, object: ObjectId, hidden: bool) -> Result<()> {
        let world = self.streamer.world(world).ok_or(StreamError::UnknownWorld)?;
        self.set_hidden_in(world.first_placement(), object, hidden)
    }

    /// Hides an object in one placement or shows it again, from the next update on. A hidden object
    /// is left out at every distance, and from shadows and picks, whether or not it is in memory.
    ///
    /// # Errors
    /// If the scene has no such placement, or its world has no such object.
    pub fn set_hidden_in(
        &mut self,
        placement: PlacementId,
        object: ObjectId,
        hidden: bool,
    ) -> Result<()> {
        let objects = self.placement_of(placement, object)?.0.file().info().objects;
        if self.is_hidden_in(placement, object) != hidden {
            self.hidden.toggle(placement, object, objects);
            self.collision.set_hidden(placement, object, hidden);
        }
        Ok(())
    }

    /// Whether an object has been [hidden](Self::set_hidden) in a world's first placement.
    pub fn is_hidden(&self, world: WorldId, object: ObjectId) -> bool {
        self.streamer.world(world).is_some_and(|it| self.is_hidden_in(it.first_placement(), object))
    }

    /// Whether an object has been [hidden](Self::set_hidden_in) in a placement.
    pub fn is_hidden_in(&self, placement: PlacementId, object: ObjectId) -> bool {
        self.hidden.contains(placement, object)
    }

    /// Moves a world's first placement.
    ///
    /// # Errors
    /// If the scene has no such world, its first placement has been removed, or `placement` is
    /// degenerate.
    pub fn set_placement(&mut self, world: WorldId, placement: Placement) -> Result<()> {
        self.arrangement = new_stamp();
        self.streamer.set_placement(world, placement)?;
        self.place_collision(self.streamer.world(world).expect("it has moved").first_placement());
        Ok(())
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
        self.streamer.set_options(options, &self.store)?;
        // A higher budget may be more than the device has room for.
        self.updates = 0;
        Ok(())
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

    /// Takes the failures of nodes that could not be loaded. Each is reported once, and its proxy
    /// is still drawn.
    pub fn take_failures(&mut self) -> impl Iterator<Item = LoadFailure> {
        self.streamer.take_failures()
    }

    /// Makes the nodes that failed to load eligible for loading again.
    pub fn retry_failures(&mut self) {
        self.streamer.retry_failures();
    }

    /// Blocks until the reads under way have finished. Called before each update, it makes a run
    /// independent of the disk's speed, so that it repeats exactly.
    pub fn wait_for_reads(&mut self) {
        self.loader.wait(&mut self.streamer);
    }

    /// Makes each renderer's next frame end its [cross-fades](StreamOptions::cross_fade_seconds)
    /// and start none. Call it when the camera cuts to another view.
    pub fn finish_fades(&mut self) {
        self.fade_clock += 2.0;
    }

    /// Blocks until these cameras have all the detail that they are going to get, and
    /// [finishes the fades](Self::finish_fades) to it.
    ///
    /// # Errors
    /// As for [`update`](Self::update).
    pub fn settle(&mut self, cameras: &[Camera]) -> Result<()> {
        // The clock must run, or a failed load would never be retried.
        const STEP_SECONDS: f32 = 0.1;
        let (time, lines) = (self.shaders.time, self.marks.lines.clone());
        loop {
            self.wait_for_reads();
            self.marks.lines.clone_from(&lines);
            self.update(cameras, STEP_SECONDS)?;
            self.shaders.time = time;
            if self.streamer.is_settled() {
                self.finish_fades();
                return Ok(());
            }
        }
    }
}

/// What shaders can bind by name. Meshes and materials are reached through addresses and bins.
impl Resources for Scene {
    fn find(&self, name: Name) -> Option<Resource<'_>> {
        find_in(&[&self.gpu_crowd, &self.gpu_lights, &self.shown_marks], name)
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
