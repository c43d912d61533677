//! The hierarchy that selection walks: a top block, and a block beneath each subtree's root.
//!
//! A node's *slot* counts through the top block, then through each subtree's block in turn. In a
//! world file the slot is the node's id. The caller's own nodes keep the caller's numbers.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::block::Block;
use super::mask::{GROUP, Mask};

use crate::file::{self, FileError, SubtreeNodes, World};
use crate::{Bounds, NodeId};

/// Trees of nodes, and which nodes are resident. Any number of selectors may read one forest.
pub struct Forest {
    pub(super) top: Block,
    pub(super) subtrees: Box<[Subtree]>,
    /// A copy of each subtree's first slot, packed together for a fast binary search.
    first_slots: Box<[u32]>,
    /// The subtree roots in each group of the top block.
    pub(super) subtree_roots: Vec<SubtreeRoots>,
    /// The id of the node in each slot, or `None` if ids and slots are the same.
    pub(super) ids: Option<Arc<[NodeId]>>,
    /// The inverse of `ids`.
    slots: Box<[u32]>,
    node_count: usize,
    pub(super) version: Version,
}

pub(super) struct Subtree {
    /// The slot of the subtree's root, which is in the top block.
    pub(super) root: u32,
    pub(super) first_slot: u32,
    pub(super) block: Option<Block>,
}

/// One subtree, for [`Forest::assemble`].
pub(super) struct SubtreeInput {
    /// The slot of the subtree's root, which is in the top block.
    pub(super) root: u32,
    /// The number of nodes beneath the root.
    pub(super) node_count: u32,
    /// The nodes beneath the root, or `None` if they are not loaded.
    pub(super) block: Option<Block>,
}

/// The roots of subtrees in one group of the top block.
#[derive(Clone, Copy, Default)]
pub(super) struct SubtreeRoots {
    pub(super) roots: Mask,
    /// The index of the subtree beneath the lowest of these roots. The other roots' subtrees follow
    /// it in order.
    pub(super) first_subtree: u32,
}

/// Identifies a forest and its state, so that a selector can tell whether either has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Version {
    pub(super) identity: u64,
    changes: u64,
    /// The number of changes to a root, or to a subtree that hangs directly from a root.
    pub(super) root_changes: u64,
}

