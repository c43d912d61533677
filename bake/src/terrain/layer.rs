//! Terrain layers as a user gives them.

use farfield_core::asset::TerrainLayerFactors;
use glam::Vec3;

use super::WeightMap;
use crate::{Image, InputError};

/// A kind of ground, such as grass or rock, whose textures repeat across a terrain.
///
/// ```
/// use farfield_bake::{Heightmap, Image, Scene, TerrainLayer, TerrainOptions, WeightMap};
///
/// let grass = TerrainLayer::new(Image::new(1, 1, vec![[70, 120, 40, 255]])?, 2.0);
/// let mut sand = TerrainLayer::new(Image::new(1, 1, vec![[210, 190, 140, 255]])?, 3.0);
/// // Sand in the east. Grass has no weight map, so it takes the rest.
/// sand.weights = Some(WeightMap::new(2, 1, vec![0, 255])?);
///
/// let mut options = TerrainOptions::default();
/// options.layers = vec![grass, sand];
/// Scene::new().add_terrain(&Heightmap::new(9, 9, vec![0.0; 81])?, &options)?;
/// # Ok::<(), farfield_bake::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TerrainLayer {
    /// The sRGB base colour of one tile, with north at the top. Alpha is ignored.
    pub color: Image,
    /// A tangent-space normal map, whose green points up the image as in glTF.
    pub normal: Option<Image>,
    /// The side of a square tile, from 1 cm to 100 km. Tiles start at the north-west corner.
    pub tile_metres: f32,
    /// Perceptual roughness, from 0 to 1. The default is 1.
    pub roughness: f32,
    /// A linear colour, from 0 to 1, that multiplies the base colour. The default is white.
    pub tint: Vec3,
    /// Where the layer lies. One layer may have no weight map, and then takes what the others leave.
    pub weights: Option<WeightMap>,
}

impl TerrainLayer {
    /// The most layers that a terrain may have.
    pub const MAX: usize = TerrainLayerFactors::MAX_LAYERS;

    /// A rough, untinted layer with no normal map and no weight map.
    pub fn new(color: Image, tile_metres: f32) -> Self {
        Self { color, normal: None, tile_metres, roughness: 1.0, tint: Vec3::ONE, weights: None }
    }

    pub(super) fn check_count(count: usize) -> Result<(), InputError> {
        if count > Self::MAX {
            let cause = format!("it has {count} layers, and may have at most {}", Self::MAX);
            return Err(InputError::new("terrain", cause));
        }
        Ok(())
    }

    /// Checks all the layers of a terrain. They are counted from one in messages.
    pub(super) fn check_all(layers: &[Self]) -> Result<(), InputError> {
        Self::check_count(layers.len())?;
        let base = layers.iter().position(|layer| layer.weights.is_none());
        for (index, layer) in layers.iter().enumerate() {
            let cause = if !TerrainLayerFactors::TILE_METRES.contains(&layer.tile_metres) {
                "its tiles must be from 0.01 to 100,000 metres wide"
            } else if !(0.0..=1.0).contains(&layer.roughness) {
                "its roughness must be from 0 to 1"
            } else if !layer.tint.to_array().iter().all(|share| (0.0..=1.0).contains(share)) {
                "its tint must be from 0 to 1"
            } else if layer.weights.is_none() && base != Some(index) {
                "it needs a weight map, since only one layer can take what the others leave"
            } else {
                continue;
            };
            return Err(InputError::new(format_args!("terrain layer {}", index + 1), cause));
        }
        Ok(())
    }

    pub(super) fn factors(&self) -> TerrainLayerFactors {
        let mut factors = TerrainLayerFactors::new(self.tile_metres);
        (factors.roughness, factors.has_normals) = (self.roughness, self.normal.is_some());
        factors
    }
}
