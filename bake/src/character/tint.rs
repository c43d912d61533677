//! Chooses the parts that take a unit's tint, and prepares the textures that mask it.

use std::collections::BTreeSet;

use farfield_core::asset::{AlphaMode, Texture, TextureSlot};
use farfield_jobs::Jobs;
use std::sync::Arc;

use super::rig::listed;
use super::{Rig, RigMesh, RigPrimitive};
use crate::surface::MaterialTable;
use crate::texture::{Content, Pyramid, Storage};
use crate::{Image, InputError, MaterialId};

/// The parts that take a unit's tint.
pub(super) struct TintedParts<'a> {
    is_everything: bool,
    names: &'a [String],
    materials: BTreeSet<MaterialId>,
}

impl<'a> TintedParts<'a> {
    /// The meshes and materials with these names. A masked material counts as named, unless a named
    /// mesh uses it.
    pub(super) fn new(rig: &Rig, names: &'a [String]) -> Result<Self, InputError> {
        let meshes = || rig.meshes.iter().map(|mesh| mesh.name.as_str());
        let materials = || rig.material_names.values().map(String::as_str);
        let is_unknown = |name: &&String| !meshes().chain(materials()).any(|known| known == *name);
        if let Some(name) = names.iter().find(is_unknown) {
            let (meshes, materials) =
                (listed(meshes(), usize::MAX), listed(materials(), usize::MAX));
            let cause = format!("there is no such name; meshes: {meshes}; materials: {materials}");
            return Err(InputError::new(format_args!("tinted part {name:?}"), cause));
        }
        let mut materials = rig.masked_materials.clone();
        for mesh in rig.meshes.iter().filter(|mesh| names.contains(&mesh.name)) {
            mesh.levels().flatten().for_each(|it| _ = materials.remove(&it.primitive.material));
        }
        let named = rig.material_names.iter().filter(|(_, name)| names.contains(name));
        materials.extend(named.map(|(&id, _)| id));
        Ok(Self { is_everything: names.is_empty() && materials.is_empty(), names, materials })
    }

    pub(super) fn has(&self, mesh: &RigMesh, source: &RigPrimitive) -> bool {
        self.is_everything
            || self.names.contains(&mesh.name)
            || self.materials.contains(&source.primitive.material)
    }
}

/// Tells the table which of its textures hold a mask. Returns whether any does.
pub(super) fn mark_masks(rig: &Rig, material_table: &mut MaterialTable) -> bool {
    let masks = Vec::from_iter(rig.masked_materials.iter().filter_map(|&id| {
        let material = material_table.material(material_table.material_key(id))?;
        let used = material.texture(TextureSlot::BaseColor);
        used.filter(|_| material.alpha_mode == AlphaMode::Opaque).map(|used| used.texture)
    }));
    masks.iter().for_each(|&at| {
        Arc::make_mut(&mut material_table.textures[at]).content = Content::TintMasked
    });
    !masks.is_empty()
}

/// Encodes the textures. Beside a mask, other opaque colours lose the alpha that their images may
/// have, which the renderer would take for a mask too.
pub(super) fn encode_textures(
    sources: &[Arc<Pyramid>],
    has_mask: bool,
    storage: Storage,
    jobs: &Jobs,
) -> Vec<Texture> {
    jobs.map(sources, |source| {
        if !has_mask || source.content != Content::Color {
            return storage.encode_source(source);
        }
        let texels = source.image.texels.iter().map(|&[r, g, b, _]| [r, g, b, u8::MAX]).collect();
        let image = Image { texels, ..*source.image };
        let mut opaque = Pyramid::new(&image, Content::Color);
        opaque.is_palette = source.is_palette;
        storage.encode_source(&opaque)
    })
}