/// Returns a number that is unique within this process.
pub(super) fn new_identity() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Forest {
    /// Reads the whole hierarchy of a baked world, and none of its assets. Every node is resident.
    ///
    /// This is for tools and measurements. A streamer keeps a forest of its own.
    ///
    /// # Errors
    /// If the world's source fails or is damaged.
    pub fn read(world: &World) -> Result<Self, FileError> {
        let resident = |block: &file::block::Block| Self::pack(block, true);
        let mut forest = Self::unloaded(world);
        forest.top = resident(&world.top.block);
        for (subtree, stored) in forest.subtrees.iter_mut().zip(&world.top.subtrees) {
            subtree.block = Some(resident(&world.read_subtree(stored)?));
        }
        Ok(forest.compacted())
    }

    /// Reallocates the subtrees' small arrays next to each other. Left between the packets, each
    /// would lie in a page of its own, and a walk would spend a seventh of its time on TLB misses.
    pub(super) fn compacted(mut self) -> Self {
        let blocks = self.subtrees.iter().filter_map(|subtree| subtree.block.as_ref());
        let copies =
            Vec::from_iter(blocks.map(|it| (it.summaries.clone(), it.first_child.clone())));
        for (block, copy) in self.subtrees.iter_mut().filter_map(|it| it.block.as_mut()).zip(copies)
        {
            (block.summaries, block.first_child) = copy;
        }
        self
    }

    /// The top of a world's hierarchy, with no subtree attached and nothing resident.
    pub(crate) fn unloaded(world: &World) -> Self {
        let top = &world.top;
        let subtrees = top.subtrees.iter().map(|subtree| SubtreeInput {
            root: subtree.root.0,
            node_count: subtree.node_count,
            block: None,
        });
        Self::assemble(Self::pack(&top.block, false), top.block.nodes.len(), subtrees)
    }

    /// Adds a subtree's nodes, none of them resident.
    pub(crate) fn attach(&mut self, subtree: usize, nodes: &SubtreeNodes) {
        self.subtrees[subtree].block = Some(Self::pack(&nodes.0, false));
        self.note_change(None, self.subtrees[subtree].root as usize);
        self.note_change(Some(subtree), 0);
    }

    /// Frees a subtree's nodes. Its root is no longer resident.
    pub(crate) fn detach(&mut self, subtree: usize) {
        self.subtrees[subtree].block = None;
        self.top.set_resident(self.subtrees[subtree].root as usize, false);
        self.note_change(None, self.subtrees[subtree].root as usize);
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.node_count
    }

    /// Whether there are no nodes.
    pub fn is_empty(&self) -> bool {
        self.node_count == 0
    }

    /// Sets whether a node's detail is loaded: its own objects, and the proxies of all its
    /// children. A node opens only if it wants to and is resident.
    ///
    /// # Panics
    /// If the forest has no such node.
    pub fn set_resident(&mut self, node: NodeId, resident: bool) {
        let (subtree, index) = self.locate(node);
        if self.block_mut(subtree).is_some_and(|block| block.set_resident(index, resident)) {
            self.note_change(subtree, index);
        }
    }

    /// Whether a node's detail is loaded, so that the node may open.
    ///
    /// # Panics
    /// If the forest has no such node.
    pub fn is_resident(&self, node: NodeId) -> bool {
        self.block_of(node).is_some_and(|(block, index)| block.is_resident(index))
    }

    /// The box around a node and everything beneath it, in the forest's own space.
    ///
    /// `None` if the node is in a subtree that a streamer does not hold.
    ///
    /// # Panics
    /// If the forest has no such node.
    pub fn bounds(&self, node: NodeId) -> Option<Bounds> {
        self.block_of(node).map(|(block, index)| block.bounds(index))
    }

    /// A node's children, unless they are in a subtree that a streamer does not hold.
    ///
    /// # Panics
    /// If the forest has no such node.
    pub fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        let (subtree, index) = self.locate(node);
        let beneath = self.subtrees.binary_search_by_key(&index, |subtree| subtree.root as usize);
        let (subtree, children) = match beneath.ok().filter(|_| subtree.is_none()) {
            Some(beneath) => (Some(beneath), self.block(Some(beneath)).map(|it| 0..it.root_count)),
            None => (subtree, self.block(subtree).map(|block| block.children(index))),
        };
        let first_slot = subtree.map_or(0, |subtree| self.first_slots[subtree]);
        let slots = children.unwrap_or_default().map(move |child| first_slot + child);
        slots.map(|slot| self.ids.as_ref().map_or(NodeId(slot), |ids| ids[slot as usize]))
    }

    /// The bytes of memory that the forest holds.
    pub fn memory_bytes(&self) -> usize {
        let blocks = self.subtrees.iter().filter_map(|subtree| subtree.block.as_ref());
        blocks.chain([&self.top]).map(Block::heap_bytes).sum::<usize>()
            + size_of_val(&*self.subtrees)
            + size_of_val(&*self.first_slots)
            + size_of_val(&*self.subtree_roots)
            + 2 * size_of_val(&*self.slots)
    }

    /// Joins a top block of `top_count` nodes and its subtrees into a forest.
    pub(super) fn assemble(
        top: Block,
        top_count: usize,
        subtrees: impl Iterator<Item = SubtreeInput>,
    ) -> Self {
        let mut subtree_roots = vec![SubtreeRoots::default(); top.summaries.len()];
        let mut next_slot = top_count as u32;
        let subtree = |(index, SubtreeInput { root, node_count, block })| {
            let subtree_root: &mut SubtreeRoots = &mut subtree_roots[root as usize / GROUP];
            if subtree_root.roots == 0 {
                subtree_root.first_subtree = index;
            }
            subtree_root.roots |= 1 << (root as usize % GROUP);
            next_slot += node_count;
            Subtree { root, first_slot: next_slot - node_count, block }
        };
        let subtrees: Box<[Subtree]> = (0..).zip(subtrees).map(subtree).collect();
        let first_slots = subtrees.iter().map(|subtree| subtree.first_slot).collect();
        let version = Version { identity: new_identity(), changes: 0, root_changes: 0 };
        let node_count = next_slot as usize;
        let (ids, slots) = Default::default();
        Self { top, subtrees, first_slots, subtree_roots, ids, slots, node_count, version }
    }

    /// Gives the node in each slot the id in `ids`.
    pub(super) fn numbered(self, ids: Arc<[NodeId]>) -> Self {
        let mut slots = vec![0; ids.len()].into_boxed_slice();
        (0..).zip(&*ids).for_each(|(slot, id)| slots[id.index()] = slot);
        Self { ids: Some(ids), slots, ..self }
    }

    /// The id of the node in each slot, or an empty slice if ids and slots are the same.
    #[inline(always)]
    pub(super) fn numbering(&self) -> &[NodeId] {
        self.ids.as_deref().unwrap_or_default()
    }

    /// A box around the top block, enlarged to cover the rounding errors in all blocks' boxes.
    pub(super) fn outer_bounds(&self) -> Bounds {
        let Block { origin, min, max, .. } = self.top;
        let (min, max) = if self.is_empty() { Default::default() } else { (min, max) };
        let room = 1e-5 * f64::from(min.abs().max(max.abs()).element_sum())
            + 1e-14 * origin.abs().element_sum();
        Bounds { min: origin + min.as_dvec3() - room, max: origin + max.as_dvec3() + room }
    }

    /// The block that holds a node, if it is in memory, and the node's index there.
    pub(super) fn block_of(&self, node: NodeId) -> Option<(&Block, usize)> {
        let (subtree, index) = self.locate(node);
        Some((self.block(subtree)?, index))
    }

    /// Like [`block_of`](Self::block_of), for the node in a slot.
    pub(super) fn block_at(&self, slot: u32) -> Option<(&Block, usize)> {
        self.block_of(self.numbering().get(slot as usize).copied().unwrap_or(NodeId(slot)))
    }

    fn note_change(&mut self, subtree: Option<usize>, index: usize) {
        let is_root = subtree.is_none() && index < self.top.root_count as usize;
        self.version.changes += 1;
        self.version.root_changes += u64::from(is_root);
        let version = self.version.changes as u32;
        self.block_mut(subtree).into_iter().for_each(|block| block.version = version);
    }

    fn block_mut(&mut self, subtree: Option<usize>) -> Option<&mut Block> {
        subtree.map_or(Some(&mut self.top), |subtree| self.subtrees[subtree].block.as_mut())
    }

    fn pack(block: &file::block::Block, resident: bool) -> Block {
        Block::new(block.origin, block.root_count, &block.nodes, resident)
    }

    fn block(&self, subtree: Option<usize>) -> Option<&Block> {
        subtree.map_or(Some(&self.top), |subtree| self.subtrees[subtree].block.as_ref())
    }

    /// The subtree whose block holds a node, or `None` for the top block, and the node's index in
    /// that block.
    fn locate(&self, node: NodeId) -> (Option<usize>, usize) {
        assert!(node.index() < self.node_count, "the forest has no node {node}");
        let slot = self.slots.get(node.index()).copied().unwrap_or(node.0);
        let subtree = self.first_slots.partition_point(|&first| first <= slot).checked_sub(1);
        (subtree, (slot - subtree.map_or(0, |subtree| self.first_slots[subtree])) as usize)
    }
}

impl fmt::Debug for Forest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut forest = formatter.debug_struct("Forest");
        forest.field("nodes", &self.len()).field("subtrees", &self.subtrees.len());
        forest.finish_non_exhaustive()
    }
}
