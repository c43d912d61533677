//! Tracks which nodes of all worlds are loading or resident. Loads begin, advance, fail and end
//! here.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::events::Events;
use super::resource_table::{ResourceTable, StoreLimit};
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
            + self.dropped_proxy_bytes()
            + store.staging_bytes(options.upload_allowance())
    }

    /// Reserves a node's memory and queues its reads. Returns false if the budget has no room.
    pub(super) fn begin_load(
        &mut self,
        world: WorldId,
        id: NodeId,
        options: &StreamOptions,
        store: &mut dyn Store,
    ) -> bool {
        let node = &self.worlds[&world].nodes[&id];
        let cost = self.resource_table.cost(world, node.info.resources());
        let limit_bytes = self.store_limit(options, cost.largest_read);
        let limit = StoreLimit { limit_bytes, coarsest: id == ROOT };
        // Dropped proxies will return to the gaps that they left in the store, so their room is
        // checked without counting the store's waste.
        let begun = (id == ROOT
            || self.packed_bytes(options, store) + cost.stored_bytes <= limit_bytes)
            && self.resource_table.acquire(world, node.info.resources(), limit, store);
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
        self.stats.peak_bytes = self.stats.peak_bytes.max(self.stats.used_bytes);
    }
}

fn world_mut(worlds: &mut Worlds, id: WorldId) -> &mut StreamedWorld {
    worlds.get_mut(&id).expect("a world's loads end before it is removed")
}
