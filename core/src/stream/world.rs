//! The streamer's state for one world: the root, the children of resident nodes, and their states.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use ahash::AHashMap;

use super::budget::MinimumMemory;
use super::light_reach::LightReach;
use super::resource_table::{ResidentInfo, ResourceTable, UNLISTED, damaged};
use super::retry::Retry;
use super::stored::StoredForm;
use super::{AssetKey, Store, WorldId};
use crate::file::{FileError, NodeInfo, Resource, World};
use crate::select::{Cut, Forest, IdLists};
use crate::{AssetId, NodeId, Placement, PlacementId};

pub(super) const ROOT: NodeId = NodeId(0);

/// Identifies an update of the streamer.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct UpdateTime {
    /// The number of updates up to and including this one.
    pub(super) number: u64,
    /// The sum of their time steps.
    pub(super) seconds: f64,
}

/// Whether a node's detail is in memory.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum State {
    Absent,
    Loading,
    Resident { children: Range<u32> },
}

/// A node that can be loaded: the root, or a child of a resident node.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub(super) info: NodeInfo,
    /// The node's proxy. Only the root has none.
    pub(super) proxy: Option<Proxy>,
    pub(super) parent: Option<NodeId>,
    pub(super) depth: u32,
    pub(super) state: State,
    /// The number of children that are loading or resident. A node that has any is never evicted.
    pub(super) held_children: u32,
    /// The last update in which a camera needed this node's detail.
    pub(super) needed: UpdateTime,
    /// A placement in which the detail was needed in that update.
    pub(super) needed_in: Option<PlacementId>,
    /// The time at which this resident node was forced to close, so that it fades out before it is
    /// evicted.
    pub(super) closed_at: Option<f64>,
}

/// Where a node's proxy is stored, and whether it is in memory.
#[derive(Clone, Debug)]
pub(super) struct Proxy {
    /// The parent's instance list. `index` is this proxy's position among that list's proxies.
    pub(super) list: AssetId,
    pub(super) index: u32,
    /// The parent's resources that only this proxy uses.
    pub(super) resources: Arc<[Resource]>,
    pub(super) state: ProxyState,
    /// The failed attempts to restore this proxy.
    pub(super) retry: Retry,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ProxyState {
    Kept,
    Dropped,
    Restoring,
}

impl Node {
    /// Whether no viewer can still be drawing the node's detail, given how long a fade takes.
    pub(super) fn has_faded_out(&self, now: f64, fade_seconds: f64) -> bool {
        let last_open =
            self.closed_at.map_or(self.needed.seconds, |at| at.min(self.needed.seconds));
        self.state == State::Loading || now - last_open >= fade_seconds
    }

    /// A node that is not loaded, with no parent and no proxy.
    fn absent(info: NodeInfo) -> Self {
        Self {
            info,
            proxy: None,
            parent: None,
            depth: 0,
            state: State::Absent,
            held_children: 0,
            needed: UpdateTime::default(),
            needed_in: None,
            closed_at: None,
        }
    }
}

/// What a node of a cut draws: instances of a resident
/// [`InstanceList`](crate::asset::InstanceList).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Drawn {
    /// All the objects of the list.
    Objects(AssetKey),
    /// One of the list's proxies.
    #[non_exhaustive]
    Proxy {
        /// The instance list that holds the proxy.
        list: AssetKey,
        /// The proxy's position among the list's proxies.
        index: u32,
        /// The depth of the proxy's node, which is 1 for a child of the root.
        depth: u32,
    },
    /// Nothing can be drawn. Either [`UnloadAtOnce`](super::StreamMode::UnloadAtOnce) has left a
    /// gap, or the node has been evicted since the cut was selected.
    Hole,
}

/// A world that a [`Streamer`](super::Streamer) streams.
#[derive(Debug)]
pub struct StreamedWorld {
    pub(super) id: WorldId,
    pub(super) file: World,
    pub(super) first_placement: PlacementId,
    /// Where the first placement is, or was when it was removed.
    pub(super) placement: Placement,
    pub(super) light_reach: LightReach,
    pub(super) priority_bias: f32,
    pub(super) forest: Forest,
    pub(super) nodes: AHashMap<NodeId, Node>,
    /// Whether the world has several placements.
    pub(super) is_shared: bool,
    /// The nodes that are loading or resident.
    pub(super) held: BTreeSet<NodeId>,
    /// The nodes whose proxies are not in memory.
    pub(super) dropped: BTreeSet<NodeId>,
    /// The failed attempts of each node whose last load failed.
    pub(super) failures: AHashMap<NodeId, Retry>,
}

