//! Tracks which nodes of all worlds are loading or resident. Loads begin, advance, fail and end
//! here.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::events::Events;
use super::rank::Ranked;
use super::resource_table::{LoadCost, ResourceTable, StoreLimit};
use super::stored::StoredForm;
use super::world::{ROOT, State, StreamedWorld};
use super::{LoadFailure, Store, StreamEvent, StreamOptions, StreamStats, WorldId};
use crate::NodeId;
use crate::file::FileError;
use crate::select::{Forest, Forests};

pub(super) type Worlds = BTreeMap<WorldId, StreamedWorld>;

impl Forests for Worlds {
    fn forest(&self, index: u32) -> &Forest {
        self[&WorldId(index)].forest()
    }
}

/// The state that an update changes.
#[derive(Debug, Default)]
pub(super) struct Residency {
    pub(super) worlds: Worlds,
    pub(super) resource_table: ResourceTable,
    /// The loads in progress, in the order in which they began. Uploads follow the same order.
    pub(super) loading: Vec<(WorldId, NodeId)>,
    pub(super) given_up: Vec<LoadFailure>,
    pub(super) events: Events,
    pub(super) stats: StreamStats,
    /// Whether the loads that begin now leave out mipmaps: the options ask for it, and the store can.
    pub(super) streams_mipmaps: bool,
}

impl Residency {
    pub(super) fn world_mut(&mut self, id: WorldId) -> &mut StreamedWorld {
        world_mut(&mut self.worlds, id)
    }

    /// The most bytes that the store may hold while leaving room for the reads in flight, and for a
    /// new read that takes `largest_read` bytes.
    pub(super) fn store_limit(&self, options: &StreamOptions, largest_read: u64) -> u64 {
        let in_flight = options.in_flight_allowance().max(self.resource_table.reserved_for_reads());
        options.budget_bytes.saturating_sub(in_flight.max(largest_read))
    }

    /// The bytes that the store would hold if it wasted no memory and every dropped proxy were
    /// restored.
    pub(super) fn packed_bytes(&self, options: &StreamOptions, store: &dyn Store) -> u64 {
        self.resource_table.stored_bytes
            + self.dropped_proxy_bytes(StoredForm::whole(store))
            + store.staging_bytes(options.upload_allowance())
    }

    /// The most bytes that the store may hold while it moves assets. It borrows the room that is
    /// kept for reads, which wait until it is given back.
    pub(super) fn moving_limit(&self, options: &StreamOptions) -> u64 {
        options.budget_bytes.saturating_sub(self.resource_table.in_flight_bytes)
    }

    /// How a node that is requested would store its textures.
    fn form(&self, request: &Ranked, store: &dyn Store) -> StoredForm {
        let whole = StoredForm::whole(store);
        if !self.streams_mipmaps || request.node == ROOT {
            return whole;
        }
        let resources = self.worlds[&request.world].nodes[&request.node].info.resources();
        whole.streamed(resources, request.pixels)
    }

    /// What it would cost to load a node or a mipmap.
    pub(super) fn cost(&self, request: &Ranked, store: &dyn Store) -> LoadCost {
        if let Some((texture, mip)) = request.texture_mip() {
            return self.resource_table.growth_cost(texture, mip);
        }
        let resources = self.worlds[&request.world].nodes[&request.node].info.resources();
        self.resource_table.cost(request.world, resources, self.form(request, store))
    }

    /// Whether a request still makes sense, after the evictions since it was made.
    pub(super) fn can_request(&self, request: &Ranked) -> bool {
        let world = &self.worlds[&request.world];
        let Some((texture, mip)) = request.texture_mip() else {
            return world.nodes.contains_key(&request.node);
        };
        world.is_resident(request.node)
            && self.resource_table.idle_mipmaps(texture).is_some_and(|it| it.first > mip)
    }

