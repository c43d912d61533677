//! Builds a forest from the caller's own nodes.

use std::ops::RangeInclusive;

use glam::DVec3;

use super::block::Block;
use super::forest::SubtreeInput;
use super::rounding::{is_box, record_of, rounded_up};
use super::{Forest, Object, SelectError};
use crate::file::MAX_NODES;
use crate::file::block::NodeRecord;
use crate::{Bounds, NodeId};

/// The largest branches whose number of descendants is in this range get blocks of their own, which
/// are the units of parallel work. Smaller branches would leave vectors half empty, so they stay in
/// the top block.
const SUBTREE_NODES: RangeInclusive<u32> = 128..=2048;

/// A node of the caller's hierarchy, for [`Forest::new`].
///
/// [`Forest::new`] merges the bounds, object lengths and layers of each node into its ancestors, so
/// a node need only state its own.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// The node's parent, or `None` for a root.
    pub parent: Option<NodeId>,
    /// The box around the node's proxy and its objects. For a node with children, it may be
    /// [`Bounds::EMPTY`].
    pub bounds: Bounds,
    /// The geometric error of the node's proxy, in metres. Infinity means that the node has no
    /// proxy and always wants to open.
    pub error: f32,
    /// The largest error of the second LODs of the node's objects, in metres, for the bottom-up
    /// policy. For an object without a second LOD, use the node's `error`, or the object's size if
    /// that is less.
    pub object_error: f32,
    /// The longest side of the node's largest object, in metres, for the bottom-up policy.
    pub object_size: f32,
    /// One bit for each layer in which the node has something.
    pub layers: u32,
}

impl Node {
    /// A node in the first layer.
    pub fn new(parent: Option<NodeId>, bounds: Bounds, error: f32) -> Self {
        Self { parent, bounds, error, object_error: 0.0, object_size: 0.0, layers: 1 }
    }

    /// Grows the node's bounds, lengths and layers to cover an object that the node shows when it
    /// is open.
    pub fn include(&mut self, object: &Object) {
        let object_size = rounded_up(object.bounds.size()).max_element();
        let second_lod = object.lod_errors().iter().copied().find(|&error| error > 0.0);
        let object_error = second_lod.unwrap_or(self.error.min(object_size));
        let Object { bounds, layers, .. } = *object;
        self.merge(&Self { bounds, object_error, object_size, layers, ..*self });
    }

    fn validation_error(&self, node_count: usize, is_leaf: bool) -> Option<&'static str> {
        let lengths = [self.error, self.object_error, self.object_size];
        if self.parent.is_some_and(|parent| parent.index() >= node_count) {
            Some("its parent does not exist")
        } else if !is_box(self.bounds) && (is_leaf || self.bounds != Bounds::EMPTY) {
            Some("its bounds are empty, not numbers, or beyond 1e18 m")
        } else if !lengths.iter().all(|&length| length >= 0.0) {
            Some("an error or size is negative or not a number")
        } else {
            None
        }
    }

    fn merge(&mut self, child: &Self) {
        self.bounds = self.bounds.union(child.bounds);
        self.object_error = self.object_error.max(child.object_error);
        self.object_size = self.object_size.max(child.object_size);
        self.layers |= child.layers;
    }
}

impl Forest {
    /// Builds a forest in which `nodes[n]` is `NodeId(n)`, and every node is resident.
    ///
    /// Nodes may come in any order. Selection is fastest when siblings that are near in the slice
    /// are near in space.
    ///
    /// # Errors
    /// If a node has invalid numbers or a parent that does not exist, or its ancestors form a
    /// cycle.
    pub fn new(nodes: &[Node]) -> Result<Self, SelectError> {
        let tree = Tree::new(nodes)?;
        let is_subtree = |node| tree.is_subtree(node);
        let (top, top_ids) = tree.block(None, |node| !is_subtree(node));
        let mut ids = top_ids.clone();
        let subtree = |(slot, &root): (u32, &NodeId)| {
            let (block, beneath) = tree.block(Some(root), |_| true);
            ids.extend(&beneath);
            SubtreeInput { root: slot, node_count: beneath.len() as u32, block: Some(block) }
        };
        let subtrees = (0..).zip(&top_ids).filter(|&(_, &node)| is_subtree(node)).map(subtree);
        Ok(Self::assemble(top, top_ids.len(), subtrees).numbered(ids.into()).compacted())
    }
}

