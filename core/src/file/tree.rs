//! A world's whole hierarchy as one list, for tools.

use std::ops::Range;

use super::block::Block;
use super::{FileError, World};
use crate::{AssetId, Bounds};

/// A node as it is stored in the file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StoredNode {
    /// The box around everything beneath the node.
    pub bounds: Bounds,
    /// The geometric error of the node's proxy, in metres. It is infinite for the root, which has
    /// no proxy.
    pub error: f32,
    /// The indices of the node's children in the list of nodes. Children come after their parent.
    pub children: Range<usize>,
    /// The [`InstanceList`](crate::asset::InstanceList) of the node's objects and its children's
    /// proxies.
    pub detail: AssetId,
}

impl World {
    /// Reads every node, in the order of their ids. The first is the root.
    ///
    /// This is for tools, with [`read_assets`](Self::read_assets). A game streams the world
    /// instead.
    ///
    /// # Errors
    /// If the source fails or is damaged.
    pub fn read_nodes(&self) -> Result<Vec<StoredNode>, FileError> {
        let mut nodes = Vec::new();
        append(&self.top.block, &mut nodes);
        for subtree in &self.top.subtrees {
            let block = self.read_subtree(subtree)?;
            nodes[subtree.root.index()].children = append(&block, &mut nodes);
        }
        Ok(nodes)
    }
}

/// Appends a block's nodes to the list, and returns the indices of the block's first level.
fn append(block: &Block, nodes: &mut Vec<StoredNode>) -> Range<usize> {
    let roots = nodes.len()..nodes.len() + block.root_count as usize;
    let mut next = roots.end;
    for (index, node) in block.nodes.iter().enumerate() {
        let children = next..next + node.child_count as usize;
        next = children.end;
        let detail = block.needs_of(index).next_back().expect("a block is checked when read").id;
        nodes.push(StoredNode { bounds: block.bounds(index), error: node.error, children, detail });
    }
    roots
}
