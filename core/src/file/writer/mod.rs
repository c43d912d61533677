//! Writes a world file: assets first, as they are made, then the index.

mod blocks;
mod branch;
mod packed;
pub mod portable;

use std::io::{Seek, SeekFrom, Write};

use ahash::AHashMap;
use glam::UVec2;
use xxhash_rust::xxh3::xxh3_128;

use self::branch::BranchSummary;
use self::packed::MeshSummary;
pub use self::packed::PackedAsset;
use super::block::AssetRef;
use super::chunk::{ChunkRef, PackedChunk};
use super::header::{Header, Kind};
use super::name_index::NameIndex;
use super::object_index::ObjectIndex;
use super::sections::Sections;
use super::terrain::{self, TerrainRef};
use super::top::{SubtreeRef, Summary, Top};
use super::{FileError, Hierarchy, WorldInfo, catalog};
use crate::asset::Footprint;
use crate::ground::TerrainGrid;
use crate::light::Light;
use crate::{AssetId, NodeId, ObjectId};

/// Whether an asset is counted with the source or with the proxies in
/// [`StoredBytes`](super::StoredBytes).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The asset belongs to source objects.
    Source,
    /// The asset was made for a proxy.
    Proxy,
}

/// Writes a world. The same calls in the same order give the same bytes.
///
/// The header is written last, so an unfinished file is never taken for a world.
#[derive(Debug)]
pub struct WorldWriter<W> {
    output: W,
    length: u64,
    lights: Vec<Light>,
    terrains: Vec<TerrainRef>,
    assets: Vec<WrittenAsset>,
    by_content: AHashMap<(u128, Footprint), AssetId>,
    /// The bytes written so far for each kind of asset, in the order of [`Summary::bytes`].
    bytes: [u64; 4],
    /// The earliest format version that holds what has been written so far.
    version: u32,
}

#[derive(Debug)]
struct WrittenAsset {
    location: AssetRef,
    /// This is `None` unless the asset is a mesh.
    mesh: Option<MeshSummary>,
}

impl<W: Write + Seek> WorldWriter<W> {
    /// Starts a world in an empty output.
    ///
    /// # Errors
    /// If the output fails.
    pub fn new(mut output: W) -> Result<Self, FileError> {
        output.write_all(&[0; size_of::<Header>()])?;
        let length = size_of::<Header>() as u64;
        Ok(Self {
            output,
            length,
            lights: Vec::new(),
            terrains: Vec::new(),
            assets: Vec::new(),
            by_content: AHashMap::new(),
            bytes: [0; 4],
            version: 1,
        })
    }

    /// Stores an asset, unless an identical one is stored already, and returns its id.
    ///
    /// # Errors
    /// If the output fails, or a mesh refers to a texture that has not been added.
    pub fn add(&mut self, asset: PackedAsset, role: Role) -> Result<AssetId, FileError> {
        let PackedAsset { chunk, footprint, mesh, version } = asset;
        let content = (xxh3_128(&chunk.stored), footprint);
        if let Some(&id) = self.by_content.get(&content) {
            return Ok(id);
        }
        let is_texture = |id: &AssetId| {
            let known = self.assets.get(id.index());
            known.is_some_and(|asset| asset.location.footprint.texture_shape().is_some())
        };
        if !mesh.iter().flat_map(|mesh| &mesh.textures).all(is_texture) {
            return Err(FileError::Unwritable("a material names an unknown texture"));
        }
        let (id, chunk) = (AssetId(self.assets.len() as u32), self.append(&chunk)?);
        match footprint {
            Footprint::Mesh(_) => self.bytes[2 * role as usize] += u64::from(chunk.stored_bytes),
            Footprint::Texture(_) | Footprint::TextureArray(..) => {
                self.bytes[2 * role as usize + 1] += u64::from(chunk.stored_bytes)
            }
            Footprint::Instances(_) => {}
        }
        self.assets.push(WrittenAsset { location: AssetRef { id, footprint, chunk }, mesh });
        self.by_content.insert(content, id);
        self.version = self.version.max(version);
        Ok(id)
    }

    /// Adds a light to the world.
    ///
    /// # Errors
    /// If the light fails its [check](Light::check) or has a cookie, or the world already has
    /// [`Light::MAX`] lights.
    pub fn add_light(&mut self, light: Light) -> Result<(), FileError> {
        if light.check().is_err() || light.cookie.is_some() || self.lights.len() == Light::MAX {
            return Err(FileError::Unwritable(
                "a light is out of range, has a cookie, or is one too many",
            ));
        }
        self.lights.push(light);
        Ok(())
    }

    /// Stores the heights of a terrain object, for
    /// [`World::read_ground`](super::World::read_ground). Call it at most once for each object. The
    /// heights are not drawn: add the object's meshes like any others.
    ///
    /// # Errors
    /// If the output fails, or the grid breaks a rule of [`TerrainGrid`].
    pub fn add_terrain(&mut self, object: ObjectId, grid: &TerrainGrid) -> Result<(), FileError> {
        self.add_terrain_in_tiles(object, grid, |first, size| {
            terrain::own_heights(grid, first, size)
        })
    }

