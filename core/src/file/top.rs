//! The top of the index. Opening a world reads only this and the header.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::block::Block;
use super::catalog::PAGE_OBJECTS;
use super::chunk::ChunkRef;
use super::error::require;
use super::header::{Header, Kind};
use super::models::SharedAssets;
use super::name_index::NameIndex;
use super::object_index::ObjectIndex;
use super::sections::Sections;
use super::terrain::TerrainRef;
use super::{FileError, MAX_NODES, MAX_OBJECTS, Source, light_codec};
use crate::light::Light;
use crate::{Bounds, NodeId};

/// A world's counts, bounds and sizes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WorldInfo {
    /// The version of the file's format.
    pub format_version: u32,
    /// The number of objects. An object is a placed mesh or a LOD group.
    pub objects: u32,
    /// The number of objects whose heights [`read_ground`](super::World::read_ground) can read.
    pub terrains: u32,
    /// The number of triangles in the source scene, counting a mesh once for each of its instances.
    pub source_triangles: u64,
    /// The number of nodes in the hierarchy, including the root.
    pub nodes: u32,
    /// The number of subtrees, which are the parts of the hierarchy that are read and traversed on
    /// their own.
    pub subtrees: u32,
    /// The number of nodes from the root to the deepest leaf.
    pub levels: u32,
    /// The box around everything.
    pub bounds: Bounds,
    /// What the file's bytes are spent on.
    pub bytes: StoredBytes,
}

/// Compressed sizes in a world file. The total also counts instances, names, heights and the index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
#[non_exhaustive]
pub struct StoredBytes {
    /// The whole file.
    pub total: u64,
    /// The objects' meshes with their LOD chains.
    pub source_meshes: u64,
    /// The objects' textures.
    pub source_textures: u64,
    /// The proxies' meshes.
    pub proxy_meshes: u64,
    /// Textures that only proxies use.
    pub proxy_textures: u64,
}

/// The fields of [`WorldInfo`] that cannot be derived from the rest of the top chunk. 96 bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Summary {
    pub(super) bounds: [DVec3; 2],
    pub(super) source_triangles: u64,
    /// The stored sizes of source meshes, source textures, proxy meshes and proxy textures, in that
    /// order.
    pub(super) bytes: [u64; 4],
    pub(super) objects: u32,
    pub(super) levels: u32,
}

/// A reference to a subtree's block, which hangs from a node of the top block. 32 bytes.
///
/// Nodes are numbered through the top block, then through each subtree's block in turn.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SubtreeRef {
    /// The subtree's root, which is a childless node of the top block. Subtrees are sorted by their
    /// roots.
    pub(crate) root: NodeId,
    /// The number of nodes in the block, which does not hold the root.
    pub(crate) node_count: u32,
    pub(super) chunk: ChunkRef,
}

impl SubtreeRef {
    /// Decodes the subtree's block from the decompressed content of its chunk.
    pub(super) fn decode(&self, content: &[u8]) -> Result<Block, FileError> {
        let block = Block::decode(Sections(content))?;
        let expected = block.nodes.len() == self.node_count as usize;
        require(expected, "a subtree's size differs from the index")?;
        Ok(block)
    }
}

/// The top of the index.
#[derive(Debug)]
pub(crate) struct Top {
    pub(crate) info: WorldInfo,
    pub(crate) block: Arc<Block>,
    pub(crate) subtrees: Vec<SubtreeRef>,
    /// The id of the first node in each subtree's block.
    pub(super) subtree_first_ids: Vec<u32>,
    pub(super) catalog: Vec<ChunkRef>,
    pub(super) names: NameIndex,
    pub(super) objects: ObjectIndex,
    pub(super) shared_assets: SharedAssets,
    pub(super) terrains: Vec<TerrainRef>,
    pub(super) lights: Vec<Light>,
    /// The index of the colliders, if there are any.
    pub(super) colliders: Option<ChunkRef>,
}

impl Top {
    pub(super) fn encode(
        summary: Summary,
        block: &Block,
        subtrees: &[SubtreeRef],
        catalog: &[ChunkRef],
        names: &NameIndex,
        terrains: &[TerrainRef],
        lights: &[Light],
    ) -> Vec<u8> {
        let content = block.encode().one(b"INFO", summary).list(b"SUBT", subtrees);
        let content = names.encode(content.list(b"CATL", catalog)).list(b"TERR", terrains);
        light_codec::encode(content, lights).finish()
    }

    pub(super) fn read(source: &dyn Source) -> Result<Self, FileError> {
        let (header, content) = Header::read_with_top(source, Kind::World)?;
        Self::decode(header, Sections(&content))
    }

    pub(super) fn decode(header: Header, content: Sections) -> Result<Self, FileError> {
        let summary: Summary = content.one(b"INFO")?;
        let block = Block::decode(content)?;
        let subtrees: Vec<SubtreeRef> = content.list(b"SUBT")?;
        let catalog: Vec<ChunkRef> = content.list(b"CATL")?;

        subtrees.iter().try_for_each(|subtree| subtree.chunk.check())?;
        let hangs_from_a_leaf = |subtree: &SubtreeRef| {
            block.nodes.get(subtree.root.index()).is_some_and(|root| root.child_count == 0)
        };
        require(
            block.root_count == 1
                && block.nodes[0].error == f32::INFINITY
                && subtrees.iter().all(hangs_from_a_leaf)
                && subtrees.is_sorted_by(|a, b| a.root < b.root),
            "the hierarchy is not a tree",
        )?;
        let beneath = subtrees.iter().map(|subtree| subtree.node_count as usize);
        let nodes = block.nodes.len() + beneath.sum::<usize>();
        let objects = summary.objects as usize;
        require(
            nodes <= MAX_NODES && objects <= MAX_OBJECTS,
            "there are too many nodes or objects",
        )?;
        require(catalog.len() == objects.div_ceil(PAGE_OBJECTS), "objects' names are missing")?;
        let terrains: Vec<TerrainRef> = content.list(b"TERR")?;
        let are_objects = terrains.iter().all(|terrain| terrain.object.index() < objects);
        require(are_objects && terrains.len() <= objects, "a terrain is not an object")?;
        let bounds = Bounds { min: summary.bounds[0], max: summary.bounds[1] };
        require(bounds.is_valid(), "the bounds are not numbers")?;

        let [source_meshes, source_textures, proxy_meshes, proxy_textures] = summary.bytes;
        let total = header.top.end();
        let info = WorldInfo {
            format_version: header.version,
            objects: summary.objects,
            terrains: terrains.len() as u32,
            source_triangles: summary.source_triangles,
            nodes: nodes as u32,
            subtrees: subtrees.len() as u32,
            levels: summary.levels,
            bounds,
            bytes: StoredBytes {
                total,
                source_meshes,
                source_textures,
                proxy_meshes,
                proxy_textures,
            },
        };
        let subtree_first_ids = (subtrees.iter())
            .scan(block.nodes.len() as u32, |next, subtree| {
                Some(std::mem::replace(next, *next + subtree.node_count))
            })
            .collect();
        Ok(Self {
            info,
            block: block.into(),
            subtrees,
            subtree_first_ids,
            catalog,
            names: NameIndex::decode(content, objects)?,
            objects: ObjectIndex::decode(content, objects)?,
            shared_assets: SharedAssets::default(),
            terrains,
            lights: light_codec::decode(content)?,
            colliders: content.list(b"COLL")?.pop(),
        })
    }
}
