//! Writes a world file: assets first, as they are made, then the index.

use std::io::{Seek, SeekFrom, Write};

use ahash::AHashMap;
use glam::{DAffine3, DVec3};
use xxhash_rust::xxh3::xxh3_128;

use super::block::{AssetRef, Block, NodeRecord};
use super::chunk::{ChunkRef, PackedChunk};
use super::header::{Header, Kind};
use super::layout::Branch;
use super::name_index::NameIndex;
use super::sections::Sections;
use super::terrain::{self, TerrainRef};
use super::top::{SubtreeRef, Summary, Top};
use super::{FileError, Hierarchy, PlacedMesh, WorldInfo, asset_codec, catalog};
use crate::asset::{Asset, Footprint, Instance, InstanceList};
use crate::ground::TerrainGrid;
use crate::light::Light;
use crate::{AssetId, Bounds, NodeId, ObjectId};

/// Whether an asset is counted with the source or with the proxies in [`StoredBytes`](super::StoredBytes).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// It belongs to objects.
    Source,
    /// It was made for a proxy.
    Proxy,
}

/// An asset, checked and compressed. Packing is the costly part of writing, and suits any thread.
#[derive(Clone, Debug)]
pub struct PackedAsset {
    chunk: PackedChunk,
    footprint: Footprint,
    mesh: Option<MeshFacts>,
}

/// What the index needs to know of a mesh.
#[derive(Clone, Debug)]
struct MeshFacts {
    bounds: Bounds,
    /// Of its first LOD that is not exact.
    second_lod_error: Option<f32>,
    textures: Vec<AssetId>,
}

impl PackedAsset {
    /// Packs a mesh or a texture.
    ///
    /// # Errors
    /// If the asset contradicts itself or is beyond the format's limits.
    pub fn new(asset: &Asset) -> Result<Self, FileError> {
        let chunk = PackedChunk::new(&asset_codec::encode(asset)?)?;
        let mesh = match asset {
            Asset::Mesh(mesh) => Some(MeshFacts {
                bounds: mesh.bounds(),
                second_lod_error: mesh.lods.iter().map(|lod| lod.error).find(|&error| error > 0.0),
                textures: mesh.textures().collect(),
            }),
            _ => None,
        };
        Ok(Self { chunk, footprint: asset.footprint(), mesh })
    }

