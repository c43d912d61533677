//! The meshes and textures of models in GPU memory.
//!
//! They have pools of their own, beside the streaming budget, where nothing moves or is evicted.
//! Their parts go into the same bins as those of streamed meshes.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};
use farfield_core::asset::{Footprint, Texture};
use farfield_core::dynamic::ModelTexture;
use farfield_core::dynamic::mirror::{Mirror, ModelMesh, Piece};
use glam::{Affine3A, DAffine3, Vec3};

use crate::error::Result;
use crate::gpu::{Device, QueueKind};
use crate::scene::bins::{BinKey, Bins, Slot};
use crate::scene::layout::{self, ALIGNMENT, MeshAddresses, MeshLayout};
use crate::scene::part_counts::PartCounts;
use crate::scene::pools::{PageKind, PoolAllocation, PoolRequest, Pools, TextureLayer};
use crate::scene::staging::Staging;
use crate::scene::store::amounts;

/// Identifies a mesh or a texture by its address in main memory. The store keeps it alive, so that
/// nothing else can get that address.
type Key = usize;

fn mesh_key(mesh: &Arc<ModelMesh>) -> Key {
    Arc::as_ptr(mesh).addr()
}

fn texture_key(texture: &ModelTexture) -> Key {
    texture.slices().as_ptr().addr()
}

struct StoredMesh {
    source: Arc<ModelMesh>,
    /// In the order of [`amounts`].
    allocations: Vec<PoolAllocation>,
    /// The bin slot of each part.
    slots: Vec<Slot>,
    max_parts: PartCounts,
}

struct StoredTexture {
    _source: ModelTexture,
    layers: PoolAllocation,
}

/// A piece of a model, as its instances need to know it.
pub(super) struct GpuPiece {
    pub(super) mesh: u64,
    pub(super) model_from_mesh: Option<DAffine3>,
    pub(super) model_from_grid: Affine3A,
}

#[derive(Default)]
pub(super) struct GpuModel {
    pub(super) pieces: Vec<GpuPiece>,
    /// The most parts that one object draws in a view.
    pub(super) max_parts: PartCounts,
}

pub(super) struct ModelStore {
    device: Arc<Device>,
    pools: Pools,
    meshes: AHashMap<Key, StoredMesh>,
    textures: AHashMap<Key, StoredTexture>,
    /// Indexed as in [`Mirror::models`].
    pub(super) models: Vec<GpuModel>,
}

impl ModelStore {
    pub(super) fn new(device: &Arc<Device>) -> Self {
        let (meshes, textures, models) = Default::default();
        Self { device: device.clone(), pools: Pools::for_models(device), meshes, textures, models }
    }

    /// The device memory of the pages.
    pub(super) fn bytes(&self) -> u64 {
        self.pools.bytes
    }

    /// Frees what no model has any more, and uploads what is new. Returns the number of bytes sent.
    pub(super) fn update(&mut self, mirror: Mirror, bins: &mut Bins) -> Result<u64> {
        self.models.clear();
        let meshes = || mirror.models().flat_map(|(_, pieces, _)| pieces).map(|piece| &piece.mesh);
        let wanted = AHashSet::from_iter(meshes().map(mesh_key));
        self.retain(|mesh| wanted.contains(&mesh), bins);

        let mut known = AHashSet::from_iter(self.meshes.keys().copied());
        let new = Vec::from_iter(meshes().filter(|mesh| known.insert(mesh_key(mesh))));
        let sent = self.add(&new, bins).inspect_err(|_| {
            let failed = AHashSet::from_iter(new.iter().map(|mesh| mesh_key(mesh)));
            self.retain(|mesh| !failed.contains(&mesh), bins);
        });
        self.pools.new_images.clear();
        let sent = sent?;

        for (index, pieces, _) in mirror.models() {
            self.models.resize_with(index, GpuModel::default);
            self.models.push(self.model(pieces));
        }
        Ok(sent)
    }

    fn model(&self, pieces: &[Piece]) -> GpuModel {
        let stored = |piece: &Piece| &self.meshes[&mesh_key(&piece.mesh)];
        let on_gpu = |piece: &Piece| {
            let (mesh, model_from_mesh) = (&piece.mesh.mesh, piece.model_from_mesh);
            let mesh_from_grid = Affine3A::from_translation(mesh.grid_origin)
                * Affine3A::from_scale(Vec3::splat(mesh.grid_step));
            GpuPiece {
                mesh: self.pools.address(&stored(piece).allocations[0]),
                model_from_mesh,
                model_from_grid: model_from_mesh.unwrap_or_default().as_affine3a() * mesh_from_grid,
            }
        };
        GpuModel {
            pieces: pieces.iter().map(on_gpu).collect(),
            max_parts: pieces.iter().map(|piece| stored(piece).max_parts).sum(),
        }
    }

