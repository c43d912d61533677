//! `KHR_materials_pbrSpecularGlossiness`, converted to the metallic-roughness that reflects as much.

use farfield_core::asset::TextureSlot;
use glam::{Vec3, Vec4};
use serde::Deserialize;

use super::Conversion;
use super::combine::Term;
use super::textures::Reference;
use crate::InputError;
use crate::texture::Content;

/// The share of light that a non-metal mirrors when it is seen head on.
const DIELECTRIC: f32 = 0.04;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SpecularGlossiness {
    diffuse_factor: Option<[f32; 4]>,
    diffuse_texture: Option<Reference>,
    specular_factor: Option<[f32; 3]>,
    glossiness_factor: Option<f32>,
    specular_glossiness_texture: Option<Reference>,
}

impl Conversion<'_, '_> {
    pub(super) fn convert_specular_glossiness(
        &mut self,
        source: &SpecularGlossiness,
    ) -> Result<(), InputError> {
        let diffuse = Term {
            factor: source.diffuse_factor.map_or(Vec4::ONE, Vec4::from),
            texture: self.texture(source.diffuse_texture.as_ref())?,
            content: Content::Blended,
        };
        let mut specular = Term {
            factor: (source.specular_factor.map_or(Vec3::ONE, Vec3::from))
                .extend(source.glossiness_factor.unwrap_or(1.0)),
            texture: self.texture(source.specular_glossiness_texture.as_ref())?,
            content: Content::Blended,
        };
        // With its texture missing, a factor of one would make a mirror.
        if specular.texture.is_none() && source.specular_glossiness_texture.is_some() {
            specular.factor = Vec4::ZERO;
        }
        let pack = |[specular, diffuse]: [Vec4; 2]| {
            Vec4::new(1.0, 1.0 - specular.w, metallic(diffuse.truncate(), specular.truncate()), 1.0)
        };
        // Most such materials are not metal, and can share their diffuse texture as it is.
        let is_plain = specular.factor.truncate().max_element() <= DIELECTRIC;
        let (color, packed) = if is_plain {
            let plain = Term { texture: None, ..diffuse };
            (diffuse, self.combine([specular, plain], Content::Data, pack)?)
        } else {
            let color = self.combine([diffuse, specular], Content::Blended, base_color)?;
            (color, self.combine([specular, diffuse], Content::Data, pack)?)
        };
        self.material.base_color = color.factor;
        (self.material.roughness, self.material.metallic) = (packed.factor.y, packed.factor.z);
        self.slots.extend(color.texture.map(|it| (TextureSlot::BaseColor, it)));
        self.slots.extend(packed.texture.map(|it| (TextureSlot::MetallicRoughness, it)));
        Ok(())
    }
}

/// Solves `diffuse = base (1 − DIELECTRIC) (1 − m)` and `specular = DIELECTRIC (1 − m) + base m`
/// for the metalness `m`, by the colours' brightness.
fn metallic(diffuse: Vec3, specular: Vec3) -> f32 {
    let brightness = |color: Vec3| (color * color).dot(Vec3::new(0.299, 0.587, 0.114)).sqrt();
    let excess = brightness(specular) - DIELECTRIC;
    if excess <= 0.0 {
        return 0.0;
    }
    let linear = brightness(matte_color(diffuse, specular)) + excess - DIELECTRIC;
    let root = (linear * linear + 4.0 * DIELECTRIC * excess).sqrt();
    ((root - linear) / (2.0 * DIELECTRIC)).clamp(0.0, 1.0)
}

/// The base colour of a non-metal that scatters as much light.
fn matte_color(diffuse: Vec3, specular: Vec3) -> Vec3 {
    diffuse * (1.0 - specular.max_element()) / (1.0 - DIELECTRIC)
}

/// The sum of the two equations of [`metallic`] gives the base colour with no division.
fn base_color([diffuse, specular]: [Vec4; 2]) -> Vec4 {
    let (alpha, diffuse, specular) = (diffuse.w, diffuse.truncate(), specular.truncate());
    let mirrored = specular - DIELECTRIC * (1.0 - metallic(diffuse, specular));
    (matte_color(diffuse, specular) + mirrored.max(Vec3::ZERO)).min(Vec3::ONE).extend(alpha)
}