    /// Like [`add_terrain`](Self::add_terrain), for a terrain whose heights are not all in memory.
    /// Those of `grid` are ignored. `heights_of` is given the first column and row of each tile and
    /// the number of its columns and rows, and returns its heights row by row. A tile is a
    /// rectangle of whole chunks.
    ///
    /// # Errors
    /// If `heights_of` or the output fails, or the grid or the heights break a rule of
    /// [`TerrainGrid`].
    pub fn add_terrain_in_tiles<E: From<FileError>>(
        &mut self,
        object: ObjectId,
        grid: &TerrainGrid,
        heights_of: impl FnMut(UVec2, UVec2) -> Result<Vec<f32>, E>,
    ) -> Result<(), E> {
        let terrain = terrain::write(object, grid, heights_of, |content| self.store(content))?;
        self.terrains.push(terrain);
        self.version = self.version.max(super::version::of_terrain(grid));
        Ok(())
    }

    /// Writes the instances, the names, the index and the header, and flushes the output.
    ///
    /// # Errors
    /// If the output fails, or the hierarchy breaks a rule of [`Hierarchy`] or has an empty node.
    pub fn finish(mut self, hierarchy: &Hierarchy) -> Result<WorldInfo, FileError> {
        hierarchy.check()?;
        let terrains = distinct(self.terrains.iter().map(|terrain| terrain.object));
        let exist = terrains.iter().all(|object| object.index() < hierarchy.objects.len());
        if !exist || terrains.len() < self.terrains.len() {
            return Err(FileError::Unwritable("a terrain is not an object, or was added twice"));
        }
        let branches = self.measure(hierarchy)?;
        let is_subtree = |node: usize| branches[node].is_subtree();
        let top_nodes = hierarchy.level_order(&[hierarchy.root], |node| !is_subtree(node));

        let mut top = self.write_block(hierarchy, &branches, &top_nodes, 1)?;
        top.nodes[0].error = f32::INFINITY;
        let (mut subtrees, mut all_nodes) = (Vec::new(), top_nodes.clone());
        for (index, &root) in top_nodes.iter().enumerate().filter(|(_, node)| is_subtree(**node)) {
            let children = &hierarchy.nodes[root].children;
            let nodes = hierarchy.level_order(children, |_| true);
            let block = self.write_block(hierarchy, &branches, &nodes, children.len())?;
            let chunk = self.store(&block.encode().finish())?;
            top.nodes[index].child_count = 0;
            let (root, node_count) = (NodeId(index as u32), nodes.len() as u32);
            subtrees.push(SubtreeRef { root, node_count, chunk });
            all_nodes.extend(nodes);
        }
        let colliders = hierarchy.colliders.write(hierarchy.objects.len(), |it| self.store(it))?;
        let mut key_sources = hierarchy.key_sources.chunks(catalog::PAGE_OBJECTS);
        let catalog = (hierarchy.objects.chunks(catalog::PAGE_OBJECTS))
            .map(|page| {
                self.store(&catalog::encode_page(page, key_sources.next().unwrap_or_default())?)
            })
            .collect::<Result<Vec<_>, _>>()?;
        let names = NameIndex::write(&hierarchy.objects, |page| self.store(page))?;
        let object_index = ObjectIndex::write(hierarchy, &all_nodes, |page| self.store(page))?;

        let BranchSummary { bounds, levels, .. } = branches[hierarchy.root];
        let summary = Summary {
            bounds: [bounds.min, bounds.max],
            source_triangles: hierarchy.source_triangles,
            bytes: self.bytes,
            objects: hierarchy.objects.len() as u32,
            levels,
        };
        let mut content =
            Top::encode(summary, &top, &subtrees, &catalog, &names, &self.terrains, &self.lights);
        content.extend(object_index);
        content.extend(colliders);
        let header = Header::new(Kind::World, self.version, self.store(&content)?);
        self.output.seek(SeekFrom::Start(0))?;
        self.output.write_all(bytemuck::bytes_of(&header))?;
        self.output.flush()?;
        Ok(Top::decode(header, Sections(&content))?.info)
    }

    fn store(&mut self, content: &[u8]) -> Result<ChunkRef, FileError> {
        self.append(&PackedChunk::new(content)?)
    }

    fn append(&mut self, chunk: &PackedChunk) -> Result<ChunkRef, FileError> {
        let placed = chunk.at(self.length);
        self.output.write_all(&chunk.stored)?;
        self.length += chunk.stored.len() as u64;
        Ok(placed)
    }
}

fn distinct<Id: Ord>(ids: impl Iterator<Item = Id>) -> Vec<Id> {
    let mut ids: Vec<Id> = ids.collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}
