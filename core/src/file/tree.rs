//! A world's whole hierarchy as one list, for tools.

use std::ops::Range;

use super::block::Block;
use super::{FileError, World};
use crate::{AssetId, Bounds};

/// A node as the file has it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StoredNode {
    /// The box around everything beneath it.
    pub bounds: Bounds,
    /// How far its proxy strays from the source, in metres. Infinite for the root, which has none.
    pub error: f32,
    /// Their places in the list, which are after its own.
    pub children: Range<usize>,
    /// The [`InstanceList`](crate::asset::InstanceList) of its objects and its children's proxies.
    pub detail: AssetId,
}

impl World {
    /// Reads every node, in the order of their ids. The first is the root.
    ///
    /// This is for tools, with [`read_assets`](Self::read_assets). A game streams the world instead.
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

/// Returns the places of the block's first level.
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
