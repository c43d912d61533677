//! How a material with terrain layers lies in GPU memory.

use std::array;
use std::mem::offset_of;

use farfield_core::asset::{Material, TerrainLayerFactors, TextureSlot};

use super::records::{MaterialRecord, NO_LAYER, TEXTURE_SLOTS, TextureRecord};
use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    const MAX_TERRAIN_LAYERS = 8;
    /// The words of a `MaterialRecord` before its textures.
    const MATERIAL_FACTOR_WORDS = 16;

    /// One layer of a terrain. 16 bytes.
    struct TerrainLayerRecord {
        tiles_per_metre: float,
        roughness: float,
        /// Its textures' layers in their pages. The normal map's may be `NO_LAYER`.
        color_layer: uint,
        normal_layer: uint,
    }

    /// What a terrain's `MaterialRecord` has in place of its `TextureRecord`s. 192 bytes.
    struct TerrainRecord {
        layers: TerrainLayerRecord[MAX_TERRAIN_LAYERS],
        layer_count: uint,
        /// The first of the weights' layers in their page.
        weights_layer: uint,
        /// The baked blend's layers in their pages. Its roughness may have `NO_LAYER`.
        blend_color_layer: uint,
        blend_roughness_layer: uint,
        /// The scale from metres to the coordinates of the weights and the blend.
        uv_per_metre: vec2,
        padding: uint[10],
    }
}

const _: () = {
    assert!(MAX_TERRAIN_LAYERS == TerrainLayerFactors::MAX_LAYERS);
    assert!(offset_of!(MaterialRecord, textures) == 4 * MATERIAL_FACTOR_WORDS);
    assert!(size_of::<TerrainRecord>() == size_of::<[TextureRecord; TEXTURE_SLOTS]>());
};

/// The [`TerrainRecord`] of a material that has terrain layers, and whose textures are identified by
/// their first layers in their pages.
pub(super) fn terrain_record(material: &Material<u32>) -> Option<[TextureRecord; TEXTURE_SLOTS]> {
    let layers = &material.terrain_layers;
    let weights = material.texture(TerrainLayerFactors::WEIGHTS).filter(|_| !layers.is_empty())?;
    let first_of = |slot| material.texture(slot).map_or(NO_LAYER as u32, |used| used.texture);
    let mut normals = first_of(TerrainLayerFactors::NORMALS)..;
    let record = |index: usize| {
        layers.get(index).map_or_else(TerrainLayerRecord::default, |layer| TerrainLayerRecord {
            tiles_per_metre: layer.tile_metres.recip(),
            roughness: layer.roughness,
            color_layer: first_of(TerrainLayerFactors::COLORS) + index as u32,
            normal_layer: layer
                .has_normals
                .then(|| normals.next())
                .flatten()
                .unwrap_or(NO_LAYER as u32),
        })
    };
    let axes = weights.uv_transform.matrix2;
    Some(bytemuck::cast(TerrainRecord {
        layers: array::from_fn(record),
        layer_count: layers.len() as u32,
        weights_layer: weights.texture,
        blend_color_layer: first_of(TextureSlot::BaseColor),
        blend_roughness_layer: first_of(TextureSlot::MetallicRoughness),
        uv_per_metre: [axes.x_axis.x, axes.y_axis.y],
        ..TerrainRecord::default()
    }))
}