    /// Reserves the memory for a node or a mipmap, and queues its reads. Returns false if the
    /// budget has no room.
    pub(super) fn begin_load(
        &mut self,
        request: &Ranked,
        options: &StreamOptions,
        store: &mut dyn Store,
    ) -> bool {
        let (&Ranked { world, node: id, .. }, cost) = (request, self.cost(request, store));
        let limit_bytes = self.store_limit(options, cost.largest_read);
        // Dropped proxies will return to the gaps that they left in the store, so their room is
        // checked without counting the store's waste.
        if id != ROOT && self.packed_bytes(options, store) + cost.stored_bytes > limit_bytes {
            return false;
        }
        if let Some((texture, mip)) = request.texture_mip() {
            return self.resource_table.begin_growth(texture, mip, id, limit_bytes, store);
        }
        let limit =
            StoreLimit { limit_bytes, coarsest: id == ROOT, form: self.form(request, store) };
        let resources = self.worlds[&world].nodes[&id].info.resources();
        let begun = self.resource_table.acquire(world, resources, limit, store);
        if begun {
            self.world_mut(world).begin_load(id);
            self.loading.push((world, id));
        }
        begun
    }

    /// Uploads the data that has arrived, and ends the loads that are complete or have failed.
    pub(super) fn advance_loads(&mut self, mut allowance: u64, now: f64, store: &mut dyn Store) {
        self.advance_restores(&mut allowance, now, store);
        let mut next = 0;
        while let Some(&(world, id)) = self.loading.get(next) {
            match self.advance_load(world, id, &mut allowance, store) {
                Ok(false) => next += 1,
                Ok(true) => {
                    self.loading.remove(next);
                    self.stats.loads += 1;
                    self.events.push(StreamEvent::Loaded(world, id));
                }
                Err(cause) => {
                    self.loading.remove(next);
                    self.fail(LoadFailure { world, node: id, cause }, now, store);
                }
            }
        }
        let Self { resource_table, stats, given_up, .. } = self;
        resource_table.advance_growth(&mut allowance, now, store, stats, given_up);
    }

    fn advance_load(
        &mut self,
        world: WorldId,
        id: NodeId,
        allowance: &mut u64,
        store: &mut dyn Store,
    ) -> Result<bool, Arc<FileError>> {
        let world = world_mut(&mut self.worlds, world);
        let whole = self.resource_table.advance_all(
            world.id,
            world.nodes[&id].info.resources(),
            allowance,
            store,
        )?;
        if whole {
            world.finish_load(id, &self.resource_table)?;
        }
        Ok(whole)
    }

    fn fail(&mut self, failure: LoadFailure, now: f64, store: &mut dyn Store) {
        let world = world_mut(&mut self.worlds, failure.world);
        world.unload(failure.node, &mut self.resource_table, store);
        let retry = world.failures.entry(failure.node).or_default();
        retry.record_failure(now);
        self.stats.failed_loads += 1;
        if retry.has_given_up() {
            self.given_up.push(failure);
        }
    }

    /// Evicts a node or abandons its load. None of its children may be loading or resident.
    pub(super) fn unload(&mut self, world: WorldId, id: NodeId, store: &mut dyn Store) {
        if world_mut(&mut self.worlds, world).unload(id, &mut self.resource_table, store)
            == State::Loading
        {
            self.loading.retain(|&load| load != (world, id));
            self.stats.cancellations += 1;
        } else {
            self.stats.evictions += 1;
            self.events.push(StreamEvent::Evicted(world, id));
        }
    }

    /// Brings the budget's counters up to date.
    pub(super) fn count_bytes(&mut self, store: &dyn Store) {
        self.stats.used_bytes = store.held_bytes() + self.resource_table.in_flight_bytes;
        self.stats.asset_bytes = self.resource_table.stored_bytes;
        self.stats.peak_bytes = self.stats.peak_bytes.max(self.stats.used_bytes);
    }
}

fn world_mut(worlds: &mut Worlds, id: WorldId) -> &mut StreamedWorld {
    worlds.get_mut(&id).expect("a world's loads end before it is removed")
}