    /// Frees the meshes that are not to be kept, and the textures that no mesh is left with.
    fn retain(&mut self, keeps: impl Fn(Key) -> bool, bins: &mut Bins) {
        for (_, mesh) in self.meshes.extract_if(|&key, _| !keeps(key)) {
            mesh.slots.into_iter().for_each(|slot| bins.free(slot));
            mesh.allocations.into_iter().for_each(|allocation| self.pools.free(allocation));
        }
        let used = self.meshes.values().flat_map(|mesh| &mesh.source.textures);
        let used = AHashSet::from_iter(used.map(texture_key));
        for (_, texture) in self.textures.extract_if(|key, _| !used.contains(key)) {
            self.pools.free(texture.layers);
        }
    }

    /// Uploads meshes and their new textures in one submission, and returns its size.
    fn add(&mut self, meshes: &[&Arc<ModelMesh>], bins: &mut Bins) -> Result<u64> {
        if meshes.is_empty() {
            return Ok(0);
        }
        let mut known = AHashSet::from_iter(self.textures.keys().copied());
        let textures = meshes.iter().flat_map(|mesh| &mesh.textures);
        let textures = Vec::from_iter(textures.filter(|it| known.insert(texture_key(it))));
        let capacity = self.reserve(meshes, &textures)?;
        let records = meshes.iter().map(|mesh| self.place_parts(mesh, bins));
        let records = records.collect::<Result<Vec<_>>>()?;

        // Frames in flight may still draw what was in these places before.
        let after = self.device.queues.submitted()[QueueKind::Graphics as usize];
        Staging::upload_after(&self.device, after, capacity, &self.pools.new_images, |upload| {
            for texture in textures {
                let PoolAllocation { page, range } = &self.textures[&texture_key(texture)].layers;
                for (slice, layer) in texture.slices().iter().zip(range.clone()) {
                    let decompressed = self.decompressed(slice);
                    let slice = decompressed.as_ref().unwrap_or(slice);
                    upload.texture(slice, self.pools.image(*page), layer as u32);
                }
            }
            for (source, records) in meshes.iter().zip(&records) {
                let allocations = &self.meshes[&mesh_key(source)].allocations;
                layout::upload_mesh(upload, &source.mesh, records, allocations, &self.pools);
            }
        })
    }

    /// The texture as RGBA, if the device cannot read it as it is.
    fn decompressed(&self, texture: &Texture) -> Option<Texture> {
        (!self.device.adapter.bc_textures).then(|| texture.converted(texture.shape.decompressed()))
    }

    /// Gives meshes and textures their room. Returns the size of a staging buffer that holds them.
    fn reserve(&mut self, meshes: &[&Arc<ModelMesh>], textures: &[&ModelTexture]) -> Result<u64> {
        let (mut requests, mut staged) = (Vec::new(), 0);
        for slices in textures.iter().map(|texture| texture.slices()) {
            let (shape, amount) = (slices[0].shape, slices.len() as u64);
            let shape = if self.device.adapter.bc_textures { shape } else { shape.decompressed() };
            requests.push(PoolRequest { kind: PageKind::Textures(shape), amount, owner: None });
            staged += amount * (shape.bytes() + u64::from(shape.mips) * ALIGNMENT);
        }
        let room = |mesh: &ModelMesh| amounts(Footprint::Mesh(mesh.mesh.shape()));
        for (kind, amount) in meshes.iter().flat_map(|mesh| room(mesh)) {
            requests.push(PoolRequest { kind, amount, owner: None });
            staged += amount + ALIGNMENT;
        }
        let mut allocations = self.pools.allocate_doubling(&requests)?.into_iter();
        for (&texture, layers) in textures.iter().zip(allocations.by_ref()) {
            let stored = StoredTexture { _source: texture.clone(), layers };
            self.textures.insert(texture_key(texture), stored);
        }
        for &source in meshes {
            let stored = StoredMesh {
                source: source.clone(),
                allocations: allocations.by_ref().take(room(source).count()).collect(),
                slots: Vec::new(),
                max_parts: PartCounts::of(&source.mesh),
            };
            self.meshes.insert(mesh_key(source), stored);
        }
        Ok(staged)
    }

    /// Puts a reserved mesh's parts in their bins, and returns its records.
    fn place_parts(&mut self, source: &Arc<ModelMesh>, bins: &mut Bins) -> Result<Vec<u8>> {
        let materials = Vec::from_iter(source.mesh.materials.iter().map(|material| {
            material.map_textures(|_, texture| {
                let stored = &self.textures[&texture_key(&source.textures[texture.index()])];
                TextureLayer { page: stored.layers.page, layer: stored.layers.range.start as u32 }
            })
        }));
        let StoredMesh { allocations, slots, .. } =
            self.meshes.get_mut(&mesh_key(source)).expect("it has been reserved");
        for part in source.mesh.parts() {
            let bin = BinKey::new(&materials[part.material as usize], allocations[2].page);
            slots.push(bins.take_slot(bin, &self.pools)?);
        }
        let addresses = MeshAddresses::new(allocations, &self.pools, &materials, slots);
        Ok(MeshLayout::new(&source.mesh).records(addresses))
    }
}
