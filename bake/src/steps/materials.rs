//! The materials that one step works with.
//!
//! Each step numbers its materials for itself, and stored surfaces name theirs by hash. So a
//! material that comes or goes elsewhere in the scene changes nothing here.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ahash::AHashMap;
use farfield_core::AssetId;
use farfield_core::asset::Material;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::image_cache::ImageKey;
use super::{StepKey, TextureStep};
use crate::surface::{Corner, Finish, Level, MaterialKey, MaterialTable, Surface};
use crate::tasks::Graph;
use crate::texture::Pyramid;
use crate::workspace::Handle;
use crate::workspace::codec::{material, pod, similar_records};
use crate::{BakeError, Image, MaterialId};

/// The most bytes of images that a step reads. Beyond that it reads the mipmaps of the largest.
pub(super) const MAX_IMAGE_BYTES: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct SourceMaterial {
    #[serde(with = "material")]
    pub(crate) material: Material<SourceTexture>,
    /// If the material is a terrain's blend, the layers that it was baked from.
    pub(crate) layers: Option<TerrainLayers<StepKey>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct SourceTexture {
    pub(crate) key: StepKey,
    pub(crate) step: TextureStep,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "T: Serialize + serde::de::DeserializeOwned + Clone")]
pub(crate) struct TerrainLayers<T> {
    /// The blend's material with the layers added. Its texture coordinates are in metres.
    #[serde(with = "material")]
    pub(crate) material: Material<T>,
    /// The terrain's lengths along X and Z.
    #[serde(with = "pod")]
    pub(crate) metres: Vec2,
    /// The error of showing the blend alone.
    pub(crate) blend_error: f32,
}

/// A level as one step hands it to another. Its corners number the `materials`.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredLevel {
    materials: Vec<Handle<SourceMaterial>>,
    #[serde(with = "similar_records")]
    corners: Vec<Corner>,
    #[serde(with = "similar_records")]
    triangles: Vec<[u32; 3]>,
    error: f32,
}

/// Numbers values in the order in which they first come.
struct Numbering<T> {
    values: Vec<T>,
    numbers: AHashMap<T, usize>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { values: Vec::new(), numbers: AHashMap::new() }
    }
}

impl<T: Copy + Eq + std::hash::Hash> Numbering<T> {
    fn number(&mut self, value: T) -> usize {
        *self.numbers.entry(value).or_insert_with(|| {
            self.values.push(value);
            self.values.len() - 1
        })
    }
}

/// The materials that a step has met so far.
#[derive(Default)]
pub(super) struct MaterialList(Numbering<Handle<SourceMaterial>>);

impl MaterialList {
    pub(super) fn id(&mut self, material: Handle<SourceMaterial>) -> MaterialId {
        MaterialId(self.0.number(material) as u32)
    }

    pub(super) fn level(&mut self, stored: StoredLevel) -> Level {
        let StoredLevel { materials, mut corners, triangles, error } = stored;
        let ids = Vec::from_iter(materials.into_iter().map(|material| self.id(material)));
        renumber(&mut corners, |id| ids[id.index()]);
        Level { surface: Surface { corners, triangles }, error }
    }

    pub(super) fn load(self, graph: &Graph) -> Result<Materials, BakeError> {
        let handles = self.0.values;
        let sources = handles.iter().map(|&handle| graph.get(handle));
        let sources = sources.collect::<Result<Vec<_>, _>>()?;
        let (mut keys, mut textures) = (Numbering::default(), Vec::new());
        let materials = Vec::from_iter(sources.iter().map(|source| {
            source.material.map_textures(|_, &texture| {
                let number = keys.number(texture.key);
                textures.extend((number == textures.len()).then_some(texture));
                number
            })
        }));
        let mut terrain_layers = BTreeMap::new();
        for (id, source) in (0..).map(MaterialId).zip(sources) {
            if let Some(TerrainLayers { material, metres, blend_error }) = source.layers {
                let material = material.map_textures(|_, &key| AssetId(keys.number(key) as u32));
                terrain_layers
                    .insert(MaterialKey::of(id), TerrainLayers { material, metres, blend_error });
            }
        }
        let images = load_images(&textures, graph)?;
        let is_reduced = |(read, source): (&Arc<Pyramid>, &SourceTexture)| {
            [read.image.width, read.image.height] != source.size(0)
        };
        let is_reduced = images.iter().zip(&textures).map(is_reduced).collect();
        let table = MaterialTable::new(materials, Vec::new(), images);
        Ok(Materials { handles, table, textures: keys.values, is_reduced, terrain_layers })
    }
}

pub(super) struct Materials {
    handles: Vec<Handle<SourceMaterial>>,
    pub(super) table: MaterialTable,
    /// The table's textures, and then the arrays of terrains. An [`AssetId`] is a place in this list.
    pub(super) textures: Vec<StepKey>,
    /// Whether the table has only a mipmap of each of its textures.
    is_reduced: Vec<bool>,
    pub(super) terrain_layers: BTreeMap<MaterialKey, TerrainLayers<AssetId>>,
}

