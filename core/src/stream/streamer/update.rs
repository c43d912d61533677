//! The steps of an update, and their order.

use glam::Vec3;

use super::Streamer;
use crate::Camera;
use crate::select::SingleNodeTest;
use crate::stream::admission::Admission;
use crate::stream::demand::{DemandInput, NeededNode};
use crate::stream::mipmaps::MipmapInput;
use crate::stream::rank::{Observer, Ranked, Ranking};
use crate::stream::residency::Residency;
use crate::stream::retry::Retry;
use crate::stream::world::{ROOT, State, UpdateTime};
use crate::stream::{Read, Store, StreamError, StreamMode, StreamedWorld};

impl Streamer {
    /// Advances by `seconds`: uploads the data that has arrived, evicts the nodes that the cameras
    /// have left, and requests the nodes that they need most. Requests are ranked afresh in each
    /// update, so no priority goes stale.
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
        self.clock.number += 1;
        self.clock.seconds += f64::from(seconds);
        let (has_moved, loads) = (self.observe(cameras, seconds), self.stats().loads);

        self.residency.advance_loads(self.limited.upload_allowance(), self.clock.seconds, store);
        self.mark_needed()?;
        self.unload_unneeded(store);
        self.find_needed_mipmaps(has_moved || self.stats().loads > loads, store);
        let (evictions, stored_bytes) =
            (self.stats().evictions, self.residency.resource_table.stored_bytes);
        self.begin_loads(store);
        let has_reopened =
            self.victims.reopen_spared(&mut self.residency, &self.limited, self.clock.seconds);
        self.residency.drop_proxies(self.limited.mode, store);
        self.ask_for_reads(store);
        self.refresh_placements();

