//! Reads single objects of a world as models.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use ahash::AHashMap;
use glam::DAffine3;

use super::block::{AssetRef, Block};
use super::error::require;
use super::{FileError, World};
use crate::asset::{Asset, InstanceList, Material, Texture};
use crate::dynamic::{Model, ModelMesh, ModelTexture, Piece, PlacedModel};
use crate::{AssetId, NodeId, ObjectId};

const UNLISTED: FileError = FileError::Damaged("an asset names one that its node does not list");

/// The meshes and textures of a world that some model still holds, for further models to share.
#[derive(Debug, Default)]
pub(super) struct SharedAssets {
    meshes: WeakAssets<ModelMesh>,
    textures: WeakAssets<Vec<Texture>>,
}

#[derive(Debug)]
struct WeakAssets<T>(Mutex<AHashMap<AssetId, Weak<T>>>);

impl<T> Default for WeakAssets<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> WeakAssets<T> {
    fn get_or_read(
        &self,
        id: AssetId,
        read: impl FnOnce() -> Result<T, FileError>,
    ) -> Result<Arc<T>, FileError> {
        // The lock is not held during the read, so a slow source holds up no other thread.
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(held) = lock().get(&id).and_then(Weak::upgrade) {
            return Ok(held);
        }
        let (new, mut all) = (Arc::new(read()?), lock());
        let entry = all.entry(id).or_default();
        Ok(entry.upgrade().unwrap_or_else(|| {
            *entry = Arc::downgrade(&new);
            new
        }))
    }
}

impl World {
    /// Reads an object as a model for [dynamic objects](crate::dynamic), with its LODs, its textures
    /// and all its pieces. It is `None` if there is no such object, or the object has no mesh.
    ///
    /// Models from one world share the meshes and textures that they have in common, which are read
    /// once. Apart from those, it reads a page of an index and the lists of the nodes that own the
    /// object. A file of the first release lacks that index, so there the first call reads the lists
    /// of all nodes.
    ///
    /// # Errors
    /// If the source fails or is damaged.
    pub fn read_model(&self, object: ObjectId) -> Result<Option<PlacedModel>, FileError> {
        if object.0 >= self.info().objects {
            return Ok(None);
        }
        let (mut meshes, mut layers) = (Vec::new(), 0);
        let mut nodes = self.owners_of(object)?.into_iter().peekable();
        while let Some(&next) = nodes.peek() {
            let (block, first) = self.read_block_of(next)?;
            while let Some(id) = nodes.next_if(|id| id.index() < first.index() + block.nodes.len())
            {
                let node = id.index() - first.index();
                let list = self.read_instances(&block, node)?;
                for instance in list.objects().iter().filter(|it| it.object() == Some(object)) {
                    let Some(mesh) = instance.mesh() else { continue };
                    let world_from_mesh = DAffine3::from_translation(list.origin)
                        * instance.origin_from_mesh().as_daffine3();
                    require(world_from_mesh.is_finite(), "an object's transform is not finite")?;
                    meshes.push((self.read_mesh(&block, node, mesh)?, world_from_mesh));
                    layers |= instance.layers();
                }
            }
        }
        Ok(assemble(meshes).map(|(model, world_from_model)| PlacedModel {
            object,
            model,
            world_from_model,
            layers,
        }))
    }

    /// [Reads](Self::read_model) the first object that has exactly this name and a mesh.
    ///
    /// # Errors
    /// If the source fails or is damaged.
    pub fn find_model(&self, name: &str) -> Result<Option<PlacedModel>, FileError> {
        let mut named = self.find_objects(name)?.into_iter();
        named.find_map(|object| self.read_model(object).transpose()).transpose()
    }

    /// The block that holds a node of the world, and the id of that block's first node.
    pub(super) fn read_block_of(&self, node: NodeId) -> Result<(Arc<Block>, NodeId), FileError> {
        let first_ids = &self.top.subtree_first_ids;
        Ok(match first_ids.partition_point(|&first| first <= node.0).checked_sub(1) {
            Some(at) => (self.read_subtree(&self.top.subtrees[at])?.into(), NodeId(first_ids[at])),
            None => (self.top.block.clone(), NodeId(0)),
        })
    }

    pub(super) fn read_instances(
        &self,
        block: &Block,
        node: usize,
    ) -> Result<InstanceList, FileError> {
        match self.read_listed(block.needs_of(node).next_back())? {
            Asset::Instances(list) => Ok(list),
            _ => Err(UNLISTED),
        }
    }

    fn read_listed(&self, asset: Option<&AssetRef>) -> Result<Asset, FileError> {
        let asset = asset.ok_or(UNLISTED)?;
        asset.decode(&self.read_chunk(&asset.chunk)?)
    }

    /// Reads a mesh that a node needs, with its textures.
    fn read_mesh(
        &self,
        block: &Block,
        node: usize,
        id: AssetId,
    ) -> Result<Arc<ModelMesh>, FileError> {
        let SharedAssets { meshes, textures } = &self.top.shared_assets;
        let read = |id| self.read_listed(block.needs_of(node).find(|asset| asset.id == id));
        let read_texture = |id| match read(id)? {
            Asset::Texture(texture) => Ok(vec![texture]),
            Asset::TextureArray(array) => Ok(array.slices().to_vec()),
            _ => Err(UNLISTED),
        };
        meshes.get_or_read(id, || {
            let Asset::Mesh(mut mesh) = read(id)? else { return Err(UNLISTED) };
            let mut own = AHashMap::new();
            for id in mesh.textures() {
                own.insert(id, ModelTexture(textures.get_or_read(id, || read_texture(id))?));
            }
            let with_own = |material: &Material| material.map_textures(|_, id| own[id].clone());
            let materials = Vec::from_iter(mesh.materials.iter().map(with_own));
            // Owners are objects of the world, which mean nothing to a model.
            (mesh.owners, mesh.owner_indices) = Default::default();
            Ok(ModelMesh::new(mesh, &materials))
        })
    }
}

/// Makes a model in the space of the first of some placed meshes, and returns it with its transform.
fn assemble(meshes: Vec<(Arc<ModelMesh>, DAffine3)>) -> Option<(Model, DAffine3)> {
    let mut world_from_model = meshes.first()?.1;
    // A transform that flattens has no inverse, so the pieces keep it.
    if meshes.len() > 1 && !world_from_model.matrix3.determinant().is_normal() {
        world_from_model = DAffine3::from_translation(world_from_model.translation);
    }
    let pieces = meshes.into_iter().map(|(mesh, mut own)| {
        let model_from_mesh = (own != world_from_model).then(|| {
            own.translation -= world_from_model.translation;
            DAffine3::from_mat3(world_from_model.matrix3.inverse()) * own
        });
        Piece { mesh, model_from_mesh }
    });
    Some((Model::from_pieces(pieces.collect()), world_from_model))
}
