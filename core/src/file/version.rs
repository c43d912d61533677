//! Chooses a file's format version: the earliest one that holds everything in it.
//!
//! What an earlier release would refuse, or would draw wrongly by skipping it, gets a rule here and
//! a row in the table of versions in `docs/file-formats.md`.

use crate::asset::{Asset, Mesh, Texture};

/// The earliest version that holds an asset.
pub(super) fn of_asset(asset: &Asset) -> u32 {
    match asset {
        Asset::Mesh(mesh) => of_mesh(mesh),
        Asset::Texture(texture) => of_texture(texture),
        Asset::Instances(_) => 1,
    }
}

pub(super) fn of_mesh(mesh: &Mesh) -> u32 {
    let has_impostor = mesh.materials.iter().any(|material| material.is_impostor);
    if mesh.finishes.is_empty() && !has_impostor { 1 } else { 2 }
}

pub(super) fn of_texture(texture: &Texture) -> u32 {
    if texture.shape.is_power_of_two() { 1 } else { 2 }
}
