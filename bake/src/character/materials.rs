//! The materials that a character's meshes use.

use std::collections::BTreeSet;
use std::sync::Arc;

use ahash::AHashMap;
use farfield_core::asset::{Material, TextureSlot};

use crate::scene::Distinct;
use crate::surface::MaterialTable;
use crate::texture::{Content, PaletteSurvey, Pyramid};
use crate::{Primitive, Scene, WorkspaceError};

/// Collects what these primitives use. Other materials are left at their defaults.
pub(super) fn table<'a>(
    scene: &Scene,
    primitives: impl Iterator<Item = &'a Primitive>,
) -> Result<MaterialTable, WorkspaceError> {
    let firsts = Distinct::new(scene).materials;
    let mut materials = vec![Material::default(); scene.materials.len()];
    let (mut images, mut known, mut textures) = (Vec::new(), AHashMap::new(), Vec::new());
    for primitive in primitives {
        let id = firsts[primitive.material.index()].index();
        let material = &scene.materials[id];
        materials[id] = material.map_textures(|slot, image| {
            let (image, content) = (scene.images[image.index()], Content::of(material, slot));
            *known.entry((image, content)).or_insert_with(|| {
                images.push((image, content, PaletteSurvey::default()));
                images.len() - 1
            })
        });
        for &(image, content, _) in &images[textures.len()..] {
            textures.push(Pyramid::owned(image.load(&scene.workspace)?, content, false));
        }
        for &slot in TextureSlot::ALL {
            if let Some(used) = materials[id].texture(slot) {
                let (image, _, survey) = &mut images[used.texture];
                let swatches = image.traits.may_have_swatches.then_some(&textures[used.texture]);
                survey.add(&PaletteSurvey::of(primitive, slot, used, image.size, swatches));
            }
        }
    }
    for (texture, (image, _, survey)) in textures.iter_mut().zip(images) {
        texture.is_palette = survey.is_palette(image.size, image.traits);
    }
    Ok(MaterialTable::new(materials, firsts, textures.into_iter().map(Arc::new).collect()))
}

/// The shader that the materials of all these primitives have, if there is one.
pub(super) fn shared_shader<'a, 'b>(
    scene: &'a Scene,
    primitives: impl Iterator<Item = &'b Primitive>,
) -> Option<&'a str> {
    let shader =
        |primitive: &Primitive| scene.materials[primitive.material.index()].shader.as_deref();
    let shaders = BTreeSet::from_iter(primitives.map(shader));
    shaders.first().copied().flatten().filter(|_| shaders.len() == 1)
}
