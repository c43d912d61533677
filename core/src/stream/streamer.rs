//! The streamer's interface, and the order of an update.

use farfield_jobs::Jobs;
use glam::{DVec3, UVec2, Vec3};

use super::admission::{Admission, Victims};
use super::budget::Floor;
use super::rank::{Observer, Ranked, Ranking};
use super::residency::Residency;
use super::world::{ROOT, State};
use super::{
    Completion, LoadFailure, Read, Store, StreamError, StreamEvent, StreamMode, StreamOptions,
    StreamStats, StreamedWorld, WorldId,
};
use crate::file::World;
use crate::select::{SelectOptions, View};
use crate::{Camera, NodeId, Placement};

/// Decides what of any number of worlds is loaded and evicted, within one budget.
///
/// Each frame: give back [completions](Self::complete), [`update`](Self::update), run the
/// [reads](Self::take_reads), and select a cut from each world's [forest](StreamedWorld::forest).
/// Every call that takes a [`Store`] must be given the same one.
#[derive(Debug)]
pub struct Streamer {
    jobs: Jobs,
    options: StreamOptions,
    select: SelectOptions,
    residency: Residency,
    worlds_added: u32,
    /// The number of updates so far, and their time in seconds.
    clock: (u64, f64),
    preload: Option<Camera>,
    preloading: bool,
    /// Whether anything has changed that the counters do not show yet.
    unseen_change: bool,
    reads: Vec<Read>,
    observers: Vec<Observer>,
    // Scratch, kept so that a steady frame allocates nothing.
    views: Vec<View>,
    requests: Vec<Ranked>,
    unneeded: Vec<(WorldId, NodeId)>,
    victims: Victims,
}

impl Streamer {
    /// A streamer with no worlds, and default options.
    pub fn new(jobs: &Jobs) -> Self {
        Self {
            jobs: jobs.clone(),
            options: StreamOptions::default(),
            select: SelectOptions::default(),
            residency: Residency::default(),
            worlds_added: 0,
            clock: (0, 0.0),
            preload: None,
            preloading: false,
            unseen_change: false,
            reads: Vec::new(),
            observers: Vec::new(),
            views: Vec::new(),
            requests: Vec::new(),
            unneeded: Vec::new(),
            victims: Victims::default(),
        }
    }

    /// Its options.
    pub fn options(&self) -> &StreamOptions {
        &self.options
    }

    /// Changes the options. After a cut of the budget, usage only falls until it fits.
    ///
    /// # Errors
    /// If an option is out of range, or the budget cannot hold the worlds' coarsest levels.
    pub fn set_options(
        &mut self,
        options: StreamOptions,
        store: &dyn Store,
    ) -> Result<(), StreamError> {
        options.check()?;
        self.floor(store).check(&options, store)?;
        (self.options, self.unseen_change) = (options, true);
        Ok(())
    }

    /// The rules of selection that it streams for. Cuts should be selected with the same.
    pub fn select_options(&self) -> &SelectOptions {
        &self.select
    }