    /// The bytes that it takes in the file.
    pub fn stored_bytes(&self) -> usize {
        self.chunk.stored.len()
    }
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
    assets: Vec<(AssetRef, Option<MeshFacts>)>,
    by_content: AHashMap<(u128, Footprint), AssetId>,
    /// As in [`Summary::bytes`].
    bytes: [u64; 4],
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
        })
    }

    /// Stores an asset, unless an identical one is stored already, and returns its id.
    ///
    /// # Errors
    /// If the output fails, or a mesh names a texture that has not been added.
    pub fn add(&mut self, asset: PackedAsset, role: Role) -> Result<AssetId, FileError> {
        let PackedAsset { chunk, footprint, mesh } = asset;
        let content = (xxh3_128(&chunk.stored), footprint);
        if let Some(&id) = self.by_content.get(&content) {
            return Ok(id);
        }
        let is_texture = |id: &AssetId| {
            let known = self.assets.get(id.index());
            known.is_some_and(|(asset, _)| matches!(asset.footprint, Footprint::Texture(_)))
        };
        if !mesh.iter().flat_map(|mesh| &mesh.textures).all(is_texture) {
            return Err(FileError::Unwritable("a material names an unknown texture"));
        }
        let (id, chunk) = (AssetId(self.assets.len() as u32), self.append(&chunk)?);
        match footprint {
            Footprint::Mesh(_) => self.bytes[2 * role as usize] += u64::from(chunk.stored_bytes),
            Footprint::Texture(_) => {
                self.bytes[2 * role as usize + 1] += u64::from(chunk.stored_bytes)
            }
            Footprint::Instances(_) => {}
        }
        self.assets.push((AssetRef { id, footprint, chunk }, mesh));
        self.by_content.insert(content, id);
        Ok(id)
    }

    /// Adds a light to the world.
    ///
    /// # Errors
    /// If it fails its [check](Light::check), has a cookie, or is one too many.
    pub fn add_light(&mut self, light: Light) -> Result<(), FileError> {
        if light.check().is_err() || light.cookie.is_some() || self.lights.len() == Light::MAX {
            return Err(FileError::Unwritable(
                "a light is out of range, has a cookie, or is one too many",
            ));
        }
        self.lights.push(light);
        Ok(())
    }

    /// Stores the heights of an object, once, for [`World::read_ground`](super::World::read_ground).
    /// What is drawn is the object's meshes, which are added like any others.
    ///
    /// # Errors
    /// If the output fails, or the grid breaks a rule of [`TerrainGrid`].
    pub fn add_terrain(&mut self, object: ObjectId, grid: &TerrainGrid) -> Result<(), FileError> {
        let terrain = terrain::write(object, grid, |content| self.store(content))?;
        self.terrains.push(terrain);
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
        let mut subtrees = Vec::new();
        for (index, &root) in top_nodes.iter().enumerate().filter(|(_, node)| is_subtree(**node)) {
            let children = &hierarchy.nodes[root].children;
            let nodes = hierarchy.level_order(children, |_| true);
            let block = self.write_block(hierarchy, &branches, &nodes, children.len())?;
            let chunk = self.store(&block.encode().finish())?;
            top.nodes[index].child_count = 0;
            let (root, node_count) = (NodeId(index as u32), nodes.len() as u32);
            subtrees.push(SubtreeRef { root, node_count, chunk });
        }
        let catalog = (hierarchy.objects.chunks(catalog::PAGE_OBJECTS))
            .map(|page| self.store(&catalog::encode_page(page)))
            .collect::<Result<Vec<_>, _>>()?;
        let names = NameIndex::write(&hierarchy.objects, |page| self.store(page))?;

        let Branch { bounds, levels, .. } = branches[hierarchy.root];
        let summary = Summary {
            bounds: [bounds.min, bounds.max],
            source_triangles: hierarchy.source_triangles,
            bytes: self.bytes,
            objects: hierarchy.objects.len() as u32,
            levels,
        };
        let content =
            Top::encode(summary, &top, &subtrees, &catalog, &names, &self.terrains, &self.lights);
        let header = Header::new(Kind::World, self.store(&content)?);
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

    fn mesh_facts(&self, id: AssetId) -> Result<&MeshFacts, FileError> {
        let facts = self.assets.get(id.index()).and_then(|(_, mesh)| mesh.as_ref());
        facts.ok_or(FileError::Unwritable("a node names an unknown mesh"))
    }

    /// Sums up each node's branch, from the leaves to the root.
    fn measure(&self, hierarchy: &Hierarchy) -> Result<Vec<Branch>, FileError> {
        let mut branches = vec![Branch::EMPTY; hierarchy.nodes.len()];
        for index in hierarchy.level_order(&[hierarchy.root], |_| true).into_iter().rev() {
            let node = &hierarchy.nodes[index];
            let children = node.children.iter().map(|&child| branches[child]);
            let mut branch = children.fold(Branch::EMPTY, Branch::beside);
            for (_, object) in &node.objects {
                branch = branch.beside(self.measure_object(object, node.error)?);
            }
            if let Some(proxy) = node.proxy.filter(|_| index != hierarchy.root) {
                branch.bounds = branch.bounds.union(self.measure_object(&proxy, 0.0)?.bounds);
            }
            if !(branch.bounds.is_valid() && branch.bounds.size().as_vec3().is_finite()) {
                return Err(FileError::Unwritable("a node is empty, or its bounds are not finite"));
            }
            branches[index] =
                Branch { nodes: branch.nodes + 1, levels: branch.levels + 1, ..branch };
        }
        Ok(branches)
    }

    /// The proxy of its node stands in for the second LOD of an object that has none.
    fn measure_object(&self, object: &PlacedMesh, proxy_error: f32) -> Result<Branch, FileError> {
        let mesh = self.mesh_facts(object.mesh)?;
        let bounds = mesh.bounds.transformed(object.world_from_mesh);
        let axes = object.world_from_mesh.matrix3.to_cols_array_2d();
        let scale = DVec3::from(axes.map(|axis| DVec3::from(axis).length())).max_element();
        let object_size = bounds.size().max_element() as f32;
        let second_lod = mesh.second_lod_error.map(|error| error * scale as f32);
        Ok(Branch {
            bounds,
            object_error: second_lod.unwrap_or(proxy_error.min(object_size)),
            object_size,
            layers: object.layers,
            ..Branch::EMPTY
        })
    }

    /// Writes the instance lists of `nodes`, which are in level order, and returns their block.
    fn write_block(
        &mut self,
        hierarchy: &Hierarchy,
        branches: &[Branch],
        nodes: &[usize],
        root_count: usize,
    ) -> Result<Block, FileError> {
        let roots = nodes[..root_count].iter().map(|&root| branches[root].bounds);
        let origin = roots.fold(Bounds::EMPTY, Bounds::union).centre();
        let (mut records, mut needs, mut assets) = (Vec::new(), Vec::new(), Vec::new());
        let mut in_block = AHashMap::new();
        for &node in nodes {
            let first_need = needs.len();
            for id in self.write_instances(hierarchy, branches, node)? {
                needs.push(*in_block.entry(id).or_insert_with(|| {
                    assets.push(self.assets[id.index()].0);
                    assets.len() as u32 - 1
                }));
            }
            let Branch { bounds, object_error, object_size, layers, .. } = branches[node];
            records.push(NodeRecord {
                min: (bounds.min - origin).as_vec3().map(f32::next_down),
                max: (bounds.max - origin).as_vec3().map(f32::next_up),
                error: hierarchy.nodes[node].error,
                object_error,
                object_size,
                layers,
                child_count: hierarchy.nodes[node].children.len() as u32,
                first_need: first_need as u32,
                need_count: (needs.len() - first_need) as u32,
            });
        }
        Ok(Block { origin, root_count: root_count as u32, nodes: records, needs, assets })
    }

    /// Writes what a node draws when it is open, and returns all the assets that this needs.
    fn write_instances(
        &mut self,
        hierarchy: &Hierarchy,
        branches: &[Branch],
        index: usize,
    ) -> Result<Vec<AssetId>, FileError> {
        let (node, origin) = (&hierarchy.nodes[index], branches[index].bounds.centre());
        let instance = |placed: &PlacedMesh, object, layers| {
            let origin_from_mesh = DAffine3::from_translation(-origin) * placed.world_from_mesh;
            Instance::new(origin_from_mesh.as_affine3a(), placed.mesh, object, layers)
        };
        let objects =
            node.objects.iter().map(|(id, placed)| instance(placed, Some(*id), placed.layers));
        let proxies = node.children.iter().map(|&child| match &hierarchy.nodes[child].proxy {
            Some(proxy) => instance(proxy, None, branches[child].layers),
            None => Instance::EMPTY,
        });
        let instances: Vec<Instance> = objects.chain(proxies).collect();

        let meshes = distinct(instances.iter().filter_map(Instance::mesh));
        let facts = meshes.iter().filter_map(|mesh| self.assets[mesh.index()].1.as_ref());
        let mut needs = distinct(facts.flat_map(|mesh| &mesh.textures).copied());
        needs.extend(meshes);
        let list = InstanceList { origin, object_count: node.objects.len() as u32, instances };
        needs.push(self.add(PackedAsset::new(&Asset::Instances(list))?, Role::Source)?);
        Ok(needs)
    }
}

