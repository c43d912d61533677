//! The layers of a terrain's material, which tile its ground and are blended by weights.

use super::{Material, TextureArray, TextureSlot};

/// What a terrain layer has beside its textures.
///
/// A material with [terrain layers](Material::terrain_layers) is opaque, and its first texture
/// coordinates are metres along X and Z. Its base colour and metallic-roughness textures hold the
/// baked blend of the layers, so a renderer that reads only those draws the terrain as it looks
/// from afar. Three of its other slots hold [`TextureArray`]s: [`Self::WEIGHTS`], [`Self::COLORS`]
/// and [`Self::NORMALS`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TerrainLayerFactors {
    /// The length after which the layer's textures repeat, within [`Self::TILE_METRES`].
    pub tile_metres: f32,
    /// Perceptual roughness, from 0 to 1.
    pub roughness: f32,
    /// Whether the layer has a slice in [`Self::NORMALS`].
    pub has_normals: bool,
}

impl TerrainLayerFactors {
    /// The most layers that a terrain may have.
    pub const MAX_LAYERS: usize = TextureArray::MAX_SLICES;

    /// The sizes that a tile may have.
    pub const TILE_METRES: std::ops::RangeInclusive<f32> = 0.01..=100_000.0;

    /// The slot of the weights, with a slice for each two layers, in red and green. They are
    /// stretched over the terrain by the slot's transform, and sum to about one.
    pub const WEIGHTS: TextureSlot = TextureSlot::Occlusion;

    /// The slot of the colours, with a slice for each layer. The slot's transform is that of the
    /// layer with the largest tiles, which decides the mipmaps that are streamed.
    pub const COLORS: TextureSlot = TextureSlot::Emission;

    /// The slot of the normal maps, with a slice for each layer that has one. Red points to +X and
    /// green to −Z.
    pub const NORMALS: TextureSlot = TextureSlot::Normal;

    /// A fully rough layer with no normal map.
    pub fn new(tile_metres: f32) -> Self {
        Self { tile_metres, roughness: 1.0, has_normals: false }
    }
}

impl<T> Material<T> {
    /// Whether a slot holds an array of the [terrain layers](Self::terrain_layers), and not what
    /// its name says.
    pub fn holds_terrain_layers(&self, slot: TextureSlot) -> bool {
        use TerrainLayerFactors as Layer;
        !self.terrain_layers.is_empty()
            && [Layer::WEIGHTS, Layer::COLORS, Layer::NORMALS].contains(&slot)
    }

    pub(super) fn check_terrain_layers(&self) -> Result<(), &'static str> {
        use TerrainLayerFactors as Layer;
        let (layers, has) = (&self.terrain_layers, |slot| self.texture(slot).is_some());
        let is_in_range = |layer: &Layer| {
            Layer::TILE_METRES.contains(&layer.tile_metres)
                && (0.0..=1.0).contains(&layer.roughness)
        };
        if layers.is_empty() {
            Ok(())
        } else if layers.len() > Layer::MAX_LAYERS {
            Err("a material has more than eight terrain layers")
        } else if !layers.iter().all(is_in_range) {
            Err("a terrain layer's tile size or roughness is out of range")
        } else if ![TextureSlot::BaseColor, Layer::WEIGHTS, Layer::COLORS].into_iter().all(has)
            || has(Layer::NORMALS) != layers.iter().any(|layer| layer.has_normals)
        {
            Err("a material's textures do not match its terrain layers")
        } else if self.alpha_mode != super::AlphaMode::Opaque {
            Err("a material with terrain layers is not opaque")
        } else {
            Ok(())
        }
    }
}
