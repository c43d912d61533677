//! A compressed mesh whose textures have no ids yet.

use farfield_core::AssetId;
use farfield_core::asset::{Asset, Mesh, Texture};
use farfield_core::file::{FileError, portable};
use serde::{Deserialize, Serialize};

use super::StepKey;
use super::materials::Materials;
use crate::workspace::codec::pods;

/// The mesh numbers its `own` textures first, and then the `shared` ones.
#[derive(Serialize, Deserialize)]
pub(crate) struct PackedMesh {
    pub(crate) mesh: Packed,
    /// The textures of its impostor or its atlas.
    pub(crate) own: Vec<Packed>,
    pub(crate) shared: Vec<StepKey>,
}

/// An asset from [`portable::pack`].
#[derive(Serialize, Deserialize)]
pub(crate) struct Packed(#[serde(with = "pods")] pub(crate) Vec<u8>);

pub(super) fn pack_textures(
    textures: impl IntoIterator<Item = Texture>,
) -> Result<Vec<Packed>, FileError> {
    textures.into_iter().map(|it| portable::pack(&Asset::Texture(it)).map(Packed)).collect()
}

impl PackedMesh {
    /// Packs a mesh whose textures have the ids that `materials` gave them.
    pub(super) fn new(
        mut mesh: Mesh,
        own: Vec<Packed>,
        materials: &Materials,
    ) -> Result<Self, FileError> {
        let mut shared = Vec::new();
        for material in &mut mesh.materials {
            *material = material.map_textures(|_, id| match materials.textures.get(id.index()) {
                Some(&key) => {
                    shared.push(key);
                    AssetId((own.len() + shared.len() - 1) as u32)
                }
                None => AssetId(id.0 - materials.own_texture(0).0),
            });
        }
        Ok(Self { mesh: Packed(portable::pack(&Asset::Mesh(mesh))?), own, shared })
    }
}
