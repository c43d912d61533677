//! Stores terrains' layers, and gives them to the meshes that are seen from near enough to show them.

use std::collections::BTreeMap;

use farfield_core::asset::{
    Asset, Material, Mesh, TerrainLayerFactors, TextureArray, TextureSlot, TextureUse,
};
use farfield_core::file::{FileError, PackedAsset, Role};
use glam::{Affine2, UVec2, Vec2};

use super::{Baker, Writer};
use crate::Batcher;
use crate::surface::{self, Finish, Level, MaterialKey};
use crate::terrain::{LayerSet, Slice, stretched};
use crate::texture::common_size;

/// A proxy shows only the blend if its error is at least this many of the blend's texels. With the
/// default of 1.5 pixels of error, the shader has by then faded the layers into the blend, on slopes
/// and at the edge of the view too, so that nothing changes at the switch.
const BLEND_TEXELS_PER_ERROR: f32 = 2.0;

/// The most bytes of one array, which leaves a margin beneath the limit of a file's chunk.
const MAX_ARRAY_BYTES: u64 = 240 << 20;

/// The stored layers of each terrain that has any, by the key of its blend.
pub(super) type StoredLayerSets = BTreeMap<MaterialKey, StoredLayerSet>;

pub(super) struct StoredLayerSet {
    /// The blend's material with the layers added. Its texture coordinates are in metres.
    material: Material,
    /// The terrain's lengths along X and Z.
    metres: Vec2,
    /// The error of showing the blend alone.
    blend_error: f32,
}

impl Baker<'_> {
    /// Keeps a blend with large plain areas from being taken for a palette, and stored uncompressed.
    pub(super) fn mark_terrain_blends(&mut self) {
        for (id, _) in &self.scene.layer_sets {
            let blend = self.material_table.material(MaterialKey::of(*id));
            for used in blend.map(|it| it.textures).into_iter().flatten().flatten() {
                self.material_table.textures[used.texture].is_palette = false;
            }
        }
    }

    /// Stores the arrays. The blends must have been stored.
    pub(super) fn store_terrain_layers(&mut self, writer: &mut Writer) -> Result<(), FileError> {
        for (id, set) in &self.scene.layer_sets {
            let key = MaterialKey::of(*id);
            let blend = self.material_table.material(key);
            let Some(color) = blend.and_then(|it| it.texture(TextureSlot::BaseColor)) else {
                continue;
            };
            let color = &self.material_table.textures[color.texture];
            let texels = UVec2::from(self.storage().shape(color.image, color.content).mip_size(0));
            let stored = StoredLayerSet {
                material: self.store_layer_set(key, set, writer)?,
                metres: set.metres,
                blend_error: (set.metres / texels.as_vec2()).max_element() * BLEND_TEXELS_PER_ERROR,
            };
            self.layer_sets.insert(key, stored);
        }
        Ok(())
    }

    fn store_layer_set(
        &self,
        key: MaterialKey,
        set: &LayerSet,
        writer: &mut Writer,
    ) -> Result<Material, FileError> {
        let mut material = self.material(key, Finish::default());
        // A renderer that knows no layers must take the weights for no occlusion.
        (material.terrain_layers, material.occlusion_strength) = (set.factors(), 0.0);
        let whole = Affine2::from_scale(set.metres.recip());
        material.textures.iter_mut().flatten().for_each(|used| used.uv_transform = whole);
        let tiles = material.terrain_layers.iter().map(|layer| layer.tile_metres);
        let largest_tile = Affine2::from_scale(Vec2::splat(tiles.fold(0.0, f32::max).recip()));
        for (slot, slices) in set.arrays() {
            let array = Asset::TextureArray(self.encode_array(&slices)?);
            let id = writer.add(PackedAsset::new(&array)?, Role::Source)?;
            let is_weights = slot == TerrainLayerFactors::WEIGHTS;
            let mut used = if is_weights { stretched(id) } else { TextureUse::new(id) };
            used.uv_transform = if is_weights { whole } else { largest_tile };
            material.set_texture(slot, used);
        }
        Ok(material)
    }

    /// Encodes slices at the size of the largest, or as near to it as the limits allow.
    fn encode_array(&self, slices: &[Slice]) -> Result<TextureArray, FileError> {
        let images = slices.iter().map(|slice| slice.source().0);
        let size = common_size(images.map(|image| [image.width, image.height]));
        let (mut storage, content) = (self.storage(), slices[0].source().1);
        while storage.shape_at(size, content).bytes() * slices.len() as u64 > MAX_ARRAY_BYTES {
            storage.max_side /= 2;
        }
        let size = storage.shape_at(size, content).mip_size(0);
        let textures = self.jobs.map(slices, |slice| storage.encode(&slice.image(size), content));
        TextureArray::new(textures).map_err(FileError::Unwritable)
    }

    /// Decides whether a proxy that aimed at an error of `limit` keeps its terrains' layers. If it
    /// does not, what the blend loses is added to its error.
    pub(super) fn keeps_terrain_layers(&self, level: &mut Level, limit: f32) -> bool {
        let errors = self.layer_sets_of(level).map(|set| set.blend_error);
        let blend_error = errors.fold(0.0, f32::max);
        let keeps = limit.max(level.error) < blend_error && self.options.batcher != Batcher::Atlas;
        if !keeps {
            level.error = level.error.max(blend_error);
        }
        keeps
    }

    /// Encodes levels with the scene's materials, in which terrains have their layers.
    pub(super) fn encode_with_terrain_layers(&self, levels: &[&Level], min_step: f32) -> Mesh {
        let material = |key, finish| match self.layer_sets.get(&key) {
            Some(set) => set.material.clone(),
            None => self.material(key, finish),
        };
        if self.layer_sets_of(levels[0]).next().is_none() {
            return surface::encode(levels, min_step, material);
        }
        // Coordinates from 0 to 1 would be rounded to 6 cm on a terrain of 4 km.
        let mut levels = Vec::from_iter(levels.iter().map(|&level| level.clone()));
        for corner in levels.iter_mut().flat_map(|level| &mut level.surface.corners) {
            let set = self.layer_sets.get(&corner.material_key);
            corner.uvs[0] *= set.map_or(Vec2::ONE, |set| set.metres);
        }
        surface::encode(&Vec::from_iter(&levels), min_step, material)
    }

    fn layer_sets_of(&self, level: &Level) -> impl Iterator<Item = &StoredLayerSet> {
        let has = move |key| level.surface.corners.iter().any(|corner| corner.material_key == key);
        self.layer_sets.iter().filter(move |&(&key, _)| has(key)).map(|(_, set)| set)
    }
}
