//! Chooses a file's format version: the earliest one that holds everything in it.
//!
//! What an earlier release would refuse, or would draw wrongly by skipping it, gets a rule here and
//! a row in the table of versions in `docs/file-formats.md`.

use crate::asset::{Asset, Material, Mesh, Texture};
use crate::character::Character;
use crate::ground::TerrainGrid;

/// The earliest version that holds an asset.
pub(super) fn of_asset(asset: &Asset) -> u32 {
    match asset {
        Asset::Mesh(mesh) => of_mesh(mesh),
        Asset::Texture(texture) => of_texture(texture),
        Asset::Instances(_) => 1,
        Asset::TextureArray(_) => 2,
    }
}

/// The joint tree and root motion need no new version: without them, clips play on the spot.
pub(super) fn of_character(character: &Character) -> u32 {
    let is_plain = character.morphs.starts.is_empty()
        && (character.styles.is_empty() && character.variants.is_empty())
        && !character.has_tint_mask
        && !character.shadow_proxies.is_empty();
    let assets = character.textures.iter().map(of_texture).chain([of_mesh(&character.mesh)]);
    assets.fold(if is_plain { 1 } else { 2 }, u32::max)
}

pub(super) fn of_mesh(mesh: &Mesh) -> u32 {
    let is_plain =
        |material: &Material| !material.is_impostor && material.terrain_layers.is_empty();
    if mesh.finishes.is_empty() && mesh.materials.iter().all(is_plain) { 1 } else { 2 }
}

pub(super) fn of_texture(texture: &Texture) -> u32 {
    if texture.shape.is_power_of_two() { 1 } else { 2 }
}

pub(super) fn of_terrain(grid: &TerrainGrid) -> u32 {
    if grid.xs.len().max(grid.zs.len()) <= 4097 { 1 } else { 3 }
}
