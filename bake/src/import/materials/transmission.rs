//! `KHR_materials_transmission`, approximated by blending.

use farfield_core::asset::{AlphaMode, TextureSlot};
use glam::Vec4;
use serde::Deserialize;

use super::Conversion;
use super::combine::Term;
use super::textures::Reference;
use crate::InputError;
use crate::texture::Content;

/// The share of light that passes both faces of a clear pane.
const CLEAR_PANE: f32 = 0.92;

/// The roughest glass blurs what is behind it. Blending cannot, so it hides this share instead.
const FROST: f32 = 0.3;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Transmission {
    #[serde(default)]
    transmission_factor: f32,
    transmission_texture: Option<Reference>,
}

impl Conversion<'_, '_> {
    pub(super) fn convert_transmission(&mut self, source: &Transmission) -> Result<(), InputError> {
        let term = |factor, slot, content| Term {
            factor,
            texture: self.slots.get(&slot).copied(),
            content,
        };
        let material = &self.material;
        let color = term(material.base_color, TextureSlot::BaseColor, Content::Blended);
        let packed = Vec4::new(1.0, material.roughness, material.metallic, 1.0);
        let packed = term(packed, TextureSlot::MetallicRoughness, Content::Data);
        let is_all_metal = material.metallic >= 1.0 && packed.texture.is_none();
        if source.transmission_factor <= 0.0 || is_all_metal || material.unlit {
            return Ok(());
        }
        let alpha_mode = material.alpha_mode;
        let transmission = Term {
            factor: Vec4::splat(source.transmission_factor.min(1.0)),
            texture: self.texture(source.transmission_texture.as_ref())?,
            content: Content::Data,
        };
        let glass = |[color, transmission, packed]: [Vec4; 3]| {
            let coverage = match alpha_mode {
                AlphaMode::Opaque => 1.0,
                AlphaMode::Mask(cutoff) => f32::from(color.w >= cutoff),
                AlphaMode::Blend => color.w,
            };
            let (roughness, metallic) = (packed.y, packed.z);
            let clarity = CLEAR_PANE * (1.0 - FROST * roughness * roughness) * (1.0 - metallic);
            // Tinted glass passes less, and so shows more of its own colour.
            let passed = transmission.x * clarity * color.truncate().element_sum() / 3.0;
            color.with_w(coverage * (1.0 - passed).clamp(0.0, 1.0))
        };
        let glass = self.combine([color, transmission, packed], Content::Blended, glass)?;
        (self.material.base_color, self.material.alpha_mode) = (glass.factor, AlphaMode::Blend);
        self.slots.extend(glass.texture.map(|it| (TextureSlot::BaseColor, it)));
        Ok(())
    }
}