        let Residency { stats, loading, worlds, resource_table, .. } = &mut self.residency;
        stats.pending_textures += resource_table.growing_textures() as u32;
        let held: usize = worlds.values().map(|world| world.held.len()).sum();
        stats.placements = self.placements.len() as u32;
        stats.placed_objects = (worlds.values())
            .map(|it| self.placements.count_of(it.id.0) as u64 * u64::from(it.file.info().objects))
            .sum();
        (stats.loading_nodes, stats.resident_nodes) =
            (loading.len() as u32, (held - loading.len()) as u32);
        self.residency.count_bytes(store);
        self.residency.count_gaps(self.limited.mode);
        self.residency.events.publish();
        self.preloading = self.preload_is_pending();
        // A node that was evicted to make room counts as waiting or starved only once a later
        // update requests it again. So do a dropped mipmap, and the children of a node that may open
        // again.
        let stats = self.stats();
        self.stats_are_stale = has_reopened
            || stats.evictions > evictions
            || stats.asset_bytes < stored_bytes
            || stats.used_bytes > self.limited.budget_bytes;
        Ok(())
    }

    /// Records the cameras, with their velocities since the last update. The preload camera comes
    /// last. Returns whether they have changed.
    fn observe(&mut self, cameras: &[Camera], seconds: f32) -> bool {
        let before = self.observers.iter().map(|observer| &observer.camera);
        let has_changed = before.ne(cameras.iter().chain(&self.preload));
        let still = |&camera| Observer::new(camera, Vec3::ZERO);
        self.observers.truncate(cameras.len());
        self.observers.extend(cameras[self.observers.len()..].iter().map(still));
        for (observer, &camera) in self.observers.iter_mut().zip(cameras) {
            let velocity = (camera.eye - observer.camera.eye).as_vec3() / seconds;
            let velocity = if velocity.is_finite() { velocity } else { Vec3::ZERO };
            *observer = Observer::new(camera, velocity);
        }
        self.observers.extend(self.preload.iter().map(still));
        has_changed
    }

    /// Finds the mipmaps that the cameras need, if that may have changed.
    fn find_needed_mipmaps(&mut self, has_changed: bool, store: &mut dyn Store) {
        let needs_all = !self.limited.stream_mipmaps
            || self.select.full_detail
            || self.limited.mode == StreamMode::AllResident;
        self.residency.streams_mipmaps = !needs_all && store.as_mipmap_store().is_some();
        self.mipmaps.is_stale |= has_changed || self.stats_are_stale || self.demand.has_changed();
        // A loading screen must not end on needs that are out of date.
        if self.preloading {
            self.mipmaps.due = 0;
        }
        let Self { residency, demand, placements, observers, .. } = self;
        let input = MipmapInput { residency, demand, placements, observers, needs_all };
        self.mipmaps.update(self.clock.number, &input);
    }

    /// Selects all around the cameras, and notes the nodes that are open or want to be.
    fn mark_needed(&mut self) -> Result<(), StreamError> {
        self.refresh_placements();
        let input = DemandInput {
            worlds: &self.residency.worlds,
            placements: &self.placements,
            observers: &self.observers,
            select: self.select,
            mode: self.limited.mode,
        };
        self.demand.select(&self.jobs, &input)?;
        for needs in [&self.demand.opened, &self.demand.wanted] {
            for needs in needs.chunk_by(|a, b| a.world == b.world) {
                let nodes = &mut self.residency.world_mut(needs[0].world).nodes;
                for need in needs {
                    nodes.entry(need.node).and_modify(|node| {
                        (node.needed, node.needed_in) = (self.clock, Some(need.placement));
                    });
                }
            }
        }
        self.residency.worlds.values_mut().for_each(|it| it.node_mut(ROOT).needed = self.clock);
        Ok(())
    }

    /// Whether a camera is near enough for a node to open, or to stay open, in a placement.
    fn is_within_reach(&self, need: NeededNode, camera: &Camera, is_open: bool) -> bool {
        self.placement(need.placement).is_some_and(|(world, placement)| {
            let test = SingleNodeTest { camera, placement, options: &self.select };
            test.wants(&world.forest, need.node, is_open)
        })
    }

    /// Evicts the nodes that every camera has left, and abandons their loads.
    fn unload_unneeded(&mut self, store: &mut dyn Store) {
        let UpdateTime { number: update, seconds: now } = self.clock;
        let at_once = self.limited.mode == StreamMode::UnloadAtOnce;
        let delay = if at_once { 0.0 } else { f64::from(self.limited.unload_delay_seconds) };
        let delay = delay.max(self.limited.fade_out_seconds());
        for world in self.residency.worlds.values() {
            let unmarked =
                world.held.iter().rev().filter(|id| world.nodes[id].needed.number != update);
            self.unneeded.extend(unmarked.map(|&id| (world.id, id)));
        }
        let mut unneeded = std::mem::take(&mut self.unneeded);
        for (world, id) in unneeded.drain(..) {
            let node = &self.residency.worlds[&world].nodes[&id];
            let need = node.needed_in.map(|placement| NeededNode { world, node: id, placement });
            // The selector's hysteresis covers only open nodes. A camera may back away into the
            // hysteresis band before the load that it caused has finished, and that load must be
            // kept.
            let keeps =
                |by: &Observer| need.is_some_and(|it| self.is_within_reach(it, &by.camera, true));
            if self.observers.iter().any(keeps) {
                self.residency.world_mut(world).node_mut(id).needed = self.clock;
            } else if node.held_children == 0
                && (node.state == State::Loading || now - node.needed.seconds >= delay)
            {
                self.residency.unload(world, id, store);
            }
        }
        self.unneeded = unneeded;
    }

    fn begin_loads(&mut self, store: &mut dyn Store) {
        let mut weights = self.limited.weights;
        // When memory is short, the motion term would make a swaying camera swap the detail of its
        // two sides on every swing.
        if self.victims.is_under_pressure(self.clock.seconds) {
            weights.motion = 0.0;
        }
        let (jobs, placements, observers) = (&self.jobs, &self.placements, &self.observers[..]);
        let ranking = Ranking { jobs, placements, observers, select: self.select, weights };
        self.requests.clear();
        self.requests.extend(self.mipmaps.requests(&self.residency));
        let Residency { worlds, stats, resource_table, .. } = &mut self.residency;
        let roots = worlds.keys().map(|&world| Ranked::unranked(world, ROOT, None));
        let wanted = self.demand.wanted.iter().filter(|need| need.node != ROOT);
        let wanted = wanted.map(|it| Ranked::unranked(it.world, it.node, Some(it.placement)));
        self.requests.extend(roots.chain(wanted).filter(|it| {
            worlds[&it.world].nodes.get(&it.node).is_some_and(|node| node.state == State::Absent)
        }));
        ranking.rank(worlds, &mut self.requests);
        (stats.waiting_nodes, stats.pending_textures, stats.starved_textures) = (0, 0, 0);
        self.requests.retain(|request| {
            let (retry, waiting) = match request.texture_mip() {
                Some((texture, _)) => {
                    (resource_table.growth_retry(texture), &mut stats.pending_textures)
                }
                None => {
                    let retry = worlds[&request.world].failures.get(&request.node);
                    (retry.copied().unwrap_or_default(), &mut stats.waiting_nodes)
                }
            };
            let is_due = retry.is_due(self.clock.seconds);
            *waiting += u32::from(!is_due && !retry.has_given_up());
            is_due
        });
        self.requests.sort_unstable_by(Ranked::best_first);
        let (residency, victims) = (&mut self.residency, &mut self.victims);
        Admission {
            residency,
            ranking: &ranking,
            demand: &self.demand,
            mipmaps: &self.mipmaps,
            options: &self.limited,
            now: self.clock.seconds,
            store,
            victims,
        }
        .run(&self.requests);
    }

    fn ask_for_reads(&mut self, store: &dyn Store) {
        let Residency { worlds, resource_table, .. } = &mut self.residency;
        let allowance = self.limited.in_flight_allowance();
        let room = self.limited.budget_bytes.saturating_sub(store.held_bytes());
        let requests = std::iter::from_fn(|| resource_table.next_read_request(allowance, room));
        self.reads.extend(Read::merge(requests, |id| &worlds[&id].file));
    }

    fn preload_is_pending(&self) -> bool {
        let Some(observer) = self.preload.and(self.observers.last()) else { return false };
        let stats = self.stats();
        let is_missing = |&need: &NeededNode| {
            let world = &self.residency.worlds[&need.world];
            let given_up = world.failures.get(&need.node).is_some_and(Retry::has_given_up);
            !given_up
                && world.nodes.contains_key(&need.node)
                && self.is_within_reach(need, &observer.camera, false)
        };
        let misses_root = |world: &StreamedWorld| {
            !world.is_drawable()
                && world.failures.get(&ROOT).is_none_or(|retry| !retry.has_given_up())
        };
        let misses_nodes = stats.loading_nodes + stats.waiting_nodes > 0
            && (self.worlds().any(misses_root) || self.demand.wanted.iter().any(is_missing));
        // Mipmaps are not told apart by camera, so they count only until the preloading has ended.
        misses_nodes || (self.preloading && stats.pending_textures > 0)
    }
}
