//! Gives a mesh, or one piece of it, its LOD chain.

use ahash::AHashSet;
use farfield_core::asset::Mesh;
use farfield_core::file::FileError;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::materials::{MAX_IMAGE_BYTES, MaterialList, Materials};
use super::packed_mesh::pack_textures;
use super::rim::point;
use super::split::Tags;
use super::{PackedMesh, Parts, Point, SourceMaterial};
use crate::lod::{ChainOptions, Impostor, LodChain};
use crate::options::BatcherFields;
use crate::proxy::compound;
use crate::scene::Shape;
use crate::surface::{self, Layer, MaterialKey, Surface};
use crate::tasks::{Estimate, Graph};
use crate::texture::Storage;
use crate::workspace::Handle;
use crate::workspace::codec::{self, pod, pods};
use crate::{BakeError, Batcher};

/// Its parts are the [`PackedMesh`], a [`ChainSummary`], and the levels that proxies are made from.
#[derive(Serialize, Deserialize)]
pub(crate) struct ChainStep {
    pub(crate) shape: Shape,
    /// The material of each primitive.
    pub(crate) materials: Vec<Handle<SourceMaterial>>,
    pub(crate) extent: Extent,
    /// The layer that the whole mesh is in.
    #[serde(with = "pod")]
    pub(crate) layer: Layer,
    /// The pieces of a mesh share a grid, so that they meet exactly.
    pub(crate) grid_step: f32,
    pub(crate) uses: usize,
    #[serde(with = "pod")]
    pub(crate) up: Vec3,
    pub(crate) is_alone: bool,
    #[serde(with = "BatcherFields")]
    pub(crate) batcher: Batcher,
    pub(crate) storage: Storage,
}

/// How much of its mesh a shape is.
#[derive(Serialize, Deserialize)]
pub(crate) enum Extent {
    /// All of it, with the points at which it meets other meshes.
    Whole(#[serde(with = "pods")] Vec<Point>),
    /// A chunk, whose whole border is a seam.
    Chunk,
    Piece(Handle<Tags>),
}

/// A [`LodChain`] without the surfaces of its levels.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ChainSummary {
    /// The error and the triangles of each level.
    pub(super) levels: Vec<(f32, usize)>,
    pub(super) chain: LodChain,
}

impl ChainStep {
    pub(crate) const PACKED: usize = 0;
    pub(super) const SUMMARY: usize = 1;
    pub(super) const FIRST_LEVEL: usize = 2;

    /// `image_bytes` is the size of the images of its materials.
    pub(crate) fn estimate(&self, image_bytes: u64) -> Estimate {
        let (triangles, effort) = (self.shape.triangles as u64, self.uses.isqrt().min(16) as u64);
        let microseconds = 150 + 2 * triangles + (effort - 1) * 3_000;
        // Flat shading and generated tangents give each triangle three corners of its own.
        let geometry = 2 * self.shape.bytes as u64 + 1_000 * triangles;
        Estimate {
            microseconds,
            memory_bytes: (8 << 20) + geometry + image_bytes.min(MAX_IMAGE_BYTES),
        }
    }

    pub(crate) fn reads_mipmaps(image_bytes: u64) -> bool {
        image_bytes > MAX_IMAGE_BYTES
    }

    pub(super) fn run(&self, graph: &Graph) -> Result<Parts, BakeError> {
        let mut list = MaterialList::default();
        let levels = graph.get(self.shape.geometry)?.into_levels(|at| list.id(self.materials[at]));
        let materials = list.load(graph)?;
        let table = &materials.table;
        let mut levels =
            Vec::from_iter(levels.into_iter().map(|it| Surface::from_primitives(&it, table)));
        let source = self.tagged(levels.remove(0), graph)?;
        let mut used = source.material_keys().into_iter().flat_map(|key| table.material(key));
        let has_shader = used.any(|material| material.shader.is_some());
        let options = ChainOptions {
            uses: self.uses,
            keep_materials: self.batcher != Batcher::Auto || has_shader,
            has_shader,
            by_bodies: Some(compound::levels),
            up: Some(self.up),
            is_alone: self.is_alone,
        };
        let is_generated = levels.is_empty();
        let mut chain = LodChain::new(source, levels, options, table);
        let packed = codec::encode(&self.pack(&chain, is_generated, &materials)?);
        chain.drop_source();
        let levels = std::mem::take(&mut chain.levels);
        let sizes = levels.iter().map(|level| (level.error, level.triangles())).collect();
        let summary = ChainSummary { levels: sizes, chain };
        let levels = levels.into_iter().map(|level| codec::encode(&materials.store(level)));
        Ok([packed, codec::encode(&summary)].into_iter().chain(levels).collect())
    }

    /// Gives the corners their seams and layers.
    fn tagged(&self, mut surface: Surface, graph: &Graph) -> Result<Surface, BakeError> {
        let mut tag = |points: &[Point], apply: &dyn Fn(&mut surface::Corner)| {
            if !points.is_empty() {
                let points = AHashSet::from_iter(points);
                let corners = surface.corners.iter_mut();
                corners.filter(|corner| points.contains(&point(corner.position))).for_each(apply);
            }
        };
        Ok(match &self.extent {
            Extent::Whole(seam) => {
                tag(seam, &|corner| corner.on_seam = 1);
                surface.with_layers(self.layer)
            }
            Extent::Chunk => surface.with_border_as_seam().with_layers(self.layer),
            &Extent::Piece(tags) => {
                let Tags { seam, bases, overlays } = graph.get(tags)?;
                tag(&seam, &|corner| corner.on_seam = 1);
                tag(&bases, &|corner| corner.layer = Layer::BASE);
                tag(&overlays, &|corner| corner.layer = corner.layer.union(Layer::OVERLAY));
                surface.corners.iter_mut().for_each(|it| it.layer = it.layer.union(self.layer));
                surface
            }
        })
    }

    /// Quantizes and compresses a chain. A generated one ends in an impostor if that pays.
    fn pack(
        &self,
        chain: &LodChain,
        is_generated: bool,
        materials: &Materials,
    ) -> Result<PackedMesh, FileError> {
        let mut levels = chain.stored_levels();
        let finer = &levels[..levels.len().min(Mesh::MAX_LODS - 1)];
        let impostor = (is_generated && self.batcher == Batcher::Auto)
            .then(|| Impostor::new(chain, finer, self.is_alone, &materials.table, self.storage))
            .flatten();
        let Some(Impostor { finer_levels, level, material, textures }) = impostor else {
            let mesh = materials.encode_with_terrain_layers(&levels, self.grid_step);
            return PackedMesh::new(mesh, Vec::new(), materials);
        };
        levels.splice(finer_levels.., [&level]);
        let mesh = surface::encode(&levels, self.grid_step, |key, finish| match key {
            MaterialKey::IMPOSTOR => material.map_textures(|_, &at| materials.own_texture(at)),
            _ => materials.material(key, finish),
        });
        PackedMesh::new(mesh, pack_textures(textures)?, materials)
    }
}
