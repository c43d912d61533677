//! The steps of an update, and their order.

use glam::{DVec3, UVec2, Vec3};

use super::Streamer;
use crate::Camera;
use crate::select::View;
use crate::stream::admission::Admission;
use crate::stream::rank::{Observer, Ranked, Ranking};
use crate::stream::residency::Residency;
use crate::stream::world::{ROOT, State};
use crate::stream::{Read, Store, StreamError, StreamMode, StreamedWorld};

impl Streamer {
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
