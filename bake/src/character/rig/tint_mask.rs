//! Puts a tint mask into the alpha of base colour images.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use farfield_core::asset::{AlphaMode, TextureSlot, TextureUse};

use super::{Rig, listed};
use crate::texture::{Content, resize};
use crate::{Image, ImageId, InputError, MaterialId};

impl Rig {
    /// Lets a unit's tint reach a material only where a greyscale image is white. The image has the
    /// layout of the material's base colour texture, and is scaled to that texture's size.
    ///
    /// Without a name, it masks every opaque material that has a base colour texture. These must
    /// all show the same image.
    ///
    /// # Errors
    /// If there is no such material, or it is not opaque or has no base colour texture. The rig is
    /// then as it was.
    pub fn set_tint_mask(
        &mut self,
        material: Option<&str>,
        mask: &Image,
    ) -> Result<(), InputError> {
        let chosen = match material {
            Some(name) => self.maskable_named(name)?,
            None => self.maskable_alike()?,
        };
        let mut masked_images = BTreeMap::new();
        for (id, mut used) in chosen {
            used.texture = match masked_images.entry(used.texture) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(
                    self.scene.add_image(with_mask(&self.scene.image(used.texture)?, mask)),
                ),
            };
            self.scene.materials[id.index()].set_texture(TextureSlot::BaseColor, used);
            self.masked_materials.insert(id);
        }
        Ok(())
    }

    /// The texture of a material that would hold its mask, or why it cannot have one.
    fn mask_holder(&self, id: MaterialId) -> Result<TextureUse<ImageId>, &'static str> {
        let material = &self.scene.materials[id.index()];
        if material.alpha_mode != AlphaMode::Opaque {
            return Err("it is not opaque, so its texture's alpha cannot hold a tint mask");
        }
        let used = material.texture(TextureSlot::BaseColor).copied();
        used.ok_or("it has no base colour texture to hold a tint mask")
    }

    fn maskable_named(&self, name: &str) -> Result<Vec<Maskable>, InputError> {
        let refuse = |cause| InputError::new(format_args!("material {name:?}"), cause);
        let named = self.material_names.iter().filter(|(_, known)| *known == name);
        let chosen: Result<Vec<_>, &str> =
            named.map(|(&id, _)| Ok((id, self.mask_holder(id)?))).collect();
        let chosen = chosen.map_err(|cause| refuse(format!("{cause}; tint all of it instead")))?;
        if chosen.is_empty() {
            let known = listed(self.material_names.values().map(String::as_str), usize::MAX);
            return Err(refuse(format!("there is no such name; the model has {known}")));
        }
        Ok(chosen)
    }

    fn maskable_alike(&self) -> Result<Vec<Maskable>, InputError> {
        let ids = (0..self.scene.materials.len() as u32).map(MaterialId);
        let chosen = Vec::from_iter(ids.filter_map(|id| Some((id, self.mask_holder(id).ok()?))));
        let image = |(_, used): &Maskable| &self.scene.images[used.texture.index()];
        let cause = if chosen.is_empty() {
            "no material is opaque and has a base colour texture to hold it".to_owned()
        } else if chosen.iter().any(|it| image(it) != image(&chosen[0])) {
            let names = chosen.iter().filter_map(|(id, _)| self.material_names.get(id));
            let names = listed(names.map(String::as_str), usize::MAX);
            format!("the materials show different images; name one of them: {names}")
        } else {
            return Ok(chosen);
        };
        Err(InputError::new("the tint mask", cause))
    }
}

/// A material with its base colour texture.
type Maskable = (MaterialId, TextureUse<ImageId>);

/// The image with the mask's brightness as its alpha. A transparent texel of the mask counts as black.
fn with_mask(image: &Image, mask: &Image) -> Image {
    let grey = |&[red, green, blue, alpha]: &[u8; 4]| {
        [(u32::from(red.max(green).max(blue)) * u32::from(alpha) / 255) as u8; 4]
    };
    let mask = Image { texels: mask.texels.iter().map(grey).collect(), ..*mask };
    let mask = resize(&mask, [image.width, image.height], Content::Data);
    let texels = image.texels.iter().zip(mask.texels);
    Image {
        texels: texels.map(|(&[r, g, b, _], [share, ..])| [r, g, b, share]).collect(),
        ..*image
    }
}