impl StreamedWorld {
    /// Creates a world with nothing resident. The caller must then set `first_placement`.
    pub(super) fn new(id: WorldId, file: World, placement: Placement) -> Self {
        Self {
            id,
            first_placement: PlacementId::STANDALONE,
            placement,
            light_reach: LightReach::of(&file),
            priority_bias: 0.0,
            forest: Forest::unloaded(&file),
            nodes: AHashMap::from([(ROOT, Node::absent(file.root_node()))]),
            is_shared: false,
            held: BTreeSet::new(),
            dropped: BTreeSet::new(),
            failures: AHashMap::new(),
            file,
        }
    }

    /// The world's id in its streamer.
    pub fn id(&self) -> WorldId {
        self.id
    }

    /// The file that the world is streamed from.
    pub fn file(&self) -> &World {
        &self.file
    }

    /// The placement that the world was added with. A call that takes a world's id in place of a
    /// placement's acts on this placement.
    pub fn first_placement(&self) -> PlacementId {
        self.first_placement
    }

    /// Where the world's first placement is, or was when it was removed.
    pub fn placement(&self) -> &Placement {
        &self.placement
    }

    /// The world's hierarchy, with its resident nodes marked. Select a cut from it after each
    /// update.
    pub fn forest(&self) -> &Forest {
        &self.forest
    }

    /// Whether the world's coarsest level is in memory. Until then nothing of the world is drawn.
    pub fn is_drawable(&self) -> bool {
        self.is_resident(ROOT)
    }

    /// What a cut of [`forest`](Self::forest) draws: its opened nodes, then its proxies.
    ///
    /// Where a proxy has been dropped in favour of its node's detail, that detail is drawn.
    pub fn drawn(&self, cut: &Cut) -> impl Iterator<Item = Drawn> {
        self.drawn_nodes(cut.opened(), cut.proxies())
    }

    /// Like [`drawn`](Self::drawn), for a part of a cut through many placements. `lists` must
    /// belong to a placement of this world.
    pub fn drawn_of(&self, lists: IdLists<'_>) -> impl Iterator<Item = Drawn> {
        self.drawn_nodes(lists.opened.iter().copied(), lists.proxies.iter().copied())
    }

    pub(super) fn drawn_nodes(
        &self,
        opened: impl Iterator<Item = NodeId>,
        proxies: impl Iterator<Item = NodeId>,
    ) -> impl Iterator<Item = Drawn> {
        let key = |asset| AssetKey { world: self.id, asset };
        let objects_of = move |node: Option<&Node>| match node {
            Some(node @ Node { state: State::Resident { .. }, .. }) => {
                Drawn::Objects(key(node.info.instance_list()))
            }
            _ => Drawn::Hole,
        };
        let (mut closed, mut beneath) = (proxies.filter(|&id| id != ROOT), Vec::new());
        let proxies = std::iter::from_fn(move || {
            let node = self.nodes.get(&beneath.pop().or_else(|| closed.next())?);
            match node {
                Some(&Node { proxy: Some(ref proxy), depth, .. })
                    if proxy.state == ProxyState::Kept =>
                {
                    return Some(Drawn::Proxy { list: key(proxy.list), index: proxy.index, depth });
                }
                Some(Node { state: State::Resident { children }, .. }) => {
                    beneath.extend(children.clone().map(NodeId))
                }
                _ => {}
            }
            Some(objects_of(node))
        });
        opened.map(move |id| objects_of(self.nodes.get(&id))).chain(proxies)
    }

    pub(super) fn is_resident(&self, id: NodeId) -> bool {
        self.nodes.get(&id).is_some_and(|node| matches!(node.state, State::Resident { .. }))
    }