impl Materials {
    /// The material that the file gets for a key.
    pub(super) fn material(&self, key: MaterialKey, finish: Finish) -> Material {
        match self.table.material(key) {
            Some(material) => material.map_textures(|_, &texture| AssetId(texture as u32)),
            None => key.paint(finish),
        }
    }

    /// The id of one of the textures that are made for a single mesh, such as an atlas.
    pub(super) fn own_texture(&self, number: usize) -> AssetId {
        AssetId((self.textures.len() + number) as u32)
    }

    /// The stored size of the textures that a surface needs.
    pub(super) fn texture_bytes(&self, surface: &Surface, graph: &Graph) -> Result<f32, BakeError> {
        let materials = surface.material_keys().into_iter().flat_map(|it| self.table.material(it));
        let uses = materials.flat_map(|material| material.textures.iter().flatten());
        let textures = BTreeSet::from_iter(uses.map(|used| used.texture));
        textures.into_iter().map(|it| Ok(graph.part_len(self.textures[it], 0)? as f32)).sum()
    }

    /// The mean side of a texel on a surface, in metres, in the coarsest of the images that were read as
    /// mipmaps. It is zero if there are none.
    pub(super) fn reduced_texel(&self, surface: &Surface) -> f32 {
        let mut sums = BTreeMap::<_, Vec2>::new();
        for &triangle in surface.triangles.iter().filter(|_| self.is_reduced.contains(&true)) {
            let key = surface.material_key(triangle);
            let uses =
                self.table.material(key).into_iter().flat_map(|it| it.textures.iter().flatten());
            for used in uses.filter(|used| self.is_reduced[used.texture]) {
                let uv =
                    |at: u32| surface.corners[at as usize].uvs[usize::from(used.second_uv_set)];
                let size = self.table.textures[used.texture].size();
                let [a, b, c] =
                    triangle.map(|at| used.uv_transform.transform_point2(uv(at)) * size);
                // A face shows at least one texel.
                let texels = ((b - a).perp_dot(c - a).abs() / 2.0).max(1.0);
                *sums.entry(used.texture).or_default() +=
                    Vec2::new(surface.area_vector(triangle).length(), texels);
            }
        }
        sums.values().map(|sum| (sum.x / sum.y).sqrt()).fold(0.0, f32::max)
    }

    pub(super) fn store(&self, level: Level) -> StoredLevel {
        let Level { surface: Surface { mut corners, triangles }, error } = level;
        let mut used = Numbering::default();
        renumber(&mut corners, |id| MaterialId(used.number(self.handles[id.index()]) as u32));
        StoredLevel { materials: used.values, corners, triangles, error }
    }
}

fn renumber(corners: &mut [Corner], mut new_id: impl FnMut(MaterialId) -> MaterialId) {
    for run in corners.chunk_by_mut(|a, b| a.material_key == b.material_key) {
        if let Some(id) = run[0].material_key.material() {
            let key = MaterialKey::of(new_id(id));
            run.iter_mut().for_each(|corner| corner.material_key = key);
        }
    }
}

impl SourceTexture {
    fn size(&self, mip: u32) -> [u32; 2] {
        if mip == 0 { self.step.image.size } else { self.step.shape().mip_size(mip) }
    }

    fn bytes(&self, mip: u32) -> u64 {
        4 * self.size(mip).map(u64::from).iter().product::<u64>()
    }

    /// The finest mipmap of at most so many bytes, or else the last.
    fn mip_within(&self, bytes: u64) -> u32 {
        let last = self.step.shape().mips - 1;
        (0..last).find(|&mip| self.bytes(mip) <= bytes).unwrap_or(last)
    }
}

fn load_images(
    textures: &[SourceTexture],
    graph: &Graph,
) -> Result<Vec<Arc<Pyramid<'static>>>, BakeError> {
    let total =
        |mips: &[u32]| textures.iter().zip(mips).map(|(it, &mip)| it.bytes(mip)).sum::<u64>();
    // A palette's mipmaps mix unrelated colours, so palettes stay whole if there is room at all.
    let palettes = textures.iter().filter(|texture| texture.step.is_palette);
    let keeps_palettes = palettes.map(|it| it.bytes(0)).sum::<u64>() <= MAX_IMAGE_BYTES / 2;
    let (mut mips, mut most) = (vec![0; textures.len()], MAX_IMAGE_BYTES);
    while total(&mips) > MAX_IMAGE_BYTES && most > 0 {
        let reduced = textures.iter().zip(&mut mips);
        for (texture, mip) in reduced.filter(|(it, _)| !(it.step.is_palette && keeps_palettes)) {
            *mip = texture.mip_within(most);
        }
        most /= 4;
    }
    let load = |(texture, mip): (&SourceTexture, u32)| {
        let TextureStep { image, content, is_palette, .. } = texture.step;
        graph.images.get(ImageKey::Mipmap(texture.key, mip), || {
            let image = match mip {
                0 => image.load(graph.workspace)?,
                _ => Image::from_bytes(
                    texture.size(mip),
                    graph.part_bytes(texture.key, mip as usize)?,
                ),
            };
            Ok(Pyramid::owned(image, content, is_palette))
        })
    };
    textures.iter().zip(mips).map(load).collect()
}