/// The caller's nodes after validation, each with the bounds, lengths and layers of its descendants
/// merged in.
struct Tree {
    nodes: Vec<Node>,
    descendants: Vec<u32>,
    /// All nodes sorted by parent, with the roots first. `sibling_starts` holds the index at which
    /// each run of siblings starts.
    by_parent: Vec<NodeId>,
    sibling_starts: Vec<u32>,
}

impl Tree {
    fn new(nodes: &[Node]) -> Result<Self, SelectError> {
        if nodes.len() > MAX_NODES {
            return Err(SelectError::TooManyNodes);
        }
        let ids = || (0..nodes.len() as u32).map(NodeId);
        let parent = |id: &NodeId| nodes[id.index()].parent;
        let mut by_parent: Vec<NodeId> = ids().collect();
        by_parent.sort_by_key(parent);
        let mut next = 0;
        let mut family_end = |of| {
            next += by_parent[next..].iter().take_while(|id| parent(id) == of).count();
            next as u32
        };
        let ends = [None].into_iter().chain(ids().map(Some)).map(&mut family_end);
        let sibling_starts = [0].into_iter().chain(ends).collect();
        let descendants = vec![0; nodes.len()];
        let mut tree = Self { nodes: nodes.to_vec(), descendants, by_parent, sibling_starts };

        for (id, node) in ids().zip(nodes) {
            if let Some(message) =
                node.validation_error(nodes.len(), tree.children(Some(id)).is_empty())
            {
                return Err(SelectError::Node(id, message));
            }
        }
        let mut is_rooted = vec![false; nodes.len()];
        for id in tree.level_order(None, |_| true).into_iter().rev() {
            is_rooted[id.index()] = true;
            let node = tree.nodes[id.index()];
            if let Some(parent) = node.parent {
                tree.nodes[parent.index()].merge(&node);
                tree.descendants[parent.index()] += tree.descendants[id.index()] + 1;
            }
        }
        match ids().find(|id| !is_rooted[id.index()]) {
            Some(id) => Err(SelectError::Node(id, "its ancestors form a cycle")),
            None => Ok(tree),
        }
    }

    fn children(&self, parent: Option<NodeId>) -> &[NodeId] {
        let family = parent.map_or(0, |parent| parent.index() + 1);
        &self.by_parent
            [self.sibling_starts[family] as usize..self.sibling_starts[family + 1] as usize]
    }

    /// Whether a node's descendants get a block of their own, provided that no ancestor's do. A
    /// branch above the size range gets one too if all its children are too small for their own.
    fn is_subtree(&self, node: NodeId) -> bool {
        let size = |node: &NodeId| self.descendants[node.index()];
        let is_small = |node: &NodeId| size(node) < *SUBTREE_NODES.start();
        SUBTREE_NODES.contains(&size(&node))
            || !is_small(&node) && self.children(Some(node)).iter().all(is_small)
    }

    /// Lists the descendants of `parent` in level order. A node's children are listed only if
    /// `descend` is true for that node.
    fn level_order(&self, parent: Option<NodeId>, descend: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
        let mut order = self.children(parent).to_vec();
        let mut next = 0;
        while let Some(&node) = order.get(next) {
            if descend(node) {
                order.extend(self.children(Some(node)));
            }
            next += 1;
        }
        order
    }

    /// Builds a block from the nodes that `level_order` lists, and returns it with their ids.
    fn block(
        &self,
        parent: Option<NodeId>,
        descend: impl Fn(NodeId) -> bool,
    ) -> (Block, Vec<NodeId>) {
        let roots = self.children(parent);
        let bounds = roots.iter().map(|root| self.nodes[root.index()].bounds).reduce(Bounds::union);
        let origin = bounds.map_or(DVec3::ZERO, Bounds::centre);
        let record = |&id: &NodeId| {
            let Node { bounds, error, object_error, object_size, layers, .. } =
                self.nodes[id.index()];
            let child_count = if descend(id) { self.children(Some(id)).len() as u32 } else { 0 };
            let placed = record_of(bounds, origin);
            NodeRecord { error, object_error, object_size, layers, child_count, ..placed }
        };
        let ids = self.level_order(parent, &descend);
        let records: Vec<NodeRecord> = ids.iter().map(record).collect();
        (Block::new(origin, roots.len() as u32, &records, true), ids)
    }
}
