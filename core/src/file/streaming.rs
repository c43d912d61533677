//! What a streamer needs from a world file, in terms that do not depend on the format.
//!
//! A streamer starts at [`World::root_node`]. To open a node, it reads the
//! [range](Resource::source_range) of each of the node's [resources](NodeInfo::resources) with
//! [`World::read_range`], and [decodes](Resource::decode) the bytes. [`World::children_of`] then
//! gives the nodes that it can open next.

use std::ops::Range;
use std::sync::Arc;

use super::block::{AssetRef, Block, NodeRecord};
use super::chunk::ChunkRef;
use super::top::SubtreeRef;
use super::{FileError, World};
use crate::asset::{Asset, Footprint};
use crate::{AssetId, Bounds, NodeId};

/// A piece of a world that is read and decoded on its own: an asset, or the nodes of a subtree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Resource(Location);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Location {
    Asset(AssetRef),
    Subtree(SubtreeRef),
}

/// Identifies a resource within its world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ResourceId {
    Asset(AssetId),
    /// The subtree that hangs from this node.
    Subtree(NodeId),
}

/// A resource that has been verified and decoded.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "nearly all resources are assets")]
pub(crate) enum DecodedResource {
    Asset(Asset),
    Subtree(SubtreeNodes),
}

/// The decoded nodes beneath a subtree's root.
#[derive(Debug)]
pub(crate) struct SubtreeNodes(pub(crate) Arc<Block>);

impl Resource {
    pub(crate) fn id(&self) -> ResourceId {
        match self.0 {
            Location::Asset(asset) => ResourceId::Asset(asset.id),
            Location::Subtree(subtree) => ResourceId::Subtree(subtree.root),
        }
    }

    /// The asset's id, or `None` for a subtree.
    pub(crate) fn asset(&self) -> Option<AssetId> {
        if let Location::Asset(asset) = &self.0 { Some(asset.id) } else { None }
    }

    /// The memory that the asset needs, or `None` for a subtree.
    pub(crate) fn footprint(&self) -> Option<Footprint> {
        if let Location::Asset(asset) = &self.0 { Some(asset.footprint) } else { None }
    }

    /// The most memory that reading the resource takes: compressed, decompressed and decoded.
    pub(crate) fn in_flight_bytes(&self) -> u64 {
        let ChunkRef { stored_bytes, content_bytes, .. } = *self.chunk();
        let decoded = self.footprint().map_or(content_bytes.into(), Footprint::bytes);
        u64::from(stored_bytes) + u64::from(content_bytes) + decoded
    }

    /// The bytes to read from the world's source.
    pub(crate) fn source_range(&self) -> Range<u64> {
        self.chunk().offset..self.chunk().end()
    }

    /// Verifies and decodes the bytes that were read from [`source_range`](Self::source_range).
    pub(crate) fn decode(&self, bytes: &[u8]) -> Result<DecodedResource, FileError> {
        let content = self.chunk().unpack(bytes)?;
        Ok(match &self.0 {
            Location::Asset(asset) => DecodedResource::Asset(asset.decode(&content)?),
            Location::Subtree(subtree) => {
                DecodedResource::Subtree(SubtreeNodes(subtree.decode(&content)?.into()))
            }
        })
    }

    fn chunk(&self) -> &ChunkRef {
        let (Location::Asset(AssetRef { chunk, .. }) | Location::Subtree(SubtreeRef { chunk, .. })) =
            &self.0;
        chunk
    }
}

/// A block of the index, with what it takes to give its nodes their ids.
#[derive(Debug)]
struct NumberedBlock {
    block: Arc<Block>,
    first_id: u32,
    /// For each node, the index of its first child in this block.
    first_child: Vec<u32>,
}

impl NumberedBlock {
    fn new(block: Arc<Block>, first_id: u32) -> Arc<Self> {
        let first_child = (block.nodes.iter())
            .scan(block.root_count, |next, node| {
                Some(std::mem::replace(next, *next + node.child_count))
            })
            .collect();
        Arc::new(Self { block, first_id, first_child })
    }
}

/// What the file says about one node. Cloning it allocates nothing.
#[derive(Clone, Debug)]
pub(crate) struct NodeInfo {
    owner: Arc<NumberedBlock>,
    index: usize,
    subtree: Option<SubtreeLink>,
}

/// The subtree that hangs from a node.
#[derive(Clone, Copy, Debug)]
struct SubtreeLink {
    /// The subtree's index among the world's subtrees.
    index: usize,
    location: SubtreeRef,
}

impl NodeInfo {
    pub(crate) fn id(&self) -> NodeId {
        NodeId(self.owner.first_id + self.index as u32)
    }

    /// The box around everything beneath the node, in the world's own space.
    pub(crate) fn bounds(&self) -> Bounds {
        self.owner.block.bounds(self.index)
    }

    /// The lengths by which selection decides whether the node opens.
    pub(crate) fn record(&self) -> &NodeRecord {
        &self.owner.block.nodes[self.index]
    }

    /// The index of the subtree that hangs from the node, if there is one.
    pub(crate) fn subtree(&self) -> Option<usize> {
        self.subtree.map(|subtree| subtree.index)
    }

    /// The resources that make up the node's detail. Each comes after its dependencies.
    pub(crate) fn resources(&self) -> impl DoubleEndedIterator<Item = Resource> + Clone {
        let assets = self.owner.block.needs_of(self.index).copied().map(Location::Asset);
        let subtree = self.subtree.map(|subtree| Location::Subtree(subtree.location));
        subtree.into_iter().chain(assets).map(Resource)
    }

    /// The instance list that holds the node's objects and its children's proxies.
    pub(crate) fn instance_list(&self) -> AssetId {
        self.owner.block.needs_of(self.index).next_back().expect("blocks are checked").id
    }
}

impl World {
    pub(crate) fn root_node(&self) -> NodeInfo {
        self.node_in(&NumberedBlock::new(self.top.block.clone(), 0), 0)
    }

    /// A node's children, whose ids are consecutive. If a subtree hangs from the node, `subtree`
    /// must be its decoded nodes.
    pub(crate) fn children_of(
        &self,
        node: &NodeInfo,
        subtree: Option<&SubtreeNodes>,
    ) -> Children<'_> {
        if let (Some(SubtreeNodes(block)), Some(index)) = (subtree, node.subtree()) {
            let owner = NumberedBlock::new(block.clone(), self.top.subtree_first_ids[index]);
            return Children { world: self, owner, indices: 0..block.root_count };
        }
        let first = node.owner.first_child[node.index];
        let indices = first..first + node.record().child_count;
        Children { world: self, owner: node.owner.clone(), indices }
    }

    fn node_in(&self, owner: &Arc<NumberedBlock>, index: u32) -> NodeInfo {
        let (id, subtrees) = (NodeId(owner.first_id + index), &self.top.subtrees);
        let found = subtrees.binary_search_by_key(&id, |subtree| subtree.root).ok();
        let subtree = found.map(|index| SubtreeLink { index, location: subtrees[index] });
        NodeInfo { owner: owner.clone(), index: index as usize, subtree }
    }
}

/// The children of one node.
pub(crate) struct Children<'a> {
    world: &'a World,
    owner: Arc<NumberedBlock>,
    indices: Range<u32>,
}

impl Children<'_> {
    /// The numbers of the children's ids.
    pub(crate) fn ids(&self) -> Range<u32> {
        self.owner.first_id + self.indices.start..self.owner.first_id + self.indices.end
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = NodeInfo> {
        self.indices.clone().map(|index| self.world.node_in(&self.owner, index))
    }
}
