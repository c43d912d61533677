//! Blocks of the index: the top of the hierarchy, or one subtree.
//!
//! Nodes are in level order with siblings adjacent, so child counts alone give the tree. The top
//! block starts with the world's root. A subtree's root is a childless node of the top block, and
//! the subtree's own block starts with that root's children.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};

use super::FileError;
use super::asset_codec::{self, FootprintRecord};
use super::chunk::ChunkRef;
use super::error::require;
use super::sections::{SectionWriter, Sections};
use crate::asset::{Asset, Footprint};
use crate::{AssetId, Bounds};

/// One node, as the file stores it. 52 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct NodeRecord {
    /// The box around everything beneath the node, relative to the block's origin.
    pub(crate) min: Vec3,
    pub(crate) max: Vec3,
    /// The geometric error of the node's proxy, in metres. It is infinite for the root, which has
    /// no proxy.
    pub(crate) error: f32,
    /// The largest error of the second LOD of any object beneath the node, in metres. Where an
    /// error of this size would be visible, some object needs its finest LOD.
    pub(crate) object_error: f32,
    /// The longest side of the largest object beneath, in metres.
    pub(crate) object_size: f32,
    /// The layers of all objects beneath.
    pub(crate) layers: u32,
    /// The number of the node's children that are in this block.
    pub(crate) child_count: u32,
    /// The start of the node's range in [`Block::needs`], which is `need_count` long.
    pub(crate) first_need: u32,
    pub(crate) need_count: u32,
}

/// Where an asset is in the file, and the memory that it needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct AssetRef {
    pub(crate) id: AssetId,
    pub(crate) footprint: Footprint,
    pub(super) chunk: ChunkRef,
}

impl AssetRef {
    /// Decodes the asset from the decompressed content of its chunk.
    pub(super) fn decode(&self, content: &[u8]) -> Result<Asset, FileError> {
        asset_codec::decode(Sections(content), self.footprint)
    }
}

/// An [`AssetRef`] in the file. 48 bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct AssetRecord {
    id: AssetId,
    footprint: FootprintRecord,
    chunk: ChunkRef,
}

/// The nodes of the top of the hierarchy or of one subtree, and everything needed to load them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Block {
    pub(crate) origin: DVec3,
    /// The number of nodes in the first level.
    pub(crate) root_count: u32,
    pub(crate) nodes: Vec<NodeRecord>,
    /// Indices into `assets`. To open, a node needs textures, then meshes, then its instance list.
    pub(crate) needs: Vec<u32>,
    pub(crate) assets: Vec<AssetRef>,
}

impl Block {
    /// The bounding box of a node, in world space.
    pub(crate) fn bounds(&self, node: usize) -> Bounds {
        let NodeRecord { min, max, .. } = self.nodes[node];
        Bounds { min: self.origin + min.as_dvec3(), max: self.origin + max.as_dvec3() }
    }

    /// The assets that a node needs in order to open. The last is its instance list.
    pub(crate) fn needs_of(
        &self,
        node: usize,
    ) -> impl DoubleEndedIterator<Item = &AssetRef> + Clone {
        self.needs[self.nodes[node].needs()].iter().map(|&asset| &self.assets[asset as usize])
    }

    pub(super) fn encode(&self) -> SectionWriter {
        let record = |asset: &AssetRef| AssetRecord {
            id: asset.id,
            footprint: asset.footprint.into(),
            chunk: asset.chunk,
        };
        SectionWriter::default()
            .one(b"ORIG", self.origin)
            .one(b"ROOT", self.root_count)
            .list(b"NODE", &self.nodes)
            .list(b"NEED", &self.needs)
            .list(b"ASET", &Vec::from_iter(self.assets.iter().map(record)))
    }

    pub(super) fn decode(content: Sections) -> Result<Self, FileError> {
        let asset = |AssetRecord { id, footprint, chunk }| {
            chunk.check()?;
            Ok::<_, FileError>(AssetRef { id, footprint: footprint.try_into()?, chunk })
        };
        let block = Self {
            origin: content.one(b"ORIG")?,
            root_count: content.one(b"ROOT")?,
            nodes: content.list(b"NODE")?,
            needs: content.list(b"NEED")?,
            assets: content.list(b"ASET")?.into_iter().map(asset).collect::<Result<_, _>>()?,
        };
        block.check()?;
        Ok(block)
    }

    fn check(&self) -> Result<(), FileError> {
        let known = |&asset: &u32| (asset as usize) < self.assets.len();
        require(self.needs.iter().all(known), "a node needs an unknown asset")?;
        let mut reached = self.root_count as usize;
        for (index, node) in self.nodes.iter().enumerate() {
            require(index < reached, "a node has no parent")?;
            reached += node.child_count as usize;
            let lengths = [node.error, node.object_error, node.object_size];
            require(
                self.bounds(index).is_valid() && lengths.iter().all(|&length| length >= 0.0),
                "a node's bounds or error are not numbers",
            )?;
            require(node.needs().end <= self.needs.len(), "a node needs an unknown asset")?;
            let last = self.needs_of(index).next_back().map(|asset| asset.footprint);
            require(matches!(last, Some(Footprint::Instances(_))), "a node has no instance list")?;
        }
        require(reached == self.nodes.len() && reached > 0, "a node's children are missing")
    }
}

impl NodeRecord {
    fn needs(&self) -> Range<usize> {
        self.first_need as usize..self.first_need as usize + self.need_count as usize
    }
}
