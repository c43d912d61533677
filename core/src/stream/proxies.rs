//! Drops proxies from memory and reloads them, for [`StreamMode::UnloadAtOnce`].
//!
//! ```text
//! Kept ─► Dropped ─► Restoring ─► Kept
//! ```
//!
//! A dropped proxy's bytes stay set aside in the budget, so there is room to close its node again.
//! The coarsest level is never dropped. Nor are the proxies of a world with several placements,
//! since a node that is open in one placement may be closed in another.

use ahash::AHashMap;

use super::residency::Residency;
use super::resource_table::{ResidentInfo, ResourceTable, StoreLimit};
use super::retry::Retry;
use super::stored::StoredForm;
use super::world::{Node, Proxy, ProxyState, State, StreamedWorld};
use super::{LoadFailure, Store, StreamMode, StreamOptions, WorldId};
use crate::{AssetId, NodeId};

impl Proxy {
    /// The proxies of a node's children. All the node's resources must be resident.
    pub(super) fn of_children(
        world: WorldId,
        node: &Node,
        resource_table: &ResourceTable,
    ) -> Vec<Self> {
        let dependencies = |resource| resource_table.contents(world, resource).dependencies();
        let mut use_counts = AHashMap::<AssetId, u32>::new();
        node.info
            .resources()
            .flat_map(dependencies)
            .for_each(|&asset| *use_counts.entry(asset).or_default() += 1);
        let resources: AHashMap<_, _> = node
            .info
            .resources()
            .filter_map(|resource| Some((resource.asset()?, resource)))
            .collect();
        let list = node.info.instance_list();
        let ResidentInfo::Asset { unshared_proxies, .. } =
            resource_table.contents(world, resources[&list])
        else {
            unreachable!("an instance list is an asset")
        };
        let own_resources = |mesh: AssetId| {
            let textures =
                dependencies(resources[&mesh]).iter().filter(|texture| use_counts[*texture] == 1);
            textures.chain([&mesh]).map(|asset| resources[asset]).collect()
        };
        let proxy = |(index, mesh): (u32, &Option<AssetId>)| Self {
            list,
            index,
            resources: mesh
                .filter(|_| node.parent.is_some())
                .map(own_resources)
                .unwrap_or_default(),
            state: ProxyState::Kept,
            retry: Retry::default(),
        };
        (0..).zip(unshared_proxies).map(proxy).collect()
    }

    fn bytes(&self, form: StoredForm) -> u64 {
        self.resources.iter().map(|&resource| form.of(resource).bytes()).sum()
    }
}

impl StreamedWorld {
    fn drops_proxies(&self, mode: StreamMode) -> bool {
        mode == StreamMode::UnloadAtOnce && !self.is_shared
    }

    /// Whether the proxies of open nodes are in memory too.
    pub(super) fn has_all_proxies(&self, mode: StreamMode) -> bool {
        !self.drops_proxies(mode) && self.dropped.is_empty()
    }

    /// Whether a node's proxy should be in memory.
    fn needs_proxy(&self, node: &Node, mode: StreamMode) -> bool {
        !self.drops_proxies(mode) || node.state == State::Absent
    }

    fn proxy_mut(&mut self, id: NodeId) -> &mut Proxy {
        self.node_mut(id).proxy.as_mut().expect("only the root has no proxy")
    }

    /// The nodes whose proxies are dropped or being restored.
    fn without_proxies(&self) -> impl Iterator<Item = (NodeId, &Node, &Proxy)> {
        self.dropped
            .iter()
            .filter_map(|id| Some((*id, &self.nodes[id], self.nodes[id].proxy.as_ref()?)))
    }
}

impl Residency {
    /// Drops the proxies of the nodes that are loading or resident, if the mode asks for that.
    pub(super) fn drop_proxies(&mut self, mode: StreamMode, store: &mut dyn Store) {
        for world in self.worlds.values_mut().filter(|world| world.drops_proxies(mode)) {
            for id in &world.held {
                let Some(proxy) = world.nodes.get_mut(id).and_then(|node| node.proxy.as_mut())
                else {
                    continue;
                };
                if proxy.state != ProxyState::Dropped && !proxy.resources.is_empty() {
                    proxy.state = ProxyState::Dropped;
                    self.resource_table.release(world.id, proxy.resources.iter().copied(), store);
                    world.dropped.insert(*id);
                }
            }
        }
    }

