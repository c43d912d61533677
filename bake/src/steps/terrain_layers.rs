//! Gives a terrain's layers to the meshes that are seen from near enough to show them.

use farfield_core::AssetId;
use farfield_core::asset::Mesh;
use glam::Vec2;

use super::TerrainLayers;
use super::materials::Materials;
use crate::Batcher;
use crate::surface::{self, Level};

impl Materials {
    /// Decides whether a proxy that aimed at an error of `limit` keeps its terrains' layers. If it
    /// does not, what the blend loses is added to its error.
    pub(super) fn keeps_terrain_layers(
        &self,
        level: &mut Level,
        limit: f32,
        batcher: Batcher,
    ) -> bool {
        let errors = self.terrain_layers_of(level).map(|set| set.blend_error);
        let blend_error = errors.fold(0.0, f32::max);
        let keeps = limit.max(level.error) < blend_error && batcher != Batcher::Atlas;
        if !keeps {
            level.error = level.error.max(blend_error);
        }
        keeps
    }

    /// Encodes levels with the scene's materials, in which terrains have their layers.
    pub(super) fn encode_with_terrain_layers(&self, levels: &[&Level], min_step: f32) -> Mesh {
        let material = |key, finish| match self.terrain_layers.get(&key) {
            Some(set) => set.material.clone(),
            None => self.material(key, finish),
        };
        if self.terrain_layers_of(levels[0]).next().is_none() {
            return surface::encode(levels, min_step, material);
        }
        // Coordinates from 0 to 1 would be rounded to 6 cm on a terrain of 4 km.
        let mut levels = Vec::from_iter(levels.iter().map(|&level| level.clone()));
        for corner in levels.iter_mut().flat_map(|level| &mut level.surface.corners) {
            let set = self.terrain_layers.get(&corner.material_key);
            corner.uvs[0] *= set.map_or(Vec2::ONE, |set| set.metres);
        }
        surface::encode(&Vec::from_iter(&levels), min_step, material)
    }

    fn terrain_layers_of(&self, level: &Level) -> impl Iterator<Item = &TerrainLayers<AssetId>> {
        let has = move |key| level.surface.corners.iter().any(|corner| corner.material_key == key);
        self.terrain_layers.iter().filter(move |&(&key, _)| has(key)).map(|(_, set)| set)
    }
}