    pub(super) fn minimum_memory(&self, store: &dyn Store) -> MinimumMemory {
        let form = StoredForm::whole(store);
        let stored = self.nodes[&ROOT].info.resources().map(|resource| form.of(resource));
        let footprints = Vec::from_iter(stored.clone().filter_map(|it| it.footprint));
        MinimumMemory {
            stored_bytes: store.coarsest_bytes(&footprints),
            largest_read: stored.map(|it| it.in_flight_bytes()).fold(0, u64::max),
        }
    }

    /// Marks a node as loading. Its resources must have been acquired.
    pub(super) fn begin_load(&mut self, id: NodeId) {
        self.held.insert(id);
        self.node_mut(id).state = State::Loading;
        if let Some(parent) = self.nodes[&id].parent {
            self.node_mut(parent).held_children += 1;
        }
    }

    /// Makes a node resident, and adds its children as nodes that can be loaded. All its resources
    /// must be resident.
    pub(super) fn finish_load(
        &mut self,
        id: NodeId,
        resource_table: &ResourceTable,
    ) -> Result<(), Arc<FileError>> {
        let node = self.nodes[&id].clone();
        let mut listed: Vec<AssetId> =
            node.info.resources().filter_map(|resource| resource.asset()).collect();
        listed.sort_unstable();
        if listed.array_windows().any(|[a, b]| a == b) {
            return Err(damaged("a node lists an asset twice"));
        }
        let mut subtree = None;
        for contents in
            node.info.resources().map(|resource| resource_table.contents(self.id, resource))
        {
            if let ResidentInfo::Subtree(nodes) = contents {
                subtree = Some(nodes);
            } else if contents
                .dependencies()
                .iter()
                .any(|asset| listed.binary_search(asset).is_err())
            {
                return Err(damaged(UNLISTED));
            }
        }
        let proxies = Proxy::of_children(self.id, &node, resource_table);
        let children = self.file.children_of(&node.info, subtree);
        if proxies.len() != children.ids().len() {
            return Err(damaged("a node's proxies do not match its children"));
        }

        for (proxy, info) in proxies.into_iter().zip(children.iter()) {
            let child = Node {
                proxy: Some(proxy),
                parent: Some(id),
                depth: node.depth + 1,
                ..Node::absent(info)
            };
            self.nodes.insert(child.info.id(), child);
        }
        if let (Some(index), Some(nodes)) = (node.info.subtree(), subtree) {
            self.forest.attach(index, nodes);
        }
        self.forest.set_resident(id, true);
        self.failures.remove(&id);
        let children = children.ids();
        self.node_mut(id).state = State::Resident { children };
        Ok(())
    }

    /// Evicts a node or abandons its load, and returns the state that it had. None of its children
    /// may be loading or resident.
    pub(super) fn unload(
        &mut self,
        id: NodeId,
        resource_table: &mut ResourceTable,
        store: &mut dyn Store,
    ) -> State {
        self.held.remove(&id);
        self.node_mut(id).closed_at = None;
        let state = std::mem::replace(&mut self.node_mut(id).state, State::Absent);
        let node = self.nodes[&id].clone();
        assert_eq!(node.held_children, 0, "a resident node's parent must stay resident");
        let mut released = Vec::new();
        if let Some(parent) = node.parent {
            self.node_mut(parent).held_children -= 1;
        }
        if let State::Resident { children } = &state {
            self.forest.set_resident(id, false);
            if let Some(subtree) = node.info.subtree() {
                self.forest.detach(subtree);
            }
            for child in children.clone().map(NodeId) {
                let proxy = self.nodes.remove(&child).and_then(|child| child.proxy);
                let dropped = proxy.filter(|proxy| proxy.state == ProxyState::Dropped);
                released.extend(
                    dropped.iter().flat_map(|proxy| proxy.resources.iter().map(Resource::id)),
                );
                self.dropped.remove(&child);
            }
        }
        resource_table.release(
            self.id,
            node.info.resources().filter(|resource| !released.contains(&resource.id())),
            store,
        );
        state
    }

    /// Keeps a resident node from opening from the time `at` on, or with `None` lets it open again.
    pub(super) fn set_closed(&mut self, id: NodeId, at: Option<f64>) {
        self.node_mut(id).closed_at = at;
        self.forest.set_resident(id, at.is_none());
    }

    pub(super) fn node_mut(&mut self, id: NodeId) -> &mut Node {
        self.nodes.get_mut(&id).expect("a node is within reach while its parent is resident")
    }
}