    /// The bytes of all dropped proxies, for which the budget keeps room.
    pub(super) fn dropped_proxy_bytes(&self, form: StoredForm) -> u64 {
        let missing = self.worlds.values().flat_map(StreamedWorld::without_proxies);
        missing
            .filter(|(.., proxy)| proxy.state == ProxyState::Dropped)
            .map(|(.., proxy)| proxy.bytes(form))
            .sum()
    }

    /// Finds a dropped proxy that is needed again and is not waiting for a retry.
    pub(super) fn next_to_restore(&self, mode: StreamMode, now: f64) -> Option<(WorldId, NodeId)> {
        self.worlds.values().find_map(|world| {
            let (id, ..) = world.without_proxies().find(|(_, node, proxy)| {
                proxy.state == ProxyState::Dropped
                    && world.needs_proxy(node, mode)
                    && proxy.retry.is_due(now)
            })?;
            Some((world.id, id))
        })
    }

    /// Reserves a dropped proxy's memory and queues its reads. Returns false if the budget has no
    /// room.
    pub(super) fn begin_restore(
        &mut self,
        world: WorldId,
        id: NodeId,
        options: &StreamOptions,
        store: &mut dyn Store,
    ) -> bool {
        let resources = self.world_mut(world).proxy_mut(id).resources.clone();
        let form = StoredForm::whole(store);
        let cost = self.resource_table.cost(world, resources.iter().copied(), form);
        let limit = StoreLimit {
            limit_bytes: self.store_limit(options, cost.largest_read),
            coarsest: false,
            form,
        };
        let begun = self.resource_table.acquire(world, resources.iter().copied(), limit, store);
        if begun {
            self.world_mut(world).proxy_mut(id).state = ProxyState::Restoring;
        }
        begun
    }

    /// Uploads the data that has arrived for the proxies that are being restored.
    pub(super) fn advance_restores(
        &mut self,
        allowance: &mut u64,
        now: f64,
        store: &mut dyn Store,
    ) {
        for world in self.worlds.values_mut() {
            world.dropped.retain(|&node| {
                let proxy = world.nodes.get_mut(&node).and_then(|node| node.proxy.as_mut());
                let Some(proxy) = proxy.filter(|proxy| proxy.state == ProxyState::Restoring) else {
                    return true;
                };
                match self.resource_table.advance_all(
                    world.id,
                    proxy.resources.iter().copied(),
                    allowance,
                    store,
                ) {
                    Ok(false) => {}
                    Ok(true) => (proxy.state, proxy.retry) = (ProxyState::Kept, Retry::default()),
                    Err(cause) => {
                        self.resource_table.release(
                            world.id,
                            proxy.resources.iter().copied(),
                            store,
                        );
                        proxy.state = ProxyState::Dropped;
                        proxy.retry.record_failure(now);
                        self.stats.failed_loads += 1;
                        let given_up = proxy.retry.has_given_up();
                        self.given_up.extend(given_up.then_some(LoadFailure {
                            world: world.id,
                            node,
                            cause,
                        }));
                    }
                }
                proxy.state != ProxyState::Kept
            });
        }
    }

    /// Counts the nodes that have nothing to draw, and adds the proxies that are yet to be restored
    /// to the count of waiting nodes.
    pub(super) fn count_gaps(&mut self, mode: StreamMode) {
        self.stats.gap_nodes = 0;
        for world in self.worlds.values() {
            for (_, node, proxy) in world.without_proxies() {
                self.stats.gap_nodes += u32::from(!matches!(node.state, State::Resident { .. }));
                self.stats.waiting_nodes +=
                    u32::from(world.needs_proxy(node, mode) && !proxy.retry.has_given_up());
            }
        }
    }
}
