//! Materials, converted to metallic-roughness.

mod combine;
mod specular_glossiness;
mod textures;
mod transmission;

use ahash::AHashMap;
use farfield_core::asset::{AlphaMode, LightmapEncoding, Material, TextureSlot};
use glam::Vec3;
use gltf::json::{self, material};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use self::textures::{Mapped, Reference, Textures};
use super::Warnings;
use super::items::{extension, known, label, lookup};
use super::options::ShaderRule;
use super::resources::Resources;
use crate::{ImageId, InputError, MaterialId, Scene};

const LIGHTMAP: &str = "MOZ_lightmap";

/// A material in the scene, and the numbers of the two `TEXCOORD` sets that it reads.
type Imported = (MaterialId, [u32; 2]);

/// Imports each material on its first use, so that unused ones cost and break nothing.
pub(super) struct Materials<'a> {
    textures: Textures<'a>,
    materials: AHashMap<Option<usize>, Imported>,
    shaders: Vec<ShaderRule>,
}

/// One material while it is converted.
struct Conversion<'a, 'b> {
    /// How messages name the material.
    item: &'b str,
    textures: &'b mut Textures<'a>,
    scene: &'b mut Scene,
    /// The factors. The textures wait in `slots` until their sets of coordinates are known.
    material: Material<ImageId>,
    slots: AHashMap<TextureSlot, Mapped>,
}

/// The `MOZ_lightmap` extension. If it names no set of texture coordinates, it uses the second.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Lightmap {
    index: usize,
    tex_coord: Option<u32>,
    intensity: Option<f32>,
    /// Farfield's own addition to the extension.
    encoding: Option<Encoding>,
    extensions: Option<serde_json::Map<String, serde_json::Value>>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Encoding {
    Srgb,
    Dldr,
    Rgbm,
}

impl<'a> Materials<'a> {
    pub(super) fn new(
        resources: &'a Resources<'a>,
        shaders: Vec<ShaderRule>,
        warnings: &mut Warnings,
    ) -> Self {
        let all = &resources.document.materials;
        let unused = shaders.iter().filter(|rule| !all.iter().any(|it| applies(rule, it)));
        warnings.extend(
            unused.map(|rule| format!("no material's name matches {:?}", rule.materials.as_str())),
        );
        Self { textures: Textures::new(resources), materials: AHashMap::new(), shaders }
    }

    /// Imports a material, or glTF's default for `None`.
    pub(super) fn import(
        &mut self,
        index: Option<usize>,
        scene: &mut Scene,
        warnings: &mut Warnings,
    ) -> Result<Imported, InputError> {
        if let Some(&imported) = self.materials.get(&index) {
            return Ok(imported);
        }
        let imported = match index {
            Some(index) => {
                let source =
                    lookup(&self.textures.resources.document.materials, "material", index)?;
                let item = &label("material", index, source.name.as_deref());
                let (textures, slots) = (&mut self.textures, AHashMap::new());
                let rule = self.shaders.iter().find(|rule| applies(rule, source));
                let converted = factors(source).and_then(|mut material| {
                    material.shader = rule.map(|rule| rule.shader.clone());
                    Conversion { item, textures, scene, material, slots }.run(source, warnings)
                });
                converted.map_err(|error| error.within(item))?
            }
            None => (scene.add_material(Material::default())?, [0, 1]),
        };
        self.materials.insert(index, imported);
        Ok(imported)
    }

    /// Reports all the textures whose files were missing: as warnings if that is `allowed`, and
    /// otherwise as one error.
    pub(super) fn report_missing(
        &self,
        allowed: bool,
        warnings: &mut Warnings,
    ) -> Result<(), InputError> {
        let missing = self.textures.missing.values();
        if allowed || missing.len() == 0 {
            warnings.extend(missing.map(|error| format!("a texture is left out: {error}")));
            return Ok(());
        }
        let list = String::from_iter(missing.map(|error| format!("\n  {error}")));
        let remedy = "Restore them, or bake without them with --allow-missing-textures";
        Err(InputError::new("its textures", format_args!("these are missing:{list}\n{remedy}")))
    }
}

impl Conversion<'_, '_> {
    fn run(
        mut self,
        source: &json::Material,
        warnings: &mut Warnings,
    ) -> Result<Imported, InputError> {
        let glossy = extension_of(source, "KHR_materials_pbrSpecularGlossiness")?;
        for (slot, reference) in references(source)? {
            let is_replaced =
                matches!(slot, TextureSlot::BaseColor | TextureSlot::MetallicRoughness);
            if is_replaced && glossy.is_some() {
                continue;
            }
            // A factor of one that scales a missing texture would make all of it glow, or metal.
            match (self.texture(Some(&reference))?, slot) {
                (Some(mapped), _) => _ = self.slots.insert(slot, mapped),
                (None, TextureSlot::Emission) => self.material.emission = Vec3::ZERO,
                (None, TextureSlot::MetallicRoughness) => self.material.metallic = 0.0,
                (None, _) => {}
            }
        }
        if let Some(glossy) = glossy {
            self.convert_specular_glossiness(&glossy)?;
        }
        if let Some(transmission) = extension_of(source, "KHR_materials_transmission")? {
            self.convert_transmission(&transmission)?;
        }
        self.finish(warnings)
    }