    /// Changes the rules of selection.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn set_select_options(&mut self, select: SelectOptions) -> Result<(), StreamError> {
        select.check()?;
        (self.select, self.unseen_change) = (select, true);
        Ok(())
    }

    /// Starts to stream a world.
    ///
    /// # Errors
    /// If the placement is degenerate, or the budget cannot hold its coarsest level beside the other
    /// worlds'.
    pub fn add_world(
        &mut self,
        file: World,
        placement: Placement,
        store: &dyn Store,
    ) -> Result<WorldId, StreamError> {
        placement.check()?;
        let id = WorldId(self.worlds_added);
        let world = StreamedWorld::new(id, file, placement);
        self.floor(store).beside(world.floor(store)).check(&self.options, store)?;
        self.residency.worlds.insert(id, world);
        (self.worlds_added, self.unseen_change) = (self.worlds_added + 1, true);
        Ok(id)
    }

    /// Releases all of a world, and says whether it was there.
    pub fn remove_world(&mut self, id: WorldId, store: &mut dyn Store) -> bool {
        while let Some(&node) = self.world(id).and_then(|world| world.held.last()) {
            self.residency.unload(id, node, store);
        }
        self.unseen_change = true;
        self.residency.worlds.remove(&id).is_some()
    }

    /// Moves a world.
    ///
    /// # Errors
    /// If there is no such world, or the placement is degenerate.
    pub fn set_placement(&mut self, id: WorldId, placement: Placement) -> Result<(), StreamError> {
        placement.check()?;
        self.change_world(id)?.placement = placement;
        Ok(())
    }

    /// Adds `bias` to the priority of all a world's nodes.
    ///
    /// # Errors
    /// If there is no such world, or the bias is not finite.
    pub fn set_priority_bias(&mut self, id: WorldId, bias: f32) -> Result<(), StreamError> {
        if !bias.is_finite() {
            return Err(StreamError::OutOfRange("a world's priority bias must be finite"));
        }
        self.change_world(id)?.priority_bias = bias;
        Ok(())
    }

    /// One of its worlds.
    pub fn world(&self, id: WorldId) -> Option<&StreamedWorld> {
        self.residency.worlds.get(&id)
    }

    /// Its worlds, in the order in which they were added.
    pub fn worlds(&self) -> impl Iterator<Item = &StreamedWorld> {
        self.residency.worlds.values()
    }

    /// Also loads and keeps what this camera would need, for a teleport or a loading screen.
    ///
    /// # Errors
    /// If the camera is degenerate.
    pub fn set_preload(&mut self, camera: Option<Camera>) -> Result<(), StreamError> {
        camera.iter().try_for_each(Camera::check)?;
        (self.preload, self.preloading, self.unseen_change) = (camera, camera.is_some(), true);
        Ok(())
    }

    /// Whether the preloaded place has all the detail that it is going to get.
    pub fn is_preloaded(&self) -> bool {
        !self.preloading
    }

    /// Whether nothing more will load until a camera or an option changes.
    pub fn is_settled(&self) -> bool {
        let stats = self.stats();
        !self.unseen_change && stats.loading_nodes == 0 && stats.waiting_nodes == 0
    }

    /// Its counters.
    pub fn stats(&self) -> &StreamStats {
        &self.residency.stats
    }

    /// What the last update loaded and evicted, in order, after what removing worlds evicted before it.
    pub fn events(&self) -> &[StreamEvent] {
        self.residency.events.published()
    }

    /// The reads that updates have asked for since the last call, the most important first.
    pub fn take_reads(&mut self) -> impl Iterator<Item = Read> {
        self.reads.drain(..)
    }

    /// Gives back the result of a read, in any order.
    pub fn complete(&mut self, completion: Completion) {
        for (ticket, outcome) in completion.0 {
            self.residency.holdings.complete(ticket, outcome);
        }
    }

    /// The nodes that have been given up since the last call. Each is reported once.
    pub fn take_failures(&mut self) -> impl Iterator<Item = LoadFailure> {
        self.residency.given_up.drain(..)
    }

    /// Gives the nodes that have failed a fresh start, as when a source is back after an outage.
    pub fn retry_failures(&mut self) {
        for world in self.residency.worlds.values_mut() {
            world.failures.clear();
            world
                .nodes
                .values_mut()
                .flat_map(|node| &mut node.proxy)
                .for_each(|proxy| proxy.failures = (0, 0.0));
        }
        self.unseen_change = true;
    }

    /// Advances by `seconds`: uploads what has arrived, evicts what the cameras have left, and asks
    /// for what they need most. Requests are ranked afresh each time, so none goes stale.
    ///
    /// # Errors
    /// If a camera or the time step is degenerate.
    pub fn update(
        &mut self,
        cameras: &[Camera],
        seconds: f32,
        store: &mut dyn Store,
    ) -> Result<(), StreamError> {
        let _span = tracing::info_span!("stream").entered();
        if !(seconds >= 0.0 && seconds.is_finite()) {
            return Err(StreamError::OutOfRange("the time step must be zero or more seconds"));
        }
        cameras.iter().try_for_each(Camera::check)?;
        self.clock = (self.clock.0 + 1, self.clock.1 + f64::from(seconds));
        self.observe(cameras, seconds);

        self.residency.advance_loads(self.options.upload_allowance(), self.clock.1, store);
        self.mark_needed()?;
        self.unload_unneeded(store);
        let evictions = self.stats().evictions;
        self.begin_loads(store);
        self.residency.drop_proxies(self.options.mode, store);
        self.ask_for_reads(store);

        let held: usize = self.worlds().map(|world| world.held.len()).sum();
        let Residency { stats, loading, .. } = &mut self.residency;
        (stats.loading_nodes, stats.resident_nodes) =
            (loading.len() as u32, (held - loading.len()) as u32);
        self.residency.count_bytes(store);
        self.residency.count_gaps(self.options.mode);
        self.residency.events.publish();
        self.preloading = self.preload_is_pending();
        // What was evicted for room is not counted as waiting or starved until it is asked for again.
        let stats = self.stats();
        self.unseen_change =
            stats.evictions > evictions || stats.used_bytes > self.options.budget_bytes;
        Ok(())
    }

    fn change_world(&mut self, id: WorldId) -> Result<&mut StreamedWorld, StreamError> {
        let world = self.residency.worlds.get_mut(&id).ok_or(StreamError::UnknownWorld)?;
        self.unseen_change = true;
        Ok(world)
    }

    fn floor(&self, store: &dyn Store) -> Floor {
        self.worlds().map(|world| world.floor(store)).fold(Floor::default(), Floor::beside)
    }

    /// Takes in the cameras, with their velocities since the last update. The preload comes last.
    fn observe(&mut self, cameras: &[Camera], seconds: f32) {
        let still = |&camera| Observer { camera, velocity: Vec3::ZERO };
        self.observers.truncate(cameras.len());
        self.observers.extend(cameras[self.observers.len()..].iter().map(still));
        for (observer, &camera) in self.observers.iter_mut().zip(cameras) {
            let velocity = (camera.eye - observer.camera.eye).as_vec3() / seconds;
            let velocity = if velocity.is_finite() { velocity } else { Vec3::ZERO };
            *observer = Observer { camera, velocity };
        }
        self.observers.extend(self.preload.iter().map(still));
    }

    /// Selects each world all around the cameras, and notes the nodes that are open.
    fn mark_needed(&mut self) -> Result<(), StreamError> {
        let mut select = self.select;
        self.views.clear();
        if self.options.mode == StreamMode::AllResident {
            select.full_detail = true;
            self.views.push(View::around(&Camera::looking_at(DVec3::ZERO, DVec3::X, UVec2::ONE)));
        } else {
            self.views.extend(self.observers.iter().map(|observer| View::around(&observer.camera)));
        }
        for world in self.residency.worlds.values_mut() {
            let cut = world.selector.select(
                &self.jobs,
                &world.forest,
                &world.placement,
                &self.views,
                &select,
            )?;
            for id in cut.opened().chain(cut.wanted()).chain([ROOT]) {
                world.nodes.entry(id).and_modify(|node| node.needed = self.clock);
            }
        }
        Ok(())
    }

    /// Evicts the nodes that every camera has left, and abandons their loads.
    fn unload_unneeded(&mut self, store: &mut dyn Store) {
        let (update, now) = self.clock;
        let at_once = self.options.mode == StreamMode::UnloadAtOnce;
        let delay = if at_once { 0.0 } else { f64::from(self.options.unload_delay_seconds) };
        for world in self.residency.worlds.values() {
            let unmarked = world.held.iter().rev().filter(|id| world.nodes[id].needed.0 != update);
            self.unneeded.extend(unmarked.map(|&id| (world.id, id)));
        }
        for (world_id, id) in self.unneeded.drain(..) {
            let world = self.residency.worlds.get_mut(&world_id).expect("it was just listed");
            let node = &world.nodes[&id];
            // The selector's hysteresis covers open nodes only, and a camera may back into the band
            // before the load that it caused is in.
            if self.observers.iter().any(|observer| observer.keeps(world, node, &self.select)) {
                world.nodes.entry(id).and_modify(|node| node.needed = self.clock);
            } else if node.held_children == 0
                && (node.state == State::Loading || now - node.needed.1 >= delay)
            {
                self.residency.unload(world_id, id, store);
            }
        }
    }

    fn begin_loads(&mut self, store: &mut dyn Store) {
        let mut weights = self.options.weights;
        // Under pressure a camera that sways would trade the two sides' detail on every swing.
        if self.victims.are_sought(self.clock.1) {
            weights.motion = 0.0;
        }
        let ranking = Ranking { observers: &self.observers, select: self.select, weights };
        self.requests.clear();
        self.residency.stats.waiting_nodes = 0;
        for world in self.residency.worlds.values() {
            let wanted = world.selector.cut().wanted().filter(|&id| id != ROOT).chain([ROOT]);
            for id in wanted
                .filter(|id| world.nodes.get(id).is_some_and(|node| node.state == State::Absent))
            {
                match world.failures.get(&id) {
                    Some(&(_, retry_at)) if retry_at > self.clock.1 => {
                        self.residency.stats.waiting_nodes += u32::from(retry_at.is_finite());
                    }
                    _ => self.requests.push(ranking.rank(world, id)),
                }
            }
        }
        self.requests.sort_unstable_by(Ranked::best_first);
        let (residency, victims) = (&mut self.residency, &mut self.victims);
        Admission {
            residency,
            ranking: &ranking,
            options: &self.options,
            now: self.clock.1,
            store,
            victims,
        }
        .run(&self.requests);
    }

    fn ask_for_reads(&mut self, store: &dyn Store) {
        let Residency { worlds, holdings, .. } = &mut self.residency;
        let allowance = self.options.transit_allowance();
        let room = self.options.budget_bytes.saturating_sub(store.held_bytes());
        let tickets = std::iter::from_fn(|| holdings.next_ticket(allowance, room));
        self.reads.extend(Read::merge(tickets, |id| &worlds[&id].file));
    }

    fn preload_is_pending(&self) -> bool {
        let Some(observer) = self.preload.and(self.observers.last()) else { return false };
        let stats = self.stats();
        let lacks = |world: &StreamedWorld| {
            world.selector.cut().wanted().any(|id| {
                let given_up = world.failures.get(&id).is_some_and(|(_, at)| at.is_infinite());
                let node = world.nodes.get(&id);
                !given_up && node.is_some_and(|node| observer.wants(world, node, &self.select))
            })
        };
        stats.loading_nodes + stats.waiting_nodes > 0 && self.worlds().any(lacks)
    }
}