fn distinct<Id: Ord>(ids: impl Iterator<Item = Id>) -> Vec<Id> {
    let mut ids: Vec<Id> = ids.collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

#[cfg(test)]
mod tests {
    use glam::{U16Vec3, Vec3};

    use super::*;
    use crate::asset::{Lod, Material, Mesh, Part, Vertex};
    use crate::file::HierarchyNode;

    #[test]
    fn a_proxy_stands_in_for_a_missing_second_lod() {
        let mut writer = WorldWriter::new(std::io::Cursor::new(Vec::new())).unwrap();
        let mut object_error = |lod_errors: &[f32], error| {
            let parts = vec![Part { material: 0, first_index: 0, index_count: 3 }];
            let mesh = Asset::Mesh(Mesh {
                grid_step: 10.0,
                vertices: U16Vec3::AXES.map(|cell| Vertex::new(cell, Vec3::Y, [9; 4])).into(),
                indices: vec![0, 1, 2],
                materials: vec![Material::default()],
                lods: lod_errors.iter().map(|&error| Lod { error, parts: parts.clone() }).collect(),
                ..Mesh::default()
            });
            let mesh = writer.add(PackedAsset::new(&mesh).unwrap(), Role::Source).unwrap();
            let objects = vec![(ObjectId(0), PlacedMesh::new(mesh, DAffine3::IDENTITY))];
            let nodes = vec![HierarchyNode { objects, error, ..HierarchyNode::default() }];
            writer.measure(&Hierarchy { nodes, ..Hierarchy::default() }).unwrap()[0].object_error
        };
        assert_eq!(object_error(&[0.0, 0.5], 2.0), 0.5);
        assert_eq!(object_error(&[0.0], 2.0), 2.0);
        assert_eq!(object_error(&[0.0, 0.0], 2.0), 2.0);
        assert_eq!(object_error(&[0.0], f32::INFINITY), 10.0);
    }
}