    fn texture(&mut self, reference: Option<&Reference>) -> Result<Option<Mapped>, InputError> {
        reference.map_or(Ok(None), |it| self.textures.import(it, self.item, self.scene))
    }

    /// Gives the textures the first two sets of coordinates that they read, and adds the material.
    fn finish(mut self, warnings: &mut Warnings) -> Result<Imported, InputError> {
        use TextureSlot::{BaseColor, Emission, Lightmap, MetallicRoughness, Normal, Occlusion};
        let mut uv_sets = Vec::new();
        for slot in [BaseColor, MetallicRoughness, Emission, Normal, Occlusion, Lightmap] {
            let Some(Mapped { mut used, uv_set }) = self.slots.remove(&slot) else { continue };
            if !uv_sets.contains(&uv_set) {
                uv_sets.push(uv_set);
            }
            if uv_sets.iter().take(2).any(|&kept| kept == uv_set) {
                used.second_uv_set = uv_set != uv_sets[0];
                self.material.set_texture(slot, used);
            } else {
                let cause = "reads a third set of texture coordinates, so that texture is skipped";
                warnings.insert(format!("{} {cause}", self.item));
            }
        }
        if uv_sets.is_empty() && self.material.shader.is_some() {
            uv_sets.push(0);
        }
        // `u32::MAX` stands for an unused set, since no primitive has a set with that number.
        let uv_sets = [0, 1].map(|place| uv_sets.get(place).copied().unwrap_or(u32::MAX));
        // The error's item is replaced, because the scene numbers its materials differently from
        // the file.
        let added = self.scene.add_material(self.material);
        Ok((added.map_err(|it| InputError::new("its values", it.cause))?, uv_sets))
    }
}

fn applies(rule: &ShaderRule, material: &json::Material) -> bool {
    rule.materials.matches(material.name.as_deref().unwrap_or_default())
}

fn factors(source: &json::Material) -> Result<Material<ImageId>, InputError> {
    let (pbr, extensions) = (&source.pbr_metallic_roughness, source.extensions.as_ref());
    let strength = extensions.and_then(|all| all.emissive_strength.as_ref());
    let mut material = Material::default();
    material.base_color = pbr.base_color_factor.0.into();
    material.metallic = pbr.metallic_factor.0;
    material.roughness = pbr.roughness_factor.0;
    material.emission =
        Vec3::from(source.emissive_factor.0) * strength.map_or(1.0, |by| by.emissive_strength.0);
    material.normal_scale = source.normal_texture.as_ref().map_or(1.0, |normal| normal.scale);
    material.occlusion_strength =
        source.occlusion_texture.as_ref().map_or(1.0, |map| map.strength.0);
    if let Some(Lightmap { intensity, encoding, .. }) = extension_of(source, LIGHTMAP)? {
        material.lightmap_intensity = intensity.unwrap_or(1.0);
        material.lightmap_encoding = match encoding.unwrap_or(Encoding::Srgb) {
            Encoding::Srgb => LightmapEncoding::Srgb,
            Encoding::Dldr => LightmapEncoding::DoubleLdr,
            Encoding::Rgbm => LightmapEncoding::Rgbm,
        };
    }
    material.double_sided = source.double_sided;
    material.unlit = extensions.is_some_and(|all| all.unlit.is_some());
    material.alpha_mode = match known(source.alpha_mode, "alphaMode")? {
        material::AlphaMode::Opaque => AlphaMode::Opaque,
        material::AlphaMode::Mask => AlphaMode::Mask(source.alpha_cutoff.unwrap_or_default().0),
        material::AlphaMode::Blend => AlphaMode::Blend,
    };
    Ok(material)
}

fn references(source: &json::Material) -> Result<Vec<(TextureSlot, Reference)>, InputError> {
    let pbr = &source.pbr_metallic_roughness;
    let lightmap =
        extension_of(source, LIGHTMAP)?.map(|Lightmap { index, tex_coord, extensions, .. }| {
            Ok(Reference { index, tex_coord: tex_coord.unwrap_or(1), extensions })
        });
    let all = [
        (TextureSlot::BaseColor, pbr.base_color_texture.as_ref().map(Reference::of)),
        (
            TextureSlot::MetallicRoughness,
            pbr.metallic_roughness_texture.as_ref().map(Reference::of),
        ),
        (TextureSlot::Emission, source.emissive_texture.as_ref().map(Reference::of)),
        (TextureSlot::Normal, source.normal_texture.as_ref().map(Reference::of)),
        (TextureSlot::Occlusion, source.occlusion_texture.as_ref().map(Reference::of)),
        (TextureSlot::Lightmap, lightmap),
    ];
    all.into_iter().filter_map(|(slot, reference)| Some(reference?.map(|it| (slot, it)))).collect()
}

fn extension_of<T: DeserializeOwned>(
    source: &json::Material,
    name: &str,
) -> Result<Option<T>, InputError> {
    extension(source.extensions.as_ref().map(|all| &all.others), name)
}
